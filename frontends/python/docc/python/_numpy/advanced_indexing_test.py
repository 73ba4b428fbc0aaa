import numpy as np
import pytest

from docc_testing import agree, compile_for, optimized, rng

CUBE = np.arange(60.0).reshape(3, 4, 5)
PAIR = np.array([2, -1])


def test_placement_of_picked_axes():
    def f(a, i, m):
        return (
            (a[i], a[:, i], a[..., i], a[i, :, i], a[:, i, i], a[1, :, i], a[:, 1, i], a[:, i, None, i]),
            (
                a[:, i, ..., i],
                a[i[:, None], i],
                a[None, [0, 1], ::-2],
                a[(0, 1),],
                a[[]],
                a[range(len(i)), i],
            ),
            (a[:, m], a[0, m], a[:, m[:, 0], 1], a[1, :, m[0]], a[a > 7], a[[True, False, True], i]),
        )

    agree(f, CUBE, PAIR, CUBE[0] % 3 == 0)


def test_layout_is_numpys():
    def f(a, i, m):
        return a[:, i], a[:, m], a.T[i], a[i, :, i]

    arguments = CUBE, PAIR, CUBE[0] % 3 == 0
    assert [x.strides for x in compile_for("none", f)(*arguments)] == [x.strides for x in f(*arguments)]


def test_single_bools_and_0d_arrays():
    def f(a, k, flag, x):
        row = a[k]
        row[...] = 0
        a[k, 0] = -1
        a[flag, 2] = 5
        x[x < 0] = 3
        return row, a[k, k, k], a[flag], a[:, flag, [1]], a[True], a[False, 0], x[flag]

    agree(f, CUBE, np.array(1), True, np.array(-2.0), then=[(CUBE, np.array(-1), False, np.array(2.0))])


def test_writes():
    def f(a, i, m):
        a[i] += 1
        a[:, i] = a[:, :2] * 2
        a[i, :, i] = np.arange(4)
        a[[0, 0, 1], 1, [2, 2, 3]] = [7, 8, 9]
        a[[1, 1, 1]] *= 2
        a[:, m] = -a[:, m]
        a[0, m[:, 0]] = np.arange(5)
        a[1, :, m[0]] = np.ones((1, 1, 4))
        a[a > 100] = [0.5]

    agree(f, CUBE, PAIR, CUBE[0] % 3 == 0, targets=("none", "openmp"))


def test_masked_expressions():
    def f(a, b, m):
        kept = a[m]
        a[m] = np.sqrt(a[m]) + b[m]
        a[~m] -= b[~m]
        b[m] = a[m] * np.arange(m.sum())
        b[m] = b[m][::-1]
        a[m] = a[::-1][m]
        b[b > 3] = b[b > 3] / 2
        return kept, a[m].sum(), (a[m] * b[m]).sum(), b[m][b[m] > 1], a[m].size

    a, b = rng().random((2, 7, 9))
    agree(f, a, b, a > 0.5, then=[(a, b, a > 2), (a, b, a < 2), (a.T, b.T, (a > 0.5).T)])


def test_mask_that_changes_within_a_statement():
    def flip(m):
        m[:] = m[::-1].copy()
        return 1

    def f(a, m):
        a[m] = a[m] + flip(m)
        return a[m] * flip(m) + a[m]

    agree(f, np.arange(5.0), np.array([True, True, False, True, False]))


def test_unselected_elements_raise_nothing():
    def f(a, n):
        m = n >= 0
        a[m] = a[m] ** n[m]
        return (a[m] ** n[m]).sum()

    agree(f, np.arange(4), np.array([2, -1, 3, -2]))


def test_masked_update_compacts_nothing():
    def f(a, b, m):
        a[m] = a[m] * b[m]
        a[a < 0] = 0

    assert "alloc kept" not in optimized(f, np.ones(9), np.ones(9), np.ones(9, bool))


def test_overlap():
    def f(k, a, m):
        a[k] = a[:4]
        a[k] = a[k[::-1]]
        k[k] = k[::-1]
        a[m] = a[:4]
        m[m[::-1]] = False
        m[m] = ~m[m]

    agree(f, np.array([1, 2, 3, 0]), np.arange(6.0), np.array([0, 1, 1, 0, 1, 1], bool))


def test_dtypes():
    def f(z, small, i, u, wide):
        z[i] = z[u] * 1j
        z[z.real < 0] = 2
        small[i] = wide
        small[u] = z.real[:2]
        return z[z.imag > 0], small[u], small[small > 0]

    agree(
        f,
        np.arange(300) * (1 + 1j),
        np.zeros(300, np.int8),
        np.int8([-100, 5]),
        np.uint8([7, 200]),
        np.int64(300),
    )


def test_in_loops():
    def f(starts, columns, entries, x):
        y = np.zeros(len(starts) - 1)
        for row in range(len(y)):
            low, high = starts[row], starts[row + 1]
            y[row] = (entries[low:high] * x[columns[low:high]]).sum() + x[x > row / 4].sum()
        while x.size > 1:
            x = x[x > x.mean()]
        return y, x

    starts, columns = np.array([0, 2, 2, 5]), np.array([0, 3, 1, 2, -1])
    agree(f, starts, columns, rng().random(5), rng(1).random(6), targets=("none", "openmp"))


def test_unused_gather_is_checked():
    def f(a, i):
        a[i]

    cases = [(np.ones(3), np.array(i)) for i in ([0, 3], [-4, 0], [-3, 2], [-(2**63), 0])]
    agree(f, np.ones(0), np.zeros(0, int), then=cases, raises=IndexError)


def test_indices_are_checked_before_any_write():
    def f(a, i):
        a[i] = 1

    a = np.zeros(3)
    with pytest.raises(IndexError, match="index 3 is out of bounds for axis 0 with size 3"):
        compile_for("openmp", f)(a, np.array([0, 1, 3]))
    assert not a.any()


def test_misuse():
    def f(case, a, i, m, v):
        if case == 0:
            a[m] = 0
        if case == 1:
            a[i, i[:2]] = 0
        if case == 2:
            a[i] = v
        if case == 3:
            a[a > 0] = a
        if case == 4:
            a[v] = 0
        if case == 5:
            a[a > 2] = v
        if case == 6:
            a[i, i, i] = 0
        if case == 7:
            a[m[:0]] = a[i[:0], [9]].sum()

    rest = np.arange(9.0).reshape(3, 3), np.arange(3), np.ones(2, bool), np.ones(2)
    agree(f, 0, *rest, then=[(case, *rest) for case in range(1, 8)], raises=Exception)
