"""The settings that show or limit what a build does."""

import ctypes
import os

import numpy as np
import pytest

from docc._jit.toolchain import _invoke
from docc.python import CompileError, native


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCC_TMP", str(tmp_path / "cache"))
    return tmp_path / "cache"


def double(x):
    return x * 2


def test_output_folder_gets_each_variant(tmp_path):
    function, folder = native(double), tmp_path / "new" / "out"
    assert function.compile(np.ones(3), output_folder=folder)(np.ones(3)).sum() == 6
    function.compile(1.5, output_folder=str(folder))
    assert sorted(os.listdir(folder)) == ["double-2.c", "double-2.so", "double.c", "double.so"]
    assert ctypes.CDLL(folder / "double-2.so", os.RTLD_LAZY) and "double" in (folder / "double.c").read_text()


def test_a_function_keeps_its_own_output_folder(tmp_path):
    function = native(lambda output_folder: len(output_folder) + 1)
    assert function.compile(output_folder=str(tmp_path / "no"))("abc") == 4 and not (tmp_path / "no").exists()


def test_output_folder_needs_a_library(tmp_path):
    with pytest.raises(CompileError, match="no library"):
        native(lambda x: eval("x")).compile(1, output_folder=tmp_path)


def test_options_win_over_the_environment(monkeypatch, cache):
    monkeypatch.setenv("DOCC_DEBUG", "dump; build:build_threads=1")
    assert native(debug_dump=False)(double)(2.0) == 4 and not list(cache.rglob("*.ir"))
    assert native(double)(2.0) == 4 and list(cache.rglob("00-traced.ir"))
    assert all("#line" in each.read_text() for each in cache.rglob("double.c"))
    monkeypatch.setenv("DOCC_DEBUG", "build_threads=many")
    with pytest.raises(ValueError, match="build_threads=many"):
        native(double)


@pytest.mark.parametrize("count", [1, 2])
def test_build_thread_count_limits_the_compilers(monkeypatch, count):
    widths, run = [], _invoke._run
    monkeypatch.setattr(_invoke, "_BYTES_PER_PART", 1)
    monkeypatch.setattr(
        _invoke, "_run", lambda commands, *rest: widths.append(len(commands)) or run(commands, *rest)
    )
    function = native(target="openmp", build_thread_count=count)(
        lambda x: (x * 2, x[1:] + 1, x[2:].sum(), x[3:].max())
    )
    assert function(np.ones(9))[2] == 7 and max(widths) == count


def test_statistics_are_printed_for_a_cached_function_too(monkeypatch, capfd):
    assert native(double)(2.0) == 4
    monkeypatch.setenv("DOCC_STATISTICS", "1")
    assert native(double)(2.0) == 4
    assert "the passes on double" in (printed := capfd.readouterr().err) and " ms  01-" in printed
