"""NumPy's rules for keys that hold masks and index arrays."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from docc._core import Expr
from docc._staging.ops import gather, maps, masks, views
from docc._staging.ops.gather import MaskedPlaces, Places
from docc._staging.trace import control, packing, state, values
from docc._staging.trace.array import Array, Lazy, Position, Shape, Tensor, common_order, is_one
from docc._staging.trace.scalar import BOOL, DType, as_scalar, convert, kind_of
from docc.python._numpy import arguments

_MISFIT = "shape mismatch: value array of shape {} could not be broadcast to indexing result of shape {}"


class Picker(NamedTuple):
    """A mask or an index array of at least one dimension."""

    tensor: Tensor
    axis: int
    """The first axis of the view that it applies to."""
    original: int
    """The number of that axis in error messages."""

    @property
    def axes(self) -> range:
        return range(self.axis, self.axis + (self.tensor.ndim if self.tensor.dtype == BOOL else 1))


class Key(NamedTuple):
    """A key whose integers, slices and new axes have been applied."""

    view: Array
    pickers: Sequence[Picker]
    position: int
    """How many of the other axes come before the picked ones in the result."""

    @property
    def mask(self) -> Tensor | None:
        """The mask, if that is the only picker."""
        first = self.pickers[0].tensor if len(self.pickers) == 1 else None
        return first if first is not None and first.dtype == BOOL else None

    def arranged(self) -> tuple[Array, range]:
        """The view with its axes in the result's order, and the picked ones among them."""
        picked = [axis for picker in self.pickers for axis in picker.axes]
        others = [axis for axis in range(self.view.ndim) if axis not in picked]
        order = [*others[: self.position], *picked, *others[self.position :]]
        return views.transpose(self.view, order), range(self.position, self.position + len(picked))


def fit_mask(view: Array, picker: Picker) -> Array:
    """The view with the mask's extents. As in NumPy, an extent of 0 in a mask fits any axis."""
    shape = list(view.shape)
    for k, extent in enumerate(picker.tensor.shape):
        axis = picker.axis + k
        if not state.speculate(extent.eq(shape[axis])):
            state.require(
                extent.eq(shape[axis]) | extent.eq(0),
                IndexError,
                f"boolean index did not match indexed array along axis {picker.original + k}; "
                "size of axis is {} but size of corresponding boolean axis is {}",
                shape[axis],
                extent,
            )
            shape[axis] = extent
    return view.view(shape, view.steps)


def common_shape(shapes: Sequence[Shape]) -> Shape:
    """That to which index arrays are broadcast."""
    for first, second in itertools.combinations(shapes, 2):
        for n, m in zip(first[::-1], second[::-1], strict=False):
            if not (is_one(n) or is_one(m) or state.speculate(n.eq(m))):
                state.require(
                    n.eq(m) | n.eq(1) | m.eq(1),
                    IndexError,
                    "shape mismatch: indexing arrays with extents {} and {} could not be broadcast together",
                    n,
                    m,
                )
    return maps.broadcast_shapes(shapes)


def _unchecked(key: Key, *, writing: bool) -> tuple[Places, list[Tensor], Callable[[], None]]:
    """The places, the index arrays after broadcasting, and the check that must come before any access."""
    array, axes = key.arranged()
    indices: list[Array] = []
    unchecked = []
    for picker in key.pickers:
        given = picker.tensor.materialize()
        if given.dtype == BOOL:
            indices += masks.true_subscripts(given, masks.count_true(given))
        else:
            indices.append(gather.apart(given, array).materialize() if writing else given)
            unchecked.append((indices[-1], key.view.shape[picker.axis], picker.original))
    shape = common_shape([each.shape for each in indices])
    unused = state.product(shape).eq(0) if len(indices) > 1 else state.FALSE
    spread = [maps.broadcast_to(each, shape) for each in indices]

    def check() -> None:
        for each, extent, axis in unchecked:
            gather.require_in_bounds(each, extent, axis, unless=unused)

    def locate(position: Position) -> list[Expr]:
        pairs = zip(spread, axes, strict=True)
        return [gather.subscript(each.element(position), array.shape[axis]) for each, axis in pairs]

    return Places(array, axes, shape, locate, maps.anywhere(*spread)), spread, check


def _indexed(key: Key, *, writing: bool) -> tuple[Places, list[Tensor]]:
    found, spread, check = _unchecked(key, writing=writing)
    check()
    return found, spread


def places(key: Key, *, writing: bool) -> Places:
    """What the key names, with all its indices checked."""
    mask = key.mask
    if mask is None:
        return _indexed(key, writing=writing)[0]
    array, axes = key.arranged()
    known = masks.Mask.known(mask)
    if known is None:
        known = masks.Mask.of(gather.apart(mask.materialize(), array) if writing else mask)
    return MaskedPlaces(array, axes.start, known)


def get(key: Key) -> Lazy:
    """As in NumPy, the picked axes are outermost in memory, and alone they are laid out like the indices."""
    found, spread = _indexed(key, writing=False) if key.mask is None else (places(key, writing=False), [])
    outside, inside = found.other_axes()
    others = [*outside, *inside]
    alone = all(is_one(found.shape[axis]) for axis in others)
    order = common_order(len(found.picked), [each.order() for each in spread if alone])
    return found.read([*(found.picked[k] for k in order), *others])


def as_source(value: Any, dtype: DType) -> Tensor:
    """What is assigned through index arrays. NumPy's own numbers are cast without a check."""
    if isinstance(value, values.Union):
        return maps.constant(as_scalar(control.each_type(lambda one: _element(one, dtype), value)), ())
    if kind_of(value) is not None:
        return maps.constant(_element(value, dtype), ())
    return value if isinstance(value, Tensor) else arguments.as_tensor(value, dtype)


def _element(value: Any, dtype: DType) -> Any:
    kind = kind_of(value)
    return arguments.to_element(value, dtype) if kind and kind.weak else convert(value, dtype)


def fitted(source: Tensor, shape: Shape) -> Tensor:
    """The source broadcast to the shape of some places."""
    if source.ndim:
        return maps.stretch(source, shape, _MISFIT)
    source.use()
    return maps.constant(source.element(()), shape)


def put(key: Key, source: Tensor) -> None:
    mask = key.mask
    if mask is None:
        # NumPy reports a source that does not fit before an index that is out of bounds.
        found, _, check = _unchecked(key, writing=True)
        source = fitted(source, found.shape)
        check()
        found.write(source)
        return
    array, axes = key.arranged()
    if source.ndim <= array.ndim - axes.stop:
        _put_everywhere(array, axes, mask, source)
        return
    found = places(key, writing=True)
    found.write(fitted(source, found.shape))


def _put_everywhere(array: Array, axes: range, mask: Tensor, source: Tensor) -> None:
    """For a source that is the same at each true element, so that those need no numbers."""
    if mask.ndim < array.ndim:
        mask = gather.apart(mask, array).materialize()
        mask = mask.view(array.shape, [*[()] * axes.start, *mask.steps, *[()] * (array.ndim - axes.stop)])
    maps.assign(array, fitted(source, array.shape), mask)


def put_by_whole_mask(key: Key, source: Tensor) -> None:
    """For a key that is just a mask over all axes.

    NumPy then reads the mask and the source while it writes, in runs of its own choosing. So where those are
    other views of the target's memory, NumPy itself does the assignment.
    """
    target, mask = key.view, key.pickers[0].tensor
    if source.ndim > 1:
        state.fail(TypeError, "boolean array indexing assignment requires a 0 or 1-dimensional input")

    def overlaps(operand: Tensor) -> bool:
        shared = isinstance(operand, Array) and operand.storage in target.storage.aliases
        return shared and not views.is_same(operand, target)

    if target.ndim == mask.ndim and (overlaps(mask) or overlaps(source)):
        packing.host_call(_assign_on_host, (target, mask.materialize(), source.materialize()))
    else:
        put(key, source)


def _assign_on_host(operands: Sequence[Any]) -> tuple[()]:
    target, mask, source = operands
    target[mask] = source
    return ()
