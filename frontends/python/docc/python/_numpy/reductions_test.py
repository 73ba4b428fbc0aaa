import math

import numpy as np
import pytest

from docc_testing import TARGETS, agree, compile_for, rng
from docc_testing.expressions import same_errors, same_results


def sample(shape, dtype):
    values = rng().uniform(0.5, 3, (2, *shape))
    if np.dtype(dtype).kind == "c":
        return (values[0] + 1j * values[1]).astype(dtype)
    return values[0] > 1 if dtype == "?" else values[0].astype(dtype)


@pytest.mark.parametrize("dtype", "?beD")
def test_dtypes(dtype):
    same_results(
        """a.sum(); a.sum(0); a.prod(0); a.min(); a.max(0); a.any(1); a.all(); a.mean(); a.mean(0)
        a.var(1); a.std(); a.argmax(); a.argmin(0); a.cumsum(1); a.cumprod(0); np.nansum(a, 1)
        np.nanmean(a); np.nanvar(a, 1); np.nanmax(a, 0); np.average(a, 1, a[0] + True); np.linalg.norm(a)
        np.trace(a); np.logical_xor.reduce(a)""",
        a=sample((3, 19), dtype),
    )


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
def test_axes(axes):
    same_results(
        """a.sum((0, 2)); a.sum((1,), keepdims=True); a.sum(()); a.max((-1, 0), keepdims=True); a.min(1)
        a.mean((0, 1)); a.std(1, ddof=1); a.var((0, 2), keepdims=True); a.argmax(1)
        a.argmin(keepdims=True); a.argmax(); a.cumsum(); a.cumsum(1); np.maximum.accumulate(a)
        np.subtract.accumulate(a, 2); np.add.reduce(a); np.ptp(a, 1); a.sum(dtype="f4"); a.sum(1, int)
        a.mean(0, "f4"); a.sum(initial=5); a.max(1, initial=2); a[::-1, ::2].sum(0); a.sum(1, where=a > 1)
        a.min(0, where=a[0] > 1, initial=9); a.prod(2, initial=2, where=a < 1); np.sum(a[0, 0, 0])
        np.fmin.reduce(a, (0, 2)); np.bitwise_or.reduce(a.astype(int), None); np.sum([1, 2]); np.mean(3)
        a.var(dtype="f4")""",
        a=sample((4, 5, 6), "d").transpose(axes),
    )


def test_empty():
    same_results(
        """a.sum(); a.sum(0); a.prod(0); a.max(1); a.max(0, initial=1); a.any(); a.all(0); a.mean()
        a.var(0); a.argmax(1); a.cumsum(0); np.nansum(a); np.nanmean(a, 0); np.linalg.norm(a)
        np.linalg.norm(a, np.inf, 0); b.var(ddof=3); b[0].argmax(0); np.cumsum(b[1], 0)""",
        a=np.zeros((0, 3)),
        b=np.arange(2.0),
    )


def test_nan_and_infinity():
    a = sample((6, 41), "d")
    a[0, 40], a[1, 3], a[1, 20], a[2, 7], a[3, 5], a[3, 30], a[4] = (
        np.nan,
        np.nan,
        np.nan,
        np.inf,
        np.inf,
        -np.inf,
        np.nan,
    )
    same_results(
        """a.sum(1); a.max(1); a.min(0); a.max(); a.argmax(1); a.argmin(1); a.argmax(0); a.std(1)
        a.all(1); a.cumsum(1); np.nansum(a, 1); np.nanprod(a, 0); np.nanmin(a, 1); np.nanmax(a)
        np.nanargmax(a, 0); np.nanargmin(a); np.nanmean(a, 1, keepdims=True); np.nanstd(a, 1, ddof=1)
        np.nanvar(a[:2]); np.nancumsum(a, 0); np.nancumprod(a, 1); np.nanmean(a.astype("f4"), 0)
        np.nanstd(a[:2].astype("f4")); np.ptp(a, 1); np.linalg.norm(a, axis=1)""",
        a=a,
    )


def test_out():
    def f(a, n, out, whole):
        a.sum(0, out=out[0])
        np.mean(a, 0, out=out[1])
        np.cumsum(a[0], out=a[1])
        np.sum(n, 0, out=out[2])
        np.sum(a, 0, out=whole[0])
        np.argmax(a, 0, out=whole[1])
        return a.max(0, out=a[0])

    agree(f, sample((3, 5), "d"), np.full((3, 5), 100, "i1"), np.zeros((3, 5)), np.zeros((2, 5), int))


@pytest.mark.parametrize("target", TARGETS)
def test_long_sums_are_accurate(target):
    def f(a, b):
        return a.sum(), a.mean(), b.sum(), b.reshape(1000, -1).sum()

    a, b = np.full(3_000_001, 0.1, "f4"), np.full(3_000_000, 0.1)
    got = compile_for(target, f)(a, b)
    assert got[:2] == pytest.approx((3_000_001 * float(a[0]), a[0]), rel=3e-7)
    assert got[2:] == pytest.approx((math.fsum(b),) * 2, rel=2e-15)


def test_statistics():
    same_results(
        """np.average(a); np.average(a, weights=a); np.average(a, 0, a[:, 0], keepdims=True)
        np.average(v, 0, v); np.average(v.astype(int), weights=v.astype("f4")); np.average(a, 1, a)
        np.cov(a); np.cov(v); np.cov(v, a[0]); np.cov(a, rowvar=False, bias=True)
        np.cov(a, a[:1], ddof=2, dtype="f4"); np.cov(z); np.corrcoef(a); np.corrcoef(v, a[1])
        np.corrcoef(z); np.corrcoef(v); np.cov(a.T, v, False)""",
        a=sample((3, 7), "d"), v=np.arange(1.0, 8), z=sample((2, 5), "D"),
    )  # fmt: skip


def test_norms():
    same_results(
        """np.linalg.norm(v, 1); np.linalg.norm(v, 0); np.linalg.norm(v, 3); np.linalg.norm(v, -np.inf)
        np.linalg.norm(v, 2); np.linalg.norm(v, 0.5); np.linalg.norm(a, keepdims=True)
        np.linalg.norm(a, axis=1); np.linalg.norm(a[0], "fro"); np.linalg.norm(a[0], 1)
        np.linalg.norm(a, np.inf, (2, 0)); np.linalg.norm(a, -1, (0, 1), True); np.linalg.norm(3)""",
        a=sample((3, 4, 5), "F"),
        v=np.arange(-3, 9),
    )


def test_errors():
    same_errors(
        """e.max(); e.min(0); e.argmax(); a.sum(2); a.sum((0, 0)); a.max(where=a > 1)
        a.sum(0, out=a[0, :2]); np.ptp(e); np.nanargmax(a * np.nan); np.nanmin(e)
        np.average(a, weights=a * 0); np.average(a, weights=a[0]); a.cumsum(3); np.average(a, 0, a[0])
        np.linalg.norm(a[0], "fro"); np.linalg.norm(a[None], 1); np.cov(a[None]); a.sum(where=a)
        np.bitwise_or.reduce(a); np.nanmean(a, dtype=int); np.average(a, weights=a.T)""",
        a=np.ones((2, 3)),
        e=np.ones((0, 3)),
    )
