"""Each small pass fires on two spellings, and stays off where it would be wrong or useless."""

import numpy as np
import pytest

from docc_testing import fires, rng

A = rng().random((23, 37))


def divides_a_slice(a, n):
    for _ in range(len(a)):
        a[1:] += 1 / n * a[:-1]


def divides_in_a_nest(a, n):
    for i in range(len(a)):
        scale = 2.0 / n
        for j in range(a.shape[1]):
            a[i, j] *= scale


def divides_after_a_way_out(a, n):
    for i in range(len(a)):
        if a[i, 0] >= 0:
            break
        if len(a) // n > 3:
            a[i] *= 2


def scales_by_a_root(a, n):
    for j in range(a.shape[1]):
        a[1, j] *= np.sqrt(n + 0.5)


def scales_by_an_element(a, n):
    b = a + n
    for j in range(a.shape[1]):
        a[1, j] = np.sqrt(b[2, 3] + 1) * b[0, j]
    return b


def scales_by_an_element_that_changes(a, n):
    for j in range(a.shape[1]):
        a[1, j] *= np.sqrt(a[1, 5])


def three_by_range(a, n):
    for i in range(len(a)):
        for k in range(3):
            a[i, k] += n


def three_by_slice(a, n):
    a[:, 1:4] *= n


def any_number(a, n):
    a[:, :n] *= 2


def both_branches_store(a, n):
    for j in range(a.shape[1]):
        if a[0, j] > 0.5:
            a[1, j] = np.sqrt(a[0, j])
        else:
            a[1, j] = n


def both_branches_add(a, n):
    for j in range(a.shape[1]):
        if a[0, j] > 0.5:
            a[1, j] += a[2, j]
        else:
            a[1, j] += n


def branches_store_apart(a, n):
    for j in range(a.shape[1]):
        if a[0, j] > 0.5:
            a[1, j] = n
        else:
            a[2, j] = n


def adds_into_an_element(a, n):
    for j in range(1, a.shape[1]):
        a[0, 0] += a[1, j]


def decays_an_element(a, n):
    for j in range(1, a.shape[1]):
        a[0, 0] = a[0, 0] * 0.5 + a[1, j]


def adds_into_an_element_that_it_passes(a, n):
    for j in range(a.shape[1]):
        a[0, 5] += a[0, j]


def reads_at_an_offset(a, n):
    for i in range(len(a)):
        start = int(a[i, 0] * 4)
        for j in range(9):
            a[i, j + 20] = a[i, j + start]


def writes_backwards_from_an_offset(a, n):
    last = int(a[0, 0] * 4) + 20
    for j in range(9):
        a[1, last - j] = n


def reads_where_the_data_says(a, n):
    for j in range(a.shape[1]):
        a[0, j] = a[1, int(a[2, j] * 9)]


CASES = {
    "hoist-checks": (divides_a_slice, divides_in_a_nest, divides_after_a_way_out),
    "hoist": (scales_by_a_root, scales_by_an_element, scales_by_an_element_that_changes),
    "unroll": (three_by_range, three_by_slice, any_number),
    "branch-stores": (both_branches_store, both_branches_add, branches_store_apart),
    "accumulators": (adds_into_an_element, decays_an_element, adds_into_an_element_that_it_passes),
    "version": (reads_at_an_offset, writes_backwards_from_an_offset, reads_where_the_data_says),
}


@pytest.mark.parametrize("name", CASES)
def test_fires_only_where_it_may(name):
    n = 2.0 if name == "hoist-checks" else 2
    assert [fires(name, function, A, n) for function in CASES[name]] == [True, True, False]
