"""The messages between the benchmark and a worker process.

The benchmark sends a `Job`, which the worker answers with a `FirstCall`. It then sends `TURN` once a round,
and the worker answers with seconds. A `Problem` can take the place of any answer, and is the last one.
To a `MemoryJob`, the only answer is a number of bytes.
"""

import pickle
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Literal

from tools.bench.contenders import Contender
from tools.bench.oracle import Oracle
from tools.bench.workloads import Workload

TURN = "turn"


@dataclass(frozen=True)
class Job:
    contender: Contender
    workload: Workload
    oracle: Oracle


@dataclass(frozen=True)
class MemoryJob(Job):
    """Asks for the peak memory of a call, instead of times."""


@dataclass(frozen=True)
class FirstCall:
    seconds: float
    thread_pools: list[str]


@dataclass(frozen=True)
class Problem:
    status: Literal["wrong", "failed"]
    detail: str


def send_job(connection: Connection, job: Job) -> None:
    """Stream the job. `Connection.send` would copy its arrays several times over."""
    with open(connection.fileno(), "wb", closefd=False) as stream:
        pickle.dump(job, stream, protocol=5)


def receive_job(connection: Connection) -> Job:
    """Nothing follows a job before it is answered, so the buffer cannot swallow another message."""
    with open(connection.fileno(), "rb", closefd=False) as stream:
        job: Job = pickle.load(stream)
    return job
