"""The benchmark's workloads. Importing them needs NumPy only."""

from tools.bench.workloads import elementwise, linear_algebra, reductions, stencils
from tools.bench.workloads.workload import Workload

WORKLOADS: dict[str, Workload] = {
    workload.name: workload
    for group in (stencils, reductions, elementwise, linear_algebra)
    for workload in group.WORKLOADS
}

__all__ = ["WORKLOADS", "Workload"]
