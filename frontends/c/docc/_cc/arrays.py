"""Delinearization: recovers arrays and subscripts from addresses, as `a[i][j]` from `a + 8 * (i * n + j)`.

A row's pitch is a guess from the coefficients of the counters. It is right if every column then lies within
the pitch, which is tested before the region runs. Without a good guess the array stays flat.
"""

import collections
import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from docc._cc import polynomials, rows
from docc._cc.errors import LeftAloneError
from docc._cc.llvm_text import Instruction
from docc._cc.llvm_types import SCALAR_BYTES
from docc._cc.polynomials import Monomial, Polynomial, Symbol
from docc._cc.ranges import EXAMPLE_SIZE, Space

# A smaller constant pitch is a struct's size or a stride. No loop with an unknown bound stays within it.
_LEAST_ROW = 32
_ANYWHERE = Symbol("anywhere", "memory", "ptr")


class Access(NamedTuple):
    instruction: Instruction
    phase: int
    """A time loop that swaps pointers is unrolled. This is the number of the copy of its body."""


class Array(NamedTuple):
    base: Symbol
    type: str
    start: Polynomial
    """The address of the element whose subscripts are all zero."""
    strides: list[Polynomial]
    """In elements."""
    subscripts: dict[Access, list[Polynomial]]
    addresses: dict[Access, Polynomial]
    capacity: int = 0
    """If it is not zero, the array is a whole variable with so many elements, and any of them may be used."""
    is_gathered: bool = False
    """Whether it is unknown before the region where it is read. It is then never written."""

    @property
    def element_bytes(self) -> int:
        return SCALAR_BYTES[self.type]

    @property
    def instructions(self) -> list[Instruction]:
        return [each.instruction for each in self.subscripts]

    @property
    def stores(self) -> list[Access]:
        return [each for each in self.subscripts if each.instruction.opcode == "store"]

    def bounds(
        self, space: Space, accesses: list[Access] | None = None
    ) -> tuple[list[Polynomial], list[Polynomial]]:
        """The first byte that each access may touch, and the one after its last."""
        if self.capacity:
            return [self.start], [self.start + self.capacity * self.element_bytes]
        placed = [(space.at(x.instruction.block), self.addresses[x]) for x in accesses or self.addresses]
        return [x.least(y) for x, y in placed], [x.greatest(y) + self.element_bytes for x, y in placed]


class _Offset(NamedTuple):
    value: Polynomial
    space: Space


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


def _row(offset: Polynomial, space: Space, pitch: Polynomial) -> Polynomial | None:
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
    rows: list[_Offset]
    columns: list[_Offset]

    def complexity(self) -> int:
        """In a triangle, the step along the diagonal would do as a pitch too, but gives longer subscripts."""
        subscripts = (each.value for each in (*self.rows, *self.columns))
        return sum(sum(symbol.varies for symbol in each.factors()) ** 2 for each in subscripts)


def _splits(offsets: list[_Offset]) -> Iterator[_Split]:
    for pitch in _pitches([each.value for each in offsets]):
        found = [_Offset(row, x.space) for x in offsets if (row := _row(*x, pitch)) is not None]
        if len(found) == len(offsets) and any(row.value.varies for row in found):
            columns = [
                _Offset(x.value - row.value * pitch, x.space) for x, row in zip(offsets, found, strict=True)
            ]
            yield _Split(pitch, found, columns)


def _dimensions(offsets: list[_Offset]) -> tuple[list[Polynomial], list[list[Polynomial]]]:
    """The strides, and the subscripts of each offset."""
    if (best := min(_splits(offsets), key=_Split.complexity, default=None)) is None:
        return [Polynomial.of(1)], [[each.value] for each in offsets]
    for column, space in best.columns:
        space.require_all([column, best.pitch - 1 - column])
    (outer, first), (inner, last) = _dimensions(best.rows), _dimensions(best.columns)
    return [*(each * best.pitch for each in outer), *inner], [a + b for a, b in zip(first, last, strict=True)]


def _in_elements(offsets: list[Polynomial], size: int) -> list[Polynomial]:
    found = [offset for each in offsets if (offset := each.divided(size)) is not None]
    if len(found) < len(offsets):
        raise LeftAloneError("its addresses do not move by whole elements")
    return found


def _with_rows(
    array: Array, pitches: list[Symbol], row_numbers: list[list[Polynomial]], space: Space
) -> Array:
    """Puts the dimensions of a table before those of its rows, and requires that the rows do not overlap."""
    size = Polynomial.of(array.element_bytes)
    strides = [
        *(polynomials.apply("floordiv", Polynomial.of(each), size) for each in pitches),
        *array.strides,
    ]
    space.require_all(-polynomials.apply("mod", Polynomial.of(each), size) for each in pitches)
    subscripts = {x: row + own for row, (x, own) in zip(row_numbers, array.subscripts.items(), strict=True)}
    start, width = array.start, Polynomial.of(1)
    for k in reversed(range(1, len(strides))):
        placed = [(space.at(x.instruction.block), each) for x, each in subscripts.items()]
        first = polynomials.extremum("min", (x.least(each[k]) for x, each in placed))
        width += (polynomials.extremum("max", (x.greatest(each[k]) for x, each in placed)) - first) * strides[
            k
        ]
        for each in subscripts.values():
            each[k] -= first
        start += first * strides[k] * size
        if k <= len(pitches):
            space.require(strides[k - 1] - width)
    return array._replace(start=start, strides=strides, subscripts=subscripts)


def _array(base: Symbol, type_name: str, accesses: dict[Access, Polynomial], space: Space) -> Array:
    (pitches, row_numbers, addresses), size = rows.split_rows([*accesses.values()]), SCALAR_BYTES[type_name]
    shared = set.intersection(*(set(each.terms) for each in addresses))
    start = Polynomial.total(term for term in shared if term[0] and not any(x.varies for x in term[0]))
    start += addresses[0].offset % size
    offsets = _in_elements([each - start for each in addresses], size)
    strides, subscripts = _dimensions(
        [_Offset(x, space.at(y.instruction.block)) for x, y in zip(offsets, accesses, strict=True)]
    )
    array = Array(base, type_name, start, strides, dict(zip(accesses, subscripts, strict=True)), accesses)
    return _with_rows(array, pitches, row_numbers, space) if pitches else array


def _flat(base: Symbol, type_name: str, accesses: dict[Access, Polynomial]) -> Array:
    start, size = Polynomial() if base == _ANYWHERE else Polynomial.of(base), SCALAR_BYTES[type_name]
    subscripts = {}
    for access, address in accesses.items():
        assert address.pointer is not None
        pointer = Polynomial.of(address.pointer)
        subscripts[access] = _in_elements([address - pointer], size)
        if base == _ANYWHERE:
            if access.instruction.alignment < size:
                raise LeftAloneError("its addresses do not move by whole elements")
            subscripts[access][0] += polynomials.apply("floordiv", pointer, Polynomial.of(size))
    return Array(base, type_name, start, [Polynomial.of(1)], subscripts, accesses)


def recover(
    accesses: dict[Access, Polynomial], space: Space, size_of: Callable[[Symbol], int], own: set[Symbol]
) -> list[Array]:
    """The arrays for each pointer and each type that is loaded or stored through it.

    `size_of` gives the bytes of the variable that a pointer starts, or 0. The `own` variables are in a loop.
    """
    groups: dict[tuple[Symbol, str], dict[Access, Polynomial]] = collections.defaultdict(dict)
    for access, address in accesses.items():
        if (pointer := address.pointer) is None:
            raise LeftAloneError("an address is computed from several pointers")
        if access.instruction.operation.type == "i1":
            raise LeftAloneError("it copies single bits")
        groups[_ANYWHERE if pointer.varies else pointer, access.instruction.operation.type][access] = address
    found = []
    for (base, type_name), group in groups.items():
        unbounded = {x: y for x, y in group.items() if not space.at(x.instruction.block).is_bounded(y)}
        if (unbounded or base in own) and (size := size_of(base)):
            found.append(_flat(base, type_name, group)._replace(capacity=size // SCALAR_BYTES[type_name]))
            continue
        if any(each.instruction.opcode == "store" for each in unbounded):
            raise LeftAloneError("it stores to an address that depends on the data")
        if unbounded:
            found.append(_flat(base, type_name, unbounded)._replace(is_gathered=True))
        if bounded := {x: y for x, y in group.items() if x not in unbounded}:
            found.append(_array(base, type_name, bounded, space))
    return found


def are_different_fields(first: Array, second: Array) -> bool:
    """Whether the two are fields of one array of structs, and so share no byte although they interleave."""
    addresses = [[*each.addresses.values()] for each in (first, second)]
    if first.base != second.base or first.base == _ANYWHERE:
        return False
    gaps = [b - a for a, b in itertools.product(*addresses)]
    moving = [c for x in itertools.chain(*addresses) for m, c in x.terms if any(s.varies for s in m)]
    period = math.gcd(*moving, *(c for gap in gaps for monomial, c in gap.terms if monomial))
    low, high = first.element_bytes, period - second.element_bytes
    return period > 0 and all(low <= gap.offset % period <= high for gap in gaps)
