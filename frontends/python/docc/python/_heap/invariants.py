"""Takes the arrays that are attributes of an object from the heap once, before a loop that assigns none anew.

In `self.u[i, j]`, making a view of `self.u` would cost far more than reading its element. The passes cannot
hoist that, as it declares a buffer. So a loop in which it happens is traced again, after the views.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from docc._core import Expr
from docc._staging.trace import state
from docc._staging.trace.array import Array
from docc.python._frames.frame import Frame
from docc.python._heap.forms import Family


class _Attribute(NamedTuple):
    family: Family
    name: str
    address: Expr
    load: Callable[[], Array]

    def is_same(self, other: "_Attribute") -> bool:
        return (self.family, self.name) == (other.family, other.name) and self.address.same(other.address)


class _Loop:
    def __init__(self) -> None:
        self.stamp = state.builder().stamp()
        self.read: list[_Attribute] = []
        """Of the objects that are the same in all iterations."""
        self.assigned: set[tuple[Family, str]] = set()
        self.calls_function = False
        self.hoisted: list[tuple[_Attribute, Array]] = []


class Invariants:
    def __init__(self) -> None:
        self._open: list[_Loop] = []

    def read(self, family: Family, name: str, address: Expr, load: Callable[[], Array]) -> Array:
        """`load` must also work for address zero, as the loop may test for None first."""
        attribute = _Attribute(family, name, address, load)
        for loop in self._open:
            for known, array in loop.hoisted:
                if known.is_same(attribute):
                    return array
            if state.builder().predates(address, loop.stamp) and not any(map(attribute.is_same, loop.read)):
                loop.read.append(attribute)
        return load()

    def note_assigned(self, family: Family, name: str) -> None:
        for loop in self._open:
            loop.assigned.add((family, name))

    def note_call(self) -> None:
        """Of a recursive function, which may assign anything."""
        for loop in self._open:
            loop.calls_function = True

    @contextlib.contextmanager
    def _inside(self, loop: _Loop) -> Iterator[None]:
        self._open.append(loop)
        try:
            yield
        finally:
            self._open.pop()

    def trace_loop(self, frame: Frame, trace: Callable[[], None]) -> None:
        saved, variables, loop, ending = state.active().save(), dict(frame.variables), _Loop(), None
        try:
            with self._inside(loop):
                trace()
        except state.Unreachable as error:
            ending = error
        invariant = [each for each in loop.read if (each.family, each.name) not in loop.assigned]
        if not invariant or loop.calls_function or frame.session.heap.is_stale:
            if ending is not None:
                raise ending
            return
        state.active().restore(saved)
        frame.variables = variables
        loop.hoisted = [(each, self.read(*each)) for each in invariant]
        with self._inside(loop):
            trace()
