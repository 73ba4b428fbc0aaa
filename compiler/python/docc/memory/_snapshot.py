"""Undoes what a step does to the Python objects that it can reach."""

import collections
import contextlib
import functools
import operator
import sys
import sysconfig
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from docc import _code

# A larger container is taken to be a data set.
_MOST_ITEMS = 100_000
_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_PLAIN_HOLDERS = (types.SimpleNamespace, collections.UserDict, collections.UserList)
# Their state is shared with threads, processes or files.
_LEFT_ALONE = (
    "torch.utils.data",
    "torch.utils.tensorboard",
    "torch.distributed",
    "tqdm",
    "docc",
    "_pytest",
    "IPython",
)
_MISSING = object()


def _is_users(function: types.FunctionType) -> bool:
    path = function.__code__.co_filename
    return not path.startswith(_LIBRARY_FOLDERS) and "-packages" not in path


def _has_plain_state(kind: type) -> bool:
    module = str(kind.__module__)
    if issubclass(kind, _PLAIN_HOLDERS):
        return True
    return module.partition(".")[0] not in sys.stdlib_module_names and not module.startswith(_LEFT_ALONE)


def _flat(container: Any) -> list[Any]:
    return [*container, *container.values()] if isinstance(container, dict) else list(container)


def _put_back(container: Any, items: list[Any]) -> None:
    now = _flat(container)
    if len(now) == len(items) and all(map(operator.is_, now, items)):
        return
    container.clear()
    if isinstance(container, dict):
        for key, value in zip(items, items[len(items) // 2 :], strict=False):
            container[key] = value
    else:
        (container.update if isinstance(container, set) else container.extend)(items)


def _rebind(table: dict[str, Any], name: str, value: Any) -> None:
    table.pop(name, None) if value is _MISSING else table.update({name: value})


class Snapshot:
    """`visit` hears of each object that is kept, and returns whether to look inside it."""

    def __init__(self, undo: contextlib.ExitStack, visit: Callable[[Any], bool]) -> None:
        self._undo, self._visit = undo, visit
        self._seen: dict[int, Any] = {}

    def keep(self, root: Any) -> None:
        waiting = [root]
        while waiting:
            if id(value := waiting.pop()) not in self._seen:
                self._seen[id(value)] = value
                waiting += self._keep_one(value) if self._visit(value) else ()

    def _keep_one(self, value: Any) -> Iterable[Any]:
        """Gives what it holds."""
        kind = type(value)
        if issubclass(kind, dict | list | set | collections.deque | tuple):
            items = _flat(value) if len(value) <= _MOST_ITEMS else []
            if not issubclass(kind, tuple) and len(value) <= _MOST_ITEMS:
                self._undo.callback(_put_back, value, items)
            return items
        if kind is types.FunctionType:
            return self._keep_variables(value)
        if kind is types.MethodType:
            return value.__self__, value.__func__
        if kind is functools.partial:
            return value.func, value.args, value.keywords
        if issubclass(kind, type) or not _has_plain_state(kind):
            return ()
        methods = [x for base in kind.__mro__ for x in vars(base).values() if type(x) is types.FunctionType]
        return [getattr(value, "__dict__", None), *filter(_is_users, methods)]

    def _keep_variables(self, function: types.FunctionType) -> Iterator[Any]:
        if not _is_users(function):
            yield getattr(function, "__wrapped__", None)
            return
        yield function.__defaults__
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):
                self._undo.callback(setattr, cell, "cell_contents", cell.cell_contents)
                yield cell.cell_contents
        for name in set(_code.names(function.__code__)):
            value = function.__globals__.get(name, _MISSING)
            self._undo.callback(_rebind, function.__globals__, name, value)
            yield value
