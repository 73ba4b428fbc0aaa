"""Each special case inside a pass applies to unlike programs, and not to one shape alone."""

import numpy as np
import pytest

from docc_testing import agree, fires, optimized, rng

A = rng().random((60, 70))


def upper_band(a, c):
    for i in range(30):
        c[i, 2 * i : 70] = a[:, i] @ a[:, 2 * i : 70]


def lower_right_half(a, c):
    for i in range(60):
        c[i, 59 - i : 60] = a[:, i] @ a[:, 59 - i : 60]


def back_from_the_diagonal(a, c):
    for i in range(60):
        for lag in range(i + 1):
            for k in range(len(a)):
                c[i, lag] += a[k, i] * a[k, i - lag]


@pytest.mark.parametrize("function", [upper_band, lower_right_half, back_from_the_diagonal])
def test_products_whose_columns_start_anywhere_go_to_the_library(function):
    assert fires("block-products", function, A, np.zeros_like(A))


def adds_the_next(a):
    a[:-1] += a[1:]


def drops_the_oldest(a):
    a[:-3] = np.sqrt(a[3:]) * 0.5


@pytest.mark.parametrize("function", [adds_the_next, drops_the_oldest])
def test_an_update_that_reads_ahead_needs_no_temporary(function):
    agree(function, A[0].copy())
    assert "alloc" not in optimized(function, A[0].copy())


def cheapest_path_by_rows(d, cost):
    for i in range(1, len(d)):
        d[i, 1:] = np.minimum(d[i - 1, 1:], d[i - 1, :-1]) + cost[i, 1:]
        for j in range(1, d.shape[1]):
            d[i, j] = min(d[i, j], d[i, j - 1] + 0.25)


def filters_down_then_across(d, cost):
    for i in range(1, len(d)):
        for j in range(1, d.shape[1]):
            d[i, j] = 0.5 * d[i - 1, j] + cost[i, j]
        for j in range(1, d.shape[1]):
            d[i, j] = d[i, j] * 0.75 + 0.25 * d[i, j - 1]


def warps_from_the_first_column(d, cost):
    for i in range(1, len(d)):
        d[i, 0] = d[i - 1, 0] + cost[i, 0]
        for j in range(1, d.shape[1]):
            d[i, j] = cost[i, j] + min(d[i - 1, j], d[i, j - 1])


def keeps_the_end_of_each_row(d, cost):
    for i in range(1, len(d)):
        for j in range(1, d.shape[1]):
            d[i, j] = 0.5 * (d[i - 1, j] + d[i, j - 1])
        cost[i, 0] = d[i, -1]


@pytest.mark.parametrize(
    "function",
    [cheapest_path_by_rows, filters_down_then_across, warps_from_the_first_column, keeps_the_end_of_each_row],
)
def test_rows_of_several_statements_run_as_wavefronts(function):
    assert fires("wavefronts", function, A, A + 1)
