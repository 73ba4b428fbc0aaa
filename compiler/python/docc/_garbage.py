"""Keeps Python's garbage collector from slowing a compilation."""

import contextlib
import gc
from collections.abc import Iterator

_NEW_OBJECTS = 200_000


@contextlib.contextmanager
def collected_rarely() -> Iterator[None]:
    """Imports and tracing make many objects that stay alive, which each collection would scan in vain.

    Frequent small collections also bring on a full one, and with PyTorch loaded that takes 0.3 s.
    """
    usual = gc.get_threshold()[0]
    raises = 0 < usual < _NEW_OBJECTS  # Zero means no collections, and another thread may have raised it.
    try:
        if raises:
            gc.set_threshold(_NEW_OBJECTS)
        yield
    finally:
        if raises:
            gc.set_threshold(usual)


def catch_up() -> None:
    """Makes the collection that has been put off, for a caller that would otherwise only wait."""
    if gc.isenabled() and gc.get_threshold()[0] == _NEW_OBJECTS:
        gc.collect(0)
