"""The conversions against ml_dtypes, on every code and at every rounding boundary."""

import ml_dtypes
import numpy as np
import pytest

from docc import kernels
from docc._target import cpu
from docc.gpu._trial import libraries
from docc.kernels._modes import MODES
from docc.kernels._trial import reference
from docc_testing.fixtures import emulated  # noqa: F401

E4M3, E2M1, E8M0 = ml_dtypes.float8_e4m3fn, ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e8m0fnu
TYPES = {"w8a8-mxfp8": (E4M3, E8M0), "w4a4-mxfp4": (E2M1, E8M0), "w4a4-nvfp4": (E2M1, E4M3)}
every_mode = pytest.mark.parametrize("mode", TYPES)


@pytest.fixture(params=[*cpu.LEVELS[: cpu.LEVELS.index(cpu.host().level) + 1], "cuda"])
def library(request, monkeypatch):
    if request.param == "cuda":
        return libraries.own("cuda")
    monkeypatch.setenv("DOCC_CPU_LEVEL", request.param)
    return libraries.numpy("")


def every_code(dtype):
    return np.arange(16 if dtype is E2M1 else 256, dtype=np.uint8)


def boundaries(dtype):
    """Each number of the type and each midpoint, with their neighbours in float32."""
    numbers = np.unique(every_code(dtype).view(dtype).astype(np.float32))
    numbers = numbers[np.isfinite(numbers)]
    points = np.r_[numbers, np.float32(-0.0), (numbers[1:] + numbers[:-1]) / 2]
    near = np.r_[points, np.nextafter(points, np.inf), np.nextafter(points, -np.inf)]
    return near[abs(near) <= numbers[-1]]


def multiply(library, mode, codes, scale_codes):
    """What each pair of a value and a scale is worth, as the product with a one tells."""
    dtype, scale_dtype = TYPES[mode]
    one, unit = (np.ones((), each).view(np.uint8) for each in (dtype, scale_dtype))
    a, b = (np.zeros((rows, 4 * MODES[mode].bits), np.uint8) for rows in (len(codes), 8))
    a[:, 0], b[:, 0] = codes, one
    sfa, sfb = (np.full(MODES[mode].scale_shape(len(x), 32), unit) for x in (a, b))
    sfa.flat[reference.unswizzled(np.arange(sfa.size).reshape(sfa.shape))[: len(a), 0]] = scale_codes
    output = kernels.dense_gemm(*library.there((a, b, sfa, sfb, np.zeros((len(a), 8), np.uint16))), mode=mode)
    return reference.from_bf16(library.download(output))[:, 0]


@every_mode
def test_every_value_and_scale_decodes(library, mode):
    dtype, scale_dtype = TYPES[mode]
    one, unit = (np.ones((), each).view(np.uint8) for each in (dtype, scale_dtype))
    codes = every_code(dtype)
    np.testing.assert_array_equal(multiply(library, mode, codes, unit), codes.view(dtype).astype(float))
    # The bf16 instructions take the subnormal 2^-127 for zero.
    scales = every_code(scale_dtype)[cpu.multiplies_bfloat16() : 128 if scale_dtype is E4M3 else 256]
    got = multiply(library, mode, np.full_like(scales, one), scales)
    np.testing.assert_array_equal(got, scales.view(scale_dtype).astype(float))


@every_mode
def test_values_round_at_every_boundary(library, mode):
    dtype = TYPES[mode][0]
    points = boundaries(dtype)
    x = np.full((len(points), 32), points.max())  # Which makes each scale 1.
    x[:, 0] = x[:, 17] = points
    values, _ = library.here(kernels.group_wise_quant(library.upload(x), mode))
    np.testing.assert_array_equal(reference.unpacked(values, mode), x.astype(dtype).view(np.uint8))


def scales_of(library, greatest, mode):
    x = np.zeros((len(greatest), 32), np.float32)
    x[:, 3] = greatest
    return reference.unswizzled(library.download(kernels.group_wise_quant(library.upload(x), mode)[1]))[
        : len(x), 0
    ]


def test_nvfp4_scales_round_at_every_boundary_and_saturate(library):
    greatest = np.r_[boundaries(E4M3), np.float32([464, 1e30])] * 6
    want = np.minimum(abs(greatest) / 6, 448).astype(E4M3).view(np.uint8)
    np.testing.assert_array_equal(scales_of(library, greatest, "w4a4-nvfp4"), want)


@pytest.mark.parametrize("mode", ["w8a8-mxfp8", "w4a4-mxfp4"])
def test_a_power_of_two_is_the_least_that_does_not_saturate(library, mode):
    most = float(ml_dtypes.finfo(TYPES[mode][0]).max)
    codes = np.arange(int(np.log2(np.finfo(np.float32).max / most)) + 128)
    edges = np.float32(most * 2.0 ** (codes - 127))
    np.testing.assert_array_equal(scales_of(library, -edges, mode), codes)
    np.testing.assert_array_equal(scales_of(library, np.nextafter(edges, np.inf), mode), codes + 1)
    np.testing.assert_array_equal(scales_of(library, np.float32([0, 1e-45]), mode), 0)


def test_every_float16_is_read(library):
    x = np.arange(1 << 16, dtype=np.uint16).view(np.float16).reshape(-1, 32)
    got, want = (
        library.here(kernels.group_wise_quant(library.upload(y), "w8a8-mxfp8")) for y in (x, x.astype("f"))
    )
    np.testing.assert_equal(got, want)


def test_the_output_rounds_to_even(library):
    a, b = np.zeros((256, 8), np.float32), np.zeros((8, 8), np.float32)
    a[:, 0], a[:, 1], b[:, 0] = 1 + np.arange(256) % 128 / 128, 2.0**-8, 1
    b[:, 1] = [0, 0.5, 127 / 128, 1, 129 / 128, -1, -0.5, 3]
    operands = (*map(reference.truncated_to_bf16, (a, b)), None, None, np.zeros((256, 8), np.uint16))
    got = library.download(kernels.dense_gemm(*library.there(operands), mode="bf16"))
    np.testing.assert_array_equal(got, (a @ b.T).astype(ml_dtypes.bfloat16).view(np.uint16))


def test_arrays_of_ml_dtypes():
    x = np.ones((8, 32), ml_dtypes.bfloat16)
    values, scales = kernels.group_wise_quant(x, "w8a8-mxfp8")
    output = np.zeros((8, 8), ml_dtypes.bfloat16)
    kernels.dense_gemm(values.view(E4M3), values, scales.view(E8M0), scales, output, mode="w8a8-mxfp8")
    assert (output == 32).all()
