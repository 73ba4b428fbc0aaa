"""The command line."""

import argparse
import contextlib
import importlib.util
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from docc._tools.profile.ceilings import measure as measure_rates
from tools.bench.arguments import make_parser, user_path
from tools.bench.ceilings import Ceilings
from tools.bench.contenders import BASELINE, CONTENDERS, DOCC, PEER_PACKAGES, SHORTHANDS, Contender
from tools.bench.environments import MissingPackageError, installed_versions
from tools.bench.json_report import memory_to_json, to_json
from tools.bench.machine import Machine, describe_machine
from tools.bench.memory_table import memory_to_markdown
from tools.bench.results import Results, Row
from tools.bench.runner import measure, measure_memory, steps_per_workload
from tools.bench.table import to_markdown
from tools.bench.workloads import FAMILIES, WORKLOADS, Workload


@dataclass
class _Lineup:
    contenders: list[Contender] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)

    def skip(self, what: str, reason: str) -> None:
        self.skipped[what] = reason
        print(f"Skipping {what}: {reason}.", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    parser = make_parser()
    options = parser.parse_args(argv)

    # Everything that can be refused is refused before the minutes of measuring.
    if options.out and not options.memory and importlib.util.find_spec("matplotlib") is None:
        parser.error("--out draws a chart with matplotlib, which is not installed")
    try:
        lineup = _line_up(options)
        machine = describe_machine(lineup.versions)
        folder = _output_folder(options.out) if options.out else None
    except ValueError as error:
        parser.error(str(error))

    try:
        results = (_run_memory if options.memory else _run_times)(options, lineup, machine)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    print((memory_to_markdown if options.memory else to_markdown)(results), end="")
    if folder:
        (_write_memory if options.memory else _write_times)(results, folder)
    if not results.docc_is_correct():
        print("error: docc failed or gave a wrong result; see below the tables", file=sys.stderr)
        return 1
    return 0


def _line_up(options: argparse.Namespace) -> _Lineup:
    asked = options.contenders or ([DOCC] if options.memory else [*PEER_PACKAGES, DOCC])
    names = {BASELINE, *(full for name in asked for full in SHORTHANDS.get(name, (name,)))}
    chosen = [contender for name, contender in CONTENDERS.items() if name in names]
    lineup = _Lineup()
    for package in dict.fromkeys(contender.package for contender in chosen):
        python = dict(options.peer_python).get(package)
        try:
            lineup.versions |= installed_versions(package, python)
        except MissingPackageError as error:
            if package == DOCC:
                raise ValueError(f"{error}: install it, or leave it out with --contenders") from error
            lineup.skip(package, f"{error}; --peer-python {package}=PYTHON names an environment that has it")
        else:
            lineup.contenders += [replace(each, python=python) for each in chosen if each.package == package]
    return lineup


def _output_folder(text: str) -> Path:
    folder = user_path(text)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(f"argument --out: cannot write to the folder {folder}: {error.strerror}") from error
    return folder


def _run_times(options: argparse.Namespace, lineup: _Lineup, machine: Machine) -> Results:
    ceilings = None
    if not options.no_ceilings:
        try:
            ceilings = Ceilings(*measure_rates(machine.threads))
        except (RuntimeError, OSError) as error:
            lineup.skip("the ceilings", str(error))
    run = partial(
        measure,
        contenders=lineup.contenders,
        size=options.size,
        rounds=options.rounds,
        threads=machine.threads,
    )
    rows = _rows(options.only, run, steps_per_workload(len(lineup.contenders), options.rounds))
    if ceilings:
        with contextlib.suppress(RuntimeError, OSError):
            ceilings = ceilings.best_of(Ceilings(*measure_rates(machine.threads)))
    return Results(machine, options.size, options.rounds, lineup.contenders, rows, ceilings, lineup.skipped)


def _run_memory(options: argparse.Namespace, lineup: _Lineup, machine: Machine) -> Results:
    run = partial(measure_memory, contenders=lineup.contenders, size=options.size, threads=machine.threads)
    rows = _rows(options.only, run, len(lineup.contenders))
    return Results(machine, options.size, 1, lineup.contenders, rows, skipped=lineup.skipped)


def _rows(names: Sequence[str], run: Callable[..., Row], steps_each: int) -> list[Row]:
    workloads: dict[str, Workload] = {
        workload.name: workload for name in names for workload in FAMILIES.get(name) or [WORKLOADS[name]]
    }
    rows = []
    # A log file keeps every redraw, so it gets few.
    interval = 0.1 if sys.stderr.isatty() else 10
    with tqdm(total=len(workloads) * steps_each, unit="step", mininterval=interval) as bar:
        for name, workload in workloads.items():
            bar.set_description(name)
            rows.append(run(workload, on_step=bar.update))
    return rows


def _write_times(results: Results, folder: Path) -> None:
    # A run that only prints the table needs no matplotlib.
    from tools.bench.chart import write_chart

    (folder / "results.md").write_text(to_markdown(results), encoding="utf-8")
    (folder / "results.json").write_text(to_json(results), encoding="utf-8")
    write_chart(results, folder / "speedups.svg")
    print(f"Wrote results.md, results.json and speedups.svg to {folder}", file=sys.stderr)


def _write_memory(results: Results, folder: Path) -> None:
    (folder / "memory.md").write_text(memory_to_markdown(results), encoding="utf-8")
    (folder / "memory.json").write_text(memory_to_json(results), encoding="utf-8")
    print(f"Wrote memory.md and memory.json to {folder}", file=sys.stderr)
