"""Results as JSON."""

import json
from collections.abc import Callable
from dataclasses import asdict

from tools.bench.results import Results, Row
from tools.bench.summary import standings

# Goes up when a key is removed or changes its meaning.
FORMAT_VERSION = 1

Figures = dict[str, object]


def to_json(results: Results) -> str:
    def figures(row: Row, name: str) -> Figures | None:
        measurement, share = row.measurements[name], results.share(row, name)
        if measurement.seconds is None:
            return None
        return {
            "seconds": measurement.seconds,
            "round_seconds": measurement.round_seconds,
            "first_call_seconds": measurement.first_call_seconds,
            "thread_pools": measurement.thread_pools,
            "ceiling_share": asdict(share) if share else None,
        }

    return _report(
        results,
        figures,
        rounds=results.rounds,
        ceilings=results.ceilings._asdict() if results.ceilings else None,
        summary={
            name: {label: asdict(standing) for label, standing in rivals.items()}
            for name, rivals in standings(results).items()
        },
    )


def memory_to_json(results: Results) -> str:
    def figures(row: Row, name: str) -> Figures | None:
        peak = row.measurements[name].peak_bytes
        return None if peak is None else {"peak_bytes": peak}

    return _report(results, figures)


def _report(results: Results, figures: Callable[[Row, str], Figures | None], **extra: object) -> str:
    def entry(row: Row, name: str) -> Figures:
        if problem := row.measurements[name].problem:
            return asdict(problem)
        found = figures(row, name)
        return {"status": "ok", **found} if found else {"status": "no form"}

    report = {
        "format_version": FORMAT_VERSION,
        "machine": asdict(results.machine),
        "size": results.size,
        "skipped": dict(results.skipped),
        **extra,
        "workloads": {
            row.workload.name: {
                "family": row.workload.family,
                "parameters": row.workload.sizes[results.size],
                "vectorized_baseline": row.workload.vectorized is not None,
                "input_bytes": row.input_bytes,
                "cost": asdict(row.cost),
                "contenders": {name: entry(row, name) for name in row.measurements},
            }
            for row in results.rows
        },
    }
    return json.dumps(report, indent=2) + "\n"
