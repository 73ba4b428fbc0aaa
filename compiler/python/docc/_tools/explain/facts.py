"""What the compiler knows of one job. compiler/report describes the fields."""

import collections
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from docc import _core
from docc._errors import SourceLine
from docc._jit.compile import build
from docc._jit.compile.build import Job, Place
from docc._target import cpu
from docc._tools.explain import sources

# The loops are as they were written up to and including this pass, which runs under all options.
_LAST_AS_WRITTEN = "temporaries"


class Element(NamedTuple):
    name: str
    subscripts: list[str]
    word: int
    writes: bool
    place: Place


class Stride(NamedTuple):
    element: Element
    is_indirect: bool
    bytes: float | None


class LoopSchedule(NamedTuple):
    parallel: bool
    parallel_inner: bool
    lanes: int
    unroll: int
    product: bool
    fixed: bool
    grid: bool
    has_totals: bool


class Item(NamedTuple):
    kind: str
    place: Place
    body: list["Item"]
    schedule: LoopSchedule
    trips: float | None
    cycles: float | None
    has_vector_form: bool
    scalar_operation: str
    strides: list[Stride]
    name: str
    type: str
    shape: list[float | None]
    bytes: float | None
    site: int
    is_conditional: bool

    @property
    def is_loop(self) -> bool:
        return self.kind in ("for", "while")


class Obstacle(NamedTuple):
    kind: str
    place: Place
    stops_threads: bool
    stops_vectors: bool
    first: Element
    second: Element


class Remark(NamedTuple):
    kind: str
    place: Place
    other: Place
    detail: str


class Facts(NamedTuple):
    job: Job
    written: set[Place]
    """The places of the user's own loops."""
    before: list[Item]
    after: list[Item]
    obstacles: list[Obstacle]
    remarks: list[Remark]
    seconds: dict[str, float]
    code: str


def _items(raw: list[Any]) -> list[Item]:
    return [
        x._replace(
            body=_items(x.body),
            schedule=LoopSchedule(*x.schedule),
            strides=[y._replace(element=Element(*y.element)) for y in map(Stride._make, x.strides)],
        )
        for x in map(Item._make, raw)
    ]


def walk(items: Sequence[Item], around: tuple[Item, ...] = ()) -> Iterator[tuple[Item, tuple[Item, ...]]]:
    """Each item, with the loops around it, outermost first."""
    for item in items:
        yield item, around
        yield from walk(item.body, (*around, item))


def summary(job: Job, module: _core.Module, written: set[Place] | None = None) -> list[Item]:
    example = job.trace.builder.examples()
    return _items(_core.summarize(module, job.for_compiler(), written or set(), example, _core.team_size()))


def host_call_title(job: Job, item: Item) -> str | None:
    return getattr(job.trace.host_sites[item.site][0], "title", None)


def of_passes(job: Job, is_written: Callable[[SourceLine | None], bool]) -> tuple[Facts, _core.Module]:
    """Those that need no C, and the optimized function. `is_written` tells the user's own loops."""
    options = job.for_compiler(cpu.host().level)
    options.keep_remarks()
    stages = build.timed_passes(job.module, options)
    seconds: dict[str, float] = collections.defaultdict(float)
    for name, spent, _ in stages:
        seconds[name] += spent
    early, final = next(result for name, _, result in stages if name == _LAST_AS_WRITTEN), stages[-1][2]
    before = summary(job, job.module)
    loops = {item.place for item, _ in walk(before) if item.is_loop and item.place[1]}
    written = {place for place in loops if is_written(job.source_line(place))}
    obstacles = [
        Obstacle(kind, place, threads, vectors, Element(*first), Element(*second))
        for kind, place, threads, vectors, first, second in _core.obstacles(early, options, written)
    ]
    remarks = list(map(Remark._make, options.remarks()))
    return Facts(
        job, written, before, summary(job, final, written), obstacles, remarks, dict(seconds), ""
    ), final


def gather(job: Job) -> Facts:
    known, final = of_passes(job, sources.starts_loop)
    start = time.perf_counter()
    code = build.c_text(job, final)
    known.seconds["writing C"] = (emitted := time.perf_counter()) - start
    if build.entry(job, final).built:
        known.seconds["C compiler"] = max(time.perf_counter() - emitted - known.seconds["writing C"], 0)
    return known._replace(code=code)
