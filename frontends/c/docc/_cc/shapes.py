"""The shapes under which the passes know a region's arrays.

A shape is a box around all that the region may touch. Where a pass can prove that an element lies in the box,
it may read that element although the program does not. So the passes are told how the box relates to the
loops' bounds only if all of it is the program's memory.
"""

import functools
from typing import NamedTuple

from docc._cc.arrays import Array
from docc._cc.polynomials import Polynomial, apply
from docc._cc.ranges import Space
from docc._cc.region import Region

# Subscripts that start at most here are not shifted to start at zero.
_NEAR_ZERO = 16


class Shape(NamedTuple):
    first_row: Polynomial
    extents: list[Polynomial]
    is_readable: bool


def _over_all(function: str, values: list[Polynomial]) -> Polynomial:
    return functools.reduce(functools.partial(apply, function), sorted(set(values)))


def _conditions_to_read(
    array: Array, last: list[Polynomial], region: Region, space: Space
) -> list[Polynomial] | None:
    """An object has no holes: all is valid from its pointer to an element that is sure to be touched."""
    sure = [each for each in array.subscripts if region.always_runs(each.block)]
    if any(each.opcode == "store" and each not in sure for each in array.subscripts):
        return None  # A pass might write an element back unchanged, while another thread is changing it.
    for access in sure:
        terms = (
            (x - y) * stride
            for x, y, stride in zip(array.subscripts[access], last, array.strides, strict=True)
        )
        beyond_the_box = sum(terms, Polynomial())
        for distance, runs in space.corners(region.loops_that_must_run(access.block), beyond_the_box):
            if space.is_likely(conditions := [distance, *runs, array.start - Polynomial.of(array.base)]):
                return conditions
    return None


def shape(array: Array, region: Region, space: Space) -> Shape:
    dimensions = list(zip(*array.subscripts.values(), strict=True))
    first = _over_all("min", [space.least(each) for each in dimensions[0]])
    last = [_over_all("max", [space.greatest(each) for each in subscripts]) for subscripts in dimensions]
    starts_at_zero = first.constant is not None and 0 <= first.constant <= _NEAR_ZERO
    if starts_at_zero and (conditions := _conditions_to_read(array, last, region, space)) is not None:
        for each in conditions:
            space.require(each)
        return Shape(Polynomial(), [each + 1 for each in last], is_readable=True)
    first = Polynomial() if starts_at_zero else first
    return Shape(first, [last[0] - first + 1, *(each + 1 for each in last[1:])], is_readable=False)
