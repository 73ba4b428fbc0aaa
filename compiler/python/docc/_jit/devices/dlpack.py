"""Reads and changes the description inside a DLPack capsule."""

import ctypes
from typing import Any

import numpy as np

_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
_VERSION = (1, 0)
_READ_ONLY, _IS_COPIED = 1, 2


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


class _Versioned(ctypes.Structure):
    """What a capsule holds from version 1 on. Before that, it starts with the tensor."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))


def _contents(capsule: object) -> tuple[_Tensor, int]:
    """The tensor, and its flags."""
    if _name(capsule) != b"dltensor_versioned":
        return _Tensor.from_address(_pointer(capsule, b"dltensor")), 0
    versioned = _Versioned.from_address(_pointer(capsule, b"dltensor_versioned"))
    if versioned.major != _VERSION[0]:
        raise TypeError(f"The array has version {versioned.major} of DLPack, but docc reads only version 1.")
    return versioned.tensor, versioned.flags


def request(array: Any, stream: int | None) -> object:
    """Another library's capsule, with flags unless that library is from before version 1."""
    try:
        return array.__dlpack__(stream=stream, max_version=_VERSION)
    except TypeError:
        return array.__dlpack__(stream=stream)


def interface(capsule: object) -> dict[str, Any]:
    """As `__array_interface__`. The capsule stays unconsumed, and so keeps the memory alive."""
    tensor, flags = _contents(capsule)
    if tensor.code not in _KINDS or tensor.lanes != 1:
        raise TypeError(f"NumPy has no dtype for DLPack's type {tensor.code} of {tensor.bits} bits.")
    dtype = np.dtype(f"{_KINDS[tensor.code]}{tensor.bits // 8}")
    steps = tensor.strides[: tensor.ndim] if tensor.strides else None
    return {
        # What is written to a copy would never reach the caller's array.
        "data": ((tensor.data or 0) + tensor.byte_offset, bool(flags & (_READ_ONLY | _IS_COPIED))),
        "typestr": dtype.str,
        "shape": tuple(tensor.shape[: tensor.ndim]) if tensor.ndim else (),
        "strides": None if steps is None else tuple(step * dtype.itemsize for step in steps),
    }


def capsule(
    array: np.ndarray[Any, Any], device: tuple[int, int], max_version: tuple[int, int] | None
) -> object:
    """For an array whose address is on that device. Before version 1, a read-only one is a BufferError."""
    made = array.__dlpack__(max_version=max_version)
    tensor, _ = _contents(made)
    tensor.device_type, tensor.device = device
    return made
