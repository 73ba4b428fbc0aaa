"""Maxima and means over windows on the last axes of an array, and their gradients.

Each function gives the element at one position of its result.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from docc import _core
from docc._core import Expr
from docc._staging.ops import reduce
from docc._staging.ops.layers import windows
from docc._staging.ops.layers.products import sum_dtype
from docc._staging.ops.layers.tasks import ceil_div, ravel
from docc._staging.ops.layers.windows import Window, taps_of
from docc._staging.trace import state
from docc._staging.trace.array import Array, Position, positions
from docc._staging.trace.scalar import INT64, Scalar, convert


def maximum(source: Array, sliding: Sequence[Window], position: Position) -> tuple[Scalar, Scalar]:
    """The largest element of a window, and its number in its plane. The last NaN beats all others."""
    lead, dtype, taps = source.ndim - len(sliding), sum_dtype(source.dtype), taps_of(sliding)
    plane, least = source.shape[lead:], reduce.neutral("maximum", dtype)
    assert least is not None
    # 32 bits keep the lanes of floats.
    number_type = "i32" if state.product(plane).bounds[1] < 2**31 else "i64"
    best, where = state.cell(least.real.type, "best", least.real), state.cell(number_type, "where", -1)
    with positions(taps, range(len(taps))) as tap:
        place, inside = windows.clamped(list(map(Window.source, sliding, position[lead:], tap)), plane)
        x = state.let(convert(source.element([*position[:lead], *place]), dtype).real)
        x = state.let(state.select(inside, x, least.real))
        takes = (best.load() < x) | x.ne(x) | (inside & (where.load() < 0))
        state.builder().store(
            where, (), state.select(takes, _core.cast(number_type, ravel(place, plane)), where.load())
        )
        state.builder().store(best, (), x, "max")
    return Scalar(dtype, best.load()).fixed(), Scalar(INT64, _core.cast("i64", where.load())).fixed()


def maximum_gradient(
    gradient: Array, numbers: Array, sliding: Sequence[Window], shape: Sequence[Expr], position: Position
) -> Scalar:
    lead = len(shape) - len(sliding)
    own = state.let(_core.cast("i64", ravel(position[lead:], shape[lead:])), "number")

    def term(output: Position, _: Position) -> Scalar:
        at = [*position[:lead], *output]
        return windows.or_zero(numbers.element(at).real.eq(own), gradient.element(at))

    return windows.sum_over_outputs(
        position[lead:], sliding, gradient.shape[lead:], sum_dtype(gradient.dtype), term
    )


class Bins(NamedTuple):
    """The ranges that are averaged along one axis."""

    inputs: Callable[[Expr], tuple[Expr, Expr]]
    """The first and the end of an output's range."""
    outputs: Callable[[Expr], tuple[Expr, Expr]]
    """The same for the outputs whose range holds an input."""
    weight: Callable[[Expr], Expr]
    """The factor that this axis gives an output's divisor."""

    @classmethod
    def sliding(cls, window: Window, extent: Expr, count: Expr, *, counts_padding: bool) -> "Bins":
        size, stride, padding, _ = window

        def inputs(o: Expr, margin: int = 0) -> tuple[Expr, Expr]:
            first = o * stride - padding
            return state.maximum(first, -margin), state.minimum(first + size, extent + margin)

        def outputs(i: Expr) -> tuple[Expr, Expr]:
            return state.maximum((i + padding - size) // stride + 1, 0), state.minimum(
                (i + padding) // stride + 1, count
            )

        def weight(o: Expr) -> Expr:
            first, end = inputs(o, padding * counts_padding)
            return end - first

        return cls(inputs, outputs, weight)

    @classmethod
    def adaptive(cls, extent: Expr, count: Expr) -> "Bins":
        def scaled(at: Expr, up: Expr, down: Expr) -> tuple[Expr, Expr]:
            return at * up // down, ceil_div((at + 1) * up, down)

        def weight(o: Expr) -> Expr:
            first, end = scaled(o, extent, count)
            return end - first

        return cls(lambda o: scaled(o, extent, count), lambda i: scaled(i, count, extent), weight)


def _sum(
    source: Array,
    lead: Position,
    ranges: Sequence[tuple[Expr, Expr]],
    divisor: Callable[[Position], Expr] | None,
) -> Expr:
    dtype = sum_dtype(source.dtype)
    total = state.cell(convert(0, dtype).real.type, "total", 0)
    with positions([state.let(end - first, "n") for first, end in ranges], range(len(ranges))) as steps:
        place = [first + step for (first, _), step in zip(ranges, steps, strict=True)]
        x = convert(source.element([*lead, *place]), dtype).real
        state.builder().store(total, (), x / _core.cast(x.type, divisor(place)) if divisor else x, "add")
    return state.let(total.load(), "total")


def _divisor(bins: Sequence[Bins], output: Position, given: int | None) -> Expr:
    return state.index(given or math.prod(each.weight(o) for each, o in zip(bins, output, strict=True)))


def mean(source: Array, bins: Sequence[Bins], divisor: int | None, position: Position) -> Scalar:
    lead, output = position[: -len(bins)], position[-len(bins) :]
    total = _sum(source, lead, [each.inputs(o) for each, o in zip(bins, output, strict=True)], None)
    return Scalar(sum_dtype(source.dtype), total / _core.cast(total.type, _divisor(bins, output, divisor)))


def mean_gradient(gradient: Array, bins: Sequence[Bins], divisor: int | None, position: Position) -> Scalar:
    lead, place = position[: -len(bins)], position[-len(bins) :]
    ranges = [each.outputs(i) for each, i in zip(bins, place, strict=True)]
    return Scalar(
        sum_dtype(gradient.dtype),
        _sum(gradient, lead, ranges, lambda output: _divisor(bins, output, divisor)),
    )
