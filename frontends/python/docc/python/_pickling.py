"""What a pickle of a compiled function must carry for another process to compile it."""

import functools
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

from docc import _code
from docc.python._frames import source

_MAX_ITEMS = 256


def named(module: str, qualified_name: str) -> object:
    """What `pickle` would find under this name, or None."""
    found: object = sys.modules.get(module)
    for part in qualified_name.split("."):
        found = getattr(found, part, None)
    return found


def is_importable(module: str | None) -> bool:
    """Whether other processes get this module's functions by importing it, and so have their source."""
    if module is None or module in ("__main__", "__mp_main__") or module not in sys.modules:
        return False
    registry = getattr(sys.modules.get("cloudpickle"), "list_registry_pickle_by_value", set)
    return not any(f"{module}.".startswith(f"{name}.") for name in registry())


def _cell_contents(function: types.FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:
            continue


def _reached(value: Any) -> Iterable[Any]:
    """What compiled code can get to from this value, and what is pickled by value with it."""
    if isinstance(value, types.FunctionType):
        found = [*_cell_contents(value), value.__defaults__, value.__kwdefaults__]
        if not is_importable(value.__module__):
            found += [value.__globals__.get(name) for name in _code.names(value.__code__)]
        return found
    if isinstance(value, tuple | list | dict) and len(value) <= _MAX_ITEMS:
        return [type(value), *(value.values() if isinstance(value, dict) else value)]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, types.MethodType | staticmethod | classmethod):
        return [value.__func__, getattr(value, "__self__", None)]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, type):
        return [] if is_importable(value.__module__) else [*vars(value).values(), *value.__bases__]
    if isinstance(value, types.ModuleType):
        return [] if is_importable(value.__name__) else list(vars(value).values())
    members = getattr(value, "__dict__", {})
    if type(value).__module__.startswith("docc."):  # A compiled function carries its own.
        return []
    return [type(value), *(members.values() if len(members) <= _MAX_ITEMS else ())]


def sources(function: types.FunctionType) -> list[tuple[str, str]]:
    """The name and text of each file or cell with the function or one of its callees, unless importable."""
    found: set[tuple[str, str]] = set()
    seen: dict[int, Any] = {}
    pending: list[Any] = [function]
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, types.FunctionType) and not is_importable(value.__module__):
            written = source.search(value.__code__, value.__globals__)
            found |= set() if written is None else {(written.filename, written.text)}
        pending += _reached(value)
    return sorted(found)
