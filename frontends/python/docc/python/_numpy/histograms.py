"""Counts and sums by bin."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from docc import _core
from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.ops import arithmetic, gather, maps, search, views
from docc._staging.trace import control, state
from docc._staging.trace.array import ONE, ZERO, Array, Tensor, allocate, fill, is_one, positions
from docc._staging.trace.scalar import BOOL, FLOAT64, INT64, DType, Scalar, convert, ir_type, python_int
from docc.python._numpy import arguments, creation, indexing, searching, ufuncs
from docc.python._numpy.registry import lowers

# Data is counted in parts, each into bins of its own, so that threads can share them out. How many there are
# depends on the sizes alone, so sums do not depend on the number of threads. On a GPU each element has a
# thread, and neighbours take different parts, so that their atomic sums seldom meet.
_MAX_PARTS = 64
_MIN_PART = 16384
_ELEMENTS_PER_BIN = 3
_GAP = 16  # Keeps the bins of two parts out of one cache line.


def _tally(
    dtype: DType, length: Expr, data: Tensor, weights: Tensor | None, bin_of: Callable[[Scalar], Expr]
) -> Array:
    """For each of `length` bins, the sum of the weights of its elements, or else their number."""
    maps.anywhere(data, *([] if weights is None else [weights]))
    order = [axis for axis in data.full_order() if not is_one(data.shape[axis])]
    worthwhile = data.size // (_MIN_PART + _ELEMENTS_PER_BIN * state.minimum(length, 2**48))
    parts = state.let(state.maximum(state.minimum(worthwhile, _MAX_PARTS), 1), "parts")
    totals = maps.constant(convert(0, dtype), [parts, length + _GAP]).materialize("bins")

    def count(part: Expr, position: Sequence[Expr]) -> None:
        at = state.let(bin_of(data.element(position)), "bin")
        totals.store([part, at], convert(1 if weights is None else weights.element(position), dtype), "add")

    if state.active().on_gpu:
        with positions(data.shape, order, [ZERO] * data.ndim) as position:
            count(sum(position, ZERO) % parts, position)
    else:
        rows = data.shape[order[0]] if order else ONE
        share = state.let((rows + parts - 1) // parts, "share")
        with state.loop(0, parts, "part") as part:
            begin = state.let(state.maximum(part * share, 0), "begin")
            with state.loop(begin, state.minimum(begin + share, rows)) as row:
                start = [row if axis in order[:1] else ZERO for axis in range(data.ndim)]
                with positions(data.shape, order[1:], start) as position:
                    count(part, position)
    with state.loop(1, parts, "part") as part, state.loop(0, length) as at:
        totals.store([ZERO, at], totals.element([part, at]), "add")
    return views.narrow(views.take(totals, 0, ZERO), 0, ZERO, length)


def _as_weights(weights: Any, data: Tensor) -> Tensor | None:
    if weights is None:
        return None
    tensor = arguments.as_tensor(weights)
    same = maps.same_shape(tensor.shape, data.shape)
    maps.require_shapes(same, "the weights have shape {}, but the data {}", tensor.shape, data.shape)
    return tensor


@lowers(np.bincount)
def bincount(x: Any, /, weights: Any = None, minlength: Any = 0) -> Any:
    data = searching.as_table(indexing.as_indices(x))
    if data.dtype.kind not in "biu":
        raise UnsupportedError(
            f"np.bincount is not compiled for {data.dtype}.", "Convert the data to integers."
        )
    least = arguments.as_index(minlength)
    state.require(least >= 0, ValueError, "'minlength' must not be negative")
    low, high = gather.index_range(data)
    state.require(low >= 0, ValueError, "'list' argument must have no negative elements")
    needed = state.maximum(_core.cast("index", state.minimum(high, 2**62)) + 1, least)
    (length,) = creation.checked_shape(python_int(needed), INT64)

    def counted() -> Array:
        given = _as_weights(weights, data)
        if given is not None and given.dtype.kind == "c":
            state.fail(TypeError, f"Cannot cast array data from {given.dtype!r} to dtype('float64')")
        dtype = INT64 if given is None else FLOAT64
        # As in NumPy, the result owns its memory.
        return views.copy(_tally(dtype, length, data, given, lambda each: _core.cast("index", each.real)))

    if weights is None:
        return counted()
    # Without data, NumPy ignores the weights and gives integers.
    return control.branch(
        state.likely(data.shape[0] > 0), counted, lambda: maps.constant(convert(0, INT64), [length])
    )


def _extremes(data: Array) -> list[Scalar]:
    """The least and the greatest element, or 0 and 1 if there is none."""
    name = data.storage.buffer.type
    low, high = (state.cell(name, each, _core.identity(each, name)) for each in ("min", "max"))
    with positions(data.shape, data.full_order()) as position:
        value = state.let(data.element(position).real)
        state.builder().store(low, (), value, "min")
        state.builder().store(high, (), value, "max")
    return [
        Scalar(data.dtype, state.select(data.size > 0, cell.load(), default)).fixed()
        for default, cell in enumerate((low, high))
    ]


def _limits(data: Tensor, given: Any) -> list[Any]:
    if given is None:
        return _extremes(data.materialize())
    parts = arguments.items(given)
    if parts is None and isinstance(given, Tensor) and given.ndim == 1:
        state.require(given.shape[0].eq(2), ValueError, "the range must have two values")
        parts = [indexing.get(given, k) for k in (0, 1)]
    limits = [arguments.as_operand(each) for each in parts or ()]
    if len(limits) != 2 or any(isinstance(x, Tensor) or arguments.dtype_of(x).kind == "c" for x in limits):
        raise UnsupportedError("The range of a histogram must be two real numbers.", "Pass (low, high).")
    return limits


def _equal_bins(data: Tensor, count: Expr, limits: list[Any]) -> tuple[Array, Callable[[Scalar], Expr]]:
    """The edges, rounded exactly as by NumPy, and the function that finds a bin. Outliers get bin `count`."""
    work, dtype = arguments.promoted(*limits, 1.0), arguments.promoted(*limits, data, 1.0)
    if np.float16 in (work, dtype):
        raise UnsupportedError("np.histogram is not compiled for float16.", "Convert the data to float32.")
    first, last = (state.let(convert(each, work).real) for each in limits)
    state.require(~(first > last), ValueError, "max must be larger than min in range parameter.")
    state.require(
        arithmetic.is_finite(first) & arithmetic.is_finite(last), ValueError, "the range is not finite"
    )
    margin = state.select(first.eq(last), _core.const(first.type, 0.5), 0)
    first, last = state.let(first - margin), state.let(last + margin)
    step = state.let((last - first) / _core.cast(first.type, count))

    def edge(at: Expr) -> Scalar:
        offset = _core.op("abs", _core.cast(first.type, at) * step)  # `abs` keeps the product from fusing.
        return convert(Scalar(work, state.select(at < count, offset + first, last)), dtype)

    edges = allocate(dtype, creation.checked_shape(python_int(count + 1), dtype), name="edges")
    fill(edges, lambda position: edge(position[0]))
    with state.loop(0, count) as k:
        rises = edges.element([k]).real < edges.element([k + 1]).real
        state.require(
            rises, ValueError, "Too many bins for data range. Cannot create {} finite-sized bins.", count
        )
    low, high = (state.let(edges.element([at]).real) for at in (ZERO, count))
    width = state.let(_core.cast("f64", high) - _core.cast("f64", low))

    def bin_of(value: Scalar) -> Expr:
        x = state.let(convert(value, dtype).real)
        inside = state.let((low <= x) & (x <= high))
        share = (_core.cast("f64", state.select(inside, x, low)) - _core.cast("f64", low)) / width
        guess = _core.cast("index", share * _core.cast("f64", count))
        guess = state.let(state.minimum(state.maximum(guess, 0), count - 1), "guess")
        before = _core.cast("index", x < edge(guess).real)
        after = _core.cast("index", (x >= edge(guess + 1).real) & (guess < count - 1))
        return state.select(inside, guess - before + after, count)

    return edges, bin_of


def _count_between(edges: Array, data: Tensor, weights: Tensor | None, dtype: DType) -> Array:
    """The totals of the bins between given edges."""
    length, common = edges.shape[0], np.result_type(edges.dtype, data.dtype)
    with state.loop(1, length) as k:
        falls = arithmetic.apply("greater", BOOL, edges.element([k - 1]), edges.element([k])).real
        state.require(~falls, ValueError, "`bins` must increase monotonically, when an array")
    count = state.let(state.maximum(length - 1, 0), "bins")

    def bin_of(x: Scalar, place: Expr) -> Scalar:
        at = state.cell("index", "bin", place)
        with state.when(length > 0):
            beyond = search.sorts_before(convert(edges.element([count]), common), x)
            state.builder().store(at, (), state.select(beyond, count + 1, place))
        return Scalar(bin_type, _core.cast(ir_type(bin_type), state.let(at.load())))

    bin_type = np.dtype(np.int32) if state.speculate(count < 2**31 - 1) else INT64
    inner = views.narrow(edges, 0, ZERO, count)
    bins = search.look_up(inner, maps.as_dtype(data, common), bin_type, bin_of, after_equals=True)
    totals = _tally(dtype, count + 2, bins, weights, lambda each: _core.cast("index", each.real))
    if dtype.kind == "f":  # NumPy takes differences of running sums, so what is not finite spoils later bins.
        with state.loop(0, count) as k:
            totals.store([k + 1], Scalar(dtype, totals.element([k]).real * 0), "add")
    return views.narrow(totals, 0, ONE, count)


@lowers(np.histogram)
def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[Any, Array]:
    data = arguments.as_tensor(a)
    given = _as_weights(weights, data)
    if isinstance(bins, str) or any(x is not None and x.dtype.kind in "bc" for x in (data, given)):
        raise UnsupportedError(
            "np.histogram is compiled for real data and weights, and a count or edges as bins.",
            "Convert them.",
        )
    dtype = INT64 if given is None else given.dtype
    wide, edges = FLOAT64 if dtype.kind == "f" else INT64, arguments.as_tensor(bins)
    if edges.ndim:
        edges = searching.as_table(edges)
        searching.require_real("histogram", edges)
        totals = _count_between(edges, data, given, wide)
    else:
        edges.use()
        count = arguments.as_index(bins)
        state.require(count >= 1, ValueError, "`bins` must be positive, when an integer")
        edges, bin_of = _equal_bins(data, count, _limits(data, range))
        totals = views.narrow(_tally(wide, count + 1, data, given, bin_of), 0, ZERO, count)
    counts = views.copy(maps.as_dtype(totals, dtype))
    if not arguments.is_set(density):
        return counts, edges
    widths = ufuncs.call(np.subtract, indexing.get(edges, slice(1, None)), indexing.get(edges, slice(-1)))
    heights = ufuncs.call(np.divide, counts, maps.as_dtype(widths, FLOAT64))
    return ufuncs.call(np.divide, heights, state.active().call(np.sum, counts)), edges
