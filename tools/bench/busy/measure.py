"""Worker processes that call a workload in step, first with one target and then with the other."""

import contextlib
import multiprocessing
import os
import time
from collections.abc import Iterator, Sequence
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Barrier
from typing import TypeAlias

from docc.python import native
from tools.bench.calling import Runnable
from tools.bench.oracle import Oracle
from tools.bench.timing import time_first_call
from tools.bench.workloads import WORKLOADS

TARGETS = ("sequential", "openmp")
TURN_SECONDS = 0.25

Totals: TypeAlias = dict[str, tuple[float, int]]
"""For each target, the seconds in calls and the number of calls."""

_CONTEXT = multiprocessing.get_context("spawn")


def _spin(parent: int) -> None:
    while os.getppid() == parent:
        sum(range(100_000))


@contextlib.contextmanager
def busy_processes(count: int) -> Iterator[None]:
    processes = [_CONTEXT.Process(target=_spin, args=[os.getpid()]) for _ in range(count)]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.join()


def _turn(runnable: Runnable, oracle: Oracle) -> tuple[float, int]:
    """Every call counts, since the slow ones are what a busy machine adds."""
    seconds, calls, deadline = 0.0, 0, time.perf_counter() + TURN_SECONDS
    while time.perf_counter() < deadline:
        arguments = runnable.stage(oracle.inputs)
        start = time.perf_counter()
        runnable.function(*arguments)
        seconds, calls = seconds + time.perf_counter() - start, calls + 1
    return seconds, calls


def _totals(name: str, size: str, rounds: int, barrier: Barrier) -> Totals:
    workload = WORKLOADS[name]
    oracle = Oracle.record(workload.baseline, workload.inputs(size))
    runnables = {target: Runnable(native(target=target)(workload.function)) for target in TARGETS}
    for runnable in runnables.values():
        time_first_call(runnable, oracle)  # This validates it.
    totals = dict.fromkeys(TARGETS, (0.0, 0))
    for done in range(rounds):
        for target in TARGETS[:: -1 if done % 2 else 1]:
            barrier.wait()
            seconds, calls = _turn(runnables[target], oracle)
            totals[target] = (totals[target][0] + seconds, totals[target][1] + calls)
    return totals


def _work(
    names: Sequence[str], size: str, rounds: int, barrier: Barrier, results: "Queue[Totals | str]"
) -> None:
    try:
        for name in names:
            results.put(_totals(name, size, rounds, barrier))
            barrier.wait()
    except Exception as error:
        results.put(f"{type(error).__name__}: {error}")


def mean_seconds(names: Sequence[str], size: str, rounds: int, workers: int) -> Iterator[dict[str, float]]:
    """For each workload, the mean time of a call with each target, over all workers."""
    barrier, results = _CONTEXT.Barrier(workers), _CONTEXT.Queue()
    arguments = (names, size, rounds, barrier, results)
    processes = [_CONTEXT.Process(target=_work, args=arguments, daemon=True) for _ in range(workers)]
    for process in processes:
        process.start()
    for name in names:
        parts = []
        for _ in processes:
            if isinstance(part := results.get(timeout=600), str):
                raise RuntimeError(f"{name} failed: {part}")
            parts.append(part)
        yield {x: sum(each[x][0] for each in parts) / sum(each[x][1] for each in parts) for x in TARGETS}
    for process in processes:
        process.join()
