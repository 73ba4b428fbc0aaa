import gc
import os
import sys
import traceback
import tracemalloc
import warnings

import numpy as np
import pytest

from docc.python import CompileError, DoccPerformanceWarning, native
from docc_testing import TARGETS, agree, compile_for, needs_python, variant_count


def resident_megabytes():
    gc.collect()
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


# The sanitizer holds on to freed memory.
measures_memory = pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="under ASan")


def lines_of(caught):
    return [(each.name, each.line) for each in traceback.extract_tb(caught.tb)][1:]


def pick(table, k):
    return table[k]


def gather(table, subscripts, out):
    for i in range(out.size):
        out[i] = pick(table, subscripts[i])


@pytest.mark.parametrize("target", TARGETS)
def test_the_traceback_has_each_inlined_call_and_the_first_failure(target):
    subscripts = np.zeros(100_000, np.int64)
    subscripts[[70_000, 99_000]] = 11, 12
    with pytest.raises(IndexError, match="index 11 is out of bounds") as caught:
        compile_for(target, gather)(np.ones(3), subscripts, np.empty(subscripts.size))
    assert lines_of(caught) == [
        ("gather", "out[i] = pick(table, subscripts[i])"),
        ("pick", "return table[k]"),
    ]
    assert "return table[k]" in "".join(traceback.format_exception(caught.value))


def test_the_traceback_of_a_raise_and_of_an_array_expression():
    def checked(a, b):
        if a[0] < 0:
            raise ValueError(f"{a[0]} is negative")
        total = a + b
        return total * 2

    compiled = native(checked)
    with pytest.raises(ValueError, match=r"-1\.0 is negative") as caught:
        compiled(-np.ones(3), np.ones(3))
    assert lines_of(caught) == [("checked", 'raise ValueError(f"{a[0]} is negative")')]
    with pytest.raises(ValueError, match="broadcast") as caught:
        compiled(np.ones(3), np.ones(4))
    assert lines_of(caught) == [("checked", "total = a + b")]


@measures_memory
@pytest.mark.parametrize("in_host_call", [False, True])
def test_a_failed_call_leaks_nothing(in_host_call):
    def fails(a, generator, k, in_host_call):
        mine = a + generator.random(a.size)
        other = np.sort(mine)
        if in_host_call:
            return np.linalg.inv(np.zeros((2, 2)) * other[0])[0, 0]
        return mine[k] + other[k]

    compiled, a, generator = compile_for("openmp", fails), np.ones(100_000), np.random.default_rng()

    def run(times):
        for _ in range(times):
            with pytest.raises((IndexError, np.linalg.LinAlgError)):
                compiled(a, generator, a.size, in_host_call)
        return resident_megabytes(), sys.getrefcount(a), sys.getrefcount(generator)

    before, after = run(5), run(60)
    assert after[0] - before[0] < 30
    assert after[1:] == before[1:]


@measures_memory
def test_a_million_calls_do_not_grow_memory():
    compiled, a = native(lambda a, k: (a * k, a[1:], a[0] + k)), np.ones(4)
    hosted = native(lambda a: np.linalg.qr(a.reshape(2, 2)))

    def run(times):
        for k in range(times):
            compiled(a, k)
        for _ in range(times // 50):
            hosted(a)
        return resident_megabytes(), sys.getallocatedblocks(), sys.getrefcount(a)

    before, after = run(10_000), run(1_000_000)
    assert after[0] - before[0] < 4
    assert after[1] - before[1] < 2000
    assert after[2] == before[2]


@measures_memory
def test_a_loop_frees_the_results_of_its_host_calls():
    def peak(generator, steps):
        x = np.zeros(250_000)
        for _ in range(steps):
            x = generator.random(x.size) + x[0]
        return x[0]

    compiled = native(peak).compile(np.random.default_rng(), 1)
    tracemalloc.start()
    try:
        compiled(np.random.default_rng(), 50)
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("target", TARGETS)
def test_a_failed_allocation_is_a_memory_error(target):
    def table(n):
        return np.ones((n, n))

    compiled = compile_for(target, table)
    for n in (2**24, 2**29):
        with pytest.raises(MemoryError) as caught:
            compiled(n)
        assert lines_of(caught) == [("table", "return np.ones((n, n))")]
    assert compiled(2).sum() == 4


def store(a):
    a[0] = 1


def store_in_a_loop(a):
    for i in range(len(a)):
        a[i] += 1


def update(a):
    a += 1


def through_a_view(a):
    a.reshape(2, 2).T[1:] = 1


def as_output(a):
    np.add(a, 1, out=a)


def masked(a):
    a[a < 5] = 1


def on_one_path(a):
    target = a if a[0] == 0 else a.copy()
    target[0] = 1


@pytest.mark.parametrize(
    "write", [store, store_in_a_loop, update, through_a_view, as_output, masked, on_one_path]
)
def test_a_read_only_array_is_never_written(write):
    compiled, frozen = compile_for("openmp", write), np.zeros(4)
    compiled(np.zeros(4))
    frozen.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        compiled(frozen)
    assert not frozen.any()


def test_a_view_of_a_read_only_array_is_read_only():
    assert not native(lambda a: a[1:])(np.frombuffer(bytes(32))).flags.writeable


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([1, 2], dtype=object), "dtype object"),
        (np.ma.array([1.0, 2.0], mask=[0, 1]), "MaskedArray"),
        (np.ones(2, np.dtype(float).newbyteorder()), "byte-swapped"),
        (np.zeros(17, np.uint8)[1:].view(float), "not aligned"),
        (np.zeros(2, "f8,i4"), "has the dtype"),
    ],
)
def test_an_array_that_cannot_be_taken_runs_in_python_and_is_named(array, message):
    compiled = native(lambda data: data[1])
    assert compiled(np.ones(2)) == 1
    with pytest.warns(DoccPerformanceWarning, match=f"'data'.*{message}"):
        assert repr(compiled(array)) == repr(compiled.py_func(array))
    needs_python(f"'array'.*{message}", lambda: array[0])


def test_fallback_warns_once_and_runs_the_plain_function():
    def total(data, *, power=1):
        return (data**power).sum()

    compiled, masked = native(total, fallback=True), np.ma.array([1.0, 2.0], mask=[1, 0])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert compiled(masked, power=3) == 8
        assert compiled(masked) == 2
        assert compiled(np.array([1, 2], dtype=object)) == 3
        assert compiled(np.ones(3)) == 3
    assert [each.category for each in caught] == [DoccPerformanceWarning]
    assert "MaskedArray" in str(caught[0].message)
    assert variant_count(compiled) == 1


def test_fallback_does_not_run_a_failed_call_again():
    def bump(a):
        a[0] += 1
        return a[5]

    a = np.zeros(2)
    with pytest.raises(IndexError):
        native(bump, fallback=True)(a)
    assert a[0] == 1


def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


@native
def is_even(n):
    return n == 0 or is_odd(n - 1)


@native
def is_odd(n):
    return n != 0 and is_even(n - 1)


def test_recursion_runs_in_python_on_a_gpu_target(monkeypatch):
    monkeypatch.setenv("DOCC_GPU_EMULATE", "1")
    with pytest.warns(DoccPerformanceWarning, match="factorial calls itself"):
        assert native(factorial, target="cuda")(25) == factorial(25)
    assert is_even(4)


def chain(depth, calls):
    lines = ["def f0(x):\n    return x + 1\n"]
    lines += [f"def f{k}(x):\n    return {' + '.join([f'f{k - 1}(x)'] * calls)}\n" for k in range(1, depth)]
    return "".join([*lines, f"f = f{depth - 1}\n"])


def nest(depth):
    loops = "".join(f"{' ' * (k + 1)}for i{k} in range(x):\n" for k in range(depth))
    return f"def f(x):\n total = 0\n{loops}{' ' * (depth + 1)}total += 1\n return total\n"


def load(text, folder):
    path, names = folder / "deep.py", {}
    path.write_text(text)
    exec(compile(text, str(path), "exec"), names)
    return names["f"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (chain(33, 1), "Calls are nested more than 32 deep"),
        (chain(30, 2), "over 1000 statements"),
        (nest(17), "Loops are nested more than 16 deep"),
    ],
    ids=["calls", "statements", "loops"],
)
def test_code_past_a_limit_is_refused(text, message, tmp_path, monkeypatch):
    monkeypatch.setattr("docc.python._frames.frame.MAX_STATEMENTS", 1000)
    with pytest.raises(CompileError, match=message):
        native(load(text, tmp_path))(1)


def test_calls_up_to_the_limit_compile(tmp_path):
    agree(load(chain(32, 1), tmp_path), 1)
