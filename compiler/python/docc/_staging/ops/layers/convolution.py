"""Convolution as a product of patches and weights.

An image is `[batch, *place, channel]`, and weights are `[output, channel of the group, *tap]`.
"""

import math
from collections.abc import Sequence

from docc._core import Expr
from docc._staging.ops import maps, views
from docc._staging.ops.layers import filters, products, windows
from docc._staging.ops.layers.products import Columns
from docc._staging.ops.layers.tasks import Emit, Span, ceil_div, ravel, span, tasks, typical, unravel
from docc._staging.ops.layers.windows import Window, taps_of
from docc._staging.trace import state
from docc._staging.trace.array import ONE, Array, Position, Tensor, allocate, fill, positions
from docc._staging.trace.scalar import DType, Scalar, convert

# With fewer channels, a row of a window is copied in one piece.
_FEW_CHANNELS = 16
# The patches from which the weights' gradient is summed at one time.
_CHUNK_ELEMENTS = 1 << 19


def packed_shape(weights: Sequence[int], groups: int) -> list[int]:
    outputs, channels, *taps = weights
    width = min(products.PANEL, outputs // groups)
    return [groups, math.ceil(outputs / groups / width), *taps, channels, width]


def pack(panels: Array, weights: Tensor) -> None:
    columns, (_, channels, *taps) = weights.shape[0] // panels.shape[0], weights.shape
    with tasks(panels.shape[:2], weights.size * 30) as (group, panel):
        own = span(panel, panels.shape[-1], columns)

        def store(channel: Expr, element: filters.Element) -> None:
            with positions(taps, range(len(taps))) as tap, state.loop(0, own.length, "j") as j:
                panels.store([group, panel, *tap, channel, j], convert(element(j, tap), panels.dtype))

        outputs = own._replace(first=group * columns + own.first)
        filters.each_channel(weights, outputs, products.whole(channels), store)


class Patches:
    """The matrix with a row for each output pixel, which holds what one group's window sees there.

    A row runs over the taps and then the channels, or with `by_channel` as the weights do.
    """

    def __init__(
        self,
        image: Array,
        sliding: Sequence[Window],
        outputs: Sequence[Expr],
        groups: int,
        dtype: DType,
        *,
        by_channel: bool = False,
    ) -> None:
        self._pixels, self._by_channel = [image.shape[0], *outputs], by_channel
        self._channels = self._run = image.shape[-1] // groups
        self._dtype, self._sliding = dtype, list(sliding)
        self.rows, self.depth = (
            state.product(self._pixels),
            state.product([*taps_of(sliding), self._channels]),
        )
        self.are_copied = any(window != Window(1, dilation=window.dilation) for window in sliding)
        few = typical(self._channels) < _FEW_CHANNELS
        if not self.are_copied:
            image = views.regrouped(maps.as_dtype(image, dtype), [self.rows, image.shape[-1]])
        elif few or image.full_order()[-1] != image.ndim - 1:
            image = windows.padded(image, sliding, dtype)
            self._sliding = [window._replace(padding=0) for window in sliding]
            if few and groups == 1 and sliding[-1].dilation == 1 and not by_channel:
                *lead, width, channels = image.shape
                image = views.regrouped(image, [*lead, width * channels])
                self._run = channels * sliding[-1].size
        self._image = image

    def block(self, group: Position, rows: Span) -> Array:
        image, first = self._image, group[0] * self._channels
        if not self.are_copied:
            return views.narrow(products.part(image, 0, rows), 1, first, self._channels)
        merged = image.ndim == len(self._pixels)
        sliding = self._sliding[:-1] if merged else self._sliding
        taps = taps_of(sliding)
        block = products.scratch(self._dtype, rows, products.whole(self.depth), name="patches")
        with positions(block.shape, [0]) as (row, _):
            batch, *output = unravel(rows.first + row, self._pixels)
            if merged:
                first = output.pop() * self._sliding[-1].stride * self._channels
            with positions(taps, range(len(taps))) as tap:
                sources = list(map(Window.source, sliding, output, tap))
                place, inside = sources, state.TRUE
                if any(window.padding for window in sliding):
                    place, inside = windows.clamped(sources, image.shape[1:-1])
                number = ravel(tap, taps)
                with state.loop(0, self._run, "c") as c:
                    column = c * state.product(taps) + number if self._by_channel else number * self._run + c
                    value = convert(image.element([batch, *place, first + c]), self._dtype)
                    block.store([row, column], windows.or_zero(inside, value))
        return block


def convolve(
    image: Array,
    weights: Array,
    panels: Array | None,
    sliding: Sequence[Window],
    outputs: Sequence[Expr],
    groups: int,
    emit: Emit,
) -> None:
    """Emits the output image. Without the `panels` that `pack` makes, the weights are read where they lie."""
    columns, count = weights.shape[0] // groups, state.index(groups)
    dtype = products.operand_dtype(weights.dtype) if panels is None else panels.dtype
    # In a layout with channels last, the weights' own order is that of the panels.
    by_channel = panels is None and len(weights.order()) > 1 and weights.order()[-1] != 1
    patches = Patches(image, sliding, outputs, groups, dtype, by_channel=by_channel)
    if panels is None:
        rows = views.regrouped(
            weights if by_channel else windows.channels_last(weights), [count, columns, patches.depth]
        )
        right = Columns.plain(views.transpose(rows, [0, 2, 1]))
    else:
        right = Columns.packed(
            views.regrouped(panels, [*panels.shape[:2], patches.depth, panels.shape[-1]]), columns
        )

    def emit_pixel(position: Position, value: Scalar) -> None:
        group, row, column = position
        emit([*unravel(row, [image.shape[0], *outputs]), group * columns + column], value)

    products.in_blocks(
        [count], patches.rows, patches.depth, patches.block, right, emit_pixel, makes_left=patches.are_copied
    )


def depthwise(
    image: Array, weights: Array, sliding: Sequence[Window], outputs: Sequence[Expr], emit: Emit
) -> None:
    """Emits the output image, where each output has one channel, which its neighbours may share."""
    dtype, taps = products.sum_dtype(image.dtype), taps_of(sliding)
    source, sharing = windows.padded(image, sliding, dtype), weights.shape[0] // image.shape[-1]
    by_tap = views.copy(maps.as_dtype(views.transpose(weights, [1, *range(2, weights.ndim), 0]), dtype))
    shape = [image.shape[0], *outputs, weights.shape[0]]
    with positions(shape, range(len(shape))) as position:
        batch, *output, channel = position
        total = state.cell(source.storage.buffer.type, "total", 0)
        with positions(taps, range(len(taps))) as tap:
            place = [w.source(o, t) + w.padding for w, o, t in zip(sliding, output, tap, strict=True)]
            x = source.element([batch, *place, channel // sharing])
            state.builder().store(total, (), x.real * by_tap.element([ONE, *tap, channel]).real, "add")
        emit(position, Scalar(dtype, total.load()))


def weight_gradient(image: Array, gradient: Array, sliding: Sequence[Window], groups: int) -> Array:
    """The gradient of the weights, from that of the output image."""
    dtype, taps = products.sum_dtype(image.dtype), taps_of(sliding)
    channels, outputs = image.shape[-1] // groups, gradient.shape[-1]
    if channels.constant == 1 and groups > 1:
        return _depthwise_gradient(image, gradient, sliding)
    patches, columns = Patches(image, sliding, gradient.shape[1:-1], groups, dtype), outputs // groups
    rows = views.regrouped(maps.as_dtype(gradient, dtype), [patches.rows, outputs])
    total = allocate(dtype, [outputs, patches.depth], name="gradient")
    fill(total, lambda _: convert(0, dtype))
    most = max(_CHUNK_ELEMENTS // typical(patches.depth), 512)
    size = state.minimum(patches.rows, most) if patches.are_copied else patches.rows
    with positions([state.index(groups), ceil_div(patches.rows, size)], [0, 1]) as (group, chunk):
        piece, own = span(chunk, size, patches.rows), span(group, columns, outputs)
        left = views.transpose(products.part(products.part(rows, 0, piece), 1, own), [1, 0])
        products.multiply(products.part(total, 0, own), left, patches.block([group], piece), accumulate=True)
    by_tap = views.regrouped(total, [outputs, *taps, channels])
    return views.transpose(by_tap, [0, by_tap.ndim - 1, *range(1, by_tap.ndim - 1)])


def _depthwise_gradient(image: Array, gradient: Array, sliding: Sequence[Window]) -> Array:
    dtype, taps, outputs = products.sum_dtype(image.dtype), taps_of(sliding), gradient.shape[-1]
    source, sharing = windows.padded(image, sliding, dtype), outputs // image.shape[-1]
    total = allocate(dtype, [*taps, outputs, ONE], name="gradient")
    fill(total, lambda _: convert(0, dtype))
    with (
        positions(gradient.shape, range(gradient.ndim - 1)) as (batch, *output, _),
        positions(total.shape, range(total.ndim)) as position,
    ):
        *tap, channel, _ = position
        place = [w.source(o, t) + w.padding for w, o, t in zip(sliding, output, tap, strict=True)]
        x = source.element([batch, *place, channel // sharing])
        factor = convert(gradient.element([batch, *output, channel]), dtype)
        total.store(position, Scalar(dtype, x.real * factor.real), "add")
    return views.transpose(total, [len(taps), len(taps) + 1, *range(len(taps))])


def overlap_add(spread: Array, sliding: Sequence[Window], shape: Sequence[Expr], emit: Emit) -> None:
    """Emits an image of `shape`, to which each pixel of `spread` adds a window, held as `[*tap, channel]`."""
    dtype, taps = products.sum_dtype(spread.dtype), taps_of(sliding)
    with positions(shape, range(len(shape))) as position:
        batch, *place, channel = position

        def term(pixel: Position, tap: Position) -> Scalar:
            return spread.element([batch, *pixel, ravel(tap, taps) * shape[-1] + channel])

        emit(position, windows.sum_over_outputs(place, sliding, spread.shape[1:-1], dtype, term))
