"""`list.sort`. Compiled code turns each key into a few words, and the runtime sorts by those."""

from typing import Any

from docc import _core
from docc._core import Expr
from docc._errors import UNKNOWN_NAN
from docc._staging.trace import control, state, values
from docc._staging.trace.scalar import PY_FLOAT, PY_INT, Kind, Scalar, as_scalar, kind_of
from docc.python._frames import references
from docc.python._host import effects, stand_ins
from docc.python._interp import objects, operators
from docc.python._numpy.registry import inlined, primitive, takes_unions

_MAX_WORDS = 16


def _as_float(number: Any) -> Scalar:
    scalar = as_scalar(number)
    real = state.let(_core.cast("f64", scalar.real), "key")
    if scalar.dtype.kind != "f":
        effects.require_or_start_over(
            _core.op("abs", real) < 2**53, "Sorting huge ints among floats is not compiled."
        )
    return Scalar(PY_FLOAT, real)


@primitive
@takes_unions
def _words(key: Any) -> tuple[Scalar, ...]:
    """Ints and floats that sort as the key does."""
    if isinstance(key, tuple) and key and objects.special(key, "lt") is None:
        return tuple(word for part in key for word in _words(part))
    references.prefer_native_string(key)
    if any(type(each) is str or getattr(each, "kind", None) is str for each in values.alternatives(key)):
        raise _HasStringsError
    kinds = {kind_of(each) for each in values.alternatives(key)}
    dtypes = {kind.dtype for kind in kinds if kind is not None}
    # NumPy compares a float32 with a Python number in float32.
    is_mixed = len(kinds) > 1 and any(each.char in "ef" for each in dtypes)
    if None in kinds or is_mixed or any(each.kind == "c" or each.name == "uint64" for each in dtypes):
        raise references.NotOnHeapError(
            f"Sorting by {values.describe(key)} is not compiled.", "Sort by numbers."
        )
    if any(each.kind == "f" for each in dtypes):
        return (Scalar(PY_FLOAT, as_scalar(control.each_type(_as_float, key)).real),)
    whole = control.each_type(lambda one: Scalar(PY_INT, _core.cast("index", as_scalar(one).real)), key)
    return (Scalar(PY_INT, as_scalar(whole).real),)


@inlined
def _keys(items: Any, key: Any) -> Any:
    return (_words(item if key is None else key(item)) for item in items)


def _kinds(items: Any, key: Any) -> tuple[Kind, ...]:
    """Those of a key's words, from a trace that is taken back. There are none if no key is ever computed."""
    trace, kinds = state.active(), list[Kind]()
    saved = trace.save()
    keys = _keys(items, key).take()
    with state.loop(keys.begin, keys.end) as at:
        kinds += (word.kind for word in keys.item(at))
    trace.restore(saved)
    return tuple(kinds)


@primitive
@takes_unions
def _checked(key: Any) -> Any:
    """A key of numbers and strings, with which any stable sort gives the same order."""
    for leaf in stand_ins.leaves(key):
        if kind_of(leaf) is not None:
            continue
        if type(leaf) is not str and getattr(leaf, "kind", None) is not str:
            raise references.NotOnHeapError(
                f"Sorting by {values.describe(leaf)} is not compiled.", "Sort by numbers and strings."
            )
    control.each_type(_require_numbers, key)
    return key


def _require_numbers(key: Any) -> None:
    for leaf in (as_scalar(each) for each in stand_ins.leaves(key) if kind_of(each)):
        effects.require_or_start_over(leaf.real.eq(leaf.real), "Sorting NaN beside strings is not compiled.")


@inlined
def _merge_sort(items: Any, key: Any, reverse: Any) -> None:
    keys = [_checked(item if key is None else key(item)) for item in items]
    order, width = list(range(len(keys))), 1
    while width < len(keys):
        merged = []
        for start in range(0, len(keys), 2 * width):
            left, middle = start, min(start + width, len(keys))
            right, end = middle, min(middle + width, len(keys))
            while left < middle and right < end:
                first, second = keys[order[left]], keys[order[right]]
                takes_second = bool(first < second if reverse else second < first)
                merged.append(order[right] if takes_second else order[left])
                left, right = left + 1 - takes_second, right + takes_second
            merged.extend(order[k] for k in range(left, middle))
            merged.extend(order[k] for k in range(right, end))
        order, width = merged, 2 * width
    items[:] = [items[k] for k in order]


class _HasStringsError(Exception):
    """The keys have no fixed number of words."""


def sort(items: Any, key: Any, reverse: Expr) -> None:
    saved = state.active().save()
    try:
        kinds = _kinds(items, key)
    except _HasStringsError:
        state.active().restore(saved)
        _merge_sort(items, key, operators.as_bool(reverse))
        return
    if len(kinds) > _MAX_WORDS:
        items.refuse("Sorting by such long keys")
    # An earlier trace may have had ints where this one has floats, so the kinds are part of the origin.
    keys: Any = references.active_heap("Sorting").new(list, references.origin_here(kinds), _keys(items, key))
    floats = sum((kind == PY_FLOAT) << k for k, kind in enumerate(kinds))
    if not kinds:
        return
    operands, nans = (keys.address, len(kinds), floats, _core.cast("index", reverse)), _nans(keys)
    if len(kinds) > 1:  # Tuples skip the items that are one object.
        effects.require_or_start_over(nans < 2, UNKNOWN_NAN)
    for name, is_it in (("sort", nans.eq(0)), ("sort_as_host", nans.ne(0))):
        with state.when(is_it):
            items.call(name, *operands, reads=keys.fields())


def _nans(keys: Any) -> Expr:
    count, each = state.cell("index", "nans", 0), keys.counted()
    with state.loop(each.begin, each.end) as at:
        for word in (as_scalar(x) for x in each.item(at) if kind_of(x) == PY_FLOAT):
            state.builder().store(count, (), _core.cast("index", word.real.ne(word.real)), "add")
    return state.let(count.load(), "nans")
