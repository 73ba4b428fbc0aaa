"""Long calls let other threads run, and stop for Ctrl-C."""

import os
import select
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from docc.python import native

# Each call would take minutes at least. The answer is in CPU time, which other processes do not stretch.
SCRIPT = """
import signal, sys, time, traceback
import numpy as np
from docc.python import native

def spin(x):
    while x != 2.0:
        x = x * 0.5 + 0.25
    return x

def counted(n, x):
    for i in range(n):
        x = x * 0.5 + i
    return x

def nested(n, a):
    for i in range(n):
        for j in range(n):
            for k in range(a.size):
                a[k] = a[k] * 0.5 + j

def vectorized(n, a):
    for _ in range(n):
        a[:] = np.sin(a) + 1

def reduction(n):
    total = 0.0
    for i in range(n):
        total += np.sqrt(i)
    return total

def parallel(n, a):
    for i in range(a.size):
        for j in range(n):
            a[i] = a[i] * 0.5 + j

def last_thread(n, a):
    for i in range(a.size):
        for j in range(n * (i == a.size - 1)):
            a[i] = a[i] * 0.5 + j

def broadcast(a):
    return np.sin(a).sum()

def product(a):
    return a @ a.T

def hosted(n, a):
    for _ in range(n):
        a = np.fft.ifft(a).real
    return a

N = 2**45
ARGUMENTS = {
    spin: (1.0,),
    counted: (N, 1.0),
    nested: (N, np.ones(3)),
    vectorized: (N, np.ones(100_000)),
    reduction: (N,),
    parallel: (2**30, np.ones(4096)),
    last_thread: (N, np.ones(4096)),
    broadcast: (np.broadcast_to(1.0, (4, 2**40)),),
    product: (np.broadcast_to(1.0, (500, 2**30)),),
    hosted: (N, np.ones(4096)),
}
signal.signal(signal.SIGINT, signal.default_int_handler)
function = globals()[sys.argv[1]]
compiled = native(function, target=sys.argv[2]).compile(*ARGUMENTS[function])
try:
    print("started", flush=True)
    compiled(*ARGUMENTS[function])
except KeyboardInterrupt as error:
    print("stopped in", *(each.name for each in traceback.extract_tb(error.__traceback__)), flush=True)
sys.stdin.read()
"""


def cpu_seconds(process):
    with open(f"/proc/{process.pid}/stat") as file:
        return sum(map(int, file.read().rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")


def speaks_within(process, seconds):
    start = cpu_seconds(process)
    while cpu_seconds(process) - start < seconds:
        if select.select([process.stdout], [], [], 0.02)[0]:
            return True
    return False


def interrupt(name, target, folder):
    script = folder / "long.py"
    script.write_text(SCRIPT)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "2"}
    command = [sys.executable, script, name, target]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            assert process.stdout.readline() == "started\n"
            assert not speaks_within(process, 0.3)
            process.send_signal(signal.SIGINT)
            assert speaks_within(process, 1)
            return process.stdout.readline().split()
        finally:
            process.kill()


@pytest.fixture
def crowded():
    """This process on two processors, each of which another process keeps busy."""
    allowed = os.sched_getaffinity(0)
    used = sorted(allowed)[:2]
    os.sched_setaffinity(0, used)
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in used]
    for other, processor in zip(others, used, strict=True):
        os.sched_setaffinity(other.pid, [processor])
    yield
    for other in others:
        other.kill()
        other.wait()
    os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("spin", "none"),
        ("counted", "sequential"),
        ("nested", "sequential"),
        ("vectorized", "openmp"),
        ("reduction", "openmp"),
        ("parallel", "openmp"),
        ("last_thread", "openmp"),
        ("broadcast", "openmp"),
        ("product", "openmp"),
        ("hosted", "none"),
    ],
)
def test_ctrl_c_stops_a_long_call_within_a_second(name, target, tmp_path):
    assert name in interrupt(name, target, tmp_path)


def test_ctrl_c_is_heard_while_waiting_for_a_thread_on_a_busy_machine(crowded, tmp_path):
    assert "last_thread" in interrupt("last_thread", "openmp", tmp_path)


@pytest.mark.parametrize("target", ["none", "openmp"])
def test_other_threads_run_during_a_long_call(target):
    def work(a, steps):
        for step in range(steps):
            for i in range(a.size):
                a[i] = np.sin(a[i]) + step

    a = np.zeros(10_000)
    compiled = native(work, target=target).compile(a, 1)
    for steps in (1000, 10_000, 50_000):
        thread, seen = threading.Thread(target=compiled, args=(a, steps)), set()
        thread.start()
        while thread.is_alive():
            seen.add(a.sum())
            time.sleep(0.001)
        if len(seen) > 4:
            return
    pytest.fail("this thread saw none of the work in progress")
