import itertools
import operator

import numpy as np
import pytest

from docc_testing import agree

RUNS = np.array([3, 3, 1, 4, 4, 4, 1, 5, 5])


def halves(n):
    for k in range(n):
        yield k // 2


def check(function, **options):
    agree(function, RUNS.copy(), 4, then=[(RUNS[:0], 2), (RUNS[:1].copy(), 1), (RUNS.copy(), 12)], **options)


def test_zip_longest():
    def sums(x, n):
        return [a + b for a, b in itertools.zip_longest(x, range(n), fillvalue=0)]

    def padded(x, n):
        return list(itertools.zip_longest(range(n), (1.5, "a"), x, ()))

    def computed(x, n):
        total = 0
        for a, b in itertools.zip_longest(map(abs, x), (k * k for k in range(n))):
            total += (a or 7) * (b if b is not None else -1)
        return total, list(itertools.zip_longest())

    for each in (sums, padded, computed):
        check(each)


def test_groupby():
    def lengths(x, n):
        return [(key, len(list(group))) for key, group in itertools.groupby(x)]

    def keys(x, n):
        return [key for key, _ in itertools.groupby(range(n), key=lambda k: k // 3)]

    def partly_read(x, n):
        found = []
        for is_odd, group in itertools.groupby(x, lambda value: value % 2 == 1):
            for k, value in enumerate(group):
                found.append((is_odd, value))
                if k == 1:
                    break
        return found

    def of_text(x, n):
        return "".join(f"{sum(1 for _ in run)}{letter}" for letter, run in itertools.groupby("aab" * n))

    for each in (lengths, keys, partly_read, of_text):
        check(each)


def test_groupby_of_other_iterables():
    def of_a_tuple(x, n):
        return [(key, len(list(group))) for key, group in itertools.groupby((n, n, 2))]

    def of_pairs(x, n):
        groups = itertools.groupby(enumerate(x), operator.itemgetter(1))
        return [(key, sum(place for place, _ in group)) for key, group in groups]

    def of_a_generator(x, n):
        return [key for key, _ in itertools.groupby(halves(n))]

    for each in (of_a_tuple, of_pairs, of_a_generator):
        check(each)


def test_groupby_reads_no_further_than_it_must():
    def changed_ahead(x, n):
        seen = []
        for key, group in itertools.groupby(x):
            x[2:4] = key
            seen.append(sum(group))
        return seen

    check(changed_ahead)


def test_tee():
    def steps(x, n):
        first, second = itertools.tee(x)
        next(second, None)
        return [b - a for a, b in zip(first, second, strict=False)]

    def computed_once(x, n):
        def take(k):
            x[k] += 1
            return x[k]

        a, b, c = itertools.tee(map(take, range(len(x))), 3)
        return sum(a), list(b), max(c, default=n)

    for each in (steps, computed_once):
        check(each)


@pytest.mark.skipif(not hasattr(itertools, "batched"), reason="Python 3.11 has no batched")
def test_batched():
    def sums(x, n):
        return [(sum(batch), batch) for batch in itertools.batched(x, n)]

    check(sums)
    agree(sums, RUNS, 0, raises=ValueError)
