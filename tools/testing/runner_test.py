"""What `pytest_test` promises to the tests that it runs."""

import ctypes
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest


def run_pytest(folder: Path, source: str, *options: str, shard: int = 0, shards: int = 1) -> tuple[int, str]:
    (folder / "sample_test.py").write_text(source)
    sharding = {"TEST_SHARD_INDEX": str(shard), "TEST_TOTAL_SHARDS": str(shards)}
    command = [sys.executable, "-m", "pytest", "-v", "-p", "tools.testing.bazel_plugin", *options]
    result = subprocess.run(
        command, cwd=folder, env=os.environ | sharding, capture_output=True, text=True, check=False
    )
    return result.returncode, result.stdout


def test_shards_run_each_test_once_and_may_be_empty(tmp_path: Path) -> None:
    source = "def test_a(): pass\ndef test_b(): assert False\n"
    results = [run_pytest(tmp_path, source, shard=shard, shards=3) for shard in range(3)]
    assert [status for status, _ in results] == [0, 1, 0]
    assert ["test_a PASSED" in output for _, output in results] == [True, False, False]


def test_a_filter_may_match_nothing_but_a_target_needs_tests(tmp_path: Path) -> None:
    assert run_pytest(tmp_path, "def test_a(): assert False\n", "-k", "other")[0] == 0
    assert run_pytest(tmp_path, "")[0] == pytest.ExitCode.NO_TESTS_COLLECTED


def test_docc_tmp_is_private() -> None:
    folder = Path(os.environ["DOCC_TMP"])
    assert folder.is_relative_to(os.environ["TEST_TMPDIR"])
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_gcc_needs_nothing_from_the_machine(tmp_path: Path) -> None:
    gcc = shutil.which("gcc")
    assert Path(gcc).resolve().is_relative_to(os.environ["DOCC_TEST_TOOLCHAIN"])
    (tmp_path / "f.c").write_text("#include <stdlib.h>\nint f(int x) { return abs(x); }\n")
    command = [gcc, "-shared", "-fPIC", "-fopenmp", "f.c", "-o", "f.so"]
    subprocess.run(command, cwd=tmp_path, env={"PATH": str(tmp_path)}, check=True)
    assert ctypes.CDLL(str(tmp_path / "f.so")).f(-3) == 3


def test_a_sandbox_with_its_own_process_numbers_has_its_own_shared_memory() -> None:
    if Path("/proc/1/comm").read_text().strip() != "linux-sandbox":
        pytest.skip("this sandbox shares the machine's process numbers")
    mounts = [line.split() for line in Path("/proc/self/mountinfo").read_text().splitlines()]
    assert len({device for _, _, device, _, place, *_ in mounts if place == "/dev/shm"}) > 1
