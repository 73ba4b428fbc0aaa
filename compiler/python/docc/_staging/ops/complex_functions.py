"""The elementary functions of a complex number in float64, with the special values of C99.

`tan`, `tanh`, `expm1`, `log2` and `log10` are left to NumPy, from which ours would differ by over 4 ulp.
"""

import math
from typing import NamedTuple

from docc import _core
from docc._core import Expr, op
from docc._staging.trace.state import let, select

_LARGEST_EXPONENT = 709.0
_HUGE, _TINY = 2.0**1020, 2.0**-1000


class Pair(NamedTuple):
    re: Expr
    im: Expr


def fixed(re: Expr, im: Expr) -> Pair:
    return Pair(let(re), let(im))


def is_finite(x: Expr) -> Expr:
    return op("abs", x) < math.inf


def is_infinite(x: Expr) -> Expr:
    return op("abs", x).eq(math.inf)


def _either(condition: Expr, a: float, b: Expr | float) -> Expr:
    return select(condition, _core.const("f64", a), b)


def _reduced(x: Expr) -> tuple[Expr, Expr, Expr]:
    """`r, a, b` with `exp(x) == exp(r) * a * b`, so that a small factor can come before any overflow."""
    once, twice = let(x > _LARGEST_EXPONENT), let(x > 2 * _LARGEST_EXPONENT)
    shift = _either(twice, 2 * _LARGEST_EXPONENT, _either(once, _LARGEST_EXPONENT, 0.0))
    step = math.exp(_LARGEST_EXPONENT)
    return let(x - shift), let(_either(once, step, 1.0)), let(_either(twice, step, 1.0))


def exp(z: Pair) -> Pair:
    x, y = z
    rest, a, b = _reduced(x)
    size, lost = let(op("exp", rest)), let(is_infinite(x) & ~is_finite(y))
    re, im = op("cos", y) * a * b * size, op("sin", y) * a * b * size
    im = select(lost & (x < 0), op("copysign", 0.0, y), im)
    return Pair(select(lost, size, re), select(y.eq(0), y, im))


def _hyperbolic(x: Expr, with_cosh: Expr, with_sinh: Expr) -> tuple[Expr, Expr]:
    """`cosh(x) * with_cosh` and `sinh(x) * with_sinh`"""
    rest, a, b = _reduced(let(op("abs", x)))
    large, half = let(a > 1), let(op("exp", rest) * 0.5)
    cosh = select(large, half, op("cosh", x))
    sinh = select(large, op("copysign", half, x), op("sinh", x))
    return with_cosh * a * b * cosh, with_sinh * a * b * sinh


def cosh(z: Pair) -> Pair:
    x, y = z
    re, im = _hyperbolic(x, op("cos", y), op("sin", y))
    lost = let(~is_finite(y))
    im = select(y.eq(0), y * op("copysign", 1.0, x), _either(lost & x.eq(0), 0.0, im))
    return Pair(_either(lost & is_infinite(x), math.inf, re), im)


def sinh(z: Pair) -> Pair:
    x, y = z
    im, re = _hyperbolic(x, op("sin", y), op("cos", y))
    lost = let(~is_finite(y))
    return Pair(
        _either(lost & is_infinite(x), math.inf, select(lost & x.eq(0), x, re)), select(y.eq(0), y, im)
    )


def sin(z: Pair) -> Pair:
    return Pair(*sinh(Pair(z.im, z.re))[::-1])


def cos(z: Pair) -> Pair:
    return cosh(fixed(-z.im, z.re))


def _range_of(z: Pair) -> tuple[Expr, Expr]:
    """Whether the modulus may overflow, and whether it may lose digits by underflow."""
    larger = let(op("max", op("abs", z.re), op("abs", z.im)))
    return let(larger > _HUGE), let(larger < _TINY)


def _square_minus_one(z: Pair) -> Expr:
    """`abs(z)**2 - 1` near the unit circle. The parts are split, so that the leading terms are exact."""
    x, y = (let(op("rint", part * 2.0**25) * 2.0**-25) for part in z)
    dx, dy = let(z.re - x), let(z.im - y)
    return (x * x - 1.0 + y * y) + 2.0 * (x * dx + y * dy) + (dx * dx + dy * dy)


def log(z: Pair) -> Pair:
    huge, tiny = _range_of(z)
    scale = let(_either(huge, 0.25, _either(tiny, 2.0**54, 1.0)))
    shift = _either(huge, math.log(4), _either(tiny, -54 * math.log(2), 0.0))
    modulus = let(op("hypot", z.re * scale, z.im * scale))
    near_one = (modulus > 0.75) & (modulus < 1.5)
    re = select(near_one, op("log1p", _square_minus_one(z)) * 0.5, op("log", modulus) + shift)
    return Pair(re, op("atan2", z.im, z.re))


def sqrt(z: Pair) -> Pair:
    huge, tiny = _range_of(z)
    scale = let(_either(huge, 0.25, _either(tiny, 2.0**108, 1.0)))
    x, y = fixed(op("abs", z.re) * scale, op("abs", z.im) * scale)
    large = let(op("sqrt", (x + op("hypot", x, y)) * 0.5) * _either(huge, 2.0, _either(tiny, 2.0**-54, 1.0)))
    small = let(_either(large.eq(0), 0.0, op("abs", z.im) / (2.0 * large)))
    left, vertical = let(z.re < 0), let(is_infinite(z.im))
    re, im = select(left, small, large), select(left, large, small)
    return Pair(_either(vertical, math.inf, re), op("copysign", _either(vertical, math.inf, im), z.im))
