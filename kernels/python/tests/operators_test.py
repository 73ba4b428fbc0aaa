"""Every operator and mode against float64, on every path that this machine has."""

import numpy as np
import pytest
import torch

import docc.gpu
from docc import kernels
from docc._target import cpu
from docc.gpu._trial import libraries
from docc.kernels._modes import MODES
from docc.kernels._trial import checks, reference
from docc_testing.fixtures import emulated  # noqa: F401

every_check = pytest.mark.parametrize(
    ("check", "mode"), checks.CHECKS, ids=lambda x: getattr(x, "__name__", x)
)
LEVELS = cpu.LEVELS[: cpu.LEVELS.index(cpu.host().level) + 1]


@every_check
@pytest.mark.parametrize("level", LEVELS)
def test_on_the_cpu(check, mode, level, monkeypatch):
    monkeypatch.setenv("DOCC_CPU_LEVEL", level)
    check(libraries.numpy(""), mode, large=level == LEVELS[-1])


@every_check
def test_tensors_on_the_cpu(check, mode):
    check(checks.tensors("cpu"), mode, large=False)


@every_check
@pytest.mark.parametrize("target", ["cuda", "rocm"])
def test_on_the_emulator(check, mode, target):
    check(libraries.own(target), mode, large=False)


@every_check
def test_on_a_card(check, mode, monkeypatch):
    """With docc-ng-cuda-kernels installed, this is the CUTLASS path on Hopper and Blackwell."""
    monkeypatch.delenv("DOCC_GPU_EMULATE")
    for target in ("cuda", "rocm"):
        try:
            library = libraries.own(target)
        except RuntimeError:
            continue
        return check(library, mode, large=True)
    pytest.skip("no GPU")


@pytest.fixture(params=["cpu", "cuda"])
def library(request):
    return libraries.numpy("") if request.param == "cpu" else libraries.own("cuda")


@pytest.mark.parametrize("mode", MODES)
def test_views_of_wider_arrays(library, mode):
    a, b = checks.operand(library, mode, 9, 64), checks.operand(library, mode, 16, 64)
    wide = [library.upload(np.tile(library.download(x.values), 3)) for x in (a, b)]
    length, output = a.values.shape[1], library.upload(np.zeros((11, 40), np.uint16))
    kernels.dense_gemm(
        *(x[:, length:-length] for x in wide), a.scales, b.scales, output[1:-1, 8:24], mode=mode
    )
    got = library.download(output).copy()
    checks.assert_products(got[1:-1, 8:24], a.exact, b.exact[None], np.zeros(9), 0, 1)
    got[1:-1, 8:24] = 0
    assert not got.any()


@pytest.mark.parametrize("mode", list(MODES)[1:])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_not_finite_spoils_its_row_alone(library, mode, bad):
    x = np.ones((3, 64), np.float32)
    x[1, 40] = bad
    (a, sfa), b = kernels.group_wise_quant(library.upload(x), mode), checks.operand(library, mode, 8, 64)
    output = kernels.dense_gemm(
        a, b.values, sfa, b.scales, library.upload(np.zeros((3, 8), np.uint16)), mode=mode
    )
    assert np.isnan(reference.from_bf16(library.download(output))).sum(1).tolist() == [0, 8, 0]


def test_swiglu_of_extreme_gates(library):
    gates = np.float32([-3e38, -200, -100, -87, -20, -1e-20, 0, 1e-20, 0.3, 20, 100, 3e30])
    x = np.repeat(np.c_[gates, np.ones_like(gates)], 32, 1)
    got = reference.dequantized(
        *library.here(kernels.fused_swiglu_quant(library.upload(x), "w8a8-mxfp8")), "w8a8-mxfp8"
    )
    want = torch.nn.functional.silu(torch.tensor(gates, dtype=torch.float64)).numpy()
    np.testing.assert_allclose(got[:, 0], want, rtol=1 / 16, atol=1e-40, equal_nan=False)


def test_a_gpu_call_is_one_launch_without_waiting():
    library = libraries.own("cuda")
    a, b = checks.operand(library, "w4a4-nvfp4", 4, 32), checks.operand(library, "w4a4-nvfp4", 2, 8, 32)
    ids, output = library.there((np.int32([0, 0, 1, 1]), np.zeros((4, 8), np.uint16)))
    with docc.gpu.count() as counters:
        kernels.group_contiguous_gemm(a.values, b.values, a.scales, b.scales, ids, output, mode="w4a4-nvfp4")
    assert (counters.launches, counters.synchronizations, counters.copies_to_host) == (1, 0, 0)
