"""Times as Markdown."""

import statistics

from tools.bench.ceilings import Ceilings, Share
from tools.bench.contenders import BASELINE, DOCC
from tools.bench.markdown import (
    coverage,
    figure_cell,
    format_ratio,
    format_seconds,
    layout,
    machine_line,
    marks_legend,
    problems,
    ratio_cell,
    ratio_column,
    row_label,
    three_digits,
)
from tools.bench.results import Measurement, Results, geomean
from tools.bench.summary import Standing, standings


def to_markdown(results: Results) -> str:
    sections = [
        f"Size: {results.size}. Rounds: {results.rounds} (the median is shown). "
        f"Threads: {results.machine.threads}.\n{machine_line(results)}",
        _times(results),
        f"A ratio is a speedup; {marks_legend(results)} A dash means that there is no form to run.",
        *([_ceilings(results.ceilings)] if results.ceilings else []),
        *(part for name, rivals in standings(results).items() for part in _summary(name, rivals)),
        "First call, in a new process with an empty cache (compile and run):",
        _first_calls(results),
        *problems(results),
    ]
    return "\n\n".join(sections) + "\n"


def _time_cell(measurement: Measurement, seconds: float | None) -> str:
    return figure_cell(measurement, None if seconds is None else format_seconds(seconds))


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.2g}%" if fraction < 0.0995 else f"{fraction:.0%}"


def _share_column(title: str, shares: list[Share | None]) -> list[str]:
    mean = geomean(share.fraction for share in shares if share)
    cells = (f"{_percent(share.fraction)} of {share.bound}" if share else "-" for share in shares)
    return [title, *cells, f"**{_percent(mean)}**" if mean else "-"]


def _times(results: Results) -> str:
    rows = results.rows
    columns = [["workload", *map(row_label, rows), "**geomean**"]]
    for contender in results.contenders:
        measurements = [row.measurements[contender.name] for row in rows]
        columns.append([contender.name, *(_time_cell(m, m.seconds) for m in measurements), ""])

    ours = results.names(DOCC)
    comparisons = [
        (f"{name} over {label}", [name], names) for name in ours for label, names in results.rivals().items()
    ] or [(f"{label} over {BASELINE}", names, [BASELINE]) for label, names in results.entrants().items()]
    for title, names, over in comparisons:
        columns.append(ratio_column(title, [row.speedup(names, over) for row in rows]))
    if results.ceilings:
        for name in ours:
            columns.append(_share_column(f"{name} of ceiling", [results.share(row, name) for row in rows]))
    return layout(columns)


def _ceilings(ceilings: Ceilings) -> str:
    flops = (
        f"{three_digits(rate / 1e9)} GFLOP/s in {name}" for name, rate in ceilings.flops_per_second.items()
    )
    bandwidths = (
        f"{three_digits(rate / 1e9)} GB/s from {name}" for name, rate in ceilings.bytes_per_second.items()
    )
    return (
        f"Ceilings: FMA {', '.join(flops)}; {', '.join(bandwidths)}.\n"
        "A share is the least time that they allow for the useful flops and the compulsory bytes, over the "
        "measured time."
    )


def _summary(name: str, rivals: dict[str, Standing]) -> list[str]:
    lines = [[f"{name} over", "geomean", "losses", "worst"]]
    for label, standing in rivals.items():
        worst = (
            f"{ratio_cell(standing.worst.speedup)} on {standing.worst.workload}" if standing.worst else "-"
        )
        lines.append(
            [label, ratio_cell(standing.geomean), f"{len(standing.losses)} of {standing.workloads}", worst]
        )
    # The last rival is the best of all peers, or the only one.
    losses = ", ".join(
        f"{loss.workload} ({format_ratio(loss.speedup)}, {loss.opponent})"
        for loss in [*rivals.values()][-1].losses
    )
    return [
        layout(list(zip(*lines, strict=True))),
        f"Losses of {name}, each to the fastest peer: {losses or 'none'}.",
    ]


def _first_calls(results: Results) -> str:
    columns = [["workload", *map(row_label, results.rows), "**median**"]]
    for contender in results.contenders:
        measurements = [row.measurements[contender.name] for row in results.rows]
        times = [m.first_call_seconds for m in measurements if m.first_call_seconds is not None]
        covered = coverage(len(times), len(measurements))
        summary = f"**{format_seconds(statistics.median(times))}{covered}**" if times else "-"
        columns.append(
            [contender.name, *(_time_cell(m, m.first_call_seconds) for m in measurements), summary]
        )
    return layout(columns)
