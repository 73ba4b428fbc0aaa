"""Finds out early that inlining will lead past the limit on statements."""

import types

from docc._errors import UnsupportedError
from docc._frames import liveness, size
from docc._frames.frame import Function, Session
from docc._interp import calls
from docc._sources import Step
from docc._trace import state
from docc._trace.packing import Input

# Shorter programs, which are nearly all, do not pay for the look.
_AFTER_STATEMENTS = 500


def check_size(session: Session) -> None:
    """Once a program is long, refuses it if the statements that are certain to be traced are too many."""
    if session.statements < _AFTER_STATEMENTS or session.has_looked_ahead:
        return
    session.has_looked_ahead = True
    counts: dict[int, int] = {}

    def least(function: Function, depth: int) -> int:
        total, called = size.certain(liveness.statements(function.node))
        for name in sorted(called.keys() - liveness.local_names(function.node)) if called else ():
            if depth < calls.MAX_DEPTH and (found := _python_function(session, function, name)):
                key, callee = found
                if key not in counts:
                    counts[key] = 0  # Recursion is refused when it is traced.
                    counts[key] = least(callee, depth + 1)
                total += called[name] * counts[key]
                session.expect_statements(total)
        return total

    assert session.outermost is not None
    least(session.outermost, 1)


def _python_function(session: Session, caller: Function, name: str) -> tuple[int, Function] | None:
    """The function that a global or free name stands for, with its identity. Errors are left to the trace."""
    saved = state.active().save()
    try:
        found = caller.outer(name)
        if type(found) is Input and type(found.example).__module__.startswith("docc."):
            found = session.inputs.follow(found, Step.ATTRIBUTE, "py_func", name)
        if type(found) is Input and isinstance(found.example, types.FunctionType):
            return id(found.example), calls.user_function(found, session.inputs)
    except (UnsupportedError, state.Unreachable):
        state.active().restore(saved)
    return None
