"""Generators that are advanced from several places, or that call themselves."""

import itertools

import numpy as np

from docc_testing import agree, natively, needs_python

X = np.arange(30.0) ** 2


def noise(seed):
    while True:
        seed = (seed * 1103515245 + 12345) % 2**31
        yield seed / 2**31


def rises(x, least):
    yield -1.0
    for k in range(len(x) - 1, 0, -2):
        if x[k] - x[k - 1] > least:
            yield x[k]
            if k < 9:
                return
        elif k % 3:
            continue
        else:
            yield from (k, 0.5)
    else:  # noqa: PLW0120
        least = 0
    yield least


class Node:
    def __init__(self, key):
        self.key, self.left, self.right = key, None, None

    def __iter__(self):
        if self.left is not None:
            yield from in_order(self.left)
        yield self.key
        if self.right is not None:
            yield from in_order(self.right)


def in_order(node):
    if node is not None:
        yield from in_order(node.left)
        yield node.key
        yield from in_order(node.right)


def test_next_in_a_loop():
    def walk(n):
        draws, inside = noise(7), 0
        for _ in range(n):
            inside += next(draws) * next(draws) < 0.5
        return inside, next(draws)

    natively(walk, 300)


def test_next_and_then_a_loop_and_past_the_end():
    def rest(x, least):
        items = rises(x, least)
        first = next(items), next(items, None)
        return first, list(items), next(items, "end"), next(items)

    agree(rest, X, 20.0, then=[(X, 0.0), (X[:1], 3.0)], raises=StopIteration)
    natively(lambda x, least: [next(g, None) for g in [rises(x, least)] for _ in range(len(x))], X, 20.0)


def test_zip_of_two_generators():
    natively(lambda x: list(zip(rises(x, 20.0), noise(3), strict=False)), X)


def test_a_generator_that_calls_itself():
    def tree_sort(keys):
        root = Node(keys[0])
        for key in keys[1:]:
            node = root
            while (below := node.left if key < node.key else node.right) is not None:
                node = below
            if key < node.key:
                node.left = Node(key)
            else:
                node.right = Node(key)
        return list(in_order(root)), sum(key for key in root)

    natively(tree_sort, np.arange(40) * 17 % 41)


def inverses(x):
    for v in x:
        yield 1 / float(v)


def test_an_exception_ends_a_generator():
    def drain(x):
        items, found = inverses(x), []
        for _ in range(len(x)):
            try:
                found.append(next(items, None))
            except ZeroDivisionError:
                found.append(0)
        return found

    natively(drain, X[::-1] - 400)


def test_python_runs_send():
    def sent(n):
        draws = noise(n)
        return next(draws), next(draws), draws.send(None)

    needs_python("send", sent, 1)


def test_consumers_take_no_more_items_than_in_python():
    def after_each(n):
        draws = noise(n)
        found = [next(draws), *itertools.islice(draws, n), next(draws)]
        found += [v for _, v in zip(range(n), draws, strict=False)] + [next(draws)]
        found += [v for v, _ in zip(draws, range(n), strict=False)] + [next(draws)]
        found += [any(v > 0.9 for v in draws), next(draws)]
        return found, list(itertools.takewhile(lambda v: v < 0.9, draws)), next(draws)

    natively(after_each, 3, then=[(0,), (1,)])
