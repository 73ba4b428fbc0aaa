"""Which special methods a class defines, and which of them compiled code can honour."""

import abc
import sys
import types
from typing import Any

_ARITHMETIC = "add sub mul truediv floordiv mod pow matmul lshift rshift and or xor"
OPERATORS = frozenset(
    [f"__{prefix}{name}__" for name in _ARITHMETIC.split() for prefix in ("", "r", "i")]
    + [f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "neg", "pos", "invert", "abs", "call")]
)
"""The special methods that compiled code looks for, and inlines."""
LEFT_TO_PYTHON = frozenset(["__repr__", "__str__", "__format__", "__hash__"])
"""Those that only the real object is ever asked for."""


TEXT = frozenset(["__repr__", "__str__", "__format__"])
LIBRARIES = frozenset(["numpy", "scipy", "math", "cmath"])


def is_users_function(value: Any) -> bool:
    """Whether this is a function that the user wrote, whatever names `functools.wraps` has given it."""
    if type(value) is not types.FunctionType:
        return False
    package = str(value.__globals__.get("__name__", "")).partition(".")[0]
    if package in LIBRARIES or package in sys.stdlib_module_names:
        return False
    # Libraries make methods with `exec`: SciPy's without a module, named tuples' and dataclasses' with one.
    is_made = is_generated(value) and value.__name__.startswith("__")
    return bool(package) and not package.startswith("namedtuple_") and not is_made


def is_generated(function: Any) -> bool:
    """Whether this is a method that `dataclass` has written, and so has no source."""
    return isinstance(function, types.FunctionType) and function.__code__.co_filename == "<string>"


def is_mock(value: Any) -> bool:
    return type(value).__module__ == "unittest.mock"


def is_users_callable(value: Any) -> bool:
    """Whether this is a function of the user's, an object whose `__call__` is one, or a mock."""
    return callable(value) and (
        is_users_function(value) or is_users_function(type(value).__call__) or is_mock(value)
    )


def users_methods(kind: type) -> set[str]:
    """The names of the methods and properties that the user wrote for the class and its bases."""
    return {
        name
        for base in kind.__mro__
        for name, member in vars(base).items()
        if is_users_function(
            member.fget
            if isinstance(member, property)
            else member.__func__
            if isinstance(member, staticmethod | classmethod)
            else member
        )
    }


def is_in_python(member: Any) -> bool:
    """Whether this is a Python function, or one that is compiled from a Python function."""
    return isinstance(getattr(member, "py_func", member), types.FunctionType)


def is_wrapped(member: Any) -> bool:
    """Whether this is a method behind one of `functools`' descriptors, such as `singledispatchmethod`."""
    return type(member).__module__ == "functools" and hasattr(type(member), "__get__")


def special_methods(kind: type) -> set[str]:
    """Those that the class and its bases define in Python, other than a named tuple's usual ones."""
    return {
        name
        for base in kind.__mro__
        for name, member in vars(base).items()
        if name.startswith("__")
        and name.endswith("__")
        and (is_in_python(function := getattr(member, "__func__", member)) or is_wrapped(function))
        and not (function.__module__ or "").startswith(("collections", "namedtuple_"))
        and name not in ("__class_getitem__", "__init_subclass__")
    }


def is_record(kind: type) -> bool:
    """Whether this is a named tuple that behaves as a tuple does, but for operators of its own."""
    return (
        issubclass(kind, tuple)
        and hasattr(kind, "_fields")
        and not any(hasattr(kind, name) for name in ("__array_priority__", "__array_ufunc__"))
        and special_methods(kind) <= OPERATORS | LEFT_TO_PYTHON
    )


_HONOURED = (
    OPERATORS
    | LEFT_TO_PYTHON
    | {
        f"__{name}__"
        for name in ("init", "post_init", "len", "bool", "getitem", "setitem", "contains", "iter")
    }
    | {f"__{name}__" for name in ("next", "enter", "exit", "getstate", "setstate", "delattr", "replace")}
)


def is_frozen(kind: type) -> bool:
    return is_generated(kind.__setattr__)


def why_not_plain(kind: type) -> str | None:
    """Why compiled code cannot hold an object of this class as just its attributes, if it cannot."""
    if kind is types.SimpleNamespace:
        return None
    if unknown := special_methods(kind) - _HONOURED - ({"__setattr__"} if is_frozen(kind) else set()):
        return f"it defines {min(unknown)}"
    package = str(kind.__module__).partition(".")[0]
    is_users = package not in LIBRARIES and package not in sys.stdlib_module_names
    has_own_new = any("__new__" in vars(base) for base in kind.__mro__[:-1])
    is_plain = type(kind) in (type, abc.ABCMeta) and not has_own_new
    return None if is_users and is_plain else "it has a metaclass or a built-in base"
