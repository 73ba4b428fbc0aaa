"""`itertools`, `functools.reduce`, and NumPy's iterators."""

import functools
import itertools
import operator

import numpy as np
import pytest

from docc_testing import agree, needs_python, optimized

A = np.arange(20.0).reshape(4, 5)
SHAPES = [(np.ones((0, 3)),), (np.arange(6.0).reshape(3, 2).T,)]


def by_ndindex(a):
    for i, j in np.ndindex(a.shape):
        a[i, j] += i * j
    return sum(a[at] * k for k, at in enumerate(np.ndindex(*a.shape))), list(np.ndindex(2, 2))


def by_ndenumerate(a):
    for (i, j), value in np.ndenumerate(a):
        if value > 11:
            break
        a[-1 - i, j] = value + 1


def neighbours(a):
    out = np.zeros_like(a)
    for i, j in itertools.product(range(1, len(a) - 1), range(1, a.shape[1] - 1)):
        for di, dj in itertools.product((-1, 0, 1), repeat=2):
            out[i, j] += a[i + di, j + dj]
    return out, list(itertools.product())


def pairs(a):
    total = 0.0
    for i, j in itertools.combinations(range(len(a)), 2):
        total += a[i, 0] * a[j, 1]
    for i, j, k in itertools.combinations_with_replacement(range(len(a)), 3):
        total += i * j - k
    return total, list(itertools.combinations((1, 2.5, 3), 2))


def items_are_taken_first(a):
    line = a.ravel()
    for x, y in itertools.product(line, line[:2]):
        line[-1] += x - y
        line[0] = 7


def reduced(a):
    return functools.reduce(np.maximum, a, np.zeros(a.shape[1])), functools.reduce(operator.mul, a.shape)


@pytest.mark.parametrize(
    "function", [by_ndindex, by_ndenumerate, neighbours, pairs, items_are_taken_first, reduced]
)
def test_agrees(function):
    agree(function, A, then=SHAPES)


def test_a_product_of_ranges_is_a_nest_of_loops():
    text = optimized(neighbours, A)
    assert "host" not in text and "vector" in text


def test_errors():
    agree(lambda a: functools.reduce(operator.add, a), A[0], then=[(A[0, :0],)], raises=TypeError)
    agree(lambda n: sum(i for (i,) in np.ndindex(n)), 4, then=[(-1,)], raises=ValueError)
    agree(lambda a, b, m: pow(a, b, m) + 1, 3, 200, 7, then=[(3, 2, 0)], raises=ValueError)


def flat_in_pairs(a):
    items = a.flat
    return [p * q for p, q in zip(items, items, strict=True)]


def flat_resumed(a):
    items = a.flat
    for _ in range(len(a)):
        for value in items:
            a[0, 0] += value
            break


@pytest.mark.parametrize("function", [flat_in_pairs, flat_resumed])
def test_a_flat_iterator_does_not_start_again(function):
    needs_python("more than once", function, A.copy())


def through_flat(a):
    a.flat[:: a.shape[1] + 1] += 0.5
    a.flat[1:6] = [1, 2]
    a.flat[np.array([0, -1])] = a[0]
    a.flat[:2] = a[:0]
    return a.flat[1::2]


def test_arrays_are_assigned_through_flat():
    agree(through_flat, A, then=[(A.T,), (A[::2, 1:],)])
