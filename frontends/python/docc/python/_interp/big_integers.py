"""Python compares and divides ints exactly, also those that no float holds."""

import math
import operator
import sys

from docc import _core
from docc._core import Expr, op
from docc._staging.trace import control, state
from docc._staging.trace.scalar import PY_FLOAT, Scalar, as_scalar
from docc._staging.trace.state import let

EXACT_IN_FLOAT = 2**53
_FEWEST_BITS = 32  # A guard on factors of under 16 bits would fail too often.
_DIGIT = 30
_LAST_FLOAT_IN_INT64 = 2.0**63 - 1024
_MIRRORED = {
    "less": "greater",
    "greater": "less",
    "less_equal": "greater_equal",
    "greater_equal": "less_equal",
}


def _is_within(value: Scalar, bits: int) -> bool:
    """Whether `abs(value) <= 2**bits`, if need be by a guard. Proofs are linear, so factors go one by one."""
    integer = _core.cast("index", value.carrier[0])
    if state.speculate(integer <= 2**bits) and state.speculate(integer >= -(2**bits)):
        return True
    if value.operands is None or bits < _FEWEST_BITS:
        return False
    name, *operands = value.operands
    return all(_is_within(each, bits // 2 if name == "multiply" else bits - 1) for each in operands)


def _is_exact_in_float(value: Scalar, integer: Expr) -> Expr:
    if value.is_counter or _is_within(value, 53):
        return state.TRUE
    return (integer >= -EXACT_IN_FLOAT) & (integer <= EXACT_IN_FLOAT)


def _long_division(a: Expr, b: Expr) -> Expr:
    """`a / b` with one rounding, in straight-line code, so that the loop around it can be vectorized.

    Each of two digits of the scaled quotient is estimated in floating point. The remainder that it leaves is
    small, so wrapping arithmetic gets it exactly. The last remainder only breaks ties.
    """
    divisor = let(_core.cast("f64", b))
    estimate = let(_core.cast("f64", a) / divisor)
    exponent = _core.cast("i64", op("floor", op("log2", op("max", op("abs", estimate), 2.0**-64))))
    shift = let(op("max", _DIGIT - exponent, 0))  # Up to 94, too much for one shift of a 1.
    half = let(op("shr", shift, 1))
    one = _core.const("i64", 1)
    scale = let(_core.cast("f64", op("shl", one, half)) * _core.cast("f64", op("shl", one, shift - half)))
    high = let(op("min", op("rint", estimate * scale), _LAST_FLOAT_IN_INT64))
    remainder = let(op("shl", a, shift) - _core.cast("i64", high) * b)
    low = let(op("rint", _core.cast("f64", remainder) / divisor * 2.0**_DIGIT))
    rest = let(op("shl", remainder, _DIGIT) - _core.cast("i64", low) * b)
    tie_breaker = state.select(rest.eq(0), 0.0, op("copysign", 0.5, _core.cast("f64", rest) * divisor))
    return op("copysign", (high * 2.0**_DIGIT + (low + tie_breaker)) / (scale * 2.0**_DIGIT), estimate)


def divide(x: Scalar, y: Scalar) -> Expr:
    """`x / y` for Python's ints and bools."""
    a, b = (let(_core.cast("index", each.carrier[0])) for each in (x, y))
    state.require(b.ne(0), ZeroDivisionError, "division by zero")
    quotient = control.branch(
        _is_exact_in_float(x, a) & _is_exact_in_float(y, b),
        lambda: Scalar(PY_FLOAT, _core.cast("f64", a) / _core.cast("f64", b)),
        lambda: Scalar(PY_FLOAT, _long_division(_core.cast("i64", a), _core.cast("i64", b))),
    )
    return as_scalar(quotient).real


def compare_with_constant(name: str, value: Scalar, constant: int, *, mirrored: bool) -> Expr:
    """The comparison that goes with the ufunc `name`, of a run-time number with a large int."""
    name = _MIRRORED.get(name, name) if mirrored else name
    if value.dtype.kind in "bi":  # The constant is past 64 bits, so any int gives what 0 gives.
        holds = {"equal": False, "not_equal": True}.get(name, name.startswith("less") == (constant > 0))
        return state.TRUE if holds else state.FALSE
    x, nearest = value.fixed().real, float(max(min(constant, sys.float_info.max), -sys.float_info.max))
    if name in ("equal", "not_equal"):
        equal = x.eq(nearest) & value.imag.eq(0) if nearest == constant else state.FALSE
        return equal if name == "equal" else ~equal
    # The nearest float for which the comparison holds.
    is_less = name.startswith("less")
    test = getattr(operator, ("l" if is_less else "g") + ("e" if name.endswith("equal") else "t"))
    bound = (
        nearest if test(nearest, constant) else math.nextafter(nearest, -math.inf if is_less else math.inf)
    )
    return x <= bound if is_less else x >= bound
