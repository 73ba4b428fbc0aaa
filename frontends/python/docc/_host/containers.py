"""Lists and dicts that change in run-time loops and branches.

Each is a real Python object, reached by host calls. A container starts out as a compile-time one; when that
turns out not to do, the function is traced again with a run-time one from the same place in the source.
"""

import operator
from collections.abc import Hashable
from typing import Any

from docc._errors import UnsupportedError
from docc._host import call as host
from docc._host import results
from docc._host.contents import ANY, KEYS, Contents
from docc._host.library import Member
from docc._interp import sequences
from docc._interp.frame import active_session
from docc._numpy import arguments
from docc._numpy.registry import inlined
from docc._trace import control, state, values
from docc._trace.array import ZERO
from docc._trace.packing import Held
from docc._trace.scalar import PY_BOOL, PY_INT, as_scalar, python_int

_TRIAL_LENGTH = 3


class RuntimeContainer(Held):
    METHODS: tuple[str, ...]

    def __init__(self, held: Held, contents: Contents) -> None:
        super().__init__(held.example, held.array)
        self.contents = contents
        self._walked_in: Any = None

    def _about_to_change(self) -> None:
        if self._walked_in in state.active().joins:
            raise UnsupportedError(f"A {self.name} changes while a loop runs over it.", "Loop over a copy.")

    def _change(self, name: str, *args: Any) -> None:
        self._about_to_change()
        host.call(Member(name), [self, *args], {}, used=False)

    def _walk(self) -> None:
        self._walked_in = state.active().joins[-1] if state.active().loop_depth else None

    @property
    def length(self) -> Any:
        return as_scalar(host.typed(len, (self,), results.Number(PY_INT))).real

    def has(self, item: Any) -> Any:
        return host.typed(operator.contains, (self, values.evaluated(item)), results.Number(PY_BOOL))

    def clear(self) -> None:
        self.contents.allow_empty()
        self._change("clear")

    def copy(self) -> Any:
        return type(self)(host.typed(Member("copy"), (self,), results.Opaque(self.example)), self.contents)


def _sort_by(items: list[Any], keys: list[Any], reverse: bool) -> None:
    items[:] = [items[k] for k in sorted(range(len(items)), key=keys.__getitem__, reverse=reverse)]


class RuntimeList(RuntimeContainer):
    METHODS = ("append", "extend", "insert", "pop", "clear", "reverse", "copy", "sort")

    def examples(self) -> list[Any]:
        samples = [each.sample for each in self.contents.at(ANY)]
        mixed = [(samples * _TRIAL_LENGTH)[: max(_TRIAL_LENGTH, len(samples))]] if len(samples) > 1 else []
        empty: list[Any] = [[]] if self.contents.may_be_empty or not samples else []
        return [*mixed, *([each] * _TRIAL_LENGTH for each in samples), *empty]

    def append(self, item: Any) -> None:
        self._change("append", self.contents.add(ANY, item))

    def insert(self, position: Any, item: Any) -> None:
        self._change("insert", arguments.integer(position), self.contents.add(ANY, item))

    def extend(self, iterable: Any) -> None:
        _extend(self, self.copy() if iterable is self else iterable)

    def pop(self, position: Any = -1) -> Any:
        self._about_to_change()
        self.contents.allow_empty()
        return self.contents.read(ANY, Member("pop"), self, arguments.integer(position))

    def reverse(self) -> None:
        self._change("reverse")

    def sort(self, *, key: Any = None, reverse: Any = False) -> None:
        keys = self if key is None else _keys(self, key)
        self._about_to_change()
        host.call(_sort_by, [self, keys, reverse], {}, used=False)

    def item(self, key: Any) -> Any:
        if not isinstance(key, slice):
            return self.contents.read(ANY, operator.getitem, self, arguments.integer(key))
        self.contents.allow_empty()
        return RuntimeList(host.typed(operator.getitem, (self, key), results.Opaque([])), self.contents)

    def set_item(self, key: Any, item: Any) -> None:
        if isinstance(key, slice):
            raise UnsupportedError("Assigning to a slice of a run-time list is not compiled.", "Use a loop.")
        given = [self, arguments.integer(key), self.contents.add(ANY, item)]
        host.call(operator.setitem, given, {}, used=False)

    def counted(self) -> sequences.Counted:
        def item(position: Any) -> Any:
            self._walk()
            return self.item(python_int(position))

        return sequences.Counted(ZERO, self.length, item)


def _place(key: Any) -> Hashable:
    return key if values.is_constant(key) else ANY


class RuntimeDict(RuntimeContainer):
    METHODS = ("get", "setdefault", "update", "pop", "clear", "copy", "keys", "values", "items")

    def item(self, key: Any) -> Any:
        return self.contents.read(_place(key), operator.getitem, self, values.evaluated(key))

    def set_item(self, key: Any, item: Any) -> None:
        given = [self, self.contents.add(KEYS, key), self.contents.add(_place(key), item)]
        host.call(operator.setitem, given, {}, used=False)

    def get(self, key: Any, default: Any = None) -> Any:
        return control.branch(self.has(key).real, lambda: self.item(key), lambda: default)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        control.branch(self.has(key).real, lambda: None, lambda: self.set_item(key, default))
        return self.item(key)

    def pop(self, key: Any) -> Any:
        self._about_to_change()
        return self.contents.read(_place(key), Member("pop"), self, values.evaluated(key))

    def update(self, other: Any = (), /, **named: Any) -> None:
        is_mapping = isinstance(other, RuntimeDict) or isinstance(
            getattr(other, "content", getattr(other, "example", None)), dict
        )
        _update(self, _pairs(other) if is_mapping else other)
        _update(self, tuple(named.items()))

    def counted(self) -> sequences.Counted:
        keys = host.typed(list, (self,), results.Opaque([]))

        def key(position: Any) -> Any:
            self._walk()
            return self.contents.read(KEYS, operator.getitem, keys, python_int(position))

        return sequences.Counted(ZERO, self.length, key)

    def as_keywords(self) -> dict[Any, Any]:
        if any(each.place is ANY for each in self.contents.at(ANY)):
            raise UnsupportedError(
                "The keys of this dict are known only at run time.", "Write the keywords out."
            )
        names = list(dict.fromkeys(each.place for each in self.contents.at(ANY)))
        message = "compiled code can use ** only on a dict that has all the keys that it is ever given"
        state.require(self.length.eq(len(names)), NotImplementedError, message)
        return {name: self.item(name) for name in names}

    def keys(self) -> sequences.Iterator:
        return sequences.Iterator(self.counted())

    def values(self) -> sequences.Iterator:
        return sequences.Iterator(sequences.transform(self.counted(), self.item))

    def items(self) -> sequences.Iterator:
        return sequences.Iterator(sequences.transform(self.counted(), lambda key: (key, self.item(key))))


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


def _origin(place: Any) -> Hashable:
    return (place, state.active().stack, tuple(active_session().calls))


def build(kind: type, place: Any, parts: Any, at_compile_time: Any) -> Any:
    """A new list of the items, or dict of the pairs, that `parts()` gives. `place` is where it is written.

    `at_compile_time` makes a container of what `parts()` gives, unless that has been found not to do.
    """
    origin, known = _origin(place), active_session().runtime_containers
    given = parts()
    if origin not in known:
        try:
            made = at_compile_time(given)
        except UnsupportedError as error:
            if isinstance(error, values.ChangedAtRunTimeError) and error.origin not in (None, *known):
                raise
            raise values.ChangedAtRunTimeError(values.Container(kind(), origin)) from None
        made.origin = origin
        return made
    contents = known[origin] = known[origin] or Contents()
    if not (isinstance(given, tuple) and given):
        contents.allow_empty()
    held = host.typed(kind, (), results.Opaque(kind()))
    if kind is list:
        _extend(made := RuntimeList(held, contents), given)
    else:
        _update(made := RuntimeDict(held, contents), given)
    return made


def new_list(place: Any, parts: Any) -> Any:
    return build(list, place, parts, lambda given: sequences.to_list(given, active_session().inputs))


def new_dict(place: Any, parts: Any) -> Any:
    def at_compile_time(given: Any) -> values.Container:
        pairs = [
            sequences.known_items(x, active_session().inputs, 2)
            for x in sequences.known_items(given, active_session().inputs)
        ]
        return values.Container({arguments.constant_of(key, "key"): item for key, item in pairs})

    return build(dict, place, parts, at_compile_time)


def make_run_time(error: values.ChangedAtRunTimeError) -> bool:
    """Whether the next trace can do better, now that it knows of this container."""
    known = active_session().runtime_containers
    if error.origin is None or error.origin in known:
        return False
    known.update(dict.fromkeys([*known, error.origin]))  # What the others hold may now be of another kind.
    return True
