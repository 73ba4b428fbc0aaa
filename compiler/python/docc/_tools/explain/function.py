"""Explains one compiled form of a Python function."""

import time
from collections.abc import Sequence
from typing import Any

from docc import _core
from docc._errors import SourceLine
from docc._jit.compile.build import Job
from docc._jit.dispatch.compiled import Compiled
from docc._options import Options
from docc._target import cpu
from docc._tools.explain import facts, sources
from docc._tools.explain.explanation import Explanation, Note, listings
from docc._tools.explain.notes import Annotator

_ADVICE = {
    "none": 'target="none" runs your loops as written, and everything on one core. Try target="openmp"',
    "sequential": 'target="sequential" uses one core. Try target="openmp"',
}


def setting(options: Options) -> str:
    threads = _core.team_size()
    where = [] if options.on_gpu else [cpu.host().level]
    where += [f"{threads} thread{'s' * (threads > 1)}"] * (options.target == "openmp")
    return ", ".join([f'target="{options.target}"', *where])


def _argument(name: str, example: Any) -> str:
    kind = getattr(example, "dtype", type(example).__name__)
    return f"{name}: {kind}{list(example.shape) if getattr(example, 'ndim', 0) else ''}"


def explain_job(job: Job, tracing_seconds: float | None = None) -> Explanation:
    known = facts.gather(job)
    annotator = Annotator(known)
    notes = list(annotator.notes())
    cycles = sum(x.cycles or 0 for x in known.after)
    if (advice := _ADVICE.get(job.options.target)) and any(x.is_loop for x in known.after):
        stuck = {x.place for x in known.obstacles if x.stops_threads}
        is_plain, least = job.options.target == "none", job.for_compiler().parallel_min_work
        gains = any(
            x.is_loop and x.place not in stuck and (is_plain or (x.cycles or 0) > least)
            for x, _ in facts.walk(known.after)
        )
        notes += [Note(None, "slow", advice, max([cycles, *(x.weight or 0 for x in notes)]))] * gains
    for places, schedule in job.schedules or ():
        first = next((x.place for x, _ in facts.walk(known.after) if x.is_loop and x.place in places), None)
        if schedule and first:
            text = ", ".join(f"{key}={value}" for key, value in schedule.items())
            notes.append(Note(job.source_line(first), "good", f"tuned: {text}"))
    lines = [*job.trace.stack[:1], *(job.source_line(x.place) for x, _ in facts.walk(known.before))]
    arguments = ", ".join(_argument(x.name, x.example) for x in job.declared if not x.is_global)
    return Explanation(
        f"{job.name}({arguments}), {setting(job.options)}",
        notes,
        listings([x for x in lines if x], notes),
        list(annotator.temporaries()),
        list(annotator.checks()),
        ({} if tracing_seconds is None else {"tracing": tracing_seconds}) | known.seconds,
        cycles,
        known.code,
    )


def explain(owner: Compiled, arguments: tuple[Any, ...]) -> Explanation:
    # The first trace of a process also imports the frontend.
    if (refusal := owner._traced(arguments).refusal) is not None:
        raise refusal
    start = time.perf_counter()
    traced = owner._traced(arguments)
    seconds = time.perf_counter() - start
    return explain_job(owner._job(traced), seconds)


def _site_note(place: SourceLine, is_compiled: bool, refusal: BaseException | None) -> Note:
    if refusal is None:
        text = (
            "a compiled part starts here" if is_compiled else "compiled as a part, if it can be, once it runs"
        )
        return Note(place, "good" if is_compiled else "info", text)
    how = "a compiled part, but in Python for some values" if is_compiled else "runs in Python"
    kind = "slow" if sources.starts_loop(place) else "info"
    return Note(place, kind, f"{how}: {str(refusal).splitlines()[0]}", None)


def explain_split(
    name: str,
    options: Options,
    place: SourceLine,
    refusal: BaseException,
    sites: Sequence[tuple[SourceLine, bool, BaseException | None]],
) -> Explanation:
    """For a function that runs partly in Python. A site is a place, whether it is compiled, and why not."""
    reason, *rest = str(refusal).splitlines()
    notes = [
        Note(place, "slow", " ".join(["keeps the function from compiling whole:", reason, *rest[-1:]]), None)
    ]
    notes += [_site_note(*site) for site in sites]
    title = f"{name}, {setting(options)}, runs partly in Python"
    return Explanation(title, notes, listings([site[0] for site in sites], notes), [], [], {}, 0, "")
