"""NVRTC and hiprtc, whose interfaces differ in little but their names."""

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
_HIP_FLAGS = ("-std=c++17", "-O3", "-ffp-contract=off", "-fwrapv", "-fno-strict-aliasing", "-w", "-DDOCC_HIP")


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


class Jit:
    def __init__(self, vendor: Vendor, path: str) -> None:
        self._vendor, self._prefix = vendor, "hiprtc" if vendor.is_hip else "nvrtc"
        if os.sep in path:
            path = os.path.realpath(path)
            # NVRTC loads this by name, and a wheel's folder is not on the loader's path.
            for builtins in glob.glob(
                os.path.join(glob.escape(os.path.dirname(path)), "libnvrtc-builtins.so.*")
            ):
                with contextlib.suppress(OSError):
                    ctypes.CDLL(builtins)
        self._library = ctypes.CDLL(path)
        self._path = search.file_of(self._library)
        self._folder = os.path.dirname(self._path)
        major, minor = ctypes.c_int(), ctypes.c_int()
        self._call("Version", ctypes.byref(major), ctypes.byref(minor))
        self._version = major.value, minor.value
        # hiprtc's version is 9.0 in every release, and NVRTC's does not tell its updates apart.
        files = [self._path, *(_comgr_files(self._folder) if vendor.is_hip else ())]
        self.identity = str([(file, stamp(file)) for file in files])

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

    def flags(self, architecture: str) -> list[str]:
        """Raises ToolchainError if this compiler does not suit the GPU or its driver."""
        warp = f"-DWARP={warp_width(architecture)}"
        if not self._vendor.is_hip:
            return [*_CUDA_FLAGS, f"-arch={self._cuda_target(architecture)}", warp]
        known = _amd_architectures(self._folder)
        if known and architecture.partition(":")[0] not in known:  # hiprtc would crash.
            raise ToolchainError(f"This hiprtc does not know {architecture}. It has {', '.join(known)}.")
        return [*_HIP_FLAGS, f"--offload-arch={architecture}", warp]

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
            if gives_ptx(given):
                return self._fetch(program, "PTX").rstrip(b"\0"), log
            return self._fetch(program, "Code" if self._vendor.is_hip else "CUBIN"), log
        finally:
            self._call("DestroyProgram", ctypes.byref(program))


def get(vendor: Vendor, architecture: str | None = None) -> Jit:
    """The first compiler that gives machine code for the architecture, or else the first that gives PTX."""
    return _find(vendor, architecture, os.environ.get(vendor.home_variable))


@functools.cache
def _find(vendor: Vendor, architecture: str | None, _home: str | None) -> Jit:
    through_ptx: list[Jit] = []
    problems: dict[str, None] = {}
    for path in search.compilers(vendor):
        try:
            compiler = Jit(vendor, path)
            if architecture is None or not gives_ptx(compiler.flags(architecture)):
                return compiler
            through_ptx.append(compiler)
        except OSError:
            continue
        except ToolchainError as error:
            if vendor.is_hip:  # Another hiprtc would bring parts of a second ROCm into the process.
                raise
            problems[str(error)] = None
    if through_ptx:
        return through_ptx[0]
    if problems:
        raise ToolchainError(
            f"{' '.join(problems)} Update the driver, or install an NVRTC that suits it and the GPU, "
            "as with pip install nvidia-cuda-nvrtc-cu12 nvidia-cublas-cu12."
        )
    remedy = "Install ROCm" if vendor.is_hip else 'Run pip install "docc-ng[cuda]"'
    raise ToolchainError(
        f"target={vendor.target!r} needs {vendor.jit[0].partition('.')[0]}, and none could be loaded. "
        f"{remedy}, or set {vendor.home_variable} to where the toolkit is."
    )
