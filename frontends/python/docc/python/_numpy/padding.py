"""`np.pad`: the array is copied into the middle, and the borders are filled axis by axis."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from docc._core import Expr
from docc._staging.ops import maps, views
from docc._staging.trace import state
from docc._staging.trace.array import ZERO, Array, Position, allocate, fill
from docc._staging.trace.scalar import Scalar, kind_of, python_int
from docc.python._numpy import arguments, creation, shape_arguments
from docc.python._numpy.registry import lowers


def _mirrored(at: Expr, period: Expr, last: Expr) -> Expr:
    phase = state.let(at % period)
    return state.minimum(phase, last - phase)


# For each mode, the subscript in an axis of `n` elements that stands for one outside it.
_SOURCES: dict[str, Callable[[Expr, Expr], Expr]] = {
    "edge": lambda at, n: state.maximum(state.minimum(at, n - 1), 0),
    "wrap": lambda at, n: at % n,
    "reflect": lambda at, n: _mirrored(at, state.maximum(2 * n - 2, 1), 2 * n - 2),
    "symmetric": lambda at, n: _mirrored(at, 2 * n, 2 * n - 1),
}


def _pairs(value: Any, ndim: int) -> list[list[Any]]:
    """Numbers, broadcast to one before and one after each axis."""
    outer = arguments.items(value)
    nested = [arguments.items(each) for each in outer or ()]
    rows = nested if nested and None not in nested else [[value] if outer is None else outer]
    if not all(row is not None and all(map(kind_of, row)) for row in rows):
        arguments.refuse("np.pad with widths or values that are not numbers or tuples of numbers")
    table = [list(row or ()) for row in rows]
    if len(table) not in (1, ndim) or {len(row) for row in table} not in ({1}, {2}):
        state.fail(ValueError, "the widths or values cannot be broadcast to a pair for each axis")
    return [[row[0], row[-1]] for row in table * (ndim if len(table) == 1 else 1)]


def _fill_border(border: Array, array: Array, starts: Sequence[Expr], mode: str) -> None:
    """`starts` is where the border begins along the leading axes, counted from the array's first element."""

    def element(position: Position) -> Scalar:
        outer = [_SOURCES[mode](at + k, n) for at, k, n in zip(position, starts, array.shape, strict=False)]
        return array.element([*map(state.let, outer), *position[len(starts) :]])

    fill(border, element)


@lowers(np.pad)
def pad(array: Any, pad_width: Any, mode: Any = "constant", *, constant_values: Any = None) -> Array:
    if mode != "constant" and (mode not in _SOURCES or constant_values is not None):
        arguments.refuse(f"np.pad with the mode {mode!r} and these arguments")
    source = arguments.as_array(array)
    # The widths are checked even where there is no axis for them.
    widths = [shape_arguments.as_shape(tuple(pair)) for pair in _pairs(pad_width, source.ndim or 1)][
        : source.ndim
    ]
    values = _pairs(0 if constant_values is None else constant_values, source.ndim)
    shape = []
    for n, (before, after) in zip(source.shape, widths, strict=True):
        if mode != "constant":
            state.require((n > 0) | (before + after).eq(0), ValueError, "can't extend an empty axis")
        shape.append(python_int(before + n + after))
    extents = creation.checked_shape(tuple(shape), source.dtype)
    result = allocate(source.dtype, extents, shape_arguments.as_order("A", source))
    # Each region has the full extent of one more axis than the one before it.
    regions = [result]
    for axis in reversed(range(source.ndim)):
        regions.insert(0, views.narrow(regions[0], axis, widths[axis][0], source.shape[axis]))
    fill(regions[0], source.element)
    for axis, (before, after) in enumerate(widths):
        sides = ((ZERO, before), (before + source.shape[axis], after))
        for (start, width), value in zip(sides, values[axis], strict=True):
            border = views.narrow(regions[axis + 1], axis, start, width)
            if mode == "constant":
                strong = arguments.unwrap(arguments.as_tensor(value))
                maps.assign(border, arguments.to_element(strong, source.dtype))
            else:
                _fill_border(border, source, [*(-pair[0] for pair in widths[:axis]), start - before], mode)
    return result
