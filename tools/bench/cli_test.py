"""The command line, with fake contenders."""

import importlib.machinery
import json

import pytest

from tools.bench.cli import main
from tools.bench.contenders import CONTENDERS
from tools.bench.fakes import fake

QUICK = ["--only", "softmax", "--size", "small", "--rounds", "1"]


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
        (["--contenders", "jax"], "unknown contender 'jax'. Choose from: numpy"),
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


def test_missing_package(capsys, monkeypatch):
    monkeypatch.setitem(CONTENDERS, "absent", fake("absent", "absent_package"))
    assert "absent_package is not installed" in refusal(capsys, "--contenders", "absent")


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
