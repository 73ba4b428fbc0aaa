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
        self.rare_arms: set[ast.stmt] | None = None
        """The first statements of the branches that are late failures. None if there may be none."""
        self.free_variables: set[str] = set()
        """Those of the closures from outside that have been traced."""
        self._function, self._arguments = function, arguments
        self.calls: list[Function] = []
        self.node: ast.AST | None = None
        """The statement or expression that is being traced."""
        self.raised: ast.expr | None = None
        """The operand of the last `raise`."""
        self.loop: Any = None
        """The innermost open run-time loop."""
        self.loops_traced = 0
        self.generators: set[ast.FunctionDef] = set()
        """Those of the user's, without a closure, that have been called."""
        self.open_iterators = 0
        """How many generator expressions and `map`s are computing an item."""
        self.suspended: list[Frame] = []
        """Those whose loop runs over a generator, while the generator's code is traced."""
        self.runtime_containers: set[Hashable] = set()
        """The origins of the lists and dicts that must be on the heap."""
        self.has_remote_heap = False
        """As `_heap.memory` describes it."""
        self.may_have_heap = False
        self.copies_long_lists = True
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

    @property
    def is_watched(self) -> bool:
        """Whether this is a part whose exceptions may be caught, and must leave all as Python does."""
        return self.is_part and self._arguments[0] is not None

    def with_inputs(self, inputs: Inputs) -> "Session":
        """One that knows only what this one has found out about the heap."""
        made = Session(inputs, self._function, self._arguments, is_part=self.is_part)
        made.may_split, made.may_have_heap = self.may_split, self.may_have_heap
        made.copies_long_lists, made.heap = self.copies_long_lists, self.heap
        made.rare_arms = self.rare_arms
        made.runtime_containers = set(self.runtime_containers if self.heap else ())
        made.has_remote_heap = self.has_remote_heap
        return made

    @contextlib.contextmanager
    def computing_item(self) -> Iterator[None]:
        self.open_iterators += 1
        try:
            yield
        finally:
            self.open_iterators -= 1

    def require_heap(self, what: str) -> Any:
        """`what` names that which needs it, for the case that this function cannot have one."""
        if self.heap is not None:
            return self.heap
        if self.may_have_heap:
            raise NeedsHeapError(f"{what} needs a heap.", "")
        raise UnsupportedError(f"{what} is not compiled here.", "Use NumPy arrays and loops.")

    def count_statement(self) -> None:
        trace = state.active()
        trace.statements += 1
        self._traced += 1
        if self._traced in _LOOK_AHEAD_AFTER:
            self.findings.unrolls_long_lists = not (self.may_have_heap and self.copies_long_lists)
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


class NeedsHeapError(values.ChangedAtRunTimeError):
    """The next trace must have a heap."""

    def __init__(self, problem: str, remedy: str) -> None:
        UnsupportedError.__init__(self, problem, remedy)
        self.origin = None


class RetraceError(Exception):
    """The trace is out of date."""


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
        self.assign_outer: Callable[[str, Any, bool], None]
        """Assigns a name that is not local. The flag says that `global` has declared it."""
        self.source: Any = None
        """For one from outside, the Input that it is."""
        self.has_array_loops = False
        """Whether its loops are part of an array operation, rather than what the user wrote."""
        self.stamp = state.builder().stamp()

    @property
    def name(self) -> str:
        return self.node.name if isinstance(self.node, ast.FunctionDef) else "<lambda>"

    def is_same(self, other: "Function") -> bool:
        """Whether both have one code and one closure."""
        if self is other or self.node is not other.node or None in (self.source, other.source):
            return self is other
        if self.source.example.__closure__ is None:
            return self.source.example.__globals__ is other.source.example.__globals__
        return active_inputs().pin(self.source) is active_inputs().pin(other.source)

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
    cleanups: int
    """How many of the frame's are around the loop."""


class Cleanup(NamedTuple):
    """A `finally` block or an `__exit__`, and the handlers around its statement."""

    run: Callable[[], object]
    handlers: tuple[state.Handler, ...]


class Frame:
    def __init__(self, session: Session, function: Function, variables: Variables) -> None:
        session.expect_statements(size.written(liveness.statements(function.node)))
        self.session = session
        self.function = function
        self.variables = variables
        self.liveness = liveness.of(function.node)
        self.returns = Join()
        self.loops: list[LoopTargets] = []
        self.cleanups: list[Cleanup] = []
        self.raise_again: Callable[[], Any] | None = None
        """In an `except` block, what a bare `raise` does."""
        self.consume: Callable[[Callable[[], Any]], None] | None = None
        """In a generator, what gets each item."""
        self.read_phis: Callable[[], Variables] | None = None
        """While the frame is suspended, gives its variables."""
        self.homes: dict[str, tuple[Phi, bool]] = {}
        """The phi of each variable that a loop keeps in one, and whether iterations read it from there."""
        self.shadows: collections.ChainMap[str, Any] = collections.ChainMap()
        """The variables of the comprehensions that are being evaluated."""
        self._callers = state.active().stack
        self._stack = (*self._callers, SourceLine("", 0, ""))
        """As `locate` has last set it. Most nodes are on the same line as the one before."""
        for name in sorted(self.liveness.shared & variables.keys()):
            self.bind(name, variables.pop(name))

    def now(self) -> Variables:
        return self.variables if self.read_phis is None else self.read_phis()

    def peek(self, name: str) -> Any:
        """A local variable, which may be UNBOUND."""
        value = control.current(self.now().get(name, UNBOUND))
        if name not in self.liveness.shared:
            return value
        return control.each_type(
            lambda cell: cell if cell is UNBOUND else cell.stored("cell_contents"), value
        )

    def _bind_shared(self, name: str, value: Any) -> None:
        """A variable that inner functions assign holds a cell on the heap, from its first assignment on."""

        def put(cell: Any) -> Any:
            if cell is UNBOUND:
                return self.session.require_heap("nonlocal").new_cell((self.function.node, name), value)
            cell.assign("cell_contents", value)
            return cell

        self.variables[name] = control.each_type(put, control.current(self.variables.get(name, UNBOUND)))

    def assign_from_inside(self, name: str, value: Any, is_global: bool) -> None:
        """As `Function.assign_outer`, for a function that is defined in this frame."""
        if is_global or name not in self.liveness.locals:
            self.function.assign_outer(name, value, is_global)
            return
        cell = control.current(self.now().get(name, UNBOUND))
        if cell is UNBOUND or isinstance(cell, values.Union):
            raise UnsupportedError(
                f"An inner function assigns '{name}', which may have no value yet.", "Give it one first."
            )
        cell.assign("cell_contents", value)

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
        value = self.peek(name)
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
        if name in self.liveness.declared:
            self.function.assign_outer(name, value, name in self.liveness.globals)
            return
        if name in self.liveness.shared:
            self._bind_shared(name, value)
            return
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
