"""Checks what docc needs from this machine, and says what to do about each thing that is amiss."""

import importlib.metadata
import os
import platform
import shutil
import subprocess
import tempfile
import textwrap
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from docc import __version__, _core, _units
from docc._jit.devices import drivers, emulator, jit
from docc._jit.toolchain import _invoke, cache, compiler, eviction
from docc._target import cpu
from docc._target.vendors import VENDORS, Vendor
from docc._tools.tune import database, published

_LOW_DISK_BYTES = 100 << 20


class Finding(NamedTuple):
    text: str
    remedy: str = ""


def _compiler() -> Finding:
    backend = compiler.find()
    with tempfile.TemporaryDirectory() as folder:
        with open(source := os.path.join(folder, "probe.c"), "w") as file:
            file.write("double cos(double); double probe(double x) { return cos(x); }\n")
        start = time.perf_counter()
        _invoke.compile_library(backend, "baseline", source, folder, folder)
        seconds = time.perf_counter() - start
    done = subprocess.run(
        [*backend.command, "--version"], capture_output=True, text=True, errors="replace", check=False
    )
    version = done.stdout.partition("\n")[0]
    return Finding(f"{' '.join(backend.command)}: {version}. A small build takes {_units.duration(seconds)}")


def _cpu() -> Finding:
    host = cpu.host()
    text = f"{cpu.name()}, level {host.level}, caches of {', '.join(map(_units.size, host[1:]))}"
    if host.level != cpu.detected().level:
        return Finding(text, f"Unset DOCC_CPU_LEVEL to use {cpu.detected().level}.")
    return Finding(
        text,
        "Vectors are narrow. In a virtual machine, pass the host's CPU through." * (host.level == "baseline"),
    )


def _threads() -> Finding:
    threads, cores = _core.team_size(), _core.usable_cores()
    has_quota = cores < len(os.sched_getaffinity(0))
    text = f"{threads} on {cores} usable cores" + ", by the control group's CPU quota" * has_quota
    remedy = f"Unset OMP_NUM_THREADS, or set it to {cores}, for one thread on each core."
    return Finding(text, remedy * (threads != cores))


def _gpu(vendor: Vendor) -> Finding:
    if emulator.is_chosen():
        return Finding("the emulator", "Unset DOCC_GPU_EMULATE to use a real GPU.")
    if not drivers.is_present(vendor):
        return Finding(
            f"no {vendor.maker} GPU found",
            f"If there is one, install {vendor.driver_remedy}. Only target={vendor.target!r} needs it.",
        )
    driver = drivers.get(vendor)
    architecture = driver.architecture(driver.current_device())
    jit.get(vendor, architecture)
    return Finding(f"{architecture}, through {driver.library}")


def _cache() -> Finding:
    root, limit = cache.root(), eviction.limit()
    with tempfile.TemporaryFile(dir=root):
        free = shutil.disk_usage(root).free
    text = f"{root}, {_units.size(sum(x.bytes for x in eviction.items(root)))} of {_units.size(limit)}"
    return Finding(
        text, "Its disk is nearly full. Run `docc cache clear`, or set DOCC_TMP." * (free < _LOW_DISK_BYTES)
    )


def _tuning() -> Finding:
    path = database.own_path()
    text = f"{path}, {len(database.read(path))} entries" if os.path.exists(path) else f"{path}, not made yet"
    if not (url := database.url()):
        return Finding(text)
    if problem := published.fetch(url, cache.root()):
        return Finding(f"{text}. The published one cannot be fetched: {problem}", "Check DOCC_TUNING_DB.")
    return Finding(f"{text}, and the published one, fetched just now")


def _counters() -> Finding:
    given = [name for name, is_given in _core.counters().items() if is_given]
    remedy = "Timing works without them. The hardware's need a PMU, and kernel.perf_event_paranoid <= 2."
    return Finding(", ".join(given) or "none", remedy * ("cycles" not in given))


def _pytorch() -> Finding:
    try:
        return Finding(importlib.metadata.version("torch"))
    except importlib.metadata.PackageNotFoundError:
        return Finding("not installed", 'For backend="docc", run pip install "docc-ng[torch]".')


def run() -> int:
    """Returns 1 if something is broken. What is merely missing, such as a GPU, is a note."""
    checks: dict[str, Callable[[], Finding]] = {
        "compiler": _compiler,
        "CPU": _cpu,
        "threads": _threads,
        "CUDA GPU": lambda: _gpu(VENDORS["cuda"]),
        "ROCm GPU": lambda: _gpu(VENDORS["rocm"]),
        "cache": _cache,
        "tuning": _tuning,
        "counters": _counters,
        "PyTorch": _pytorch,
    }
    print(f"docc {__version__}, Python {platform.python_version()}, NumPy {np.__version__}")
    failed = False
    for name, check in checks.items():
        try:
            text, remedy = check()
            mark = "note" if remedy else "ok"
        except (OSError, ValueError, RuntimeError) as error:
            failed, mark, (text, _, remedy) = True, "FAIL", str(error).partition("\n")
        print(f"{mark:5}{name:10}{text}")
        if remedy:
            print(textwrap.indent(remedy, " " * 15))
    return int(failed)
