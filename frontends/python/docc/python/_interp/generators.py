"""Generators. One is traced where a loop runs over it, with the loop's body at each `yield`."""

import ast
from collections.abc import Callable
from typing import Any

from docc._errors import NeedsPythonError, UnsupportedError
from docc._staging.trace import state, values
from docc.python._frames import liveness, sequences
from docc.python._frames.frame import Frame, Function, Method, Session, active_session
from docc.python._interp import expressions
from docc.python._numpy.registry import inlined, takes_unions


def start(
    session: Session, function: Function, run: Callable[[sequences.Consumer], Any]
) -> sequences.Iterator:
    """`run` traces the generator's body, and gives each of its items to a consumer."""

    is_global = function.source is not None and function.source.example.__closure__ is None
    if is_global and function.filename is not None and isinstance(function.node, ast.FunctionDef):
        session.generators.add(function.node)

    def push(consume: sequences.Consumer) -> None:
        if function.filename is not None and any(map(function.is_same, session.calls)):
            sequences.prefer_generator_objects()
            raise NeedsPythonError(
                f"The generator {function.name} calls itself.", "Append its items to a list instead."
            )
        run(consume)

    return sequences.Iterator(sequences.Pushed(push))


def may_swallow_stop() -> bool:
    """Whether a StopIteration from here would pass through a generator, which gives it another meaning."""
    running = [each for each in active_session().calls if liveness.of(each.node).is_generator]
    is_expected = running and running[-1].filename is None and running[-1].name == sequences.by_next.__name__
    return bool(active_session().open_iterators or (running and not is_expected))


def _consumer(frame: Frame) -> Callable[[Any], None]:
    if frame.cleanups:
        raise NeedsPythonError("A `finally` around a `yield` is not compiled.", "Move the `yield` out of it.")
    consume = frame.consume
    assert consume is not None

    def give(item: Any) -> None:
        item = values.evaluated(item)
        state.flush()
        consume(lambda: item)

    return give


def yield_(frame: Frame, node: ast.Yield) -> None:
    _consumer(frame)(None if node.value is None else expressions.evaluate(frame, node.value))


@inlined
def _give_all(items: Any, give: Any) -> None:
    for item in items:
        give(item)


def yield_from(frame: Frame, node: ast.YieldFrom) -> None:
    """As a statement. Its value would be what the inner generator returns."""
    give = Method(_pass_on, _consumer(frame), "yield")
    _give_all(expressions.evaluate(frame, node.value), give)


@takes_unions
def _pass_on(give: Callable[[Any], None], item: Any) -> None:
    give(item)


def refuse_value(*_: Any) -> None:
    raise UnsupportedError("The value of `yield from` is not compiled.", "Yield that value too.")
