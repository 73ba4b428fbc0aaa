"""The forms for JAX agree with the plain functions. Skipped without JAX, which is not in the locks."""

import pytest

from tools.bench.jax_calling import prepare_jax
from tools.bench.oracle import Oracle
from tools.bench.timing import time_first_call
from tools.bench.workloads import WORKLOADS
from tools.bench.workloads.workload import TEST_SIZE

pytest.importorskip("jax")


@pytest.mark.parametrize("name", [name for name, workload in WORKLOADS.items() if workload.for_jax])
def test_jax_agrees_with_the_plain_function(name):
    workload = WORKLOADS[name]
    time_first_call(prepare_jax(workload), Oracle.record(workload.function, workload.inputs(TEST_SIZE)))
