"""Any library's array as an address and a layout, with checks that name the argument."""

import ctypes
import math
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from docc._jit.devices import arrays, foreign
from docc._jit.devices.arrays import Location
from docc._target import vendors

ALIGNMENT = 16


class Rows(ctypes.Structure):
    """docc_rows."""

    _fields_ = (("data", ctypes.c_void_p), ("group_stride", ctypes.c_long), ("row_stride", ctypes.c_long))


def is_tensor(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


class Operand:
    """Strides are in bytes. `location` is None on the CPU."""

    def __init__(self, name: str, value: Any) -> None:
        self.name, self.is_writable = name, True
        self.location: Location | None = None
        self._from_tensor(value) if is_tensor(value) else self._from_array(value)

    def _from_tensor(self, x: Any) -> None:
        torch = sys.modules["torch"]
        if x.device.type not in ("cpu", "cuda") or x.layout != torch.strided or x.is_neg():
            self.refuse(f"must be a plain tensor on a CPU or a GPU, but is {x.layout} on {x.device}")
        self.dtype, self.itemsize = str(x.dtype).removeprefix("torch."), x.element_size()
        self.address, self.shape = x.data_ptr(), tuple(x.shape)
        self.strides = tuple(step * self.itemsize for step in x.stride())
        if x.is_cuda:
            vendor = vendors.of_torch(torch)
            self.location = Location(vendor, x.device.index, *foreign.current_stream("torch", x.device.index))

    def _from_array(self, x: Any) -> None:
        dtype = getattr(x, "dtype", None)
        # The array protocols have no names for the types of ml_dtypes.
        is_narrow = isinstance(dtype, np.dtype) and dtype.type.__module__ == "ml_dtypes"
        self._keeps = array = foreign.device_view(x.view(f"u{x.itemsize}") if is_narrow else x)
        if not isinstance(array, np.ndarray):
            self.refuse(f"must be a tensor or an array, but is {type(x).__name__}")
        self.dtype, self.itemsize = str(dtype if is_narrow else array.dtype), array.itemsize
        if self.dtype == "uint16":
            self.dtype = "bfloat16"
        self.address, self.shape, self.strides = array.ctypes.data, array.shape, array.strides
        self.is_writable = array.flags.writeable
        if resident := arrays.resident(array):
            self.location = resident.location

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def device(self) -> str:
        return f"{self.location.vendor.target}:{self.location.device}" if self.location else "the CPU"

    def refuse(self, complaint: str) -> NoReturn:
        raise ValueError(f"{self.name} {complaint}.")

    def require_dtype(self, allowed: Sequence[str], context: str = "") -> None:
        if self.dtype not in allowed:
            self.refuse(f"must be {' or '.join(allowed)}{context}, but is {self.dtype}")

    def require_shape(self, *allowed: tuple[int, ...]) -> None:
        if self.shape not in allowed:
            shapes = " or ".join(str(list(shape)) for shape in dict.fromkeys(allowed))
            self.refuse(f"must have the shape {shapes}, but has {list(self.shape)}")

    def require_rank(self, *forms: str) -> None:
        """A form names the axes, as in "[M,K]"."""
        if len(self.shape) not in (form.count(",") + 1 for form in forms):
            self.refuse(f"must have the shape {' or '.join(forms)}, but has {list(self.shape)}")

    def dense(self, alignment: int = 0) -> int:
        """The address of a contiguous array."""
        expected = self.itemsize
        for extent, stride in zip(self.shape[::-1], self.strides[::-1], strict=True):
            if self.size and extent > 1 and stride != expected:
                self.refuse("must be contiguous")
            expected *= extent
        if self.size and self.address % (alignment or self.itemsize):
            self.refuse(f"must be aligned to {alignment or self.itemsize} bytes")
        return int(self.address)

    def rows(self) -> Rows:
        """Of a matrix, or a stack of them."""
        if not self.size:
            return Rows(self.address, 0, 0)
        (groups, count, length), strides = (1, *self.shape)[-3:], (0, *self.strides)[-3:]
        row_stride = strides[1] if count > 1 else length * self.itemsize
        group_stride = strides[0] if groups > 1 else 0
        if strides[2] != self.itemsize or row_stride < length * self.itemsize or group_stride < (groups > 1):
            steps = [stride // self.itemsize for stride in self.strides]
            self.refuse(
                f"must have contiguous rows that do not repeat or go backwards, but has strides {steps}"
            )
        if (self.address | row_stride | group_stride) % ALIGNMENT:
            self.refuse(f"must have each row aligned to {ALIGNMENT} bytes")
        return Rows(self.address, group_stride, row_stride)

    def bounds(self) -> tuple[int, int]:
        """Of its bytes, if no stride is negative."""
        reach = sum((n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True))
        return self.address, self.address + (reach + self.itemsize if self.size else 0)


def on_one_device(operands: Sequence[Operand]) -> list[Location]:
    """Empty for the CPU."""
    first = operands[0]
    for each in operands:
        if each.device != first.device:
            each.refuse(f"is on {each.device}, but {first.name} is on {first.device}")
    return [each.location for each in operands if each.location]
