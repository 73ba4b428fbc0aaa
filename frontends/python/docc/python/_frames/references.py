"""What the interpreter knows of the lists, dicts, sets and objects that exist in compiled code's own heap.

A list or an object starts out as a compile-time one, which costs nothing. When that turns out not to do, the
function is traced again, with one on the heap from the same place in the source. `_heap` implements them.
"""

import ast
import contextlib
import copy
from collections.abc import Hashable, Iterable
from typing import Any, NoReturn, Protocol

from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.trace import state, values
from docc._staging.trace.scalar import PY_INT, Scalar
from docc.python._frames.frame import active_session

HEAP = object()
"""As the origin of a `ChangedAtRunTimeError`, it asks only that the next trace have a heap."""


class NotOnHeapError(values.ChangedAtRunTimeError):
    """Only another trace can help: one with Python's own lists and dicts."""

    def __init__(self, problem: str, remedy: str) -> None:
        UnsupportedError.__init__(self, problem, remedy)
        self.origin = None


class Reference(values.Dynamic):
    """Its methods are Python's operations on it. Those that a subclass leaves out are refused."""

    def __init__(self, kind: type, family: Any, address: Expr) -> None:
        self.kind = kind
        self._family = family
        self.description = f"a run-time {kind.__name__}"
        self._point_at(address)

    def _point_at(self, address: Expr) -> None:
        self.address = address
        active_session().heap.addresses.append(address)

    @property
    def family(self) -> Any:
        """All that it may meet in a variable or in an item. They have one layout."""
        return self._family.current()

    def predates(self, stamp: int) -> bool:
        return values.predates(Scalar(PY_INT, self.address), stamp)

    def taken_apart(self) -> values.Structure:
        def rebuild(address: Scalar) -> Reference:
            twin = copy.copy(self)
            twin._point_at(address.real)
            return twin

        return values.Structure(
            self.family.key,
            [Scalar(PY_INT, self.address)],
            rebuild,
            meet=lambda other: self.family.merge(other.family),
        )

    def refuse(self, what: str) -> NoReturn:
        raise NotOnHeapError(f"{what} is not compiled for {self.description}.", "Use a NumPy array.")

    def attribute(self, name: str) -> Any:
        self.refuse(f"The attribute '{name}'")

    def has_attribute(self, name: str) -> bool:
        return hasattr(self.kind, name)

    def set_attribute(self, name: str, value: Any) -> None:
        self.refuse("Assigning to an attribute")

    def item(self, key: Any) -> Any:
        self.refuse("Indexing")

    def set_item(self, key: Any, value: Any) -> None:
        self.refuse("Assigning to an item")

    def delete_item(self, key: Any) -> None:
        self.refuse("del")

    def has(self, item: Any) -> Any:
        self.refuse("`in`")

    def len(self) -> Any:
        self.refuse("len")

    def binary(self, kind: type[ast.AST], left: Any, right: Any) -> Any:
        """An operator, of which this is one operand."""
        self.refuse("This operator")

    def in_place(self, kind: type[ast.AST], right: Any) -> Any:
        self.refuse("This operator")

    def packed(self) -> Any:
        """As `Packer` takes it: a copy, with all that it refers to."""
        return active_session().heap.packed(self)


class Heap(Protocol):
    def new(self, kind: Any, origin: Hashable, items: Any = ()) -> Reference: ...
    def construct(self, kind: type, initialize: Any) -> Any: ...


class _NeedsHeap(values.Dynamic):
    origin = HEAP

    def __init__(self, description: str) -> None:
        self.description = description


def active_heap(what: str) -> Heap:
    """`what` names that which needs it, for the case that this function cannot have one."""
    session = active_session()
    if session.heap is not None:
        heap: Heap = session.heap
        return heap
    if session.may_have_heap:
        raise values.ChangedAtRunTimeError(_NeedsHeap(what))
    raise UnsupportedError(f"{what} is not compiled here.", "Use a NumPy array.")


def can_move_to_heap(value: Any) -> bool:
    """Whether this is a compile-time list, dict or object that the next trace can make on the heap."""
    has_origin = isinstance(value, values.Dynamic) and getattr(value, "origin", None) is not None
    return has_origin and active_session().may_have_heap


def origin_here(place: Any) -> Hashable:
    """Tells apart the places in the source, and in the inlined calls, at which a container is made."""
    session = active_session()
    return (place, session.node, state.active().stack, tuple(session.calls))


def may_collect() -> contextlib.AbstractContextManager[None]:
    """For the body of a run-time loop. If that makes objects, it starts by freeing the dead ones."""
    heap = active_session().heap
    return contextlib.nullcontext() if heap is None else heap.safe_point()  # type: ignore[no-any-return]


def found_in(parts: Iterable[Any]) -> list[Reference]:
    """Those that the values are, may be, or hold at compile time."""
    found: list[Reference] = []
    for part in (each for value in parts for each in values.alternatives(value)):
        if isinstance(part, Reference):
            found.append(part)
        else:
            found += found_in(
                getattr(values.structure(part) or part, "parts", ()) if _is_compound(part) else ()
            )
    return found


def _is_compound(value: Any) -> bool:
    return isinstance(value, tuple | values.Dynamic)
