"""Fake contenders in real worker processes."""

import contextlib
import itertools
import os

import pytest

from tools.bench.fakes import fake, formless_fake, hoarding_fake, logging_fake
from tools.bench.oracle import Oracle
from tools.bench.protocol import Job, Problem
from tools.bench.runner import measure, measure_memory, steps_per_workload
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


def test_a_contender_without_a_form_has_no_times_and_no_problem():
    measurement = run(formless_fake("none"))["none"]
    assert (measurement.seconds, measurement.problem) == (None, None)


def test_peak_memory_counts_temporaries_and_what_stays_allocated():
    size = 40 << 20
    contenders = [
        fake("lean"),
        hoarding_fake("temporary", size, keeps=False),
        hoarding_fake("pool", size, keeps=True),
        fake("bad", fault="wrong"),
    ]
    found = measure_memory(WORKLOAD, contenders, size=TEST_SIZE, threads=1, on_step=lambda: None).measurements
    assert found["lean"].peak_bytes < size / 4
    assert found["temporary"].peak_bytes == pytest.approx(size, rel=0.25)
    assert found["pool"].peak_bytes == pytest.approx(size, rel=0.25)
    assert (found["bad"].peak_bytes, found["bad"].problem.status) == (None, "wrong")


def test_another_interpreter_sees_the_benchmark_but_not_our_packages():
    (root,) = worker_environment(1, "empty", "/other/python")["PYTHONPATH"].split(os.pathsep)
    assert os.path.exists(os.path.join(root, "tools/bench/worker.py"))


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
