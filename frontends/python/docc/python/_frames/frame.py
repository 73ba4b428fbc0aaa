"""The variables of one function while it is being traced."""

import ast
import builtins
import collections
import contextlib
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from docc._errors import SourceLine, UnsupportedError
from docc._sources import MISSING, Step
from docc._staging.trace import control, state, values
from docc._staging.trace.array import Array
from docc._staging.trace.control import Join, Stored, Variables
from docc._staging.trace.inputs import Inputs
from docc._staging.trace.phi import Phi
from docc._staging.trace.values import UNBOUND
from docc._table import Table
from docc.python._frames import liveness, size
from docc.python._frames.source import Definition

# A program that inlines to more than this would take minutes to compile.
MAX_STATEMENTS = 20_000
# After tracing this many, the rest are counted in the syntax. Nearly all programs are shorter, and skip that.
_LOOK_AHEAD_AFTER = (500, 1500, 4500, 8000)
# A loop's body is traced again until the types of its variables are known, and nested loops multiply that.
_MAX_TRACED = 5 * MAX_STATEMENTS


class Session:
    """What the frames of one compilation share."""

    def __init__(
        self, inputs: Inputs, function: Any, arguments: tuple[Any, ...], *, is_part: bool = False
    ) -> None:
        self.inputs = inputs
        self.is_part = is_part
        """Whether these are some statements of a function whose driver runs the others in Python."""
        self.may_split = False
        """Whether Python can take over what is refused, so that refusing costs only speed."""
        self.free_variables: set[str] = set()
        """Those of the closures from outside that have been traced."""
        self._function, self._arguments = function, arguments
        self.calls: list[Definition] = []
        self.node: ast.AST | None = None
        """The statement or expression that is being traced."""
        self.raised: ast.expr | None = None
        """The operand of the last `raise`."""
        self.loop: Any = None
        """The innermost open run-time loop."""
        self.runtime_containers: dict[Any, Any] = {}
        """By their origin, the contents of the lists and dicts that must exist at run time."""
        self.may_have_heap = False
        self.heap: Any = None
        """That of `references`, once a trace has needed it."""
        self.findings = size.Findings()
        self.helper_sizes: dict[Hashable, int] = {}
        self.shared_helpers: dict[Hashable, Any] = {}
        """These two are what `helpers.call` has learned of a function, by the kinds of its arguments."""
        self.copies = 1
        """How many items the unrolled comprehensions around the current expression make together."""
        self._traced = 0
        """The statements so far, with those that were taken back and traced again."""

    def count_statement(self) -> None:
        trace = state.active()
        trace.statements += 1
        self._traced += 1
        if self._traced in _LOOK_AHEAD_AFTER:
            self.expect_statements(
                size.inlined(self._function, self._arguments, self.findings, MAX_STATEMENTS)
            )
        self.expect_statements(trace.statements)
        if self._traced > _MAX_TRACED:
            raise LimitError(
                "Finding the types of the variables in these nested loops takes too long.",
                "Give each variable its final type before the loops.",
            )

    def expect_statements(self, count: int) -> None:
        """Refuses a program that has at least so many."""
        if count > MAX_STATEMENTS:
            raise LimitError(
                f"With calls inlined and loops unrolled, there are over {MAX_STATEMENTS} statements.",
                "Compile its parts as functions of their own, and call those from plain Python.",
            )

    def table(self, numbers: np.ndarray[Any, Any]) -> Array:
        """A constant 1-d array, which the compiled code is given at each call as it is given a global one."""
        # A step must start from an object that a later process finds again, such as the function's code.
        start = next(source.expected for source in self.inputs.sources if source.exact)
        array: Array = self.inputs.follow(
            start, Step.CALL, Table(numbers.tobytes(), numbers.dtype.str), "table"
        )
        state.builder().guard(array.shape[0].eq(numbers.size))
        return array


def active_session() -> Session:
    session: Session = state.active().frontend
    return session


def active_inputs() -> Inputs:
    return active_session().inputs


class LimitError(UnsupportedError):
    """No other way of compiling the same code will do better."""


class Function(values.Dynamic):
    """A Python function that can be inlined."""

    description = "a function"

    def __init__(
        self,
        node: Definition,
        filename: str | None,
        qualified_name: str,
        outer: Callable[[str], Any],
        default: Callable[[str, int | None], Any],
    ) -> None:
        self.node = node
        self.filename = filename
        """None for our own library code, whose lines are of no use to the user."""
        self.qualified_name = qualified_name
        self.outer = outer
        """Looks up a name that is not local."""
        self.default = default
        """A parameter's default, by its name, and its position from the end if it has one. Or MISSING."""
        self.has_array_loops = False
        """Whether its loops are part of an array operation, rather than what the user wrote."""
        self.stamp = state.builder().stamp()

    @property
    def name(self) -> str:
        return self.node.name if isinstance(self.node, ast.FunctionDef) else "<lambda>"

    def predates(self, stamp: int) -> bool:
        return self.stamp < stamp


class Method(values.Dynamic):
    """A function with its first argument supplied. `function` is a lowering if `name` is given."""

    description = "a bound method"

    def __init__(self, function: Any, receiver: Any, name: str | None = None) -> None:
        self.function, self.receiver, self.name = function, receiver, name

    def predates(self, stamp: int) -> bool:
        return values.predates((self.function, self.receiver), stamp)


class LoopTargets(NamedTuple):
    node: ast.For | ast.While
    exit: Join
    next: Join


class Frame:
    def __init__(self, session: Session, function: Function, variables: Variables) -> None:
        session.expect_statements(size.written(liveness.statements(function.node)))
        self.session = session
        self.function = function
        self.variables = variables
        self.liveness = liveness.of(function.node)
        self.returns = Join()
        self.loops: list[LoopTargets] = []
        self.homes: dict[str, tuple[Phi, bool]] = {}
        """The phi of each variable that a loop keeps in one, and whether iterations read it from there."""
        self.shadows: collections.ChainMap[str, Any] = collections.ChainMap()
        """The variables of the comprehensions that are being evaluated."""
        self._callers = state.active().stack
        self._stack = (*self._callers, SourceLine("", 0, ""))
        """As `locate` has last set it. Most nodes are on the same line as the one before."""

    def locate(self, node: ast.expr | ast.stmt) -> None:
        self.session.node = node
        if self.function.filename is None:
            return
        trace = state.active()
        if trace.stack is not self._stack or self._stack[-1].line != node.lineno:
            self._stack = (
                *self._callers,
                SourceLine(self.function.filename, node.lineno, self.function.name),
            )
            trace.locate(self._stack)

    def lookup(self, name: str, *, shadowed: bool = True) -> Any:
        if shadowed and name in self.shadows:
            return self.shadows[name]
        if name not in self.liveness.locals:
            return self.function.outer(name)
        value = control.current(self.variables.get(name, UNBOUND))
        if any(each is UNBOUND for each in values.alternatives(value)):
            bound = (
                value.tag.ne(value.alternatives.index(UNBOUND))
                if isinstance(value, values.Union)
                else state.FALSE
            )
            state.require(
                bound,
                UnboundLocalError,
                f"cannot access local variable '{name}' where it is not associated with a value",
            )
            value = values.narrow(value, lambda each: each is not UNBOUND)
        return value

    def bind(self, name: str, value: Any) -> None:
        value = values.evaluated(value, name)
        if isinstance(value, Array) and not value.storage.is_named and self.function.filename is not None:
            value.storage.buffer.rename(name)
            value.storage.is_named = True
        phi, reload = self.homes.get(name, (None, False))
        if phi is not None and phi.holds(value):
            phi.write(value)
            value = Stored(phi, [value], reload=reload)
        self.variables[name] = value

    @contextlib.contextmanager
    def on_one_path(self) -> Iterator[None]:
        """For an arm of a branch, whose assignments the other arms must not see."""
        before, self.variables = self.variables, dict(self.variables)
        try:
            yield
        finally:
            self.variables = before

    def live(self, names: liveness.Names) -> Variables:
        return {name: value for name, value in self.variables.items() if name in names}

    def only(self, names: liveness.Names) -> Variables:
        """As `live`, for a few names among many variables."""
        return {name: self.variables[name] for name in sorted(names) if name in self.variables}


def global_lookup(inputs: Inputs, module_globals: dict[str, Any], name: str) -> Any:
    value = inputs.follow(module_globals, Step.GLOBAL, name, name)
    if value is MISSING:
        value = inputs.follow(builtins, Step.ATTRIBUTE, name, name)
    if value is MISSING:
        state.fail(NameError, f"name '{name}' is not defined")
    return value
