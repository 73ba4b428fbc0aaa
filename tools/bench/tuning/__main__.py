"""Prints a table in Markdown."""

import argparse
import math
import os
import statistics
import tempfile
from collections.abc import Sequence

from tqdm import tqdm

from docc._tools.tune import database
from tools.bench.tuning import measure
from tools.bench.workloads import WORKLOADS
from tools.bench.workloads.workload import SIZES


def _regions(names: Sequence[str], size: str) -> None:
    print("| Workload | Regions' share of the call | Time with probes |\n|---|--:|--:|")
    for name in names:
        share, cost = measure.coverage(WORKLOADS[name], size)
        print(f"| {name} | {share:.1%} | {cost:.2f}x |", flush=True)


def _tuning(names: Sequence[str], size: str, folder: str, budget: float) -> None:
    paths = {name: os.path.join(folder, f"{name}.db") for name in names}
    for name in tqdm([x for x in names if not os.path.exists(paths[x])], "tuning", disable=None):
        measure.tune(WORKLOADS[name], size, paths[name], budget)
    print("| Workload | Default | Tuned | From the others | Winner |\n|---|--:|--:|--:|---|")
    rows = []
    for name, path in paths.items():
        rows.append(
            row := measure.gains(WORKLOADS[name], size, path, [x for x in paths.values() if x != path], 3)
        )
        winner = "; ".join(
            ", ".join(f"{k}={v}" for k, v in x.schedule.items()) for x in database.read(path) if x.schedule
        )
        print(
            f"| {name} | {row.seconds * 1e3:.3g} ms | {row.tuned:.2f}x | {row.transferred:.2f}x | {winner} |",
            flush=True,
        )
    tuned, transferred = (statistics.geometric_mean(column) for column in list(zip(*rows, strict=True))[1:])
    print(f"| geomean | | {tuned:.3f}x | {transferred:.3f}x | |")
    if tuned > 1:
        print(f"\nTransfer reaches {math.log(transferred) / math.log(tuned):.0%} of the gain.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Tunes each workload, and then gives it the others' schedules."
    )
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS), metavar="WORKLOAD")
    parser.add_argument("--size", choices=SIZES, default="medium")
    parser.add_argument("--budget", type=float, default=15, help="the seconds of each search")
    parser.add_argument(
        "--keep", metavar="FOLDER", help="keep the databases here, and use those that are there"
    )
    parser.add_argument("--regions", action="store_true", help="measure instrumentation instead")
    given = parser.parse_args()
    if given.regions:
        return _regions(given.only, given.size)
    with tempfile.TemporaryDirectory() as scratch:
        _tuning(given.only, given.size, given.keep or scratch, given.budget)


if __name__ == "__main__":
    main()
