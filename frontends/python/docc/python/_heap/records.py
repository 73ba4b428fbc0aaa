"""Objects whose attributes change or whose identity matters, and variables that inner functions assign."""

import ast
import types
from collections.abc import Callable
from typing import Any

from docc._core import Expr
from docc._sources import MISSING
from docc._staging.trace import control, state, values
from docc._staging.trace.scalar import kind_of
from docc._staging.trace.values import UNBOUND
from docc.python._frames.frame import active_session
from docc.python._frames.references import Reference
from docc.python._heap import forms, memory
from docc.python._heap.forms import Family
from docc.python._heap.layouts import Layout
from docc.python._interp import instances, objects, operators

# With an attribute's name, these are flags of a family.
INITIAL = "is given to new objects"
ASSIGNED = "is assigned later"


def _is_cheap(value: Any) -> bool:
    """Whether to store it at once. Any other initial value is stored only if it turns out to be needed."""
    return all(
        all(map(_is_cheap, x))
        if isinstance(x, tuple)
        else x is None or kind_of(x) or isinstance(x, Reference)
        for x in values.alternatives(value)
    )


def is_slot(kind: type, name: str) -> bool:
    return kind is types.CellType or isinstance(objects.Lookup(name)(kind), types.MemberDescriptorType)


class Record(Reference):
    is_object = True

    def __init__(
        self, kind: type, family: Family, address: Expr, initial: Callable[[str], Any] | None = None
    ) -> None:
        super().__init__(kind, family, address)
        self._initial = initial
        """If it is known which object this is, gives the value that an attribute started with, or UNBOUND."""

    def at(self, address: Expr) -> Reference:
        return Record(self.kind, self.family, address)

    @classmethod
    def holding(cls, family: Family, fields: dict[str, Any]) -> "Record":
        """The family's other attributes are unbound in it."""
        for name, value in fields.items():
            family.note((INITIAL, name))
            if _is_cheap(value):
                family.form(name)
        contents = {name: fields.get(name, UNBOUND) for name in family.forms}
        for name, value in contents.items():
            family.form(name).admit(value)
        layout = Layout(family, list(family.forms))
        address = memory.active().allocate(layout.shape)
        for name, value in contents.items():
            layout.write(family.form(name), address, 0, value)
        return cls(family.kind, family, address, lambda name: fields.get(name, UNBOUND))

    @property
    def layout(self) -> Layout:
        return Layout(self.family, list(self.family.forms))

    def _is_as_it_started(self, name: str) -> bool:
        return self._initial is not None and (ASSIGNED, name) not in self.family.flags

    def assign(self, name: str, value: Any) -> None:
        value, family = values.evaluated(value, name), self.family
        family.note((ASSIGNED, name))
        family.flags[forms.CHANGES] = None
        active_session().heap.invariants.note_assigned(family, name)
        store_attribute(family, name)
        family.form(name).admit(value)
        self.layout.write(family.form(name), self.address, 0, value)

    def set_attribute(self, name: str, value: Any) -> None:
        instances.require_unfrozen(self.kind, name)
        # The attribute is there already after `+=` on an array or a list.
        is_there = self._is_as_it_started(name) and self.stored(name) is value and not kind_of(value)
        if not is_there or _is_computed(self.kind, name):
            instances.store(self, name, value)

    def stored(self, name: str) -> Any:
        if self._initial is not None and self._is_as_it_started(name):
            return self._initial(name)
        family = self.family
        if name not in family.forms and (INITIAL, name) not in family.flags and not self.is_from_outside:
            return UNBOUND
        store_attribute(family, name)
        if isinstance(family.form(name).only(), forms.Arrays):
            return active_session().heap.invariants.read(
                family, name, self.address, lambda: self._array(name)
            )
        return self.layout.read(family.form(name), self.address, 0)

    def _array(self, name: str) -> Any:
        """For address zero, an empty one."""
        layout, form, block = self.layout, self.family.form(name), state.cell("index", "array", 0)
        with state.when(self.address.ne(0)):
            state.builder().store(block, (), layout.fields()[layout.links[form]].load(self.address, 0))
        return layout.unpack(form, lambda _: state.let(block.load(), "array"))

    def attribute(self, name: str) -> Any:
        found = UNBOUND if _is_computed(self.kind, name) else self.stored(name)
        if not any(each is UNBOUND for each in values.alternatives(found)):
            return found
        is_in_class = objects.Lookup(name)(self.kind) is not MISSING and not is_slot(self.kind, name)
        if not is_in_class and isinstance(found, values.Union):
            is_bound = found.tag.ne([each is UNBOUND for each in found.alternatives].index(True))
            message = f"'{self.kind.__name__}' object has no attribute '{name}'"
            state.require(is_bound, AttributeError, message)
            return values.narrow(found, lambda each: each is not UNBOUND)
        return control.each_type(lambda one: instances.of_class(self, name) if one is UNBOUND else one, found)

    def has_attribute(self, name: str) -> bool:
        if objects.Lookup(name)(self.kind) is not MISSING and not is_slot(self.kind, name):
            return True
        answers = {each is not UNBOUND for each in values.alternatives(self.stored(name))}
        if len(answers) > 1:
            self.refuse("Testing for an attribute that only some objects have")
        return answers.pop()

    def binary(self, kind: type[ast.AST], left: Any, right: Any) -> Any:
        def compares_by_identity(value: Any) -> bool:
            owner = objects.class_of(value)
            if owner is None:
                return value is None or (kind_of(value) is not None and not operators.is_numpy(value))
            return all(objects.Lookup(name).owner(owner) is object for name in ("__eq__", "__ne__"))

        if kind in (ast.Eq, ast.NotEq) and all(map(compares_by_identity, (left, right))):
            return operators.compare(ast.Is if kind is ast.Eq else ast.IsNot, left, right)
        return super().binary(kind, left, right)


def _is_computed(kind: type, name: str) -> bool:
    """Whether the class has a property or the like, which goes before the object's own attribute."""
    return hasattr(type(objects.Lookup(name)(kind)), "__set__") and not is_slot(kind, name)


def store_attribute(family: Family, name: str) -> None:
    """From the next trace on, each member of the family has the attribute in its block."""
    if name not in family.forms:
        family.form(name)
        forms.widened()
    active_session().heap.outside.survey_attribute(family, name)
