"""`try`. A check that fails under a handler for its exception jumps there, as `break` jumps to a loop's end.

try: A                     { { A; else-block; goto end }     A's checks jump to this block's end
except E: B         =>       B }
else: ...                  end:
"""

import ast
import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

from docc import _core
from docc._core import Expr
from docc._errors import Failure, NeedsPythonError, SourceLine, UnsupportedError
from docc._staging.trace import packing, state, values
from docc._staging.trace.control import Join, Variables
from docc._staging.trace.scalar import as_scalar, python_int
from docc.python._frames import liveness
from docc.python._frames.frame import Cleanup, Frame
from docc.python._host import effects
from docc.python._interp import expressions, statements, text

_THROWN = "the exception"
"""Its name among the variables that go to a handler. No variable of Python's can have it."""
_DETAILS = 6
_FROM_HOST = -1
# Compiled code ends the call at once for these: they come from a poll, or from the runtime.
_UNCATCHABLE = (KeyboardInterrupt, SystemExit, TimeoutError, MemoryError)


class _Thrown(NamedTuple):
    """An exception, as traced values. Its object is made only where it is needed."""

    check: Any
    """A position among the handler's `checks`, or `_FROM_HOST`."""
    details: tuple[Any, ...]
    holder: Any
    """From the host, a list that has the object."""


class Handler:
    def __init__(
        self,
        frame: Frame | None,
        classes: tuple[type[BaseException], ...],
        live: liveness.Names = frozenset(),
        *,
        is_needed: bool,
    ) -> None:
        """`is_needed` says whether the handler's code needs to know what was raised."""
        self.classes, self._frame, self._live, self.is_needed = classes, frame, live, is_needed
        self.only_passes_on = frame is None
        self.checks: list[tuple[Failure, tuple[SourceLine, ...]]] = []
        self.entry: Join

    def take(self, thrown: _Thrown | None) -> NoReturn:
        now = {} if self._frame is None else self._frame.now()
        variables = {name: value for name, value in now.items() if name in self._live}
        self.entry.jump(variables | ({_THROWN: thrown} if self.is_needed else {}))

    def take_failure(self, failure: Failure, details: Sequence[Expr | int]) -> NoReturn:
        trace = state.active()
        self.checks.append((failure, trace.stack))
        trace.undo.append((None, self._forget_last))
        numbers = [python_int(state.let(_as_index(each))) for each in details if self.is_needed]
        self.take(_Thrown(len(self.checks) - 1, (*numbers, *[0] * (_DETAILS - len(numbers))), None))

    def _forget_last(self) -> None:
        self.checks.pop()

    def take_exception(self, exception: Any) -> NoReturn:
        self.take(_Thrown(_FROM_HOST, (0,) * _DETAILS, exception))

    def as_object(self, thrown: _Thrown) -> Any:
        failures = [failure for failure, _ in self.checks]

        def exception(check: int, details: tuple[int, ...], holder: Any) -> Any:
            return holder[0] if check == _FROM_HOST else failures[check].exception(details)

        made = text.made_now(exception, tuple(thrown), ValueError(), is_repeatable=True)
        made.description = "an exception"
        return made

    def raise_again(self, thrown: _Thrown) -> NoReturn:
        trace, check = state.active(), as_scalar(thrown.check).real
        here, details = trace.stack, [as_scalar(each).real for each in thrown.details]
        for number, (failure, stack) in enumerate(self.checks):
            trace.locate(stack)
            state.check(check.ne(number), failure, details)
        if here:
            trace.locate(here)
        if any(each is not None for each in values.alternatives(thrown.holder)):
            packing.host_call(_raise_item, thrown.holder)
        state.end_path()


def _as_index(detail: Expr | int) -> Expr:
    return _core.cast("index", state.index(detail))


@effects.repeatable
def _raise_item(holder: list[BaseException]) -> NoReturn:
    raise holder[0]


def classes_of(frame: Frame, node: ast.expr | None) -> tuple[type[BaseException], ...]:
    """They are evaluated before the `try`, and so must be simple."""
    is_simple = all(
        isinstance(x, ast.Name | ast.Attribute | ast.Tuple | ast.Load) for x in ast.walk(node or ast.Load())
    )
    found = BaseException if node is None else expressions.evaluate(frame, node) if is_simple else None
    classes = found if type(found) is tuple else (found,)
    if not all(isinstance(x, type) and issubclass(x, BaseException) and type(x) is type for x in classes):
        raise UnsupportedError("The classes of this `except` are not known in advance.", "Name them there.")
    return classes


def takes_interrupts(classes: Sequence[type[BaseException]]) -> bool:
    """Notes the classes of a handler, and tells whether one of them comes from outside the code."""
    if any(issubclass(MemoryError, each) for each in classes):
        effects.note_catches_memory_errors()
    return any(each is BaseException or each in _UNCATCHABLE for each in classes)


@contextlib.contextmanager
def uninterrupted(frame: Frame, *, is_wanted: bool) -> Iterator[None]:
    """Code without a loop of its own sees an interrupt no sooner than it ends."""
    session, before = frame.session, frame.session.loops_traced
    try:
        yield
    except state.Unreachable:
        pass
    else:
        raise AssertionError("the block ends with a jump")
    if is_wanted and session.loops_traced > before:
        raise NeedsPythonError(
            "A handler or a `finally` around a loop must also run after an interrupt.",
            "Name the exceptions to catch, or put the `try` around the call.",
        )
    raise state.Unreachable


def catch(frame: Frame | None, handler: Handler, inside: Callable[[], NoReturn]) -> _Thrown:
    """Goes on where `inside` has raised. If it cannot, the path ends."""
    handler.entry = Join()
    variables = dict(handler.entry.run(inside))
    state.active().pending.clear()  # What was being computed is of no more use.
    thrown: _Thrown = variables.pop(_THROWN, None)
    if frame is not None:
        frame.variables = variables
    return thrown


def _has_bare_raise(body: Sequence[ast.stmt]) -> bool:
    return any(isinstance(x, ast.Raise) and x.exc is None for node in body for x in ast.walk(node))


def _run_clause(frame: Frame, clause: ast.ExceptHandler, handler: Handler, thrown: _Thrown) -> None:
    if clause.name and clause.name in liveness.read(clause.body):
        frame.bind(clause.name, handler.as_object(thrown))
    outer, frame.raise_again = frame.raise_again, functools.partial(handler.raise_again, thrown)
    try:
        statements.execute(frame, clause.body)
    finally:
        frame.raise_again = outer
    if clause.name:
        frame.variables[clause.name] = values.UNBOUND


def _with_handlers(frame: Frame, node: ast.Try) -> None:
    handlers = []
    for clause in node.handlers:
        is_needed = clause.name in liveness.read(clause.body) or _has_bare_raise(clause.body)
        live = frame.liveness.at_head[clause]
        handlers.append(Handler(frame, classes_of(frame, clause.type), live, is_needed=is_needed))
    named = [each for handler in handlers for each in handler.classes]
    end = Join()

    def leave() -> NoReturn:
        end.jump(frame.live(frame.liveness.before_finally[node]))

    def body() -> NoReturn:
        with state.handled_by((*handlers, *state.active().handlers)):
            statements.execute(frame, node.body)
        statements.execute(frame, node.orelse)
        leave()

    def up_to(count: int) -> NoReturn:
        """The statement with its first clauses."""
        if not count:
            with uninterrupted(frame, is_wanted=takes_interrupts(named)):
                body()
        handler = handlers[count - 1]
        _run_clause(frame, node.handlers[count - 1], handler, catch(frame, handler, lambda: up_to(count - 1)))
        leave()

    frame.variables = end.run(lambda: up_to(len(handlers)))


def _with_finally(frame: Frame, node: ast.Try) -> None:
    """The `finally` block is traced once for each way out."""
    if any(isinstance(x, ast.Return | ast.Break | ast.Continue) for y in node.finalbody for x in ast.walk(y)):
        raise UnsupportedError("A jump in a `finally` block is not compiled.", "Move it after the block.")
    outer, end = state.active().handlers, Join()
    handler = Handler(frame, (BaseException,), frame.liveness.at_head[node], is_needed=True)

    def body() -> NoReturn:
        with uninterrupted(frame, is_wanted=True):
            frame.cleanups.append(
                Cleanup(functools.partial(statements.execute, frame, node.finalbody), outer)
            )
            try:
                with state.handled_by((handler, *outer)):
                    _with_handlers(frame, node) if node.handlers else statements.execute(frame, node.body)
            finally:
                frame.cleanups.pop()
            statements.execute(frame, node.finalbody)
            end.jump(frame.live(frame.liveness.after[node]))

    def whole() -> Variables:
        thrown = catch(frame, handler, body)
        statements.execute(frame, node.finalbody)
        handler.raise_again(thrown)

    frame.variables = end.run(whole)


def try_statement(frame: Frame, node: ast.Try) -> None:
    if state.active().on_gpu:
        raise UnsupportedError("try is not compiled for a GPU.", "Test the condition with `if`.")
    _with_finally(frame, node) if node.finalbody else _with_handlers(frame, node)


def failing_in_order(body: Callable[[], Any]) -> Any:
    """`body()`, where all that comes before an exception happens, and nothing that comes after it.

    The passes may move a store across a check, but never across a jump. So each check jumps to the end, and
    fails there.
    """
    end, handler = Join(), Handler(None, (BaseException,), is_needed=True)

    def inside() -> NoReturn:
        with state.handled_by((handler,)):
            result = values.evaluated(body())
        end.jump({"": result})

    def whole() -> Variables:
        handler.raise_again(catch(None, handler, inside))

    return end.run(whole)[""]


def clean_up(frame: Frame, kept: int = 0) -> None:
    """Runs the `finally` blocks that a jump leaves: all but the outermost `kept`."""
    cleanups = frame.cleanups
    try:
        for count in reversed(range(kept, len(cleanups))):
            frame.cleanups = cleanups[:count]
            with state.handled_by(cleanups[count].handlers):
                cleanups[count].run()
    finally:
        frame.cleanups = cleanups


def raise_directly(kind: type[BaseException]) -> None:
    """Jumps to the handler for a new exception of this class, if there is one that ignores the object."""
    handler = state.handler_for(kind)
    if isinstance(handler, Handler) and not handler.is_needed:
        handler.take(None)
