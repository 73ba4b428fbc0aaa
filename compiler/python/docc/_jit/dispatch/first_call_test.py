"""A function that starts as an earlier one did is not traced, and anything else is."""

import builtins
import dataclasses
import os
import subprocess
import sys
import textwrap
import types

import numpy as np
import pytest

from docc.python import native
from docc.python._function import NativeFunction
from docc_testing import assert_same

X = np.arange(9.0)
SHIFT = 2
WEIGHTS = np.ones(9)


def helper(x, factor=3):
    return x * factor


def uses_everything(x, pair, mode):
    scaled = helper(x) * WEIGHTS + SHIFT + pair[0]
    return scaled[pair[1]] if mode == "one" else np.sqrt(scaled), np.float32(2)


@pytest.fixture
def is_traced(monkeypatch, tmp_path):
    """Decorates and calls afresh, as a new process would, and checks the result."""
    monkeypatch.setenv("DOCC_TMP", str(tmp_path / "cache"))
    traces, trace = [], NativeFunction._trace
    monkeypatch.setattr(NativeFunction, "_trace", lambda *given: traces.append(1) or trace(*given))

    def call(function, *arguments, **options):
        traces.clear()
        assert_same(native(function, **options)(*arguments), function(*arguments))
        return bool(traces)

    return call


def test_the_same_start_is_not_traced_again(is_traced):
    assert is_traced(uses_everything, X, (1.5, 2), "all")
    assert not is_traced(uses_everything, X + 1, (2.5, 2), "all")


@pytest.mark.parametrize(
    "arguments",
    [
        (X.astype(np.float32), (1.5, 2), "all"),
        (X, (1, 2), "all"),
        (X, (1.5, 2), "one"),
        (X, [1.5, 2], "all"),
        (WEIGHTS, (1.5, 2), "all"),
    ],
)
def test_other_arguments_are_traced(is_traced, arguments):
    is_traced(uses_everything, X, (1.5, 2), "all")
    assert is_traced(uses_everything, *arguments)


@pytest.mark.parametrize(
    "change",
    [
        lambda patch: patch.setitem(globals(), "SHIFT", 5),
        lambda patch: patch.setitem(globals(), "WEIGHTS", 0.5),
        lambda patch: patch.setitem(globals(), "helper", lambda x: x - 1),
        lambda patch: patch.setitem(
            globals(), "np", types.SimpleNamespace(sqrt=np.square, float32=np.float64)
        ),
        lambda patch: patch.setattr(helper, "__defaults__", (4,)),
        lambda patch: patch.setenv("DOCC_REUSE_BINARIES", "0"),
        lambda patch: patch.setenv("DOCC_CPU_LEVEL", "baseline"),
    ],
)
def test_a_change_to_anything_that_was_read_is_noticed(is_traced, monkeypatch, change):
    is_traced(uses_everything, X, (1.5, 2), "all")
    change(monkeypatch)
    assert is_traced(uses_everything, X, (1.5, 2), "all")


def test_a_callee_with_the_same_code_in_another_module_has_its_own_globals(is_traced, monkeypatch):
    def shifted(x):
        return x + SHIFT

    def caller(x):
        return helper(x) + SHIFT

    monkeypatch.setitem(globals(), "helper", shifted)
    is_traced(caller, X)
    monkeypatch.setitem(globals(), "helper", types.FunctionType(shifted.__code__, {"SHIFT": 7}))
    assert is_traced(caller, X)


def test_a_change_to_a_library_is_noticed(is_traced, monkeypatch):
    def shimmed(x):
        return x.astype(np.old_float)

    def imports(x):
        from math import tau

        return x * tau

    monkeypatch.setattr(np, "old_float", np.float32, raising=False)
    for function in (shimmed, imports):
        assert is_traced(function, X)
        assert not is_traced(function, X)
    monkeypatch.setattr(np, "old_float", np.float64)
    monkeypatch.setattr("math.tau", 6.0)
    assert is_traced(shimmed, X)
    assert is_traced(imports, X)


def test_what_a_program_puts_in_builtins_is_read_at_each_call(is_traced, monkeypatch):
    def scaled(x):
        return x * SCALE  # noqa: F821

    compiled = native(scaled)
    for scale in (2.0, 3.0):
        monkeypatch.setattr(builtins, "SCALE", scale, raising=False)
        assert is_traced(scaled, X)
        assert_same(compiled(X), X * scale)


def test_other_options_are_traced(is_traced):
    is_traced(helper, X)
    assert is_traced(helper, X, target="openmp")


def test_classes_of_the_users_and_host_calls_are_always_traced(is_traced):
    @dataclasses.dataclass
    class Scale:
        factor: float

    def scaled(x, scale):
        return x * scale.factor

    def ordered(x):
        return np.sort(x)

    for _ in range(2):
        assert is_traced(scaled, X, Scale(2.0))
        assert is_traced(ordered, X)


def test_a_recalled_variant_fails_and_changes_as_a_traced_one_does(is_traced, monkeypatch):
    def pick(x, where):
        return x[where[0]] + SHIFT

    is_traced(pick, X, np.array([1]))
    compiled = native(pick)
    with pytest.raises(IndexError, match="index 20 is out of bounds") as caught:
        compiled(X, np.array([20]))
    assert "x[where[0]]" in str(caught.traceback[-1].statement)
    monkeypatch.setitem(globals(), "SHIFT", 5)
    assert compiled(X, np.array([1])) == 6


@pytest.mark.parametrize("damaged", ["notes/*", "*/*.so"])
def test_a_damaged_file_means_tracing_again(is_traced, tmp_path, damaged):
    is_traced(helper, X)
    [path] = (tmp_path / "cache").glob(damaged)
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(content[:-9])
    assert is_traced(helper, X)
    assert not is_traced(helper, X)


def test_a_process_imports_only_what_its_first_call_needs(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        textwrap.dedent("""
            import sys
            import numpy as np
            from docc.python import native

            @native
            def norm(x):
                return np.sqrt(np.sum(x * x))

            print(norm(np.array([3.0, 4.0])))
            lazy = ("_staging", "python._interp", "_tools", "_tools.profile", "_jit.devices")
            print([name for name in lazy if f"docc.{name}" in sys.modules])
        """)
    )
    environment = os.environ | {"DOCC_TMP": str(tmp_path / "cache"), "PYTHONPATH": os.pathsep.join(sys.path)}
    outputs = [
        subprocess.check_output([sys.executable, script], env=environment, text=True) for _ in range(2)
    ]
    assert outputs == ["5.0\n['_staging', 'python._interp', '_tools']\n", "5.0\n[]\n"]
