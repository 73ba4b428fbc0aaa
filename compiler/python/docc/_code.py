"""Looks inside code objects, and tells docc's own code from the user's."""

from collections.abc import Iterator
from types import CodeType

PRIVATE_MODULES = ("docc._", "docc.python._")
"""How the names begin of the modules that trace Python functions and serve their calls."""


def nested(code: CodeType) -> Iterator[CodeType]:
    """The code of its functions, classes and comprehensions, at any depth."""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from nested(constant)


def names(code: CodeType) -> Iterator[str]:
    """The globals, attributes and parts of module names that it mentions, at any depth."""
    for each in (code, *nested(code)):
        for name in each.co_names:
            yield from name.split(".")
