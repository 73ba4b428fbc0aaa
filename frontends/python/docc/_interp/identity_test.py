"""`in`, and `==` of sequences, find a NaN where it is the very object."""

# The spelling is what is tested.
# ruff: noqa: PLW0177

import math

import numpy as np
import pytest

from docc.python import CompileError, native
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


def test_after_a_write_that_is_an_error():
    def writes(x):
        x[0] += 1
        return through_a_branch(x, 0)

    with pytest.raises(CompileError, match="two NaNs are one object"):
        native(writes)(X.copy())
