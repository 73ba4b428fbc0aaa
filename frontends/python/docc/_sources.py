"""The steps by which a compiled function finds, at each call, what it reads from outside."""

import enum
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


class Source(NamedTuple):
    step: int
    parent: int
    """The position of the input to start from, or -1 for `root`."""
    root: Any
    key: Any
    exact: bool
    expected: Any


def take(parent: Any, step: Step, key: Any) -> Any:
    try:
        if step == Step.GLOBAL:
            return dict.get(parent, key, MISSING)
        if step == Step.ATTRIBUTE:
            return getattr(parent, key)
        return (
            parent[key] if step == Step.ITEM else parent.cell_contents if step == Step.CELL else key(parent)
        )
    except Exception:
        return MISSING
