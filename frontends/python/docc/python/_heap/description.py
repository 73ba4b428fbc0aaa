"""Tells the dispatcher how to copy between Python's objects and the heap. See bindings/heap_objects.h."""

import collections
import enum
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from docc._errors import RunsInPythonError
from docc._staging.trace import values
from docc._staging.trace.packing import Input, Recipe
from docc.python._heap import forms, records
from docc.python._heap.container import Container
from docc.python._heap.forms import Arrays, Case, Constant, Family, Form, Link, Parts
from docc.python._heap.layouts import Layout
from docc.python._heap.outside import Globals

_NOTHING: Recipe = ("choice", -1, ())
"""As a pattern, it matches no value."""


class Kind(enum.IntEnum):
    LIST, TUPLE, DEQUE, DICT, SET, TEXT, OBJECT, ARRAY = range(8)


class FamilyDescription(NamedTuple):
    kind: int
    type: Any
    make: Callable[[], Any] | None
    """Gives an empty one."""
    words: int
    references: int
    recipe: Recipe
    """Builds an item. For a dict or an object it has a part for the key and the value, or each attribute."""
    pattern: Recipe
    accepts: Callable[[Any], bool] | None = None
    """A test for what the type does not say."""
    attributes: tuple[tuple[str, bool, bool], ...] = ()
    """The name of each, whether it is in a slot, and whether compiled code assigns it."""
    changes: bool = False


class HeapDescription(NamedTuple):
    families: tuple[FamilyDescription, ...]
    roots: tuple[tuple[int, int], ...]
    """For each input that is copied, its position and its family."""
    apart: tuple[int, ...]
    """The positions of the inputs that are read without a copy, so that no copy of them may change."""
    unbound: object = values.UNBOUND
    starts_over: type = RunsInPythonError


_KINDS: dict[type, Kind] = {
    list: Kind.LIST,
    tuple: Kind.TUPLE,
    bytes: Kind.TUPLE,
    collections.deque: Kind.DEQUE,
    set: Kind.SET,
}


class Numbering:
    """The families that Python may meet in one trace."""

    def __init__(self, container_for: Callable[[type], type[Container] | None]) -> None:
        self._container_for = container_for
        self.families: list[Family | Arrays] = []

    def number(self, family: Family | Arrays) -> int:
        """Also numbers those to which it leads."""
        if family not in self.families:
            self.families.append(family)
            for form in list(family.forms.values()) if isinstance(family, Family) else ():
                for case in (case for inner in form.walk() for case in inner.cases.values()):
                    if isinstance(case, Link | Arrays):
                        self.number(case.family.current() if isinstance(case, Link) else case)
        return self.families.index(family)

    def describe(self, family: Family | Arrays) -> FamilyDescription:
        if isinstance(family, Arrays):
            array = ("array", 0, family.dtype, len(family.order), family.writable, True)
            is_in_order = family.order == tuple(range(len(family.order)))
            is_plain = family.facts in ({forms.DENSE, forms.ELEMENTS_APART}, set()) and is_in_order
            pattern = (*array, bool(family.facts)) if is_plain else _NOTHING
            words = 2 + 2 * len(family.order)
            return FamilyDescription(Kind.ARRAY, np.ndarray, None, words, 0, (*array, True), pattern)
        kind, container = family.kind, self._container_for(family.kind)
        if kind is str:
            return FamilyDescription(Kind.TEXT, str, None, 1, 0, _NOTHING, _NOTHING)
        layout = Layout(family, container.PARTS if container else tuple(family.forms))
        if container:
            names = [each for each in container.PARTS if each != "hash"]
        else:
            names = list(dict.fromkeys([*family.names_with(records.INITIAL), *family.forms]))
            names = [each for each in names if each in family.forms]

        def whole(*, is_pattern: bool) -> Recipe:
            parts = tuple(self._recipe(layout, family.form(x), is_pattern=is_pattern) for x in names)
            return parts[0] if container and len(parts) == 1 else ("call", None, parts)

        found = FamilyDescription(
            int(_KINDS.get(kind, Kind.DICT) if container else Kind.OBJECT),
            dict if kind is Globals else kind,
            kind,
            *layout.shape,
            whole(is_pattern=False),
            whole(is_pattern=True),
            changes=forms.CHANGES in family.flags,
        )
        if container is None:
            assigned = family.names_with(records.ASSIGNED)
            attributes = tuple((name, records.is_slot(kind, name), name in assigned) for name in names)
            return found._replace(make=functools.partial(kind.__new__, kind), attributes=attributes)
        if isinstance(family.key, tuple):
            factory = family.key[1]
            return found._replace(
                make=functools.partial(kind, factory), accepts=lambda given: given.default_factory is factory
            )
        return found._replace(accepts=_has_no_limit) if kind is collections.deque else found

    def _recipe(self, layout: Layout, form: Form, *, is_pattern: bool) -> Recipe:
        def of(case: Case) -> Recipe:
            if isinstance(case, Constant):
                return (
                    ("input", case.value.position)
                    if isinstance(case.value, Input)
                    else ("object", case.value)
                )
            if isinstance(case, Link | Arrays):
                family = case.family.current() if isinstance(case, Link) else case
                return ("reference", layout.links[form], self.families.index(family))
            if isinstance(case, Parts):
                parts = tuple(self._recipe(layout, each, is_pattern=is_pattern) for each in case.forms)
                if is_pattern or case.kind is tuple:
                    return ("call", case.kind if is_pattern else None, parts)
                return ("call", lambda *items: tuple.__new__(case.kind, items), parts)
            if is_pattern and case.known is not None:
                return _NOTHING
            if case.known is not None:
                return ("object", case.known)
            dtype = case.kind.dtype
            kind = "s" if is_pattern and case.is_counter else dtype.kind.replace("u", "i")
            return ("number", layout.numbers[case][0], kind, None if case.kind.weak else dtype)

        found = tuple(map(of, form.cases.values()))
        if form in layout.tags:
            return ("choice", layout.tags[form], found)
        if is_pattern:
            return found[0] if len(found) == 1 else ("choice", -1, found)
        return next((each for each in found if len(found) == 1 or each[0] == "reference"), ("object", None))


def _has_no_limit(given: collections.deque[Any]) -> bool:
    return given.maxlen is None
