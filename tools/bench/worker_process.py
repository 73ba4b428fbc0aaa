"""Starts a worker process and talks to it."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from typing import Any

from tools.bench.environments import own_environment
from tools.bench.protocol import TURN, FirstCall, Job, MemoryJob, Problem, send_job

UNSET = (
    # These pin OpenBLAS to another CPU's kernels.
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    # This makes a first call compile the Python modules that it imports.
    "PYTHONDONTWRITEBYTECODE",
    # These can keep idle threads spinning through the other contenders' turns.
    "OMP_WAIT_POLICY",
    "GOMP_SPINCOUNT",
    # This would spare JAX its compile.
    "JAX_COMPILATION_CACHE_DIR",
)
THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "NPROC",  # XLA reads this one.
)
CACHE_FOLDERS = ("DOCC_TMP", "NUMBA_CACHE_DIR")
# glibc raises these thresholds as a process frees large blocks, and this is where they end up. Below that,
# NumPy's temporaries go back to the kernel after each use, and page faults inflate its times.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}
# With these, resident memory follows what is allocated and touched, page by page.
EXACT_ALLOCATOR = {
    "MALLOC_MMAP_THRESHOLD_": str(64 << 10),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 10),
    "NUMPY_MADVISE_HUGEPAGE": "0",
}
TIMEOUT_SECONDS = 600.0


def worker_environment(threads: int, cache_folder: str, python: str | None = None) -> dict[str, str]:
    if python:
        inherited = own_environment()
    else:
        inherited = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    return {
        **{name: value for name, value in inherited.items() if name not in UNSET},
        **dict.fromkeys(THREAD_COUNTS, str(threads)),
        **dict.fromkeys(CACHE_FOLDERS, cache_folder),
        "JAX_PLATFORMS": "cpu",
    }


class WorkerProcess:
    """A new interpreter with an empty cache folder. A crash or a hang in it comes back as a `Problem`."""

    def __init__(
        self,
        threads: int,
        python: str | None = None,
        *,
        allocator: Mapping[str, str] = ALLOCATOR,
        timeout_seconds: float = TIMEOUT_SECONDS,
    ) -> None:
        self._timeout_seconds = timeout_seconds
        self._cache = tempfile.TemporaryDirectory(prefix="docc-bench-")
        self._connection, theirs = multiprocessing.Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [python or sys.executable, "-m", "tools.bench.worker", str(theirs.fileno())],
                env=worker_environment(threads, self._cache.name, python) | dict(allocator),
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

    def peak_bytes(self, job: MemoryJob) -> int | Problem:
        answer: int | Problem = self._ask(job)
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
            if isinstance(message, Job):
                send_job(self._connection, message)
            else:
                self._connection.send(message)
            if not self._connection.poll(self._timeout_seconds):
                return Problem("failed", f"no answer in {self._timeout_seconds:g} s")
            return self._connection.recv()
        except (EOFError, OSError):
            status = self._process.wait()
            reason = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return Problem("failed", f"its process ended: {reason}")
