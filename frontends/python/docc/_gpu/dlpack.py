"""Reads and changes the description inside a DLPack capsule."""

import ctypes
from typing import Any

import numpy as np

_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _tensor(capsule: object) -> _Tensor:
    return _Tensor.from_address(_pointer(capsule, b"dltensor"))


def interface(capsule: object) -> dict[str, Any]:
    """As `__array_interface__`. The capsule stays unconsumed, and so keeps the memory alive."""
    tensor = _tensor(capsule)
    if tensor.code not in _KINDS or tensor.lanes != 1:
        raise TypeError(f"NumPy has no dtype for DLPack's type {tensor.code} of {tensor.bits} bits.")
    dtype = np.dtype(f"{_KINDS[tensor.code]}{tensor.bits // 8}")
    steps = tensor.strides[: tensor.ndim] if tensor.strides else None
    return {
        "data": ((tensor.data or 0) + tensor.byte_offset, False),
        "typestr": dtype.str,
        "shape": tuple(tensor.shape[: tensor.ndim]) if tensor.ndim else (),
        "strides": None if steps is None else tuple(step * dtype.itemsize for step in steps),
    }


def capsule(array: np.ndarray[Any, Any], device: tuple[int, int]) -> object:
    """For an array whose address is on that device."""
    made = array.__dlpack__()
    tensor = _tensor(made)
    tensor.device_type, tensor.device = device
    return made
