"""Which arrays may share memory, and what is done about those whose ranges are unknown before the region.

A gathered load is checked, as it is made, against each range that the region writes. If it meets one, the
entry restores those ranges from a copy, and the original loops run.
"""

import math
from typing import NamedTuple

from docc._cc import arrays, objects
from docc._cc.arrays import Array
from docc._cc.errors import LeftAloneError
from docc._cc.evolution import Evolution, counter_of
from docc._cc.polynomials import Polynomial, extremum
from docc._cc.ranges import Space
from docc._cc.region import Region

_MAX_HAZARDS = 12


class Hazard(NamedTuple):
    gathered: Array
    written: Array


def are_apart(first: Array, second: Array, region: Region) -> bool:
    """Whether the rules of C tell so, with no test."""
    return arrays.are_different_fields(first, second) or objects.are_distinct(
        first.base, second.base, region.function, region.module
    )


def hazards(shared: list[Array], region: Region) -> list[Hazard]:
    found = [
        Hazard(gathered, written)
        for gathered in shared
        for written in shared
        if gathered.is_gathered and written.stores and not are_apart(gathered, written, region)
        if not objects.have_distinct_types(
            gathered.instructions, [x.instruction for x in written.stores], region.module
        )
    ]
    if any(each.gathered.base == each.written.base for each in found):
        raise LeftAloneError("it reads an array that it writes, at places that depend on the data")
    if len(found) > _MAX_HAZARDS:
        raise LeftAloneError("too many of its arrays may overlap those that it gathers from")
    return found


def written_range(array: Array, space: Space) -> tuple[Polynomial, Polynomial]:
    """The first byte, and the one after the last."""
    lows, highs = ([x - array.start for x in each] for each in array.bounds(space, array.stores))
    return array.start + extremum("min", lows), array.start + extremum("max", highs)


def require_filled(array: Array, evolution: Evolution, space: Space) -> None:
    """That the stores are sure to fill their range. Another thread might be changing a gap in it."""
    count = Polynomial()
    for address, block in {array.addresses[x]: x.instruction.block for x in array.stores}.items():
        if address.data() or not evolution.is_sure(block) or not space.is_rectangular(block):
            raise LeftAloneError(
                "it gathers from memory that it may write, and its stores could not be undone"
            )
        spans = {
            counter: space.spans[counter] for counter in map(counter_of, evolution.region.loops_around(block))
        }
        space.require_all(end - begin - 1 for begin, end in spans.values())
        lengths = (end - begin for counter, (begin, end) in spans.items() if counter in address.symbols())
        count += math.prod(lengths, start=Polynomial.of(array.element_bytes))
    low, high = written_range(array, space)
    if not space.is_likely([count - high + low]):
        raise LeftAloneError("it gathers from memory that it may write, and its stores could not be undone")
    space.require(count - high + low)
