"""Generators as objects on the heap, which they must be to be advanced from several places, or to recurse."""

import ast
import operator
import types
from collections.abc import Callable
from typing import Any, NamedTuple

from docc._core import Expr
from docc._staging.trace import control, state, values
from docc._staging.trace.array import Array
from docc._staging.trace.control import Variables
from docc._staging.trace.scalar import python_int
from docc.python._frames import references, sequences, state_machines
from docc.python._frames.frame import Function, active_session
from docc.python._frames.references import Reference
from docc.python._frames.state_machines import AT, PREFIX, SELF, VALUE
from docc.python._heap.records import Record
from docc.python._interp import calls, operators
from docc.python._numpy.registry import inlined, primitive


class Generator(Record):
    is_object = False

    def at(self, address: Expr) -> Reference:
        return Generator(self.kind, self.family, address)

    def attribute(self, name: str) -> Any:
        if not name.startswith(PREFIX):
            self.refuse(f"The attribute '{name}'")
        found = self.stored(name)
        if found is values.UNBOUND or isinstance(found, values.Union):
            is_bound = control.each_type(lambda one: one is not values.UNBOUND, found)
            message = f"cannot access local variable '{name.removeprefix(PREFIX)}'"
            state.require(operators.truth(is_bound), UnboundLocalError, message)
        return (
            values.narrow(found, lambda x: x is not values.UNBOUND)
            if isinstance(found, values.Union)
            else found
        )

    def set_attribute(self, name: str, value: Any) -> None:
        if not name.startswith(PREFIX):
            self.refuse("Assigning to an attribute")
        self.assign(name, value)

    def counted(self) -> sequences.Items:
        return sequences.iterate(_all_items(self), active_session().inputs)

    def step(self, at_end: Callable[[], Any]) -> Any:
        """`next`"""
        return control.branch(operators.truth(_advance(self, 0)), lambda: self.attribute(VALUE), at_end)


class _Range(NamedTuple):
    start: Any
    step: Any
    length: Any


@primitive
def _storable(items: Any) -> Any:
    """What a `for` statement with a `yield` in it runs over, in a form that the generator can hold."""
    references.prefer_heap(items)
    if isinstance(items, range):
        return _Range(items.start, items.step, len(items))
    if isinstance(items, sequences.Range):
        return _Range(*map(python_int, (items.start, items.step, items.length)))
    is_row = isinstance(items, Reference) and items.kind in (list, tuple, str, bytes)
    if not (is_row or isinstance(items, Generator | Array | tuple)):
        raise references.NotOnHeapError(
            f"A loop over {values.describe(items)} is not compiled in such a generator.", "Use a range."
        )
    return items


@primitive
def _advance(items: Any, position: Any) -> Any:
    """Whether there is an item at this position, which is the next."""
    session = active_session()
    if not isinstance(items, Generator):
        length = items.length if isinstance(items, _Range) else state.active().call(len, items)
        return state.active().call(operator.lt, position, length)
    with session.computing_item():
        return calls.inline(session, session.heap.steppers[items.family.key], {SELF: items})


@inlined
def _in_range(items: Any, position: Any) -> Any:
    return items.start + position * items.step


@primitive
def _current(items: Any, position: Any) -> Any:
    if isinstance(items, Generator):
        return items.attribute(VALUE)
    return (_in_range if isinstance(items, _Range) else _item)(items, position)


@inlined
def _item(items: Any, position: Any) -> Any:
    return items[position]


@inlined
def _all_items(generator: Any) -> Any:
    while _advance(generator, 0):
        yield _current(generator, 0)


_HELPERS = {"_docc_storable": _storable, "_docc_advance": _advance, "_docc_current": _current}


def start(function: Function, variables: Variables) -> Generator:
    """A call of a generator function, for which `state_machines.stepper` works."""
    assert isinstance(function.node, ast.FunctionDef)
    heap, node = active_session().heap, state_machines.stepper(function.node)
    assert node is not None
    key = (types.GeneratorType, node, id(function.source.example.__globals__))

    def outer(name: str) -> Any:
        return _HELPERS.get(name) or function.outer(name)

    stepper = Function(node, function.filename, function.qualified_name, outer, function.default)
    heap.steppers.setdefault(key, stepper)
    family = heap.family(key, None)
    made = Generator.holding(family, {AT: 0} | {PREFIX + name: value for name, value in variables.items()})
    assert isinstance(made, Generator)
    return made
