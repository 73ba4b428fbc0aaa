"""The cache under many builders, and under builders that die."""

import contextlib
import ctypes
import errno
import fcntl
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from docc._jit.toolchain import _lock, cache

SOURCE = "int f(void) { return 42; }"
BUILD = f"""
import ctypes
from docc._jit.toolchain import cache
entry = cache.library("f", "key", lambda: {SOURCE!r})
print(ctypes.CDLL(entry.library).f(), entry.built)
"""


@pytest.fixture(autouse=True)
def gate(clean_environment, monkeypatch, script, tmp_path):
    """While this file exists, the compiler hangs in a child process, whose id it writes to `started`."""
    gate = tmp_path / "gate"
    body = f"""
        if [ -e '{gate}' ]; then
            echo partial > "$TMPDIR/library.so"
            sleep 60 &
            echo $! > '{tmp_path}/started'
            wait
            exit 1
        fi
        exec gcc "$@"
    """
    monkeypatch.setenv("DOCC_BACKEND_COMPILER", script(tmp_path / "cc", body))
    return gate


@pytest.fixture
def hanging_build(gate, tmp_path):
    """A Python process in the middle of a compile, and the id of the compiler's child."""
    gate.touch()
    started = tmp_path / "started"
    with start("import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + BUILD) as process:
        try:
            wait_until(lambda: started.exists() and started.read_text().endswith("\n"))
            gate.unlink()
            child = int(started.read_text())
            yield process, child
            if is_running(child):
                os.kill(child, signal.SIGKILL)
        finally:
            process.kill()


def start(code):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-S", "-c", code], env=environment, text=True, **pipes)


def finish(process):
    output, errors = process.communicate(timeout=60)
    assert process.returncode == 0, errors
    return output.strip()


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    return False


def build():
    entry = cache.library("f", "key", lambda: SOURCE)
    assert ctypes.CDLL(entry.library).f() == 42
    return entry


def build_in_eight_threads():
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda _: build(), range(8)))


def scratch_folders():
    return list(Path(cache.dump_folder("f", "key")).glob("scratch-*"))


def test_eight_processes_compile_once():
    processes = [
        start("import docc._jit.toolchain.cache; print(flush=True); input()" + BUILD) for _ in range(8)
    ]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    assert sorted(map(finish, processes)) == ["42 False"] * 7 + ["42 True"]


def test_eight_threads_compile_once():
    assert sum(entry.built for entry in build_in_eight_threads()) == 1


def test_builds_are_right_on_a_file_system_without_locks(monkeypatch):
    def flock(*arguments):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(fcntl, "flock", flock)
    build_in_eight_threads()
    assert not build().built
    assert not scratch_folders()


def test_a_hit_starts_no_process_and_imports_nothing_heavy():
    build()
    heavy = {"subprocess", "tempfile", "shutil", "dataclasses", "docc._jit.toolchain._invoke"}
    assert finish(start(BUILD + f"import sys; print({heavy} & set(sys.modules))")) == "42 False\nset()"


def test_a_killed_builder_leaves_nothing_in_the_way(hanging_build):
    process, _ = hanging_build
    process.kill()
    process.wait()
    assert scratch_folders()
    assert build().built
    assert not scratch_folders()


def test_ctrl_c_stops_the_compiler_and_cleans_up(hanging_build):
    process, child = hanging_build
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate(timeout=30)[1]
    wait_until(lambda: not is_running(child))
    assert not scratch_folders()
    assert build().built


def test_a_stuck_builder_is_not_waited_for_forever(hanging_build, monkeypatch):
    monkeypatch.setattr(_lock, "_PATIENCE_SECONDS", 0.05)
    theirs = scratch_folders()
    assert build().built
    assert scratch_folders() == theirs


def test_a_forked_child_does_not_keep_the_lock_of_a_dead_builder():
    code = """
import os
from docc._jit.toolchain import cache

def generate():
    if os.fork() == 0:
        print(flush=True)
        os.read(0, 1)
    os._exit(0)

cache.library("f", "key", generate)
"""
    with start(code) as process:
        process.stdout.readline()
        process.wait()
        assert build().built
        assert not scratch_folders()  # Only a builder that got the lock removes the dead one's folder.
