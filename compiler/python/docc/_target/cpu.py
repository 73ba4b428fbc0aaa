"""Describes the CPU that generated code runs on."""

import functools
import os
from typing import NamedTuple

from docc import _environment

LEVELS = ("baseline", "avx2", "avx512")

# What each level needs, as /proc/cpuinfo spells it. The kernel leaves out what it has not enabled.
_AVX2 = frozenset({"avx", "avx2", "fma", "f16c", "bmi1", "bmi2"})
_AVX512 = _AVX2 | {"avx512f", "avx512vl", "avx512dq", "avx512bw", "avx512cd"}

_DEFAULT_CACHE_BYTES = {1: 32 << 10, 2: 512 << 10, 3: 8 << 20}
_UNIT_BYTES = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30}


class Cpu(NamedTuple):
    """An instruction set level, one of `LEVELS`, and the size of each data cache that one core sees."""

    level: str
    l1_bytes: int
    l2_bytes: int
    l3_bytes: int


def host() -> Cpu:
    """This machine's CPU, detected once, with its level capped by the current `DOCC_CPU_LEVEL`."""
    cpu = detected()
    allowed = LEVELS[: LEVELS.index(cpu.level) + 1]
    level = _environment.choice("DOCC_CPU_LEVEL", allowed, cpu.level)
    return cpu if level == cpu.level else cpu._replace(level=level)


@functools.cache
def name() -> str:
    return _field("/proc/cpuinfo", "model name") or os.uname().machine


def multiplies_bfloat16() -> bool:
    """Whether the matrix library has instructions for it here."""
    return host().level == "avx512" and "avx512_bf16" in _host_features()


@functools.cache
def _host_features() -> frozenset[str]:
    return _features("/proc/cpuinfo")


@functools.cache
def detected() -> Cpu:
    return _describe("/proc/cpuinfo", "/sys/devices/system/cpu/cpu0/cache")


def _describe(cpuinfo: str, caches: str) -> Cpu:
    features = _features(cpuinfo)
    level = "avx512" if features >= _AVX512 else "avx2" if features >= _AVX2 else "baseline"
    sizes = _DEFAULT_CACHE_BYTES | _cache_bytes(caches)
    return Cpu(level, sizes[1], sizes[2], sizes[3])


def _features(cpuinfo: str) -> frozenset[str]:
    return frozenset(_field(cpuinfo, "flags").split())


def _field(cpuinfo: str, wanted: str) -> str:
    """That of the first core. Reading on would make the kernel query every other core."""
    try:
        with open(cpuinfo, encoding="latin-1") as lines:
            for line in lines:
                field, _, value = line.partition(":")
                if field.strip() == wanted:
                    return value.strip()
    except OSError:
        pass
    return ""


def _cache_bytes(caches: str) -> dict[int, int]:
    """Size by level, for the data caches that the system describes."""
    try:
        names = os.listdir(caches)
    except OSError:
        return {}
    sizes = {}
    for name in names:
        try:
            kind, level, size = (_read(f"{caches}/{name}/{field}") for field in ("type", "level", "size"))
            count = int(size.rstrip("KMG")) * _UNIT_BYTES.get(size[-1:], 1)
            if kind != "Instruction" and count > 0:
                sizes[int(level)] = count
        except (OSError, ValueError):
            continue
    return sizes


def _read(path: str) -> str:
    with open(path, encoding="latin-1") as file:
        return file.read().strip()
