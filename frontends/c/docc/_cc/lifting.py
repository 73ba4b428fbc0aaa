"""Writes a planned region as a function of our IR."""

import functools
import operator
from collections.abc import Callable
from typing import NamedTuple

from docc import _core
from docc._cc import operations, shapes
from docc._cc.arrays import Array
from docc._cc.errors import LeftAloneError
from docc._cc.evolution import counter_of
from docc._cc.flow import Loop
from docc._cc.llvm_text import NUMBER_TYPES, Block, Instruction, Value
from docc._cc.plan import Plan
from docc._cc.polynomials import Polynomial, Symbol, apply
from docc._core import Buffer, Expr

MAX_SIZE = 2**31
"""Of an integer in an address or a bound. With a larger one, the original loops run."""
MAX_ELEMENTS = 2**46


class Lifted(NamedTuple):
    module: _core.Module
    arguments: list[Value | Polynomial]
    """For each word that it takes: a number of the program's, or a size or an address that is computed."""
    results: list[Instruction]


def _has_no_pointers(symbol: Symbol) -> bool:
    return all(each.type != "ptr" for argument in symbol.arguments for each in argument.factors())


class _Lifter:
    def __init__(self, plan: Plan, name: str, proof_budget: int) -> None:
        self._plan, self._region, self._flow = plan, plan.region, plan.region.flow
        self._out = _core.Builder(name, proof_budget)
        self._arguments: list[Value | Polynomial] = []
        self._sizes: dict[Polynomial, Expr] = {}
        self._counters: dict[Symbol, Expr] = {}
        self._values: dict[str, Expr] = {}
        self._cells: dict[Instruction | Block, Buffer] = {}
        """For each phi; and for a block that some paths skip, whether it is reached."""
        self._last_values: dict[Instruction, Buffer] = {}
        self._elements: dict[Instruction, tuple[Buffer, list[Polynomial]]] = {}

    def lift(self) -> Lifted:
        for value in self._plan.inputs:
            self._values[value.text] = self._parameter(value, value.text, NUMBER_TYPES[value.type], None)
        for array in self._plan.arrays:
            self._declare(array)
        self._block(self._region.nests[0].header, None)
        results = [each for each, polynomial in self._plan.results.items() if polynomial is None]
        for each in results:
            self._out.result(cell := Buffer(each.result, NUMBER_TYPES[each.value.type]))
            self._out.store(cell, (), self._value(each.value, None))
        return Lifted(self._out.finish(), self._arguments, results)

    def _parameter(
        self, source: Value | Polynomial, name: str, kind: str, bounds: tuple[int, int] | None
    ) -> Expr:
        self._arguments.append(source)
        return self._out.scalar_param(len(self._arguments) - 1, name, kind, bounds, None)

    def _size(self, value: Polynomial, name: str, bounds: tuple[int, int]) -> Expr:
        if value.constant is not None:
            return _core.const("index", value.constant)
        if value not in self._sizes:
            self._sizes[value] = self._parameter(value, name, "index", bounds)
        return self._sizes[value]

    def _declare(self, array: Array) -> None:
        first, extents, is_readable = shapes.shape(array, self._region, self._plan.space)
        if is_readable:
            shape = [_core.op("max", self._index(each), 0) for each in extents]
        else:
            sizes = (apply("max", each, Polynomial.of(1)) for each in extents)
            shape = [self._parameter(each, "extent", "index", (1, MAX_ELEMENTS)) for each in sizes]
        strides = [self._size(each, "pitch", (1, MAX_ELEMENTS)) for each in array.strides]
        buffer = Buffer(array.base.name or "data", NUMBER_TYPES[array.type], len(shape))
        self._arguments.append(array.start + first * array.strides[0] * array.element_bytes)
        self._out.array_param(len(self._arguments) - 1, buffer, shape, strides)
        for access, (row, *others) in array.subscripts.items():
            self._elements[access] = (buffer, [row - first, *others])

    def _symbol(self, symbol: Symbol) -> Expr:
        if symbol.kind == "counter":
            return self._counters[symbol]
        if symbol.varies or (symbol.kind in ("min", "max") and _has_no_pointers(symbol)):
            return _core.op(symbol.kind, *map(self._index, symbol.arguments))
        if symbol.type == "ptr":
            raise LeftAloneError("it computes with the value of a pointer")
        return self._size(Polynomial.of(symbol), symbol.name or "n", (-MAX_SIZE, MAX_SIZE))

    def _index(self, value: Polynomial) -> Expr:
        total = _core.const("index", 0)
        for monomial, coefficient in reversed(value.terms):
            if abs(coefficient) > 2**62:
                raise LeftAloneError("an integer in an address or a bound may wrap around")
            term = functools.reduce(operator.mul, map(self._symbol, monomial), _core.const("index", 1)) * abs(
                coefficient
            )
            total = total + term if coefficient > 0 else total - term
        return total

    def _value(self, value: Value, place: Block | None) -> Expr:
        if (polynomial := self._plan.polynomials.get((value, place))) is not None:
            return _core.cast(NUMBER_TYPES[value.type], self._index(polynomial))
        return self._values[value.text] if value.text.startswith("%") else operations.literal(value)

    def _new_cell(self, name: str, type_name: str) -> Buffer:
        self._out.alloc(cell := Buffer(name, type_name), ())
        return cell

    def _phis(self, block: Block) -> list[Instruction]:
        return [x for x in block.instructions if x in self._plan.computed and x.operation.name == "phi"]

    def _pass_values(self, source: Block, target: Block) -> None:
        phis = self._phis(target)
        given = [
            self._value(x.operation.operands[x.operation.sources.index(source.name)], source) for x in phis
        ]
        for phi, value in zip(phis, given, strict=True):
            self._out.store(self._cells[phi], (), value)

    def _instruction(self, each: Instruction) -> None:
        operation, out = each.operation, self._out
        out.locate(0, self._region.module.line_of(each))
        if each in self._elements:
            buffer, subscripts = self._elements[each]
            if operation.name == "store":
                return out.store(
                    buffer, map(self._index, subscripts), self._value(operation.operands[0], each.block)
                )
            value = buffer.load(*map(self._index, subscripts))
        elif operation.name == "phi":
            value = self._cells[each].load()
        elif each in self._plan.differences:
            difference = self._index(self._plan.differences[each])
            value = operations.compared(operation.detail[-2:], difference, _core.const("index", 0))
        else:
            operands = [self._value(operand, each.block) for operand in operation.operands]
            value = operations.computed(operation, operands, self._region.module)
        self._values[each.result] = out.let(each.result, value)
        if each in self._last_values:
            out.store(self._last_values[each], (), self._values[each.result])

    def _loop(self, loop: Loop) -> None:
        frame, out, counter = self._region.frames[loop], self._out, counter_of(loop)
        line = self._region.module.line_of(frame.test.instructions[-1])
        for phi in self._phis(loop.header):
            self._cells[phi] = self._new_cell(phi.result, NUMBER_TYPES[phi.value.type])
        self._pass_values(frame.entry, loop.header)
        outliving = [
            x for x in self._region.instructions if x in self._plan.outliving and x.block in loop.blocks
        ]
        for each in () if frame.tests_first else outliving:
            if each not in self._last_values:
                self._last_values[each] = self._new_cell(each.result, NUMBER_TYPES[each.value.type])
        begin, end = map(self._index, self._plan.space.spans[counter])
        self._counters[counter] = out.open_loop("i", begin, end)
        self._body(loop.header, loop)
        out.locate(0, line)
        out.loop(self._counters[counter], begin, end, out.close(), False)
        for each in outliving:
            if not frame.tests_first or each.block is loop.header:
                cell = self._cells[each] if frame.tests_first else self._last_values[each]
                self._values[each.result] = out.let(each.result, cell.load())
                if frame.tests_first and each in self._last_values:
                    out.store(self._last_values[each], (), self._values[each.result])

    def _next_blocks(self, block: Block, loop: Loop | None) -> list[Block]:
        """Within an iteration of the loop, where a loop inside it counts as one block."""
        inner = self._flow.innermost.get(block)
        if inner in self._region.frames and inner is not loop:
            return [self._region.frames[inner].exit]
        return [each for each in self._flow.successors[block] if loop is None or each in loop.blocks]

    def _is_join(self, block: Block) -> bool:
        return sum(not self._flow.dominates(block, each) for each in self._flow.predecessors[block]) > 1

    def _can_skip(self, start: Block, join: Block, loop: Loop) -> bool:
        waiting, seen = [start], {join}
        while waiting:
            for each in set(self._next_blocks(waiting.pop(), loop)) - seen:
                if each is loop.header:
                    return True
                seen.add(each)
                waiting.append(each)
        return False

    def _block(self, block: Block, loop: Loop | None) -> None:
        """It, and all that it dominates in this iteration of the loop."""
        inner = self._flow.innermost.get(block)
        if inner not in self._region.frames or inner is loop:
            return self._body(block, loop)
        self._loop(inner)
        if inner is not self._region.nests[-1]:
            self._edge(self._region.frames[inner].test, self._region.frames[inner].exit, loop)

    def _edge(self, source: Block, target: Block, loop: Loop | None) -> None:
        if loop is not None and target is loop.header:
            self._pass_values(source, target)
        elif self._is_join(target):
            self._pass_values(source, target)
            if target in self._cells:
                self._out.store(self._cells[target], (), True)
        else:
            self._block(target, loop)

    def _arm(self, condition: Expr, write: Callable[[], None]) -> _core.Block:
        self._out.open(condition)
        write()
        return self._out.close()

    def _body(self, block: Block, loop: Loop | None) -> None:
        for each in block.instructions:
            if each in self._plan.computed:
                self._instruction(each)
        following = self._next_blocks(block, loop)
        if len(following) == 1:
            return self._edge(block, following[0], loop)
        assert loop is not None
        # The blocks where the paths from here meet again come after the branch, each under a flag if need be.
        joins = [
            x
            for x in self._flow.order
            if x in loop.blocks and self._flow.dominator[x] is block and self._is_join(x)
        ]
        for join in joins:
            for phi in self._phis(join):
                self._cells[phi] = self._new_cell(phi.result, NUMBER_TYPES[phi.value.type])
            if self._can_skip(block, join, loop):
                self._cells[join] = self._new_cell("is_reached", "bool")
                self._out.store(self._cells[join], (), False)
        test = self._value(block.instructions[-1].operation.operands[0], block)
        arms = (functools.partial(self._edge, block, each, loop) for each in following)
        self._out.branch(test, *map(self._arm, (test, ~test), arms))
        for join in joins:
            if join in self._cells:
                test = self._out.let("is_reached", self._cells[join].load())
                self._out.branch(
                    test, self._arm(test, functools.partial(self._block, join, loop)), _core.Block()
                )
            else:
                self._block(join, loop)


def lift(plan: Plan, name: str, proof_budget: int) -> Lifted:
    return _Lifter(plan, name, proof_budget).lift()
