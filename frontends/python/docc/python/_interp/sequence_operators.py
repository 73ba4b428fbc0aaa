"""`+`, `*` and `==` on tuples and lists."""

import ast
from collections.abc import Sequence
from typing import Any

from docc._errors import UnsupportedError
from docc._staging.trace import control, state, values
from docc._staging.trace.array import ZERO
from docc._staging.trace.inputs import MAX_ITEMS
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import PY_BOOL, Scalar, kind_of, number
from docc._staging.trace.values import Container
from docc.python._frames import containers, references
from docc.python._frames.frame import LimitError
from docc.python._frames.references import Reference
from docc.python._frames.sequences import ArrayList, Counted, Iterator
from docc.python._host import call as host
from docc.python._interp import objects, operators
from docc.python._numpy import arguments
from docc.python._numpy.registry import inlined

# Each item of such a sequence is a value of the compiler's own.
_MAX_REPEATED = 1_000_000
_EQUALITY = (ast.Eq, ast.NotEq)


def is_list(value: Any) -> bool:
    if isinstance(value, Container):
        return isinstance(value.content, list)
    if isinstance(value, Reference):
        return value.kind is list
    return isinstance(value, ArrayList) or (isinstance(value, Input) and type(value.example) is list)


def check_repeats(count: Any) -> None:
    kind = kind_of(count)
    if kind is not None and kind.dtype.kind not in "iu" and kind != PY_BOOL:
        state.fail(TypeError, f"can't multiply sequence by non-int of type '{kind.python_type.__name__}'")


def run_time_binary(kind: type[ast.AST], left: Any, right: Any) -> Any:
    """For an operand that is a list of run-time length. None if there is none, or if Python is to do it."""
    for one, other in ((left, right), (right, left)):
        repeats = kind is ast.Mult and kind_of(other) is not None
        if is_list(one) and repeats:
            check_repeats(other)
        if is_list(one) and operators.is_numpy(other) and not repeats:
            found = references.as_array(one)
            if found is not one or isinstance(one, ArrayList):
                found = found.to_array() if isinstance(found, ArrayList) else found
                return operators.binary(kind, *((found, other) if one is left else (other, found)))
        elif isinstance(one, ArrayList) and not host.is_library_object(other):
            raise values.ChangedAtRunTimeError(one)
    return None


@inlined
def _repeat(items: Any, count: Any) -> Any:
    return (item for _ in range(count) for item in items)


def _size(parts: Sequence[Any]) -> int:
    """The items, with those of the tuples among them."""
    return sum(_size(each) if type(each) is tuple else 1 for each in parts)


def _repeated(parts: list[Any], count: int) -> list[Any]:
    if _size(parts) * int(count) > _MAX_REPEATED:
        raise LimitError(f"This makes a sequence of over {_MAX_REPEATED:,} items.", "Use a NumPy array.")
    return parts * count


def _ordered(kind: type[ast.AST], left: Sequence[Any], right: Sequence[Any]) -> Any:
    """`<` and its like: the first items that differ decide, or else the lengths."""
    if not left or not right:
        return operators.BINARY[kind][0](len(left), len(right))
    if min(len(left), len(right)) > control.MAX_NESTED_BRANCHES:
        raise UnsupportedError("Such long sequences are not ordered in compiled code.", "Use a loop.")
    a, b = values.evaluated((left[0], right[0]))
    return control.branch(
        operators.items_equal(a, b, state.TRUE),
        lambda: _ordered(kind, left[1:], right[1:]),
        lambda: operators.binary(kind, a, b),
    )


def binary(kind: type[ast.AST], left: Any, right: Any) -> Any:
    first, second = arguments.items(left), arguments.items(right)

    def like(model: Any, parts: list[Any]) -> Any:
        return tuple(parts) if isinstance(model, tuple) else containers.new_list(kind, lambda: tuple(parts))

    has_range = any(isinstance(x.example if isinstance(x, Input) else x, range) for x in (left, right))
    if has_range and not (operators.is_numpy(left) or operators.is_numpy(right)):
        raise UnsupportedError("This operator is not compiled for a range.", "Make a list of it.")
    if first is not None and second is not None:
        same_type = isinstance(left, tuple) == isinstance(right, tuple)
        if kind is ast.Add:
            return (
                like(left, _repeated([*first, *second], 1))
                if same_type
                else state.fail(TypeError, "cannot concatenate a tuple and a list")
            )
        if kind in _EQUALITY:
            equal = state.TRUE if same_type and len(first) == len(second) else state.FALSE
            for a, b in zip(first, second, strict=False):
                equal &= operators.items_equal(a, b, equal)
            return number(PY_BOOL, equal if kind is ast.Eq else ~equal)
        if issubclass(kind, ast.cmpop) and same_type:
            return _ordered(kind, first, second)
    elif first is not None or second is not None:
        sequence, other = (left, right) if first is not None else (right, left)
        if (
            kind is ast.Mult
            and kind_of(other)
            and not (operators.is_numpy(other) and objects.has_product(sequence))
        ):
            check_repeats(other)
            parts = list(first or second or ())
            if (
                not isinstance(sequence, tuple)
                and len(parts) == 1
                and (count := arguments.as_index(other)).constant not in range(MAX_ITEMS)
            ):
                return containers.new_list(kind, lambda: Iterator(Counted(ZERO, count, lambda _: parts[0])))
            if (
                not isinstance(sequence, tuple)
                and isinstance(other, Scalar)
                and state.pin(other.real) is None
            ):
                return containers.new_list(kind, lambda: _repeat(tuple(parts), other))
            return like(sequence, _repeated(parts, arguments.constant_of(other, "count of repeats")))
        if kind in _EQUALITY and type(sequence) is tuple and arguments.is_python_number(other):
            return kind is ast.NotEq
        if operators.is_numpy(other):
            return operators.numpy_binary(operators.BINARY[kind][1], left, right)
    pairs = ((left, right), (right, left))
    if any(x is None or (type(x) is tuple and arguments.is_python_number(y)) for x, y in pairs):
        state.fail(
            TypeError, f"unsupported operand types: {values.describe(left)} and {values.describe(right)}"
        )
    raise UnsupportedError(
        f"This operator is not compiled for {values.describe(left)} and {values.describe(right)}.",
        "Use numbers or NumPy arrays.",
    )


def in_place(kind: type[ast.AST], left: Any, right: Any) -> Any:
    if isinstance(right, values.Union):
        return control.switch(right.tag, right.alternatives, lambda one: in_place(kind, left, one))
    repeats = kind is ast.Mult and kind_of(right) is not None
    if not repeats and (kind is not ast.Add or operators.is_numpy(right)):
        return operators.binary(kind, left, right)  # NumPy takes over, and the list stays as it is.
    if isinstance(left, Input):
        references.prefer_heap(left)
        raise UnsupportedError(
            f"{values.subject(left)} cannot be changed.", "Change a copy, or use an array."
        )
    if not repeats:
        _extend(left, right)
    elif isinstance(left, Container) and isinstance(result := operators.binary(kind, left, right), Container):
        left.change()[:] = result.content
    else:
        raise values.ChangedAtRunTimeError(left)
    return left


@inlined
def _extend(items: Any, more: Any) -> None:
    items.extend(more)
