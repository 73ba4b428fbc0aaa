"""The command line."""

import argparse
import dataclasses
import gc
import os
import tempfile
import time
from collections.abc import Callable
from statistics import geometric_mean, median
from typing import Any

import numpy as np

from docc.python import native
from tools.bench.language import for_numba
from tools.bench.language.programs import PROGRAMS
from tools.bench.markdown import format_ratio, format_seconds, layout


def _comparable(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.astuple(value)
    return [_comparable(each) for each in value] if isinstance(value, list | tuple) else value


def _assert_close(got: Any, wanted: Any) -> None:
    if isinstance(wanted, list) and not all(isinstance(each, int | float | tuple) for each in wanted):
        for pair in zip(got, wanted, strict=True):
            _assert_close(*pair)
    elif wanted is None or isinstance(wanted, str):
        assert got == wanted
    else:
        np.testing.assert_allclose(got, wanted, rtol=1e-6)


def _call(function: Callable[..., Any], program: Callable[..., Any]) -> tuple[float, Any]:
    """The seconds, and the result with the arguments as they are afterwards."""
    arguments = PROGRAMS[program](np.random.default_rng(0))
    gc.collect()
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, _comparable((result, arguments))


def _times(program: Callable[..., Any], target: str, rounds: int) -> dict[str, list[float]]:
    """Those of each call, for each contender. The first call compiles."""
    contenders: dict[str, Callable[..., Any]] = {
        "CPython": program,
        "Numba": for_numba.version_of(program),
        "docc": native(program, target=target),
    }
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(1 + rounds):
        outcomes = []
        for name, function in contenders.items():
            seconds, outcome = _call(function, program)
            times[name].append(seconds)
            outcomes.append(outcome)
            _assert_close(outcome, outcomes[0])
    return times


def main() -> None:
    names = {each.__name__: each for each in PROGRAMS}
    parser = argparse.ArgumentParser(
        prog="tools.bench.language", description="Time ordinary Python under docc, CPython and Numba."
    )
    parser.add_argument("--only", nargs="+", choices=names, default=list(names), metavar="NAME")
    parser.add_argument("--target", choices=["none", "sequential", "openmp"], default="none")
    parser.add_argument("--rounds", type=int, choices=range(1, 101), default=7, metavar="N")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["DOCC_TMP"]:
        rows = [_times(names[each], options.target, options.rounds) for each in options.only]
    columns = [
        ["program", *options.only, "**geomean**"],
        ["docc", *(format_seconds(min(row["docc"][1:])) for row in rows), ""],
    ]
    for peer in ("CPython", "Numba"):
        ratios = [min(row[peer][1:]) / min(row["docc"][1:]) for row in rows]
        columns.append([f"speed against {peer}", *map(format_ratio, [*ratios, geometric_mean(ratios)])])
    for name in ("docc", "Numba"):
        first = [row[name][0] for row in rows]
        columns.append(
            [f"first call, {name}", *map(format_seconds, first), f"median {format_seconds(median(first))}"]
        )
    print(layout(columns))


if __name__ == "__main__":
    main()
