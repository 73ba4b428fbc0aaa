"""What changed between releases of NumPy. Each case follows the installed one."""

import numpy as np
import pytest

from docc_testing import agree, with_any_host_call

BYTES, SINGLES, MATRIX = np.array([1, 200], np.uint8), np.array([1, 2.5], np.float32), np.ones((3, 4))


@pytest.mark.parametrize("number", [7, -1, 300])
def test_where_with_a_python_int(number):
    def given(a, n):
        return np.where(a > 1, a, n), np.where(a > 1, n, a)

    def constant(a):
        return np.where(a > 1, a, -1)

    def raised(function, *arguments):
        try:
            function(*arguments)
        except OverflowError:
            return OverflowError
        return None

    agree(given, BYTES, number, raises=raised(given, BYTES, number))
    agree(constant, BYTES, raises=raised(constant, BYTES))


def test_outer_with_a_python_number():
    def f(a, x, n):
        return np.multiply.outer(a, n), np.subtract.outer(2.0, x), np.add.outer(x, 1j), np.add.outer(n, 3)

    agree(f, BYTES, SINGLES, 100)


@pytest.mark.parametrize(
    "function",
    [
        lambda m: (np.size(m, (0, 1)), np.size(m, (-1,)), np.size(m, ())),
        lambda m: np.add(m[0, 0], 1, out=...),
        lambda m: np.add(m, 1, out=...),
        lambda m: np.add.reduce(m[0], out=...),
        lambda m: m.astype(np.int8, casting="same_value"),
    ],
)
def test_recent_arguments(function):
    with with_any_host_call():
        agree(function, MATRIX)
