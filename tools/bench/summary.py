"""How each docc target fares against each peer, over all workloads."""

from dataclasses import dataclass

from tools.bench.contenders import DOCC
from tools.bench.results import Results, geomean


@dataclass(frozen=True)
class Match:
    workload: str
    opponent: str
    speedup: float


@dataclass(frozen=True)
class Standing:
    """Over the workloads on which both sides have a time."""

    geomean: float | None
    workloads: int
    worst: Match | None
    losses: list[Match]
    """The worst comes first."""


def standings(results: Results) -> dict[str, dict[str, Standing]]:
    """By docc target, then by rival."""
    return {
        name: {label: _standing(results, name, others) for label, others in results.rivals().items()}
        for name in results.names(DOCC)
    }


def _standing(results: Results, name: str, others: list[str]) -> Standing:
    matches = [
        Match(row.workload.name, opponent, speedup)
        for row in results.rows
        if (opponent := row.fastest(others)) and (speedup := row.speedup([name], [opponent]))
    ]
    matches.sort(key=lambda match: match.speedup)
    return Standing(
        geomean(match.speedup for match in matches),
        len(matches),
        matches[0] if matches else None,
        [match for match in matches if match.speedup < 1],
    )
