"""Compiled functions in many threads and processes."""

import concurrent.futures
import copy
import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest

from docc.python import CompileError, native
from docc_testing import compile_for, variant_count


@native(target="sequential")
def double(x):
    return 2 * x


def triple(x):
    return 3 * x


class Model:
    @native
    def halve(self, x):
        return x / 2


def test_calls_from_many_threads():
    def work(a, k):
        return np.fft.ifft(np.fft.fft(a * k)).real.sum() + a[k]

    compiled, barrier = compile_for("openmp", work), threading.Barrier(8)

    def run(thread):
        a = np.ones(5000, (np.float64, np.int32)[thread % 2])
        barrier.wait()
        for k in range(50):
            assert compiled(a, k) == pytest.approx(5000 * k + 1)
            with pytest.raises(IndexError, match=str(6000 + thread)):
                compiled(a, 6000 + thread)

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(run, range(8)))
    assert variant_count(compiled) <= 4


def test_pickling_and_copying():
    assert pickle.loads(pickle.dumps(double)) is double
    assert copy.deepcopy(double) is double
    assert pickle.loads(pickle.dumps(Model().halve))(3) == 1.5
    again = pickle.loads(pickle.dumps(native(triple, target="openmp")))
    assert (again(2), again.py_func, again._options.target) == (6, triple, "openmp")
    error = pickle.loads(pickle.dumps(CompileError("no", "file.py", 3)))
    assert (str(error), error.filename, error.lineno) == ("no", "file.py", 3)


PROLOGUE = """
import multiprocessing, os, sys, threading
import numpy as np
from docc.python import native

@native(target="openmp", pass_options={"parallel.min_work": 1})
def norm(a, scale=1.0):
    return np.sqrt((a * a).sum()) * scale + (a.reshape(100, -1) @ a.reshape(-1, 100))[0, 0]

A = np.ones(10_000)
"""

POOL = """
if __name__ == "__main__":
    assert norm(A) == 200
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        assert pool.map(norm, [A, A.astype(np.float32), A]) == [200] * 3
        try:
            pool.apply(norm, [A[1:]])
        except ValueError:
            print("raised")
    assert norm(A) == 200
"""

FORK = """
def threads():
    return len(os.listdir("/proc/self/task"))

def busy():
    while not done.is_set():
        norm(A)

done = threading.Event()
assert norm(A) == 200
others = [threading.Thread(target=busy), threading.Thread(target=norm, args=[A.astype(np.int32)])]
for thread in others:
    thread.start()
for _ in range(3):
    if (child := os.fork()) == 0:
        right = norm(A) == 200 and threads() > 1 and norm(A.astype(np.int32)) == 200
        os._exit(0 if right else 1)
    assert os.waitpid(child, 0)[1] == 0
done.set()
assert norm(A) == 200
"""


def start(folder, text, *arguments, **variables):
    script = folder / "script.py"
    if not script.exists():
        script.write_text(PROLOGUE + text)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "2"} | variables
    pipe = subprocess.PIPE
    command = [sys.executable, script, *arguments]
    return subprocess.Popen(command, env=environment, stdout=pipe, stderr=pipe, text=True, process_group=0)


def output(process):
    try:
        out, errors = process.communicate(timeout=200)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, 9)
        raise
    assert process.returncode == 0, errors
    return out


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(method, tmp_path):
    assert output(start(tmp_path, POOL, method)) == "raised\n"


def test_fork_while_other_threads_run_and_compile(tmp_path):
    output(start(tmp_path, FORK, DOCC_TMP=str(tmp_path / "cache")))


def test_eight_processes_compile_one_function_at_once(tmp_path):
    cache = tmp_path / "cache"
    processes = [start(tmp_path, "print(norm(A))", DOCC_TMP=str(cache)) for _ in range(8)]
    assert [output(each) for each in processes] == ["200.0\n"] * 8
    assert len(list(cache.rglob("*.so"))) == 1
