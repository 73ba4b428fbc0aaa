"""The state of one compilation, and the few statements that everything else is built from."""

import contextlib
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn, Protocol

from docc import _core
from docc._core import Expr
from docc._errors import NOT_PYTHONS, Failure, SourceLine, UnsupportedError, compile_error
from docc._options import NATIVE

TRUE = _core.const("bool", True)
FALSE = _core.const("bool", False)


class Unreachable(Exception):
    """Control does not get past the statement just emitted, so tracing stops on this path."""


class Deferred(Protocol):
    def materialize(self) -> Any: ...


class Handler(Protocol):
    """An `except` or a `finally` around the code that is being traced."""

    classes: tuple[type[BaseException], ...]
    only_passes_on: bool
    """Whether it raises each exception again at once, so that a call need not go by way of it."""

    def take_failure(self, failure: Failure, details: Sequence[Expr | int]) -> NoReturn: ...

    def take_exception(self, exception: Any) -> NoReturn:
        """For one that a host call has raised."""


class Checkpoint(NamedTuple):
    builder: _core.Checkpoint
    pending: list[Deferred]
    waiting: tuple[Deferred, ...]
    undo: int
    stack: tuple[SourceLine, ...]
    statements: int


class Trace:
    def __init__(self, name: str, proof_budget: int, *, speculating: bool) -> None:
        self.builder = _core.Builder(name, proof_budget)
        self.speculating = speculating
        self.failures: list[Failure] = []
        self.host_sites: list[tuple[Callable[..., Any], Any]] = []
        self.host_stacks: dict[int, tuple[SourceLine, ...]] = {}
        """Where each of those is called."""
        self.computed: list[Callable[..., Any]] = []
        """The functions in recipes that do more than put their parts together."""
        self.shares_cores = False
        """Whether it calls a library that has threads of its own, which spin after each call."""
        self.on_gpu = False
        self.is_exported = False
        self.may_call_numpy = False
        """Whether a loop of NumPy's may stand in for a slower one of ours. Exported code has no NumPy."""
        self.keeps_order = False
        """Whether the user's own loops must run as they are written."""
        self.precision = NATIVE
        """That of matrix products."""
        self.threads = 1
        """How many threads an operation that cuts up its own work should expect."""
        self.pending: list[Deferred] = []
        """The array expressions of the open block that have been neither stored nor used."""
        self.undo: list[tuple[object, Callable[[], None]]] = []
        """Each change to a compile-time object, with the function that takes it back."""
        self.stack: tuple[SourceLine, ...] = ()
        self.places: dict[tuple[tuple[SourceLine, ...], str, str], int] = {}
        """The IR's file numbers. Each is a function, with the calls through which it was inlined."""
        self.joins: list[Any] = []
        """The open blocks that a jump can leave, outermost first."""
        self.handlers: tuple[Handler, ...] = ()
        """In the order in which they are tried."""
        self.storages: set[Any] = set()
        """All that has been declared."""
        self.loop_depth = 0
        self.body_start = 0
        """The builder's stamp at the start of the innermost loop or recursive function."""
        self.in_recursion = False
        self.in_users_code = True
        """Whether the variables are the user's, so that a message may name them."""
        self.statements = 0
        """How many of the frontend's statements the IR holds so far."""
        self.call: Callable[..., Any]
        """Calls a function as the traced code would. The frontend sets it."""
        self.frontend: Any = None
        """The frontend's own state."""
        self.anew: Callable[[], tuple[Trace, Any]]
        """Gives a trace with the same settings, and its inputs, for a frontend that starts again."""

    def locate(self, stack: tuple[SourceLine, ...]) -> None:
        self.stack = stack
        filename, line, function = stack[-1]
        self.builder.locate(self.places.setdefault((stack[:-1], filename, function), len(self.places)), line)

    def save(self) -> Checkpoint:
        return Checkpoint(
            self.builder.save(),
            self.pending,
            tuple(self.pending),
            len(self.undo),
            self.stack,
            self.statements,
        )

    def restore(self, checkpoint: Checkpoint) -> None:
        self.builder.restore(checkpoint.builder)
        while len(self.undo) > checkpoint.undo:
            self.undo.pop()[1]()
        self.pending = checkpoint.pending
        self.pending[:] = checkpoint.waiting
        self.stack, self.statements = checkpoint.stack, checkpoint.statements
        if checkpoint.stack:
            self.locate(checkpoint.stack)


_local = threading.local()


def active() -> Trace:
    trace: Trace = _local.trace
    return trace


def builder() -> _core.Builder:
    return active().builder


@contextlib.contextmanager
def tracing(trace: Trace) -> Iterator[None]:
    outer, _local.trace = getattr(_local, "trace", None), trace
    try:
        yield
    finally:
        _local.trace = outer


def index(value: Expr | int) -> Expr:
    return value if isinstance(value, Expr) else _core.const("index", value)


def let(value: Expr, name: str = "t") -> Expr:
    """Evaluates `value` here, once. Needed before memory changes, and for a value used twice."""
    return builder().let(name, value)


def flush() -> None:
    """Computes the pending array expressions, as must happen before their operands change."""
    pending = active().pending
    while pending:
        pending[0].materialize()


def prove(condition: Expr) -> bool:
    return builder().prove(condition)


def speculate(condition: Expr) -> bool:
    """Whether `condition` holds here, if need be by keeping this variant to arguments for which it does.

    Other arguments then cost a compilation, so this is for conditions that nearly always hold.
    """
    trace = active()
    return trace.builder.speculate(condition) if trace.speculating else trace.builder.prove(condition)


def decide(condition: Expr) -> Expr:
    """`condition`, as a constant if it can be made one. For conditions that rarely differ between calls."""
    return TRUE if speculate(condition) else FALSE if speculate(~condition) else condition


def likely(condition: Expr) -> Expr:
    """`condition`, as a constant if it is certainly false or can be made true."""
    return TRUE if speculate(condition) else FALSE if prove(~condition) else condition


def pin(value: Expr) -> Any:
    """The constant that `value` is in this call, to which the variant is then kept; or None."""
    example = builder().example(value)
    if example is not None:
        builder().guard(value.eq(example))
    return example


def require(condition: Expr, kind: type[BaseException], message: str, *details: Expr | int) -> None:
    """Raises `kind` at run time unless `condition` holds. The details fill the message's `{}`."""
    if not speculate(condition):
        check(condition, Failure(kind, (message,), is_template=True), details)


def template_of(refusal: UnsupportedError) -> str:
    """The refusal at the current line, as a message for `require`."""
    return (
        str(compile_error(str(refusal), refusal.remedy, active().stack)).replace("{", "{{").replace("}", "}}")
    )


def fail(kind: type[BaseException], *arguments: object) -> NoReturn:
    """Raises `kind(*arguments)` at run time, if control gets here."""
    check(FALSE, Failure(kind, arguments), ())
    raise AssertionError("a check that cannot pass ends its path")


def end_path() -> NoReturn:
    """For a place that control never gets to."""
    with handled_by(()):
        fail(AssertionError, "docc took this place for unreachable")


def catching_handlers() -> list[Handler]:
    return [each for each in active().handlers if not each.only_passes_on]


def handler_for(kind: type[BaseException]) -> Handler | None:
    if issubclass(kind, NOT_PYTHONS):
        return None
    return next((each for each in active().handlers if issubclass(kind, each.classes)), None)


@contextlib.contextmanager
def handled_by(handlers: tuple[Handler, ...]) -> Iterator[None]:
    trace = active()
    outer, trace.handlers = trace.handlers, handlers
    try:
        yield
    finally:
        trace.handlers = outer


def check(condition: Expr, failure: Failure, details: Sequence[Expr | int]) -> None:
    trace = active()
    if trace.handlers and (handler := handler_for(failure.kind)) is not None:
        if condition.constant is False:
            handler.take_failure(failure, details)
        with when(~condition):
            handler.take_failure(failure, details)
        trace.builder.assume(condition)
        return
    trace.builder.check(condition, len(trace.failures), details)
    trace.failures.append(failure)
    if condition.constant is False:
        raise Unreachable


def evaluate_now(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Calls a pure function of constants. Its exception is raised at run time, if control gets here."""
    try:
        return function(*args, **kwargs)
    except Exception as error:
        recipe: Any = error.__reduce__()
        fail(recipe[0], *recipe[1])


@contextlib.contextmanager
def reopened(mark: _core.Mark) -> Iterator[None]:
    """Goes back to an earlier place, and to what is known there."""
    builder().enter(mark)
    yield
    builder().leave(mark)


@contextlib.contextmanager
def own_pending() -> Iterator[None]:
    """For a nested block, which must not be where an expression from outside gets computed."""
    trace = active()
    outer, trace.pending = trace.pending, []
    try:
        yield
    finally:
        trace.pending = outer


@contextlib.contextmanager
def repeated_body() -> Iterator[None]:
    """For code that may run many times."""
    trace = active()
    outer, trace.body_start = trace.body_start, builder().stamp()
    try:
        with own_pending(), contextlib.suppress(Unreachable):
            yield
    finally:
        trace.body_start = outer


@contextlib.contextmanager
def loop(
    begin: Expr | int,
    end: Expr | int,
    name: str = "i",
    *,
    is_product: bool = False,
    tasks: bool = False,
    users: bool = False,
) -> Iterator[Expr]:
    """`for counter in range(begin, end)`. The bounds must not read memory.

    With `is_product`, it is the first of three loops around `c += a * b`, for the matrix library to run.
    With `tasks`, the caller vouches that the iterations are independent, and each is worth a thread.
    With `users`, the loop is in the user's source, rather than part of an array operation.
    """
    out, begin, end = builder(), index(begin), index(end)
    stack = active().stack
    counter = out.open_loop(name, begin, end)
    with repeated_body():
        yield counter
    if stack:
        active().locate(stack)
    out.loop(counter, begin, end, out.close(), is_product, tasks, users and active().keeps_order)


@contextlib.contextmanager
def repeat() -> Iterator[None]:
    """A loop that only a jump leaves."""
    out, stack = builder(), active().stack
    out.open(True)
    with repeated_body():
        yield
    if stack:
        active().locate(stack)
    out.repeat(out.close())


@contextlib.contextmanager
def when(condition: Expr) -> Iterator[None]:
    """`if condition:`, for a body that yields no value."""
    out = builder()
    out.open(condition)
    with own_pending(), contextlib.suppress(Unreachable):
        yield
    out.branch(condition, out.close(), _core.Block())


def cell(type_name: str, name: str = "t", value: Expr | float | None = None) -> _core.Buffer:
    """A mutable scalar."""
    buffer = _core.Buffer(name, type_name)
    builder().alloc(buffer, ())
    if value is not None:
        builder().store(buffer, (), value)
    return buffer


def select(condition: Expr, a: Expr | float, b: Expr | float) -> Expr:
    """Evaluates both arms."""
    return _core.op("select", condition, a, b)


def minimum(a: Expr | int, b: Expr | int) -> Expr:
    return _core.op("min", a, b)


def maximum(a: Expr | int, b: Expr | int) -> Expr:
    return _core.op("max", a, b)


def product(factors: Sequence[Expr]) -> Expr:
    return math.prod(factors, start=index(1))
