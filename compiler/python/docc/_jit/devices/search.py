"""Where the vendors' libraries are. Each list has what to hand to the loader, in order.

A process must have only one HIP runtime: the second to start finds no GPU. So the one that is loaded
already comes first, and then the one that PyTorch would load, and only then that of ROCM_PATH.
"""

import ctypes
import glob
import os
import sys
from collections.abc import Sequence

from docc._target.vendors import Vendor

_RTLD_DI_LINKMAP = 2


class _LinkMap(ctypes.Structure):
    _fields_ = (("address", ctypes.c_void_p), ("path", ctypes.c_char_p))


def file_of(library: ctypes.CDLL) -> str:
    """The real path of a loaded library, also if it was asked for by its bare name."""
    link_map = ctypes.POINTER(_LinkMap)()
    ctypes.CDLL("libdl.so.2").dlinfo(
        ctypes.c_void_p(library._handle), _RTLD_DI_LINKMAP, ctypes.byref(link_map)
    )
    return os.path.realpath(os.fsdecode(link_map.contents.path))


def _in_process(names: tuple[str, ...]) -> list[str]:
    with open("/proc/self/maps", encoding="utf-8", errors="surrogateescape") as maps:
        paths = {line.split(maxsplit=5)[-1].rstrip("\n") for line in maps}
    return sorted(path for path in paths if os.path.basename(path).startswith(names) and os.path.isfile(path))


def _below(*homes: str | None) -> list[str]:
    return [os.path.join(home, lib) for home in homes if home for lib in ("lib64", "lib")]


def _package_folders(vendor: Vendor) -> list[str]:
    return [
        os.path.realpath(folder)
        for site in filter(None, sys.path)
        for pattern in vendor.package_folders
        for folder in sorted(glob.glob(os.path.join(glob.escape(site), pattern)))
    ]


def _files(folders: Sequence[str], names: Sequence[str]) -> list[str]:
    paths = (os.path.join(folder, name) for folder in folders for name in names)
    return list(filter(os.path.isfile, paths))


def _installed(vendor: Vendor, names: Sequence[str]) -> list[str]:
    named, packages = _below(os.environ.get(vendor.home_variable)), _package_folders(vendor)
    usual = _below(sys.prefix, vendor.usual_home)
    if vendor.is_one_installation:
        return [*_files([*packages, *named, *usual], names), *names]
    newest_first = [path for name in names for path in (*_files([*packages, *usual], [name]), name)]
    return [*_files(named, names), *newest_first]


def _beside(vendor: Vendor, runtime: str, names: Sequence[str]) -> list[str]:
    """The libraries of a HIP runtime's own installation. ROCm's wheels spread that over several folders."""
    folder, packages = os.path.dirname(runtime), _package_folders(vendor)
    site = os.path.dirname(os.path.dirname(folder))
    siblings = [x for x in packages if folder in packages and os.path.dirname(os.path.dirname(x)) == site]
    return _files(list(dict.fromkeys([folder, *siblings])), names)


def drivers(vendor: Vendor) -> list[str]:
    if not vendor.is_one_installation:  # NVIDIA's belongs to the system. A toolkit has only a stub of it.
        return list(vendor.driver)
    packages = _package_folders(vendor)
    loaded = sorted(_in_process(vendor.driver), key=lambda path: os.path.dirname(path) not in packages)
    return loaded[:1] or _installed(vendor, vendor.driver)


def compilers(vendor: Vendor) -> list[str]:
    runtime = drivers(vendor)[0]
    own = _beside(vendor, os.path.realpath(runtime), vendor.jit) if os.path.isabs(runtime) else []
    return list(dict.fromkeys([*own, *_installed(vendor, vendor.jit)]))


def blas(vendor: Vendor, driver: str) -> list[str]:
    """`driver` is the real path of the one in use. Another ROCm's hipBLAS would load its own runtime."""
    if not vendor.is_one_installation:
        return list(dict.fromkeys([*_in_process(vendor.blas), *_installed(vendor, vendor.blas)]))
    releases = zip(vendor.driver, vendor.blas, strict=True)
    same_release = [name for runtime, name in releases if os.path.basename(driver).startswith(runtime)]
    return _beside(vendor, driver, vendor.blas) or same_release[:1]
