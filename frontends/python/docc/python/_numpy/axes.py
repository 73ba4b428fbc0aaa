"""Functions that drop, move, reverse, repeat, cut or run along axes."""

from typing import Any

import numpy as np

from docc._staging.ops import maps, views
from docc._staging.trace import state
from docc._staging.trace.array import ONE, ZERO, Array, Tensor
from docc._staging.trace.scalar import python_int
from docc.python._numpy import arguments, indexing, shape_arguments
from docc.python._numpy.registry import inlined, lowers, primitive


def _read_only(array: Array) -> Array:
    view = array.view(array.shape, array.steps)
    view.writable = False
    return view


@primitive
def part(array: Any, axis: int, start: Any, stop: Any) -> Any:
    """`array[start:stop]`, along an axis."""
    return indexing.sliced(arguments.as_array(array), axis, slice(start, stop))


@lowers(np.squeeze, method="squeeze")
def squeeze(a: Any, axis: Any = None) -> Any:
    array = arguments.as_array(a)
    if not array.ndim:
        return array if arguments.is_python_number(a) else a
    if axis is None:
        axis = tuple(k for k, n in enumerate(array.shape) if arguments.is_single(n))
    for k in sorted(shape_arguments.as_axes(axis, array.ndim), reverse=True):
        message = "cannot select an axis to squeeze out which has size not equal to one"
        state.require(array.shape[k].eq(1), ValueError, message)
        array = views.take(array, k, ZERO)
    return array


@lowers(np.moveaxis)
def moveaxis(a: Any, source: Any, destination: Any) -> Array:
    array = arguments.as_array(a)
    old, new = shape_arguments.as_axes(source, array.ndim), shape_arguments.as_axes(destination, array.ndim)
    if len(old) != len(new):
        state.fail(ValueError, "`source` and `destination` arguments must have the same number of elements")
    order = [axis for axis in range(array.ndim) if axis not in old]
    for place, axis in sorted(zip(new, old, strict=True)):
        order.insert(place, axis)
    return views.transpose(array, order)


@lowers(np.matrix_transpose, np.linalg.matrix_transpose, attribute="mT")
def matrix_transpose(x: Any, /) -> Array:
    array = arguments.as_array(x)
    if array.ndim < 2:
        state.fail(ValueError, "matrix transpose with ndim < 2 is undefined")
    return moveaxis(array, -1, -2)


def _at_least(*new_axes: tuple[int, ...]) -> Any:
    """`new_axes[ndim]` says where an array of so many dimensions gets more."""

    def widened(value: Any) -> Array:
        array = arguments.as_array(value)
        for axis in new_axes[array.ndim] if array.ndim < len(new_axes) else ():
            array = views.insert_axis(array, axis)
        return array

    return lambda *arys: widened(arys[0]) if len(arys) == 1 else tuple(map(widened, arys))


lowers(np.atleast_1d)(_at_least((0,)))
lowers(np.atleast_2d)(_at_least((0, 0), (0,)))
lowers(np.atleast_3d)(_at_least((0, 0, 0), (0, 2), (2,)))


@lowers(np.flip)
def flip(m: Any, axis: Any = None) -> Any:
    array = arguments.as_array(m)
    for k in shape_arguments.as_axes(axis, array.ndim):
        array = views.narrow(array, k, array.shape[k] - 1, array.shape[k], -ONE)
    return arguments.unwrap(array)


lowers(np.flipud)(lambda m: flip(m, 0))
lowers(np.fliplr)(lambda m: flip(m, 1))


@lowers(np.rot90)
@inlined
def rot90(m: Any, k: Any = 1, axes: Any = (0, 1)) -> Any:
    first, second = shape_arguments.as_axes(axes, np.ndim(m))
    turns = arguments.constant_of(k, "number of turns") % 4
    if turns % 2:
        return np.swapaxes(np.flip(m, second if turns == 1 else first), first, second)
    return np.flip(m, (first, second) if turns else ())


@lowers(np.broadcast_to)
def broadcast_to(array: Any, shape: Any) -> Array:
    source, extents = arguments.as_array(array), shape_arguments.as_shape(shape)
    if source.ndim > len(extents):
        state.fail(ValueError, "input operand has more dimensions than the shape")
    return _read_only(maps.stretch(source, extents, "cannot broadcast shape {} to shape {}").materialize())


@lowers(np.broadcast_shapes)
def broadcast_shapes(*args: Any) -> tuple[Any, ...]:
    return tuple(
        map(python_int, maps.broadcast_shapes([tuple(shape_arguments.as_shape(each)) for each in args]))
    )


@lowers(np.lib.stride_tricks.sliding_window_view)
def sliding_window_view(x: Any, window_shape: Any, axis: Any = None) -> Array:
    array, windows = arguments.as_array(x), shape_arguments.as_shape(window_shape)
    given = range(array.ndim) if axis is None else np.ravel(arguments.constant_of(axis, "axis")).tolist()
    if len(given) != len(windows):
        state.fail(ValueError, "Must provide matching length window_shape and axis")
    shape, steps = list(array.shape), list(array.steps)
    for k, window in zip([shape_arguments.as_axis(k, array.ndim) for k in given], windows, strict=True):
        state.require(window <= shape[k], ValueError, "window shape cannot be larger than input array shape")
        shape[k] = state.let(shape[k] - window + 1, "n")
        shape.append(window)
        steps.append(array.steps[k])
    return _read_only(array.view(shape, steps))


@lowers(np.diagonal, method="diagonal")
def diagonal(a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1) -> Array:
    array = arguments.as_array(a)
    rows, columns = shape_arguments.as_axes((axis1, axis2), array.ndim)
    return _read_only(views.offset_diagonal(array, rows, columns, arguments.as_index(offset)))


@primitive
def _is_counted_at_run_time(indices: Any) -> bool:
    return isinstance(indices, Tensor) and indices.ndim == 1 and state.pin(indices.shape[0]) is None


@lowers(np.array_split)
@inlined
def array_split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    along = shape_arguments.as_axis(axis, np.ndim(ary))
    length = np.shape(ary)[along]
    if np.isscalar(indices_or_sections):
        count = int(arguments.constant_of(indices_or_sections, "number of sections"))
        if count <= 0:
            raise ValueError("number sections must be larger than 0.")
        cuts = [k * (length // count) + min(k, length % count) for k in tuple(range(count + 1))]
    elif _is_counted_at_run_time(indices_or_sections):
        pieces, start = [], 0
        for cut in indices_or_sections:
            stop = arguments.integer(cut)
            pieces.append(part(ary, along, start, stop))
            start = stop
        pieces.append(part(ary, along, start, length))
        return pieces
    else:
        cuts = [0, *shape_arguments.integers(indices_or_sections), length]
    return [part(ary, along, start, stop) for start, stop in zip(cuts[:-1], cuts[1:])]  # noqa: B905, RUF007


@lowers(np.split)
@inlined
def split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    length = np.shape(ary)[arguments.constant_of(axis, "axis")]
    if np.isscalar(indices_or_sections) and length % indices_or_sections:
        raise ValueError("array split does not result in an equal division")
    return array_split(ary, indices_or_sections, axis)


@lowers(np.hsplit)
@inlined
def hsplit(ary: Any, indices_or_sections: Any) -> Any:
    if np.ndim(ary) == 0:
        raise ValueError("hsplit only works on arrays of 1 or more dimensions")
    return split(ary, indices_or_sections, 1 if np.ndim(ary) > 1 else 0)


@lowers(np.vsplit)
@inlined
def vsplit(ary: Any, indices_or_sections: Any) -> Any:
    if np.ndim(ary) < 2:
        raise ValueError("vsplit only works on arrays of 2 or more dimensions")
    return split(ary, indices_or_sections, 0)


@lowers(np.apply_along_axis)
@inlined
def apply_along_axis(func1d: Any, axis: Any, arr: Any, *args: Any, **kwargs: Any) -> Any:
    moved = np.moveaxis(arr, axis, -1)
    outer = moved.shape[:-1]
    count = np.prod(outer, dtype=np.int64)
    if count == 0:
        raise ValueError("Cannot apply_along_axis when any iteration dimensions are 0")
    first = np.asarray(func1d(moved[(0,) * len(outer)], *args, **kwargs))
    result = np.empty(outer + first.shape, first.dtype)
    result[(0,) * len(outer)] = first
    for k in range(1, count):
        position = np.unravel_index(k, outer)
        result[position] = func1d(moved[position], *args, **kwargs)
    start = shape_arguments.as_axis(axis, moved.ndim)
    order = (*range(start), *range(len(outer), result.ndim), *range(start, len(outer)))
    return result.transpose(order)
