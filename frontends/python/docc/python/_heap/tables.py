"""Dicts and sets: items in the order of their insertion, and a table of slots with linear probing."""

import ast
import functools
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

from docc import _core
from docc._core import Expr
from docc._staging.trace import classes, control, state, values
from docc._staging.trace.array import ZERO, Tensor
from docc._staging.trace.choice import type_key
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import PY_INT, Scalar, as_scalar, kind_of, python_int
from docc.python._frames import references, sequences
from docc.python._frames.frame import Method, active_session
from docc.python._frames.references import Reference
from docc.python._frames.sequences import SKIPPED, Counted
from docc.python._heap import forms, memory
from docc.python._heap.container import Container
from docc.python._heap.forms import Family
from docc.python._host import effects
from docc.python._interp import objects, operators
from docc.python._numpy import arguments
from docc.python._numpy.registry import inlined, primitive, takes_unions

HAS_GAPS = "has had items deleted"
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
    real = state.let(state.select(real.eq(real), real, 0.1), "key")  # Any digest will do for a NaN.
    is_whole = _core.op("floor", real).eq(real) & (real >= -(2.0**63)) & (real < 2.0**63)
    mantissa = _core.op("min", _core.op("max", _core.op("mantissa", real), -1.0), 1.0)
    digits = _core.cast("i64", state.select(is_whole, real, mantissa * 2.0**53))
    return digits + state.select(is_whole, _word(0), _core.cast("i64", _core.op("exponent", real)))


def _digest_of_items(items: Counted) -> Expr:
    digest = state.cell("i64", "digest", _word(items.length))
    with state.loop(items.begin, items.end) as at:
        part = _digest(items.item(at))
        state.builder().store(digest, (), digest.load() * _SPREAD + part)
    return state.let(digest.load(), "digest")


def _digest(key: Any) -> Expr:
    if isinstance(key, values.Union):
        found = control.switch(key.tag, key.alternatives, lambda one: Scalar(PY_INT.dtype, _digest(one)))
        return as_scalar(found).real
    kind = kind_of(key)
    if kind is not None and kind.dtype.kind != "c" and kind.dtype.name != "uint64":
        return _digest_of_number(as_scalar(key))
    if key is None:
        return _word(_SPREAD)
    if type(key) is str:  # As the loop below has it.
        digest = functools.reduce(lambda so_far, each: (so_far * _SPREAD + ord(each)) % 2**64, key, len(key))
        return _word((digest + 2**63) % 2**64 - 2**63)
    references.prefer_native_string(key)
    key = tuple(key) if type(key) is bytes else key
    if isinstance(key, tuple) and classes.special_methods(type(key)).isdisjoint(_BY_IDENTITY):
        return functools.reduce(lambda so_far, part: so_far * _SPREAD + _digest(part), key, _word(len(key)))
    if isinstance(key, Reference) and key.kind in (tuple, str, bytes):
        return _digest_of_items(key.codes() if key.kind is str else key.counted())  # type: ignore[attr-defined]
    if isinstance(key, Reference) and all(objects.Lookup(x).owner(key.kind) is object for x in _BY_IDENTITY):
        return _word(key.address)
    references.prefer_heap(key)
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
    table.note_removal()
    table.family.note(HAS_GAPS)
    table.write(arguments.as_index(position), _core.deleted_hash, "hash")
    table.store("unused", table.load("unused") + 1)


@inlined
def _probe(table: Any, key: Any, hashed: Any, is_fresh: bool) -> Any:
    place = hashed
    while True:
        position = _slot(table, place)
        if position < 0:
            return position, place
        if _part(table, position, "hash") == hashed:
            held = _part(table, position, "key")
            if held == key if is_fresh else key in (held,):
                return position, place
        place = (place & 0xFFFFFFFF) + 1


class PastLookup(NamedTuple):
    """One whose result may serve again, as in `if key in counts: counts[key] += 1`."""

    table: "Table"
    key: Any
    resizes: Callable[[], Any]
    result: list[Expr]
    """As `_find` gives it."""

    def answers(self, table: "Table", key: Any) -> bool:
        """Not inside a later loop, where a change that has not been traced yet could come first."""
        out, position = state.builder(), self.result[0]
        return (
            references.is_same((self.table, self.key), (table, key))
            and not out.predates(position, state.active().body_start)
            and bool(out.in_scope([position]))
            and not self.resizes()
        )


@primitive
@takes_unions
def _find(table: "Table", key: Any, is_fresh: bool = False) -> Any:
    """The key's position, or -1; its place, or the first free one; and its hash.

    `is_fresh` says that the key is an object that has just been made, which matters for a NaN.
    """
    lookups = active_session().heap.lookups
    found = next((each for each in lookups if each.answers(table, key)), None)
    if found is None or is_fresh:
        hashed = _hash(key)
        result = [
            state.let(arguments.as_index(x), "found") for x in (*_probe(table, key, hashed, is_fresh), hashed)
        ]
        found = PastLookup(table, key, table.resizes(), result)
        if not is_fresh and not table.is_new:
            lookups.append(found)
    return tuple(map(python_int, found.result))


@inlined
def _position(table: Any, key: Any) -> Any:
    return _find(table, key)[0]


@primitive
def is_array(items: Any) -> bool:
    """Whether a loop over it makes a new object of each element."""
    return isinstance(items, Tensor)


@inlined
def insert(table: Any, key: Any, is_fresh: bool = False) -> None:
    """For a table that has only keys."""
    position, place, hashed = _find(table, key, is_fresh)
    if position < 0:
        _add(table, place, key, hashed)


@inlined
def discard(table: Any, key: Any) -> Any:
    """Whether the key was there."""
    position = _position(table, key)
    if position >= 0:
        _delete(table, position)
    return position >= 0


class Table(Container):
    PARTS: ClassVar[tuple[str, ...]]

    def __init__(self, kind: type, family: Family, address: Expr) -> None:
        super().__init__(kind, family, address)
        # The hash must take a word, and have no tag, from the first.
        self.family.form("hash").widen(forms.Form({type_key(0): forms.Number(PY_INT)}))

    @classmethod
    def make(cls, family: Family, items: Any) -> Self:
        with cls._filling(family, memory.active().allocate()) as made:
            made.call("rehash")
            made.update(items)
        return made

    def update(self, items: Any, /) -> None:
        raise NotImplementedError

    def note_removal(self) -> None:
        self.note_resize()

    def slots(self) -> memory.Field:
        return memory.active().field(self.family, "slot", "u32", 0, 1)

    def fields(self) -> list[memory.Field]:
        return [*super().fields(), self.slots()]

    def wrapped(self, place: Any) -> Expr:
        return state.let(arguments.as_index(place) & self.load("mask"), "place")

    @inlined
    def has(self: Any, key: Any) -> Any:
        return _position(self, key) >= 0

    def clear(self) -> None:
        self.note_removal()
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
                    used.eq(before[0]), "The keys of a dict change while a loop runs over it."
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


def _is_mapping(value: Any) -> bool:
    model = value.example if isinstance(value, Input) else getattr(value, "content", None)
    return isinstance(value, Dict) or isinstance(model, dict)


class Dict(Table):
    PARTS = ("key", "value", "hash")
    METHODS: ClassVar[tuple[str, ...]] = ("get", "setdefault", "pop", "update", "clear", "copy")

    def attribute(self, name: str) -> Any:
        if name in ("keys", "values", "items"):
            return Method(lambda mapping: sequences.DictView(mapping, name), self, name)
        return super().attribute(name)

    @inlined
    def item(self: Any, key: Any) -> Any:
        position, place, hashed = _find(self, key)
        if position >= 0:
            return _part(self, position, "value")
        value = _default(self)
        if value is None:
            raise KeyError(key)
        _add(self, place, key, value, hashed)
        return value

    @inlined
    def set_item(self: Any, key: Any, value: Any) -> None:
        position, place, hashed = _find(self, key)
        if position >= 0:
            _set_part(self, position, "value", value)
        else:
            _add(self, place, key, value, hashed)

    @inlined
    def get(self: Any, key: Any, default: Any = None, /) -> Any:
        position = _position(self, key)
        return _part(self, position, "value") if position >= 0 else default

    @inlined
    def setdefault(self: Any, key: Any, default: Any = None, /) -> Any:
        position, place, hashed = _find(self, key)
        if position >= 0:
            return _part(self, position, "value")
        _add(self, place, key, default, hashed)
        return default

    @inlined
    def pop(self: Any, key: Any, /, *default: Any) -> Any:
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
        _update(self, _pairs(other) if _is_mapping(other) else other)
        _update(self, tuple(named.items()))

    def copy(self) -> Any:
        return references.active_heap("A dict").new(self.family.key, references.origin_here(Dict), self)

    def as_keywords(self) -> dict[str, Any]:
        """For `**`. It must have all the keys that it is ever given, in the order of the source."""
        cases = self.family.form("key").cases.values()
        names = [each.value for each in cases if isinstance(each, forms.Constant) and type(each.value) is str]
        if len(names) < len(cases) or HAS_GAPS in self.family.flags:
            self.refuse("**")
        problem = "** of a dict that lacks some of its keys, or has them in another order, is not compiled."
        effects.require_or_start_over(self.length.eq(len(names)), problem)
        for position, name in enumerate(names):
            is_there = operators.binary(ast.Eq, self.read(state.index(position), "key"), name)
            effects.require_or_start_over(operators.truth(is_there), problem)
        return {name: self.read(state.index(position), "value") for position, name in enumerate(names)}

    def counted(self) -> Counted:
        return self.entries(("key",))

    def viewed(self, name: str) -> Counted:
        """What `keys`, `values` or `items` runs over."""
        return self.entries({"keys": ("key",), "values": ("value",), "items": ("key", "value")}[name])


class Counter(Dict):
    """Its missing keys count as zero."""

    METHODS = (*Dict.METHODS, "most_common", "total")

    def item(self, key: Any) -> Any:
        return self.get(key, 0)

    def delete_item(self, key: Any) -> None:
        discard(self, key)

    def update(self, other: Any = (), /, **named: Any) -> None:
        references.prefer_heap(other if _is_mapping(other) else None)
        if named or isinstance(other, values.Union):
            self.refuse("This use of update")
        _count_pairs(self, _pairs(other)) if _is_mapping(other) else _count(self, other)

    @inlined
    def most_common(self: Any, n: Any = None) -> Any:
        pairs = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return pairs if n is None else pairs[: max(n, 0)]

    @inlined
    def total(self: Any) -> Any:
        return sum(self.values())


@inlined
def _count(counter: Any, items: Any) -> None:
    for item in items:
        position, place, hashed = _find(counter, item, is_array(items))
        if position >= 0:
            _set_part(counter, position, "value", _part(counter, position, "value") + 1)
        else:
            _add(counter, place, item, 1, hashed)


@inlined
def _count_pairs(counter: Any, pairs: Any) -> None:
    was_empty = not counter
    for key, count in pairs:
        counter[key] = count if was_empty else count + counter[key]


@primitive
def _next_copy(table: Table) -> Any:
    """Takes it from the header, where HeapObjects::CopyIn has put it."""
    following = table.load("slots")
    table.store("slots", 0)
    return python_int(following)


@primitive
def _table_at(family: Any, address: Any) -> Any:
    return family.wrap(family, arguments.as_index(address))


@primitive
def _rehash(table: Table) -> None:
    table.call("rehash")


@primitive
def _set_hash(table: Table, position: Any, hashed: Any) -> None:
    form, at = table.family.form("hash"), arguments.as_index(position)
    table.layout.write(form, table.load("items"), at, hashed)


@inlined
def _index_copies(family: Any, address: Any) -> None:
    while address:
        table = _table_at(family, address)
        address = _next_copy(table)
        for position in range(len(table)):
            _set_hash(table, position, _hash(_part(table, position, "key")))
        _rehash(table)


def index_copies(family: Family, last: Expr) -> None:
    """Makes the slots of the dicts or sets that the dispatcher has copied to the heap."""
    _index_copies(family, python_int(last))
