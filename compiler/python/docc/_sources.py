"""The steps by which a compiled function finds, at each call, what it reads from outside."""

import enum
from collections.abc import Sequence
from typing import Any, NamedTuple

MISSING = object()
"""What a step finds where there is nothing."""


class Step(enum.IntEnum):
    SELF = 0
    ATTRIBUTE = 1
    ITEM = 2
    GLOBAL = 3
    CELL = 4
    CALL = 5
    SAME_NAN = 6
    """Whether the parent is a NaN, and the very object that is at the position `key`."""


class Source(NamedTuple):
    step: int
    parent: int
    """The position of the input to start from, or -1 for `root`."""
    root: Any
    key: Any
    exact: bool
    expected: Any
    key_size: int
    """The length of the signature's key before this step."""


def take(parent: Any, step: Step, key: Any, found: Sequence[Any] = ()) -> Any:
    """`found` has the values so far, by their positions."""
    try:
        if step == Step.SELF:
            return parent
        if step == Step.SAME_NAN:
            return parent is found[key] and bool(parent != parent)
        if step == Step.GLOBAL:
            return dict.get(parent, key, MISSING)
        if step == Step.ATTRIBUTE:
            return getattr(parent, key)
        return (
            parent[key] if step == Step.ITEM else parent.cell_contents if step == Step.CELL else key(parent)
        )
    except Exception:
        return MISSING
