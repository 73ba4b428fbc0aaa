"""Reads the weights of a convolution, `[output, channel, *tap]`, with the outputs in the vectors' lanes."""

from collections.abc import Callable
from typing import TypeAlias

from docc._core import Expr
from docc._staging.ops.layers.tasks import Span, ceil_div, span
from docc._staging.trace import state
from docc._staging.trace.array import Position, Tensor, allocate, positions
from docc._staging.trace.scalar import Scalar

Element: TypeAlias = Callable[[Expr, Position], Scalar]

_CHANNELS_AT_ONCE = 8


def each_channel(
    weights: Tensor, outputs: Span, channels: Span, use: Callable[[Expr, Element], None]
) -> None:
    """Calls `use(channel, element)`, where `element(output, tap)` is cheap. Both count within the spans.

    Filters lie so far apart that they evict each other from the first cache, so pieces are copied first.
    """
    size = state.minimum(channels.most, _CHANNELS_AT_ONCE)
    with positions([ceil_div(channels.length, size)], [0]) as (number,):
        some, order = span(number, size, channels.length), weights.full_order()
        piece = allocate(weights.dtype, [outputs.most, size, *weights.shape[2:]], order, "filters")
        with positions([outputs.length, some.length, *weights.shape[2:]], order) as (output, channel, *tap):
            value = weights.element([outputs.first + output, channels.first + some.first + channel, *tap])
            piece.store([output, channel, *tap], value)
        with positions([some.length], [0]) as (at,):
            use(some.first + at, lambda lane, where: piece.element([lane, at, *where]))
