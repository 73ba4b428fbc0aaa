"""`list.sort`. Compiled code turns each key into a few words, and the runtime sorts by those."""

from typing import Any

from docc import _core
from docc._core import Expr
from docc._staging.trace import control, state, values
from docc._staging.trace.scalar import PY_FLOAT, PY_INT, Kind, Scalar, as_scalar, kind_of
from docc.python._frames import references
from docc.python._heap import memory
from docc.python._interp import objects
from docc.python._numpy.registry import inlined, primitive, takes_unions

_MAX_WORDS = 16


def _as_float(number: Any) -> Scalar:
    scalar = as_scalar(number)
    real = state.let(_core.cast("f64", scalar.real), "key")
    if scalar.dtype.kind == "f":
        # With a NaN there is no order, and the result depends on each step of CPython's algorithm.
        memory.require_or_start_over(real.eq(real), "Sorting NaN is not compiled.")
    else:
        memory.require_or_start_over(
            _core.op("abs", real) < 2**53, "Sorting huge ints among floats is not compiled."
        )
    return Scalar(PY_FLOAT, real)


@primitive
@takes_unions
def _words(key: Any) -> tuple[Scalar, ...]:
    """Ints and floats that sort as the key does."""
    if isinstance(key, tuple) and key and objects.special(key, "lt") is None:
        return tuple(word for part in key for word in _words(part))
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


def sort(items: Any, key: Any, reverse: Expr) -> None:
    kinds = _kinds(items, key)
    if len(kinds) > _MAX_WORDS:
        items.refuse("Sorting by such long keys")
    # An earlier trace may have had ints where this one has floats, so the kinds are part of the origin.
    keys: Any = references.active_heap("Sorting").new(list, references.origin_here(kinds), _keys(items, key))
    floats = sum((kind == PY_FLOAT) << k for k, kind in enumerate(kinds))
    if kinds:
        flag = _core.cast("index", reverse)
        items.call("sort", keys.address, len(kinds), floats, flag, reads=keys.fields())
