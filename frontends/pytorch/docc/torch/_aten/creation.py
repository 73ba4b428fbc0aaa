"""Tensors that are made from numbers."""

from typing import Any

from docc._staging.trace.array import Position, Tensor
from docc._staging.trace.scalar import FLOAT64, INT64, Scalar
from docc.torch._aten.registry import Result, aten, is_unpinned, lowers, number, prims


@lowers(aten.full.default, aten.full_like.default, accepts=is_unpinned)
def _full(result: Result, like: Any, value: Any, **_: Any) -> Tensor:
    return result.lazy(lambda _: number(value, result.dtype))


@lowers(aten.scalar_tensor.default, accepts=is_unpinned)
def _scalar(result: Result, value: Any, **_: Any) -> Tensor:
    return _full(result, (), value)


@lowers(
    aten.empty.memory_format, aten.empty_strided.default, aten.empty_permuted.default, accepts=is_unpinned
)
def _empty(result: Result, *_: Any, **options: Any) -> Tensor:
    return _full(result, (), 0)


@lowers(aten.arange.start_step, accepts=is_unpinned)
def _arange(result: Result, start: Any, end: Any, step: Any = 1, **_: Any) -> Tensor:
    dtype = INT64 if result.dtype.kind in "iu" else FLOAT64

    def element(at: Position) -> Scalar:
        return Scalar(dtype, number(start, dtype).real + number(at[0], dtype).real * number(step, dtype).real)

    return result.lazy(element)


@lowers(prims.iota.default)
def _iota(result: Result, length: Any, *, start: Any, step: Any, **_: Any) -> Tensor:
    return _arange(result, start, None, step)
