"""Runs cases in another process, so that a crash or an endless loop costs one case."""

import contextlib
import os
import pickle
import select
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from typing import TypeVar

from tools.fuzz.case import Case
from tools.fuzz.comparison import Finding

T = TypeVar("T")

# A process keeps every library that it has loaded, and the cache every one that was built.
_REQUESTS_PER_PROCESS = 300
# With unrolling forced, gcc can take half a minute for each of the variants of one program.
_HANG_SECONDS = 600


class Worker:
    def __init__(self, environment: Mapping[str, str] | None = None, timeout: float = _HANG_SECONDS) -> None:
        self._environment = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(sys.path),
            "DOCC_STRICT": "1",  # Otherwise an optional pass that fails is skipped with a warning.
            **(environment or {}),
        }
        self._timeout = timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._resources = contextlib.ExitStack()
        self._requests = 0

    def _start(self) -> subprocess.Popen[bytes]:
        folder = self._resources.enter_context(tempfile.TemporaryDirectory(prefix="docc-fuzz-"))
        self._log = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        process = subprocess.Popen(
            [sys.executable, "-m", "tools.fuzz.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=self._environment | {"DOCC_TMP": folder},
        )
        self._resources.enter_context(process)
        self._resources.callback(process.kill)
        return process

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._resources.close()
        self._process, self._requests = None, 0

    def run(self, function: Callable[[Case], T], case: Case) -> T | Finding:
        """What `function(case)` returns in the other process, or how it failed to."""
        if self._requests >= _REQUESTS_PER_PROCESS:
            self.close()
        process = self._process = self._process or self._start()
        self._requests += 1
        assert process.stdin and process.stdout
        try:
            process.stdin.write(pickle.dumps((function, case)))
            process.stdin.flush()
            if not select.select([process.stdout], [], [], self._timeout)[0]:
                self.close()
                return Finding("hang", f"No answer in {self._timeout} s.")
            answer: T | RuntimeError = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError):
            status = process.wait()
            self._log.seek(0)
            output = self._log.read(4000).decode(errors="replace")
            self.close()
            return Finding("crash", f"Exit status {status}.\n{output}")
        return Finding("fuzzer error", str(answer)) if isinstance(answer, RuntimeError) else answer
