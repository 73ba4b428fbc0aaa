"""The built-in `sum`, which is compensated from Python 3.12 on."""

import math

import numpy as np
import pytest

from docc_testing import agree, optimized

CANCELLING = np.array([1e100, 1.0, -1e100, 0.1, 0.1, 0.1])


@pytest.mark.parametrize(
    "function",
    [
        lambda a: sum(float(a[3]) for _ in range(10)),
        lambda a: sum([1e100, 1.0, -1e100]) + a[1],
        lambda a: sum(float(x) for x in a),
        lambda a: sum((float(x) for x in a), 2.5),
        lambda a: sum((float(x) for x in a), True),
        lambda a: sum(float(x) for x in a[:0]),
        lambda a: sum([float(a[0]), 1.0, 3, float(a[2])]),
        lambda a: sum([float(a[0]), 1.0, float(a[2]), a[3], 1e100, 1.0, -1e100]),
        lambda a: sum([float(a[0]), 1.0, float(a[2]), a]),
        lambda a: sum([float(a[1]), math.inf, 1.0]),
        lambda a: sum(float(x) if x > 0.5 else 1 for x in a),
        lambda a: sum([-0.0, -float(a[1] - 1)], -0.0),
    ],
)
def test_sums_of_floats_round_as_this_python_does(function):
    agree(function, CANCELLING, targets=("none",), exact=True, fp_contract=False)


def test_sums_of_numpy_numbers_are_vectorized():
    def f(a):
        return sum(x * x for x in a)

    agree(f, np.arange(100.0))
    assert "vector" in optimized(f, np.arange(100.0))
