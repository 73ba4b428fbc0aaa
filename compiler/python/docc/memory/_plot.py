"""A picture of memory over time."""

import os
from collections.abc import Sequence

import numpy as np

from docc._files import Path

try:
    import matplotlib
    from matplotlib.figure import Figure
except ImportError as error:
    raise ImportError('A picture needs matplotlib. Run pip install "docc-ng[plots]".') from error

_POINTS = 1000


def write(path: Path, live: Sequence[int], reserved: Sequence[int | None]) -> None:
    """Where events outnumber the points, each point has their maximum."""
    starts = np.unique(np.linspace(0, len(live), _POINTS, endpoint=False).astype(int))[: len(live)]
    with matplotlib.rc_context({"svg.hashsalt": "docc", "svg.fonttype": "none", "font.size": 9}):
        figure = Figure(figsize=(8, 3.2), layout="constrained")
        axes = figure.subplots()
        for name, values, color in (("reserved", reserved, "#e69f00"), ("live", live, "#0072b2")):
            if values and None not in values:
                mebibytes = np.maximum.reduceat(np.array(values, float), starts) / 2**20
                label = f"{name}, up to {mebibytes.max():,.1f} MiB"
                axes.stairs(mebibytes, [*starts, len(live)], fill=True, color=color, label=label)
        axes.set(xlabel="event", ylabel="MiB", xlim=(0, max(len(live), 1)))
        axes.spines[["top", "right"]].set_visible(False)
        if live:
            figure.legend(loc="outside upper center", ncols=2, frameon=False)
        undated = {"Date": None} if os.fspath(path).endswith(".svg") else None
        figure.savefig(path, facecolor="white", dpi=120, metadata=undated)
