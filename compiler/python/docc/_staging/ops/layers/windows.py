"""Windows that slide over images, as in convolution and pooling."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from docc._core import Expr
from docc._staging.ops import maps, views
from docc._staging.trace import state
from docc._staging.trace.array import Array, Position, Tensor, allocate, fill, positions
from docc._staging.trace.scalar import DType, Scalar, convert


class Window(NamedTuple):
    """Along one axis."""

    size: int
    stride: int = 1
    padding: int = 0
    dilation: int = 1

    @property
    def reach(self) -> int:
        return (self.size - 1) * self.dilation + 1

    def source(self, output: Expr, tap: Expr) -> Expr:
        """Where a tap of an output's window lies. That may be in the padding."""
        return output * self.stride + tap * self.dilation - self.padding


def taps_of(windows: Sequence[Window]) -> list[Expr]:
    return [state.index(window.size) for window in windows]


def clamped(places: Position, extents: Sequence[Expr]) -> tuple[list[Expr], Expr]:
    """The nearest position within the extents, and whether it is the given one."""
    position, inside = [], state.TRUE
    for place, extent in zip(places, extents, strict=True):
        place = state.let(place, "at")
        within = (place >= 0) & (place < extent)
        if not state.prove(within):
            inside &= within
            place = state.let(state.minimum(state.maximum(place, 0), extent - 1), "at")
        position.append(place)
    return position, state.let(inside, "inside")


def or_zero(inside: Expr, value: Scalar) -> Scalar:
    return Scalar(value.dtype, state.select(inside, value.real, convert(0, value.dtype).real))


def channels_last(image: Array) -> Array:
    """`[batch, channel, *place]` as `[batch, *place, channel]`."""
    return views.transpose(image, [0, *range(2, image.ndim), 1])


def padded(image: Tensor, windows: Sequence[Window], dtype: DType) -> Array:
    """A dense copy of `[batch, *place, channel]` with its padding as zeros."""
    margins = [0, *(window.padding for window in windows), 0]
    result = allocate(dtype, [n + 2 * m for n, m in zip(image.shape, margins, strict=True)], name="padded")
    inner, borders = result, []
    for axis, margin in enumerate(margins):
        for start in [state.index(0), image.shape[axis] + margin] if margin else []:
            borders.append(views.narrow(inner, axis, start, state.index(margin)))
        inner = views.narrow(inner, axis, state.index(margin), image.shape[axis])
    # The borders' loops fuse with the copy's, which would leave a GPU only the batch for its grid.
    if borders and state.active().on_gpu:
        borders = [views.regrouped(result, [result.size])]
    for border in borders:
        fill(border, lambda _: convert(0, dtype))
    fill(inner, maps.as_dtype(image, dtype).element)
    return result


def sum_over_outputs(
    place: Position,
    windows: Sequence[Window],
    outputs: Sequence[Expr],
    dtype: DType,
    term: Callable[[Position, Position], Scalar],
) -> Scalar:
    """The sum of `term(output, taps)` over the windows that have a tap at `place`."""
    total = state.cell(convert(0, dtype).real.type, "total", 0)
    counts = [state.index(-(-w.reach // w.stride) if w.dilation == 1 else w.size) for w in windows]
    with positions(counts, range(len(counts))) as steps:
        found, taps, hit = [], [], state.TRUE
        for at, step, window in zip(place, steps, windows, strict=True):
            at += window.padding
            tap = state.let(
                at % window.stride + step * window.stride if window.dilation == 1 else step, "tap"
            )
            distance = at - tap * window.dilation
            hit &= tap < window.size if window.dilation == 1 else (distance % window.stride).eq(0)
            found.append(distance // window.stride)
            taps.append(state.minimum(tap, window.size - 1))
        output, inside = clamped(found, outputs)
        value = or_zero(inside & hit, convert(term(output, taps), dtype))
        state.builder().store(total, (), value.real, "add")
    return Scalar(dtype, total.load()).fixed("total")
