"""`in`, and `==` of sequences, find a NaN where it is the very object."""

# The spelling is what is tested.
# ruff: noqa: PLW0177

import collections
import math

import numpy as np
import pytest

from docc.python import native
from docc_testing import agree, variant_count

MISSING = (None, np.nan)
OTHER = np.float64("nan")
VALUES = [1.0, np.nan, float("nan"), math.nan, OTHER, None]
X = np.array([1.0, np.nan, np.nan])


@pytest.mark.parametrize(
    "function",
    [
        lambda v: 0.0 if v in (None, np.nan) else v,
        lambda v: (v in MISSING, v not in [math.nan, OTHER], (1, v) == (1, np.nan)),
        lambda v: (v in {"a": np.nan}.values(), np.nan in (each for each in (2.0, v))),
        lambda v: v is not None and (v + 0 in (np.nan, v), float(v) in (np.nan,)),
    ],
)
def test_a_nan_from_outside(function):
    compiled = native(function)
    for value in VALUES * 2:
        assert repr(compiled(value)) == repr(function(value))
    assert 0 < variant_count(compiled) <= len(VALUES)


def test_nans_that_the_function_makes():
    def made(x):
        a, b = x[1], x[1]
        alias, hits = a, 0
        for each in x:
            x[0] += 1
            hits += (each in (None, np.nan)) + (float(each) in MISSING)
        return [a] == [alias], [a] == [b], hits

    agree(made, X)


def through_a_branch(x, k):
    v = np.nan if x[0] > k else float(x[1])
    return v in MISSING


def through_a_list(x, k):
    kept = []
    for _ in x:
        kept.append(x[k])
    last = x[k]
    kept.append(last)
    return last in kept, x[k] in kept


@pytest.mark.parametrize("function", [through_a_branch, through_a_list])
def test_where_identity_is_lost_python_decides(function):
    agree(function, np.ones(3), 1)
    agree(function, X, 0, then=[(X, 1)], may_run_in_python=True)


def counts(x):
    found = {}
    for v in x:
        if v not in found:
            found[v] = 0
        found[v] += 1
    return list(found.values())


def sets_twice(x):
    found = {}
    for v in x:
        found[1, v] = 0
        found[1, v] = 1
    return len(found)


def pops(x):
    found, total = {}, 0
    for v in x:
        found[v] = 1
        total += found.pop(v)
    return total


def twins(x):
    a, b = [], []
    for v in x:
        a.append(v)
        b.append(v)
    return a == b, a <= b


def pairs(x):
    kept, hits = [], 0
    for v in x:
        kept.append((1, v))
        hits += (1, v) in kept
    return hits


def sorts(x):
    v, kept = x[1], []
    for k in range(len(x)):
        kept.append((v, -k))
    return sorted(kept)[0][1]


def hashes(x):
    v = x[1]
    return len(set([v, v])), len(collections.Counter([v, 2.0, v]))  # noqa: C405


def repeats(x):
    kept = [float(x[1]) if x[1] == 1 else np.nan] * len(x)
    return np.nan in kept


@pytest.mark.parametrize("function", [counts, sets_twice, pops, twins, pairs, sorts, hashes, repeats])
def test_a_nan_in_a_run_time_list_or_dict(function):
    agree(function, np.ones(3))
    agree(function, X, may_run_in_python=True)


def test_nans_that_are_told_apart_stay_compiled():
    def keeps(x, v):
        x[0] += 1
        found, a = {}, []
        for k in range(len(x)):
            found[v] = k
            a.append(np.nan)
        return found[v], a == [np.nan] * 3, len(set(x))

    agree(keeps, X, np.nan, may_run_in_python=True)
    agree(lambda x: (x.fill(np.nan), len(set(x)), len(collections.Counter(x))), X)


def test_a_nan_constant_is_not_taken_for_another():
    def signs(x):
        return math.copysign(1.0, math.nan if x[0] > 0 else -math.nan)

    def new_each_time(x):
        found = {}
        for k in range(len(x)):
            found[float("nan")] = k
        return len(found)

    agree(signs, X, then=[(-X,)])
    agree(new_each_time, X, may_run_in_python=True)


def test_a_write_before_that_is_undone():
    def writes(x):
        x[0] += 1
        return through_a_branch(x, 0)

    agree(writes, X, may_run_in_python=True)
