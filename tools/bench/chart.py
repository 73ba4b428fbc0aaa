"""Results as a chart of speedups over NumPy."""

import math
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch

from tools.bench.contenders import BASELINE
from tools.bench.results import Results, geomean
from tools.bench.table import VECTORIZED_MARK, format_ratio, row_label

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
DOCC_COLORS = {"docc-openmp": "#0072b2", "docc-sequential": "#56b4e9", "docc-none": "#009e73"}
PEER_COLOR = "#e69f00"
INK = "#24292f"
PROBLEM_INK = "#cf222e"


def write_chart(results: Results, path: Path) -> None:
    """Write the format that the suffix names. The background is opaque, so a dark page can hold it too."""
    # A fixed salt and no date: the same results give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "docc", "font.size": 9, "text.color": INK}):
        _draw(results).savefig(path, facecolor="white", dpi=120, metadata={"Date": None})


def _draw(results: Results) -> Figure:
    entrants = results.entrants()
    rows = results.rows
    positions = [*range(len(rows)), len(rows) + 0.4]
    height = 1.5 + len(positions) * (0.12 + 0.15 * max(1, len(entrants)))
    figure = Figure(figsize=(8, height), layout=ConstrainedLayoutEngine(w_pad=0.15, h_pad=0.1))
    axes = figure.subplots()
    thickness = 0.78 / max(1, len(entrants))
    drawn = [1.0]
    legend = []

    for index, (label, names) in enumerate(entrants.items()):
        color = DOCC_COLORS.get(label, PEER_COLOR)
        legend.append(Patch(color=color, label=label))
        ratios = [row.speedup(names, [BASELINE]) for row in rows]
        for place, ratio in enumerate([*ratios, geomean(ratios)]):
            y = positions[place] + (index - (len(entrants) - 1) / 2) * thickness
            is_summary = place == len(rows)
            if ratio is None:
                problem = None if is_summary else rows[place].measurements[names[0]].problem
                text = f"{label}: {problem.status if problem else 'no ratio'}"
            else:
                axes.barh(y, ratio - 1, left=1, height=0.9 * thickness, color=color)
                drawn.append(ratio)
                text = format_ratio(ratio)
                if is_summary and None in ratios:
                    text += f" ({len(rows) - ratios.count(None)} of {len(rows)})"
            is_loss = ratio is not None and ratio < 1
            axes.annotate(
                text,
                (ratio or 1, y),
                xytext=(-3 if is_loss else 3, 0),
                textcoords="offset points",
                ha="right" if is_loss else "left",
                va="center_baseline",
                fontsize=8,
                fontweight="bold" if is_summary else "normal",
                color=INK if ratio else PROBLEM_INK,
            )

    # The margins leave room for the labels at the bars' ends.
    margin = max(1.5, (max(drawn) / min(drawn)) ** 0.15)
    low, high = min(drawn) / margin, max(2.0, *drawn) * margin
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    ticks = [step * 10.0**decade for decade in decades for step in ((1, 2, 5) if len(decades) < 6 else (1,))]
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:g}x" for tick in ticks])
    axes.minorticks_off()
    axes.set_xlim(low, high)
    axes.set_yticks(positions, [*map(row_label, rows), "geomean"])
    axes.get_yticklabels()[-1].set_fontweight("bold")
    axes.set_ylim(positions[-1] + 0.6, -0.6)
    axes.axvline(1, color=INK, linewidth=1)
    axes.axhline(len(rows) - 0.3, color="#8c959f", linewidth=0.6)
    axes.grid(axis="x", color="#e1e4e8")
    axes.set_axisbelow(True)
    axes.tick_params(length=0, colors=INK)
    axes.spines[:].set_visible(False)

    caption = f"{results.machine.cpu}; threads: {results.machine.threads}; size: {results.size}"
    if any(row.workload.vectorized for row in rows):
        caption += f"\n{VECTORIZED_MARK} scalar loops, against NumPy's vectorized form"
    axes.set_xlabel(caption, color="#57606a", labelpad=8)
    figure.suptitle("Speedup over NumPy (log scale, right is faster)", fontsize=12, fontweight="bold")
    if legend:
        axes.legend(handles=legend, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
    return figure
