"""The heap of one trace, as the IR sees it.

An address is a count of words. Each field is a 2-d view over address zero, whose row is the address of a block
and whose column is an item's position. So the passes take a list for a row of a matrix, and know that
different fields never overlap.
"""

import contextlib
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from docc import _core
from docc._core import Buffer, Expr
from docc._errors import CompileError
from docc._staging.trace import state
from docc.python._frames.frame import active_session
from docc.python._host import effects

_PER_WORD = {"index": 1, "f64": 1, "u32": 2}


class Shape(NamedTuple):
    """Of an item, as in compiler/runtime/collections/collector.h."""

    words: int
    references: int


class _Opened(NamedTuple):
    collector: Expr
    budget: Expr
    extent: Expr
    slots: dict[str, Buffer]


class Memory:
    def __init__(self) -> None:
        self._start = state.builder().mark()
        self._opened: _Opened | None = None
        self._views: dict[Hashable, Buffer] = {}
        self._blocks_made = 0
        self.addresses: list[Expr] = []
        """Of all references so far. Those that are in scope are the collector's roots."""

    def _open(self) -> _Opened:
        if self._opened is None:
            with state.reopened(self._start):
                cells = [state.cell("index", name) for name in _Opened._fields[:3]]
                slots = {name: Buffer("heap", name, slot=True) for name in _PER_WORD}
                for slot in slots.values():
                    state.builder().alloc(slot, ())
                state.builder().call_external("open_heap", (), (), (), [*cells, *slots.values()], True)
                collector, budget, extent = (state.let(cell.load(), cell.name) for cell in cells)
            self._opened = _Opened(collector, budget, extent, slots)
        return self._opened

    def field(self, owner: object, name: str, type_name: str, offset: int, stride: int) -> Buffer:
        """The view of one field of the owner's blocks. The offset and the stride count its own elements."""
        key, opened = (owner, type_name, offset, stride, name), self._open()
        if key not in self._views:
            view = self._views[key] = Buffer(name, type_name, 2)
            strides = [state.index(_PER_WORD[type_name]), state.index(stride)]
            with state.reopened(self._start):
                state.builder().view(view, opened.slots[type_name], offset, [opened.extent] * 2, strides)
        return self._views[key]

    def _budget(self) -> Buffer:
        return self.field(None, "budget", "index", 0, 1)

    def call(
        self,
        name: str,
        values: Sequence[Expr | int],
        writes: Sequence[Buffer],
        reads: Sequence[Buffer] = (),
        results: Sequence[Buffer] = (),
    ) -> None:
        """One of compiler/runtime/collections/externals.cc. Each counts as writing the collector."""
        given = [self._open().collector, *values]
        state.builder().call_external(name, given, reads, [self._budget(), *writes], results)

    def allocate(self, shape: Shape | None = None) -> Expr:
        """A record of this shape, or else an empty container."""
        self._blocks_made += 1
        made = state.cell("index", "made")
        self.call(*(("new_record", [0, *shape]) if shape else ("new_container", [])), (), results=[made])
        return state.let(made.load(), "address")

    @contextlib.contextmanager
    def safe_point(self) -> Iterator[None]:
        out = state.builder()
        start, known, made = out.mark(), len(self.addresses), self._blocks_made
        yield
        if self._blocks_made == made:
            return
        roots, opened, budget = out.in_scope(self.addresses[:known]), self._open(), self._budget()
        with state.reopened(start), state.when(budget.load(opened.budget, 0) < 0):
            out.call_external("collect", [opened.collector, len(roots), *roots], (), [budget], (), True)


def require_or_start_over(condition: Expr, problem: str) -> None:
    """For a case that only Python's own containers get right. A function with effects gets those instead."""
    active_session().heap.relies_on_starting_over |= not state.prove(condition)
    effects.require_or_start_over(condition, CompileError, problem)


def load(field: Buffer, block: Expr, position: Expr | int = 0) -> Expr:
    """Integers come as `index`."""
    value = field.load(block, position)
    return state.let(value if field.type == "f64" else _core.cast("index", value), field.name)


def store(field: Buffer, block: Expr, position: Expr | int, value: Expr | int) -> None:
    value = value if isinstance(value, Expr) else state.index(value)
    state.builder().store(field, [block, position], _core.cast(field.type, value))
