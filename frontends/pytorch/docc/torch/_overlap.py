"""Tensors that share memory while one is written, which a graph without side effects cannot express."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import torch
from docc.torch._devices import bytes_spanned
from torch._prims_common import is_non_overlapping_and_dense_or_false
from torch.fx.experimental.symbolic_shapes import guard_or_false

_storage_id = torch._C._storage_id


def repeats_elements(x: torch.Tensor) -> bool:
    """As after `expand`. Eager mode refuses most writes to such a tensor."""
    axes = zip(x.shape, x.stride(), strict=True)
    return any(guard_or_false(step == 0) and guard_or_false(n > 1) for n, step in axes)


def intersect(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Eager mode's test for tensors of one storage, which needs dense ones. Dynamic sizes get guards."""
    if not all(map(is_non_overlapping_and_dense_or_false, (a, b))):
        return False
    (a_start, a_end), (b_start, b_end) = (
        (x.storage_offset() * x.element_size(), (x.storage_offset() + x.numel()) * x.element_size())
        for x in (a, b)
    )
    return bool(guard_or_false(a_start < b_end) and guard_or_false(b_start < a_end))


def coincide(a: torch.Tensor, b: torch.Tensor) -> bool:
    """For tensors of one storage, whether they show the same elements at the same positions."""
    first, second = ((x.element_size(), x.storage_offset(), *x.shape, *x.stride()) for x in (a, b))
    return a.ndim == b.ndim and all(guard_or_false(m == n) for m, n in zip(first, second, strict=True))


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

    def overlaps(inputs: Sequence[Any]) -> list[tuple[int, ...]]:
        storages = [_storage_id(inputs[k]) for k in tensors]
        if len(set(storages)) == len(storages):
            return []
        targets = {_storage_id(inputs[k]) for k in written}
        spans = sorted(
            (inputs[k].data_ptr(), inputs[k].data_ptr() + bytes_spanned(inputs[k]), k)
            for k, storage in zip(tensors, storages, strict=True)
            if storage in targets
        )
        found, unfinished = [], list[tuple[int, int]]()
        for start, end, k in spans:
            unfinished = [(stop, other) for stop, other in unfinished if stop > start]
            found += [
                (other, k, inputs[other].storage_offset(), inputs[k].storage_offset())
                for _, other in unfinished
                if k in written or other in written
            ]
            unfinished.append((end, k))
        return sorted(found)

    traced = overlaps(examples)
    return lambda *inputs: (compiled if overlaps(inputs) == traced else eager)(*inputs)
