"""Reads and writes the elements that index arrays or a mask pick out of an array."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from docc import _core
from docc._core import Expr
from docc._staging.ops import maps, views
from docc._staging.ops.masks import Compacted, Mask, Packed, for_candidates
from docc._staging.trace import state
from docc._staging.trace.array import Array, Lazy, Position, Storage, Tensor, allocate, positions
from docc._staging.trace.scalar import Scalar, convert


def index_range(indices: Tensor) -> tuple[Expr, Expr]:
    """The least of the indices and 0, and the greatest of the indices and -1."""
    indices.use()
    low, high = state.cell("i64", "low", 0), state.cell("i64", "high", -1)
    with positions(indices.shape, indices.full_order()) as position:
        at = state.let(_core.cast("i64", indices.element(position).real))
        state.builder().store(low, (), at, "min")
        state.builder().store(high, (), at, "max")
    return state.let(low.load(), "low"), state.let(high.load(), "high")


def require_in_bounds(indices: Array, extent: Expr, axis: int, unless: Expr = state.FALSE) -> None:
    """Raises IndexError for an index that names no element, whether counted from the start or the end."""
    low, high = index_range(indices)
    size = _core.cast("i64", extent)
    state.require(
        unless | ((low >= -size) & (high < size)),
        IndexError,
        f"index {{}} is out of bounds for axis {axis} with size {{}}",
        state.select(high < size, low, high),
        extent,
    )


def subscript(index: Scalar, extent: Expr) -> Expr:
    """The subscript for an index that is in bounds, and may count from the end."""
    at = state.let(_core.cast("index", _core.cast("i64", index.real)), "at")
    return state.let(state.select(at < 0, at + extent, at), "at")


def apart(source: Tensor, target: Array) -> Tensor:
    """The source, or a copy of it if any write to the target could change it."""
    return source if target.storage.aliases.isdisjoint(maps.anywhere(source)) else views.copy(source)


class Places:
    """Elements of `array`, arranged as an array of `shape`.

    The array's `axes`, which are adjacent, give way to axes of the `extents`. For a position along those,
    `locate` gives subscripts that are in bounds. It reads the memory in `reads`.
    """

    def __init__(
        self,
        array: Array,
        axes: range,
        extents: Sequence[Expr],
        locate: Callable[[Position], Position],
        reads: Sequence[Storage] = (),
    ) -> None:
        self.array = array
        self.shape = (*array.shape[: axes.start], *extents, *array.shape[axes.stop :])
        self.picked = range(axes.start, axes.start + len(extents))
        self._axes, self._locate, self._reads = axes, locate, reads

    def place(self, position: Position) -> Position:
        """Where in the array the element at this position is."""
        start, stop = self.picked.start, self.picked.stop
        return [*position[:start], *self._locate(position[start:stop]), *position[stop:]]

    def element(self, position: Position) -> Scalar:
        return self.array.element(self.place(position))

    def other_axes(self) -> tuple[list[int], list[int]]:
        """The axes that are not picked, in memory order: those outside the picked ones, and the rest."""
        order = self.array.full_order()
        split = min((order.index(axis) for axis in self._axes), default=0)
        shift = len(self.picked) - len(self._axes)

        def renumbered(axes: Sequence[int]) -> list[int]:
            return [k if k < self._axes.start else k + shift for k in axes if k not in self._axes]

        return renumbered(order[:split]), renumbered(order[split:])

    def read(self, order: Sequence[int]) -> Lazy:
        """A copy of the elements, with its axes in this order in memory."""
        return Lazy(self.array.dtype, self.shape, self.element, [self.array.storage, *self._reads], order)

    def independent(self, source: Tensor) -> Tensor:
        """The source, or a copy of it if writing these places one by one could change it."""
        return apart(source, self.array)

    def _visit_picked(self, position: list[Expr]) -> contextlib.AbstractContextManager[list[Expr]]:
        return positions(self.shape, self.picked, position)

    @contextlib.contextmanager
    def visit(self) -> Iterator[list[Expr]]:
        """Loops over all positions. Those that name the same element come in C order."""
        outside, inside = self.other_axes()
        with (
            positions(self.shape, outside) as outer,
            self._visit_picked(outer) as middle,
            positions(self.shape, inside, middle) as position,
        ):
            yield position

    def write(self, source: Tensor) -> None:
        """Stores a source of this shape, as if it were read in full first. `reads` must not be written."""
        source = self.independent(source)
        state.flush()
        with self.visit() as position:
            self.array.store(self.place(position), convert(source.element(position), self.array.dtype))


class _MaskedRead(Array):
    """Among the `reads` of an expression: the array is read where `places` puts the position."""

    def __init__(self, places: "MaskedPlaces") -> None:
        array = places.array
        super().__init__(array.storage, array.dtype, array.shape, array.origin, array.steps)
        self.places = places

    def same_view(self, other: Array) -> bool:
        return False


class MaskedPlaces(Places):
    """The elements at which a mask over the array's axes from `axis` on is true."""

    def __init__(self, array: Array, axis: int, mask: Mask) -> None:
        axes = range(axis, axis + mask.array.ndim)
        super().__init__(array, axes, [mask.count], lambda position: mask.subscripts(position[0]))
        self.mask = mask

    def read(self, order: Sequence[int]) -> Lazy:
        return _Selection(self, order)

    def independent(self, source: Tensor) -> Tensor:
        def clashes(read: Array | Storage) -> bool:
            if isinstance(read, _MaskedRead) and self._same_places(read.places):
                return self.array.overlaps_itself
            return (read.storage if isinstance(read, Array) else read) in self.array.storage.aliases

        return views.copy(source) if any(map(clashes, source.use())) else source

    def _same_places(self, other: "MaskedPlaces") -> bool:
        return other.mask is self.mask and other.picked == self.picked and other.array.same_view(self.array)

    @contextlib.contextmanager
    def _visit_picked(self, position: list[Expr]) -> Iterator[list[Expr]]:
        with self.mask.visit() as number:
            yield [number if axis in self.picked else at for axis, at in enumerate(position)]

    def compacted(self, order: Sequence[int]) -> Array:
        """A new array of the elements, made in one pass over the mask."""
        mask = self.mask.array
        if len(self.shape) == 1:
            packed = Packed(self.array.dtype, self.mask.count)
            for_candidates(
                mask, self.mask.count, lambda at: packed.offer(self.array.element(at), mask.element(at).real)
            )
            return Compacted(packed.result, self.array, self.mask)
        result = allocate(self.array.dtype, self.shape, order)
        with self.visit() as position:
            result.store(position, self.element(position))
        return result


class _Selection(Lazy):
    """`array[mask]`, which is stored without the mask's lists of subscripts."""

    def __init__(self, places: MaskedPlaces, order: Sequence[int]) -> None:
        reads: list[Array | Storage] = [_MaskedRead(places), places.mask.array.storage]
        super().__init__(places.array.dtype, places.shape, places.element, reads, order)
        self._places = places

    def materialize(self, name: str = "t") -> Array:
        trace = state.active()
        if self._stored is None and self in trace.pending:
            self.use()
            self._stored = self._places.compacted(self.full_order())
            trace.undo.append((self, lambda: setattr(self, "_stored", None)))
        return super().materialize(name)
