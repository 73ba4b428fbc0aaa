"""Arrays that lie in a message from another process, at whatever address its headers left them.

Dask hands such arrays to a function at random, and generated code needs aligned ones. So the call runs on
aligned copies, and what it writes or returns is taken back to the originals.
"""

import types
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]

_ALIGNMENT = 16


def _is_received(value: Any) -> bool:
    if type(value) is not np.ndarray or value.flags.aligned or value.dtype.kind not in "iufc":
        return False
    owner: Any = value
    while isinstance(owner, np.ndarray):
        owner = owner.base
    whole_steps = all(stride % value.dtype.alignment == 0 for stride in value.strides)
    return whole_steps and isinstance(owner, bytes | bytearray | memoryview)


def _arrays(value: Any) -> list[Array]:
    if isinstance(value, tuple | list | dict):
        return [x for item in (value.values() if isinstance(value, dict) else value) for x in _arrays(item)]
    return [value] if isinstance(value, np.ndarray) else []


def can_align(arguments: Sequence[Any], function: types.FunctionType) -> bool:
    """Whether some arguments are such arrays, and none of those overlaps another argument."""
    received = [each for each in arguments if _is_received(each)]
    if not received:
        return False
    # A default is not among the arguments that `call_aligned` replaces, so it counts as an overlap.
    everything = _arrays((*arguments, function.__defaults__, function.__kwdefaults__))
    return all(sum(np.may_share_memory(x, y) for y in everything) == 1 for x in received)


class _Copy:
    def __init__(self, original: Array) -> None:
        low, high = np.lib.array_utils.byte_bounds(original)
        described = {"data": (low, not original.flags.writeable), "shape": (high - low,), "typestr": "|u1"}
        self._theirs = np.asarray(types.SimpleNamespace(__array_interface__=described, keeps=original))
        room = np.empty(high - low + _ALIGNMENT, np.uint8)
        self._ours = room[-room.ctypes.data % _ALIGNMENT :][: high - low]
        self._ours[:] = self._theirs
        self._before = self._ours.copy() if original.flags.writeable else None
        self.original = original
        self.aligned = self._moved(original, self._theirs, self._ours)

    @staticmethod
    def _moved(array: Array, source: Array, target: Array) -> Array:
        moved: Array = np.ndarray(
            array.shape, array.dtype, target, array.ctypes.data - source.ctypes.data, array.strides
        )
        if not array.flags.writeable:
            moved.flags.writeable = False
        return moved

    def write_back(self) -> None:
        if self._before is not None:
            np.copyto(self._theirs, self._ours, where=self._ours != self._before)

    def original_of(self, value: Any) -> Any:
        """A result, with views of the original in place of those of the copy."""
        if value is self.aligned:
            return self.original
        if isinstance(value, np.ndarray) and np.may_share_memory(value, self._ours):
            return self._moved(value, self._ours, self._theirs)
        if not any(np.may_share_memory(each, self._ours) for each in _arrays(value)):
            return value
        if isinstance(value, dict):
            return {key: self.original_of(item) for key, item in value.items()}
        items = [self.original_of(item) for item in value]
        return tuple.__new__(type(value), items) if isinstance(value, tuple) else items


def call_aligned(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    copies = {id(x): _Copy(x) for x in (*args, *kwargs.values()) if _is_received(x)}

    def aligned(value: Any) -> Any:
        return copies[id(value)].aligned if id(value) in copies else value

    try:
        result = function(*map(aligned, args), **{name: aligned(x) for name, x in kwargs.items()})
    finally:
        for each in copies.values():
            each.write_back()
    for each in copies.values():
        result = each.original_of(result)
    return result
