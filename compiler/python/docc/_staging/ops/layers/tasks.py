"""Work that an operation cuts into tasks itself, and whose results it hands over one by one."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from docc._core import Expr
from docc._staging.trace import state
from docc._staging.trace.array import ZERO, Position, is_one
from docc._staging.trace.scalar import Scalar

Emit: TypeAlias = Callable[[Position, Scalar], None]

# In multiply-adds. With less, waking the threads costs more than they save.
_MIN_SHARED_WORK = 200_000


class Span(NamedTuple):
    first: Expr
    length: Expr
    most: Expr
    """The length of the longest span, for which buffers are made."""


def typical(size: Expr) -> int:
    """The size in the call that is being compiled. It may steer speed, but never a result."""
    return int(state.builder().example(size))


def ceil_div(a: Expr, b: Expr | int) -> Expr:
    return (a + (b - 1)) // b


def span(number: Expr, size: Expr, total: Expr) -> Span:
    """One of the pieces of `size` into which `total` is cut."""
    first = state.let(number * size, "first")
    even = (total % size).constant == 0
    return Span(first, size if even else state.let(state.minimum(size, total - first), "n"), size)


def unravel(flat: Expr, extents: Sequence[Expr]) -> list[Expr]:
    """The position that is number `flat` in C order."""
    position = [ZERO] * len(extents)
    moving = [axis for axis, extent in enumerate(extents) if not is_one(extent)]
    for axis in reversed(moving):
        position[axis] = state.let(flat if axis == moving[0] else flat % extents[axis], "at")
        flat = flat // extents[axis]
    return position


def ravel(position: Position, extents: Sequence[Expr]) -> Expr:
    flat = ZERO
    for at, extent in zip(position, extents, strict=True):
        flat = flat * extent + at
    return flat


@contextlib.contextmanager
def tasks(counts: Sequence[Expr], work: Expr) -> Iterator[list[Expr]]:
    """Loops over a grid of independent tasks, which together do `work` multiply-adds."""
    total = state.product(counts)
    if is_one(total):
        yield [ZERO] * len(counts)
        return
    shared = work.constant is None or work.constant >= _MIN_SHARED_WORK
    with state.loop(0, total, "task", tasks=shared) as number:
        yield unravel(number, counts)
