"""Reductions and scans."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from docc import _core
from docc._core import Expr
from docc._staging.ops import arithmetic, maps, reduce
from docc._staging.ops.layers.products import sum_dtype
from docc._staging.trace import state
from docc._staging.trace.array import Tensor
from docc._staging.trace.scalar import BOOL, FLOAT32, FLOAT64, DType, Scalar
from docc.torch._aten.registry import Result, aten, lowers, number, prims, wrapped
from docc.torch._aten.views import with_unit_axes

Dims = Sequence[int] | int | None

# Up to this many terms, a sum in float32 is accurate enough in any order.
_SHORT_SUM = 256


def axes_of(x: Tensor, dim: Dims) -> list[int]:
    """None, and no axes, mean all."""
    given = [dim] if isinstance(dim, int) else dim or range(x.ndim)
    return [wrapped(axis, x.ndim) for axis in given if x.ndim]


def widened(x: Tensor) -> Tensor:
    return maps.as_dtype(x, sum_dtype(x.dtype))


def mapped(function: Callable[..., Expr], *operands: Tensor, dtype: DType | None = None) -> Tensor:
    """A formula of the operands' elements. Its dtype is the first one's, unless it is given."""
    kind = operands[0].dtype if dtype is None else dtype
    return maps.elementwise(
        lambda *x: Scalar(kind, function(*(state.let(each.real) for each in x))), kind, *operands
    )


def count_of(x: Tensor, axes: Collection[int]) -> Expr:
    return state.product([x.shape[axis] for axis in axes])


def total(x: Tensor, axes: Collection[int]) -> Tensor:
    """The sum, with the axes kept. Rows are added one by one, so many of them need float64."""
    order = x.order()
    by_rows = [a for k, a in enumerate(order) if a in axes and any(b not in axes for b in order[k:])]
    if x.dtype == FLOAT32 and count_of(x, by_rows).bounds[1] > _SHORT_SUM:
        return maps.as_dtype(reduce.reduce("add", maps.as_dtype(x, FLOAT64), axes), FLOAT32)
    return reduce.reduce("add", x, axes)


def average(x: Tensor, axes: Collection[int], lost: Any = 0) -> Tensor:
    count = state.maximum(number(count_of(x, axes), FLOAT64).real - number(lost, FLOAT64).real, 0)
    return mapped(lambda s: s / _core.cast(s.type, count), total(x, axes))


def moments(source: Tensor, axes: Collection[int], lost: Any) -> tuple[Tensor, Tensor]:
    """The variance and the mean."""
    x = widened(source.materialize())
    mean = average(x, axes).materialize()
    return average(mapped(lambda a, m: (a - m) * (a - m), x, mean), axes, lost), mean


def delivered(result: Result, kept: Tensor) -> Tensor:
    """A reduction that has kept its axes, in the shape and the dtype of the result."""
    return maps.as_dtype(with_unit_axes(result, kept), result.dtype)


def _as(x: Tensor, result: Result) -> Tensor:
    return widened(maps.as_dtype(x, result.dtype))


@lowers(aten.sum.default, aten.sum.dim_IntList)
def _sum(result: Result, x: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return delivered(result, total(_as(x, result), axes_of(x, dim)))


@lowers(aten.mean.default, aten.mean.dim)
def _mean(result: Result, x: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return delivered(result, average(_as(x, result), axes_of(x, dim)))


def _folding(name: str) -> Callable[..., Tensor]:
    def lower(
        result: Result, x: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
    ) -> Tensor:
        return delivered(result, reduce.reduce(name, _as(x, result), axes_of(x, dim)))

    return lower


def _has_elements(x: Any, *_: Any, **options: Any) -> bool:
    """ATen has the error for an extremum of nothing."""
    return not any(isinstance(extent, int) and extent == 0 for extent in x.shape)


lowers(aten.prod.default, aten.prod.dim_int)(_folding("multiply"))
lowers(aten.amax.default, aten.max.default, accepts=_has_elements)(_folding("maximum"))
lowers(aten.amin.default, aten.min.default, accepts=_has_elements)(_folding("minimum"))


@lowers(aten.any.default, aten.any.dim, aten.any.dims)
def _any(result: Result, x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    axes = [] if dim is not None and not isinstance(dim, int) and not dim else axes_of(x, dim)
    return delivered(result, reduce.reduce("logical_or", maps.as_dtype(x, BOOL), axes))


def _register_extremum(name: str, position: Any, both: Any) -> None:
    def find(source: Tensor, dim: int | None) -> tuple[Tensor, Tensor]:
        x, axes = widened(source.materialize()), axes_of(source, dim)
        best = reduce.reduce(name, x, axes)
        return best, reduce.first_where(
            mapped(lambda a, b: a.eq(b) | a.ne(a), x, best, dtype=BOOL), axes, x.dtype.itemsize
        )

    @lowers(position, accepts=_has_elements)
    def lower_position(result: Result, x: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
        return delivered(result, find(x, dim)[1])

    @lowers(both, accepts=_has_elements)
    def lower_both(results: Sequence[Result], x: Tensor, dim: int, keepdim: bool = False) -> list[Tensor]:
        return list(map(delivered, results, find(x, dim)))


_register_extremum("maximum", aten.argmax.default, aten.max.dim)
_register_extremum("minimum", aten.argmin.default, aten.min.dim)


@lowers(aten.var_mean.correction)
def _var_mean(
    results: Sequence[Result], x: Tensor, dim: Dims = None, *, correction: Any = None, keepdim: bool = False
) -> list[Tensor]:
    return list(map(delivered, results, moments(x, axes_of(x, dim), 1 if correction is None else correction)))


@lowers(aten.var.correction, prims.var.default)
def _var(
    result: Result,
    x: Tensor,
    dim: Dims = None,
    correction: Any = None,
    keepdim: bool = False,
    output_dtype: Any = None,
) -> Tensor:
    return _var_mean([result], x, dim, correction=correction)[0]


def _scanning(name: str) -> Callable[..., Tensor]:
    def lower(result: Result, source: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
        x = _as(source, result)
        x = maps.as_dtype(x, FLOAT64) if x.dtype.kind == "f" else x
        if x.ndim:
            kind = x.dtype
            x = reduce.scan(lambda a, b: arithmetic.apply(name, kind, a, b), x, wrapped(dim, x.ndim))
        return maps.as_dtype(x, result.dtype)

    return lower


lowers(aten.cumsum.default)(_scanning("add"))
lowers(aten.cumprod.default)(_scanning("multiply"))
