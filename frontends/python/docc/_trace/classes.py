"""Which special methods a class defines, and which of them compiled code can honour."""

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
