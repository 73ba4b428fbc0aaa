"""Floats and complex numbers in vectors, where the results are exact."""

import numpy as np
import pytest

from docc_testing import agree, compile_for, optimized, rng


def awkward(dtype):
    """Pairs of special values, of any magnitudes, and with quotients next to whole numbers."""
    info, random = np.finfo(dtype), rng()
    special = np.array(
        [0, info.smallest_subnormal, info.tiny, 0.1, 1, 3, 2**21, 2**50, info.max, np.inf, np.nan], dtype
    )
    x, y = (each.ravel() for each in np.meshgrid(*[np.concatenate([special, -special])] * 2))
    b = random.normal(size=3000).astype(dtype)
    near = (b * random.integers(-1000, 1000, 3000)).astype(dtype)
    with np.errstate(all="ignore"):
        wide = np.ldexp(
            random.normal(size=3000), random.integers(info.minexp - 20, info.maxexp, 3000)
        ).astype(dtype)
        tops = [x, near, np.nextafter(near, dtype(np.inf)), wide, wide * dtype(777.7)]
    return np.concatenate(tops), np.concatenate([y, b, b, b, wide])


def assert_same_bits(function, *arguments):
    with np.errstate(all="ignore"):
        wanted = function(*arguments)
    for got, want in zip(compile_for("openmp", function)(*arguments), wanted, strict=True):
        np.testing.assert_array_equal(got, want, strict=True)
        assert (np.signbit(got) == np.signbit(want))[want == want].all()


def one_by_one(x, y):
    out = np.empty((3, len(x)), x.dtype)
    for i in range(len(x)):
        if i < 0:
            break
        out[:, i] = x[i] // y[i], x[i] % y[i], np.fmod(x[i], y[i])
    return out[0], out[1], out[2]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_remainders_and_floored_quotients(dtype):
    x, y = awkward(dtype)
    assert_same_bits(lambda x, y: (x // y, x % y, np.fmod(x, y)), x, y)
    assert_same_bits(one_by_one, x, y)
    assert "vector" in optimized(lambda x: x % 1.5, x)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_frexp(dtype):
    assert_same_bits(lambda x: np.frexp(x[:]), awkward(dtype)[0])


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_numbers_whose_parts_have_one_formula(dtype):
    def f(z, w, out):
        out += z
        return z.copy(), z - w, z.conj(), -z + (1 + 2j), z.real * w, z.imag + 1j * z.real, z[::-1] + w

    z, w, out = rng().integers(-9, 9, (3, 77, 2)).astype(float).view(complex)[..., 0].astype(dtype)
    agree(f, z, w, out, exact=True)


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64])
def test_comparisons_of_any_length(dtype):
    x, y = rng().integers(0, 3, (2, 1000)).astype(dtype)
    agree(lambda x, y: x < y, x, y, then=[(x[1:n], y[: n - 1]) for n in (3, 16, 17, 40)])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("approximate", [False, True])
def test_functions_that_are_written_out_with_log1p(dtype, approximate):
    def f(x):
        return np.log1p(x), np.arcsinh(x), np.arccosh(x)

    near_one = 1 + np.exp(rng().uniform(-30, 3, 20000)) * rng(1).choice([-1, 1], 20000)
    x = np.concatenate([awkward(dtype)[0], near_one, near_one - 1, -near_one], dtype=dtype)
    with np.errstate(all="ignore"):
        wanted = [each.astype(dtype) for each in f(x.astype(np.longdouble))]
    for got, want in zip(compile_for("sequential", f, approximate_math=approximate)(x), wanted, strict=True):
        known = ~np.isnan(want)
        assert (np.isnan(got) != known).all() and (np.signbit(got) == np.signbit(want))[known].all()
        np.testing.assert_array_max_ulp(got[known], want[known], 3)


def test_the_columns_of_a_complex_matrix_are_summed_row_by_row():
    m = rng().random((40, 50)) + 1j * rng(1).random((40, 50))
    agree(lambda m: (m.sum(0), m.max(0), m.prod(0)), m)
    last = [x for x in optimized(lambda m: m.max(0), m, target="none").splitlines() if " for " in x][-1]
    assert "0 .. m_n1" in last
