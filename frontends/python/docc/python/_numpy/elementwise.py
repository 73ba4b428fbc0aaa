"""Element-wise functions that are not ufuncs, and conversions between dtypes."""

import functools
from typing import Any

import numpy as np

from docc._errors import UnsupportedError
from docc._staging.ops import arithmetic, maps, views
from docc._staging.trace import state
from docc._staging.trace.array import Tensor
from docc._staging.trace.scalar import BOOL, PY_INT, Scalar, as_scalar, convert, kind_of, number, python_int
from docc.python._numpy import arguments, installed, shape_arguments, ufuncs
from docc.python._numpy.registry import FUNCTIONS, PURE, lowers


@lowers(np.where)
def where(condition: Any, x: Any = None, y: Any = None, /) -> Any:
    if x is None and y is None:
        return state.active().call(np.nonzero, condition)
    if x is None or y is None:
        arguments.refuse("np.where with one of its two choices")
    operands = [arguments.as_operand(each) for each in (condition, x, y)]
    dtype = arguments.promoted(*operands[1:])
    if installed.WHERE_CHECKS_INTEGERS and dtype.kind in "iu":
        operands[1:] = [arguments.to_element(x, dtype) if kind_of(x) == PY_INT else x for x in operands[1:]]

    def pick(test: Scalar, a: Scalar, b: Scalar) -> Scalar:
        return arithmetic.pick(convert(test, BOOL).real, convert(a, dtype), convert(b, dtype))

    return maps.elementwise(
        pick, dtype, *(each if isinstance(each, Tensor) else as_scalar(each) for each in operands)
    )


@lowers(np.clip, method="clip")
def clip(
    a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, *, min: Any = None, max: Any = None
) -> Any:
    bounds = [min if a_min is None else a_min, max if a_max is None else a_max]
    bounds = [None if each is None else arguments.as_operand(each) for each in bounds]
    result = arguments.unwrap(arguments.as_tensor(a))
    dtype = arguments.promoted(result, *(each for each in bounds if each is not None))
    steps = [step for step in zip(bounds, (np.maximum, np.minimum), strict=True) if step[0] is not None]
    for k, (bound, ufunc) in enumerate(steps, 1):
        target = out if k == len(steps) else None
        result = ufuncs.call(ufunc, result, _within_reach(bound, dtype, ufunc), dtype=dtype, out=target)
    return result if steps else ufuncs.call(np.positive, result, out=out)


def _within_reach(bound: Any, dtype: np.dtype[Any], ufunc: np.ufunc) -> Any:
    """A Python int that is too wide to clip anything is no error."""
    kind = kind_of(bound)
    if kind is None or kind.python_type is not int or dtype.kind not in "iu":
        return bound
    limits, value = np.iinfo(dtype), as_scalar(bound).real
    if ufunc is np.maximum:
        return number(kind, state.maximum(value, limits.min))
    return bound if limits.bits == 64 else number(kind, state.minimum(value, limits.max))


@lowers(np.astype, method="astype")
def astype(a: Any, dtype: Any, order: str = "K", casting: str = "unsafe", *, copy: Any = True) -> Any:
    source, dtype = arguments.as_tensor(a), arguments.as_dtype(dtype)
    if casting == "same_value":
        arguments.refuse('casting="same_value"')
    if not np.can_cast(source.dtype, dtype, casting):  # type: ignore[arg-type]
        state.fail(
            TypeError, f"Cannot cast array data from {source.dtype!r} to {dtype!r} by the rule {casting!r}"
        )
    if not isinstance(a, Tensor):
        return arguments.unwrap(maps.as_dtype(source, dtype))
    if not arguments.constant_of(copy, "copy argument") and source.dtype == dtype:
        return state.active().call(np.asarray, a, order=order)
    if order == "K" and shape_arguments.as_order(order, source) == source.full_order():
        return maps.elementwise(lambda x: convert(x, dtype), dtype, source)
    return views.copy(maps.as_dtype(source, dtype), shape_arguments.as_order(order, source))


def _scalar_type(dtype: np.dtype[Any], value: Any = 0, /) -> Any:
    """`np.float32(value)` and the like."""
    kind = kind_of(value)
    if kind is None:
        return arguments.unwrap(arguments.as_tensor(value, dtype))
    return number(dtype, *(arguments.to_element(value, dtype) if kind.weak else convert(value, dtype)).parts)


for _code in "?bBhHiIlLqQefdFD":
    FUNCTIONS[np.dtype(_code).type] = functools.partial(_scalar_type, np.dtype(_code))
    PURE.add(np.dtype(_code).type)


def _part(value: Any, which: int) -> Any:
    if (kind := kind_of(value)) is not None:
        if kind.dtype.kind != "c":
            return value if which == 0 else kind.python_type(0)
        real = np.finfo(kind.dtype).dtype
        return number(kind._replace(dtype=real), as_scalar(value).parts[which])
    array = arguments.as_array(value)
    if array.dtype.kind == "c":
        return views.component(array, which)
    if which == 0:
        return array
    zeros = maps.constant(convert(0, array.dtype), array.shape, array.full_order()).materialize()
    zeros.writable = False
    return zeros


@lowers(np.real, attribute="real")
def real(val: Any) -> Any:
    return _part(val, 0)


@lowers(np.imag, attribute="imag")
def imag(val: Any) -> Any:
    return _part(val, 1)


@lowers(method="conj")
@lowers(method="conjugate")
def conjugate(a: Any) -> Any:
    if arguments.dtype_of(a).kind != "c":
        return a
    kind, result = kind_of(a), ufuncs.call(np.conjugate, a)
    return number(kind, *as_scalar(result).parts) if kind else result


@lowers(method="item")
def item(a: Any, /, *position: Any) -> Any:
    array = arguments.as_array(a)
    if len(position) == 1 < array.ndim:
        flat = views.checked_subscript(arguments.as_index(position[0]), array.size, 0)
        position = tuple(
            python_int(flat // state.product(array.shape[k + 1 :]) % n) for k, n in enumerate(array.shape)
        )
    if len(position) not in (0, array.ndim):
        raise UnsupportedError("item() with these indices is not compiled.", "Give one index for each axis.")
    if not position:
        state.require(array.size.eq(1), ValueError, "can only convert an array of size 1 to a Python scalar")
    for axis, at in enumerate(position or [0] * array.ndim):
        array = views.take(array, 0, views.checked_subscript(arguments.as_index(at), array.shape[0], axis))
    python_type = type(array.dtype.type().item())
    return state.active().call(python_type, arguments.unwrap(array))
