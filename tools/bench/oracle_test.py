"""What the oracle accepts and refuses."""

import numpy as np
import pytest

from tools.bench.oracle import Oracle

X = np.array([1.0, -2.0, 0.0, 0.1])


def mismatch(got, expected):
    return Oracle.record(lambda: expected, ()).mismatch(got, ())


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (None, None),
        (X + 1e-14, X),
        (X.astype(np.float32) + np.float32(1e-6), X.astype(np.float32)),
        (np.array([np.nan, np.inf, 1.0]), np.array([np.nan, np.inf, 1.0])),
        ((3, 0.5), (np.int64(3), np.float64(0.5))),
        (np.empty((0, 2)), np.empty((0, 2))),
    ],
)
def test_accepts(got, expected):
    assert mismatch(got, expected) is None


@pytest.mark.parametrize(
    ("got", "expected", "message"),
    [
        (X.astype(np.float32), X, "array of float32"),
        (X[None], X, "shape (1, 4)"),
        (X.astype(np.float32).astype(np.float64), X, "1 of 4 elements; at [3]"),
        (X * 1e-20, X * 2e-20, "3 of 4"),
        (np.array([np.nan, 1.0]), np.array([1.0, 1.0]), "it is nan"),
        (np.array([np.inf, 2.0]), np.array([np.inf, 1.0]), "at [1]"),
        (np.array(1.0), 1.0, "expected a scalar"),
        (3.0, 3, "expected a scalar of int64"),
        ((1.0, 10**15 + 1), (1.0, 10**15), "result[1]"),
        ((1,), (1, 2), "tuple of 1"),
        (X, None, "expected None"),
    ],
)
def test_refuses(got, expected, message):
    assert message in mismatch(got, expected)


def test_checks_written_and_untouched_arguments():
    def double(source, destination):
        destination[:] = 2 * source

    oracle = Oracle.record(double, (X, np.zeros(4)))
    assert not oracle.inputs[1].any()
    assert oracle.mismatch(None, (X, 2 * X)) is None
    assert "argument 1 differs" in oracle.mismatch(None, (X, np.zeros(4)))
    assert "argument 0 was changed" in oracle.mismatch(None, (X + 1e-15, 2 * X))
