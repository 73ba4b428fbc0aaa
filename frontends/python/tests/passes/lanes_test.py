"""Branches, exits, scatters, recurrences and elementary functions, in vectors and on threads."""

import re

import numpy as np
import pytest

from docc.python import native
from docc_testing import EAGER, agree, fires, optimized, rng, variant_count

X, Y = rng().random((2, 203))
A, B = rng().random((2, 37, 41))
BINS = rng().integers(0, 9, 203)


def temporaries(ir):
    return re.findall(r"alloc \w+: \w+\[(.+)\]", ir)


def newton(x, out):
    for i in range(len(x)):
        root = 1.0
        while abs(root * root - x[i]) > 1e-9:
            root = 0.5 * (root + x[i] / root)
        out[i] = root


def halvings(x, out):
    for i in range(len(x)):
        rest = x[i]
        for k in range(40):
            if rest * rest < 1e-4:
                break
            rest = rest * 0.5 - rest * rest * 0.01
            out[i] = k


@pytest.mark.parametrize("function", [newton, halvings])
def test_loops_that_end_at_different_times_run_in_lanes(function):
    agree(function, X, Y, then=[(X[:3], Y[:3])], exact=True, fp_contract=False)
    assert re.search(r"for i .* vector", optimized(function, X, Y))


def test_a_loop_that_starts_from_the_last_result_does_not():
    def continued(x):
        root = 1.0
        for i in range(len(x)):
            while abs(root * root - x[i]) > 1e-9:
                root = 0.5 * (root + x[i] / root)
        return root

    agree(continued, X)
    assert "vector" not in optimized(continued, X)


def test_nothing_is_read_after_the_last_lane_has_left():
    def search(x, table, out):
        for i in range(len(x)):
            for k in range(len(table) + 10**9):
                if k >= len(table) or table[k] * table[k] > x[i]:
                    break
                out[i] += table[k]

    agree(search, X, np.sort(Y)[:9], Y)


def histogram(bins, weights):
    totals = np.zeros(9)
    for i in range(len(bins)):
        totals[bins[i]] += weights[i]
    return totals


def pair_forces(bins, x):
    force = np.zeros_like(x)
    for i in range(len(x)):
        for j in range(i):
            force[i] += x[j] - x[i]
            force[j] -= x[j] - x[i]
    return force


@pytest.mark.parametrize("function", [histogram, pair_forces])
def test_threads_scatter_into_totals_of_their_own(function):
    agree(function, BINS, X)
    assert " totals" in optimized(function, BINS, X)


def linear_deposit(x, weights):
    grid = np.zeros(10)
    for i in range(len(x)):
        place = np.sqrt(x[i]) * 8
        cell = int(place)
        grid[cell] += weights[i] * np.exp(cell - place)
        grid[cell + 1] += weights[i] * (place - cell)
    return grid


def weighted_angles(x, weights):
    return np.histogram(np.sin(x), 9, range=(0, 1), weights=weights)[0]


@pytest.mark.parametrize("function", [linear_deposit, weighted_angles])
def test_the_values_of_a_scatter_are_computed_in_lanes(function):
    agree(function, X, Y, then=[(np.full(203, 0.5), Y)])
    assert re.search(r" vector\([^}]* add= ", optimized(function, X, Y, level="avx512"))


def test_a_scatter_that_reads_its_totals_is_scalar():
    def saturating(x):
        grid = np.zeros(10)
        for i in range(len(x)):
            grid[int(np.sqrt(x[i]) * 8)] += np.exp(-grid[3])
        return grid

    agree(saturating, X)
    assert not re.search(r" vector\([^}]*exp", optimized(saturating, X, level="avx512"))


def test_a_scatter_fails_on_its_first_bad_subscript():
    bins = BINS.copy()
    bins[[50, 150]] = 11, 12
    with pytest.raises(IndexError, match="11"):
        native(histogram, target="openmp", pass_options=EAGER)(bins, X)


def test_totals_that_are_also_read_are_not_shared_out():
    def ranks(bins):
        seen, rank = np.zeros(9, np.int64), np.empty_like(bins)
        for i in range(len(bins)):
            rank[i] = seen[bins[i]]
            seen[bins[i]] += 1
        return rank

    agree(ranks, BINS)
    assert " totals" not in optimized(ranks, BINS)


def column_filter(a, b):
    for j in range(2, a.shape[1]):
        a[:, j] = b[:, j] + 0.5 * a[:, j - 1] - 0.25 * a[:, j - 2]


def running_mean(a, b):
    for i in range(a.shape[0]):
        for j in range(1, a.shape[1]):
            a[i, j] = (a[i, j - 1] * j + b[i, j]) / (j + 1)


@pytest.mark.parametrize("function", [column_filter, running_mean])
def test_recurrences_stay_in_registers_and_run_side_by_side(function):
    assert fires("carry", function, A, B)
    assert re.search(r"for \w+ in .* parallel vector|for block", optimized(function, A, B))


def test_an_element_that_something_else_writes_is_read_again():
    def twice(x, y):
        for i in range(1, len(x)):
            x[i] = x[i - 1] + 1
            y[i] = 0

    assert not fires("carry", twice, X, X)


def clipped(x):
    y = np.sqrt(x)
    y[y > 0.5] = 2
    return y


def halved(x):
    y = np.cumsum(x)
    for i in range(len(y)):
        if x[i] > 0.5:
            y[i] = x[i] / 2
    return y


@pytest.mark.parametrize("function", [clipped, halved])
def test_masked_stores_into_temporaries_become_blends(function):
    assert fires("predicate", function, X)


def test_the_other_elements_of_an_argument_are_not_written():
    def clip(x):
        x[x > 0.5] = 2

    assert not fires("predicate", clip, X)


def masked_power(x, y):
    x[x > 0.5] = x[x > 0.5] ** -1.5


def named_selection(x, y):
    chosen = x[y > 0.5]
    return chosen.mean(), (chosen * chosen).sum()


@pytest.mark.parametrize("function", [masked_power, named_selection])
def test_selections_are_not_compacted(function):
    agree(function, X, Y)
    assert "alloc kept" not in optimized(function, X, Y)


def test_a_selection_keeps_the_values_that_it_was_made_with():
    def stale(x, y):
        chosen = x[y > 0.5]
        total = 0.0
        for _ in range(2):
            total += chosen.sum()
            x += 1
        return total, chosen.sum()

    agree(stale, X, Y)
    assert "alloc kept" in optimized(stale, X, Y)


def centered(a):
    sums = np.cumsum(a, axis=0)
    return sums - sums.max()


def ratios(a):
    square = a @ a.T
    return np.sqrt(square / np.trace(square))


@pytest.mark.parametrize("function", [centered, ratios])
def test_a_result_takes_the_memory_of_a_dead_operand(function):
    assert fires("reuse", function, A)


def test_an_operand_that_is_read_elsewhere_keeps_its_memory():
    def flipped(a):
        sums = np.cumsum(a, axis=0)
        return sums - sums[::-1]

    assert not fires("reuse", flipped, A)


def test_a_broadcast_row_of_the_target_is_copied_rather_than_the_result():
    def paths(d):
        for k in range(len(d)):
            d[:] = np.minimum(d, d[:, k, None] + d[k] - 0.01)

    square = A[:, :37].copy()
    agree(paths, square)
    assert [shape for shape in temporaries(optimized(paths, square)) if "," in shape] == []


def test_a_check_leaves_its_loop_but_fails_only_if_the_loop_runs():
    def relax(a, steps, spacing):
        for _ in range(steps):
            a[1:] += 1 / spacing * a[:-1]

    assert fires("hoist-checks", relax, A, 2, 0.5, then=[(A, 0, 0.0), (A, 1, 0.0)], raises=ZeroDivisionError)


def test_the_few_coordinates_of_many_points_are_compiled_in_until_they_change():
    def lengths(points):
        return np.sqrt((points**2).sum(axis=1))

    compiled = native(lengths, target="openmp")
    for shape, variants in (((99, 3), 1), ((50, 3), 1), ((99, 2), 2), ((99, 4), 2), ((9, 70), 2)):
        points = rng().random(shape)
        np.testing.assert_allclose(compiled(points), lengths(points))
        assert variant_count(compiled) == variants
    assert len(re.findall(r"\bfor ", optimized(lengths, rng().random((99, 3))))) == 1


def elementary(x, y):
    size = np.abs(x)
    powers = size**1.5, size**-1.5, size**2.5, size**-0.5, x**-2, x**-3, size**y
    return np.exp(x), np.log(size), np.sin(x), np.cos(x), np.tanh(x), np.hypot(x, y), *powers


def operands(dtype):
    random, limits, count = rng(), np.finfo(dtype), 4000
    everywhere = np.exp(random.uniform(np.log(limits.smallest_subnormal), np.log(limits.max), count))
    special = [0, -0.0, 1, np.inf, -np.inf, np.nan, limits.max, limits.tiny]
    parts = [random.normal(mean, spread, count) for mean, spread in ((0, 1), (1, 0.01), (0, 40), (0, 400))]
    x = np.concatenate([*parts, everywhere, -everywhere, np.arange(count) * np.pi / 2, special]).astype(dtype)
    return x, random.normal(0, 2, len(x)).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("target", ["none", "openmp"])
def test_elementary_functions_are_within_four_ulp(dtype, target):
    x, y = operands(dtype)
    with np.errstate(all="ignore"):
        for got, want in zip(native(elementary, target=target)(x, y), elementary(x, y), strict=True):
            ordinary = np.isfinite(want) & (want != 0)
            np.testing.assert_array_max_ulp(got[ordinary], want[ordinary], 4)
            np.testing.assert_allclose(
                got[~ordinary], want[~ordinary], atol=np.finfo(dtype).smallest_subnormal
            )
            assert (np.signbit(got) == np.signbit(want))[want == 0].all()


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-8)])
def test_approximate_math_keeps_its_stated_accuracy(dtype, tolerance):
    x, y = operands(dtype)
    rough = native(elementary, target="openmp", approximate_math=True)(x, y)
    with np.errstate(all="ignore"):
        for got, want in zip(rough, elementary(x, y), strict=True):
            np.testing.assert_allclose(got, want, rtol=tolerance, atol=np.finfo(dtype).tiny)


def test_an_element_does_not_depend_on_its_neighbours_or_its_address():
    x, y = operands(np.float64)
    compiled, order = native(elementary, target="openmp"), rng().permutation(len(x))
    for shuffled, whole in zip(compiled(x[order][1:], y[order][1:]), compiled(x, y), strict=True):
        np.testing.assert_array_equal(shuffled, whole[order][1:])


def test_a_value_that_all_lanes_share_does_not_depend_on_the_address():
    def add(out, weights, gate):
        for i in range(out.shape[0]):
            for j in range(out.shape[1]):
                out[i, j] += np.exp(weights[i]) if gate[i, j] > 0 else 0.0

    compiled, gate = native(add, target="openmp"), rng().random((100, 300))
    outs = [np.zeros(30008)[k : k + 30000].reshape(100, 300) for k in range(4)]
    for out in outs:
        compiled(out, X, gate)
    np.testing.assert_array_equal(outs[1:], [outs[0]] * 3)


@pytest.mark.parametrize(("level", "schedule"), [("avx2", "vector(4, 2)"), ("avx512", "vector(8, 1)")])
def test_lanes_walk_no_more_than_eight_rows_at_once(level, schedule):
    def smooth(a):
        for row in range(a.shape[0]):
            last = 0.0
            for t in range(a.shape[1]):
                a[row, t] = last = 0.5 * last + a[row, t]

    assert schedule in optimized(smooth, A, level=level)
    agree(smooth, A)


def test_a_row_adds_up_alike_whether_it_is_jammed_or_left_over():
    def weighted(a, weights):
        return a @ weights

    rows = np.tile(rng().random(103), (7, 1))
    assert len(set(native(weighted, target="sequential")(rows, BINS[:103].astype(np.int8)))) == 1


def test_a_zero_that_a_thread_adds_clears_the_sign_of_its_total():
    def signs(totals, bins, weights):
        for i in range(len(bins)):
            totals[bins[i]] += weights[i]
        return np.signbit(totals)

    agree(signs, np.full(2, -0.0), np.arange(999) // 998, np.zeros(999))


def test_a_counter_at_the_ends_of_its_range_stops():
    def parity(first, last):
        total = 0
        for i in range(first, last):
            total ^= i
        return total

    agree(parity, 2**63 - 6, 2**63 - 1, then=[(-(2**63), 5 - 2**63)], targets=["sequential"])


def test_a_later_lane_that_never_ends_does_not_hide_an_error():
    def halvings(x, out):
        for i in range(len(x)):
            rest, count = x[i], 0.0
            while rest > 1.0:
                rest *= 0.5
                count += 1.0
            if count > 3.0:
                raise ValueError("too big")
            out[i] = count

    agree(
        halvings, np.r_[100, np.inf, X[2:]], Y, then=[(X * 7, Y)], targets=["sequential"], raises=ValueError
    )


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.float16])
def test_narrow_elements_with_any_stride_are_loaded_into_lanes(dtype):
    def chosen(x, y):
        return np.maximum(x, y), np.stack((x, y))

    x = rng().integers(0, 3, 1500).astype(dtype)
    pairs = [(x[::step][:n], x[::-3][:n]) for step, n in [(2, 203), (7, 64), (-5, 33), (4, 5)]]
    agree(chosen, *pairs[0], then=pairs[1:], exact=True)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.float32, np.float64])
@pytest.mark.parametrize("step", [1, -3])
def test_a_masked_store_touches_only_its_lanes(dtype, step):
    def store(whole, x, mask, step):
        np.copyto(whole[::step][: len(x)], x, where=mask)

    whole, x = (rng().integers(0, 100, n).astype(dtype) for n in (700, 203))
    masks = [share > X for share in (0.5, 0, 1, 0.97)]
    agree(store, whole, x, masks[0], step, then=[(whole, x, each, step) for each in masks[1:]], exact=True)
