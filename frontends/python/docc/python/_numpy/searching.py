"""Functions that look values up in a sorted array."""

from typing import Any

import numpy as np

from docc import _core
from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.ops import blocks, maps, search, views
from docc._staging.trace import state
from docc._staging.trace.array import ONE, ZERO, Array, Tensor
from docc._staging.trace.scalar import FLOAT64, INT64, Scalar, convert
from docc.python._numpy import arguments, installed
from docc.python._numpy.registry import lowers


def require_real(name: str, *operands: Tensor) -> None:
    if any(each.dtype.kind == "c" for each in operands):
        raise UnsupportedError(
            f"np.{name} is not compiled for complex numbers.", "Treat the parts one by one."
        )


def as_table(value: Any) -> Array:
    table = arguments.as_array(value)
    if table.ndim != 1:
        state.fail(ValueError, f"object too {'deep' if table.ndim else 'small'} for desired array")
    return table


def _insertion_points(table: Array, keys: Tensor, *, after_equals: bool, from_end: Expr = state.FALSE) -> Any:
    dtype = np.result_type(table.dtype, keys.dtype)

    def point(_: Scalar, at: Expr) -> Scalar:
        return Scalar(INT64, _core.cast("i64", state.select(from_end, table.shape[0] - at, at)))

    keys = maps.as_dtype(keys, dtype)
    return arguments.unwrap(search.look_up(table, keys, INT64, point, after_equals=after_equals))


@lowers(np.searchsorted, method="searchsorted")
def searchsorted(a: Any, v: Any, side: Any = "left") -> Any:
    table, keys = as_table(a), arguments.as_tensor(v)
    require_real("searchsorted", table, keys)
    if arguments.constant_of(side, "side") not in ("left", "right"):
        state.fail(ValueError, f"search side must be 'left' or 'right' (got {side!r})")
    return _insertion_points(table, keys, after_equals=side == "right")


def _descends(bins: Array) -> Expr:
    """Raises ValueError unless the bins are monotonic. The first unequal pair sets the direction."""

    def pair(k: Expr) -> tuple[Expr, ...]:
        return tuple(state.let(convert(bins.element([at]), FLOAT64).real) for at in (k, k + 1))

    def is_out_of_order(k: Expr) -> Expr:
        a, b = pair(k)
        turns = (descends & (a < b)) | (~descends & (a > b))
        return turns | a.ne(a) | b.ne(b) if installed.DIGITIZE_REFUSES_NAN else turns

    pairs, direction = bins.shape[0] - 1, state.cell("bool", "descends", False)
    with blocks.scope() as end, state.loop(0, pairs) as k:
        a, b = pair(k)
        with state.when(a.ne(b)):
            state.builder().store(direction, (), ~(a < b))
            end()
    descends = state.let(direction.load(), "descends")
    is_broken = blocks.any_in(is_out_of_order, ZERO, pairs)
    state.require(~is_broken, ValueError, "bins must be monotonically increasing or decreasing")
    return descends


@lowers(np.digitize)
def digitize(x: Any, bins: Any, right: Any = False) -> Any:
    keys, table = arguments.as_tensor(x), as_table(bins)
    require_real("digitize", table, keys)
    descends, length = _descends(table), table.shape[0]
    start, step = state.let(state.select(descends, length - 1, 0)), state.let(state.select(descends, -1, ONE))
    ascending = views.narrow(table, 0, start, length, step)
    if state.speculate(length <= keys.size):  # A contiguous table is searched faster.
        ascending = views.copy(ascending)
    return _insertion_points(ascending, keys, after_equals=not arguments.is_set(right), from_end=descends)


def _at_edge(x: Expr, x0: Expr, x1: Expr, y0: Expr, y1: Expr) -> Expr:
    """Where infinities make the line NaN as seen from its left end, it is taken from the other."""
    backward = state.let((y1 - y0) / (x1 - x0) * (x - x1) + y1)
    return state.select(backward.ne(backward) & y0.eq(y1), y0, backward)


@lowers(np.interp)
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    keys, knots, heights = arguments.as_tensor(x), as_table(xp), as_table(fp)
    given = [None if each is None else arguments.as_tensor(each) for each in (left, right)]
    require_real("interp", keys, knots, heights, *(each for each in given if each is not None))
    if any(each is not None and each.ndim for each in given):
        raise UnsupportedError("`left` and `right` of np.interp must be numbers.", "Pass numbers.")
    length = knots.shape[0]
    state.require(length > 0, ValueError, "array of sample points is empty")
    state.require(length.eq(heights.shape[0]), ValueError, "fp and xp are not of the same length.")

    def real(source: Tensor, *position: Expr) -> Expr:
        return state.let(convert(source.element(position), FLOAT64).real)

    last = length - 1
    lowest, highest = real(knots, ZERO), real(knots, last)
    below, above = (
        real(heights, at) if each is None else real(each)
        for each, at in zip(given, (ZERO, last), strict=True)
    )

    def value(given: Scalar, after: Expr) -> Scalar:
        key, out = given.real, state.builder()
        i, j = state.let(state.maximum(after - 1, 0)), state.let(state.minimum(after, last))
        x0, x1, y0, y1 = real(knots, i), real(knots, j), real(heights, i), real(heights, j)
        line = state.let((y1 - y0) / (x1 - x0) * (key - x0) + y0, "line")
        result = state.cell("f64", "height", line)
        with state.when(line.ne(line) | x0.eq(key) | (key > highest) | (key < lowest)):
            inside = state.select(i.eq(j) | x0.eq(key), y0, _at_edge(key, x0, x1, y0, y1))
            inside = state.select(key.ne(key) & (last > 0), key, inside)
            out.store(
                result, (), state.select(key > highest, above, state.select(key < lowest, below, inside))
            )
        return Scalar(FLOAT64, state.let(result.load(), "height"))

    keys = maps.as_dtype(keys, FLOAT64)
    return arguments.unwrap(
        search.look_up(knots, keys, FLOAT64, value, maps.anywhere(heights), after_equals=True)
    )
