"""What the items of some containers, the attributes of some objects, or some parameters may be.

A form outlasts a trace, and only widens. A trace in which one has widened is out of date, and is made again.
"""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.trace import state, values
from docc._staging.trace.array import Array
from docc._staging.trace.choice import known_value, same_constant, type_key
from docc._staging.trace.packing import Input
from docc._staging.trace.phi import counts
from docc._staging.trace.scalar import DType, Kind, kind_of
from docc.python._frames import references
from docc.python._frames.frame import active_session
from docc.python._frames.references import Reference

MAX_DEPTH = 4
"""Of the tuples in one item."""
_MAX_CASES = 8

# Flags of a family.
CHANGES = "has members that change"
NEEDS_HEAP = "has members that cannot be arrays"
INDEXED = "has members that a loop takes items of"

# Facts of the arrays in one place. The others are pairs of an axis and its constant extent.
DENSE = "dense"
ELEMENTS_APART = "no two elements share memory"


def widened() -> None:
    active_session().heap.is_stale = True


def refusal(problem: str) -> UnsupportedError:
    return references.NotOnHeapError(problem, "Keep numbers, arrays, tuples, lists, dicts and objects there.")


class Constant(NamedTuple):
    """A value that is the same throughout a call, and so takes no word."""

    value: Any


class Number:
    def __init__(self, kind: Kind, known: Any = None, *, is_counter: bool = False) -> None:
        self.kind, self.known, self.is_counter = kind, known, is_counter

    def widen(self, other: "Number") -> None:
        known = self.known if same_constant(self.known, other.known) else None
        if known is not self.known or self.is_counter > other.is_counter:
            self.known, self.is_counter = known, self.is_counter and other.is_counter
            widened()

    @property
    def word_type(self) -> str:
        return "f64" if self.kind.dtype.kind in "fc" else "index"


class Parts(NamedTuple):
    """A tuple, whose items lie in the words of the place that holds it."""

    kind: type
    forms: list["Form"]


class Link(NamedTuple):
    family: "Family"


class Arrays:
    """A link to a block that has an array's owner, address, extents and strides."""

    def __init__(self, dtype: DType, order: tuple[int, ...], facts: set[Hashable], *, writable: bool) -> None:
        self.dtype, self.order, self.writable, self.facts = dtype, order, writable, facts

    @classmethod
    def like(cls, array: Array) -> "Arrays":
        order = array.full_order()
        facts: set[Hashable] = {(k, n.constant) for k, n in enumerate(array.shape) if n.constant is not None}
        facts |= {DENSE} if state.prove(array.contiguous(order)) else set()
        facts |= set() if array.overlaps_itself else {ELEMENTS_APART}
        return cls(array.dtype, order, facts, writable=array.writable)

    def widen(self, other: "Arrays") -> None:
        if not self.facts <= other.facts:
            self.facts &= other.facts
            widened()


Case = Constant | Number | Parts | Link | Arrays


def stored_key(value: Any) -> Hashable:
    """That of its case in a form. Once there are strings on the heap, all strings are stored there."""
    is_text = type(value) is str or (isinstance(value, Reference) and value.kind is str)
    return str if is_text and active_session().heap.has_strings else type_key(value)


def _case_of(value: Any, depth: int) -> Case:
    if (kind := kind_of(value)) is not None:
        known = known_value(value)
        return Number(kind, known if known == known else None, is_counter=counts(value))
    references.prefer_native_string(value)
    if stored_key(value) is str:
        return Link(active_session().heap.strings.family())
    if isinstance(value, Reference):
        return Link(value.family)
    if isinstance(value, Array):
        return Arrays.like(value)
    if isinstance(value, tuple):
        if depth > MAX_DEPTH:
            raise refusal("The tuples in a run-time list, dict or object are nested too deeply.")
        return Parts(type(value), [Form.of(part, depth + 1) for part in value])
    if type(value) is Input or values.is_constant(value):
        return Constant(value)
    references.prefer_heap(value)  # It must be the very object, not a copy.
    raise refusal(f"{values.subject(value)} cannot be kept in a run-time list, dict or object.")


class Form:
    """The types that one item or attribute may have."""

    def __init__(self, cases: dict[Hashable, Case] | None = None) -> None:
        self.cases = cases or {}
        """By the `stored_key` of their values."""

    @classmethod
    def of(cls, value: Any, depth: int = 0) -> "Form":
        return cls({stored_key(each): _case_of(each, depth) for each in values.alternatives(value)})

    def admit(self, value: Any) -> None:
        self.widen(Form.of(value))

    def widen(self, other: "Form") -> None:
        for key, new in list(other.cases.items()):
            old: Any = self.cases.get(key)
            if old is None:
                self.cases[key] = new
                widened()
            elif isinstance(new, Number | Arrays):
                old.widen(new)
            elif isinstance(new, Parts):
                for mine, theirs in zip(old.forms, new.forms, strict=True):
                    mine.widen(theirs)
            elif isinstance(new, Link):
                old.family.merge(new.family)
        if len(self.cases) > _MAX_CASES:
            if any(isinstance(x, Constant) and type(x.value) is str for x in self.cases.values()):
                references.use_native_strings()
            for case in self.cases.values():  # Many objects from outside are one type once they are copied.
                references.prefer_heap(case.value if isinstance(case, Constant) else None)
            raise refusal("An item of a run-time list, dict or object has too many different types.")

    def walk(self) -> Iterator["Form"]:
        """This, and those of the items of its tuples."""
        yield self
        for case in self.cases.values():
            for form in case.forms if isinstance(case, Parts) else ():
                yield from form.walk()

    def links(self) -> list["Family"]:
        return [case.family.current() for case in self.cases.values() if isinstance(case, Link)]

    def has_address(self) -> bool:
        return any(isinstance(case, Link | Arrays) for case in self.cases.values())

    def kinds(self) -> list[Kind] | None:
        """Those of its numbers, if it has nothing else."""
        found = [case.kind for case in self.cases.values() if isinstance(case, Number)]
        return found if len(found) == len(self.cases) else None

    def only(self) -> Case | None:
        return next(iter(self.cases.values())) if len(self.cases) == 1 else None

    def is_optional_link(self) -> bool:
        """Whether it is None or a reference. Address zero then stands for None, and no tag is needed."""
        return len(self.cases) == 2 and type_key(None) in self.cases and self.has_address()


class Family:
    """The containers or objects that may meet in a variable or in an item. `key` stands for their type."""

    def __init__(self, key: Hashable, wrap: Callable[["Family", Expr], Reference] | None = None) -> None:
        self.key, self.wrap = key, wrap
        self.forms: dict[str, Form] = {}
        """An object's attributes, or the parts of a container's items."""
        self.flags: dict[Hashable, None] = {}
        """What has been found to happen to some member, in the order of the findings."""
        self._merged_into: Family | None = None

    @property
    def kind(self) -> type:
        """A key is a class, or a tuple that starts with one."""
        kind: Any = self.key[0] if isinstance(self.key, tuple) else self.key
        return kind  # type: ignore[no-any-return]

    def current(self) -> "Family":
        return self if self._merged_into is None else self._merged_into.current()

    def merge(self, other: "Family") -> None:
        kept, other = self.current(), other.current()
        if kept is not other:
            other._merged_into = kept
            widened()
            kept.flags |= other.flags
            for name, form in list(other.forms.items()):
                kept.current().form(name).widen(form)

    def form(self, name: str) -> Form:
        return self.forms.setdefault(name, Form())

    def note(self, flag: Hashable) -> None:
        """For a flag on which code that has been traced may depend."""
        if flag not in self.flags:
            self.flags[flag] = None
            widened()

    def names_with(self, mark: str) -> list[str]:
        """Of the flags that are a pair of this mark and an attribute's name."""
        return [each[1] for each in self.flags if isinstance(each, tuple) and each[0] == mark]
