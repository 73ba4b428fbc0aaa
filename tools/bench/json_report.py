"""Results as JSON."""

import json
from dataclasses import asdict

from tools.bench.results import Measurement, Results

# Goes up when a key is removed or changes its meaning.
FORMAT_VERSION = 1


def to_json(results: Results) -> str:
    report = {
        "format_version": FORMAT_VERSION,
        "machine": asdict(results.machine),
        "size": results.size,
        "rounds": results.rounds,
        "workloads": {
            row.workload.name: {
                "parameters": row.workload.sizes[results.size],
                "vectorized_baseline": row.workload.vectorized is not None,
                "contenders": {name: _entry(measurement) for name, measurement in row.measurements.items()},
            }
            for row in results.rows
        },
    }
    return json.dumps(report, indent=2) + "\n"


def _entry(measurement: Measurement) -> dict[str, object]:
    if measurement.problem:
        return asdict(measurement.problem)
    return {
        "status": "ok",
        "seconds": measurement.seconds,
        "round_seconds": measurement.round_seconds,
        "first_call_seconds": measurement.first_call_seconds,
        "thread_pools": measurement.thread_pools,
    }
