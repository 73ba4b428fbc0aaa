import numpy as np
import pytest

from docc import _core
from docc.python import CompileError, DoccPerformanceWarning, native

X = np.arange(100.0)


@pytest.fixture(autouse=True)
def _as_for_users(monkeypatch):
    monkeypatch.setenv("DOCC_STRICT", "")
    monkeypatch.setenv("DOCC_REUSE_BINARIES", "0")


def fail_a_pass(monkeypatch):
    real = _core.optimize

    def optimize(function, options, observer, skipped=None):
        if skipped is None:
            raise RuntimeError("the pass fuse failed (map::at)")
        skipped.append("the pass fuse failed (map::at)")
        return real(function, options, observer, skipped)

    monkeypatch.setattr(_core, "optimize", optimize)


def fail_to_emit(monkeypatch, word):
    real = _core.emit_c

    def emit_c(function, *args, **kwargs):
        if word in str(function):
            raise IndexError("map::at")
        return real(function, *args, **kwargs)

    monkeypatch.setattr(_core, "emit_c", emit_c)


def test_a_skipped_pass_is_a_warning_that_asks_for_a_report(monkeypatch):
    fail_a_pass(monkeypatch)
    with pytest.warns(DoccPerformanceWarning, match="pass fuse failed.*Please report"):
        assert native(lambda x: (x + 1).sum())(X) == 5050


def test_it_is_an_error_in_strict_mode(monkeypatch):
    fail_a_pass(monkeypatch)
    monkeypatch.setenv("DOCC_STRICT", "1")
    with pytest.raises(CompileError, match="pass fuse failed"):
        native(lambda x: (x + 2).sum())(X)


def test_optimized_code_that_cannot_be_written_gives_way_to_the_plain_code(monkeypatch):
    fail_to_emit(monkeypatch, "vector(")
    with pytest.warns(DoccPerformanceWarning, match="without optimization"):
        assert native(lambda x: (x + 3).sum(), target="openmp")(X) == 5250


def test_no_exception_of_the_compiler_reaches_the_user_bare(monkeypatch):
    fail_to_emit(monkeypatch, "func")
    with pytest.warns(DoccPerformanceWarning):
        with pytest.raises(CompileError, match="Please report"):
            native(lambda x: (x + 4).sum())(X)
        assert native(lambda x: (x + 5).sum(), fallback=True)(X) == 5450
