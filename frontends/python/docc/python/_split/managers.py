"""Whether a context manager may swallow an exception, after which the code that follows goes on."""

import ast
import contextlib
import functools
import inspect
import io
import types
from typing import Any

from docc.python._frames import source
from docc.python._frames.liveness import own_nodes

_FROM_GENERATOR = type(contextlib.contextmanager(iter)(()))


@functools.lru_cache(maxsize=256)
def _may_swallow(code: types.CodeType) -> bool:
    """For an `__exit__`, or for the generator of a `contextmanager`."""
    found = source.search(code, {})
    if found is None or isinstance(found.node, ast.Lambda):
        return True
    nodes = list(own_nodes(found.node.body))
    if code.co_flags & inspect.CO_GENERATOR:
        return any(
            isinstance(x, ast.ExceptHandler | ast.With | ast.Return | ast.Break | ast.YieldFrom)
            for x in nodes
        )
    results = (each.value for each in nodes if isinstance(each, ast.Return) and each.value)
    return any(not isinstance(each, ast.Constant) or bool(each.value) for each in results)


def may_swallow(manager: Any) -> bool:
    if type(manager) is _FROM_GENERATOR:
        return type(manager.gen) is not types.GeneratorType or _may_swallow(manager.gen.gi_code)
    method = getattr(type(manager), "__exit__", None)
    if type(method) is types.FunctionType:
        return _may_swallow(method.__code__)
    return not isinstance(manager, io.IOBase) and type(manager).__module__ != "_thread"
