"""Compiles a large helper once, where inlining each of its calls would gain nothing.

That is so for straight-line code on numbers that is called outside all loops. In a loop, inlining lets the
helper be vectorized. The first call is always inlined, which shows how large the helper is.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from docc import _core
from docc._errors import CALL_SITE, CompileError, Failure, UnsupportedError
from docc._staging.trace import control, state, values
from docc._staging.trace.control import Variables
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import Scalar, kind_of
from docc.python._frames.frame import LimitError, Session

_MIN_STATEMENTS = 100


class _Shared(NamedTuple):
    callee: _core.Callee
    formals: list[Scalar]
    result: Any
    """As it was traced. Each call replaces the formals and the `outputs` in it."""
    outputs: list[Scalar]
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
    # What compiled code changes is on the heap, and a callee that reads the heap is never shared.
    return (type(value), value) if value is None or type(value) in (str, Input) else None


def _numbers(value: Any) -> list[Scalar]:
    """The run-time numbers in nested tuples."""
    if type(value) is tuple:
        return [number for each in value for number in _numbers(each)]
    return [value] if isinstance(value, Scalar) else []


def _parts(numbers: list[Scalar]) -> list[_core.Expr]:
    return [part for number in numbers for part in number.carrier]


def _mapped(value: Any, change: Callable[[Scalar], Scalar]) -> Any:
    if type(value) is tuple:
        return tuple(_mapped(each, change) for each in value)
    return change(value) if isinstance(value, Scalar) else value


def _formal(number: Scalar) -> Scalar:
    carrier = (state.builder().formal("x", part.type) for part in number.carrier)
    return Scalar(number.kind, *carrier, known=number.known)


def _position(number: Scalar, among: list[Scalar]) -> int | None:
    """That of the number with the same kind and the very same expressions."""
    for position, other in enumerate(among):
        if _key(other) == _key(number) and all(map(_core.Expr.same, other.carrier, number.carrier)):
            return position
    return None


def _share(name: str, variables: Variables, inline: Callable[[Variables], Any]) -> _Shared | None:
    """Traces the helper as a function of its own. It leaves nothing behind in the caller's block."""
    trace, out = state.active(), state.builder()
    state.flush()
    saved, stamp, checks, shared = trace.save(), out.stamp(), len(trace.failures), None
    bound = {parameter: _mapped(value, _formal) for parameter, value in variables.items()}
    formals = _numbers(tuple(bound.values()))
    out.open_callee()
    trace.stack = (CALL_SITE,)
    try:
        result = values.evaluated(inline(bound))
        control.forbid_changes(saved.undo, stamp)
        failures = trace.failures[checks:]
        outputs = [
            x for x in _numbers(result) if _position(x, formals) is None and not values.predates(x, stamp)
        ]
        # A call would hide the range of an integer, which the caller may need, and the identity of a NaN.
        hides = any(x.dtype.kind not in "fc" for x in outputs) or any(
            x.kind is CompileError for x in failures
        )
        if _key(result) is not None and not hides and not trace.pending:
            cells = [_core.Buffer("result", part.type) for part in _parts(outputs)]
            for cell, part in zip(cells, _parts(outputs), strict=True):
                out.store(cell, (), part)
            if callee := out.close_callee(name, _parts(formals), cells):
                shared = _Shared(
                    callee, formals, result, outputs, trace.statements - saved.statements, failures
                )
    except (UnsupportedError, state.Unreachable) as error:
        if isinstance(error, LimitError):
            trace.locate(saved.stack)
            raise
    if shared is None:
        trace.restore(saved)
    trace.statements = saved.statements
    trace.locate(saved.stack)
    return shared


def _call_shared(shared: _Shared, arguments: list[Scalar]) -> Any:
    cells = [state.cell(part.type, "result") for part in _parts(shared.outputs)]
    state.builder().call(shared.callee, _parts(arguments), cells)
    loads, actuals = (state.let(cell.load()) for cell in cells), list(arguments)
    for output in shared.outputs:
        carrier = [next(loads) for _ in output.carrier]
        origin = object() if type(output.origin) is object else None  # Each call makes a new object.
        actuals.append(Scalar(output.kind, *carrier, known=output.known, origin=origin))

    def actual(number: Scalar) -> Scalar:
        position = _position(number, shared.formals + shared.outputs)
        return number if position is None else actuals[position]

    return _mapped(shared.result, actual)


def call(session: Session, found: Input, variables: Variables, inline: Callable[[Variables], Any]) -> Any:
    """Calls a function from outside with its parameters bound. `inline` traces its body."""
    trace = state.active()
    if trace.loop_depth or trace.handlers or trace.on_gpu or not trace.stack or trace.stack[0] is CALL_SITE:
        return inline(variables)
    variables = {name: values.evaluated(value, name) for name, value in variables.items()}
    arguments = tuple(variables.values())
    key = _key((found, tuple(variables), arguments))
    if key is None or session.helper_sizes.get(key, 0) < _MIN_STATEMENTS:
        before = trace.statements
        result = inline(variables)
        session.helper_sizes[key] = trace.statements - before
        return result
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
    return _call_shared(shared, _numbers(arguments))
