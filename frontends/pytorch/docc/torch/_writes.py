"""Notices writes to a weight without reading it, also those that its version counter misses.

A storage is marked as copy-on-write, with no second owner. PyTorch takes the mark off, without copying
anything, whenever it gives out an address for writing: to an operation on `p.data`, a fused optimizer,
`numpy()` or DLPack. So the contents are unchanged while the mark is on, unless an address is from before it.
"""

import threading
import weakref
from typing import Any

import torch

# For each marked storage, an object that stands for its contents.
_TOKENS: Any = weakref.WeakKeyDictionary()
_MARKING = threading.Lock()
# The weight itself, and the Python object of its storage.
_OWN_REFERENCES = 2


def _mark(weight: torch.Tensor) -> bool:
    # An array or a DLPack capsule that has the address keeps a tensor alive: either another one,
    if torch._C._storage_Use_Count(weight.untyped_storage()._cdata) > _OWN_REFERENCES:
        return False
    # or the weight itself, which PyTorch exports only if it needs no gradient.
    if not weight.requires_grad and weight._use_count() > 1:
        return False
    try:
        torch._lazy_clone(weight)
    except RuntimeError:  # The memory is not from PyTorch's allocator, but a file's, NumPy's or shared.
        return False
    return True


def token(weight: torch.Tensor) -> object | None:
    """The same object until the weight's storage may have been written. None if a write could be missed."""
    storage = weight.untyped_storage()
    with _MARKING:
        if storage not in _TOKENS or not torch._C._is_cow_tensor(weight):
            _TOKENS.pop(storage, None)
            if weight.is_inference() or not _mark(weight):
                return None
            _TOKENS[storage] = object()
        found: object = _TOKENS[storage]
    return found
