"""Lists of numbers that never grow or shrink, and rectangular lists of such lists, held in arrays.

The passes then see `table[i][j]` as they see `table[i, j]`: with a known shape, and with rows that cannot
overlap. A function is first traced with all its lists on the heap, which shows the families that qualify.
Whatever then asks a fixed list for its address sends its family back to the heap.
"""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from docc import _core
from docc._core import Expr
from docc._sources import Step
from docc._staging.ops import maps, views
from docc._staging.trace import state, values
from docc._staging.trace.array import ZERO, Array, allocate, declare_view, layout, positions
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import FLOAT64, INT64, Scalar
from docc.python._frames import references, sequences
from docc.python._frames.frame import active_inputs, active_session
from docc.python._heap import forms, lists, memory
from docc.python._heap.forms import Family, Link
from docc.python._heap.layouts import Layout
from docc.python._numpy import arguments

_MAX_RANK = 4
_TAG = np.dtype(np.uint8)


def _rows(family: Family) -> Family | None:
    """The family of its items, if all are lists."""
    case = family.form("item").only()
    return case.family.current() if isinstance(case, Link) and case.family.key is list else None


def _levels(family: Family) -> list[Family]:
    """This one, that of its rows, and so on. There is one too many if they are nested too deeply."""
    found = [family]
    while len(found) <= _MAX_RANK and (rows := _rows(found[-1])) is not None:
        found.append(rows)
    return found


def _leaf_layout(family: Family) -> Layout:
    return Layout(_levels(family)[-1], ["item"])


def has_only_numbers(family: Family) -> bool:
    """Whether its items take some words, and refer to nothing."""
    shape = Layout(family, ["item"]).shape
    return shape.words > 0 and not shape.references


def _may_be_fixed(family: Family) -> bool:
    if family.key is not list or forms.NEEDS_HEAP in family.flags:
        return False
    *outer, leaf = levels = _levels(family)
    # Only a row of the caller's can be viewed where it is. Several are copied, and so must not change.
    is_copied = bool(outer) and references.FROM_OUTSIDE in family.flags
    if len(levels) > _MAX_RANK or any(
        forms.CHANGES in each.flags for each in (levels if is_copied else outer)
    ):
        return False
    return has_only_numbers(leaf)


def choose(families: Iterable[Family]) -> set[Family]:
    """Of all that a finished trace has, those whose lists should be arrays."""
    everything = {each.current() for each in families}
    links = [
        (x, y) for x in everything for top in x.forms.values() for form in top.walk() for y in form.links()
    ]
    chosen, linked = set(filter(_may_be_fixed, everything)), {x for pair in links for x in pair}
    while broken := [pair for pair in links if (pair[0] in chosen) != (pair[1] in chosen)]:
        chosen.difference_update(*broken)
    used = {
        level for x in chosen if any(forms.INDEXED in y.flags for y in _levels(x)) for level in _levels(x)
    }
    # The length of one of the caller's may be that of the others. Viewing it costs nothing.
    used.update(x for x in chosen if used and references.FROM_OUTSIDE in x.flags and x not in linked)
    return {each for each in chosen if used.intersection(_levels(each))}


def _give_up(family: Family) -> NoReturn:
    family.flags[forms.NEEDS_HEAP] = None
    active_session().heap.choose_fixed_lists()
    raise references.NotOnHeapError("A list cannot be held in an array.", "")


class FixedList(lists.List):
    def __init__(self, family: Family, words: list[Array], original: lists.List | None = None) -> None:
        self.kind, self._family, self.description = list, family, "a run-time list"
        self.words = words
        """An array for each word of the innermost items."""
        self._original = original
        """If it stands for a list of the caller's, the copy of that on the heap."""

    @property
    def address(self) -> Expr:  # type: ignore[override]
        _give_up(self.family)

    @property
    def length(self) -> Expr:
        return self.words[0].shape[0]

    def predates(self, stamp: int) -> bool:
        return values.predates(tuple(self.words), stamp)

    def taken_apart(self) -> values.Structure:
        return values.Structure(
            (FixedList, self.words[0].ndim, *(each.dtype for each in self.words)),
            self.words,
            lambda *words: FixedList(self.family, list(words)),
            meet=lambda other: self.family.merge(other.family),
        )

    def _layout(self) -> Layout:
        """Once a form has widened, the arrays no longer fit it."""
        if active_session().heap.is_stale:
            raise references.NotOnHeapError("The items of a list have changed their type.", "")
        return self.layout

    def read(self, position: Expr, part: str = "item") -> Any:
        if (rows := _rows(self.family)) is not None:
            return FixedList(rows, [views.take(each, 0, state.let(position, "row")) for each in self.words])
        found = self._layout()
        return found.unpack(
            self.family.form(part),
            lambda k: state.let(_core.cast(found.types[k], self.words[k].element([position]).real), "item"),
        )

    def write(self, position: Expr, value: Any, part: str = "item") -> None:
        if self.is_new and isinstance(value, FixedList):
            for target, source in zip(self.words, value.words, strict=True):
                maps.assign(views.take(target, 0, position), source)
            return
        if isinstance(value, references.Reference) or self.words[0].ndim > 1:
            _give_up(self.family)
        value = self.admit(value, part)
        self.note_change()
        state.flush()
        self._layout().pack(
            self.family.form(part), value, lambda k, content: _store(self.words[k], [position], content)
        )

    def packed(self) -> Any:
        heap = active_session().heap
        if self._original is not None:
            return heap.packed(self._original)
        # Two lists that Python gets must share no row, as each is a copy.
        aliases = self.words[0].storage.aliases
        if self.is_from_outside or any(
            x is not self and x.words[0].storage in aliases for x in heap.handed_over
        ):
            _give_up(self.family)
        heap.handed_over.append(self)
        return heap.packed(_on_heap(self.family, self.words))


def _store(array: Array, position: list[Expr], content: Expr) -> None:
    array.store(position, Scalar(array.dtype, _core.cast(array.storage.buffer.type, content)))


def allocate_words(family: Family, shape: list[Expr]) -> list[Array]:
    found = _leaf_layout(family)
    tags = set(found.tags.values())
    dtypes = (_TAG if k in tags else FLOAT64 if x == "f64" else INT64 for k, x in enumerate(found.types))
    return [allocate(each, shape, name="items") for each in dtypes]


def _on_heap(family: Family, words: list[Array]) -> lists.List:
    made, rows = lists.List(list, family, lists.List.blank(family, words[0].shape[0])), _rows(family)
    items = made.load("items")
    with state.loop(0, words[0].shape[0]) as at:
        parts = [views.take(each, 0, at) for each in words]
        contents = [_on_heap(rows, parts).address] if rows else [each.element([]).real for each in parts]
        for field, content in zip(made.layout.fields(), contents, strict=True):
            memory.store(field, items, at, content)
    return made


class _Probe(FixedList):
    """Takes the items that a list of rows would get, to learn their shape."""

    def __init__(self, family: Family) -> None:
        super().__init__(family, [])
        self._stamp = state.builder().stamp()
        self.row_shape: list[Expr] = []

    def write(self, position: Expr, value: Any, part: str = "item") -> None:
        """Each row must be a new list, whose shape is known before the loop."""
        if not isinstance(value, FixedList):
            _give_up(self.family)
        row = value.words[0]
        is_new = all(each.stamp >= self._stamp for each in row.storage.aliases)
        if not is_new or not all(state.builder().predates(n, self._stamp) for n in row.shape):
            _give_up(self.family)
        self.row_shape = list(row.shape)


def make(family: Family, items: Any) -> FixedList:
    found = sequences.iterate(items, active_inputs())
    if not isinstance(found, sequences.Counted) or found.skips:
        _give_up(family)
    # Unlike a variable, an expression has a meaning outside the loop that makes the rows.
    shape = [found.end - found.begin if state.speculate(found.begin <= found.end) else found.length]
    if _rows(family) is not None:
        saved, probe = state.active().save(), _Probe(family)
        lists.put_all(probe, 0, sequences.Iterator(found, items))
        state.active().restore(saved)
        shape += probe.row_shape or _give_up(family)
    with FixedList(family, allocate_words(family, shape)).as_new() as made:
        lists.put_all(made, 0, sequences.Iterator(found, items))
    return made


class _Shape(NamedTuple):
    """Gives the shape of nested lists of this rank, or None if they are ragged or empty."""

    rank: int

    def __call__(self, outermost: list[Any]) -> tuple[int, ...] | None:
        shape, level = [len(outermost)], outermost
        for depth in range(1, self.rank):
            level = list(itertools.chain.from_iterable(level)) if depth > 1 else level
            if set(map(type, level)) != {list} or len(lengths := set(map(len, level))) != 1:
                return None
            shape += lengths
        return tuple(shape)


class Originals:
    """Makes the fixed lists that stand for lists of the caller's, in one trace."""

    def __init__(self) -> None:
        self._views: dict[Family, list[Array]] = {}

    def stand_in(self, original: lists.List, given: Input) -> FixedList:
        family, rank = original.family, len(_levels(original.family))
        measure: Any = len if rank == 1 else _Shape(rank)
        if measure(given.example) is None:
            _give_up(family)
        found = active_inputs().follow(given, Step.CALL, measure, f"{given.name}_n")
        shape = [arguments.as_index(each) for each in (found if rank > 1 else [found])]
        with memory.active().at_start():
            for each in shape:
                state.builder().guard(each >= 0)
            words = self._viewed(original, shape[0]) if rank == 1 else _copied(original, shape)
            if rank > 1:  # Packing the rows counts as copying, when the dispatcher weighs a call.
                memory.active().call("note_start", (), ())
        return FixedList(family, words, original)

    def _viewed(self, original: lists.List, length: Expr) -> list[Array]:
        found, items, words = original.layout, original.load("items"), []
        earlier = self._views.setdefault(original.family, [])  # Each may be of this very list.
        for k, name in enumerate(found.types):
            aliases = [each.storage for each in earlier[k :: len(found.types)]]
            strides = None if found.shape.words == 1 else [state.index(found.shape.words)]
            words.append(
                layout("items", FLOAT64 if name == "f64" else INT64, [length], [0], strides, aliases=aliases)
            )
            declare_view(words[-1], memory.active().whole(words[-1].storage.buffer.type), items + k)
        earlier += words
        return words


def _copied(original: lists.List, shape: list[Expr]) -> list[Array]:
    words = allocate_words(original.family, shape)
    with positions(shape[:-1], range(len(shape) - 1)) as outer:
        row = original
        for at in outer:
            row = row.read(at)
        items = row.load("items")
        with state.loop(ZERO, shape[-1]) as at:
            for array, field in zip(words, row.layout.fields(), strict=True):
                _store(array, [*outer, at], field.load(items, at))
    return words
