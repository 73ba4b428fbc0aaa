"""Each optimization fires on more than one spelling, keeps the result, and stays off where it is illegal."""

import ctypes
import math
import re
import subprocess

import numpy as np
import pytest

from docc import _core
from docc._jit.compile.build import MATH_LIBRARY
from docc._jit.toolchain import compiler
from docc._target import cpu
from docc.python import native
from docc_testing import agree, optimized, rng, traced

X, Y, W = rng().random((3, 203))
A, B, C = rng().random((3, 37, 37))


def loops(ir):
    """What follows the bounds of each loop."""
    return [
        " ".join(re.findall(r"\b(parallel_inner|parallel|vector|contract)\b", x))
        for x in re.findall(r"for .*|contract ", ir)
    ]


def arrays(ir):
    """The ranks of the temporaries that are not scalars."""
    return [shape.count(",") + 1 for shape in re.findall(r"alloc \w+: \w+\[(.+)\]", ir)]


def checked(function, *arguments, exact=False, **options):
    agree(function, *arguments, exact=exact, **options)
    return optimized(function, *arguments, **options)


def waxpby(alpha, x, beta, y, w):
    for i in range(x.shape[0]):
        w[i] = alpha * x[i] + beta * y[i]


def waxpby_sliced(alpha, x, beta, y, w):
    t = alpha * x
    w[:] = t + beta * y


def waxpby_backwards(alpha, x, beta, y, w):
    for i in reversed(range(len(x))):
        if x[i] > 0.5:
            w[i] = alpha * x[i]
        else:
            w[i] = math.sqrt(y[i]) * beta


@pytest.mark.parametrize("function", [waxpby, waxpby_sliced, waxpby_backwards])
def test_a_map_is_one_threaded_vector_loop(function):
    ir = checked(function, 2.0, X, 3.0, Y, W)
    assert loops(ir) == ["parallel vector"]
    assert arrays(ir) == []


def test_the_targets_differ():
    found = [loops(optimized(waxpby, 2.0, X, 3.0, Y, W, target=t)) for t in ("none", "sequential", "openmp")]
    assert found == [[""], ["vector"], ["parallel vector"]]


def recurrence(x):
    for i in range(1, len(x)):
        x[i] = 0.5 * x[i - 1] + x[i]


def running_total(x):
    total = 0.0
    for i in range(len(x)):
        total += x[i]
        x[i] = total


def kahan(x):
    total = lost = 0.0
    for value in x:
        term = value - lost
        bigger = total + term
        lost = (bigger - total) - term
        total = bigger
    return total, lost


@pytest.mark.parametrize("function", [recurrence, running_total, kahan])
def test_a_carried_dependence_is_neither_threaded_nor_vectorized(function):
    assert loops(checked(function, X, exact=True)) == [""]


def test_overlapping_arguments_are_neither_threaded_nor_vectorized():
    assert loops(checked(waxpby, 2.0, X[:-1], 3.0, Y[1:], X[1:])) == [""]


def test_reading_ahead_is_vectorized_but_not_threaded():
    def shift(x):
        for i in range(len(x) - 1):
            x[i] = x[i + 1] * 2

    assert loops(checked(shift, X)) == ["vector"]


@pytest.mark.skipif(cpu.host().level == "baseline", reason="needs AVX2")
def test_the_machine_code_has_vector_instructions_only_where_the_loop_allows():
    def disassembly(function, *arguments):
        library = native(function, target="openmp").compile(*arguments)._variants[0].library
        return subprocess.run(["objdump", "-d", library], capture_output=True, text=True, check=True).stdout

    packed = re.compile(r"vfn?madd\d+pd .*%[yz]mm")
    assert packed.search(disassembly(waxpby, 2.0, X, 3.0, Y, W))
    assert not packed.search(disassembly(recurrence, X))


def statistics(x):
    total, count, lowest = 0, 0, math.inf
    for value in x:
        if value > 0.25:
            total += value * value
            count += 1
        lowest = min(lowest, value)
    return total, count, lowest


def statistics_spelled_otherwise(x):
    total, highest, found = 1.0, -1.0, False
    for i in range(x.size):
        total = x[i] + total
        if highest < x[i]:
            highest = x[i]
        if x[i] > 0.99:
            found = True
    return total, highest, found, i


@pytest.mark.parametrize("function", [statistics, statistics_spelled_otherwise])
def test_reductions_run_in_vectors_on_threads(function):
    assert loops(checked(function, X)) == ["parallel vector"]


def test_the_last_value_of_a_variable_does_not_stop_threads():
    def last(x, w):
        for i in range(len(x)):
            t = x[i] * 2
            w[i] = t
        return t

    assert loops(checked(last, X, W)) == ["parallel vector"]


def test_a_scratch_array_becomes_private_only_if_each_iteration_fills_it():
    def filled(a, out):
        scratch = np.zeros(a.shape[1])
        for i in range(len(a)):
            scratch[:] = np.exp(a[i])
            out[i] = scratch[::-1] * scratch

    def carried(a, out):
        scratch = np.zeros(a.shape[1])
        for i in range(len(a)):
            scratch[1:] = np.exp(a[i, 1:])
            out[i] = scratch[::-1] * scratch
            scratch[0] += 1

    assert loops(checked(filled, A, B))[0] == "parallel"
    assert loops(checked(carried, A, B))[:2] == ["parallel vector", ""]


def test_softmax_is_fused_row_by_row():
    def softmax(x):
        e = np.exp(x - x.max(axis=1, keepdims=True))
        return e / e.sum(axis=1, keepdims=True)

    ir = checked(softmax, A)
    assert loops(ir).count("parallel") == 1
    assert sorted(arrays(ir)) == [1, 2]
    assert ir.count("exp(") == 1
    assert loops(optimized(softmax, A, **{"fusion.max_size": 1})).count("parallel") > 1


def test_a_stencil_of_stencils_needs_no_temporary():
    def second_difference(x, w):
        slope = x[1:] - x[:-1]
        w[1:-1] = slope[1:] - slope[:-1]

    assert arrays(checked(second_difference, X, W)) == []


def test_a_temporary_that_is_only_partly_filled_is_not_computed_where_it_is_read():
    def partly(x, w, k):
        t = np.empty(len(w))
        for i in range(k):
            t[i] = x[1000 * i]
        w[:] = t[::-1]

    assert arrays(optimized(partly, X, W, 1)) == [1]


def test_the_copy_of_an_overlapping_source_goes_only_where_that_is_safe():
    def rows(a):
        a[0] = a[1] + a[2]

    def smear(x):
        x[1:] = x[:-1] + x[1:]

    assert arrays(checked(rows, A)) == []
    assert arrays(checked(smear, X)) == [1]


def test_swapped_buffers_are_known_to_be_apart():
    def relax(x, y):
        for _ in range(9):
            y[1:-1] = 0.5 * (x[:-2] + x[2:])
            x, y = y, x
        return x

    ir = checked(relax, X, Y, **{"tiling.enabled": False})
    assert loops(ir) == ["", "parallel vector"]
    assert arrays(ir) == []


def by_columns(a, b):
    for j in range(a.shape[1]):
        for i in range(a.shape[0]):
            b[i, j] = a[i, j] + j


def column_sums(a, b):
    for j in range(a.shape[1]):
        total = 0.0
        for i in range(a.shape[0]):
            total += a[i, j]
        b[0, j] = total


@pytest.mark.parametrize("function", [by_columns, column_sums])
def test_loops_are_interchanged_to_follow_memory(function):
    def rows_first(ir):
        return re.search(r"for (i|block)\d* in .*\n *for j", ir) is not None

    assert rows_first(checked(function, A, B))
    assert not rows_first(optimized(function, A, B, normalize=False))
    assert not rows_first(checked(function, A.T, B.T))


def test_loops_are_not_interchanged_against_a_dependence():
    def skewed(a):
        for j in range(1, a.shape[1]):
            for i in range(a.shape[0] - 1):
                a[i, j] += a[i + 1, j - 1]

    assert re.findall(r"for (\w)", checked(skewed, A)) == ["j", "i"]


def test_threads_share_the_columns_of_a_sum_over_rows():
    assert "parallel_inner" in loops(checked(lambda a: a.sum(axis=0), A))


def test_short_rows_become_one_long_loop():
    assert loops(checked(lambda a, b: a * b + 1, A, B)) == ["parallel vector"]
    assert loops(checked(lambda a, b: a * b + 1, A[:, 1:], B[:, 1:])) == ["parallel", "vector"]


def matmul_with_a_scalar(a, b, c):
    for i in range(len(a)):
        for j in range(b.shape[1]):
            total = 0.0
            for k in range(len(b)):
                total += a[i, k] * b[k, j]
            c[i, j] = total


def matmul_by_rows(a, b, c):
    for k in range(len(b)):
        for i in range(len(a)):
            c[i, :] -= 2.0 * a[i, k] * b[k]


@pytest.mark.parametrize("function", [matmul_with_a_scalar, matmul_by_rows])
def test_loops_that_are_a_matrix_product_reach_the_library(function):
    assert "contract" in loops(checked(function, A, B, C))
    assert "contract" not in loops(checked(function, A, B, C, einsum=False))
    assert "contract" not in loops(checked(function, A / 37, C, C))


def test_a_product_that_is_only_reduced_gets_no_matrix_of_its_own():
    def nearest(a, b, best):
        for i in range(len(a)):
            for j in range(len(b)):
                total = 0.0
                for k in range(a.shape[1]):
                    total += a[i, k] * b[j, k]
                best[i] = max(best[i], total)

    assert 2 not in arrays(checked(nearest, A, B, X[:37]))


def test_the_matrix_operator_reaches_the_library_on_every_target():
    assert "contract" in loops(optimized(lambda a, b: a @ b, A, B, target="none"))


def test_bounds_checks_cost_nothing_in_the_loop():
    def sparse_product(starts, weights, x, y):
        for row in range(len(y)):
            for k in range(starts[row], starts[row + 1]):
                y[row] += weights[k] * x[k]

    assert "check" not in optimized(waxpby, 2.0, X, 3.0, Y, W)
    ir = checked(sparse_product, np.arange(0, 200, 20), X, Y, W[:9])
    fast, slow = ir.split("else")
    assert "check" not in fast
    assert "check" in slow
    agree(
        sparse_product,
        np.arange(-30, 200, 20),
        X,
        Y,
        W[:9],
        then=[(np.arange(0, 500, 50), X, Y, W[:9])],
        raises=IndexError,
    )


def every_vector_form(x, y, k, flags):
    out = np.empty(len(x), x.dtype)
    for i in range(len(x)):
        if flags[i] and x[i] > y[-1 - i]:
            out[i] = max(np.floor(x[i]), np.sqrt(y[i])) + np.exp(x[i]) * y[i] + np.sinh(x[i])
        flags[i] = k[i] > 3
    return out, np.maximum(x, y).max(), np.copysign(x, y).astype(k.dtype) << k, np.abs(k) % 4


@pytest.mark.parametrize("level", ["baseline", "avx2", "avx512"])
@pytest.mark.parametrize("dtypes", [("f4", "i4"), ("f8", "i8"), ("f4", "i8")])
def test_the_code_for_each_instruction_set_builds(level, dtypes, tmp_path):
    arguments = (X.astype(dtypes[0]), Y.astype(dtypes[0]), (W * 9).astype(dtypes[1]), W > 0.3)
    options = _core.Options("openmp", "server", level)
    source = tmp_path / "f.c"
    source.write_text(
        _core.emit_c(_core.optimize(traced(every_vector_form, *arguments), options, None), options)
    )
    subprocess.run(compiler.find().command_line(level, str(source), str(tmp_path / "f.so")), check=True)
    if level == "avx512":
        assert b"zmm" in subprocess.check_output(["objdump", "-d", tmp_path / "f.so"])
    if level == cpu.host().level:
        agree(lambda *given: every_vector_form(*given)[1:], *arguments)


def elementary(x):
    names = "exp exp2 expm1 log log2 log10 log1p cbrt sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh"
    total = np.arccosh(x) + np.arctanh(x) + np.arctan2(x, 2) + np.hypot(x, 2) + x**x
    for name in names.split():
        total += getattr(np, name)(x)
    return total


@pytest.mark.parametrize("level", ["avx2", "avx512"])
@pytest.mark.parametrize("dtypes", [("f4", "f4"), ("f8", "f8"), ("f4", "f8")])
def test_the_math_library_has_the_routines_of_each_instruction_set(level, dtypes):
    options = _core.Options("sequential", "server", level)
    function = traced(lambda x, y: elementary(x) + y, X.astype(dtypes[0]), Y.astype(dtypes[1]))
    symbols = re.findall(r'"(Sleef_\w+)"', _core.emit_c(_core.optimize(function, options, None), options))
    library = ctypes.CDLL(MATH_LIBRARY)
    assert len(symbols) >= 21
    assert [name for name in symbols if not hasattr(library, name)] == []
