"""Functions that work in blocks, or stop early. The cases put the answer at each kind of border."""

import numpy as np
import pytest

from docc_testing import agree, compile_for, optimized, rng

PLACES = [0, 1, 15, 16, 31, 32, 33, 511, 512, 1023, 1024, 4095, 4096, 8999]


def marked(dtype, usual, special):
    """Arrays with `special` at one place and at the end, or nowhere."""
    cases = [(np.full(n, usual, dtype),) for n in (9000, 33, 32, 1)]
    for place in PLACES:
        x = np.full(9000, usual, dtype)
        x[[place, -1]] = special
        cases.append((x,))
    return cases


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32, np.complex128])
def test_the_first_extremum_is_found(dtype):
    first, *others = marked(dtype, 0, 1) + marked(dtype, 1, 0)
    agree(lambda x: (x.argmax(), x.argmin()), *first, then=others)


def test_the_first_nan_wins():
    cases = marked(np.float64, 1, np.nan)
    for (x,) in cases:
        x[len(x) // 2] = np.inf
    agree(lambda x: (x.argmax(), x.argmin()), *cases[0], then=cases[1:])


def test_extrema_of_rows_and_of_whole_matrices():
    def f(m):
        return m.argmax(1), m.argmin(1, keepdims=True), m.argmax(), m.T.argmin(), m[:, ::-2].argmax(1)

    first, *others = [
        (rng().integers(0, 50, shape).astype(np.float32),) for shape in [(5, 2500), (40, 9), (3, 33)]
    ]
    agree(f, *first, then=others)


@pytest.mark.parametrize("dtype", [bool, np.float64])
def test_any_and_all(dtype):
    first, *others = marked(dtype, 0, 1) + marked(dtype, 1, 0)
    agree(lambda x: (x.any(), x.all(), x[::-3].any()), *first, then=[*others, (np.zeros(0, dtype),)])


def test_any_and_all_along_axes():
    def f(m):
        return (
            m.any(),
            m.any(2),
            m.any((1, 2), keepdims=True),
            m.any(0),
            m.max(2),
            m.min(),
            m[:, :, :0].all(2),
        )

    m = rng().random((4, 5, 70)) < 0.01
    agree(f, m, then=[(~m,), (np.asfortranarray(m),)])
    agree(lambda m: m.max(1), m[:, 0], then=[(m[:, 0, :0],)], raises=ValueError)


def test_they_stop_early_unless_they_can_fuse():
    assert "exit" in optimized(lambda x: x.any(), np.zeros(99, bool))
    assert "exit" in optimized(lambda x: x.argmax(), np.zeros(99, bool))
    assert "exit" not in optimized(lambda x: (x > 0).any(), np.zeros(99))


@pytest.mark.parametrize("density", [0, 0.01, 0.5, 1])
def test_selections_of_any_density(density):
    def f(m, x):
        return np.flatnonzero(m), np.nonzero(m), x[m], x[0][m[0]]

    m, x = rng().random((7, 333)) < density, rng(1).random((7, 333))
    agree(f, m, x, then=[(m[:, ::2], x[:, ::2]), (m[:, :16].copy(), x[:, :16].copy())])


def test_keys_in_any_order():
    def f(knots, heights, keys):
        return (
            np.searchsorted(knots, keys),
            knots.searchsorted(keys, "right"),
            np.interp(keys, knots, heights),
        )

    knots = np.sort(rng().integers(0, 60, 40)).astype(float)
    keys = np.concatenate([np.arange(-3, 64, 0.05), np.arange(64.0, -3, -1), [np.nan, 5, np.inf, -np.inf]])
    heights = rng(1).random(40)
    others = [
        (knots, heights, rng().permutation(keys)),
        (knots[:1], heights[:1], keys),
        (knots, heights, keys[:0]),
    ]
    agree(f, knots, heights, keys, then=others)


@pytest.mark.parametrize("density", [0, 0.02, 0.5])
def test_products_of_bools(density):
    a, b = rng().random((2, 3, 50, 50)) < density
    agree(lambda a, b: (a @ b, a[0, 0] @ b[0], a[0] @ b[0, 0], a[0, 0] @ b[0, 0], a[0].T @ b[0].T), a, b)


def test_a_complex_vector_times_a_matrix():
    m = rng().integers(-9, 9, (21, 13, 2)).astype(float).view(complex)[..., 0]
    agree(
        lambda v, m: (v @ m, m.T @ v),
        m[:, 0].copy(),
        m,
        then=[(m[:0, 0], m[:0]), (m[:, 0], m[:, ::2])],
        exact=True,
    )


def test_extrema_that_skip_nan():
    m = np.where(rng().random((9, 70)) < 0.3, np.nan, rng(1).normal(size=(9, 70)))
    m[2], m[3], m[:, 5] = np.nan, -np.inf, np.nan
    agree(lambda m: (np.nanmax(m, 0), np.nanmax(m, 1), np.nanmin(m), np.fmin.reduce(m, 1, initial=-1.0)), m)


def test_counts_whose_total_wraps_write_nothing_out_of_bounds():
    repeat = compile_for("none", lambda x, counts: x.repeat(counts))
    assert repeat(np.arange(3), np.array([0, 6, 1])).tolist() == [1] * 6 + [2]
    with pytest.raises(ValueError, match="too big"):
        repeat(np.arange(3), np.array([2**63 - 1, 2**63 - 1, 5]))


def test_vecdot_of_bools_and_a_flat_item():
    m = rng().random((5, 70)) < 0.1
    agree(lambda m, k: (np.vecdot(m, m[0]), np.vecdot(m[1], m[2]), m.T.item(k)), m, 77, then=[(m, -350)])
    agree(lambda m, k: m.item(k), m, 350, raises=IndexError)


def test_interp_gives_a_knots_own_height():
    interp = compile_for("none", lambda x, xp, fp: np.interp(x, xp, fp) * 1)
    assert np.signbit(interp(np.zeros(20), np.array([0, 1.0]), np.array([-0.0, 1]))).all()
