"""Iterators as values."""

import numpy as np

from docc_testing import agree, natively

X = np.arange(30.0) ** 2


class Countdown:
    def __init__(self, start):
        self.left = start

    def __iter__(self):
        return self

    def __next__(self):
        if self.left <= 0:
            raise StopIteration
        self.left -= 1
        return self.left


def test_the_first_item_and_then_the_rest():
    def steps(x):
        items = iter(x)
        before, total = next(items), 0.0
        for now in items:
            total, before = total + abs(now - before), now
        return total

    agree(steps, X, then=[(X.tolist(),), (X[:1],), (X[:0],)], raises=StopIteration)


def test_two_iterators_are_merged():
    def merge(a, b):
        left, right, merged = iter(a), iter(b), []
        x, y = next(left, None), next(right, None)
        while x is not None or y is not None:
            if y is None or (x is not None and x <= y):
                merged.append(x)
                x = next(left, None)
            else:
                merged.append(y)
                y = next(right, None)
        return merged

    natively(merge, X, X[::3] + 1, then=[(X[:0], X)])


def test_an_iterator_of_the_users():
    def drain(n):
        clock = Countdown(n)
        first, total = next(clock, -1), 0
        for left in clock:
            total += left * next(clock, 7)
        return first, total, list(Countdown(n)), clock.left

    natively(drain, 9, then=[(0,), (4,)])


def test_the_end_of_an_iterator_inside_another():
    def mapped(x):
        items = iter(x)
        return list(map(lambda _: next(items), range(len(x) + 1)))  # noqa: C417

    def summed(x):
        items = iter(x)
        try:
            return sum(next(items) for _ in range(len(x) + 1))
        except StopIteration:
            return -1

    agree(mapped, X, may_run_in_python=True)
    agree(summed, X, raises=RuntimeError, may_run_in_python=True)
