"""On the target "none", array operations are optimized, and the user's own loops run as written."""

import math

import numpy as np

from docc_testing import agree, optimized, rng

X, M = rng().normal(size=1000), rng(1).normal(size=(40, 50))


def loops(function, *arguments, **options):
    text = optimized(function, *arguments, target="none", **options)
    return [line for line in text.splitlines() if line.lstrip().startswith(("for ", "contract "))]


def distance(x):
    shifted = x - 1
    squares = shifted * shifted
    return squares.sum()


def test_array_statements_are_fused_and_vectorized():
    assert sum("vector" in loop for loop in loops(distance, X)) == 1
    assert not any("parallel" in loop for loop in loops(distance, X))


def test_the_loops_inside_a_numpy_function_are_not_the_users():
    found = loops(lambda x, k: np.convolve(x, k, "valid") * 2, X, X[:5])
    assert not any("in_order" in loop for loop in found)
    assert sum("fixed" in loop for loop in found) == 2  # Either way, the taps are summed in registers.


def by_columns(m):
    total = 0.0
    for j in range(m.shape[1]):
        for i in range(m.shape[0]):
            total += math.exp(m[i, j]) / 3
    return total, sum(m[0]), [v / 7 for v in m[1]]


def test_the_users_loops_keep_their_order_and_their_bits():
    assert all("in_order" in loop and "vector" not in loop for loop in loops(by_columns, M))
    agree(by_columns, M, targets=["none"], exact=True, fp_contract=False)


def rows(m):
    total = np.zeros(m.shape[1])
    for row in m:
        total[1:] += row[1:] / 3
        total[:-1] += row[:-1]
    return total


def test_array_statements_inside_them_are_vectorized_and_stay_exact():
    assert any("vector" in loop for loop in loops(rows, M))
    agree(rows, M, targets=["none"], exact=True, fp_contract=False)


def product(a, b, c):
    for i in range(len(a)):
        for j in range(len(a)):
            for k in range(len(b)):
                c[i, j] += a[i, k] * b[k, j]


def test_their_products_go_to_the_library_only_on_request():
    arguments = M, M.T.copy(), np.zeros((40, 40))
    assert not any("contract" in loop for loop in loops(product, *arguments))
    assert any("contract" in loop for loop in loops(product, *arguments, einsum=True))
    agree(product, *arguments, targets=["none"], einsum=True)
