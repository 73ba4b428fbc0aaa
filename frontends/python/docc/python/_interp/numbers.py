"""Arithmetic on Python's own numbers, which raises where NumPy's wraps or gives infinity."""

import operator
from typing import Any

import numpy as np

from docc import _core
from docc._core import Expr, op
from docc._errors import IntegerLimitError
from docc._staging.ops import arithmetic
from docc._staging.trace import control, state, values
from docc._staging.trace.array import Tensor
from docc._staging.trace.choice import retag
from docc._staging.trace.scalar import (
    BOOL,
    COMPLEX128,
    FLOAT64,
    INT64,
    PY_BOOL,
    PY_COMPLEX,
    PY_FLOAT,
    PY_INT,
    Kind,
    Scalar,
    as_scalar,
    convert,
    kind_of,
    number,
    python_int,
)  # fmt: skip
from docc._staging.trace.state import let, require
from docc.python._frames.references import Reference
from docc.python._host import call as host
from docc.python._host import effects, results
from docc.python._interp import big_integers
from docc.python._numpy import arguments

_TOO_BIG = "the result does not fit the 64 bits of a compiled Python int"
_SMALL_STEP = 256
_DIVISIONS = ("floor_divide", "remainder", "right_shift")
# Subscripts have few divisions in a row. A hash has many, and proofs about those would take minutes.
_MAX_SYMBOLIC_DIVISIONS = 8
_CHECKED = {"add": "add", "subtract": "sub", "multiply": "mul"}
_WIDENING = (PY_INT, PY_FLOAT, Kind(FLOAT64))
"""A sum or a product of two of these has the later type."""
_BITWISE = {"bitwise_and": "and", "bitwise_or": "or", "bitwise_xor": "xor"}


def _integer(value: Scalar) -> Expr:
    return let(_core.cast("index", value.carrier[0]))


def _checked(name: str, a: Expr, b: Expr) -> Expr:
    require(~op(f"{name}_overflows", a, b), IntegerLimitError, _TOO_BIG)
    return op(name, a, b)


def _is_small_step(value: Scalar) -> bool:
    low, high = _core.cast("index", value.real).bounds
    return low >= -_SMALL_STEP and high <= _SMALL_STEP


def _integer_power(a: Expr, b: Expr) -> Any:
    def whole() -> Any:
        if b.constant is not None and b.constant < 8:
            result = state.index(1)
            for _ in range(b.constant):
                result = let(_checked("mul", result, a))
            return python_int(result)
        wrapped = let(op("pow", _core.cast("i64", a), _core.cast("i64", b)))
        if not -1 <= a.bounds[0] <= a.bounds[1] <= 1:
            estimate = op("pow", _core.cast("f64", a), _core.cast("f64", b))
            require(op("abs", estimate - _core.cast("f64", wrapped)) < 2.0**60, IntegerLimitError, _TOO_BIG)
        return python_int(_core.cast("index", wrapped))

    return control.branch(
        state.likely(b >= 0), whole, lambda: _real_power(_core.cast("f64", a), _core.cast("f64", b))
    )


def _integers(name: str, x: Scalar, y: Scalar) -> Any:
    divisions = max(x.divisions, y.divisions) + (name in _DIVISIONS)
    result = _integer_operation(name, x, y, "index" if divisions <= _MAX_SYMBOLIC_DIVISIONS else "i64")
    if isinstance(result, Scalar):
        result.divisions = divisions
    return result


def _integer_operation(name: str, x: Scalar, y: Scalar, division_type: str) -> Any:
    """The prover looks into a division of the type `index`, and not into one of `i64`."""

    def quotient(function: Any, a: Expr, b: Expr) -> Any:
        return python_int(
            _core.cast("index", function(*(_core.cast(division_type, each) for each in (a, b))))
        )

    if name == "divide":
        return number(PY_FLOAT, big_integers.divide(x, y))
    x, y = x.fixed(), y.fixed()
    a, b = _integer(x), _integer(y)
    if name in _CHECKED:
        steps = name != "multiply" and (
            (x.is_counter and _is_small_step(y)) or (y.is_counter and _is_small_step(x))
        )
        result = python_int(op(_CHECKED[name], a, b) if steps else _checked(_CHECKED[name], a, b))
        if isinstance(result, Scalar):
            result.counts = steps
            result.operands = (name, x, y)
        return result
    if name in _BITWISE:
        both_bool = x.kind == y.kind == PY_BOOL
        return (
            number(PY_BOOL, op(_BITWISE[name], x.real, y.real))
            if both_bool
            else python_int(op(_BITWISE[name], a, b))
        )
    if name == "power":
        return _integer_power(a, b)
    if name in ("floor_divide", "remainder"):
        require(b.ne(0), ZeroDivisionError, "integer division or modulo by zero")
        if name == "floor_divide":
            require(a.ne(-(2**63)) | b.ne(-1), IntegerLimitError, _TOO_BIG)
        return quotient(operator.floordiv if name == "floor_divide" else operator.mod, a, b)
    require(b >= 0, ValueError, "negative shift count")
    if name == "right_shift":
        if b.constant is None or b.constant > 62:
            return python_int(op("shr", a, b))
        return quotient(operator.floordiv, a, state.index(1 << b.constant))
    if b.constant is not None and b.constant <= 62:
        return python_int(_checked("mul", a, state.index(1 << b.constant)))
    shifted = let(op("shl", a, b))
    require(op("shr", shifted, b).eq(a), IntegerLimitError, _TOO_BIG)
    return python_int(shifted)


def _real_power(a: Expr, b: Expr) -> Any:
    a, b = let(a), let(b)
    finite = arithmetic.is_finite(a) & arithmetic.is_finite(b)
    if b.constant is None or b.constant < 0:
        require(~(a.eq(0) & (b < 0) & finite), ZeroDivisionError, "0.0 cannot be raised to a negative power")
    if b.constant is None or not float(b.constant).is_integer():
        effects.require_or_start_over(
            ~((a < 0) & op("floor", b).ne(b) & finite),
            "a negative Python number to a fractional power is complex; use complex(x) ** y to get that",
            ValueError,
        )
    result = let(arithmetic.real_power(a, b))
    if b.constant is None or not 0 <= b.constant <= 1:
        require(~(arithmetic.is_infinite(result) & finite), OverflowError, "Numerical result out of range")
    return number(PY_FLOAT, result)


def _compare(name: str, x: Scalar, y: Scalar) -> Any:
    integers = [each.dtype.kind in "bi" for each in (x, y)]
    if all(integers):
        return number(PY_BOOL, arithmetic.compare_integers(name, _integer(x), _integer(y)))
    dtype = COMPLEX128 if "c" in (x.dtype.kind, y.dtype.kind) else FLOAT64
    if dtype == COMPLEX128 and name not in ("equal", "not_equal"):
        state.fail(TypeError, "complex numbers have no order")
    x, y = x.fixed(), y.fixed()
    a, b = convert(x, dtype), convert(y, dtype)
    result = arithmetic.apply(name, BOOL, a, b).real
    if (
        any(integers)
        and max(map(abs, _integer(x if integers[0] else y).bounds)) > big_integers.EXACT_IN_FLOAT
    ):
        # The int may have been rounded to the float. No int reaches 2**63.
        exact = arithmetic.compare_integers(name, _core.cast("index", x.real), _core.cast("index", y.real))
        beyond = arithmetic.compare_integers(name, state.index(integers[1]), state.index(integers[0]))
        result = state.select(
            a.real.eq(b.real) & a.imag.eq(b.imag), state.select(a.real.eq(2.0**63), beyond, exact), result
        )
    return number(PY_BOOL, result)


def _zero_or_float(value: values.Union) -> tuple[Expr, Expr, set[int]] | None:
    """Its value as a float, the position of its type in `_WIDENING`, and the positions that it may have."""
    given = [(k, each) for k, each in enumerate(value.alternatives) if each is not values.EXCLUDED]
    if not all(
        isinstance(x, Scalar) and x.kind in _WIDENING and x.carrier[0].type == "f64" for _, x in given
    ):
        return None
    real = given[0][1].carrier[0]
    if not all(x.carrier[0].same(real) and (x.kind != PY_INT or x.known == 0) for _, x in given):
        return None
    ranks = [(k, _WIDENING.index(each.kind)) for k, each in given]
    return real, retag(value.tag, ranks), {rank for _, rank in ranks}


def on_zeros_or_floats(name: str, left: Any, right: Any) -> values.Union | None:
    """One operation for all types of two items of a list that starts as `[0] * n`. None for other values."""
    if name not in _CHECKED or not (isinstance(left, values.Union) and isinstance(right, values.Union)):
        return None
    a, b = _zero_or_float(left), _zero_or_float(right)
    if a is None or b is None:
        return None
    real, ranks = let(op(_CHECKED[name], a[0], b[0])), {max(x, y) for x in a[2] for y in b[2]}
    found = [
        Scalar(kind, real, known=0 if kind == PY_INT else None) if rank in ranks else values.EXCLUDED
        for rank, kind in enumerate(_WIDENING)
    ]
    return values.Union(let(state.maximum(a[1], b[1]), "type"), found) if len(ranks) > 1 else None


def binary(name: str, left: Any, right: Any) -> Any:
    """The operator that goes with the ufunc `name`, for two of Python's numbers."""
    for constant, other in ((left, right), (right, left)):
        is_big = type(constant) is int and not -(2**63) <= constant < 2**63
        if (
            is_big
            and name in arithmetic.COMPARISONS
            and (other.dtype.kind != "c" or name in ("equal", "not_equal"))
        ):
            return number(
                PY_BOOL, big_integers.compare_with_constant(name, other, constant, mirrored=other is right)
            )
        if is_big and name == "divide" and other.dtype.kind in "bi":
            return host.typed(operator.truediv, (left, right), results.Number(PY_FLOAT))
    x, y = (
        as_scalar(state.evaluate_now(float, v) if type(v) is int and abs(v) >= 2**63 and _is_real(w) else v)
        for v, w in ((left, right), (right, left))
    )
    kinds = x.dtype.kind + y.dtype.kind
    if name in arithmetic.COMPARISONS:
        return _compare(name, x, y)
    if set(kinds) <= {"b", "i"} and name != "matmul":
        return _integers(name, x, y)
    kind = PY_COMPLEX if "c" in kinds else PY_FLOAT
    if (
        name in _BITWISE
        or "shift" in name
        or name == "matmul"
        or ("c" in kinds and name in ("floor_divide", "remainder"))
    ):
        state.fail(
            TypeError,
            f"unsupported operand types: '{x.kind.python_type.__name__}' and '{y.kind.python_type.__name__}'",
        )
    if name in ("divide", "floor_divide", "remainder"):
        y = y.fixed()
        require(convert(y, BOOL).real, ZeroDivisionError, "division by zero")
    a, b = convert(x, kind.dtype), convert(y, kind.dtype)
    if name == "power" and kind == PY_FLOAT:
        return _real_power(a.real, b.real)
    if name == "power":
        return _complex_power(a.fixed(), b.fixed())
    return number(kind, *arithmetic.apply(name, kind.dtype, a, b).parts)


def _complex_power(a: Scalar, b: Scalar) -> Any:
    defined = convert(a, BOOL).real | ~(b.imag.ne(0) | (b.real < 0))
    require(defined, ZeroDivisionError, "0.0 to a negative or complex power")
    result = arithmetic.apply("power", COMPLEX128, a, b).fixed()
    require(~arithmetic.apply("isinf", BOOL, result).real, OverflowError, "complex exponentiation")
    return number(PY_COMPLEX, *result.parts)


def _is_real(value: Any) -> bool:
    return isinstance(value, Scalar) and value.dtype.kind in "fc"


def unary(name: str, x: Scalar) -> Any:
    if x.dtype.kind in "bi":
        a = _integer(x)
        if name in ("negative", "absolute") and not x.counts:
            require(a.ne(-(2**63)), IntegerLimitError, _TOO_BIG)
        return python_int({"negative": -a, "absolute": op("abs", a), "invert": ~a, "positive": a}[name])
    if name == "invert":
        state.fail(TypeError, f"bad operand type for unary ~: '{x.kind.python_type.__name__}'")
    kind = PY_FLOAT if name == "absolute" else x.kind
    if name == "absolute" and x.dtype.kind == "c":
        return _modulus(convert(x, x.dtype).fixed())
    return number(kind, *arithmetic.apply(name, kind.dtype, convert(x, x.dtype)).parts)


def _modulus(z: Scalar) -> Any:
    result = let(arithmetic.apply("absolute", FLOAT64, z).real)
    finite = arithmetic.is_finite(z.real) & arithmetic.is_finite(z.imag)
    require(~(arithmetic.is_infinite(result) & finite), OverflowError, "absolute value too large")
    return number(PY_FLOAT, result)


def as_number(value: Any) -> Any:
    """A number, or the element of a 0-d array."""
    if isinstance(value, Tensor):
        if value.ndim:
            state.fail(TypeError, "only 0-dimensional arrays can be converted to Python scalars")
        return arguments.unwrap(value)
    arguments.refuse_object(value)
    if isinstance(value, Reference) and value.kind is bytes:
        value.refuse("Converting to a number")
    if not isinstance(value, Scalar) and not values.is_constant(value):
        state.fail(TypeError, f"must be a number, not {values.describe(value)}")
    return value


def require_method(value: Any, name: str) -> None:
    """Raises as Python does if the type of this number or array lacks a special method."""
    kind = kind_of(value)
    owner = kind.python_type if kind else np.ndarray if isinstance(value, Tensor) else None
    if owner is not None and not hasattr(owner, name):
        state.fail(TypeError, f"type {owner.__name__} doesn't define {name} method")


def to_float(value: Any) -> Expr:
    """`float(value)`"""

    def one(each: Any) -> Scalar:
        found = (
            arguments.to_element(as_number(each), FLOAT64)
            if not isinstance(each, str)
            else as_scalar(float(each))
        )
        return Scalar(PY_FLOAT, found.real)

    if value is None:
        state.fail(TypeError, "must be a real number, not None")
    return as_scalar(control.each_type(one, value)).real


def to_int(value: Any) -> Any:
    """`int(value)`"""
    value = as_number(value)
    if isinstance(value, Scalar) and value.kind == PY_INT:
        return value
    if isinstance(value, Scalar) and value.known is None and value.dtype.kind in "fu":
        value = value.fixed()
        arguments.require_fits(value.real, INT64, IntegerLimitError)
        return python_int(_core.cast("index", convert(value, INT64).real))
    return python_int(_core.cast("index", arguments.to_element(value, INT64).real))
