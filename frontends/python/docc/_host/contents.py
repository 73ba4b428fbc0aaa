"""What the run-time lists or dicts from one place in the source may hold."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from docc._errors import UnsupportedError
from docc._host import call as host
from docc._host import results, trial
from docc._interp.frame import RetraceError
from docc._interp.sequences import ArrayList
from docc._trace import state, values

ANY = object()
"""The place of an item whose index or key is known only at run time."""
KEYS = object()
"""The place of a dict's keys."""


class Entry(NamedTuple):
    place: Hashable
    type: results.Type
    sample: Any
    inner: Any
    """A list or dict that the item is or holds, as it was traced; or None."""


def _inner(value: Any) -> Any:
    if isinstance(value, tuple):
        return next(filter(None, map(_inner, value)), None)
    return value if isinstance(value, values.Container | ArrayList) or hasattr(value, "contents") else None


def _identity(inner: Any) -> Any:
    return getattr(inner, "contents", None) or getattr(inner, "origin", None)


def _alike(a: results.Type, b: results.Type) -> bool:
    if isinstance(a, results.Opaque) and isinstance(b, results.Opaque):
        return type(a.example) is type(b.example)
    if isinstance(a, results.Parts) and isinstance(b, results.Parts) and len(a.parts) == len(b.parts):
        return a.kind is b.kind and all(map(_alike, a.parts, b.parts))
    return a == b


def _freeze(value: Any) -> None:
    """Python gets a copy of a compile-time list or dict, which then must not change."""
    if isinstance(value, values.Container):
        value.frozen = True
    found = values.structure(value)
    for part in found.parts if found else ():
        _freeze(part)


class Contents:
    """It outlasts a trace and only grows. If it grows after code has relied on it, tracing restarts."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._relied_on = False
        self.may_be_empty = False

    def _grown(self) -> None:
        if self._relied_on:
            self._relied_on = False
            raise RetraceError

    def allow_empty(self) -> None:
        if not self.may_be_empty:
            self.may_be_empty = True
            self._grown()

    def add(self, place: Hashable, value: Any) -> Any:
        """Notes a value that is about to go in, and returns it."""
        value = values.evaluated(value)
        _freeze(value)
        for each in trial.variants(value):
            sample, inner = host.sample(each), _inner(each)
            found = (
                results.type_of(sample, [], is_new=False, overlapping=False)
                if inner is None
                else results.Opaque(sample)
            )
            if not any(
                x.place == place and _alike(x.type, found) and _identity(x.inner) == _identity(inner)
                for x in self._entries
            ):
                self._entries.append(Entry(place, found, sample, inner))
                self._grown()
        return value

    def at(self, place: Hashable) -> list[Entry]:
        """What may be found at a place."""
        self._relied_on = True
        if KEYS is place:
            return [each for each in self._entries if each.place is KEYS]
        return [x for x in self._entries if x.place is not KEYS and (place is ANY or x.place in (place, ANY))]

    def read(self, place: Hashable, function: Any, *arguments: Any) -> Any:
        """The item at a place, which `function(*arguments)` fetches."""
        entries = self.at(place)
        if not entries:
            host.call(function, arguments, {}, used=False)
            state.fail(AssertionError, "the host call above has raised")
        inner: Any = next((each.inner for each in entries if each.inner is not None), None)
        if isinstance(inner, values.Container | ArrayList):
            raise values.ChangedAtRunTimeError(inner)  # It must be the very object, not a copy.
        if inner is not None and (len(entries) > 1 or type(entries[0].sample) is tuple):
            raise UnsupportedError(
                "An item of a run-time list or dict is only sometimes a list or dict, or has one in a tuple.",
                "Keep it in a variable of its own.",
            )
        types = [
            x.type for k, x in enumerate(entries) if not any(_alike(x.type, y.type) for y in entries[:k])
        ]
        item = host.typed(function, arguments, results.one_of(types), aliases=state.active().storages)
        return item if inner is None else type(inner)(item, inner.contents)
