"""The other values of traced code.

A value is a Scalar, a Tensor, one of the classes here, a tuple or slice of values, or any other Python
object, which then stands for itself: a constant.
"""

import enum
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.trace import classes, state
from docc._staging.trace.array import Array, Lazy, Tensor
from docc._staging.trace.scalar import Scalar


class Dynamic:
    """The base of values that stand for something that exists only at run time."""

    description = "a value"

    def predates(self, stamp: int) -> bool:
        """Whether all that the value refers to was declared before `stamp`."""
        return True

    def taken_apart(self) -> "Structure | None":
        """The traced values by which this one can pass through a phi, if it can."""
        return None


class Union(Dynamic):
    """One of several values of different types. `tag` is the position of the one that it is."""

    description = "a value whose type depends on the path taken"

    def __init__(self, tag: Expr, alternatives: Sequence[Any]) -> None:
        self.tag = tag
        self.alternatives = tuple(alternatives)

    def predates(self, stamp: int) -> bool:
        return state.builder().predates(self.tag, stamp) and predates(self.alternatives, stamp)


class _Absent:
    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        """A recorded first call must get the very object back."""
        return self.name


UNBOUND = _Absent("UNBOUND")
"""The value of a variable that has none."""
EXCLUDED = _Absent("EXCLUDED")
"""An alternative that a Union is known not to be."""


def narrow(value: Union, keep: Callable[[Any], bool]) -> Any:
    """The value, given that it is one of the alternatives to `keep`."""
    kept = [each if each is not EXCLUDED and keep(each) else EXCLUDED for each in value.alternatives]
    left = [each for each in kept if each is not EXCLUDED]
    return left[0] if len(left) == 1 else Union(value.tag, kept)


def alternatives(value: Any) -> list[Any]:
    return (
        [each for each in value.alternatives if each is not EXCLUDED] if isinstance(value, Union) else [value]
    )


class Container(Dynamic):
    """A list or dict that the traced code made. Its structure is known, and changes at compile time."""

    def __init__(self, content: list[Any] | dict[Any, Any], origin: Hashable = None) -> None:
        self.content = content
        self.origin = origin
        """Where it was written down, if a run-time one could be made there."""
        self.frozen = False
        """Whether there is a copy, in Python or from a phi, that would not show a change."""
        self.has_twin = False
        """Whether another traced value may be the same Python object."""
        self.stamp = state.builder().stamp()
        self.description = f"a {type(content).__name__}"

    def change(self) -> Any:
        """The content, about to be modified."""
        if self.frozen:
            raise ChangedAtRunTimeError(self)
        before, self.content = self.content, self.content.copy()
        state.active().undo.append((self, lambda: setattr(self, "content", before)))
        return self.content

    def predates(self, stamp: int) -> bool:
        return self.stamp < stamp


class Instance(Dynamic):
    """An object of a user's class that the traced code made. Once it is initialized it cannot change."""

    def __init__(
        self, kind: type, fields: dict[str, Any], *, is_open: bool = False, origin: Hashable = None
    ) -> None:
        self.kind = kind
        self._fields: dict[str, Any] | None = fields
        self.origin = origin
        """Its class, if a run-time object could be made in its place."""
        self.is_open = is_open
        """Whether attributes can still be assigned."""
        self.stamp = state.builder().stamp()
        self.description = f"a {kind.__name__}"

    @property
    def fields(self) -> dict[str, Any]:
        if self._fields is None:
            raise ChangedAtRunTimeError(self)
        return self._fields

    def assign(self, name: str, value: Any) -> None:
        before, self._fields = self.fields, self.fields | {name: value}
        state.active().undo.append((self, lambda: setattr(self, "_fields", before)))

    def supersede(self) -> None:
        """A run-time object takes its place. Whatever still holds this one needs that from the start."""
        self._fields = None

    def predates(self, stamp: int) -> bool:
        return predates(tuple(self.fields.values()), stamp)


class ChangedAtRunTimeError(UnsupportedError):
    def __init__(self, changed: Any) -> None:
        super().__init__(
            f"{subject(changed)} is changed in a run-time loop or branch.",
            "Change a copy made with list() or dict(), or use an array.",
        )
        self.origin = changed.origin


class Structure(NamedTuple):
    """A value that is made of other values."""

    key: Hashable
    """Equal for structures that differ only in their parts."""
    parts: Sequence[Any]
    build: Callable[..., Any]
    """Makes the real Python object from real parts."""
    origin: Hashable = None
    traced: Callable[[Iterable[Any]], Any] | None = None
    """Makes the traced value from traced parts, where `build` cannot."""
    meet: Callable[[Any], None] | None = None
    """Is told of each value that goes into the same phi."""

    def rebuild(self, parts: Iterable[Any]) -> Any:
        if self.traced is not None:
            return self.traced(parts)
        built = self.build(*parts)
        return Container(built, self.origin) if isinstance(built, list | dict) else built


def _instance_structure(kind: type, fields: dict[str, Any], origin: Hashable) -> Structure:
    names = tuple(fields)

    def build(*parts: Any) -> Any:
        made: Any = object.__new__(kind)
        for name, part in zip(names, parts, strict=True):
            object.__setattr__(made, name, part)
        return made

    def traced(parts: Iterable[Any]) -> Instance:
        return Instance(kind, dict(zip(names, parts, strict=True)), origin=origin)

    return Structure((kind, names), list(fields.values()), build, traced=traced)


def structure(value: Any) -> Structure | None:
    if isinstance(value, tuple):
        kind = type(value)
        return Structure((kind, len(value)), value, lambda *parts: tuple.__new__(kind, parts))
    if isinstance(value, slice):
        return Structure(slice, (value.start, value.stop, value.step), slice)
    if isinstance(value, Instance):
        value.is_open = False  # The copy that is about to be made would not show a change.
        return _instance_structure(value.kind, value.fields, value.origin)
    if not isinstance(value, Container):
        return None
    if isinstance(value.content, list):
        return Structure((list, len(value.content)), value.content, lambda *parts: list(parts), value.origin)
    keys = tuple(value.content)
    return Structure(
        (dict, keys, repr(keys)),  # 1, 1.0 and True are equal.
        list(value.content.values()),
        lambda *parts: dict(zip(keys, parts, strict=True)),
        value.origin,
    )


def phi_structure(value: Any) -> Structure | None:
    return structure(value) or (value.taken_apart() if isinstance(value, Dynamic) else None)


def phi_parts(value: Any) -> Sequence[Any]:
    found = phi_structure(value)
    assert found is not None
    return found.parts


def containers_in(value: Any) -> Iterator[Container]:
    """The compile-time lists and dicts that the value is or holds, at any depth."""
    if isinstance(value, Container):
        yield value
    found = structure(value)
    parts = alternatives(value) if isinstance(value, Union) else found.parts if found else ()
    is_view = hasattr(type(value), "packed") and not hasattr(type(value), "family")
    for part in value.packed().parts if is_view else parts:
        yield from containers_in(part)


def freeze(value: Any) -> None:
    """Python keeps a copy of the lists and dicts in the value, which then must not change."""
    for each in containers_in(value):
        each.frozen = True


def note_twins(found: Iterable[Any]) -> None:
    """Marks the lists and dicts that are reached twice from these values, which phis are about to copy."""
    seen = set()
    for each in containers_in(tuple(found)):
        each.has_twin |= each in seen
        seen.add(each)


def is_constant(value: Any) -> bool:
    if (
        isinstance(value, tuple)
        and type(value) is not tuple
        and classes.special_methods(type(value)) & classes.OPERATORS
    ):
        return False  # Its operators may read globals, so they must not run at compile time.
    if isinstance(value, tuple | slice):
        found = structure(value)
        return found is not None and all(is_constant(part) for part in found.parts)
    return not isinstance(value, Scalar | Tensor | Dynamic)


def users_special_methods(value: Any) -> set[str]:
    """Those of the enum members, named tuples and made objects in the value, constructors aside."""
    kind = value.kind if isinstance(value, Instance) else type(value)
    is_users = isinstance(value, Instance | enum.Enum | tuple) and kind is not tuple
    found = {name for name in classes.users_methods(kind) if name.startswith("__")} if is_users else set()
    parts = alternatives(value) if isinstance(value, Union) else getattr(structure(value), "parts", ())
    return found.union(*map(users_special_methods, parts)) - {"__init__", "__new__", "__post_init__"}


def is_foldable(value: Any) -> bool:
    """Whether it is a constant with which Python can compute now, without running code of the user's."""
    return is_constant(value) and users_special_methods(value) <= classes.LEFT_TO_PYTHON


def predates(value: Any, stamp: int) -> bool:
    """Whether the value is still usable after the blocks that were opened since `stamp` have closed."""
    older = state.builder().predates
    if isinstance(value, Scalar):
        return all(older(part, stamp) for part in value.carrier)
    if isinstance(value, Array):
        parts = [*value.shape, *value.origin, *(step for moves in value.steps for _, step in moves)]
        return value.storage.stamp < stamp and all(older(part, stamp) for part in parts)
    if isinstance(value, Dynamic):
        return value.predates(stamp)
    if (found := structure(value)) is not None:
        return all(predates(part, stamp) for part in found.parts)
    return not isinstance(value, Lazy)


def evaluated(value: Any, name: str = "t") -> Any:
    """The value with nothing left to compute, as it must be to be kept in a variable."""
    if isinstance(value, Lazy):
        return value.materialize(name)
    if isinstance(value, Scalar):
        return value.fixed(name)
    if isinstance(value, Union):
        return Union(state.let(value.tag, name), _evaluated_together(value.alternatives, name))
    if isinstance(value, tuple) and not is_constant(value):
        found = structure(value)
        assert found is not None
        distinct = {id(part): part for part in value}  # `*` can repeat one a million times.
        done = {key: evaluated(part, name) for key, part in distinct.items()}
        return found.rebuild(done[id(part)] for part in value)
    return value


def _evaluated_together(values: Sequence[Any], name: str) -> list[Any]:
    """Alternatives that share an expression go on sharing it, so that this stays visible."""
    done: list[tuple[Expr, Expr]] = []

    def fix(part: Expr) -> Expr:
        if not any(part.same(old) for old, _ in done):
            done.append((part, state.let(part, name)))
        return next(new for old, new in done if part.same(old))

    return [
        Scalar(each.kind, *map(fix, each.carrier), known=each.known, counts=each.counts, origin=each.origin)
        if isinstance(each, Scalar)
        else evaluated(each, name)
        for each in values
    ]


def describe(value: Any) -> str:
    """For error messages."""
    if isinstance(value, Scalar):
        return f"a run-time {value.kind.python_type.__name__}"
    if isinstance(value, Tensor):
        return f"a {value.ndim}-d {value.dtype} array"
    if isinstance(value, Dynamic):
        return value.description
    return "None" if value is None else f"a {type(value).__name__}"


def subject(value: Any) -> str:
    """As `describe`, to begin a sentence. `str.capitalize` would put the user's names in lower case."""
    words = describe(value)
    return words[0].upper() + words[1:]
