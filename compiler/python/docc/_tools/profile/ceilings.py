"""Measures this machine's arithmetic peak and bandwidth, by building and running `ceilings.c`."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from docc._jit.toolchain import _invoke, cache, compiler
from docc._target import cpu

MEMORY = "memory"
_FLAGS = ("-x", "c", "-O3", "-march=native", "-ffp-contract=fast", "-pthread")


class Rates(NamedTuple):
    """For all threads together."""

    flops_per_second: dict[str, float]
    """For float32 and float64."""
    bytes_per_second: dict[str, float]
    """By level: the caches, then memory. Each is the better of a read and an update in place."""
    cache_bytes: dict[str, int]
    """The capacity of each cache level, smallest first."""


def cache_bytes(threads: int) -> dict[str, int]:
    """The capacity of each cache level from L2 on, summed over the caches of that many usable cores."""
    caches: dict[str, dict[str, int]] = {}
    for core in sorted(os.sched_getaffinity(0))[:threads]:
        for folder in Path(f"/sys/devices/system/cpu/cpu{core}/cache").glob("index*"):
            with contextlib.suppress(OSError, ValueError):
                level, size, sharers = (
                    (folder / name).read_text().strip() for name in ("level", "size", "shared_cpu_list")
                )
                if int(level) > 1:
                    kibibytes = int(size.removesuffix("K"))
                    caches.setdefault(f"L{level}", {})[sharers] = 1024 * kibibytes
    return {level: sum(sizes.values()) for level, sizes in sorted(caches.items())}


def measure(threads: int, seconds_each: float = 0.25) -> Rates:
    """Raises RuntimeError."""
    caches = cache_bytes(threads)
    # Well inside each level, and well outside the one above it.
    footprints, above = {}, 0
    for level, size in caches.items():
        footprints[level] = min(size // 2, max(4 * above, size // 4)) if above else size // 2
        above = size
    footprints[MEMORY] = min(16 * above or 1 << 30, 4 << 30)

    backend, root = compiler.find(), cache.root()
    with tempfile.TemporaryDirectory(prefix="ceilings-", dir=root) as folder:
        program, source = os.path.join(folder, "ceilings"), str(Path(__file__).with_suffix(".c"))
        width = f"-DVECTOR_BYTES={cpu.LEVEL_NAMED[cpu.detected().level].vector_bytes}"
        _invoke.run_all(backend, [[*backend.command, *_FLAGS, width, source, "-o", program]], folder, root)

        def rate(what: str | int) -> float:
            done = subprocess.run(
                [program, str(threads), str(seconds_each), str(what)],
                capture_output=True,
                text=True,
                check=False,
            )
            if done.returncode:
                raise RuntimeError(f"Cannot measure this machine: {done.stderr.strip() or done.returncode}")
            return float(done.stdout)

        return Rates(
            {precision: rate(precision) for precision in ("float32", "float64")},
            {level: rate(footprint) for level, footprint in footprints.items()},
            caches,
        )
