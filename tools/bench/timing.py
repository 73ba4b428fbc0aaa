"""Times and validates calls of one function in the current process."""

import gc
import time
from typing import Any

from tools.bench.calling import Runnable
from tools.bench.oracle import Oracle
from tools.bench.workloads.workload import Arguments

TURN_SECONDS = 0.08
MAX_CALLS_PER_TURN = 500


def time_first_call(runnable: Runnable, oracle: Oracle) -> float:
    """The seconds that one call takes. Copying the inputs, validating and freeing are not counted."""
    seconds, result, arguments = _time_call(runnable, oracle)
    runnable.validate(result, arguments, oracle)
    return seconds


def time_turn(runnable: Runnable, oracle: Oracle) -> float:
    """A contender's time for one round: the best of the calls in `TURN_SECONDS`. The last is validated.

    The first call wakes the thread pool and refills the caches after the others' turns. So at least one more
    follows, unless it took so long that neither matters.
    """
    deadline = time.perf_counter() + TURN_SECONDS
    times: list[float] = []
    while True:
        seconds, result, arguments = _time_call(runnable, oracle)
        times.append(seconds)
        is_warm = len(times) > 1 or seconds > TURN_SECONDS
        if is_warm and (len(times) == MAX_CALLS_PER_TURN or time.perf_counter() > deadline):
            runnable.validate(result, arguments, oracle)
            return min(times)
        # The next call can then reuse their memory.
        del result, arguments


def _time_call(runnable: Runnable, oracle: Oracle) -> tuple[float, Any, Arguments]:
    function, arguments = runnable.function, runnable.stage(oracle.inputs)
    gc.disable()
    try:
        start = time.perf_counter()
        result = function(*arguments)
        return time.perf_counter() - start, result, arguments
    finally:
        gc.enable()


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
