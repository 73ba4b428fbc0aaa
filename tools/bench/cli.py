"""The command line."""

import argparse
import difflib
import importlib.util
import os
import sys
import tempfile
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from tqdm import tqdm

from tools.bench.contenders import BASELINE, CONTENDERS, SHORTHANDS, Contender
from tools.bench.json_report import to_json
from tools.bench.machine import Machine, describe_machine
from tools.bench.results import Results
from tools.bench.runner import measure, steps_per_workload
from tools.bench.table import to_markdown
from tools.bench.workloads import WORKLOADS, Workload
from tools.bench.workloads.workload import SIZES


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(argv)
    workloads = [WORKLOADS[name] for name in options.only]
    chosen = {BASELINE, *(full for name in options.contenders for full in SHORTHANDS.get(name, (name,)))}
    contenders = [contender for name, contender in CONTENDERS.items() if name in chosen]
    packages = list(dict.fromkeys(contender.package for contender in contenders))

    # Everything that can be refused is refused before the minutes of measuring.
    for package in packages:
        if importlib.util.find_spec(package) is None:
            parser.error(f"{package} is not installed: install it, or leave it out with --contenders")
    if options.out and importlib.util.find_spec("matplotlib") is None:
        parser.error("--out draws a chart with matplotlib, which is not installed")
    try:
        machine = describe_machine(packages)
        folder = _output_folder(options.out) if options.out else None
    except ValueError as error:
        parser.error(str(error))

    try:
        results = _run(workloads, contenders, options.size, options.rounds, machine)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    print(to_markdown(results), end="")
    if folder:
        _write(results, folder)
    if not results.docc_is_correct():
        print("error: docc failed or gave a wrong result; see below the tables", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tools.bench",
        description="Time NumPy, Numba and docc side by side, and validate their results.",
        epilog="Every contender gets OMP_NUM_THREADS threads, or all cores. "
        "The exit status is 1 if docc fails or gives a wrong result.",
    )
    parser.add_argument(
        "--only",
        type=_names("workload", WORKLOADS),
        default=list(WORKLOADS),
        metavar="NAME,...",
        help=f"the workloads to run (default: all): {', '.join(WORKLOADS)}",
    )
    parser.add_argument("--size", choices=SIZES, default="medium", help="the input size (default: medium)")
    parser.add_argument(
        "--contenders",
        type=_names("contender", [*CONTENDERS, *SHORTHANDS]),
        default=list(SHORTHANDS),
        metavar="NAME,...",
        help=f"any of {', '.join(CONTENDERS)}; numba means both of its variants, docc means docc-openmp, "
        "and numpy always runs (default: numba,docc)",
    )
    parser.add_argument(
        "--rounds", type=_positive, default=5, metavar="N", help="turns for each contender (default: 5)"
    )
    parser.add_argument("--out", metavar="DIR", help="write results.md, results.json and speedups.svg there")
    return parser


def _names(kind: str, known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(name.strip() for name in text.split(",")))
        for name in names:
            if name not in known:
                hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, known, 1))
                raise argparse.ArgumentTypeError(
                    f"unknown {kind} {name!r}.{hint} Choose from: {', '.join(known)}"
                )
        return names

    return parse


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of 1 or more, not {text!r}")
    return int(text)


def _output_folder(text: str) -> Path:
    # `bazel run` changes the working directory, and names the user's in this variable.
    folder = Path(os.environ.get("BUILD_WORKING_DIRECTORY", "."), os.path.expanduser(text)).absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(f"argument --out: cannot write to the folder {folder}: {error.strerror}") from error
    return folder


def _run(
    workloads: Sequence[Workload], contenders: Sequence[Contender], size: str, rounds: int, machine: Machine
) -> Results:
    rows = []
    total = len(workloads) * steps_per_workload(len(contenders), rounds)
    # A log file keeps every redraw, so it gets few.
    with tqdm(total=total, unit="step", mininterval=0.1 if sys.stderr.isatty() else 10) as bar:
        for workload in workloads:
            bar.set_description(workload.name)
            rows.append(
                measure(
                    workload,
                    contenders,
                    size=size,
                    rounds=rounds,
                    threads=machine.threads,
                    on_step=bar.update,
                )
            )
    return Results(machine, size, rounds, contenders, rows)


def _write(results: Results, folder: Path) -> None:
    # A run that only prints the table needs no matplotlib.
    from tools.bench.chart import write_chart

    (folder / "results.md").write_text(to_markdown(results), encoding="utf-8")
    (folder / "results.json").write_text(to_json(results), encoding="utf-8")
    write_chart(results, folder / "speedups.svg")
    print(f"Wrote results.md, results.json and speedups.svg to {folder}", file=sys.stderr)
