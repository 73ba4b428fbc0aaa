"""Describes and saves values in terms that mean the same in another process."""

import io
import marshal
import pickle
import sys
import types
from collections.abc import Sequence
from typing import Any

import numpy as np

from docc import _code
from docc._sources import MISSING

# What these define is fixed by the versions of Python, NumPy and docc.
_FIXED = ("builtins", "math", "cmath", "operator", "_operator", "numpy", "docc")
# The tracer reads some attributes of these without recording a step: built-ins, and what a function imports.
_LIBRARIES = (*_FIXED, "scipy", "itertools", "functools")
_PLAIN = (types.NoneType, types.EllipsisType, bool, int, float, complex, str, bytes, range)
_HEAP_TYPE = 1 << 9


class NotPortableError(Exception):
    """The value has no meaning outside this process, as with a class of the user's."""


def name_of(value: Any) -> str:
    """The full name of a class or function of Python's, NumPy's or ours."""
    if isinstance(value, type) and value.__module__ == "builtins" and not value.__flags__ & _HEAP_TYPE:
        return value.__name__  # Written in C, and perhaps not in the module, as `function` is not.
    module = "numpy" if isinstance(value, np.ufunc) else getattr(value, "__module__", None)
    name = getattr(value, "__name__", None)
    if (
        isinstance(module, str)
        and isinstance(name, str)
        and module.partition(".")[0] in _FIXED
        and getattr(sys.modules.get(module), name, None) is value
    ):
        return f"{module}.{name}"
    raise NotPortableError


def describe(value: Any) -> Any:
    """Equal for two values only if compiled code cannot tell them apart."""
    if value is MISSING:
        return "missing"
    if type(value) in _PLAIN:
        return marshal.dumps(repr(value) if isinstance(value, range) else value, 2)
    if type(value) is tuple:
        return [describe(item) for item in value]
    if isinstance(value, types.CodeType):
        return marshal.dumps(value, 2)  # Later versions of the format depend on reference counts.
    if isinstance(value, np.dtype) and value.isbuiltin == 1:
        return "dtype", value.char
    if isinstance(value, np.number | np.bool_):
        return name_of(type(value)), value.tobytes()
    if type(value) is types.ModuleType and sys.modules.get(value.__name__) is value:
        package = vars(sys.modules.get(value.__name__.partition(".")[0], value))
        return "module", value.__name__, str(package.get("__version__"))
    return "name", name_of(value)


def is_library(value: Any) -> bool:
    """Whether this is a module of NumPy, SciPy, `math` or the like."""
    is_module = type(value) is types.ModuleType and sys.modules.get(value.__name__) is value
    return is_module and value.__name__.partition(".")[0] in _LIBRARIES


def describe_attribute(value: Any) -> Any:
    try:
        return describe(value)
    except NotPortableError:
        if isinstance(value, np.ndarray | list | dict | tuple):
            raise
        return [
            str(getattr(x, name, "")) for x in (value, type(value)) for name in ("__module__", "__name__")
        ]


def library_attributes(found: Sequence[Any]) -> dict[tuple[str, str], Any]:
    """What the code among these values may read from a library, which may be patched or upgraded."""
    names = {name for each in found if isinstance(each, types.CodeType) for name in _code.names(each)}
    pending = [*found, *map(sys.modules.get, ["builtins", *names])]
    described, seen = {}, set()
    while pending:
        module = pending.pop()
        if type(module) is not types.ModuleType or module in seen:
            continue
        seen.add(module)
        if module.__name__.partition(".")[0] in _LIBRARIES:
            for name in names & vars(module).keys():
                pending.append(vars(module)[name])
                described[module.__name__, name] = describe_attribute(pending[-1])
    return described


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        name_of(
            value if isinstance(value, type | types.FunctionType | types.BuiltinFunctionType) else type(value)
        )
        if isinstance(value, np.ndarray):
            raise NotPortableError
        return NotImplemented


def dumps(value: Any) -> bytes:
    """A pickle that refers to nothing of the user's."""
    data = io.BytesIO()
    try:
        _Pickler(data).dump(value)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise NotPortableError from error
    return data.getvalue()
