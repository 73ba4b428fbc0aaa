"""Python's built-in functions, and those of `operator`."""

import ast
import collections
import functools
import operator
import sys
import types
from typing import Any

import numpy as np

from docc import _core
from docc._errors import IntegerLimitError, NeedsPythonError, UnsupportedError
from docc._sources import MISSING, Step
from docc._staging.trace import classes, control, packing, state, values
from docc._staging.trace.array import Tensor
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import (
    COMPLEX128,
    PY_COMPLEX,
    PY_FLOAT,
    PY_INT,
    Scalar,
    as_scalar,
    convert,
    kind_of,
    newly_made,
    number,
    python_int,
)
from docc._staging.trace.values import Container
from docc.python._frames import containers, references, sequences
from docc.python._frames.frame import LimitError, active_inputs, active_session
from docc.python._frames.references import Reference
from docc.python._host import call as host
from docc.python._host import library, nans, results
from docc.python._interp import instances, members, numbers, objects, operators, text
from docc.python._numpy import arguments
from docc.python._numpy.flat import Flat
from docc.python._numpy.registry import PURE, inlined, lowers, primitive, takes_unions

PURE |= {
    abs,
    all,
    any,
    bool,
    chr,
    complex,
    divmod,
    float,
    int,
    len,
    max,
    min,
    ord,
    pow,
    range,
    round,
    sorted,
    str,
    sum,
}


@lowers(range)
@takes_unions
def range_(first: Any, second: Any = None, step: Any = 1, /) -> sequences.Range:
    start, stop, stride = map(
        arguments.as_index, (0, first, step) if second is None else (first, second, step)
    )
    state.require(stride.ne(0), ValueError, "range() arg 3 must not be zero")
    if stride.constant != 1:
        state.require(~_core.op("sub_overflows", stop, start), IntegerLimitError, "the range is too long")
    return sequences.Range(start, stop, stride)


def _own_length(value: Any) -> Any:
    """What the user's `__len__` gives, or None if there is none."""
    if (method := objects.special(value, "len")) is None:
        return None
    length = arguments.as_index(state.active().call(method))
    state.require(length >= 0, ValueError, "__len__() should return >= 0")
    return python_int(length)


def _length_of_input(value: Input) -> Any:
    try:
        if (length := _own_length(value)) is not None:
            return length
    except values.ChangedAtRunTimeError:
        raise
    except UnsupportedError as error:
        raise NeedsPythonError(str(error), error.remedy) from None
    if isinstance(value, packing.Held):
        return host.call(len, [value], {})
    if not state.builder().guesses_sizes:  # Its length may be why the function is compiled again.
        references.prefer_heap_if_long(value)
    return active_inputs().follow(value, Step.CALL, len, "length", exact=True)


@lowers(len)
@takes_unions
def len_(value: Any, /) -> Any:
    if isinstance(value, values.Union):
        return control.switch(value.tag, value.alternatives, len_)
    if isinstance(value, Tensor) and value.ndim:
        return python_int(value.shape[0])
    if isinstance(value, Flat | sequences.Range | sequences.ArrayList):
        return python_int(value.length)
    if isinstance(value, sequences.DictView):
        return len_(value.mapping)
    if isinstance(value, str | bytes | range | frozenset):
        return state.evaluate_now(len, value)
    if isinstance(value, text.Deferred):
        references.prefer_native_string(value)
        return host.typed(len, (value,), results.Number(PY_INT))
    if isinstance(value, Input) and hasattr(value.example, "__len__"):
        return _length_of_input(value)
    if (length := _own_length(value)) is not None:
        return length
    if isinstance(value, Reference) and hasattr(value.kind, "__len__"):
        return value.len()
    if isinstance(value, tuple | Container):
        return len(value if isinstance(value, tuple) else value.content)
    state.fail(TypeError, f"{values.describe(value)} has no len()")


@lowers(tuple)
@takes_unions
def tuple_(iterable: Any = (), /) -> Any:
    saved = state.active().save()
    try:
        return tuple(sequences.known_items(iterable, active_inputs()))
    except UnsupportedError as error:
        if isinstance(error, values.ChangedAtRunTimeError | LimitError) or not active_session().may_have_heap:
            raise
    state.active().restore(saved)
    return references.active_heap("A tuple").new(tuple, references.origin_here(tuple), iterable)


@lowers(bytes)
def bytes_(items: Any, /) -> Any:
    """Only of a list or a generator of ints. An array would give its memory, and an int so many zeros."""
    is_list = isinstance(items, Reference) and items.kind in (list, tuple, bytes)
    if not (is_list or isinstance(items, sequences.Iterator | sequences.ArrayList | Container | tuple)):
        raise UnsupportedError(f"bytes of {values.describe(items)} is not compiled.", "Pass a list of ints.")
    return active_session().require_heap("A bytes object").bytes.of_items(items)


@lowers(list)
@takes_unions
def list_(iterable: Any = (), /) -> Any:
    return containers.new_list(list, lambda: iterable)


@lowers(dict)
@takes_unions
def dict_(source: Any = (), /, **named: Any) -> Any:
    if isinstance(source, packing.Computed) and not named:
        return text.Deferred(dict, source).checked()
    if isinstance(source, Reference) and issubclass(source.kind, dict):
        source = sequences.DictView(source, "items")
    references.prefer_heap_if_long(source)
    if type(source) is Input and type(source.example) is dict:
        source = Container(active_inputs().mapping(source))
    if isinstance(source, Container) and isinstance(source.content, dict):
        source = tuple(source.content.items())
    if named:
        source = (*sequences.known_items(source, active_inputs()), *named.items())
    return containers.new_dict(dict, lambda: source)


in_any_order = primitive(takes_unions(references.in_any_order))


@lowers(sorted)
@inlined
def sorted_(iterable: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    items = list(in_any_order(iterable) if key is None else iterable)  # A set has no equal items.
    items.sort(key=key, reverse=reverse)
    return items


def _hashed(kind: type, iterable: Any = (), /) -> Any:
    if active_session().may_have_heap:
        return references.active_heap(f"A {kind.__name__}").new(kind, references.origin_here(kind), iterable)
    items = list_(iterable)
    if not isinstance(iterable, Tensor):  # Each element of an array is a new object in Python too.
        nans.guard(items, items)
    made = text.Deferred(kind, items)
    has_numbers = isinstance(items, sequences.ArrayList) or all(
        map(kind_of, getattr(items, "content", [None]))
    )
    return made if has_numbers else made.checked()  # Other items may have no hash.


for _collection in (collections.Counter, set):
    lowers(_collection)(functools.partial(_hashed, _collection))

lowers(slice)(takes_unions(lambda first, /, *others: slice(first, *others)))
lowers(bool)(takes_unions(lambda value, /: operators.as_bool(operators.truth(value))))
lowers(operator.index)(lambda value, /: python_int(arguments.as_index(value)))
lowers(abs, operator.abs)(takes_unions(lambda value, /: operators.unary(abs, np.absolute, value)))
lowers(divmod)(
    lambda a, b, /: tuple(
        operators.binary(kind, *values.evaluated((a, b))) for kind in (ast.FloorDiv, ast.Mod)
    )
)
lowers(str)(takes_unions(lambda value, /: text.formatted(str, value)))
lowers(repr)(takes_unions(lambda value, /: text.formatted(repr, value)))
lowers(format)(takes_unions(lambda value, spec="", /: text.with_spec(value, spec)))
for _kind, (_function, _) in operators.BINARY.items():
    lowers(_function)(takes_unions(functools.partial(operators.binary, _kind)))
for _function, _ufunc in operators.UNARY.values():
    lowers(_function)(takes_unions(functools.partial(operators.unary, _function, _ufunc)))


@lowers(int)
def int_(value: Any, /) -> Any:
    references.prefer_native_string(value)
    if text.is_native(value):
        return active_session().heap.string_to_int(value)
    return state.evaluate_now(int, value) if type(value) is str else numbers.to_int(value)


@lowers(ord)
def ord_(text_: Any, /) -> Any:
    references.prefer_native_string(text_)
    if values.is_constant(text_):
        return state.evaluate_now(ord, text_)
    if not text.is_native(text_):
        raise UnsupportedError(f"ord is not compiled for {values.describe(text_)}.", "Pass a string.")
    codes = text_.codes()
    message = "ord() expected a character, but string of length {} found"
    state.require(codes.length.eq(1), TypeError, message, codes.length)
    return codes.at(state.index(0))


@lowers(chr)
def chr_(code: Any, /) -> Any:
    references.use_native_strings()
    if (strings := references.native_strings()) is None:
        raise UnsupportedError("chr is not compiled here.", "Keep the number.")
    point = arguments.as_index(code)
    state.require(
        (point >= -(2**31)) & (point < 2**31), OverflowError, "Python int too large to convert to C int"
    )
    state.require((point >= 0) & (point <= sys.maxunicode), ValueError, "chr() arg not in range(0x110000)")
    return strings.Character(point)


@lowers(dict.fromkeys)
@takes_unions
@inlined
def fromkeys(iterable: Any, value: Any = None, /) -> Any:
    return {key: value for key in iterable}  # noqa: C420


@lowers(float)
@takes_unions
def float_(value: Any, /) -> Any:
    if kind_of(value) == PY_FLOAT:
        return value
    result = number(PY_FLOAT, numbers.to_float(value))
    return result if isinstance(value, values.Union) else newly_made(result)


@lowers(pow)
@takes_unions
def pow_(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return operators.binary(ast.Pow, base, exp)
    return control.each_type(lambda *given: host.typed(pow, given, results.Number(PY_INT)), base, exp, mod)


@lowers(complex)
def complex_(real: Any = 0, imag: Any = None) -> Any:
    a = convert(numbers.as_number(real), COMPLEX128)
    if imag is None:
        return number(PY_COMPLEX, *a.parts)
    b = convert(numbers.as_number(imag), COMPLEX128)
    re = a.real - b.imag if arguments.dtype_of(imag).kind == "c" else a.real
    return number(PY_COMPLEX, re, b.real + a.imag if arguments.dtype_of(real).kind == "c" else b.real)


@lowers(round)
def round_(number: Any, ndigits: Any = None) -> Any:
    numbers.require_method(number, "__round__")
    value = as_scalar(numbers.as_number(number))
    if value.kind.python_type is bool:
        value = as_scalar(numbers.to_int(value))
    if ndigits is None:
        whole = (
            value
            if value.dtype.kind in "biu"
            else Scalar(PY_FLOAT, _core.op("rint", numbers.to_float(value)))
        )
        return numbers.to_int(whole)
    if not value.kind.weak:
        return state.active().call(np.round, value, ndigits)
    # Python rounds the decimal digits of the exact value.
    return host.typed(round, (value, ndigits), results.Number(value.kind))


def _python_type(value: Any) -> type:
    if isinstance(value, values.Instance | Reference):
        return value.kind
    if isinstance(value, sequences.ArrayList):
        return list
    if isinstance(value, sequences.Range):
        return range
    if isinstance(value, values.Dynamic) and not isinstance(value, Container | Input):
        raise UnsupportedError(f"The type of {value.description} cannot be tested.", "Test it outside.")
    return host.python_type(value.content if isinstance(value, Container) else value)


lowers(type)(lambda value, /: _python_type(value))


@lowers(isinstance)
def isinstance_(value: Any, kinds: Any, /) -> bool:
    kinds = arguments.constant_of(kinds, "type")
    for kind in kinds if isinstance(kinds, tuple) else (kinds,):
        hooks = classes.users_methods(type(kind)) | (
            classes.users_methods(kind) if isinstance(kind, type) else set()
        )
        if hooks := hooks & {"__instancecheck__", "__subclasscheck__", "__subclasshook__"}:
            raise NeedsPythonError(
                f"isinstance would call {min(hooks)}, which is not compiled.", "Test it outside."
            )
    return issubclass(_python_type(value), kinds)


def _is_defined(value: Any, name: str) -> bool:
    """Whether the attribute is there, without running a property."""
    if isinstance(value, values.Instance):
        return instances.has_attribute(value, name)
    if isinstance(value, Reference):
        return value.has_attribute(name)
    varies = type(value) is Input or isinstance(value, type | types.ModuleType)
    if not varies and not isinstance(value, tuple) and values.is_constant(value):
        return hasattr(value, name)
    member = objects.Lookup(name)(_python_type(value))
    if member is not MISSING and not (varies and isinstance(member, types.MemberDescriptorType)):
        return True
    if isinstance(value, packing.Held):
        return name in getattr(value.example, "__dict__", ())
    if isinstance(value, type | types.ModuleType):
        members.check_stored(value, name)
    elif varies and members.is_computed(value.example, name, None if member is MISSING else member):
        raise NeedsPythonError(
            f"Whether there is an attribute '{name}' is up to __getattr__.", "Test it outside."
        )
    return varies and active_inputs().follow(value, Step.ATTRIBUTE, name, name) is not MISSING


def _is_users_property(value: Any, name: str) -> bool:
    kind = objects.class_of(value)
    return kind is not None and not library.owns(kind) and isinstance(objects.Lookup(name)(kind), property)


def _optional_attribute(value: Any, name: str) -> Any:
    def read() -> Any:
        return members.attribute(value, name, active_inputs())

    return members.without_attribute_error(name, read) if _is_users_property(value, name) else read()


@lowers(getattr)
def getattr_(value: Any, name: Any, /, *default: Any) -> Any:
    name = arguments.constant_of(name, "name")
    active_inputs().mentioned.add(name)
    if not default:
        return members.attribute(value, name, active_inputs())
    return _optional_attribute(value, name) if _is_defined(value, name) else default[0]


@lowers(hasattr)
def hasattr_(value: Any, name: Any, /) -> bool:
    name = arguments.constant_of(name, "name")
    if _is_users_property(value, name):
        _optional_attribute(value, name)
    return _is_defined(value, name)


@lowers(print)
@takes_unions
def print_(*objects: Any, sep: Any = " ", end: Any = "\n", file: Any = None, flush: Any = False) -> None:
    def show(given: tuple[Any, ...]) -> tuple[()]:
        print(*given[4:], sep=given[0], end=given[1], file=given[2], flush=given[3])
        return ()

    vars(show)["title"] = "print"
    packing.host_call(show, (sep, end, file, flush, *objects))
