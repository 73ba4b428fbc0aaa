"""The command line."""

import argparse
import os
from statistics import geometric_mean

from tqdm import tqdm

from tools.bench.busy import measure
from tools.bench.markdown import format_ratio, format_seconds, layout
from tools.bench.worker_process import ALLOCATOR, UNSET
from tools.bench.workloads import WORKLOADS
from tools.bench.workloads.workload import SIZES


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="tools.bench.busy",
        description='Time target="openmp" against "sequential": beside one busy process for each core, and '
        "in twice as many workers as there are cores. A ratio over 1 means that threads cost time.",
    )
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS), metavar="NAME")
    parser.add_argument("--size", choices=SIZES, default="medium")
    parser.add_argument("--rounds", type=int, choices=range(1, 101), default=4, metavar="N")
    options = parser.parse_args()
    for name in UNSET:
        os.environ.pop(name, None)
    os.environ.update(ALLOCATOR)
    cores = len(os.sched_getaffinity(0))
    columns = [["workload", *options.only, "**geomean**", "**worst**"]]
    for title, busy, workers in [
        (f"{cores} busy processes", cores, 1),
        (f"{2 * cores} workers", 0, 2 * cores),
    ]:
        with measure.busy_processes(busy):
            running = measure.mean_seconds(options.only, options.size, options.rounds, workers)
            times = list(tqdm(running, title, len(options.only), mininterval=10))
        ratios = [each["openmp"] / each["sequential"] for each in times]
        columns += [
            [f"{title}: sequential", *(format_seconds(each["sequential"]) for each in times), "", ""],
            ["openmp takes", *map(format_ratio, [*ratios, geometric_mean(ratios), max(ratios)])],
        ]
    print(layout(columns))


if __name__ == "__main__":
    main()
