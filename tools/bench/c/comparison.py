"""Builds a workload with each compiler, and runs the programs in turns."""

import math
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from docc._cc import driver

PROGRAMS = {each.stem: each for each in sorted(Path(__file__).with_name("programs").glob("*.c*"))}

Compiler = Callable[[Sequence[str], bool], int]
"""Takes the arguments and whether they are for C++, and returns the exit status."""


def with_docc(target: str) -> Compiler:
    """With the target "none", this is the clang under docc."""
    return lambda words, is_cpp: driver.main([f"-docc-tune={target}", *words], is_cpp=is_cpp)


def with_gcc(words: Sequence[str], is_cpp: bool) -> int:
    return subprocess.call(["g++" if is_cpp else "gcc", *words])


def best_times(
    source: Path, compilers: Mapping[str, Compiler], folder: Path, scale: int, rounds: int
) -> dict[str, float]:
    """Raises ValueError if a program's result is not that of the first."""
    for name, compiler in compilers.items():
        words = ["-O3", "-march=native", str(source), "-o", str(folder / name), "-lm"]
        if compiler(words, source.suffix != ".c"):
            raise ValueError(f"{name} cannot build {source.name}")
    times, wanted = dict.fromkeys(compilers, math.inf), None
    for name in [*compilers] * rounds:
        seconds, digest = map(float, subprocess.check_output([folder / name, str(scale)]).split())
        wanted = digest if wanted is None else wanted
        if not math.isclose(digest, wanted, rel_tol=1e-9):
            raise ValueError(f"{source.name} gives {digest} under {name}, and not {wanted}")
        times[name] = min(times[name], seconds)
    return times
