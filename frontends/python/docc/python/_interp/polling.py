"""Leaves to Python a loop that waits for a flag from outside the function."""

import ast
import contextlib
import inspect
import types
from typing import Any

from docc._errors import NeedsPythonError, UnsupportedError
from docc._staging.trace import state, values
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import PY_BOOL, kind_of
from docc.python._frames import flags
from docc.python._frames.frame import Frame
from docc.python._frames.references import Reference
from docc.python._interp import expressions


def _stored(owner: Any, flag: ast.Attribute | ast.Subscript) -> Any:
    """What the object has under that name. A property is not run."""
    if isinstance(flag, ast.Subscript):
        return owner.get(ast.literal_eval(flag.slice)) if type(owner) is dict else None
    found = inspect.getattr_static(owner, flag.attr, None)
    return getattr(owner, flag.attr, None) if type(found) is types.MemberDescriptorType else found


def _is_bool(value: Any) -> bool:
    return any(kind_of(each) == PY_BOOL for each in values.alternatives(value))


def _is_bool_from_outside(frame: Frame, flag: ast.expr) -> bool:
    if isinstance(flag, ast.Attribute | ast.Subscript):
        owner = expressions.evaluate(frame, flag.value)
        if isinstance(owner, Reference):
            return owner.is_from_outside and _is_bool(expressions.evaluate(frame, flag))
        if isinstance(owner, Input):
            return type(_stored(owner.example, flag)) is bool
        return isinstance(owner, type | types.ModuleType) and type(_stored(owner, flag)) is bool
    if frame.function.stamp >= 0 or flags.root(flag) in frame.liveness.locals:
        return False
    return _is_bool(expressions.evaluate(frame, flag))


def refuse(frame: Frame, loop: ast.For | ast.While) -> None:
    if not frame.session.may_split:
        return
    for flag in flags.polled(loop):
        saved, is_polled = state.active().save(), False
        with contextlib.suppress(UnsupportedError, state.Unreachable):
            is_polled = _is_bool_from_outside(frame, flag)
        state.active().restore(saved)
        if is_polled:
            raise NeedsPythonError(flags.reason(flag), "Keep the work in an inner loop, which is compiled.")
