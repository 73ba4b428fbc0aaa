"""Finds and opens a vendor's driver, or the emulator's."""

import ctypes
import functools
import importlib.util
import os

from docc import _core
from docc._jit.devices import emulator, search
from docc._target.vendors import Vendor

MEMORY_LIBRARY = os.path.join(os.path.dirname(_core.__file__), "libdocc_memory.so")


class NoGpuError(RuntimeError):
    """There is no driver, or it has no device."""


def get(vendor: Vendor) -> _core.GpuDriver:
    return _emulated(vendor) if emulator.is_chosen() else _real(vendor)


def is_present(vendor: Vendor) -> bool:
    try:
        get(vendor)
    except NoGpuError:
        return False
    return True


def _open(vendor: Vendor, path: str, blas: list[str]) -> _core.GpuDriver:
    return _core.GpuDriver(vendor.target, path, blas, MEMORY_LIBRARY)


@functools.cache
def _emulated(vendor: Vendor) -> _core.GpuDriver:
    return _open(vendor, emulator.LIBRARY, [emulator.LIBRARY])


def cutlass_library() -> str:
    """Empty unless docc-ng-cuda-kernels is installed."""
    found = importlib.util.find_spec("docc_cuda_kernels")
    return str(importlib.import_module(found.name).library_path()) if found and found.origin else ""


@functools.cache
def _real(vendor: Vendor) -> _core.GpuDriver:
    problem = ""
    for path in search.drivers(vendor):
        try:
            blas = search.blas(vendor, search.file_of(ctypes.CDLL(path)))
            driver = _open(vendor, path, blas)
            _core.use_cutlass(driver, cutlass_library() if vendor.has_cutlass else "")
            return driver
        except (OSError, RuntimeError) as error:
            problem = str(error)
            if not problem.endswith("No such file or directory"):
                break
    raise NoGpuError(
        f"target={vendor.target!r} needs an {vendor.maker} GPU and {vendor.driver_remedy}, but: {problem}. "
        "To run on the CPU emulator, set DOCC_GPU_EMULATE=1. "
        f"To compile without running, set {vendor.arch_variable}, as in {vendor.example_arch}."
    )
