"""Statistics and norms that are built from the plain reductions."""

from typing import Any

import numpy as np

from docc.python._numpy import arguments, shape_arguments
from docc.python._numpy.registry import inlined, lowers


@inlined
def _replace_nan(a: Any, value: Any) -> Any:
    x = np.asarray(a)
    return np.where(np.isnan(x), value, x) if x.dtype.kind in "fc" else x


def _skipping_nan(function: Any, neutral: int) -> Any:
    def lowering(a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: Any = False) -> Any:
        return function(_replace_nan(a, neutral), axis, dtype, out, keepdims)

    return inlined(lowering)


def _scan_skipping_nan(function: Any, neutral: int) -> Any:
    def lowering(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        return function(_replace_nan(a, neutral), axis, dtype, out)

    return inlined(lowering)


def _extremum_skipping_nan(ufunc: Any) -> Any:
    def lowering(a: Any, axis: Any = None, out: Any = None, keepdims: Any = False) -> Any:
        return ufunc.reduce(a, axis, None, out, keepdims)

    return inlined(lowering)


def _position_skipping_nan(function: Any, worst: float) -> Any:
    def lowering(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
        if np.asarray(a).dtype.kind not in "fc":
            return function(a, axis, out, keepdims=keepdims)
        if np.any(np.all(np.isnan(a), axis)):
            raise ValueError("All-NaN slice encountered")
        return function(_replace_nan(a, worst), axis, out, keepdims=keepdims)

    return inlined(lowering)


lowers(np.nansum)(_skipping_nan(np.sum, 0))
lowers(np.nanprod)(_skipping_nan(np.prod, 1))
lowers(np.nancumsum)(_scan_skipping_nan(np.cumsum, 0))
lowers(np.nancumprod)(_scan_skipping_nan(np.cumprod, 1))
lowers(np.nanmin)(_extremum_skipping_nan(np.fmin))
lowers(np.nanmax)(_extremum_skipping_nan(np.fmax))
lowers(np.nanargmin)(_position_skipping_nan(np.argmin, np.inf))
lowers(np.nanargmax)(_position_skipping_nan(np.argmax, -np.inf))


@lowers(np.nanmean)
@inlined
def nanmean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: Any = False) -> Any:
    x = np.asarray(a)
    if x.dtype.kind not in "fc":
        return np.mean(x, axis, dtype, keepdims=keepdims)
    total = np.nansum(x, axis, dtype, keepdims=keepdims)
    if total.dtype.kind not in "fc":
        raise TypeError("If a is inexact, then dtype must be inexact")
    return (total / np.sum(~np.isnan(x), axis, keepdims=keepdims)).astype(total.dtype)


@inlined
def _squared_size(x: Any) -> Any:
    return x.real * x.real + x.imag * x.imag if x.dtype.kind == "c" else x * x


@lowers(np.nanvar)
@inlined
def nanvar(a: Any, axis: Any = None, dtype: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    x = np.asarray(a)
    if x.dtype.kind not in "fc":
        return np.var(x, axis, dtype, ddof=ddof, keepdims=keepdims)
    deviations = np.where(np.isnan(x), 0, (x - np.nanmean(x, axis, dtype, keepdims=True)).astype(x.dtype))
    total = np.sum(_squared_size(deviations), axis, dtype, keepdims=keepdims)
    freedom = np.sum(~np.isnan(x), axis, keepdims=keepdims) - ddof
    return np.where(freedom > 0, total / freedom, np.nan).astype(total.dtype)[()]


@lowers(np.nanstd)
@inlined
def nanstd(a: Any, axis: Any = None, dtype: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    variance = np.nanvar(a, axis, dtype, ddof=ddof, keepdims=keepdims)
    return np.sqrt(variance).astype(variance.dtype)


@lowers(np.ptp)
@inlined
def ptp(a: Any, axis: Any = None, out: Any = None, keepdims: Any = False) -> Any:
    return np.subtract(np.max(a, axis, keepdims=keepdims), np.min(a, axis, keepdims=keepdims), out=out)


@inlined
def _aligned_weights(x: Any, weights: Any, axis: Any) -> Any:
    if weights.ndim == x.ndim and (axis is None or x.ndim == 1):
        if weights.shape != x.shape:
            if axis is None:
                raise TypeError("Axis must be specified when shapes of a and weights differ.")
            raise ValueError("Shape of weights must be consistent with shape of a along specified axis.")
        return weights
    if axis is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    axes = shape_arguments.as_axes(axis, x.ndim)
    if len(axes) > 1 and (weights.ndim != x.ndim or axes != tuple(range(len(axes)))):
        arguments.refuse("np.average with weights along several axes")
    if weights.shape != (x.shape if weights.ndim == x.ndim else (x.shape[axes[0]],)):
        raise ValueError("Shape of weights must be consistent with shape of a along specified axis.")
    return weights if weights.ndim == x.ndim else np.expand_dims(weights, tuple(range(1, x.ndim - axes[0])))


@lowers(np.average)
@inlined
def average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: Any = False) -> Any:
    x = np.asarray(a)
    if weights is None:
        return x.mean(axis, keepdims=keepdims)
    w = _aligned_weights(x, np.asarray(weights), axis)
    dtype = np.result_type(x, w, np.float64 if x.dtype.kind in "biu" else x.dtype)
    scale = np.sum(w, axis if w.ndim == x.ndim else None, dtype, keepdims=keepdims)
    if np.any(scale == 0):
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    return np.multiply(x, w, dtype=dtype).sum(axis, keepdims=keepdims) / scale


@inlined
def _variables(m: Any, rowvar: Any, dtype: Any) -> Any:
    if np.ndim(m) > 2:
        raise ValueError("the input has more than 2 dimensions")
    x = np.array(m, dtype, copy=None, ndmin=2)
    return x if arguments.is_set(rowvar) or np.ndim(m) < 2 else x.T


@lowers(np.cov)
@inlined
def cov(
    m: Any, y: Any = None, rowvar: Any = True, bias: Any = False, ddof: Any = None, *, dtype: Any = None
) -> Any:
    if ddof is not None and ddof != int(ddof):
        raise ValueError("ddof must be integer")
    work = np.result_type(np.asarray(m), np.asarray(m if y is None else y), np.float64)
    x = _variables(m, rowvar, work if dtype is None else dtype)
    if x.dtype.kind not in "fc" or arguments.decided(len(x) == 0) is True:
        arguments.refuse("np.cov in integers or of no variables")
    if y is not None:
        is_row = np.ndim(y) == 2 and arguments.is_single(len(y))
        x = np.concatenate((x, _variables(y, is_row or rowvar, x.dtype)))
    centred = x - x.mean(1, keepdims=True)
    freedom = x.shape[1] - ((0 if bias else 1) if ddof is None else int(ddof))
    result = np.dot(centred, centred.T.conj())
    result *= np.divide(1, max(freedom, 0))
    return result.squeeze()


@lowers(np.corrcoef)
@inlined
def corrcoef(x: Any, y: Any = None, rowvar: Any = True, *, dtype: Any = None) -> Any:
    c = np.cov(x, y, rowvar, dtype=dtype)
    if c.ndim == 0:
        return c / c
    deviation = np.sqrt(np.diag(c).real)
    result = c / deviation[:, None] / deviation
    np.clip(result.real, -1, 1, out=result.real)
    if result.dtype.kind == "c":
        np.clip(result.imag, -1, 1, out=result.imag)
    return result


@inlined
def _vector_norm(x: Any, order: Any, axis: Any, keepdims: Any) -> Any:
    if isinstance(order, str):
        raise ValueError("Invalid norm order for vectors")
    if order is None or order == 2:
        return np.sqrt(np.sum(_squared_size(x), axis, keepdims=keepdims))
    if order == np.inf:
        return np.abs(x).max(axis, keepdims=keepdims, initial=0)
    if order == -np.inf:
        return np.abs(x).min(axis, keepdims=keepdims)
    if order == 0:
        return np.sum(x != 0, axis, x.real.dtype, keepdims=keepdims)
    if order == 1:
        return np.abs(x).sum(axis, keepdims=keepdims)
    total = np.sum(np.abs(x) ** order, axis, keepdims=keepdims)
    return total ** np.reciprocal(order, dtype=total.dtype)


@lowers(np.linalg.norm)
@inlined
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    a, order = np.asarray(x), arguments.constant_of(ord, "order of the norm")
    a = a if a.dtype.kind in "fc" else a.astype(float)
    axes = shape_arguments.as_axes(axis, a.ndim)
    if len(axes) == 1:
        return _vector_norm(a, order, axes, keepdims)
    if len(axes) != 2 and (axis is not None or order is not None):
        raise ValueError("Improper number of dimensions to norm.")
    if order in (None, "fro", "f"):
        return _vector_norm(a, 2, axes, keepdims)
    if order not in (1, -1, np.inf, -np.inf):
        arguments.refuse("This matrix norm")
    sums = np.abs(a).sum(axes[0] if abs(order) == 1 else axes[1], keepdims=True)
    return sums.max(axes, keepdims=keepdims, initial=0) if order > 0 else sums.min(axes, keepdims=keepdims)
