"""Reads arguments that are shapes, axes and orders."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from docc._core import Expr
from docc._staging.trace import state
from docc._staging.trace.array import Array, Tensor, is_one
from docc._staging.trace.scalar import (
    PY_INT,
    Scalar,
    number,
)
from docc.python._numpy.arguments import as_index, constant_of, items, refuse
from docc.python._numpy.registry import primitive


def as_extents(shape: Any) -> list[Expr]:
    """The integers of a shape argument, of any sign."""
    shape = shape.to_array() if hasattr(type(shape), "to_array") else shape
    if isinstance(shape, Tensor) and shape.ndim == 1:
        array = shape.materialize()
        count = constant_of(Scalar(PY_INT, array.shape[0]), "length of a shape")
        return [as_index(array.element([state.index(k)])) for k in range(count)]
    parts = items(shape)
    return [as_index(part) for part in (parts if parts is not None else [shape])]


@primitive
def integers(value: Any) -> tuple[Any, ...]:
    """`as_extents`, for inlined code."""
    return tuple(number(PY_INT, each) for each in as_extents(value))


def as_shape(shape: Any) -> list[Expr]:
    extents = as_extents(shape)
    for extent in extents:
        state.require(extent >= 0, ValueError, "negative dimensions are not allowed")
    return extents


@primitive
def as_axis(axis: Any, ndim: int) -> int:
    found: int = state.evaluate_now(np.lib.array_utils.normalize_axis_index, constant_of(axis, "axis"), ndim)
    return found


@primitive
def as_axes(axis: Any, ndim: int) -> tuple[int, ...]:
    """None means all axes."""
    if axis is None:
        return tuple(range(ndim))
    return tuple(state.evaluate_now(np.lib.array_utils.normalize_axis_tuple, constant_of(axis, "axis"), ndim))


def as_order(order: Any, like: Tensor | int) -> Sequence[int]:
    """The order of axes in memory for NumPy's `order` argument."""
    ndim = like if isinstance(like, int) else like.ndim
    forward = tuple(range(ndim))
    name = order.upper() if isinstance(order, str) else order
    if name in ("K", "A") and isinstance(like, Tensor):
        kept = like.full_order()
        if isinstance(like, Array):  # A copy puts the axes with a stride of zero last.
            kept = tuple(sorted(kept, key=lambda axis: not like.steps[axis] and not is_one(like.shape[axis])))
        is_fortran = list(like.order()) == sorted(like.order(), reverse=True) and len(like.order()) > 1
        if name == "A" and is_fortran and isinstance(like, Array):
            tests = [
                state.decide(test) for test in (*(n > 0 for n in like.shape), like.contiguous(forward[::-1]))
            ]
            is_fortran = all(test.constant is not False for test in tests)
            if is_fortran and any(test.constant is None for test in tests):
                refuse("A memory order that depends on run-time sizes")
        return kept if name == "K" else forward[::-1] if is_fortran else forward
    if name not in ("C", "F", None):
        state.fail(ValueError, f"order must be 'C' or 'F' (got {order!r})")
    return forward[::-1] if name == "F" else forward
