"""Traces a function for one set of arguments."""

import inspect
import types
from typing import Any

from docc._errors import (
    CompileError,
    NeedsPythonError,
    RunsInPythonError,
    SourceLine,
    UnsupportedError,
    compile_error,
)
from docc._sources import Step
from docc._staging.trace import state
from docc._staging.trace.inputs import Inputs
from docc._staging.trace.traced import Traced, trace_body
from docc._staging.trace.values import ChangedAtRunTimeError, Container, containers_in, structure
from docc.python import _stdlib  # noqa: F401  # Fills the tables of lowerings.
from docc.python._frames.frame import Session
from docc.python._host import containers, effects
from docc.python._host.call import refuse_early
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


def _with_restarts(traced: Traced, *, fallback: bool) -> Traced:
    """Adds the failures after which the plain function takes over."""
    errors = (CompileError, OverflowError) if fallback else (CompileError,)
    return traced._replace(
        early_checks=effects.checks_that_start_over(traced.trace, fallback=fallback),
        early_errors=() if effects.has_effects(traced.trace) else errors,
    )


def trace_function(owner: Any, examples: tuple[Any, ...], trace: state.Trace, inputs: Inputs) -> Traced:
    """Traces `owner.py_func`. Raises CompileError."""
    code, options = owner.py_func.__code__, owner._options
    if options.fallback:
        refuse_early(trace)
    names, session = parameter_names(code), Session(inputs, owner.py_func, examples)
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
            try:
                result = calls.inline(session, function, dict(zip(names, arguments, strict=True)))
                _require_real_twins(result)
                return result
            except ChangedAtRunTimeError as error:
                if not containers.make_run_time(error):
                    raise
            except RetraceError:
                pass
            trace.restore(saved)
        raise UnsupportedError(
            "The items of a list or dict keep changing their type.", "Keep them to a few types."
        )

    try:
        traced = trace_body(trace, inputs, names, examples, body)
    except UnsupportedError as error:
        kind = RunsInPythonError if isinstance(error, NeedsPythonError) else CompileError
        raise compile_error(str(error), error.remedy, trace.stack or start, kind) from None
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
    return traced if options.on_gpu else _with_restarts(traced, fallback=options.fallback)
