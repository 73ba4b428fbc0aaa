"""`array[key]`, read and written."""

from typing import Any

from docc._staging.ops import maps, views
from docc._staging.trace import state, values
from docc._staging.trace.array import ONE, Array, Tensor
from docc._staging.trace.scalar import BOOL, INT64, kind_of
from docc.python._numpy import advanced_indexing, arguments
from docc.python._numpy.advanced_indexing import Key, Picker

_BAD_INDEX = "only integers, slices, ellipsis, numpy.newaxis and integer or boolean arrays are valid indices"


def as_indices(value: Any) -> Tensor:
    """`np.asarray(value)`, but an empty list holds integers."""
    tensor = arguments.as_tensor(value)
    is_empty_list = not isinstance(value, Tensor) and tensor.size.constant == 0
    return maps.as_dtype(tensor, INT64) if is_empty_list else tensor


def _part(part: Any) -> Any:
    """One of None, an ellipsis, a slice, an integer, and a Tensor of integers or bools."""
    if part is None or part is Ellipsis or isinstance(part, slice):
        return part
    if isinstance(part, str):
        state.fail(IndexError, _BAD_INDEX)
    kind = kind_of(part)
    if kind is not None and kind.dtype.kind in "iu":
        return part
    tensor = as_indices(part)
    if tensor.dtype.kind not in "biu":
        state.fail(IndexError, _BAD_INDEX)
    return tensor


def _parts(key: Any) -> tuple[Any, ...]:
    return tuple(map(_part, key if isinstance(key, tuple) else (key,)))


def _is_mask(part: Any) -> bool:
    return isinstance(part, Tensor) and part.dtype == BOOL


def _width(part: Any) -> int:
    """How many axes a part other than an ellipsis applies to."""
    return 0 if part is None or part is Ellipsis else part.ndim if _is_mask(part) else 1


def sliced(array: Array, axis: int, part: slice) -> Array:
    start, stop, step = (
        None if x is None else arguments.as_index(x) for x in (part.start, part.stop, part.step)
    )
    step = ONE if step is None else step
    return views.narrow(array, axis, *views.slice_bounds(start, stop, step, array.shape[axis]), step)


def _apply(array: Array, parts: tuple[Any, ...]) -> Key:
    used = sum(map(_width, parts))
    if sum(part is Ellipsis for part in parts) > 1:
        state.fail(IndexError, "an index can only have a single ellipsis ('...')")
    if used > array.ndim:
        state.fail(
            IndexError,
            f"too many indices for array: array is {array.ndim}-dimensional, but {used} were indexed",
        )
    view, axis, original = array.view(array.shape, array.steps), 0, 0
    pickers: list[Picker] = []
    for part in parts:
        if part is None:
            view, axis = views.insert_axis(view, axis), axis + 1
        elif part is Ellipsis:
            axis, original = axis + array.ndim - used, original + array.ndim - used
        elif isinstance(part, slice):
            view, axis = sliced(view, axis, part), axis + 1
        elif isinstance(part, Tensor) and part.ndim:
            pickers.append(Picker(part, axis, original))
            view = advanced_indexing.fit_mask(view, pickers[-1]) if _is_mask(part) else view
            axis += _width(part)
        elif _is_mask(part):  # A single bool is a mask over a new axis.
            pickers.append(Picker(views.insert_axis(part.materialize(), 0), axis, original))
            view, axis = views.insert_axis(view, axis), axis + 1
        else:
            at = views.checked_subscript(arguments.as_index(part), view.shape[axis], original)
            view = views.take(view, axis, at)
        original += _width(part)
    # Picked axes stay in place if no other part separates the arrays and integers. Else they come first.
    picking = [k for k, part in enumerate(parts) if isinstance(part, Tensor) or kind_of(part)]
    together = pickers and picking[-1] - picking[0] < len(picking)
    return Key(view, pickers, pickers[0].axis if together else 0)


def resolve(array: Array, key: Any) -> Key:
    return _apply(array, _parts(key))


def _names_element(view: Array, parts: tuple[Any, ...]) -> bool:
    return not view.ndim and not any(part is Ellipsis for part in parts)


def get(tensor: Tensor, key: Any) -> Any:
    parts = _parts(key)
    applied = _apply(tensor.materialize(), parts)
    if applied.pickers:
        return advanced_indexing.get(applied)
    view = applied.view
    if _names_element(view, parts):
        return arguments.unwrap(view)
    # A 0-d array picks like an integer, but gives a copy like any other array.
    return views.copy(view, view.full_order()) if any(isinstance(part, Tensor) for part in parts) else view


def put(tensor: Tensor, key: Any, value: Any) -> None:
    """`value` may be a Union of numbers."""
    array, parts = tensor.materialize(), _parts(key)
    maps.require_writable(array)
    applied = _apply(array, parts)
    view = applied.view
    if applied.pickers:
        source = advanced_indexing.as_source(value, array.dtype)
        if len(parts) == 1 and _is_mask(parts[0]) and parts[0].ndim == array.ndim:
            advanced_indexing.put_by_whole_mask(applied, source)
        else:
            advanced_indexing.put(applied, source)
        return
    if kind_of(value) is not None or isinstance(value, values.Union):
        maps.assign(view, arguments.to_element(value, array.dtype))
        return
    source = value if isinstance(value, Tensor) else arguments.as_tensor(value, array.dtype)
    if source.ndim and _names_element(view, parts):
        state.fail(ValueError, "setting an array element with a sequence.")
    if not views.is_same(source, view):
        maps.assign(view, source)
