"""The program of a worker process: it runs one contender on one workload, when it is told to."""

import contextlib
import sys
from multiprocessing.connection import Connection

from tools.bench.calling import WrongResultError
from tools.bench.peak_memory import peak_bytes
from tools.bench.protocol import TURN, FirstCall, MemoryJob, Problem, receive_job
from tools.bench.timing import time_first_call, time_turn, wait_until_idle
from tools.bench.workloads.workload import TEST_SIZE


def _thread_pools() -> list[str]:
    try:
        from threadpoolctl import threadpool_info
    except ImportError:  # A peer's own environment need not have it.
        return []
    return sorted(
        " ".join(filter(None, (pool["prefix"], pool["version"], pool.get("architecture"))))
        + f", {pool['num_threads']} threads"
        for pool in threadpool_info()
    )


def _answer(connection: Connection, message: FirstCall | float) -> None:
    """The next contender starts on this answer, so it is held back until the cores are free."""
    if not wait_until_idle():
        raise RuntimeError("its threads keep spinning between calls, which would slow the other contenders")
    connection.send(message)


def serve(connection: Connection) -> None:
    job = receive_job(connection)
    try:
        runnable = job.contender.prepare(job.workload)
        if isinstance(job, MemoryJob):
            connection.send(peak_bytes(runnable, job.oracle, job.workload.inputs(TEST_SIZE)))
            return
        seconds = time_first_call(runnable, job.oracle)
        _answer(connection, FirstCall(seconds, _thread_pools()))
        while connection.recv() == TURN:
            _answer(connection, time_turn(runnable, job.oracle))
    except WrongResultError as error:
        connection.send(Problem("wrong", str(error)))
    except Exception as error:
        connection.send(Problem("failed", f"{type(error).__name__}: {error}"))


if __name__ == "__main__":
    # A closed connection means that the benchmark has ended.
    with contextlib.suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
