"""Draws loop nests under the ceilings of the machine."""

import os
import warnings
from collections.abc import Sequence

import numpy as np

from docc._files import Path
from docc._options import GPU_TARGETS
from docc._target import cpu
from docc._tools.profile import ceilings
from docc._tools.profile.profile import Machine, Region

try:
    import matplotlib
    from matplotlib.figure import Figure
except ImportError as error:
    raise ImportError('A picture needs matplotlib. Run pip install "docc-ng[plots]".') from error

_MAX_POINTS = 10
_PRECISIONS = {"f32": "float32", "f64": "float64"}


def write(path: Path, regions: Sequence[Region], machine: Machine) -> None:
    points = [x for x in regions if x.operations and x.bytes and x.seconds and x.target not in GPU_TARGETS]
    if not points:
        raise ValueError("A roofline needs a loop nest that has done arithmetic on arrays on the CPU.")
    if (machine.cpu, machine.level) != (cpu.name(), cpu.host().level):
        warnings.warn(f"The times are from another CPU ({machine.cpu}) than the ceilings.", stacklevel=3)
    points = sorted(points, key=lambda x: -x.seconds)[:_MAX_POINTS]
    threads = machine.threads if any(x.target == "openmp" for x in points) else 1
    rates = ceilings.measure(min(threads, len(os.sched_getaffinity(0))))
    peaks = {name: rates.flops_per_second[name] / 1e9 for name in {_PRECISIONS[x.precision] for x in points}}
    intensities = [x.operations / x.bytes for x in points]
    span = np.geomspace(min(*intensities, 0.1) / 3, max(*intensities, 30) * 3, 200)
    total = sum(x.seconds for x in regions if x.kind == "call")
    with matplotlib.rc_context(
        {"svg.hashsalt": "docc", "svg.fonttype": "none", "font.size": 9, "text.parse_math": False}
    ):
        figure = Figure(figsize=(9, 4.2), layout="constrained")
        axes = figure.subplots()
        for (level, rate), style in zip(
            reversed(rates.bytes_per_second.items()), ["-", "--", ":", "-."], strict=False
        ):
            roof = np.minimum(span * rate / 1e9, max(peaks.values()))
            axes.loglog(span, roof, style, color="0.35", lw=1, label=f"{level}: {rate / 1e9:.0f} GB/s")
        for name, peak in peaks.items():
            axes.loglog(
                span[span * max(rates.bytes_per_second.values()) / 1e9 >= peak][[0, -1]],
                [peak] * 2,
                color="0.35",
                lw=1,
            )
            axes.annotate(
                f"{name}: {peak:.0f} Gop/s", (span[-1], peak), (0, 3), textcoords="offset points", ha="right"
            )
        for x, intensity in zip(points, intensities, strict=True):
            label = f" {x.title[:48]}, {x.seconds / total:.0%} of the time"
            axes.loglog(intensity, x.operations / x.seconds / 1e9, "o", label=label)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
        axes.set(
            xlabel="operations per byte",
            ylabel="Gop/s",
            title=f"{cpu.name()}, {threads} thread{'s' * (threads > 1)}",
        )
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside right upper", frameon=False)
        undated = {"Date": None} if os.fspath(path).endswith(".svg") else None
        figure.savefig(path, facecolor="white", dpi=120, metadata=undated)
