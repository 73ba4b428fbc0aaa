"""The iteration space of a region, and bounds of polynomials over it.

Here a counter is the loop's own variable, as the `j` of `for (j = i; j < n; j++)`, where the loop has one
that goes up by one. The passes know nests in that form.
"""

import contextlib
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from docc._cc import polynomials
from docc._cc.errors import LeftAloneError
from docc._cc.evolution import Evolution, Form, counter_of
from docc._cc.flow import Loop
from docc._cc.polynomials import Polynomial, Symbol
from docc._cc.region import Region

EXAMPLE_SIZE = 1000


class Span(NamedTuple):
    begin: Polynomial
    end: Polynomial


class Space:
    def __init__(self, region: Region, evolution: Evolution) -> None:
        self.spans: dict[Symbol, Span] = {}
        """By counter, outermost first."""
        self.conditions: set[Polynomial] = set()
        """What must not be negative for the lifted code to be right. They have no counters."""
        for loop in region.loops:
            trips = evolution.trips(loop)
            begin = self.natural(self._first_value(loop, evolution))
            self.spans[counter_of(loop)] = Span(begin, begin + self.use(trips))

    @staticmethod
    def _first_value(loop: Loop, evolution: Evolution) -> Polynomial:
        for phi in (each for each in loop.header.instructions if each.opcode == "phi"):
            with contextlib.suppress(LeftAloneError):
                slope, first = evolution.form(phi.value, loop.header).value.split(counter_of(loop))
                if slope.constant == 1 and phi.value.type != "ptr" and _is_plain(first):
                    return first
        return Polynomial()

    def natural(self, value: Polynomial) -> Polynomial:
        """From counts of finished iterations to the loops' own variables."""
        for counter, span in self.spans.items():
            value = value.substitute(counter, Polynomial.of(counter) - span.begin)
        return value

    def use(self, form: Form) -> Polynomial:
        """The polynomial, whose conditions are from now on tested."""
        for condition in sorted(form.conditions):
            self.require(self.natural(condition))
        return self.natural(form.value)

    def require(self, condition: Polynomial) -> None:
        """That it is not negative in any iteration."""
        least = self.least(condition)
        if least.constant is None:
            self.conditions.add(least)
        elif least.constant < 0:
            raise LeftAloneError("an integer in an address or a bound may wrap around")

    def least(self, value: Polynomial) -> Polynomial:
        return -self.greatest(-value)

    def greatest(self, value: Polynomial) -> Polynomial:
        """A bound without counters. Some iteration reaches it, if the bounds of the loops are constant."""
        for counter in reversed(self.spans):
            while inner := [
                x for x in value.factors() if x.arguments and counter in Polynomial.of(x).symbols()
            ]:
                value = self._at_extreme(value, inner[0])
            if counter in value.factors():
                value = self._at_extreme(value, counter)
        return value

    def _at_extreme(self, value: Polynomial, symbol: Symbol) -> Polynomial:
        slope, rest = value.split(symbol)
        rises = self.least(slope).example(EXAMPLE_SIZE) >= 0
        self.require(slope if rises else -slope)
        return slope * self._extreme(symbol, is_upper=rises) + rest

    def _extreme(self, symbol: Symbol, *, is_upper: bool) -> Polynomial:
        if symbol.kind == "counter":
            return self.spans[symbol].end - 1 if is_upper else self.spans[symbol].begin
        bound, (first, second) = self.greatest if is_upper else self.least, symbol.arguments
        if symbol.kind == "mod":
            return bound(second) - 1 if is_upper else Polynomial()
        if symbol.kind == "floordiv" and second.varies:
            raise LeftAloneError("an address or a bound is divided by a counter")
        return polynomials.apply(symbol.kind, bound(first), bound(second))

    def corners(self, loops: list[Loop], value: Polynomial) -> Iterator[tuple[Polynomial, list[Polynomial]]]:
        """The value at each choice of a first or last iteration of these loops, which are outermost first.

        With it come the conditions under which that iteration runs.
        """
        for takes_last in itertools.product((False, True), repeat=len(loops)):
            found, spans, conditions = value, [self.spans[counter_of(each)] for each in loops], []
            for k, (loop, is_last) in enumerate(zip(loops, takes_last, strict=True)):
                begin, end = spans[k]
                choice = (counter_of(loop), end - 1 if is_last else begin)
                spans = [Span(x.substitute(*choice), y.substitute(*choice)) for x, y in spans]
                found = found.substitute(*choice)
                conditions.append(end - begin - 1)
            yield found, conditions

    def is_likely(self, conditions: list[Polynomial], size: int = EXAMPLE_SIZE) -> bool:
        """Whether none is negative when all inputs have this size. That adds no test."""
        kept = set(self.conditions)
        try:
            return all(self.least(each).example(size) >= 0 for each in conditions)
        except LeftAloneError:
            return False
        finally:
            self.conditions = kept


def _is_plain(value: Polynomial) -> bool:
    return all(each.kind != "load" and each.type != "ptr" for each in value.factors())
