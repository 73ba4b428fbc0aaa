"""The nests of a function, and the schedules that each may have."""

from collections.abc import Mapping
from typing import NamedTuple

from docc import _core
from docc._jit.compile.build import Job, Place
from docc._options import registered_options
from docc._target import cpu

Move = tuple[str, int]
"""A value for one pass option."""

_NEVER = 1 << 50


class Nest(NamedTuple):
    places: list[Place]
    features: Mapping[str, float]


class Machine(NamedTuple):
    kind: str
    """Times are comparable only within a kind."""
    threads: int
    l2_bytes: int
    l3_bytes: int


def nests(job: Job) -> list[Nest]:
    """Those with the most work first."""
    normal = _core.normalize(job.module, job.for_compiler())
    found = _core.nests(job.module, normal, job.trace.builder.examples())
    return sorted((Nest(sorted(x), features) for x, features in found), key=lambda x: -x.features["work"])


def machine(job: Job) -> Machine:
    host, options = cpu.host(), job.options
    if options.on_gpu:
        from docc._jit.devices import drivers, emulator
        from docc._target.vendors import VENDORS

        vendor = VENDORS[options.target]
        name = vendor.named_architecture()
        if name is None:
            driver = drivers.get(vendor)
            name = driver.architecture(driver.current_device())
        return Machine(name + " emulated" * emulator.is_chosen(), 1, 1, 1)
    threads = _core.team_size() if options.target == "openmp" else 1
    return Machine(host.level + " threads" * (threads > 1), threads, host.l2_bytes, host.l3_bytes)


def moves(job: Job) -> list[Move]:
    """The most promising first. What the user has set is left alone."""
    l2, least = cpu.host().l2_bytes, job.for_compiler().parallel_min_work
    values = {"fusion.max_size": [1], "fusion.recompute_percent": [0, 400], "tiling.enabled": [0]}
    if job.options.on_gpu:
        values |= {"gpu.lanes": [1, 32, 256], "gpu.min_work": [0, 1 << 16], "gpu.library_products": [0]}
    else:
        values = {
            "jam.rows": [2, 1, 4, 8],
            "vectorize.unroll": [2, 1, 4, 8],
            "streams.enabled": [0],
            "tiling.cache_bytes": [l2 // 2, 2 * l2, l2 // 4, 4 * l2],
            "tiling.block_percent": [200, 50, 400],
            **values,
            "tiling.registers": [0],
            "vectorize.always": [1],
            "vectorize.enabled": [0],
            "parallel.min_work": [_NEVER, least // 4, 4 * least] if job.options.target == "openmp" else [],
        }
    given = dict(job.options.pass_options)
    ranked = [(k, (key, x)) for key, some in values.items() for k, x in enumerate(some) if key not in given]
    return [move for _, move in sorted(ranked, key=lambda x: x[0])]


def allowed(job: Job, schedule: Mapping[str, int]) -> dict[str, int]:
    """What is left of a stored schedule. No value of these options can change a result."""
    keys = {key for key, _ in moves(job)} & {each["key"] for each in registered_options()}
    return {key: value for key, value in sorted(schedule.items()) if key in keys and 0 <= value <= _NEVER}
