"""Binary search in sorted arrays."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from docc import _core
from docc._core import Expr
from docc._staging.ops import arithmetic, blocks
from docc._staging.trace import state
from docc._staging.trace.array import Array, Lazy, Position, Storage, Tensor, allocate, positions
from docc._staging.trace.scalar import BOOL, FLOAT32, INT64, DType, Scalar, convert, ir_type

# The keys that are searched for together.
_RUN = 128
_FEW_KEYS = 8


def sorts_before(a: Scalar, b: Scalar) -> Expr:
    """`a < b` for real numbers of one dtype, with NaN after all others."""
    a, b = a.fixed(), b.fixed()
    less = arithmetic.apply("less", BOOL, a, b).real
    return less | (arithmetic.apply("isnan", BOOL, b).real & ~arithmetic.apply("isnan", BOOL, a).real)


def _step(table: Array, key: Expr, start: Expr, remaining: Expr, after_equals: bool) -> Expr:
    """The start of that half of the `remaining` elements from `start` on in which the key belongs."""
    middle = convert(table.element([start + remaining // 2]), _compared(key)).real
    goes_past = middle <= key if after_equals else middle < key
    # The C compiler would make a branch of a choice, which the CPU could not predict.
    return start + _core.cast("index", goes_past) * (remaining - remaining // 2)


def _compared(key: Expr) -> DType:
    return np.dtype(key.type[0] + str(int(key.type[1:]) // 8))


def _comparable(key: Scalar) -> Expr:
    """The IR cannot order bools or halves."""
    wider: dict[str, DType] = {"?": np.dtype(np.uint8), "e": FLOAT32}
    wide = wider.get(key.dtype.char, key.dtype)
    return state.let(_core.cast(ir_type(wide), convert(key, wide).real), "key")


@contextlib.contextmanager
def _halving(length: Expr) -> Iterator[Expr]:
    """A loop that gives the length, and then its half, for as long as any of it is left.

    The number of steps depends only on the length, so that no branch is mispredicted.
    """
    left = state.cell("index", "left", length)
    with blocks.scope() as end, state.repeat():
        remaining = state.let(left.load(), "left")
        with state.when(remaining <= 0):
            end()
        yield remaining
        state.builder().store(left, (), remaining // 2)


def _search(table: Array, key: Expr, after_equals: bool) -> Expr:
    first = state.cell("index", "first", 0)
    with _halving(table.shape[0]) as remaining:
        state.builder().store(first, (), _step(table, key, state.let(first.load()), remaining, after_equals))
    return state.let(first.load(), "place")


def _place_of_nan(table: Array, key: Expr, after_equals: bool) -> Expr:
    """NaN sorts after all numbers, and is equal to itself."""
    if after_equals or key.type[0] != "f":
        return table.shape[0]
    return _search(table, _core.const(key.type, math.inf), after_equals=True)


def insertion_point(table: Array, key: Scalar, *, after_equals: bool) -> Expr:
    """Where the key belongs in a sorted 1-d array, whose elements are compared in the key's dtype.

    Even for an array that is not sorted, the result is between 0 and the length.
    """
    number = _comparable(key)
    place = state.cell("index", "place", _search(table, number, after_equals))
    with state.when(number.ne(number)):
        state.builder().store(place, (), _place_of_nan(table, number, after_equals))
    return state.let(place.load(), "place")


def _places(
    table: Array, key_at: Callable[[Expr], Expr], count: Expr, sample: Expr, after_equals: bool
) -> Array:
    """The insertion points of a run of keys, but for NaN. `sample` has their type.

    The keys take each step of the search together, so that their loads overlap. They start between the
    places of the least and the greatest key, which leaves few steps if they come in order.
    """
    out, names = state.builder(), ("pickmin", "pickmax") if sample.type[0] == "f" else ("min", "max")
    ends = [state.cell(sample.type, name, _core.identity(name, sample.type)) for name in names]
    with state.loop(0, count) as k:
        key = key_at(k)
        for end, name in zip(ends, names, strict=True):
            out.store(end, (), key, name)
    low, high = (_search(table, state.let(end.load()), after_equals) for end in ends)
    places = allocate(INT64, [state.index(_RUN)], name="places")
    with state.loop(0, count) as k:
        places.store([k], Scalar(INT64, _core.cast("i64", low)))
    with _halving(high - low) as remaining, state.loop(0, count) as k:
        start = state.let(_core.cast("index", places.element([k]).real), "start")
        moved = _step(table, key_at(k), start, remaining, after_equals)
        places.store([k], Scalar(INT64, _core.cast("i64", moved)))
    return places


def look_up(
    table: Array,
    keys: Tensor,
    dtype: DType,
    value: Callable[[Scalar, Expr], Scalar],
    reads: Sequence[Storage] = (),
    *,
    after_equals: bool,
) -> Tensor:
    """The `value` of each key and its insertion point, as an array of `dtype`. It may read `reads`."""
    all_reads = [*keys.use(), table.storage, *reads]
    if not keys.ndim or keys.shape[-1].bounds[1] < _FEW_KEYS or state.active().on_gpu:

        def alone(position: Position) -> Scalar:
            key = keys.element(position).fixed("key")
            return value(key, insertion_point(table, key, after_equals=after_equals))

        return Lazy(dtype, keys.shape, alone, all_reads)
    stored, result = keys.materialize(), allocate(dtype, keys.shape)
    sample = _comparable(convert(0, keys.dtype))
    of_nan = _place_of_nan(table, sample, after_equals)
    with (
        positions(keys.shape, range(keys.ndim - 1)) as row,
        blocks.each(keys.shape[-1], _RUN) as (start, count),
    ):

        def key_at(k: Expr) -> Expr:
            return _comparable(stored.element([*row[:-1], start + k]))

        places = _places(table, key_at, count, sample, after_equals)
        with state.loop(0, count) as k:
            position, key = [*row[:-1], start + k], key_at(k)
            place = state.select(key.ne(key), of_nan, _core.cast("index", places.element([k]).real))
            result.store(position, value(stored.element(position).fixed("key"), state.let(place, "place")))
    return result
