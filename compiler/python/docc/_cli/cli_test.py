import os
import subprocess
import sys
import time

import pytest

from docc import __version__
from docc._cli.main import main
from docc._jit.toolchain import cache, eviction

SCRIPT = """import sys
import numpy as np
from docc.python import native

@native(target="openmp", {options})
def running(x):
    for i in range(1, len(x)):
        x[i] += np.sin(x[i - 1])

@native
def other(x):
    return x + 1

running(np.ones(int(sys.argv[1]))), other(1)
"""


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DOCC_TMP", str(tmp_path / "cache"))
    monkeypatch.setenv("DOCC_TUNING_DB", str(tmp_path / "tuning.db"))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    return tmp_path


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)


def test_version():
    assert python("-m", "docc", "--version").stdout == f"docc {__version__}\n"


def test_explain_runs_a_script_even_if_all_is_cached(folder):
    (folder / "s.py").write_text(SCRIPT.format(options=""))
    assert python("s.py", "99999").returncode == 0
    done = python(
        "-m", "docc", "explain", "--html", "p.html", "--function", "running", "--code", "s.py", "99999"
    )
    assert done.returncode == 0 and "s.py:7: not parallel" in done.stdout and "docc_entry" in done.stdout
    assert "def other" not in done.stdout and "x[i - 1]" in (folder / "p.html").read_text()
    failed = python("-m", "docc", "explain", "s.py", "many")
    assert failed.returncode == 1 and "ValueError" in failed.stderr and "runpy" not in failed.stderr


def test_report_and_replay(folder, capsys):
    (folder / "s.py").write_text(SCRIPT.format(options="instrumentation_mode='ols', capture_args=True"))
    assert "docc report" in python("s.py", "99").stderr
    [trace] = folder.glob("docc-trace-*.json")
    assert main(["report", str(trace)]) == main(["replay", "docc-captures"]) == 0
    output = capsys.readouterr().out
    assert "running s.py:7-8" in output and "running, region 0 (s.py:7-8), run 0: the same bits" in output


@pytest.mark.parametrize("command", ["report", "replay", "explain", "merge x"])
def test_a_missing_file_is_one_line(command, capsys):
    assert main([*command.split(), "missing"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "missing" in line


def test_doctor_gives_remedies(monkeypatch, capsys):
    assert main(["doctor"]) == 0
    assert "ok   compiler" in capsys.readouterr().out
    monkeypatch.setenv("DOCC_BACKEND_COMPILER", "no-such-cc")
    monkeypatch.setenv("DOCC_TMP", "/dev/null/cache")
    assert main(["doctor"]) == 1
    lines = {line[5:15].strip(): line for line in capsys.readouterr().out.splitlines()}
    assert lines["compiler"].startswith("FAIL") and "unset the variable" in lines["compiler"]
    assert lines["cache"].startswith("FAIL") and "Set DOCC_TMP" in lines["cache"]
    assert {"CPU", "threads", "CUDA GPU"} <= lines.keys()


def build(key, age=0):
    entry = cache.library("f", key, lambda: "int x;")
    for path in (entry.folder, os.path.join(cache.root(), "scanned")):
        os.utime(path, (time.time() - age,) * 2)
    return entry.folder


def test_cache_clear_removes_only_its_own_files(folder, capsys):
    entry = build("a")
    mine = [
        folder / "cache" / name for name in ("mine.txt", f"backup-{'a' * 32}", f"results-{'a' * 32}/data")
    ]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert main(["cache"]) == 0 and "1 entries" in capsys.readouterr().out
    assert main(["cache", "clear"]) == 0
    assert not os.path.exists(entry) and all(path.exists() for path in mine)


def test_the_cache_drops_what_was_used_longest_ago(monkeypatch):
    used, old, newer = build("a", 9000), build("b", 8000), build("c", 7000)
    assert not cache.library("f", "a", str).built
    monkeypatch.setenv("DOCC_CACHE_SIZE", str(int(3.5 * eviction.items(cache.root())[0].bytes)))
    last = build("d", 100)
    assert list(map(os.path.exists, (used, old, newer, last))) == [True, False, True, True]
    monkeypatch.setenv("DOCC_CACHE_SIZE", "0")
    build("e")
    assert len(eviction.items(cache.root())) == 2  # What has just been used may be about to be loaded.
    monkeypatch.setenv("DOCC_CACHE_SIZE", "much")
    with pytest.raises(ValueError, match="DOCC_CACHE_SIZE"):
        build("f")
