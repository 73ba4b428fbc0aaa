"""The messages between the benchmark and a worker process.

The benchmark sends a `Job`, which the worker answers with a `FirstCall`. It then sends `TURN` once a round,
and the worker answers with seconds. A `Problem` can take the place of any answer, and is the last one.
To a `MemoryJob`, the only answer is a number of bytes.
"""

from dataclasses import dataclass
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
