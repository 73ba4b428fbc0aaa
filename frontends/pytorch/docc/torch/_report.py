"""Where the time of compiled models goes."""

import collections
import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from docc._errors import SourceLine


class Report:
    """`native` has the seconds spent in each of docc's kernels, and `aten` in each operation left to ATen."""

    def __init__(self) -> None:
        self.native: dict[str, float] = collections.defaultdict(float)
        self.aten: dict[str, float] = collections.defaultdict(float)

    def __str__(self) -> str:
        total, lines = sum(self.native.values()) + sum(self.aten.values()), []
        for title, seconds in (("Left to ATen", self.aten), ("Compiled", self.native)):
            lines.append(f"{title}:" + ("" if seconds else " nothing"))
            for name, spent in sorted(seconds.items(), key=lambda item: -item[1]):
                lines.append(f"{spent / (total or 1):8.1%}{spent * 1e3:10.3f} ms  {name}")
        return "\n".join(lines)


class AtenCall(NamedTuple):
    operation: str
    origin: SourceLine | None


OPEN: list[Report] = []
WATCHERS: list[Callable[[Any], None]] = []
"""Each is told of every AtenCall, and of every run of a segment."""


@contextlib.contextmanager
def watching() -> Iterator[list[Any]]:
    """What this thread runs inside the block."""
    events: list[Any] = []
    thread = threading.get_ident()

    def watch(event: Any) -> None:
        if threading.get_ident() == thread:
            events.append(event)

    WATCHERS.append(watch)
    try:
        yield events
    finally:
        WATCHERS.remove(watch)


@contextlib.contextmanager
def report() -> Iterator[Report]:
    """Times the graphs that run inside the block, on any thread."""
    OPEN.append(result := Report())
    try:
        yield result
    finally:
        OPEN.remove(result)


def timed(operation: Callable[..., Any], origin: SourceLine | None, name: str) -> Callable[..., Any]:
    def in_aten(*args: Any, **kwargs: Any) -> Any:
        start = time.perf_counter()
        result = operation(*args, **kwargs)
        for each in OPEN:
            each.aten[name] += time.perf_counter() - start
        for watcher in WATCHERS:
            watcher(AtenCall(name, origin))
        return result

    return in_aten
