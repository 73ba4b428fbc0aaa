"""Interleaves the contenders on a workload."""

import contextlib
from collections.abc import Callable, Sequence

from tools.bench.contenders import Contender
from tools.bench.oracle import Oracle
from tools.bench.protocol import Job, Problem
from tools.bench.results import Measurement, Row
from tools.bench.timing import wait_until_idle
from tools.bench.worker_process import WorkerProcess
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

    `on_step` is called after each first call and turn, also those that a problem makes a contender skip.
    """
    oracle = Oracle.record(workload.baseline, workload.inputs(size))
    wait_until_idle()
    measurements: dict[str, Measurement] = {}
    workers: dict[str, WorkerProcess] = {}

    def disqualify(name: str, problem: Problem) -> None:
        measurements[name] = Measurement(problem=problem)
        workers.pop(name).close()

    with contextlib.ExitStack() as cleanup:
        for contender in contenders:
            name = contender.name
            workers[name] = cleanup.enter_context(contextlib.closing(WorkerProcess(threads)))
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
    return Row(workload, measurements)
