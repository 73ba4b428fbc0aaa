"""Traces a function for one set of arguments."""

import contextlib
import inspect
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from docc import _core
from docc._errors import (
    CompileError,
    NeedsPythonError,
    RunsInPythonError,
    SourceLine,
    UnsupportedError,
    compile_error,
)
from docc._frames.frame import Session
from docc._frames.inputs import Declared, Inputs
from docc._host import containers
from docc._host.contents import RetraceError
from docc._interp import (  # noqa: F401
    builtin_functions,
    calls,
    cmath_functions,
    combinations,
    folds,
    iterators,
    math_functions,
)
from docc._numpy import special
from docc._sources import Source, Step
from docc._trace import state
from docc._trace.packing import Packer, Recipe
from docc._trace.values import ChangedAtRunTimeError, Container, containers_in, structure

_MAX_TRACES = 64


class Traced(NamedTuple):
    function: _core.Function
    trace: state.Trace
    key: bytes
    argument_key_size: int
    sources: list[Source]
    result: Recipe
    result_words: int
    examples: list[Any]
    """The arguments, and what the sources have found."""
    declared: dict[int, Declared]


def parameter_names(code: types.CodeType) -> list[str]:
    """In the order of the bound arguments: positional, keyword-only, `*args`, `**kwargs`."""
    stars = bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
    return list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + stars])


def trace_body(
    trace: state.Trace,
    inputs: Inputs,
    names: list[str],
    examples: tuple[Any, ...],
    body: Callable[[list[Any]], Any],
) -> Traced:
    """Traces `body`, which gets the traced arguments and returns the result."""
    packer = Packer(trace.builder.result)
    recipe: Recipe = ("object", None)
    with state.tracing(trace), np.errstate(all="ignore"):
        arguments, argument_key_size = inputs.arguments(names, examples)
        with contextlib.suppress(state.Unreachable):
            result = body(arguments)
            state.flush()  # No pass moves a loop across the handing over of an array.
            recipe = packer.pack(result)
        function = trace.builder.finish()
    return Traced(
        function,
        trace,
        inputs.signature.key,
        argument_key_size,
        inputs.sources,
        recipe,
        packer.words,
        inputs.examples(),
        inputs.declared,
    )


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


def trace_function(owner: Any, examples: tuple[Any, ...], trace: state.Trace, inputs: Inputs) -> Traced:
    """Traces `owner.py_func`. Raises CompileError."""
    code = owner.py_func.__code__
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
        return trace_body(trace, inputs, names, examples, body)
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
