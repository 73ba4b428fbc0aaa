import numpy as np
import pytest

from docc_testing import agree, compile_for, rng


def test_bincount():
    def f(x, w, n):
        return np.bincount(x), np.bincount(x, w, n), np.bincount(x > 1), np.bincount(x[w > 9], w[w > 9], 2)

    x, w = np.array([3, 0, 3, 1], np.int32), np.arange(4)
    cases = [(x, w, 9), (x, w + 8, 0), (x - 1, w, 0), (x, w, -1)]
    agree(f, x, w, 2, then=cases, raises=ValueError)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_values_on_edges(dtype):
    def f(a, n, low, high):
        return np.histogram(a, n), np.histogram(a, n, (low, high))

    def case(seed):
        low, high = sorted(rng(seed).normal(size=2).tolist())
        own = np.linspace(dtype(low), dtype(high), seed + 9)
        edges = np.concatenate([own, np.linspace(low, high, seed + 9).astype(dtype)])
        a = np.concatenate([edges, np.nextafter(edges, 9), np.nextafter(edges, -9)])
        return a.clip(own[0], own[-1]), seed + 8, low, high

    agree(f, *case(0), then=[case(seed) for seed in range(1, 40)], exact=True)


def test_weights_and_density():
    def f(a, w, k):
        return (
            np.histogram(a, weights=w),
            np.histogram(a, 4, range=[0.2, 0.7], density=True),
            np.histogram(k, bins=3, weights=k),
            np.histogram(a[a > 2], 2),
            np.histogram(a * 0, 3),
        )

    a = rng().random((6, 7))
    agree(f, a, rng(1).random((6, 7), np.float32), np.int8([-100, 0, 100, 27]))


def test_given_edges():
    def f(a, w, edges):
        return (
            np.histogram(a, edges),
            np.histogram(a, edges, weights=w),
            np.histogram(a, [0, 1, 3], density=True),
        )

    a, w = np.array([-1, 0, 0.5, 1, 2, 3, 4, np.nan]), np.arange(8.0)
    cases = [
        (a, w, np.array(edges, float)) for edges in ([0, 3, 3], [1], [], [0, 2, 1], [-np.inf, 0, np.inf])
    ]
    edges = np.array([0.0, 1, 1, 3])
    agree(f, a, w, edges, then=[*cases, (a, np.where(w == 2, np.nan, w), edges)], raises=ValueError)


def test_bad_bins():
    def f(a, n, high):
        return np.histogram(a, n), np.histogram(a, 50, (1.0, high))

    a = np.arange(3.0)
    cases = [(a, 0, 2.0), (a * np.nan, 2, 2.0), (a, 2, 0.0), (a, 2, np.inf), (a, 2, 1 + 1e-15)]
    agree(f, a, 2, 2.0, then=cases, raises=ValueError)


def test_large_data_is_counted_in_parts():
    def f(a, k):
        return np.histogram(a, 20, weights=a), np.bincount(k), np.histogram(a[0, 0], 2)

    agree(f, rng().random((7, 20_011)), rng().integers(0, 50, 100_003))


def test_counts_own_their_memory():
    assert compile_for("none", lambda n: np.bincount(n[:]))(np.arange(9)).flags.owndata
