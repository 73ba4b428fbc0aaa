"""What the interpreter knows of the lists, dicts, sets and objects that exist in compiled code's own heap.

A list or an object starts out as a compile-time one, which costs nothing. When that turns out not to do, the
function is traced again, with one on the heap from the same place in the source. `_heap` implements them.
"""

import ast
import collections
import contextlib
import types
from collections.abc import Callable, Hashable
from typing import Any, NoReturn, Protocol

from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.trace import classes, state, values
from docc._staging.trace.choice import same_constant
from docc._staging.trace.inputs import MAX_ITEMS
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import PY_INT, Scalar
from docc.python._frames.frame import Frame, active_session
from docc.python._frames.size import FEW_ITEMS

FROM_OUTSIDE = "has members that are copies of the caller's"
"""A flag of a family."""
CELL_CONTENTS = "cell_contents"
CONTAINERS = (list, tuple, bytes, dict, set, collections.deque, collections.defaultdict, collections.Counter)
_FACTORIES = (bool, int, float, complex, list, dict, set)


class NewInputsError(Exception):
    """The next trace must not depend on what this one has read from outside."""


class NotOnHeapError(values.ChangedAtRunTimeError):
    """The heap cannot do this, and no other lowering may be tried in its place."""

    def __init__(self, problem: str, remedy: str) -> None:
        UnsupportedError.__init__(self, problem, remedy)
        self.origin = None


class Reference(values.Dynamic):
    """Its methods are Python's operations on it. Those that a subclass leaves out are refused."""

    is_object = False
    """Whether its class is one of the user's, rather than a container."""

    def __init__(self, kind: type, family: Any, address: Expr) -> None:
        self.kind = kind
        self._family = family
        self.description = f"a run-time {kind.__name__}"
        self.address = address
        active_session().heap.addresses.append(address)

    def at(self, address: Expr) -> "Reference":
        """Another of its family."""
        return type(self)(self.kind, self._family, address)

    @property
    def family(self) -> Any:
        """All that it may meet in a variable or in an item. They have one layout."""
        return self._family.current()

    @property
    def is_from_outside(self) -> bool:
        """Whether it may be a copy of something of the caller's."""
        return FROM_OUTSIDE in self.family.flags

    def predates(self, stamp: int) -> bool:
        return values.predates(Scalar(PY_INT, self.address), stamp)

    def taken_apart(self) -> values.Structure:
        return values.Structure(
            self.family.key,
            [Scalar(PY_INT, self.address)],
            lambda address: self.at(address.real),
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

    def stored(self, name: str) -> Any:
        """An object's own attribute, or UNBOUND."""
        raise NotImplementedError

    def assign(self, name: str, value: Any) -> None:
        raise NotImplementedError

    def for_host(self) -> Any:
        """A copy that a library's function can be given."""
        self.refuse("A call of a library's function")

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
        if left is None or right is None:
            if kind in (ast.Eq, ast.NotEq):
                return kind is ast.NotEq
            if not self.is_object and not (self.kind is str and kind is ast.Mod):
                state.fail(TypeError, f"unsupported operand types: '{self.kind.__name__}' and 'NoneType'")
        self.refuse("This operator")

    def in_place(self, kind: type[ast.AST], right: Any) -> Any:
        self.refuse("This operator")

    def packed(self) -> Any:
        """As `Packer` takes it: a copy, with all that it refers to."""
        return active_session().heap.packed(self)


class Heap(Protocol):
    def new(self, kind: Any, origin: Hashable, items: Any = ()) -> Reference: ...
    def construct(self, kind: type, initialize: Any) -> Any: ...

    def assign_outside(self, parent: Any, name: str, value: Any) -> None: ...


def active_heap(what: str) -> Heap:
    heap: Heap = active_session().require_heap(what)
    return heap


def can_be_copied(kind: type) -> bool:
    """Whether an object of this class that comes from outside can be copied to the heap."""
    return kind in CONTAINERS or kind is types.CellType or classes.why_not_plain(kind) is None


def can_move_to_heap(value: Any) -> bool:
    """Whether the next trace can put this on the heap: a compile-time value, or one from outside."""
    if not isinstance(value, values.Dynamic) or getattr(value, "origin", None) is None:
        return False
    return active_session().may_have_heap and (type(value) is not Input or can_be_copied(type(value.example)))


def prefer_heap(value: Any) -> None:
    """For an operation that needs the value to be on the heap. It returns if the value cannot move there."""
    if can_move_to_heap(value):
        raise values.ChangedAtRunTimeError(value)


class OptionalCopyError(values.ChangedAtRunTimeError):
    """The function compiles without this copy too, though more slowly and for one length."""


def _weight(example: Any, depth: int = 0) -> int:
    """How many items nested lists have, if all are as long as the first. Arrays are best left as inputs."""
    if type(example) not in CONTAINERS or not example or depth > FEW_ITEMS:
        return 0 if hasattr(example, "__array_interface__") and hasattr(example, "__len__") else 1
    first = next(iter(example.values() if isinstance(example, dict) else example))
    return len(example) * _weight(first, depth + 1)


def prefer_heap_if_long(value: Any) -> None:
    """For a container from outside whose items would otherwise each be an input."""
    prefer_native_string(value)
    if type(value) is not Input or type(value.example) not in CONTAINERS or not can_move_to_heap(value):
        return
    if type(value.example) not in (list, tuple, dict) or len(value.example) > MAX_ITEMS:
        raise values.ChangedAtRunTimeError(value)
    limit = FEW_ITEMS if state.active().speculating else 0
    if active_session().copies_long_lists and _weight(value.example) > limit:
        raise OptionalCopyError(value)


def native_strings() -> Any:
    """`_heap.strings`, if this trace makes strings on the heap; or else None."""
    heap = active_session().heap
    return heap.strings if heap is not None and heap.has_strings else None


def use_native_strings() -> None:
    """It returns if the trace does so already, or cannot."""
    session = active_session()
    if session.may_have_heap and native_strings() is None:
        session.require_heap("A string").has_strings = True
        raise NewInputsError


def prefer_native_string(value: Any) -> None:
    """For an operation on a string that Python would otherwise make from run-time values."""
    if any(getattr(each, "may_be_native", False) for each in values.alternatives(value)):
        use_native_strings()


def as_run_time_string(text: str, *, is_needed: bool = True) -> Any:
    """For a constant whose characters are picked at run time. None if it stays a constant.

    One from outside is copied in each call. Unless that `is_needed`, a short literal stays as it is.
    """
    session = active_session()
    given = session.inputs.input_for(text) if session.copies_long_lists else None
    if not session.may_have_heap or not (is_needed or given or len(text) > FEW_ITEMS):
        return None
    use_native_strings()
    if given is not None and text not in session.heap.choices:
        raise OptionalCopyError(given)
    return native_strings().as_text(text)


def defaultdict_key(factory: Any) -> Hashable:
    """That of the family of such dicts."""
    if not any(factory is each for each in _FACTORIES):
        raise UnsupportedError("This factory of a defaultdict is not compiled.", "Use dict.setdefault.")
    return (collections.defaultdict, factory)


def in_any_order(iterable: Any) -> Any:
    """For a consumer to which the order does not matter. It may then be given a set."""
    prefer_heap_if_long(iterable)
    return iterable.in_any_order() if hasattr(type(iterable), "in_any_order") else iterable


def origin_here(place: Any) -> Hashable:
    """Tells apart the places in the source, and in the inlined calls, at which a container is made."""
    session = active_session()
    return (place, session.node, state.active().stack, tuple(each.node for each in session.calls))


def trace_loop(frame: Frame, trace: Callable[[], None]) -> None:
    """`trace()`, for a run-time loop. It may be called again, once the loop's invariants are known."""
    heap = frame.session.heap
    trace() if heap is None else heap.invariants.trace_loop(frame, trace)


def may_collect() -> contextlib.AbstractContextManager[None]:
    """For the body of a run-time loop. If that makes objects, it starts by freeing the dead ones."""
    heap = active_session().heap
    return contextlib.nullcontext() if heap is None else heap.safe_point()


def as_array(value: Any, dtype: Any = None) -> Any:
    """`np.asarray` of a run-time list; or else the value."""
    return value.as_array(dtype) if hasattr(value, "as_array") else value


def as_subscript(key: Any) -> Any:
    """An array's subscript, with an array for each run-time list."""
    if type(key) is tuple:
        return tuple(map(as_subscript, key))
    if isinstance(key, Reference) and key.kind in (tuple, bytes):
        key.refuse("Indexing an array")
    return key.as_subscript() if getattr(key, "kind", None) is list else key


def is_same(a: Any, b: Any) -> bool:
    """Whether two traced values are sure to be the same at run time."""
    if a is b:
        return True
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return (a.kind, a.known) == (b.kind, b.known) and all(map(Expr.same, a.carrier, b.carrier))
    if isinstance(a, Reference) and isinstance(b, Reference):
        if a.kind is str:  # To ask a slice for its address would copy it.
            return type(a) is type(b) and is_same(*(tuple(x.taken_apart().parts) for x in (a, b)))
        return a.address.same(b.address) and a.family is b.family
    if isinstance(a, values.Union) and isinstance(b, values.Union):
        return a.tag.same(b.tag) and is_same(a.alternatives, b.alternatives)
    if isinstance(a, tuple) and type(a) is type(b):
        return len(a) == len(b) and all(map(is_same, a, b))
    return same_constant(a, b)
