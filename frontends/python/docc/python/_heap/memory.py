"""The heap of one trace, as the IR sees it.

An address is a count of words. Each field is a 2-d view over address zero, whose row is the address of a
block and whose column is an item's position. So the passes take a list for a row of a matrix, and know that
different fields never overlap.

GPU kernels cannot reach the heap, and a capture cannot save it. So for those, each load and store of a field
is an opaque call of the runtime instead, which keeps it on the host and out of what is saved.
"""

import collections
import contextlib
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from docc import _core
from docc._core import Buffer, Expr
from docc._staging.trace import state
from docc.python._frames.frame import active_session

_PER_WORD = {"index": 1, "i64": 1, "f64": 1, "u32": 2}


class Shape(NamedTuple):
    """Of an item, as in compiler/runtime/collections/collector.h."""

    words: int
    references: int


class _Opened(NamedTuple):
    collector: Expr
    budget: Expr
    extent: Expr
    outside: Expr
    slots: dict[str, Buffer]


class _Remote(NamedTuple):
    """A field that only the runtime touches."""

    type: str
    offset: int
    stride: int

    def _place(self, block: Expr, position: Expr | int) -> list[Expr | int]:
        size = 8 // _PER_WORD[self.type]
        return [block * 8 + (state.index(position) * self.stride + self.offset) * size, size]

    def load(self, block: Expr, position: Expr | int) -> Expr:
        found = state.cell(self.type, "field")
        active().call("load_field", self._place(block, position), (), (), [found])
        return found.load()

    def store(self, block: Expr, position: Expr | int, value: Expr) -> None:
        active().call("store_field", [*self._place(block, position), value], ())

    @property
    def name(self) -> str:
        return "field"


Field = Buffer | _Remote


class Memory:
    def __init__(self, *, is_remote: bool) -> None:
        self.is_remote = is_remote
        self._start, self._prologue = state.builder().mark(), state.builder().mark()
        self._opened: _Opened | None = None
        self._views: dict[Hashable, Buffer] = {}
        self.blocks_made = 0
        self.uses: collections.Counter[object] = collections.Counter()
        """How often each owner's fields have been asked for."""
        self.constants: dict[str, Any] = {}
        """The strings that are made when the function starts."""
        self.addresses: list[Expr] = []
        """Of all references so far. Those that are in scope are the collector's roots."""

    def _open(self) -> _Opened:
        if self._opened is None:
            with state.reopened(self._start):
                cells = [state.cell("index", name) for name in _Opened._fields[:-1]]
                slots = {name: Buffer("heap", name, slot=True) for name in _PER_WORD}
                for slot in slots.values():
                    state.builder().alloc(slot, ())
                state.builder().call_external("open_heap", (), (), (), cells, True)
                collector, budget, extent, outside = (state.let(cell.load(), cell.name) for cell in cells)
            self._opened = _Opened(collector, budget, extent, outside, slots)
        return self._opened

    def field(self, owner: object, name: str, type_name: str, offset: int, stride: int) -> Field:
        """The view of one field of the owner's blocks. The offset and the stride count its own elements."""
        key, opened = (owner, type_name, offset, stride, name), self._open()
        self.uses[owner] += 1
        if self.is_remote:
            return _Remote(type_name, offset, stride)
        if key not in self._views:
            view = self._views[key] = Buffer(name, type_name, 2, address=offset * 8 // _PER_WORD[type_name])
            strides = [state.index(_PER_WORD[type_name]), state.index(stride)]
            with state.reopened(self._start):
                state.builder().view(view, opened.slots[type_name], offset, [opened.extent] * 2, strides)
        return self._views[key]

    def whole(self, type_name: str) -> Buffer:
        """A slot that is never bound, and so refers to address zero."""
        return self._open().slots[type_name]

    def _budget(self) -> Field:
        return self.field(None, "budget", "index", 0, 1)

    def call(
        self,
        name: str,
        values: Sequence[Expr | int],
        writes: Sequence[Field],
        reads: Sequence[Field] = (),
        results: Sequence[Buffer] = (),
        *,
        is_opaque: bool = False,
    ) -> None:
        """One of compiler/runtime/collections/externals.cc. Each counts as writing the collector."""
        given = [self._open().collector, *values]
        read, written = (
            [x for x in each if isinstance(x, Buffer)] for each in (reads, [self._budget(), *writes])
        )
        state.builder().call_external(name, given, read, written, results, is_opaque or self.is_remote)

    def outside(self, place: int) -> Expr:
        """An address from the record that HeapObjects::CopyIn makes."""
        field, opened = self.field(None, "outside", "index", 0, 1), self._open()
        with state.reopened(self._start):
            return load(field, opened.outside, place)

    @contextlib.contextmanager
    def at_start(self) -> Iterator[None]:
        """For statements that must run before all of the function's own."""
        trace, session = state.active(), active_session()
        changes, before = len(trace.undo), (session.loop, session.suspended, trace.loop_depth)
        session.loop, session.suspended, trace.loop_depth = None, [], 0
        try:
            with state.reopened(self._prologue), state.own_pending(), state.handled_by(()):
                yield
        finally:
            session.loop, session.suspended, trace.loop_depth = before
        del trace.undo[changes:]  # They stay when the code that asked for them is taken back.

    def allocating(
        self, name: str, values: Sequence[Expr | int], made: Buffer, reads: Sequence[Buffer] = ()
    ) -> None:
        self.blocks_made += 1
        self.call(name, values, (), reads, [made])

    def allocate(self, shape: Shape | None = None) -> Expr:
        """A record of this shape, or else an empty container."""
        made = state.cell("index", "made")
        self.allocating(*(("new_record", [0, *shape]) if shape else ("new_container", [])), made)
        return state.let(made.load(), "address")

    def spend(self, words: Expr) -> None:
        """Brings the next collection nearer, for memory that the collector cannot measure."""
        budget, address = self._budget(), self._open().budget
        store(budget, address, 0, load(budget, address) - words)

    def _roots(self) -> list[Expr]:
        for frame in active_session().suspended:  # Its variables are only in its loop's phis.
            frame.now()
        return state.builder().in_scope(self.addresses)

    @contextlib.contextmanager
    def safe_point(self) -> Iterator[None]:
        out, roots = state.builder(), self._roots()
        start, made = out.mark(), self.blocks_made
        yield
        if self.blocks_made == made:
            return
        opened, budget = self._open(), self._budget()
        with state.reopened(start), state.when(budget.load(opened.budget, 0) < 0):
            self.call("collect", [len(roots), *roots], (), is_opaque=True)

    @contextlib.contextmanager
    def holding_roots(self) -> Iterator[None]:
        """For a call of a function that may collect garbage."""
        self.blocks_made += 1
        if roots := self._roots():
            self.call("hold", [len(roots), *roots], ())
        yield
        if roots:
            self.call("drop", [len(roots)], ())


def active() -> Memory:
    found: Memory = active_session().heap.memory
    return found


def load(field: Field, block: Expr, position: Expr | int = 0) -> Expr:
    """Integers come as `index`."""
    value = field.load(block, position)
    return state.let(value if field.type == "f64" else _core.cast("index", value), field.name)


def store(field: Field, block: Expr, position: Expr | int, value: Expr | int) -> None:
    value = value if isinstance(value, Expr) else state.index(value)
    if isinstance(field, _Remote):
        field.store(block, position, _core.cast(field.type, value))
    else:
        state.builder().store(field, [block, position], _core.cast(field.type, value))
