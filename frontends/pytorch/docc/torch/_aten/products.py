"""Matrix products."""

from typing import Any

import torch
from docc._staging.ops import maps, views
from docc._staging.ops.layers import products
from docc._staging.ops.layers.products import Columns
from docc._staging.ops.layers.tasks import Emit, typical
from docc._staging.trace.array import Array, Position, Tensor
from docc._staging.trace.scalar import Scalar
from docc.torch._aten.registry import Kind, Result, aten, lowers, number


def packed_matrix(matrix: torch.Tensor) -> torch.Tensor:
    """A node that makes the `panels` argument of a product."""
    depth, columns = matrix.shape
    width = min(products.PANEL, columns)
    return matrix.new_empty(-(-columns // width), depth, width, dtype=torch.float32)


@lowers(packed_matrix)
def _pack(result: Result, matrix: Tensor) -> Tensor:
    products.pack(result.array(), lambda _, k, j: matrix.element([*k, j]), matrix.shape[1], 0)
    return result.array()


def _along_rows(x: Array) -> Array:
    """The summed axis is the last."""
    return views.copy(x) if products.takes_pairs(x.dtype) and x.full_order()[-1] != x.ndim - 1 else x


def _are_alike(*operands: Any, **_: Any) -> bool:
    return bool(operands[0].dtype != torch.bool and len({each.dtype for each in operands}) == 1)


@lowers(aten.mm.default, aten.bmm.default, kind=Kind.HEAVY, accepts=_are_alike)
def _multiply(result: Result, emit: Emit, a: Tensor, b: Tensor, *, panels: Array | None = None) -> None:
    if panels is None:
        right = Columns.plain(b.materialize(), is_reused=typical(a.shape[-2]) > products.FEW_ROWS)
    else:
        right = Columns.packed(panels, b.shape[1])
    products.product(_along_rows(products.operand(a)), right, emit)


def _scales_plainly(*operands: Any, beta: Any = 1, alpha: Any = 1, **_: Any) -> bool:
    """With an alpha of zero, ATen ignores the product's NaNs."""
    return (
        _are_alike(*operands)
        and isinstance(beta, int | float)
        and isinstance(alpha, int | float)
        and alpha != 0
    )


@lowers(aten.addmm.default, aten.baddbmm.default, kind=Kind.HEAVY, accepts=_scales_plainly)
def _multiply_add(
    result: Result,
    emit: Emit,
    bias: Tensor,
    a: Tensor,
    b: Tensor,
    *,
    beta: float = 1,
    alpha: float = 1,
    panels: Array | None = None,
) -> None:
    spread = maps.broadcast_to(bias, result.shape)

    def finish(at: Position, value: Scalar) -> None:
        total = value.real * number(alpha, value.dtype).real
        if beta:
            total += number(spread.element(at), value.dtype).real * number(beta, value.dtype).real
        emit(at, Scalar(value.dtype, total))

    _multiply(result, finish, a, b, panels=panels)
