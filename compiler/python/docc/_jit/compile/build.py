"""Takes IR to a shared library, by way of the caches."""

import functools
import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from docc import _core, _environment
from docc._errors import SourceLine
from docc._jit.compile import faults
from docc._jit.toolchain import cache
from docc._jit.toolchain.stamps import stamp
from docc._options import Options
from docc._target import cpu

if TYPE_CHECKING:
    from docc._staging.trace.inputs import Declared
    from docc._staging.trace.state import Trace

MATH_LIBRARY = os.path.join(os.path.dirname(_core.__file__), "libdocc_sleef.so")

Place: TypeAlias = tuple[int, int]
"""A file number of the trace's, and a line."""
Schedule: TypeAlias = dict[str, int]
"""The pass options of one nest."""
Schedules: TypeAlias = Sequence[tuple[Sequence[Place], Schedule]]


class Probes(NamedTuple):
    """compiler/bindings/probes.cc reads these fields."""

    timeline: _core.Timeline | None
    capture: Callable[..., None] | None


class Job(NamedTuple):
    """A traced function, and how it is to be compiled."""

    name: str
    module: _core.Module
    options: Options
    trace: "Trace"
    declared: Sequence["Declared"] = ()
    schedules: Schedules | None = None
    """None unless the function has been tuned, or the database has been asked."""
    origin: SourceLine | None = None
    """For a kernel of a graph, whose IR has no lines."""
    make_probes: "Callable[[Job, _core.Module], Probes] | None" = None
    """For options that have probes. It gets the optimized function."""
    keeps_zero_signs: bool = False
    """In minima and maxima, as C requires."""

    def for_compiler(self, level: str | None = None) -> _core.Options:
        """For this machine, or for any that has the CPU level."""
        host = cpu.host()
        caches = (host.l1_bytes, host.l2_bytes, host.l3_bytes) if level in (None, host.level) else (0, 0, 0)
        options = self.options.for_compiler(level or host.level, caches)
        options.keeps_zero_signs = self.keeps_zero_signs
        for places, schedule in self.schedules or ():
            for place in places:
                options.set_at(place, schedule)
        return options

    def source_line(self, place: Place) -> SourceLine | None:
        if not place[1]:
            return self.origin
        _, filename, function = list(self.trace.places)[place[0]]
        return SourceLine(filename, place[1], function)


class Built(NamedTuple):
    library: str
    probes: Probes | None


WATCHERS: list[Callable[[Job], None]] = []
"""Each is told of every job that goes to `library`."""


def _prints_times() -> bool:
    return _environment.switch("DOCC_STATISTICS", default=False)


def may_be_skipped(options: Options) -> bool:
    """Whether a library of an earlier process's would be all that `library` brings about."""
    return not (
        WATCHERS or options.debug_dump or options.has_probes or options.remote_tuning or _prints_times()
    )


@functools.cache
def _compiler_identity() -> tuple[int, int]:
    return stamp(_core.__file__)


def _key(job: Job) -> str:
    """The IR has all that the function, its callees and constants contribute."""
    settings = job.options._replace(
        debug_dump=False, fallback=False, remote_tuning=False, build_thread_count=0
    )
    schedules = [each for each in job.schedules or () if each[1]]
    files = (list(job.trace.places), job.origin) if settings.debug_build else ""
    return f"{_compiler_identity()}\n{settings}\n{schedules}{files}\n{job.module}"


def c_text(job: Job, optimized: _core.Module, linked_entry: str = "") -> str:
    """With a name for its entry, it is for linking into a program."""
    options = job.options
    text = _core.emit_c(
        optimized,
        job.for_compiler(),
        clocks=options.instrumentation_mode,
        captures=options.capture_args,
        lines=options.debug_build,
        linked_entry=linked_entry,
    )
    if options.debug_build:
        from docc._jit.compile.debug_lines import with_line_directives

        return with_line_directives(text, job)
    return text


def entry(job: Job, optimized: _core.Module | None = None) -> cache.Entry:
    def generate() -> str:
        best = optimized or faults.optimize(job.name, job.module, job.for_compiler())
        plain = None if job.options.on_gpu or job.options.has_probes else job.module
        return faults.emit(job.name, functools.partial(c_text, job), best, plain)

    return cache.library(
        job.name,
        _key(job),
        generate,
        debugs=job.options.debug_build,
        most_processes=job.options.build_thread_count,
    )


def library(job: Job) -> Built:
    optimized, probes = None, None
    for watcher in WATCHERS:
        watcher(job)
    if job.options.debug_dump:
        optimized = optimize(job, cache.dump_folder(job.name, _key(job), debugs=job.options.debug_build))
    elif _prints_times():
        optimized = optimize(job)
    if job.make_probes:
        optimized = optimized or optimize(job)
        probes = job.make_probes(job, optimized)
    return Built(entry(job, optimized).library, probes)


def timed_passes(module: _core.Module, options: _core.Options) -> list[tuple[str, float, _core.Module]]:
    """Each pass, with its seconds and its result."""
    stages: list[tuple[str, float, _core.Module]] = []
    start = time.perf_counter()

    def keep(name: str, result: _core.Module) -> None:
        nonlocal start
        stages.append((name, time.perf_counter() - start, result))
        start = time.perf_counter()

    faults.optimize("The function", module, options, keep)
    return stages


def optimize(job: Job, dump_folder: str = "") -> _core.Module:
    """The folder gets the IR after each pass."""
    if not dump_folder and not _prints_times():
        return faults.optimize(job.name, job.module, job.for_compiler())
    stages = [("traced", 0.0, job.module), *timed_passes(job.module, job.for_compiler())]
    times = "".join(f"{s * 1e3:9.2f} ms  {k:02}-{name}\n" for k, (name, s, _) in enumerate(stages) if k)
    if _prints_times():
        sys.stderr.write(f"docc: the passes on {job.name}\n{times}")
    files = {f"{k:02}-{name}.ir": result for k, (name, _, result) in enumerate(stages)} | {"times.txt": times}
    for name, content in files.items() if dump_folder else ():
        with open(os.path.join(dump_folder, name), "w") as file:
            file.write(str(content))
    return stages[-1][2]
