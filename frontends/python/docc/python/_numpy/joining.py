"""New arrays that are put together from pieces of others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from docc import _core
from docc._staging.ops import maps, views
from docc._staging.trace import state
from docc._staging.trace.array import ZERO, Array, Lazy, Position, Tensor, allocate, common_order, fill
from docc._staging.trace.scalar import DType, Scalar, python_int
from docc.python._numpy import arguments, creation, shape_arguments, shapes, taking
from docc.python._numpy.registry import inlined, lowers, primitive

_ALWAYS_WRITTEN = 4


def _pieces(arrays: Any) -> Sequence[Any]:
    found = arguments.items(arrays)
    if found is None:
        arguments.refuse("Joining anything but a tuple or list of known length")
    if not found:
        state.fail(ValueError, "need at least one array to concatenate")
    return found


def _joined_order(pieces: Sequence[Tensor]) -> list[int]:
    """NumPy chooses it as for a ufunc, but starting from the other end."""
    last = pieces[0].ndim - 1
    mirrored = [[last - axis for axis in reversed(each.order())] for each in pieces]
    return [last - axis for axis in reversed(common_order(last + 1, mirrored))]


def _joined_dtype(given: Sequence[Any], dtype: Any, casting: Any) -> DType:
    result = arguments.as_dtype(dtype, arguments.promoted(*given))
    for source in map(arguments.dtype_of, given) if dtype is not None or casting != "same_kind" else ():
        if not np.can_cast(source, result, casting):
            state.fail(TypeError, f"Cannot cast from {source!r} to {result!r} by the rule {casting!r}")
    return result


def _is_long_list(arrays: Any, dtype: Any, casting: Any) -> bool:
    """Whether this is a list of arrays of one type whose length is known only at run time."""
    is_plain = dtype is None and casting == "same_kind"
    return is_plain and hasattr(arrays, "has_only_arrays") and arrays.has_only_arrays()


@inlined
def _concatenate_list(arrays: Any, axis: Any) -> Any:
    if not arrays:
        raise ValueError("need at least one array to concatenate")
    first, length = arrays[0], 0
    along = _as_axis(axis, first.ndim)
    for piece in arrays:
        if np.moveaxis(piece, along, 0).shape[1:] != np.moveaxis(first, along, 0).shape[1:]:
            raise ValueError("the arrays must have the same extents, but for the concatenation axis")
        length += piece.shape[along]
    result, start = np.empty((*first.shape[:along], length, *first.shape[along + 1 :]), first.dtype), 0
    for piece in arrays:
        np.moveaxis(result, along, 0)[start : start + piece.shape[along]] = np.moveaxis(piece, along, 0)
        start += piece.shape[along]
    return result


@primitive
def _as_axis(axis: Any, ndim: int) -> int:
    return shape_arguments.as_axis(axis, ndim)


@inlined
def _stack_list(arrays: Any, axis: Any) -> Any:
    return _concatenate_list([np.expand_dims(each, axis) for each in arrays], axis)


@inlined
def _widen_and_join(arrays: Any, widen: Any, axis: int) -> Any:
    pieces = [widen(each) for each in arrays]
    if not pieces:
        raise ValueError("need at least one array to concatenate")
    return _concatenate_list(pieces, min(axis, pieces[0].ndim - 1))


@lowers(np.concatenate)
def concatenate(arrays: Any, /, axis: Any = 0, *, dtype: Any = None, casting: Any = "same_kind") -> Any:
    if axis is not None and _is_long_list(arrays, dtype, casting):
        return _concatenate_list(arrays, axis)
    given = [arguments.as_operand(each) for each in _pieces(arrays)]
    dtype = _joined_dtype(given, dtype, casting)
    pieces = [
        arguments.as_tensor(each, dtype if arguments.is_python_number(each) else None) for each in given
    ]
    if axis is None:
        pieces, axis = [views.flattened(arguments.as_array(each)) for each in pieces], 0
    first = pieces[0]
    if not first.ndim:
        state.fail(ValueError, "zero-dimensional arrays cannot be concatenated")
    along = shape_arguments.as_axis(axis, first.ndim)
    for piece in pieces[1:]:
        same = state.TRUE if piece.ndim == first.ndim else state.FALSE
        for k, (n, m) in enumerate(zip(first.shape, piece.shape, strict=False)):
            same &= state.TRUE if k == along else n.eq(m)
        maps.require_shapes(same, "cannot concatenate arrays of shapes {} and {}", first.shape, piece.shape)
    shape = list(first.shape)
    shape[along] = state.let(sum((each.shape[along] for each in pieces), ZERO), "n")
    result, start = allocate(dtype, shape, _joined_order(pieces)), ZERO
    for piece in pieces:
        converted = maps.as_dtype(piece, dtype)
        converted.use()
        fill(views.narrow(result, along, start, piece.shape[along]), converted.element)
        start = start + piece.shape[along]
    return result


@lowers(np.stack)
def stack(arrays: Any, axis: Any = 0, *, dtype: Any = None, casting: Any = "same_kind") -> Any:
    if _is_long_list(arrays, dtype, casting):
        return _stack_list(arrays, axis)
    pieces = [arguments.as_array(each) for each in _pieces(arrays)]
    along = shape_arguments.as_axis(axis, pieces[0].ndim + 1)
    widened = tuple(views.insert_axis(each, along) for each in pieces)
    return concatenate(widened, along, dtype=dtype, casting=casting)


def _stacker(widen: Any, axis: int) -> Any:
    def lowering(tup: Any, *, dtype: Any = None, casting: Any = "same_kind") -> Any:
        if _is_long_list(tup, dtype, casting):
            return _widen_and_join(tup, widen, axis)
        pieces = tuple(state.active().call(widen, each) for each in _pieces(tup))
        return concatenate(pieces, min(axis, pieces[0].ndim - 1), dtype=dtype, casting=casting)

    return lowering


@inlined
def _as_columns(a: Any) -> Any:
    return np.atleast_2d(a).T if np.ndim(a) < 2 else np.asarray(a)


lowers(np.vstack)(_stacker(np.atleast_2d, 0))
lowers(np.hstack)(_stacker(np.atleast_1d, 1))


@lowers(np.dstack)
def dstack(tup: Any) -> Any:
    return _stacker(np.atleast_3d, 2)(tup)


@lowers(np.column_stack)
def column_stack(tup: Any) -> Any:
    return _stacker(_as_columns, 1)(tup)


@lowers(np.append)
def append(arr: Any, values: Any, axis: Any = None) -> Any:
    return concatenate((arguments.as_tensor(arr), arguments.as_tensor(values)), axis)


def _rolled(array: Array, axis: int, shift: Any) -> Tensor:
    length = array.shape[axis]
    if state.speculate((shift >= 0) & (shift <= length)):
        moved = shift
    elif state.speculate((shift < 0) & (-length <= shift)):
        moved = shift + length
    else:
        moved = state.let(shift % state.maximum(length, 1), "shift")
    kept, order = length - moved, array.full_order()

    def element(position: Position) -> Scalar:
        at = position[axis]
        return array.element(
            [*position[:axis], state.select(at < moved, at + kept, at - moved), *position[axis + 1 :]]
        )

    # Whole rows can be read where they are. Within a row, two copies are quicker than a gather.
    if axis in array.order()[:-1]:
        return Lazy(array.dtype, array.shape, element, maps.anywhere(array), order)
    result = allocate(array.dtype, array.shape, order)
    fill(views.narrow(result, axis, ZERO, moved), views.narrow(array, axis, kept, moved).element)
    fill(views.narrow(result, axis, moved, kept), views.narrow(array, axis, ZERO, kept).element)
    return result


@lowers(np.roll)
def roll(a: Any, shift: Any, axis: Any = None) -> Any:
    array = arguments.as_array(a)
    if axis is None:
        return views.reshape(roll(views.flattened(array), shift, 0), array.shape)
    if any(arguments.dtype_of(each).kind not in "biu" for each in arguments.items(shift) or [shift]):
        arguments.refuse("np.roll by anything but integers")
    shifts, axes = shape_arguments.as_extents(shift), np.ravel(arguments.constant_of(axis, "axis")).tolist()
    count = state.evaluate_now(np.broadcast_shapes, len(shifts), len(axes))[0]
    rolled: Tensor = array
    for k in range(count):
        along = shape_arguments.as_axis(axes[k % len(axes)], array.ndim)
        rolled = _rolled(rolled.materialize(), along, shifts[k % len(shifts)])
    return rolled if count else views.copy(array, array.full_order())


def _copies(count: Any, extent: Any) -> Any:
    """A negative count is an error only where there is something to repeat."""
    if state.speculate(count >= 0):
        return count
    state.require((count >= 0) | extent.eq(0), ValueError, "negative dimensions are not allowed")
    return state.maximum(count, 0)


def _merged_copy(spread: Array, shape: Sequence[Any]) -> Array:
    extents = creation.checked_shape(tuple(map(python_int, shape)), spread.dtype)
    return views.reshape(views.copy(spread), extents)


@primitive
def _repeat_elements(a: Any, counts: Any, total: Any) -> Array:
    """For a vector. Each element is written a few times, and the next ones overwrite what was too much.

    That spares most elements a loop whose end the CPU cannot predict.
    """
    source, counts = a.materialize(), counts.materialize()
    (length,) = creation.checked_shape(total, source.dtype)
    result, done = allocate(source.dtype, [length]), state.cell("index", "done", 0)
    with state.loop(0, source.shape[0]) as i:
        value, start = source.element([i]).fixed(), state.let(done.load(), "start")
        count = state.let(_core.cast("index", counts.element([i]).real), "count")
        state.require(count <= length - start, ValueError, "array is too big")  # The total has wrapped.
        has_room = state.let(length - start >= _ALWAYS_WRITTEN)
        with state.when(has_room):
            for k in range(_ALWAYS_WRITTEN):
                result.store([start + k], value)
        written = state.let(state.select(has_room, _ALWAYS_WRITTEN, ZERO))
        with state.when(written < count), state.loop(written, count) as at:
            result.store([start + at], value)
        state.builder().store(done, (), start + count)
    return result


@primitive
def _is_on_gpu() -> bool:
    return state.active().on_gpu


@inlined
def _repeat_each(a: Any, repeats: Any, axis: Any) -> Any:
    counts = np.broadcast_to(repeats.astype(np.int64, casting="safe"), a.shape[axis])
    if np.any(counts < 0):
        raise ValueError("repeats may not contain negative values.")
    if a.ndim == 1 and not _is_on_gpu():
        return _repeat_elements(a, counts, counts.sum())
    result = np.empty((*a.shape[:axis], counts.sum(), *a.shape[axis + 1 :]), a.dtype)
    source, target, start = np.moveaxis(a, axis, 0), np.moveaxis(result, axis, 0), 0
    for i in range(len(counts)):
        target[start : start + counts[i]] = source[i]
        start += int(counts[i])
    return result


@lowers(np.repeat, method="repeat")
def repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    array, repeats = arguments.as_array(a), arguments.as_operand(repeats)
    array, along = taking.with_axis(array, axis)
    if arguments.dtype_of(repeats).kind not in "iu":
        arguments.refuse("np.repeat with counts that are not integers")
    if isinstance(repeats, Tensor):
        return _repeat_each(array, repeats, along)
    (count,) = shape_arguments.as_extents(repeats)
    count = _copies(count, array.shape[along])
    shape = [n * count if k == along else n for k, n in enumerate(array.shape)]
    return _merged_copy(views.insert_axis(array, along + 1, count), shape)


@lowers(np.tile)
def tile(A: Any, reps: Any) -> Any:
    array, counts = arguments.as_array(A), shape_arguments.as_extents(reps)
    array = shapes.expand_dims(array, tuple(range(len(counts) - array.ndim)))
    counts = [state.index(1)] * (array.ndim - len(counts)) + counts
    if all(count.constant == 1 for count in counts):
        return views.copy(array, array.full_order())
    counts = [_copies(count, n) for n, count in zip(array.shape, counts, strict=True)]
    shape = [n * count for n, count in zip(array.shape, counts, strict=True)]
    for axis, count in enumerate(counts):
        array = views.insert_axis(array, 2 * axis, count)
    return _merged_copy(array, shape)
