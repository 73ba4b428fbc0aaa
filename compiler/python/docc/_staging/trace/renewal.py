"""Carries what one trace of a loop has found out about its variables over to the next."""

from collections.abc import Hashable
from typing import Any

from docc._core import Expr
from docc._staging.trace import values
from docc._staging.trace.array import Array, Storage
from docc._staging.trace.choice import type_key


class Renewal:
    """Pairs what a loop started from in a trace that was taken back with what it starts from now."""

    def __init__(self) -> None:
        self._values: list[tuple[Any, Any]] = []
        self._arrays: list[tuple[Array, Array]] = []
        self.cases: dict[object, object] = {}
        """The new part of a phi for each old one."""
        self.is_complete = True
        """Whether each old array has a new one of its type. If not, the old trace was of another case."""

    def add(self, old: Any, new: Any) -> None:
        for before in values.alternatives(old):
            alike = [each for each in values.alternatives(new) if _key(each) == _key(before)]
            if not alike:
                self.is_complete &= not isinstance(before, Array)
                continue
            self._values.append((before, now := alike[0]))
            if isinstance(before, Array):
                self._arrays.append((before, now))
            elif isinstance(before, values.Instance):
                for name, field in before.fields.items():
                    self.add(field, now.fields.get(name))
            elif values.phi_structure(before) is not None:
                for pair in zip(values.phi_parts(before), values.phi_parts(now), strict=False):
                    self.add(*pair)

    def of(self, value: Any) -> list[Any]:
        """What the value has become, as a list of at most one."""
        return (
            [value] if values.is_constant(value) else [now for old, now in self._values if old is value][:1]
        )

    def extent(self, n: Expr | None) -> Expr | None:
        if n is None or n.constant is not None:
            return n
        pairs = (pair for old, now in self._arrays for pair in zip(old.shape, now.shape, strict=True))
        return next((now for old, now in pairs if old.same(n)), None)

    def aliases(self, storages: set[Storage], stamp: int) -> set[Storage]:
        """For the aliases of a phi with this stamp: those of the arrays that may have gone into it."""
        found = {each for each in storages if each.stamp < 0}
        for old, now in self._arrays:
            if all(each in storages for each in old.storage.aliases if each.stamp < stamp):
                found |= now.storage.aliases
        return found


def _key(value: Any) -> Hashable:
    """As `type_key`, which would end the time in which an object's attributes can be assigned."""
    return value.kind if isinstance(value, values.Instance) else type_key(value)
