"""docc compiles every workload, unmodified, and agrees with the oracle."""

import pytest

from tools.bench.contenders import CONTENDERS
from tools.bench.oracle import Oracle, fresh_copies
from tools.bench.workloads import FAMILIES, WORKLOADS
from tools.bench.workloads.workload import TEST_SIZE

# The benchmark's target gets every workload. The other two get one of each family.
CASES = [
    *((name, "openmp") for name in WORKLOADS),
    *((family[0].name, "none") for family in FAMILIES.values()),
    *((family[-1].name, "sequential") for family in FAMILIES.values()),
]


@pytest.mark.parametrize(("name", "target"), CASES)
def test_docc_agrees_with_the_oracle(name, target, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCC_TMP", str(tmp_path))
    workload = WORKLOADS[name]
    oracle = Oracle.record(workload.baseline, workload.inputs(TEST_SIZE))
    arguments = fresh_copies(oracle.inputs)
    result = CONTENDERS[f"docc-{target}"].prepare(workload).function(*arguments)
    assert oracle.mismatch(result, arguments) is None
