"""Peak memory as Markdown."""

from tools.bench.contenders import BASELINE, DOCC
from tools.bench.markdown import (
    figure_cell,
    layout,
    machine_line,
    marks_legend,
    problems,
    ratio_column,
    row_label,
)
from tools.bench.results import Results, Row

MEBIBYTE = 1 << 20


def memory_to_markdown(results: Results) -> str:
    rows = results.rows
    columns = [
        ["workload", *map(row_label, rows), "**geomean**"],
        ["inputs", *(_format_bytes(row.input_bytes) for row in rows), ""],
    ]
    for contender in results.contenders:
        measurements = (row.measurements[contender.name] for row in rows)
        columns.append(
            [contender.name, *(figure_cell(m, _format_bytes(m.peak_bytes)) for m in measurements), ""]
        )
    for name in results.names(DOCC):
        columns.append(ratio_column(f"{BASELINE} over {name}", [_saving(row, name) for row in rows]))
    sections = [
        "Peak resident memory of one call above its inputs, with its result and without compiling.\n"
        f"Size: {results.size}. Threads: {results.machine.threads}.\n{machine_line(results)}",
        layout(columns),
        f"A ratio counts anything below 1 MiB as 1 MiB; {marks_legend(results)}",
        *problems(results),
    ]
    return "\n\n".join(sections) + "\n"


def _format_bytes(count: int | None) -> str:
    return "-" if count is None else f"{count / MEBIBYTE:.1f} MiB"


def _saving(row: Row, name: str) -> float | None:
    """The kernel's count of resident pages is off by some hundreds of KiB, hence the floor."""
    ours, theirs = row.measurements[name].peak_bytes, row.measurements[BASELINE].peak_bytes
    return None if ours is None or theirs is None else max(theirs, MEBIBYTE) / max(ours, MEBIBYTE)
