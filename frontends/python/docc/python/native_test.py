"""The decorator: its options, its variants and its caches."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

from docc import _core, sdfg
from docc._target import cpu
from docc.python import CompileError, native
from docc_testing import TARGETS, agree, compiled_whole, optimized, rng, variant_count


def waxpby(alpha, x, beta, y, w):
    """Its docstring."""
    for i in range(x.shape[0]):
        w[i] = alpha * x[i] + beta * y[i]


def arguments(n, dtype=np.float64):
    x, y, w = rng().random((3, n)).astype(dtype)
    return 2.0, x, 3.0, y, w


def run_script(tmp_path, text, **environment):
    script = tmp_path / "script.py"
    script.write_text("import numpy as np\nfrom docc.python import native\n" + textwrap.dedent(text))
    env = (
        os.environ
        | {"PYTHONPATH": os.pathsep.join(sys.path), "DOCC_TMP": str(tmp_path / "cache")}
        | environment
    )
    return subprocess.run(
        [sys.executable, script], env=env, capture_output=True, text=True, check=True
    ).stdout


def test_it_looks_like_the_function():
    compiled = native(waxpby)
    assert (compiled.__name__, compiled.__doc__, compiled.py_func) == ("waxpby", "Its docstring.", waxpby)
    with pytest.raises(TypeError, match=r"waxpby\(\) missing 1 required positional argument: 'w'"):
        compiled(*arguments(3)[:4])
    with pytest.raises(TypeError, match="Options go by keyword"):
        native("openmp")


@pytest.mark.parametrize("target", TARGETS)
def test_another_size_does_not_compile_again(target):
    compiled = native(waxpby, target=target)
    for n in (1000, 17, 0, 2, 300_000):
        _, x, _, y, w = given = arguments(n)
        compiled(*given)
        np.testing.assert_allclose(w, 2 * x + 3 * y, rtol=1e-15)
    assert variant_count(compiled) == 1
    compiled(*arguments(5, np.float32))
    assert variant_count(compiled) == 2


def test_compile_does_not_run_and_spares_the_first_call():
    compiled, given = native(waxpby), arguments(10)
    before = given[4].copy()
    kernel = compiled.compile(*given)
    compiled.compile(*given)
    np.testing.assert_array_equal(given[4], before)
    kernel(*given)
    assert (given[4] != before).all()
    assert variant_count(compiled) == 1


def test_without_symbolic_shapes_the_sizes_are_compiled_in():
    compiled = native(waxpby, symbolic_shapes=False)
    for n in (10, 10, 11):
        compiled(*arguments(n))
    assert variant_count(compiled) == 2
    assert "in 0 .. 12 " in optimized(waxpby, *arguments(12), symbolic_shapes=False)


def test_arguments_that_keep_breaking_assumptions_end_in_a_general_variant():
    def window(x, a, b, c):
        return x[a:b:c] * 2

    compiled, x = native(window), np.arange(9.0)
    for a, b, c in rng().integers(-12, 12, (200, 3)).tolist():
        np.testing.assert_array_equal(compiled(x, a, b, c or 1), window(x, a, b, c or 1))
    assert variant_count(compiled) <= 6


def test_without_fp_contract_arithmetic_is_bit_exact():
    def mix(x, y, w):
        for i in range(len(x)):
            w[i] = np.sqrt(x[i] * y[i] + w[i]) / (x[i] - y[i] * 3)

    given = tuple(rng().random((3, 500)))
    agree(mix, *given, targets=TARGETS, exact=True, fp_contract=False)
    assert "fma" in optimized(mix, *given)

    def total(x, y):
        s = 0.0
        for i in range(len(x)):
            s = s + x[i] + 1e3 * y[i]
        return s

    agree(total, *given[:2], targets=["none"], exact=True, fp_contract=False)


def test_the_category_changes_the_schedule():
    def total(x):
        return (x * x).sum()

    assert "vector(4, 4)" in optimized(total, np.ones(9), category="server")
    assert "vector(4, 2)" in optimized(total, np.ones(9), category="edge")


def test_pass_options_work_in_the_dict_and_as_keywords():
    given = arguments(10)
    assert "vector" not in optimized(waxpby, *given, pass_options={"vectorize.enabled": False})
    assert "parallel" not in optimized(waxpby, *given, **{"symbolic.bound_budget": 0})
    fixed = {"symbolic_shapes": False}
    assert "parallel" not in optimized(waxpby, *given, **fixed)
    assert "parallel" in optimized(waxpby, *given, **fixed, **{"parallel.min_work": 1})
    agree(waxpby, *given, **{"symbolic.bound_budget": 0})
    budget = next(each for each in sdfg.registered_options() if each["key"] == "symbolic.bound_budget")
    assert budget.keys() == {"key", "type", "default", "doc"}
    assert budget["type"] == "int"


def test_an_unknown_option_suggests_the_nearest():
    with pytest.warns(UserWarning, match="'traget' is ignored. Did you mean 'target'") as caught:
        native(traget="openmp")
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="Did you mean 'symbolic.bound_budget'"):
        native(pass_options={"symbolic.budget": 1})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "gpu"}, "'none', 'sequential', 'openmp'"),
        ({"category": 3}, "'edge', 'desktop', 'server'"),
        ({"fp_contract": "no"}, "True or False"),
        ({"symbolic.bound_budget": -1}, "0 or greater"),
        ({"pass_options": ["x"]}, "Use a dict"),
        ({"instrumentation_mode": "all"}, "'ols', 'ols_tuned'"),
    ],
)
def test_a_bad_value_lists_the_good_ones(options, message):
    with pytest.raises(ValueError, match=message):
        native(**options)


def test_debug_dump_keeps_ir_that_parses(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCC_TMP", str(tmp_path / "cache"))
    native(waxpby, target="openmp", debug_dump=True)(*arguments(10))
    dumps = sorted(tmp_path.glob("cache/waxpby-*/*.ir"))
    assert dumps[0].name == "00-traced.ir"
    assert "parallel" in dumps[-1].read_text()
    for dump in dumps:
        assert str(_core.parse(dump.read_text())) == dump.read_text()


def test_a_compile_error_has_the_place_the_text_and_a_remedy():
    def helper(x):
        class Local:
            pass

        return 1 / x

    def outer(x):
        return helper(x) + 1

    with compiled_whole(), pytest.raises(CompileError) as caught:
        native(outer)(1.0)
    line = helper.__code__.co_firstlineno + 1
    assert (caught.value.filename, caught.value.lineno) == (__file__, line)
    assert f'File "{__file__}", line {line}, in helper\n    class Local:' in str(caught.value)
    assert "return helper(x) + 1" in str(caught.value)
    assert "Define the class outside" in str(caught.value)


def test_a_second_process_starts_no_compiler_until_a_callee_changes(tmp_path):
    script = """
        import sys
        started = []
        sys.addaudithook(lambda event, _: started.append(event) if event == "subprocess.Popen" else None)

        def callee(x):
            return x * {}

        print(native(lambda x: callee(x).sum(), target="openmp")(np.ones(5)), bool(started))
    """
    found = [run_script(tmp_path, script.format(factor)).split() for factor in (2, 2, 3)]
    assert found == [["10.0", "True"], ["10.0", "False"], ["15.0", "True"]]


def test_loops_run_on_as_many_threads_as_asked_for_and_give_the_same_bits(tmp_path):
    script = """
        import os

        @native(target="openmp")
        def total(x):
            return np.sin(x).sum()

        x = np.random.default_rng(0).random(1_000_001)
        before = len(os.listdir("/proc/self/task"))
        print(total(x).hex(), len(os.listdir("/proc/self/task")) - before + 1)
    """
    found = [run_script(tmp_path, script, OMP_NUM_THREADS=count).split() for count in "135"]
    assert [threads for _, threads in found] == ["1", "3", "5"]
    assert len({bits for bits, _ in found}) == 1


@pytest.mark.skipif(cpu.host().level == "baseline", reason="nothing lower to choose")
def test_the_baseline_level_gives_the_same_answers(tmp_path):
    script = """
        def f(x):
            return np.where(x > 0.5, np.exp(x), np.floor(x * 9)).max() + (x @ x.T).sum()

        x = np.random.default_rng(0).random((50, 51))
        print(abs(native(f, target="openmp")(x) / f(x) - 1) < 1e-14)
    """
    assert run_script(tmp_path, script, DOCC_CPU_LEVEL="baseline").strip() == "True"


def test_a_child_that_is_the_first_to_import_docc_does_not_use_its_parents_threads(tmp_path):
    script = tmp_path / "fork.py"
    script.write_text(
        textwrap.dedent("""
        import ctypes, os, signal, sys
        import numpy as np

        try:
            gomp = ctypes.CDLL("libgomp.so.1")
            gomp.GOMP_parallel(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None), None, 2, 0)
        except OSError:
            pass
        if os.fork() == 0:
            from docc.python import native

            signal.alarm(60)
            os._exit(int(native(lambda x: np.exp(x).sum(), target="openmp")(np.zeros(10**6)) != 10**6))
        sys.exit(os.wait()[1] != 0)
    """)
    )
    subprocess.run(
        [sys.executable, script], env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}, check=True
    )
