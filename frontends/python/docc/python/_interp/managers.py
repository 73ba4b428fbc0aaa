"""`with`, for `np.errstate`, `contextlib.suppress`, and objects of the user's classes."""

import ast
import contextlib
import functools
from typing import Any, NoReturn

import numpy as np

from docc._errors import UnsupportedError
from docc._staging.trace import state
from docc._staging.trace.control import Join
from docc.python._frames import liveness
from docc.python._frames.frame import Cleanup, Frame
from docc.python._host import effects
from docc.python._interp import errstate, expressions, handlers, objects, statements


def _suppressed(frame: Frame, node: ast.With, call: ast.Call, body: Any) -> None:
    classes = tuple(each for argument in call.args for each in handlers.classes_of(frame, argument))
    live, end = frame.liveness.after[node], Join()
    handler = handlers.Handler(frame, classes, live, is_needed=False)

    def inside() -> NoReturn:
        with handlers.uninterrupted(frame, is_wanted=handlers.takes_interrupts(classes)):
            with state.handled_by((handler, *state.active().handlers)):
                body()
            end.jump(frame.live(live))

    def whole() -> Any:
        handlers.catch(frame, handler, inside)
        return frame.live(live)

    frame.variables = end.run(whole)


def _managed(frame: Frame, node: ast.With, leave: Any, body: Any) -> None:
    """`__exit__` would be given the exception and its traceback, so Python starts over after one."""
    end, handler = Join(), handlers.Handler(frame, (BaseException,), is_needed=False)
    on_leaving = functools.partial(state.active().call, leave, None, None, None)

    def inside() -> NoReturn:
        with handlers.uninterrupted(frame, is_wanted=True):
            frame.cleanups.append(Cleanup(on_leaving, state.active().handlers))
            try:
                with state.handled_by((handler,)):
                    body()
            finally:
                frame.cleanups.pop()
            on_leaving()
            end.jump(frame.live(frame.liveness.after[node]))

    def whole() -> NoReturn:
        handlers.catch(frame, handler, inside)
        frame.locate(node)
        refusal = UnsupportedError("An exception leaves a `with`.", "Catch it inside the block.")
        effects.require_or_start_over(state.FALSE, state.template_of(refusal))
        state.end_path()

    frame.variables = end.run(whole)


def with_statement(frame: Frame, node: ast.With, first: int = 0) -> None:
    """From the item at `first` on."""
    if first == len(node.items):
        statements.execute(frame, node.body)
        return
    item = node.items[first]

    def body(value: Any = None) -> None:
        if item.optional_vars:
            statements.assign(frame, item.optional_vars, value)
        with_statement(frame, node, first + 1)

    call = item.context_expr
    may_catch = frame.session.may_split and not state.active().on_gpu
    if (
        may_catch
        and isinstance(call, ast.Call)
        and liveness.may_be_suppress(call)
        and expressions.evaluate(frame, call.func) is contextlib.suppress
    ):
        _suppressed(frame, node, call, body)
        return
    manager = expressions.evaluate(frame, call)
    is_users = may_catch and not isinstance(manager, np.errstate)
    enter, leave = (objects.special(manager, name) if is_users else None for name in ("enter", "exit"))
    if enter is None or leave is None:
        errstate.check(manager)
        body()
    else:
        _managed(frame, node, leave, functools.partial(body, state.active().call(enter)))
