"""Measures the ceilings, by building `ceilings.c` with the system's C compiler and running it."""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import get_args

from tools.bench.ceilings import MEMORY, Ceilings
from tools.bench.machine import cache_bytes
from tools.bench.workloads.cost import Precision

FLAGS = ("-O3", "-march=native", "-ffp-contract=fast", "-pthread")


class ProbeError(Exception):
    """The ceilings cannot be measured on this machine."""


def measure_ceilings(threads: int, seconds_each: float = 0.25) -> Ceilings:
    caches = cache_bytes(threads)
    if not caches:
        raise ProbeError("the system does not give the sizes of its caches")
    # Well inside each level, and well outside the one above it.
    footprints, above = {}, 0
    for level, size in caches.items():
        footprints[level] = min(size // 2, max(4 * above, size // 4)) if above else size // 2
        above = size
    footprints[MEMORY] = min(16 * above, 4 << 30)

    with tempfile.TemporaryDirectory(prefix="docc-bench-") as folder:
        program = str(Path(folder, "ceilings"))
        _run(*_compiler(), *FLAGS, str(Path(__file__).with_name("ceilings.c")), "-o", program)

        def rate(what: str | int) -> float:
            return float(_run(program, str(threads), str(seconds_each), str(what)))

        return Ceilings(
            {precision: rate(precision) for precision in get_args(Precision)},
            {level: rate(footprint) for level, footprint in footprints.items()},
            caches,
        )


def _compiler() -> list[str]:
    if command := shlex.split(os.environ.get("CC", "")):
        return command
    for name in ("cc", "gcc", "clang"):
        if path := shutil.which(name):
            return [path]
    raise ProbeError("there is no C compiler: install one, or name it in CC")


def _run(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except OSError as error:
        raise ProbeError(f"cannot run {command[0]}: {error.strerror}") from error
    except subprocess.CalledProcessError as error:
        raise ProbeError(f"{command[0]} failed: {error.stderr.strip() or error.returncode}") from error
