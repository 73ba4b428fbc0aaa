"""Contenders with known behaviour, for the tests. Worker processes import them from here."""

import itertools
import os
import signal
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tools.bench.calling import Runnable
from tools.bench.contenders import Contender
from tools.bench.workloads.workload import Workload


def fake(name: str, package: str = "numpy", *, fault: str = "", from_call: int = 0) -> Contender:
    """Runs the baseline, but from the given call on it has a fault: wrong, raise, crash or hang."""
    return Contender(name, package, partial(_faulty, fault, from_call))


def logging_fake(name: str, log: Path) -> Contender:
    """Runs the baseline, and appends its name to a file on every call."""
    return Contender(name, "numpy", partial(_logging, name, log))


def hoarding_fake(name: str, size: int, *, keeps: bool) -> Contender:
    """Runs the baseline, and fills `size` bytes: on each call, or for good on the second one."""
    return Contender(name, "numpy", partial(_hoarding, size, keeps))


def formless_fake(name: str) -> Contender:
    """Has nothing to run for any workload."""
    return Contender(name, "numpy", partial(_faulty, "raise", 0), _never)


def _never(workload: Workload) -> bool:
    return False


def _hoarding(size: int, keeps: bool, workload: Workload) -> Runnable:
    calls = itertools.count()
    kept = []

    def function(*arguments: Any) -> Any:
        if not keeps:
            np.ones(size, np.uint8)
        elif next(calls) == 1:
            kept.append(np.ones(size, np.uint8))
        return workload.baseline(*arguments)

    return Runnable(function)


def _faulty(fault: str, from_call: int, workload: Workload) -> Runnable:
    calls = itertools.count()

    def function(*arguments: Any) -> Any:
        active = fault if next(calls) >= from_call else ""
        if active == "raise":
            raise NotImplementedError("cannot compile this")
        if active == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if active == "hang":
            time.sleep(600)
        result = workload.baseline(*arguments)
        return 2 * result if active == "wrong" else result

    return Runnable(function)


def _logging(name: str, log: Path, workload: Workload) -> Runnable:
    def function(*arguments: Any) -> Any:
        with log.open("a") as file:
            print(name, file=file)
        return workload.baseline(*arguments)

    return Runnable(function)
