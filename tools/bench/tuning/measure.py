"""The measurements of one workload."""

import os
import statistics
import tempfile
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from docc._tools.tune import database
from docc.python import native, profile
from tools.bench.oracle import Oracle, fresh_copies
from tools.bench.workloads.workload import Function, Workload

_LEAST_ROUNDS = 15


class Gains(NamedTuple):
    """Speedups over the default. A form with the default's very library has 1, and is not timed."""

    seconds: float
    tuned: float
    transferred: float


def _call(function: Function, oracle: Oracle, *, checks: bool = False) -> float:
    arguments = fresh_copies(oracle.inputs)
    start = time.perf_counter()
    result = function(*arguments)
    seconds = time.perf_counter() - start
    if checks and (problem := oracle.mismatch(result, arguments)):
        raise RuntimeError(f"{function}: {problem}")
    return seconds


def tune(workload: Workload, size: str, path: str, budget: float) -> None:
    os.environ["DOCC_TUNING_DB"] = path
    native(workload.function, target="openmp").tune(
        *workload.inputs(size), time_budget=budget, progress=False
    )


def gains(workload: Workload, size: str, own: str, others: Sequence[str], seconds: float) -> Gains:
    """`own` is the workload's database, and `others` are those of all other workloads."""
    oracle = Oracle.record(workload.baseline, workload.inputs(size))
    forms = {}
    with tempfile.TemporaryDirectory() as folder:
        database.merge(rest := os.path.join(folder, "rest.db"), others)
        for name, path in (("default", None), ("tuned", own), ("transferred", rest)):
            os.environ["DOCC_TUNING_DB"] = path or ""
            forms[name] = native(workload.function, target="openmp", remote_tuning=bool(path))
            _call(forms[name], oracle, checks=True)
    code = {name: _code(form._variants[0].library) for name, form in forms.items()}
    distinct = {text: forms[name] for name, text in code.items()}
    times = _take_turns(distinct, oracle, seconds)
    default = times[code["default"]]
    ratios = (
        statistics.median(a / b for a, b in zip(default, times[code[x]], strict=True))
        for x in ("tuned", "transferred")
    )
    return Gains(statistics.median(default), *ratios)


def _code(library: str) -> bytes:
    with open(library, "rb") as file:
        return file.read()


def _take_turns(forms: Mapping[bytes, Function], oracle: Oracle, seconds: float) -> dict[bytes, list[float]]:
    times: dict[bytes, list[float]] = {key: [] for key in forms}
    order, deadline = list(forms), time.monotonic() + seconds * (len(forms) > 1)
    while len(times[order[0]]) < _LEAST_ROUNDS or time.monotonic() < deadline:
        for key in order:
            times[key].append(_call(forms[key], oracle))
        order = [*order[1:], order[0]]
    return times


def coverage(workload: Workload, size: str) -> tuple[float, float]:
    """The regions' times as a share of the call's, and that as a multiple of a plain call's."""
    oracle = Oracle.record(workload.baseline, workload.inputs(size))
    plain, timed = (native(workload.function, target="openmp", instrumentation_mode=x) for x in ("", "ols"))
    for form in (plain, timed):
        _call(form, oracle, checks=True)
    shares, costs = [], []
    for _ in range(_LEAST_ROUNDS):
        profile(reset=True)
        base, seconds = _call(plain, oracle), _call(timed, oracle)
        shares.append(sum(x.seconds for x in profile(reset=True).regions if x.kind != "call") / seconds)
        costs.append(seconds / base)
    return statistics.median(shares), statistics.median(costs)
