"""Rounding, closeness, and other element-wise formulas."""

import math
from typing import Any

import numpy as np

from docc.python._numpy import arguments, outputs
from docc.python._numpy.registry import inlined, lowers, primitive


@primitive
def _power_of_ten(n: int) -> float:
    """With the roundings of NumPy's."""
    return math.prod([10.0] * min(n, 400), start=1.0)


@inlined
def _rounded(x: Any, decimals: Any) -> Any:
    if decimals == 0:
        return np.rint(x)
    scale = _power_of_ten(abs(decimals))
    return np.rint(x * scale) / scale if decimals > 0 else np.rint(x / scale) * scale


@lowers(np.round, np.around, method="round")
@inlined
def round_(a: Any, decimals: Any = 0, out: Any = None) -> Any:
    x, digits = np.asarray(a), arguments.constant_of(arguments.integer(decimals), "number of decimals")
    if (x.dtype.kind == "b" and digits) or (out is not None and out.dtype != x.dtype):
        arguments.refuse("np.round of bools, or into another dtype,")
    if x.dtype.kind == "c":
        result = x.copy("K")
        result.real, result.imag = _rounded(x.real, digits), _rounded(x.imag, digits)
    elif x.dtype.kind in "iu":
        result = x.copy("K") if digits >= 0 else _rounded(x, digits).astype(x.dtype)
    else:
        result = _rounded(x, digits)
    return outputs.deliver(result, out)


@lowers(np.fix)
@inlined
def fix(x: Any, out: Any = None) -> Any:
    return np.trunc(x, out=out)


@lowers(np.isclose)
@inlined
def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> Any:
    x, y = arguments.as_operand(a), arguments.as_operand(b)
    y = y * 1.0 if np.result_type(y).kind in "biu" else y
    bound = arguments.as_operand(atol) + arguments.as_operand(rtol) * abs(y)
    close = np.less_equal(abs(x - y), bound) & np.isfinite(y) | (x == y)
    return close | np.isnan(x) & np.isnan(y) if arguments.is_set(equal_nan) else close


@lowers(np.allclose)
@inlined
def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> bool:
    return bool(np.all(np.isclose(a, b, rtol, atol, equal_nan)))


@lowers(np.array_equal)
@inlined
def array_equal(a1: Any, a2: Any, equal_nan: Any = False) -> bool:
    x, y = np.asarray(a1), np.asarray(a2)
    if x.shape != y.shape:
        return False
    return bool(np.all((x == y) | np.isnan(x) & np.isnan(y) if arguments.is_set(equal_nan) else x == y))


@lowers(np.isposinf)
@inlined
def isposinf(x: Any) -> Any:
    return np.isinf(x) & ~np.signbit(x)


@lowers(np.isneginf)
@inlined
def isneginf(x: Any) -> Any:
    return np.isinf(x) & np.signbit(x)


@lowers(np.nan_to_num)
@inlined
def nan_to_num(x: Any, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    result = np.array(x, copy=copy)
    if result.dtype.kind in "fc":
        limits = np.finfo(result.dtype)
        for part in (result.real, result.imag) if result.dtype.kind == "c" else (result,):
            number = part.dtype.type
            high = number(limits.max if posinf is None else posinf)
            low = number(limits.min if neginf is None else neginf)
            bounded = np.where(part == np.inf, high, np.where(part == -np.inf, low, part))
            part[...] = np.where(np.isnan(part), number(nan), bounded)
    return result[()] if result.ndim == 0 else result


@lowers(np.angle)
@inlined
def angle(z: Any, deg: Any = False) -> Any:
    x = np.asarray(z)
    radians = np.arctan2(x.imag, x.real) if x.dtype.kind == "c" else np.arctan2(0, x)
    return radians * (180 / np.pi) if arguments.is_set(deg) else radians


@lowers(np.sinc)
@inlined
def sinc(x: Any) -> Any:
    turned = np.pi * np.asarray(x)
    safe = np.where(turned, turned, np.finfo(turned.dtype).eps if turned.dtype.kind == "f" else 1e-20)
    return np.sin(safe) / safe
