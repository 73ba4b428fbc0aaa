"""Functions that read or update the elements that indices or conditions name."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from docc import _core
from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.ops import arithmetic, gather, maps, views
from docc._staging.ops.gather import Places
from docc._staging.trace import state
from docc._staging.trace.array import ONE, Array, Position, Tensor
from docc._staging.trace.scalar import BOOL, Scalar, as_scalar, convert, kind_of
from docc.python._numpy import (
    advanced_indexing,
    arguments,
    indexing,
    locating,
    outputs,
    shape_arguments,
    ufuncs,
)
from docc.python._numpy.registry import UFUNC_METHODS, lowers


def with_axis(a: Any, axis: Any) -> tuple[Array, int]:
    """The array, flattened if there is no axis, and the axis counted from the start."""
    array = arguments.as_array(a)
    if axis is None or not array.ndim:
        array = views.flattened(array)
    return array, 0 if axis is None else shape_arguments.as_axis(axis, array.ndim)


@lowers(np.take, method="take")
def take(a: Any, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Any:
    array, axis = with_axis(a, axis)
    given, extent = indexing.as_indices(indices).materialize(), array.shape[axis]
    if given.dtype.kind not in "biu" or mode not in ("raise", "wrap", "clip"):
        raise UnsupportedError("np.take needs integer indices and a named mode.", "Convert the indices.")
    if isinstance(out, Tensor) and out.dtype != array.dtype:
        raise UnsupportedError("np.take is not compiled for an `out` of another dtype.", "Assign the result.")
    size = state.product([*array.shape[:axis], *given.shape, *array.shape[axis + 1 :]])
    state.require((extent > 0) | size.eq(0), IndexError, "cannot do a non-empty take from an empty axes.")
    if mode == "raise":
        gather.require_in_bounds(given, extent, axis, unless=state.product(array.shape[:axis]).eq(0))

    def locate(position: Position) -> list[Expr]:
        if mode == "raise":
            return [gather.subscript(given.element(position), extent)]
        at, length = _core.cast("i64", given.element(position).real), _core.cast("i64", extent)
        inside = at % length if mode == "wrap" else state.minimum(state.maximum(at, 0), length - 1)
        return [state.let(_core.cast("index", inside), "at")]

    places = Places(array, range(axis, axis + 1), given.shape, locate, [given.storage])
    return outputs.deliver(places.read(range(len(places.shape))), out)


@lowers(np.compress)
def compress(condition: Any, a: Any, axis: Any = None, out: Any = None) -> Any:
    mask = arguments.as_tensor(condition)
    if mask.ndim != 1:
        state.fail(ValueError, "condition must be a 1-d array")
    return take(a, locating.flatnonzero(mask), axis, out)


@lowers(method="compress")
def compress_method(a: Any, condition: Any, axis: Any = None, out: Any = None) -> Any:
    return compress(condition, a, axis, out)


@lowers(np.extract)
def extract(condition: Any, arr: Any) -> Any:
    return take(arr, locating.flatnonzero(condition))


def _places_along(arr: Any, indices: Any, axis: Any, *, writing: bool) -> Places:
    if not isinstance(arr, Tensor) or not isinstance(indices, Tensor):
        raise UnsupportedError("Indexing along an axis needs two arrays.", "Convert them with np.asarray.")
    if axis is None and indices.ndim != 1:
        state.fail(ValueError, "when axis=None, `indices` must have a single dimension.")
    array = views.flattened(arr.materialize()) if axis is None else arr.materialize()
    axis = 0 if axis is None else shape_arguments.as_axis(axis, array.ndim)
    if indices.dtype.kind not in "iu":
        state.fail(IndexError, "`indices` must be an integer array")
    if indices.ndim != array.ndim:
        state.fail(ValueError, "`indices` and `arr` must have the same number of dimensions")
    given = (gather.apart(indices, array) if writing else indices).materialize()

    def replaced(parts: Sequence[Expr], new: Expr) -> tuple[Expr, ...]:
        return (*parts[:axis], new, *parts[axis + 1 :])

    extent = array.shape[axis]
    shape = advanced_indexing.common_shape([replaced(array.shape, ONE), given.shape])
    gather.require_in_bounds(given, extent, axis, unless=state.product(shape).eq(0))
    spread = maps.broadcast_to(given, shape)
    return Places(
        maps.broadcast_to(array, replaced(shape, extent)).materialize(),
        range(array.ndim),
        shape,
        lambda position: replaced(position, gather.subscript(spread.element(position), extent)),
        [given.storage],
    )


@lowers(np.take_along_axis)
def take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Tensor:
    places = _places_along(arr, indices, axis, writing=False)
    return places.read(indices.full_order())


@lowers(np.put_along_axis)
def put_along_axis(arr: Any, indices: Any, values: Any, axis: Any) -> None:
    if axis is None:
        raise UnsupportedError("np.put_along_axis is not compiled for axis=None.", "Name the axis.")
    maps.require_writable(arguments.as_array(arr))
    places = _places_along(arr, indices, axis, writing=True)
    places.write(advanced_indexing.fitted(advanced_indexing.as_source(values, arr.dtype), places.shape))


def ufunc_at(ufunc: np.ufunc, a: Any, indices: Any, b: Any = None, /) -> None:
    """Unlike `a[indices] += b`, updates an element each time that it is named."""
    if ufunc.nout != 1 or ufunc.signature is not None:
        raise UnsupportedError(f"np.{ufunc.__name__}.at is not compiled.", "Write it as a loop.")
    if not isinstance(a, Tensor):
        state.fail(TypeError, "first operand must be array")
    if (b is None) != (ufunc.nin == 1):
        state.fail(ValueError, f"{ufunc.__name__}.at needs {ufunc.nin} operands")
    array = a.materialize()
    maps.require_writable(array)
    operands = [] if b is None else [arguments.as_tensor(b)]

    def updated(*elements: Scalar) -> Scalar:
        return convert(ufuncs.call(ufunc, *elements), array.dtype)

    updated(*(convert(1, each.dtype) for each in (array, *operands)))  # Dtypes can be wrong with no index.
    key = indexing.resolve(array, indices)
    if key.pickers:
        places = advanced_indexing.places(key, writing=True)
    else:
        places = Places(key.view, range(0), (), lambda _: ())
    if any(each.ndim > len(places.shape) for each in operands):
        state.fail(ValueError, "array is not broadcastable to correct shape")
    operands = [places.independent(advanced_indexing.fitted(each, places.shape)) for each in operands]
    state.flush()
    with places.visit() as position:
        place, given = places.place(position), [each.element(position).fixed() for each in operands]
        places.array.store(place, updated(places.array.element(place), *given))


UFUNC_METHODS["at"] = ufunc_at


@lowers(np.select)
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Tensor:
    tests, options = arguments.items(condlist), arguments.items(choicelist)
    if tests is None or options is None:
        raise UnsupportedError("np.select is compiled for lists and tuples.", "Pass the cases in lists.")
    if len(tests) != len(options) or not tests:
        state.fail(
            ValueError, "the lists of cases and conditions must have the same length, and not be empty"
        )
    choices = [each if kind_of(each) else arguments.as_tensor(each) for each in (*options, default)]
    masks, dtype = [arguments.as_tensor(each) for each in tests], arguments.promoted(*choices)
    for k, mask in enumerate(masks):
        if mask.dtype != BOOL:
            state.fail(TypeError, f"invalid entry {k} in condlist: should be boolean ndarray")
    operands = [each if isinstance(each, Tensor) else as_scalar(each) for each in choices]
    for each in operands[:-1]:
        if not np.can_cast(each.dtype, dtype, "same_kind"):
            state.fail(TypeError, f"Cannot cast from {each.dtype!r} to {dtype!r} by the rule 'same_kind'")

    def first_match(*elements: Scalar) -> Scalar:
        *cases, result = (convert(each, dtype) for each in elements[len(masks) :])
        for test, case in reversed(list(zip(elements, cases, strict=False))):
            result = arithmetic.pick(test.real, case, result)
        return result

    return views.in_c_order(maps.elementwise(first_match, dtype, *masks, *operands))
