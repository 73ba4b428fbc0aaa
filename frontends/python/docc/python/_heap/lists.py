"""Lists and deques."""

import ast
import collections
import operator
from typing import Any, NamedTuple, Self

from docc._core import Expr
from docc._staging.ops import views
from docc._staging.trace import control, state, values
from docc._staging.trace.array import ZERO, Array
from docc._staging.trace.packing import Computed
from docc._staging.trace.scalar import INT64, kind_of, python_int
from docc.python._frames import references, sequences
from docc.python._frames.frame import active_inputs
from docc.python._frames.sequences import Counted
from docc.python._frames.size import FEW_ITEMS
from docc.python._heap import forms, list_arrays, memory, sorting
from docc.python._heap.container import Container
from docc.python._heap.layouts import Layout
from docc.python._host import call as host
from docc.python._host import effects
from docc.python._interp import operators, sequence_operators
from docc.python._numpy import arguments
from docc.python._numpy.registry import inlined, primitive, takes_unions

_GROWS_UNDER_LOOP = "grows under a loop"
_CHANGES_UNDER_SLICE = "changes under a loop over a slice"
_MAX_ITEMS = 2**31 - 1


@primitive
@takes_unions
def new_list(items: Any = ()) -> Any:
    return references.active_heap("A list").new(list, references.origin_here(new_list), items)


@primitive
@takes_unions
def put(target: "Sequence", position: Any, item: Any) -> None:
    """For a position that is known to be in range."""
    target.write(target.first + arguments.as_index(position), item)


@primitive
def _get(source: "Sequence", position: Any) -> Any:
    return source.read(source.first + arguments.as_index(position))


@primitive
def _splice(target: "List", at: Any, removed: Any, added: Any) -> None:
    target.note_resize()
    target.call("splice", *map(arguments.as_index, (at, removed, added)))


def position(length: Expr, key: Any, problem: str) -> Expr:
    """That which an index names in a sequence of this length."""
    at = arguments.as_index(key)
    if not state.prove(at >= 0):
        at = state.let(state.select(at < 0, at + length, at), "index")
    state.require((at >= 0) & (at < length), IndexError, problem)
    return at


def positions(length: Expr, key: slice) -> sequences.Range:
    start, stop = (None if x is None else arguments.as_index(x) for x in (key.start, key.stop))
    step = state.index(1) if key.step is None else arguments.as_index(key.step)
    first, count = views.slice_bounds(start, stop, step, length)
    if step.constant != 1:  # So that the end cannot overflow.
        step = state.let(state.maximum(state.minimum(step, _MAX_ITEMS), -_MAX_ITEMS), "step")
    return sequences.Range(first, state.let(first + count * step, "stop"), step)


@primitive
def _span(target: "Sequence", key: slice) -> Any:
    return positions(target.length, key)


@inlined
def put_all(target: Any, start: Any, items: Any) -> None:
    for position, item in enumerate(items, start):
        put(target, position, item)


@inlined
def _append_all(target: Any, items: Any) -> None:
    for item in items:
        target.append(item)


@inlined
def picked(source: Any, key: Any) -> Any:
    """The items of a slice."""
    return (_get(source, k) for k in _span(source, key))


@inlined
def _set_slice(target: Any, key: Any, items: Any) -> None:
    given, places = new_list(items), _span(target, key)
    if places.step == 1:
        if len(given) != len(places):
            _splice(target, places.start, len(places), len(given))
        put_all(target, places.start, given)
        return
    if len(given) != len(places):
        raise ValueError(
            f"attempt to assign sequence of size {len(given)} to extended slice of size {len(places)}"
        )
    for k, place in enumerate(places):
        put(target, place, _get(given, k))


@inlined
def joined(left: Any, right: Any) -> Any:
    made = new_list(left)
    made.extend(right)
    return made


@inlined
def repeated(items: Any, count: Any) -> Any:
    return (item for _ in range(count if items else 0) for item in items)


@inlined
def compared(test: Any, left: Any, right: Any) -> Any:
    """The first items that differ decide, or else the lengths."""
    if (test is operator.eq or test is operator.ne) and len(left) != len(right):
        return test is operator.ne
    for a, b in zip(left, right, strict=False):
        if a not in (b,):
            return test is operator.ne if test is operator.eq or test is operator.ne else test(a, b)
    return test(len(left), len(right))


class _Watch(NamedTuple):
    """A source of an iterator that is nothing but its check."""

    check: sequences.Check

    def watch(self) -> sequences.Check:
        return self.check


class Sequence(Container):
    @property
    def first(self) -> Expr:
        """The position of the first item in the block."""
        return ZERO

    def _position(self, key: Any, problem: str) -> Expr:
        if state.active().loop_depth:
            self.family.flags[forms.INDEXED] = None
        return self.first + position(self.length, key, problem)

    def item(self, key: Any) -> Any:
        return self.read(self._position(key, f"{self.kind.__name__} index out of range"))

    def set_item(self, key: Any, value: Any) -> None:
        value, what = self.admit(value), "list assignment" if self.kind is list else self.kind.__name__
        self.write(self._position(key, f"{what} index out of range"), value)

    def append(self, item: Any, /) -> None:
        item = self.admit(item)
        self.note_resize()
        with state.when(self.load("used").eq(self.load("capacity"))):
            self.call("reserve", 1)
        used = self.load("used")
        self.write(used, item)
        self.store("used", used + 1)

    def extend(self, items: Any, /) -> None:
        if isinstance(items, values.Union):
            control.switch(items.tag, items.alternatives, self.extend)
        elif isinstance(items, Sequence):  # It may be this very list, whose first items stay as they are.
            _append_all(self, sequences.Iterator(items.counted()))
        else:
            _append_all(self, items)

    @classmethod
    def blank(cls, family: forms.Family, count: Expr) -> Expr:
        """The address of a new one with so many items, which the caller then writes."""
        made, shape = state.cell("index", "made"), Layout(family, cls.PARTS).shape
        memory.active().allocating("new_full_container", [0, *shape, count], made)
        return state.let(made.load(), "address")

    @classmethod
    def make(cls, family: forms.Family, items: Any) -> Self:
        """Computing the items cannot reach the new one, so it may have its length from the first."""
        found = sequences.iterate(items, active_inputs())
        is_counted = isinstance(found, Counted) and not found.skips
        if not is_counted and type(items) is not tuple:
            with cls._filling(family, memory.active().allocate()) as made:
                _append_all(made, sequences.Iterator(found, items))
            return made
        count = found.length if isinstance(found, Counted) else state.index(len(items))
        if count.constant is not None and count.constant <= FEW_ITEMS:
            family.flags[forms.NEEDS_HEAP] = None
        with cls._filling(family, cls.blank(family, count)) as made:
            if count.constant != 0:
                put_all(made, 0, sequences.Iterator(found, items))
        return made

    def _take_last(self, problem: str) -> Any:
        state.require(self.length > 0, IndexError, problem)
        last = self.load("used") - 1
        self.note_resize()
        self.store("used", last)
        return self.read(last)

    def clear(self) -> None:
        self.note_resize()
        self.store("used", 0)
        self.store("unused", 0)

    @inlined
    def reverse(self: Any) -> None:
        last = len(self) - 1
        for k in range(len(self) // 2):
            item = _get(self, k)
            put(self, k, _get(self, last - k))
            put(self, last - k, item)

    @inlined
    def count(self: Any, wanted: Any, /) -> Any:
        found = 0
        for item in self:
            found += wanted in (item,)
        return found

    @inlined
    def has(self: Any, wanted: Any) -> Any:
        return any(wanted in (item,) for item in self)

    def counted(self) -> Counted:
        return Counted(ZERO, self.length, lambda at: self.read(self.first + at))

    def watch(self) -> sequences.Check:
        """A loop has taken the length for fixed. Another reference may be to this very list."""
        resizes, before = self.resizes(), self.length

        def check() -> None:
            if any(each is self for each in resizes()):
                raise sequences.changed_under_loop(self.kind)
            if resizes():
                message = state.template_of(sequences.changed_under_loop(self.kind))
                effects.require_or_start_over(self.length.eq(before), message)

        return check


class Row(Sequence):
    """A list or a tuple."""

    @property
    def length(self) -> Expr:
        return self.load("used")

    @inlined
    def index(self: Any, wanted: Any, start: Any = 0, stop: Any = _MAX_ITEMS, /) -> Any:
        for position in _span(self, slice(operator.index(start), operator.index(stop))):
            if wanted in (_get(self, position),):
                return position
        raise ValueError(f"{wanted!r} is not in list")

    def binary(self, kind: type[ast.AST], left: Any, right: Any) -> Any:
        other = right if self is left else left
        if operators.is_numpy(other):
            return control.each_type(
                lambda array: operators.binary(kind, *(array if x is self else x for x in (left, right))),
                self.as_array(),
            )
        is_plain = other is None or type(other) in (tuple, str) or kind_of(other) is not None
        if kind in (ast.Eq, ast.NotEq) and (is_plain or sequence_operators.is_list(other)):
            return kind is ast.NotEq
        return super().binary(kind, left, right)

    def as_array(self, dtype: Any = None) -> Any:
        """`np.array(self, dtype)`, which may be a Union, as an empty list makes float64."""
        return list_arrays.as_array(self, dtype)

    def to_array(self) -> Array:
        array = list_arrays.as_array(self, None, is_filled=True)
        return array if isinstance(array, Array) else self.refuse("This use of NumPy")

    def has_only_arrays(self) -> bool:
        """Whether its items have one dtype and rank, and are in C order."""
        case = self.family.form("item").only()
        return isinstance(case, forms.Arrays) and case.order == tuple(sorted(case.order)) != ()

    def as_subscript(self) -> Any:
        kinds = self.family.form("item").kinds() or []
        is_integer = all(each.dtype.kind == "i" for each in kinds)
        return self.as_array(INT64) if kinds and is_integer else self.to_array()

    def for_host(self) -> Any:
        """A copy that a host call can be given."""
        kinds = self.family.form("item").kinds()
        if not kinds:
            self.refuse("A call of a library's function")
        if len(kinds) > 1:  # NumPy would make this of it.
            return self.as_array()
        items = sequences.ArrayList(
            self.as_array(kinds[0].dtype), kinds[0].python_type if kinds[0].weak else None
        )
        return items.packed() if self.kind is list else Computed(tuple, [items.packed()])


class List(Row):
    METHODS = (
        *("append", "extend", "insert", "pop", "remove", "clear"),
        *("reverse", "sort", "copy", "index", "count"),
    )

    def item(self, key: Any) -> Any:
        return new_list(picked(self, key)) if isinstance(key, slice) else super().item(key)

    def set_item(self, key: Any, value: Any) -> None:
        _set_slice(self, key, value) if isinstance(key, slice) else super().set_item(key, value)

    def delete_item(self, key: Any) -> None:
        if not isinstance(key, slice):
            _splice(self, python_int(self._position(key, "list assignment index out of range")), 1, 0)
        elif (places := _span(self, key)).step.constant == 1:
            _splice(self, python_int(places.start), python_int(places.length), 0)
        else:
            self.refuse("Deleting a slice with a step")

    def insert(self, position: Any, item: Any, /) -> None:
        item, at, length = self.admit(item), arguments.as_index(position), self.length
        at = state.select(at < 0, state.maximum(at, -length) + length, state.minimum(at, length))
        _splice(self, python_int(at := state.let(at, "index")), 0, 1)
        self.write(at, item)

    def pop(self, position: Any = -1, /) -> Any:
        if type(position) is int and position == -1:
            return self._take_last("pop from empty list")
        state.require(self.length > 0, IndexError, "pop from empty list")
        item = self.read(at := self._position(position, "pop index out of range"))
        _splice(self, python_int(at), 1, 0)
        return item

    @inlined
    def remove(self: Any, wanted: Any, /) -> None:
        for position in range(len(self)):
            if wanted in (_get(self, position),):
                _splice(self, position, 1, 0)
                return
        raise ValueError("list.remove(x): x not in list")

    def copy(self) -> Any:
        return new_list(self)

    def sort(self, *, key: Any = None, reverse: Any = False) -> None:
        self.note_change()
        sorting.sort(self, key, operators.truth(reverse))

    def binary(self, kind: type[ast.AST], left: Any, right: Any) -> Any:
        other = right if self is left else left
        if kind is ast.Mult and kind_of(other) is not None:
            sequence_operators.check_repeats(other)
            return new_list(repeated(self, other))
        is_comparison = issubclass(kind, ast.cmpop)
        if sequence_operators.is_list(other) and (is_comparison or kind is ast.Add):
            return compared(operators.BINARY[kind][0], left, right) if is_comparison else joined(left, right)
        return super().binary(kind, left, right)

    def in_place(self, kind: type[ast.AST], right: Any) -> Any:
        if kind is ast.Mult and kind_of(right) is not None:
            _set_slice(self, slice(None), self.binary(kind, self, right))
        elif kind is ast.Add and not operators.is_numpy(right) and not host.is_library_object(right):
            self.extend(right)
        else:  # NumPy takes over, and the list stays as it is.
            return self.binary(kind, self, right)
        return self

    def slice_for_loop(self, key: slice) -> Any:
        """`self[key]`, which needs no copy if the `for` statement over it leaves the list alone."""
        if _CHANGES_UNDER_SLICE in self.family.flags:
            return self.item(key)
        places, changes = positions(self.length, key).counted(), self.changes()
        items = sequences.transform(places, lambda at: self.read(arguments.as_index(at)))
        return sequences.Iterator(
            items, _Watch(lambda: self.family.note(_CHANGES_UNDER_SLICE) if changes() else None)
        )

    def open_ended(self) -> Counted | None:
        """For a `for` statement that may resize it: more positions than it can have. See `has_position`."""
        if _GROWS_UNDER_LOOP not in self.family.flags:
            return None
        return Counted(ZERO, state.index(_MAX_ITEMS + 1), self.read)

    def has_position(self, at: Expr) -> Expr:
        return at < self.length

    def watch_statement(self) -> sequences.Check:
        """As `watch`, but a change makes the next trace's loop open-ended."""
        resizes = self.resizes()
        return lambda: self.family.note(_GROWS_UNDER_LOOP) if resizes() else None


class Deque(Sequence):
    METHODS = (
        *("append", "appendleft", "extend", "extendleft", "pop", "popleft"),
        *("clear", "reverse", "count", "rotate"),
    )

    @property
    def first(self) -> Expr:
        return self.load("unused")

    def _position(self, key: Any, problem: str) -> Expr:
        if type(key) is not int or key >= 0:
            return super()._position(key, problem)
        at = state.let(self.load("used") + max(key, -(2**32)), "position")
        state.require(at >= self.first, IndexError, problem)
        return at

    def pop(self) -> Any:
        return self._take_last("pop from an empty deque")

    def popleft(self) -> Any:
        first = self.first
        state.require(first < self.load("used"), IndexError, "pop from an empty deque")
        self.note_resize()
        self.store("unused", first + 1)
        return self.read(first)

    def appendleft(self, item: Any, /) -> None:
        item = self.admit(item)
        self.note_resize()
        with state.when(self.first.eq(0)):
            room = state.let(self.load("used") + 4, "room")
            self.call("splice", 0, 0, room)
            self.store("unused", room)
        first = self.first - 1
        self.store("unused", first)
        self.write(first, item)

    @inlined
    def rotate(self: Any, steps: Any = 1, /) -> None:
        length = len(self)
        right = operator.index(steps) % length if length else 0
        if 2 * right <= length:
            for _ in range(right):
                self.appendleft(self.pop())
        else:
            for _ in range(length - right):
                self.append(self.popleft())

    @inlined
    def extendleft(self: Any, items: Any, /) -> None:
        for item in items:
            self.appendleft(item)

    def watch(self) -> sequences.Check:
        """Python raises after any change, even one that leaves the length as it was."""
        resizes = self.resizes()

        def check() -> None:
            if resizes():
                raise sequences.changed_under_loop(collections.deque)

        return check
