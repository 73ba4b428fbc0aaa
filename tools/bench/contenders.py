"""The ways to run a workload. Each imports its package only when it is asked for a function."""

import types
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tools.bench.calling import Runnable
from tools.bench.jax_calling import prepare_jax
from tools.bench.workloads.workload import Workload


def _always(workload: Workload) -> bool:
    return True


@dataclass(frozen=True)
class Contender:
    """It is pickled for a worker process."""

    name: str
    package: str
    """The package that it imports. Contenders that share one are variants of one tool."""
    prepare: Callable[[Workload], Runnable]
    """Imports and decorates; compiling is left to the first call."""
    has_form: Callable[[Workload], bool] = _always
    """Whether there is anything for it to run."""
    python: str | None = None
    """The interpreter of its own environment, if it does not share the benchmark's."""


def _numpy(workload: Workload) -> Runnable:
    return Runnable(workload.baseline)


def _numba(workload: Workload, *, parallel: bool, regroup: bool) -> Runnable:
    import numba

    plain = workload.for_numba
    names = {"prange": numba.prange, "THREADS": numba.config.NUMBA_NUM_THREADS if parallel else 1}
    function = types.FunctionType(plain.__code__, plain.__globals__ | names)
    # The liberties that docc takes: regrouped sums and fused multiply-adds.
    fastmath = {"reassoc", "contract", "nsz"} if regroup else False
    # NumPy's error model drops the test for a zero divisor, which keeps loops from vectorizing.
    return Runnable(numba.njit(parallel=parallel, fastmath=fastmath, error_model="numpy")(function))


def _has_prange(workload: Workload) -> bool:
    return "prange" in workload.for_numba.__code__.co_names


def _has_jax_form(workload: Workload) -> bool:
    return workload.for_jax is not None


def _docc(workload: Workload, *, target: str) -> Runnable:
    from docc.python import native

    return Runnable(native(target=target)(workload.function))


BASELINE = "numpy"
DOCC = "docc"
PEER_PACKAGES = ("numba", "jax")

CONTENDERS = {
    contender.name: contender
    for contender in (
        Contender(BASELINE, "numpy", _numpy),
        Contender("numba-serial", "numba", partial(_numba, parallel=False, regroup=False)),
        Contender("numba-parallel", "numba", partial(_numba, parallel=True, regroup=False), _has_prange),
        Contender("numba-fast-serial", "numba", partial(_numba, parallel=False, regroup=True)),
        Contender("numba-fast-parallel", "numba", partial(_numba, parallel=True, regroup=True), _has_prange),
        Contender("jax", "jax", prepare_jax, _has_jax_form),
        Contender("docc-none", DOCC, partial(_docc, target="none")),
        Contender("docc-sequential", DOCC, partial(_docc, target="sequential")),
        Contender("docc-openmp", DOCC, partial(_docc, target="openmp")),
    )
}

SHORTHANDS = {
    "numba": ("numba-serial", "numba-parallel"),
    "numba-fast": ("numba-fast-serial", "numba-fast-parallel"),
    "docc": ("docc-openmp",),
}
