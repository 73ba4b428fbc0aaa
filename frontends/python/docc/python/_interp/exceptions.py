"""Makes exception objects: when they are raised, unless the constructor might fail or have an effect."""

import ast
import inspect
import types
from typing import Any

from docc._staging.trace import values
from docc._staging.trace.packing import Computed
from docc.python._frames import source
from docc.python._interp import text

# The built-in exceptions whose constructors check their arguments.
_STRICT = (UnicodeError, SyntaxError, BaseExceptionGroup)


class NewException(Computed):
    """One that Python makes when it is raised or returned."""

    description = "an exception"

    def can_be_skipped(self) -> bool:
        """Whether making it can neither fail nor have an effect."""
        return _can_wait(self.function, tuple(self.parts))


def _is_plain(node: ast.expr, parameters: set[str]) -> bool:
    match node:
        case ast.JoinedStr(parts):
            return all(_is_plain(each, parameters) for each in parts)
        case ast.FormattedValue(value=value, format_spec=None):
            return _is_plain(value, parameters)
        case ast.Name(name):
            return name in parameters
    return isinstance(node, ast.Constant)


def _only_keeps_arguments(init: Any, args: tuple[Any, ...]) -> bool:
    """Whether `__init__` takes these arguments, and only stores them or passes them to its base class."""
    if not isinstance(init, types.FunctionType) or values.users_special_methods(args):
        return False
    found = source.search(init.__code__, init.__globals__)
    if found is None or not isinstance(found[0], ast.FunctionDef):
        return False
    try:
        own, *parameters = inspect.signature(init).bind(None, *args).signature.parameters
    except TypeError:
        return False

    def keeps(statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("super"), []), "__init__"), given, [])):
                return all(_is_plain(each, set(parameters)) for each in given)
            case ast.Assign([ast.Attribute(ast.Name(target))], value):
                return target == own and _is_plain(value, set(parameters))
            case ast.Expr(ast.Constant()):
                return True
        return False

    return all(map(keeps, found[0].body))


def _can_wait(kind: type[BaseException], args: tuple[Any, ...]) -> bool:
    own = [vars(base) for base in kind.__mro__ if base.__module__ != "builtins"]
    inits = [each["__init__"] for each in own if "__init__" in each]
    if (
        issubclass(kind, _STRICT)
        or len(inits) > 1
        or any({"__new__", "__setattr__"} & each.keys() for each in own)
    ):
        return False
    return all(_only_keeps_arguments(each, args) for each in inits)


def make(kind: type[BaseException], args: tuple[Any, ...], *, is_raised: bool) -> Computed:
    """`kind(*args)`. `is_raised` says that it is the operand of `raise`."""
    if is_raised or _can_wait(kind, args):
        return NewException(kind, args)
    # An object of that type, made without the user's code. An exception group needs these arguments.
    built_in: Any = next(base for base in kind.__mro__ if base.__module__ == "builtins")
    made = text.made_now(kind, args, built_in.__new__(kind, "", [ValueError()]))
    made.description = NewException.description
    return made
