"""Reductions and scans along axes."""

import math
from collections.abc import Callable, Collection

import numpy as np

from docc import _core
from docc._core import Expr
from docc._staging.ops import arithmetic, maps, masks, views
from docc._staging.trace import state
from docc._staging.trace.array import ONE, ZERO, Array, Lazy, Position, Tensor, allocate, fill, positions
from docc._staging.trace.scalar import BOOL, FLOAT32, INT64, DType, Scalar, convert, ir_type

# The IR reduction for an operation, which the compiler may vectorize and share out among threads.
_NUMBER_REDUCTIONS = {"add": "add", "multiply": "mul", "minimum": "min", "maximum": "max"}
_NUMBER_REDUCTIONS |= {"pickmin": "pickmin", "pickmax": "pickmax"}  # These skip NaN.
_BIT_REDUCTIONS = {"bitwise_and": "and", "bitwise_or": "or", "bitwise_xor": "xor"}
_BOOL_REDUCTIONS = _BIT_REDUCTIONS | {
    **dict.fromkeys(["add", "maximum", "logical_or"], "or"),
    **dict.fromkeys(["multiply", "minimum", "logical_and"], "and"),
    "logical_xor": "xor",
}
_WITHOUT_NAN = {"fmin": "minimum", "fmax": "maximum"}
# A sum of up to this many terms is accurate enough without compensation.
_SHORT_SUM = 16


def _ir_reduction(name: str, dtype: DType) -> str | None:
    if dtype.kind == "b":
        return _BOOL_REDUCTIONS.get(name)
    if dtype.kind == "c":
        return "add" if name == "add" else None
    return (_NUMBER_REDUCTIONS | _BIT_REDUCTIONS).get(name)


def neutral(name: str, dtype: DType) -> Scalar | None:
    """The value from which a reduction can start without changing its result, if there is one."""
    if name in ("add", "multiply"):
        return convert(int(name == "multiply"), dtype)
    reduction = _ir_reduction(name, dtype)
    return None if reduction is None else Scalar(dtype, _core.identity(reduction, ir_type(dtype)))


def update(target: Array, position: Position, name: str, value: Scalar) -> None:
    """`target[position] = name(target[position], value)`"""
    if target.dtype != np.float16 and (reduction := _ir_reduction(name, target.dtype)):
        target.store(position, value, reduction)
    else:
        target.store(position, arithmetic.apply(name, target.dtype, target.element(position), value))


class Accumulator:
    """A running result in scalars.

    With `accurate`, a sum of reals is as good as a pairwise one. With `in_order`, nothing is regrouped.
    """

    def __init__(self, name: str, start: Scalar, *, accurate: bool = False, in_order: bool = False) -> None:
        self._name, self._dtype = name, start.dtype
        self._reduction = None if in_order else _ir_reduction(name, start.dtype)
        parts = start.parts
        if accurate and name == "add" and start.dtype.kind in "fc":
            self._reduction, parts = "sum", tuple(_core.cast("f64", part) for part in parts)
        self._cells = [state.cell(part.type, "total", part) for part in parts]

    def add(self, value: Scalar) -> None:
        if self._reduction is None:
            value = arithmetic.apply(self._name, self._dtype, self.value(), value).fixed()
        for cell, part in zip(self._cells, value.parts, strict=True):
            state.builder().store(cell, (), part, self._reduction)

    def value(self) -> Scalar:
        name = ir_type(self._dtype)
        return Scalar(self._dtype, *(_core.cast(name, cell.load()) for cell in self._cells)).fixed("total")


def reduce(
    name: str,
    source: Tensor,
    axes: Collection[int],
    start: Scalar | None = None,
    *,
    pairwise: bool = True,
    in_order: bool = False,
) -> Tensor:
    """Combines the elements along `axes`, which stay in the result with an extent of 1.

    `start` defaults to the neutral value, or else to the first element, which must then exist. In that
    case the operation must be one for which `name(x, x)` is `x`. A `pairwise` sum is as accurate as NumPy's.
    With `in_order`, the elements are combined one by one, as they lie in memory.
    """
    dtype = source.dtype
    if dtype == np.float16:
        start = None if start is None else convert(start, FLOAT32)
        wide = reduce(name, maps.as_dtype(source, FLOAT32), axes, start, in_order=in_order)
        return maps.as_dtype(wide, dtype)
    if name in _WITHOUT_NAN and dtype.kind == "f":
        return _ignoring_nan(name, source, axes, start)
    if dtype.kind != "c":
        name = _WITHOUT_NAN.get(name, name)
    start = neutral(name, dtype) if start is None else start.fixed()
    if start is None or in_order:  # Costly elements are computed in vectors first. A pass undoes the rest.
        source = source.materialize()
    reads = source.use()
    order = source.full_order()
    # Memory is read in its own order. Reduced axes that come last in it go through a scalar.
    split = len(order)
    while split and (order[split - 1] in axes or source.shape[order[split - 1]].constant == 1):
        split -= 1
    outer, inner = order[:split], order[split:]
    result = allocate(dtype, [ONE if axis in axes else n for axis, n in enumerate(source.shape)], order)
    in_one_go = not any(axis in axes for axis in outer)

    def first(position: Position) -> Scalar:
        return source.element(position) if start is None else start

    if not in_one_go:
        fill(result, first)
    length = state.product([source.shape[axis] for axis in inner])
    with positions(source.shape, outer) as position:
        if in_order:
            begin = first(position) if in_one_go else result.element(position)
            total = Accumulator(name, begin, in_order=True)
            with positions(source.shape, inner, position) as deeper:
                total.add(source.element(deeper))
            result.store(position, total.value())
        elif not in_one_go and length.constant == 1:
            update(result, position, name, source.element(position))
        else:
            begin = first(position) if in_one_go else neutral(name, dtype) or source.element(position)
            total = Accumulator(name, begin, accurate=pairwise and length.bounds[1] > _SHORT_SUM)
            with masks.selected_positions(source.shape, inner, position, reads) as deeper:
                total.add(source.element(deeper))
            if in_one_go:
                result.store(position, total.value())
            else:
                update(result, position, name, total.value())
    return result


def _ignoring_nan(name: str, source: Tensor, axes: Collection[int], start: Scalar | None) -> Tensor:
    """Two reductions that run in vectors: the extremum of the numbers, and whether there is any."""
    source, dtype = source.materialize(), source.dtype
    best = reduce("pick" + name[1:], source, axes)
    numbers = maps.elementwise(lambda x: Scalar(BOOL, ~arithmetic.apply("isnan", BOOL, x).real), BOOL, source)

    def combined(x: Scalar, exists: Scalar, first: Scalar) -> Scalar:
        return arithmetic.apply(name, dtype, arithmetic.pick(exists.real, x, first), first)

    first = convert(float("nan"), dtype) if start is None else start
    return maps.elementwise(combined, dtype, best, reduce("logical_or", numbers, axes), first)


def drop_axes(source: Tensor, axes: Collection[int]) -> Array:
    """Removes axes whose extent is 1."""
    array = source.materialize()
    for axis in sorted(axes, reverse=True):
        array = views.take(array, axis, ZERO)
    return array


def first_where(mask: Tensor, axes: Collection[int], value_bytes: int) -> Tensor:
    """The first position along `axes`, counted in C order, at which the mask is true. Keeps the axes.

    `value_bytes` is the size of what the mask compares. Positions of the same size share its lanes.
    """
    reads = maps.anywhere(mask)
    count = math.prod((mask.shape[axis] for axis in axes), start=ONE)
    dtype = np.dtype(np.int32) if value_bytes <= 4 and state.speculate(count < 2**31 - 1) else INT64

    def rank(position: Position) -> Scalar:
        flat: Expr = ZERO
        for axis in sorted(axes):
            flat = flat * mask.shape[axis] + position[axis]
        place = _core.cast(ir_type(dtype), flat)
        return Scalar(dtype, state.select(mask.element(position).real, place, np.iinfo(dtype).max))

    first = reduce("minimum", Lazy(dtype, mask.shape, rank, reads, mask.full_order()), axes)
    return maps.as_dtype(first, INT64)


def scan(combine: Callable[[Scalar, Scalar], Scalar], source: Tensor, axis: int) -> Array:
    """The running results of `combine` along an axis, strictly in order."""
    source = source.materialize()  # As for a reduction in order.
    order, length = source.full_order(), source.shape[axis]
    result = allocate(source.dtype, source.shape, order)
    before, after = order[: order.index(axis)], order[order.index(axis) + 1 :]
    with state.when(length > 0), positions(source.shape, before) as outer:
        with positions(source.shape, after, outer) as position:
            result.store(position, source.element(position))
        with state.loop(1, length) as step:
            outer[axis] = step
            with positions(source.shape, after, outer) as position:
                previous = result.element([*position[:axis], step - 1, *position[axis + 1 :]])
                result.store(position, combine(previous, source.element(position)))
    return result
