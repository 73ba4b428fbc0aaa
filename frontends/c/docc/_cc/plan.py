"""Decides how each value of a region is computed: from its polynomial, or as its instruction says."""

import contextlib
import functools
import math

from docc._cc import arrays, functions, overlaps
from docc._cc.arrays import Access
from docc._cc.errors import LeftAloneError
from docc._cc.evolution import Evolution, counter_of
from docc._cc.flow import Loop
from docc._cc.llvm_text import Block, Instruction, Value
from docc._cc.local_arrays import LocalArrays
from docc._cc.polynomials import Form, Polynomial, Symbol
from docc._cc.ranges import Space, UncountedError
from docc._cc.region import Region
from docc._cc.rows import Rows

_MAX_PERIOD = 3


def _as_index(form: Form) -> Form:
    """The IR's `index` must not overflow."""
    return form.given([form.value + 2**62, -form.value + 2**62])


def _analysed(region: Region, opaque: set[Block], must_count: list[Loop]) -> tuple[Evolution, Space]:
    uncounted: set[Loop] = set()
    while True:
        evolution = Evolution(region, opaque, uncounted)
        # A load under a condition may be made ahead of time if another makes it too. Those come first.
        for each in region.instructions:
            if each.opcode == "load" and each.value.is_whole and region.always_runs(each.block):
                evolution.form(each.value, each.block)
        try:
            return evolution, Space(evolution)
        except UncountedError as error:
            if error.loop in must_count:
                raise
            uncounted.add(error.loop)


def _in_phase(address: Polynomial, phase: int) -> Polynomial:
    for ring in (each for each in address.factors() if each.kind == "turn" and each.varies):
        step, *choices = ring.arguments
        address = address.substitute(ring, choices[(step.offset + phase) % len(choices)])
    return address


class Plan:
    """Raises LeftAloneError for a region that cannot be lifted.

    With `takes_while_loops`, the outermost loops need no counter either.
    """

    def __init__(self, region: Region, opaque: set[Block], *, takes_while_loops: bool) -> None:
        self.region = region
        calls = [each for each in region.instructions if each.operation.name == "call"]
        for each in (x for x in calls if not x.operation.detail.startswith(("llvm.lifetime", "llvm.memset"))):
            functions.function_of(each.operation, region.module)
        self.evolution, self.space = _analysed(region, opaque, [] if takes_while_loops else region.nests)
        self.locals, self._rows = LocalArrays(self.evolution), Rows(self.evolution, self.space)
        if any("@llvm.memset" in each.text and each not in self.locals.clearings for each in calls):
            raise LeftAloneError("it calls memset")
        self.computed: set[Instruction] = set()
        """Those that the lifted code has as they are."""
        self.polynomials: dict[tuple[Value, Block | None], Polynomial] = {}
        """The integers that it computes from counters instead, by the place where they are used."""
        self.differences: dict[Instruction, Polynomial] = {}
        """For comparisons of counters, the left side less the right."""
        self.inputs: dict[Value, None] = {}
        """The numbers from outside that it computes with."""
        self.outliving: set[tuple[Instruction, Loop]] = set()
        """Those whose values are used after a loop around them."""
        self.period = 1
        """After how many iterations the only nest has its pointers back, if it swaps them."""
        self._addresses: dict[Instruction, Polynomial] = {}
        self._in_rows: set[Instruction] = set()
        self._waiting: list[tuple[Value, Block | None]] = []
        self.results = {each: self._result(each) for each in region.results()}
        """With its polynomial, if the entry computes it rather than the lifted code."""
        self._find_roots()
        while self._waiting:
            self._add(*self._waiting.pop())
        self.arrays = arrays.recover(self._accesses(), self.space, self.locals.size_of, self.locals.pointers)
        self.tables = self._rows.tables
        own = [each.base for each in self.arrays if each.base in self.locals.pointers]
        if len(set(own)) < len(own):
            raise LeftAloneError("it declares a struct or a union with arrays of several types")
        self.hazards = overlaps.hazards(self.shared_arrays, region)

    @functools.cached_property
    def shared_arrays(self) -> list[arrays.Array]:
        """Those that the rest of the program sees."""
        return [each for each in self.arrays if each.base not in self.locals.pointers]

    @property
    def is_regular(self) -> bool:
        """Whether all its addresses are known beforehand. Only such nests gain from being lifted together."""
        return not any(each.is_gathered for each in self.arrays)

    def is_counted(self, loop: Loop) -> bool:
        return loop not in self.evolution.uncounted

    @staticmethod
    def table_number(symbol: Symbol) -> int:
        """That of an origin or a pitch, and otherwise -1."""
        return int(symbol.name.partition(".")[0]) if symbol.kind in ("origin", "pitch") else -1

    def _accesses(self) -> dict[Access, Polynomial]:
        rings = {
            x for each in self._addresses.values() for x in each.factors() if x.kind == "turn" and x.varies
        }
        rings |= {
            x
            for each in self._in_rows
            for x in self._rows.symbols_behind(self._addresses[each])
            if x.kind == "turn" and x.varies
        }
        self.period = math.lcm(*(len(each.arguments) - 1 for each in rings))
        if self.period > _MAX_PERIOD:
            raise LeftAloneError("it passes too many pointers round")
        keys = [
            Access(x, k) for k in range(self.period) for x in self.region.instructions if x in self._addresses
        ]
        found = {key: _in_phase(self._addresses[key.instruction], key.phase) for key in keys}
        regular = [x for x in keys if x.instruction in self._in_rows or not found[x].data()]
        if self._in_rows:
            found.update(
                zip(
                    regular,
                    self._rows.resolve([(found[x], x.phase) for x in regular], _in_phase),
                    strict=True,
                )
            )
        if self.period > 1:
            self._require_every_phase(found)
        return found

    def _require_every_phase(self, accesses: dict[Access, Polynomial]) -> None:
        """What is sure to be touched in one iteration must be so in each, and each phase must have one."""
        time, *inner = self.space.spans.items()
        swapped = (address for x, address in accesses.items() if address != accesses[x._replace(phase=0)])
        if any(time[0] in each.symbols() for each in (*swapped, *(x for _, span in inner for x in span))):
            raise LeftAloneError("it swaps pointers, and their subscripts depend on the step")
        self.space.require(time[1].end - time[1].begin - self.period)

    def _result(self, instruction: Instruction) -> Polynomial | None:
        form = self.evolution.form(instruction.value, None) if instruction.value.type == "ptr" else None
        if (form and not form.value.varies) or self._is_counting(instruction.value, None):
            return self.space.use(self.evolution.form(instruction.value, None))
        self._waiting.append((instruction.value, None))
        return None

    def _find_roots(self) -> None:
        counted = [each for each in self.region.loops if self.is_counted(each)]
        tests = {self.region.frames[each].test: self.region.frames[each] for each in counted}
        for loop in counted:
            for bound in self.space.spans[counter_of(loop)]:
                self._add_data(bound, self.region.frames[loop].entry)
        for each in self.region.instructions:
            if each.opcode == "store":
                if each.block in tests and tests[each.block].tests_first:
                    raise LeftAloneError("its condition has a side effect")
                self._add_access(each)
            if each.opcode == "store" or (each.opcode == "br" and each.block not in tests):
                self._waiting += [(value, each.block) for value in each.operation.operands[:1]]

    def _add_data(self, value: Polynomial, place: Block | None) -> None:
        self._waiting += [(Value(each.type, each.name), place) for each in value.data()]

    def _use(self, form: Form, place: Block | None) -> Polynomial:
        """For a polynomial that the lifted code computes with."""
        self.locals.require_hidden(value := self.space.at(place).use(form))
        self._add_data(value, place)
        return value

    def _add_access(self, access: Instruction) -> None:
        self.computed.add(access)
        space = self.space.at(access.block)
        address = self._addresses[access] = space.use(
            self.evolution.form(access.operation.operands[-1], access.block)
        )
        offset = address - Polynomial.of(address.pointer or 0)
        if self._rows.is_in_a_row(address) and space.is_bounded(offset):
            self._in_rows.add(access)
        self._add_data(offset if access in self._in_rows else address, access.block)

    def _is_counting(self, value: Value, place: Block | None) -> bool:
        """Whether to take its polynomial: for a loop's variable, and for what outlives a loop's test."""
        definition = self.region.definition(value.text)
        assert definition is not None
        is_after = bool(self.region.loops_left(definition.block, place))
        if not value.is_whole or not (is_after or definition.opcode == "phi"):
            return False
        form = _as_index(self.evolution.form(value, place))
        # A sum that starts from an element of an array is data, even if that element is fixed.
        if definition.opcode == "phi" and any(each.kind == "load" for each in form.value.symbols()):
            return False
        natural = self.space.natural(form.value)
        if natural.data() and (is_after or any(each.name == value.text for each in natural.data())):
            return False
        if any(each.kind == "turn" for each in natural.symbols()):
            return False
        return self.space.at(place).is_likely([self.space.natural(each) for each in form.conditions])

    def _add(self, value: Value, place: Block | None) -> None:
        definition = self.region.definition(value.text)
        is_address = (
            definition.opcode == "getelementptr"
            if definition
            else value.type == "ptr" and value.text != "null"
        )
        if is_address:
            form = self.evolution.form(value, place)
            if any(each.name == value.text for each in form.value.data()):
                raise LeftAloneError("its addresses are too complicated")
            self.polynomials[value, place] = self._use(form, place)
        elif definition is None:
            if value.text.startswith("%"):
                self.inputs[value] = None
        elif self._is_counting(value, place):
            self.polynomials[value, place] = self._use(_as_index(self.evolution.form(value, place)), place)
        else:
            self._note_use(definition, place)
            if definition not in self.computed:
                self._add_instruction(definition)

    def _note_use(self, definition: Instruction, place: Block | None) -> None:
        for loop in self.region.loops_left(definition.block, place):
            is_in_test = definition.opcode != "phi" and definition.block is loop.header
            if is_in_test and self.is_counted(loop) and self.region.frames[loop].tests_first:
                raise LeftAloneError("a value from its condition is used after it")
            self.outliving.add((definition, loop))

    def _add_instruction(self, instruction: Instruction) -> None:
        self.computed.add(instruction)
        operation, block = instruction.operation, instruction.block
        if operation.name == "load":
            self._add_access(instruction)
        elif operation.name == "phi":
            self._waiting += zip(
                operation.operands, map(self.region.function.blocks.get, operation.sources), strict=True
            )
        elif (difference := self._counter_difference(instruction)) is not None:
            self.differences[instruction] = difference
        else:
            self._waiting += [(each, block) for each in operation.operands]

    def _counter_difference(self, instruction: Instruction) -> Polynomial | None:
        """The dependence test understands a branch on counters, but not one on integers that wrap."""
        with contextlib.suppress(LeftAloneError):
            form = _as_index(self.evolution.difference(instruction.operation, instruction.block))
            is_plain = all(each.kind != "load" and each.type != "ptr" for each in form.value.factors())
            conditions = [*map(self.space.natural, form.conditions)]
            if (
                is_plain
                and form.value.varies
                and not form.value.data()
                and self.space.at(instruction.block).is_likely(conditions)
            ):
                return self._use(form, instruction.block)
        return None
