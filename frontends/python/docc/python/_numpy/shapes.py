"""Functions that show the same elements in another shape."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.ops import maps, views
from docc._staging.trace import control, state
from docc._staging.trace.array import Array, Tensor
from docc.python._numpy import arguments, shape_arguments
from docc.python._numpy.registry import lowers


def _resolved(array: Array, wanted: Sequence[Expr]) -> list[Expr]:
    """The shape with its -1 filled in."""
    message = "cannot reshape array of shape {} into shape {}"
    unknown = [k for k, n in enumerate(wanted) if state.decide(n < 0).constant is True]
    if len(unknown) > 1:
        state.fail(ValueError, "can only specify one unknown dimension")
    known = [n for k, n in enumerate(wanted) if k not in unknown]
    for n in known:
        maps.require_shapes(n >= 0, message, array.shape, wanted)
    # Factors that both shapes have are cancelled, so that the quotient is as plain as it can be.
    mine, theirs = list(array.shape), []
    for n in known:
        match = next((k for k, m in enumerate(mine) if m.same(n)), None)
        theirs.append(n) if match is None else mine.pop(match)
    rest, divisor = state.product(mine), state.product(theirs)
    if not unknown:
        if not state.speculate(rest.eq(divisor)):
            maps.require_shapes(array.size.eq(state.product(known)), message, array.shape, wanted)
        return known
    maps.require_shapes(state.product(known).ne(0) & (rest % divisor).eq(0), message, array.shape, wanted)
    known.insert(unknown[0], state.let(rest // divisor, "n"))
    return known


def _reversed(array: Array) -> Array:
    return views.transpose(array, range(array.ndim)[::-1])


def _is_fortran(order: Any, array: Array) -> bool:
    return list(shape_arguments.as_order(order, array)) != list(range(array.ndim)) or order in ("F", "f")


@lowers(np.reshape)
def reshape(a: Any, /, shape: Any, order: str = "C") -> Any:
    array = arguments.as_array(a)
    extents = _resolved(array, shape_arguments.as_extents(shape))
    if _is_fortran(order, array):
        return control.each_type(_reversed, views.reshape(_reversed(array), extents[::-1]))
    return views.reshape(array, extents)


@lowers(method="reshape")
def reshape_method(a: Any, /, *shape: Any, order: str = "C") -> Any:
    return reshape(a, shape[0] if len(shape) == 1 else shape, order)


def _reading_order(order: Any, tensor: Tensor) -> Sequence[int]:
    return tensor.full_order() if order in ("K", "k") else shape_arguments.as_order(order, tensor)


def assign_shape(array: Array, shape: Any) -> None:
    """`array.shape = shape`, which every variable that holds this very array sees."""
    if array.input_index is not None or array.may_be_input or array.has_twin:
        raise UnsupportedError(
            "The shape of an array from outside, or from a run-time loop or branch, cannot be assigned.",
            "Use reshape.",
        )
    view = reshape(array, shape)
    if not isinstance(view, Array):
        raise UnsupportedError("Whether this array can take the shape is not known.", "Use reshape.")
    if view.storage not in array.storage.aliases:
        state.fail(AttributeError, "Incompatible shape for in-place modification. Use `.reshape()`.")
    array.become(view)


@lowers(method="flatten")
def flatten(a: Any, order: str = "C") -> Array:
    tensor = arguments.as_tensor(a)
    axes = _reading_order(order, tensor)
    return views.reshape(views.transpose(views.copy(tensor, axes), axes), [tensor.size])


@lowers(np.ravel, method="ravel")
def ravel(a: Any, order: str = "C") -> Any:
    array = arguments.as_array(a)
    axes = _reading_order(order, array)
    return control.branch(
        state.decide(array.contiguous(axes)),
        lambda: views.reshape(views.transpose(array, axes), [array.size]),
        lambda: flatten(array, order),
    )


@lowers(np.transpose, np.permute_dims, attribute="T")
def transpose(a: Any, axes: Any = None) -> Any:
    array = arguments.as_array(a)
    if not array.ndim and not axes and not arguments.is_python_number(a):
        return a
    if axes is None:
        return _reversed(array)
    order = shape_arguments.as_axes(axes, array.ndim)
    if len(order) != array.ndim:
        state.fail(ValueError, "axes don't match array")
    return views.transpose(array, order)


@lowers(method="transpose")
def transpose_method(a: Any, /, *axes: Any) -> Any:
    return transpose(a, axes[0] if len(axes) == 1 else axes or None)


@lowers(np.swapaxes, method="swapaxes")
def swapaxes(a: Any, axis1: Any, axis2: Any) -> Array:
    array = arguments.as_array(a)
    order = list(range(array.ndim))
    first, second = shape_arguments.as_axis(axis1, array.ndim), shape_arguments.as_axis(axis2, array.ndim)
    order[first], order[second] = second, first
    return views.transpose(array, order)


@lowers(np.expand_dims)
def expand_dims(a: Any, axis: Any) -> Array:
    array, axis = arguments.as_array(a), arguments.constant_of(axis, "axis")
    for position in sorted(shape_arguments.as_axes(axis, array.ndim + np.size(axis))):
        array = views.insert_axis(array, position)
    return array
