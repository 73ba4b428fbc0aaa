"""Tensors that are put together from pieces of others."""

from collections.abc import Sequence
from typing import Any

from docc._core import Expr
from docc._staging.ops import maps, views
from docc._staging.trace import state
from docc._staging.trace.array import ZERO, Array, Position, Tensor, fill
from docc._staging.trace.scalar import Scalar
from docc.torch._aten.registry import Result, aten, lowers, number, wrapped
from docc.torch._aten.views import sliced


def put(target: Array, source: Tensor) -> Array:
    fill(target, maps.as_dtype(source, target.dtype).element)
    return target


@lowers(aten.cat.default)
def _cat(result: Result, tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    whole, axis, start = result.array(), wrapped(dim, len(result.shape)), ZERO
    for x in tensors:
        if x.size.constant != 0:  # An empty vector goes with any shape.
            put(views.narrow(whole, axis, start, x.shape[axis]), x)
            start += x.shape[axis]
    return whole


@lowers(aten.constant_pad_nd.default)
def _pad(result: Result, source: Tensor, pad: Sequence[Expr | int], value: Any = 0) -> Tensor:
    inner, x = result.array(), source.materialize()
    fill(inner, lambda _: number(value, result.dtype))
    for k in range(0, len(pad), 2):
        axis, before, after = x.ndim - 1 - k // 2, state.index(pad[k]), state.index(pad[k + 1])
        length = state.maximum(x.shape[axis] + state.minimum(before, 0) + state.minimum(after, 0), 0)
        x = views.narrow(x, axis, state.maximum(-before, 0), length)
        inner = views.narrow(inner, axis, state.maximum(before, 0), length)
    put(inner, x)
    return result.array()


@lowers(aten.slice_scatter.default)
def _slice_scatter(
    result: Result,
    x: Tensor,
    src: Tensor,
    dim: int = 0,
    start: Expr | int | None = None,
    end: object = None,
    step: Expr | int = 1,
) -> Tensor:
    put(sliced(put(result.array(), x), wrapped(dim, x.ndim), start, src.shape[dim], step), src)
    return result.array()


@lowers(aten.repeat.default)
def _repeat(result: Result, source: Tensor, repeats: Sequence[Expr | int]) -> Tensor:
    x = source.materialize()
    lead = len(repeats) - x.ndim

    def element(at: Position) -> Scalar:
        places = zip(at[lead:], x.shape, repeats[lead:], strict=True)
        return x.element([i if state.index(times).constant == 1 else i % n for i, n, times in places])

    return result.lazy(element)
