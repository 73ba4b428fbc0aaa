"""3x3 convolution in Winograd's F(4x4, 3x3), which needs a quarter of the multiplications.

Each 6x6 tile of the image and each filter is transformed. Their 36 components are multiplied, and
summed over the channels, as 36 matrix products. A last transform gives 4x4 outputs.

The transforms mix all of a tile, so the rounding error of each output is relative to the tile's largest
input, also where that lies outside the output's window. A tile in which that matters is convolved directly.
"""

import functools
import math
import operator
from collections.abc import Callable, Sequence

from docc._core import Expr, op
from docc._staging.ops import maps, views
from docc._staging.ops.layers import filters, products, windows
from docc._staging.ops.layers.products import PANEL, Grid
from docc._staging.ops.layers.tasks import Emit, Span, ceil_div, span, tasks, typical, unravel
from docc._staging.ops.layers.windows import Window
from docc._staging.trace import state
from docc._staging.trace.array import ZERO, Array, Position, Tensor, allocate, fill, positions
from docc._staging.trace.scalar import BOOL, FLOAT32, Scalar, convert

_Matrix = Sequence[Sequence[float]]

# Interpolation at 0, 1, -1, 2, -2 and infinity.
_INPUT = [
    [4, 0, -5, 0, 1, 0],
    [0, -4, -4, 1, 1, 0],
    [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0],
    [0, 2, -1, -2, 1, 0],
    [0, 4, 0, -5, 0, 1],
]
_FILTER: _Matrix = [
    [1 / 4, 0, 0],
    [-1 / 6, -1 / 6, -1 / 6],
    [-1 / 6, 1 / 6, -1 / 6],
    [1 / 24, 1 / 12, 1 / 6],
    [1 / 24, -1 / 12, 1 / 6],
    [0, 0, 1],
]
_OUTPUT = [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]

_THREE, _FOUR, _SIX = map(state.index, (3, 4, 6))
_MIN_CHANNELS = 32
# With fewer tiles, transforming the filters, or reading them, costs more than it saves.
_MIN_TILES = 12
# The filters grow fourfold. With this many, making them in the cache rivals reading them from memory.
_MANY_FILTERS = 256 * 256
# The channels whose filters are transformed at one time, and the tiles that they then serve.
_CHUNK, _MOST_SHARED_TILES = state.index(32), 144
# The transformed tiles of a task should stay in the second cache.
_TASK_ELEMENTS = 64 << 10
# How many times the largest input of a tile may exceed that of one of its windows. This costs up to 4 bits.
_MAX_SPREAD = 16


def pays(weights: Sequence[int], sliding: Sequence[Window], pixels: Sequence[int]) -> bool:
    """`pixels` has the batch size and the output's extents."""
    if [window._replace(padding=0) for window in sliding] != [Window(3)] * 2:
        return False
    tiles = pixels[0] * math.ceil(pixels[1] / 4) * math.ceil(pixels[2] / 4)
    return tiles >= _MIN_TILES and min(pixels[1:]) > 2 and min(weights[:2]) >= _MIN_CHANNELS


def is_worth_packing(weights: Sequence[int], threads: int) -> bool:
    return weights[0] * weights[1] < _MANY_FILTERS or weights[0] < PANEL * threads


def packed_shape(weights: Sequence[int]) -> list[int]:
    width = min(PANEL, weights[0])
    return [math.ceil(weights[0] / width), 6, 6, weights[1], width]


def _widened(value: Scalar) -> Expr:
    return convert(value, FLOAT32).real


def _combined(row: Sequence[float], values: Sequence[Expr]) -> Expr:
    terms = sorted(((f, x) for f, x in zip(row, values, strict=True) if f), key=lambda term: term[0] != 1)
    total = terms[0][1] * terms[0][0]
    for factor, x in terms[1:]:
        total = total + x if factor == 1 else total - x if factor == -1 else total + x * factor
    return total


def _transform(
    matrix: _Matrix,
    lanes: Expr,
    load: Callable[[Expr, Expr, Expr], Expr],
    store: Callable[[Expr, Expr, Expr, Expr], None],
) -> None:
    """Stores `matrix @ x @ matrix.T` for each of `lanes` small matrices, one side at a time."""
    rows, columns = ([state.index(k) for k in range(n)] for n in (len(matrix), len(matrix[0])))
    half = allocate(FLOAT32, [state.index(len(rows)), state.index(len(columns)), lanes], name="half")
    with state.loop(0, len(columns), "j") as j, state.loop(0, lanes, "c") as lane:
        values = [state.let(load(i, j, lane)) for i in columns]
        for i, row in zip(rows, matrix, strict=True):
            half.store([i, j, lane], Scalar(FLOAT32, _combined(row, values)))
    with state.loop(0, len(rows), "i") as i, state.loop(0, lanes, "c") as lane:
        values = [state.let(half.element([i, j, lane]).real) for j in columns]
        for j, row in zip(rows, matrix, strict=True):
            store(i, j, lane, _combined(row, values))


def _transform_filters(panel: Array, weights: Tensor, outputs: Span, channels: Span) -> None:
    """Fills `panel[6, 6, channel, output]`."""

    def transform(channel: Expr, element: filters.Element) -> None:
        _transform(
            _FILTER,
            outputs.length,
            lambda i, j, lane: _widened(element(lane, [i, j])),
            lambda i, j, lane, value: panel.store([i, j, channel, lane], Scalar(FLOAT32, value)),
        )

    filters.each_channel(weights, outputs, channels, transform)


def pack(panels: Array, weights: Tensor) -> None:
    outputs, channels = weights.shape[:2]
    with tasks([panels.shape[0], ceil_div(channels, _CHUNK)], weights.size * 30) as (panel, chunk):
        some = span(chunk, _CHUNK, channels)
        part = products.part(products.at(panels, [panel]), 2, some)
        _transform_filters(part, weights, span(panel, panels.shape[-1], outputs), some)


class _Convolution:
    def __init__(
        self, image: Array, weights: Array, sliding: Sequence[Window], outputs: Sequence[Expr]
    ) -> None:
        self._image, self._weights, self._sliding, self._outputs = image, weights, sliding, outputs
        self.tiles = [image.shape[0], *(ceil_div(extent, 4) for extent in outputs)]

    def _channels(self, corner: Position, row: Expr, column: Expr) -> tuple[Array, Expr]:
        """Those of a tile's pixel, and whether it is inside the image. If not, they are another pixel's."""
        batch, top, left = corner
        places = [top + row - self._sliding[0].padding, left + column - self._sliding[1].padding]
        place, inside = windows.clamped(places, self._image.shape[1:3])
        return products.at(self._image, [batch, *place]), inside

    def _pixel(self, corner: Position, row: Expr, column: Expr, channel: Expr) -> Expr:
        channels, inside = self._channels(corner, row, column)
        return _widened(windows.or_zero(inside, channels.element([channel])))

    def _corner(self, tile: Expr) -> Position:
        batch, row, column = unravel(tile, self.tiles)
        return [batch, row * 4, column * 4]

    def _outputs_inside(self, corner: Position) -> list[Expr]:
        return [state.minimum(4, n - at) for n, at in zip(self._outputs, corner[1:], strict=True)]

    def _is_uneven(self, corner: Position) -> Expr:
        """Whether some window of the tile has no input near the tile's largest in magnitude."""
        peaks, largest = allocate(FLOAT32, [_SIX, _SIX], name="peaks"), state.cell("f32", "largest", 0)
        with state.loop(0, 36, "pixel") as pixel:
            i, j = unravel(pixel, peaks.shape)
            (channels, inside), peak = self._channels(corner, i, j), state.cell("f32", "peak", 0)
            with state.when(inside), state.loop(0, channels.size, "c") as channel:
                state.builder().store(peak, (), op("abs", _widened(channels.element([channel]))), "max")
            peaks.store([i, j], Scalar(FLOAT32, peak.load()))
            state.builder().store(largest, (), peak.load(), "max")
        uneven, least = state.cell("bool", "uneven", False), state.let(largest.load() / _MAX_SPREAD)
        with positions(self._outputs_inside(corner), [0, 1]) as (i, j):
            small = [
                peaks.element([i + down, j + right]).real < least for down in range(3) for right in range(3)
            ]
            state.builder().store(uneven, (), functools.reduce(operator.and_, small), "or")
        return uneven.load()

    def transform_tile(self, tile: Expr, result: Array, uneven: Array) -> None:
        corner = self._corner(tile)
        uneven.store([], Scalar(BOOL, self._is_uneven(corner)))
        _transform(
            _INPUT,
            self._image.shape[-1],
            lambda i, j, lane: self._pixel(corner, i, j, lane),
            lambda i, j, lane, value: result.store([i, j, lane], Scalar(FLOAT32, value)),
        )

    def finish(self, tile: Expr, sums: Array, uneven: Array, columns: Span, emit: Emit) -> None:
        corner = self._corner(tile)
        result = allocate(FLOAT32, [_FOUR, _FOUR, columns.most], name="outputs")
        _transform(
            _OUTPUT,
            columns.length,
            lambda *at: sums.element(at).real,
            lambda i, j, lane, value: result.store([i, j, lane], Scalar(FLOAT32, value)),
        )
        # The transforms spread an infinity or a NaN over the tile. Its corners have all 36 components.
        probe = state.cell("f32", "probe", 0)
        with state.loop(0, columns.length, "c") as lane:
            a, b, c, d = (
                result.element([state.index(i), state.index(j), lane]).real for i in (0, 3) for j in (0, 3)
            )
            state.builder().store(probe, (), (a + b + c + d) * 0, "add")
        with state.when(probe.load().ne(0) | uneven.element([]).real):
            self._directly(result, corner, columns)
        with positions([*self._outputs_inside(corner), columns.length], range(3)) as (i, j, lane):
            emit(
                [corner[0], corner[1] + i, corner[2] + j, columns.first + lane], result.element([i, j, lane])
            )

    def _directly(self, result: Array, corner: Position, columns: Span) -> None:
        """As the product of the tile's 16 patches and the filters."""
        channels, pixels = self._image.shape[-1], state.index(16)
        patches, depth = allocate(FLOAT32, [pixels, channels, state.index(9)], name="patches"), channels * 9
        with state.loop(0, 16 * 9, "tap") as tap, state.loop(0, channels, "c") as channel:
            i, j, down, right = unravel(tap, [_FOUR, _FOUR, _THREE, _THREE])
            value = self._pixel(corner, i + down, j + right, channel)
            patches.store([i * 4 + j, channel, down * 3 + right], Scalar(FLOAT32, value))
        own = maps.as_dtype(products.part(self._weights, 0, columns), FLOAT32)
        products.multiply(
            views.narrow(views.regrouped(result, [pixels, columns.most]), 1, ZERO, columns.length),
            views.regrouped(patches, [pixels, depth]),
            views.transpose(views.regrouped(own, [columns.length, depth]), [1, 0]),
        )


def _components(tiles: Span, lanes: Span, name: str) -> Array:
    return products.scratch(FLOAT32, tiles, products.whole(_SIX), products.whole(_SIX), lanes, name=name)


def _multiply(sums: Array, tiles: Array, panel: Array, *, accumulate: bool = False) -> None:
    with positions([_SIX, _SIX], [0, 1]) as component:
        c, a = (products.at(views.transpose(each, [1, 2, 0, 3]), component) for each in (sums, tiles))
        b = views.narrow(products.at(panel, component), 1, ZERO, c.shape[1])
        products.multiply(c, a, b, accumulate=accumulate)


def _by_tiles(work: _Convolution, panels: Array, columns: Expr, channels: Expr, emit: Emit) -> None:
    """Each task transforms its own tiles."""
    count, blocks = state.product(work.tiles), panels.shape[0]
    grid = Grid.choose(
        count, max(_TASK_ELEMENTS // (36 * typical(channels)) // 6 * 6, 24), blocks, costly_rows=True
    )
    counts = [ceil_div(count, grid.rows), ceil_div(blocks, grid.blocks)]
    with tasks(counts, count * columns * channels * 36) as (row, group):
        tiles, own = span(row, grid.rows, count), span(group, grid.blocks, blocks)
        left = _components(tiles, products.whole(channels), "tiles")
        uneven = products.scratch(BOOL, tiles, name="uneven")
        with state.loop(0, tiles.length, "t") as t:
            work.transform_tile(tiles.first + t, products.at(left, [t]), products.at(uneven, [t]))
        with positions([own.length], [0]) as (step,):
            across = span(own.first + step, panels.shape[-1], columns)
            sums = _components(tiles, across, "sums")
            _multiply(sums, left, products.at(panels, [own.first + step]))
            with state.loop(0, tiles.length, "t") as t:
                work.finish(tiles.first + t, products.at(sums, [t]), products.at(uneven, [t]), across, emit)


def _by_filters(work: _Convolution, weights: Array, emit: Emit) -> None:
    """Each task transforms its own filters, which thus never leave the cache."""
    count, (columns, channels, *_) = state.product(work.tiles), weights.shape
    size, width = state.minimum(state.maximum(count, 1), _MOST_SHARED_TILES), state.minimum(columns, PANEL)
    with positions([ceil_div(count, size)], [0]) as (row,):
        tiles = span(row, size, count)
        left = _components(tiles, products.whole(channels), "tiles")
        uneven = products.scratch(BOOL, tiles, name="uneven")
        with tasks([tiles.length], tiles.length * channels * 1000) as (t,):
            work.transform_tile(tiles.first + t, products.at(left, [t]), products.at(uneven, [t]))
        with tasks([ceil_div(columns, width)], tiles.length * columns * channels * 36) as (number,):
            across = span(number, width, columns)
            sums = _components(tiles, across, "sums")
            fill(sums, lambda _: convert(0, FLOAT32))
            with positions([ceil_div(channels, _CHUNK)], [0]) as (chunk,):
                some = span(chunk, _CHUNK, channels)
                panel = products.scratch(
                    FLOAT32, *map(products.whole, (_SIX, _SIX)), some, across, name="panel"
                )
                _transform_filters(panel, weights, across, some)
                _multiply(sums, products.part(left, 3, some), panel, accumulate=True)
            with state.loop(0, tiles.length, "t") as t:
                work.finish(tiles.first + t, products.at(sums, [t]), products.at(uneven, [t]), across, emit)


def convolve(
    image: Array,
    weights: Array,
    panels: Array | None,
    sliding: Sequence[Window],
    outputs: Sequence[Expr],
    emit: Emit,
) -> None:
    """As `convolution.convolve`, in float32 and for one group. `pack` makes the `panels`."""
    image = image if image.full_order()[-1] == 3 else views.copy(image)
    work = _Convolution(image, weights, sliding, outputs)
    if panels is None:
        _by_filters(work, weights, emit)
    else:
        _by_tiles(work, panels, weights.shape[0], weights.shape[1], emit)
