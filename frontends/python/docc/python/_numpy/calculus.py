"""Differences, integrals, convolutions and polynomials of sampled values."""

from typing import Any

import numpy as np

from docc.python._numpy import arguments, shape_arguments
from docc.python._numpy.axes import part
from docc.python._numpy.grids import along
from docc.python._numpy.registry import inlined, lowers, with_array_loops

# Up to this length, vectors run along the signal rather than along the kernel.
_SHORT_KERNEL = 16


@inlined
def _as_end(values: Any, a: Any, axis: Any) -> Any:
    end = np.asarray(values)
    return end if end.ndim else np.broadcast_to(end, (*a.shape[:axis], 1, *a.shape[axis + 1 :]))


@lowers(np.diff)
@inlined
def diff(a: Any, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Any:
    order = arguments.constant_of(n, "order of the difference")
    if order == 0:
        return a
    if order < 0:
        raise ValueError("order must be non-negative")
    x = np.asarray(a)
    k = shape_arguments.as_axis(axis, x.ndim)
    if prepend is not None or append is not None:
        x = np.concatenate([_as_end(each, x, k) for each in (prepend, x, append) if each is not None], k)
    subtract = np.not_equal if x.dtype.kind == "b" else np.subtract
    for _ in (None,) * order:
        x = subtract(part(x, k, 1, None), part(x, k, None, -1))
    return x


@inlined
def _derivative(f: Any, axis: Any, step: Any, edge_order: Any) -> Any:
    if np.ndim(step):
        arguments.refuse("np.gradient with arrays of coordinates")
    if f.shape[axis] < edge_order + 1:
        raise ValueError("Shape of array too small to calculate a numerical gradient.")
    result = np.empty_like(f)
    y, slope, h = np.moveaxis(f, axis, 0), np.moveaxis(result, axis, 0), arguments.as_operand(step)
    slope[1:-1] = (y[2:] - y[:-2]) / (2.0 * h)
    if edge_order == 1:
        slope[0] = (y[1] - y[0]) / h
        slope[-1] = (y[-1] - y[-2]) / h
    else:
        slope[0] = -1.5 / h * y[0] + 2.0 / h * y[1] + -0.5 / h * y[2]
        slope[-1] = 0.5 / h * y[-3] + -2.0 / h * y[-2] + 1.5 / h * y[-1]
    return result


@lowers(np.gradient)
@inlined
def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: Any = 1) -> Any:
    y = np.asarray(f)
    y = y.astype(np.float64) if y.dtype.kind in "iu" else y
    axes = shape_arguments.as_axes(axis, y.ndim)
    steps = (varargs or (1.0,)) * (len(axes) if len(varargs) < 2 else 1)
    if len(steps) != len(axes):
        raise TypeError("invalid number of arguments")
    if edge_order > 2:
        raise ValueError("'edge_order' greater than 2 not supported")
    slopes = [_derivative(y, k, step, edge_order) for k, step in zip(axes, steps, strict=True)]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


@lowers(np.trapezoid)
@inlined
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Any:
    heights = np.asarray(y)
    k = shape_arguments.as_axis(axis, heights.ndim)
    if x is None:
        widths = dx
    else:
        widths = along(np.diff(x), k, heights.ndim) if np.ndim(x) == 1 else np.diff(x, axis=axis)
    return (widths * (part(heights, k, 1, None) + part(heights, k, None, -1)) / 2.0).sum(axis)


@inlined
@with_array_loops
def _slide(signal: Any, kernel: Any, mode: Any) -> Any:
    """The products of the kernel with each window of a signal that is no shorter."""
    m, whole = len(kernel), len(signal) - len(kernel) + 1
    if mode not in ("valid", "same", "full"):
        arguments.refuse("This mode of convolution")
    if m == 0:
        raise ValueError("the arrays cannot be empty")
    left = 0 if mode == "valid" else m // 2 if mode == "same" else m - 1
    right = m - 1 - left if mode == "same" else left
    result = np.empty(left + whole + right, np.result_type(signal, kernel))
    for i in range(left):
        result[i] = np.dot(signal[: m - left + i], kernel[left - i :])
    middle = result[left : left + whole]
    if result.dtype != np.float16 and m <= _SHORT_KERNEL:
        middle[...] = 0
        for k in range(m):
            middle += signal[k : k + whole] * kernel[k]
    else:
        middle[...] = np.lib.stride_tricks.sliding_window_view(signal, m) @ kernel
    for i in range(right):
        result[left + whole + i] = np.dot(signal[whole + i :], kernel[: m - 1 - i])
    return result


@lowers(np.correlate)
@inlined
def correlate(a: Any, v: Any, mode: Any = "valid") -> Any:
    x, y = np.asarray(a), np.asarray(v).conj()
    if x.ndim != 1 or y.ndim != 1:
        raise ValueError("the arrays must have one dimension")
    return _slide(x, y, mode) if arguments.decided(len(x) >= len(y)) else _slide(y, x, mode)[::-1].copy()


@lowers(np.convolve)
@inlined
def convolve(a: Any, v: Any, mode: Any = "full") -> Any:
    x, y = np.atleast_1d(a), np.atleast_1d(v)
    if x.ndim != 1 or y.ndim != 1:
        raise ValueError("the arrays must have one dimension")
    return _slide(x, y[::-1], mode) if arguments.decided(len(x) >= len(y)) else _slide(y, x[::-1], mode)


@lowers(np.polyval)
@inlined
@with_array_loops
def polyval(p: Any, x: Any) -> Any:
    coefficients, at = np.asarray(p), np.asarray(x)
    if coefficients.ndim != 1 or arguments.decided(len(coefficients) > 0) is not True:
        arguments.refuse("np.polyval with anything but a vector of coefficients that is not empty")
    result = np.zeros_like(at, np.result_type(coefficients, at))
    for coefficient in coefficients if isinstance(p, np.ndarray) else tuple(coefficients):
        result[...] = result * at + coefficient
    return result[()] if result.ndim == 0 else result
