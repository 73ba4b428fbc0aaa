"""`array.flat`, and applying a function along an axis."""

from typing import Any

import numpy as np

from docc._errors import UnsupportedError
from docc._numpy import arguments, indexing, shapes
from docc._numpy.registry import inlined, lowers
from docc._ops import views
from docc._trace import state, values
from docc._trace.array import Array, Tensor
from docc._trace.scalar import kind_of, python_int


class Flat(values.Dynamic):
    description = "a flat iterator"

    def __init__(self, array: Array) -> None:
        in_order = array.ndim != 1 and state.speculate(array.contiguous(range(array.ndim)))
        self._array: Array = shapes.ravel(array) if in_order else array
        self.length = array.size

    def predates(self, stamp: int) -> bool:
        return values.predates(self._array, stamp)

    def to_array(self) -> Array:
        return self._array if self._array.ndim == 1 else shapes.flatten(self._array)

    def _subscripts(self, key: Any) -> Any:
        if self._array.ndim == 1:
            return key
        if kind_of(key) is None:
            raise UnsupportedError(
                "Only integers index .flat of an array that is not in C order.", "Use .flatten()."
            )
        rest, found = views.checked_subscript(arguments.as_index(key), self.length, 0), []
        for extent in reversed(self._array.shape):
            found.append(python_int(rest % extent))
            rest = rest // extent
        return tuple(found[::-1])

    def item(self, key: Any) -> Any:
        found = indexing.get(self._array, self._subscripts(key))
        return views.copy(found) if isinstance(found, Tensor) else found

    def set_item(self, key: Any, value: Any) -> None:
        if isinstance(value, Tensor) or arguments.items(value) is not None:
            raise UnsupportedError("Only a number can be assigned through .flat.", "Use .reshape(-1).")
        indexing.put(self._array, self._subscripts(key), value)


@lowers(attribute="flat")
def flat(a: Any) -> Flat:
    return Flat(arguments.as_array(a))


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
    start = arguments.as_axis(axis, moved.ndim)
    order = (*range(start), *range(len(outer), result.ndim), *range(start, len(outer)))
    return result.transpose(order)
