"""Functions whose results are indices: of the elements that are not zero, and of parts of an array."""

from typing import Any

import numpy as np

from docc import _core
from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.ops import maps, masks, views
from docc._staging.trace import state
from docc._staging.trace.array import Array, Lazy, Tensor, allocate, positions
from docc._staging.trace.scalar import BOOL, INT64, Scalar, python_int
from docc.python._numpy import arguments, grids, indexing, shape_arguments
from docc.python._numpy.registry import lowers


def _truths(a: Any) -> Tensor:
    return maps.as_dtype(arguments.as_tensor(a), BOOL)


@lowers(np.nonzero, method="nonzero")
def nonzero(a: Any) -> tuple[Array, ...]:
    mask = _truths(a).materialize()
    if not mask.ndim:
        state.fail(ValueError, "Calling nonzero on 0d arrays is not allowed.")
    return tuple(masks.true_subscripts(mask, masks.count_true(mask)))


@lowers(np.flatnonzero)
def flatnonzero(a: Any) -> Array:
    return nonzero(views.flattened(_truths(a).materialize()))[0]


@lowers(np.argwhere)
def argwhere(a: Any) -> Array:
    mask = _truths(a).materialize()
    count = masks.count_true(mask)
    result = allocate(INT64, [count, state.index(mask.ndim)], (1, 0))
    for axis, subscripts in enumerate(masks.true_subscripts(mask, count)):
        maps.assign(views.take(result, 1, state.index(axis)), subscripts)
    return result


@lowers(np.count_nonzero)
def count_nonzero(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return state.active().call(np.sum, _truths(a), axis=axis, dtype=INT64, keepdims=keepdims)


@lowers(np.ix_)
def ix_(*args: Any) -> tuple[Array, ...]:
    result = []
    for k, each in enumerate(args):
        array = indexing.as_indices(each).materialize()
        if array.ndim != 1:
            state.fail(ValueError, "Cross index must be 1 dimensional")
        result.append(grids.along(nonzero(array)[0] if array.dtype == BOOL else array, k, len(args)))
    return tuple(result)


def _triangle(n: Any, k: Any, m: Any, *, upper: bool) -> tuple[Array, Array]:
    if any(arguments.dtype_of(each).kind not in "iu" for each in (n, k, n if m is None else m)):
        raise UnsupportedError(
            "The indices of a triangle need integer arguments.", "Convert them with int()."
        )
    rows, columns = (state.maximum(arguments.as_index(each), 0) for each in (n, n if m is None else m))
    shift = state.let(state.minimum(state.maximum(arguments.as_index(k), -rows - 1), columns))

    def span(row: Expr) -> tuple[Expr, Expr]:
        border = state.let(state.minimum(state.maximum(row + shift + int(not upper), 0), columns))
        return (border, columns) if upper else (state.index(0), border)

    total = state.cell("index", "count", 0)
    with state.loop(0, rows) as row:
        begin, end = span(row)
        state.builder().store(total, (), end - begin, "add")
    count = state.let(state.maximum(total.load(), 0), "count")
    lists = masks.Packed(INT64, count), masks.Packed(INT64, count)
    with state.loop(0, rows) as row, state.loop(*span(row), "j") as column:
        for packed, at in zip(lists, (row, column), strict=True):
            packed.offer(Scalar(INT64, _core.cast("i64", at)), state.TRUE)
    return lists[0].result, lists[1].result


@lowers(np.triu_indices)
def triu_indices(n: Any, k: Any = 0, m: Any = None) -> tuple[Array, Array]:
    return _triangle(n, k, m, upper=True)


@lowers(np.tril_indices)
def tril_indices(n: Any, k: Any = 0, m: Any = None) -> tuple[Array, Array]:
    return _triangle(n, k, m, upper=False)


def _triangle_of(arr: Any, k: Any, *, upper: bool) -> tuple[Array, Array]:
    shape = arguments.as_tensor(arr).shape
    if len(shape) != 2:
        state.fail(ValueError, "input array must be 2-d")
    return _triangle(python_int(shape[0]), k, python_int(shape[1]), upper=upper)


@lowers(np.triu_indices_from)
def triu_indices_from(arr: Any, k: Any = 0) -> tuple[Array, Array]:
    return _triangle_of(arr, k, upper=True)


@lowers(np.tril_indices_from)
def tril_indices_from(arr: Any, k: Any = 0) -> tuple[Array, Array]:
    return _triangle_of(arr, k, upper=False)


@lowers(np.diag_indices)
def diag_indices(n: Any, ndim: Any = 2) -> tuple[Array, ...]:
    count: int = arguments.constant_of(ndim, "number of dimensions")
    return (arguments.as_array(state.active().call(np.arange, n)),) * count


@lowers(np.diag_indices_from)
def diag_indices_from(arr: Any) -> tuple[Array, ...]:
    shape = arguments.as_tensor(arr).shape
    if len(shape) < 2:
        state.fail(ValueError, "input array must be at least 2-d")
    for extent in shape[1:]:
        state.require(extent.eq(shape[0]), ValueError, "All dimensions of input must be of equal length")
    return diag_indices(python_int(shape[0]), len(shape))


@lowers(np.unravel_index)
def unravel_index(indices: Any, shape: Any, order: Any = "C") -> tuple[Any, ...]:
    given, extents = arguments.as_array(indices), shape_arguments.as_shape(shape)
    if given.dtype.kind not in "biu":
        state.fail(TypeError, "only int indices permitted")
    if not extents:
        raise UnsupportedError("np.unravel_index is not compiled for an empty shape.", "Use () as the index.")
    size = state.let(state.product(extents), "size")
    with positions(given.shape, given.full_order()) as position:
        flat = state.let(_core.cast("i64", given.element(position).real))
        inside = (flat >= 0) & (flat < _core.cast("i64", size))
        state.require(inside, ValueError, "index {} is out of bounds for array with size {}", flat, size)
    axes = list(shape_arguments.as_order(order, len(extents)))

    def along(axis: int) -> Any:
        stride = _core.cast("i64", state.product([extents[k] for k in axes[axes.index(axis) + 1 :]]))
        extent = _core.cast("i64", extents[axis])
        return arguments.unwrap(
            Lazy(
                INT64,
                given.shape,
                lambda at: Scalar(INT64, _core.cast("i64", given.element(at).real) // stride % extent),
                [given],
            )
        )

    return tuple(map(along, range(len(extents))))
