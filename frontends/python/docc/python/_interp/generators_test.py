"""Generators, and the iterators of the standard library that are built on them."""

import itertools

import numpy as np
import pytest

from docc_testing import agree, natively, needs_python, rng

X = rng().standard_normal(60)


def fibonacci():
    a, b = 0, 1
    while True:
        yield a
        a, b = b, a + b


def around(i, j, n):
    if i > 0:
        yield i - 1, j
    yield i, j
    for step in (-1, 1):
        if 0 <= j + step < n:
            yield i, j + step


def windows(a, size):
    for start in range(len(a) - size + 1):
        yield a[start : start + size]


def twice(items):
    yield from items
    yield None
    yield from items


class Polygon:
    def __init__(self, corners):
        self.corners = corners

    def __iter__(self):
        for k in range(len(self.corners)):
            yield self.corners[k - 1], self.corners[k]


def test_loops_with_jumps():
    def f(limit):
        total = 0
        for k, x in enumerate(fibonacci()):
            if x % 2:
                continue
            if x > limit:
                break
            total += x / (k + 1)
        for x in twice(range(3)):
            if x == limit:
                return x
        return total, k, x

    natively(f, 10**9, then=[(0,), (1,)])


def test_several_yields_and_nested_loops_over_one_generator():
    def f(n):
        found, u = [], np.zeros(2)
        for i, j in np.ndindex(n, n):
            for k, place in enumerate(around(i, j, n)):
                for other in around(*place, n):
                    u = u + other
                    found.append((k, *other))
        return found, u

    natively(f, 4)


def test_a_generator_runs_as_its_items_are_asked_for():
    def f(a):
        scale = 1.0

        def scaled():
            for k in range(len(a)):
                yield a[k] * scale

        for k, x in enumerate(scaled()):
            scale = x % 2
            a[(k + 1) % len(a)] += scale
        return scale

    natively(f, X)


def test_what_the_loop_holds_survives_the_generators_garbage():
    def rows(n):
        for k in range(n):
            yield [k * 37 % 1001] * (k % 50)

    def f(n):
        best = []
        for row in rows(n):
            if row > best:
                best = row
        return best

    natively(f, 50_000)


def test_exceptions_go_to_the_side_that_raises_them():
    def inverses(n):
        for k in range(n):
            try:
                yield 1 / (k - 2)
            except ZeroDivisionError:
                yield 0.0
            yield 1 / (k - 5)

    def f(n):
        total = count = 0
        try:
            for x in inverses(n):
                count += 1
                total += 1 / (x - 0.5)
        except ZeroDivisionError:
            return total, count
        return total

    natively(f, 9, then=[(3,)])


@pytest.mark.parametrize(
    "function",
    [
        lambda a, n: [w.max() for w in windows(a, n)],
        lambda a, n: (sum(x for x, _ in around(n, 1, 3)), list(twice(a)), max(around(n, 1, 3))),
        lambda a, n: [(x, y, z) for x, y, z in zip(a, fibonacci(), range(n), strict=False)],
        lambda a, n: max(p * q for p, q in Polygon(a)),
        lambda a, n: (next(x for x in fibonacci() if x > n), next((x for x in a if x > 9), None)),
        lambda a, n: list(itertools.islice(fibonacci(), n, 3 * n, 2)),
        lambda a, n: list(itertools.takewhile(lambda x: x < 9 * n, itertools.count(1, 2.5))),
        lambda a, n: list(itertools.dropwhile(lambda x: x < 1, a)),
        lambda a, n: list(itertools.chain(a, range(n), itertools.repeat(None, n))),
        lambda a, n: list(itertools.chain.from_iterable(range(k) for k in range(n))),
        lambda a, n: list(itertools.islice(itertools.cycle(range(n)), 20)),
        lambda a, n: (list(itertools.accumulate(a)), list(itertools.accumulate(a, max, initial=n))),
        lambda a, n: list(itertools.starmap(max, itertools.pairwise(a))),
        lambda a, n: (list(filter(None, range(n))), list(itertools.compress(a, a > 0))),
        lambda a, n: (list(itertools.permutations(range(n))), list(itertools.permutations(a[:n], 2))),
    ],
)
def test_consumers_and_itertools(function):
    natively(function, X, 5, then=[(X, 1)])


def test_no_first_item():
    agree(lambda a: next(iter(a)), X, then=[(X[:0],)], raises=StopIteration)


def test_what_is_left_to_python():
    def two(n):
        numbers = (k * k for k in range(n + 2))
        return next(numbers) + next(numbers) + n

    def flat(n):
        yield n
        if n:
            yield from flat(n - 1)

    needs_python("more than once", two, 1)
    needs_python("calls itself", lambda n: sum(flat(n)), 5)
    agree(lambda n: list(zip(fibonacci(), twice(range(n)), strict=False)), 3)


def test_a_generator_that_raises_stop_iteration():
    def upto(n):
        for k in range(n):
            if k == 2:
                raise StopIteration
            yield k

    needs_python("StopIteration", lambda n: sum(upto(n)), 4, raises=RuntimeError)
