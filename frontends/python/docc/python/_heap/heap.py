"""What the traces of one function have found out about its containers, objects and recursive functions."""

import collections
import contextlib
import types
from collections.abc import Callable, Hashable
from typing import Any

from docc._core import Expr
from docc._errors import NeedsPythonError, UnsupportedError
from docc._staging.trace import state, values
from docc._staging.trace.packing import Input, OnHeap, Packer
from docc._staging.trace.values import Instance
from docc.python._frames import references
from docc.python._frames.frame import active_inputs
from docc.python._frames.references import CELL_CONTENTS, Reference
from docc.python._heap import (
    appends,
    byte_strings,
    fixed_lists,
    forms,
    generator_objects,
    lists,
    records,
    sets,
    string_methods,
    strings,
    tables,
    tuples,
)
from docc.python._heap.arrays import KeptArrays
from docc.python._heap.description import HeapDescription, Numbering
from docc.python._heap.forms import Family
from docc.python._heap.invariants import Invariants
from docc.python._heap.memory import Memory
from docc.python._heap.outside import Choices, Outside
from docc.python._heap.records import Record
from docc.python._heap.recursion import Recursions
from docc.python._interp import handlers

_REMEMBERED_LOOKUPS = 8  # Each new one is compared with these, so they must be few.
_MADE = "has members that compiled code makes"
_CONTAINERS: dict[type, Any] = {
    list: lists.List,
    tuple: tuples.Tuple,
    bytes: byte_strings.Bytes,
    collections.deque: lists.Deque,
    dict: tables.Dict,
    collections.defaultdict: tables.Dict,
    collections.Counter: tables.Counter,
    set: sets.Set,
}


def _wrap(family: Family, address: Expr) -> Reference:
    others = {str: strings.String, types.GeneratorType: generator_objects.Generator}
    wrapper = (_CONTAINERS | others).get(family.kind, Record)
    made: Reference = wrapper(family.kind, family, address)
    return made


class Heap:
    def __init__(self, *, is_remote: bool) -> None:
        self._is_remote = is_remote
        self._promotions: collections.Counter[type] = collections.Counter()
        """After one, a class's objects move to the heap when `__init__` ends. After two, they start there."""
        self.choices = Choices()
        self._changes_outside = False
        self.has_strings = False
        """Whether strings that depend on run-time values are made on the heap, where that can be."""
        self.bytes = byte_strings
        self.strings, self.string_to_int = strings, string_methods.to_int
        self.may_fix_lists, self.trace_in_blocks = not is_remote, appends.trace_in_blocks
        self.start_generator = generator_objects.start
        self.stateful: set[Any] = set()
        """The definitions of the generators that are objects on the heap."""
        self.recursive: set[Any] = set()
        """The definitions of the functions that call themselves."""
        self.forget_types()

    def forget_types(self) -> None:
        """For a trace with new inputs."""
        self._families: dict[Hashable, Family] = {}
        self.outside, self.recursions = Outside(self.choices), Recursions()
        self._arrays: KeptArrays | None = None
        self.fixed: set[Family] = set()
        """The families whose lists are held in arrays."""

    @property
    def arrays(self) -> KeptArrays:
        assert self._arrays is not None
        return self._arrays

    def begin(self) -> None:
        """Notes the start of a trace."""
        self.memory, self.is_stale = Memory(is_remote=self._is_remote), False
        self._arrays = KeptArrays(may_be_any=self._arrays is not None and self._arrays.may_be_any)
        self._numbering = Numbering(_CONTAINERS.get)
        self.addresses, self.invariants = self.memory.addresses, Invariants()
        self.lookups: collections.deque[tables.PastLookup] = collections.deque(maxlen=_REMEMBERED_LOOKUPS)
        self.steppers: dict[Hashable, Any] = {}
        self.handed_over: list[fixed_lists.FixedList] = []
        active_inputs().copies = self.outside
        self.outside.begin()

    def run(self, body: Callable[[], Any]) -> Any:
        """Traces a function's body, so that an exception leaves the caller's objects as Python does."""
        return handlers.failing_in_order(body) if self._changes_outside else body()

    def finish(self, result: Any) -> None:
        """After the function's last statement. It may yet find the trace stale, or refuse it."""
        saved, self.handed_over = state.active().save(), []
        Packer(lambda _: None).pack(result)  # This numbers the families in it.
        state.active().restore(saved)
        self.handed_over = []
        self.outside.finish()
        self.arrays.finish()
        for root in self.outside.roots.values():
            self._numbering.number(root.family.current())
        for number, family in enumerate(self._numbering.families):
            if isinstance(family, Family) and not self.is_stale:
                self._prepare_for_python(family, len(self.outside.roots) + number)
        # Other threads run during a host call, and would work on what has not been copied back yet.
        trace = state.active()
        titles = {k: x.title for k, (x, _) in enumerate(trace.host_sites) if hasattr(x, "title")}
        if self.outside.changes() and trace.on_gpu:
            raise UnsupportedError(
                "GPU code cannot change its caller's lists or objects.", "Return new ones."
            )
        if self.outside.changes() and not self._changes_outside:
            self._changes_outside = self.is_stale = True
        if titles and self._changes_outside:
            trace.stack = trace.host_stacks[min(titles)]
            raise NeedsPythonError(
                f"{titles[min(titles)]} is called by code that changes its caller's lists or objects.",
                "Make that call outside the loops.",
            )
        if not self.is_stale:
            self.choose_fixed_lists()

    def choose_fixed_lists(self) -> None:
        families = [*self._families.values(), *self.recursions.families()]
        chosen = fixed_lists.choose(families) if self.may_fix_lists else set()
        self.is_stale |= chosen != self.fixed
        self.fixed = chosen

    def _prepare_for_python(self, family: Family, place_outside: int) -> None:
        if family.kind is types.GeneratorType:
            raise references.NotOnHeapError("A generator cannot be handed to Python.", "Make a list of it.")
        is_copied = references.FROM_OUTSIDE in family.flags
        if sets.OWN_ORDER in family.flags and family.flags.keys() & {_MADE, forms.CHANGES}:
            raise references.NotOnHeapError(
                "Python would get a set whose items are in another order than its own.", "Sort it."
            )
        for name in family.names_with(records.INITIAL):
            records.store_attribute(family, name)
        if is_copied and issubclass(_CONTAINERS.get(family.kind, Record), tables.Table):
            with self.memory.at_start():
                tables.index_copies(family, self.memory.outside(place_outside))
                self.memory.call("note_start", (), ())

    def describe(self) -> HeapDescription | None:
        """For a finished trace, while it is still active."""
        if not self._numbering.families:
            return None
        return HeapDescription(
            tuple(map(self._numbering.describe, self._numbering.families)),
            tuple(
                (x.position, self._numbering.number(x.family.current())) for x in self.outside.roots.values()
            ),
            tuple(each.position for each in self.outside.apart()),
        )

    def promote(self, kind: type) -> bool:
        """Whether the next trace can do better with the objects of this class."""
        self._promotions[kind] += 1
        return self._promotions[kind] <= 2

    def safe_point(self) -> contextlib.AbstractContextManager[None]:
        return self.memory.safe_point()

    def family(self, key: Any, origin: Hashable) -> Family:
        return self._families.setdefault((key, origin), Family(key, _wrap)).current()

    def new(self, kind: Any, origin: Hashable, items: Any = ()) -> Reference:
        state.flush()
        family = self.family(kind, origin)
        family.flags[_MADE] = None
        if family in self.fixed:
            return fixed_lists.make(family, items)
        made: Reference = _CONTAINERS[family.kind].make(family, items)
        return made

    def new_cell(self, origin: Hashable, value: Any) -> Reference:
        family = self.family(types.CellType, origin)
        family.note((records.ASSIGNED, CELL_CONTENTS))
        family.form(CELL_CONTENTS)
        return Record.holding(family, {CELL_CONTENTS: value})

    def assign_outside(self, parent: Any, name: str, value: Any) -> None:
        """`parent` is a closure's cell, or a module's globals."""
        if (holder := self.outside.holder(parent, name)) is not None:
            holder.assign(CELL_CONTENTS if isinstance(parent, Input) else name, value)
        elif isinstance(parent, Input):
            raise values.ChangedAtRunTimeError(parent)
        else:
            self.choices.globals.add((id(parent), name))
            raise references.NewInputsError

    def construct(self, kind: type, initialize: Callable[[Any], None]) -> Any:
        """An object, or None if those of this class are compile-time ones."""
        if not self._promotions[kind]:
            return None
        family = self.family(kind, None)
        if self._promotions[kind] > 1:
            initialize(made := Record.holding(family, {}))
            return made
        # Made this way, it has all its attributes from the first, and none needs a tag to say so.
        draft = Instance(kind, {}, is_open=True, origin=kind)
        initialize(draft)
        if not draft.is_open:  # It has been copied.
            raise values.ChangedAtRunTimeError(draft)
        fields = draft.fields
        draft.supersede()
        return Record.holding(family, fields)

    def packed(self, reference: Reference) -> OnHeap:
        return OnHeap(reference.address, self._numbering.number(reference.family))
