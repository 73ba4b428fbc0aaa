"""What a function reads from outside may change between calls."""

import builtins
import math
import sys
import types
from unittest import mock

import numpy as np
import pytest

from docc.python import native
from docc_testing import assert_same, needs_python, variant_count

SCALE = 2
TABLE = np.arange(3.0)
SETTINGS = types.SimpleNamespace(offset=1.0)
TRANSFORM = np.fft.fft


def helper(x, shift=1, *, sign=1):
    return sign * x + shift


def reads(x, factor=3):
    return TRANSFORM(helper(x) * SCALE + TABLE + SETTINGS.offset) * factor


def test_globals_callees_and_defaults(monkeypatch):
    compiled, module, x = native(reads), sys.modules[__name__], np.ones(3, np.float32)
    changes = [
        (module, "SCALE", 3),
        (module, "SCALE", 0.5),
        (module, "TABLE", np.arange(6).reshape(2, 3)),
        (SETTINGS, "offset", 1j),
        (module, "TRANSFORM", np.fft.ifft),
        (helper, "__defaults__", (7,)),
        (helper, "__kwdefaults__", {"sign": -1}),
        (reads, "__defaults__", (4,)),
        (module, "helper", lambda x: x * 9),
    ]
    assert_same(compiled(x), reads(x))
    for change in changes:
        monkeypatch.setattr(*change)
        assert_same(compiled(x), reads(x))
    monkeypatch.delattr(module, "SCALE")
    with pytest.raises(NameError, match="SCALE"):
        compiled(x)


def test_a_closure_and_the_contents_of_its_array():
    weight, table = 1.5, np.ones(2)
    compiled = native(lambda: weight * table[0])
    assert compiled() == 1.5
    weight, table[0] = 2.5, 2
    assert compiled() == 5
    assert variant_count(compiled) == 1


def test_code_that_is_replaced_in_place():
    def callee(x):
        return x + 1

    compiled = native(lambda x: callee(x) * 2)
    assert compiled(1) == 4
    callee.__code__ = (lambda x: x - 1).__code__
    assert compiled(1) == 0


def test_a_global_that_comes_to_hide_a_builtin(monkeypatch):
    compiled = native(lambda x: abs(x) + 1)
    assert compiled(-1.0) == 2
    monkeypatch.setitem(globals(), "abs", np.negative)
    assert compiled(1.0) == 0


def test_a_builtin_that_is_patched_later(monkeypatch):
    compiled = native(lambda x: divmod(x, 2))
    assert compiled(5) == (2, 1)
    monkeypatch.setattr(builtins, "divmod", lambda a, b: (a, b))
    assert compiled(5) == (5, 2)
    monkeypatch.undo()
    assert compiled(5) == (2, 1)


@pytest.mark.filterwarnings("ignore::docc.python.DoccPerformanceWarning")
@pytest.mark.parametrize("name", ["builtins.print", "numpy.tanh", f"{__name__}.helper"])
def test_a_mock_is_called_once(name):
    def uses(x):
        print(helper(np.tanh(x)))

    compiled = native(uses).compile(0.5)
    with mock.patch(name, return_value=1.0) as replacement:
        compiled(0.5)
    replacement.assert_called_once()


ORIGINAL = """
def f(x, y):
    if x > 0:
        x += 1
        x *= y
    return x, "old"
"""


@pytest.mark.parametrize(
    "edit", [("old", "new"), ("        x *= y", "    x *= y"), ("if x", "if not x"), ("x, y", "y, x")]
)
def test_a_file_that_is_edited_before_the_first_call_runs_in_python(edit, tmp_path):
    path, names = tmp_path / "edited.py", {}
    exec(compile(ORIGINAL, str(path), "exec"), names)
    path.write_text(ORIGINAL.replace(*edit))
    needs_python("no longer what Python loaded", names["f"], 1, 2)


@pytest.mark.filterwarnings("ignore::docc.python.DoccPerformanceWarning")
def test_attributes_of_numpy_and_math_that_are_patched_later(monkeypatch):
    def uses(x):
        return np.tanh(x) * math.tau + np.linalg.norm(x)

    compiled, x = native(uses), np.arange(3.0)
    assert_same(compiled(x), uses(x))
    for change in [(math, "tau", 6.0), (np, "tanh", np.cos), (np.linalg, "norm", lambda _: 7.0)]:
        monkeypatch.setattr(*change)
        assert_same(compiled(x), uses(x))
    monkeypatch.undo()
    assert_same(compiled(x), uses(x))
    assert variant_count(compiled) == 3
