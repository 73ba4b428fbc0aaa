"""Puts values into words, and takes them out again."""

import contextlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from docc import _core
from docc._core import Expr
from docc._staging.trace import state
from docc._staging.trace.choice import fits, retag, type_key
from docc._staging.trace.scalar import Scalar, as_scalar
from docc._staging.trace.values import EXCLUDED, Union
from docc.python._frames.frame import active_session
from docc.python._heap import forms, memory
from docc.python._heap.forms import Arrays, Case, Constant, Family, Form, Link, Number, Parts

_MAX_WORDS = 128


class Layout:
    """Gives each form of a family its words, in the order of `names`, but with all references first."""

    def __init__(self, family: Family, names: Sequence[str]) -> None:
        self._family = family
        self.types: list[str] = []
        """Of each word."""
        found = [each for name in names for each in family.form(name).walk()]
        self.links = {form: self._add("index") for form in found if form.has_address()}
        self.tags: dict[Form, int] = {}
        self.numbers: dict[Number, list[int]] = {}
        for form in found:
            self._place(form)
        if len(self.types) > _MAX_WORDS:
            raise forms.refusal("An item of a run-time list, dict or object is too large.")
        self.shape = memory.Shape(len(self.types), len(self.links))

    def _add(self, type_name: str) -> int:
        self.types.append(type_name)
        return len(self.types) - 1

    def _place(self, form: Form) -> None:
        if len(form.cases) > 1 and not form.is_optional_link():
            self.tags[form] = self._add("index")
        numbers = [case for case in form.cases.values() if isinstance(case, Number)]
        hosts, shared = [case for case in numbers if case.known is None], dict[Hashable, list[int]]()
        for case in hosts:
            key = (case.word_type, width := 1 + (case.kind.dtype.kind == "c"))
            if key not in shared:
                shared[key] = [self._add(case.word_type) for _ in range(width)]
            self.numbers[case] = shared[key]
        # As in a phi, the zeros of `[0] * n` sit in the word that later holds the floats.
        for case in numbers:
            if case.known is not None:
                fitting = (self.numbers[host] for host in hosts if fits(case.known, host.kind))
                self.numbers[case] = next(fitting, [])

    def _field(self, word: int) -> memory.Field:
        return memory.active().field(self._family, "item", self.types[word], word, self.shape.words)

    def fields(self) -> list[memory.Field]:
        return [self._field(word) for word in range(self.shape.words)]

    def read(self, form: Form, block: Expr, position: Expr | int) -> Any:
        return self.unpack(form, lambda word: memory.load(self._field(word), block, position))

    def write(self, form: Form, block: Expr, position: Expr | int, value: Any) -> None:
        self.pack(
            form, value, lambda word, content: memory.store(self._field(word), block, position, content)
        )

    def unpack(self, form: Form, load: Callable[[int], Expr]) -> Any:
        """The value in the words that `load` gives by their numbers."""
        if not form.cases:
            state.fail(AssertionError, "nothing is ever stored here")
        loaded: dict[int, Expr] = {}

        def word(number: int) -> Expr:
            if number not in loaded:
                loaded[number] = load(number)
            return loaded[number]

        def value(number: int, case: Case) -> Any:
            if isinstance(case, Constant):
                return case.value
            if isinstance(case, Link):
                assert case.family.wrap is not None
                return case.family.wrap(case.family, word(self.links[form]))
            if isinstance(case, Arrays):
                address = word(self.links[form])
                if form in self.tags:
                    address = state.select(word(self.tags[form]).eq(number), address, 0)
                return active_session().heap.arrays.view(case, address)
            if isinstance(case, Parts):
                return tuple.__new__(case.kind, [self.unpack(each, load) for each in case.forms])
            parts = [word(each) for each in self.numbers[case]]
            if case.known is not None:
                return Scalar(case.kind, *parts, known=case.known) if parts else case.known
            carrier = (_core.cast(case.kind.ir_type, each) for each in parts)
            return Scalar(case.kind, *carrier, counts=case.is_counter)

        found = [value(number, case) for number, case in enumerate(form.cases.values())]
        if form.is_optional_link():
            none = list(form.cases).index(type_key(None))
            return Union(state.let(state.select(word(self.links[form]).eq(0), none, 1 - none), "type"), found)
        return Union(word(self.tags[form]), found) if form in self.tags else found[0]

    def pack(self, form: Form, value: Any, store: Callable[[int, Expr], None]) -> None:
        """The form must have admitted the value before this layout was made."""
        union = value if isinstance(value, Union) else Union(state.index(0), [value])
        given = [(k, each) for k, each in enumerate(union.alternatives) if each is not EXCLUDED]
        contents: dict[int, Expr] = {self.links[form]: state.index(0)} if form in self.links else {}
        for k, each in given:
            case, is_it = form.cases[forms.stored_key(each)], union.tag.eq(k)
            only_then = state.when(is_it) if len(given) > 1 else contextlib.nullcontext()
            parts: Any = ()
            if isinstance(case, Number) and (words := self.numbers[case]):
                scalar = as_scalar(each)
                is_carried = scalar.carrier[0].type == self.types[words[0]]
                padded = [*(scalar.carrier if is_carried else scalar.parts), _core.const("f64", 0)]
                parts = zip(words, padded, strict=False)
            elif isinstance(case, Link):
                held = active_session().heap.strings.as_text(each) if type(each) is str else each
                parts = [(self.links[form], held.address)]
            elif isinstance(case, Arrays):
                block = state.cell("index", "array", 0)
                with only_then:
                    active_session().heap.arrays.keep(each, block)
                parts = [(self.links[form], state.let(block.load(), "array"))]
            elif isinstance(case, Parts):
                with only_then:
                    for inner, part in zip(case.forms, each, strict=True):
                        self.pack(inner, part, store)
            for word, part in parts:
                cast = _core.cast(self.types[word], part)
                contents[word] = state.select(is_it, cast, contents.get(word, cast))
        if form in self.tags:
            numbers = [(k, list(form.cases).index(forms.stored_key(each))) for k, each in given]
            store(self.tags[form], retag(union.tag, numbers))
        for word, content in contents.items():
            store(word, content)
