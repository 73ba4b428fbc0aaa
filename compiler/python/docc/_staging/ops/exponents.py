"""Scaling by a power of two."""

from docc import _core
from docc._core import Expr, op
from docc._staging.trace.state import let, select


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
