"""Operations on complex numbers, as formulas on their two parts."""

import math
from collections.abc import Callable
from typing import NamedTuple

from docc import _core
from docc._core import Expr, op
from docc._trace.scalar import DType, Scalar, ir_type
from docc._trace.state import let, select


class Pair(NamedTuple):
    re: Expr
    im: Expr


def _multiply(a: Pair, b: Pair) -> Pair:
    return Pair(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)


def _divide(a: Pair, b: Pair) -> Pair:
    """Smith's method, which scales by the larger part of the divisor."""
    wide = let(op("abs", b.re) >= op("abs", b.im))
    large, small = let(select(wide, b.re, b.im)), let(select(wide, b.im, b.re))
    ratio = let(small / large)
    scale = let(1.0 / (large + small * ratio))
    re = select(wide, a.re + a.im * ratio, a.re * ratio + a.im) * scale
    im = select(wide, a.im - a.re * ratio, a.im * ratio - a.re) * scale
    zero = let(b.re.eq(0) & b.im.eq(0))
    return Pair(select(zero, a.re / 0.0, re), select(zero, a.im / 0.0, im))


def _truth(a: Pair) -> Expr:
    return a.re.ne(0) | a.im.ne(0)


def _is_infinite(a: Pair) -> Expr:
    return op("abs", a.re).eq(math.inf) | op("abs", a.im).eq(math.inf)


FORMULAS: dict[str, Callable[..., Pair | Expr]] = {
    "add": lambda a, b: Pair(a.re + b.re, a.im + b.im),
    "subtract": lambda a, b: Pair(a.re - b.re, a.im - b.im),
    "multiply": _multiply,
    "divide": _divide,
    "square": lambda a: _multiply(a, a),
    "negative": lambda a: Pair(-a.re, -a.im),
    "positive": lambda a: a,
    "conjugate": lambda a: Pair(a.re, -a.im),
    "absolute": lambda a: op("hypot", a.re, a.im),
    "equal": lambda a, b: a.re.eq(b.re) & a.im.eq(b.im),
    "not_equal": lambda a, b: a.re.ne(b.re) | a.im.ne(b.im),
    "logical_and": lambda a, b: _truth(a) & _truth(b),
    "logical_or": lambda a, b: _truth(a) | _truth(b),
    "logical_xor": lambda a, b: _truth(a).ne(_truth(b)),
    "logical_not": lambda a: ~_truth(a),
    "isnan": lambda a: a.re.ne(a.re) | a.im.ne(a.im),
    "isinf": _is_infinite,
    "isfinite": lambda a: (op("abs", a.re) < math.inf) & (op("abs", a.im) < math.inf),
}


def apply(name: str, result: DType, *operands: Scalar) -> Scalar:
    value = FORMULAS[name](*(Pair(*each.fixed().parts) for each in operands))
    parts = value if isinstance(value, Pair) else (value,)
    return Scalar(result, *(_core.cast(ir_type(result), part) for part in parts))
