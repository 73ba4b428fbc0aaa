"""docc compiles every workload, unmodified, on every CPU target, and agrees with the oracle."""

import pytest

from tools.bench.contenders import CONTENDERS
from tools.bench.oracle import Oracle, fresh_copies
from tools.bench.workloads import WORKLOADS
from tools.bench.workloads.workload import TEST_SIZE


@pytest.mark.parametrize("target", ["none", "sequential", "openmp"])
@pytest.mark.parametrize("workload", WORKLOADS.values(), ids=WORKLOADS)
def test_docc_agrees_with_the_oracle(workload, target, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCC_TMP", str(tmp_path))
    oracle = Oracle.record(workload.baseline, workload.inputs(TEST_SIZE))
    arguments = fresh_copies(oracle.inputs)
    result = CONTENDERS[f"docc-{target}"].prepare(workload)(*arguments)
    assert oracle.mismatch(result, arguments) is None
