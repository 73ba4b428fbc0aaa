"""Dicts and sets: items in the order of their insertion, and a table of slots with linear probing."""

import functools
import zlib
from typing import Any, ClassVar

from docc import _core
from docc._core import Buffer, Expr
from docc._errors import UNKNOWN_NAN, CompileError
from docc._staging.trace import classes, control, state, values
from docc._staging.trace.array import ZERO
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import PY_INT, Scalar, as_scalar, kind_of, python_int
from docc.python._frames import references, sequences
from docc.python._frames.frame import Method
from docc.python._frames.references import Reference
from docc.python._frames.sequences import SKIPPED, Counted
from docc.python._heap import memory
from docc.python._heap.container import Container, active_memory
from docc.python._host import effects
from docc.python._interp import objects
from docc.python._numpy import arguments
from docc.python._numpy.registry import inlined, primitive, takes_unions

HAS_GAPS = "has had items deleted"
OWN_ORDER = "may have another order than in CPython"
_BY_IDENTITY = ("__eq__", "__hash__")
# 2^64 over the golden ratio, as a signed number. The top bits of a product depend on all of the key's.
_SPREAD = 0x9E3779B97F4A7C15 - 2**64


def _word(value: Expr | int) -> Expr:
    return _core.cast("i64", state.index(value))


def _digest_of_number(number: Scalar) -> Expr:
    """Equal for equal numbers, whatever their types."""
    if number.dtype.kind != "f":
        return _core.cast("i64", number.real)
    real = state.let(_core.cast("f64", number.real), "key")
    memory.require_or_start_over(real.eq(real), UNKNOWN_NAN)
    is_whole = _core.op("floor", real).eq(real) & (real >= -(2.0**63)) & (real < 2.0**63)
    mantissa = _core.op("min", _core.op("max", _core.op("mantissa", real), -1.0), 1.0)
    digits = _core.cast("i64", state.select(is_whole, real, mantissa * 2.0**53))
    return digits + state.select(is_whole, _word(0), _core.cast("i64", _core.op("exponent", real)))


def _digest(key: Any) -> Expr:
    if isinstance(key, values.Union):
        found = control.switch(key.tag, key.alternatives, lambda one: Scalar(PY_INT.dtype, _digest(one)))
        return as_scalar(found).real
    kind = kind_of(key)
    if kind is not None and kind.dtype.kind != "c" and kind.dtype.name != "uint64":
        return _digest_of_number(as_scalar(key))
    if key is None or type(key) is str:
        return _word(zlib.crc32(ascii(key).encode()))
    if isinstance(key, tuple) and not classes.special_methods(type(key)) & {"__eq__", "__hash__"}:
        return functools.reduce(lambda so_far, part: so_far * _SPREAD + _digest(part), key, _word(len(key)))
    if isinstance(key, Reference) and all(objects.Lookup(x).owner(key.kind) is object for x in _BY_IDENTITY):
        return _word(key.address)
    if isinstance(key, values.Instance) and key.origin is not None:
        raise values.ChangedAtRunTimeError(key)
    raise references.NotOnHeapError(
        f"{values.subject(key)} is not compiled as a key.", "Use numbers and tuples."
    )


@primitive
@takes_unions
def _hash(key: Any) -> Scalar:
    spread = _core.cast("u64", _digest(key) * _SPREAD)
    return Scalar(PY_INT, state.let(_core.cast("index", _core.op("shr", spread, 32)), "hash"))


@primitive
def _slot(table: "Table", place: Any) -> Any:
    """The position of the item that a place refers to, or -1. Places wrap around."""
    return python_int(memory.load(table.slots(), table.load("slots"), table.wrapped(place)) - 1)


@primitive
def _part(table: "Table", position: Any, name: str) -> Any:
    return table.read(arguments.as_index(position), name)


@primitive
@takes_unions
def _set_part(table: "Table", position: Any, name: str, value: Any) -> None:
    table.write(arguments.as_index(position), value, name)


@primitive
@takes_unions
def _add(table: "Table", place: Any, *parts: Any) -> None:
    """Makes a new last item, for a free place. A table always has room for one."""
    table.note_resize()
    used = table.load("used")
    for name, part in zip(table.PARTS, parts, strict=True):
        table.write(used, part, name)
    memory.store(table.slots(), table.load("slots"), table.wrapped(place), used + 1)
    table.store("used", used + 1)
    with state.when((used + 1).eq(table.load("capacity"))):
        table.call("rehash")


@primitive
def _delete(table: "Table", position: Any) -> None:
    table.note_resize()
    table.family.note(HAS_GAPS)
    table.write(arguments.as_index(position), _core.deleted_hash, "hash")
    table.store("unused", table.load("unused") + 1)


@inlined
def _find(table: Any, key: Any, hashed: Any) -> Any:
    """The key's position, or -1; and its place, or the first free one."""
    place = hashed
    while True:
        position = _slot(table, place)
        if position < 0 or (
            _part(table, position, "hash") == hashed and _part(table, position, "key") == key
        ):
            return position, place
        place = (place + 1) & 0xFFFFFFFF


@inlined
def _position(table: Any, key: Any) -> Any:
    return _find(table, key, _hash(key))[0]


class Table(Container):
    PARTS: ClassVar[tuple[str, ...]]

    def start(self) -> None:
        """For a new one. The hash must take a word, and have no tag, from the first."""
        self.admit(Scalar(PY_INT, self.address), "hash")
        self.call("rehash")

    def slots(self) -> Buffer:
        return active_memory().field(self.family, "slot", "u32", 0, 1)

    def fields(self) -> list[Buffer]:
        return [*super().fields(), self.slots()]

    def wrapped(self, place: Any) -> Expr:
        return state.let(arguments.as_index(place) & self.load("mask"), "place")

    @inlined
    def has(self, key: Any) -> Any:
        return _position(self, key) >= 0

    def clear(self) -> None:
        self.note_resize()
        self.store("used", 0)
        self.store("unused", 0)
        self.call("rehash")

    def entries(self, names: tuple[str, ...]) -> Counted:
        """Those parts of each item: a tuple of them, or the only one."""

        def parts(at: Expr) -> Any:
            found = tuple(self.read(at, name) for name in names)
            return found if len(found) > 1 else found[0]

        def unless_deleted(at: Expr) -> Any:
            is_there = as_scalar(self.read(at, "hash")).real >= 0
            return control.branch(is_there, lambda: parts(at), lambda: SKIPPED)

        has_gaps = HAS_GAPS in self.family.flags
        return Counted(ZERO, self.load("used"), unless_deleted if has_gaps else parts, skips=has_gaps)

    def watch(self) -> sequences.Check:
        resizes, before = self.resizes(), [self.load(name) for name in ("used", "unused")]

        def check() -> None:
            if resizes():
                used, unused = (self.load(name) for name in ("used", "unused"))
                is_same_size = (used - unused).eq(before[0] - before[1])
                state.require(is_same_size, RuntimeError, "dictionary changed size during iteration")
                effects.require_or_start_over(
                    used.eq(before[0]), CompileError, "The keys of a dict change while a loop runs over it."
                )

        return check


@primitive
def _default(table: "Dict") -> Any:
    """A new value from a defaultdict's factory, or None."""
    factory = table.family.key[1] if isinstance(table.family.key, tuple) else None
    if factory in (list, dict, set):
        return references.active_heap("A dict").new(factory, (table.family, factory))
    return None if factory is None else factory()


@inlined
def _update(target: Any, pairs: Any) -> None:
    for key, value in pairs:
        target[key] = value


@inlined
def _pairs(mapping: Any) -> Any:
    return mapping.items()


class Dict(Table):
    PARTS = ("key", "value", "hash")
    METHODS = ("get", "setdefault", "pop", "update", "clear", "copy")
    FILL = "dict"

    def attribute(self, name: str) -> Any:
        if name in ("keys", "values", "items"):
            return Method(lambda mapping: sequences.DictView(mapping, name), self, name)
        return super().attribute(name)

    @inlined
    def item(self, key: Any) -> Any:
        hashed = _hash(key)
        position, place = _find(self, key, hashed)
        if position >= 0:
            return _part(self, position, "value")
        value = _default(self)
        if value is None:
            raise KeyError(key)
        _add(self, place, key, value, hashed)
        return value

    @inlined
    def set_item(self, key: Any, value: Any) -> None:
        hashed = _hash(key)
        position, place = _find(self, key, hashed)
        if position >= 0:
            _set_part(self, position, "value", value)
        else:
            _add(self, place, key, value, hashed)

    @inlined
    def get(self, key: Any, default: Any = None, /) -> Any:
        position = _position(self, key)
        return _part(self, position, "value") if position >= 0 else default

    @inlined
    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        hashed = _hash(key)
        position, place = _find(self, key, hashed)
        if position >= 0:
            return _part(self, position, "value")
        _add(self, place, key, default, hashed)
        return default

    @inlined
    def pop(self, key: Any, /, *default: Any) -> Any:
        position = _position(self, key)
        if position >= 0:
            _delete(self, position)
            return _part(self, position, "value")
        if not default:
            raise KeyError(key)
        return default[0]

    def delete_item(self, key: Any) -> None:
        self.pop(key)

    def update(self, other: Any = (), /, **named: Any) -> None:
        model = other.example if isinstance(other, Input) else getattr(other, "content", None)
        _update(self, _pairs(other) if isinstance(other, Dict) or isinstance(model, dict) else other)
        _update(self, tuple(named.items()))

    fill = update

    def copy(self) -> Any:
        return references.active_heap("A dict").new(self.family.key, references.origin_here(Dict), self)

    def counted(self) -> Counted:
        return self.entries(("key",))

    def viewed(self, name: str) -> Counted:
        """What `keys`, `values` or `items` runs over."""
        return self.entries({"keys": ("key",), "values": ("value",), "items": ("key", "value")}[name])


@inlined
def _add_all(target: Any, items: Any) -> None:
    for item in items:
        target.add(item)


class Set(Table):
    """Its order is not CPython's, so no loop may run over it."""

    PARTS = ("key", "hash")
    METHODS = ("add", "discard", "remove", "update", "clear")
    FILL = "set"

    @inlined
    def add(self, key: Any, /) -> None:
        hashed = _hash(key)
        position, place = _find(self, key, hashed)
        if position < 0:
            _add(self, place, key, hashed)

    @inlined
    def discard(self, key: Any, /) -> None:
        position = _position(self, key)
        if position >= 0:
            _delete(self, position)

    @inlined
    def remove(self, key: Any, /) -> None:
        position = _position(self, key)
        if position < 0:
            raise KeyError(key)
        _delete(self, position)

    def update(self, items: Any, /) -> None:
        # CPython sizes the table at once for a dict or a set, and otherwise adds one item after another.
        content = items.example if isinstance(items, Input) else getattr(items, "content", items)
        if isinstance(content, dict | set | frozenset | Table | values.Union):
            self.family.note(OWN_ORDER)
        _add_all(self, items)

    fill = update
