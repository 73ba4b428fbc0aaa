"""Matrix products that go block by block, so that operands can be made, and results used, in the cache."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from docc._core import Expr
from docc._options import NATIVE
from docc._staging.ops import maps, views
from docc._staging.ops.layers.tasks import Emit, Span, ceil_div, span, tasks, typical
from docc._staging.trace import state
from docc._staging.trace.array import ONE, ZERO, Array, Position, Tensor, allocate, fill, positions
from docc._staging.trace.scalar import BFLOAT16, FLOAT32, FLOAT64, DType, Scalar, convert
from docc._target import cpu

PANEL = 64
"""The columns of a float32 matrix that the library reads where they lie: kPanelBytes in gemm.h."""

FEW_ROWS = 4
"""A product with no more rows is bound by reading its right operand."""

_TILE_ROWS = 6
_MAX_ROWS = 288
# A block of the left operand that a task makes should stay in the second cache.
_MADE_ELEMENTS = 96 << 10
_MIN_MADE_ROWS = 54
# Rows of the right operand that are cut shorter than this defeat the prefetchers.
_LONG_ROW = 512


def sum_dtype(dtype: DType) -> DType:
    return FLOAT32 if dtype.kind in "fV" and dtype != FLOAT64 else dtype


def cpu_operand_dtype(dtype: DType) -> DType:
    return dtype if dtype is BFLOAT16 and cpu.multiplies_bfloat16() else sum_dtype(dtype)


def operand_dtype(dtype: DType) -> DType:
    """The dtype in which the library best multiplies such numbers."""
    if state.active().precision != NATIVE:
        return sum_dtype(dtype)
    return dtype if dtype is BFLOAT16 and state.active().on_gpu else cpu_operand_dtype(dtype)


def takes_pairs(dtype: DType) -> bool:
    """A CPU's bf16 instructions take neighbours along the summed axis."""
    return dtype is BFLOAT16 and not state.active().on_gpu


def _is_done_at_once() -> bool:
    """Blocks would each be a launch on a GPU, and would each have their operands encoded as integers."""
    return state.active().on_gpu or state.active().precision != NATIVE


def operand(source: Tensor) -> Array:
    return maps.as_dtype(source, operand_dtype(source.dtype)).materialize()


def multiply(c: Array, a: Array, b: Array, *, accumulate: bool = False) -> None:
    """`c = a @ b`, for matrices."""
    if not accumulate:
        fill(c, lambda _: convert(0, c.dtype))
    with (
        state.loop(0, c.shape[0], is_product=True) as i,
        state.loop(0, a.shape[1], "k") as k,
        state.loop(0, c.shape[1], "j") as j,
    ):
        x, y = convert(a.element([i, k]), c.dtype), convert(b.element([k, j]), c.dtype)
        c.store([i, j], Scalar(c.dtype, x.real * y.real), "add")


def at(array: Array, leading: Position) -> Array:
    for subscript in leading:
        array = views.take(array, 0, subscript)
    return array


def part(array: Array, axis: int, piece: Span) -> Array:
    return views.narrow(array, axis, piece.first, piece.length)


def scratch(dtype: DType, *pieces: Span, name: str) -> Array:
    """A new array with room for the longest spans, seen with the lengths of these."""
    array = allocate(dtype, [piece.most for piece in pieces], name=name)
    return array.view([piece.length for piece in pieces], array.steps)


def whole(extent: Expr) -> Span:
    return Span(ZERO, extent, extent)


def pack(
    panels: Array, element: Callable[[Position, Position, Expr], Scalar], columns: Expr, batch: int
) -> None:
    """Fills `panels[*batch, panel, *depth, column]` with `element(batch, depth, column)`.

    What lies past the last column is never read.
    """
    width, rest = panels.shape[-1], range(batch + 1, panels.ndim - 1)
    with positions(panels.shape, range(batch + 1)) as outer:
        piece = span(outer[batch], width, columns)
        with positions(panels.shape, rest, outer) as inner, state.loop(0, piece.length, "j") as j:
            value = element(inner[:batch], inner[batch + 1 : -1], piece.first + j)
            panels.store([*inner[:-1], j], convert(value, panels.dtype))


class Columns(NamedTuple):
    """The right operand of a product, as blocks of columns."""

    dtype: DType
    total: Expr
    width: Expr
    block: Callable[[Position, Expr, Span], Array]
    """The matrix for a position in the batch, and a block's number and columns."""

    @classmethod
    def packed(cls, panels: Array, total: Expr) -> "Columns":
        def block(batch: Position, number: Expr, piece: Span) -> Array:
            return views.narrow(at(panels, [*batch, number]), 1, ZERO, piece.length)

        return cls(panels.dtype, total, panels.shape[-1], block)

    @classmethod
    def plain(cls, matrices: Array, *, is_reused: bool = True) -> "Columns":
        """A block that the library cannot take as it is gets copied if it is reused. Else loops read it."""
        total, width = matrices.shape[-1], PANEL
        dtype = operand_dtype(matrices.dtype)
        by_rows = matrices.full_order()[-1] == matrices.ndim - 1
        is_copied = (is_reused and dtype != matrices.dtype) or (takes_pairs(dtype) and by_rows)
        if by_rows and not is_copied:
            panels, threads = math.ceil(typical(total) / PANEL), state.active().threads
            blocks = threads * math.ceil(panels * PANEL / _LONG_ROW / threads)
            width *= math.ceil(panels / blocks) if blocks else 1
        size = state.minimum(width, state.maximum(total, 1))

        def block(batch: Position, _: Expr, piece: Span) -> Array:
            given = part(at(matrices, batch), 1, piece)
            if not is_copied:
                return given
            order = [0, 1] if by_rows and not takes_pairs(dtype) else [1, 0]
            room = allocate(dtype, [given.shape[0], piece.most], order, "columns")
            copy = room.view(given.shape, room.steps)
            fill(copy, lambda position: convert(given.element(position), dtype))
            return copy

        return cls(dtype, total, size, block)


class Grid(NamedTuple):
    """How the rows and the blocks of columns of a product are shared among tasks."""

    rows: Expr
    """In each task."""
    blocks: Expr

    @classmethod
    def choose(cls, rows: Expr, most_rows: int, blocks: Expr, *, costly_rows: bool) -> "Grid":
        """With `costly_rows`, as few tasks as possible have the same rows."""
        threads, count = state.active().threads, state.maximum(ceil_div(rows, most_rows), 1)
        few_blocks = typical(blocks) < threads and typical(rows) >= 4 * _TILE_ROWS * threads
        if few_blocks or (costly_rows and typical(count) > 1 and typical(rows) >= 4 * _TILE_ROWS * threads):
            count = ceil_div(count, threads) * threads
        size = state.minimum(ceil_div(ceil_div(rows, count), _TILE_ROWS) * _TILE_ROWS, rows)
        size = state.let(state.minimum(state.maximum(size, 1), most_rows + _TILE_ROWS), "rows")
        if not costly_rows:
            return cls(size, ONE)
        return cls(size, state.maximum(ceil_div(blocks, threads // math.gcd(typical(count), threads)), 1))


def _at_once(
    batch: Sequence[Expr], rows: Expr, left: Callable[[Position, Span], Array], right: Columns, emit: Emit
) -> None:
    c = allocate(sum_dtype(right.dtype), [*batch, rows, right.total], name="product")
    with positions(batch, range(len(batch))) as outer:
        multiply(at(c, outer), left(outer, whole(rows)), right.block(outer, ZERO, whole(right.total)))
    with positions(c.shape, range(c.ndim)) as position:
        emit(position, c.element(position))


def in_blocks(
    batch: Sequence[Expr],
    rows: Expr,
    depth: Expr,
    left: Callable[[Position, Span], Array],
    right: Columns,
    emit: Emit,
    *,
    makes_left: bool = False,
) -> None:
    """Emits `[*batch, row, column]` of a stack of products. `left` gives some rows of one operand."""
    if _is_done_at_once():
        return _at_once(batch, rows, left, right, emit)
    most = min(max(_MADE_ELEMENTS // max(typical(depth), 1), _MIN_MADE_ROWS), _MAX_ROWS)
    blocks = ceil_div(right.total, right.width)
    grid = Grid.choose(rows, most if makes_left else _MAX_ROWS, blocks, costly_rows=makes_left)
    work = state.product([*batch, rows, depth, right.total])
    with tasks([*batch, ceil_div(rows, grid.rows), ceil_div(blocks, grid.blocks)], work) as (
        *outer,
        row,
        group,
    ):
        down, own = span(row, grid.rows, rows), span(group, grid.blocks, blocks)
        a = left(outer, down)
        with positions([own.length], [0]) as (step,):
            across = span(own.first + step, right.width, right.total)
            c = scratch(sum_dtype(a.dtype), down, across, name="block")
            multiply(c, a, right.block(outer, own.first + step, across))
            with positions(c.shape, [0, 1]) as (i, j):
                emit([*outer, down.first + i, across.first + j], c.element([i, j]))


def product(a: Array, b: Columns, emit: Emit) -> None:
    """Emits `a @ b`, for two matrices or two stacks of them."""
    *batch, rows, depth = a.shape
    in_blocks(batch, rows, depth, lambda outer, piece: part(at(a, outer), 0, piece), b, emit)
