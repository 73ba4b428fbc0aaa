"""What the source alone tells about a statement: whether to try compiling it, and with which others."""

import ast
import builtins
import enum
import functools
import sys
import types
from collections.abc import Iterable
from typing import Any

import numpy as np

from docc import _core
from docc._sources import MISSING
from docc._staging.trace import classes
from docc.python._frames import flags, liveness, source
from docc.python._frames.liveness import own_nodes
from docc.python._numpy import registry

LOOPS = (ast.For, ast.While)
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return, ast.Break, ast.Continue, ast.Pass)
_OPERATIONS = (ast.BinOp, ast.AugAssign, ast.Compare, ast.Call)
_EVALUATING = frozenset(["eval", "evaluate", "f_locals", "query"])
# Entering a compiled part costs about as much as this many iterations do in Python.
_FEW_ITERATIONS = 4


class Callee(enum.Enum):
    COMPILED = enum.auto()
    FOREIGN = enum.auto()
    """A library's, and not compiled."""
    OTHER = enum.auto()
    """The user's, or known only at run time."""


def is_own(filename: str, module: str, package: str) -> bool:
    """Whether code belongs with the decorated function, whose top-level package is `package`."""
    top = module.partition(".")[0]
    return top == package or not (source.is_installed(filename) or top == "docc" or top in classes.LIBRARIES)


def is_short(loop: ast.For | ast.While) -> bool:
    """Whether it plainly has few iterations, and no loop inside."""
    if isinstance(loop, ast.While) or any(isinstance(each, LOOPS) for each in own_nodes(loop.body)):
        return False
    match loop.iter:
        case ast.Call(ast.Name("range"), [ast.Constant(int(count))]):
            return count <= _FEW_ITERATIONS
        case ast.Tuple(items) | ast.List(items):
            return len(items) <= _FEW_ITERATIONS
    return False


def has_nested_loops(run: Iterable[ast.stmt]) -> bool:
    kinds = (*LOOPS, ast.comprehension)
    loops = (each for each in own_nodes(run) if isinstance(each, (*LOOPS, *liveness.COMPREHENSIONS)))
    return any(sum(isinstance(each, kinds) for each in ast.walk(loop)) > 1 for loop in loops)


class Survey:
    """Its answers steer the splitting. They go by the globals as they are at the first call."""

    def __init__(self, function: types.FunctionType, definition: ast.FunctionDef, package: str) -> None:
        self._globals, self._package, self._name = function.__globals__, package, function.__code__.co_name
        declarations = (x for x in own_nodes(definition.body) if isinstance(x, ast.Global | ast.Nonlocal))
        self.declared = frozenset(name for each in declarations for name in each.names)
        """The names that `global` and `nonlocal` list."""
        self._cells = {*function.__code__.co_freevars, *function.__code__.co_cellvars}
        self._variables = liveness.local_names(definition) | set(function.__code__.co_freevars)

    def value_of(self, node: ast.expr) -> Any:
        """What a global, or an attribute of a module, is now; or MISSING."""
        if isinstance(node, ast.Name) and node.id not in self._variables:
            return self._globals.get(node.id, vars(builtins).get(node.id, MISSING))
        if isinstance(node, ast.Attribute) and type(owner := self.value_of(node.value)) is types.ModuleType:
            return vars(owner).get(node.attr, MISSING)
        return MISSING

    def _is_own(self, value: Any) -> bool:
        kind = type(value)
        if kind is types.FunctionType:
            return is_own(value.__code__.co_filename, value.__globals__.get("__name__", ""), self._package)
        name = str((value if issubclass(kind, type) else kind).__module__)
        filename = getattr(sys.modules.get(name), "__file__", None)
        return name.startswith("docc.") or (filename is not None and is_own(filename, name, self._package))

    def callee(self, call: ast.Call) -> Callee:
        found = self.value_of(call.func)
        if found is MISSING and isinstance(call.func, ast.Attribute):
            receiver = self.value_of(call.func.value)
            if type(receiver) is np.ufunc:
                return Callee.COMPILED
            if receiver is MISSING or type(receiver) in (np.ndarray, dict, types.ModuleType):
                return Callee.OTHER
            return Callee.OTHER if self._is_own(receiver) else Callee.FOREIGN
        if found is MISSING or self._is_own(found) or type(found) in (types.MethodType, functools.partial):
            return Callee.OTHER
        is_compiled = any(found is each for each in (*registry.FUNCTIONS, *registry.PURE))
        return Callee.COMPILED if is_compiled and found is not print else Callee.FOREIGN

    def takes_callbacks(self, call: ast.Call) -> bool:
        found = self.value_of(call.func)
        return type(found) is types.FunctionType and found.__globals__.get("__name__", "").startswith(
            "scipy."
        )

    def is_inspected(self, definition: ast.FunctionDef) -> bool:
        """Whether a callee may look at the function's variables, as `np.bmat` and pandas' `query` do."""

        def inspects(node: ast.expr) -> bool:
            found = self.value_of(node)
            names = found.__code__.co_names if type(found) is types.FunctionType else ()
            return "f_locals" in names or getattr(node, "attr", None) in _EVALUATING

        return any(inspects(x) for x in own_nodes(definition.body) if isinstance(x, ast.Name | ast.Attribute))

    def may_be_split(self, call: ast.Call) -> bool:
        """Whether the callee may be a decorated function, this one included, that is not compiled whole."""
        name = getattr(call.func, "id", getattr(call.func, "attr", None))
        return name == self._name or issubclass(type(self.value_of(call.func)), _core.Dispatcher)

    def obstacle(self, node: ast.stmt) -> str | None:
        """Why the statement means something else in a function of its own, if it does."""
        for each in own_nodes([node]):
            if isinstance(each, ast.Yield | ast.YieldFrom):
                return "yield is not compiled."
            if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Del):
                return "del is not compiled in a function that runs partly in Python."
            if isinstance(each, ast.Global | ast.Nonlocal):
                return f"{type(each).__name__.lower()} is not compiled."
            for flag in flags.polled(each) if isinstance(each, LOOPS) else ():
                if isinstance(flag, ast.Name) and flag.id in self._cells:  # A part would get only its value.
                    return flags.reason(flag)
        if any(isinstance(each, ast.Name) and each.id == "super" for each in ast.walk(node)):
            return "super() is not compiled in a function that runs partly in Python."
        if names := self.declared & liveness.assigned([node]):
            return f"Assigning to '{min(names)}', which is not a local variable, is not compiled."
        return None

    def refusal(self, node: ast.stmt) -> str | None:
        """Why a statement without loops is sure to need Python, if it is."""
        for each in own_nodes([node]):
            if isinstance(each, ast.stmt) and not isinstance(each, (*_SIMPLE, ast.If)):
                return "This kind of statement is not compiled outside a loop."
            if isinstance(each, ast.Attribute) and not isinstance(each.ctx, ast.Load):
                return f"Assigning to the attribute '{each.attr}' is not compiled."
            if isinstance(each, ast.Call) and self.callee(each) is Callee.FOREIGN:
                return f"The function {ast.unparse(each.func)} is not compiled."
        return self.obstacle(node)

    def is_doubtful(self, node: ast.stmt) -> bool:
        """Whether it calls something that may not compile, so that it must not drag others along."""
        return any(
            isinstance(each, ast.Call)
            and self.callee(each) is Callee.OTHER
            and getattr(each.func, "attr", None) not in registry.METHODS
            for each in own_nodes([node])
        )

    def is_worth_trying(self, run: list[ast.stmt]) -> bool:
        """A single array operation is no faster for being compiled."""
        nodes = list(own_nodes(run))
        if any(isinstance(each, liveness.COMPREHENSIONS) for each in nodes) or any(
            map(self.is_doubtful, run)
        ):
            return True
        return sum(isinstance(each, _OPERATIONS) for each in nodes) > 1
