"""Tells the types of values apart, and picks one of several numbers without storing any."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from docc import _core
from docc._core import Expr
from docc._staging.trace import state, values
from docc._staging.trace.array import Array
from docc._staging.trace.scalar import Kind, Scalar, as_scalar, kind_of, number
from docc._staging.trace.values import EXCLUDED, Union

_MAX_NESTED_SELECTS = 16


def same_constant(a: Any, b: Any) -> bool:
    if a is b:
        return True
    if type(a) is not type(b):
        return False
    if kind_of(a) is not None and not isinstance(a, Scalar):
        return bool(a == b) and repr(a) == repr(b)  # Tells the zeros apart, and any two NaNs.
    return isinstance(a, str | range | np.dtype) and bool(a == b)


def known_value(value: Any) -> Any:
    """The constant that a number is, or None."""
    return value.known if isinstance(value, Scalar) else value


def type_key(value: Any) -> Hashable:
    """Values with one key share one alternative."""
    if (kind := kind_of(value)) is not None:
        return (kind.dtype.str, kind.weak)
    if isinstance(value, Array):
        return (value.dtype.str, value.full_order(), value.writable)
    if (found := values.phi_structure(value)) is not None:
        return found.key
    return (type(value), value) if isinstance(value, str | range | np.dtype) else id(value)


def fits(constant: Any, kind: Kind) -> bool:
    """Whether the storage of `kind` holds the constant exactly."""
    if isinstance(constant, complex | np.complexfloating) and kind.dtype.kind != "c":
        return False
    real = complex(constant).real
    if kind.dtype.kind in "iu":
        limits = np.iinfo(kind.dtype)
        return np.dtype(type(constant)).kind in "biu" and bool(limits.min <= constant <= limits.max)
    small = abs(real) < 1000 or math.isinf(real) or kind.dtype.itemsize >= 8
    exact = constant.item() if isinstance(constant, np.generic) else constant
    return kind.dtype.kind != "b" and small and bool(kind.dtype.type(constant).item() == exact)


def _picked(tag: Expr, options: Sequence[tuple[int, Expr]]) -> Expr:
    """The options are in the order of their numbers. Many are bisected, to keep the expression shallow."""
    if len(options) > _MAX_NESTED_SELECTS:
        middle = len(options) // 2
        halves = (_picked(tag, half) for half in (options[:middle], options[middle:]))
        return state.select(tag < options[middle][0], *halves)
    result = options[-1][1]
    for k, option in options[:-1]:
        result = state.select(tag.eq(k), option, result)
    return result


def retag(tag: Expr, mapping: Sequence[tuple[int, int]]) -> Expr:
    """Translates a tag that is known to be one of the first numbers of the pairs."""
    if len(mapping) > 1 and all(old == new for old, new in mapping):
        return tag
    return _picked(tag, [(old, state.index(new)) for old, new in mapping])


def _carried(option: Any, host: Scalar) -> tuple[Expr, ...] | None:
    """One set of expressions like the host's that holds the option, whichever type it has."""
    found = []
    for each in values.alternatives(option):
        parts = as_scalar(each).carrier
        if not isinstance(each, Scalar) and fits(each, host.kind) and len(parts) == len(host.carrier):
            parts = tuple(_core.cast(host.kind.ir_type, part) for part in parts)
        found.append(parts)
    alike = [part.type for part in found[0]] == [host.kind.ir_type] * len(host.carrier)
    same = all(len(x) == len(found[0]) and all(map(Expr.same, x, found[0])) for x in found)
    return found[0] if alike and same else None


def choose(tag: Expr, options: Sequence[Any]) -> Any:
    """`options[tag]`, for numbers and Unions of numbers."""
    # A Union keeps its own order, so that its tag passes through unchanged.
    widest = max(options, key=lambda option: len(values.alternatives(option)))
    groups: dict[Hashable, list[tuple[int, Any]]] = {
        type_key(each): [] for each in values.alternatives(widest)
    }
    for k, option in enumerate(options):
        for each in values.alternatives(option):
            groups.setdefault(type_key(each), []).append((k, each))
    hosts = [each for members in groups.values() for _, each in members if known_value(each) is None]
    carried = [_carried(option, hosts[0]) for option in options] if hosts and len(groups) > 1 else [None]
    shared = None if None in carried else _picked_parts(tag, [(k, x) for k, x in enumerate(carried) if x])
    found = [_of_one_kind(tag, members, shared) for members in groups.values()]
    if len(found) == 1:
        return found[0]

    def tag_of(option: Any) -> Expr:
        union = option if isinstance(option, Union) else Union(state.index(0), [option])
        pairs = enumerate(union.alternatives)
        return retag(union.tag, [(k, list(groups).index(type_key(x))) for k, x in pairs if x is not EXCLUDED])

    return Union(_picked(tag, list(enumerate(map(tag_of, options)))), found)


def _picked_parts(tag: Expr, options: Sequence[tuple[int, Sequence[Expr]]]) -> list[Expr]:
    return [_picked(tag, [(k, parts[p]) for k, parts in options]) for p in range(len(options[0][1]))]


def _of_one_kind(tag: Expr, members: Sequence[tuple[int, Any]], shared: Sequence[Expr] | None) -> Any:
    known = known_value(members[0][1])
    if not all(same_constant(known, known_value(each)) for _, each in members):
        known = None
    if known is not None and shared is None:
        return known
    scalars = [(k, as_scalar(each)) for k, each in members]
    kind, counts = scalars[0][1].kind, all(each.is_counter for _, each in scalars)
    if shared is not None and (known is not None or shared[0].type == kind.ir_type):
        return Scalar(kind, *shared, known=known, counts=counts)
    result = number(kind, *_picked_parts(tag, [(k, each.parts) for k, each in scalars]))
    if isinstance(result, Scalar):
        result.counts = counts
    return result
