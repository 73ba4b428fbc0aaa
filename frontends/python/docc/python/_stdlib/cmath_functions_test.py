import cmath
import itertools
import math

import pytest

from docc_testing import compile_for
from docc_testing.expressions import define, outcome, split

PARTS = [0.0, -0.0, 1e-310, 0.6, -1.0, 2.5, -30.0, 710.2, 800.0, 1.7e308, math.inf, -math.inf, math.nan]
CALLS = """exp(z); log(z); log(z, 2); log(3, z); sqrt(z); sin(z); cos(z); sinh(z)
    cosh(z); phase(z); polar(z)[0]; rect(z.real, z.imag); isnan(z); isinf(z); isfinite(z)
    isclose(z, 0.6, abs_tol=0.1); sqrt(z.real)"""


def close(got, want):
    if isinstance(want, Exception | bool) or type(got) is not type(want):
        return type(got) is type(want) and (isinstance(want, Exception) or got == want)
    pairs = [(got.real, want.real), (got.imag, want.imag)]
    if cmath.isnan(want):  # The signs are then unspecified.
        pairs = [(abs(x), abs(y)) for x, y in pairs]
    size = max([abs(y) for _, y in pairs if math.isfinite(y)], default=0)
    return all(x == y or abs(x - y) <= 4 * math.ulp(size) or (x != x and y != y) for x, y in pairs)


def varies(call, z):
    """Where versions of CPython disagree."""
    return (call, z) in (("log(z, 2)", 0), ("phase(z)", 1.7e308 + 1e-310j))


@pytest.mark.parametrize("call", split(CALLS))
def test_values_and_errors(call):
    function = define(["z"], f"    return cmath.{call}")
    compiled = compile_for("none", function)
    points = itertools.starmap(complex, itertools.product(PARTS, repeat=2))
    found = [(z, outcome(compiled, z), outcome(function, z)) for z in points if not varies(call, z)]
    assert not [each for each in found if not close(*each[1:])]
