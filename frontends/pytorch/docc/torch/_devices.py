"""Runs a segment's kernels where its tensors are."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch
from docc import _core
from docc._jit.devices import drivers, foreign
from docc._jit.devices.placement import Placement, Reporter
from docc._target.vendors import VENDORS, of_torch
from docc.torch._builds import Built
from docc.torch._nodes import reach

CPU = torch.device("cpu")
# glibc seldom uses an aligned block of this size again, so each call would fault in new pages.
_LARGE_BYTES = 4 << 20

# For reading: `data_ptr` counts as a write (see `_writes`). Older builds of PyTorch have only that.
address = getattr(torch.Tensor, "const_data_ptr", torch.Tensor.data_ptr)


def gpu_target() -> str:
    """That of the tensors whose device PyTorch calls `cuda`."""
    return of_torch(torch).target


def of(examples: Sequence[Any]) -> Any:
    """The first GPU that holds one of the tensors, or else the CPU."""
    return next((x.device for x in examples if isinstance(x, torch.Tensor) and x.device.type == "cuda"), CPU)


def empty(shape: Sequence[int], strides: Sequence[int], dtype: torch.dtype, device: Any) -> torch.Tensor:
    """For a dense layout."""
    size = math.prod(shape) * dtype.itemsize
    if size < _LARGE_BYTES or device != CPU:
        return torch.empty_strided(shape, strides, dtype=dtype, device=device)
    storage = torch.from_numpy(_core.new_bytes(size)).untyped_storage()
    return torch.empty(0, dtype=dtype, device=device).set_(storage, 0, shape, strides)


def bytes_spanned(x: torch.Tensor) -> int:
    if x.is_contiguous():  # This is much faster.
        return int(x.nbytes)
    return int(reach(x) * x.element_size())


class GpuRunner:
    """Tensors on the CPU are copied. Others are used in place, on PyTorch's current stream."""

    def __init__(self, target: str, device: Any, steps: Sequence[Built]) -> None:
        self._vendor, self._device, self._steps = VENDORS[target], device, steps
        self._report = functools.partial(Reporter("A compiled graph"), "was given tensors on the CPU")
        self._modules = functools.cache(self._load)

    def _load(self, driver: _core.GpuDriver, device: int) -> list[_core.GpuModule]:
        return [each.kernels.result().module(driver, device) for each in self._steps if each.kernels]

    def _stream(self) -> tuple[int, int] | None:
        """With its device. None for tensors on the CPU."""
        if self._device == CPU:
            return None
        return self._device.index, foreign.current_stream("torch", self._device.index)[0] or 0

    def place(self, tensors: Sequence[torch.Tensor]) -> tuple[Placement, list[int]]:
        """Also gives the bytes that each tensor spans."""
        driver, own = drivers.get(self._vendor), self._stream()
        device, stream = own or (driver.current_device(), 0)
        resident = [own is not None] * len(tensors)
        placement = Placement(driver, device, stream, self._modules(driver, device), resident, self._report)
        return placement, list(map(bytes_spanned, tensors))
