"""Asks ATen what an operation does, by running it on tiny tensors with the same dtypes and axis orders.

Tracing uses PyTorch's Python models of the operations, which lack some checks and choose other strides.
"""

import functools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from docc.torch._nodes import dense_strides, memory_order
from docc.torch._symbols import hint
from torch._dispatch.python import no_python_dispatcher
from torch.utils._python_dispatch import _disable_current_modes

# Most window sizes still fit into this extent.
_MAX_EXTENT = 12


class _Tensor(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype
    device: torch.device


class _Constant(NamedTuple):
    value: Any
    kind: type
    """Keeps 1, 1.0 and True apart in the cache."""


def named_arguments(
    operation: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Iterator[tuple[Any, Any]]:
    """Each argument that was given, after its entry in the operation's schema."""
    for k, entry in enumerate(operation._schema.arguments):
        if k < len(args) or entry.name in kwargs:
            yield entry, args[k] if k < len(args) else kwargs[entry.name]


def _describe(value: Any, whole_axis: int | None) -> Any:
    if isinstance(value, list | tuple):
        return tuple(_describe(each, whole_axis) for each in value)
    if not isinstance(value, torch.Tensor):
        return _Constant(hint(value), type(value))
    shape = tuple(n if k == whole_axis else min(n, _MAX_EXTENT) for k, n in enumerate(map(hint, value.shape)))
    moving = [axis for axis in range(value.ndim) if hint(value.stride(axis))]
    # An axis of extent 1 has the same stride as the one outside it.
    moving.sort(key=lambda axis: (-hint(value.stride(axis)), shape[axis] == 1))
    return _Tensor(shape, tuple(dense_strides(shape, moving)), value.dtype, value.device)


def _make(description: Any, element: int) -> Any:
    if isinstance(description, _Constant):
        return description.value
    if isinstance(description, _Tensor):
        shape, strides, dtype, device = description
        return torch.empty_strided(shape, strides, dtype=dtype, device=device).fill_(element)
    return [_make(each, element) for each in description]


@functools.lru_cache(4096)
def _run(operation: Any, described: tuple[tuple[str, Any], ...]) -> list[tuple[int, ...] | None] | None:
    with _disable_current_modes(), no_python_dispatcher(), warnings.catch_warnings(action="ignore"):
        # 0 is a valid index and a valid probability, but no divisor.
        arguments = {name: _make(each, int(name == "other")) for name, each in described}
        try:
            results = operation(**arguments)
        except (RuntimeError, ValueError, IndexError):
            return None
        results = results if isinstance(results, list | tuple) else [results]
        return [memory_order(x) if isinstance(x, torch.Tensor) else None for x in results]


def result_orders(
    operation: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> list[tuple[int, ...] | None] | None:
    """The `memory_order` of each result, or None if ATen raises. No size may depend on data."""
    named = list(named_arguments(operation, args, kwargs))

    def attempt(whole_axis: int | None) -> list[tuple[int, ...] | None] | None:
        return _run(operation, tuple((entry.name, _describe(value, whole_axis)) for entry, value in named))

    return attempt(None) or attempt(1)  # Channels may have to divide into groups.
