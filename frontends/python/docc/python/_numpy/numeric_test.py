import numpy as np
import pytest

from docc_testing import agree, rng
from docc_testing.expressions import same_errors, same_results

SPECIAL = np.array([0, -0.0, 0.5, 1.5, -2.5, 1.005, 123.456, -1e-9, 1e-9, 1234.5, np.inf, -np.inf, np.nan])


def sample(dtype):
    if np.dtype(dtype).kind == "c":
        return np.array([complex(x, y) for x, y in zip(SPECIAL, np.roll(SPECIAL, 5), strict=True)], dtype)
    return (SPECIAL if np.dtype(dtype).kind == "f" else np.arange(-25, 40, 5)).astype(dtype)


@pytest.mark.parametrize("dtype", "bedD")
def test_elementwise(dtype):
    same_results(
        """np.round(a); a.round(2); np.around(a, -1); np.round(a[6], 1); np.isclose(a, a[::-1])
        np.isclose(a, 0); np.isclose(a, a, equal_nan=True); np.isclose(1.5, a, 0.5, 1)
        np.isclose(a[2], 0.5); np.allclose(a, a); np.allclose(a[:9], a[:9] + 1e-9); np.array_equal(a, a)
        np.array_equal(a, a, True); np.array_equal(a, a[1:]); np.array_equal(a, a[None]); np.nan_to_num(a)
        np.nan_to_num(a, nan=1, posinf=2, neginf=-3); np.nan_to_num(a[-1]); np.angle(a)
        np.angle(a[4], True); np.sinc(a[:6] / 3); np.isposinf(a.real); np.isneginf(a.real); np.fix(a.real)""",
        a=sample(dtype),
    )


def test_rounding_is_exact():
    def f(a, b, x):
        np.nan_to_num(b, copy=False)
        return np.round(a, 3), a.astype("f4").round(2), np.round(x, 1), np.round(a, -2), b.round(1, out=b)

    agree(f, rng().normal(size=999) * 100, SPECIAL, 0.25, exact=True)


@pytest.mark.parametrize("dtype", "Bf")
def test_calculus(dtype):
    same_results(
        """np.diff(a); np.diff(a, 2, 0); np.diff(a, 0); np.diff(v, prepend=0)
        np.diff(a, axis=0, append=a[:1]); np.diff(a > 4); np.diff(v[:2], 3); np.diff(a.T); np.gradient(v)
        np.gradient(a); np.gradient(a.T, h, 2, edge_order=2); np.gradient(a, h, axis=1); np.trapezoid(v)
        np.trapezoid(a, v); np.trapezoid(a, dx=h, axis=0); np.trapezoid(a, a); np.polyval(v[:3], a)
        np.polyval([1, -2, 3], h); np.polyval([h, 1], v)""",
        a=rng().uniform(0, 9, (4, 7)).astype(dtype), v=rng(1).uniform(0, 9, 7).astype(dtype), h=0.3,
    )  # fmt: skip


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_convolutions(mode):
    def f(a, v, mode):
        return np.convolve(a, v, mode), np.correlate(a, v, mode)

    x = rng().random(40)
    sizes = [(9, 4), (4, 9), (3, 8), (6, 6), (5, 1), (40, 19)]
    agree(f, x, x[:5].copy(), mode, then=[(x[:n].copy(), x[-m:].copy(), mode) for n, m in sizes])


def test_errors():
    same_errors(
        """np.diff(v, -1); np.diff(v[0]); np.gradient(v[:1]); np.gradient(v[:2], edge_order=2)
        np.gradient(v, 1, 2); np.isclose(v, v[:2]); np.round(v, 1.5); np.trapezoid(v, v[:3])
        np.isposinf(v * 1j)""",
        v=np.ones(5),
    )
