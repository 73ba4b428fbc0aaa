"""Strings and other objects made from run-time values. Python makes them when they are handed to it."""

import operator
from collections.abc import Callable
from typing import Any

from docc._staging.ops import views
from docc._staging.trace import classes, control, state, values
from docc._staging.trace.array import Tensor
from docc._staging.trace.packing import Computed, Input
from docc._staging.trace.scalar import kind_of
from docc.python._frames.sequences import Iterator
from docc.python._host import call as host
from docc.python._host import results, stand_ins
from docc.python._host.containers import RuntimeContainer


def _can_change(value: values.Union) -> bool:
    return not all(kind_of(each) or values.is_constant(each) for each in value.alternatives)


def _snapshot(part: Any) -> Any:
    """The value as it is now, whatever happens to it before the result is used."""
    if isinstance(part, Tensor):
        return views.copy(part)
    if isinstance(part, Iterator):
        return state.active().call(list, part)
    if isinstance(part, RuntimeContainer):
        return part.snapshot()
    if hasattr(type(part), "packed"):
        packed = part.packed()
        return Computed(packed.function, [_snapshot(each) for each in packed.parts])
    if isinstance(part, values.Union):
        return (
            control.switch(part.tag, part.alternatives, _snapshot)
            if _can_change(part)
            else values.evaluated(part)
        )
    found = values.structure(part)
    return values.evaluated(part) if found is None else found.rebuild(map(_snapshot, found.parts))


class Deferred(Computed):
    description = "a string or collection made from run-time values"

    def __init__(self, function: Callable[..., Any], *parts: Any) -> None:
        parts = _snapshot(parts)
        is_text = function is str or not isinstance(function, type)
        is_users = values.users_special_methods(parts) & classes.TEXT
        if is_text and (is_users or any(isinstance(each, Input) for each in stand_ins.leaves(parts))):
            # The user's `__repr__` must run now, and once. An input or a run-time list may lead to one.
            made = host.typed(
                lambda *given: [function(*given)], parts, results.Opaque([""]), is_repeatable=False
            )
            super().__init__(operator.itemgetter(0), [made])
        else:
            super().__init__(function, parts)


def deferred(function: Callable[..., Any], *parts: Any) -> Any:
    """`function(*parts)`, now if the parts are constants."""
    if values.is_constant(parts) and not values.users_special_methods(parts) & classes.TEXT:
        return state.evaluate_now(function, *parts)
    return Deferred(function, *parts)
