"""Changes one option of one nest at a time, and keeps each change that is right and clearly faster."""

import functools
import itertools
import math
import statistics
import time
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from docc import _units
from docc._jit.compile import build, faults
from docc._jit.compile.build import Job, Schedule, Schedules
from docc._jit.devices import arrays
from docc._jit.dispatch.compiled import Compiled
from docc._jit.dispatch.variant import build_variant
from docc._staging.trace.traced import Traced
from docc._tools.tune import database, space, transfer
from docc._tools.tune.bench import Bench, Runner
from docc._tools.tune.database import Entry, Trial
from docc._tools.tune.progress import Bar

_MARGIN, _FINAL_MARGIN = 1.03, 1.05
# A nest with less of the estimated work than this cannot gain as much.
_LEAST_SHARE = 0.01
# Pairs of runs: before a loser is dropped, and before a winner is believed.
_FEW, _ENOUGH, _MOST = 3, 12, 400
_SECONDS_PER_COMPARISON = 0.25
_CONFIRMATIONS = 3


class Outcome(NamedTuple):
    speedup: float
    """Over the schedule that was in use."""
    seconds: float
    """Of a call, with the schedule that is now in use."""
    tried: int
    schedules: dict[str, Schedule]
    """The pass options now in use, by the first line of their nest."""

    def __str__(self) -> str:
        head = (
            f"{self.speedup:.2f}x, to"
            if self.speedup > 1
            else "Nothing beat the schedule in use, which takes"
        )
        if not self.tried:
            head = "There was no other schedule, or no time for one. A call takes"
        lines = [
            f"  {line}: {', '.join(f'{k}={v}' for k, v in x.items())}" for line, x in self.schedules.items()
        ]
        return "\n".join([f"{head} {_units.duration(self.seconds)} ({self.tried} schedules tried)", *lines])


class _Candidate(NamedTuple):
    schedules: tuple[Schedule, ...]
    runner: Runner


class _Search:
    def __init__(self, job: Job, traced: Traced, arguments: tuple[Any, ...], deadline: float) -> None:
        self._job, self._traced, self._arity, self._deadline = job, traced, len(arguments), deadline
        self._new_bench = functools.partial(Bench, arguments, traced)
        self._bench = self._new_bench()
        nests = space.nests(job)
        self.nests = [x for x in nests if x.features["work"] >= _LEAST_SHARE * nests[0].features["work"]]
        self.trials: list[dict[space.Move, float]] = [{} for _ in self.nests]
        self._seen: set[str] = set()
        default = self._build(self._by_nest(job.schedules or ()))
        assert default is not None
        self.default = self.best = default
        """The schedules that were in use, and the best so far."""
        self._expected = self._bench.effects(default.runner)
        if problem := self._bench.effects(default.runner).differ_from(self._expected):
            raise ValueError(
                f"tune cannot check its results, as two calls give different ones: one {problem}."
            )
        self.seconds, self.speedup, self.tried = self._bench.seconds(default.runner), 1.0, 0

    def _by_nest(self, schedules: Schedules) -> tuple[Schedule, ...]:
        return tuple(next((y for places, y in schedules if x.places[0] in places), {}) for x in self.nests)

    def _build(self, schedules: tuple[Schedule, ...]) -> _Candidate | None:
        """None if that gives code that has been seen."""
        job = self._job._replace(
            schedules=[(x.places, y) for x, y in zip(self.nests, schedules, strict=True)]
        )
        text = build.c_text(job, faults.optimize(job.name, job.module, job.for_compiler()))
        if text in self._seen:
            return None
        self._seen.add(text)
        return _Candidate(schedules, Runner(build_variant(self._traced, job), self._arity))

    def _pairs(self) -> int:
        return min(max(_ENOUGH, round(_SECONDS_PER_COMPARISON / self.seconds)), _MOST)

    def _compare(self, new: _Candidate, old: _Candidate) -> tuple[float, bool]:
        """The speedup, and whether it is beyond doubt. The two take turns, and so meet the same noise."""
        ratios: list[float] = []
        wanted = self._pairs()
        while len(ratios) < wanted:
            order = (old, new) if len(ratios) % 2 else (new, old)
            seconds = {id(x): self._bench.seconds(x.runner) for x in order}
            ratios.append(seconds[id(old)] / seconds[id(new)])
            is_hopeless = (
                len(ratios) >= max(_FEW, wanted // 4) and statistics.median(ratios) < (1 + _MARGIN) / 2
            )
            if is_hopeless or max(ratios) < 0.5:
                return statistics.median(ratios), False
        # By chance alone, so many wins come up about once in three hundred times.
        wins = sum(x > 1 for x in ratios)
        speedup = statistics.median(ratios)
        return speedup, speedup > _MARGIN and wins >= len(ratios) / 2 + 1.35 * math.sqrt(len(ratios))

    def _try(self, schedules: tuple[Schedule, ...]) -> tuple[float, bool] | None:
        if (candidate := self._build(schedules)) is None:
            return None
        self.tried += 1
        # A program that magnifies rounding errors keeps the order of its sums.
        if self._bench.effects(candidate.runner).differ_from(self._expected):
            return 0, False
        speedup, wins = self._compare(candidate, self.best)
        if wins:
            self.best, self.speedup = candidate, self.speedup * speedup
        return speedup, wins

    def _make(self, nest: int, move: space.Move) -> bool:
        schedules = list(self.best.schedules)
        schedules[nest] = dict(sorted((schedules[nest] | dict([move])).items()))
        speedup, wins = self._try(tuple(schedules)) or (None, False)
        if speedup is not None and (wins or move not in self.trials[nest]):
            self.trials[nest][move] = speedup
        return wins

    def steps(self) -> Iterator[None]:
        """Stops in time for `confirm`. After a gain, what has lost before gets another chance."""
        # Whatever the budget, as the outcome is going to supersede these.
        for known in (transfer.schedules_for(self._job._replace(schedules=())), ()):
            self._try(self._by_nest(known))
            yield
        moves, improved = space.moves(self._job), True
        while improved:
            improved = False
            for move, nest in itertools.product(moves, range(len(self.nests))):
                comparisons = 1 + _CONFIRMATIONS * (self.best is not self.default)
                if time.monotonic() + 2 * comparisons * self._pairs() * self.seconds > self._deadline:
                    return
                improved |= self._make(nest, move)
                yield

    def confirm(self) -> None:
        """One of many may have been lucky, so the winner has to win again, on other memory too."""
        speedups: list[float] = []
        while self.best is not self.default and len(speedups) < _CONFIRMATIONS:
            self._bench = self._new_bench(rewrites=len(speedups) == 1)
            speedup, wins = self._compare(self.best, self.default)
            speedups.append(speedup)
            if not wins or speedup < _FINAL_MARGIN:
                self.best = self.default
        self.speedup = 1.0 if self.best is self.default else statistics.median(speedups)
        self.seconds = min(self._bench.seconds(self.best.runner), self.seconds / self.speedup)


def _check(owner: Compiled, budget: Any) -> None:
    if isinstance(budget, bool) or not isinstance(budget, int | float) or not budget > 0:
        raise ValueError(f"time_budget={budget!r} is not allowed. Use a number of seconds above 0.")
    if owner._options.target == "none":
        raise ValueError(
            'target="none" runs loops as written, so there is nothing to tune. Use target="openmp".'
        )


def tune(owner: Compiled, arguments: tuple[Any, ...], budget: float, shows_progress: bool) -> Outcome:
    _check(owner, budget)
    start, path = time.monotonic(), database.own_path()
    traced = owner._traced(owner._adapted(arguments))
    if any(x.storage and arrays.resident(x.example) for x in traced.declared.values()):
        raise TypeError("tune takes NumPy arrays. The schedule that it finds serves device arrays too.")
    database.add(path, [])
    job = owner._job(traced)
    quiet = job.options._replace(
        instrumentation_mode="", capture_args=False, debug_dump=False, debug_build=False
    )
    search = _Search(job._replace(options=quiet, make_probes=None), traced, arguments, start + budget)
    bar = Bar(f"tuning {job.name}", shown=shows_progress)
    try:
        for _ in search.steps():
            bar.update(
                (time.monotonic() - start) / budget, f"{search.tried} tried, best {search.speedup:.2f}x"
            )
        search.confirm()
        bar.update(1, f"{search.tried} tried, best {search.speedup:.2f}x")
    finally:
        bar.close()
    won = list(zip(search.nests, search.best.schedules, search.trials, strict=True))
    owner._adopt(traced, job._replace(schedules=[(nest.places, schedule) for nest, schedule, _ in won]))
    entries = [
        Entry(
            space.machine(job),
            nest.features,
            schedule,
            [Trial(*move, round(x, 4)) for move, x in trials.items()],
        )
        for nest, schedule, trials in won
        if trials
    ]
    try:
        database.add(path, entries)
    except database.DatabaseError as error:
        warnings.warn(
            f"{error} The schedule is in use, but has not been stored.", RuntimeWarning, stacklevel=3
        )
    lines = [(job.source_line(nest.places[0]), schedule) for nest, schedule, _ in won if schedule]
    named = {f"{x.function}:{x.line}" if x else job.name: schedule for x, schedule in lines}
    return Outcome(search.speedup, search.seconds, search.tried, named)
