"""The iteration space of a region, and bounds of polynomials over it.

Here a counter is the loop's own variable, as the `j` of `for (j = i; j < n; j++)`, where the loop has one
that goes up by one. The passes know nests in that form.
"""

import contextlib
import copy
import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from docc._cc import facts, polynomials
from docc._cc.errors import LeftAloneError
from docc._cc.evolution import Evolution, counter_of
from docc._cc.flow import Loop
from docc._cc.llvm_text import Block, Value
from docc._cc.polynomials import DATA, Form, Polynomial, Symbol

EXAMPLE_SIZE = 1000
# With small inputs, a bound beyond this comes from the type of some data, and tells nothing.
_HUGE = 2**24


class Span(NamedTuple):
    begin: Polynomial
    end: Polynomial


class UncountedError(LeftAloneError):
    """It cannot be told when a loop starts how often it will run."""

    def __init__(self, loop: Loop, reason: LeftAloneError) -> None:
        super().__init__(*reason.args)
        self.loop = loop


def _is_huge(bound: Polynomial) -> bool:
    return abs(bound.example(2)) >= _HUGE


class Space:
    def __init__(self, evolution: Evolution) -> None:
        self._evolution = evolution
        self.spans: dict[Symbol, Span] = {}
        """By counter, outermost first."""
        self.conditions: set[Polynomial] = set()
        """What must not be negative for the lifted code to be right. They have no counters."""
        self._facts: tuple[Polynomial, ...] = ()
        self._places: dict[Block, Space] = {}
        for loop in (each for each in evolution.region.loops if each not in evolution.uncounted):
            try:
                trips, around = evolution.trips(loop), self.at(evolution.region.frames[loop].entry)
                conditions = [self.natural(each) for each in trips.conditions]
                if trips.value.data() and not around.is_likely(conditions):
                    raise LeftAloneError("its end depends on the data")
                begin = self.natural(self._first_value(loop))
                self.spans[counter_of(loop)] = Span(begin, begin + around.use(trips))
            except LeftAloneError as error:
                raise UncountedError(loop, error) from None

    def _first_value(self, loop: Loop) -> Polynomial:
        for phi in (each for each in loop.header.instructions if each.opcode == "phi"):
            with contextlib.suppress(LeftAloneError):
                slope, first = self._evolution.form(phi.value, loop.header).value.split(counter_of(loop))
                if slope.constant == 1 and phi.value.type != "ptr" and _is_plain(first):
                    return first
        return Polynomial()

    def _given(self, *more: Polynomial) -> "Space":
        narrower = copy.copy(self)
        narrower._facts += more
        return narrower

    def at(self, block: Block | None) -> "Space":
        """The iterations in which the block runs, as far as branches tell. It shares the conditions."""
        region = self._evolution.region
        if block is None or block not in region.blocks:
            return self
        if block not in self._places:
            dominator = region.flow.dominator[block]
            left = region.loops_left(dominator, block)
            around = self.at(region.frames[left[-1]].entry if left else dominator)
            own = facts.on_entry(self._evolution, block)
            usable = (x for x in own if around.is_likely([self.natural(each) for each in x.conditions]))
            self._places[block] = around._given(*map(around.use, usable))
        return self._places[block]

    def natural(self, value: Polynomial) -> Polynomial:
        """From counts of finished iterations to the loops' own variables."""
        for counter, span in self.spans.items():
            value = value.substitute(counter, Polynomial.of(counter) - span.begin)
        return value

    def use(self, form: Form) -> Polynomial:
        """The polynomial, whose conditions are from now on tested."""
        self.require_all(map(self.natural, sorted(form.conditions)))
        return self.natural(form.value)

    def require(self, condition: Polynomial) -> None:
        """That it is not negative in any iteration."""
        least = self.least(condition)
        if least.constant is None:
            self.conditions.add(least)
        elif least.constant < 0:
            raise LeftAloneError("an integer in an address or a bound may wrap around")

    def require_all(self, conditions: Iterable[Polynomial]) -> None:
        for condition in conditions:
            self.require(condition)

    def least(self, value: Polynomial) -> Polynomial:
        return -self.greatest(-value)

    def greatest(self, value: Polynomial) -> Polynomial:
        """A bound that does not vary. Some iteration reaches it, if the bounds of the loops are constant."""
        for counter in reversed(self.spans):
            value = self._without(value, counter)
        while data := value.data():
            value = self._without(value, data[0])
        return value

    def _without(self, value: Polynomial, symbol: Symbol) -> Polynomial:
        while inner := [x for x in value.factors() if x.arguments and symbol in Polynomial.of(x).symbols()]:
            value = self._at_extreme(value, inner[0])
        return self._at_extreme(value, symbol) if symbol in value.factors() else value

    def _at_extreme(self, value: Polynomial, symbol: Symbol) -> Polynomial:
        slope, rest = value.split(symbol)
        rises = self.least(slope).example(EXAMPLE_SIZE) >= 0
        self.require(slope if rises else -slope)
        if symbol.arguments:
            return slope * self._of_function(symbol, is_upper=rises) + rest
        # Each is a bound. The one that seems tightest is taken.
        candidates = [slope * each + rest for each in self._of_variable(symbol, is_upper=rises)]
        if len(candidates) == 1:
            return candidates[0]
        with self._trial():
            return min(candidates, key=lambda each: self.greatest(each).example(EXAMPLE_SIZE))

    def _of_variable(self, symbol: Symbol, *, is_upper: bool) -> list[Polynomial]:
        if symbol.kind in DATA:
            half = 2 ** (Value(symbol.type, "").bits - 1)
            low = -half if symbol.kind == "data" else 0
            candidates, outer = [Polynomial.of(low + (2 * half - 1) * is_upper)], []
        else:
            candidates = [self.spans[symbol].end - 1 if is_upper else self.spans[symbol].begin]
            outer = [*itertools.takewhile(symbol.__ne__, self.spans)]
        for fact in self._facts:
            if ((symbol,), -1 if is_upper else 1) in fact.terms:
                bound = Polynomial.of(symbol) + (fact if is_upper else -fact)
                if all(x in outer or x.arguments or not x.varies for x in bound.symbols()):
                    candidates.append(bound)
        return list(dict.fromkeys(candidates))

    def _of_function(self, symbol: Symbol, *, is_upper: bool) -> Polynomial:
        def bound(value: Polynomial, space: Space = self) -> Polynomial:
            return space.greatest(value) if is_upper else space.least(value)

        first, second, *others = symbol.arguments
        if symbol.kind in ("mod", "excess"):
            return (
                Polynomial()
                if not is_upper
                else bound(second) - 1
                if symbol.kind == "mod"
                else Polynomial.of(2**62)
            )
        if symbol.kind == "select":
            arms = bound(second, self._given(first)), bound(others[0], self._given(-first - 1))
            return polynomials.apply("max" if is_upper else "min", *arms)
        if symbol.kind == "turn" or (symbol.kind == "floordiv" and second.varies):
            raise LeftAloneError("an address or a bound is not linear in its counter")
        bounds = (
            sorted([bound(first), bound(second)], key=_is_huge)
            if symbol.kind != "floordiv"
            else [bound(first), second]
        )
        if symbol.kind == ("min" if is_upper else "max") and _is_huge(bounds[1]):
            return bounds[0]
        return polynomials.apply(symbol.kind, *bounds)

    def depends_on_data(self, value: Polynomial) -> bool:
        """Also through the bounds of its counters."""
        spans = (self.spans[each] for each in value.symbols() if each.kind == "counter")
        return bool(value.data()) or any(self.depends_on_data(bound) for span in spans for bound in span)

    def is_bounded(self, value: Polynomial) -> bool:
        """Whether its range is known before the region runs."""
        with self._trial(), contextlib.suppress(LeftAloneError):
            return not self.depends_on_data(value) or not _is_huge(self.greatest(value) - self.least(value))
        return False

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

    def conditions_to_reach(self, block: Block, value: Polynomial) -> list[Polynomial] | None:
        """Those under which the block is sure to run in an iteration in which the value is not negative."""
        if not self._evolution.is_sure(block) or value.data():
            return None
        corners = self.corners(self._evolution.region.loops_that_must_run(block), value)
        choices = ([found, *runs] for found, runs in corners if not found.varies)
        return next(filter(self.is_likely, choices), None)

    def is_rectangular(self, block: Block) -> bool:
        spans = (self.spans.get(counter_of(each)) for each in self._evolution.region.loops_around(block))
        return all(span and not span.begin.varies and not span.end.varies for span in spans)

    @contextlib.contextmanager
    def _trial(self) -> Iterator[None]:
        """What is required meanwhile is not kept."""
        kept = set(self.conditions)
        try:
            yield
        finally:
            self.conditions.intersection_update(kept)

    def is_likely(self, conditions: list[Polynomial], size: int = EXAMPLE_SIZE) -> bool:
        """Whether none is negative when all inputs have this size. That adds no test."""
        with self._trial(), contextlib.suppress(LeftAloneError):
            return all(self.least(each).example(size) >= 0 for each in conditions)
        return False


def _is_plain(value: Polynomial) -> bool:
    """Whether it may be the start of a loop in the IR, whose counter must not overflow."""
    is_narrow = all(each.type != "i64" for each in value.data())
    return is_narrow and all(each.kind != "load" and each.type != "ptr" for each in value.factors())
