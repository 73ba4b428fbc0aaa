"""Time tiles, strips, wavefronts and transposes fire on two spellings, and not where they are illegal."""

import re

import numpy as np
import pytest

from docc.python import native
from docc_testing import TARGETS, agree, fires, optimized, rng

A, B, C = rng().random((3, 61, 43))
X, Y = rng().random((2, 999))


def two_sweeps(a, b, steps):
    for _ in range(steps):
        b[1:-1, 1:-1] = 0.25 * (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:])
        a[1:-1, 1:-1] = 0.25 * (b[:-2, 1:-1] + b[2:, 1:-1] + b[1:-1, :-2] + b[1:-1, 2:])


def staggered_loops(a, b, steps):
    for t in range(steps):
        a[0] = t
        for i in range(1, a.shape[0]):
            for j in range(a.shape[1]):
                a[i, j] -= 0.5 * (b[i, j] - b[i - 1, j])
        b[:-1] -= 0.5 * (a[1:] - a[:-1])
        b[-1] = b[-2]


def in_place(a, b, steps):
    for _ in range(steps):
        a[2:-2] += 0.1 * (a[4:] + a[:-4] - 2 * a[2:-2]) * b[2:-2]


def swapped(a, b, steps):
    for _ in range(steps):
        b[1:-1] = 0.5 * (a[2:] + a[:-2])
        a, b = b, a
    return a


def leapfrog(a, b, steps):
    for _ in range(steps):
        new = a.copy()
        new[1:-1] = a[2:] + a[:-2] - b[1:-1]
        a, b = new, a
    b[0] += 1
    return a, b


@pytest.mark.parametrize("function", [two_sweeps, staggered_loops, in_place, swapped, leapfrog])
def test_time_loops_are_tiled(function):
    calls = [(A, B, steps) for steps in (0, 1, 2)] + [(A[:5].copy(), B[:5].copy(), 4)]
    assert fires("time-tiles", function, A, B, 11, then=calls)


def test_a_ring_of_buffers_waits_for_as_many_steps_as_it_has_buffers():
    def renewed(a, steps):
        for _ in range(steps):
            new = a.copy()
            new[1:-1] += a[2:]
            a = new
        return a

    assert fires("time-tiles", renewed, A, 9, then=[(A, steps) for steps in (0, 1, 2, 3)])
    assert "if 2 <= " in optimized(renewed, rng().random((3000, 3000)), 9)


def test_a_line_is_tiled_in_time_on_one_core():
    assert fires("time-tiles", swapped, X, Y, 37, then=[(X, Y, 4)])
    agree(swapped, X, Y, 37, targets=["sequential"], exact=True)


def periodic(a, b, steps):
    for _ in range(steps):
        b[1:] = a[:-1] * 0.5
        b[0] = a[-1]
        a[:] = b + 1


def normalized(a, b, steps):
    for _ in range(steps):
        b[1:-1] = a[2:] + a[:-2]
        a[:] = b / b.sum()


@pytest.mark.parametrize("function", [periodic, normalized])
def test_a_step_that_needs_distant_rows_is_not_tiled(function):
    assert not fires("time-tiles", function, A, B, 5)


def test_overlapping_arrays_are_not_tiled_in_time():
    assert not fires("time-tiles", two_sweeps, A[1:], A[:-1], 5)


def test_tiling_can_be_turned_off():
    assert "fixed" not in optimized(two_sweeps, A, B, 9, **{"tiling.enabled": False})


def test_tiles_follow_the_category():
    assert optimized(two_sweeps, A, B, 9, category="edge") != optimized(two_sweeps, A, B, 9)


def smoothed_roots(a, out):
    root = np.sqrt(np.exp(a))
    across = np.log(root[2:] + root[1:-1] + root[:-2])
    out[2:-1] = across[1:] - across[:-1]


def roots_in_loops(a, out):
    root = np.zeros_like(a)
    for i in range(1, a.shape[0]):
        for j in range(a.shape[1]):
            root[i, j] = np.sqrt(a[i - 1, j])
    total = 0.0
    for i in range(1, a.shape[0] - 1):
        for j in range(a.shape[1]):
            total += root[i - 1, j] * root[i + 1, j]
    return total


@pytest.mark.parametrize("function", [smoothed_roots, roots_in_loops])
def test_temporaries_between_stages_shrink_to_strips(function):
    assert fires("strips", function, A, B, then=[(A[:4].copy(), B[:4].copy())])
    assert all(
        shape.startswith("rows") for shape in re.findall(r"alloc \w+: f64\[(.+)\]", optimized(function, A, B))
    )


def test_a_stage_whose_input_is_overwritten_is_not_computed_twice():
    def differences(a, out):
        root = np.sqrt(np.exp(a))
        out[1:] = root[1:] - root[:-1]

    assert fires("strips", differences, A, B)
    assert not fires("strips", differences, A, A)


def gauss_seidel(a, b):
    for i in range(1, a.shape[0] - 1):
        for j in range(1, a.shape[1] - 1):
            a[i, j] = (a[i - 1, j + 1] + a[i, j - 1] + a[i + 1, j] + b[i, j]) / 4.1


def alignment(a, b):
    best = 0.0
    for i in range(1, a.shape[0]):
        a[i, 0] = -i
        for j in range(1, a.shape[1]):
            a[i, j] = max(a[i - 1, j - 1] + b[i, j], a[i - 1, j] - 0.3, a[i, j - 1] - 0.3)
            best = max(best, a[i, j])
    return best


def row_then_recurrence(a, n):
    for i in range(1, a.shape[0] - 1):
        a[i, 1:-1] += a[i - 1, 2:] + a[i, 2:]
        for j in range(1, n - 1):
            a[i, j] = (a[i, j] + a[i, j - 1]) / 4.1


@pytest.mark.parametrize(
    ("function", "other"), [(gauss_seidel, B), (alignment, B), (row_then_recurrence, 43)]
)
def test_sweeps_become_wavefronts(function, other):
    assert fires("wavefronts", function, A, other, exact=True)


def test_wavefronts_of_full_size_give_the_same_bits():
    a, b = rng().random((2, 150, 700))
    results = []
    for target in TARGETS:
        results.append(a.copy())
        native(gauss_seidel, target=target)(results[-1], b)
    np.testing.assert_array_equal(results[1:], [results[0]] * 2)


def test_a_row_that_needs_all_of_the_last_is_no_wavefront():
    def mirrored(a):
        n = a.shape[1]
        for i in range(1, a.shape[0]):
            for j in range(1, n):
                a[i, j] = (a[i - 1, n - j] + a[i, j - 1]) / 2.1

    assert not fires("wavefronts", mirrored, A, exact=True)


def transposed_sum(a, b):
    return a + b.T


def transposed_copy(a, b):
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            a[i, j] = b[j, i]


@pytest.mark.parametrize("function", [transposed_sum, transposed_copy])
def test_transposes_are_tiled(function):
    assert fires("transposes", function, A, B.T.copy())


def test_a_transpose_that_reads_its_own_results_out_of_order_is_not_tiled():
    def shifted(a, b):
        for i in range(1, a.shape[0]):
            for j in range(a.shape[1] - 1):
                a[i, j] = a[i - 1, j + 1] + b[j, i]

    assert not fires("transposes", shifted, A, B.T.copy())


def test_a_step_does_not_pay_for_what_is_under_a_false_condition():
    def far_row(a, b, row):
        for _ in range(50):
            b[1:-1] = 0.5 * (a[2:] + a[:-2])
            if row < len(a):
                b[row] += 1
            a[1:-1] = b[1:-1]

    def scratch(x, y, width):
        for _ in range(5):
            y[1:-1] = x[2:] + x[:-2]
            if width > 0:
                wide = np.empty((len(x), width))
                wide[:] = np.exp(y[:, None])
                y[1:] += wide[:-1, 0] * 1e-9
            x[1:-1] = y[1:-1] * 0.5

    assert fires("time-tiles", far_row, A, B, 5, then=[(A, B, 2**31 - 1)])
    agree(scratch, X, Y, 3, then=[(X, Y, -1)])
