"""The library that stands in for both vendors' drivers, and its counters."""

import contextlib
import ctypes
import dataclasses
import functools
import os
from collections.abc import Iterator

from docc import _core, _environment

LIBRARY = os.path.join(os.path.dirname(_core.__file__), "libdocc_gpu_emulator.so")


def is_chosen() -> bool:
    return _environment.switch("DOCC_GPU_EMULATE", default=False)


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(LIBRARY)
    loaded.docc_emulator_count.restype = ctypes.c_int64
    return loaded


def translation_unit(source: str, warp: int, macros: tuple[str, ...]) -> str:
    """A C file with these kernels."""
    header = ctypes.string_at(ctypes.cast(library().docc_emulator_header, ctypes.c_void_p)).decode()
    defined = "".join(f"#define {macro}\n" for macro in (f"WARP {warp}", *macros))
    return f"{defined}{header}\n#line 1\n{source}"


@dataclasses.dataclass
class Counters:
    """What the emulated GPUs have done."""

    launches: int = 0
    library_products: int = 0
    """Calls of cuBLAS or hipBLAS."""
    synchronizations: int = 0
    copies_to_device: int = 0
    bytes_to_device: int = 0
    copies_to_host: int = 0
    bytes_to_host: int = 0
    bytes_accessed: int = 0
    """Of device memory, by kernels."""
    transactions: int = 0
    """The 32-byte sectors that each instruction of each warp touched. Coalesced, they are all used."""
    accesses: int = 0
    """The loads and stores of single threads."""


def _read(change: int) -> tuple[list[int], int]:
    values = (ctypes.c_int64 * len(dataclasses.fields(Counters)))()
    live = library().docc_emulator_count(values, change)
    return list(values), live


def live_bytes() -> int:
    return _read(0)[1]


@contextlib.contextmanager
def count() -> Iterator[Counters]:
    """Gives counters that are filled in when the `with` block ends, for the work of all threads in it."""
    if not is_chosen():
        raise RuntimeError("Only the GPU emulator counts. Set DOCC_GPU_EMULATE=1.")
    counters, before = Counters(), _read(1)[0]
    try:
        yield counters
    finally:
        for field, old, new in zip(dataclasses.fields(Counters), before, _read(-1)[0], strict=True):
            setattr(counters, field.name, new - old)
