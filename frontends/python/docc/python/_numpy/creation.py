"""Functions that make new arrays."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from docc import _core
from docc._core import Expr
from docc._errors import IntegerLimitError
from docc._staging.ops import arithmetic, maps, views
from docc._staging.trace import control, state
from docc._staging.trace.array import Array, Lazy, Position, Tensor, allocate, fill
from docc._staging.trace.scalar import (
    BOOL,
    FLOAT64,
    INT64,
    DType,
    Scalar,
    as_scalar,
    convert,
    kind_of,
    python_int,
)
from docc.python._numpy import arguments, outputs, shape_arguments, ufuncs
from docc.python._numpy.registry import inlined, lowers

_UNSET = object()
_LONG_ROW = 32


@functools.cache
def _memory_bytes() -> int:
    """The most that the system grants at once."""
    try:
        with open("/proc/meminfo") as lines:
            return 1024 * sum(int(x.split()[1]) for x in lines if x.startswith(("MemTotal", "SwapTotal")))
    except OSError:
        return 2**47


def checked_shape(shape: Any, dtype: DType) -> list[Expr]:
    """A shape from the user. An array that could never be had is an error even if it is optimized away."""
    extents = shape_arguments.as_shape(shape)
    limit = (1 << _memory_bytes().bit_length()) // dtype.itemsize
    if len(extents) == 1 or (all(n.bounds[1] < 2**31 for n in extents) and len(extents) == 2):
        size = state.product(extents)
    else:
        size = functools.reduce(lambda total, n: total * _core.cast("f64", n), extents, _core.const("f64", 1))
    if state.active().loop_depth == 0 and not state.speculate(size <= limit):
        state.require(size <= (2**63 - 1) // dtype.itemsize, ValueError, "array is too big")
        state.require(
            size <= limit, MemoryError, f"Unable to allocate an array of this shape and dtype {dtype}"
        )
    return extents


def _filled(shape: Sequence[Expr], value: Any, dtype: DType, order: Sequence[int]) -> Tensor:
    if value is _UNSET:
        return allocate(dtype, shape, order)
    if kind_of(value) is not None:
        is_int = as_scalar(value).kind.python_type is int
        return maps.constant(
            arguments.to_element(value, dtype) if is_int else convert(value, dtype), shape, order
        )
    array = allocate(dtype, shape, order)
    maps.assign(array, arguments.as_tensor(value))
    return array


def _new(value: object) -> Any:
    def lowering(shape: Any, dtype: Any = None, order: str = "C") -> Tensor:
        dtype = arguments.as_dtype(dtype)
        extents = checked_shape(shape, dtype)
        return _filled(extents, value, dtype, shape_arguments.as_order(order, len(extents)))

    return lowering


def _new_like(value: object) -> Any:
    def lowering(
        a: Any, dtype: Any = None, order: str = "K", subok: bool = True, shape: Any = None
    ) -> Tensor:
        return full_like(a, value, dtype, order, subok, shape)

    return lowering


for _function, _like, _value in (
    (np.empty, np.empty_like, _UNSET),
    (np.zeros, np.zeros_like, 0),
    (np.ones, np.ones_like, 1),
):
    lowers(_function)(_new(_value))
    lowers(_like)(_new_like(_value))
lowers(np.ndarray)(lambda shape, dtype=None, *, order="C": _new(_UNSET)(shape, dtype, order))


@lowers(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None, order: str = "C") -> Tensor:
    fill_value = arguments.as_operand(fill_value)
    dtype = arguments.as_dtype(dtype, arguments.dtype_of(fill_value))
    extents = checked_shape(shape, dtype)
    return _filled(extents, fill_value, dtype, shape_arguments.as_order(order, len(extents)))


@lowers(np.full_like)
def full_like(
    a: Any, fill_value: Any, dtype: Any = None, order: str = "K", subok: bool = True, shape: Any = None
) -> Tensor:
    model = arguments.as_tensor(a)
    dtype = arguments.as_dtype(dtype, model.dtype)
    extents = model.shape if shape is None else checked_shape(shape, dtype)
    if len(extents) == model.ndim:
        axes = shape_arguments.as_order(order, model)
    else:
        is_fortran = order == "F" or (
            order == "A" and shape_arguments.as_order(order, model) != tuple(range(model.ndim))
        )
        axes = shape_arguments.as_order("F" if is_fortran else "C", len(extents))
    return _filled(extents, fill_value, dtype, axes)


@lowers(np.array)
def array(object: Any, dtype: Any = None, *, copy: Any = True, order: Any = "K", ndmin: Any = 0) -> Any:
    dtype = None if dtype is None else arguments.as_dtype(dtype)
    if hasattr(object, "as_array") and copy is not False:
        return control.each_type(
            lambda x: array(x, copy=None, order=order, ndmin=ndmin), object.as_array(dtype)
        )
    result = arguments.as_tensor(object, dtype)
    copy, axes = arguments.constant_of(copy, "copy argument"), shape_arguments.as_order(order or "K", result)

    def copied() -> Array:
        if copy is False:
            state.fail(ValueError, "Unable to avoid copy while creating an array as requested.")
        return views.copy(result, axes)

    if (result is object and copy) or (result is not object and copy is False):
        result = copied()
    elif not isinstance(result, Array):
        result = views.copy(result, axes)
    elif order not in ("K", "A", None):
        source = result
        result = control.branch(state.decide(source.contiguous(axes)), lambda: source, copied)
    return control.each_type(_with_rank, result, arguments.constant_of(ndmin, "ndmin argument"))


def _with_rank(result: Array, ndmin: int) -> Array:
    while result.ndim < ndmin:
        result = views.insert_axis(result, 0)
    return result


@lowers(np.asarray, np.asanyarray)
def asarray(a: Any, dtype: Any = None, order: Any = None, *, copy: Any = None) -> Any:
    return array(a, dtype, copy=copy, order=order)


@lowers(np.ascontiguousarray)
def ascontiguousarray(a: Any, dtype: Any = None) -> Any:
    return array(a, dtype, copy=None, order="C", ndmin=1)


@lowers(np.asfortranarray)
def asfortranarray(a: Any, dtype: Any = None) -> Any:
    return array(a, dtype, copy=None, order="F", ndmin=1)


@lowers(np.copy)
def copy(a: Any, order: str = "K") -> Any:
    return array(a, order=order)


@lowers(method="copy")
def copy_method(a: Any, order: str = "C") -> Any:
    return array(a, order=order) if isinstance(a, Tensor) else a


@lowers(method="fill")
def fill_method(a: Any, value: Any) -> None:
    target = arguments.as_array(a)
    maps.assign(target, arguments.to_element(arguments.as_operand(value), target.dtype))


@lowers(np.copyto)
def copyto(dst: Any, src: Any, casting: str = "same_kind", where: Any = True) -> None:
    src, kind = arguments.as_operand(src), kind_of(src)
    dtype = arguments.promoted(dst, src) if kind and kind.weak else arguments.dtype_of(src)
    source = src if isinstance(src, Tensor) else arguments.to_element(src, dtype)
    mask = arguments.as_mask(where)
    maps.assign(outputs.as_output(dst, dtype, casting), source, mask)


@lowers(np.arange)
def arange(start: Any = 0, stop: Any = None, step: Any = None, dtype: Any = None) -> Tensor:
    start, stop = (0, start) if stop is None else (start, stop)
    bounds = start, stop, step = [
        arguments.as_operand(each) for each in (start, stop, 1 if step is None else step)
    ]
    natural = np.result_type(INT64, *map(arguments.dtype_of, bounds))
    dtype = arguments.as_dtype(dtype, natural)
    if natural.kind == "c" or dtype.kind == "b":
        arguments.refuse("np.arange of complex numbers or bools")
    state.require(convert(step, np.dtype(bool)).real, ZeroDivisionError, "division by zero")
    if natural == INT64:
        first, last, stride = map(arguments.as_index, bounds)
        own = arguments.promoted(start, stop)
        if own.kind in "iu" and own != INT64:  # NumPy subtracts the bounds in their dtype, and may wrap.
            arguments.require_fits(last - first, own, IntegerLimitError)
        length = checked_shape(python_int(views.count_steps(first, last, stride)), dtype)
        if dtype.kind in "iu":
            for k in range(2):  # NumPy checks the first two elements, and lets the others wrap.
                arguments.require_fits(state.select(length[0] > k, first + k * stride, 0), dtype)
        return Lazy(dtype, length, lambda at: convert(python_int(first + at[0] * stride), dtype))
    count = convert(
        ufuncs.call(np.ceil, ufuncs.call(np.divide, ufuncs.call(np.subtract, stop, start), step)), FLOAT64
    )
    steps = state.let(count.real)
    state.require(steps < 2.0**62, ValueError, "arange: cannot compute length")
    length = checked_shape(python_int(_core.cast("index", _core.op("max", steps, 0))), dtype)
    # As in NumPy, the step is the difference of the first two elements, in their dtype.
    origin = convert(start, dtype).fixed()
    delta = arithmetic.apply(
        "subtract", dtype, convert(ufuncs.call(np.add, start, step), dtype), origin
    ).fixed()

    def element(position: Position) -> Scalar:
        distance = arithmetic.apply("multiply", dtype, convert(python_int(position[0]), dtype), delta)
        return arithmetic.apply("add", dtype, origin, distance)

    return Lazy(dtype, length, element)


@lowers(np.linspace)
@inlined
def linspace(
    start: Any, stop: Any, num: Any = 50, endpoint: Any = True, retstep: Any = False, dtype: Any = None
) -> Any:
    if num < 0:
        raise ValueError("Number of samples must be non-negative.")
    start, stop = arguments.as_operand(start), arguments.as_operand(stop)
    work = np.result_type(start, stop, 1.0)
    divisions = num - 1 if endpoint else num
    span = np.subtract(stop, start, dtype=work)
    step = span / max(int(divisions), 1)
    counts = np.arange(num, dtype=work).reshape((num,) + (1,) * np.ndim(span))
    samples = counts * step  # Apart from the addition, so that it rounds as in NumPy.
    samples += start
    if np.any(step == 0):  # It may have underflowed.
        samples[...] = counts / max(int(divisions), 1) * span + start
    if endpoint and num > 1:
        samples[-1] = stop
    if dtype is not None:
        samples = (np.floor(samples) if np.issubdtype(dtype, np.integer) else samples).astype(dtype)
    if arguments.is_set(retstep):
        return samples, (step if divisions > 0 else np.nan)
    return samples


class _Eye(Lazy):
    """In an expression it is a comparison. On its own, it is quicker as zeros and a diagonal."""

    def __init__(self, dtype: DType, shape: Sequence[Expr], shift: Expr, order: Sequence[int]) -> None:
        super().__init__(
            dtype, shape, lambda at: convert(Scalar(BOOL, at[1].eq(at[0] + shift)), dtype), (), order
        )
        self._shift = shift

    def store_in(self, array: Array) -> None:
        if state.active().on_gpu or self.shape[1].bounds[1] < _LONG_ROW or self.dtype.itemsize >= 8:
            return super().store_in(array)
        fill(array, lambda _: convert(0, self.dtype))
        fill(views.offset_diagonal(array, 0, 1, self._shift), lambda _: convert(1, self.dtype))


@lowers(np.eye)
def eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = None, order: str = "C") -> Tensor:
    dtype, shift = arguments.as_dtype(dtype), arguments.as_index(k)
    shape = checked_shape((N, N if M is None else M), dtype)
    return _Eye(dtype, shape, shift, shape_arguments.as_order(order, 2))


@lowers(np.identity)
def identity(n: Any, dtype: Any = None) -> Tensor:
    return eye(n, dtype=dtype)
