import ctypes
import os
import re
import types

import numpy as np
import pytest

from docc._target import cpu
from docc.python import CompileError, native
from docc_testing.c_programs import needed_libraries, run_c

rng = np.random.default_rng(0)


def jacobi(steps, a, b):
    for _ in range(steps):
        b[1:-1, 1:-1] = 0.25 * (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:])
        a[1:-1, 1:-1] = b[1:-1, 1:-1]


@pytest.mark.parametrize("level", cpu.LEVELS)
def test_a_c_program_runs_a_stencil_at_other_sizes(level, tmp_path):
    made = native(jacobi, target="openmp").export(
        tmp_path, 3, np.ones((50, 50)), np.ones((50, 50)), cpu_level=level
    )
    assert sorted(os.listdir(tmp_path)) == ["jacobi.h", "libjacobi.so"]
    assert not re.search("python|torch|docc|stdc", " ".join(needed_libraries(made.library)))
    output = run_c(
        made,
        """static double a[300][401], b[300][401];
        for (int i = 0; i < 300; ++i) for (int j = 0; j < 401; ++j) a[i][j] = (i * j) % 7;
        int status = jacobi(10, a[0], 300, 401, b[0], 300, 401);
        status ? (void)printf("%d", status) : (void)fwrite(a, 1, sizeof a, stdout);""",
    )
    if cpu.LEVELS.index(level) > cpu.LEVELS.index(cpu.detected().level):
        assert output == b"4"
        return
    a = np.outer(np.arange(300), np.arange(401)) % 7.0
    jacobi(10, a, a.copy())
    np.testing.assert_allclose(np.frombuffer(output).reshape(a.shape), a, rtol=1e-12)


WEIGHTS = rng.random((6, 3))[::2]
GAIN = 1.5


def many(x, z, model, mode):
    y = np.tanh(x @ WEIGHTS) * GAIN + model.bias
    return y.T, z * 2, (int(model.count + len(mode)), x[0, 0] > 0, 7), x


def test_results_globals_and_attributes_in_cpp(tmp_path):
    x, model = np.arange(12.0).reshape(4, 3) / 9, types.SimpleNamespace(bias=np.ones(3), count=2)
    made = native(many, target="sequential").export(tmp_path, np.ones((9, 3)), 1j, model, "abc")
    output = run_c(
        made,
        """double x[12], bias[] = {1, 1, 1};
        for (int k = 0; k < 12; ++k) x[k] = k / 9.0;
        many_result r;
        if (many(x, 4, 3, 1.0, 2.0, bias, 3, 2, &r)) return puts(many_error());
        for (int i = 0; i < r.value0.shape[0]; ++i) for (int j = 0; j < r.value0.shape[1]; ++j)
          printf("%.17g ", r.value0.data[i * r.value0.strides[0] + j * r.value0.strides[1]]);
        printf("%g %g ", r.value1[0], r.value1[1]);
        printf("%d %d %d %d", (int)r.value2, r.value3, (int)r.value4, r.value5.data == x);
        many_free(&r), many_free(&r);""",
        language="c++",
    )
    want = [*many(x, 1 + 2j, model, "abc")[0].ravel(), 2, 4, 5, 0, 7, 1]
    np.testing.assert_allclose(np.array(output.split(), float), want, rtol=1e-13)


def pick(x, at, out):
    for k in range(len(at)):
        out[k] = x[at[k]]
    if out[0] < 0:
        raise ValueError('100% "negative"')


def test_failures_have_a_status_and_a_message(tmp_path):
    made = native(pick).export(tmp_path, np.ones(5), np.zeros(5, np.int32), np.ones(5))
    output = run_c(
        made,
        """double x[] = {1, -1, 3}, out[2];
        int32_t good[] = {2, 0}, bad[] = {0, 9}, negative[] = {1, 1};
        #define SHOW(call) printf("%d ", status = call), puts(status ? pick_error() : "")
        int status;
        SHOW(pick(x, 3, good, 2, out, 2));
        SHOW(pick(x, 3, bad, 2, out, 2));
        SHOW(pick(x, 3, negative, 2, out, 2));
        SHOW(pick(x, 3, good, 2, out, 1));
        SHOW(pick(x, 3, good, 2, x + 1, 2));
        SHOW(pick(0, 3, good, 2, out, 2));
        SHOW(pick(x, -3, good, 2, out, 2));""",
    )
    line = pick.__code__.co_firstlineno
    assert output.decode().splitlines() == [
        "0 ",
        f"1 IndexError: index 9 is out of bounds for axis 0 with size 3 (export_test.py:{line + 2})",
        f'1 ValueError: 100% "negative" (export_test.py:{line + 4})',
        f"1 IndexError: index 1 is out of bounds for axis 0 with size 1 (export_test.py:{line + 2})",
        "2 x and out overlap",
        *["2 x is null or misaligned, or has an impossible extent"] * 2,
    ]


COUNTS = np.zeros(2, np.int64)


def count(new):
    COUNTS[1] += new
    return COUNTS[1]


def test_a_written_global_lives_in_the_library(tmp_path):
    function = ctypes.CDLL(native(count).export(tmp_path, 1).library).count
    result = ctypes.c_int64()
    assert [function(ctypes.c_int64(5), ctypes.byref(result)) or result.value for _ in range(2)] == [5, 10]
    assert not COUNTS.any()


def test_a_compiled_in_integer_is_checked(tmp_path):
    made = native(lambda x, axis: x.sum(axis)).export(tmp_path, np.ones((2, 3)), 0, c_name="sums")
    body = 'double x[6] = {0}; sums_result r; printf("%d", sums(x, 2, 3, 1, &r));'
    assert run_c(made, body) == b"2"


def test_only_the_functions_own_names_are_exported(tmp_path):
    made = native(count).export(tmp_path, 1)
    library = ctypes.CDLL(made.library)
    assert not any(hasattr(library, name) for name in ("docc_standalone_run", "docc_part0_entry", "_Znwm"))


def test_a_host_call_is_refused_with_its_line(tmp_path):
    def ordered(x):
        y = x + 1
        return np.sort(y)

    with pytest.raises(CompileError, match=r"numpy\.sort needs Python(.|\n)*return np\.sort") as raised:
        native(ordered).export(tmp_path / "out", np.ones(3))
    assert raised.value.lineno == ordered.__code__.co_firstlineno + 2 and not os.listdir(tmp_path)


@pytest.mark.parametrize("function", [lambda x: "text", lambda x: f"{x[0]}", lambda x: x if x[0] else None])
def test_results_without_a_c_type_are_refused(function, tmp_path):
    with pytest.raises(CompileError, match="cannot be exported"):
        native(function).export(tmp_path, np.ones(3), c_name="f")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "not a C identifier"),
        ({"c_name": "exp"}, "taken in C"),
        ({"c_name": "free"}, "taken in C"),
        ({"c_name": "std"}, "taken in C"),
        ({"c_name": "f", "cpu_level": "sse"}, "'baseline', 'avx2', 'avx512'"),
    ],
)
def test_bad_settings(given, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        native(lambda x: x).export(tmp_path, 1.0, **given)


def test_the_order_of_parameters_does_not_follow_the_body_and_results_keep_their_names(tmp_path):
    def span(limits, table, INT32_MAX):
        return {"width": INT32_MAX * (limits.lo - limits.hi), "pair": (table["a"], table["z"])}

    made = native(span).export(tmp_path, types.SimpleNamespace(lo=1.0, hi=2.0), {"z": 1.0, "a": 2.0}, 3.0)
    body = """span_result r;
        span(/*hi*/ 1, /*lo*/ 5, /*z*/ 7, /*a*/ 8, 10, &r);
        printf("%g %g %g", r.width, r.pair_0, r.pair_1);"""
    assert run_c(made, body) == b"40 8 7"
