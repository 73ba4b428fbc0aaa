"""Convolution in one to three dimensions. `_weights` chooses the method, and says so in keywords."""

from collections.abc import Sequence
from typing import Any

import torch
from docc._staging.ops.layers import convolution, winograd
from docc._staging.ops.layers.tasks import Emit
from docc._staging.ops.layers.windows import Window, channels_last
from docc._staging.trace.array import Array, Position, Tensor
from docc._staging.trace.scalar import Scalar, convert
from docc.torch._aten.pooling import windows_of
from docc.torch._aten.registry import Kind, Result, aten, is_real, is_static, lowers

_Ints = Sequence[int]


def packed_filters(weights: torch.Tensor, groups: int) -> torch.Tensor:
    """A node that makes the `panels` argument."""
    dtype = torch.promote_types(weights.dtype, torch.float32)
    return weights.new_empty(convolution.packed_shape(weights.shape, groups), dtype=dtype)


@lowers(packed_filters)
def _pack(result: Result, weights: Tensor, groups: int) -> Tensor:
    weights.use()
    convolution.pack(result.array(), weights)
    return result.array()


def transformed_filters(weights: torch.Tensor) -> torch.Tensor:
    """A node that makes the `panels` argument for Winograd's method."""
    return weights.new_empty(winograd.packed_shape(weights.shape), dtype=torch.float32)


@lowers(transformed_filters)
def _transform(result: Result, weights: Tensor) -> Tensor:
    weights.use()
    winograd.pack(result.array(), weights)
    return result.array()


def convolves(x: torch.Tensor, weights: torch.Tensor, bias: Any, *geometry: Any, **_: Any) -> bool:
    fixed = is_static(weights.shape, x.shape[1], *geometry)
    return fixed and is_real(x, weights) and x.ndim == weights.ndim > 2 and x.dtype == weights.dtype


def _windows(weights: Tensor, stride: _Ints, padding: _Ints, dilation: _Ints) -> list[Window]:
    return windows_of(weights.ndim - 2, [n.constant for n in weights.shape[2:]], stride, padding, dilation)


@lowers(aten.convolution.default, kind=Kind.HEAVY, accepts=convolves)
def _convolution(
    result: Result,
    emit: Emit,
    x: Array,
    weights: Array,
    bias: Array | None,
    stride: _Ints,
    padding: _Ints,
    dilation: _Ints,
    transposed: bool,
    output_padding: _Ints,
    groups: int,
    *,
    panels: Array | None = None,
    by_winograd: bool = False,
) -> None:
    """If `transposed`, `x` already holds what each pixel adds to its window."""

    def finish(at: Position, value: Scalar) -> None:
        if bias is not None:
            value = Scalar(value.dtype, value.real + convert(bias.element([at[-1]]), value.dtype).real)
        emit([at[0], at[-1], *at[1:-1]], value)

    image, sliding = channels_last(x), _windows(weights, stride, padding, dilation)
    batch, channels, *outputs = result.shape
    if transposed:
        convolution.overlap_add(image, sliding, [batch, *outputs, channels], finish)
    elif by_winograd:
        winograd.convolve(image, weights, panels, sliding, outputs, finish)
    elif groups > 1 and weights.shape[1].constant == 1:
        convolution.depthwise(image, weights, sliding, outputs, finish)
    else:
        convolution.convolve(image, weights, panels, sliding, outputs, groups, finish)


def _is_for_weights(gradient: Any, x: Any, weights: Any, bias_sizes: Any, *geometry: Any) -> bool:
    return (
        list(geometry[-1]) == [False, True, False]
        and convolves(x, weights, None, *geometry)
        and is_real(gradient)
    )


@lowers(aten.convolution_backward.default, accepts=_is_for_weights)
def _weight_gradient(
    results: Sequence[Result | None],
    gradient: Tensor,
    x: Tensor,
    weights: Tensor,
    bias_sizes: Any,
    stride: _Ints,
    padding: _Ints,
    dilation: _Ints,
    transposed: bool,
    output_padding: _Ints,
    groups: int,
    output_mask: Sequence[bool],
) -> list[Tensor | None]:
    image, outputs = (
        channels_last(each.materialize()) for each in ((gradient, x) if transposed else (x, gradient))
    )
    return [
        None,
        convolution.weight_gradient(image, outputs, _windows(weights, stride, padding, dilation), groups),
        None,
    ]
