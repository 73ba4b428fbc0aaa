"""`bytes`: like a tuple of small ints, but for what it equals and what it contains."""

import ast
import operator
from typing import Any

from docc._staging.trace.scalar import kind_of
from docc.python._frames import references
from docc.python._heap import lists
from docc.python._interp import operators, sequence_operators
from docc.python._numpy.registry import inlined, primitive, takes_unions


@primitive
@takes_unions
def new_bytes(codes: Any) -> Any:
    """For Python ints that are known to be bytes."""
    return references.active_heap("A bytes object").new(bytes, None, codes)


@inlined
def _checked(code: Any) -> Any:
    if not 0 <= code < 256:
        raise ValueError("bytes must be in range(0, 256)")
    return code & 255


@inlined
def of_items(items: Any) -> Any:
    return new_bytes(_checked(int(operator.index(code))) for code in items)


@primitive
def _only_bytes(piece: Any) -> Any:
    references.prefer_heap_if_long(piece)
    if not _is_bytes(piece):
        raise references.NotOnHeapError("Joining other things than bytes is not compiled.", "Convert them.")
    return piece


@inlined
def join(separator: Any, pieces: Any) -> Any:
    codes = lists.new_list()
    for k, piece in enumerate(pieces):
        codes.extend(separator if k else ())
        codes.extend(_only_bytes(piece))
    return new_bytes(codes)


@inlined
def _has_part(whole: Any, part: Any) -> Any:
    return any(
        all(whole[k + j] == code for j, code in enumerate(part)) for k in range(len(whole) - len(part) + 1)
    )


def _is_bytes(value: Any) -> bool:
    return type(value) is bytes or isinstance(value, Bytes)


def _on_heap(value: Any) -> Any:
    return new_bytes(tuple(value)) if type(value) is bytes else value


class Bytes(lists.Row):
    METHODS = ("join",)

    join = join

    def item(self, key: Any) -> Any:
        return new_bytes(lists.picked(self, key)) if isinstance(key, slice) else super().item(key)

    def set_item(self, key: Any, value: Any) -> None:
        self.refuse("Assigning to an item")

    def has(self, wanted: Any) -> Any:
        references.prefer_heap_if_long(wanted)
        if _is_bytes(wanted):
            return _has_part(self, _on_heap(wanted))
        kind = kind_of(wanted)
        return super().has(_checked(wanted)) if kind and kind.dtype.kind in "iu" else self.refuse("This `in`")

    def as_array(self, dtype: Any = None) -> Any:
        self.refuse("This use of NumPy")

    to_array = as_subscript = for_host = as_array

    def binary(self, kind: type[ast.AST], left: Any, right: Any) -> Any:
        other = right if self is left else left
        references.prefer_heap_if_long(other)
        if kind is ast.Mult and kind_of(other) is not None:
            sequence_operators.check_repeats(other)
            return new_bytes(lists.repeated(self, other))
        if _is_bytes(other) and kind is ast.Add:
            return new_bytes(lists.joined(_on_heap(left), _on_heap(right)))
        if _is_bytes(other) and issubclass(kind, ast.cmpop):
            return lists.compared(operators.BINARY[kind][0], _on_heap(left), _on_heap(right))
        return super().binary(kind, left, right)

    def in_place(self, kind: type[ast.AST], right: Any) -> Any:
        return self.binary(kind, self, right)
