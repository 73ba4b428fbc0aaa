"""The ways to run a workload. Each imports its package only when it is asked for a function."""

import types
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tools.bench.workloads.workload import Function, Workload


@dataclass(frozen=True)
class Contender:
    name: str
    package: str
    """The package that it imports. Contenders that share one are variants of one tool."""
    prepare: Callable[[Workload], Function]
    """Imports and decorates; compiling is left to the first call. It is pickled for a worker process."""


def _numpy(workload: Workload) -> Function:
    return workload.baseline


def _numba(workload: Workload, *, parallel: bool) -> Function:
    import numba

    plain = workload.for_numba
    function = types.FunctionType(plain.__code__, {**plain.__globals__, "prange": numba.prange})
    # NumPy's error model drops the test for a zero divisor, which keeps loops from vectorizing.
    compiled: Function = numba.njit(parallel=parallel, error_model="numpy")(function)
    return compiled


def _docc(workload: Workload, *, target: str) -> Function:
    from docc.python import native

    compiled: Function = native(target=target)(workload.function)
    return compiled


BASELINE = "numpy"

CONTENDERS = {
    contender.name: contender
    for contender in (
        Contender(BASELINE, "numpy", _numpy),
        Contender("numba-serial", "numba", partial(_numba, parallel=False)),
        Contender("numba-parallel", "numba", partial(_numba, parallel=True)),
        Contender("docc-none", "docc", partial(_docc, target="none")),
        Contender("docc-sequential", "docc", partial(_docc, target="sequential")),
        Contender("docc-openmp", "docc", partial(_docc, target="openmp")),
    )
}

SHORTHANDS = {"numba": ("numba-serial", "numba-parallel"), "docc": ("docc-openmp",)}
