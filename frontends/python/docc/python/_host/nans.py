"""Guards the host calls that compare or hash the items of lists, dicts and sets.

Those take two NaNs for equal only if they are one object, and a number that has passed through compiled code
is a new object. So where two NaNs meet that might have been one, the guard raises a late failure.
"""

import dataclasses
import functools
import operator
from collections.abc import Iterator, KeysView
from typing import Any

import numpy as np

from docc._core import Expr
from docc._errors import UNKNOWN_NAN, CompileError
from docc._staging.trace import state
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import as_scalar, kind_of
from docc.python._frames.sequences import ArrayList
from docc.python._host import call as host
from docc.python._host import effects, results, stand_ins

_INEXACT = (float, complex, np.inexact)
_COLLECTIONS = (tuple, list, set, dict, KeysView)


def _nans(value: Any) -> Iterator[Any]:
    """The NaNs that `==` can reach in a real object."""
    pending, seen = [value], set()
    while pending:
        each = pending.pop()
        if isinstance(each, _INEXACT):
            if each != each:
                yield each
        elif id(each) not in seen:
            seen.add(id(each))
            if isinstance(each, _COLLECTIONS):
                pending += [*each, *each.values()] if isinstance(each, dict) else each
            elif dataclasses.is_dataclass(type(each)):
                pending += [getattr(each, field.name, None) for field in dataclasses.fields(each)]


@effects.failing_late
def check(left: Any, right: Any) -> None:
    """Raises if a NaN in one real object, and another NaN in the other, might have been the same."""
    mine: dict[type, set[int]] = {}
    for each in _nans(left):
        mine.setdefault(type(each), set()).add(id(each))
    if mine and any(mine.get(type(each), {id(each)}) != {id(each)} for each in _nans(right)):
        raise CompileError(UNKNOWN_NAN)


@effects.failing_late
def contains(items: Any, item: Any) -> bool:
    """`item in items`, for real objects."""
    found = item in items
    if not found and not isinstance(item, int | str):
        check(item, items.keys() if isinstance(items, dict) else items)
    return found


def _is_inexact(value: Any) -> bool:
    return (kind := kind_of(value)) is not None and kind.dtype.kind in "fc"


def is_in(value: Any) -> Expr:
    """The condition that a traced number is a NaN, or that a tuple or a made object holds one."""
    parts = (part for x in stand_ins.leaves(value) if _is_inexact(x) for part in as_scalar(x).parts)
    return functools.reduce(operator.or_, (part.ne(part) for part in parts), state.FALSE)


def _may_hold(value: Any) -> bool:
    return any(
        _is_inexact(x)
        or isinstance(x, ArrayList)
        or (isinstance(x, Input) and isinstance(x.example, _COLLECTIONS))
        for x in stand_ins.leaves(value)
    )


def guard(left: Any, right: Any) -> None:
    """Traces a `check` of two values whose items are about to be compared."""
    if _may_hold(left) and _may_hold(right):
        host.typed(check, (left, right), results.Fixed(None))
