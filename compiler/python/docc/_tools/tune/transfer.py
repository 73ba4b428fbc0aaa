"""Gives a new nest the schedule of its nearest neighbours in the database."""

import collections
import functools
import math
import os
from collections.abc import Mapping, Sequence

from docc._errors import warn_of_speed
from docc._jit.compile.build import Job, Schedule, Schedules
from docc._jit.toolchain import cache
from docc._jit.toolchain.stamps import stamp
from docc._tools.tune import database, space
from docc._tools.tune.database import Entry
from docc._tools.tune.space import Machine, Move

# What a doubling of each feature adds to the distance. Those that are not listed add 1.
_WEIGHTS = {
    **dict.fromkeys(["work", "serial_trips", "inner_trips"], 0.15),
    **dict.fromkeys(["bytes", "loops", "checks", "branches"], 0.4),
    **dict.fromkeys(["cost", "loads", "stores", "arrays", "neighbours", "element_bytes"], 0.6),
    **dict.fromkeys(["parallel", "inner_parallel", "products", "whiles"], 2.0),
}
_SIZES = {"work", "serial_trips", "inner_trips", "bytes"}
"""A nest whose sizes are unknown lacks these."""
_SAME, _FAR = 0.25, 1.5
# The weight of the assumption that a change gains nothing, beside 1 / distance² for each neighbour.
_DOUBT = 1.0
_NEIGHBOURS = 3
_LEAST_GAIN, _MOST_LOSS = math.log(1.03), math.log(0.95)


def _distance(features: Mapping[str, float], machine: Machine, entry: Entry) -> float:
    def apart(a: float, b: float) -> float:
        return math.log2((1 + a) / (1 + b))

    return math.hypot(
        *(
            _WEIGHTS.get(x, 1) * apart(features.get(x, 0), entry.features.get(x, 0))
            for x in {*features, *entry.features} - (_SIZES - features.keys())
        ),
        *(apart(a, b) / 2 for a, b in zip(machine[1:], entry.machine[1:], strict=True)),
    )


def _near(
    features: Mapping[str, float], machine: Machine, entries: Sequence[Entry]
) -> list[tuple[float, Entry]]:
    found = [(_distance(features, machine, x), x) for x in entries if x.machine.kind == machine.kind]
    return sorted((x for x in found if x[0] < _FAR), key=lambda x: (round(x[0], 6), -x[1].time))


def predict(features: Mapping[str, float], machine: Machine, entries: Sequence[Entry]) -> Schedule:
    """The winner for this very nest. Or else what has won nearby, and has cost none of the nearest much."""
    near = _near(features, machine, entries)
    if near and near[0][0] < _SAME:
        return dict(near[0][1].schedule)
    evidence: dict[Move, list[tuple[float, float]]] = collections.defaultdict(list)
    for distance, entry in near:
        for key, value, speedup in entry.trials:
            gain = math.log(max(speedup, 1e-3))
            # A gain that the search could not confirm may have been noise.
            is_confirmed = entry.schedule.get(key) == value
            evidence[key, value].append((1 / distance**2, gain if is_confirmed else min(gain, 0)))
    best: dict[str, tuple[float, int]] = {}
    for (key, value), votes in evidence.items():
        votes = votes[:_NEIGHBOURS]
        mean = sum(weight * gain for weight, gain in votes) / (_DOUBT + sum(weight for weight, _ in votes))
        if mean > _LEAST_GAIN and min(gain for _, gain in votes) > _MOST_LOSS:
            best[key] = max(best.get(key, (0, 0)), (mean, value))
    return {key: value for key, (_, value) in best.items()}


@functools.lru_cache(maxsize=4)
def _read(path: str, _stamp: object) -> list[Entry]:
    try:
        return database.read(path)
    except database.DatabaseError as error:
        warn_of_speed(f"{error} Schedules come from the cost model.")
        return []


def _entries() -> list[Entry]:
    paths = [database.own_path()]
    if url := database.url():
        from docc._tools.tune import published

        paths.append(published.copy_of(url, cache.root()))
    elif not os.path.exists(paths[0]) and paths[0] != database.default_path():
        warn_of_speed(f"DOCC_TUNING_DB names {paths[0]}, which does not exist.")
    return [entry for path in paths if os.path.exists(path) for entry in _read(path, stamp(path))]


def schedules_for(job: Job, *, knows_sizes: bool = True) -> Schedules:
    if job.options.target == "none" or not (entries := _entries()):
        return ()
    machine, schedules = space.machine(job), []
    for places, features in space.nests(job):
        known = {name: value for name, value in features.items() if knows_sizes or name not in _SIZES}
        schedules.append((places, space.allowed(job, predict(known, machine, entries))))
    return schedules
