"""NVRTC and hiprtc, whose interfaces differ in little but their names."""

import abc
import contextlib
import ctypes
import functools
import glob
import os
import string
from collections.abc import Sequence

from docc._jit.devices import search
from docc._jit.toolchain.errors import ToolchainError
from docc._jit.toolchain.stamps import stamp
from docc._target.vendors import Vendor, warp_width

# A pass has fused the multiply-adds that may be.
_CUDA_FLAGS = ("--std=c++17", "--fmad=false", "-w")
_HIP_FLAGS = ("-std=c++17", "-O3", "-ffp-contract=off", "-fwrapv", "-fno-strict-aliasing", "-w")


def _comgr_files(folder: str) -> list[str]:
    """The compiler behind hiprtc."""
    return sorted(filter(os.path.isfile, glob.glob(os.path.join(glob.escape(folder), "libamd_comgr.so*"))))


@functools.cache
def _amd_architectures(folder: str) -> list[str]:
    """Those that the compiler behind hiprtc knows, or none if it is not in this folder."""
    for path in _comgr_files(folder):
        with contextlib.suppress(OSError):
            library, count, name, names = ctypes.CDLL(path), ctypes.c_size_t(), ctypes.c_char_p(), []
            library.amd_comgr_get_isa_count(ctypes.byref(count))
            for k in range(count.value):
                if not library.amd_comgr_get_isa_name(ctypes.c_size_t(k), ctypes.byref(name)):
                    names.append((name.value or b"").decode().partition("--")[2])
            return names
    return []


@functools.cache
def _cuda_of_driver(library: str) -> tuple[int, int] | None:
    """The newest CUDA that NVIDIA's driver runs, if there is a driver. Asking does not start it."""
    number = ctypes.c_int()
    with contextlib.suppress(OSError):
        ctypes.CDLL(library).cuDriverGetVersion(ctypes.byref(number))
    return (number.value // 1000, number.value % 1000 // 10) if number.value else None


def _capability(architecture: str) -> int:
    """90 for sm_90a."""
    return int(architecture.removeprefix("sm_").rstrip(string.ascii_lowercase))


def gives_ptx(flags: Sequence[str]) -> bool:
    return any(flag.startswith("-arch=compute_") for flag in flags)


class Jit(abc.ABC):
    _prefix: str
    """That of the library's functions."""

    def __init__(self, vendor: Vendor, path: str) -> None:
        self._vendor = vendor
        self._library = ctypes.CDLL(os.path.realpath(path) if os.sep in path else path)
        self._path = search.file_of(self._library)
        self._folder = os.path.dirname(self._path)
        major, minor = ctypes.c_int(), ctypes.c_int()
        self._call("Version", ctypes.byref(major), ctypes.byref(minor))
        self._version = major.value, minor.value
        # hiprtc's version is 9.0 in every release, and NVRTC's does not tell its updates apart.
        self.identity = str([(file, stamp(file)) for file in self._files()])

    def _files(self) -> list[str]:
        return [self._path]

    @abc.abstractmethod
    def _own_flags(self, architecture: str) -> list[str]: ...

    @abc.abstractmethod
    def _code(self, program: ctypes.c_void_p, flags: Sequence[str]) -> bytes: ...

    @abc.abstractmethod
    def suffixes(self, flags: Sequence[str]) -> tuple[str, str]:
        """Those of the source file and of what it is compiled to."""

    def _describe(self, status: int) -> str:
        describe = self._library[f"{self._prefix}GetErrorString"]
        describe.restype = ctypes.c_char_p
        return str(describe(status).decode())

    def _call(self, name: str, *arguments: object) -> None:
        if status := self._library[self._prefix + name](*arguments):
            raise ToolchainError(f"{self._prefix}{name} failed: {self._describe(status)}")

    def _fetch(self, program: ctypes.c_void_p, what: str) -> bytes:
        size = ctypes.c_size_t()
        self._call(f"Get{what}Size", program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value + 1)
        if size.value:
            self._call(f"Get{what}", program, buffer)
        return buffer.raw[: size.value]

    def flags(self, architecture: str) -> list[str]:
        """Raises ToolchainError if this compiler does not suit the GPU or its driver."""
        macros = [f"-D{macro}" for macro in self._vendor.macros]
        return [*macros, *self._own_flags(architecture), f"-DWARP={warp_width(architecture)}"]

    def compile(self, path: str, given: Sequence[str]) -> tuple[bytes, str]:
        """Machine code or PTX for the source file, and the compiler's remarks."""
        with open(path, "rb") as file:
            source = file.read()
        program, flags = ctypes.c_void_p(), [flag.encode() for flag in given]
        self._call(
            "CreateProgram", ctypes.byref(program), source, os.path.basename(path).encode(), 0, None, None
        )
        try:
            status = self._library[f"{self._prefix}CompileProgram"](
                program, len(flags), (ctypes.c_char_p * len(flags))(*flags)
            )
            log = self._fetch(program, "ProgramLog").decode(errors="replace").rstrip("\0\n")
            if status:
                raise ToolchainError(
                    f"{self._describe(status)}, with {' '.join(given)}\n{log}\nThe source is kept in {path}."
                )
            return self._code(program, given), log
        finally:
            self._call("DestroyProgram", ctypes.byref(program))


class _Nvrtc(Jit):
    _prefix = "nvrtc"

    def __init__(self, vendor: Vendor, path: str) -> None:
        if os.sep in path:
            # NVRTC loads this by name, and a wheel's folder is not on the loader's path.
            folder = glob.escape(os.path.dirname(os.path.realpath(path)))
            for builtins in glob.glob(os.path.join(folder, "libnvrtc-builtins.so.*")):
                with contextlib.suppress(OSError):
                    ctypes.CDLL(builtins)
        super().__init__(vendor, path)

    @functools.cached_property
    def _capabilities(self) -> list[int]:
        """Those that NVRTC compiles for."""
        self._call("GetNumSupportedArchs", ctypes.byref(count := ctypes.c_int()))
        self._call("GetSupportedArchs", numbers := (ctypes.c_int * count.value)())
        return sorted(numbers)

    def _cuda_target(self, architecture: str) -> str:
        """A GPU that is newer than NVRTC gets PTX for an older one, which the driver translates."""
        name, driver = "NVRTC {}.{}".format(*self._version), _cuda_of_driver(self._vendor.driver[0])
        wanted, known = _capability(architecture), self._capabilities
        if wanted < known[0]:
            raise ToolchainError(f"{name} does not know {architecture}, as it starts at sm_{known[0]}.")
        # Machine code loads on every driver of its major release, but PTX on none that is older.
        needed = (self._version[0], 0) if wanted in known else self._version
        if driver and driver < needed:
            raise ToolchainError(
                f"{name} needs a driver for CUDA {needed[0]}.{needed[1]} on {architecture}, "
                f"but this one is for {driver[0]}.{driver[1]}."
            )
        return architecture if wanted in known else f"compute_{max(x for x in known if x < wanted)}"

    def _own_flags(self, architecture: str) -> list[str]:
        return [*_CUDA_FLAGS, f"-arch={self._cuda_target(architecture)}"]

    def _code(self, program: ctypes.c_void_p, flags: Sequence[str]) -> bytes:
        return (
            self._fetch(program, "PTX").rstrip(b"\0") if gives_ptx(flags) else self._fetch(program, "CUBIN")
        )

    def suffixes(self, flags: Sequence[str]) -> tuple[str, str]:
        return ".cu", ".ptx" if gives_ptx(flags) else ".cubin"


class _Hiprtc(Jit):
    _prefix = "hiprtc"

    def _files(self) -> list[str]:
        return [self._path, *_comgr_files(self._folder)]

    def _own_flags(self, architecture: str) -> list[str]:
        known = _amd_architectures(self._folder)
        if known and architecture.partition(":")[0] not in known:  # hiprtc would crash.
            raise ToolchainError(f"This hiprtc does not know {architecture}. It has {', '.join(known)}.")
        return [*_HIP_FLAGS, f"--offload-arch={architecture}"]

    def _code(self, program: ctypes.c_void_p, flags: Sequence[str]) -> bytes:
        return self._fetch(program, "Code")

    def suffixes(self, flags: Sequence[str]) -> tuple[str, str]:
        return ".hip", ".hsaco"


_COMPILERS: dict[str, type[Jit]] = {"cuda": _Nvrtc, "rocm": _Hiprtc}


def get(vendor: Vendor, architecture: str | None = None) -> Jit:
    """The first compiler that gives machine code for the architecture, or else the first that gives PTX."""
    return _find(vendor, architecture, os.environ.get(vendor.home_variable))


@functools.cache
def _find(vendor: Vendor, architecture: str | None, _home: str | None) -> Jit:
    through_ptx: list[Jit] = []
    problems: dict[str, None] = {}
    for path in search.compilers(vendor):
        try:
            compiler = _COMPILERS[vendor.target](vendor, path)
            if architecture is None or not gives_ptx(compiler.flags(architecture)):
                return compiler
            through_ptx.append(compiler)
        except OSError:
            continue
        except ToolchainError as error:
            if vendor.is_one_installation:  # Another compiler would bring a second one into the process.
                raise
            problems[str(error)] = None
    if through_ptx:
        return through_ptx[0]
    if problems:
        raise ToolchainError(
            f"{' '.join(problems)} Update the driver, or install an NVRTC that suits it and the GPU, "
            "as with pip install nvidia-cuda-nvrtc-cu12 nvidia-cublas-cu12."
        )
    raise ToolchainError(
        f"target={vendor.target!r} needs {vendor.jit[0].partition('.')[0]}, and none could be loaded. "
        f"{vendor.jit_remedy}, or set {vendor.home_variable} to where the toolkit is."
    )
