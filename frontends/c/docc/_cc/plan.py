"""Decides how each value of a region is computed: from its polynomial, or as its instruction says."""

import contextlib

from docc._cc import arrays, operations
from docc._cc.errors import LeftAloneError
from docc._cc.evolution import Evolution, Form
from docc._cc.llvm_text import Block, Instruction, Value
from docc._cc.polynomials import Polynomial
from docc._cc.ranges import Space
from docc._cc.region import Region


def _as_index(form: Form) -> Form:
    """The IR's `index` must not overflow."""
    return form.given([form.value + 2**62, -form.value + 2**62])


class Plan:
    """Raises LeftAloneError for a region that cannot be lifted."""

    def __init__(self, region: Region, opaque: set[Block]) -> None:
        self.region = region
        for each in region.instructions:
            if each.operation.name == "call":
                operations.function_of(each.operation, region.module)
        self.evolution = Evolution(region, opaque)
        self.space = Space(region, self.evolution)
        self.computed: set[Instruction] = set()
        """Those that the lifted code has as they are."""
        self.polynomials: dict[tuple[Value, Block | None], Polynomial] = {}
        """The integers that it computes from counters instead, by the place where they are used."""
        self.differences: dict[Instruction, Polynomial] = {}
        """For comparisons of counters, the left side less the right."""
        self.inputs: dict[Value, None] = {}
        """The numbers from outside that it computes with."""
        self.outliving: set[Instruction] = set()
        """Those whose values are used after their loop."""
        self._addresses: dict[Instruction, Polynomial] = {}
        self._waiting: list[tuple[Value, Block | None]] = []
        self.results = {each: self._result(each) for each in region.results()}
        """With its polynomial, if the entry computes it rather than the lifted code."""
        self._find_roots()
        while self._waiting:
            self._add(*self._waiting.pop())
        self.arrays = arrays.recover(
            {x: self._addresses[x] for x in region.instructions if x in self._addresses}, self.space
        )

    def _result(self, instruction: Instruction) -> Polynomial | None:
        if instruction.value.type == "ptr" or self._is_counting(instruction.value, None):
            return self.space.use(self.evolution.form(instruction.value, None))
        self._waiting.append((instruction.value, None))
        return None

    def _find_roots(self) -> None:
        tests = {frame.test: frame for frame in self.region.frames.values()}
        for each in self.region.instructions:
            if each.opcode == "store":
                if each.block in tests and tests[each.block].tests_first:
                    raise LeftAloneError("its condition has a side effect")
                self._add_access(each)
            if each.opcode == "store" or (each.opcode == "br" and each.block not in tests):
                self._waiting += [(value, each.block) for value in each.operation.operands[:1]]

    def _add_access(self, access: Instruction) -> None:
        self.computed.add(access)
        self._addresses[access] = self.space.use(
            self.evolution.form(access.operation.operands[-1], access.block)
        )

    def _is_counting(self, value: Value, place: Block | None) -> bool:
        """Whether to take its polynomial: for a loop's variable, and for what outlives a loop's test."""
        definition = self.region.definition(value.text)
        assert definition is not None
        loops = self.region.loops_around(definition.block)
        is_after = bool(loops) and loops[0] not in self.region.loops_around(place)
        if not is_after and definition.opcode != "phi":
            return False
        with contextlib.suppress(LeftAloneError):
            form = _as_index(self.evolution.form(value, place))
            # A sum that starts from an element of an array is data, even if that element is fixed.
            if (is_after and definition.opcode != "phi") or all(
                x.kind != "load" for x in form.value.symbols()
            ):
                return self.space.is_likely([self.space.natural(each) for each in form.conditions])
        return False

    def _add(self, value: Value, place: Block | None) -> None:
        if value.type == "ptr":
            raise LeftAloneError("it compares or copies pointers")
        definition = self.region.definition(value.text)
        if definition is None:
            if value.text.startswith("%"):
                self.inputs[value] = None
        elif self._is_counting(value, place):
            self.polynomials[value, place] = self.space.use(_as_index(self.evolution.form(value, place)))
        else:
            self._note_use(definition, place)
            if definition not in self.computed:
                self._add_instruction(definition)

    def _note_use(self, definition: Instruction, place: Block | None) -> None:
        for loop in set(self.region.loops_around(definition.block)) - set(self.region.loops_around(place)):
            is_carried = definition.opcode == "phi" and definition.block is loop.header
            if self.region.frames[loop].tests_first and not is_carried:
                raise LeftAloneError("a value from its condition is used after it")
            self.outliving.add(definition)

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
            if (
                is_plain
                and form.value.varies
                and self.space.is_likely([*map(self.space.natural, form.conditions)])
            ):
                return self.space.use(form)
        return None
