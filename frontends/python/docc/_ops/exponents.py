"""The binary exponents of floating-point numbers: `ldexp` and `frexp`."""

import math

from docc import _core
from docc._core import Expr, op
from docc._trace.state import let, select


def ldexp(x: Expr, n: Expr) -> Expr:
    """Scales in steps. Those downward stop short of the subnormals, so that only the last one rounds."""
    value, rest = _core.cast("f64", x), let(_core.cast("f64", n))
    for _ in range(2):
        up, down = let(rest > 1023), let(rest < -1022)
        value = value * _one_of(up, 2.0**1023, down, 2.0**-969, 1.0)
        rest = let(rest - _one_of(up, 1023.0, down, -969.0, 0.0))
    return _core.cast(x.type, value * op("exp2", op("min", op("max", rest, -1022.0), 1023.0)))


def _one_of(first: Expr, a: float, second: Expr, b: float, otherwise: float) -> Expr:
    return select(first, a, select(second, _core.const("f64", b), otherwise))


def exponent(x: Expr) -> Expr:
    """As a float64. The logarithm may be off by one near a power of two, which scaling shows."""
    size = let(op("abs", _core.cast("f64", x)))
    guess = let(op("rint", op("log2", size)))
    return select((size > 0) & (size < math.inf), guess + _core.cast("f64", ldexp(size, -guess) >= 1), 0.0)


def mantissa(x: Expr) -> Expr:
    x = let(x)
    return ldexp(x, -exponent(x))
