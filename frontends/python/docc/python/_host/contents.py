"""What the run-time lists or dicts from one place in the source may hold."""

import dataclasses
import enum
import itertools
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from docc._errors import UnsupportedError
from docc._sources import Step
from docc._staging.trace import classes, values
from docc._staging.trace.array import Array, Storage
from docc._staging.trace.packing import Held, Input
from docc._staging.trace.phi import MAX_ALTERNATIVES
from docc._staging.trace.scalar import is_supported
from docc.python._frames.frame import active_inputs, active_session
from docc.python._frames.sequences import ArrayList
from docc.python._host import call as host
from docc.python._host import effects, library, results, stand_ins

ANY = object()
"""The place of an item whose index or key is known only at run time."""
KEYS = object()
"""The place of a dict's keys."""


class RetraceError(Exception):
    """Code that has been traced took something for granted that has turned out wrong."""


class Entry(NamedTuple):
    place: Hashable
    type: results.Type
    sample: Any


@dataclasses.dataclass(eq=False)
class _Inner(results.Opaque):
    """A list or dict inside another."""

    source: Any
    """Its Contents; or the traced value, if it is a compile-time one or comes from outside."""
    wrap: Callable[[Held, "Contents"], Any] | None = None

    def identity(self) -> Any:
        if isinstance(self.source, Contents):
            return self.source.current()
        return self.source.position if isinstance(self.source, Input) else self.source.origin

    def contents(self) -> "Contents":
        if isinstance(self.source, Contents):
            return self.source.current()
        if isinstance(self.source, Input):
            return _of_outside(self.source)
        raise values.ChangedAtRunTimeError(self.source)  # It must be the very object, not a copy.

    def declare(self, receiver: results.Receiver) -> results.Reader:
        read, wrap = super().declare(receiver), self.wrap
        assert wrap is not None
        return lambda: wrap(read(), self.contents())


def _type_of(value: Any) -> results.Type:
    if isinstance(value, values.Container | ArrayList):
        return _Inner(type(getattr(value, "content", []))(), value)
    if isinstance(value, Held) and hasattr(value, "contents"):
        return _Inner(type(value.example)(), value.contents)
    if type(value) is Input and type(value.example) in (list, dict):
        return _Inner(type(value.example)(), value)
    if isinstance(value, tuple):
        return results.Parts(type(value), [_type_of(part) for part in value])
    if isinstance(value, values.Instance):
        if "__eq__" not in classes.special_methods(value.kind):
            raise UnsupportedError(
                f"A {value.kind.__name__} compares by identity, which a run-time list or dict would lose.",
                "Make its class a dataclass, or keep its attributes in a tuple.",
            )
        return results.Attributes(
            value.kind, [_type_of(x) for x in value.fields.values()], tuple(value.fields)
        )
    if isinstance(value, enum.Enum) and len(type(value)) <= MAX_ALTERNATIVES:
        return results.Fixed(value)
    if isinstance(value, Input):
        return results.Opaque(host.sample(value))
    overlapping = isinstance(value, Array) and value.overlaps_itself
    return results.type_of(host.sample(value), [], is_new=False, overlapping=overlapping)


def _alike(a: results.Type, b: results.Type, *, same_inner: bool) -> bool:
    if isinstance(a, results.Opaque) and isinstance(b, results.Opaque):
        if same_inner and isinstance(a, _Inner) and isinstance(b, _Inner) and a.identity() != b.identity():
            return False
        return type(a) is type(b) and type(a.example) is type(b.example)
    if isinstance(a, results.Parts) and isinstance(b, results.Parts) and len(a.parts) == len(b.parts):
        pairs = zip(a.parts, b.parts, strict=True)
        same_names = getattr(a, "names", None) == getattr(b, "names", None)
        return a.kind is b.kind and same_names and all(_alike(x, y, same_inner=same_inner) for x, y in pairs)
    return a == b


def _objects(found: results.Type, path: tuple[int, ...] = ()) -> Iterator[tuple[Any, results.Opaque]]:
    """The objects in a type. Those with one key cannot be told apart at run time."""
    if isinstance(found, results.Opaque):
        yield (path, type(found.example)), found
    elif isinstance(found, results.Parts):
        for k, part in zip(getattr(found, "names", itertools.count()), found.parts, strict=False):
            yield from _objects(part, (*path, k))


def _arrays(value: Any, seen: set[int]) -> Iterator[Array]:
    """The arrays in a value, with those in the attributes of the objects from outside that it holds."""
    for each in stand_ins.leaves(value):
        if isinstance(each, Array):
            yield each
        elif type(each) is Input and id(each.example) not in seen and library.is_users(type(each.example)):
            seen.add(id(each.example))
            slots = [name for base in type(each.example).__mro__ for name in getattr(base, "__slots__", ())]
            for name in [*getattr(each.example, "__dict__", ()), *slots]:
                part = getattr(each.example, name, None)
                is_array = type(part) is np.ndarray and is_supported(part.dtype)
                if is_array or isinstance(part, tuple) or library.is_users(type(part)):
                    yield from _arrays(active_inputs().follow(each, Step.ATTRIBUTE, name, name), seen)


def _of_outside(given: Input) -> "Contents":
    known, origin = active_session().runtime_containers, (Input, given.position)
    if known.get(origin) is None:
        made = known[origin] = Contents()
        made.outside.append(given)
        made.may_be_empty = True
        if isinstance(given.example, dict):
            for key, item in active_inputs().mapping(given).items():
                made.add(KEYS, key)
                made.add(key, item)
        else:
            for item in active_inputs().items(given):
                made.add(ANY, item)
    found: Contents = known[origin].current()
    return found


class Contents:
    """It outlasts a trace and only grows. If it grows after code has relied on it, tracing restarts."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._inputs: set[Storage] = set()
        self._relied_on = False
        self._merged_into: Contents | None = None
        self.may_be_empty = False
        self.outside: list[Input] = []
        """The lists and dicts from outside that one with these contents may be."""

    def current(self) -> "Contents":
        return self if self._merged_into is None else self._merged_into.current()

    def _grown(self) -> None:
        if self._relied_on:
            self._relied_on = False
            raise RetraceError

    def allow_empty(self) -> None:
        if not self.may_be_empty:
            self.may_be_empty = True
            self._grown()

    def _enter(self, entries: list[Entry], inputs: set[Storage]) -> bool:
        """Whether anything is new. An input counts, as an item that was read earlier may be a view of it."""
        size = len(self._entries) + len(self._inputs)
        self._inputs |= inputs
        for entry in entries:
            for k, old in enumerate(self._entries):
                if old.place == entry.place and _alike(old.type, entry.type, same_inner=True):
                    self._entries[k] = entry
                    break
            else:
                self._entries.append(entry)
        return len(self._entries) + len(self._inputs) > size

    def add(self, place: Hashable, value: Any) -> Any:
        """Notes a value that is about to go in, and returns it."""
        value = values.evaluated(value)
        if (error := host.refusal([value])) is not None:
            raise UnsupportedError(
                "A function or an iterator cannot be kept in a run-time list or dict.", "Use a tuple."
            ) from error
        values.freeze(value)
        effects.note_compared(value)
        arrays = tuple(_arrays(value, set()))
        host.keep(arrays)
        inputs = {alias for each in arrays for alias in each.storage.aliases if alias.stamp < 0}
        if self._enter(
            [Entry(place, _type_of(x), host.sample(x)) for x in stand_ins.variants(value)], inputs
        ):
            self._grown()
        return value

    def include(self, other: "Contents") -> None:
        """Notes that the items of another list are about to go in."""
        if self._enter(other.at(ANY), other._inputs):
            self._grown()

    def _merge(self, other: "Contents") -> None:
        self._enter(other._entries, other._inputs)
        self.may_be_empty |= other.may_be_empty
        self.outside += other.outside
        other._merged_into = self

    def at(self, place: Hashable) -> list[Entry]:
        """What may be found at a place."""
        self._relied_on = True
        if KEYS is place:
            return [each for each in self._entries if each.place is KEYS]
        return [x for x in self._entries if x.place is not KEYS and (place is ANY or x.place in (place, ANY))]

    def type_at(self, place: Hashable, wrap: Callable[[Held, "Contents"], Any]) -> results.Type | None:
        """That of the item at a place, or None if there is none. `wrap` makes an inner list or dict.

        Inner ones that cannot be told apart get the same contents.
        """
        types = [each.type for each in self.at(place)]
        groups: dict[Hashable, list[results.Opaque]] = {}
        for key, found in (pair for each in types for pair in _objects(each)):
            groups.setdefault(key, []).append(found)
        for group in groups.values():
            inner = [each for each in group if isinstance(each, _Inner)]
            if inner and len(inner) < len(group):
                raise UnsupportedError(
                    "An item of a run-time list or dict is only sometimes a list that a host call has made.",
                    "Copy that list with list().",
                )
            for each in inner:
                each.wrap = wrap
            distinct = list(dict.fromkeys(each.contents() for each in inner))
            for other in distinct[1:]:
                distinct[0]._merge(other)
            if len(distinct) > 1:
                raise RetraceError
        kept = [x for k, x in enumerate(types) if not any(_alike(x, y, same_inner=False) for y in types[:k])]
        return results.one_of(kept) if kept else None
