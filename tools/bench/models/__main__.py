"""Times PyTorch models in float32. The contenders take turns, and each result is checked against eager's."""

import argparse
import contextlib
import importlib.util
import multiprocessing
import statistics
import tempfile
from collections.abc import Sequence

import numpy as np

from tools.bench.models.contender import CONTENDERS, TRAINERS, serve
from tools.bench.models.rows import ROWS, TRAINING

_TOLERANCE = 1e-4


def _measure(row: str, names: Sequence[str], rounds: int) -> dict[str, str]:
    """For each contender, its cell of the table."""
    context, pipes = multiprocessing.get_context("spawn"), {}
    answers: dict[str, list[tuple[float, np.ndarray, int]]] = {}
    cells = {}
    with contextlib.ExitStack() as stack:
        for name in names:
            mine, theirs = context.Pipe()
            process = context.Process(
                target=serve, args=(row, name, stack.enter_context(tempfile.TemporaryDirectory()), theirs)
            )
            process.start()
            stack.callback(process.kill)
            theirs.close()
            try:
                answers[name], pipes[name] = [mine.recv()], mine
            except EOFError:
                cells[name] = "failed"
        for _ in range(rounds):
            for name, pipe in pipes.items():
                pipe.send(None)
                answers[name].append(pipe.recv())
    want = answers["eager"][0][1]
    for name, ((first, _, _), *turns) in answers.items():
        error = np.max([np.abs(got - want).max() for _, got, _ in answers[name]]) / np.abs(want).max()
        seconds = statistics.median(turn[0] for turn in turns)
        figures = f"{seconds * 1e3:.1f} ms, {first:.1f} s, {turns[-1][2] >> 20} MiB"
        cells[name] = figures if error <= _TOLERANCE else f"wrong by {error:.0e}"
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(prog="models", description=__doc__)
    installed = [name for name in CONTENDERS if name != "openvino" or importlib.util.find_spec(name)]
    parser.add_argument("--only", nargs="+", choices=list(ROWS), default=list(ROWS))
    parser.add_argument(
        "--contenders", nargs="+", choices=installed, default=installed, help="eager always runs"
    )
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    names = list(dict.fromkeys(["eager", *options.contenders]))
    print("A call, the first call with an empty cache, and the process's peak memory.\n")
    print(f"| model | {' | '.join(names)} |\n|---|{'--:|' * len(names)}")
    for row in options.only:
        cells = _measure(row, [name for name in names if row != TRAINING or name in TRAINERS], options.rounds)
        print(f"| {row} | {' | '.join(cells.get(name, '') for name in names)} |", flush=True)


if __name__ == "__main__":
    main()
