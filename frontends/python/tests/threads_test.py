"""How many threads compiled code takes, and how it behaves beside other users of the machine."""

import ctypes
import os
import subprocess
import sys
import textwrap

import pytest

PROLOGUE = """
import ctypes, os, resource
import numpy as np
import threadpoolctl
from docc import _core
from docc.python import native

def tasks():
    return len(os.listdir("/proc/self/task"))

@native(target="openmp")
def total(x):
    return np.exp(x).sum()

x = np.zeros(10**6)
total.compile(x)
before = tasks()
"""


def run(folder, text, **variables):
    script = folder / "script.py"
    script.write_text(PROLOGUE + textwrap.dedent(text))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "3"} | variables
    done = subprocess.run(
        [sys.executable, script], env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def has_libgomp():
    try:
        ctypes.CDLL("libgomp.so.1")
    except OSError:
        return False
    return True


def test_threadpoolctl_shows_and_limits_the_threads(tmp_path):
    script = """
        print(*(x["num_threads"] for x in threadpoolctl.threadpool_info() if x["internal_api"] == "docc"))
        for limit, api in [(1, None), (2, "openmp")]:
            with threadpoolctl.threadpool_limits(limit, api):
                print(total(x), tasks() - before + 1)
        print(total(x), tasks() - before + 1)
    """
    assert run(tmp_path, script) == ["3", "1000000.0", "1", "1000000.0", "2", "1000000.0", "3"]


def test_a_call_works_without_room_for_another_thread(tmp_path):
    script = """
        total(x[:9])
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + (1 << 20), resource.RLIM_INFINITY))
        print(total(x))
    """
    assert run(tmp_path, script) == ["1000000.0"]


def test_omp_proc_bind_does_not_pin_the_caller(tmp_path):
    script = "total(x); print(len(os.sched_getaffinity(0)))"
    assert run(tmp_path, script, OMP_PROC_BIND="true") == [str(len(os.sched_getaffinity(0)))]


@pytest.mark.skipif(not has_libgomp(), reason="needs libgomp")
def test_the_threads_of_a_loaded_openmp_are_shared(tmp_path):
    script = """
        gomp = ctypes.CDLL("libgomp.so.1")
        gomp.GOMP_parallel(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None), None, 3, 0)
        before = tasks()
        print(total(x), tasks() - before, _core.team_size())
        gomp.omp_set_num_threads(2)
        print(total(x), _core.team_size())
    """
    assert run(tmp_path, script) == ["1000000.0", "0", "3", "1000000.0", "2"]


@pytest.mark.skipif(not has_libgomp(), reason="needs libgomp")
def test_a_child_of_fork_obeys_the_count_of_a_loaded_openmp(tmp_path):
    script = """
        gomp = ctypes.CDLL("libgomp.so.1")
        total(x)
        if os.fork() == 0:
            for count in (1, 3):
                gomp.omp_set_num_threads(count)
                print(total(x), _core.team_size(), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run(tmp_path, script) == ["1000000.0", "1", "1000000.0", "3"]


def test_helpers_compute_in_the_callers_floating_point_mode(tmp_path):
    script = """
        third = native(lambda x: np.exp(x) / 3, target="openmp")
        nearest = third(x)[0]
        upward = 0x800
        ctypes.CDLL("libm.so.6").fesetround(upward)
        print(all((third(x) > nearest).all() for _ in range(50)))
    """
    assert run(tmp_path, script) == ["True"]
