"""Fake contenders in real worker processes."""

import contextlib
import itertools

import pytest

from tools.bench.fakes import fake, logging_fake
from tools.bench.oracle import Oracle
from tools.bench.protocol import Job, Problem
from tools.bench.runner import measure, steps_per_workload
from tools.bench.worker_process import WorkerProcess, worker_environment
from tools.bench.workloads import WORKLOADS
from tools.bench.workloads.workload import TEST_SIZE

WORKLOAD = WORKLOADS["softmax"]


def run(*contenders):
    steps = itertools.count()
    row = measure(WORKLOAD, contenders, size=TEST_SIZE, rounds=2, threads=1, on_step=steps.__next__)
    assert next(steps) == steps_per_workload(len(contenders), 2)
    return row.measurements


def test_contenders_take_turns_in_rotating_order(tmp_path):
    log = tmp_path / "calls"
    measurements = run(*(logging_fake(name, log) for name in "abc"))
    turns = "".join(name for name, _ in itertools.groupby(log.read_text().split()))
    assert turns == "abc" + "abc" + "bca"
    for measurement in measurements.values():
        assert measurement.problem is None
        assert measurement.first_call_seconds is not None
        assert len(measurement.round_seconds) == 2


@pytest.mark.parametrize("from_call", [0, 1])
@pytest.mark.parametrize(
    ("fault", "status", "detail"),
    [
        ("wrong", "wrong", "result differs"),
        ("raise", "failed", "NotImplementedError: cannot compile this"),
        ("crash", "failed", "its process ended: Killed"),
    ],
)
def test_a_faulty_contender_has_no_times_and_the_others_go_on(fault, status, detail, from_call):
    measurements = run(fake("bad", fault=fault, from_call=from_call), fake("good"))
    bad = measurements["bad"]
    assert bad.problem.status == status
    assert detail in bad.problem.detail
    assert bad.seconds is None
    assert bad.first_call_seconds is None
    assert len(measurements["good"].round_seconds) == 2


def test_a_hang_is_a_failure():
    job = Job(
        fake("bad", fault="hang"), WORKLOAD, Oracle.record(WORKLOAD.baseline, WORKLOAD.inputs(TEST_SIZE))
    )
    with contextlib.closing(WorkerProcess(threads=1, timeout_seconds=0.2)) as worker:
        assert worker.first_call(job) == Problem("failed", "no answer in 0.2 s")


def test_worker_environment(monkeypatch):
    unset = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"}
    for name in [*unset, "NUMBA_NUM_THREADS", "DOCC_TMP"]:
        monkeypatch.setenv(name, "1")
    environment = worker_environment(3, "empty")
    assert not unset & environment.keys()
    assert {environment[f"{pool}_NUM_THREADS"] for pool in ("OMP", "OPENBLAS", "NUMBA")} == {"3"}
    assert environment["DOCC_TMP"] == "empty"
