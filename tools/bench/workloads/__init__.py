"""The benchmark's workloads, a module for each family. Importing them needs NumPy only."""

from tools.bench.workloads import (
    elementwise,
    images,
    linear_algebra,
    masks,
    networks,
    particles,
    recurrences,
    reductions,
    sparse,
    stencils,
)
from tools.bench.workloads.workload import Workload

_MODULES = (
    stencils,
    linear_algebra,
    recurrences,
    particles,
    sparse,
    masks,
    images,
    networks,
    reductions,
    elementwise,
)

FAMILIES: dict[str, tuple[Workload, ...]] = {
    module.WORKLOADS[0].family: module.WORKLOADS for module in _MODULES
}
WORKLOADS = {workload.name: workload for family in FAMILIES.values() for workload in family}

__all__ = ["FAMILIES", "WORKLOADS", "Workload"]
