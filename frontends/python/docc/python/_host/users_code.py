"""Finds the user's code inside an object, so that compiling can avoid running it."""

import enum
import gc
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from docc._staging.trace import classes
from docc.python._host import library

_COPY_HOOKS = frozenset(
    f"__{name}__"
    for name in [
        "deepcopy",
        "reduce",
        "reduce_ex",
        "getstate",
        "setstate",
        "getnewargs",
        "getnewargs_ex",
        "new",
        "del",
        "getattr",
    ]
)


def _reachable(root: Any) -> Iterator[Any]:
    """What the object refers to, at any depth, but not through modules, classes or a function's globals."""
    pending, seen = [root], {id(root): root}
    while pending:
        value = pending.pop()
        yield value
        kind = type(value)
        if kind is types.FunctionType:
            parts = [value.__closure__, value.__defaults__, value.__kwdefaults__]
        elif kind is np.ndarray and value.dtype == object:
            parts = list(value.flat)
        else:
            parts = [] if issubclass(kind, type | types.ModuleType | np.ufunc) else gc.get_referents(value)
        for part in parts:
            if id(part) not in seen:
                seen[id(part)] = part
                pending.append(part)


def _name_if_callback(value: Any) -> str | None:
    kind = type(value)
    if kind is types.FunctionType:
        return value.__qualname__ if classes.is_users_function(value) else None
    if kind is np.ufunc:
        return None if library.owns(value) else value.__name__
    if issubclass(kind, type) and not (issubclass(value, enum.Enum) or classes.is_record(value)):
        return value.__qualname__ if library.is_users(value) and classes.users_methods(value) else None
    return None


def callback_in(root: Any) -> str | None:
    """The name of a function of the user's, or of a class with methods, that a library could call."""
    return next(filter(None, map(_name_if_callback, _reachable(root))), None)


def copy_hook_in(root: Any) -> str | None:
    """The name of a method of the user's that `copy.deepcopy` would run."""
    for value in _reachable(root):
        is_copied = issubclass(type(value), type) and not issubclass(value, enum.Enum)
        if is_copied and (hooks := classes.users_methods(value) & _COPY_HOOKS):
            return f"{value.__qualname__}.{min(hooks)}"
    return None
