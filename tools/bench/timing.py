"""Times and validates calls of one function in the current process."""

import gc
import time

from tools.bench.oracle import Oracle, fresh_copies
from tools.bench.workloads.workload import Function

TURN_SECONDS = 0.2
MAX_CALLS_PER_TURN = 20


class WrongResultError(Exception):
    """A call's result or arguments differ from the oracle's."""


def time_call(function: Function, oracle: Oracle, *, validate: bool) -> float:
    """The seconds that one call takes. Copying the inputs, validating and freeing are not counted."""
    arguments = fresh_copies(oracle.inputs)
    gc.disable()
    try:
        start = time.perf_counter()
        result = function(*arguments)
        seconds = time.perf_counter() - start
    finally:
        gc.enable()
    if validate and (problem := oracle.mismatch(result, arguments)):
        raise WrongResultError(problem)
    return seconds


def time_turn(function: Function, oracle: Oracle) -> float:
    """A contender's time for one round: the best of a few calls, the last of which is validated.

    An untimed call comes first, to wake the thread pool and refill the caches after the others' turns.
    """
    time_call(function, oracle, validate=False)
    deadline = time.perf_counter() + TURN_SECONDS
    times: list[float] = []
    while len(times) < MAX_CALLS_PER_TURN - 1 and time.perf_counter() < deadline:
        times.append(time_call(function, oracle, validate=False))
    return min([*times, time_call(function, oracle, validate=True)])


def wait_until_idle(limit_seconds: float = 2.0) -> bool:
    """Sleep until this process's other threads stop using the CPU; False if they outlast the limit.

    OpenBLAS, libgomp and Numba's threading layers spin for a while after their work is done.
    """
    window = 0.02
    deadline = time.perf_counter() + limit_seconds
    while time.perf_counter() < deadline:
        before = time.process_time()
        time.sleep(window)
        if time.process_time() - before < 0.05 * window:
            return True
    return False
