"""Views. They have no lowering, because the strides of their fake values say all about them."""

from collections.abc import Sequence

from docc._core import Expr
from docc._staging.ops import views
from docc._staging.trace import state
from docc._staging.trace.array import ONE, Array, Tensor, is_one
from docc.torch._aten.registry import Kind, Result, aten, from_start, lowers

_VIEWS = """view.default _unsafe_view.default squeeze.default squeeze.dim squeeze.dims unsqueeze.default
    alias.default detach.default permute.default t.default transpose.int expand.default slice.Tensor
    select.int as_strided.default unfold.default diagonal.default split_with_sizes.default split.Tensor
    unbind.int"""

lowers(
    *(getattr(getattr(aten, name), overload) for name, overload in (x.split(".") for x in _VIEWS.split())),
    kind=Kind.VIEW,
)(NotImplemented)


def with_unit_axes(result: Result, source: Tensor) -> Array:
    """For a result that differs from the source only by axes whose extent is 1."""
    x = source.materialize()
    steps = iter([moves for moves, extent in zip(x.steps, x.shape, strict=True) if not is_one(extent)])
    return x.view(result.shape, [() if is_one(extent) else next(steps) for extent in result.shape])


def sliced(x: Array, dim: int, start: Expr | int | None, length: Expr, step: Expr | int) -> Array:
    first = state.maximum(from_start(0 if start is None else start, x.shape[dim]), 0)
    return views.narrow(
        x, dim, state.builder().simplify(state.minimum(first, x.shape[dim])), length, state.index(step)
    )


@lowers(aten.flip.default)
def _flip(result: Result, source: Tensor, dims: Sequence[int]) -> Tensor:
    x = source.materialize()
    for axis in dims if x.ndim else ():
        x = views.narrow(x, axis % x.ndim, x.shape[axis] - 1, x.shape[axis], -ONE)
    return x
