"""Starts a worker process and talks to it."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
from typing import Any

from tools.bench.protocol import TURN, FirstCall, Job, Problem

UNSET = (
    # These pin OpenBLAS to another CPU's kernels.
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    # This makes a first call compile the Python modules that it imports.
    "PYTHONDONTWRITEBYTECODE",
    # These can keep idle threads spinning through the other contenders' turns.
    "OMP_WAIT_POLICY",
    "GOMP_SPINCOUNT",
)
THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
CACHE_FOLDERS = ("DOCC_TMP", "NUMBA_CACHE_DIR")
# glibc raises these thresholds as a process frees large blocks, and this is where they end up. Below that,
# NumPy's temporaries go back to the kernel after each use, and page faults inflate its times.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}
TIMEOUT_SECONDS = 600.0


def worker_environment(threads: int, cache_folder: str) -> dict[str, str]:
    return {
        **{name: value for name, value in os.environ.items() if name not in UNSET},
        **dict.fromkeys(THREAD_COUNTS, str(threads)),
        **dict.fromkeys(CACHE_FOLDERS, cache_folder),
        **ALLOCATOR,
        "PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path),
    }


class WorkerProcess:
    """A new interpreter with an empty cache folder. A crash or a hang in it comes back as a `Problem`."""

    def __init__(self, threads: int, timeout_seconds: float = TIMEOUT_SECONDS) -> None:
        self._timeout_seconds = timeout_seconds
        self._cache = tempfile.TemporaryDirectory(prefix="docc-bench-")
        self._connection, theirs = multiprocessing.Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "tools.bench.worker", str(theirs.fileno())],
                env=worker_environment(threads, self._cache.name),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=2,  # Standard output holds the table only.
                start_new_session=True,  # One signal then ends a C compiler that it started, too.
            )

    def first_call(self, job: Job) -> FirstCall | Problem:
        answer: FirstCall | Problem = self._ask(job)
        return answer

    def turn(self) -> float | Problem:
        answer: float | Problem = self._ask(TURN)
        return answer

    def close(self) -> None:
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._connection.close()
        self._cache.cleanup()

    def _ask(self, message: object) -> Any:
        try:
            self._connection.send(message)
            if not self._connection.poll(self._timeout_seconds):
                return Problem("failed", f"no answer in {self._timeout_seconds:g} s")
            return self._connection.recv()
        except (EOFError, OSError):
            status = self._process.wait()
            reason = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return Problem("failed", f"its process ended: {reason}")
