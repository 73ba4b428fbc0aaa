"""The shapes under which the passes know a region's arrays.

A shape is a box around all that the region may touch. Where a pass can prove that an element lies in the box,
it may read that element although the program does not. So the passes are told how the box relates to the
loops' bounds only if all of it is the program's memory.
"""

from typing import NamedTuple

from docc._cc.arrays import Array
from docc._cc.polynomials import Polynomial, extremum
from docc._cc.ranges import Space
from docc._cc.region import Region

# Subscripts that start at most here are not shifted to start at zero.
_NEAR_ZERO = 16
_UNKNOWN_EXTENT = 2**46


class Shape(NamedTuple):
    first_row: Polynomial
    extents: list[Polynomial]
    is_readable: bool


def _conditions_to_read(array: Array, last: list[Polynomial], space: Space) -> list[Polynomial] | None:
    """An object has no holes: all is valid from its pointer to an element that is sure to be touched."""
    before = array.start - Polynomial.of(array.base)
    for access, subscripts in array.subscripts.items() if space.is_likely([before]) else ():
        terms = ((x - y) * stride for x, y, stride in zip(subscripts, last, array.strides, strict=True))
        if (
            found := space.conditions_to_reach(access.instruction.block, sum(terms, Polynomial()))
        ) is not None:
            return [*found, before]
    return None


def shape(array: Array, region: Region, space: Space) -> Shape:
    # A pass might write an element back unchanged, while another thread is changing it.
    may_be_shared = any(not region.always_runs(each.instruction.block) for each in array.stores)
    if array.capacity or array.is_gathered:
        return Shape(Polynomial(), [Polynomial.of(array.capacity or _UNKNOWN_EXTENT)], is_readable=False)
    placed = [(space.at(access.instruction.block), each) for access, each in array.subscripts.items()]
    first = extremum("min", (x.least(each[0]) for x, each in placed))
    last = [extremum("max", (x.greatest(each[k]) for x, each in placed)) for k in range(len(array.strides))]
    starts_at_zero = first.constant is not None and 0 <= first.constant <= _NEAR_ZERO
    is_one_object = array.base.kind != "origin" and starts_at_zero and not may_be_shared
    if is_one_object and (conditions := _conditions_to_read(array, last, space)) is not None:
        space.require_all(conditions)
        return Shape(Polynomial(), [each + 1 for each in last], is_readable=True)
    first = Polynomial() if starts_at_zero else first
    return Shape(first, [last[0] - first + 1, *(each + 1 for each in last[1:])], is_readable=False)
