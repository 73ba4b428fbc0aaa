"""Compiles a large helper once, where inlining each of its calls would gain nothing.

That is so for straight-line code on numbers that is called outside all loops. In a loop, inlining lets the
helper be vectorized. The first call is always inlined, which shows how large the helper is.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from docc import _core
from docc._errors import CALL_SITE, Failure, UnsupportedError
from docc._staging.trace import control, state, values
from docc._staging.trace.control import Variables
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import Scalar, kind_of
from docc.python._frames.frame import LimitError, Session
from docc.python._host import effects

_MIN_STATEMENTS = 100


class _Shared(NamedTuple):
    callee: _core.Callee
    result: Any
    """As it was traced. Each call gives its numbers new values."""
    statements: int
    failures: list[Failure]


def _key(value: Any) -> tuple[Any, ...] | None:
    """Calls whose arguments have the same keys can share their code. None for one that never can."""
    if isinstance(value, Scalar):
        return (value.kind, repr(value.known), *(part.type for part in value.carrier))
    if type(value) is tuple:
        keys = tuple(map(_key, value))
        return None if None in keys else keys
    if kind_of(value) is not None:
        # The bytes tell the zeros apart. Only their identity does so for two NaNs.
        return (
            (type(value), value, isinstance(value, int) or np.array(value).tobytes())
            if value == value
            else None
        )
    # Compiled code changes no object from outside.
    return (type(value), value) if value is None or type(value) in (str, Input) else None


def _parts(value: Any) -> Iterator[_core.Expr]:
    if isinstance(value, Scalar):
        yield from value.carrier
    elif type(value) is tuple:
        for each in value:
            yield from _parts(each)


def _with_parts(value: Any, parts: Iterator[_core.Expr], origins: dict[object, object]) -> Any:
    """A value like this one, made of other parts. A number that the helper makes is new in each call."""
    if type(value) is tuple:
        return tuple(_with_parts(each, parts, origins) for each in value)
    if not isinstance(value, Scalar):
        return value
    origin = origins.setdefault(value.origin, object()) if type(value.origin) is object else None
    return Scalar(value.kind, *(next(parts) for _ in value.carrier), known=value.known, origin=origin)


def _as_formal(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_as_formal, value))
    if not isinstance(value, Scalar):
        return value
    carrier = (state.builder().formal("x", part.type) for part in value.carrier)
    return Scalar(value.kind, *carrier, known=value.known)


def _share(name: str, variables: Variables, inline: Callable[[Variables], Any]) -> _Shared | None:
    """Traces the helper as a function of its own. It leaves nothing behind in the caller's block."""
    trace, out = state.active(), state.builder()
    state.flush()
    saved, stamp, checks, shared = trace.save(), out.stamp(), len(trace.failures), None
    formals = {parameter: _as_formal(value) for parameter, value in variables.items()}
    out.open_callee()
    trace.stack = (CALL_SITE,)
    try:
        result = values.evaluated(inline(formals))
        control.forbid_changes(saved.undo, stamp)
        if _key(result) is not None and not trace.pending:
            cells = [_core.Buffer("result", part.type) for part in _parts(result)]
            for cell, part in zip(cells, _parts(result), strict=True):
                out.store(cell, (), part)
            if callee := out.close_callee(name, _parts(tuple(formals.values())), cells):
                shared = _Shared(callee, result, trace.statements - saved.statements, trace.failures[checks:])
    except (UnsupportedError, state.Unreachable) as error:
        if isinstance(error, LimitError):
            trace.locate(saved.stack)
            raise
    if shared is None:
        trace.restore(saved)
    trace.statements = saved.statements
    trace.locate(saved.stack)
    return shared


def call(session: Session, found: Input, variables: Variables, inline: Callable[[Variables], Any]) -> Any:
    """Calls a function from outside with its parameters bound. `inline` traces its body."""
    trace = state.active()
    if trace.loop_depth or trace.on_gpu or not trace.stack or trace.stack[0] is CALL_SITE:
        return inline(variables)
    variables = {name: values.evaluated(value, name) for name, value in variables.items()}
    arguments = tuple(variables.values())
    key = _key((found, tuple(variables), arguments))
    if key is None or session.helper_sizes.get(key, 0) < _MIN_STATEMENTS:
        before = trace.statements
        result = inline(variables)
        session.helper_sizes[key] = trace.statements - before
        return result
    # A check that fails before any effect makes the call start over in Python. A later one must not.
    key = (key, effects.is_before_effects(trace))
    if key not in session.shared_helpers:
        session.shared_helpers[key] = _share(found.example.__code__.co_name, variables, inline)
        if session.shared_helpers[key]:  # It relies on guards, which may be taken back.
            trace.undo.append((None, lambda: session.shared_helpers.pop(key)))
    if (shared := session.shared_helpers[key]) is None:
        return inline(variables)
    # Both are as if it had been inlined.
    trace.statements += shared.statements
    trace.failures += shared.failures
    session.expect_statements(trace.statements)
    cells = [state.cell(part.type, "result") for part in _parts(shared.result)]
    trace.builder.call(shared.callee, _parts(arguments), cells)
    return _with_parts(shared.result, (state.let(cell.load()) for cell in cells), {})
