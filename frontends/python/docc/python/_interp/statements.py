"""Executes statements."""

import ast
import functools
import importlib
import importlib.util
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from docc._errors import NeedsPythonError, UnsupportedError
from docc._sources import MISSING, Step
from docc._staging.trace import control, packing, state, values
from docc._staging.trace.inputs import is_trusted
from docc._staging.trace.values import UNBOUND
from docc.python._frames import liveness, source
from docc.python._frames.frame import Frame
from docc.python._host import effects
from docc.python._interp import (
    calls,
    exceptions,
    expressions,
    generators,
    handlers,
    loops,
    managers,
    members,
    operators,
    subscripts,
)
from docc.python._interp.expressions import evaluate

_REFUSALS: dict[type[ast.stmt], tuple[str, str]] = {
    ast.TryStar: ("except*", "Use a plain `except`."),
    ast.ClassDef: ("A class definition", "Define the class outside the function."),
}


def execute(frame: Frame, body: Sequence[ast.stmt]) -> None:
    for node in body:
        frame.locate(node)
        frame.session.count_statement()
        handler = _HANDLERS.get(type(node))
        if handler is None:
            _refuse(type(node))
        handler(frame, node)
        state.flush()


def _refuse(kind: type[ast.stmt]) -> NoReturn:
    what, remedy = _REFUSALS.get(kind, (kind.__name__, "Move it out of the compiled function."))
    raise UnsupportedError(f"{what} is not compiled.", remedy)


def assign(frame: Frame, target: ast.expr, value: Any) -> None:
    def one(leaf: ast.expr, part: Any) -> None:
        if isinstance(leaf, ast.Name):
            frame.session.findings.note(leaf, part)
            frame.bind(leaf.id, part)
        elif isinstance(leaf, ast.Subscript):
            container, key = evaluate(frame, leaf.value), evaluate(frame, leaf.slice)
            frame.locate(leaf)
            subscripts.set_item(container, key, part)
        else:
            assert isinstance(leaf, ast.Attribute)
            name = expressions.attribute_name(frame, leaf)
            members.set_attribute(evaluate(frame, leaf.value), name, part, frame.session.inputs)

    expressions.unpack(frame, target, value, one)


def _expression(frame: Frame, node: ast.Expr) -> None:
    if isinstance(node.value, ast.Call):
        expressions.call(frame, node.value, is_used=False)
    elif isinstance(node.value, ast.YieldFrom):
        generators.yield_from(frame, node.value)
    else:
        evaluate(frame, node.value)


def _assign(frame: Frame, node: ast.Assign) -> None:
    value = evaluate(frame, node.value)
    if len(node.targets) > 1:
        value = values.evaluated(value)
    for target in node.targets:
        assign(frame, target, value)


def _annotated(frame: Frame, node: ast.AnnAssign) -> None:
    if node.value is not None:
        assign(frame, node.target, evaluate(frame, node.value))


def _augmented(frame: Frame, node: ast.AugAssign) -> None:
    target, inputs = node.target, frame.session.inputs

    def updated(old: Any) -> Any:
        operand = evaluate(frame, node.value)
        frame.locate(node)
        return operators.in_place(type(node.op), old, operand)

    if isinstance(target, ast.Name):
        assign(frame, target, updated(frame.lookup(target.id)))
        return
    owner = values.evaluated(evaluate(frame, target.value))
    if isinstance(target, ast.Subscript):
        key = values.evaluated(evaluate(frame, target.slice))
        old = subscripts.get_item(owner, key, inputs)
        new = updated(old)
        is_plain = isinstance(owner, values.Container) or (
            isinstance(owner, packing.Input) and type(owner.example) in (list, dict)
        )
        if new is not old or not is_plain or isinstance(key, slice):  # Or else the item is already there.
            subscripts.set_item(owner, key, new)
    else:
        name = expressions.attribute_name(frame, target)
        members.set_attribute(owner, name, updated(members.attribute(owner, name, inputs)), inputs)


def _may_be_rare(frame: Frame, arm: list[ast.stmt]) -> bool:
    """Whether it looks like a warning in a helper that a loop calls. No side exit can lead into a helper."""
    session, filename = frame.session, frame.function.filename
    if session.rare_arms is None or len(session.calls) < 2 or not state.active().loop_depth:
        return False
    is_report = any(isinstance(each, ast.Expr | ast.Raise) for each in arm)
    return is_report and filename is not None and not source.is_installed(filename)


def _execute_arm(frame: Frame, arm: list[ast.stmt]) -> None:
    if arm and arm[0] in (frame.session.rare_arms or ()):
        frame.locate(arm[0])
        refusal = UnsupportedError("This branch is not compiled.", "Move it into the loop that calls this.")
        effects.require_or_start_over(state.FALSE, state.template_of(refusal))
    try:
        execute(frame, arm)
    except UnsupportedError as error:
        if error.rare_arm is None and _may_be_rare(frame, arm):
            error.rare_arm = arm[0]
        raise


def _if(frame: Frame, node: ast.If) -> None:
    def arm(body: list[ast.stmt]) -> control.Variables:
        with frame.on_one_path():
            _execute_arm(frame, body)
            return frame.only(frame.liveness.merged[node])

    chain = liveness.arms(node)
    if len(chain) > control.MAX_NESTED_BRANCHES:
        cases = ((expressions.condition(frame, x.test), functools.partial(arm, x.body)) for x in chain)
        with frame.on_one_path():  # The later tests are on one path too, and may assign with `:=`.
            merged = control.first_that_holds(cases, lambda: arm(chain[-1].orelse))
    else:
        test = expressions.condition(frame, node.test)
        merged = control.branch_variables(test, lambda: arm(node.body), lambda: arm(node.orelse))
    frame.variables = frame.variables | merged


def _return(frame: Frame, node: ast.Return) -> None:
    value = None if node.value is None else evaluate(frame, node.value)
    if state.active().handlers:  # Computing it may raise.
        value = values.evaluated(value)
    handlers.clean_up(frame)
    frame.returns.jump({"": value})


def _break(frame: Frame, _: ast.Break) -> None:
    loop = frame.loops[-1]
    handlers.clean_up(frame, loop.cleanups)
    loop.exit.jump(frame.live(frame.liveness.after[loop.node]))


def _continue(frame: Frame, _: ast.Continue) -> None:
    loop = frame.loops[-1]
    handlers.clean_up(frame, loop.cleanups)
    loop.next.jump(frame.live(frame.liveness.at_head[loop.node]))


def _throw(error: Any, *cause: Any) -> NoReturn:
    def host(given: tuple[Any, ...]) -> NoReturn:
        if cause:
            raise given[0] from given[1]
        raise given[0]

    if isinstance(error, type) and issubclass(error, BaseException):
        error = exceptions.NewException(error, ())
    is_new = not cause and isinstance(error, exceptions.NewException)
    if is_new and issubclass(error.function, StopIteration) and generators.may_swallow_stop():
        raise NeedsPythonError("A generator may raise StopIteration.", "End it with `return`.")
    is_caught_late = is_new and state.handler_for(error.function) and not error.can_be_skipped()
    if is_new and values.is_constant(tuple(error.parts)) and not is_caught_late:
        state.fail(error.function, *error.parts)
    if is_new and error.can_be_skipped():
        handlers.raise_directly(error.function)
    packing.host_call(effects.repeatable(host), (error, *cause))
    state.end_path()


def _raise(frame: Frame, node: ast.Raise) -> None:
    if node.exc is None:
        if frame.raise_again is not None:
            frame.raise_again()
        if frame.session.may_split:
            raise UnsupportedError("A bare raise is not compiled.", "Name the exception.")
        state.fail(RuntimeError, "No active exception to reraise")
    frame.session.raised = node.exc
    _throw(*(evaluate(frame, each) for each in (node.exc, node.cause) if each is not None))


def _assert(frame: Frame, node: ast.Assert) -> None:
    if __debug__:
        with state.when(~expressions.condition(frame, node.test)):
            message = [] if node.msg is None else [evaluate(frame, node.msg)]
            _throw(exceptions.NewException(AssertionError, message))


def _define(frame: Frame, node: ast.FunctionDef) -> None:
    decorators = [evaluate(frame, each) for each in node.decorator_list]
    function = expressions.inner_function(frame, node)
    for decorator in reversed(decorators):
        function = calls.call(frame.session, decorator, [function], {})
    frame.bind(node.name, function)


def _delete(frame: Frame, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            owner, key = evaluate(frame, target.value), evaluate(frame, target.slice)
            control.each_type(subscripts.delete_item, owner, key)
            continue
        if not isinstance(target, ast.Name):
            raise UnsupportedError("Only a variable or an item can be deleted.", "Assign None instead.")
        if target.id in frame.liveness.declared | frame.liveness.shared:
            raise UnsupportedError("Only a function's own variable can be deleted.", "Assign None instead.")
        frame.lookup(target.id)
        frame.variables[target.id] = UNBOUND


def _module(frame: Frame, name: str) -> Any:
    """Importing runs a module's code, which compiling may do only for the libraries that it knows."""
    if is_trusted(types.ModuleType(name)):
        return state.evaluate_now(importlib.import_module, name)
    inputs = frame.session.inputs
    modules = inputs.follow(sys, Step.ATTRIBUTE, "modules", "modules")
    if not isinstance(found := inputs.follow(modules, Step.ITEM, name, name), types.ModuleType):
        raise UnsupportedError(f"{name} has not been imported yet.", "Import it at the top of the module.")
    return found


def _import(frame: Frame, node: ast.Import | ast.ImportFrom) -> None:
    for alias in node.names:
        if isinstance(node, ast.Import):
            module, package = _module(frame, alias.name), alias.name.partition(".")[0]
            frame.bind(alias.asname or package, module if alias.asname else _module(frame, package))
            continue
        name = "." * node.level + (node.module or "")
        if node.level:
            name = state.evaluate_now(importlib.util.resolve_name, name, frame.lookup("__package__"))
        module = _module(frame, name)
        if is_trusted(module):
            state.evaluate_now(__import__, name, fromlist=[alias.name])
            if not hasattr(module, alias.name):
                state.fail(ImportError, f"cannot import name '{alias.name}' from '{name}'")
        elif frame.session.inputs.follow(module, Step.ATTRIBUTE, alias.name, alias.name) is MISSING:
            _module(frame, f"{name}.{alias.name}")
        frame.bind(alias.asname or alias.name, members.attribute(module, alias.name, frame.session.inputs))


_HANDLERS: dict[type[ast.stmt], Callable[[Frame, Any], object]] = {
    ast.Pass: lambda *_: None,
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.If: _if,
    ast.For: lambda frame, node: loops.for_loop(frame, node),  # noqa: PLW0108
    ast.While: lambda frame, node: loops.while_loop(frame, node),  # noqa: PLW0108
    ast.Break: _break,
    ast.Continue: _continue,
    ast.Return: _return,
    ast.Raise: _raise,
    ast.Assert: _assert,
    ast.FunctionDef: _define,
    ast.Delete: _delete,
    ast.With: lambda frame, node: managers.with_statement(frame, node),  # noqa: PLW0108
    ast.Import: _import,
    ast.ImportFrom: _import,
    ast.Global: lambda *_: None,
    ast.Nonlocal: lambda *_: None,
    ast.Try: lambda frame, node: handlers.try_statement(frame, node),  # noqa: PLW0108
}
