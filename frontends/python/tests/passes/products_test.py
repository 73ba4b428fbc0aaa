"""Sums of products reach the library or register tiles on two spellings, and not where that is illegal."""

import re

import numpy as np
import pytest

from docc.python import native
from docc_testing import agree, fires, optimized, rng

A, B, C = rng().random((3, 37, 37))
X, Y = rng().random((2, 37))
DEFINITE = A @ A.T + 37 * np.eye(37)


def library_calls(ir):
    return len(re.findall(r" contract \(", ir))


def rank_update(a, c):
    for i in range(len(a)):
        for k in range(a.shape[1]):
            c[i, : i + 1] += 2 * a[i, k] * a[: i + 1, k]


def upper_gram(a, c):
    for i in range(a.shape[1]):
        c[i, i:] = a[:, i] @ a[:, i:] / 3


def broadcast_sum(a, c):
    c[:] = np.sum(a[:, None, :] * a[None, :, :], axis=2)


def cholesky(a, c):
    for j in range(len(a)):
        c[j, j] = np.sqrt(a[j, j] - c[j, :j] @ c[j, :j])
        for i in range(j + 1, len(a)):
            c[i, j] = (a[i, j] - c[i, :j] @ c[j, :j]) / c[j, j]


@pytest.mark.parametrize("function", [rank_update, upper_gram, broadcast_sum, cholesky])
def test_blocks_of_rows_go_to_the_library(function):
    assert fires("block-products", function, DEFINITE, C)
    assert library_calls(optimized(function, DEFINITE, C, einsum=False)) == 0


def test_a_product_whose_operand_the_block_writes_stays_in_its_loops():
    def feedback(a):
        for i in range(len(a)):
            for j in range(i):
                a[i, j] = a[i] @ a[j] / 40

    assert not fires("block-products", feedback, A)


def forward_substitution(a, x):
    for i in range(len(x)):
        x[i] = (x[i] - a[i, :i] @ x[:i]) / a[i, i]


def elimination(a, x):
    for i in range(len(a)):
        for j in range(i):
            for k in range(j):
                a[i, j] -= a[i, k] * a[k, j]
            a[i, j] /= a[j, j]


@pytest.mark.parametrize("function", [forward_substitution, elimination])
def test_rows_of_a_triangle_work_side_by_side(function):
    assert fires("triangles", function, DEFINITE, X)


def test_rows_that_change_what_the_next_has_read_do_not():
    def revising(a, x):
        for i in range(len(x)):
            x[i] -= a[i, :i] @ x[:i] / 40
            x[0] += x[i]

    assert not fires("triangles", revising, A, X)


def weighted_rows(a, x):
    return x @ a


def windowed(a, x):
    out = np.zeros((len(a) - 4, a.shape[1] - 4))
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            for u in range(len(x) // 8):
                for v in range(len(x) // 8):
                    out[i, j] += a[i + u, j + v] * x[u + v]
    return out


@pytest.mark.parametrize("function", [weighted_rows, windowed])
def test_rows_of_totals_stay_in_registers(function):
    assert fires("registers", function, A, X)


def test_a_row_of_totals_that_feeds_itself_does_not():
    def feedback(a, x):
        for k in range(len(a)):
            for j in range(len(x)):
                x[j] += a[k, j] * x[k] / 40

    assert not fires("registers", feedback, A, X)


def row_dots(a, x):
    return a @ x


def shortest_two_steps(a, x):
    out = np.full_like(a, np.inf)
    for i in range(len(a)):
        for k in range(len(a)):
            for j in range(len(a)):
                out[i, j] = np.minimum(out[i, j], a[i, k] + a[k, j])
    return out


@pytest.mark.parametrize("function", [row_dots, shortest_two_steps])
def test_rows_that_share_an_operand_are_jammed(function):
    assert fires("jam", function, A, X)


def test_rows_that_depend_on_each_other_are_not_jammed():
    def relaxation(a, x):
        for i in range(len(x)):
            x[i] = a[i] @ x / 40

    assert not fires("jam", relaxation, A, X)


def normal_equations(a, x):
    return (a @ x) @ a


def both_sides(a, x):
    return x @ a, a @ x


@pytest.mark.parametrize("function", [normal_equations, both_sides])
def test_two_products_share_one_pass_over_their_matrix(function):
    agree(function, A, X)
    assert len(re.findall(r"^  for .* totals", optimized(function, A, X), re.M)) == 1


def test_a_product_that_needs_all_of_another_has_its_own_pass():
    def there_and_back(a, x):
        return a @ (x @ a)

    agree(there_and_back, A, X)
    assert " totals" not in optimized(there_and_back, A, X)


def dense_layer(a, b, x):
    return np.maximum(a @ b + x, 0)


def scaled_update(a, b, x):
    out = np.ones_like(a)
    out[:] = 2.5 * a @ b.T + x[0] * out
    return out


@pytest.mark.parametrize("function", [dense_layer, scaled_update])
def test_element_wise_work_joins_the_product(function):
    agree(function, A, B, X, then=[(A[:, :0], B[:0], X)] if function is dense_layer else [])
    ir = optimized(function, A, B, X)
    assert re.findall(r"^  (for|contract) ", ir, re.M)[-1] == "contract"
    assert len(re.findall(r"alloc \w+: f64\[.+\]", ir)) == 1


def test_work_that_overwrites_an_operand_waits_for_the_product():
    def in_place(a, b):
        a[:] = a @ b + 1

    agree(in_place, A, B)
    assert re.findall(r"^  (for|contract) ", optimized(in_place, A, B), re.M)[-1] == "for"


def test_a_gram_matrix_is_exactly_symmetric():
    def gram(a):
        return a @ a.T / 3

    a = rng().random((301, 50))
    agree(gram, a)
    result = native(gram, target="openmp")(a)
    np.testing.assert_array_equal(result, result.T)


def test_einsum_multiplies_in_the_cheapest_order():
    def chain(a, b, c):
        return np.einsum("ij,jk,kl->il", a, b, c)

    tall, wide = rng().random((200, 5)), rng().random((5, 200))
    for operands, small in (((tall, wide, tall), "a_n1, c_n1"), ((wide, tall, wide), "a_n, b_n1")):
        agree(chain, *operands)
        assert f"f64[{small}]" in optimized(chain, *operands)


def test_the_order_of_an_einsum_follows_the_call_and_not_the_calls_before():
    def chain(a, b, c):
        return np.einsum("ij,jk,kl->il", a, b, c)

    used, operands = native(chain), (A[:5].copy(), B, C)
    used(A, B, C[:, :5].copy())
    np.testing.assert_array_equal(used(*operands), native(chain)(*operands))


def test_a_sum_without_terms_does_not_touch_its_element():
    def shifted(c, a, b):
        for i in range(len(a)):
            for j in range(b.shape[1]):
                for k in range(i):
                    c[i - 1, j] += a[i, k] * b[k, j]

    around = np.full((38, 37), -0.0)
    native(shifted, target="openmp")(around[1:], A, B)
    assert np.signbit(around[0]).all()


def test_a_total_may_be_chosen_inside_the_sum():
    def binned(c, a, b, kinds):
        for i in range(len(a)):
            for k in range(i):
                kind = kinds[i] % 4
                for j in range(b.shape[1]):
                    c[i, kind, j] += a[i, k] * b[k, j]

    agree(binned, np.zeros((37, 4, 37)), A, B, np.arange(37))


def test_the_factors_of_two_operands_are_not_multiplied_with_each_other():
    huge = np.full((40, 40), 1e30, np.float32)
    agree(lambda a, b, scale: (scale * a) @ (scale * b), huge, huge.copy(), 1e-30)


def test_a_single_precision_sum_of_products_stays_pairwise():
    def sums(a, b):
        return np.sum(a[:, None] * b[None], axis=2)

    a, b = np.full((16, 1 << 16), 1 / 3, np.float32), np.ones((16, 1 << 16), np.float32)
    np.testing.assert_allclose(native(sums, target="openmp")(a, b), sums(a, b), rtol=5e-7)
