"""Keeps what the probes of this process's libraries record."""

import atexit
import os
import sys
from collections.abc import Sequence
from typing import Any

from docc import _core
from docc._jit.compile.build import Job
from docc._target import cpu
from docc._tools.profile.profile import Machine, Profile, Region, Run

_WHOLE_CALL = -1


_timed: list[tuple[_core.Timeline, dict[int, Region]]] = []


def describe(job: Job, region: _core.Region | None) -> Region:
    """A region with nothing counted yet. None stands for a whole call."""
    start = job.source_line(region.location) if region else job.origin
    lines = [start.line] if start else [0]
    if region:
        lines += [line for file, line in region.places if line and file == region.location[0]]
    return Region(
        function=job.name if job.origin is None else job.origin.function,
        kind="call" if region is None else "loop" if region.is_loop else "host",
        file=start.filename if start else "",
        first_line=min(lines),
        last_line=max(lines),
        target=job.options.target,
        precision=region.precision if region else "",
    )


def new_timeline(job: Job, regions: Sequence[_core.Region]) -> _core.Timeline:
    timeline = _core.Timeline(job.options.target == "openmp")
    described = {k: describe(job, region) for k, region in enumerate(regions)}
    _timed.append((timeline, described | {_WHOLE_CALL: describe(job, None)}))
    return timeline


def _counters(counts: list[int]) -> dict[str, int]:
    return {name: count for name, count in zip(_COUNTERS, counts, strict=True) if count >= 0}


def snapshot(reset: bool = False) -> Profile:
    regions: list[Region] = []
    runs: list[Run] = []
    for library, (timeline, described) in enumerate(list(_timed)):
        single: list[Any] = timeline.runs()
        numbers = {}
        for k, count, _, _, nanoseconds, operations, moved, counts in timeline.totals():
            numbers[k] = len(regions)
            regions.append(
                described[k]._replace(
                    library=library,
                    runs=count,
                    seconds=nanoseconds / 1e9,
                    operations=operations,
                    bytes=round(moved),
                    counters=_counters(counts),
                )
            )
        runs += (
            Run(
                numbers[k],
                thread,
                start / 1e9,
                nanoseconds / 1e9,
                operations,
                round(moved),
                _counters(counts),
            )
            for k, _, thread, start, nanoseconds, operations, moved, counts in single
        )
        if reset:
            timeline.clear()
    return Profile(regions, runs, Machine(cpu.name(), cpu.host().level, _core.team_size()), os.getpid())


def _save() -> None:
    profile = snapshot()
    if not profile.regions:
        return
    path = os.environ.get("DOCC_TRACE") or "docc-trace-%p.json"
    path = os.path.expanduser(path.replace("%p", str(os.getpid())))
    try:
        profile.save(path)
    except OSError as error:
        print(f"docc: cannot write the trace {path}: {error.strerror}\n{profile}", file=sys.stderr)
    else:
        print(f"docc: wrote {path}. For a table, run: docc report {path}", file=sys.stderr)


def _forget_parent() -> None:
    for timeline, _ in _timed:
        timeline.clear()


_COUNTERS = list(_core.counters())
atexit.register(_save)
os.register_at_fork(after_in_child=_forget_parent)
