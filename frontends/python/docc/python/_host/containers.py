"""Lists and dicts that change in run-time loops and branches.

Each is a real Python object, reached by host calls. A container starts out as a compile-time one; when that
turns out not to do, the function is traced again with a run-time one from the same place in the source.
"""

import copy
import dataclasses
import operator
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from docc._errors import UnsupportedError
from docc._staging.trace import control, state, values
from docc._staging.trace.array import ZERO
from docc._staging.trace.packing import Held
from docc._staging.trace.scalar import PY_BOOL, PY_INT, Scalar, as_scalar, python_int
from docc.python._frames import references, sequences
from docc.python._frames.frame import LimitError, NeedsHeapError, active_session
from docc.python._host import call as host
from docc.python._host import effects, nans, results
from docc.python._host.contents import ANY, KEYS, Contents
from docc.python._host.library import Member
from docc.python._numpy import arguments
from docc.python._numpy.registry import inlined

_TRIAL_LENGTH = 3


class _Change(NamedTuple):
    """In the trace's log: a list or dict may have gained or lost items."""

    container: "RuntimeContainer"
    is_overwrite: bool
    """Whether this only sets the item of a key, which may well be there already."""


def _detached(value: Any) -> Any:
    """A copy that shares no list, dict or array with the value."""
    if isinstance(value, np.ndarray):
        return value.copy()
    if type(value) is dict:
        return {key: _detached(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, Hashable):
        made = copy.copy(value)
        for each in dataclasses.fields(value):
            if hasattr(value, each.name):
                object.__setattr__(made, each.name, _detached(getattr(value, each.name)))
        return made
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_detached, value))
    return [_detached(item) for item in value] if type(value) is list else value


def _wrap(held: Held, contents: Contents) -> "RuntimeContainer":
    return (RuntimeList if type(held.example) is list else RuntimeDict)(held, contents)


class RuntimeContainer(Held):
    METHODS: tuple[str, ...]

    def __init__(self, held: Held, contents: Contents) -> None:
        super().__init__(held.example, held.array)
        self.contents = contents

    def _read(self, place: Hashable, function: Any, *given: Any) -> Any:
        """The item at a place, which `function(*given)` fetches."""
        found = self.contents.type_at(place, _wrap)
        if found is None:
            host.call(function, given, {}, used=False)
            state.fail(AssertionError, "the host call above has raised")
        return host.typed(function, given, found, aliases=state.active().storages)

    def _about_to_write(self) -> None:
        if self.contents.outside:
            refusal = UnsupportedError(
                f"A {self.name} that comes from outside cannot be changed.", "Change a copy, or use an array."
            )
            host.require(
                lambda one, *others: all(one is not x for x in others),
                (self, *self.contents.outside),
                refusal,
            )

    def _about_to_resize(self, *, is_overwrite: bool = False) -> None:
        self._about_to_write()
        state.active().undo.append((_Change(self, is_overwrite), lambda: None))

    def _resize(self, name: str, *args: Any) -> None:
        self._about_to_resize()
        host.call(Member(name), [self, *args], {}, used=False)

    def watch(self) -> sequences.Check:
        """Another value with the same contents may be this very object, which only the run can tell."""
        log, is_list = state.active().undo, isinstance(self, RuntimeList)
        before = python_int(self.length) if is_list else host.typed(list, (self,), results.Opaque([]))
        start, refusal = len(log), sequences.changed_under_loop(type(self.example))

        def check() -> None:
            changes = [
                x for x, _ in log[start:] if isinstance(x, _Change) and x.container.contents is self.contents
            ]
            resizes = [each for each in changes if not each.is_overwrite]
            if any(each.container is self for each in resizes):
                raise refusal
            if is_list and changes:
                host.require(lambda items, length: len(items) == length, (self, before), refusal)
            elif resizes:
                host.require(lambda mapping, keys: list(mapping) == keys, (self, before), refusal)
            elif changes:
                host.require(lambda mapping, keys: len(mapping) == len(keys), (self, before), refusal)

        return check

    def snapshot(self) -> Any:
        return type(self)(host.typed(_detached, (self,), results.Opaque(self.example)), self.contents)

    @property
    def length(self) -> Any:
        return as_scalar(host.typed(len, (self,), results.Number(PY_INT))).real

    def has(self, item: Any) -> Any:
        effects.note_compared(item)
        return host.typed(nans.contains, (self, values.evaluated(item)), results.Number(PY_BOOL))

    def clear(self) -> None:
        self.contents.allow_empty()
        self._resize("clear")

    def copy(self) -> Any:
        return type(self)(host.typed(Member("copy"), (self,), results.Opaque(self.example)), self.contents)


def _sort_by(items: list[Any], keys: list[Any], reverse: bool) -> None:
    if keys and isinstance(keys[0], tuple | list):  # Unlike `<` on numbers, theirs skips identical items.
        nans.check(keys, keys)
    items[:] = [items[k] for k in sorted(range(len(items)), key=keys.__getitem__, reverse=reverse)]


class RuntimeList(RuntimeContainer):
    METHODS = ("append", "extend", "insert", "pop", "clear", "reverse", "copy", "sort")

    def examples(self) -> list[Any]:
        samples = [each.sample for each in self.contents.at(ANY)]
        mixed = [(samples * _TRIAL_LENGTH)[: max(_TRIAL_LENGTH, len(samples))]] if len(samples) > 1 else []
        empty: list[Any] = [[]] if self.contents.may_be_empty or not samples else []
        return [*mixed, *([each] * _TRIAL_LENGTH for each in samples), *empty]

    def append(self, item: Any) -> None:
        self._resize("append", self.contents.add(ANY, item))

    def insert(self, position: Any, item: Any) -> None:
        self._resize("insert", arguments.integer(position), self.contents.add(ANY, item))

    def extend(self, iterable: Any) -> None:
        if isinstance(iterable, values.Union):
            control.switch(iterable.tag, iterable.alternatives, self.extend)
        elif isinstance(iterable, RuntimeList):
            self.contents.include(iterable.contents)
            self._resize("extend", iterable)
        else:
            _extend(self, iterable)

    def joined(self, other: Any, *, in_front: bool) -> "RuntimeList":
        """`self + other`, or `other + self`, for a list that may be a compile-time one."""
        if isinstance(other, RuntimeList):
            self.contents.include(other.contents)
        else:
            other = values.Container([self.contents.add(ANY, item) for item in arguments.items(other) or ()])
        given = (other, self) if in_front else (self, other)
        return RuntimeList(host.typed(operator.add, given, results.Opaque([])), self.contents)

    def repeated(self, count: Any, *, in_place: bool = False) -> "RuntimeList":
        self.contents.allow_empty()
        if in_place:
            self._resize("__imul__", arguments.integer(count))
            return self
        made = host.typed(operator.mul, (self, arguments.integer(count)), results.Opaque([]))
        return RuntimeList(made, self.contents)

    def pop(self, position: Any = -1) -> Any:
        self._about_to_resize()
        self.contents.allow_empty()
        return self._read(ANY, Member("pop"), self, arguments.integer(position))

    def reverse(self) -> None:
        self._about_to_write()
        host.call(Member("reverse"), [self], {}, used=False)

    def sort(self, *, key: Any = None, reverse: Any = False) -> None:
        keys = self if key is None else _keys(self, key)
        self._about_to_write()
        host.call(_sort_by, [self, keys, reverse], {}, used=False)

    def item(self, key: Any) -> Any:
        if not isinstance(key, slice):
            return self._read(ANY, operator.getitem, self, arguments.integer(key))
        self.contents.allow_empty()
        return RuntimeList(host.typed(operator.getitem, (self, key), results.Opaque([])), self.contents)

    def set_item(self, key: Any, item: Any) -> None:
        if isinstance(key, slice):
            raise UnsupportedError("Assigning to a slice of a run-time list is not compiled.", "Use a loop.")
        self._about_to_write()
        given = [self, arguments.integer(key), self.contents.add(ANY, item)]
        host.call(operator.setitem, given, {}, used=False)

    def counted(self) -> sequences.Counted:
        return sequences.Counted(ZERO, self.length, lambda position: self.item(python_int(position)))


def _place(key: Any) -> Hashable:
    return key if values.is_constant(key) else ANY


class RuntimeDict(RuntimeContainer):
    METHODS = ("get", "setdefault", "update", "pop", "clear", "copy")

    def _checked(self, key: Any) -> Any:
        """The key, after a late failure if it has a NaN that the dict may hold as another object."""
        key = values.evaluated(key)
        control.branch(nans.is_in(key), lambda: self.has(key), lambda: False)
        return key

    def item(self, key: Any) -> Any:
        return self._read(_place(key), operator.getitem, self, self._checked(key))

    def set_item(self, key: Any, item: Any) -> None:
        key = self._checked(key)
        self._about_to_resize(is_overwrite=True)
        given = [self, self.contents.add(KEYS, key), self.contents.add(_place(key), item)]
        host.call(operator.setitem, given, {}, used=False)

    def get(self, key: Any, default: Any = None) -> Any:
        return control.branch(self.has(key).real, lambda: self.item(key), lambda: default)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        control.branch(self.has(key).real, lambda: None, lambda: self.set_item(key, default))
        return self.item(key)

    def pop(self, key: Any, default: Any = values.UNBOUND) -> Any:
        if default is not values.UNBOUND:
            return control.branch(self.has(key).real, lambda: self.pop(key), lambda: default)
        self._about_to_resize()
        return self._read(_place(key), Member("pop"), self, self._checked(key))

    def update(self, other: Any = (), /, **named: Any) -> None:
        is_mapping = isinstance(other, RuntimeDict) or isinstance(
            getattr(other, "content", getattr(other, "example", None)), dict
        )
        _update(self, _pairs(other) if is_mapping else other)
        _update(self, tuple(named.items()))

    def counted(self) -> sequences.Counted:
        keys = host.typed(list, (self,), results.Opaque([]))

        def key(position: Any) -> Any:
            return self._read(KEYS, operator.getitem, keys, python_int(position))

        return sequences.Counted(ZERO, self.length, key)

    def as_keywords(self) -> dict[Any, Any]:
        if any(each.place is ANY for each in self.contents.at(ANY)):
            raise UnsupportedError(
                "The keys of this dict are known only at run time.", "Write the keywords out."
            )
        names = list(dict.fromkeys(each.place for each in self.contents.at(ANY)))
        refusal = UnsupportedError(
            "** needs a dict to have all the keys that it is ever given, in the order of the source.",
            "Write the keywords out.",
        )
        host.require(lambda mapping: list(mapping) == names, (self,), refusal)
        return {name: self.item(name) for name in names}


@inlined
def _extend(target: Any, iterable: Any) -> None:
    for item in iterable:
        target.append(item)


@inlined
def _update(target: Any, pairs: Any) -> None:
    for key, item in pairs:
        target[key] = item


@inlined
def _pairs(mapping: Any) -> Any:
    return mapping.items()


@inlined
def _keys(items: Any, key: Any) -> Any:
    keys = []
    for item in items:
        keys.append(key(item))
    return keys


def build(kind: type, place: Any, parts: Any, at_compile_time: Any) -> Any:
    """A new list of the items, or dict of the pairs, that `parts()` gives. `place` is where it is written.

    `at_compile_time` makes a container of what `parts()` gives, unless that has been found not to do.
    """
    origin, known = references.origin_here(place), active_session().runtime_containers
    heap = active_session().heap
    saved, given = heap and state.active().save(), parts()
    if heap is not None and isinstance(given, references.Reference):
        return heap.new(kind, origin, given)
    if origin not in known:
        try:
            made = at_compile_time(given)
        except UnsupportedError as error:
            is_elsewhere = isinstance(error, values.ChangedAtRunTimeError) and error.origin not in (
                None,
                *known,
            )
            if is_elsewhere or isinstance(error, NeedsHeapError):
                raise
            is_outermost = isinstance(error, sequences.TooManyItemsError) and active_session().copies == 1
            if isinstance(error, LimitError) and not is_outermost:
                raise
            if heap is None:
                raise values.ChangedAtRunTimeError(values.Container(kind(), origin)) from None
            known[origin] = None  # Nothing has seen this one yet, so the rest of the trace can stay.
            state.active().restore(saved)
            return heap.new(kind, origin, parts())
        made.origin = origin
        return made
    if heap is not None:
        return heap.new(kind, origin, given)
    contents = known[origin] = (known[origin] or Contents()).current()
    if not (isinstance(given, tuple) and given):
        contents.allow_empty()
    held = host.typed(kind, (), results.Opaque(kind()))
    if kind is list:
        (made := RuntimeList(held, contents)).extend(given)
    else:
        _update(made := RuntimeDict(held, contents), given)
    return made


def new_list(place: Any, parts: Any) -> Any:
    return build(list, place, parts, lambda given: sequences.to_list(given, active_session().inputs))


def known_key(key: Any) -> Any:
    """An index or key of a compile-time list or dict, as a constant of its own type."""
    if isinstance(key, tuple | slice) and (found := values.structure(key)) is not None:
        return found.build(*map(known_key, found.parts))
    known = arguments.constant_of(key, "index or key")
    return key.kind.python_type(known) if isinstance(key, Scalar) else known


def new_dict(place: Any, parts: Any) -> Any:
    def at_compile_time(given: Any) -> values.Container:
        pairs = [
            sequences.known_items(x, active_session().inputs, 2)
            for x in sequences.known_items(given, active_session().inputs)
        ]
        return values.Container({known_key(key): item for key, item in pairs})

    return build(dict, place, parts, at_compile_time)


def make_run_time(origin: Hashable) -> bool:
    """Whether the next trace can do better, now that it knows of this container."""
    known = active_session().runtime_containers
    if origin in known:
        return False
    known.update(dict.fromkeys([*known, origin]))  # What the others hold may now be of another kind.
    return True
