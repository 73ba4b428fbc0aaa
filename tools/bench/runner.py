"""Runs the contenders on a workload, each in a process of its own."""

import contextlib
from collections.abc import Callable, Sequence

import numpy as np

from tools.bench.contenders import Contender
from tools.bench.oracle import Oracle
from tools.bench.protocol import Job, MemoryJob, Problem
from tools.bench.results import Measurement, Row
from tools.bench.timing import wait_until_idle
from tools.bench.worker_process import EXACT_ALLOCATOR, WorkerProcess
from tools.bench.workloads import Workload


def steps_per_workload(contenders: int, rounds: int) -> int:
    """How often `measure` calls `on_step`."""
    return contenders * (1 + rounds)


def measure(
    workload: Workload,
    contenders: Sequence[Contender],
    *,
    size: str,
    rounds: int,
    threads: int,
    on_step: Callable[[], object],
) -> Row:
    """Make each contender's first call, then give each a turn in every round. One runs at a time.

    `on_step` is called after each first call and turn, also those that a contender skips.
    """
    oracle = Oracle.record(workload.baseline, workload.inputs(size))
    row = _empty_row(workload, contenders, oracle)
    wait_until_idle()
    measurements = row.measurements
    workers: dict[str, WorkerProcess] = {}

    def disqualify(name: str, problem: Problem) -> None:
        measurements[name] = Measurement(problem=problem)
        workers.pop(name).close()

    with contextlib.ExitStack() as cleanup:
        for contender in contenders:
            name = contender.name
            if not contender.has_form(workload):
                on_step()
                continue
            workers[name] = cleanup.enter_context(
                contextlib.closing(WorkerProcess(threads, contender.python))
            )
            first = workers[name].first_call(Job(contender, workload, oracle))
            if isinstance(first, Problem):
                disqualify(name, first)
            else:
                measurements[name] = Measurement(first.seconds, thread_pools=first.thread_pools)
            on_step()

        order = list(measurements)
        for _ in range(rounds):
            for name in order:
                if name in workers:
                    seconds = workers[name].turn()
                    if isinstance(seconds, Problem):
                        disqualify(name, seconds)
                    else:
                        measurements[name].round_seconds.append(seconds)
                on_step()
            order = order[1:] + order[:1]
    return row


def measure_memory(
    workload: Workload,
    contenders: Sequence[Contender],
    *,
    size: str,
    threads: int,
    on_step: Callable[[], object],
) -> Row:
    """Measure the peak memory of a call for each contender, and call `on_step` after each."""
    oracle = Oracle.record(workload.baseline, workload.inputs(size))
    row = _empty_row(workload, contenders, oracle)
    for contender in contenders:
        if contender.has_form(workload):
            worker = WorkerProcess(threads, contender.python, allocator=EXACT_ALLOCATOR)
            with contextlib.closing(worker):
                peak = worker.peak_bytes(MemoryJob(contender, workload, oracle))
            row.measurements[contender.name] = (
                Measurement(problem=peak) if isinstance(peak, Problem) else Measurement(peak_bytes=peak)
            )
        on_step()
    return row


def _empty_row(workload: Workload, contenders: Sequence[Contender], oracle: Oracle) -> Row:
    return Row(
        workload,
        {contender.name: Measurement() for contender in contenders},
        workload.cost(*oracle.inputs),
        sum(value.nbytes for value in oracle.inputs if isinstance(value, np.ndarray)),
    )
