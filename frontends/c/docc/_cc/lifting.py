"""Writes a planned region as a function of our IR: its blocks become loops, branches and scopes."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from docc import _core
from docc._cc.evolution import counter_of
from docc._cc.flow import Loop
from docc._cc.llvm_text import NUMBER_TYPES, Block, Instruction, Value
from docc._cc.plan import Plan
from docc._cc.polynomials import Polynomial
from docc._cc.values import Passed, Values, variable_name
from docc._core import Buffer, Expr
from docc._staging.trace.state import Trace


class Lifted(NamedTuple):
    module: _core.Module
    arguments: list[Value | Polynomial]
    """For each word that it takes: a number of the program's, or a size or an address that is computed."""
    arrays: list[Passed]
    results: list[Instruction]


class _Lifter:
    def __init__(self, plan: Plan, trace: Trace) -> None:
        self._plan, self._region, self._flow = plan, plan.region, plan.region.flow
        self._out, self._values = trace.builder, Values(plan, trace)
        self._cells: dict[Instruction | Block, Buffer] = {}
        """For each phi; and for a block that some paths skip, whether it is reached."""
        self._last_values: dict[Instruction, Buffer] = {}
        self._labels: dict[Loop, int] = {}

    def lift(self) -> Lifted:
        self._block(self._region.nests[0].header, None)
        results = [each for each, polynomial in self._plan.results.items() if polynomial is None]
        for each in results:
            self._out.result(cell := Buffer(each.result, NUMBER_TYPES[each.value.type]))
            self._out.store(cell, (), self._values.value(each.value, None))
        return Lifted(self._out.finish(), self._values.arguments, self._values.passed, results)

    def _new_cell(self, name: str, type_name: str) -> Buffer:
        self._out.alloc(cell := Buffer(variable_name(name), type_name), ())
        return cell

    def _phis(self, block: Block) -> list[Instruction]:
        return [x for x in block.instructions if x in self._plan.computed and x.operation.name == "phi"]

    def _new_phi_cells(self, block: Block) -> None:
        for phi in self._phis(block):
            self._cells[phi] = self._new_cell(phi.result, NUMBER_TYPES[phi.value.type])

    def _pass_values(self, source: Block, target: Block) -> None:
        phis = self._phis(target)
        given = [
            self._values.value(x.operation.operands[x.operation.sources.index(source.name)], source)
            for x in phis
        ]
        for phi, value in zip(phis, given, strict=True):
            self._out.store(self._cells[phi], (), value)

    def _define(self, each: Instruction, value: Expr) -> None:
        self._values.named[each.result] = value = self._out.let(variable_name(each.result), value)
        if each in self._last_values:
            self._out.store(self._last_values[each], (), value)

    def _instruction(self, each: Instruction) -> None:
        self._values.locate(each)
        value = self._cells[each].load() if each.operation.name == "phi" else self._values.compute(each)
        if value is not None:
            self._define(each, value)

    def _is_carried(self, each: Instruction, loop: Loop) -> bool:
        """Whether the phi's own cell has its last value once the loop is left."""
        is_left_early = self._region.frames[loop].tests_first or not self._plan.is_counted(loop)
        return each.operation.name == "phi" and each.block is loop.header and is_left_early

    def _reload(self, outliving: list[Instruction], loop: Loop) -> None:
        for each in outliving:
            if self._is_carried(each, loop):
                self._define(each, self._cells[each].load())
            else:
                self._values.named[each.result] = self._out.let(
                    variable_name(each.result), self._last_values[each].load()
                )

    def _loop(self, loop: Loop, around: Loop | None) -> None:
        """It, and all that it dominates in this iteration of the loop around it."""
        frame, out, is_counted = self._region.frames[loop], self._out, self._plan.is_counted(loop)
        self._values.locate(loop.header.instructions[-1])
        joins = self._open_joins(loop.blocks, loop.header, around)
        self._new_phi_cells(loop.header)
        self._pass_values(frame.entry, loop.header)
        outliving = [each for each in self._region.instructions if (each, loop) in self._plan.outliving]
        own = [x for x in outliving if not self._is_carried(x, loop) and x not in self._last_values]
        for each in own:
            self._last_values[each] = self._new_cell(each.result, NUMBER_TYPES[each.value.type])
        if frame.breaks or not is_counted:
            self._labels[loop] = out.new_label()
            out.open(True)
        (self._counted if is_counted else self._endless)(loop)
        if frame.breaks and is_counted and frame.test and frame.exit:
            self._reload(outliving, loop)
            self._leave(frame.exit, self._region.loops_left(frame.test, frame.exit)[1:], around)
        if frame.breaks or not is_counted:
            out.scope(self._labels[loop], out.close())
        self._reload(outliving, loop)
        for each in own:
            del self._last_values[each]
        if len(frame.exits) == 1 and loop is not self._region.nests[-1]:
            self._block(frame.exits[0], around)
        self._write_joins(joins, around)

    def _endless(self, loop: Loop) -> None:
        self._out.open(True)
        self._body(loop.header, loop)
        self._values.locate(loop.header.instructions[-1])
        self._out.repeat(self._out.close())

    def _counted(self, loop: Loop) -> None:
        out, values, symbol = self._out, self._values, counter_of(loop)
        begin, end = map(values.index, self._plan.space.spans[symbol])
        period = self._plan.period if loop is self._region.nests[0] else 1
        bounds = (
            (begin, end) if period == 1 else (_core.const("index", 0), (end - begin + period - 1) // period)
        )
        values.counters[symbol] = counter = out.open_loop("i", *bounds)
        if period > 1:
            values.counters[symbol] = begin + counter * period
        self._body(loop.header, loop)
        for phase in range(1, period):
            values.phase, values.counters[symbol] = phase, begin + counter * period + phase
            self._only_if(values.counters[symbol] < end, functools.partial(self._body, loop.header, loop))
        values.locate(loop.header.instructions[-1])
        out.loop(counter, *bounds, out.close(), False)

    def _next_blocks(self, block: Block, loop: Loop | None) -> list[Block]:
        """A counted loop's test leads only into the loop, as its exit comes after the IR's loop."""
        frame = self._region.frames[loop] if loop and self._plan.is_counted(loop) else None
        return [each for each in self._flow.successors[block] if frame is None or each is not frame.exit]

    def _is_join(self, block: Block) -> bool:
        return sum(not self._flow.dominates(block, each) for each in self._flow.predecessors[block]) > 1

    def _can_skip(self, start: Block, join: Block, loop: Loop) -> bool:
        """A path that leaves the loop jumps past the join anyway."""
        waiting, seen = [start], {join}
        while waiting:
            for each in loop.blocks.intersection(self._flow.successors[waiting.pop()]) - seen:
                if each is loop.header:
                    return True
                seen.add(each)
                waiting.append(each)
        return False

    def _open_joins(self, dominators: set[Block], start: Block, loop: Loop | None) -> list[Block]:
        """The blocks where paths meet again come after a branch or a loop, each under a flag if need be."""
        joins = [
            x
            for x in (self._flow.order if loop else ())
            if self._flow.dominator[x] in dominators and x not in dominators and self._is_join(x)
            if loop and x in loop.blocks
        ]
        for join in joins:
            self._new_phi_cells(join)
            self._cells.pop(join, None)
            if loop and self._can_skip(start, join, loop):
                self._cells[join] = self._new_cell("is_reached", "bool")
                self._out.store(self._cells[join], (), False)
        return joins

    def _write_joins(self, joins: list[Block], loop: Loop | None) -> None:
        for join in joins:
            if join in self._cells:
                test = self._out.let("is_reached", self._cells[join].load())
                self._only_if(test, functools.partial(self._block, join, loop))
            else:
                self._block(join, loop)

    def _block(self, block: Block, loop: Loop | None) -> None:
        """It, and all that it dominates in this iteration of the loop."""
        inner = self._flow.innermost.get(block)
        if inner in self._region.frames and inner is not loop:
            return self._loop(inner, loop)
        return self._body(block, loop)

    def _leave(self, target: Block, left: list[Loop], loop: Loop | None) -> None:
        """For the block to which an edge leads out of these loops. Only that edge leads there."""
        if not left:
            return self._block(target, loop)
        if len(self._region.frames[left[-1]].exits) > 1:  # Otherwise the block comes after that loop.
            self._block(target, next(iter(self._region.loops_around(target)), None))
        return self._out.exit(self._labels[left[-1]])

    def _edge(self, source: Block, target: Block, loop: Loop | None) -> None:
        if loop is not None and target is loop.header:
            self._pass_values(source, target)
        elif self._is_join(target):
            self._pass_values(source, target)
            if target in self._cells:
                self._out.store(self._cells[target], (), True)
        else:
            self._leave(target, self._region.loops_left(source, target), loop)

    def _arm(self, condition: Expr, write: Callable[[], None]) -> _core.Block:
        self._out.open(condition)
        write()
        return self._out.close()

    def _only_if(self, condition: Expr, write: Callable[[], None]) -> None:
        self._out.branch(condition, self._arm(condition, write), _core.Block())

    def _body(self, block: Block, loop: Loop | None) -> None:
        for each in block.instructions:
            if each in self._plan.computed:
                self._instruction(each)
            elif each.opcode == "call":
                self._values.local_array(each)
        following = self._next_blocks(block, loop)
        if len(following) == 1:
            return self._edge(block, following[0], loop)
        joins = self._open_joins({block}, block, loop)
        test = self._values.value(block.instructions[-1].operation.operands[0], block)
        arms = (functools.partial(self._edge, block, each, loop) for each in following)
        self._out.branch(test, *map(self._arm, (test, ~test), arms))
        return self._write_joins(joins, loop)


def lift(plan: Plan, trace: Trace) -> Lifted:
    return _Lifter(plan, trace).lift()
