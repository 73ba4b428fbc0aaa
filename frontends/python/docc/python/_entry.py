"""Traces a function for one set of arguments."""

import functools
import inspect
import types
from collections.abc import Callable, Sequence
from typing import Any

from docc._errors import (
    CompileError,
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
from docc._staging.trace.packing import Input
from docc._staging.trace.phi import TooManyStringsError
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
from docc.python._frames.frame import LimitError, NeedsHeapError, RetraceError, Session
from docc.python._host import call as host
from docc.python._host import effects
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


def _with_restarts(traced: Traced, session: Session) -> Traced:
    """Adds the failures after which Python takes over."""
    failures = effects.LateFailures(traced, are_all_late=session.is_watched)
    return failures.prepared()._replace(refusal=failures.refusal() if session.may_split else None)


def _is_stale(session: Session) -> bool:
    return session.heap is not None and session.heap.is_stale


def _learn(session: Session, error: UnsupportedError) -> bool:
    """Whether the next trace can have on the heap, or as an object of Python's, what this one could not."""
    origin, is_first = getattr(error, "origin", None), session.may_have_heap and session.heap is None
    if origin is None and not isinstance(error, NeedsHeapError | TooManyStringsError):
        return False
    if is_first:
        from docc.python._heap.heap import Heap

        session.heap = Heap(is_remote=session.has_remote_heap)
    if isinstance(error, TooManyStringsError):
        references.use_native_strings()
    if origin is None:
        return is_first
    if isinstance(origin, Input):
        if session.heap is None or origin.example in session.heap.choices:
            return False
        session.heap.choices.add(origin.example, is_optional=isinstance(error, references.OptionalCopyError))
        raise references.NewInputsError
    if isinstance(origin, type):
        return session.heap is not None and session.heap.promote(origin)
    is_new = session.heap is not None and origin not in session.runtime_containers
    session.runtime_containers.add(origin)
    return is_new or is_first


def _trace_until_stable(session: Session, function: Callable[[], Any], arguments: dict[str, Any]) -> Any:
    """Traces the function again for as long as that finds out more about its containers and objects."""
    trace = state.active()
    saved = trace.save()
    for _ in range(_MAX_TRACES):
        heap, result, ending = session.heap, None, None
        try:
            if heap is not None:
                heap.begin()
            given = {name: heap.outside.in_place_of(x) if heap else x for name, x in arguments.items()}
            host.begin(tuple(given.values()))
            try:
                body = functools.partial(calls.inline, session, function(), given)
                result = body() if heap is None else heap.run(body)
            except state.Unreachable as error:
                ending = error
            _require_real_twins(result)
            if session.is_part:
                _refuse_made_objects(result)
            if heap is not None:
                heap.finish(result)
            if not _is_stale(session):
                if ending is not None:
                    raise ending
                return result
        except UnsupportedError as error:
            if not _learn(session, error) and (isinstance(error, LimitError) or not _is_stale(session)):
                raise
        except RetraceError:
            pass
        trace.restore(saved)
        trace.failures.clear()
        trace.host_sites.clear()
    raise UnsupportedError(
        "The items of a list or dict keep changing their type.", "Keep them to a few types."
    )


def _trace_once(owner: Any, examples: tuple[Any, ...], trace: state.Trace, session: Session) -> Traced:
    code, inputs = owner.py_func.__code__, session.inputs
    if owner._options.fallback or session.is_part:
        host.refuse_early(trace)
    trace.call = lambda function, /, *args, **keywords: calls.call(session, function, args, keywords)
    trace.frontend, names = session, parameter_names(code)

    def function() -> Any:
        return calls.user_function(inputs.follow(owner, Step.ATTRIBUTE, "py_func", code.co_name), inputs)

    def body(arguments: list[Any]) -> Any:
        if code.co_flags & inspect.CO_VARKEYWORDS:
            arguments[-1] = Container(dict(arguments[-1]))
        return _trace_until_stable(session, function, dict(zip(names, arguments, strict=True)))

    traced = trace_body(trace, inputs, names, examples, body)
    if session.may_split:
        host.refuse_untyped(trace)
    with state.tracing(trace):
        return traced._replace(heap=session.heap and session.heap.describe())


def _do_without(session: Session, error: UnsupportedError) -> bool:
    """Gives up a rare branch, or what was only for speed, or else the heap. False if it cannot."""
    if session.rare_arms is not None and error.rare_arm not in (None, *session.rare_arms):
        session.rare_arms.add(error.rare_arm)
        return True
    if session.heap is None:
        return False
    if session.heap.fixed:
        session.heap.may_fix_lists = False
    elif session.heap.choices.drop_optional():
        session.copies_long_lists = False
    elif session.may_split and not session.has_remote_heap:
        return False
    else:
        session.heap, session.may_have_heap = None, False
    return True


def trace_function(
    owner: Any,
    examples: tuple[Any, ...],
    trace: state.Trace,
    inputs: Inputs,
    *,
    is_part: bool = False,
    has_rare_arms: bool = False,
) -> Traced:
    """Traces `owner.py_func`. Raises CompileError. The result may have another trace than the given one."""
    options, session = owner._options, Session(inputs, owner.py_func, examples, is_part=is_part)
    session.rare_arms = set() if has_rare_arms else None
    session.may_split = _has_plain_form(owner, inputs) and not trace.is_exported
    session.may_have_heap, session.has_remote_heap = (
        not trace.is_exported,
        options.on_gpu or options.capture_args,
    )
    session.copies_long_lists = not options.on_gpu  # A kernel can have their items only as inputs.
    written = getattr(inspect.unwrap(owner.py_func), "__code__", owner.py_func.__code__)
    start = (SourceLine(written.co_filename, written.co_firstlineno, written.co_name),)
    special.register()
    refusal = None
    while True:
        try:
            traced = _trace_once(owner, examples, trace, session)
        except references.NewInputsError:
            pass
        except UnsupportedError as error:
            # What a trace without the heap then lacks is not the cause.
            if refusal is None or session.may_have_heap or isinstance(error, LimitError):
                kind = RunsInPythonError if _python_may_run(error, owner, inputs) else CompileError
                refusal = compile_error(*_in_users_terms(error, trace.stack or start), kind)
            if isinstance(error, LimitError) or not _do_without(session, error):
                raise refusal from None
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
        else:
            # The plain function takes no device arrays.
            return traced if options.on_gpu or trace.is_exported else _with_restarts(traced, session)
        trace, inputs = trace.anew()
        session = session.with_inputs(inputs)
        if session.heap is not None:
            session.heap.forget_types()
            inputs.copied_strings = session.heap.choices
