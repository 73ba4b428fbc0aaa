"""Operations on single numbers, by NumPy's names. The operands have one dtype, but for `ldexp`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from docc import _core
from docc._core import Expr, op
from docc._staging.ops import complex_math, divisors, exponents
from docc._staging.ops.complex_functions import is_finite as is_finite
from docc._staging.ops.complex_functions import is_infinite as is_infinite
from docc._staging.trace import state
from docc._staging.trace.scalar import FLOAT32, DType, Scalar, convert, ir_type
from docc._staging.trace.state import let, select

Formula = Callable[..., Expr]

# Repeated multiplication stays within 4 ulp up to this power.
_MAX_MULTIPLIED_POWER = 4


def _direct(name: str) -> Formula:
    return lambda *operands: op(name, *operands)


def _named(formula: Formula) -> Formula:
    """For a formula that uses an operand more than once."""
    return lambda *operands: formula(*map(let, operands))


def _truth(x: Expr) -> Expr:
    return _core.cast("bool", x)


def real_power(base: Expr, exponent: Expr) -> Expr:
    n = exponent.constant
    if n == -1:
        return 1.0 / base
    if n is None or n not in range(_MAX_MULTIPLIED_POWER + 1):
        return op("pow", base, exponent)
    return _multiplied(base, int(n))


def _power_or_root(base: Expr, exponent: Expr) -> Expr:
    """The square root differs from the power at -0.0 and at minus infinity."""
    return select(exponent.eq(0.5), op("sqrt", base), real_power(base, exponent))


def _multiplied(base: Expr, n: int) -> Expr:
    if n < 2:
        return base if n else _core.const(base.type, 1)
    base = let(base)
    half = let(_multiplied(base, n // 2))
    return half * half * base if n % 2 else half * half


def _integer_power(base: Expr, exponent: Expr) -> Expr:
    exponent = let(exponent)
    state.require(exponent >= 0, ValueError, "Integers to negative integer powers are not allowed.")
    n = exponent.constant
    return _multiplied(base, n) if n is not None and n < 64 else op("pow", base, exponent)


def _log_add_exp(a: Expr, b: Expr, exp: str, scale: float) -> Expr:
    rest = op("log1p", op(exp, -op("abs", a - b))) * scale
    return select(a.eq(b), a + math.log(2) * scale, op("max", a, b) + rest)


def _truncated_mod(a: Expr, b: Expr) -> Expr:
    rest = let(a % b)
    return select(rest.ne(0) & (rest < 0).ne(a < 0), rest - b, rest)


_ANY: dict[str, Formula] = {
    "equal": _direct("eq"),
    "not_equal": _direct("ne"),
    "logical_and": lambda a, b: _truth(a) & _truth(b),
    "logical_or": lambda a, b: _truth(a) | _truth(b),
    "logical_xor": lambda a, b: _truth(a).ne(_truth(b)),
    "logical_not": lambda a: ~_truth(a),
    "positive": lambda a: a,
    "conjugate": lambda a: a,
}

_NUMBERS: dict[str, Formula] = _ANY | {
    "add": _direct("add"),
    "subtract": _direct("sub"),
    "multiply": _direct("mul"),
    "floor_divide": _direct("floordiv"),
    "remainder": _direct("mod"),
    "negative": _direct("neg"),
    "absolute": _direct("abs"),
    "square": _named(lambda a: a * a),
    "minimum": _direct("min"),
    "maximum": _direct("max"),
    "less": _direct("lt"),
    "less_equal": _direct("le"),
    "greater": lambda a, b: b < a,
    "greater_equal": lambda a, b: b <= a,
}

_EXACT: dict[str, Formula] = {
    "bitwise_and": _direct("and"),
    "bitwise_or": _direct("or"),
    "bitwise_xor": _direct("xor"),
    "invert": _direct("not"),
    **dict.fromkeys(["floor", "ceil", "trunc"], lambda a: a),
    **dict.fromkeys(["isnan", "isinf"], lambda a: state.FALSE),
    "isfinite": lambda a: state.TRUE,
}

_BOOLS: dict[str, Formula] = _ANY | _EXACT | {
    **dict.fromkeys(["add", "maximum", "fmax"], _direct("or")),
    **dict.fromkeys(["multiply", "minimum", "fmin"], _direct("and")),
    "absolute": lambda a: a,
    "less": lambda a, b: ~a & b,
    "less_equal": lambda a, b: ~a | b,
    "greater": lambda a, b: a & ~b,
    "greater_equal": lambda a, b: a | ~b,
}  # fmt: skip

_INTEGERS: dict[str, Formula] = _NUMBERS | _EXACT | {
    "left_shift": _direct("shl"),
    "right_shift": _direct("shr"),
    "power": _integer_power,
    "gcd": divisors.gcd,
    "lcm": divisors.lcm,
    "fmod": _named(_truncated_mod),
    "fmin": _direct("min"),
    "fmax": _direct("max"),
    "sign": _named(lambda a: _core.cast(a.type, a > 0) - _core.cast(a.type, a < 0)),
    "reciprocal": lambda a: _core.cast(a.type, 1.0 / _core.cast("f64", a)),
}  # fmt: skip

_SAME_NAME = """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh floor ceil trunc rint
    copysign fmod hypot nextafter erf erfc tgamma lgamma mantissa exponent"""

_REALS: dict[str, Any] = _NUMBERS | {
    **{name: _direct(name) for name in _SAME_NAME.split()},
    **{"arc" + name: _direct("a" + name) for name in ["sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh"]},
    **dict.fromkeys(["power", "float_power"], real_power),
    **dict.fromkeys(["deg2rad", "radians"], lambda a: a * (math.pi / 180)),
    **dict.fromkeys(["rad2deg", "degrees"], lambda a: a * (180 / math.pi)),
    "divide": _direct("div"),
    "power_or_root": _named(_power_or_root),
    "expit": lambda a: 1.0 / (1.0 + op("exp", -a)),
    "ldexp": exponents.ldexp,
    "fraction": _named(lambda a: op("copysign", select(is_infinite(a), 0.0, a - op("trunc", a)), a)),
    "reciprocal": lambda a: 1.0 / a,
    "fabs": _direct("abs"),
    "sign": _named(lambda a: select(a.eq(a), _core.cast(a.type, a > 0) - _core.cast(a.type, a < 0), a)),
    "signbit": lambda a: op("copysign", 1.0, a) < 0,
    "heaviside": _named(lambda a, b: select(a.eq(0), b, select(a.eq(a), _core.cast(a.type, a > 0), a))),
    "fmin": _named(lambda a, b: select(a.eq(a), op("pickmin", a, b), b)),
    "fmax": _named(lambda a, b: select(a.eq(a), op("pickmax", a, b), b)),
    "isnan": _named(lambda a: a.ne(a)),
    "isinf": is_infinite,
    "isfinite": is_finite,
    "logaddexp": _named(lambda a, b: _log_add_exp(a, b, "exp", 1.0)),
    "logaddexp2": _named(lambda a, b: _log_add_exp(a, b, "exp2", 1 / math.log(2))),
}  # fmt: skip

_TABLES: dict[str, dict[str, Any]] = {
    "b": _BOOLS,
    "i": _INTEGERS,
    "u": _INTEGERS,
    "f": _REALS,
    "c": complex_math.FORMULAS,
}

NAMES = frozenset(name for table in _TABLES.values() for name in table)
COMPARISONS = frozenset(["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"])


def supports(name: str, dtype: DType) -> bool:
    # The neighbour of a float16 is not that of the float32 in which it is computed.
    return name in _TABLES[dtype.kind] and not (name == "nextafter" and dtype == np.float16)


def formula(name: str, *operands: Expr) -> Expr:
    """The operation `name` on bools, integers, f32 or f64."""
    result: Expr = _TABLES[operands[0].type[0]][name](*operands)
    return result


def apply(name: str, result: DType, *operands: Scalar) -> Scalar:
    """The operation `name`, with its result as `result`."""
    dtype = operands[0].dtype
    if dtype.kind == "c":
        return complex_math.apply(name, result, *operands)
    if dtype == np.float16:
        operands = tuple(convert(each, FLOAT32) if each.dtype == dtype else each for each in operands)
    value = _TABLES[dtype.kind][name](*(each.real for each in operands))
    return Scalar(result, _core.cast(ir_type(result), value))


def compare_integers(name: str, a: Expr, b: Expr) -> Expr:
    """Compares integers of any two IR types exactly."""
    compare = _NUMBERS[name]
    if a.type == b.type:
        return compare(a, b)
    for x, y in ((a, b), (b, a)):
        low, high = _core.Buffer("", x.type).load().bounds
        if x.type != "bool" and low <= y.bounds[0] and y.bounds[1] <= high:
            return compare(_core.cast(x.type, a), _core.cast(x.type, b))
    if "u64" not in (a.type, b.type):
        return compare(_core.cast("i64", a), _core.cast("i64", b))
    a, b = let(a), let(b)
    signed_first = b.type == "u64"
    if_negative = compare(state.index(not signed_first), state.index(signed_first))
    return select(
        (a if signed_first else b) < 0, if_negative, compare(_core.cast("u64", a), _core.cast("u64", b))
    )


def pick(condition: Expr, a: Scalar, b: Scalar) -> Scalar:
    """`a if condition else b`, for numbers of one dtype. Both are evaluated."""
    if a.dtype.kind == "c":
        condition = let(condition)
    return Scalar(a.kind, *(select(condition, x, y) for x, y in zip(a.parts, b.parts, strict=True)))
