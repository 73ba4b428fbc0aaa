"""Results as Markdown."""

import statistics
import textwrap
from collections.abc import Sequence

from tools.bench.contenders import BASELINE
from tools.bench.results import Measurement, Results, Row, geomean

VECTORIZED_MARK = "†"
LOSS_MARK = "▼"


def format_seconds(seconds: float) -> str:
    for unit, scale in (("µs", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{_three_digits(seconds * scale)} {unit}"
    return f"{_three_digits(seconds)} s"


def format_ratio(ratio: float) -> str:
    return f"{ratio:.2g}x" if ratio < 0.1 else f"{_three_digits(ratio)}x"


def row_label(row: Row) -> str:
    return f"{row.workload.name} {VECTORIZED_MARK}" if row.workload.vectorized else row.workload.name


def to_markdown(results: Results) -> str:
    machine = results.machine
    versions = ", ".join(f"{name} {version}" for name, version in machine.versions.items())
    legend = f"A ratio is a speedup; {LOSS_MARK} marks a loss."
    if any(row.workload.vectorized for row in results.rows):
        legend += f" {VECTORIZED_MARK} marks scalar loops: NumPy runs the idiomatic vectorized form instead."
    sections = [
        f"Size: {results.size}. Rounds: {results.rounds} (the median is shown). Threads: {machine.threads}.\n"
        f"{machine.cpu}; {versions}.",
        _times(results),
        legend,
        "First call, in a new process with an empty cache (compile and run):",
        _first_calls(results),
        *_problems(results),
    ]
    return "\n\n".join(sections) + "\n"


def _three_digits(value: float) -> str:
    return f"{value:.{2 if value < 9.995 else 1 if value < 99.95 else 0}f}"


def _time_cell(measurement: Measurement, seconds: float | None) -> str:
    if measurement.problem:
        return f"**{measurement.problem.status}**"
    return "-" if seconds is None else format_seconds(seconds)


def _ratio_cell(ratio: float | None) -> str:
    if ratio is None:
        return "-"
    return f"{LOSS_MARK} {format_ratio(ratio)}" if ratio < 1 else format_ratio(ratio)


def _coverage(present: int, total: int) -> str:
    return f" ({present} of {total})" if 0 < present < total else ""


def _times(results: Results) -> str:
    rows = results.rows
    columns = [["workload", *map(row_label, rows), "**geomean**"]]
    for contender in results.contenders:
        measurements = [row.measurements[contender.name] for row in rows]
        columns.append([contender.name, *(_time_cell(m, m.seconds) for m in measurements), ""])

    entrants = results.entrants()
    comparisons = [(f"{label} over {BASELINE}", names, [BASELINE]) for label, names in entrants.items()]
    for label, names in entrants.items():
        if names == results.names("numba"):
            comparisons += [(f"{name} over {label}", [name], names) for name in results.names("docc")]
    for title, names, over in comparisons:
        ratios = [row.speedup(names, over) for row in rows]
        summary = _ratio_cell(geomean(ratios)) + _coverage(len(rows) - ratios.count(None), len(rows))
        columns.append([title, *map(_ratio_cell, ratios), f"**{summary}**" if any(ratios) else summary])
    return _layout(columns)


def _first_calls(results: Results) -> str:
    columns = [["workload", *map(row_label, results.rows), "**median**"]]
    for contender in results.contenders:
        measurements = [row.measurements[contender.name] for row in results.rows]
        times = [m.first_call_seconds for m in measurements if m.first_call_seconds is not None]
        coverage = _coverage(len(times), len(measurements))
        summary = f"**{format_seconds(statistics.median(times))}{coverage}**" if times else "-"
        columns.append(
            [contender.name, *(_time_cell(m, m.first_call_seconds) for m in measurements), summary]
        )
    return _layout(columns)


def _problems(results: Results) -> list[str]:
    return [
        f"{name} on {row.workload.name}, {problem.status}:\n\n{textwrap.indent(problem.detail, '    ')}"
        for row in results.rows
        for name, measurement in row.measurements.items()
        if (problem := measurement.problem)
    ]


def _layout(columns: Sequence[Sequence[str]]) -> str:
    """A table that also lines up in a terminal: names to the left, figures to the right."""
    padded = []
    for index, (title, *cells) in enumerate(columns):
        width = max(3, *map(len, (title, *cells)))
        rule = "-" * (width - 1) + (":" if index else "-")
        padded.append([cell.rjust(width) if index else cell.ljust(width) for cell in (title, rule, *cells)])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*padded, strict=True))
