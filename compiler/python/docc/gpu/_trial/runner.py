"""Runs jobs in another process, as a fault on a GPU spoils all that its process does afterwards."""

import multiprocessing
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from docc._errors import DoccPerformanceWarning
from docc.gpu._trial.libraries import UnavailableError

_JOB_SECONDS, _EXIT_SECONDS = 120, 5


class Outcome(NamedTuple):
    status: str
    """One of passed, failed and skipped."""
    value: Any
    """What the job returned, or why it did not."""


OUT_OF_TIME = Outcome("skipped", "out of time")


def _serve(jobs: Sequence[Callable[[str], Any]], target: str, parent: Connection) -> None:
    warnings.simplefilter("ignore", DoccPerformanceWarning)
    for job in jobs:
        try:
            parent.send(Outcome("passed", job(target)))
        except UnavailableError as error:
            parent.send(Outcome("skipped", str(error)))
        except Exception:
            parent.send(Outcome("failed", traceback.format_exc(limit=-3)))
            return


def run(
    jobs: Mapping[str, Callable[[str], Any]], target: str, deadline: float
) -> Iterator[tuple[str, Outcome]]:
    """`deadline` is a time of `time.monotonic`."""
    left, context = list(jobs), multiprocessing.get_context("spawn")
    while left and time.monotonic() < deadline:
        mine, theirs = context.Pipe()
        process = context.Process(target=_serve, args=([jobs[name] for name in left], target, theirs))
        process.start()
        theirs.close()
        try:
            outcome = None
            while left and (outcome is None or outcome.status != "failed"):
                if not mine.poll(max(min(deadline - time.monotonic(), _JOB_SECONDS), 0)):
                    if time.monotonic() >= deadline:
                        break
                    outcome = Outcome("failed", f"No answer in {_JOB_SECONDS} s.")
                else:
                    try:
                        outcome = mine.recv()
                    except EOFError:
                        process.join()
                        outcome = Outcome("failed", f"The process ended with status {process.exitcode}.")
                yield left.pop(0), outcome
            process.join(0 if left else _EXIT_SECONDS)  # A killed PyTorch leaves warnings of leaks.
        finally:
            process.kill()
            process.join()
    yield from ((name, OUT_OF_TIME) for name in left)
