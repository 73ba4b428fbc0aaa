"""The statements of an entry, which compute polynomials and test conditions before a region runs.

Their arithmetic is on 128 bits, so that sizes of up to 2^31 cannot overflow it.
"""

import math

from docc._cc.errors import LeftAloneError
from docc._cc.llvm_text import Value
from docc._cc.plan import Plan
from docc._cc.polynomials import Polynomial, Symbol
from docc._cc.rows import Table
from docc._cc.values import MAX_SIZE


def _literal(number: int) -> str:
    if abs(number) < 2**63:
        return f"(wide){number}L"
    return f"((wide){number >> 32}L * 4294967296L + {number % 2**32}L)"


class Body:
    """Statements that compute each symbol when it is first asked for."""

    def __init__(self, plan: Plan, inputs: dict[Value, str]) -> None:
        self._plan, self._space, self._inputs = plan, plan.space, inputs
        self.lines: list[str] = []
        self._names: dict[Symbol, str | None] = {}
        self._tested: set[Polynomial] = set()

    def decline_if(self, condition: str) -> None:
        self.lines.append(f"if ({condition}) return 0;")

    def parameter(self, value: Value) -> str:
        return self._inputs.setdefault(value, f"input{len(self._inputs)}")

    def text(self, value: Polynomial) -> str:
        largest = sum(
            abs(c) * math.prod(2**64 if x.type == "ptr" else MAX_SIZE for x in m) for m, c in value.terms
        )
        if largest >= 2**126:
            raise LeftAloneError("its addresses are too complicated")
        terms = (" * ".join([_literal(c), *map(self._name, monomial)]) for monomial, c in value.terms)
        return f"({' + '.join(terms) or '(wide)0'})"

    def require(self, condition: Polynomial) -> None:
        if condition not in self._tested and (condition.constant is None or condition.constant < 0):
            self.decline_if(f"{self.text(condition)} < 0")
            self._tested.add(condition)

    def loads(self) -> list[Symbol]:
        return [each for each in self._names if each.kind == "load"]

    def _name(self, symbol: Symbol) -> str:
        if symbol not in self._names:
            self._names[symbol] = None
            value = self._computed(symbol)
            name = self._names[symbol] = f"s{len(self.lines)}"
            self.lines.append(f"const wide {name} = {value};")
            if symbol.type == "i64":
                self.decline_if(f"{name} < -{MAX_SIZE}L || {name} > {MAX_SIZE}L")
        if (found := self._names[symbol]) is None:
            raise LeftAloneError("it cannot be told beforehand whether its pointers are valid")
        return found

    def _computed(self, symbol: Symbol) -> str:
        if symbol.kind == "input":
            return f"(long){self.parameter(Value(symbol.type, symbol.name))}"
        if symbol.kind == "load":
            self._require_readable(symbol)
            return f"*(const docc_unaligned_{symbol.type}*)(long){self.text(symbol.arguments[0])}"
        if symbol.kind in ("origin", "pitch"):
            return self._of_table(self._plan.tables[self._plan.table_number(symbol)], symbol)
        if symbol.kind in ("floordiv", "mod"):
            self.require(symbol.arguments[1] - 1)
        first, *others = map(self.text, symbol.arguments)
        if symbol.kind == "turn":
            return f"(wide[]){{{', '.join(others)}}}[docc_mod({first}, {len(others)})]"
        return f"docc_{symbol.kind}({', '.join([first, *others])})"

    def _entry_of(self, address: str) -> str:
        return f"(wide)*(const docc_unaligned_ptr*)(long){address}"

    def _of_table(self, table: Table, symbol: Symbol) -> str:
        """Measures the origin or a pitch on the table's first entries."""
        corner = [first for first, _ in table.boxes[0]]
        at_corner = self._entry_of(self.text(table.address(corner)))
        if symbol == table.origin:
            return f"{at_corner} - {self.text(table.entry(corner) - Polynomial.of(symbol))}"
        k = table.pitches.index(symbol)
        for j, (first, last) in enumerate(table.boxes[0]):
            self.require(last - first - (j == k))
        return f"{self._entry_of(self.text(table.address(corner) + table.steps[k]))} - {at_corner}"

    def require_even(self, table: Table) -> None:
        """That each entry is what the origin and the pitches make it."""
        counters = [Symbol("counter", f"k{k}") for k in range(len(table.steps))]
        self._names |= {each: each.name for each in counters}
        subscripts = [*map(Polynomial.of, counters)]
        test = (
            f"{self._entry_of(self.text(table.address(subscripts)))} != {self.text(table.entry(subscripts))}"
        )
        for box in dict.fromkeys(map(tuple, table.boxes)):
            self.lines += [
                f"for (long {k.name} = {self.text(first)}; {k.name} <= (long){self.text(last)}; ++{k.name})"
                for k, (first, last) in zip(counters, box, strict=True)
            ]
            self.decline_if(test)

    def _require_readable(self, load: Symbol) -> None:
        """A size or a pointer is loaded ahead of time only if the original loops are sure to load it too."""
        region = self._plan.region
        if region.is_always_readable(load):
            return
        if not (sites := self._plan.evolution.load_sites[load]):
            raise LeftAloneError("it loads a pointer or a size only under a condition")
        instruction, form = min(sites, key=lambda site: len(region.loops_that_must_run(site[0].block)))
        loops = region.loops_that_must_run(instruction.block)
        for source in (form, *map(self._plan.evolution.trips, loops)):
            for condition in sorted(source.conditions):
                self.require(self._space.least(self._space.natural(condition)))
        choices = [conditions for _, conditions in self._space.corners(loops, Polynomial())]
        for condition in max(choices, key=self._space.is_likely):
            self.require(condition)
