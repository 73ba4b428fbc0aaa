"""The `cmath` module. Unlike NumPy, it raises for an argument outside the domain, and on overflow."""

import cmath
import functools
import math
from typing import Any

from docc._core import Expr
from docc._staging.ops import arithmetic
from docc._staging.ops.arithmetic import is_infinite
from docc._staging.trace import state
from docc._staging.trace.scalar import BOOL, COMPLEX128, PY_COMPLEX, Scalar, convert, kind_of, number
from docc.python._interp import numbers, operators
from docc.python._numpy.registry import PURE, inlined, lowers
from docc.python._stdlib.math_functions import are_close

PURE |= {each for each in vars(cmath).values() if callable(each)}


def _complex(value: Any) -> Scalar:
    found = numbers.as_number(value)
    if kind_of(found) is None:
        state.fail(TypeError, "must be a number")
    return convert(found, COMPLEX128).fixed()


def _test(name: str, z: Scalar) -> Expr:
    return arithmetic.apply(name, BOOL, z).real


def _outside_domain(name: str, z: Scalar) -> Expr:
    if name == "sqrt":
        return state.FALSE
    if name == "log":
        return ~convert(z, BOOL).real
    growth, angle = (z.imag, z.real) if name in ("sin", "cos") else (z.real, z.imag)
    return is_infinite(angle) & (growth > -math.inf if name == "exp" else growth.eq(growth))


def _elementary(name: str, value: Any, /) -> Any:
    z = _complex(value)
    state.require(~_outside_domain(name, z), ValueError, "math domain error")
    result = arithmetic.apply(name, COMPLEX128, z).fixed()
    state.require(~(_test("isinf", result) & _test("isfinite", z)), OverflowError, "math range error")
    return number(PY_COMPLEX, *result.parts)


for _name in ("exp", "sqrt", "sin", "cos", "sinh", "cosh"):
    lowers(getattr(cmath, _name))(functools.partial(_elementary, _name))


def _classify(name: str, value: Any, /) -> Any:
    return operators.as_bool(_test(name, _complex(value)))


for _name in ("isnan", "isinf", "isfinite"):
    lowers(getattr(cmath, _name))(functools.partial(_classify, _name))


@lowers(cmath.log)
def log(z: Any, base: Any = None, /) -> Any:
    result = _elementary("log", z)
    if base is None:
        return result
    divisor = _complex(_elementary("log", base))
    state.require(convert(divisor, BOOL).real, ValueError, "math domain error")
    return number(PY_COMPLEX, *arithmetic.apply("divide", COMPLEX128, _complex(result), divisor).parts)


@lowers(cmath.phase)
@inlined
def phase(z: Any, /) -> float:
    return math.atan2(complex(z).imag, complex(z).real)


@lowers(cmath.polar)
@inlined
def polar(z: Any, /) -> tuple[float, float]:
    modulus = math.hypot(complex(z).real, complex(z).imag)
    if math.isinf(modulus) and cmath.isfinite(z):
        raise OverflowError("math range error")
    return modulus, cmath.phase(z)


@lowers(cmath.rect)
@inlined
def rect(r: Any, phi: Any, /) -> complex:
    size, angle = float(r), float(phi)
    if angle == 0:
        return complex(size, math.copysign(1.0, size) * angle)
    if math.isfinite(angle):
        return complex(size * math.cos(angle), size * math.sin(angle))
    if size == 0:
        return 0j
    if math.isinf(angle) and not math.isnan(size):
        raise ValueError("math domain error")
    return complex(abs(size) if math.isinf(size) else math.nan, math.nan)


@lowers(cmath.isclose)
@inlined
def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> bool:
    # Unlike `abs`, `hypot` gives infinity where it overflows.
    return are_close(
        complex(a), complex(b), rel_tol, abs_tol, cmath.isinf, lambda z: math.hypot(z.real, z.imag)
    )
