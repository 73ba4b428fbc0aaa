"""Counts, lists and visits the true elements of a mask, in C order."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from docc import _core
from docc._core import Expr
from docc._staging.ops import blocks, views
from docc._staging.trace import state
from docc._staging.trace.array import ZERO, Array, Lazy, Position, Storage, Tensor, allocate, positions
from docc._staging.trace.scalar import INT64, DType, Scalar

_RUN = 16


def count_true(mask: Tensor) -> Expr:
    mask.use()
    total = state.cell("index", "count", 0)
    with positions(mask.shape, mask.full_order()) as position:
        state.builder().store(total, (), _core.cast("index", mask.element(position).real), "add")
    return state.let(state.maximum(total.load(), 0), "count")


def for_candidates(mask: Array, count: Expr, visit: Callable[[Position], None]) -> None:
    """Visits positions in C order, among them those of all `count` true elements.

    Where those are few, it skips the runs that have none.
    """
    last = mask.ndim - 1
    may_skip = last >= 0 and not state.active().on_gpu and mask.shape[last].bounds[1] > _RUN
    is_sparse = state.let(count < mask.size // _RUN, "sparse") if may_skip else state.FALSE
    with state.when(~is_sparse), positions(mask.shape, range(mask.ndim)) as position:
        visit(position)
    if not may_skip:
        return
    with (
        state.when(is_sparse),
        positions(mask.shape, range(last)) as row,
        blocks.each(mask.shape[last], _RUN) as (start, length),
        state.when(blocks.any_in(lambda at: mask.element([*row[:last], at]).real, start, length)),
        state.loop(0, length) as k,
    ):
        visit([*row[:last], start + k])


class Packed:
    """Fills a 1-d array without a branch: each value is stored, and the next overwrites it unless kept."""

    def __init__(self, dtype: DType, count: Expr) -> None:
        self._room = allocate(dtype, [count + 1], name="packed")
        self._next = state.cell("index", "kept", 0)
        self.result = views.narrow(self._room, 0, ZERO, count)

    def offer(self, value: Scalar, keep: Expr) -> None:
        if state.active().on_gpu:  # There, iterations that run at once must not share an element.
            value = value.fixed()
            with state.when(keep):
                self._room.store([self._next.load()], value)
                state.builder().store(self._next, (), 1, "add")
            return
        at = state.let(self._next.load(), "kept")
        self._room.store([at], value)
        state.builder().store(self._next, (), at + _core.cast("index", keep))


def true_subscripts(mask: Array, count: Expr) -> list[Array]:
    """For each axis, a new array with the subscripts of the `count` true elements."""
    lists = [Packed(INT64, count) for _ in mask.shape]

    def offer(position: Position) -> None:
        keep = state.let(mask.element(position).real)
        for packed, at in zip(lists, position, strict=True):
            packed.offer(Scalar(INT64, _core.cast("i64", at)), keep)

    for_candidates(mask, count, offer)
    return [packed.result for packed in lists]


class Mask:
    """Numbers the true elements of a boolean array.

    An expression over those elements can be read at any number, through lists of subscripts. Inside `visit`
    it is read at the element being visited instead, and then the lists are dead code.

    It waits among the pending expressions, so it is forgotten before memory can change.
    """

    def __init__(self, source: Tensor) -> None:
        self._formula = source if isinstance(source, Lazy) and source in state.active().pending else None
        array = source.materialize()
        self.array = array.view(array.shape, array.steps)
        self.count = count_true(array)
        self._lists = true_subscripts(array, self.count)
        self._visited: tuple[Expr, Position] | None = None
        self.only_reading = False
        """Whether the pass under way writes none of the memory that it reads."""
        state.active().pending.append(self)

    @classmethod
    def known(cls, tensor: Tensor) -> "Mask | None":
        """The current mask that was made from an equal expression, as in `a[a > 0] = f(a[a > 0])`."""
        if isinstance(tensor, Lazy) and tensor in state.active().pending:
            for mask in _current():
                if mask._formula is not None and mask._formula.same_elements(tensor):
                    tensor.use()
                    return mask
        return None

    @classmethod
    def of(cls, tensor: Tensor) -> "Mask":
        if isinstance(tensor, Array):
            for mask in _current():
                if views.is_same(mask.array, tensor):
                    return mask
        return cls.known(tensor) or cls(tensor)

    def materialize(self) -> None:
        state.active().pending.remove(self)

    def visited(self, number: Expr) -> Position | None:
        """The subscripts of the true element with this number, if that is the one being visited."""
        return self._visited[1] if self._visited is not None and self._visited[0].same(number) else None

    def subscripts(self, number: Expr) -> Position:
        if (position := self.visited(number)) is not None:
            return position
        return [state.let(_core.cast("index", each.element([number]).real), "at") for each in self._lists]

    @contextlib.contextmanager
    def visit(self, *, only_reading: bool = False) -> Iterator[Expr]:
        """A loop over `range(self.count)`, as one pass over the mask."""
        seen, before = state.cell("index", "seen", 0), self._visited
        with (
            positions(self.array.shape, range(self.array.ndim)) as position,
            state.when(self.array.element(position).real),
        ):
            number = state.let(seen.load(), "seen")
            state.builder().store(seen, (), 1, "add")
            self._visited, self.only_reading = (number, position), only_reading
            try:
                yield number
            finally:
                self._visited, self.only_reading = before, False


class Compacted(Array):
    """A stored `source[mask]`. While nothing has changed, a pass over the mask reads the source instead,
    and then the stored elements may be dead code."""

    def __init__(self, stored: Array, source: Array, mask: Mask) -> None:
        super().__init__(stored.storage, stored.dtype, stored.shape, stored.origin, stored.steps)
        self.mask, self._source = mask, source.view(source.shape, source.steps)
        self._made_at = self._moment()

    def _moment(self) -> list[object]:
        """A later statement of a loop that has begun since could change memory for this one."""
        trace = state.active()
        stores = [each.storage.stores for each in (self, self._source, self.mask.array)]
        return [trace.loop_depth, len(trace.host_sites), self.ndim, *stores]

    @property
    def is_current(self) -> bool:
        return self._moment() == self._made_at

    def element(self, position: Position) -> Scalar:
        place = self.mask.visited(position[0]) if self.mask.only_reading and self.is_current else None
        return super().element(position) if place is None else self._source.element(place)


def _current() -> list[Mask]:
    return [each for each in state.active().pending if isinstance(each, Mask)]


@contextlib.contextmanager
def selected_positions(
    shape: Sequence[Expr], order: Sequence[int], at: Position, reads: Sequence[Array | Storage]
) -> Iterator[list[Expr]]:
    """`positions`, in which an axis that numbers the true elements of a mask is a pass over that mask."""
    known, position = _current(), list(at)
    if all(isinstance(each, Compacted) and each.is_current for each in reads):
        known += [each.mask for each in reads if isinstance(each, Compacted)]
    with contextlib.ExitStack() as loops:
        for axis in order:
            if counted := [each for each in known if each.count.same(shape[axis])]:
                position[axis] = loops.enter_context(counted[0].visit(only_reading=True))
            else:
                position = loops.enter_context(positions(shape, [axis], position))
        yield position
