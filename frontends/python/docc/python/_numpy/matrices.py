"""Triangles and diagonals, and the products that are not contractions."""

from typing import Any

import numpy as np

from docc._staging.ops import maps, views
from docc._staging.trace import state
from docc._staging.trace.array import Lazy, Tensor
from docc._staging.trace.scalar import BOOL, Scalar, convert, python_int
from docc.python._numpy import arguments, axes, creation
from docc.python._numpy.registry import inlined, lowers


@lowers(np.tri)
def tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = None) -> Tensor:
    given = (N, N if M is None else M, k)
    if any(arguments.dtype_of(each).kind not in "iu" for each in given):
        arguments.refuse("np.tri of anything but integers")
    *extents, shift = map(arguments.as_index, given)
    dtype = arguments.as_dtype(dtype)
    shape = creation.checked_shape(tuple(python_int(state.maximum(n, 0)) for n in extents), dtype)
    return Lazy(dtype, shape, lambda at: convert(Scalar(BOOL, at[1] <= at[0] + shift), dtype))


@inlined
def _lower_triangle(a: Any, k: Any) -> Any:
    if a.ndim == 0:
        raise TypeError("a triangle needs at least one dimension")
    return np.tri(a.shape[-2:][0], a.shape[-1], k, bool)


@lowers(np.tril)
@inlined
def tril(m: Any, k: Any = 0) -> Any:
    a = np.asarray(m)
    return np.where(_lower_triangle(a, k), a, a.dtype.type(0))


@lowers(np.triu)
@inlined
def triu(m: Any, k: Any = 0) -> Any:
    a = np.asarray(m)
    return np.where(_lower_triangle(a, k - 1), a.dtype.type(0), a)


@lowers(np.diag)
def diag(v: Any, k: Any = 0) -> Tensor:
    source, offset = arguments.as_tensor(v), arguments.as_index(k)
    if source.ndim == 2:
        return axes.diagonal(source, k)
    if source.ndim != 1:
        state.fail(ValueError, "Input must be 1- or 2-d.")
    size = python_int(source.shape[0] + state.maximum(offset, -offset))
    result = creation.full((size, size), source.dtype.type(0)).materialize()
    maps.assign(
        views.narrow(views.offset_diagonal(result, 0, 1, offset), 0, state.index(0), source.shape[0]), source
    )
    return result


@lowers(np.fill_diagonal)
def fill_diagonal(a: Any, val: Any) -> None:
    target = arguments.as_array(a)
    if target.ndim != 2:
        arguments.refuse("np.fill_diagonal of anything but a matrix")
    line = views.offset_diagonal(target, 0, 1, state.index(0))
    maps.require_writable(line)
    source = arguments.as_array(val, target.dtype)
    if not source.ndim:
        maps.assign(line, source)
        return
    if source.storage in target.storage.aliases:
        arguments.refuse("np.fill_diagonal from the same memory")
    flat, length = views.flattened(source), line.shape[0]
    if state.speculate(length <= flat.size):
        maps.assign(line, views.narrow(flat, 0, state.index(0), length))
        return
    state.flush()
    with state.when(flat.size > 0), state.loop(0, length) as i:
        line.store([i], flat.element([i % flat.size]))


@lowers(np.trace, method="trace")
@inlined
def trace(a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1, dtype: Any = None, out: Any = None) -> Any:
    return np.diagonal(a, offset, axis1, axis2).sum(-1, dtype, out)


@lowers(np.vdot)
@inlined
def vdot(a: Any, b: Any, /) -> Any:
    return np.dot(np.reshape(a, -1).conj(), np.reshape(b, -1))


@lowers(np.vecdot, np.linalg.vecdot)
@inlined
def vecdot(x1: Any, x2: Any, /, *, axis: Any = -1) -> Any:
    x, y = np.moveaxis(x1, axis, -1), np.moveaxis(x2, axis, -1)
    if x.shape[-1] != y.shape[-1]:
        raise ValueError("the vectors have different lengths")
    if x.dtype.kind == y.dtype.kind == "b":  # A product of bools stops at the first true term.
        return (x[..., None, :] @ y[..., None])[..., 0, 0][()]
    products = x.conj() * y
    return products.sum(-1, products.dtype)


@lowers(np.kron)
@inlined
def kron(a: Any, b: Any) -> Any:
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return np.multiply(np.asarray(a), np.asarray(b))
    ndim = max(np.ndim(a), np.ndim(b))
    x, y = np.array(a, copy=None, ndmin=ndim), np.array(b, copy=None, ndmin=ndim)
    left, right = (
        np.expand_dims(x, tuple(range(1, 2 * ndim, 2))),
        np.expand_dims(y, tuple(range(0, 2 * ndim, 2))),
    )
    return (left * right).reshape([n * m for n, m in zip(x.shape, y.shape, strict=True)])


@lowers(np.cross)
@inlined
def cross(a: Any, b: Any, *, axis: Any = None) -> Any:
    along = -1 if axis is None else axis
    x, y = np.moveaxis(a, along, -1), np.moveaxis(b, along, -1)
    if arguments.constant_of((x.shape[-1], y.shape[-1]), "length of the vectors") != (3, 3):
        arguments.refuse("np.cross of vectors that do not have three elements")
    first = x[..., 1] * y[..., 2] - x[..., 2] * y[..., 1]
    result = np.empty((*first.shape, 3), first.dtype)
    result[..., 0] = first
    result[..., 1] = x[..., 2] * y[..., 0] - x[..., 0] * y[..., 2]
    result[..., 2] = x[..., 0] * y[..., 1] - x[..., 1] * y[..., 0]
    return result if result.ndim == 1 else np.moveaxis(result, -1, along)
