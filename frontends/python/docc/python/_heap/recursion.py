"""Functions that call themselves. Each becomes a function of the module, which takes and gives words.

A parameter that every inner call passes on unchanged is no parameter of that function. It keeps the value of
the outermost call, with all that is known about it.
"""

import contextlib
import operator
import sys
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

from docc import _core
from docc._core import Buffer, Expr
from docc._errors import NeedsPythonError
from docc._sources import Step
from docc._staging.trace import control, state, values
from docc._staging.trace.control import Variables
from docc._staging.trace.scalar import as_scalar
from docc.python._frames import references
from docc.python._frames.frame import Function, active_session
from docc.python._heap import container, forms, memory
from docc.python._heap.forms import Family
from docc.python._heap.layouts import Layout

_RECURSION_LIMIT = operator.methodcaller("getrecursionlimit")
_RESULT = "result"


class _Signature(NamedTuple):
    parameters: Family
    """It has a form for each parameter that varies."""
    result: Family


class _Callee(NamedTuple):
    function: Function
    handle: _core.Callee
    signature: _Signature
    first_arguments: Variables
    room: Expr
    """Its parameter for how many more calls may be nested."""
    depth: int
    """The inlined calls around it."""


def _pack(family: Family, given: Variables, cells: list[Buffer] | None = None) -> list[Buffer]:
    """Puts a value for each of the family's forms into scalars, one for each word."""
    layout, out = Layout(family, list(family.forms)), state.builder()
    words = [state.cell(each, "word") for each in layout.types] if cells is None else cells
    for word in words:
        out.store(word, (), 0)
    for name, form in family.forms.items():
        layout.pack(form, given[name], lambda word, content: out.store(words[word], (), content))
    return words


@contextlib.contextmanager
def _as_own_function() -> Iterator[None]:
    trace, session = state.active(), active_session()
    before = trace.in_recursion, session.loop, session.suspended
    trace.in_recursion, session.loop, session.suspended = True, None, []
    trace.loop_depth += 1
    try:
        with state.repeated_body(), state.handled_by(()):
            yield
    finally:
        trace.in_recursion, session.loop, session.suspended = before
        trace.loop_depth -= 1


class Recursions:
    def __init__(self) -> None:
        self._signatures: dict[Hashable, _Signature] = {}
        self._makes_blocks = False
        """Whether a callee may collect garbage, and so must be told of its callers' roots."""
        self._open: list[_Callee] = []
        self._handlers: list[state.Handler] = []
        """Those around any call in the outermost open callee, or around the call of it."""

    def families(self) -> list[Family]:
        return [each for signature in self._signatures.values() for each in signature]

    def call(self, function: Function, variables: Variables, inline: Callable[[Variables], Any]) -> Any:
        """`inline` traces the function's body."""
        trace = state.active()
        variables = {name: values.evaluated(value, name) for name, value in variables.items()}
        state.flush()
        active_session().heap.invariants.note_call()
        container.log(container.Change(None))
        self._handlers = [*(self._handlers if self._open else ()), *state.catching_handlers()]
        failures, sites = len(trace.failures), len(trace.host_sites)
        callee = next((each for each in self._open if each.function.is_same(function)), None)
        callee = callee or self._define(function, variables, inline)
        kinds = [each.kind for each in trace.failures[failures:]] if not self._open else []
        with state.handled_by(tuple(self._handlers)):
            has_host_calls = not self._open and self._handlers and len(trace.host_sites) > sites
            if has_host_calls or any(map(state.handler_for, kinds)):
                raise NeedsPythonError(
                    f"An exception is caught that may come out of the recursive function {function.name}.",
                    "Catch it inside that function, around statements that do not call it.",
                )
        return self._call(callee, variables)

    def _define(
        self, function: Function, variables: Variables, inline: Callable[[Variables], Any]
    ) -> _Callee:
        trace, out, session = state.active(), state.builder(), active_session()
        origin = references.origin_here(function.node)
        signature = self._signatures.setdefault(origin, _Signature(Family(None), Family(None)))
        for name, form in signature.parameters.forms.items():
            form.admit(variables[name])
        changes, stamp, blocks, stack = len(trace.undo), out.stamp(), memory.active().blocks_made, trace.stack
        handle = out.declare_recursive(function.name.strip("<>"))
        out.open_callee()
        layout = Layout(signature.parameters, list(signature.parameters.forms))
        room, formals = out.formal("room", "index"), [out.formal("word", each) for each in layout.types]
        results = [Buffer(_RESULT, each) for each in Layout(signature.result, [_RESULT]).types]
        self._open.append(callee := _Callee(function, handle, signature, variables, room, len(session.calls)))
        try:
            with _as_own_function():
                state.require(room > 0, RecursionError, "maximum recursion depth exceeded")
                given = {
                    name: layout.unpack(form, formals.__getitem__)
                    for name, form in signature.parameters.forms.items()
                }
                with references.may_collect():
                    result = values.evaluated(session.heap.run(lambda: inline(variables | given)))
                    signature.result.form(_RESULT).admit(result)
                    if not session.heap.is_stale:
                        _pack(signature.result, {_RESULT: result}, results)
        finally:
            self._open.pop()
        if stack:
            trace.locate(stack)
        control.forbid_changes(changes, stamp)
        if memory.active().blocks_made > blocks and not self._makes_blocks:
            self._makes_blocks = True
            forms.widened()
        if not out.close_recursive(handle, [room, *formals], results):
            raise NeedsPythonError(
                f"The recursive function {function.name} keeps an array of its caller's.",
                "Index the array, or copy it.",
            )
        return callee

    def _room(self) -> Expr:
        session = active_session()
        if self._open:
            return self._open[-1].room - (len(session.calls) - self._open[-1].depth)
        limit = session.inputs.follow(sys, Step.CALL, _RECURSION_LIMIT, "recursion_limit")
        return as_scalar(limit).real - len(session.calls)

    def _call(self, callee: _Callee, variables: Variables) -> Any:
        parameters, result = callee.signature
        for name, value in variables.items():
            if name not in parameters.forms and not references.is_same(value, callee.first_arguments[name]):
                parameters.form(name).admit(callee.first_arguments[name])
            if name in parameters.forms:
                parameters.form(name).admit(value)
        words, layout = _pack(parameters, variables), Layout(result, [_RESULT])
        cells = [state.cell(each, _RESULT) for each in layout.types]
        with memory.active().holding_roots() if self._makes_blocks else contextlib.nullcontext():
            state.builder().call(callee.handle, [self._room(), *(each.load() for each in words)], cells)
        return layout.unpack(result.form(_RESULT), lambda word: state.let(cells[word].load(), _RESULT))
