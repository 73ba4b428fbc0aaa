"""The caller's lists, dicts and objects, which are copied to the heap when a call starts.

The dispatcher copies those that have changed back when the call ends, also with an exception. The forms of
their items come from a survey of the call that is being compiled. A call with others compiles again.
"""

import collections
import contextlib
import enum
import itertools
import types
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from docc._errors import UnsupportedError
from docc._sources import MISSING, Step
from docc._staging.trace import classes, state, values
from docc._staging.trace.choice import type_key
from docc._staging.trace.packing import Input
from docc._staging.trace.phi import counts
from docc._staging.trace.scalar import is_supported, kind_of
from docc._staging.trace.values import UNBOUND
from docc.python._frames import references
from docc.python._frames.frame import active_inputs, active_session
from docc.python._frames.references import CELL_CONTENTS, FROM_OUTSIDE, Reference
from docc.python._heap import fixed_lists, forms, memory, records
from docc.python._heap.forms import Family, Form
from docc.python._interp import objects

_FEW_STRINGS = 4
_FEW_LENGTHS, _SHORT_TUPLE = 3, 16
# Lists that are nested deeper than this may be nested to any depth, and so are of their parents' family.
_DISTINCT_LEVELS = 4


class Choices:
    """Which things from outside are copied. It outlasts the inputs of a trace."""

    def __init__(self) -> None:
        self.objects: dict[int, bool] = {}
        """By their ids, with whether the function could do without the copy."""
        self.classes: set[type] = set()
        self.globals: set[tuple[int, str]] = set()
        """The id of a module's globals, and a name that the function assigns."""

    def add(self, example: Any, *, is_optional: bool) -> None:
        if classes.why_not_plain(type(example)) is None:
            self.classes.add(type(example))
        else:
            self.objects[id(example)] = is_optional

    def drop_optional(self) -> bool:
        """Whether there were any."""
        before, self.objects = self.objects, {key: False for key, x in self.objects.items() if not x}
        return len(before) > len(self.objects)

    def __contains__(self, example: Any) -> bool:
        return id(example) in self.objects or type(example) in self.classes


class _Own(NamedTuple):
    """Finds an object's own attribute, and never one of its class."""

    name: str

    def __call__(self, owner: Any) -> Any:
        if records.is_slot(type(owner), self.name):
            try:
                return object.__getattribute__(owner, self.name)
            except (AttributeError, ValueError):  # An empty cell raises the second.
                return MISSING
        return (owner if type(owner) is dict else getattr(owner, "__dict__", {})).get(self.name, MISSING)


class _Root(NamedTuple):
    position: int
    """Among the inputs."""
    family: Family


def _key_of(example: Any) -> Hashable:
    """That of the family for such a container or object."""
    kind: Any = type(example)
    if kind is collections.deque and example.maxlen is not None:
        raise forms.refusal("A deque from outside has a maxlen.")
    if kind is collections.defaultdict:
        return references.defaultdict_key(example.default_factory)
    return kind  # type: ignore[no-any-return]


class Outside:
    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self.roots: dict[int, _Root] = {}
        """By their positions."""
        self._family_of: dict[int, Family] = {}
        """By the id of each container and object that the survey has met."""
        self._members: collections.defaultdict[Family, list[Any]] = collections.defaultdict(list)
        """Of the families of objects, which never merge."""
        self._surveyed: collections.defaultdict[Family, dict[str, None]] = collections.defaultdict(dict)
        self._pending: list[tuple[Family, Sequence[Any], tuple[Family, ...]]] = []
        self._has_arrays = False
        self._refusal: UnsupportedError | None = None

    def begin(self) -> None:
        self._copies: dict[int, Reference] = {}
        self._originals = fixed_lists.Originals()
        if self._has_arrays:
            active_session().heap.arrays.note_from_outside()

    def _copy(self, position: int, example: Any, given: Input | None, family: Family | None = None) -> Any:
        if position not in self._copies:
            if position not in self.roots:
                family = family or self._new_family(_key_of(example))
                self.roots[position] = _Root(position, family)
                with self._surveying():
                    self._admit(family, [example], ())
            family = self.roots[position].family.current()
            address = memory.active().outside(list(self.roots).index(position))
            assert family.wrap is not None
            made = family.wrap(family, address)
            if given is not None and isinstance(made, records.Record):
                made = records.Record(made.kind, family, address, lambda name: _initial(given, name))
            elif given is not None and family in active_session().heap.fixed:
                made = self._originals.stand_in(made, given)  # type: ignore[arg-type]
            self._copies[position] = made
        return self._copies[position]

    def in_place_of(self, found: Any) -> Any:
        if type(found) is Input and found.example in self._choices:
            is_cell = type(found.example) is types.CellType
            return found if is_cell else self._copy(found.position, found.example, found)
        if isinstance(found, tuple) and not values.is_constant(found):
            parts = [self.in_place_of(each) for each in found]
            if any(new is not old for new, old in zip(parts, found, strict=True)):
                return tuple.__new__(type(found), parts)
        return found

    def holder(self, parent: Any, name: str) -> Any:
        """The record for a closure's cell or a module's globals, if the function assigns this variable."""
        heap = active_session().heap
        if isinstance(parent, Input):
            if parent.example not in self._choices:
                return None
            family = self._family_of.get(id(parent.example)) or heap.family(types.CellType, parent.position)
            return self._copy(parent.position, parent.example, None, family)
        if (id(parent), name) not in self._choices.globals:
            return None
        return self._copy(active_inputs().position_of(parent), parent, None, heap.family(Globals, id(parent)))

    def variable(self, parent: Any, step: Step, key: Any) -> Any:
        if step == Step.ATTRIBUTE and isinstance(parent, types.ModuleType):
            parent, step = vars(parent), Step.GLOBAL
        is_variable = step == Step.CELL or (step == Step.GLOBAL and type(parent) is dict)
        if not is_variable or (holder := self.holder(parent, key)) is None:
            return None
        found = holder.stored(CELL_CONTENTS if step == Step.CELL else key)
        if any(each is UNBOUND for each in values.alternatives(found)):
            raise references.NotOnHeapError(
                "A variable is read that the function assigns, and that has no value when it starts.",
                "Give it one first.",
            )
        return (found,)

    def apart(self) -> list[Input]:
        """What the function reads without a copy. It would not show a change to one."""
        kinds = {family.kind for family in self._family_of.values()} - {tuple, str, bytes} | {dict}
        objects = active_inputs().objects()
        return [x for x in objects if type(x.example) in kinds and x.position not in self.roots]

    def finish(self) -> None:
        if self._refusal is not None:
            raise self._refusal
        for family in list(self._members):
            for name in list(family.forms):
                self.survey_attribute(family, name)
        for each in self.apart():
            copied = self._family_of.get(id(each.example))
            if copied is not None and forms.CHANGES in copied.current().flags:
                raise values.ChangedAtRunTimeError(each)

    def changes(self) -> bool:
        """Whether the call may change anything of the caller's."""
        return any(forms.CHANGES in each.current().flags for each in {*self._family_of.values()})

    def _new_family(self, key: Hashable) -> Family:
        heap = active_session().heap
        if key is str:
            return heap.strings.family()  # type: ignore[no-any-return]
        is_object = isinstance(key, type) and classes.why_not_plain(key) is None
        family: Family = heap.family(key, None if is_object or key is bytes else object())
        return family

    def _admit(self, family: Family, examples: Sequence[Any], parents: tuple[Family, ...]) -> None:
        family.current().note(FROM_OUTSIDE)
        new = []
        for each in examples:
            if (known := self._family_of.get(id(each))) is None:
                self._family_of[id(each)] = family
                new.append(each)
            elif known.key != family.key:
                raise forms.refusal("The function assigns to a global, and is also given the dict of those.")
            elif known is not family:
                known.merge(family)
        if new:
            self._pending.append((family, new, parents))

    @contextlib.contextmanager
    def _surveying(self) -> Iterator[None]:
        """A survey is made once, so one that has been cut short rules out every later trace."""
        try:
            yield
            self._run()
        except UnsupportedError as error:
            self._refusal = self._refusal or error
            raise

    def _run(self) -> None:
        while self._pending:
            family, examples, parents = self._pending.pop()
            family, parents = family.current(), (*parents[-_DISTINCT_LEVELS:], family)
            if family.kind is str:
                continue
            if family.kind not in references.CONTAINERS:
                self._members[family] += examples
                for name in list(self._surveyed[family]):
                    self._widen(family.form(name), _attributes(examples, name), ())
            elif issubclass(family.kind, dict):
                self._widen(family.form("key"), _joined(examples), parents)
                self._widen(family.current().form("value"), _joined([*map(dict.values, examples)]), parents)
            else:
                self._widen(family.form("key" if family.kind is set else "item"), _joined(examples), parents)

    def survey_attribute(self, family: Family, name: str) -> None:
        if family in self._members and name not in self._surveyed[family]:
            self._surveyed[family][name] = None
            with self._surveying():
                self._widen(family.form(name), _attributes(self._members[family], name), ())

    def _widen(
        self, form: Form, examples: Sequence[Any], parents: tuple[Family, ...], depth: int = 0
    ) -> None:
        kinds = dict.fromkeys(map(type, examples))
        for kind in kinds:
            alike: Any = examples if len(kinds) == 1 else [each for each in examples if type(each) is kind]
            if (number := kind_of(alike[0])) is not None:
                ends = [int(min(alike)), int(max(alike))] if number.dtype.kind in "iu" else [0]
                if not -(2**63) <= ends[0] <= ends[-1] < 2**63:
                    raise forms.refusal("A list, dict or object from outside has an int of over 64 bits.")
                is_counter = kind is int and state.active().speculating and all(map(counts, ends))
                form.widen(Form({type_key(alike[0]): forms.Number(number, is_counter=is_counter)}))
            elif kind is np.ndarray:
                self._widen_by_arrays(form, alike)
            elif (constants := _as_constants(alike)) is not None:
                for each in constants:
                    form.admit(each)
            elif (
                (kind is tuple or classes.is_record(kind)) and _are_short(alike) and depth <= forms.MAX_DEPTH
            ):
                for length in dict.fromkeys(map(len, alike)):
                    case = forms.Parts(kind, [Form() for _ in range(length)])
                    form.widen(Form({} if (kind, length) in form.cases else {(kind, length): case}))
                    columns = zip(*(each for each in alike if len(each) == length), strict=True)
                    for inner, column in zip(form.cases[kind, length].forms, columns, strict=True):  # type: ignore[union-attr]
                        self._widen(inner, column, parents, depth + 1)
            elif kind is str:
                references.use_native_strings()
                form.widen(Form({str: forms.Link(active_session().heap.strings.family())}))
            elif references.can_be_copied(kind):
                self._widen_by_links(form, alike, parents)
            else:
                raise forms.refusal(f"A list, dict or object from outside holds a {kind.__name__}.")

    def _widen_by_links(self, form: Form, examples: Sequence[Any], parents: tuple[Family, ...]) -> None:
        for key, alike in itertools.groupby(examples, _key_of):
            if key not in form.cases:
                same = [each for each in parents if each.key == key and len(parents) > _DISTINCT_LEVELS]
                form.widen(Form({key: forms.Link(same[-1] if same else self._new_family(key))}))
            self._admit(form.cases[key].family, list(alike), parents)  # type: ignore[union-attr]

    def _widen_by_arrays(self, form: Form, examples: Sequence[np.ndarray[Any, Any]]) -> None:
        if state.active().on_gpu:
            raise forms.refusal("On a GPU target, a long list, dict or object from outside holds an array.")
        self._has_arrays = True
        active_session().heap.arrays.note_from_outside()
        kinds = (
            (x.dtype, x.ndim, x.flags.writeable, x.flags.c_contiguous, x.flags.aligned) for x in examples
        )
        for dtype, rank, writable, is_dense, is_aligned in dict.fromkeys(kinds):
            if not is_supported(dtype) or not is_aligned or not (is_dense or rank == 1):
                raise forms.refusal(
                    "A list, dict or object from outside holds an array that is not in C order."
                )
            facts: set[Hashable] = {forms.DENSE, forms.ELEMENTS_APART} if is_dense else set()
            case = forms.Arrays(np.dtype(dtype.str), tuple(range(rank)), facts, writable=writable)
            form.widen(Form({(dtype.str, case.order, writable): case}))


class Globals:
    """The class of the record for a module's globals."""


def _initial(owner: Input, name: str) -> Any:
    is_only_own = objects.Lookup(name)(type(owner.example)) is MISSING
    step, key = (Step.ATTRIBUTE, name) if is_only_own else (Step.CALL, _Own(name))
    found = active_inputs().follow(owner, step, key, f"{owner.name}.{name}")
    return UNBOUND if found is MISSING else found


def _attributes(examples: Sequence[Any], name: str) -> list[Any]:
    own = _Own(name)
    return [UNBOUND if (found := own(each)) is MISSING else found for each in examples]


def _joined(containers: Sequence[Any]) -> Sequence[Any]:
    return list(itertools.chain.from_iterable(containers))


def _are_short(tuples: Sequence[tuple[Any, ...]]) -> bool:
    lengths = set(map(len, tuples))
    return len(lengths) <= _FEW_LENGTHS and max(lengths) <= _SHORT_TUPLE


def _as_constants(examples: Sequence[Any]) -> list[Any] | None:
    """The distinct ones among values of one type, if the code is to be compiled for just those."""
    first = examples[0]
    if first is None or first is UNBOUND:
        return [first]
    if isinstance(first, enum.Enum):
        return list(type(first))
    if type(first) is str and state.active().speculating and not active_session().heap.has_strings:
        return sorted(distinct) if len(distinct := set(examples)) <= _FEW_STRINGS else None
    return None
