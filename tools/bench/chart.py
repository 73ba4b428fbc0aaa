"""Results as a chart of speedups over NumPy: a line for each workload, and a marker on it for each tool."""

import itertools
import math
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from tools.bench.contenders import BASELINE
from tools.bench.markdown import VECTORIZED_MARK, format_ratio, row_label
from tools.bench.results import Results, geomean

# From Okabe and Ito's palette, which colour-blind readers can tell apart. The shapes differ too.
STYLES = {
    "docc-openmp": ("#0072b2", "o"),
    "docc-sequential": ("#56b4e9", "P"),
    "docc-none": ("#009e73", "X"),
    "jax": ("#cc79a7", "^"),
}
NUMBA_STYLE = ("#e69f00", "s")
INK = "#24292f"
FAINT_INK = "#57606a"
PROBLEM_INK = "#cf222e"
COLUMN_POINTS = 44


def write_chart(results: Results, path: Path) -> None:
    """Write the format that the suffix names. The background is opaque, so a dark page can hold it too."""
    # A fixed salt and no date: the same results give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "docc", "font.size": 9, "text.color": INK}):
        _draw(results).savefig(path, facecolor="white", dpi=120, metadata={"Date": None})


def _draw(results: Results) -> Figure:
    rows = results.rows
    positions = [*range(len(rows)), len(rows) + 0.4]
    figure = Figure(
        figsize=(8.5, 1.9 + 0.2 * len(positions)), layout=ConstrainedLayoutEngine(w_pad=0.15, h_pad=0.1)
    )
    axes = figure.subplots()
    drawn = [1.0]
    for column, (label, names) in enumerate(results.entrants().items()):
        ratios = [row.speedup(names, [BASELINE]) for row in rows]
        ratios.append(geomean(ratios))
        drawn += filter(None, ratios)
        color, marker = STYLES.get(label, NUMBA_STYLE)
        points = [ratio or math.nan for ratio in ratios]
        axes.plot(
            points,
            positions,
            marker,
            color=color,
            markersize=7,
            markeredgecolor="white",
            markeredgewidth=0.5,
            label=label,
        )

        _write(axes, column, -1.1, label.replace(" ", "\n").replace("-", "\n"), color=FAINT_INK, va="bottom")
        for row, y, ratio in zip(rows, positions, ratios, strict=False):
            problem = row.measurements[names[0]].problem
            if ratio is None and problem:
                _write(axes, column, y, problem.status, color=PROBLEM_INK)
            else:
                _write(axes, column, y, format_ratio(ratio) if ratio else "-")
        _write(
            axes, column, positions[-1], format_ratio(ratios[-1]) if ratios[-1] else "-", fontweight="bold"
        )

    _scale(axes, min(drawn) / 1.3, 1.3 * max(2.0, *drawn))
    _shade_families(axes, results)
    axes.set_yticks(positions, [*map(row_label, rows), "geomean"])
    axes.get_yticklabels()[-1].set_fontweight("bold")
    axes.set_ylim(positions[-1] + 0.6, -0.6)
    axes.axvline(1, color=INK, linewidth=1, zorder=1.5)
    axes.axhline(len(rows) - 0.3, color="#8c959f", linewidth=0.6)
    axes.grid(color="#e1e4e8", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.tick_params(length=0, colors=INK)
    axes.spines[:].set_visible(False)

    caption = f"{results.machine.cpu}; threads: {results.machine.threads}; size: {results.size}"
    if any(row.workload.vectorized for row in rows):
        caption += f"\n{VECTORIZED_MARK} scalar loops, against NumPy's vectorized form"
    axes.set_xlabel(caption, color=FAINT_INK, labelpad=8)
    figure.suptitle("Speedup over NumPy (log scale, right is faster)", fontsize=12, fontweight="bold")
    if results.entrants():
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, handletextpad=0.1)
    return figure


def _write(
    axes: Axes,
    column: int,
    y: float,
    text: str,
    *,
    color: str = INK,
    fontweight: str = "normal",
    va: str = "center_baseline",
) -> None:
    """Put text in one of the columns of figures to the right of the plot."""
    axes.annotate(
        text,
        (1, y),
        xycoords=("axes fraction", "data"),
        xytext=(COLUMN_POINTS * (column + 1), 0),
        textcoords="offset points",
        annotation_clip=False,
        ha="right",
        va=va,
        fontsize=8,
        fontweight=fontweight,
        color=color,
    )


def _scale(axes: Axes, low: float, high: float) -> None:
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    ticks = [step * 10.0**decade for decade in decades for step in ((1, 2, 5) if len(decades) < 6 else (1,))]
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:g}x" for tick in ticks])
    axes.minorticks_off()
    axes.set_xlim(low, high)


def _shade_families(axes: Axes, results: Results) -> None:
    start = 0
    for index, (_, members) in enumerate(itertools.groupby(row.workload.family for row in results.rows)):
        stop = start + len(list(members))
        if index % 2 == 0:
            axes.axhspan(start - 0.5, stop - 0.5, color="#f3f5f7", linewidth=0, zorder=0)
        start = stop
