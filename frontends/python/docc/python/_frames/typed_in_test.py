"""A function that is in no file compiles where its text can be found."""

import os
import subprocess
import sys
import types

from docc.python import native
from docc_testing import compiled_whole

TEXT = """@keep
def total(n):
    return sum(
        k * k for k in range(n)
)
"""


def defined(filename):
    names = {"keep": lambda function: function}
    exec(compile(TEXT, filename, "exec"), names)
    return names["total"]


def test_the_prompt(monkeypatch):
    lines = ["x = 1", *TEXT.splitlines(), "def total(n):", "    return 0", "total(4)"]
    history = types.SimpleNamespace(
        get_current_history_length=lambda: len(lines), get_history_item=lambda k: lines[k - 1]
    )
    monkeypatch.setitem(sys.modules, "readline", history)
    with compiled_whole():
        assert native(defined("<stdin>"))(4) == 14


def test_a_timed_cell(monkeypatch):
    cells = types.SimpleNamespace(input_hist_raw=["x = 1", f"%%time\n{TEXT}", "total(4)"])
    shell = types.SimpleNamespace(history_manager=cells, transform_cell=str)
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    with compiled_whole():
        assert native(defined("<timed exec>"))(4) == 14


def test_the_command_line():
    program = f"from docc.python import native as keep\n{TEXT}print(total(4), len(total._variants))"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", program, "an argument"]
    assert (
        subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
        == "14 1\n"
    )
