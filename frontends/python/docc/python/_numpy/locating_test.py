import numpy as np

from docc_testing import agree, rng


def test_nonzero():
    def f(a):
        return (
            (np.nonzero(a), a[0].nonzero(), np.where(a.T > 0), np.flatnonzero(a.T), a[np.nonzero(a)]),
            (
                np.argwhere(a),
                np.argwhere(a[0, 0]),
                np.count_nonzero(a),
                np.count_nonzero(a, 1, keepdims=True),
            ),
        )

    a = rng().choice([0.0, -0.0, 1.0, np.nan], (4, 5))
    agree(f, a, then=[(np.zeros((4, 5)),), (np.ones((4, 5)),)])


def test_index_makers():
    def f(a, n, k):
        a[np.diag_indices(2)] = 0
        return (
            (np.triu_indices(n, k), np.tril_indices(n, k, 3), a[np.triu_indices_from(a, 1)]),
            (np.diag_indices_from(a[:, :4]), a[np.ix_([0, 2], a[0] > 0.5)], np.ix_([], [1])),
        )

    a = rng().random((4, 5))
    agree(f, a, 4, 1, then=[(a, 4, -1), (a, 0, 0), (a, 5, 9), (a, 5, -9)])


def test_unravel_index():
    def f(a, i):
        return np.unravel_index(a.argmax(), a.shape), np.unravel_index(i, a.shape, order="F")

    a = rng().random((2, 3, 4))
    agree(
        f, a, np.array([0, 23, 7]), then=[(a, np.array([0, 24])), (a, np.array([0, -1]))], raises=ValueError
    )
