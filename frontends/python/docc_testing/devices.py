"""Calls a function on device copies of its arguments, as if it had been given the originals."""

from collections.abc import Callable
from typing import Any

import numpy as np

from docc._jit.devices import arrays
from docc._jit.devices.arrays import Array, DeviceArray
from docc.python import native

GPU_TARGETS = ("cuda", "rocm", "cuda:resident", "rocm:resident")
EMULATED = {"DOCC_GPU_EMULATE": "1", "DOCC_GPU_EMULATE_SEED": "1"}


def compile_for(target: str, function: Callable[..., Any], **options: Any) -> Any:
    """Takes docc's targets, and `GPU_TARGETS`."""
    target, _, is_resident = target.partition(":")
    compiled = native(function, target=target, **options)
    return (lambda *arguments: _Call(target).run(compiled, arguments)) if is_resident else compiled


def _map(change: Callable[[DeviceArray], Any], value: Any) -> Any:
    if isinstance(value, DeviceArray):
        return change(value)
    if type(value) is dict:
        return {key: _map(change, item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple.__new__(type(value), (_map(change, item) for item in value))
    return [_map(change, item) for item in value] if type(value) is list else value


class _Call:
    """Whole blocks of memory move, so that arrays keep their overlaps."""

    def __init__(self, target: str) -> None:
        self._target = target
        self._blocks: dict[int, tuple[Array, DeviceArray]] = {}
        self._moved: dict[int, tuple[Array, DeviceArray]] = {}

    def _there(self, value: Any) -> Any:
        if type(value) is not np.ndarray or value.dtype.kind not in "biufc" or not value.dtype.isnative:
            return value
        owner = value
        while isinstance(owner.base, np.ndarray):
            owner = owner.base
        if not (owner.flags.forc and value.flags.aligned):
            return value
        if id(owner) not in self._blocks:
            host = owner.ravel(order="K").view(np.uint8)
            self._blocks[id(owner)] = host, arrays.to_device(host, self._target)
        host, block = self._blocks[id(owner)]
        data = (value.ctypes.data - host.ctypes.data + block._view.ctypes.data, not value.flags.writeable)
        moved = DeviceArray(value.__array_interface__ | {"data": data}, block._location, block)
        return self._moved.setdefault(id(value), (value, moved))[1]

    def _add_blocks(self, results: list[DeviceArray]) -> None:
        spans: list[list[Any]] = []
        for result in sorted(results, key=lambda each: np.lib.array_utils.byte_bounds(each._view)):
            low, high = np.lib.array_utils.byte_bounds(result._view)
            if spans and low < spans[-1][1]:
                spans[-1][1] = max(spans[-1][1], high)
            elif result._view.size:
                spans.append([low, high, result])
        for low, high, result in spans:
            interface = {"data": (low, False), "shape": (high - low,), "typestr": "|u1"}
            block = DeviceArray(interface, result._location, result)
            self._blocks[id(block)] = block.get(), block

    def _here(self, result: DeviceArray) -> Array:
        array = result._view
        for original, moved in self._moved.values():
            if moved is result:
                return original
        for host, block in self._blocks.values():
            start = array.ctypes.data - block._view.ctypes.data
            if array.size and 0 <= start < host.size:
                view = np.ndarray(array.shape, array.dtype, host, start, array.strides)
                view.flags.writeable &= array.flags.writeable
                return view
        return np.empty(array.shape, array.dtype)

    def run(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        try:
            result = function(*map(self._there, arguments))
        finally:
            for host, block in self._blocks.values():
                if host.flags.writeable:
                    host[:] = block.get()
        found: list[DeviceArray] = []
        _map(found.append, result)
        self._add_blocks(found)
        return _map(self._here, result)
