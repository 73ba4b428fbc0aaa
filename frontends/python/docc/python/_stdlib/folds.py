"""The built-ins that fold an iterable into one value."""

import ast
import functools
import math
import sys
from collections.abc import Callable
from typing import Any

from docc._staging.trace import control, state, values
from docc._staging.trace.array import Tensor
from docc._staging.trace.scalar import PY_INT
from docc.python._frames import references
from docc.python._interp import operators
from docc.python._numpy.registry import inlined, lowers, primitive, takes_unions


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


def _has_only_integers(items: Any) -> bool:
    """Whether this is a set whose sum and extremes are the same in any order."""
    if getattr(items, "kind", None) is not set:
        return False
    kinds = items.family.form("key").kinds()
    return kinds is not None and set(kinds) <= {PY_INT}


def _extremum(kind: type[ast.AST]) -> Callable[..., Any]:
    def lowering(first: Any, /, *others: Any, key: Any = None, default: Any = values.UNBOUND) -> Any:
        if others and key is None:
            return functools.reduce(lambda best, candidate: _better(kind, candidate, best), others, first)
        if isinstance(first, Tensor) and first.ndim == 1 and key is None and default is values.UNBOUND:
            return _extreme_of_array(kind, first)

        if key is None and _has_only_integers(first):
            first = references.in_any_order(first)

        def found(best: Any) -> Any:
            if best is None and default is values.UNBOUND:
                state.fail(ValueError, "the sequence is empty")
            return default if best is None else best

        return control.each_type(found, _extreme(kind, (first, *others) if others else first, key))

    return takes_unions(lowering)


lowers(min)(_extremum(ast.Lt))


lowers(max)(_extremum(ast.Gt))


@inlined
def plain_sum(iterable: Any, /, start: Any = 0) -> Any:
    total = start
    for item in iterable:
        total = total + item
    return total


@inlined
def compensated_sum(iterable: Any, /, start: Any = 0) -> Any:
    """Keeps what rounding loses, by Neumaier's method, for as long as Python's own floats are added."""
    total, lost = start, 0.0
    for item in iterable:
        if type(item) is float and type(total) is float and type(start) is not bool:
            rounded = total + item
            lost += (total - rounded) + item if abs(total) >= abs(item) else (item - rounded) + total
            total = rounded
        elif lost and type(item) is not int and type(item) is not bool:
            total, lost = (total + lost if math.isfinite(lost) else total) + item, 0.0
        else:
            total = total + item
    return total + lost if lost and math.isfinite(lost) else total


@lowers(sum)
@takes_unions
def sum_(iterable: Any, /, start: Any = 0) -> Any:
    if _has_only_integers(iterable) and type(start) is int:
        iterable = references.in_any_order(iterable)
    return (compensated_sum if sys.version_info >= (3, 12) else plain_sum)(iterable, start)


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
