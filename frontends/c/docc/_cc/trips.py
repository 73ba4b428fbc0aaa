"""Solves comparisons of counters: how often a loop's test passes, and where a condition holds."""

from typing import TYPE_CHECKING

from docc._cc import polynomials
from docc._cc.errors import LeftAloneError
from docc._cc.flow import Loop
from docc._cc.llvm_text import Instruction
from docc._cc.polynomials import Form, Polynomial, Symbol

if TYPE_CHECKING:
    from docc._cc.evolution import Evolution

NEGATED = {"eq": "ne", "ne": "eq", "lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}
_NOT_TOWARDS_ITS_BOUND = "its counter does not move towards its bound"


def inequality(difference: Form, relation: str) -> Form:
    """What is not negative just where the difference has this relation to zero.

    For `==` and `!=`, it has the condition that zero is the least or the greatest value of the difference.
    """
    value = difference.value
    if relation in ("eq", "ne"):
        at_first = value
        for counter in (each for each in value.factors() if each.kind == "counter"):
            at_first = at_first.substitute(counter, Polynomial())
        sign = at_first.example(1000) or value.example(1000)
        value = value if sign > 0 else -value
        difference, relation = difference.given([value]), "le" if relation == "eq" else "gt"
    return Form.of((value if relation[0] == "g" else -value) - (relation[1] == "t"), difference)


def as_inequality(evolution: "Evolution", test: Instruction) -> Form:
    return inequality(evolution.difference(test.operation, test.block), test.operation.detail[-2:])


def _between_data(
    evolution: "Evolution", loop: Loop, test: Instruction, counter: Symbol, relation: str
) -> Form:
    """For a `size_t` or a pointer that goes up to a bound, of which one comes from the data."""
    a, b = (evolution.form(each, test.block) for each in test.operation.operands)
    if counter in b.value.symbols():
        a, b, relation = b, a, {"gt": "lt", "ne": "ne"}.get(relation, "")
    slope, start = a.value.split(counter)
    step = slope.constant or 0
    if evolution.has_data_of(Form.of(a.value + b.value * 2, a, b), loop) or counter in b.value.symbols():
        raise LeftAloneError("its end depends on the data")
    is_pointer = test.operation.operands[0].type == "ptr"
    if not (relation in ("lt", "ne") and step > 0 if is_pointer else relation == "lt" and step == 1):
        raise LeftAloneError(_NOT_TOWARDS_ITS_BOUND)
    if any(counter in each.symbols() for each in a.conditions | b.conditions):
        raise LeftAloneError("its end depends on the data")
    distance = polynomials.apply("excess", b.value, start)
    return Form.of(polynomials.apply("floordiv", distance + step - 1, slope), a, b)


def solved_test(evolution: "Evolution", loop: Loop, counter: Symbol) -> Form:
    frame = evolution.region.frames[loop]
    branch = frame.test.instructions[-1].operation if frame.test else None
    test = evolution.region.definition(branch.operands[0].text) if branch else None
    if test is None or frame.test is None or test.opcode != "icmp" or not test.operation.operands[0].is_whole:
        raise LeftAloneError("its end is not one comparison of a counter")
    operation, relation = test.operation, test.operation.detail[-2:]
    if evolution.region.flow.successors[frame.test][0] is frame.exit:
        relation = NEGATED[relation]
    is_unsigned = operation.detail[0] == "u" or operation.operands[0].type == "ptr"
    if (
        is_unsigned
        and operation.operands[0].bits == 64
        and any(evolution.form(x, test.block).value.data() for x in operation.operands)
    ):
        return _between_data(evolution, loop, test, counter, relation)
    difference = evolution.difference(operation, frame.test)
    if evolution.has_data_of(difference, loop):
        raise LeftAloneError("its end depends on the data")
    slope, start = difference.value.split(counter)
    step = slope.example(2)
    # From here on, the loop goes on while `start + slope * counter` is below zero.
    if relation in ("gt", "ge") or (relation == "ne" and step < 0):
        slope, start, step = -slope, -start, -step
    if relation == "eq" or step <= 0 or slope.varies:
        raise LeftAloneError(_NOT_TOWARDS_ITS_BOUND)
    start -= relation in ("le", "ge")
    count = polynomials.apply("floordiv", slope - 1 - start, slope)
    found = Form(count).given([slope - 1])
    if relation == "ne":  # The counter must hit the bound.
        found = found.given([count, -start - count * slope])
    for condition in difference.conditions:
        condition.split(counter)  # Being linear, it holds throughout if it does at both ends.
    at_ends = (difference.substitute(counter, each) for each in (Polynomial(), count))
    return Form.of(count, found, *at_ends)
