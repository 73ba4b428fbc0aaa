"""Delinearization: recovers arrays and subscripts from addresses, as `a[i][j]` from `a + 8 * (i * n + j)`.

A row's pitch is a guess from the coefficients of the counters. It is right if every column then lies within
the pitch, which is tested before the region runs. Without a good guess the array stays flat.
"""

import collections
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from docc._cc.errors import LeftAloneError
from docc._cc.llvm_text import Instruction
from docc._cc.llvm_types import SCALAR_BYTES
from docc._cc.polynomials import Monomial, Polynomial, Symbol
from docc._cc.ranges import EXAMPLE_SIZE, Space

# A smaller constant pitch is a struct's size or a stride. No loop with an unknown bound stays within it.
_LEAST_ROW = 32


class Array(NamedTuple):
    base: Symbol
    type: str
    start: Polynomial
    """The address of the element whose subscripts are all zero."""
    strides: list[Polynomial]
    """In elements."""
    subscripts: dict[Instruction, list[Polynomial]]
    addresses: list[Polynomial]

    @property
    def element_bytes(self) -> int:
        return SCALAR_BYTES[self.type]

    @property
    def is_written(self) -> bool:
        return any(each.opcode == "store" for each in self.subscripts)


def _without(monomial: Monomial, factors: Monomial) -> Monomial | None:
    rest = collections.Counter(monomial)
    rest.subtract(factors)
    return None if min(rest.values(), default=0) < 0 else tuple(rest.elements())


def _quotient(value: Polynomial, pitch: Polynomial) -> Polynomial:
    """The multiple of the pitch that leaves least, by the pitch's highest term."""
    leading, factor = max(pitch.terms, key=lambda term: len(term[0]))
    rests = ((_without(monomial, leading), coefficient) for monomial, coefficient in value.terms if monomial)
    return Polynomial.total((rest, round(c / factor)) for rest, c in rests if rest is not None)


def _pitches(offsets: list[Polynomial]) -> list[Polynomial]:
    """The candidates, likeliest first. A walk along a diagonal moves by one more or less than the pitch."""
    slopes = {
        each.split(symbol)[0] for each in offsets for symbol in each.factors() if symbol.kind == "counter"
    }
    positive = {x if x.example(EXAMPLE_SIZE) > 0 else -x for x in slopes if not x.varies}
    exact = sorted(positive, key=lambda each: (-each.example(EXAMPLE_SIZE), each))
    near = [each + change for each in exact for change in (-1, 1) if each.example(EXAMPLE_SIZE) > _LEAST_ROW]
    return [each for each in (*exact, *near) if each.example(EXAMPLE_SIZE) > 1]


def _row(offset: Polynomial, pitch: Polynomial, space: Space) -> Polynomial | None:
    """The row for which the column seems to lie within the pitch."""
    size = (
        min(pitch.constant, EXAMPLE_SIZE) if pitch.constant and pitch.constant >= _LEAST_ROW else EXAMPLE_SIZE
    )
    row = _quotient(offset, pitch)
    row += space.least(offset - row * pitch).example(size) // pitch.example(size)
    column = offset - row * pitch
    return row if space.is_likely([column, pitch - 1 - column], size) else None


class _Split(NamedTuple):
    pitch: Polynomial
    rows: list[Polynomial]
    columns: list[Polynomial]

    def complexity(self) -> int:
        """In a triangle, the step along the diagonal would do as a pitch too, but gives longer subscripts."""
        return sum(symbol.varies for each in (*self.rows, *self.columns) for symbol in each.factors())


def _splits(offsets: list[Polynomial], space: Space) -> Iterator[_Split]:
    for pitch in _pitches(offsets):
        rows = [row for each in offsets if (row := _row(each, pitch, space)) is not None]
        if len(rows) == len(offsets) and any(row.varies for row in rows):
            yield _Split(
                pitch, rows, [offset - row * pitch for offset, row in zip(offsets, rows, strict=True)]
            )


def _dimensions(offsets: list[Polynomial], space: Space) -> tuple[list[Polynomial], list[list[Polynomial]]]:
    """The strides, and the subscripts of each offset."""
    if (best := min(_splits(offsets, space), key=_Split.complexity, default=None)) is None:
        return [Polynomial.of(1)], [[each] for each in offsets]
    for column in best.columns:
        space.require(column)
        space.require(best.pitch - 1 - column)
    (outer, first), (inner, last) = _dimensions(best.rows, space), _dimensions(best.columns, space)
    return [*(each * best.pitch for each in outer), *inner], [a + b for a, b in zip(first, last, strict=True)]


def _array(base: Symbol, type_name: str, accesses: dict[Instruction, Polynomial], space: Space) -> Array:
    addresses, size = list(accesses.values()), SCALAR_BYTES[type_name]
    shared = set.intersection(*(set(each.terms) for each in addresses))
    start = Polynomial.total(term for term in shared if term[0] and not any(x.varies for x in term[0]))
    start += addresses[0].offset % size
    offsets = [offset for each in addresses if (offset := (each - start).divided(size)) is not None]
    if len(offsets) < len(addresses):
        raise LeftAloneError("its addresses do not move by whole elements")
    strides, subscripts = _dimensions(offsets, space)
    return Array(base, type_name, start, strides, dict(zip(accesses, subscripts, strict=True)), addresses)


def recover(accesses: dict[Instruction, Polynomial], space: Space) -> list[Array]:
    """One array for each pointer and each type that is loaded or stored through it."""
    groups: dict[tuple[Symbol, str], dict[Instruction, Polynomial]] = collections.defaultdict(dict)
    for access, address in accesses.items():
        pointers = [each for each in address.factors() if each.type == "ptr"]
        if len(pointers) != 1 or ((pointers[0],), 1) not in address.terms:
            raise LeftAloneError("an address is computed from several pointers")
        if access.operation.type in ("ptr", "i1"):
            raise LeftAloneError("it copies pointers or single bits")
        groups[pointers[0], access.operation.type][access] = address
    return [_array(*key, group, space) for key, group in groups.items()]


def are_different_fields(first: Array, second: Array) -> bool:
    """Whether the two are fields of one array of structs, and so share no byte although they interleave."""
    if first.base != second.base:
        return False
    pairs = list(itertools.product(first.addresses, second.addresses))
    gaps = [b - a for a, b in pairs]
    moving = [
        c for x in (*first.addresses, *second.addresses) for m, c in x.terms if any(s.varies for s in m)
    ]
    period = math.gcd(*moving, *(c for gap in gaps for monomial, c in gap.terms if monomial))
    low, high = first.element_bytes, period - second.element_bytes
    return period > 0 and all(low <= gap.offset % period <= high for gap in gaps)
