"""What a run measured, and the ratios that follow from it."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tools.bench.contenders import Contender
from tools.bench.machine import Machine
from tools.bench.protocol import Problem
from tools.bench.workloads import Workload


@dataclass
class Measurement:
    """One contender on one workload. With a problem, it has no times."""

    first_call_seconds: float | None = None
    round_seconds: list[float] = field(default_factory=list)
    thread_pools: list[str] = field(default_factory=list)
    problem: Problem | None = None

    @property
    def seconds(self) -> float | None:
        return statistics.median(self.round_seconds) if self.round_seconds else None


@dataclass(frozen=True)
class Row:
    workload: Workload
    measurements: dict[str, Measurement]

    def best_seconds(self, names: Sequence[str]) -> float | None:
        return min(filter(None, (self.measurements[name].seconds for name in names)), default=None)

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

    def names(self, package: str) -> list[str]:
        return [contender.name for contender in self.contenders if contender.package == package]

    def entrants(self) -> dict[str, list[str]]:
        """Who is compared with NumPy, by label: the better Numba variant, and each docc target."""
        entrants = {name: [name] for name in self.names("docc")}
        if numba := self.names("numba"):
            return {"best numba" if len(numba) > 1 else numba[0]: numba, **entrants}
        return entrants

    def docc_is_correct(self) -> bool:
        return not any(row.measurements[name].problem for row in self.rows for name in self.names("docc"))


def geomean(values: Iterable[float | None]) -> float | None:
    """The geometric mean of the values that are there."""
    present = [value for value in values if value is not None]
    return statistics.geometric_mean(present) if present else None
