"""Tuples whose length is known only at run time."""

import ast
from typing import Any

from docc._staging.trace.scalar import kind_of
from docc.python._frames import references
from docc.python._heap import lists
from docc.python._interp import operators, sequence_operators
from docc.python._numpy.registry import inlined, primitive, takes_unions


@primitive
@takes_unions
def new_tuple(items: Any) -> Any:
    return references.active_heap("A tuple").new(tuple, references.origin_here(new_tuple), items)


@inlined
def _joined(left: Any, right: Any) -> Any:
    return new_tuple(lists.joined(left, right))


def _is_tuple(value: Any) -> bool:
    return type(value) is tuple or isinstance(value, Tuple)


class Tuple(lists.Row):
    METHODS = ("index", "count")

    def item(self, key: Any) -> Any:
        return new_tuple(lists.picked(self, key)) if isinstance(key, slice) else super().item(key)

    def set_item(self, key: Any, value: Any) -> None:
        self.refuse("Assigning to an item")

    def binary(self, kind: type[ast.AST], left: Any, right: Any) -> Any:
        other = right if self is left else left
        if kind is ast.Mult and kind_of(other) is not None:
            sequence_operators.check_repeats(other)
            return new_tuple(lists.repeated(self, other))
        if _is_tuple(other) and kind is ast.Add:
            return _joined(left, right)
        if _is_tuple(other) and issubclass(kind, ast.cmpop):
            return lists.compared(operators.BINARY[kind][0], left, right)
        return super().binary(kind, left, right)

    def in_place(self, kind: type[ast.AST], right: Any) -> Any:
        return self.binary(kind, self, right)
