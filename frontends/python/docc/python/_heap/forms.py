"""What the items of some containers, or the attributes of some objects, may be; and their words in memory.

A form outlasts a trace, and only widens. A trace in which one has widened is out of date, and is made again.
"""

import contextlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from docc import _core
from docc._core import Buffer, Expr
from docc._errors import UnsupportedError
from docc._staging.trace import state, values
from docc._staging.trace.array import Array
from docc._staging.trace.choice import fits, known_value, retag, same_constant, type_key
from docc._staging.trace.packing import Input, Recipe
from docc._staging.trace.phi import counts
from docc._staging.trace.scalar import Kind, Scalar, as_scalar, kind_of
from docc._staging.trace.values import EXCLUDED, Union
from docc.python._frames import references
from docc.python._frames.frame import active_session
from docc.python._frames.references import Reference
from docc.python._heap import memory
from docc.python._heap.memory import Shape

_MAX_CASES = 8
_MAX_DEPTH = 4
_MAX_WORDS = 128


def _widened() -> None:
    active_session().heap.is_stale = True


def _refuse(problem: str) -> UnsupportedError:
    return references.NotOnHeapError(problem, "Keep numbers, tuples, lists, dicts and objects there.")


class _Constant(NamedTuple):
    """A value that is the same throughout a call, and so takes no word."""

    value: Any


class _Number:
    def __init__(self, kind: Kind, known: Any, is_counter: bool) -> None:
        self.kind, self.known, self.is_counter = kind, known, is_counter

    def widen(self, other: "_Number") -> None:
        known = self.known if same_constant(self.known, other.known) else None
        if known is not self.known or self.is_counter > other.is_counter:
            self.known, self.is_counter = known, self.is_counter and other.is_counter
            _widened()

    @property
    def word_type(self) -> str:
        return "f64" if self.kind.dtype.kind in "fc" else "index"


class _Tuple(NamedTuple):
    kind: type
    forms: list["Form"]


class _Link(NamedTuple):
    family: "Family"


_Case = _Constant | _Number | _Tuple | _Link


def _is_fixed(value: Any) -> bool:
    """An argument is the same traced value in each trace."""
    is_given = isinstance(value, Array) and value.input_index is not None
    return is_given or type(value) is Input or values.is_constant(value)


def _key(value: Any) -> Hashable:
    return id(value) if isinstance(value, Array) else type_key(value)


def _case_of(value: Any, depth: int) -> _Case:
    if (kind := kind_of(value)) is not None:
        known = known_value(value)
        return _Number(kind, known if known == known else None, counts(value))
    if isinstance(value, Reference):
        return _Link(value.family)
    if isinstance(value, tuple):
        if depth > _MAX_DEPTH:
            raise _refuse("The tuples in a run-time list, dict or object are nested too deeply.")
        return _Tuple(type(value), [Form.of(part, depth + 1) for part in value])
    if _is_fixed(value):
        return _Constant(value)
    if references.can_move_to_heap(value):
        raise values.ChangedAtRunTimeError(value)  # It must be the very object, not a copy.
    raise _refuse(f"{values.subject(value)} cannot be kept in a run-time list, dict or object.")


class Form:
    """The types that one item or attribute may have."""

    def __init__(self) -> None:
        self.cases: dict[Hashable, _Case] = {}

    @classmethod
    def of(cls, value: Any, depth: int = 0) -> "Form":
        made = cls()
        made.cases = {_key(each): _case_of(each, depth) for each in values.alternatives(value)}
        return made

    def widen(self, other: "Form") -> None:
        for key, new in list(other.cases.items()):
            old = self.cases.get(key)
            if old is None:
                self.cases[key] = new
                _widened()
            elif isinstance(old, _Number) and isinstance(new, _Number):
                old.widen(new)
            elif isinstance(old, _Tuple) and isinstance(new, _Tuple):
                for mine, theirs in zip(old.forms, new.forms, strict=True):
                    mine.widen(theirs)
            elif isinstance(old, _Link) and isinstance(new, _Link):
                old.family.merge(new.family)
        if len(self.cases) > _MAX_CASES:
            raise _refuse("An item of a run-time list, dict or object has too many different types.")

    def walk(self) -> Iterator["Form"]:
        """This, and those of the items of its tuples."""
        yield self
        for case in self.cases.values():
            for form in case.forms if isinstance(case, _Tuple) else ():
                yield from form.walk()

    def links(self) -> list["Family"]:
        return [case.family.current() for case in self.cases.values() if isinstance(case, _Link)]

    def kinds(self) -> list[Kind] | None:
        """Those of its numbers, if it has nothing else."""
        found = [case.kind for case in self.cases.values() if isinstance(case, _Number)]
        return found if len(found) == len(self.cases) else None

    def parts(self) -> list["Form"] | None:
        """Those of its items, if it is always a tuple of one length."""
        cases = list(self.cases.values())
        return cases[0].forms if len(cases) == 1 and isinstance(cases[0], _Tuple) else None

    def is_optional_link(self) -> bool:
        """Whether it is None or a reference. Address zero then stands for None, and no tag is needed."""
        return len(self.cases) == 2 and _key(None) in self.cases and bool(self.links())


class Family:
    """The containers or objects that may meet in a variable or in an item. `key` stands for their type."""

    def __init__(self, key: Hashable, wrap: Callable[["Family", Expr], Reference]) -> None:
        self.key, self.wrap = key, wrap
        self.forms: dict[str, Form] = {}
        """An object's attributes, or the parts of a container's items."""
        self.flags: set[str] = set()
        """What has been found to happen to some member."""
        self._merged_into: Family | None = None

    def current(self) -> "Family":
        return self if self._merged_into is None else self._merged_into.current()

    def merge(self, other: "Family") -> None:
        self, other = self.current(), other.current()  # noqa: PLW0642
        if self is not other:
            other._merged_into = self
            _widened()
            self.flags |= other.flags
            for name, form in list(other.forms.items()):
                self.current().form(name).widen(form)

    def form(self, name: str) -> Form:
        return self.forms.setdefault(name, Form())

    def note(self, flag: str) -> None:
        if flag not in self.flags:
            self.flags.add(flag)
            _widened()


class Layout:
    """Gives each form of a family its words, in the order of `names`, but with all references first."""

    def __init__(self, family: Family, names: Sequence[str]) -> None:
        self._family, self._types = family, list[str]()
        forms = [each for name in names for each in family.form(name).walk()]
        self._links = {form: self._add("index") for form in forms if form.links()}
        self._tags: dict[Form, int] = {}
        self._numbers: dict[_Number, list[int]] = {}
        for form in forms:
            self._place(form)
        if len(self._types) > _MAX_WORDS:
            raise _refuse("An item of a run-time list, dict or object is too large.")
        self.shape = Shape(len(self._types), len(self._links))

    def _add(self, type_name: str) -> int:
        self._types.append(type_name)
        return len(self._types) - 1

    def _place(self, form: Form) -> None:
        if len(form.cases) > 1 and not form.is_optional_link():
            self._tags[form] = self._add("index")
        numbers = [case for case in form.cases.values() if isinstance(case, _Number)]
        hosts, shared = [case for case in numbers if case.known is None], dict[Hashable, list[int]]()
        for case in hosts:
            key = (case.word_type, width := 1 + (case.kind.dtype.kind == "c"))
            if key not in shared:
                shared[key] = [self._add(case.word_type) for _ in range(width)]
            self._numbers[case] = shared[key]
        # As in a phi, the zeros of `[0] * n` sit in the word that later holds the floats.
        for case in numbers:
            if case.known is not None:
                fitting = (self._numbers[host] for host in hosts if fits(case.known, host.kind))
                self._numbers[case] = next(fitting, [])

    def _field(self, word: int) -> Buffer:
        heap: memory.Memory = active_session().heap.memory
        return heap.field(self._family, "item", self._types[word], word, self.shape.words)

    def fields(self) -> list[Buffer]:
        return [self._field(word) for word in range(self.shape.words)]

    def read(self, form: Form, block: Expr, position: Expr | int) -> Any:
        if not form.cases:
            state.fail(AssertionError, "nothing is ever stored here")
        loaded: dict[int, Expr] = {}

        def word(number: int) -> Expr:
            if number not in loaded:
                loaded[number] = memory.load(self._field(number), block, position)
            return loaded[number]

        def value(case: _Case) -> Any:
            if isinstance(case, _Constant):
                return case.value
            if isinstance(case, _Link):
                return case.family.wrap(case.family, word(self._links[form]))
            if isinstance(case, _Tuple):
                return tuple.__new__(case.kind, [self.read(each, block, position) for each in case.forms])
            parts = [word(each) for each in self._numbers[case]]
            if case.known is not None:
                return Scalar(case.kind, *parts, known=case.known) if parts else case.known
            return Scalar(
                case.kind, *(_core.cast(case.kind.ir_type, x) for x in parts), counts=case.is_counter
            )

        found = [value(case) for case in form.cases.values()]
        if form.is_optional_link():
            none = list(form.cases).index(_key(None))
            return Union(
                state.let(state.select(word(self._links[form]).eq(0), none, 1 - none), "type"), found
            )
        return Union(word(self._tags[form]), found) if form in self._tags else found[0]

    def write(self, form: Form, block: Expr, position: Expr | int, value: Any) -> None:
        """The form must have been widened with the value."""

        def put(word: int, content: Expr | int) -> None:
            memory.store(self._field(word), block, position, content)

        union = value if isinstance(value, Union) else Union(state.index(0), [value])
        given = [(k, each) for k, each in enumerate(union.alternatives) if each is not EXCLUDED]
        contents: dict[int, Expr] = {self._links[form]: state.index(0)} if form in self._links else {}
        for k, each in given:
            case, is_it = form.cases[_key(each)], union.tag.eq(k)
            parts: Any = ()
            if isinstance(case, _Number) and (words := self._numbers[case]):
                scalar = as_scalar(each)
                is_carried = scalar.carrier[0].type == self._types[words[0]]
                padded = [*(scalar.carrier if is_carried else scalar.parts), _core.const("f64", 0)]
                parts = zip(words, padded, strict=False)
            elif isinstance(case, _Link):
                parts = [(self._links[form], each.address)]
            elif isinstance(case, _Tuple):
                with state.when(is_it) if len(given) > 1 else contextlib.nullcontext():
                    for inner, part in zip(case.forms, each, strict=True):
                        self.write(inner, block, position, part)
            for word, part in parts:
                cast = _core.cast(self._types[word], part)
                contents[word] = state.select(is_it, cast, contents.get(word, cast))
        if form in self._tags:
            put(self._tags[form], retag(union.tag, [(k, list(form.cases).index(_key(x))) for k, x in given]))
        for word, content in contents.items():
            put(word, content)

    def recipe(
        self, form: Form, number_of: Callable[[Family], int], given: Callable[[Any], Recipe]
    ) -> Recipe:
        """How Python gets the value from an item's words. `given` makes the recipe for a constant."""

        def of(case: _Case) -> Recipe:
            if isinstance(case, _Constant):
                return given(case.value)
            if isinstance(case, _Link):
                return ("reference", self._links[form], number_of(case.family.current()))
            if isinstance(case, _Tuple):
                parts = tuple(self.recipe(each, number_of, given) for each in case.forms)
                model = values.structure(tuple.__new__(case.kind, parts))
                return ("call", None if case.kind is tuple or model is None else model.build, parts)
            if case.known is not None:
                return ("object", case.known)
            dtype = case.kind.dtype
            return (
                "number",
                self._numbers[case][0],
                dtype.kind.replace("u", "i"),
                None if case.kind.weak else dtype,
            )

        cases = [
            case for case in form.cases.values() if isinstance(case, _Link) or not form.is_optional_link()
        ]
        found = tuple(map(of, cases)) or (("object", None),)
        return ("choice", self._tags[form], found) if form in self._tags else found[0]
