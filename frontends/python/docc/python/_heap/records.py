"""Objects of the user's classes whose attributes change, or whose identity matters."""

import ast
import types
from typing import Any

from docc._sources import MISSING
from docc._staging.trace import control, state, values
from docc._staging.trace.scalar import kind_of
from docc._staging.trace.values import UNBOUND
from docc.python._frames.references import Reference
from docc.python._heap.container import active_memory
from docc.python._heap.forms import Family, Form, Layout
from docc.python._interp import instances, objects, operators


class Record(Reference):
    @classmethod
    def holding(cls, kind: type, family: Family, fields: dict[str, Any]) -> "Record":
        """The family's other attributes are unbound in it."""
        for name, value in fields.items():
            _admit(family.current(), name, value)
        contents = {name: fields.get(name, UNBOUND) for name in family.current().forms}
        for name, value in contents.items():
            _admit(family.current(), name, value)
        family = family.current()
        made = cls(kind, family, active_memory().allocate(Layout(family, list(family.forms)).shape))
        for name, value in contents.items():
            made.assign(name, value)
        return made

    @property
    def layout(self) -> Layout:
        return Layout(self.family, list(self.family.forms))

    def assign(self, name: str, value: Any) -> None:
        value = values.evaluated(value, name)
        _admit(self.family, name, value)
        self.layout.write(self.family.form(name), self.address, 0, value)

    def set_attribute(self, name: str, value: Any) -> None:
        instances.require_unfrozen(self.kind, name)
        instances.store(self, name, value)

    def attribute(self, name: str) -> Any:
        if name not in self.family.forms:
            return instances.of_class(self, name)
        found = self.layout.read(self.family.form(name), self.address, 0)
        if not any(each is UNBOUND for each in values.alternatives(found)):
            return found
        if objects.Lookup(name)(self.kind) is MISSING and isinstance(found, values.Union):
            is_bound = found.tag.ne([each is UNBOUND for each in found.alternatives].index(True))
            state.require(
                is_bound, AttributeError, f"'{self.kind.__name__}' object has no attribute '{name}'"
            )
            return values.narrow(found, lambda each: each is not UNBOUND)
        return control.each_type(lambda one: instances.of_class(self, name) if one is UNBOUND else one, found)

    def has_attribute(self, name: str) -> bool:
        if name in self.family.forms:
            found = self.layout.read(self.family.form(name), self.address, 0)
            if any(each is UNBOUND for each in values.alternatives(found)):
                self.refuse("Testing for an attribute that only some objects have")
            return True
        member = objects.Lookup(name)(self.kind)
        return not (member is MISSING or isinstance(member, types.MemberDescriptorType))

    def binary(self, kind: type[ast.AST], left: Any, right: Any) -> Any:
        def compares_by_identity(value: Any) -> bool:
            owner = objects.class_of(value)
            if owner is None:
                return value is None or (kind_of(value) is not None and not operators.is_numpy(value))
            return all(objects.Lookup(name).owner(owner) is object for name in ("__eq__", "__ne__"))

        if kind in (ast.Eq, ast.NotEq) and all(map(compares_by_identity, (left, right))):
            return operators.compare(ast.Is if kind is ast.Eq else ast.IsNot, left, right)
        return super().binary(kind, left, right)


def _admit(family: Family, name: str, value: Any) -> None:
    family.form(name).widen(Form.of(value))
