"""Python's built-in functions, and those of `operator`."""

import ast
import collections
import functools
import operator
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from docc import _core
from docc._errors import UnsupportedError
from docc._host import call as host
from docc._host import containers, library, results
from docc._interp import instances, members, numbers, objects, operators, sequences, text
from docc._interp.frame import active_inputs
from docc._numpy import arguments
from docc._numpy.flat import Flat
from docc._numpy.registry import PURE, inlined, lowers, primitive, takes_unions
from docc._sources import MISSING, Step
from docc._trace import control, packing, state, values
from docc._trace.array import Tensor
from docc._trace.packing import Input
from docc._trace.scalar import (
    COMPLEX128,
    PY_COMPLEX,
    PY_FLOAT,
    PY_INT,
    Scalar,
    as_scalar,
    convert,
    kind_of,
    number,
    python_int,
)
from docc._trace.values import Container

PURE |= {
    abs,
    all,
    any,
    bool,
    complex,
    divmod,
    float,
    int,
    len,
    max,
    min,
    pow,
    range,
    round,
    sorted,
    str,
    sum,
    ord,
    chr,
}


@lowers(range)
@takes_unions
def range_(first: Any, second: Any = None, step: Any = 1, /) -> sequences.Range:
    start, stop, stride = map(
        arguments.as_index, (0, first, step) if second is None else (first, second, step)
    )
    state.require(stride.ne(0), ValueError, "range() arg 3 must not be zero")
    if stride.constant != 1:
        state.require(~_core.op("sub_overflows", stop, start), OverflowError, "the range is too long")
    return sequences.Range(start, stop, stride)


def _own_length(value: Any) -> Any:
    """What the user's `__len__` gives, or None if there is none."""
    if (method := objects.special(value, "len")) is None:
        return None
    length = arguments.as_index(state.active().call(method))
    state.require(length >= 0, ValueError, "__len__() should return >= 0")
    return python_int(length)


def _length_of_input(value: Input) -> Any:
    """A `__len__` may read arrays that have been written. Only one that is not compiled runs beforehand."""
    saved = state.active().save()
    try:
        if (length := _own_length(value)) is not None:
            return length
    except UnsupportedError:
        state.active().restore(saved)
    return active_inputs().follow(value, Step.CALL, len, "length", exact=True)


@lowers(len)
@takes_unions
def len_(value: Any, /) -> Any:
    if isinstance(value, values.Union):
        return control.switch(value.tag, value.alternatives, len_)
    if isinstance(value, Tensor) and value.ndim:
        return python_int(value.shape[0])
    if isinstance(value, Flat | sequences.Range | sequences.ArrayList | containers.RuntimeContainer):
        return python_int(value.length)
    if isinstance(value, sequences.DictView):
        return len_(value.mapping)
    if isinstance(value, text.Deferred):
        return host.typed(len, (value,), results.Number(PY_INT))
    if isinstance(value, Input) and hasattr(value.example, "__len__"):
        return _length_of_input(value)
    if (length := _own_length(value)) is not None:
        return length
    if isinstance(value, tuple | Container):
        return len(value if isinstance(value, tuple) else value.content)
    state.fail(TypeError, f"{values.describe(value)} has no len()")


@lowers(tuple)
@takes_unions
def tuple_(iterable: Any = (), /) -> tuple[Any, ...]:
    return tuple(sequences.known_items(iterable, active_inputs()))


@lowers(list)
@takes_unions
def list_(iterable: Any = (), /) -> Any:
    return containers.new_list(list, lambda: iterable)


@lowers(dict)
@takes_unions
def dict_(source: Any = (), /, **named: Any) -> Any:
    if isinstance(source, packing.Computed) and not named:
        return text.Deferred(dict, source)
    if isinstance(source, containers.RuntimeDict):
        made = source.copy()
        made.update(**named)
        return made
    if type(source) is Input and type(source.example) is dict:
        source = Container(active_inputs().mapping(source))
    if isinstance(source, Container) and isinstance(source.content, dict):
        source = tuple(source.content.items())
    if named:
        source = (*sequences.known_items(source, active_inputs()), *named.items())
    return containers.new_dict(dict, lambda: source)


@lowers(sorted)
@inlined
def sorted_(iterable: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    items = list(iterable)
    items.sort(key=key, reverse=reverse)
    return items


for _collection in (collections.Counter, set):
    lowers(_collection)(lambda iterable=(), /, kind=_collection: text.Deferred(kind, list_(iterable)))

lowers(slice)(takes_unions(lambda first, /, *others: slice(first, *others)))
lowers(bool)(takes_unions(lambda value, /: operators.as_bool(operators.truth(value))))
lowers(float)(takes_unions(lambda value, /: number(PY_FLOAT, numbers.to_float(value))))
lowers(int)(lambda value, /: numbers.to_int(value))
lowers(operator.index)(lambda value, /: python_int(arguments.as_index(value)))
lowers(abs, operator.abs)(takes_unions(lambda value, /: operators.unary(abs, np.absolute, value)))
lowers(divmod)(
    lambda a, b, /: tuple(
        operators.binary(kind, *values.evaluated((a, b))) for kind in (ast.FloorDiv, ast.Mod)
    )
)
for _function in (str, repr, format):
    lowers(_function)(takes_unions(functools.partial(text.deferred, _function)))
for _kind, (_function, _) in operators.BINARY.items():
    lowers(_function)(takes_unions(functools.partial(operators.binary, _kind)))
for _function, _ufunc in operators.UNARY.values():
    lowers(_function)(takes_unions(functools.partial(operators.unary, _function, _ufunc)))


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
    cell = state.cell(value.kind.ir_type)
    packing.host_call(lambda given: [round(*given)], (value, ndigits), [cell])
    return Scalar(value.kind, cell.load()).fixed()


def _python_type(value: Any) -> type:
    if isinstance(value, Input):
        return type(value.example)
    if isinstance(value, values.Instance):
        return value.kind
    if isinstance(value, sequences.ArrayList):
        return list
    if isinstance(value, values.Dynamic) and not isinstance(value, Container):
        raise UnsupportedError(f"The type of {value.description} cannot be tested.", "Test it outside.")
    kind = kind_of(value)
    return (
        kind.python_type
        if kind
        else np.ndarray
        if isinstance(value, Tensor)
        else type(value.content if isinstance(value, Container) else value)
    )


lowers(type)(lambda value, /: _python_type(value))
lowers(isinstance)(
    lambda value, kinds, /: issubclass(_python_type(value), arguments.constant_of(kinds, "type"))
)


def _is_defined(value: Any, name: str) -> bool:
    """Whether the attribute is there, without running a property."""
    if isinstance(value, values.Instance):
        return instances.has_attribute(value, name)
    varies = type(value) is Input or isinstance(value, type | types.ModuleType)
    if not varies and not isinstance(value, tuple) and values.is_constant(value):
        return hasattr(value, name)
    member = objects.Lookup(name)(_python_type(value))
    if member is not MISSING and not (varies and isinstance(member, types.MemberDescriptorType)):
        return True
    if isinstance(value, packing.Held) and not isinstance(value, containers.RuntimeContainer):
        return name in getattr(value.example, "__dict__", ())
    return varies and active_inputs().follow(value, Step.ATTRIBUTE, name, name) is not MISSING


def _optional_attribute(value: Any, name: str) -> Any:
    try:
        return members.attribute(value, name, active_inputs())
    except state.Unreachable:
        raise UnsupportedError(
            f"The property '{name}' raises an exception, which compiled code cannot catch.",
            "Test for the attribute that it reads.",
        ) from None


@lowers(getattr)
def getattr_(value: Any, name: Any, /, *default: Any) -> Any:
    name = arguments.constant_of(name, "name")
    if not default:
        return members.attribute(value, name, active_inputs())
    return _optional_attribute(value, name) if _is_defined(value, name) else default[0]


@lowers(hasattr)
def hasattr_(value: Any, name: Any, /) -> bool:
    name = arguments.constant_of(name, "name")
    kind = objects.class_of(value)
    if kind and not library.owns(kind) and isinstance(objects.Lookup(name)(kind), property):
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


@primitive
@takes_unions
def _better(kind: type[ast.AST], candidate: Any, best: Any) -> Any:
    """`candidate if candidate < best else best`, or with `>`."""
    candidate, best = values.evaluated((candidate, best))
    return control.branch(
        operators.truth(operators.binary(kind, candidate, best)), lambda: candidate, lambda: best
    )


@inlined
def _extreme(kind: Any, items: Any, key: Any) -> Any:
    best = best_key = None
    for item in items:
        item_key = item if key is None else key(item)
        if best is None or (item_key < best_key if kind is ast.Lt else item_key > best_key):
            best, best_key = item, item_key
    return best


@inlined
def _extreme_of_array(kind: Any, array: Any) -> Any:
    if len(array) == 0:
        raise ValueError("the sequence is empty")
    best = array[0]
    for item in array:
        best = _better(kind, item, best)
    return best


def _extremum(kind: type[ast.AST]) -> Callable[..., Any]:
    def lowering(first: Any, /, *others: Any, key: Any = None, default: Any = values.UNBOUND) -> Any:
        if others and key is None:
            return functools.reduce(lambda best, candidate: _better(kind, candidate, best), others, first)
        if isinstance(first, Tensor) and first.ndim == 1 and key is None and default is values.UNBOUND:
            return _extreme_of_array(kind, first)

        def found(best: Any) -> Any:
            if best is None and default is values.UNBOUND:
                state.fail(ValueError, "the sequence is empty")
            return default if best is None else best

        return control.each_type(found, _extreme(kind, (first, *others) if others else first, key))

    return takes_unions(lowering)


lowers(min)(_extremum(ast.Lt))
lowers(max)(_extremum(ast.Gt))


@lowers(sum)
@takes_unions
@inlined
def sum_(iterable: Any, /, start: Any = 0) -> Any:
    total = start
    for item in iterable:
        total = total + item
    return total


@lowers(functools.reduce)
@inlined
def reduce_(function: Any, iterable: Any, /, *initial: Any) -> Any:
    if len(initial) > 1:
        raise TypeError("reduce expected at most 3 arguments")
    total = initial
    for item in iterable:
        total = (function(total[0], item),) if total else (item,)
    if not total:
        raise TypeError("reduce() of empty iterable with no initial value")
    return total[0]


@lowers(any)
@inlined
def any_(iterable: Any, /) -> bool:
    for item in iterable:  # noqa: SIM110
        if item:
            return True
    return False


@lowers(all)
@inlined
def all_(iterable: Any, /) -> bool:
    for item in iterable:  # noqa: SIM110
        if not item:
            return False
    return True
