"""The C ABI of docc_memory.h."""

import ctypes
import functools
from ctypes import POINTER, c_double, c_int, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

from docc._jit.devices import drivers

BACKENDS = ("auto", "cuda", "rocm", "mock", "accounting")
EVENT_KINDS = ("malloc", "free", "use", "resize")
EVENT_WORDS = 6
_ERRORS = {1: MemoryError, 2: ValueError}


class Options(ctypes.Structure):
    _fields_ = (
        ("backend", c_int32),
        ("device", c_int32),
        ("capacity", c_uint64),
        ("slack", c_double),
        ("driver", ctypes.c_char_p),
        ("plain", c_int32),
    )


COUNTS = (
    "live_bytes",
    "peak_live_bytes",
    "reserved_bytes",
    "peak_reserved_bytes",
    "largest_free_bytes",
    "capacity_bytes",
    "available_bytes",
    "moved_bytes",
    "n_allocations",
    "n_frees",
    "n_retries",
    "n_oom",
)


class Statistics(ctypes.Structure):
    _fields_ = (*((name, c_uint64) for name in COUNTS), ("backend", c_int32), ("device", c_int32))


_PARAMETERS: dict[str, list[Any]] = {
    "create": [POINTER(Options), c_size_t, POINTER(c_void_p)],
    "shared": [POINTER(Options), c_size_t, POINTER(c_void_p)],
    "malloc": [c_void_p, c_size_t, c_void_p, POINTER(c_void_p)],
    "free": [c_void_p, c_void_p],
    "realloc": [c_void_p, POINTER(c_void_p), c_size_t],
    "record_stream": [c_void_p, c_void_p, c_void_p],
    "trim": [c_void_p],
    "get_stats": [c_void_p, POINTER(Statistics), c_size_t],
    "reset_peaks": [c_void_p],
    "set_limits": [c_void_p, c_uint64, c_double],
    "set_recording": [c_void_p, c_int],
    "take_events": [c_void_p, c_void_p, POINTER(c_size_t)],
    "plan": [c_void_p, c_size_t, c_int64, c_void_p, POINTER(c_int64), POINTER(c_int64)],
    "torch_configure": [POINTER(Options), c_size_t],
}


def library_path() -> str:
    """The path of libdocc_memory.so, for programs in other languages."""
    return drivers.MEMORY_LIBRARY


@functools.cache
def library() -> ctypes.CDLL:
    """A function whose status is a failure raises."""
    loaded = ctypes.CDLL(library_path())
    loaded.docc_memory_error.restype = ctypes.c_char_p
    loaded.docc_memory_destroy.argtypes, loaded.docc_memory_destroy.restype = [c_void_p], None

    def check(status: Any, *_: Any) -> None:
        if status:
            raise _ERRORS.get(status, RuntimeError)(loaded.docc_memory_error().decode(errors="replace"))

    for name, parameters in _PARAMETERS.items():
        function = getattr(loaded, f"docc_memory_{name}")
        function.argtypes, function.errcheck = parameters, check
    return loaded
