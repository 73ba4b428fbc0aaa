"""Arrays of coordinates."""

import functools
import math
from typing import Any

import numpy as np

from docc._staging.ops import views
from docc.python._numpy import arguments, shape_arguments
from docc.python._numpy.registry import SUBSCRIPTS, inlined, lowers, primitive


@primitive
def along(vector: Any, axis: int, ndim: int) -> Any:
    """A view of a vector, with new axes on both sides."""
    array = arguments.as_array(vector)
    for k in range(ndim):
        array = array if k == axis else views.insert_axis(array, k)
    return array


@lowers(np.meshgrid)
@inlined
def meshgrid(*xi: Any, sparse: Any = False, indexing: Any = "xy") -> Any:
    if indexing not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    ndim = len(xi)
    places = (1, 0, *range(2, ndim)) if indexing == "xy" and ndim > 1 else tuple(range(ndim))
    lines = [along(np.reshape(x, -1), axis, ndim) for x, axis in zip(xi, places, strict=True)]
    shape = [np.size(xi[axis]) for axis in places]
    return tuple([(x if arguments.is_set(sparse) else np.broadcast_to(x, shape)).copy() for x in lines])


@lowers(np.indices)
@inlined
def indices(dimensions: Any, dtype: Any = int, sparse: Any = False) -> Any:
    shape = shape_arguments.integers(dimensions)
    lines = [along(np.arange(n, dtype=dtype), axis, len(shape)) for axis, n in enumerate(shape)]
    if arguments.is_set(sparse):
        return tuple(lines)
    result = np.empty((len(shape), *shape), dtype)
    for axis, line in enumerate(lines):
        result[axis] = line
    return result


@lowers(np.fromfunction)
@inlined
def fromfunction(function: Any, shape: Any, *, dtype: Any = float, **kwargs: Any) -> Any:
    extents = shape_arguments.integers(shape)
    return function(*[np.full(extents, line) for line in np.indices(extents, dtype, True)], **kwargs)


@inlined
def _ticks(part: Any) -> Any:
    """The count, start and step of a slice, and the dtype that it asks for. An imaginary step is a count."""
    start, step = 0 if part.start is None else part.start, 1 if part.step is None else part.step
    if np.iscomplexobj(step):
        count = int(abs(step))
        spacing = (part.stop - start) / float(count - 1 if count != 1 else 1)
        return count, start, spacing, (start, part.stop, abs(step))
    if np.result_type(start, part.stop, step).kind == "i":
        return -((int(start) - int(part.stop)) // int(step)), start, step, (start, part.stop, step)
    return math.ceil((part.stop - start) / step), start, step, (start, part.stop, step)


@inlined
def _grid(sparse: Any, key: Any) -> Any:
    if isinstance(key, slice):
        if key.step is None or not np.iscomplexobj(key.step):
            return np.arange(0 if key.start is None else key.start, key.stop, key.step)
        count, start, step, numbers = _ticks(key)
        return np.arange(count, dtype=np.result_type(*numbers)) * step + start
    ticks = [_ticks(part) for part in key]
    dtype = np.result_type(0, *[number for each in ticks for number in each[3]])
    lines = [
        along(np.arange(each[0], dtype=dtype) * each[2] + each[1], axis, len(key))
        for axis, each in enumerate(ticks)
    ]
    if sparse:
        return tuple(lines)
    result = np.empty((len(key), *[each[0] for each in ticks]), dtype)
    for axis, line in enumerate(lines):
        result[axis] = line
    return result


SUBSCRIPTS[id(np.mgrid)] = functools.partial(_grid, False)
SUBSCRIPTS[id(np.ogrid)] = functools.partial(_grid, True)
SUBSCRIPTS[id(np.s_)] = lambda key: key
SUBSCRIPTS[id(np.index_exp)] = lambda key: key if isinstance(key, tuple) else (key,)


@lowers(np.logspace)
@inlined
def logspace(
    start: Any, stop: Any, num: Any = 50, endpoint: Any = True, base: Any = 10.0, dtype: Any = None
) -> Any:
    if np.ndim(base):
        arguments.refuse("np.logspace with an array of bases")
    powers = np.power(base, np.linspace(start, stop, num, endpoint))
    if dtype is not None and np.dtype(dtype).kind in "iu":
        arguments.refuse("np.logspace of integers, which the last bit of a power would change,")
    return powers if dtype is None else powers.astype(dtype)
