"""The command line."""

import argparse
import contextlib
import dataclasses
import functools
import gc
import os
import pathlib
import pickle
import subprocess
import tempfile
import time
from collections.abc import Callable
from statistics import geometric_mean, median
from typing import Any

import numpy as np

from docc.python import native
from tools.bench.language import for_numba, programs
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


def _call_in_pypy(worker: "subprocess.Popen[bytes]", program: Callable[..., Any]) -> tuple[float, Any]:
    assert worker.stdin is not None
    assert worker.stdout is not None
    given = [
        x.tolist() if isinstance(x, np.ndarray) else x for x in PROGRAMS[program](np.random.default_rng(0))
    ]
    pickle.dump((program.__name__, given), worker.stdin)
    worker.stdin.flush()
    seconds, *outcome = pickle.load(worker.stdout)
    return seconds, _comparable(outcome)


def _times(
    program: Callable[..., Any], target: str, rounds: int, pypy: "subprocess.Popen[bytes] | None"
) -> dict[str, list[float]]:
    """Those of each call, for each contender. The first call compiles."""
    contenders: dict[str, Callable[[Callable[..., Any]], tuple[float, Any]]] = {
        "CPython": functools.partial(_call, program),
        "Numba": functools.partial(_call, for_numba.version_of(program)),
        "docc": functools.partial(_call, native(program, target=target)),
    }
    if pypy is not None:
        contenders["PyPy"] = functools.partial(_call_in_pypy, pypy)
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(1 + rounds):
        outcomes = []
        for name, call in contenders.items():
            seconds, outcome = call(program)
            times[name].append(seconds)
            outcomes.append(outcome)
            _assert_close(outcome, outcomes[0])
    return times


def main() -> None:
    names = {each.__name__: each for each in PROGRAMS}
    parser = argparse.ArgumentParser(
        prog="tools.bench.language", description="Time ordinary Python under docc and its peers."
    )
    parser.add_argument("--only", nargs="+", choices=names, default=list(names), metavar="NAME")
    parser.add_argument("--target", choices=["none", "sequential", "openmp"], default="none")
    parser.add_argument("--rounds", type=int, choices=range(1, 101), default=7, metavar="N")
    parser.add_argument("--pypy", metavar="PROGRAM", help="also time this PyPy, of version 3.9 or later")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["DOCC_TMP"], contextlib.ExitStack() as processes:
        pypy = None
        if options.pypy:
            command, root = (
                [options.pypy, "-m", "tools.bench.language.for_pypy"],
                pathlib.Path(programs.__file__).parents[3],
            )
            started = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={"PYTHONPATH": str(root)}
            )
            pypy = processes.enter_context(started)
        rows = [_times(names[each], options.target, options.rounds, pypy) for each in options.only]
    columns = [
        ["program", *options.only, "**geomean**"],
        ["docc", *(format_seconds(min(row["docc"][1:])) for row in rows), ""],
    ]
    for peer in [each for each in rows[0] if each != "docc"]:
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
