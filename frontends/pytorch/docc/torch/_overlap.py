"""Tensors that share memory while one is written, which a graph without side effects cannot express."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

import torch
from docc.torch._devices import address, bytes_spanned
from torch._prims_common import is_non_overlapping_and_dense_or_false
from torch.fx.experimental.symbolic_shapes import guard_or_false, has_free_unbacked_symbols


def repeats_elements(x: torch.Tensor) -> bool:
    """As after `expand`. Eager mode refuses most writes to such a tensor."""
    axes = zip(x.shape, x.stride(), strict=True)
    return any(guard_or_false(step == 0) and guard_or_false(n > 1) for n, step in axes)


def collide(target: torch.Tensor, source: torch.Tensor, *, is_elementwise: bool) -> bool:
    """For tensors of one storage, whether eager mode would raise, or read what it has just overwritten."""
    same_steps = is_elementwise and _have_same_steps(target, source)
    ahead = source.storage_offset() - target.storage_offset()
    if same_steps and guard_or_false(ahead == 0):
        return False
    if all(map(is_non_overlapping_and_dense_or_false, (target, source))):
        return _ranges_intersect(target, source)
    # With gaps, eager mode does not look for an overlap. Its loops go up through memory.
    return not (same_steps and guard_or_false(ahead > 0)) and _share_elements(target, source)


def _have_same_steps(a: torch.Tensor, b: torch.Tensor) -> bool:
    first, second = ((x.element_size(), *x.shape, *x.stride()) for x in (a, b))
    return a.ndim == b.ndim and all(guard_or_false(m == n) for m, n in zip(first, second, strict=True))


def _ranges_intersect(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Eager mode's test for dense tensors. Dynamic sizes get guards."""
    (a_start, a_end), (b_start, b_end) = (
        (x.storage_offset() * x.element_size(), (x.storage_offset() + x.numel()) * x.element_size())
        for x in (a, b)
    )
    return bool(guard_or_false(a_start < b_end) and guard_or_false(b_start < a_end))


def _interleave(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Whether one lies beyond the other, or in the gaps of one of its axes. Dynamic sizes get guards."""
    axes = [
        [(n, step * x.element_size()) for n, step in zip(x.shape, x.stride(), strict=True)] for x in (a, b)
    ]
    ahead = b.storage_offset() * b.element_size() - a.storage_offset() * a.element_size()

    def widths(period: Any) -> list[Any]:
        """The bytes that each spans, without the axes that step by whole periods."""
        return [
            x.element_size()
            + sum((n - 1) * step for n, step in own if period is None or not _is_multiple(step, period))
            for x, own in zip((a, b), axes, strict=True)
        ]

    def fit(distance: Any, period: Any) -> bool:
        first, second = widths(period)
        return bool(guard_or_false(first <= distance) and guard_or_false(distance + second <= period))

    first, second = widths(None)
    if guard_or_false(first <= ahead) or guard_or_false(second <= -ahead):
        return True
    return any(guard_or_false(step > 0) and fit(ahead % step, step) for _, step in axes[0])


def _is_multiple(step: Any, period: Any) -> bool:
    return bool(guard_or_false(step >= period) and guard_or_false(step % period == 0))


def _share_elements(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Unless they plainly do not, this ties the graph to the sizes of the call that is being compiled."""
    if _interleave(a, b):
        return False
    if has_free_unbacked_symbols([a, b]):
        return True
    start = np.empty(16, np.uint8)

    def addresses(x: torch.Tensor) -> Any:
        """An array with the tensor's layout. NumPy compares addresses only, so none of it need exist."""
        steps = [int(step) * x.element_size() for step in (x.storage_offset(), *x.stride())]
        return as_strided(start.view(f"S{x.element_size()}"), [2, *map(int, x.shape)], steps)[1:]

    return np.shares_memory(addresses(a), addresses(b))


def _has_storage(x: Any) -> bool:
    return type(x) in (torch.Tensor, torch.nn.Parameter) and x.layout == torch.strided and not x.is_nested


def unless_sharing_changes(
    compiled: Callable[..., Any], eager: Callable[..., Any], examples: Sequence[Any], written: Collection[int]
) -> Callable[..., Any]:
    """Calls `eager` if a `written` input overlaps other inputs otherwise than in the examples.

    A graph is traced for the overlaps of its examples, and PyTorch has no guard against new ones.
    """
    tensors = [k for k, x in enumerate(examples) if _has_storage(x)]
    written = set(written).intersection(tensors)
    if not written or len(tensors) < 2:
        return compiled

    def overlaps(inputs: Sequence[Any]) -> list[tuple[int, int, int, int]]:
        storages = [inputs[k].untyped_storage() for k in tensors]
        # One that cannot be resized may borrow its memory, as from NumPy, and so share it with any other.
        if len(set(storages)) == len(storages) and all(map(torch.UntypedStorage.resizable, storages)):
            return []
        found, unfinished = [], list[tuple[int, int]]()
        for start, k in sorted((address(inputs[k]), k) for k in tensors if inputs[k].numel()):
            unfinished = [(end, other) for end, other in unfinished if end > start]
            found += [
                (other, k, inputs[other].storage_offset(), inputs[k].storage_offset())
                for _, other in unfinished
                if k in written or other in written
            ]
            unfinished.append((start + bytes_spanned(inputs[k]), k))
        return sorted(found)

    # The trace knows only of overlaps within a storage.
    traced = [
        (a, b, *offsets)
        for a, b, *offsets in overlaps(examples)
        if examples[a].untyped_storage() is examples[b].untyped_storage()
    ]
    return lambda *inputs: (compiled if overlaps(inputs) == traced else eager)(*inputs)
