"""Element-wise operations, and PyTorch's promotion of their operands."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from docc import _core
from docc._core import Expr, op
from docc._staging.ops.arithmetic import formula
from docc._staging.ops.layers.products import sum_dtype
from docc._staging.trace import state
from docc._staging.trace.scalar import BOOL, DType, Scalar, convert, ir_type
from docc._staging.trace.state import let, select
from docc.torch._aten.registry import (
    DTYPES,
    HALVES,
    RULES,
    Kind,
    aten,
    is_unpinned,
    lowers,
    number,
    overloads,
    prims,
)
from torch._prims_common import ELEMENTWISE_TYPE_PROMOTION_KIND, elementwise_dtypes
from torch.fx.experimental.symbolic_shapes import statically_known_true

pointwise = functools.partial(lowers, kind=Kind.POINTWISE)

_COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
_TESTS = "isnan isinf signbit"
_SAME_NAME = """sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh floor ceil trunc erf
    erfc lgamma copysign hypot minimum maximum fmin fmax reciprocal logical_and logical_or logical_xor
    logical_not bitwise_and bitwise_or bitwise_xor gcd lcm"""
_SHARED = {
    **{name: name for name in (*_SAME_NAME.split(), *_TESTS.split())},
    **{"a" + name: "arc" + name for name in ["sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh"]},
    **_COMPARISONS,
    "mul": "multiply",
    "neg": "negative",
    "abs": "absolute",
    "sigmoid": "expit",
    "bitwise_not": "invert",
    "bitwise_left_shift": "left_shift",
    "bitwise_right_shift": "right_shift",
    "__lshift__": "left_shift",
    "__rshift__": "right_shift",
}
for _name, _shared in _SHARED.items():
    _floats_only = (lambda x: x.dtype.is_floating_point) if _name == "signbit" else None
    pointwise(getattr(aten, _name), accepts=_floats_only)(functools.partial(formula, _shared))

# These work in the common dtype of their operands, and all others in that of their result.
_ON_OPERANDS = {each for name in (*_COMPARISONS, *_TESTS.split()) for each in overloads(getattr(aten, name))}
_SUMS, _PRODUCTS, _WITH_SETTINGS = (
    {each for name in names.split() for each in overloads(getattr(aten, name))}
    for names in ("add sub", "mul div true_divide", "leaky_relu threshold_backward")
)
_COPIES = {
    aten.clone.default,
    aten._to_copy.default,
    aten.lift_fresh_copy.default,
    prims.convert_element_type.default,
    prims.copy_strided.default,
    aten.copy.default,
}


class Promotion(NamedTuple):
    """Operands are converted to `dtype`. If that is a half, those in `unrounded` go to float32 instead."""

    dtype: DType
    unrounded: tuple[int | str, ...] = ()
    """Positions and keywords."""


def promotion(target: Any, arguments: tuple[Any, ...], result: torch.Tensor) -> Promotion:
    """The arguments are fake."""
    dtype = result.dtype
    if target in _ON_OPERANDS:
        dtype = elementwise_dtypes(*arguments, type_promotion_kind=ELEMENTWISE_TYPE_PROMOTION_KIND.DEFAULT)[1]
    numbers = tuple(k for k, x in enumerate(arguments) if not isinstance(x, torch.Tensor))
    if target in _WITH_SETTINGS:
        return Promotion(DTYPES[dtype], numbers)
    if result.device.type != "cpu" and (target in _SUMS or target in _PRODUCTS):
        return Promotion(DTYPES[dtype], (*numbers, "alpha"))
    if target in _PRODUCTS and (1 in numbers or statically_known_true(arguments[1].numel() == 1)):
        return Promotion(DTYPES[dtype], (1,))
    return Promotion(DTYPES[dtype])


def apply(
    target: Any, working: Promotion, result: DType, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Scalar:
    """The operation on elements. Halves are computed in float32, and rounded."""
    if target in _COPIES:
        return number(args[1] if target is aten.copy.default else args[0], result)

    def operand(key: int | str, value: Any) -> Any:
        if not isinstance(value, Scalar | Expr | int | float):
            return value
        value = value if key in working.unrounded else number(value, working.dtype)
        return let(number(value, sum_dtype(working.dtype)).real)

    operands = [operand(k, x) for k, x in enumerate(args)]
    if target is aten.where.self:
        operands[0] = convert(args[0], BOOL).real
    value = RULES[target].lower(*operands, **{name: operand(name, x) for name, x in kwargs.items()})
    return Scalar(result, _core.cast(ir_type(result), value))


def _is_float(x: Expr) -> bool:
    return x.type[0] == "f"


pointwise(*_COPIES, accepts=is_unpinned)(lambda x: x)
pointwise(aten.where.self)(select)
pointwise(aten.rsqrt)(lambda x: 1.0 / op("sqrt", x))
pointwise(aten.round.default)(lambda x: op("rint", x) if _is_float(x) else x)
pointwise(aten.relu)(lambda x: op("pickmax", x, 0) if _is_float(x) else op("max", x, 0))
pointwise(aten.threshold_backward)(lambda gradient, x, threshold: select(x <= threshold, 0, gradient))
pointwise(aten.silu)(lambda x: x / (1.0 + op("exp", -x)))
pointwise(aten.leaky_relu)(lambda x, negative_slope=0.01: select(x > 0, x, x * negative_slope))


@pointwise(aten.add)
def _add(a: Expr, b: Expr, alpha: Expr | None = None) -> Expr:
    return formula("add", a, b if alpha is None else formula("multiply", b, alpha))


@pointwise(aten.sub)
def _subtract(a: Expr, b: Expr, alpha: Expr | None = None) -> Expr:
    return a - (b if alpha is None else b * alpha)


def _nonzero(divisor: Expr) -> Expr:
    if not _is_float(divisor):
        state.require(divisor.ne(0), RuntimeError, "ZeroDivisionError")
    return divisor


def _rounds_once(a: Any, b: Any, *, rounding_mode: str | None = None) -> bool:
    """ATen rounds a quotient of two tensors of halves before it takes the whole part."""
    return rounding_mode is None or not isinstance(b, torch.Tensor) or torch.result_type(a, b) not in HALVES


@pointwise(aten.div, aten.true_divide, accepts=_rounds_once)
def _divide(a: Expr, b: Expr, *, rounding_mode: str | None = None) -> Expr:
    if rounding_mode == "floor":
        return a // _nonzero(b)
    if rounding_mode is None:
        return a / b
    return op("trunc", a / b) if _is_float(a) else (a - formula("fmod", a, _nonzero(b))) // b


pointwise(aten.remainder)(lambda a, b: a % _nonzero(b))
pointwise(aten.fmod)(lambda a, b: formula("fmod", a, _nonzero(b)))


def _has_power(base: Any, exponent: Any) -> bool:
    """ATen refuses a negative power of integers, if the exponent is a plain number."""
    if type(exponent) is int and exponent < 0 and not base.dtype.is_floating_point:
        return False
    return not all(isinstance(x, bool) or getattr(x, "dtype", None) == torch.bool for x in (base, exponent))


@pointwise(aten.pow, accepts=_has_power)
def _power(base: Expr, exponent: Expr) -> Expr:
    if _is_float(base):
        special: dict[float, Callable[[], Expr]] = {
            0.5: lambda: op("sqrt", base),
            -0.5: lambda: 1.0 / op("sqrt", base),
            -2: lambda: 1.0 / (base * base),
        }
        return special.get(exponent.constant, lambda: formula("power", base, exponent))()
    inverse = select(op("abs", base).eq(1), select((exponent & 1).eq(1), base, 1), 0)
    return select(exponent < 0, inverse, op("pow", base, op("max", exponent, 0)))


@pointwise(aten.sign)
def _sign(x: Expr) -> Expr:
    return x if x.type == "bool" else _core.cast(x.type, x > 0) - _core.cast(x.type, x < 0)


@pointwise(aten.clamp)
def _clamp(x: Expr, min: Expr | None = None, max: Expr | None = None) -> Expr:
    x = x if min is None else formula("maximum", x, min)
    return x if max is None else formula("minimum", x, max)


@pointwise(aten.hardtanh, accepts=lambda x, *_: x.dtype.is_signed)
def _hardtanh(x: Expr, min_val: Expr | int = -1, max_val: Expr | int = 1) -> Expr:
    return op("min", op("max", x, min_val), max_val)


def _is_elementwise_loss(x: Any, target: Any, weight: Any = None, reduction: int = 1) -> bool:
    return weight is None and reduction == 0


@pointwise(aten.binary_cross_entropy.default, accepts=_is_elementwise_loss)
def _binary_cross_entropy(x: Expr, target: Expr, *_: Any) -> Expr:
    for name, p in (("input", x), ("target", target)):
        state.require((p >= 0) & (p <= 1), RuntimeError, f"all elements of {name} should be between 0 and 1")
    return (target - 1.0) * op("max", op("log1p", -x), -100.0) - target * op("max", op("log", x), -100.0)


# Abramowitz and Stegun's 7.1.26, highest power first: erfc within 1.5e-7, as ATen's vector code has it.
_ERFC_SCALE, _ERFC_SERIES = 0.3275911, (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)
_GELU_CUBIC, _GELU_SCALE = 0.044715, math.sqrt(2 / math.pi)


def _normal(x: Expr) -> tuple[Expr, Expr]:
    """The distribution function and the density."""
    bell = let(op("exp", x * x * -0.5))
    if x.type == "f64":
        below = op("erfc", x * -math.sqrt(0.5)) * 0.5
    else:
        t = let(1.0 / (op("abs", x) * (_ERFC_SCALE * math.sqrt(0.5)) + 1.0))
        series = _core.const("f32", _ERFC_SERIES[0] / 2)
        for coefficient in _ERFC_SERIES[1:]:
            series = series * t + coefficient / 2
        tail = let(series * t * bell)
        below = select(x < 0, tail, 1.0 - tail)
    return below, bell * (1 / math.sqrt(2 * math.pi))


def _tanh_step(x: Expr) -> Expr:
    return let(op("tanh", (x * x * (_GELU_CUBIC * _GELU_SCALE) + _GELU_SCALE) * x))


@pointwise(aten.gelu)
def _gelu(x: Expr, *, approximate: str = "none") -> Expr:
    return x * (_tanh_step(x) * 0.5 + 0.5 if approximate == "tanh" else _normal(x)[0])


@pointwise(aten.gelu_backward)
def _gelu_backward(gradient: Expr, x: Expr, *, approximate: str = "none") -> Expr:
    if approximate != "tanh":
        below, density = _normal(x)
        return gradient * (x * density + below)
    step, slope = _tanh_step(x), x * x * (3 * _GELU_CUBIC * _GELU_SCALE) + _GELU_SCALE
    return gradient * 0.5 * (x * (1.0 - step * step) * slope + step + 1.0)
