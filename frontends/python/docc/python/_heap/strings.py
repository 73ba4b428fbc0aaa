"""Strings, as rows of code points. One of a single character needs no memory until it is stored."""

import ast
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.trace import control, state, values
from docc._staging.trace.array import ONE, ZERO
from docc._staging.trace.choice import type_key
from docc._staging.trace.packing import Computed
from docc._staging.trace.scalar import PY_INT, Scalar, as_scalar, kind_of, python_int
from docc.python._frames import sequences
from docc.python._frames.frame import Method, active_session
from docc.python._frames.references import Reference
from docc.python._frames.sequences import Counted
from docc.python._heap import forms, lists, memory
from docc.python._heap.forms import Family
from docc.python._interp import operators, sequence_operators
from docc.python._numpy import arguments
from docc.python._numpy.registry import inlined, primitive, takes_unions

# The characters of a longer constant come from a table, rather than from a statement each.
_SHORT = 16
METHODS: dict[str, Callable[..., Any]] = {}
"""`string_methods` fills it."""


def family() -> Family:
    """That of all strings."""
    found: Family = active_session().heap.family(str, None)
    found.form("item").widen(forms.Form({type_key(0): forms.Number(PY_INT)}))
    return found


class Codes(lists.Sequence):
    """The code points of a string. Only those of one that is being made may change."""

    METHODS = ("append", "extend")

    @property
    def length(self) -> Expr:
        return self.load("used")

    def note_change(self, *, is_resize: bool = False) -> None:
        pass

    def watch(self) -> sequences.Check:
        return lambda: None


class Text(Reference):
    """What all kinds of string share."""

    def codes(self) -> Counted:
        raise NotImplementedError

    def counted(self) -> Counted:
        codes = self.codes()
        return codes._replace(item=lambda at: Character(as_scalar(codes.item(at)).real))

    def len(self) -> Any:
        return python_int(self.codes().length)

    def item(self, key: Any) -> Any:
        codes = self.codes()
        if isinstance(key, slice):
            places = lists.positions(codes.length, key)
            return self._part(places) if places.step.constant == 1 else _picked(self, places)
        return self.counted().at(lists.position(codes.length, key, "string index out of range"))

    def _part(self, places: sequences.Range) -> Any:
        return _picked(self, places)

    def has(self, item: Any) -> Any:
        return operators.binary(ast.GtE, METHODS["find"](self, item), 0)

    def attribute(self, name: str) -> Any:
        return Method(METHODS[name], self, name) if name in METHODS else super().attribute(name)

    def binary(self, kind: type[ast.AST], left: Any, right: Any) -> Any:
        other = right if self is left else left
        if kind is ast.Mult and kind_of(other) is not None:
            sequence_operators.check_repeats(other)
            return _repeated(self, other)
        if is_text(other) and kind is ast.Add:
            return _appended(as_text(left), as_text(right))
        if is_text(other) and issubclass(kind, ast.cmpop):
            a, b = as_text(left), as_text(right)
            if isinstance(a, Character) and isinstance(b, Character):
                return operators.binary(kind, python_int(a.code), python_int(b.code))
            return _compared(operators.BINARY[kind][0], a, b)
        is_plain = other is None or type(other) is tuple or arguments.is_python_number(other)
        return (
            kind is ast.NotEq
            if kind in (ast.Eq, ast.NotEq) and is_plain
            else super().binary(kind, left, right)
        )

    def in_place(self, kind: type[ast.AST], right: Any) -> Any:
        return self.binary(kind, self, right)


class String(Text):
    def codes(self) -> Counted:
        return Codes(str, family(), self.address).counted()

    def _part(self, places: sequences.Range) -> Any:
        return Substring(self, places.start, places.length)


class Substring(Text):
    """A slice of a string. It is copied only where it is kept, and not to be compared or looked up."""

    def __init__(self, whole: String, start: Expr, length: Expr) -> None:
        self.kind, self._family, self.description = str, family(), "a run-time str"
        self._whole, self._start, self._length = whole, state.let(start, "start"), length

    @property
    def address(self) -> Expr:  # type: ignore[override]
        """That of a new string."""
        return of_codes(codes_of(self)).address

    def predates(self, stamp: int) -> bool:
        return values.predates(tuple(self.taken_apart().parts), stamp)

    def taken_apart(self) -> values.Structure:
        return values.Structure(
            Substring,
            [self._whole, Scalar(PY_INT, self._start), Scalar(PY_INT, self._length)],
            lambda whole, start, length: Substring(whole, start.real, state.maximum(length.real, 0)),
        )

    def packed(self) -> Any:
        return of_codes(codes_of(self)).packed()

    def codes(self) -> Counted:
        whole = self._whole.codes()
        return Counted(ZERO, self._length, lambda at: whole.item(self._start + at))

    def _part(self, places: sequences.Range) -> Any:
        return Substring(self._whole, self._start + places.start, places.length)


class Character(Text):
    def __init__(self, code: Expr) -> None:
        self.kind, self._family, self.description = str, family(), "a run-time str"
        self.code = state.let(code, "code")

    @property
    def address(self) -> Expr:  # type: ignore[override]
        """That of a new string."""
        return of_codes((python_int(self.code),)).address

    def predates(self, stamp: int) -> bool:
        return state.builder().predates(self.code, stamp)

    def taken_apart(self) -> values.Structure:
        return values.Structure(Character, [Scalar(PY_INT, self.code)], lambda code: Character(code.real))

    def packed(self) -> Any:
        return Computed(chr, [python_int(self.code)])

    def codes(self) -> Counted:
        return Counted(ZERO, ONE, lambda _: python_int(self.code))


def is_text(value: Any) -> bool:
    return isinstance(value, Text) or type(value) is str


@primitive
def as_text(value: Any) -> Text:
    """A constant is made once, when the function starts."""
    if isinstance(value, Text):
        return value
    if type(value) is not str:
        raise UnsupportedError(f"{values.subject(value)} is not compiled as a string here.", "Use a str.")
    if len(value) == 1:
        return Character(state.index(ord(value)))
    heap = memory.active()
    if value not in heap.constants:
        points = tuple(map(ord, value))
        with heap.at_start():
            made = of_codes(points) if len(points) <= _SHORT else _of_table(_table(points))
            heap.call("hold", [1, made.address], ())
        heap.constants[value] = made
    found: Text = heap.constants[value]
    return found


def _table(points: tuple[int, ...]) -> Any:
    return active_session().table(np.array(points, np.int32))


@inlined
def _of_table(table: Any) -> Any:
    return of_codes(int(code) for code in table)


@primitive
@takes_unions
def of_codes(codes: Any) -> String:
    state.flush()
    return _finished(Codes.make(family(), codes))


@primitive
def codes_of(text: Any) -> Any:
    return sequences.Iterator(as_text(text).codes())


@primitive
def code_at(text: Any, position: Any) -> Any:
    """For a position that is known to be in range."""
    return as_text(text).codes().at(arguments.as_index(position))


@inlined
def _picked(text: Any, positions: Any) -> Any:
    return of_codes(code_at(text, k) for k in positions)


@inlined
def _repeated(text: Any, count: Any) -> Any:
    return of_codes(code for _ in range(count if text else 0) for code in codes_of(text))


def _appended(left: Text, right: Text) -> String:
    """The runtime lets the result share the memory of `left`, so that `+=` in a loop takes linear time."""
    given: list[Expr | int] = [0, right.code] if isinstance(right, Character) else [right.address, 0]
    first, made = Codes(str, family(), left.address), state.cell("index", "made")
    heap = memory.active()
    heap.blocks_made += 1
    heap.call("append_text", [first.address, *first.layout.shape, *given], first.fields(), (), [made])
    return String(str, first.family, state.let(made.load(), "address"))


@inlined
def _compared(test: Any, left: Any, right: Any) -> Any:
    if (test is operator.eq or test is operator.ne) and len(left) != len(right):
        return test is operator.ne
    for k in range(min(len(left), len(right))):
        if code_at(left, k) != code_at(right, k):
            return test(code_at(left, k), code_at(right, k))
    return test(len(left), len(right))


@inlined
def _decimal(number: Any) -> Any:
    # A negative number is taken apart as it is, since the least of them has no opposite.
    rest, count, unit = number if number < 0 else -number, 1, 1
    while count < 19 and rest <= -10 * unit:
        count, unit = count + 1, unit * 10
    made = _blank(count + (number < 0))
    lists.put(made, 0, 45)
    for k in range(count):
        lists.put(made, len(made) - 1 - k, 48 + (10 - rest % 10) % 10)
        rest = (rest + 9) // 10
    return _finished(made)


@primitive
def _blank(length: Any) -> Any:
    return Codes(str, family(), Codes.blank(family(), arguments.as_index(length)))


@primitive
def _finished(codes: Codes) -> String:
    return String(str, codes.family, codes.address)


def _has_native_text(value: Any) -> bool:
    kind = kind_of(value)
    return is_text(value) or (kind is not None and kind.dtype.kind in "iu" and kind.dtype != np.uint64)


def made_by(function: Callable[..., Any], parts: tuple[Any, ...], join: Callable[..., Any]) -> Any:
    """The string `function(*parts)`, or None if only Python can make it. `join` is that of f-strings."""
    is_str = function is str or (function is format and type(parts[-1]) is str and not parts[-1])
    given = parts[:1] if is_str else parts
    if not (is_str or function is join) or not all(
        _has_native_text(x) for part in given for x in values.alternatives(part)
    ):
        return None

    def text(part: Any) -> Any:
        return part if is_text(part) else _decimal(state.active().call(int, part))

    pieces = tuple(control.each_type(text, each) for each in given)
    return pieces[0] if len(pieces) == 1 else METHODS["join"]("", pieces)
