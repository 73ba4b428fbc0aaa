"""The command line, with fake contenders."""

import importlib.machinery
import json
import os
import shlex
import sys

import pytest

from tools.bench.cli import main
from tools.bench.contenders import CONTENDERS
from tools.bench.fakes import fake

QUICK = ["--only", "softmax", "--size", "small", "--rounds", "1", "--no-ceilings"]


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit) as caught:
        main([*QUICK, "--contenders", "numpy", *arguments])
    assert caught.value.code == 2
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "softmax,jacobi2d"], "Did you mean jacobi_2d?"),
        (["--only", ""], "unknown workload ''"),
        (["--contenders", "dace"], "unknown contender 'dace'. Choose from: numpy"),
        (["--peer-python", "numpy=python"], "must be numba=PYTHON or jax=PYTHON"),
        (["--peer-python", "jax"], "must be numba=PYTHON or jax=PYTHON"),
        (["--size", "huge"], "invalid choice"),
        (["--rounds", "0"], "1 or more"),
        (["--rounds", "many"], "1 or more"),
        (["--out", __file__], "cannot write to the folder"),
    ],
)
def test_bad_values(capsys, arguments, message):
    assert message in refusal(capsys, *arguments)


def test_bad_thread_count(capsys, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "all")
    assert "OMP_NUM_THREADS must be" in refusal(capsys)


def test_missing_docc_is_refused(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "docc", None)
    assert "docc is not installed" in refusal(capsys, "--contenders", "docc")


def test_what_is_missing_is_reported_and_skipped(capsys, monkeypatch, tmp_path):
    monkeypatch.setitem(CONTENDERS, "absent", fake("absent", "absent_package"))
    monkeypatch.setenv("DOCC_BACKEND_COMPILER", str(tmp_path / "cc"))
    peers = [
        "--contenders",
        "absent,numba,jax",
        f"--peer-python=jax={tmp_path}/python",
        "--peer-python=numba=false",
    ]
    assert main([*QUICK[:-1], *peers]) == 0
    report = capsys.readouterr().out
    assert "Skipped absent_package: absent_package is not installed" in report
    assert "Skipped numba: numba is not installed for false" in report
    assert f"Skipped jax: cannot run {tmp_path}/python" in report
    assert f"Skipped the ceilings: DOCC_BACKEND_COMPILER names '{tmp_path}/cc'" in report


def test_a_peer_runs_in_its_own_environment(capsys, monkeypatch, tmp_path):
    for name in ("jax", "jaxlib"):
        (tmp_path / f"{name}-9.9.dist-info").mkdir()
        (tmp_path / f"{name}-9.9.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 9.9\n")
    path = os.pathsep.join([str(tmp_path), *map(os.path.abspath, sys.path)])
    python = tmp_path / "python"
    python.write_text(
        f'#!/bin/sh\necho "$2" >> "$0.log"\n'
        f'PYTHONPATH={shlex.quote(path)} exec {shlex.quote(sys.executable)} "$@"\n'
    )
    python.chmod(0o755)
    monkeypatch.setitem(CONTENDERS, "jax", fake("jax", "jax"))
    assert main([*QUICK, "--contenders", "jax", "--peer-python", f"jax={python}"]) == 0
    report = capsys.readouterr().out
    assert "jax 9.9, jaxlib 9.9" in report
    assert "failed" not in report
    assert (tmp_path / "python.log").read_text().count("tools.bench.worker") == 1


def test_memory_of_a_family(capsys, tmp_path):
    arguments = ["--memory", "--only", "images,sobel", "--contenders", "numpy", "--out", str(tmp_path)]
    assert main([*QUICK, *arguments]) == 0
    assert (tmp_path / "memory.md").read_text(encoding="utf-8") == capsys.readouterr().out
    workloads = json.loads((tmp_path / "memory.json").read_text())["workloads"]
    assert list(workloads) == ["sobel", "blur"]
    assert workloads["blur"]["contenders"]["numpy"]["peak_bytes"] >= 0


def test_out_is_relative_to_where_bazel_was_run(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("BUILD_WORKING_DIRECTORY", str(tmp_path))
    assert main([*QUICK, "--contenders", "numpy", "--out", "new/folder"]) == 0
    folder = tmp_path / "new/folder"
    assert (folder / "results.md").read_text(encoding="utf-8") == capsys.readouterr().out
    assert list(json.loads((folder / "results.json").read_text())["workloads"]) == ["softmax"]
    assert (folder / "speedups.svg").exists()


@pytest.mark.parametrize(
    ("name", "fault", "status"),
    [
        ("docc-openmp", "", 0),
        ("docc-openmp", "wrong", 1),
        ("docc-none", "raise", 1),
        ("numba-serial", "wrong", 0),
    ],
)
def test_only_docc_problems_set_the_exit_status(monkeypatch, name, fault, status):
    monkeypatch.setitem(CONTENDERS, name, fake(name, CONTENDERS[name].package, fault=fault))
    monkeypatch.setattr("importlib.util.find_spec", lambda name: importlib.machinery.ModuleSpec(name, None))
    assert main([*QUICK, "--contenders", name]) == status
