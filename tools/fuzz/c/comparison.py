"""Builds random functions with clang at -O0 and with docc, and compares what they do."""

import random
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from docc._cc import driver
from tools.fuzz.c import programs

# With these, even the shortest loops are lifted, and run on threads and in tiles.
_EAGER = ("vectorize.always=1", "parallel.min_work=1", "tiling.cache_bytes=512", "tiling.max_block=3")


class Outcome(NamedTuple):
    failures: dict[int, str]
    """What went wrong, by seed."""
    tuned: int
    """The number of functions in which tuned code has run."""


def source(seeds: Sequence[int]) -> str:
    calls = " ".join(f"check_kernel{seed}();" for seed in seeds)
    harness = Path(__file__).with_name("harness.h").read_text(encoding="utf-8")
    return "\n".join([harness, *map(programs.function, seeds), f"int main(void) {{ {calls} }}\n"])


def _rows(file: Path, flags: list[str]) -> list[list[str]] | None:
    """What the program prints, or None if it cannot be built or run."""
    program = str(file.with_suffix(""))
    if driver.main([*flags, "-w", "-fno-strict-aliasing", str(file), "-o", program, "-lm"], is_cpp=False):
        return None
    done = subprocess.run([program], capture_output=True, text=True, timeout=120, check=False)
    return None if done.returncode else [line.split() for line in done.stdout.splitlines()]


def compare(seeds: Sequence[int], choice: int) -> Outcome:
    """`choice` picks the target and the options."""
    rng = random.Random(choice)
    options = _EAGER[: rng.choice((1, 2, 4))]
    flags = [
        f"-docc-tune={rng.choice(('sequential', 'openmp', 'openmp'))}",
        *(f"-docc-option={x}" for x in options),
    ]
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "kernels.c")).write_text(source(seeds), encoding="utf-8")
        wanted = _rows(file, ["-O0", "-fno-sanitize=undefined"])
        got = _rows(file, ["-O1", *flags, "-DCOUNTS_RUNS", "-Wl,--wrap=docc_run_region"])
    if wanted is None or got is None:
        if len(seeds) == 1:
            return Outcome(
                {seeds[0]: f"{'clang' if wanted is None else 'docc'} fails with {' '.join(flags)}"}, 0
            )
        halves = [compare(each, choice) for each in (seeds[: len(seeds) // 2], seeds[len(seeds) // 2 :])]
        return Outcome(halves[0].failures | halves[1].failures, halves[0].tuned + halves[1].tuned)
    failures, tuned = {}, set()
    for (name, call, _, is_skipped, *values), (_, _, runs, _, *found) in zip(wanted, got, strict=True):
        if is_skipped == "0" and values != found:
            failures[int(name.removeprefix("kernel"))] = f"call {call} differs with {' '.join(flags)}"
        if is_skipped == "0" and runs != "0":
            tuned.add(name)
    return Outcome(failures, len(tuned))
