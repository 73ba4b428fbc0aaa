"""The forms of each workload agree with each other."""

import inspect

import numpy as np
import pytest

from tools.bench.oracle import Oracle, fresh_copies
from tools.bench.workloads import WORKLOADS
from tools.bench.workloads.workload import SIZES, TEST_SIZE

pytestmark = pytest.mark.parametrize("workload", WORKLOADS.values(), ids=WORKLOADS)


@pytest.mark.parametrize("form", ["baseline", "for_numba"])
def test_other_forms_equal_the_plain_function(workload, form):
    oracle = Oracle.record(workload.function, workload.inputs(TEST_SIZE))
    arguments = fresh_copies(oracle.inputs)
    assert oracle.mismatch(getattr(workload, form)(*arguments), arguments) is None


def test_doing_nothing_is_not_accepted(workload):
    oracle = Oracle.record(workload.baseline, workload.inputs(TEST_SIZE))
    assert oracle.mismatch(None, fresh_copies(oracle.inputs))


def test_inputs_are_seeded(workload):
    np.testing.assert_equal(workload.inputs(TEST_SIZE), workload.inputs(TEST_SIZE))


def test_every_size_fits_the_input_maker(workload):
    assert list(workload.sizes) == [TEST_SIZE, *SIZES]
    for numbers in workload.sizes.values():
        inspect.signature(workload.make).bind(None, *numbers)


def test_writes_are_declared(workload):
    oracle = Oracle.record(workload.function, workload.inputs(TEST_SIZE))
    assert tuple(oracle.written) == workload.writes
    assert (oracle.result is None) == bool(workload.writes)


def test_the_cost_fits_the_arrays(workload):
    oracle = Oracle.record(workload.baseline, workload.inputs(TEST_SIZE))
    values = [*oracle.inputs, oracle.result, *oracle.written.values()]
    arrays = [value for value in values if isinstance(value, np.ndarray)]
    touched = sum(array.nbytes for array in arrays)
    cost = workload.cost(*oracle.inputs)
    assert touched / 2 <= cost.bytes <= 1.2 * touched
    assert {array.dtype.name for array in arrays if array.dtype.kind == "f"} <= {cost.precision}
