"""The summary of a run."""

from collections.abc import Sequence
from statistics import geometric_mean

from tools.bench.functions.measure import Row
from tools.bench.markdown import format_ratio, format_seconds, layout

FLOOR = 0.9


def _summary(rows: Sequence[Row]) -> str:
    groups: dict[tuple[str, int], list[Row]] = {}
    for row in rows:
        groups.setdefault((row.target, row.size), []).append(row)
    lines = [("target", "elements", "rows", "geomean over NumPy", f"rows under {FLOOR}x")]
    for (target, size), own in sorted(groups.items()):
        slow = sum(row.ratio_after_allowance < FLOOR for row in own)
        mean = format_ratio(geometric_mean(row.ratio for row in own))
        lines.append((target, f"{size:,}", str(len(own)), mean, str(slow)))
    return layout(list(zip(*lines, strict=True)))


def _worst(rows: Sequence[Row], count: int) -> str:
    """The worst row of each call."""
    first: dict[str, Row] = {}
    for row in sorted(rows, key=lambda row: row.ratio_after_allowance):
        first.setdefault(row.code, row)
    lines = [("call", "dtype", "layout", "elements", "target", "NumPy", "docc", "after 1 µs")]
    for row in list(first.values())[:count]:
        times = map(format_seconds, (row.numpy_seconds, row.docc_seconds))
        ratio = format_ratio(min(row.ratio_after_allowance, 999))
        lines.append((f"`{row.code}`", row.dtype, row.layout, f"{row.size:,}", row.target, *times, ratio))  # type: ignore[arg-type]
    return layout(list(zip(*lines, strict=True)))


def to_markdown(rows: Sequence[Row], worst: int) -> str:
    timed = [row for row in rows if not row.problem]
    problems = [
        f"`{row.code}` on {row.size} {row.layout} {row.dtype}, {row.target}: {row.problem}"
        for row in rows
        if row.problem
    ]
    return "\n\n".join([_summary(timed), _worst(timed, worst), *problems]) + "\n"
