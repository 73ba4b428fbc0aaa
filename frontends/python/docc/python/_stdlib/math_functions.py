"""The `math` module. Unlike NumPy, it raises for an argument outside the domain, and on overflow."""

import functools
import math
from collections.abc import Callable
from typing import Any

from docc._core import Expr, op
from docc._staging.ops import arithmetic
from docc._staging.ops.arithmetic import is_finite, is_infinite
from docc._staging.trace import state
from docc._staging.trace.scalar import PY_FLOAT, Scalar, kind_of, number
from docc.python._interp import numbers, operators
from docc.python._numpy import arguments
from docc.python._numpy.registry import PURE, inlined, lowers, takes_unions

PURE |= {each for each in vars(math).values() if callable(each)}


def _is_pole(x: Expr) -> Expr:
    return (x <= 0) & op("floor", x).eq(x)


# The IR operation, the test for an argument outside the domain, and whether the result can overflow.
_UNARY: dict[str, tuple[str, Callable[[Expr], Expr] | None, bool]] = {
    "sqrt": ("sqrt", lambda x: x < 0, False),
    "fabs": ("abs", None, False),
    "log1p": ("log1p", lambda x: x <= -1, False),
    "acosh": ("acosh", lambda x: x < 1, False),
    "atanh": ("atanh", lambda x: op("abs", x) >= 1, False),
    "gamma": ("tgamma", _is_pole, True),
    "lgamma": ("lgamma", lambda x: _is_pole(x) & is_finite(x), True),
    **{name: (name, lambda x: x <= 0, False) for name in ("log2", "log10")},
    **{name: (name, is_infinite, False) for name in ("sin", "cos", "tan")},
    **{name: (name, lambda x: op("abs", x) > 1, False) for name in ("asin", "acos")},
    **{name: (name, None, True) for name in ("exp", "exp2", "expm1", "sinh", "cosh")},
    **{name: (name, None, False) for name in ("cbrt", "atan", "tanh", "asinh", "erf", "erfc")},
}


def _real(value: Any) -> Expr:
    return state.let(numbers.to_float(value))


def _domain(outside: Expr) -> None:
    state.require(~outside, ValueError, "math domain error")


def _unary(name: str, outside: Callable[[Expr], Expr] | None, overflows: bool, value: Any, /) -> Any:
    x = _real(value)
    if outside:
        _domain(outside(x))
    result = state.let(op(name, x))
    if overflows:
        state.require(~(is_infinite(result) & is_finite(x)), OverflowError, "math range error")
    return number(PY_FLOAT, result)


for _name, _row in _UNARY.items():
    lowers(getattr(math, _name))(takes_unions(functools.partial(_unary, *_row)))


def _of_reals(function: Any, formula: Callable[..., Expr]) -> None:
    def lowering(*operands: Any) -> Any:
        result = formula(*map(_real, operands))
        return operators.as_bool(result) if result.type == "bool" else number(PY_FLOAT, result)

    lowers(function)(takes_unions(lowering))


def _log(x: Expr, base: Expr | None = None) -> Expr:
    _domain(x <= 0)
    if base is None:
        return op("log", x)
    divisor = state.let(_log(base))
    state.require(divisor.ne(0), ZeroDivisionError, "float division by zero")
    return op("log", x) / divisor


def _pow(x: Expr, y: Expr) -> Expr:
    finite = is_finite(x) & is_finite(y)
    _domain(finite & ((x.eq(0) & (y < 0)) | ((x < 0) & op("floor", y).ne(y))))
    result = state.let(arithmetic.real_power(x, y))
    state.require(~(finite & is_infinite(result)), OverflowError, "math range error")
    return result


def _fmod(x: Expr, y: Expr) -> Expr:
    _domain((y.eq(0) | is_infinite(x)) & x.eq(x) & y.eq(y))
    return op("fmod", x, y)


_of_reals(math.log, _log)
_of_reals(math.pow, _pow)
_of_reals(math.fmod, _fmod)
_of_reals(math.atan2, lambda y, x: op("atan2", y, x))
_of_reals(math.copysign, lambda x, y: op("copysign", x, y))
_of_reals(math.nextafter, lambda x, y: op("nextafter", x, y))
_of_reals(math.hypot, lambda x, *rest: functools.reduce(lambda a, b: op("hypot", a, b), rest, op("abs", x)))
_of_reals(math.degrees, lambda x: x * (180 / math.pi))
_of_reals(math.radians, lambda x: x * (math.pi / 180))
_of_reals(math.isnan, lambda x: x.ne(x))
_of_reals(math.isinf, is_infinite)
_of_reals(math.isfinite, is_finite)


def _to_integer(name: str, value: Any, /) -> Any:
    if name == "trunc":
        numbers.require_method(value, "__trunc__")
    kind = kind_of(value)
    # An integer without the method, such as NumPy's, goes by way of a float.
    exact = kind and kind.dtype.kind in "biu" and hasattr(kind.python_type, f"__{name}__")
    return numbers.to_int(value if exact else Scalar(PY_FLOAT, op(name, _real(value))))


for _name in ("floor", "ceil", "trunc"):
    lowers(getattr(math, _name))(functools.partial(_to_integer, _name))


@inlined
def are_close(x: Any, y: Any, rel_tol: Any, abs_tol: Any, isinf: Any, size: Any = abs) -> bool:
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError("tolerances must be non-negative")
    if x == y or isinf(x) or isinf(y):
        return bool(x == y)
    return bool(size(x - y) <= max(float(rel_tol) * max(size(x), size(y)), float(abs_tol)))


@lowers(math.isclose)
@inlined
def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> bool:
    return are_close(float(a), float(b), rel_tol, abs_tol, math.isinf)


@lowers(math.prod)
@inlined
def prod(iterable: Any, /, *, start: Any = 1) -> Any:
    total = start
    for item in iterable:
        total = total * item
    return total


@lowers(math.gcd)
@inlined
def gcd(*integers: Any) -> int:
    a = 0
    for item in integers:
        b = abs(arguments.integer(item))
        while b:
            a, b = b, a % b
    return a


@lowers(math.factorial)
@inlined
def factorial(n: Any, /) -> int:
    if n < 0:
        raise ValueError("factorial() not defined for negative values")
    return math.prod(range(2, arguments.integer(n) + 1))


@lowers(math.comb)
@inlined
def comb(n: Any, k: Any, /) -> int:
    top, count = arguments.integer(n), arguments.integer(k)
    if top < 0 or count < 0:
        raise ValueError("n and k must be non-negative integers")
    result = int(count <= top)
    for i in range(1, min(count, top - count) + 1):
        common = math.gcd(result, i)
        result = result // common * ((top - i + 1) // (i // common))
    return result


@lowers(math.isqrt)
@inlined
def isqrt(n: Any, /) -> int:
    value = arguments.integer(n)
    root = int(math.sqrt(value))
    return root - 1 if root > 0 and root > value // root else root
