"""What a run measured, and the ratios that follow from it."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tools.bench.ceilings import Ceilings, Share
from tools.bench.contenders import BASELINE, DOCC, Contender
from tools.bench.machine import Machine
from tools.bench.protocol import Problem
from tools.bench.workloads import Workload
from tools.bench.workloads.cost import Cost

BEST_PEER = "best peer"


@dataclass
class Measurement:
    """One contender on one workload. It has no figures with a problem, or without a form to run."""

    first_call_seconds: float | None = None
    round_seconds: list[float] = field(default_factory=list)
    thread_pools: list[str] = field(default_factory=list)
    peak_bytes: int | None = None
    problem: Problem | None = None

    @property
    def seconds(self) -> float | None:
        return statistics.median(self.round_seconds) if self.round_seconds else None


@dataclass(frozen=True)
class Row:
    workload: Workload
    measurements: dict[str, Measurement]
    cost: Cost
    input_bytes: int

    def fastest(self, names: Sequence[str]) -> str | None:
        times = {name: seconds for name in names if (seconds := self.measurements[name].seconds)}
        return min(times, key=times.__getitem__, default=None)

    def best_seconds(self, names: Sequence[str]) -> float | None:
        name = self.fastest(names)
        return self.measurements[name].seconds if name else None

    def speedup(self, names: Sequence[str], over: Sequence[str]) -> float | None:
        """How many times as fast the best of `names` is as the best of `over`, if both have a time."""
        ours, theirs = self.best_seconds(names), self.best_seconds(over)
        return theirs / ours if ours and theirs else None


@dataclass(frozen=True)
class Results:
    machine: Machine
    size: str
    rounds: int
    contenders: Sequence[Contender]
    rows: Sequence[Row]
    ceilings: Ceilings | None = None
    skipped: Mapping[str, str] = field(default_factory=dict)
    """What was asked for and left out, such as a peer that is not installed, with the reason."""

    def names(self, package: str) -> list[str]:
        return [contender.name for contender in self.contenders if contender.package == package]

    def peers(self) -> dict[str, list[str]]:
        """NumPy and the other tools, by label. Of a tool's variants, the fastest counts."""
        packages = dict.fromkeys(contender.package for contender in self.contenders)
        variants = {package: self.names(package) for package in packages if package != DOCC}
        return {f"best {package}" if names[1:] else names[0]: names for package, names in variants.items()}

    def rivals(self) -> dict[str, list[str]]:
        """Who docc is compared with, by label: each peer, and the fastest of them on each workload."""
        peers = self.peers()
        everyone = [name for names in peers.values() for name in names]
        return peers | {BEST_PEER: everyone} if len(peers) > 1 else peers

    def entrants(self) -> dict[str, list[str]]:
        """Who is compared with NumPy, by label: each other peer, and each docc target."""
        peers = {label: names for label, names in self.peers().items() if label != BASELINE}
        return peers | {name: [name] for name in self.names(DOCC)}

    def share(self, row: Row, name: str) -> Share | None:
        seconds = row.measurements[name].seconds
        return self.ceilings.share(row.cost, seconds) if self.ceilings and seconds else None

    def docc_is_correct(self) -> bool:
        return not any(row.measurements[name].problem for row in self.rows for name in self.names(DOCC))


def geomean(values: Iterable[float | None]) -> float | None:
    """The geometric mean of the values that are there."""
    present = [value for value in values if value is not None]
    return statistics.geometric_mean(present) if present else None
