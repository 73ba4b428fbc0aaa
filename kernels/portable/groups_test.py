"""The kernels that prepare a grouped product, on the emulator. A dense kernel stands in for CUTLASS."""

import ctypes
from pathlib import Path

import numpy as np
import pytest

import docc.gpu
from docc import _core
from docc._jit.devices import drivers, emulator, kernels
from docc._target.vendors import VENDORS
from docc.gpu._trial import libraries
from docc.kernels import _gemm, _paths
from docc.kernels._modes import MODES, round_up
from docc.kernels._trial import checks
from docc_testing.fixtures import emulated  # noqa: F401

CUDA = VENDORS["cuda"]
WRAPPERS = """
typedef struct { docc_gemm p; docc_groups g; } both;
KERNEL(1) describe(both x) { describe_groups(&x.p, &x.g); }
KERNEL(1) gather(both x) { gather_rows(&x.p, &x.g); }
EXPORT_STRUCT(describe, both)
EXPORT_STRUCT(gather, both)
"""
MATRICES = ["input", "weight", "output"]
POINTERS = [*MATRICES, "sfa", "sfb", *(f"{name}_stride" for name in MATRICES)]


def launch(name, blocks, threads, argument):
    lines = Path(__file__).with_name("groups.h").read_text().splitlines(keepends=True)
    source = _core.portable_source() + "".join(x for x in lines if x[0] != "#") + WRAPPERS
    cuda, (context, module, kernel) = emulator.library(), (ctypes.c_void_p() for _ in range(3))
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == cuda.cuCtxPushCurrent_v2(context) == 0
    assert (
        cuda.cuModuleLoad(ctypes.byref(module), kernels.build(CUDA, "groups", source, "sm_100").encode()) == 0
    )
    assert cuda.cuModuleGetFunction(ctypes.byref(kernel), module, name.encode()) == 0
    arguments = ctypes.byref(ctypes.c_char_p(argument))
    assert cuda.cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, None, arguments, None) == 0
    drivers.get(CUDA).synchronize(0, 0)
    cuda.cuCtxPopCurrent_v2(None)


@pytest.fixture
def computed(monkeypatch):
    """Collects the rows of each group that would have gone to CUTLASS."""
    dense, found = _paths.Gpu.gemm, []

    def grouped(path, p):
        mode, is_masked = list(MODES.values())[p.mode], p.form == _gemm.MASKED
        arrays = {"begin": (p.groups, "i"), "end": (p.groups, "i"), "shapes": ((p.groups, 3), "i")}
        arrays |= dict.fromkeys(POINTERS, (p.groups, "l"))
        if mode.block and (not is_masked or p.sfa.group_rows % 128):
            rows = p.groups * round_up(p.m, 128) if is_masked else (p.m // 128 + p.groups) * 128
            arrays["scales"] = (mode.scale_shape(rows, p.k), "B")
        arrays = {
            name: docc.gpu.to_device(np.full(shape, -1).astype(kind))
            for name, (shape, kind) in arrays.items()
        }
        addresses = [each.__cuda_array_interface__["data"][0] for each in arrays.values()]
        argument = bytes(p) + np.array([*addresses, 0]).tobytes()
        launch("describe", 1, 64, argument)
        launch("gather", -(-p.m * (p.groups if is_masked else 1) // 8), 256, argument)
        g = {name: each.get().tolist() for name, each in arrays.items()}
        found.append([m for m, _, _ in g["shapes"]])
        for group, (m, n, k) in enumerate(g["shapes"]):
            q = _gemm.Gemm(_gemm.BATCHED, p.mode, 1, m, n, k, alpha=p.alpha)
            for name in MATRICES:
                bits = 16 if name == "output" else mode.bits
                setattr(q, name, (g[name][group], 0, g[f"{name}_stride"][group] * bits // 8))
            q.sfa.data, q.sfb.data = g["sfa"][group], g["sfb"][group]
            q.bias = p.bias and p.bias + 2 * group * p.bias_group_stride
            q.alphas = p.alphas and p.alphas + 4 * group * p.alpha_group_stride
            dense(path, q)

    monkeypatch.setattr(_paths.Gpu, "gemm", grouped)
    return found


@pytest.mark.parametrize("mode", MODES)
def test_contiguous(computed, mode):
    checks.contiguous(libraries.own("cuda"), mode, large=False)
    assert computed[0] == [0, 3, 131, 0, 20]
    assert computed[3] == [10, 0, 0, 5, 0]


@pytest.mark.parametrize("mode", MODES)
def test_masked(computed, mode):
    checks.masked(libraries.own("cuda"), mode, large=False)
    assert computed[0] == [3, 0, 70, 65]
    assert computed[-1] == [0, 5, 5, 0]
