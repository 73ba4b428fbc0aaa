"""The emulator, with kernels written by hand and with faults planted in generated ones."""

import ctypes
import os
import subprocess
import sys

import numpy as np
import pytest

import docc.gpu
from docc._jit.devices import drivers, emulator, kernels
from docc._target.vendors import VENDORS
from docc.gpu._trial import programs
from docc.python import native
from docc_testing import assert_same, rng
from docc_testing.fixtures import emulated  # noqa: F401

CUDA = VENDORS["cuda"]


@pytest.fixture
def launch():
    """Runs the body of a kernel through the driver's own entry points, and gives its `out`."""
    cuda, context = emulator.library(), ctypes.c_void_p()
    driver = drivers.get(CUDA)
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == cuda.cuCtxPushCurrent_v2(context) == 0

    def run(body, grid=(1, 1, 1), block=(64, 1, 1), shared=0, architecture="sm_90", address=None):
        source = f"KERNEL(1) k(long* out) {{\n{body}\n}}\nEXPORT(k, 1, ARGUMENT(0, long*))\n"
        module, kernel, out = (
            ctypes.c_void_p(),
            ctypes.c_void_p(),
            docc.gpu.to_device(np.zeros(256, np.int64)),
        )
        assert (
            cuda.cuModuleLoad(ctypes.byref(module), kernels.build(CUDA, "k", source, architecture).encode())
            == 0
        )
        assert cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"k") == 0
        pointer = ctypes.c_void_p(address or out.__cuda_array_interface__["data"][0])
        if status := cuda.cuLaunchKernel(
            kernel, *grid, *block, shared, None, ctypes.byref(ctypes.pointer(pointer)), None
        ):
            return status
        driver.synchronize(0, 0)
        return out.get()

    yield run
    cuda.cuCtxPopCurrent_v2(None)


def test_three_dimensions_and_atomics(launch):
    body = """atomicAdd(&out[(blockIdx.z * 3 + blockIdx.y) * 2 + blockIdx.x],
                        threadIdx.x + 10 * threadIdx.y + 100 * threadIdx.z);"""
    assert launch(body, (2, 3, 4), (2, 2, 2))[:25].tolist() == [444] * 24 + [0]


@pytest.mark.parametrize(("architecture", "width"), [("sm_90", 32), ("gfx942", 64)])
def test_shuffles_stay_in_their_warp(launch, architecture, width):
    got = launch(
        "long x = __shfl_down(threadIdx.x, 5); PUT(out[threadIdx.x]) = x;",
        block=(128, 1, 1),
        architecture=architecture,
    )
    assert got[:128].tolist() == [t + 5 if t % width + 5 < width else t for t in range(128)]


def test_a_seed_shuffles_the_threads(launch, monkeypatch):
    body = "long place = atomicAdd(&out[255], 1); PUT(out[place]) = threadIdx.x;"
    shuffled = launch(body)[:64].tolist()
    monkeypatch.delenv("DOCC_GPU_EMULATE_SEED")
    assert launch(body)[:64].tolist() == sorted(shuffled) != shuffled


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("if (threadIdx.x < 9) __syncthreads();", "divergent barrier"),
        (
            "if (threadIdx.x % 2) __syncthreads();\nelse __syncthreads();",
            "divergent barrier.*lines 2 and 3|lines 3 and 2",
        ),
        ("PUT(out[blockIdx.x + threadIdx.x + 193]) = 1;", "an overrun: a write.*thread 63"),
        ("SHARED_MEMORY(s); PUT(s[threadIdx.x + 1]) = 1;", "past the shared memory"),
        ("PUT(out[0]) = threadIdx.x;", "missing barrier"),
        ("GET(*(long*)((char*)out + 4));", "misaligned read"),
    ],
)
def test_faults_are_reported(launch, body, message):
    with pytest.raises(RuntimeError, match=message):
        launch(body, shared=64)


def test_a_kernel_cannot_read_host_memory(launch):
    with pytest.raises(RuntimeError, match="a read of host memory"):
        launch("GET(out[0]);", address=np.zeros(1).ctypes.data)


def test_launch_limits(launch):
    refused = [{"block": (1025, 1, 1)}, {"block": (1, 1, 65)}, {"grid": (1, 65536, 1)}, {"grid": (0, 1, 1)}]
    assert [launch("", **each) for each in [*refused, {"shared": 49153}]] == [1] * 5


@pytest.mark.parametrize("target", VENDORS)
@pytest.mark.parametrize(
    ("function", "old", "new", "message"),
    [
        (programs.transpose, "SYNC(lanes);", "", "missing barrier: a (read|write) of shared memory"),
        (programs.softmax, "iteration < iterations", "iteration <= iterations", "an overrun"),
    ],
)
def test_a_fault_planted_in_generated_code_fails_the_call(monkeypatch, target, function, old, new, message):
    x, build = rng().random((70, 75)), kernels.build
    assert_same(native(function, target=target)(x), function(x))
    monkeypatch.setattr(
        kernels, "build", lambda v, name, source, arch: build(v, name, source.replace(old, new), arch)
    )
    with pytest.raises(RuntimeError, match=f"The GPU failed in {function.__name__}.*{message}"):
        native(function, target=target)(x)


def test_the_host_cannot_read_device_memory():
    code = "import docc.gpu; print(docc.gpu.to_device([1])._view[0])"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode < 0
    assert "the host touched device memory" in done.stderr
