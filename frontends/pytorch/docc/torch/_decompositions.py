"""Which operations reach the graph whole, and how the others are spelled in terms of those."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from docc.torch._aten.convolution import convolves
from docc.torch._aten.indexing import checked_targets
from docc.torch._aten.registry import HALVES, RULES, aten, overloads
from docc.torch._random import is_seeded
from torch import Tensor
from torch._decomp import core_aten_decompositions, decomposition_table, get_decompositions
from torch.nn import functional

_BEYOND_CORE = """_log_softmax_backward_data _native_batch_norm_legit _native_batch_norm_legit_functional
    _softmax_backward_data addmv clamp_max clamp_min dot elu linalg_vector_norm lerp log_sigmoid_forward
    logit masked_fill mv native_batch_norm native_batch_norm_backward native_dropout_backward
    native_group_norm native_group_norm_backward native_layer_norm_backward reflection_pad1d
    reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d replication_pad3d select_scatter
    upsample_bilinear2d upsample_nearest1d upsample_nearest2d upsample_nearest3d"""
# On a CPU, ATen's kernels for halves round at several steps of these.
_ROUNDED_STEPWISE = """addr huber_loss huber_loss_backward logit logit_backward smooth_l1_loss
    smooth_l1_loss_backward special_xlog1py xlogy"""

_OWN: dict[Any, Callable[..., Any]] = {}
_Ints = Sequence[int]


@functools.cache
def table() -> dict[Any, Callable[..., Any]]:
    given = {
        **core_aten_decompositions(),
        **get_decompositions([getattr(aten, x) for x in _BEYOND_CORE.split()]),
    }
    # Random numbers are drawn by the operations that eager mode uses, so that a seed means the same.
    whole = {op for op in given if op in RULES or is_seeded(op)}
    whole.add(aten.multilabel_margin_loss_forward.default)  # PyTorch's spelling is wrong for padded targets.
    for name in _ROUNDED_STEPWISE.split():
        for op in given.keys() & overloads(getattr(aten, name)):
            given[op] = functools.partial(_unless_halves, given[op])
    return {op: spelling for op, spelling in given.items() if op not in whole} | _OWN


def _unless_halves(spelling: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    on_halves = all(x.is_cpu and x.dtype in HALVES for x in args if isinstance(x, Tensor))
    return NotImplemented if on_halves else spelling(*args, **kwargs)


def _spells(operation: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A spelling returns NotImplemented to leave the operation as it is."""
    return lambda function: _OWN.setdefault(operation, function)


def _wide(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


@_spells(aten._native_batch_norm_legit_no_training.default)
def _batch_norm(
    x: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    mean: Tensor,
    variance: Tensor,
    momentum: float,
    eps: float,
) -> Any:
    """One multiply-add for each element."""
    scale = torch.rsqrt(_wide(variance) + eps)
    scale = scale if weight is None else scale * weight
    shift = -(mean * scale) if bias is None else bias - mean * scale
    by_channel = [-1, *[1] * (x.ndim - 2)]
    y = _wide(x) * scale.view(by_channel) + shift.view(by_channel)
    return y.to(x.dtype), mean.new_empty(0), mean.new_empty(0)


@_spells(aten.pow.Tensor_Scalar)
def _power(x: Tensor, exponent: Any) -> Any:
    """In bfloat16, ATen rounds the square on its way to these powers."""
    if x.dtype != torch.bfloat16 or not isinstance(exponent, int | float) or exponent not in (3, -2):
        return NotImplemented
    return x * x * x if exponent == 3 else (x * x).reciprocal()


def _each_axis(values: _Ints, rank: int) -> list[int]:
    return list(values) * rank if len(values) == 1 else list(values)


@_spells(aten.convolution.default)
def _transposed_convolution(
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    stride: _Ints,
    padding: _Ints,
    dilation: _Ints,
    transposed: bool,
    output_padding: _Ints,
    groups: int,
) -> Any:
    """As a plain one with mirrored filters, unless a stride would make that multiply by many zeros."""
    rank, strided = x.ndim - 2, any(step != 1 for step in stride)
    if (
        not transposed
        or (strided and groups == 1)
        or not convolves(x, weights, bias, stride, padding, dilation, output_padding)
    ):
        return NotImplemented
    stride, padding, dilation, output_padding = (
        _each_axis(each, rank) for each in (stride, padding, dilation, output_padding)
    )
    for axis, step in enumerate(stride, 2):
        if step != 1:
            shape = [(n - 1) * step + 1 if k == axis else n for k, n in enumerate(x.shape)]
            x = x.new_zeros(shape).slice_scatter(x, axis, step=step)
    margins = [d * (n - 1) - p for d, n, p in zip(dilation, weights.shape[2:], padding, strict=True)]
    if min(margins) < 0 or any(output_padding):
        x = functional.pad(
            x,
            [n for m, extra in zip(margins[::-1], output_padding[::-1], strict=True) for n in (m, m + extra)],
        )
        margins = [0] * rank
    mirrored = weights.flip(list(range(2, weights.ndim))) if math.prod(weights.shape[2:]) > 1 else weights
    mirrored = mirrored.unflatten(0, (groups, -1)).transpose(1, 2).flatten(0, 1)
    return aten.convolution(x, mirrored, bias, [1] * rank, margins, dilation, False, [0] * rank, groups)


@_spells(aten.convolution_backward.default)
def _convolution_backward(gradient: Tensor, x: Tensor, weights: Tensor, bias_sizes: Any, *rest: Any) -> Any:
    *geometry, wanted = rest
    if list(wanted) == [False, True, False] or not convolves(x, weights, None, *geometry):
        return NotImplemented
    stride, padding, dilation = (_each_axis(each, x.ndim - 2) for each in geometry[:3])
    transposed, _, groups = geometry[3:]
    results: list[Tensor | None] = [None] * 3
    if wanted[0]:
        axes = zip(gradient.shape[2:], weights.shape[2:], stride, padding, dilation, strict=True)
        covered = [(n - 1) * s - 2 * p + d * (size - 1) + 1 for n, size, s, p, d in axes]
        rest_of_x = [0 if transposed else int(n - m) for n, m in zip(x.shape[2:], covered, strict=True)]
        arguments = gradient, weights, None, stride, padding, dilation, not transposed, rest_of_x, groups
        results[0] = aten.convolution(*arguments)
    if wanted[1]:
        results[1] = aten.convolution_backward(
            gradient, x, weights, bias_sizes, *geometry, [False, True, False]
        )[1]
    if wanted[2]:
        results[2] = gradient.sum([0, *range(2, gradient.ndim)])
    return tuple(results)


@_spells(aten.index_put.default)
def _masked_put(x: Tensor, indices: Sequence[Tensor | None], value: Tensor, accumulate: bool = False) -> Any:
    """`x[mask] = number`"""
    mask = indices[0] if len(indices) == 1 else None
    if mask is None or mask.dtype != torch.bool or value.ndim or value.dtype != x.dtype:
        return NotImplemented
    return torch.where(mask[(..., *[None] * (x.ndim - mask.ndim))], x + value if accumulate else value, x)


@_spells(aten.binary_cross_entropy.default)
def _binary_cross_entropy(x: Tensor, target: Tensor, weight: Tensor | None = None, reduction: int = 1) -> Any:
    """PyTorch's spelling does not check the probabilities. The element-wise loss has a lowering that does."""
    if (weight is None and reduction == 0) or x.dtype != target.dtype or not x.is_floating_point():
        return NotImplemented
    loss = aten.binary_cross_entropy(x, target, None, 0)
    loss = loss if weight is None else (loss * weight).to(x.dtype)
    return loss if reduction == 0 else loss.mean() if reduction == 1 else loss.sum()


def _nll_loss(
    operation: Any, x: Tensor, target: Tensor, weight: Tensor | None, reduction: int, ignore_index: int
) -> Any:
    """PyTorch's spelling would raise the RuntimeError of `gather`."""
    ignored = target == ignore_index
    checked = checked_targets(torch.where(ignored, 0, target), x.shape[min(x.ndim - 1, 1)])
    return decomposition_table[operation](
        x, torch.where(ignored, ignore_index, checked), weight, reduction, ignore_index
    )


for _operation in (aten.nll_loss_forward.default, aten.nll_loss2d_forward.default):
    _spells(_operation)(functools.partial(_nll_loss, _operation))


@_spells(aten.channel_shuffle.default)
def _channel_shuffle(x: Tensor, groups: int) -> Any:
    """PyTorch's spelling gives a view of `x` where no channel moves."""
    shuffled = decomposition_table[aten.channel_shuffle.default](x, groups)
    return shuffled.clone() if groups in (1, x.shape[1]) or not x.numel() else shuffled


def _narrows(x: Tensor, value: Any) -> bool:
    """Whether the value is a tensor that may hold too much for `x`. ATen reads it to check that."""
    return isinstance(value, Tensor) and torch.promote_types(value.dtype, x.dtype) != x.dtype


@_spells(aten.masked_fill.Tensor)
def _masked_fill(x: Tensor, mask: Tensor, value: Tensor) -> Any:
    return (
        NotImplemented if _narrows(x, value) else decomposition_table[aten.masked_fill.Tensor](x, mask, value)
    )


@_spells(aten.index_fill.int_Scalar)
@_spells(aten.index_fill.int_Tensor)
def _index_fill(x: Tensor, dim: int, index: Tensor, value: Any) -> Any:
    """PyTorch's spelling uses `index_copy`, which has no negative indices."""
    if _narrows(x, value):
        return NotImplemented
    from_start = torch.where(index < 0, index + (x.shape[dim] if x.ndim else 1), index)
    return decomposition_table[aten.index_fill.int_Scalar](x, dim, from_start, value)


@_spells(aten.max_unpool2d.default)
@_spells(aten.max_unpool3d.default)
def _max_unpool(x: Tensor, indices: Tensor, size: _Ints, *_: Any) -> Any:
    """PyTorch's spelling lets an index that is out of bounds reach another channel."""
    first = x.ndim - len(size)
    planes = x.new_zeros([*x.shape[:first], math.prod(size)])
    return planes.scatter(-1, indices.flatten(first), x.flatten(first)).unflatten(-1, size)
