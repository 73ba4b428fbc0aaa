"""What lists, deques, dicts and sets share: a header, and a block of items that the runtime resizes."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, Self

from docc import _core
from docc._core import Expr
from docc._staging.trace import state, values
from docc._staging.trace.scalar import python_int
from docc.python._frames.frame import Method
from docc.python._frames.references import Reference
from docc.python._heap import forms, memory
from docc.python._heap.layouts import Layout
from docc.python._numpy.registry import takes_unions

_IN_RECURSION = "has members that a recursive function changes"


class Change(NamedTuple):
    """In the trace's log: a container may have changed. None stands for a call of a recursive function."""

    container: "Container | None"
    is_resize: bool = True


def log(change: Change) -> None:
    state.active().undo.append((change, lambda: None))


class Container(Reference):
    PARTS: ClassVar[tuple[str, ...]] = ("item",)
    """The names of the forms of an item."""
    METHODS: ClassVar[tuple[str, ...]]
    is_new = False

    @classmethod
    def make(cls, family: forms.Family, items: Any) -> Self:
        raise NotImplementedError

    @contextlib.contextmanager
    def as_new(self) -> Iterator[Self]:
        """Filling a new one is no change to any other of its family."""
        self.is_new = True
        yield self
        self.is_new = False

    @classmethod
    def _filling(cls, family: forms.Family, address: Expr) -> contextlib.AbstractContextManager[Self]:
        return cls(family.kind, family, address).as_new()

    def note_change(self, *, is_resize: bool = False) -> None:
        if self.is_new:
            return
        self.family.flags[forms.CHANGES] = None
        log(Change(self, is_resize))
        if state.active().in_recursion:  # The log has the callee's body once, and not at each call.
            self.family.note((_IN_RECURSION, is_resize))

    def attribute(self, name: str) -> Any:
        if name in self.METHODS or (self.is_new and name == "append"):
            return Method(takes_unions(getattr(type(self), name)), self, name)
        if not hasattr(self.kind, name):
            state.fail(AttributeError, f"'{self.kind.__name__}' object has no attribute '{name}'")
        return super().attribute(name)

    @property
    def layout(self) -> Layout:
        return Layout(self.family, self.PARTS)

    def _header(self, name: str) -> memory.Field:
        type_name, size = ("index", 8) if name in ("items", "slots") else ("u32", 4)
        return memory.active().field(self.family, name, type_name, _core.container_offsets[name] // size, 1)

    def load(self, name: str) -> Expr:
        """A field of the header."""
        return memory.load(self._header(name), self.address)

    def store(self, name: str, value: Expr | int) -> None:
        memory.store(self._header(name), self.address, 0, value)

    def fields(self) -> list[memory.Field]:
        return [*map(self._header, _core.container_offsets), *self.layout.fields()]

    def call(self, name: str, *operands: Expr | int, reads: list[memory.Field] | None = None) -> None:
        """Has the runtime work on it."""
        self.family.flags[forms.NEEDS_HEAP] = None
        memory.active().call(name, [self.address, *self.layout.shape, *operands], self.fields(), reads or ())

    def admit(self, value: Any, part: str = "item") -> Any:
        """Notes a value that is about to go in, and returns it."""
        value = values.evaluated(value)
        self.family.form(part).admit(value)
        return value

    def read(self, position: Expr, part: str = "item") -> Any:
        return self.layout.read(self.family.form(part), self.load("items"), position)

    def write(self, position: Expr, value: Any, part: str = "item") -> None:
        value = self.admit(value, part)
        self.note_change()
        self.layout.write(self.family.form(part), self.load("items"), position, value)

    def note_resize(self) -> None:
        self.note_change(is_resize=True)
        self.family.flags[forms.NEEDS_HEAP] = None

    def changes(self, *, only_resizes: bool = False) -> Callable[[], list["Container | None"]]:
        """What it returns gives those that may be this one, and have changed since."""
        kinds = (True,) if only_resizes else (True, False)
        entries, start = state.active().undo, len(state.active().undo)

        def concerns(change: Change) -> bool:
            if change.container is None:
                return any((_IN_RECURSION, each) in self.family.flags for each in kinds)
            return change.container.family is self.family and change.is_resize in kinds

        return lambda: [x.container for x, _ in entries[start:] if isinstance(x, Change) and concerns(x)]

    def resizes(self) -> Callable[[], list["Container | None"]]:
        return self.changes(only_resizes=True)

    @property
    def length(self) -> Expr:
        return state.let(state.maximum(self.load("used") - self.load("unused"), 0), "length")

    def len(self) -> Any:
        return python_int(self.length)
