"""A variable that gets its value along several paths: the IR cells and slots that can hold any of them."""

import copy
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from docc import _core
from docc._core import Buffer, Expr
from docc._errors import UnsupportedError
from docc._staging.trace import state, values
from docc._staging.trace.array import Array, Storage, declare_view, is_one, layout
from docc._staging.trace.choice import fits, known_value, retag, same_constant, type_key
from docc._staging.trace.renewal import Renewal
from docc._staging.trace.scalar import Kind, Scalar, as_scalar, kind_of
from docc._staging.trace.values import EXCLUDED, Container, Union

MAX_ALTERNATIVES = 8
_MAX_RANKS = 3
# A list that outgrows these goes on growing, and so has to be a run-time one.
_MAX_LENGTHS = 3
_MAX_DEPTH = 4
_MAX_EXTENT = 2**48


class TooManyStringsError(UnsupportedError):
    """Each constant string counts as a type of its own."""


class _Fixed:
    """An alternative that is the same value on every path, and so needs no storage."""

    def __init__(self, value: Any) -> None:
        self.value = value


class _Number:
    def __init__(self, kind: Kind, first: Any) -> None:
        self.kind = kind
        self.known = known_value(first)
        self.counts = True
        self.cells: tuple[Buffer, ...] = ()

    def holds(self, value: Any) -> bool:
        if self.known is not None:
            return same_constant(self.known, known_value(value))
        return not self.counts or counts(value)

    def widen(self, value: Any) -> None:
        if not same_constant(self.known, known_value(value)):
            self.known = None
        self.counts &= counts(value)


def counts(value: Any) -> bool:
    """As `Scalar.is_counter`, for a constant too."""
    return value.is_counter if isinstance(value, Scalar) else type(value) is int and abs(value) < 2**48


class _Arrays:
    def __init__(self, first: Array, stamp: int) -> None:
        self.dtype, self.writable, self.order = first.dtype, first.writable, first.full_order()
        self.shape = [n if state.builder().predates(n, stamp) else None for n in first.shape]
        self.dense = self.unit_inner_stride = True
        self.overlaps_itself = False
        self.aliases: set[Storage] = set()
        self.slot: Buffer
        self.extents: dict[int, Buffer] = {}
        self.strides: dict[int, Buffer] = {}

    def summary(self) -> tuple[Any, ...]:
        fixed = [n is not None for n in self.shape]
        return (fixed, self.dense, self.unit_inner_stride, self.overlaps_itself, len(self.aliases))

    def _axes(self) -> list[int]:
        return [axis for axis in self.order if (n := self.shape[axis]) is None or not is_one(n)]

    def widen(self, array: Array, stamp: int) -> None:
        for axis, n in enumerate(self.shape):
            if n is not None and not state.speculate(n.eq(array.shape[axis])):
                self.shape[axis] = None
        self.dense = self.dense and state.prove(array.contiguous(self.order))
        self.unit_inner_stride = self.unit_inner_stride and state.prove(array.contiguous(self._axes()[-1:]))
        self.overlaps_itself |= array.overlaps_itself
        self.aliases |= {other for other in array.storage.aliases if other.stamp < stamp}

    def widen_like(self, other: "_Arrays", aliases: set[Storage]) -> None:
        self.shape = [None if old is None else n for n, old in zip(self.shape, other.shape, strict=True)]
        self.dense &= other.dense
        self.unit_inner_stride &= other.unit_inner_stride
        self.overlaps_itself |= other.overlaps_itself
        self.aliases |= aliases

    def declare(self, name: str, type_name: str) -> None:
        self.slot = Buffer(name, type_name, slot=True)
        state.builder().alloc(self.slot, ())
        self.extents = {axis: state.cell("index", "n") for axis, n in enumerate(self.shape) if n is None}
        axes = [] if self.dense else self._axes()[: -1 if self.unit_inner_stride else None]
        self.strides = {axis: state.cell("index", "stride") for axis in axes}

    def write(self, array: Array) -> None:
        out = state.builder()
        array.has_twin = True
        out.bind(self.slot, array.storage.buffer, array.offset)
        for cells, parts in ((self.extents, array.shape), (self.strides, array.strides)):
            for axis, target in cells.items():
                out.store(target, (), parts[axis])

    def read(self, name: str, siblings: set[Storage]) -> Array:
        shape = [extent(self.extents[axis]) if n is None else n for axis, n in enumerate(self.shape)]
        unit = state.index(2 if self.dtype.kind == "c" else 1)
        strides = [
            state.let(self.strides[k].load(), "stride") if k in self.strides else unit
            for k in range(len(shape))
        ]
        array = layout(
            name,
            self.dtype,
            shape,
            self.order,
            None if self.dense else strides,
            aliases=self.aliases | siblings,
            overlaps_itself=self.overlaps_itself,
        )
        declare_view(array, self.slot, 0)
        array.writable, array.may_be_input = self.writable, True
        return array


def extent(cell: Buffer) -> Expr:
    """Loads an extent, with the bounds that any extent has."""
    return state.let(state.maximum(state.minimum(cell.load(), _MAX_EXTENT), 0), "n")


class _Parts:
    def __init__(
        self, found: values.Structure, name: str, stamp: int, outside: _core.Mark, depth: int
    ) -> None:
        self.structure = found
        self.phis = [Phi(name, stamp, outside, depth + 1) for _ in found.parts]
        self.is_copy = False
        """Whether this holds a list or dict that can also be reached in another way."""

    def note(self, container: Container, stamp: int) -> None:
        if container.frozen or container.has_twin or container.predates(stamp):
            self.is_copy = container.frozen = container.has_twin = True
        if self.structure.origin is None:
            self.structure = self.structure._replace(origin=container.origin)

    def rebuild(self, parts: Sequence[Any]) -> Any:
        made = self.structure.rebuild(parts)
        if self.is_copy:
            made.frozen = made.has_twin = True
        return made


class Phi:
    """Widened with every value first; then declared, written on each path, and read where they meet.

    `stamp` is from just before the paths part. What is older is still in scope where they meet.
    At `outside`, only what holds on all of them is known.
    """

    def __init__(self, name: str, stamp: int, outside: _core.Mark, depth: int = 0) -> None:
        self._outside = outside
        self._variable = name
        """Empty for the value of an expression."""
        self.name = name or "t"
        self._depth = depth
        self.stamp = stamp
        self._cases: dict[Hashable, _Fixed | _Number | _Arrays | _Parts] = {}
        self._tag: Buffer | None = None

    def summary(self) -> list[Any]:
        """Changes whenever the phi gets wider."""
        return [
            (case.known is None, case.counts) if isinstance(case, _Number)
            else case.summary() if isinstance(case, _Arrays)
            else [case.is_copy, *(phi.summary() for phi in case.phis)] if isinstance(case, _Parts)
            else None
            for case in self._cases.values()
        ]  # fmt: skip

    @property
    def is_numeric(self) -> bool:
        return not any(isinstance(case, _Arrays | _Parts) for case in self._cases.values())

    def holds(self, value: Any) -> bool:
        """Whether a numeric phi can be given this value as it is."""
        return all(
            case.holds(each) if isinstance(case := self._cases.get(type_key(each)), _Number)
            else isinstance(case, _Fixed) and same_constant(case.value, each)
            for each in values.alternatives(value)
        )  # fmt: skip

    def widen(self, value: Any) -> None:
        for each in values.alternatives(value):
            key = type_key(each)
            case = self._cases.get(key)
            if isinstance(case, _Fixed) and not same_constant(case.value, each):
                case = self._unfixed(case)
            elif case is None:
                fixed = kind_of(each) is None and values.predates(each, self.stamp)
                case = _Fixed(each) if fixed else self._stored_case(each)
            self._cases[key] = case
            self._widen(case, each)
            if isinstance(each, Container) and (self._lengths() > _MAX_LENGTHS or self._depth > _MAX_DEPTH):
                raise values.ChangedAtRunTimeError(each)
            if isinstance(each, values.Instance) and each.origin is not None and self._depth > _MAX_DEPTH:
                raise values.ChangedAtRunTimeError(each)
        ranks = {len(case.shape) for case in self._cases.values() if isinstance(case, _Arrays)}
        if len(self._cases) > MAX_ALTERNATIVES or len(ranks) > _MAX_RANKS:
            is_named = self._variable and state.active().in_users_code
            subject = repr(self.name) if is_named else "A value here"
            has_strings = any(isinstance(x, _Fixed) and type(x.value) is str for x in self._cases.values())
            raise (TooManyStringsError if has_strings else UnsupportedError)(
                f"{subject} has too many different types or structures.",
                "Keep its type the same on every path; a tuple cannot grow in a run-time loop.",
            )

    def _unfixed(self, fixed: _Fixed) -> _Number | _Arrays | _Parts:
        case = self._stored_case(fixed.value)
        with state.reopened(self._outside):  # It came by another path than the current one.
            self._widen(case, fixed.value)
        return case

    def widen_like(self, earlier: "Phi", renewal: Renewal) -> None:
        """Takes on the types that the same variable had in an earlier trace of its loop."""
        for key, old in earlier._cases.items():
            if isinstance(old, _Fixed):
                for value in renewal.of(old.value):
                    self.widen(value)
                continue
            case = self._cases.get(key)
            case = self._unfixed(case) if isinstance(case, _Fixed) else case
            if isinstance(old, _Number):
                case = case if isinstance(case, _Number) else copy.copy(old)
                case.known = old.known if same_constant(case.known, old.known) else None
                case.counts &= old.counts
            elif isinstance(old, _Arrays):
                if not isinstance(case, _Arrays):
                    case = copy.copy(old)
                    case.shape, case.aliases = [renewal.extent(n) for n in old.shape], set()
                case.widen_like(old, renewal.aliases(old.aliases, earlier.stamp))
            else:
                if not isinstance(case, _Parts):
                    case = _Parts(old.structure, self._variable, self.stamp, self._outside, self._depth)
                case.is_copy |= old.is_copy
                for phi, old_phi in zip(case.phis, old.phis, strict=True):
                    phi.widen_like(old_phi, renewal)
                if not all(phi._cases for phi in case.phis):
                    continue
            self._cases[key] = renewal.cases[old] = case

    def _lengths(self) -> int:
        """How many lengths of a list, and sets of keys of a dict, the phi holds."""
        return sum(isinstance(key, tuple) and (key[0] is list or key[0] is dict) for key in self._cases)

    def _stored_case(self, value: Any) -> _Number | _Arrays | _Parts:
        if (kind := kind_of(value)) is not None:
            return _Number(kind, value)
        if isinstance(value, Array):
            return _Arrays(value, self.stamp)
        found = values.phi_structure(value)
        if found is None and isinstance(value, values.Dynamic) and getattr(value, "origin", None):
            raise values.ChangedAtRunTimeError(value)
        if found is None:
            raise UnsupportedError(
                f"A value is {values.describe(value)} that differs with the path taken at run time.",
                "Use it inside the branch or loop that sets it, or keep numbers and arrays in the variable.",
            )
        return _Parts(found, self._variable, self.stamp, self._outside, self._depth)

    def _widen(self, case: _Fixed | _Number | _Arrays | _Parts, value: Any) -> None:
        if isinstance(case, _Number):
            case.widen(value)
        elif isinstance(case, _Arrays):
            case.widen(value, self.stamp)
        elif isinstance(case, _Parts):
            if isinstance(value, Container):
                case.note(value, self.stamp)
            if case.structure.meet is not None:
                case.structure.meet(value)
            for phi, part in zip(case.phis, values.phi_parts(value), strict=True):
                phi.widen(part)

    def declare(self) -> None:
        cases = list(self._cases.values())
        self._tag = state.cell("index", self.name + "_type") if len(cases) > 1 else None
        numbers = [case for case in cases if isinstance(case, _Number)]
        shared: dict[tuple[str, bool], tuple[Buffer, ...]] = {}
        for case in numbers:
            key = (case.kind.ir_type, case.kind.dtype.kind == "c")
            if case.known is None and key not in shared:
                shared[key] = tuple(state.cell(key[0], self.name) for _ in range(1 + key[1]))
            case.cells = shared[key] if case.known is None else ()
        # After `total = 0`, the constant sits in the cell that later holds the float, so that
        # `total += x` is one and the same operation for both.
        for case in numbers:
            if case.known is not None:
                hosts = (each for each in numbers if each.known is None and fits(case.known, each.kind))
                case.cells = next((host.cells for host in hosts), ())
        for each in cases:
            if isinstance(each, _Arrays):
                each.declare(self.name, Kind(each.dtype).ir_type)
            elif isinstance(each, _Parts):
                for phi in each.phis:
                    phi.declare()

    def write(self, value: Any) -> None:
        out = state.builder()
        tag = value.tag if isinstance(value, Union) else state.index(0)
        everything = value.alternatives if isinstance(value, Union) else [value]
        given = [(k, each) for k, each in enumerate(everything) if each is not EXCLUDED]
        contents: dict[Buffer, Expr] = {}
        for k, each in given:
            case = self._cases[type_key(each)]
            if isinstance(case, _Number) and case.cells:
                scalar = as_scalar(each)
                parts = scalar.carrier if scalar.carrier[0].type == case.cells[0].type else scalar.parts
                for target, part in zip(case.cells, [*parts, _core.const("f64", 0)], strict=False):
                    part = _core.cast(target.type, part)
                    contents[target] = state.select(tag.eq(k), part, contents.get(target, part))
            elif isinstance(case, _Arrays | _Parts):
                with state.when(tag.eq(k)):
                    if isinstance(case, _Arrays):
                        case.write(each)
                    else:
                        for phi, item in zip(case.phis, values.phi_parts(each), strict=True):
                            phi.write(item)
        if self._tag is not None:  # First, as the choice that it records may depend on the old value.
            out.store(
                self._tag, (), retag(tag, [(k, list(self._cases).index(type_key(each))) for k, each in given])
            )
        for target, content in contents.items():
            out.store(target, (), content)

    def arrays(self, value: Any) -> Iterator[tuple[object, Array]]:
        """The arrays in a value, each with the part of this phi that it goes to."""
        for each in values.alternatives(value):
            case = self._cases[type_key(each)]
            if isinstance(case, _Arrays):
                yield case, each
            elif isinstance(case, _Parts):
                for phi, part in zip(case.phis, values.phi_parts(each), strict=True):
                    yield from phi.arrays(part)

    def read(self, sharing: "Sharing | None" = None, like: Sequence[Any] | None = None) -> Any:
        """The value. With `like`, it is known to have the type of one of those."""
        keys = (
            self._cases.keys()
            if like is None
            else {type_key(x) for each in like for x in values.alternatives(each)}
        )
        loaded: dict[Buffer, Expr] = {}
        found: list[Any] = []
        for key, case in self._cases.items():
            if key not in keys:
                found.append(EXCLUDED)
            elif isinstance(case, _Fixed):
                found.append(case.value)
            elif isinstance(case, _Parts):
                found.append(case.rebuild([phi.read(sharing) for phi in case.phis]))
            elif isinstance(case, _Arrays):
                assert sharing is not None
                found.append(sharing.note(case, case.read(self.name, sharing.siblings(case))))
            elif case.known is not None and (not case.cells or len(keys) == 1):
                found.append(case.known)
            else:
                loaded |= {c: state.let(c.load(), self.name) for c in case.cells if c not in loaded}
                parts = [loaded[c] for c in case.cells]
                found.append(Scalar(case.kind, *parts, known=case.known, counts=case.counts))
        if len(keys) == 1:
            return next(each for each in found if each is not EXCLUDED)
        assert self._tag is not None
        return Union(state.let(self._tag.load(), self.name + "_type"), found)

    def has_more_types_than(self, like: Sequence[Any]) -> bool:
        return len({type_key(x) for each in like for x in values.alternatives(each)}) < len(self._cases)


class Sharing:
    """Which of the arrays that meet at one place may share memory with each other.

    Two buffers that a loop swaps each alias both of the originals, but never one another.
    """

    def __init__(self) -> None:
        self.pairs: set[tuple[object, object]] = set()
        self._read: dict[object, Storage] = {}

    def widen(self, phis: dict[str, Phi], path: dict[str, Any]) -> None:
        arrays = [pair for name, phi in phis.items() for pair in phi.arrays(path[name])]
        self.pairs |= {
            (a, b) for a, x in arrays for b, y in arrays if a is not b and x.storage in y.storage.aliases
        }

    def widen_like(self, earlier: "Sharing", renewal: Renewal) -> None:
        new = renewal.cases
        self.pairs |= {(new[a], new[b]) for a, b in earlier.pairs if a in new and b in new}

    def forget(self) -> None:
        """The phis are about to be read at another place."""
        self._read.clear()

    def siblings(self, case: object) -> set[Storage]:
        return {storage for other, storage in self._read.items() if (case, other) in self.pairs}

    def note(self, case: object, array: Array) -> Array:
        self._read[case] = array.storage
        return array
