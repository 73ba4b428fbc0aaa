"""A sequence of allocations, and its exports."""

import csv
import io
import itertools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from docc import _files
from docc.memory import _checks
from docc.memory._library import EVENT_KINDS
from docc.memory._pipeline import Pipeline

_VERSION = 1


class Event(NamedTuple):
    kind: str
    """One of "malloc", "free", "resize", and "use" for another stream."""
    block: int
    size: int
    stream: int = 0
    seconds: float = 0.0
    reserved_bytes: int | None = None
    """Afterwards, if a pool made the trace."""


class Trace:
    """`events` has named tuples of kind, block, size, stream, seconds and reserved_bytes."""

    def __init__(self, events: Iterable[Any] = ()) -> None:
        self.events = [Event(*each) for each in events]
        self._live_bytes()

    def __repr__(self) -> str:
        return f"<Trace of {len(self.events)} events, with up to {self.peak_live_bytes} bytes live>"

    @classmethod
    def from_torch(cls, step: Callable[..., Any], *args: Any) -> "Trace":
        """Really runs `step(*args)`, on any device, and records the memory of its tensors."""
        from docc.memory import _recorder

        return cls(_recorder.record(step, args))

    def _live_bytes(self) -> list[int]:
        """After each event. Raises ValueError unless the events make sense."""
        sizes: dict[int, int] = {}
        changes = []
        for number, (kind, block, size, *_) in enumerate(self.events):
            if kind not in EVENT_KINDS or (block in sizes) == (kind == "malloc"):
                raise ValueError(f"Event {number} cannot be a {kind!r} of block {block!r}.")
            before = sizes.pop(block, 0)
            if kind != "free":
                sizes[block] = before if kind == "use" else _checks.integer("size", size)
            changes.append(sizes.get(block, 0) - before)
        return list(itertools.accumulate(changes))

    @property
    def peak_live_bytes(self) -> int:
        return max(self._live_bytes(), default=0)

    def pipeline(self, name: str = "trace") -> Pipeline:
        """Each event is a stage, and each buffer is named after the one that makes it."""
        pipeline, alive = Pipeline(name), dict[int, tuple[int, int]]()
        for stage, (kind, block, size, *_) in enumerate(self.events):
            if kind in ("free", "resize"):
                first, had = alive.pop(block)
                pipeline.add_buffer(str(first), had, first, stage - 1)
            if kind in ("malloc", "resize"):
                alive[block] = stage, size
        for first, size in alive.values():
            pipeline.add_buffer(str(first), size, first, len(self.events) - 1)
        return pipeline

    def save(self, path: _files.Path) -> None:
        """As JSON."""
        _files.write_text(
            path, _files.text("memory.trace", _VERSION, {"columns": Event._fields, "events": self.events})
        )

    @classmethod
    def load(cls, path: _files.Path) -> "Trace":
        with _files.reading(path, "memory.trace", _VERSION) as document:
            return cls(document["events"])

    def to_csv(self) -> str:
        """A row for each event, with the bytes that are live afterwards."""
        rows = ((*event, live) for event, live in zip(self.events, self._live_bytes(), strict=True))
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(
            [(*Event._fields, "live_bytes"), *rows]
        )
        return text.getvalue()

    def plot(self, path: _files.Path) -> None:
        """Draws the live and the reserved memory, event by event, in the format that the suffix names."""
        from docc.memory import _plot

        _plot.write(path, self._live_bytes(), [event.reserved_bytes for event in self.events])
