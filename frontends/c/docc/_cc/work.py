"""Estimates the instructions that a region's loops execute."""

import math

from docc._cc.errors import LeftAloneError
from docc._cc.evolution import counter_of
from docc._cc.flow import Loop
from docc._cc.plan import Plan
from docc._cc.polynomials import Polynomial

LEAST = 20_000
"""With less, a call costs more than it can gain."""
# What is assumed of a loop whose end depends on the data, or that may be left early.
_TYPICAL_TRIPS = 8


def _length(plan: Plan, loop: Loop) -> Polynomial:
    span = plan.space.spans.get(counter_of(loop))
    if span is None or plan.space.depends_on_data(span.end - span.begin) or plan.region.frames[loop].breaks:
        return Polynomial.of(_TYPICAL_TRIPS)
    return plan.space.greatest(span.end - span.begin)


def terms(plan: Plan) -> list[tuple[int, list[Polynomial]]]:
    """For each loop, the weight of an iteration, and the lengths by which to multiply that."""
    region, found = plan.region, []
    for loop in region.loops:
        own = [each for each in plan.computed if region.flow.innermost.get(each.block) is loop]
        weight = sum(10 if each.opcode == "call" and "fmuladd" not in each.text else 1 for each in own)
        found.append((weight + 1, [_length(plan, each) for each in region.loops_around(loop.header)]))
    return found


def known(plan: Plan) -> int | None:
    """None if it depends on the inputs."""
    lengths = [(weight, [x.constant for x in each]) for weight, each in terms(plan)]
    if any(None in each for _, each in lengths):
        return None
    return sum(weight * math.prod(x or 0 for x in each) for weight, each in lengths)


def require(plan: Plan, least: int) -> None:
    if (found := known(plan)) is not None and found < least:
        raise LeftAloneError("it is too short")
