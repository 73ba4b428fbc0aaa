"""Makes arrays of lists of numbers, of tuples of them, and of such lists."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from docc._core import Expr
from docc._staging.ops import maps, views
from docc._staging.trace import control, state
from docc._staging.trace.array import ZERO, Array, allocate
from docc._staging.trace.scalar import FLOAT64, DType, Kind, as_scalar
from docc.python._frames.sequences import Counted
from docc.python._heap.forms import Arrays, Form, Link, Parts
from docc.python._host import effects
from docc.python._numpy import arguments

_RAGGED = "setting an array element with a sequence. The requested array has an inhomogeneous shape."
_MAX_RANK = 4


def _leaves(form: Form, depth: int) -> tuple[list[Kind], int] | None:
    """The kinds of the numbers, and how many levels of sequences lie around them; if all are that deep."""
    if (kinds := form.kinds()) is not None:
        return kinds, 0
    case = form.only()
    if isinstance(case, Arrays):
        return [Kind(case.dtype)], len(case.order)
    is_row = isinstance(case, Link) and case.family.key in (list, tuple)
    inner = [form.links()[0].form("item")] if is_row else case.forms if isinstance(case, Parts) else None
    found = [_leaves(each, depth + 1) for each in inner or () if depth < _MAX_RANK]
    if not found or None in found or len({each[1] for each in found if each}) > 1:
        return None
    return [kind for each in found if each for kind in each[0]], 1 + found[0][1]  # type: ignore[index]


def _shape(value: Any, rank: int) -> list[Expr]:
    """That of its first items. The path ends if an inner list is empty, where NumPy's rank would be less."""
    if not rank:
        return []
    if isinstance(value, Array):
        return list(value.shape)
    if isinstance(value, tuple):
        return [state.index(len(value)), *_shape(value[0], rank - 1)]
    length = value.length
    effects.require_or_start_over(length > 0, "An array of empty lists is not compiled.")
    return [length, *_shape(value.read(ZERO), rank - 1)]


def _copy(target: Array, value: Any) -> None:
    if isinstance(value, Array):
        state.require(maps.same_shape(target.shape, value.shape), ValueError, _RAGGED)
        maps.assign(target, value)
        return
    if not target.ndim:
        target.store([], arguments.to_element(value, target.dtype))
        return
    is_tuple = isinstance(value, tuple)
    state.require(target.shape[0].eq(len(value) if is_tuple else value.length), ValueError, _RAGGED)
    if is_tuple:
        for k, part in enumerate(value):
            _copy(views.take(target, 0, state.index(k)), part)
        return
    items: Counted = value.counted()
    with state.loop(0, target.shape[0]) as at:
        _copy(views.take(target, 0, at), items.at(at))


def _filled(source: Any, dtype: DType, rank: int) -> Array:
    made = allocate(dtype, [source.length, *(_shape(source.read(ZERO), rank) if rank else [])])
    _copy(made, source)
    return made


def _has_dtype(source: Any, dtype: DType, rank: int) -> Expr:
    """Whether some number has this dtype."""
    found = state.cell("bool", "found", False)

    def visit(value: Any, levels: int) -> None:
        if not levels or isinstance(value, Array):
            test = control.each_type(lambda one: arguments.dtype_of(one) == dtype, value)
            state.builder().store(found, (), as_scalar(test).real, "or")
        elif isinstance(value, tuple):
            for part in value:
                visit(part, levels - 1)
        else:
            items = value.counted()
            with state.loop(0, items.end) as k:
                visit(items.at(k), levels - 1)

    visit(source, rank + 1)
    return state.let(found.load(), "found")


def as_array(source: Any, dtype: DType | None, *, is_filled: bool = False) -> Any:
    """An Array, or a Union of them: the rank and the dtype depend on the items that the list has.

    With `is_filled`, an empty list that would have another of either makes the call start over in Python.
    """
    found = _leaves(source.family.form("item"), 0)
    if found is None:
        return source.refuse("Making an array of these items")
    kinds, rank = found
    dtypes: Sequence[DType] = sorted({kind.dtype for kind in kinds})
    if dtype is None and dtypes and (len(dtypes) > 2 or np.result_type(*dtypes) != dtypes[-1]):
        source.refuse("Making an array of items of so many types")

    def with_items() -> Any:
        if dtype is not None or len(dtypes) < 2:
            return _filled(source, dtype or (dtypes[0] if dtypes else FLOAT64), rank)
        narrow, wide = dtypes
        return control.branch(
            _has_dtype(source, wide, rank),
            lambda: _filled(source, wide, rank),
            lambda: _filled(source, narrow, rank),
        )

    if not rank and (dtype is not None or list(dtypes) in ([], [FLOAT64])):
        return with_items()
    if is_filled:
        effects.require_or_start_over(source.length > 0, "This use of an empty list is not compiled.")
        return with_items()
    return control.branch(source.length > 0, with_items, lambda: allocate(dtype or FLOAT64, [ZERO]))
