"""Polynomials with integer coefficients. Addresses and loop bounds are such, in counters and inputs."""

import collections
import functools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from docc._cc.errors import LeftAloneError

FUNCTIONS: dict[str, Callable[..., int]] = {
    "min": min,
    "max": max,
    "floordiv": lambda a, b: a // max(b, 1),
    "mod": lambda a, b: a % max(b, 1),
    "select": lambda test, a, b: a if test >= 0 else b,
    "excess": lambda a, b: min(max(a % 2**64 - b % 2**64, 0), 2**62),
    "turn": lambda step, *choices: choices[step % len(choices)],
}
"""A divisor is positive. "excess" is by how much one unsigned 64-bit integer is greater than another."""
DATA = ("data", "unsigned data")
"""The kinds of symbol for an integer or a pointer that is known only as the loops run."""
_MAX_TERMS = 64


class Symbol(NamedTuple):
    kind: str
    """"input", "counter", "load" (of the address in `arguments`), one of DATA or FUNCTIONS, or a table's."""
    name: str = ""
    """That of a value, or of a counter's loop."""
    type: str = "i64"
    arguments: tuple["Polynomial", ...] = ()

    @property
    def varies(self) -> bool:
        return self.kind in ("counter", *DATA) or any(each.varies for each in self.arguments)


Monomial: TypeAlias = tuple[Symbol, ...]


@dataclass(frozen=True, order=True)
class Polynomial:
    terms: tuple[tuple[Monomial, int], ...] = ()
    """Sorted, and with no coefficient of zero."""

    @staticmethod
    def total(terms: Iterable[tuple[Monomial, int]]) -> "Polynomial":
        sums: dict[Monomial, int] = collections.defaultdict(int)
        for monomial, coefficient in terms:
            sums[tuple(sorted(monomial))] += coefficient
        if len(sums) > _MAX_TERMS:
            raise LeftAloneError("its addresses are too complicated")
        return Polynomial(tuple(sorted(each for each in sums.items() if each[1])))

    @staticmethod
    def of(value: "Polynomial | Symbol | int") -> "Polynomial":
        if isinstance(value, Polynomial):
            return value
        return Polynomial.total([((value,), 1) if isinstance(value, Symbol) else ((), value)])

    def __add__(self, other: "Polynomial | int") -> "Polynomial":
        return Polynomial.total([*self.terms, *Polynomial.of(other).terms])

    def __mul__(self, other: "Polynomial | int") -> "Polynomial":
        return Polynomial.total((a + b, x * y) for a, x in self.terms for b, y in Polynomial.of(other).terms)

    def __neg__(self) -> "Polynomial":
        return self * -1

    def __sub__(self, other: "Polynomial | int") -> "Polynomial":
        return self + -other

    @property
    def offset(self) -> int:
        """The constant term."""
        return dict(self.terms).get((), 0)

    @property
    def constant(self) -> int | None:
        return None if any(monomial for monomial, _ in self.terms) else self.offset

    @property
    def varies(self) -> bool:
        """Whether it depends on a counter or on data."""
        return any(symbol.varies for monomial, _ in self.terms for symbol in monomial)

    def data(self) -> list[Symbol]:
        return [each for each in self.symbols() if each.kind in DATA]

    @property
    def pointer(self) -> Symbol | None:
        """The one to which an address adds its offset."""
        found = [each for each in self.factors() if each.type == "ptr"]
        return found[0] if len(found) == 1 and ((found[0],), 1) in self.terms else None

    def factors(self) -> list[Symbol]:
        return sorted({symbol for monomial, _ in self.terms for symbol in monomial})

    def symbols(self) -> Iterator[Symbol]:
        """With those in the arguments of others."""
        for symbol in self.factors():
            yield symbol
            for argument in symbol.arguments:
                yield from argument.symbols()

    def split(self, symbol: Symbol) -> tuple["Polynomial", "Polynomial"]:
        """The `a` and `b` of `a * symbol + b`. Neither depends on the symbol."""
        slope = Polynomial.total(
            (tuple(x for x in m if x != symbol), c) for m, c in self.terms if m.count(symbol) == 1
        )
        rest = self - slope * Polynomial.of(symbol)
        if symbol in (*slope.symbols(), *rest.symbols()):
            raise LeftAloneError("an address or a bound is not linear in its counter")
        return slope, rest

    def substitute(self, symbol: Symbol, value: "Polynomial") -> "Polynomial":
        def replaced(each: Symbol) -> Polynomial:
            if each == symbol:
                return value
            if each.kind in FUNCTIONS:
                return apply(each.kind, *(x.substitute(symbol, value) for x in each.arguments))
            return Polynomial.of(each)

        if symbol not in self.symbols():
            return self
        products = (math.prod(map(replaced, m), start=Polynomial.of(c)) for m, c in self.terms)
        return sum(products, Polynomial())

    def divided(self, divisor: int) -> "Polynomial | None":
        """None unless each coefficient is a multiple."""
        if any(coefficient % divisor for _, coefficient in self.terms):
            return None
        return Polynomial.total((monomial, coefficient // divisor) for monomial, coefficient in self.terms)

    def example(self, size: int) -> int:
        """The value if every input has this one. It guides choices, which are then tested at run time."""

        def value(symbol: Symbol) -> int:
            if symbol.kind not in FUNCTIONS:
                return size
            if any(each.type == "ptr" for each in symbol.arguments[0].factors()):
                return size
            return FUNCTIONS[symbol.kind](*(each.example(size) for each in symbol.arguments))

        return sum(coefficient * math.prod(map(value, monomial)) for monomial, coefficient in self.terms)


def apply(function: str, *arguments: Polynomial) -> Polynomial:
    first, second = arguments[:2]
    if function in ("select", "turn") and first.constant is not None:
        return Polynomial.of(FUNCTIONS[function](first.constant, *arguments[1:]))
    if function in ("min", "max") and (gap := (first - second).constant) is not None:
        return first if (gap < 0) == (function == "min") else second
    if first.constant is not None and second.constant:
        return Polynomial.of(FUNCTIONS[function](first.constant, second.constant))
    if (
        function == "floordiv"
        and (b := second.constant)
        and (whole := (first - first.offset).divided(b)) is not None
    ):
        return whole + first.offset // b
    return Polynomial.of(Symbol(function, type="ptr" if function == "turn" else "i64", arguments=arguments))


def extremum(function: str, values: Iterable[Polynomial]) -> Polynomial:
    """The "min" or the "max" of them all."""
    return functools.reduce(functools.partial(apply, function), sorted(set(values)))


class Form(NamedTuple):
    """A value, and the conditions under which it is right."""

    value: Polynomial
    conditions: frozenset[Polynomial] = frozenset()
    """None of these may be negative."""

    @staticmethod
    def of(value: Polynomial, *sources: "Form") -> "Form":
        return Form(value, frozenset().union(*(each.conditions for each in sources)))

    def given(self, conditions: Iterable[Polynomial]) -> "Form":
        doubtful = (each for each in conditions if each.constant is None or each.constant < 0)
        return Form(self.value, self.conditions.union(doubtful))

    def substitute(self, symbol: Symbol, value: Polynomial) -> "Form":
        conditions = (each.substitute(symbol, value) for each in self.conditions)
        return Form(self.value.substitute(symbol, value)).given(conditions)

    def symbols(self) -> set[Symbol]:
        return {symbol for each in (self.value, *self.conditions) for symbol in each.symbols()}
