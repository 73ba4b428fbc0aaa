"""Sets. They keep their items in the order of insertion, which is not CPython's, so no loop may see it."""

import ast
from typing import Any

from docc._staging.trace import values
from docc._staging.trace.packing import Input
from docc.python._frames import references, sequences
from docc.python._heap import tables
from docc.python._heap.tables import Table
from docc.python._interp import operators
from docc.python._numpy.registry import inlined, primitive, takes_unions

OWN_ORDER = "adding its items to a set of Python's would not give the order that CPython has"


@primitive
@takes_unions
def _new_set(items: Any = ()) -> Any:
    made = references.active_heap("A set").new(set, references.origin_here(_new_set), items)
    made.family.flags[OWN_ORDER] = None
    return made


@primitive
@takes_unions
def _members(items: Any) -> Any:
    return references.in_any_order(items)


@primitive
def _is_set(items: Any) -> bool:
    references.prefer_heap_if_long(items)
    return isinstance(items, Set)


@primitive
def _as_set(items: Any) -> Any:
    return items if isinstance(items, Set) else _new_set(items)


@inlined
def _add_all(target: Any, items: Any) -> None:
    for item in _members(items):
        tables.insert(target, item, tables.is_array(items))


@inlined
def _compared(kind: Any, left: Any, right: Any) -> Any:
    if kind is ast.Gt or kind is ast.GtE:
        left, right = right, left
    if kind is ast.Eq or kind is ast.NotEq:
        return (len(left) == len(right) and left.issubset(right)) == (kind is ast.Eq)
    return (kind is ast.LtE or kind is ast.GtE or len(left) < len(right)) and left.issubset(right)


_OPERATORS = {ast.BitOr: "union", ast.BitAnd: "intersection", ast.Sub: "difference"}
_IN_PLACE = {ast.BitOr: "update", ast.Sub: "difference_update"}


class Set(Table):
    PARTS = ("key", "hash")
    METHODS = (
        *("add", "discard", "remove", "update", "clear", "copy", "issubset", "issuperset", "isdisjoint"),
        *("union", "intersection", "difference", "difference_update"),
    )

    def note_removal(self) -> None:
        super().note_removal()
        self.family.flags[OWN_ORDER] = None

    def in_any_order(self) -> sequences.Iterator:
        return sequences.Iterator(self.entries(("key",)), self)

    def add(self, key: Any, /) -> None:
        tables.insert(self, key)

    def discard(self, key: Any, /) -> None:
        tables.discard(self, key)

    @inlined
    def remove(self: Any, key: Any, /) -> None:
        if not tables.discard(self, key):
            raise KeyError(key)

    def update(self, items: Any, /) -> None:
        # CPython sizes the table at once for a dict or a set, and otherwise adds one item after another.
        content = items.example if isinstance(items, Input) else getattr(items, "content", items)
        if isinstance(content, dict | set | frozenset | Table | values.Union):
            self.family.flags[OWN_ORDER] = None
        _add_all(self, items)

    def copy(self) -> Any:
        return _new_set(self)

    @inlined
    def issubset(self: Any, other: Any, /) -> Any:
        wider = _as_set(other)
        return all(item in wider for item in _members(self))

    @inlined
    def issuperset(self: Any, other: Any, /) -> Any:
        return all(item in self for item in _members(other))

    @inlined
    def isdisjoint(self: Any, other: Any, /) -> Any:
        return not any(item in self for item in _members(other))

    @inlined
    def union(self: Any, *others: Any) -> Any:
        made = _new_set(self)
        for other in others:
            made.update(other)
        return made

    @inlined
    def intersection(self: Any, other: Any, /) -> Any:
        """Of two equal items such as 1 and 1.0, CPython takes that of the set which it runs through."""
        if _is_set(other) and len(other) > len(self):
            return _new_set(item for item in _members(self) if item in other)
        return _new_set(item for item in _members(other) if item in self)

    @inlined
    def difference(self: Any, other: Any, /) -> Any:
        unwanted = _as_set(other)
        return _new_set(item for item in _members(self) if item not in unwanted)

    @inlined
    def difference_update(self: Any, other: Any, /) -> None:
        for item in list(_members(other)):
            self.discard(item)

    def binary(self, kind: type[ast.AST], left: Any, right: Any) -> Any:
        for each in (left, right):
            references.prefer_heap(each)
        if isinstance(left, Set) and isinstance(right, Set):
            if kind in _OPERATORS:
                return getattr(left, _OPERATORS[kind])(right)
            if issubclass(kind, ast.cmpop):
                return operators.as_bool(operators.truth(_compared(kind, left, right)))
        return super().binary(kind, left, right)

    def in_place(self, kind: type[ast.AST], right: Any) -> Any:
        references.prefer_heap(right)
        if kind not in _IN_PLACE or not isinstance(right, Set):
            return super().in_place(kind, right)
        getattr(self, _IN_PLACE[kind])(right)
        return self
