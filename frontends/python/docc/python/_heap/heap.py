"""What the traces of one function have found out about its containers and objects."""

import collections
import contextlib
import functools
from collections.abc import Callable, Hashable
from typing import Any

from docc import _core
from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.trace import state, values
from docc._staging.trace.packing import Computed, Recipe, Shared
from docc._staging.trace.scalar import python_int
from docc._staging.trace.values import UNBOUND, Instance
from docc.python._frames import references
from docc.python._frames.references import Reference
from docc.python._heap import lists, tables
from docc.python._heap.forms import Family, Layout
from docc.python._heap.memory import Memory
from docc.python._heap.records import Record
from docc.python._host import effects

_CONTAINERS: dict[type, Any] = {
    list: lists.List,
    collections.deque: lists.Deque,
    dict: tables.Dict,
    collections.defaultdict: tables.Dict,
    set: tables.Set,
}


def _class_of(key: Any) -> type:
    """A family's key is a class, or that of defaultdicts with the factory."""
    kind: type = key[0] if isinstance(key, tuple) else key
    return kind


def _wrap(family: Family, address: Expr) -> Reference:
    kind = _class_of(family.key)
    made: Reference = _CONTAINERS.get(kind, Record)(kind, family, address)
    return made


class Heap:
    def __init__(self) -> None:
        self._families: dict[Hashable, Family] = {}
        self._promotions: collections.Counter[type] = collections.Counter()
        """After one, a class's objects move to the heap when `__init__` ends. After two, they start there."""

    def begin(self) -> None:
        """Notes the start of a trace."""
        self.memory, self.is_stale = Memory(), False
        self.relies_on_starting_over = False
        self.addresses = self.memory.addresses
        self._made = Shared(("call", dict, ()))

    def finish(self, result: Any) -> None:
        """Refuses a trace that Python's own containers would serve better."""
        for each in references.found_in([result]):
            self.packed(each)
        if self.relies_on_starting_over and effects.has_effects(state.active()):
            raise UnsupportedError("A rare case would come too late to start over.", "Return a new array.")

    def promote(self, kind: type) -> bool:
        """Whether the next trace can do better with the objects of this class."""
        self._promotions[kind] += 1
        return self._promotions[kind] <= 2

    def safe_point(self) -> contextlib.AbstractContextManager[None]:
        return self.memory.safe_point()

    def _family(self, key: Any, origin: Hashable) -> Family:
        return self._families.setdefault((key, origin), Family(key, _wrap)).current()

    def new(self, kind: Any, origin: Hashable, items: Any = ()) -> Reference:
        state.flush()
        made: Any = _wrap(self._family(kind, origin), self.memory.allocate())
        if isinstance(made, tables.Table):
            made.start()
        made.fill(items)
        return made  # type: ignore[no-any-return]

    def construct(self, kind: type, initialize: Callable[[Any], None]) -> Any:
        """An object, or None if those of this class are compile-time ones."""
        if not self._promotions[kind]:
            return None
        family = self._family(kind, None)
        if self._promotions[kind] > 1:
            initialize(made := Record.holding(kind, family, {}))
            return made
        # Made this way, it has all its attributes from the first, and none needs a tag to say so.
        draft = Instance(kind, {}, is_open=True, origin=kind)
        initialize(draft)
        if not draft.is_open:  # It has been copied.
            raise values.ChangedAtRunTimeError(draft)
        fields = draft.fields
        draft.supersede()
        return Record.holding(kind, family, fields)

    def packed(self, reference: Reference) -> Computed:
        families, constants = [reference.family], []

        def number_of(family: Family) -> int:
            if family not in families:
                families.append(family)
            return families.index(family)

        def given(value: Any) -> Recipe:
            if values.is_constant(value):
                return ("object", value)
            constants.append(value)
            return ("input", len(constants) - 1)

        def describe(family: Family) -> tuple[Any, ...]:
            kind = _class_of(family.key)
            container = _CONTAINERS.get(kind)
            if kind is set and family.flags:
                reference.refuse("Handing such a set to Python")
            names = container.PARTS if container else tuple(family.forms)
            layout = Layout(family, names)
            parts = tuple(
                layout.recipe(family.form(x), number_of, given) for x in names if not container or x != "hash"
            )
            if container is None:
                return (functools.partial(object.__new__, kind), names, 0, ("call", None, parts))
            make = functools.partial(*family.key) if isinstance(family.key, tuple) else kind
            return (
                make,
                container.FILL,
                layout.shape.words,
                ("call", None, parts) if parts[1:] else parts[0],
            )

        described = tuple(map(describe, families))  # The list grows meanwhile.
        given_parts = [
            self._made,
            Shared(("object", described)),
            tuple(constants),
            UNBOUND,
            python_int(reference.address),
            0,
        ]
        return Computed(_core.read_heap, given_parts)
