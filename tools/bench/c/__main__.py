"""The command line."""

import argparse
import tempfile
from pathlib import Path
from statistics import geometric_mean

from tools.bench.c.comparison import PROGRAMS, best_times, with_docc, with_gcc
from tools.bench.markdown import format_ratio, format_seconds, layout


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools.bench.c", description="Time docc against clang and gcc.")
    parser.add_argument("--only", nargs="+", choices=PROGRAMS, default=list(PROGRAMS), metavar="NAME")
    parser.add_argument("--target", choices=["sequential", "openmp"], default="openmp")
    parser.add_argument("--scale", type=int, choices=range(1, 31), default=10, metavar="N")
    parser.add_argument("--rounds", type=int, choices=range(1, 101), default=7, metavar="N")
    options = parser.parse_args()
    compilers = {"clang": with_docc("none"), "gcc": with_gcc, "docc": with_docc(options.target)}
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            best_times(PROGRAMS[x], compilers, Path(folder), options.scale, options.rounds)
            for x in options.only
        ]
    columns = [
        ["program", *options.only, "**geomean**"],
        ["docc", *(format_seconds(row["docc"]) for row in rows), ""],
    ]
    for peer in ("clang", "gcc"):
        ratios = [row[peer] / row["docc"] for row in rows]
        columns.append([f"speed against {peer}", *map(format_ratio, [*ratios, geometric_mean(ratios)])])
    print(layout(columns))


if __name__ == "__main__":
    main()
