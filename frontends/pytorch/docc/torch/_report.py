"""Where the time of compiled models goes."""

import collections
import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any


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


OPEN: list[Report] = []


@contextlib.contextmanager
def report() -> Iterator[Report]:
    """Times the graphs that run inside the block, on any thread."""
    OPEN.append(result := Report())
    try:
        yield result
    finally:
        OPEN.remove(result)


def timed(operation: Callable[..., Any]) -> Callable[..., Any]:
    def in_aten(*args: Any, **kwargs: Any) -> Any:
        start = time.perf_counter()
        result = operation(*args, **kwargs)
        for each in OPEN:
            each.aten[str(operation)] += time.perf_counter() - start
        return result

    return in_aten
