"""Describes the CPU that generated code runs on."""

import functools
import os
from typing import NamedTuple

from docc import _core, _environment


class Level(NamedTuple):
    """An instruction set level, from the table in compiler/target."""

    name: str
    description: str
    c_flags: str
    vector_bytes: int
    is_supported: bool
    multiplies_bfloat16: bool
    """Whether the matrix library has instructions for it at this level, on this machine."""


LEVEL_NAMED = {row[0]: Level(*row) for row in _core.cpu_levels()}
LEVELS = tuple(LEVEL_NAMED)

# By family of CPUs: the flag that selects its oldest member, for gcc or clang and for zig.
_BASELINE_FLAGS = {"x86_64": ("-march=x86-64", "-march=x86_64")}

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
    return _core.cpu_name()


def baseline_flags(is_zig: bool) -> list[str]:
    """Override a C compiler's default CPU, which can be above the level: zig's is the one that it runs on."""
    usual, for_zig = _BASELINE_FLAGS.get(os.uname().machine, ("", "-mcpu=baseline"))
    return (for_zig if is_zig else usual).split()


def multiplies_bfloat16() -> bool:
    return LEVEL_NAMED[host().level].multiplies_bfloat16


@functools.cache
def detected() -> Cpu:
    return _describe("/sys/devices/system/cpu/cpu0/cache")


def _describe(caches: str) -> Cpu:
    supported = [level.name for level in LEVEL_NAMED.values() if level.is_supported]
    sizes = _DEFAULT_CACHE_BYTES | _cache_bytes(caches)
    return Cpu(supported[-1], sizes[1], sizes[2], sizes[3])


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
