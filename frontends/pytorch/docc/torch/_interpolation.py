"""Where PyTorch's spelling of `interpolate` gives other values than eager mode."""

from collections.abc import Sequence
from typing import Any
from unittest import mock

import torch
from docc.torch._aten.registry import aten
from torch import Tensor
from torch._decomp import decompositions
from torch._prims_common import suggest_memory_format
from torch.fx.experimental.symbolic_shapes import guard_or_false

_PYTORCHS = decompositions._upsample_linear


def _linear(x: Tensor, sizes: Sequence[int], align_corners: bool, scales: Sequence[float | None]) -> Any:
    """As a weighted sum. PyTorch's `a + (b - a) * weight` is NaN where `a` is infinite, as in a mask."""
    if not x.is_floating_point():
        return _PYTORCHS(x, sizes, align_corners, scales)
    dtype = torch.promote_types(x.dtype, torch.float32)
    neighbours, weights = [], []
    for axis, (size, scale) in enumerate(zip(sizes, scales, strict=True), 2):
        step = decompositions._compute_scale(x.shape[axis], size, align_corners, scale)
        outputs = torch.arange(size, device=x.device).view(-1, *[1] * (x.ndim - 1 - axis)).to(dtype)
        if guard_or_false(size == x.shape[axis]):  # ATen copies along such an axis, whatever the scale.
            places, reach = outputs, 0
        else:
            places, reach = decompositions._compute_source_index(step, outputs, align_corners).clamp(min=0), 1
        before = places.long().clamp(max=x.shape[axis] - 1)
        neighbours.append((before, (before + reach).clamp(max=x.shape[axis] - 1)))
        weights.append((places - before).clamp(0, 1))

    def blend(chosen: list[Tensor]) -> Any:
        """Along the axes after those for which a neighbour has been chosen."""
        if len(chosen) == len(neighbours):
            return aten._unsafe_index(x, [None, None, *chosen]).to(dtype)
        a, b = (blend([*chosen, index]) for index in neighbours[len(chosen)])
        return a * (1 - weights[len(chosen)]) + b * weights[len(chosen)]

    return blend([]).to(x.dtype).contiguous(memory_format=suggest_memory_format(x))


def may_ignore_scale(x: Tensor, result: Tensor, scale_factor: Any) -> bool:
    """Whether an axis keeps or doubles its size only by rounding. Some of ATen's kernels then copy."""
    scales = scale_factor if isinstance(scale_factor, list | tuple) else [scale_factor] * (x.ndim - 2)
    return any(
        scale is not None and whole < scale < whole + 1 and guard_or_false(after == whole * before)
        for scale, before, after in zip(scales, x.shape[2:], result.shape[2:], strict=True)
        for whole in (1, 2)
    )


def tracing() -> Any:
    """PyTorch takes these operations apart before it looks at a backend's table of decompositions."""
    return mock.patch.object(decompositions, "_upsample_linear", _linear)
