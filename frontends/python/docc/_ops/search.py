"""Binary search in sorted arrays."""

from collections.abc import Callable, Sequence

from docc import _core
from docc._core import Expr
from docc._ops import arithmetic, blocks
from docc._trace import state
from docc._trace.array import Array, Lazy, Position, Storage, Tensor, allocate, positions
from docc._trace.scalar import BOOL, DType, Scalar, convert

# Threads share out runs of this many keys.
_RUN = 512
_FEW_KEYS = 8


def sorts_before(a: Scalar, b: Scalar) -> Expr:
    """`a < b` for real numbers of one dtype, with NaN after all others."""
    a, b = a.fixed(), b.fixed()
    less = arithmetic.apply("less", BOOL, a, b).real
    return less | (arithmetic.apply("isnan", BOOL, b).real & ~arithmetic.apply("isnan", BOOL, a).real)


def _goes_past(table: Array, at: Expr, key: Scalar, after_equals: bool) -> Expr:
    element = convert(table.element([at]), key.dtype)
    return ~sorts_before(key, element) if after_equals else sorts_before(element, key)


def insertion_point(table: Array, key: Scalar, *, after_equals: bool) -> Expr:
    """Where the key belongs in a sorted 1-d array, whose elements are compared in the key's dtype.

    The number of steps depends only on the length, so that no branch is mispredicted. Even for an array that
    is not sorted, the result is between 0 and the length.
    """
    out, key, length = state.builder(), key.fixed("key"), table.shape[0]
    first, left = state.cell("index", "first", 0), state.cell("index", "left", length)
    with blocks.scope() as end, state.repeat():
        start, remaining = state.let(first.load(), "first"), state.let(left.load(), "left")
        with state.when(remaining <= 0):
            end()
        half = state.let(remaining // 2, "half")
        past = _goes_past(table, start + half, key, after_equals)
        out.store(first, (), start + _core.cast("index", past) * (remaining - half))
        out.store(left, (), half)
    return state.let(first.load(), "place")


def _move_to(place: _core.Buffer, table: Array, key: Scalar, after_equals: bool) -> None:
    """Sets `place` to the key's insertion point. That is quick if it stays, or moves up by one."""
    out, length = state.builder(), table.shape[0]
    old = state.let(place.load(), "old")
    with blocks.scope() as end:
        with state.when((old > 0) & (old + 1 < length)):
            below, here, above = (state.let(_goes_past(table, old + k, key, after_equals)) for k in (-1, 0, 1))
            with state.when(below & ~above):
                with state.when(here):
                    out.store(place, (), old + 1)
                end()
        out.store(place, (), insertion_point(table, key, after_equals=after_equals))


def look_up(
    table: Array,
    keys: Tensor,
    dtype: DType,
    value: Callable[[Scalar, Expr], Scalar],
    reads: Sequence[Storage] = (),
    *,
    after_equals: bool,
) -> Tensor:
    """The `value` of each key and its insertion point, as an array of `dtype`. It may read `reads`.

    Keys often come in order, so on a CPU the search for one starts where the one before it ended.
    """
    all_reads = [*keys.use(), table.storage, *reads]
    if not keys.ndim or keys.shape[-1].bounds[1] < _FEW_KEYS or state.active().on_gpu:

        def alone(position: Position) -> Scalar:
            key = keys.element(position).fixed("key")
            return value(key, insertion_point(table, key, after_equals=after_equals))

        return Lazy(dtype, keys.shape, alone, all_reads)
    keys = keys.materialize()  # Costly ones are computed in vectors first. A pass undoes the rest.
    result = allocate(dtype, keys.shape)
    with positions(keys.shape, range(keys.ndim - 1)) as row, blocks.each(keys.shape[-1], _RUN) as (start, length):
        place = state.cell("index", "place", 0)
        with state.loop(0, length) as k:
            position = [*row[:-1], start + k]
            key = keys.element(position).fixed("key")
            _move_to(place, table, key, after_equals)
            result.store(position, value(key, state.let(place.load(), "place")))
    return result
