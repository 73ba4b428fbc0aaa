"""A function that Numba compiles gives Numba's result."""

import numba
import numpy as np
import pytest

from docc.python import DoccPerformanceWarning, native
from docc_testing import agree, assert_same

BYTES = np.array([200, 0], np.uint8)


@numba.njit("f8(f8)")
def square(x):
    return x * x


@numba.njit(locals={"narrow": numba.int8}, error_model="numpy")
def mixed(a, scale=1.0):
    narrow = a[0]
    a[1] += 1
    return narrow, a[0] + a[0], scale / 0.0, a[::-1]


def test_the_types_are_those_of_numba():
    def calls(a):
        narrow, wide, infinite, view = mixed(a, scale=-2.0)
        view[0] += 5
        return square(a[0]), narrow, wide, infinite, a[1]

    agree(calls, BYTES, may_run_in_python=True)
    agree(lambda a: square(a[0]) * np.float32(2), BYTES)


def test_the_code_around_a_call_is_compiled_and_sees_its_writes():
    def calls(a):
        before = a * 2
        narrow, _, infinite, view = mixed(a, scale=-2.0)
        view[0] += 5
        return before, narrow, infinite, a[1]

    agree(calls, np.array([200, 0]))


def test_compiling_does_not_run_it(capfd):
    @numba.njit
    def noisy(x):
        print("ran")
        return x

    compiled = native(lambda x: noisy(x) + 1).compile(1.0)
    assert not capfd.readouterr().out
    assert compiled(1.0) == 2 and capfd.readouterr().out == "ran\n"


def test_another_helper_is_noticed():
    compiled = native(lambda helper, x: helper(x))
    assert_same(compiled(square, 3), 9.0)
    assert_same(compiled(numba.njit(square.py_func), 3), 9)


def in_a_loop(a):
    total = 0.0
    for each in a:
        total += square(each)
    return total


DOUBLED = numba.vectorize(["f4(f4)"])(lambda x: 2 * x)


@pytest.mark.parametrize("function", [in_a_loop, lambda a: DOUBLED(a) + 1])
def test_other_uses_run_in_python(function):
    with pytest.warns(DoccPerformanceWarning, match="Numba compiles"):
        assert_same(native(function)(BYTES), function(BYTES))


def test_a_call_that_numba_refuses():
    agree(lambda a: square(a) + 1, BYTES, raises=TypeError, may_run_in_python=True)
