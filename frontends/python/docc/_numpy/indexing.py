"""`array[key]`, read and written."""

from typing import Any

from docc._errors import UnsupportedError
from docc._numpy import arguments
from docc._ops import maps, views
from docc._trace import state, values
from docc._trace.array import ONE, Array, Tensor
from docc._trace.scalar import kind_of

_BAD_INDEX = "only integers, slices, ellipsis, numpy.newaxis and integer or boolean arrays are valid indices"


def _is_basic(part: Any) -> bool:
    if part is None or part is Ellipsis or isinstance(part, slice):
        return True
    kind = kind_of(part)
    if (kind and kind.dtype.kind in "fc") or isinstance(part, str):
        state.fail(IndexError, _BAD_INDEX)
    return kind is not None and kind.dtype.kind != "b"


def _sliced(array: Array, axis: int, part: slice) -> Array:
    start, stop, step = (
        None if x is None else arguments.as_index(x) for x in (part.start, part.stop, part.step)
    )
    step = ONE if step is None else step
    return views.narrow(array, axis, *views.slice_bounds(start, stop, step, array.shape[axis]), step)


def basic_view(array: Array, parts: tuple[Any, ...]) -> Array:
    """The view for integers, slices, None and an ellipsis."""
    used = sum(part is not None and part is not Ellipsis for part in parts)
    if sum(part is Ellipsis for part in parts) > 1:
        state.fail(IndexError, "an index can only have a single ellipsis ('...')")
    if used > array.ndim:
        state.fail(
            IndexError,
            f"too many indices for array: array is {array.ndim}-dimensional, but {used} were indexed",
        )
    view, axis, original = array.view(array.shape, array.steps), 0, 0
    for part in parts:
        if part is None:
            view, axis = views.insert_axis(view, axis), axis + 1
        elif part is Ellipsis:
            axis, original = axis + array.ndim - used, original + array.ndim - used
        elif isinstance(part, slice):
            view, axis, original = _sliced(view, axis, part), axis + 1, original + 1
        else:
            at = views.checked_subscript(arguments.as_index(part), view.shape[axis], original)
            view, original = views.take(view, axis, at), original + 1
    return view


def _parts(key: Any) -> tuple[Any, ...]:
    parts = key if isinstance(key, tuple) else (key,)
    if not all(map(_is_basic, parts)):
        raise UnsupportedError("Masks and index arrays are not supported.", "Write a loop, or use np.where.")
    return parts


def _names_element(view: Array, parts: tuple[Any, ...]) -> bool:
    return not view.ndim and not any(part is Ellipsis for part in parts)


def get(tensor: Tensor, key: Any) -> Any:
    parts = _parts(key)
    view = basic_view(tensor.materialize(), parts)
    return arguments.unwrap(view) if _names_element(view, parts) else view


def put(tensor: Tensor, key: Any, value: Any) -> None:
    """`value` may be a Union of numbers."""
    array, parts = tensor.materialize(), _parts(key)
    maps.require_writable(array)
    view = basic_view(array, parts)
    if kind_of(value) is not None or isinstance(value, values.Union):
        maps.assign(view, arguments.to_element(value, array.dtype))
        return
    source = value if isinstance(value, Tensor) else arguments.as_tensor(value, array.dtype)
    if source.ndim and _names_element(view, parts):
        state.fail(ValueError, "setting an array element with a sequence.")
    if not (isinstance(source, Array) and source.same_view(view) and _same_shape(source, view)):
        maps.assign(view, source)


def _same_shape(a: Array, b: Array) -> bool:
    return all(n.same(m) for n, m in zip(a.shape, b.shape, strict=True))
