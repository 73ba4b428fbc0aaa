"""What the compiler may not regroup: the terms of a sum stay whole, and a product keeps its order."""

import numpy as np
import pytest

from docc_testing import TARGETS, agree, compile_for, optimized, rng
from docc_testing.fixtures import emulated  # noqa: F401


def gram_difference(a, b, c):
    n = len(a)
    for i in range(n):
        for j in range(n):
            for k in range(n):
                c[i, j] += a[i, k] * a[j, k] - b[i, k] * b[j, k]


def triangle_of_two_terms(a, b, c):
    for i in range(len(a)):
        for k in range(len(a)):
            c[i, : i + 1] += a[: i + 1, k] * a[i, k] + b[: i + 1, k] * -b[i, k]


def scalar_total(a, b, c):
    for i in range(len(a)):
        for j in range(len(a)):
            total = 0.0
            for k in range(len(a)):
                total += a[i, k] * a[j, k] - b[i, k] * b[j, k]
            c[i, j] = total


def broadcast_terms(a, b, c):
    c[:] = np.sum(a[:, None] * a - b[:, None] * b, -1)


@pytest.mark.parametrize("function", [gram_difference, triangle_of_two_terms, scalar_total, broadcast_terms])
def test_a_term_whose_parts_cancel_is_not_split(function):
    a, b = np.ones((24, 24)), np.zeros((24, 24))
    a[:, 0] = b[:, 0] = 2.0**30
    agree(function, a, b, np.zeros((24, 24)), exact=True)


def loop_product(x):
    p = 1.0
    for v in x:
        p *= v
    return p


def products(x):
    m = x.reshape(-1, 4)
    return np.prod(x), np.nanprod(x), np.multiply.reduce(x), np.cumprod(x)[-1], m.T.prod(), loop_product(x)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
def test_a_product_overflows_only_where_the_one_in_order_does(dtype):
    huge = np.finfo(dtype).max / 2
    inputs = [np.arange(1000), np.tile([2, 0.5], 2048), np.tile([huge, huge, 1 / huge, 1 / huge], 64)]
    first, *others = [(x.astype(dtype),) for x in inputs[: 2 if dtype is np.complex128 else 3]]
    agree(products, *first, then=others)


def test_a_product_along_several_axes_keeps_its_order():
    x = np.ones((4, 3, 32))
    x[0, :, 0], x[1, :, :2] = 1e-300, 1e200
    agree(lambda x: (x.prod((0, 2)), x.prod(0), x.prod(2)), x, targets=TARGETS)


def scattered_products(places, x, out):
    for i in range(len(x)):
        out[places[i]] *= x[i]
    np.multiply.at(out, places, x)


def test_scattered_products_keep_their_order():
    x = np.concatenate([[1e-300], np.ones(5000), [1e200, 1e200, 1e-100]])
    agree(scattered_products, np.zeros(len(x), int), x, np.ones(2))


def test_the_factors_of_a_product_are_still_computed_in_vectors():
    assert "vector" in optimized(lambda x: np.prod(np.exp(x)), np.ones(100))
    assert "vector" in optimized(lambda x: np.cumsum(np.exp(x)), np.ones(100))


def test_products_of_integers_are_still_vectorized():
    x = rng().integers(1, 9, 1000, np.int32)
    assert "vector" in optimized(lambda x: x.prod(dtype=np.int32), x)
    assert compile_for("openmp", lambda x: x.prod())(x) == x.prod()


def scaled_products(s, big, small, c):
    n = len(big)
    for i in range(n):
        for j in range(n):
            for k in range(n):
                c[i, j] += big[i, k] * (s * big[k, j])
    return (s * big) @ big, small @ (small / s), (s * big) @ small, small @ (big * s)


def scaled_triangle(s, big, c):
    for i in range(len(big)):
        for j in range(i + 1):
            for k in range(len(big)):
                c[i, j] += big[i, k] * (s * big[j, k])


@pytest.mark.parametrize(("dtype", "size"), [(np.float64, 1e200), (np.float32, 1e25)])
def test_a_scale_keeps_the_operands_of_a_matrix_product_in_range(dtype, size):
    m = 1 + rng().random((12, 12), dtype)
    scale, big, zeros = dtype(1 / size), m * dtype(size), np.zeros_like(m)
    agree(scaled_products, scale, big, m / dtype(size), zeros)
    agree(scaled_triangle, scale, big, zeros)


def test_a_product_keeps_its_order_on_a_gpu():
    agree(products, np.arange(1000.0), then=[(np.tile([2, 0.5], 2048),)], targets=["cuda"])


def test_a_scale_keeps_the_operands_in_range_on_a_gpu():
    m = 1 + rng().random((20, 20))
    agree(scaled_products, np.float64(1e-200), m * 1e200, m / 1e200, np.zeros_like(m), targets=["cuda"])
