"""Operations on complex numbers, as formulas on their two parts."""

import math
from collections.abc import Callable

from docc import _core
from docc._core import Expr, op
from docc._staging.ops import complex_functions
from docc._staging.ops.complex_functions import Pair, fixed, is_finite, is_infinite
from docc._staging.trace import state
from docc._staging.trace.scalar import DType, Scalar, ir_type
from docc._staging.trace.state import let, select

# Whole powers below this are multiplied out, as in NumPy.
_MULTIPLIED_POWERS = 100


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
    return is_infinite(a.re) | is_infinite(a.im)


def _is_nan(a: Pair) -> Expr:
    return a.re.ne(a.re) | a.im.ne(a.im)


def _pick(condition: Expr, a: Pair, b: Pair) -> Pair:
    condition = let(condition)
    return fixed(select(condition, a.re, b.re), select(condition, a.im, b.im))


def _constant(like: Pair, re: float, im: float) -> Pair:
    return Pair(_core.const(like.re.type, re), _core.const(like.re.type, im))


def _before(a: Pair, b: Pair, *, or_equal: bool) -> Expr:
    """By the real parts, and then by the imaginary ones."""
    tie = a.im <= b.im if or_equal else a.im < b.im
    return ((a.re < b.re) & a.im.eq(a.im) & b.im.eq(b.im)) | (a.re.eq(b.re) & tie)


def _reciprocal(a: Pair) -> Pair:
    wide = let(op("abs", a.im) <= op("abs", a.re))
    large, small = _pick(wide, a, Pair(a.im, a.re))
    ratio = let(small / large)
    divisor = let(large + small * ratio)
    return Pair(select(wide, 1.0, ratio) / divisor, -select(wide, ratio, 1.0) / divisor)


def _sign(a: Pair) -> Pair:
    size = let(op("hypot", a.re, a.im))
    on_axis = Pair(*(select(is_infinite(part), op("copysign", 1.0, part), 0.0) for part in a))
    infinite = _pick(is_infinite(a.re) & is_infinite(a.im), _constant(a, math.nan, math.nan), on_axis)
    upright = Pair(infinite.re, select(is_infinite(a.re), infinite.im, op("copysign", 1.0, a.im)))
    finite = _pick(size.eq(0), _constant(a, 0, 0), Pair(a.re / size, a.im / size))
    return _pick(is_infinite(size), upright, finite)


def _cast(name: str, a: Pair) -> Pair:
    return fixed(_core.cast(name, a.re), _core.cast(name, a.im))


def _in_double(function: Callable[..., Pair]) -> Callable[..., Pair]:
    return lambda *operands: _cast(operands[0].re.type, function(*(_cast("f64", each) for each in operands)))


def _times(a: Pair, factor: float) -> Pair:
    return fixed(a.re * factor, a.im * factor)


def _whole_power(a: Pair, n: Expr) -> Pair:
    """By squaring. `n` is an index whose magnitude is below `_MULTIPLIED_POWERS`."""
    one, count = _constant(a, 1, 0), let(op("abs", n))
    result, factor = one, a
    for bit in range((_MULTIPLIED_POWERS if n.constant is None else abs(n.constant)).bit_length()):
        result = _pick((count // 2**bit % 2).eq(1), _multiply(result, factor), result)
        factor = fixed(*_multiply(factor, factor))
    square = fixed(*_multiply(a, a))
    for small, power in enumerate((a, square, _multiply(a, square)), 1):
        result = _pick(n.eq(small), power, result)
    return _pick(n < 0, _divide(one, result), result)


def _limit_product(a: Pair, b: Pair) -> Pair:
    """The product of C99, which is infinite rather than NaN in both parts if a factor is infinite."""

    def direction(z: Pair) -> Pair:
        unit = Pair(*(op("copysign", _core.cast(part.type, is_infinite(part)), part) for part in z))
        return _pick(_is_infinite(z), unit, Pair(*(select(part.eq(part), part, 0.0) for part in z)))

    plain = fixed(*_multiply(a, b))
    lost = plain.re.ne(plain.re) & plain.im.ne(plain.im) & (_is_infinite(a) | _is_infinite(b))
    return _pick(lost, _times(_multiply(direction(a), direction(b)), math.inf), plain)


@_in_double
def _general_power(a: Pair, b: Pair) -> Pair:
    return complex_functions.exp(_limit_product(b, fixed(*complex_functions.log(a))))


def _store(cells: list[_core.Buffer], value: Pair) -> None:
    for cell, part in zip(cells, value, strict=True):
        state.builder().store(cell, (), part)


def _power(a: Pair, b: Pair) -> Pair:
    whole = let(b.im.eq(0) & (op("abs", b.re) < _MULTIPLIED_POWERS) & op("rint", b.re).eq(b.re))
    re, im = b.re.constant, b.im.constant
    if re is not None and im == 0 and re in range(1 - _MULTIPLIED_POWERS, _MULTIPLIED_POWERS):
        result = _whole_power(a, state.index(int(re)))
    else:
        cells = [state.cell(part.type, "power", 0.0) for part in a]
        with state.when(whole):
            _store(cells, _whole_power(a, let(_core.cast("index", b.re))))
        with state.when(~whole):
            _store(cells, _general_power(a, b))
        result = fixed(*(cell.load() for cell in cells))
    of_zero = _pick(b.re > 0, _constant(a, 0, 0), _constant(a, math.nan, math.nan))
    return _pick(_truth(b), _pick(_truth(a), result, of_zero), _constant(a, 1, 0))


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
    "isnan": _is_nan,
    "isinf": _is_infinite,
    "isfinite": lambda a: is_finite(a.re) & is_finite(a.im),
    "less": lambda a, b: _before(a, b, or_equal=False),
    "less_equal": lambda a, b: _before(a, b, or_equal=True),
    "greater": lambda a, b: _before(b, a, or_equal=False),
    "greater_equal": lambda a, b: _before(b, a, or_equal=True),
    "minimum": lambda a, b: _pick(_is_nan(a) | _before(a, b, or_equal=True), a, b),
    "maximum": lambda a, b: _pick(_is_nan(a) | _before(b, a, or_equal=True), a, b),
    "fmin": lambda a, b: _pick(_is_nan(b) | _before(a, b, or_equal=True), a, b),
    "fmax": lambda a, b: _pick(_is_nan(b) | _before(b, a, or_equal=True), a, b),
    "reciprocal": _reciprocal,
    "reciprocal_or_infinity": lambda a: _pick(_truth(a), _reciprocal(a), _constant(a, math.inf, math.nan)),
    "sign": _sign,
    "rint": lambda a: Pair(op("rint", a.re), op("rint", a.im)),
    "power": _power,
    "float_power": _power,
    "exp2": lambda a: _in_double(complex_functions.exp)(_times(a, math.log(2))),
    **{
        name: _in_double(getattr(complex_functions, name))
        for name in ("exp", "log", "sqrt", "sin", "cos", "sinh", "cosh")
    },
}


def apply(name: str, result: DType, *operands: Scalar) -> Scalar:
    value = FORMULAS[name](*(Pair(*each.fixed().parts) for each in operands))
    parts = value if isinstance(value, Pair) else (value,)
    return Scalar(result, *(_core.cast(ir_type(result), part) for part in parts))
