"""Arrays: views of memory, and expressions whose elements have not been stored yet."""

import contextlib
import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

from docc import _core
from docc._core import Expr
from docc._staging.trace import state
from docc._staging.trace.scalar import DType, Scalar, ir_type

Shape: TypeAlias = tuple[Expr, ...]
Position: TypeAlias = Sequence[Expr]
Steps: TypeAlias = tuple[tuple[int, Expr], ...]
"""How an axis moves through storage: by so much along each of these dimensions."""

ZERO = state.index(0)
ONE = state.index(1)


def is_one(extent: Expr) -> bool:
    return bool(extent.constant == 1)


class Storage:
    """An IR buffer. Its last dimension has the shortest stride, and holds the parts of complex numbers."""

    def __init__(
        self,
        name: str,
        type_name: str,
        shape: Sequence[Expr],
        strides: Sequence[Expr] | None = None,
        *,
        aliases: Iterable["Storage"] = (),
        overlaps_itself: bool = False,
    ) -> None:
        self.shape = tuple(shape)
        self.given_strides = tuple(strides or ())
        self.strides = self.given_strides or tuple(state.product(shape[d + 1 :]) for d in range(len(shape)))
        self.overlaps_itself = overlaps_itself
        self.stamp = state.builder().stamp()
        self.is_named = False
        """Whether it has the name of one of the user's variables."""
        self.stores = 0
        """How many statements have been traced that may write this memory."""
        self.aliases = {self, *aliases}
        """All storage that may share memory with this, older or newer."""
        state.active().storages.add(self)
        others = [other for other in self.aliases if other is not self]
        for other in others:
            other.aliases.add(self)
        self.buffer: _core.Buffer = _core.Buffer(
            name, type_name, len(shape), False, overlaps_itself, [other.buffer for other in others]
        )


class Tensor:
    """What arrays and array expressions have in common."""

    dtype: DType
    shape: Shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Expr:
        return state.product(self.shape)

    def element(self, position: Position) -> Scalar:
        """Reads memory when it is evaluated, not now. The position must be in bounds."""
        raise NotImplementedError

    def order(self) -> tuple[int, ...]:
        """The axes that move through memory, from the longest stride to the shortest."""
        raise NotImplementedError

    def use(self) -> list["Array | Storage"]:
        """Announces that the caller will read the elements, and returns the memory that this reads.

        An Array in the list is read at the position that is asked for, and a Storage anywhere.
        """
        raise NotImplementedError

    def materialize(self) -> "Array":
        raise NotImplementedError

    def full_order(self) -> tuple[int, ...]:
        """All axes, in the order in which loops should run over them."""
        return common_order(self.ndim, [self.order()])


class Array(Tensor):
    """Storage seen through an affine map: `origin`, plus each axis's `steps` times its subscript."""

    def __init__(
        self,
        storage: Storage,
        dtype: DType,
        shape: Sequence[Expr],
        origin: Sequence[Expr],
        steps: Sequence[Steps],
        *,
        writable: bool = True,
    ) -> None:
        self.storage = storage
        self.dtype = dtype
        self.shape = tuple(shape)
        self.origin = tuple(origin)
        self.steps = tuple(() if is_one(n) else moves for n, moves in zip(shape, steps, strict=True))
        self.writable = writable
        self.input_index: int | None = None
        """Where this is an argument or a global itself, its number among the inputs."""
        self.may_be_input = False
        self.has_twin = False
        """Whether another traced value may be the same Python object at run time."""
        self.repeats: Array | None = None
        """The array that this is a broadcast of, if only one expression knows of this view."""

    def become(self, other: "Array") -> None:
        """Changes in place. The change is logged under what the array was."""
        before = copy.copy(self)
        state.active().undo.append((before, lambda: vars(self).update(vars(before))))
        vars(self).update(vars(other))

    def view(self, shape: Sequence[Expr], steps: Sequence[Steps], start: Position | None = None) -> "Array":
        """Another view of the same memory, whose first element is this one's at `start`."""
        origin = self.origin if start is None else self.subscripts(start)
        return Array(self.storage, self.dtype, shape, origin, steps, writable=self.writable)

    def subscripts(self, position: Position) -> list[Expr]:
        subscripts = list(self.origin)
        for at, moves in zip(position, self.steps, strict=True):
            for dimension, step in moves:
                subscripts[dimension] = subscripts[dimension] + at * step
        return subscripts

    def _part_subscripts(self, position: Position) -> list[list[Expr]]:
        first = self.subscripts(position)
        return [first, [*first[:-1], ONE]] if self.dtype.kind == "c" else [first]

    def element(self, position: Position) -> Scalar:
        return Scalar(self.dtype, *(self.storage.buffer.load(*at) for at in self._part_subscripts(position)))

    def store(self, position: Position, value: Scalar, reduce: str | None = None) -> None:
        """Writes a value of this dtype, or combines each of its parts with an IR reduction."""
        parts = (value.fixed() if self.dtype.kind == "c" else value).parts
        for storage in self.storage.aliases:
            storage.stores += 1
        for at, part in zip(self._part_subscripts(position), parts, strict=True):
            state.builder().store(self.storage.buffer, at, part, reduce)

    def order(self) -> tuple[int, ...]:
        moving = [axis for axis, moves in enumerate(self.steps) if moves]
        return tuple(sorted(moving, key=lambda axis: min(dimension for dimension, _ in self.steps[axis])))

    def use(self) -> list["Array | Storage"]:
        return [self]

    def materialize(self) -> "Array":
        return self

    @property
    def width(self) -> int:
        """The IR elements in one of this array's. Strides and offsets count those."""
        return 2 if self.dtype.kind == "c" else 1

    @property
    def offset(self) -> Expr:
        return sum((at * stride for at, stride in zip(self.origin, self.storage.strides, strict=True)), ZERO)

    @property
    def strides(self) -> tuple[Expr, ...]:
        strides = self.storage.strides
        return tuple(sum((step * strides[d] for d, step in moves), ZERO) for moves in self.steps)

    @property
    def overlaps_itself(self) -> bool:
        dimensions = [dimension for moves in self.steps for dimension, _ in moves]
        repeats = any(not moves and not is_one(n) for n, moves in zip(self.shape, self.steps, strict=True))
        return self.storage.overlaps_itself or repeats or len(set(dimensions)) < len(dimensions)

    def contiguous(self, order: Sequence[int], unit: Expr | None = None) -> Expr:
        """The condition that these axes, in this order, run through memory without gaps."""
        condition, strides = state.TRUE, self.strides
        expected = state.index(self.width) if unit is None else unit
        for axis in reversed(order):
            if not is_one(self.shape[axis]) and not state.prove(strides[axis].eq(expected)):
                condition &= strides[axis].eq(expected) | self.shape[axis].eq(1)
            expected = expected * self.shape[axis]
        return condition | self.size.eq(0)

    def same_view(self, other: "Array") -> bool:
        def described(array: Array) -> list[Expr]:
            moves = [part for moves in array.steps for d, step in moves for part in (state.index(d), step)]
            return [*array.origin, *(state.index(len(moves)) for moves in array.steps), *moves]

        if self.storage is not other.storage or self.dtype != other.dtype:
            return False
        mine, theirs = described(self), described(other)
        return len(mine) == len(theirs) and all(a.same(b) for a, b in zip(mine, theirs, strict=True))


class Lazy(Tensor):
    """An array expression. It is computed where it is used, or else before anything has a side effect."""

    def __init__(
        self,
        dtype: DType,
        shape: Sequence[Expr],
        compute: Callable[[Position], Scalar],
        reads: Iterable[Array | Storage] = (),
        order: Sequence[int] | None = None,
    ) -> None:
        ir_type(dtype)
        self.dtype = dtype
        self.shape = tuple(shape)
        self._compute = compute
        self._reads = list(reads)
        self._order = tuple(range(self.ndim) if order is None else order)
        self._stored: Array | None = None
        self._pending = state.active().pending
        self._pending.append(self)

    def element(self, position: Position) -> Scalar:
        return self._compute(position) if self._stored is None else self._stored.element(position)

    def same_elements(self, other: "Lazy") -> bool:
        """Whether both have one shape and one formula, so that over the same memory they are equal."""
        if (
            self.dtype != other.dtype
            or self.ndim != other.ndim
            or not all(map(Expr.same, self.shape, other.shape))
        ):
            return False
        trace = state.active()
        saved = trace.save()
        with state.own_pending():
            position = [trace.builder.open_loop("i", ZERO, extent) for extent in self.shape]
            mine, theirs = (each._compute(position).parts for each in (self, other))
        trace.restore(saved)
        return all(map(Expr.same, mine, theirs))

    def order(self) -> tuple[int, ...]:
        return tuple(axis for axis in self._order if not is_one(self.shape[axis]))

    def use(self) -> list[Array | Storage]:
        if self in self._pending:
            self._pending.remove(self)
        return self._reads if self._stored is None else [self._stored]

    def store_in(self, array: Array) -> None:
        fill(array, self._compute)

    def materialize(self, name: str = "t") -> Array:
        if self._stored is not None:
            return self._stored
        self.use()
        array = allocate(self.dtype, self.shape, self.full_order(), name)
        self.store_in(array)
        trace = state.active()
        if trace.pending is self._pending:  # In a nested block, the copy would not outlast that block.
            self._stored = array
            trace.undo.append((self, lambda: setattr(self, "_stored", None)))
        return array


def common_order(ndim: int, orders: Sequence[Sequence[int]]) -> tuple[int, ...]:
    """The order of axes that the operands agree on, and C order where they do not."""
    result: list[int] = []
    for axis in reversed(range(ndim)):
        place = 0
        for k, other in enumerate(result):
            votes = {order.index(other) < order.index(axis) for order in orders if {axis, other} <= {*order}}
            if False in votes:
                break
            if votes:
                place = k + 1
        result.insert(place, axis)
    return tuple(result)


def layout(
    name: str,
    dtype: DType,
    shape: Sequence[Expr],
    order: Sequence[int],
    strides: Sequence[Expr] | None = None,
    *,
    aliases: Iterable[Storage] = (),
    overlaps_itself: bool = False,
) -> Array:
    """An array over new storage, which the caller must declare. Without `strides` it is dense in `order`."""
    axes = [axis for axis in order if not is_one(shape[axis])]
    parts = [state.index(2)] if dtype.kind == "c" else [] if axes else [ONE]
    storage = Storage(
        name,
        ir_type(dtype),
        [*(shape[axis] for axis in axes), *parts],
        None if strides is None else [*(strides[axis] for axis in axes), *(ONE for _ in parts)],
        aliases=aliases,
        overlaps_itself=overlaps_itself,
    )
    steps = [((axes.index(axis), ONE),) if axis in axes else () for axis in range(len(shape))]
    return Array(storage, dtype, shape, [ZERO] * len(storage.shape), steps)


def allocate(
    dtype: DType, shape: Sequence[Expr], order: Sequence[int] | None = None, name: str = "t"
) -> Array:
    """A new uninitialized array. No extent may be negative."""
    array = layout(name, dtype, shape, range(len(shape)) if order is None else order)
    state.builder().alloc(array.storage.buffer, array.storage.shape)
    return array


def declare_view(array: Array, base: _core.Buffer, offset: Expr | int) -> None:
    storage = array.storage
    state.builder().view(storage.buffer, base, offset, storage.shape, storage.given_strides)


@contextlib.contextmanager
def positions(
    shape: Sequence[Expr], order: Iterable[int], at: Position | None = None
) -> Iterator[list[Expr]]:
    """Loops over the axes in `order`. The other subscripts are those of `at`, or zero."""
    position = list(at) if at is not None else [ZERO] * len(shape)
    with contextlib.ExitStack() as loops:
        for axis in order:
            if not is_one(shape[axis]):
                position[axis] = loops.enter_context(state.loop(0, shape[axis], "ijkl"[axis % 4]))
        yield position


def fill(array: Array, compute: Callable[[Position], Scalar]) -> None:
    """Stores each element in turn, with no regard for what `compute` reads."""
    with positions(array.shape, array.full_order()) as position:
        array.store(position, compute(position))
