"""The cells, tables and notes that the reports are made of."""

import textwrap
from collections.abc import Sequence

from tools.bench.results import Measurement, Results, Row, geomean

VECTORIZED_MARK = "†"
LOSS_MARK = "▼"


def format_seconds(seconds: float) -> str:
    for unit, scale in (("µs", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{three_digits(seconds * scale)} {unit}"
    return f"{three_digits(seconds)} s"


def format_ratio(ratio: float) -> str:
    return f"{ratio:.2g}x" if ratio < 0.1 else f"{three_digits(ratio)}x"


def row_label(row: Row) -> str:
    return f"{row.workload.name} {VECTORIZED_MARK}" if row.workload.vectorized else row.workload.name


def three_digits(value: float) -> str:
    return f"{value:.{2 if value < 9.995 else 1 if value < 99.95 else 0}f}"


def ratio_cell(ratio: float | None) -> str:
    if ratio is None:
        return "-"
    return f"{LOSS_MARK} {format_ratio(ratio)}" if ratio < 1 else format_ratio(ratio)


def coverage(present: int, total: int) -> str:
    return f" ({present} of {total})" if 0 < present < total else ""


def layout(columns: Sequence[Sequence[str]]) -> str:
    """A table that also lines up in a terminal: names to the left, figures to the right."""
    padded = []
    for index, (title, *cells) in enumerate(columns):
        width = max(3, *map(len, (title, *cells)))
        rule = "-" * (width - 1) + (":" if index else "-")
        padded.append([cell.rjust(width) if index else cell.ljust(width) for cell in (title, rule, *cells)])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*padded, strict=True))


def figure_cell(measurement: Measurement, text: str | None) -> str:
    return f"**{measurement.problem.status}**" if measurement.problem else text or "-"


def ratio_column(title: str, ratios: Sequence[float | None]) -> list[str]:
    """The ratios, above their geometric mean."""
    summary = ratio_cell(geomean(ratios)) + coverage(len(ratios) - ratios.count(None), len(ratios))
    return [title, *map(ratio_cell, ratios), f"**{summary}**" if any(ratios) else summary]


def machine_line(results: Results) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in results.machine.versions.items())
    return f"{results.machine.cpu}; {versions}."


def marks_legend(results: Results) -> str:
    legend = f"{LOSS_MARK} marks a loss."
    if any(row.workload.vectorized for row in results.rows):
        legend += f" {VECTORIZED_MARK} marks scalar loops: NumPy runs a vectorized form instead."
    return legend


def problems(results: Results) -> list[str]:
    """A paragraph for everything that was skipped, failed or was wrong."""
    return [f"Skipped {what}: {reason}." for what, reason in results.skipped.items()] + [
        f"{name} on {row.workload.name}, {problem.status}:\n\n{textwrap.indent(problem.detail, '    ')}"
        for row in results.rows
        for name, measurement in row.measurements.items()
        if (problem := measurement.problem)
    ]
