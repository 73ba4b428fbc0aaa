"""Traces a function for one set of arguments."""

import inspect
import types
from collections.abc import Sequence
from typing import Any

from docc._errors import (
    CompileError,
    IntegerLimitError,
    NeedsPythonError,
    RunsInPythonError,
    SourceLine,
    UnsupportedError,
    compile_error,
)
from docc._options import NATIVE
from docc._sources import Step
from docc._staging.trace import state
from docc._staging.trace.inputs import Inputs
from docc._staging.trace.traced import Traced, trace_body
from docc._staging.trace.values import (
    ChangedAtRunTimeError,
    Container,
    Instance,
    alternatives,
    containers_in,
    structure,
)
from docc.python import _stdlib  # noqa: F401  # Fills the tables of lowerings.
from docc.python._frames import references, source
from docc.python._frames.frame import LimitError, Session
from docc.python._host import containers, effects
from docc.python._host.call import refuse_early, refuse_untyped
from docc.python._host.contents import RetraceError
from docc.python._interp import calls
from docc.python._numpy import special

_MAX_TRACES = 64


def parameter_names(code: types.CodeType) -> list[str]:
    """In the order of the bound arguments: positional, keyword-only, `*args`, `**kwargs`."""
    stars = bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
    return list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + stars])


def _require_real_twins(result: Any) -> None:
    """Two lists or dicts in the result that may be one object must exist at run time, to come back as one."""
    found = structure(result)  # A Union's alternatives exclude each other, so only the parts are compared.
    first: dict[Any, tuple[int, Container]] = {}
    for position, part in enumerate(found.parts if found else ()):
        _require_real_twins(part)
        for each in containers_in(part):
            if each.has_twin and each.origin is not None:
                where, twin = first.setdefault((type(each.content), len(each.content)), (position, each))
                if where != position and twin is not each:
                    raise ChangedAtRunTimeError(twin)


def _refuse_made_objects(result: Any) -> None:
    """Two variables may hold copies of one object, and the driver could go on to change it."""
    for each in alternatives(result):
        if isinstance(each, Instance):
            raise UnsupportedError(
                f"Python goes on to use {each.description} that is made here.", "Make it earlier."
            )
        for part in getattr(structure(each), "parts", ()):
            _refuse_made_objects(part)


def _in_users_terms(
    error: UnsupportedError, stack: Sequence[SourceLine]
) -> tuple[str, str, Sequence[SourceLine]]:
    """The problem, its remedy and its place. If that is in a library, the user can only change the call."""
    depth = next((k for k, each in enumerate(stack) if source.is_installed(each.filename)), 0)
    if not depth:
        return str(error), error.remedy, stack
    problem = f"The library function {stack[depth].function} is not compiled."
    return problem, "Move the call out of the innermost loops.", stack[:depth]


def _has_plain_form(owner: Any, inputs: Inputs) -> bool:
    """Python knows no other precision, nor every kind of device array."""
    options = owner._options
    on_device = options.on_gpu and any(map(owner._is_on_device, inputs.examples()))
    return not on_device and options.precision == NATIVE


def _python_may_run(error: UnsupportedError, owner: Any, inputs: Inputs) -> bool:
    """Passing a stated limit is an error."""
    is_barred = isinstance(error, LimitError) or not _has_plain_form(owner, inputs)
    return isinstance(error, NeedsPythonError) or not is_barred


def _with_restarts(traced: Traced) -> Traced:
    """Adds the failures after which Python takes over."""
    return traced._replace(
        early_checks=effects.checks_that_start_over(traced.trace),
        early_errors=() if effects.has_effects(traced.trace) else (CompileError, IntegerLimitError),
    )


def _is_stale(session: Session) -> bool:
    return session.heap is not None and session.heap.is_stale


def _prepare_retrace(session: Session, error: UnsupportedError) -> bool:
    """Whether the next trace can do better."""
    if isinstance(error, ChangedAtRunTimeError) and error.origin is not None:
        is_first = session.may_have_heap and session.heap is None
        if is_first:
            from docc.python._heap.heap import Heap

            session.heap = Heap()
        if isinstance(error.origin, type):
            is_new = session.heap is not None and session.heap.promote(error.origin)
        else:
            is_new = error.origin is not references.HEAP and containers.make_run_time(error)
        if is_first or is_new:
            return True
    if session.heap is None or isinstance(error, LimitError):
        return False
    if not session.heap.is_stale:  # Lists and dicts of Python's can do more, though slowly.
        session.heap, session.may_have_heap = None, False
        session.runtime_containers.clear()
    return True


def trace_function(
    owner: Any, examples: tuple[Any, ...], trace: state.Trace, inputs: Inputs, *, is_part: bool = False
) -> Traced:
    """Traces `owner.py_func`. Raises CompileError."""
    code, options = owner.py_func.__code__, owner._options
    if options.fallback or is_part:
        refuse_early(trace)
    names, session = parameter_names(code), Session(inputs, owner.py_func, examples, is_part=is_part)
    session.may_split = _has_plain_form(owner, inputs) and not trace.is_exported
    session.may_have_heap = not (options.on_gpu or options.has_probes or trace.is_exported)
    written = getattr(inspect.unwrap(owner.py_func), "__code__", code)
    start = (SourceLine(written.co_filename, written.co_firstlineno, written.co_name),)
    trace.call = lambda function, /, *args, **keywords: calls.call(session, function, args, keywords)
    trace.frontend = session
    special.register()

    def body(arguments: list[Any]) -> Any:
        if code.co_flags & inspect.CO_VARKEYWORDS:
            arguments[-1] = Container(dict(arguments[-1]))
        function = calls.user_function(inputs.follow(owner, Step.ATTRIBUTE, "py_func", code.co_name), inputs)
        saved = trace.save()
        for _ in range(_MAX_TRACES):
            if session.heap is not None:
                session.heap.begin()
            try:
                result = calls.inline(session, function, dict(zip(names, arguments, strict=True)))
                _require_real_twins(result)
                if is_part:
                    _refuse_made_objects(result)
                if session.heap is not None:
                    session.heap.finish(result)
                if not _is_stale(session):
                    return result
            except state.Unreachable:
                if not _is_stale(session):
                    raise
            except UnsupportedError as error:
                if not _prepare_retrace(session, error):
                    raise
            except RetraceError:
                pass
            trace.restore(saved)
        raise UnsupportedError(
            "The items of a list or dict keep changing their type.", "Keep them to a few types."
        )

    try:
        traced = trace_body(trace, inputs, names, examples, body)
        if session.may_split:
            refuse_untyped(trace)
    except UnsupportedError as error:
        kind = RunsInPythonError if _python_may_run(error, owner, inputs) else CompileError
        raise compile_error(*_in_users_terms(error, trace.stack or start), kind) from None
    except RecursionError:
        raise compile_error(
            "The code is nested too deeply to compile.", "Split it up.", trace.stack or start
        ) from None
    except (OverflowError, MemoryError):
        raise
    except Exception as error:
        problem = f"docc failed on this code with {type(error).__name__}: {error}"
        raise compile_error(
            problem, "This is a fault in docc. Please report it.", trace.stack or start
        ) from error
    # The plain function takes no device arrays.
    return traced if options.on_gpu else _with_restarts(traced)
