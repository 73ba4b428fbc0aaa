import numpy as np

from docc_testing import agree

KEYS = np.array([-np.inf, -1, 0, 0.5, 1, 2, 2.5, 3, 4, np.inf, np.nan])


def test_searchsorted():
    def f(a, v):
        return (
            (np.searchsorted(a, v), a.searchsorted(v, side="right"), np.searchsorted(a, 1)),
            (np.searchsorted([1, 2, 3], v[:, None]), np.searchsorted(np.float32([0.1]), 0.1, "right")),
        )

    table = np.array([0, 1, 1, 1, 3, np.inf, np.nan, np.nan])
    agree(f, table, KEYS, then=[(table[:n], KEYS) for n in range(8)])


def test_digitize():
    def f(x, bins):
        return np.digitize(x, bins), np.digitize(x, bins, right=True), np.digitize(2, bins)

    tables = [3, 3, 1, 0], [1, 1], [0, 2, 1], [2, 1, 1, 2], [0, 2, np.nan], []
    cases = [(KEYS, np.array(each, float)) for each in tables]
    agree(f, KEYS, np.array([0.0, 1, 1, 3]), then=cases, raises=ValueError)


def test_interp():
    def f(x, xp, fp):
        return np.interp(x, xp, fp), np.interp(x, xp, fp, -1, right=np.nan), np.interp(1, [0, 4], [1, 2])

    tables = (
        ([0, 1, 1, 3], [1, 2, 5, 0]),
        ([0, 1, 2, 3], [np.inf, np.inf, 1, np.nan]),
        ([-np.inf, 1, np.inf], [1, 2, 3]),
        ([3, 1, 0], [1, 2, 3]),
        ([1], [2]),
        ([0, 1], [1, 2, 3]),
    )
    first, *others = [(KEYS, np.array(xp, float), np.array(fp, float)) for xp, fp in tables]
    agree(f, *first, then=others, raises=ValueError)
