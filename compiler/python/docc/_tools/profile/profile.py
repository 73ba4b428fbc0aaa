"""What the regions of a program have taken, and the file that holds it."""

import os
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from docc import _files, _units

_KIND, _VERSION = "trace", 1
_UNIT = {"displayTimeUnit": "ms"}
FILE_HEAD = _files.head(_KIND, _VERSION) | _UNIT
"""What every trace has. A C program, which writes its own, gets this and the fixed fields of each region."""


class Region(NamedTuple):
    """The sums over all runs of a loop nest, of a host call, or of whole calls."""

    function: str
    kind: str
    """"loop", "host" or "call"."""
    file: str
    first_line: int
    last_line: int
    target: str
    precision: str
    library: int = 0
    """Tells the compiled forms of functions apart."""
    runs: int = 0
    seconds: float = 0.0
    operations: int = 0
    bytes: int = 0
    counters: Mapping[str, int] = MappingProxyType({})

    @property
    def lines(self) -> str:
        last = f"-{self.last_line}" if self.last_line > self.first_line else ""
        return f"{os.path.basename(self.file)}:{self.first_line}{last}" if self.first_line else ""

    @property
    def title(self) -> str:
        return f"{self.function} {self.lines}{' (host call)' if self.kind == 'host' else ''}".strip()


def unmeasured(region: Region) -> dict[str, Any]:
    return {key: value for key, value in region._asdict().items() if key not in region._field_defaults}


def event(region: Region) -> dict[str, Any]:
    """What all its runs have in a Chrome trace."""
    return {"name": region.title, "cat": region.kind, "ph": "X"}


def event_details(region: Region) -> dict[str, Any]:
    lines = {"file": region.file, "first_line": region.first_line, "last_line": region.last_line}
    return {} if region.kind == "call" else lines


class Run(NamedTuple):
    region: int
    thread: int
    start: float
    seconds: float
    operations: int
    bytes: int
    counters: Mapping[str, int]


class Machine(NamedTuple):
    cpu: str
    level: str
    threads: int


class Profile:
    """`regions` has the sums. `str` gives them as a table."""

    def __init__(
        self, regions: Sequence[Region], runs: Sequence[Run], machine: Machine, process: int
    ) -> None:
        self.regions = regions
        self._runs, self._machine, self._process = runs, machine, process

    def __str__(self) -> str:
        parts = sorted((x for x in self.regions if x.kind != "call"), key=lambda x: -x.seconds)
        total = sum(x.seconds for x in self.regions if x.kind == "call")
        if not total:
            return 'Nothing has been timed. Give a function instrumentation_mode="ols", and call it.'
        counters = list(dict.fromkeys(name for x in parts for name in x.counters))
        rows = [["Region", "Runs", "Time", "Share", "Gop/s", "GB/s", *counters]]

        def row(title: str, runs: object, seconds: float, *rest: str) -> list[str]:
            cells = [title, str(runs), _units.duration(seconds), f"{seconds / total:.1%}", *rest]
            return cells + [""] * (len(rows[0]) - len(cells))

        for x in parts:
            rates = (
                f"{count / x.seconds / 1e9:.3g}" if count and x.seconds else ""
                for count in (x.operations, x.bytes)
            )
            counts = (f"{x.counters[name]:,}" if name in x.counters else "" for name in counters)
            same = [y for y in self.regions if y.kind == x.kind and y.title == x.title]
            title = f"{x.title} #{same.index(x) + 1}" if same[1:] else x.title
            rows.append(row(title, x.runs, x.seconds, *rates, *counts))
        rows.append(row("outside these regions", "", max(total - sum(x.seconds for x in parts), 0)))
        rows.append(row("all calls", sum(x.runs for x in self.regions if x.kind == "call"), total))
        missing = "" if "cycles" in counters or not parts else "\nThe system gave no hardware counters."
        return _units.table(rows) + missing

    __repr__ = __str__

    def save(self, path: _files.Path) -> None:
        """Writes a Chrome trace, for Perfetto, chrome://tracing and `docc report`."""
        content = {
            **_UNIT,
            "process": self._process,
            "machine": self._machine._asdict(),
            "regions": [x._replace(counters=dict(x.counters))._asdict() for x in self.regions],
            "traceEvents": [self._event(run) for run in sorted(self._runs, key=lambda x: x.start)],
        }
        _files.write_text(path, _files.text(_KIND, _VERSION, content))

    def _event(self, run: Run) -> dict[str, Any]:
        region = self.regions[run.region]
        details: dict[str, Any] = {"region": run.region, **event_details(region)}
        if region.kind != "call":
            details |= {"operations": run.operations, "bytes": run.bytes, **run.counters}
        return {
            **event(region),
            "ts": round(run.start * 1e6, 3),
            "dur": round(run.seconds * 1e6, 3),
            "pid": self._process,
            "tid": run.thread,
            "args": details,
        }

    def roofline(self, path: _files.Path) -> None:
        """Measures this machine for a few seconds, and draws the loop nests under its ceilings."""
        from docc._tools.profile import roofline

        roofline.write(path, self.regions, self._machine)


def _checked(kind: Any, fields: dict[str, Any]) -> Any:
    record = kind(**fields)
    for name, wanted in kind.__annotations__.items():
        if wanted in (int, float, str) and not isinstance(
            fields[name], (int, float) if wanted is float else wanted
        ):
            raise ValueError(f"its {name} is {fields[name]!r}")
    return record


def load(path: _files.Path) -> Profile:
    """The sums of a saved profile. Raises ValueError."""
    with _files.reading(path, _KIND, _VERSION) as document:
        regions = [_checked(Region, each) for each in document["regions"]]
        regions = [x._replace(counters={k: int(n) for k, n in x.counters.items()}) for x in regions]
        return Profile(regions, (), _checked(Machine, document["machine"]), document["process"])
