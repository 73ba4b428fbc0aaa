"""Reads and writes through tensors of indices. All indices are checked before the first is used."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from docc import _core
from docc._core import Expr
from docc._staging.ops import gather, maps, reduce, views
from docc._staging.ops.layers.products import sum_dtype
from docc._staging.trace import state
from docc._staging.trace.array import Array, Position, Shape, Tensor, positions
from docc._staging.trace.scalar import INT64, Scalar, convert
from docc.torch._aten.joining import put
from docc.torch._aten.registry import Kind, Result, aten, lowers, number, wrapped

_REDUCTIONS = {
    "add": "add",
    "sum": "add",
    "multiply": "multiply",
    "prod": "multiply",
    "amax": "maximum",
    "amin": "minimum",
}


def _checked(
    indices: Tensor, extent: Expr, axis: int, error: type[Exception], *, from_end: bool = False
) -> Array:
    array = indices.materialize()
    (low, high), size = gather.index_range(array), _core.cast("i64", extent)
    inside = (high < size) & (low >= (-size if from_end else 0))
    message = f"index {{}} is out of bounds for dimension {axis} with size {{}}"
    state.require(inside, error, message, state.select(high < size, low, high), extent)
    return array


_BAD_TARGET = "Target {} is out of bounds."


def _checked_targets(targets: torch.Tensor, classes: int) -> torch.Tensor:
    """A copy of the targets of `nll_loss`, or its error if one is no class."""
    outside = targets[(targets < 0) | (targets >= classes)]
    if len(outside):
        raise IndexError(_BAD_TARGET.format(int(outside[0])))
    return targets.clone()


checked_targets = torch.library.custom_op("docc::checked_targets", _checked_targets, mutates_args=())
checked_targets.register_fake(lambda targets, classes: torch.empty_like(targets))


@lowers(torch.ops.docc.checked_targets.default, kind=Kind.POINTWISE)
def _check_target(target: Expr, classes: Expr) -> Expr:
    state.require((target >= 0) & (target < classes), IndexError, _BAD_TARGET, target)
    return target


def _subscript(index: Scalar) -> Expr:
    return state.let(_core.cast("index", _core.cast("i64", index.real)), "at")


def _with_an_axis(x: Tensor) -> Array:
    return x.materialize() if x.ndim else views.insert_axis(x.materialize(), 0)


@lowers(aten.embedding.default)
def _embedding(result: Result, weight: Tensor, indices: Tensor, *_: Any) -> Tensor:
    table, rows = weight.materialize(), _checked(indices, weight.shape[0], 0, IndexError)
    return result.lazy(lambda at: table.element([_subscript(rows.element(at[:-1])), at[-1]]))


@lowers(aten.index_select.default)
def _index_select(result: Result, source: Tensor, dim: int, index: Tensor) -> Tensor:
    x, axis = _with_an_axis(source), wrapped(dim, source.ndim)
    picks = _with_an_axis(_checked(index, x.shape[axis], axis, RuntimeError if axis == 1 else IndexError))

    def element(at: Position) -> Scalar:
        at = at or [state.index(0)]
        return x.element([*at[:axis], _subscript(picks.element([at[axis]])), *at[axis + 1 :]])

    return result.lazy(element)


def _along(index: Array, axis: int, at: Position) -> Position:
    return [*at[:axis], _subscript(index.element(at)), *at[axis + 1 :]]


def _has_indices(x: torch.Tensor, dim: int, index: torch.Tensor, *_: Any, **options: Any) -> bool:
    """An empty index may have any number of dimensions."""
    return bool(max(x.ndim, 1) == max(index.ndim, 1))


@lowers(aten.gather.default, accepts=_has_indices)
def _gather(result: Result, source: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    x, axis = _with_an_axis(source), wrapped(dim, source.ndim)
    picks = _with_an_axis(_checked(index, x.shape[axis], axis, RuntimeError))
    return result.lazy(lambda at: x.element(_along(picks, axis, at or [state.index(0)])))


def _write(target: Array, at: Position, value: Scalar, reduction: str | None) -> None:
    if reduction is None:
        target.store(at, value)
    else:
        reduce.update(target, at, _REDUCTIONS[reduction], value)


def _start(result: Result, x: Tensor, reduction: str | None) -> Array:
    """A copy of `x` to write into. Halves are combined in float32."""
    dtype = sum_dtype(result.dtype) if reduction else result.dtype
    return put(result.array(), x) if dtype == result.dtype else views.copy(maps.as_dtype(x, dtype))


@lowers(
    aten.scatter.src, aten.scatter.value, aten.scatter.reduce, aten.scatter.value_reduce, accepts=_has_indices
)
def _scatter(
    result: Result, x: Tensor, dim: int, index: Tensor, src: Any, reduce: str | None = None
) -> Tensor:
    copy, axis = _start(result, x, reduce), wrapped(dim, x.ndim)
    target = _with_an_axis(copy)
    picks = _with_an_axis(_checked(index, target.shape[axis], axis, RuntimeError))
    values = _with_an_axis(src) if isinstance(src, Tensor) else None
    with positions(picks.shape, range(picks.ndim)) as at:
        _write(
            target,
            _along(picks, axis, at),
            number(src if values is None else values.element(at), copy.dtype),
            reduce,
        )
    return copy


lowers(aten.scatter_add.default, accepts=_has_indices)(functools.partial(_scatter, reduce="add"))


def _is_plain_reduction(
    x: Any, dim: int, index: Any, src: Any, reduce: str, *, include_self: bool = True
) -> bool:
    return include_self and reduce in _REDUCTIONS and _has_indices(x, dim, index)


@lowers(aten.scatter_reduce.two, accepts=_is_plain_reduction)
def _scatter_reduce(result: Result, *arguments: Any, include_self: bool = True) -> Tensor:
    return _scatter(result, *arguments)


def _matches(x: torch.Tensor, dim: int, index: torch.Tensor, source: torch.Tensor, **_: Any) -> bool:
    return bool(x.ndim == source.ndim and index.ndim <= 1 and x.dtype == source.dtype != torch.bool)


def _write_slices(
    reduction: str | None,
    result: Result,
    x: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    *,
    alpha: Any = None,
) -> Tensor:
    copy, axis = _start(result, x, reduction), wrapped(dim, x.ndim)
    target, values = _with_an_axis(copy), _with_an_axis(source)
    # In these cases ATen's `index_add` calls `scatter_add`, and so raises that one's error.
    scatters = reduction and x.ndim > 1 and axis in (0, x.ndim - 1) and index.dtype == INT64 and alpha is None
    picks = _with_an_axis(_checked(index, target.shape[axis], axis, RuntimeError if scatters else IndexError))
    with positions(values.shape, range(values.ndim)) as at:
        value = convert(values.element(at), target.dtype)
        if alpha is not None:
            value = Scalar(value.dtype, value.real * number(alpha, value.dtype).real)
        _write(target, [*at[:axis], _subscript(picks.element([at[axis]])), *at[axis + 1 :]], value, reduction)
    return copy


lowers(aten.index_add.default, accepts=_matches)(functools.partial(_write_slices, "add"))
lowers(aten.index_copy.default, accepts=_matches)(functools.partial(_write_slices, None))


def _places(x: Tensor, indices: Sequence[Tensor | None]) -> tuple[Shape, Callable[[Position], Position]]:
    """The shape of `x[indices]`, and where in `x` each of its elements is."""
    given = {axis: each for axis, each in enumerate(indices) if each is not None}
    common = maps.broadcast_shapes([each.shape for each in given.values()])
    picks = {
        axis: maps.broadcast_to(_checked(each, x.shape[axis], axis, IndexError, from_end=True), common)
        for axis, each in given.items()
    }
    rest = [axis for axis in range(x.ndim) if axis not in given]
    # The indices' axes come first unless they replace adjacent ones.
    lead = min(given) if max(given) - min(given) < len(given) else 0

    def place(at: Position) -> Position:
        others = iter([*at[:lead], *at[lead + len(common) :]])
        picked = at[lead : lead + len(common)]
        return [
            gather.subscript(picks[a].element(picked), x.shape[a]) if a in picks else next(others)
            for a in range(x.ndim)
        ]

    return (*(x.shape[a] for a in rest[:lead]), *common, *(x.shape[a] for a in rest[lead:])), place


def _are_integers(x: torch.Tensor, indices: Sequence[torch.Tensor | None], *_: Any, **options: Any) -> bool:
    dtypes = {each.dtype for each in indices if each is not None}
    empty = any(
        isinstance(n, int) and n == 0 for each in (x, *indices) if each is not None for n in each.shape
    )
    return bool(dtypes) and dtypes <= {torch.int32, torch.int64} and not empty


@lowers(aten.index.Tensor, accepts=_are_integers)
def _index(result: Result, source: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    x = source.materialize()
    place = _places(x, indices)[1]
    return result.lazy(lambda at: x.element(place(at)))


@lowers(aten.index_put.default, accepts=_are_integers)
def _index_put(
    result: Result, x: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False
) -> Tensor:
    reduction = "add" if accumulate else None
    target = _start(result, x, reduction)
    shape, place = _places(target, indices)
    message = "shape mismatch: value tensor of shape {} cannot be broadcast to indexing result of shape {}"
    values = maps.stretch(values.materialize(), shape, message)
    with positions(shape, range(len(shape))) as at:
        _write(target, place(at), convert(values.element(at), target.dtype), reduction)
    return target
