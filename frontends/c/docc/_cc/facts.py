"""What the branches around a block say about counters and data there, as `i > 0` does before `x[i - 1]`."""

import contextlib
from collections.abc import Iterator

from docc._cc import trips
from docc._cc.errors import LeftAloneError
from docc._cc.evolution import Evolution
from docc._cc.llvm_text import Block, Instruction, Value
from docc._cc.polynomials import Form

_MAX_DEPTH = 8


def _of_comparison(evolution: Evolution, test: Instruction, holds: bool) -> Iterator[Form]:
    operation, place = test.operation, test.block
    relation = operation.detail[-2:] if holds else trips.NEGATED[operation.detail[-2:]]
    if operation.detail[0] == "u":  # This is how LLVM writes `0 <= a && a < b`.
        with contextlib.suppress(LeftAloneError):
            a, b = (evolution.whole(each, place, is_signed=True) for each in operation.operands)
            a, b = (a, b) if relation[0] == "l" else (b, a)
            yield Form.of(a.value, a, b).given([b.value])
            yield Form.of(b.value - a.value - (relation[1] == "t"), a, b).given([b.value])
    with contextlib.suppress(LeftAloneError):
        difference = evolution.difference(operation, place)
        for each in ("le", "ge") if relation == "eq" else (relation,):
            yield trips.inequality(difference, each)


def _of_condition(
    evolution: Evolution, value: Value, place: Block, holds: bool, depth: int
) -> Iterator[Form]:
    test = evolution.region.definition(value.text)
    if test is None or evolution.region.loops_left(test.block, place) or depth > _MAX_DEPTH:
        return
    name, operands = test.operation.name, test.operation.operands
    if name == "icmp" and operands[0].is_whole and operands[0].type != "ptr":
        yield from _of_comparison(evolution, test, holds)
    is_both = name == ("and" if holds else "or")
    if is_both or (name == "select" and operands[2 if holds else 1].text == ("false" if holds else "true")):
        for each in operands:
            yield from _of_condition(evolution, each, place, holds, depth + 1)


def on_entry(evolution: Evolution, block: Block) -> Iterator[Form]:
    """What is not negative because of the branch that leads to the block, given each form's conditions."""
    region = evolution.region
    source, *others = region.flow.predecessors[block]
    if others or source not in region.blocks or region.loops_left(source, block):
        return
    tests = (frame.test for loop, frame in region.frames.items() if loop not in evolution.uncounted)
    if len(set(targets := region.flow.successors[source])) == 2 and source not in tests:
        condition = source.instructions[-1].operation.operands[0]
        yield from _of_condition(evolution, condition, block, targets[0] is block, 0)
