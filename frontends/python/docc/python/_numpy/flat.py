"""`array.flat`."""

from typing import Any

import numpy as np

from docc._errors import UnsupportedError
from docc._staging.ops import views
from docc._staging.trace import state, values
from docc._staging.trace.array import Array, Tensor
from docc._staging.trace.scalar import kind_of, python_int
from docc.python._numpy import arguments, indexing, shapes
from docc.python._numpy.registry import inlined, lowers


class Flat(values.Dynamic):
    description = "a flat iterator"

    def __init__(self, array: Array) -> None:
        in_order = array.ndim != 1 and state.speculate(array.contiguous(range(array.ndim)))
        self._array: Array = shapes.ravel(array) if in_order else array
        self.length = array.size
        self._depth: int | None = state.active().loop_depth

    def start(self) -> None:
        """Announces a run through the items. A second one would go on where the first has stopped."""
        depth, self._depth = self._depth, None
        state.active().undo.append((self, lambda: setattr(self, "_depth", depth)))
        if depth != state.active().loop_depth:
            raise UnsupportedError(
                "An iterator is run through more than once.", "Write .flat where it is used."
            )

    def predates(self, stamp: int) -> bool:
        return values.predates(self._array, stamp)

    def to_array(self) -> Array:
        return self._array if self._array.ndim == 1 else shapes.flatten(self._array)

    def _subscripts(self, key: Any) -> Any:
        if self._array.ndim == 1:
            return key
        if kind_of(key) is None:
            return _unravelled(self._array, key)
        rest, found = views.checked_subscript(arguments.as_index(key), self.length, 0), []
        for extent in reversed(self._array.shape):
            found.append(python_int(rest % extent))
            rest = rest // extent
        return tuple(found[::-1])

    def item(self, key: Any) -> Any:
        found = indexing.get(self._array, self._subscripts(key))
        return views.copy(found) if isinstance(found, Tensor) else found

    def set_item(self, key: Any, value: Any) -> None:
        if kind_of(value) is not None or isinstance(value, values.Union):
            indexing.put(self._array, self._subscripts(key), value)
        elif kind_of(key) is not None:
            raise UnsupportedError("Only a number can be assigned to one item of .flat.", "Use a slice.")
        else:
            _put_in_turn(self._array, self._subscripts(key), arguments.as_tensor(value, self._array.dtype))


@inlined
def _unravelled(array: Any, key: Any) -> Any:
    return np.unravel_index(np.arange(array.size)[key], array.shape)


@inlined
def _put_in_turn(array: Any, key: Any, source: Any) -> None:
    """The items are repeated or cut off to fit, rather than broadcast."""
    items, target = source.flatten(), array[key]
    if items.size:
        array[key] = items[np.arange(target.size) % items.size].reshape(target.shape)


@lowers(attribute="flat")
def flat(a: Any) -> Flat:
    return Flat(arguments.as_array(a))
