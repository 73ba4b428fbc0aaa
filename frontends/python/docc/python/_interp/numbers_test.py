"""Python's own numbers and the math module."""

import ast
import itertools
import math
import random
import warnings

import numpy as np
import pytest

from docc.python import native
from docc.python._interp.operators import BINARY
from docc_testing import agree, assert_same, needs_python, optimized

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


pytestmark = pytest.mark.filterwarnings("ignore::docc.python.DoccPerformanceWarning")


def outcome(function, *operands):
    try:
        return function(*operands)
    except (ArithmeticError, ValueError, TypeError) as error:
        return type(error).__name__


def compare(function, cases):
    compiled = native(lambda *operands: function(*operands))  # noqa: PLW0108
    for operands in cases:
        want = outcome(function, *operands)
        with warnings.catch_warnings(action="ignore"):  # An int past 64 bits runs in Python.
            got = outcome(compiled, *operands)
        assert_same(got, want, where=str(operands))


@pytest.mark.parametrize(
    "kind", [kind for kind in BINARY if kind is not ast.MatMult], ids=lambda kind: kind.__name__
)
def test_operators(kind):
    pairs = itertools.product([*INTEGERS, *REALS], repeat=2)
    if kind in (ast.Pow, ast.LShift):  # Python would take forever over these.
        pairs = ((a, b) for a, b in pairs if not (type(a) is type(b) is int and b > 64))
    compare(BINARY[kind][0], pairs)


def test_a_negative_number_to_a_fractional_power_is_complex():
    def before_a_write(x, out):
        root = x**0.5
        out += abs(root)
        return root

    def in_a_loop(x):
        return sum(float(each) ** 1.5 for each in x)

    agree(before_a_write, 4.0, np.ones(2), then=[(-4.0, np.ones(2))], may_run_in_python=True)
    agree(in_a_loop, np.arange(9.0), then=[(np.arange(9.0) - 5,)], may_run_in_python=True)


def bump_root(x, count):
    root = x**0.5
    count += 1
    return root


@pytest.mark.parametrize(
    "function",
    [
        lambda x, count: (count.fill(count[0] + 1), (x - 1) ** 0.5),
        lambda x, count: [bump_root(x - k, count) for k in range(len(count))],
    ],
)
def test_a_complex_power_after_a_write_does_nothing_twice(function):
    agree(function, 0.5, np.zeros(300), may_run_in_python=True)


def hard_quotients():
    """Random ones, and those at, just below and just above the midpoint of two floats."""
    generator = random.Random(0)
    for _ in range(4000):
        a, b = (generator.getrandbits(generator.choice([3, 20, 40, 54, 60, 63, 63])) for _ in range(2))
        yield generator.choice([a, -a]), generator.choice([b, -b]) or 1
        midpoint, b = (
            generator.getrandbits(53) | 2**53 | 1,
            generator.getrandbits(generator.randint(1, 9)) + 1,
        )
        yield midpoint * b + generator.randint(-1, 1), b << generator.randint(0, 53)
        yield (midpoint * (abs(a) | 1) >> 55) + generator.randint(0, 1), abs(a) | 1
    yield from itertools.product(INTEGERS, filter(None, INTEGERS))


@pytest.mark.parametrize("target", ["none", "sequential"])
def test_a_quotient_of_ints_is_rounded_once(target):
    def quotients(a, b):
        out = np.empty(len(a))
        for i in range(len(a)):
            out[i] = int(a[i]) / int(b[i])
        return out

    a, b = np.array(list(hard_quotients())).T.copy()
    compiled = native(quotients, target=target, pass_options={"vectorize.always": True})
    assert compiled(a, b).tobytes() == quotients(a, b).tobytes()
    assert native(lambda n: math.floor(n / 10**9))(1_700_000_000_999_999_879) == 1_700_000_000


def test_ordinary_quotients_stay_in_vector_loops():
    def table(out, n):
        for i in range(n):
            for j in range(n):
                out[i, j] = (i * (j + 2) + 1) / n

    def loaded(out, n):
        for i in range(n):
            out[0, i] = int(out[1, i]) / n

    text = optimized(table, np.empty((99, 99)), 99)
    assert "vector(" in text and "log2" not in text  # No long division.
    assert "vector(" in optimized(loaded, np.empty((99, 99)), 99)


def test_factors_that_outgrow_their_guard():
    agree(
        lambda a, b, c: (a * b + 1) / c,
        3,
        4,
        5,
        then=[(2**31 - 1, 2**31 - k, 7919) for k in range(1, 40)],
        exact=True,
    )


@pytest.mark.parametrize(
    "big", [2**53 + 1, 2**63, -(2**63) - 1, 10**30 + 1, -(10**400)], ids=lambda n: str(n)[:21]
)
def test_a_large_constant_is_compared_exactly(big):
    def compared(x):
        return (
            x < big,
            x <= big,
            x == big,
            big != x,
            big < x,
            big <= x,
            complex(x) == big,
            x / big if x == 7 else 0,
        )

    near = float(max(big, -1e308))
    reals = [math.nextafter(near, -math.inf), near, math.nextafter(near, math.inf), -math.inf, math.nan]
    agree(compared, 7, then=[(x,) for x in (*reals, 2**53 + 1, -(2**63))], targets=["none"], exact=True)


def test_a_complex_number_and_an_int_are_compared_exactly():
    agree(
        lambda z, n: (z == n, n != z),
        complex(2**53),
        2**53 + 1,
        then=[(complex(2**53), 2**53), (2**53 + 1j, 2**53)],
    )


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


def test_a_counter_near_the_limit_goes_on_in_python():
    def count(start, n):
        for _ in range(n):
            start += 1
        return start

    compiled = native(count, target="openmp")
    assert compiled(5, 10) == 15
    needs_python("64 bits", count, 2**63 - 5, 10)
    needs_python("64 bits", count, 2**63, 0)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i8", "f4"])
def test_storing_a_number_checks_it_as_numpy_does(dtype):
    def store(a, value):
        a[0] = value

    values = [300, -1, 2.7, -2.7, math.nan, math.inf, np.int64(300), np.float64(-1.5), np.float64(200.5)]
    cases = [(np.zeros(2, dtype), value) for value in values]
    agree(store, *cases[0], then=cases[1:], raises=None if dtype == "f4" else (OverflowError, ValueError))


def test_the_modulus_of_a_python_complex_overflows():
    others = [(complex(1.7e308, 1.7e308),), (complex(np.inf, np.nan),), (complex(1e308, 1e308),)]
    agree(lambda z: abs(z) + 1, 3 + 4j, then=others, raises=OverflowError)
