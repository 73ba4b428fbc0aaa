"""Operators on lists, and lists that meet arrays."""

# The spelling is what is tested.
# ruff: noqa: C416, RUF005

import numpy as np

from docc_testing import agree, needs_python

X = np.array([0.5, -1, 2, 3, -0.25, 1.5])


def check(function, raises=None):
    """The calls take both ways of a test of `x[0]`, and the last runs no `range(n)`."""
    agree(function, X, 4, then=[(-X, 3), (X[:3], 0)], raises=raises)


def test_a_list_grows_by_concatenation():
    def numbers(x, n):
        h = []
        for v in x:
            old = h
            h = h + [v]
        g = [0]
        for i in range(n):
            g = [i] + g[:2]
            g = [*g, 1.5]
        return (h, old, np.array(h), g)

    def arrays(x, n):
        r = []
        for i in range(n):
            r = r + [x * i]
        x[:] = 0
        return (r, np.array(r))

    def subsets(x, n):
        r = [[]]
        for i in range(n):
            r = r + [q + [i] for q in r]
        return r

    def starred(x, n):
        _, *r = (x[0], x[1], x[2])
        for i in range(n):
            r.append(i)
        return (r, [0, *r, *range(2), n])

    def comprehensions(x, n):
        a = [i for i in range(n)] if x[0] > 0 else [2 * i for i in range(n)]
        return (a, 2 in a, a + [1], a == [0, 1])

    def sliding(x, n):
        h = [0.0, 0.0]
        for v in x:
            h = [h[1], v]
        return h

    check(numbers)
    check(arrays)
    check(subsets)
    check(starred)
    check(comprehensions)
    check(sliding)


def test_a_list_is_repeated():
    def repeated(x, n):
        h = []
        for i in range(n):
            h.append(i)
        m = h
        k = 2 * h
        k.append(1.5)
        h *= n - 1
        return (k, m, [1, x[0]] * int(x[2]), [i for i in range(n)] * 2, sum(h * 3))

    def by_a_float(x, n):
        return x[0] * [1, 2]

    check(repeated)
    check(by_a_float, TypeError)


def test_in_place_addition_extends_unless_numpy_takes_over():
    def extended(x, n):
        items = [1]
        m = items
        items += (2, n)
        items += range(2)
        return m

    def run_time(x, n):
        items = [1]
        for i in range(n):
            items.append(i)
        m = items
        items += x[:1]
        return (items, m)

    def known(x, n):
        items = [1]
        m = items
        items += x
        return (items, m)

    check(extended)
    check(run_time)
    check(known)


def test_a_run_time_list_stands_for_an_array():
    def assigned(x, n):
        h = []
        for v in x:
            h.append(v * 2)
        y = np.zeros((2, len(x)))
        y[0] = h
        y[:] = [h, h]
        y += h
        x[:] = h
        return (y, x * h, h - x, x[0] + h, x > h, x @ h, np.maximum(x, h))

    def promoted(x, n):
        h = []
        for i in range(n):
            h.append(i * 0.5)
        return (x[:n].astype("f4") * h, x[:n] ** h, np.zeros((2, n)) + [h, h])

    def subscript(x, n):
        h = []
        for i in range(n):
            h.append(i)
        x[h] = 1
        x[h] += h
        return x[h]

    check(assigned)
    check(promoted)
    check(subscript)


def test_a_list_that_does_not_fit_an_array():
    def too_short(x, n):
        h = []
        for i in range(n):
            h.append(i)
        x[:] = h

    def too_deep(x, n):
        x[:2] = [[1, 2]]

    def too_large(x, n):
        h = []
        y = np.zeros(n, np.int8)
        for i in range(n):
            h.append(i * 100)
        y[:] = h
        return y

    def inexact(x, n):
        h = []
        y = np.zeros(n, int)
        for i in range(n):
            h.append(i * 0.5)
        y += h
        return y

    check(too_short, ValueError)
    check(too_deep, ValueError)
    check(too_large, OverflowError)
    check(inexact, TypeError)


def test_a_list_that_nests_deeper_in_each_step():
    def chain(x, n):
        links = []
        for i in range(n):
            links = [links, x[i]]
        return links

    check(chain)


def test_repeated_lists_on_one_line_have_their_own_types():
    check(lambda x, n: (np.array([1, -1] * n), [None] * n, [x[0]] * (n > 0)))


def test_a_range_is_not_taken_for_a_list():
    needs_python("for a range", lambda n: [0, n] == range(2), 1)
