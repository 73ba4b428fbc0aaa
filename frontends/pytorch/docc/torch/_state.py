"""Keeps a trial run from changing a model."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch

_NUMBERS = (bool, int, float)


def _tables(model: Any) -> list[dict[str, Any]]:
    modules = model.modules() if isinstance(model, torch.nn.Module) else ()
    return [table for each in modules for table in (vars(each), each._buffers)]


@contextlib.contextmanager
def preserved(model: Any) -> Iterator[list[str]]:
    """Puts back a module's attributes and buffers, and then lists those that had changed."""
    tables = [(table, dict(table)) for table in _tables(model)]
    tensors = [
        (name, x, x._version, x.detach().clone())
        for _, old in tables
        for name, x in old.items()
        if isinstance(x, torch.Tensor) and not x.is_inference()
    ]
    changed: list[str] = []
    try:
        yield changed
    finally:
        for table, old in tables:
            for name, before in old.items():
                now = table.get(name)
                if now is not before and not (
                    isinstance(now, _NUMBERS) and type(now) is type(before) and now == before
                ):
                    table[name] = before
                    changed.append(name)
        for name, x, version, copy in tensors:
            # Batch norm updates its statistics without counting a version.
            if x._version != version or not torch.equal(x.nan_to_num(), copy.nan_to_num()):
                x.detach().copy_(copy)
                changed.append(name)
