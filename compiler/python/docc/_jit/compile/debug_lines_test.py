import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from docc.python import native
from docc_testing.oracle import agree

SCRIPT = """import numpy as np
from docc.python import native

@native(target="{target}", debug_build=True)
def scale(x, y):
    for i in range(len(x)):
        y[i] = 2 * x[i]
    y[0] = -1

scale(np.ones(100), np.ones(100))
"""


def mixed(x):
    return np.exp(x[1:] @ x[:-1].T / 99).sum(axis=0) + np.sqrt(x[0, 0])


def test_results_are_the_same_and_lines_point_at_python():
    x = np.random.default_rng(0).random((70, 50))
    agree(mixed, x, debug_build=True)
    code = native(mixed, debug_build=True).explain(x).code
    assert f'#line {mixed.__code__.co_firstlineno + 1} "{__file__}"' in code


@pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")
@pytest.mark.parametrize("target", ["none", "openmp"])
def test_gdb_stops_on_a_python_line(target, tmp_path):
    (tmp_path / "my script é.py").write_text(SCRIPT.format(target=target))
    steps = ["set breakpoint pending on", "break 'my script é.py':7", "run", "frame", "print x_[5]"]
    done = subprocess.run(
        ["gdb", "-nx", "-batch", *(f"-ex={x}" for x in steps), "--args", sys.executable, "my script é.py"],
        cwd=tmp_path,
        env=os.environ
        | {"PYTHONPATH": os.pathsep.join(sys.path), "DEBUGINFOD_URLS": "", "LC_ALL": "C.UTF-8"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert "7\t        y[i] = 2 * x[i]" in done.stdout and "$1 = 1" in done.stdout, done.stdout + done.stderr
