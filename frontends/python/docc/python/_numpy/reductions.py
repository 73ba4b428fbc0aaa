"""Sums, extrema and statistics along axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.ops import arithmetic, extremes, maps, reduce, views
from docc._staging.trace import state
from docc._staging.trace.array import Array, Tensor
from docc._staging.trace.scalar import BOOL, FLOAT32, FLOAT64, DType, Scalar, convert, python_int
from docc.python._numpy import arguments, outputs, shape_arguments, ufuncs
from docc.python._numpy.registry import UFUNC_METHODS, lowers

_EXTREMA = (np.minimum, np.maximum, np.fmin, np.fmax)
_ANY_ORDER = (
    *(np.add, np.multiply, np.logical_and, np.logical_or, np.logical_xor),
    *(np.bitwise_and, np.bitwise_or, np.bitwise_xor, *_EXTREMA),
)
# For a reduction to a bool, the truth value of the element that decides it.
_DECIDED_BY = {
    **dict.fromkeys([np.logical_or, np.bitwise_or, np.maximum, np.fmax], True),
    **dict.fromkeys([np.logical_and, np.bitwise_and, np.minimum, np.fmin], False),
}
_NO_IDENTITY = "zero-size array to reduction operation {} which has no identity"


def shaped(result: Tensor, axes: Sequence[int], keepdims: Any, out: Any) -> Any:
    """The final form of a result that still has its reduced axes."""
    return outputs.deliver(
        result if arguments.is_set(keepdims) else reduce.drop_axes(result, axes), out, "unsafe"
    )


def count(source: Tensor, axes: Sequence[int]) -> Any:
    return python_int(state.product([source.shape[axis] for axis in axes]))


def _require_elements(source: Tensor, axes: Sequence[int], message: str) -> None:
    for axis in axes:
        state.require(source.shape[axis] > 0, ValueError, message)


def reduction_dtype(ufunc: np.ufunc, source: DType, dtype: Any, out: Any = None) -> DType:
    """The dtype in which `ufunc.reduce` works."""
    if dtype is not None:
        return arguments.as_dtype(dtype)
    sample = np.zeros((), out.dtype) if isinstance(out, Tensor) else None
    given = (None if sample is None else sample.dtype, source, None)
    return state.evaluate_now(ufunc.resolve_dtypes, given, reduction=True, casting="unsafe")[0]  # type: ignore[no-any-return]


def _searched(ufunc: np.ufunc, source: Tensor, axes: Sequence[int], dtype: DType) -> Tensor | None:
    """`any` or `all` with an early end. For an array that is computed here, fusing gains more."""
    if dtype != BOOL or ufunc not in _DECIDED_BY or not isinstance(source, Array) or source.storage.stores:
        return None
    if ufunc in _EXTREMA:
        _require_elements(source, axes, _NO_IDENTITY.format(ufunc.__name__))
    found = extremes.any_is(_DECIDED_BY[ufunc], source, axes)
    return (
        found if found is None or _DECIDED_BY[ufunc] else arguments.as_tensor(ufuncs.call(np.invert, found))
    )


def ufunc_reduce(
    ufunc: np.ufunc,
    /,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = None,
    where: Any = True,
) -> Any:
    source, name = arguments.as_tensor(array), ufunc.__name__
    if out is not None:  # NumPy looks at it before the axes.
        outputs.as_array(out)
    axes = shape_arguments.as_axes(None if not source.ndim and axis in (0, -1) else axis, source.ndim)
    dtype = reduction_dtype(ufunc, source.dtype, dtype, out)
    if ufunc not in _ANY_ORDER or not arithmetic.supports(name, dtype):
        raise UnsupportedError(f"np.{name}.reduce is not compiled for {dtype}.", "Write it as a loop.")
    start = None if initial is None else arguments.to_element(arguments.as_operand(initial), dtype)
    if where is True and start is None and (found := _searched(ufunc, source, axes, dtype)) is not None:
        return shaped(found, axes, keepdims, out)
    source = maps.as_dtype(source, dtype)
    if ufunc in _EXTREMA and start is None:
        if where is not True:
            state.fail(
                ValueError,
                f"reduction operation '{name}' does not have an identity, so a where mask needs 'initial'",
            )
        _require_elements(source, axes, _NO_IDENTITY.format(name))
    if (mask := arguments.as_mask(where)) is not None:
        skipped = start if ufunc in _EXTREMA else reduce.neutral(name, dtype)
        assert skipped is not None
        mask = maps.stretch(mask, source.shape, "where has shape {}, but the array {}")
        source = maps.elementwise(lambda x, keep: arithmetic.pick(keep.real, x, skipped), dtype, source, mask)
    # In another order, a product may overflow or underflow on the way.
    in_order = ufunc is np.multiply and dtype.kind in "fc"
    return shaped(reduce.reduce(name, source, axes, start, in_order=in_order), axes, keepdims, out)


UFUNC_METHODS["reduce"] = ufunc_reduce


def _with_dtype(ufunc: np.ufunc) -> Any:
    def lowering(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        return ufunc_reduce(ufunc, a, axis, dtype, out, keepdims, initial, where)

    return lowering


def _without_dtype(ufunc: np.ufunc) -> Any:
    def lowering(
        a: Any,
        axis: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        return ufunc_reduce(ufunc, a, axis, None, out, keepdims, initial, where)

    return lowering


def _of_truths(ufunc: np.ufunc) -> Any:
    def lowering(
        a: Any, axis: Any = None, out: Any = None, keepdims: Any = False, *, where: Any = True
    ) -> Any:
        return ufunc_reduce(ufunc, a, axis, BOOL, out, keepdims, None, where)

    return lowering


lowers(np.sum, method="sum")(_with_dtype(np.add))
lowers(np.prod, method="prod")(_with_dtype(np.multiply))
lowers(np.min, np.amin, method="min")(_without_dtype(np.minimum))
lowers(np.max, np.amax, method="max")(_without_dtype(np.maximum))
lowers(np.all, method="all")(_of_truths(np.logical_and))
lowers(np.any, method="any")(_of_truths(np.logical_or))


def _mean_dtype(source: DType) -> DType:
    return FLOAT64 if source.kind in "biu" else source


def _require_plain_out(out: Any, dtype: DType) -> None:
    """NumPy keeps the intermediate results in `out`, where another dtype changes them."""
    if out is not None and arguments.dtype_of(out) != dtype:
        arguments.refuse("A mean or variance into an array of another dtype")


def _divided(total: Tensor, divisor: Any, dtype: DType) -> Tensor:
    """As in NumPy, the count is an int64, and the quotient is cast back."""
    quotient = ufuncs.call(np.divide, total, convert(divisor, FLOAT64))
    return arguments.as_tensor(quotient, dtype)


@lowers(np.mean, method="mean")
def mean(a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: Any = False) -> Any:
    source = arguments.as_tensor(a)
    axes = shape_arguments.as_axes(axis, source.ndim)
    result = arguments.as_dtype(dtype, _mean_dtype(source.dtype))
    _require_plain_out(out, result)
    work = FLOAT32 if dtype is None and result == np.float16 else result
    total = reduce.reduce("add", maps.as_dtype(source, work), axes)
    return shaped(_divided(total, count(source, axes), result), axes, keepdims, out)


@lowers(np.var, method="var")
def var(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, ddof: Any = 0, keepdims: Any = False
) -> Any:
    source = arguments.as_array(a)
    axes = shape_arguments.as_axes(axis, source.ndim)
    deviations = arguments.as_tensor(
        ufuncs.call(np.subtract, source, mean(source, axes, dtype, keepdims=True))
    )
    real = np.finfo(deviations.dtype).dtype if deviations.dtype.kind == "c" else deviations.dtype

    def squared(x: Scalar) -> Scalar:
        parts = [arithmetic.apply("square", real, Scalar(real, part)) for part in x.fixed().parts]
        return parts[0] if len(parts) == 1 else arithmetic.apply("add", real, *parts)

    result = arguments.as_dtype(dtype, real)
    _require_plain_out(out, result)
    total = reduce.reduce("add", maps.as_dtype(maps.elementwise(squared, real, deviations), result), axes)
    freedom = ufuncs.call(np.maximum, ufuncs.call(np.subtract, count(source, axes), ddof), 0)
    return shaped(_divided(total, freedom, result), axes, keepdims, out)


@lowers(np.std, method="std")
def std(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, ddof: Any = 0, keepdims: Any = False
) -> Any:
    variance = var(a, axis, dtype, None, ddof, keepdims)
    _require_plain_out(out, arguments.dtype_of(variance))
    root = arguments.as_tensor(ufuncs.call(np.sqrt, variance), arguments.dtype_of(variance))
    return outputs.deliver(root, out, "unsafe")


def _position_of(ufunc: np.ufunc, name: str) -> Any:
    def lowering(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
        source = arguments.as_array(a)
        axes = tuple(range(source.ndim))
        if axis is not None:
            axes = (shape_arguments.as_axis(axis, max(source.ndim, 1)),)[: source.ndim]
        _require_elements(source, axes, f"attempt to get {name} of an empty sequence")
        found = extremes.position_of(ufunc.__name__, source, axes)
        return shaped(views.in_c_order(found), axes, keepdims, out)

    return lowering


lowers(np.argmin, method="argmin")(_position_of(np.minimum, "argmin"))
lowers(np.argmax, method="argmax")(_position_of(np.maximum, "argmax"))


def ufunc_accumulate(
    ufunc: np.ufunc, /, array: Any, axis: Any = 0, dtype: Any = None, out: Any = None
) -> Any:
    source, name = arguments.as_tensor(array), ufunc.__name__
    work = reduction_dtype(ufunc, source.dtype, dtype, out)
    if not arithmetic.supports(name, work):
        raise UnsupportedError(f"np.{name}.accumulate is not compiled for {work}.", "Write it as a loop.")
    if not source.ndim:
        state.fail(TypeError, "cannot accumulate on a scalar")
    if isinstance(out, Tensor) and not (
        out.ndim == source.ndim and all(map(state.speculate, map(Expr.eq, out.shape, source.shape)))
    ):
        arguments.refuse(f"np.{name}.accumulate into an array of another shape")  # NumPy takes some.
    along = shape_arguments.as_axis(axis, source.ndim)
    result = reduce.scan(lambda a, b: arithmetic.apply(name, work, a, b), maps.as_dtype(source, work), along)
    return outputs.deliver(result, out, "unsafe")


UFUNC_METHODS["accumulate"] = ufunc_accumulate


def _cumulative(ufunc: np.ufunc) -> Any:
    def lowering(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        source = arguments.as_tensor(a)
        if not source.ndim or (axis is None and source.ndim > 1):
            source = state.active().call(np.ravel, source)
        return ufunc_accumulate(ufunc, source, 0 if axis is None else axis, dtype, out)

    return lowering


lowers(np.cumsum, method="cumsum")(_cumulative(np.add))
lowers(np.cumprod, method="cumprod")(_cumulative(np.multiply))
