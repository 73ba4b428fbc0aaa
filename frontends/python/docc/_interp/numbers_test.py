"""Python's own numbers and the math module."""

import ast
import itertools
import math

import numpy as np
import pytest

from docc._interp.operators import BINARY
from docc.python import native
from docc_testing import agree, assert_same

INTEGERS = [0, 1, -1, 2, -7, 62, 64, 2**31, 2**53 + 1, 2**63 - 1, -(2**63)]
REALS = [
    0.0,
    -0.0,
    1.0,
    -2.5,
    0.5,
    3.0,
    2.0**53,
    2.0**63,
    1e308,
    710.0,
    -1e-310,
    math.inf,
    -math.inf,
    math.nan,
]


def outcome(function, *operands):
    try:
        return function(*operands)
    except (ArithmeticError, ValueError, TypeError) as error:
        return type(error).__name__


def compare(function, cases):
    compiled = native(lambda *operands: function(*operands))  # noqa: PLW0108
    for operands in cases:
        want = outcome(function, *operands)
        if type(want) is int and not -(2**63) <= want < 2**63:
            want = "OverflowError"
        got = outcome(compiled, *operands)
        assert_same(got, "ValueError" if type(want) is complex else want, where=str(operands))


@pytest.mark.parametrize(
    "kind", [kind for kind in BINARY if kind is not ast.MatMult], ids=lambda kind: kind.__name__
)
def test_operators(kind):
    pairs = itertools.product([*INTEGERS, *REALS], repeat=2)
    if kind in (ast.Pow, ast.LShift):  # Python would take forever over these.
        pairs = ((a, b) for a, b in pairs if not (type(a) is type(b) is int and b > 64))
    if kind is ast.Pow:  # A complex result may overflow before it is refused.
        pairs = ((a, b) for a, b in pairs if not (a < 0 and math.isfinite(b) and b != int(b)))
    compare(BINARY[kind][0], pairs)


def test_a_negative_number_to_a_fractional_power_is_refused():
    with pytest.raises(ValueError, match="is complex"):
        native(lambda x: x**0.5)(-1.0)


UNARY = "sqrt exp expm1 log log1p log10 sin tan acos acosh atanh cosh tanh erf gamma lgamma floor ceil isnan"


@pytest.mark.parametrize(
    "function", [*(getattr(math, name) for name in UNARY.split()), abs, int, round, bool]
)
def test_functions_of_one_real(function):
    compare(function, [(x,) for x in REALS if x != -1e-310])


@pytest.mark.parametrize(
    "function", [math.pow, math.fmod, math.atan2, math.hypot, math.log, math.isclose, min, max]
)
def test_functions_of_two_reals(function):
    compare(function, itertools.product(REALS, repeat=2))


def test_functions_of_integers():
    small = [-3, 0, 1, 6, 20, 21, 66]
    compare(math.isqrt, [(n,) for n in [*INTEGERS, 3037000499**2 - 1]])
    compare(math.factorial, [(n,) for n in small])
    for function in (math.gcd, math.comb, divmod):
        compare(function, itertools.product(small, repeat=2))


def test_bools_complex_numbers_and_mixed_extrema():
    def mix(flag, z, x, n):
        return (
            flag + flag,
            flag & True,
            -flag,
            z * x / (z + n),
            abs(z),
            z.conjugate().imag,
            max(n, x),
            1j * np.float64(x),
        )

    agree(mix, True, 1 - 2j, 2.5, 3, then=[(False, 3j, 7.0, 3)])


def test_a_counter_near_the_limit_overflows():
    def count(start, n):
        for _ in range(n):
            start += 1
        return start

    compiled = native(count, target="openmp")
    assert compiled(5, 10) == 15
    with pytest.raises(OverflowError):
        compiled(2**63 - 5, 10)
    with pytest.raises(OverflowError):
        compiled(2**63, 0)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i8", "f4"])
def test_storing_a_number_checks_it_as_numpy_does(dtype):
    def store(a, value):
        a[0] = value

    values = [300, -1, 2.7, -2.7, math.nan, math.inf, np.int64(300), np.float64(-1.5), np.float64(200.5)]
    cases = [(np.zeros(2, dtype), value) for value in values]
    agree(store, *cases[0], then=cases[1:], raises=None if dtype == "f4" else (OverflowError, ValueError))
