"""Functions that call themselves."""

import math
import sys
import threading

import numpy as np
import pytest

from docc.python import native
from docc_testing import agree, natively, needs_python, rng

X = rng().standard_normal(200)


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


def depth(n):
    return 0 if n == 0 else 1 + depth(n - 1)


def area(f, a, b, tolerance):
    middle = (a + b) / 2
    coarse, fine = (f(a) + f(b)) * (b - a) / 2, (f(a) + 2 * f(middle) + f(b)) * (b - a) / 4
    if abs(coarse - fine) < tolerance:
        return fine
    return area(f, a, middle, tolerance / 2) + area(f, middle, b, tolerance / 2)


def quicksort(a, low, high):
    if low >= high:
        return
    pivot, place = a[high], low
    for k in range(low, high):
        if a[k] < pivot:
            a[k], a[place] = a[place], a[k]
            place += 1
    a[place], a[high] = a[high], a[place]
    quicksort(a, low, place - 1)
    quicksort(a, place + 1, high)


def merge_sort(items):
    if len(items) < 2:
        return items
    left, right, merged = merge_sort(items[: len(items) // 2]), merge_sort(items[len(items) // 2 :]), []
    while left and right:
        merged.append((left if left[-1] > right[-1] else right).pop())
    return left + right + merged[::-1]


def pairwise_sum(a):
    return a[0] if len(a) == 1 else pairwise_sum(a[: len(a) // 2]) + pairwise_sum(a[len(a) // 2 :])


def haar(a):
    if len(a) < 2:
        return a
    return np.concatenate([haar(a[::2] + a[1::2]), a[::2] - a[1::2]])


class Tree:
    def __init__(self, levels):
        self.children = [Tree.grown(levels - 1) for _ in range(2 if levels else 0)]

    @staticmethod
    def grown(levels):
        return Tree(levels)

    def size(self):
        return 1 + sum(each.size() for each in self.children)


def test_numbers():
    natively(fibonacci, 20, then=[(0,), (5.5,)])
    natively(lambda n: (is_even(n), is_odd(n)), 101, then=[(0,)])
    natively(lambda b: area(lambda x: math.sqrt(x + b), 0.0, b, 1e-7), 2.0)


def test_a_result_whose_type_depends_on_the_path():
    def gcd(a, b):
        return (a, 1, 0) if b == 0 else (lambda g, x, y: (g, y, x - a // b * y))(*gcd(b, a % b))

    def find(a, k):
        return None if k == len(a) else k if a[k] > 1 else find(a, k + 1)

    natively(gcd, 240, 46)
    natively(find, X, 0, then=[(X * 0, 0)])


def test_arrays():
    natively(quicksort, X, 0, len(X) - 1)
    natively(pairwise_sum, X, then=[(X[::3],), (X[:1],)])
    natively(haar, X[:128])


def test_lists_and_objects_survive_collections():
    natively(lambda n: merge_sort([k * 7919 % 1009 for k in range(n)]), 30_000)
    natively(lambda n: [Tree(n).size() for _ in range(n)], 14)
    natively(quicksort, X.tolist(), 0, len(X) - 1)


def test_inner_functions_that_read_and_assign_the_variables_around_them():
    def queens(n):
        found, columns = 0, []

        def place(row):
            nonlocal found
            found += row == n
            for column in range(n if row < n else 0):
                if all(x != column and abs(x - column) != row - k for k, x in enumerate(columns)):
                    columns.append(column)
                    place(row + 1)
                    columns.pop()

        place(0)
        return found

    def powers(n):
        out, base = np.empty(n), 1.0

        def power(k):
            return 1.0 if k == 0 else base * power(k - 1)

        for k in range(n):
            base += 0.25
            out[k] = power(k)
        return out

    natively(queens, 6)
    natively(powers, 9)


def test_a_dict_of_earlier_results():
    def paths(rows, columns, known):
        if min(rows, columns) == 0:
            return 1
        if (rows, columns) not in known:
            known[rows, columns] = paths(rows - 1, columns, known) + paths(rows, columns - 1, known)
        return known[rows, columns]

    natively(lambda n: paths(n, n, {}), 20)
    natively(paths, 9, 9, {})


def test_two_closures_with_one_code_are_not_one_function():
    def scaled(factor, inner):
        return lambda x: factor * inner(x)

    natively(scaled(2.0, scaled(3.0, scaled(5.0, abs))), -1.5)


def test_exceptions_come_out_of_any_depth():
    def last(a, k):
        return a[k] + last(a, k + 1)

    agree(last, X, 0, raises=IndexError)
    agree(depth, 100_000, then=[(50,)], raises=RecursionError)
    agree(is_even, 0.5, raises=RecursionError)


def test_an_exception_that_is_caught_outside_the_recursion():
    def f(n):
        try:
            return depth(n)
        except RecursionError:
            return -1

    needs_python("recursive function depth", f, 100_000)


@native
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


@native
def length(n):
    return 0 if n == 0 else max(length(n - 1), 0) + 1


@pytest.mark.filterwarnings("ignore::docc.python.DoccPerformanceWarning")
def test_python_takes_over_from_an_int_that_is_too_large_at_its_own_depth():
    assert factorial(20) == math.factorial(20)
    assert factorial(800) == math.factorial(800)


@pytest.mark.filterwarnings("ignore::docc.python.DoccPerformanceWarning")
def test_a_stack_that_is_too_small_for_the_limit():
    limit, found = sys.getrecursionlimit(), []
    sys.setrecursionlimit(10**7)
    before = threading.stack_size(1 << 20)
    try:
        thread = threading.Thread(target=lambda: found.extend(map(length, (10, 300_000))))
        thread.start()
        thread.join()
    finally:
        sys.setrecursionlimit(limit)
        threading.stack_size(before)
    assert found == [10, 300_000]


@native
def steps_down(n, known):
    if n not in known:
        known[n] = steps_down(n - 1, known) + 1
    return known[n]


def test_python_runs_a_call_that_is_not_worth_its_copies_at_its_own_depth():
    known = dict.fromkeys(range(-200_000, 1), 0)
    assert [steps_down(800 * k, known) for k in range(6)] == [800 * k for k in range(6)]


def test_a_loop_sees_what_a_recursive_call_appends():
    def visit(items, depth):
        if depth == 0:
            if len(items) < 5:
                items.append(7)
            items[-1] += 1
            return 0
        total = 0
        for x in items:
            total += x + visit(items, depth - 1)
        for x in items[1:]:
            total += x + visit(items, depth - 1)
        return total

    natively(lambda n: visit(list(range(n)), 1), 2)
