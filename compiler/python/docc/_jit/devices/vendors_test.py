"""Which of the vendors' libraries are used, and what happens when they fail.

The libraries are small imitations, most of which pass on to the emulator what they do not define.
"""

import ctypes
import functools
import importlib
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

from docc._jit.devices import drivers, emulator, jit, kernels, search
from docc._jit.toolchain.errors import ToolchainError
from docc._target.vendors import VENDORS, warp_width
from docc.gpu import count, to_device
from docc.memory import Runtime
from docc.python import DoccPerformanceWarning, native
from docc_testing import assert_same, rng
from docc_testing.fixtures import emulated  # noqa: F401

CUDA, ROCM = VENDORS["cuda"], VENDORS["rocm"]

# NVRTC or hiprtc. What it compiles says which compiler made it, and for what.
COMPILER = """
#include <stdio.h>
#include <string.h>
static char made[99];
static const int known[] = {KNOWN};
int RTC(Version)(int* major, int* minor) { *major = MAJOR, *minor = MINOR; return 0; }
int RTC(GetNumSupportedArchs)(int* count) { *count = sizeof known / sizeof *known; return 0; }
int RTC(GetSupportedArchs)(int* all) { memcpy(all, known, sizeof known); return 0; }
int RTC(CreateProgram)(void) { return 0; }
int RTC(DestroyProgram)(void) { return 0; }
int RTC(GetProgramLogSize)(void* program, size_t* size) { return *size = 0; }
int RTC(CompileProgram)(void* program, int count, char** flags) {
  return !sprintf(made, "%d.%d %s", MAJOR, MINOR, strchr(flags[count - 2], '=') + 1);
}
#define OUTPUT(name, ends, is_there) \\
  int RTC(Get##name##Size)(void* program, size_t* size) { \\
    *size = is_there ? strlen(made) + ends : 0; return 0; \\
  } \\
  int RTC(Get##name)(void* program, char* text) { strcpy(text, made); return 0; }
OUTPUT(CUBIN, 0, strstr(made, "sm_")) OUTPUT(PTX, 1, 1) OUTPUT(Code, 0, 1)
"""


def library(path, source="", *needed):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-xnone", "-Wl,--no-as-needed", *needed, "-o", path]
    subprocess.run(command, input=source, text=True, check=True)
    return path


def on_emulator(path, source="", *needed):
    emulator.library()  # The loader then knows it by its soname.
    return library(path, source, *needed, emulator.LIBRARY)


def compiler(path, major, minor, known="0"):
    prefix = "hiprtc" if "hip" in path.name else "nvrtc"
    macros = {"RTC(name)": f"{prefix}##name", "MAJOR": major, "MINOR": minor, "KNOWN": known}
    return library(path, "".join(f"#define {name} {value}\n" for name, value in macros.items()) + COMPILER)


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    """A machine with nothing of the vendors' but what a test puts in `toolkit/lib` and `site`."""
    monkeypatch.setattr(sys, "path", [str(tmp_path / "site"), *sys.path])
    found, listed = search._files, search._in_process
    monkeypatch.setattr(search, "_files", lambda *given: [x for x in found(*given) if str(tmp_path) in x])
    monkeypatch.setattr(search, "_in_process", lambda names: [x for x in listed(names) if str(tmp_path) in x])
    load = ctypes.CDLL

    def load_own(path, *rest, **more):
        return load(
            path if os.sep in path or "libdl" in path else str(tmp_path / "system" / path), *rest, **more
        )

    monkeypatch.setattr(ctypes, "CDLL", load_own)
    for module, name in ((jit, "_find"), (jit, "_cuda_of_driver"), (drivers, "_real")):
        monkeypatch.setattr(module, name, functools.cache(getattr(module, name).__wrapped__))
    for vendor in VENDORS.values():
        monkeypatch.setenv(vendor.home_variable, str(tmp_path / "toolkit"))
    monkeypatch.delenv("ROCBLAS_TENSILE_LIBPATH", raising=False)
    yield tmp_path
    shutil.rmtree(tmp_path)  # Libraries stay loaded, but later searches pass over those without a file.


def built(vendor, architecture):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DOCC_GPU_EMULATE")
        return Path(kernels.build(vendor, "k", "", architecture))


def install_cuda(home, driver, *releases):
    if driver:
        source = f"int cuDriverGetVersion(int* version) {{ *version = {driver}; return 0; }}"
        library(home / "system/libcuda.so.1", source)
    if 12 in releases:
        compiler(home / "site/nvidia/cuda_nvrtc/lib/libnvrtc.so.12", 12, 4, "50, 70, 80, 90")
    if 13 in releases:
        compiler(home / "site/nvidia/cu13/lib/libnvrtc.so.13", 13, 0, "75, 80, 90, 100")


@pytest.mark.parametrize(
    ("driver", "releases", "architecture", "made"),
    [
        (13000, (12, 13), "sm_90a", "13.0 sm_90a"),
        (None, (12, 13), "sm_90", "13.0 sm_90"),
        (12020, (12, 13), "sm_90", "12.4 sm_90"),
        (13000, (12, 13), "sm_70", "12.4 sm_70"),
        (13000, (12, 13), "sm_130", "13.0 compute_100"),
        (12080, (12, 13), "sm_100", "12.4 compute_90"),
    ],
)
def test_nvrtc_suits_the_driver_and_the_gpu(home, driver, releases, architecture, made):
    install_cuda(home, driver, *releases)
    path = built(CUDA, architecture)
    assert (path.read_text(), path.suffix) == (made, ".ptx" if "compute" in made else ".cubin")


@pytest.mark.parametrize(
    ("driver", "release", "architecture", "message"),
    [
        (12080, 13, "sm_90", r"NVRTC 13.0 needs a driver for CUDA 13.0 .* is for 12.8.*nvrtc-cu12"),
        (13000, 13, "sm_70", r"NVRTC 13.0 does not know sm_70, as it starts at sm_75.*nvrtc-cu12"),
        (12020, 12, "sm_100", r"NVRTC 12.4 needs a driver for CUDA 12.4 on sm_100"),
    ],
)
def test_an_nvrtc_that_does_not_suit_says_why(home, driver, release, architecture, message):
    install_cuda(home, driver, release)
    with pytest.raises(ToolchainError, match=message):
        built(CUDA, architecture)


def test_the_named_toolkit_comes_first(home):
    install_cuda(home, 13000, 13)
    compiler(home / "toolkit/lib64/libnvrtc.so.12", 12, 9, "90")
    assert built(CUDA, "sm_90").read_text() == "12.9 sm_90"


@pytest.mark.parametrize("folder", ["toolkit/lib", "system"])
@pytest.mark.parametrize("upgraded", ["libhiprtc.so.7", "libamd_comgr.so.3"])
def test_an_upgrade_of_rocm_in_place_builds_kernels_again(home, folder, upgraded):
    compiler(home / folder / "libhiprtc.so.7", 9, 0)
    (home / folder / "libamd_comgr.so.3").touch()
    paths = []
    for upgrades in (False, False, True):
        if upgrades:
            with open(home / folder / upgraded, "ab") as file:
                file.write(b"newer")
        jit._find.cache_clear()
        paths.append(built(ROCM, "gfx942"))
    assert paths[0] == paths[1] != paths[2]


def test_warp_widths():
    wide, narrow = ["gfx803", "gfx906:xnack-", "gfx90a", "gfx950"], ["gfx1030", "gfx1201", "sm_90"]
    assert [warp_width(x) for x in wide + narrow] == [64] * 4 + [32] * 3


@pytest.mark.parametrize(
    ("core", "others"), [("torch/lib", "torch/lib"), ("_rocm_sdk_core/lib", "_rocm_sdk_libraries/lib")]
)
def test_pytorchs_hip_runtime_is_the_only_one(home, core, others):
    for name in ("libamdhip64.so.7", "libhiprtc.so.7", "libhipblas.so.3"):
        on_emulator(home / "toolkit/lib" / name)
    runtime = str(on_emulator(home / "site" / core / "libamdhip64.so"))
    hiprtc, hipblas = (
        on_emulator(home / "site" / others / name) for name in ("libhiprtc.so", "libhipblas.so")
    )
    assert search.compilers(ROCM)[0] == str(hiprtc)
    assert drivers._real(ROCM).library == runtime
    assert search.blas(ROCM, runtime) == [str(hipblas)]
    assert "toolkit" not in str(search._in_process(ROCM.driver))


def test_a_hip_runtime_that_is_loaded_is_the_only_one(home):
    for name in ("libamdhip64.so", "libhiprtc.so", "libhipblas.so"):
        on_emulator(home / "site/torch/lib" / name)
    runtime, hiprtc = (str(on_emulator(home / "other" / x)) for x in ("libamdhip64.so.6", "libhiprtc.so.6"))
    ctypes.CDLL(runtime)
    assert (drivers._real(ROCM).library, search.compilers(ROCM)[0]) == (runtime, hiprtc)
    assert search.blas(ROCM, runtime) == ["libhipblas.so.2"]


def product(a, b):
    return a @ b


@pytest.fixture
def multiply(monkeypatch):
    """Multiplies through the libraries that are found. Gives their number of products, and the warnings."""
    monkeypatch.setattr(drivers, "_emulated", drivers._real)
    x = rng().random((70, 70))

    def run(target):
        given = to_device(x, target)
        with count() as counters, warnings.catch_warnings(record=True, action="always") as caught:
            assert_same(native(product, target=target)(given, given).get(), x @ x)
        return counters.library_products, [
            str(w.message) for w in caught if w.category is DoccPerformanceWarning
        ]

    return run


@pytest.fixture
def cuda(home, monkeypatch):
    """A driver, and the folder for cuBLAS."""
    driver = (str(on_emulator(home / "system/libcuda.so.1")),)
    importlib.import_module("docc._jit.devices.foreign")  # It keeps the vendors that it first sees.
    blas = tuple(name.replace("cublas", "imitation") for name in CUDA.blas)  # The system's must not be found.
    monkeypatch.setitem(VENDORS, "cuda", CUDA._replace(driver=driver, blas=blas))
    return home / "toolkit/lib"


@pytest.mark.parametrize("newest", ["absent", "not a library", "int cublasCreate_v2(void) { return 1; }"])
def test_an_older_cublas_serves_if_the_newest_cannot(cuda, multiply, newest):
    on_emulator(cuda / "libimitation.so.12")
    if newest == "not a library":
        (cuda / "libimitation.so.13").write_text(newest)
    elif newest != "absent":
        on_emulator(cuda / "libimitation.so.13", newest)
    assert multiply("cuda") == (1, [])


def test_a_handle_that_cannot_be_made_is_told_once_and_tried_again(cuda, multiply):
    source = """int calls, hipblasCreate(void*);
        int cublasCreate_v2(void* handle) { return ++calls < 3 ? 3 : hipblasCreate(handle); }"""
    on_emulator(cuda / "libimitation.so.13", source)
    products, [warning] = multiply("cuda")
    assert products == 0 and "cublasCreate_v2 failed with status 3" in warning
    assert [multiply("cuda") for _ in range(3)] == [(0, []), (0, []), (1, [])]


def test_a_product_that_the_library_declines_runs_on_the_tiled_kernel(cuda, multiply):
    on_emulator(cuda / "libimitation.so.13", "int cublasDgemmStridedBatched(void) { return 8; }")
    assert multiply("cuda") == (0, [])


@pytest.mark.parametrize(
    ("file", "named", "is_used"),
    [
        ("toolkit/lib/rocblas/library/TensileLibrary_lazy_gfx942.dat", None, True),
        ("toolkit/lib/rocblas/library/gfx942/TensileLibrary_gfx942.dat", None, True),
        ("toolkit/lib/rocblas/library/TensileLibrary_lazy_gfx90a.dat", None, False),
        ("toolkit/lib/rocblas/library/TensileLibrary_lazy_gfx942.dat", "mine", False),
        ("mine/TensileLibrary_lazy_gfx942.dat", "mine", True),
    ],
)
def test_rocblas_of_rocm_6_is_used_if_it_has_kernels_for_the_gpu(
    home, multiply, monkeypatch, file, named, is_used
):
    on_emulator(home / "toolkit/lib/libamdhip64.so.6")
    rocblas = library(home / "toolkit/lib/librocblas.so.4", "void rocblas_create_handle(void) {}")
    on_emulator(home / "toolkit/lib/libhipblas.so.2", "", rocblas)
    (home / file).parent.mkdir(parents=True)
    (home / file).touch()
    if named:
        monkeypatch.setenv("ROCBLAS_TENSILE_LIBPATH", str(home / named))
    products, told = multiply("rocm")
    assert products == is_used
    assert ["rocBLAS has no kernels for gfx942" in x for x in told] == ([] if is_used else [True])


def test_no_failure_of_ours_is_left_for_pytorch_to_find():
    hip, driver = emulator.library(), drivers.get(ROCM)
    assert hip.hipSetDevice(9) == hip.hipGetLastError() != hip.hipGetLastError()
    for fail in (
        lambda: driver.device_of(np.zeros(1).ctypes.data),
        lambda: driver.load(0, "absent", 64),
        lambda: driver.synchronize(0, 12345),
        lambda: Runtime("rocm", device=5),
        lambda: Runtime("rocm").malloc(1, 12345),
    ):
        with pytest.raises(RuntimeError):
            fail()
        assert hip.hipGetLastError() == 0
    with Runtime("rocm") as first, Runtime("rocm") as second:
        first.malloc(1)
        with pytest.raises(MemoryError):
            second.malloc(8191 << 20)
        assert hip.hipGetLastError() == 0
