"""Attention, and its gradients."""

from collections.abc import Sequence
from typing import Any

from docc._core import Expr, op
from docc._staging.ops.layers import attention
from docc._staging.ops.layers.tasks import Emit
from docc._staging.trace.array import Array, Tensor
from docc._staging.trace.scalar import FLOAT64
from docc.torch._aten.registry import Kind, Result, aten, is_real, lowers, number


def _factor(query: Tensor, scale: Any) -> Expr:
    return (
        1.0 / op("sqrt", number(query.shape[-1], FLOAT64).real)
        if scale is None
        else number(scale, FLOAT64).real
    )


def _attends(query: Any, key: Any, value: Any, dropout_p: float = 0.0, *_: Any, **options: Any) -> bool:
    mask = options.get("attn_mask")
    return is_real(query, key, value) and not dropout_p and (mask is None or mask.dtype.is_floating_point)


@lowers(aten._scaled_dot_product_flash_attention_for_cpu.default, kind=Kind.HEAVY, accepts=_attends)
def _attention(
    results: Sequence[Result],
    emit: Emit,
    query: Array,
    key: Array,
    value: Array,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    attn_mask: Array | None = None,
    scale: Any = None,
) -> None:
    factor = _factor(query, scale)
    attention.attend(query, key, value, attn_mask, factor, results[1].array(), emit, causal=is_causal)


def _has_gradients(
    gradient: Any, query: Any, key: Any, value: Any, out: Any, totals: Any, *rest: Any, **options: Any
) -> bool:
    return _attends(query, key, value, *rest, **options)


@lowers(aten._scaled_dot_product_flash_attention_for_cpu_backward.default, accepts=_has_gradients)
def _gradients(
    results: Sequence[Result | None],
    gradient: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    out: Tensor,
    log_totals: Tensor,
    dropout_p: float,
    is_causal: bool,
    *,
    attn_mask: Tensor | None = None,
    scale: Any = None,
) -> list[Array]:
    operands = gradient, query, key, value, out, log_totals
    return attention.gradients(*operands, attn_mask, _factor(query, scale), causal=is_causal)
