"""Loops in blocks, for searches. Each block is tested in vectors, and the search stops between blocks."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TypeAlias

from docc._core import Expr
from docc._staging.trace import state

Test: TypeAlias = Callable[[Expr], Expr]
"""A condition on the element at a subscript."""

_SHORTEST, _LONGEST = 32, 4096
_SEARCHED_ONE_BY_ONE = 32


@contextlib.contextmanager
def scope() -> Iterator[Callable[[], None]]:
    """Gives a function that jumps to the end of the block."""
    out = state.builder()
    label = out.new_label()
    out.open(True)
    with state.own_pending():
        yield lambda: out.exit(label)
    out.scope(label, out.close())


def count(length: Expr, size: int) -> Expr:
    return (length + (size - 1)) // size


def extent(length: Expr, size: int, block: Expr) -> Expr:
    return state.let(state.minimum(length - block * size, size), "length")


@contextlib.contextmanager
def each(length: Expr, size: int) -> Iterator[tuple[Expr, Expr]]:
    """A loop over the blocks of `range(length)`, which gives the start and the length of each."""
    with state.loop(0, count(length, size), "block") as block:
        yield block * size, extent(length, size, block)


def any_in(test: Test, start: Expr, length: Expr) -> Expr:
    """Whether any element of a block passes. All are tested."""
    found = state.cell("bool", "found", False)
    with state.loop(0, length) as k:
        state.builder().store(found, (), test(start + k), "or")
    return state.let(found.load(), "found")


def on_any(test: Test, length: Expr, jump: Callable[[], None]) -> None:
    """Jumps soon after the first element that passes. The blocks grow, so an early one costs little."""
    done = state.cell("index", "done", 0)
    with scope() as end, state.repeat():
        start = state.let(done.load(), "start")
        with state.when(start >= length):
            end()
        size = state.let(state.minimum(state.minimum(start + _SHORTEST, _LONGEST), length - start), "length")
        with state.when(any_in(test, start, size)):
            jump()
        state.builder().store(done, (), start + size)


def first(test: Test, start: Expr, length: Expr) -> Expr:
    """The subscript of the first element from `start` on that passes, or `start` if none of `length` does."""
    place = state.cell("index", "place", start)
    with (
        scope() as end,
        each(length, _SEARCHED_ONE_BY_ONE) as (offset, size),
        state.when(any_in(test, start + offset, size)),
        state.loop(0, size) as k,
        state.when(test(start + offset + k)),
    ):
        state.builder().store(place, (), start + offset + k)
        end()
    return state.let(place.load(), "place")
