"""Describes the machine and the software of a run."""

import contextlib
import os
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Machine:
    cpu: str
    cores: int
    threads: int
    system: str
    versions: dict[str, str]


def thread_count() -> int:
    """The threads that every contender gets: `OMP_NUM_THREADS`, or one for each usable core."""
    value = os.environ.get("OMP_NUM_THREADS", "").strip()
    if not value:
        return len(os.sched_getaffinity(0))
    if not value.isdecimal() or int(value) < 1:
        raise ValueError(f"OMP_NUM_THREADS must be a whole number of 1 or more, not {value!r}")
    return int(value)


def describe_machine(package_versions: Mapping[str, str]) -> Machine:
    versions = {"python": platform.python_version(), **package_versions}
    return Machine(_cpu(), len(os.sched_getaffinity(0)), thread_count(), platform.platform(), versions)


def _cpu() -> str:
    """The model and its widest vectors: virtual machines give several generations one name."""
    fields: dict[str, str] = {}
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            key, _, value = line.partition(":")
            fields.setdefault(key.strip(), value.strip())
    model = fields.get("model name", platform.machine())
    for flag, name in (("avx512f", "AVX-512"), ("avx2", "AVX2")):
        if flag in fields.get("flags", "").split():
            return f"{model} with {name}"
    return model
