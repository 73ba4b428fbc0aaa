"""`contraction_precision`, against exact arithmetic."""

import functools

import numpy as np
import pytest

import docc.gpu
from docc.python import CompileError, native
from docc_testing import compiled_whole, rng
from docc_testing.exact import exact_product
from docc_testing.fixtures import emulated  # noqa: F401

SETTINGS = {
    "openmp": {"target": "openmp"},
    "cuda": {"target": "cuda"},
    "rocm without a library": {"target": "rocm", "gpu.library_products": False},
}
OZAKI = ["ozaki", "ozaki1", "ozaki2"]


def product(a, b):
    return a @ b


@pytest.fixture(params=SETTINGS)
def compiled(request):
    return functools.partial(_compiled, request.param)


@functools.cache
def _compiled(setting, precision, function=product):
    return native(function, contraction_precision=precision, **SETTINGS[setting])


def operands(m=37, k=70, n=44, dtype=float, spread=0.0):
    r = rng()
    return [
        (r.standard_normal(s) * np.exp(spread * r.standard_normal(s))).astype(dtype) for s in ((m, k), (k, n))
    ]


def errors(got, a, b):
    """In units of the rounding error of the sum of magnitudes."""
    scale = np.abs(a).astype(float) @ np.abs(b) * np.finfo(a.dtype).epsneg
    return np.abs(got - exact_product(a, b)) / np.where(scale, scale, 1)


def quantized(a, b, bits):
    top = 2 ** (bits - 1) - 1
    units = [np.abs(x).max(axis, keepdims=True).astype(float) / top for x, axis in ((a, -1), (b, -2))]
    x, y = (
        np.rint(x * (1 / unit).astype(x.dtype)).astype(float) for x, unit in zip((a, b), units, strict=True)
    )
    return x @ y * units[0] * units[1]


@pytest.mark.parametrize(("bits", "dtype"), [(2, "f"), (5, "d"), (8, "f")])
def test_quantized_products_have_a_scale_for_each_row_and_column(compiled, bits, dtype):
    a, b = operands(dtype=dtype)
    a *= 10.0 ** np.c_[-18:19]
    got = compiled(f"int{bits}")(a, b)
    assert got.dtype == a.dtype
    np.testing.assert_allclose(got, quantized(a, b, bits), rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("precision", OZAKI)
@pytest.mark.parametrize("dtype", "df")
def test_ozaki_is_at_least_as_accurate_as_numpy(compiled, precision, dtype):
    for spread in (0, 0.5):
        a, b = operands(k=300, dtype=dtype, spread=spread)
        got, plain = errors(compiled(precision)(a, b), a, b), errors(a @ b, a, b)
        # A native product in its place would not be this much better.
        assert got.max() < plain.max() and got.mean() < 0.6 * plain.mean()


@pytest.mark.parametrize(
    ("method", "counts", "gain"), [("ozaki1", (2, 5), 2**24), ("ozaki2", (5, 11), 2**23)]
)
def test_each_slice_or_modulus_adds_bits(compiled, method, counts, gain):
    a, b = operands()
    coarse, fine = (errors(compiled(f"{method}:{count}")(a, b), a, b).mean() for count in counts)
    assert gain / 4 < coarse / fine < gain * 4


@pytest.mark.parametrize("precision", OZAKI)
def test_wide_exponent_ranges_stay_accurate(compiled, precision):
    a, b = operands()
    steps = 2.0 ** rng().integers(-300, 300, 70)
    cases = [
        operands(spread=4),
        operands(spread=40),
        (a * steps, b / steps[:, None]),
        (a * 1e300, b * 1e-305),
        (a * 1e-310, b * 1e100),
        (a * 1e-150, b * 1e-150),
        (np.triu(a), np.tril(b)),
        (np.eye(37, 70), b * steps[:, None]),
        (a * 0, b),
    ]
    for x, y in cases:
        got, plain = (errors(z, x, y).max() for z in (compiled(precision)(x, y), x @ y))
        assert got <= max(70**0.5, 1.5 * plain)


@pytest.mark.parametrize(("precision", "dtype"), [("int8", "f"), ("ozaki", "d"), ("ozaki1:5", "d")])
def test_nan_and_infinity_go_where_numpy_puts_them(compiled, precision, dtype):
    a, b = operands(dtype=dtype)
    a[3], b[5, 7] = 0, 0
    before = compiled(precision)(a, b)
    a[1, 2], a[30, 5], b[9, 40] = np.nan, np.inf, -np.inf
    with np.errstate(invalid="ignore"):
        want = a @ b
    np.testing.assert_array_equal(compiled(precision)(a, b), np.where(np.isfinite(want), before, want))


@pytest.mark.parametrize(("precision", "k"), [("int8", 140_001), ("ozaki2", 140_001), ("ozaki1", 30_001)])
def test_long_sums_do_not_overflow(precision, k):
    # Every slice of this number is near the end of its range.
    a, b = np.full((2, k), 1 + 127 / 255 / 32), np.full((k, 4), -1 - 127 / 255 / 32)
    for setting in ("openmp", "cuda")[: 1 + (precision != "ozaki2")]:
        np.testing.assert_allclose(_compiled(setting, precision)(a, b), a[0, 0] * b[0, 0] * k, rtol=1e-15)


def update(c, a, b):
    for i in range(c.shape[0]):
        for j in range(c.shape[1]):
            for k in range(a.shape[1]):
                c[i, j] += 0.5 * a[i, k] * b[k, j]


def test_loops_strides_and_accumulation(compiled):
    a, b = operands(m=40, k=66)
    for x, y in ((a[::-2, ::2], b[::2]), (np.asfortranarray(a), np.asfortranarray(b))):
        c = np.ones((len(x), 44), order="F")
        compiled("int4", update)(c, x, y)
        np.testing.assert_allclose(c, 1 + quantized(x, y, 4) / 2, atol=1e-13)


def layer(x, w, bias):
    return np.maximum(x @ w + bias, 0)


def test_stacks_epilogues_and_empty_sums(compiled):
    r = rng()
    for k in (20, 0):
        x, w, bias = r.standard_normal((3, 9, k)), r.standard_normal((3, k, 12)), r.standard_normal(12)
        want = np.maximum((quantized(x, w, 6) if k else x @ w) + bias, 0)
        np.testing.assert_allclose(compiled("int6", layer)(x, w, bias), want, atol=1e-13)


def test_complex_and_integer_products():
    a, b = operands()
    x, y = a + 1j * a[::-1], b - 1j * b[::-1]
    np.testing.assert_allclose(_compiled("openmp", "ozaki")(x, y), x @ y, atol=1e-13)
    x, y = (100 * a).astype(int), (100 * b).astype(int)
    np.testing.assert_array_equal(_compiled("openmp", "int2")(x, y), x @ y)


@pytest.mark.parametrize(("own", "callers"), [("native", "int4"), ("int4", "native")])
def test_a_callee_takes_its_callers_precision_unless_it_names_another(own, callers):
    def calling(callee):
        return native(lambda a, b: +callee(a, b), contraction_precision=callers)

    a, b = operands()
    want = native(product, contraction_precision=callers)(a, b)
    np.testing.assert_array_equal(calling(native(product))(a, b), want)
    with compiled_whole(), pytest.raises(CompileError, match="another contraction_precision"):
        calling(native(product, contraction_precision=own))(a, b)


def test_the_target_none_and_sizes_that_are_compiled_in():
    a, b = operands(3, 4, 3)
    got = native(product, contraction_precision="int3", symbolic_shapes=False)(a, b)
    np.testing.assert_allclose(got, quantized(a, b, 3), rtol=1e-14)


@pytest.mark.parametrize("target", ["cuda", "rocm"])
def test_a_gpu_gives_each_term_to_the_vendors_library(target):
    a, b = (docc.gpu.to_device(x, target) for x in operands())
    with docc.gpu.count() as counters:
        native(product, target=target, contraction_precision="ozaki2:7")(a, b)
    assert (counters.library_products, counters.launches, counters.synchronizations) == (7, 3, 0)


@pytest.mark.parametrize("value", ["int1", "int9", "ozaki1:0", "ozaki1:13", "ozaki2:21", "ozaki:3", 8, None])
def test_a_bad_value_lists_the_good_ones(value):
    with pytest.raises(ValueError, match=r"contraction_precision=.* 'int2' to 'int8'"):
        native(contraction_precision=value)


def test_a_small_product_in_loops_is_quantized_as_a_large_one_is():
    @native(target="sequential", contraction_precision="int2", symbolic_shapes=False)
    def loops(a, b):
        c = np.zeros((a.shape[0], b.shape[1]))
        for i in range(a.shape[0]):
            for j in range(b.shape[1]):
                for k in range(a.shape[1]):
                    c[i, j] += a[i, k] * b[k, j]
        return c

    a, b = operands(3, 4, 3)
    np.testing.assert_allclose(loops(a, b), quantized(a, b, 2))
