"""Runs an operator where its arrays are: on the CPU, or on a GPU with CUTLASS or the portable kernels."""

import ctypes
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from docc import _core
from docc._jit.devices import drivers, placement
from docc._jit.devices.arrays import DeviceArray, Location
from docc._jit.devices.kernels import Kernels
from docc._jit.dispatch import device_results
from docc._target import cpu
from docc._target.vendors import Vendor


class Cpu:
    def gemm(self, problem: ctypes.Structure) -> None:
        _core.cpu_gemm(bytes(problem), cpu.host().level)

    def quantize(self, problem: ctypes.Structure) -> None:
        _core.cpu_quantize(bytes(problem), cpu.host().level)

    def new_bytes(self, shape: tuple[int, ...]) -> Any:
        return np.empty(shape, np.uint8)

    def like(self, _model: Any, result: Any) -> Any:
        return result


@functools.cache
def _portable_kernels(vendor: Vendor) -> Kernels:
    return Kernels(vendor, "operators", _core.portable_source())


class Gpu:
    def __init__(self, locations: Sequence[Location]) -> None:
        self._driver = drivers.get(locations[0].vendor)
        self._location, self._waits = placement.join(self._driver, locations)
        self._device, self._stream = self._location.device, self._location.stream or 0

    def _module(self) -> _core.GpuModule:
        return _portable_kernels(self._location.vendor).module(self._driver, self._device)

    def _finish(self) -> None:
        if self._waits:
            self._driver.synchronize(self._device, self._stream)

    def gemm(self, problem: ctypes.Structure) -> None:
        if not _core.cutlass_gemm(bytes(problem), self._driver, self._device, self._stream):
            _core.portable_gemm(bytes(problem), self._module(), self._stream)
        self._finish()

    def quantize(self, problem: ctypes.Structure) -> None:
        _core.portable_quantize(bytes(problem), self._module(), self._stream)
        self._finish()

    def new_bytes(self, shape: tuple[int, ...]) -> Any:
        memory = self._driver.allocate(self._device, self._stream, math.prod(shape))
        interface = {"data": (memory.address, False), "shape": shape, "typestr": "|u1"}
        return DeviceArray(interface, self._location, memory)

    def like(self, model: Any, result: Any) -> Any:
        return device_results.like(model, result) if isinstance(result, DeviceArray) else result


def choose(locations: Sequence[Location]) -> Cpu | Gpu:
    return Gpu(locations) if locations else Cpu()
