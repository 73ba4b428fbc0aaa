"""Other views of the same memory."""

from collections.abc import Sequence

from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.trace import control, state
from docc._staging.trace.array import (
    ONE,
    ZERO,
    Array,
    Steps,
    Tensor,
    allocate,
    declare_view,
    fill,
    is_one,
    layout,
)
from docc._staging.trace.scalar import real_dtype
from docc._staging.trace.state import decide, likely, select


def scaled(steps: Steps, factor: Expr) -> Steps:
    return () if factor.constant == 0 else tuple((dimension, step * factor) for dimension, step in steps)


def transpose(array: Array, axes: Sequence[int]) -> Array:
    return array.view([array.shape[axis] for axis in axes], [array.steps[axis] for axis in axes])


def insert_axis(array: Array, axis: int, extent: Expr = ONE) -> Array:
    """A new axis, along which the elements repeat."""
    shape, steps = list(array.shape), list(array.steps)
    shape.insert(axis, extent)
    steps.insert(axis, ())
    return array.view(shape, steps)


def _start(array: Array, axis: int, at: Expr) -> list[Expr]:
    return [at if k == axis else ZERO for k in range(array.ndim)]


def take(array: Array, axis: int, at: Expr) -> Array:
    """Drops an axis, at a subscript that is in bounds."""
    rest = [k for k in range(array.ndim) if k != axis]
    return array.view([array.shape[k] for k in rest], [array.steps[k] for k in rest], _start(array, axis, at))


def narrow(array: Array, axis: int, start: Expr, length: Expr, step: Expr = ONE) -> Array:
    """Part of an axis, all of which is in bounds."""
    shape, steps = list(array.shape), list(array.steps)
    shape[axis], steps[axis] = length, scaled(steps[axis], step)
    return array.view(shape, steps, _start(array, axis, start))


def diagonal(array: Array, first: int, second: int, length: Expr) -> Array:
    """Replaces two axes by a last one that moves along both."""
    rest = [k for k in range(array.ndim) if k not in (first, second)]
    steps = [*(array.steps[k] for k in rest), array.steps[first] + array.steps[second]]
    return array.view([*(array.shape[k] for k in rest), length], steps)


def offset_diagonal(array: Array, rows: int, columns: int, offset: Expr) -> Array:
    """The diagonal that starts `offset` columns to the right of the main one. It may be empty."""
    above = decide(offset >= 0)
    down, right = select(above, 0, -offset), select(above, offset, 0)
    height, width = array.shape[rows] - down, array.shape[columns] - right
    shorter = decide(height <= width)
    length = state.let(select(shorter, height, width), "n")
    if not state.speculate(length >= 0):
        length = state.let(state.maximum(length, 0), "n")
        down, right = state.minimum(down, array.shape[rows]), state.minimum(right, array.shape[columns])
    square = narrow(narrow(array, rows, down, length), columns, right, length)
    return diagonal(square, rows, columns, length)


def component(array: Array, part: int) -> Array:
    """The real (0) or imaginary (1) parts of a complex array."""
    origin = [*array.origin[:-1], state.index(part)]
    return Array(
        array.storage, real_dtype(array.dtype), array.shape, origin, array.steps, writable=array.writable
    )


def interleaved(array: Array, axis: int) -> Array:
    """A complex array as reals, with both parts of each element along an axis that has no gaps."""
    shape = [2 * n if k == axis else n for k, n in enumerate(array.shape)]
    strides = [ONE if k == axis else stride for k, stride in enumerate(array.strides)]
    order = [*(k for k in array.full_order() if k != axis), axis]
    return _restride(component(array, 0), shape, strides, order)


def checked_subscript(at: Expr, extent: Expr, axis: int) -> Expr:
    """Counts a negative subscript from the end, and raises IndexError for one out of bounds."""
    at = state.let(at, "index")
    negative = state.FALSE if state.speculate(at >= 0) else likely(at < 0)
    wrapped = select(negative, at + extent, at)
    inside = at < extent if negative.constant is False else (-extent <= at) & (at < extent)
    state.require(
        inside, IndexError, f"index {{}} is out of bounds for axis {axis} with size {{}}", at, extent
    )
    return state.let(wrapped, "index")


def count_steps(start: Expr, stop: Expr, step: Expr) -> Expr:
    """The length of `range(start, stop, step)`."""
    step = step if step.bounds[0] > -(2**63) else state.maximum(step, 1 - 2**63)  # So that it can be negated.
    forward = decide(step > 0)
    distance, stride = select(forward, stop - start, start - stop), select(forward, step, -step)
    distance = distance if state.speculate(distance >= 0) else state.maximum(distance, 0)
    if stride.constant is not None:
        return state.let((distance + (stride.constant - 1)) // stride, "n")
    return state.let(state.maximum((distance - 1) // stride + 1, 0), "n")


def slice_bounds(start: Expr | None, stop: Expr | None, step: Expr, extent: Expr) -> tuple[Expr, Expr]:
    """The first subscript and the length of a Python slice."""
    state.require(step.ne(0), ValueError, "slice step cannot be zero")
    forward = decide(step > 0)
    lowest, highest = select(forward, 0, -1), select(forward, extent, extent - 1)

    def clamp(bound: Expr) -> Expr:
        if decide(bound >= 0).constant is True:
            return bound if state.speculate(bound <= highest) else state.minimum(bound, highest)
        back = (
            bound + extent
            if state.speculate(bound + extent >= lowest)
            else state.maximum(bound + extent, lowest)
        )
        return state.builder().simplify(select(bound < 0, back, state.minimum(bound, highest)))

    first = select(forward, lowest, highest) if start is None else state.let(clamp(start), "start")
    last = select(forward, highest, lowest) if stop is None else state.let(clamp(stop), "stop")
    return first, count_steps(first, last, step)


def is_same(operand: Tensor, target: Array) -> bool:
    """Whether both are the same elements of the same memory."""
    if not isinstance(operand, Array) or not operand.same_view(target):
        return False
    return all(n.same(m) for n, m in zip(operand.shape, target.shape, strict=True))


def copy(source: Tensor, order: Sequence[int] | None = None) -> Array:
    """A new array, dense in `order`, or in C order."""
    source.use()
    result = allocate(source.dtype, source.shape, order)
    fill(result, source.element)
    return result


def in_c_order(source: Tensor) -> Tensor:
    """The source, or a copy if its axes have another order in memory."""
    return source if list(source.order()) == sorted(source.order()) else copy(source)


def dense(source: Tensor) -> Array:
    """The source if it is dense and in C order, or else such a copy."""
    if isinstance(source, Array) and state.prove(source.contiguous(range(source.ndim))):
        return source
    return copy(source)


def regrouped(source: Tensor, shape: Sequence[Expr]) -> Array:
    """The elements in C order, for reading, in a shape of the same size."""
    return _restride(dense(source), shape, None)


def _restride(
    array: Array, shape: Sequence[Expr], strides: Sequence[Expr] | None, order: Sequence[int] | None = None
) -> Array:
    result = layout(
        "view",
        array.dtype,
        shape,
        range(len(shape)) if order is None else order,
        strides,
        aliases=array.storage.aliases,
        overlaps_itself=array.overlaps_itself,
    )
    declare_view(result, array.storage.buffer, array.offset)
    result.writable = array.writable
    return result


def reshape(array: Array, shape: Sequence[Expr]) -> Array:
    """The same elements in C order: a view where the strides allow it, else a copy. The sizes must agree."""
    old = [axis for axis in range(array.ndim) if not is_one(array.shape[axis])]
    new = [axis for axis in range(len(shape)) if not is_one(shape[axis])]
    if len(old) == len(new) and all(
        state.prove(array.shape[a].eq(shape[b])) for a, b in zip(old, new, strict=True)
    ):
        return array.view(
            shape, [array.steps[old[new.index(k)]] if k in new else () for k in range(len(shape))]
        )
    if not old or state.prove(array.contiguous(old)):
        return _restride(array, shape, None)
    possible, strides = state.TRUE, [ONE] * len(shape)
    # A new axis takes the place in memory of the old ones that it comes from.
    old_order, places = array.full_order(), [0] * len(shape)
    while old and new:
        mine, theirs = _matching_run([array.shape[k] for k in old], [shape[k] for k in new])
        stride = array.strides[old[0]]
        for axis in old[1:mine]:  # The stride of an axis whose extent is 1 means nothing.
            stride = select(decide(array.shape[axis].eq(1)), stride, array.strides[axis])
        possible &= array.contiguous(old[:mine], stride)
        for axis in reversed(new[:theirs]):
            strides[axis], stride = stride, stride * shape[axis]
            places[axis] = old_order.index(old[mine - 1])
        old, new = old[mine:], new[theirs:]
    view: Array = control.branch(
        decide(possible),
        lambda: _restride(array, shape, strides, sorted(range(len(shape)), key=places.__getitem__)),
        lambda: _restride(copy(array), shape, None),
    )
    return view


def flattened(array: Array) -> Array:
    """The elements in C order, for reading. Unlike `reshape`, it is one array on every path."""
    if array.ndim == 1:
        return array
    is_dense = decide(array.contiguous(range(array.ndim))).constant is True
    flat = reshape(array if is_dense else copy(array), [array.size])
    return flat if isinstance(flat, Array) else _restride(copy(array), [array.size], None)


def _matching_run(old: Sequence[Expr], new: Sequence[Expr]) -> tuple[int, int]:
    """The shortest leading runs of axes that hold equally many elements."""
    for mine in range(1, len(old)):
        for theirs in range(1, len(new)):
            equal = decide(state.product(old[:mine]).eq(state.product(new[:theirs]))).constant
            if equal is None:
                raise UnsupportedError(
                    "Whether this reshape gives a view depends on run-time values.", "Reshape a copy instead."
                )
            if equal:
                return mine, theirs
    return len(old), len(new)
