"""Large helpers that are compiled once for several calls."""

import linecache
import math
import traceback

import numpy as np
import pytest

from docc.python import native
from docc_testing import agree
from docc_testing.inspection import traced

PADDING = "    x = x * 0.5 + y\n" * 100


def program(text):
    """The function `f` of a module, in which `...` stands for 100 statements."""
    text = text.replace("    ...\n", PADDING)
    name = f"<helpers {hash(text)}>"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    names = {"np": np, "math": math, "TABLE": np.arange(4.0), "SCALE": 1.5, "__name__": __name__}
    exec(compile(text, name, "exec"), names)
    return names["f"]


def callees(function, *arguments):
    return str(traced(function, *arguments)).count("\nfunc ")


def three_calls(result, before=""):
    return program(f"""
def helper(x, y, k):
    {before or "pass"}
    ...
    return {result}
def f(x, y, k):
    return helper(x, y, k), helper(y, x, k + 1), helper(x + y, x, k - 1)
""")


@pytest.mark.parametrize(
    ("result", "before", "count"),
    [
        ("x", "", 1),
        ("x, (k, None), 'a', y, SCALE, complex(x, y), np.float32(x), x", "", 1),
        ("x, k * 2", "", 0),
        ("x * SCALE + TABLE[k]", "", 1),
        ("math.sqrt(x)", "if y > x: return x / y", 1),
        ("x", "for _ in range(k): y += 1", 0),
        ("np.full(2, x)", "", 0),
        ("[x, y]", "", 0),
        ("lambda: 0", "raise ValueError('always')", 0),
    ],
)
def test_a_helper_is_shared_if_it_is_straight_line_code_on_numbers(result, before, count):
    function = three_calls(result, before)
    assert callees(function, 1.0, 2.0, 1) == count
    raises = ValueError if "raise" in before else None
    agree(function, 1.0, 2.0, 1, then=[(3.0, 0.5, 2)], targets=("none", "openmp"), exact=True, raises=raises)


def test_other_types_and_constants_get_other_code():
    function = program("""
def helper(x, y):
    z = math.copysign(1, y)
    ...
    return x, z
def f(x, n):
    calls = helper(x, 0.0), helper(x, 0.0), helper(x, -0.0), helper(x, -0.0), helper(x, 0.0)
    return calls, helper(np.float32(x), n), helper(np.float32(x), n + 1), helper(x, n)
""")
    assert callees(function, 1.5, 3) == 3
    agree(function, 1.5, 3, targets=("none",), exact=True)


def test_what_is_passed_through_can_still_be_made_a_constant():
    function = program("""
def helper(x, y, k):
    ...
    return x, k
def f(a, x, k):
    x, k = helper(x, x, k)
    x, k = helper(x, x, k)
    return ("a", None, 2.5)[k], (x,) * k, np.split(a, k)
""")
    assert callees(function, np.ones(4), 1.0, 2) == 1
    agree(function, np.ones(4), 1.0, 2, then=[(np.ones(4), 1.0, 1)], exact=True)


def test_a_nan_keeps_its_identity():
    function = program("""
def helper(x, y):
    found = 1.0 if x in (y, 1.0) else 0.0
    ...
    return found
def f(out, a, b):
    out[0] = 1
    return helper(a, b), helper(a, a), helper(b, a)
""")
    agree(function, np.zeros(1), math.nan, float("nan"))


def test_two_closures_with_one_code_are_two_helpers():
    function = program(f"""
def make(c):
    def helper(x, y):
{PADDING.replace("    x =", "        x =")}
        return x * c
    return helper
a, b = make(2.0), make(3.0)
def f(x, y):
    return a(x, y), b(x, y), a(y, x), b(y, x)
""")
    assert callees(function, 1.0, 2.0) == 2
    agree(function, 1.0, 2.0, exact=True)


def test_a_call_in_a_loop_is_inlined_so_that_it_can_be_vectorized():
    function = program("""
def helper(x, y):
    ...
    return x
def f(a):
    for i in range(len(a)):
        a[i] = helper(a[i], a[i]) + helper(a[i], a[i])
""")
    assert callees(function, np.ones(9)) == 0


def test_what_is_known_at_one_call_is_not_assumed_at_another():
    function = program("""
def helper(x, y):
    ...
    return x / SCALE if SCALE > 1 else -x
def f(x, y):
    if SCALE > 1:
        return helper(x, y) + helper(y, x)
    return helper(x + 1, y)
""")
    compiled = native(function)
    for scale in (1.5, 0.0):
        function.__globals__["SCALE"] = scale
        assert compiled(1.0, 2.0) == function(1.0, 2.0)


def test_each_call_sees_the_arrays_as_they_are_then():
    function = program("""
def helper(x, y):
    ...
    return x + TABLE[1]
def f(x, y):
    a, b = helper(x, y), helper(y, x)
    TABLE[1] += 10
    c = helper(y, x)
    TABLE[1] -= 10
    return a, b, c
""")
    assert callees(function, 1.0, 2.0) == 1
    agree(function, 1.0, 2.0, exact=True)


@pytest.mark.parametrize("zero", range(3))
def test_the_traceback_names_the_call_that_failed(zero):
    function = program("""
def inner(x, y):
    return x / y
def helper(x, y):
    ...
    return inner(x, y)
def f(a, b, c):
    first = helper(a, a)
    second = helper(a, b)
    return first + second + helper(a, c)
""")
    arguments = [float(k != zero) for k in range(3)]
    assert callees(function, *arguments) == 1

    def lines(called):
        with pytest.raises(ZeroDivisionError) as caught:
            called(*arguments)
        frames = traceback.extract_tb(caught.tb)
        return [(x.name, x.lineno) for x in frames if x.filename == function.__code__.co_filename]

    assert lines(native(function)) == lines(function)


def test_a_call_starts_over_in_python_before_or_after_a_write():
    function = program("""
def helper(x, y):
    root = x ** y
    ...
    return root
def f(out, a, b, c):
    first = helper(a, a) + helper(b, a)
    out[0] += 1
    return first + helper(c, a)
""")
    agree(function, np.zeros(1), 0.5, -8.0, 1.0, may_run_in_python=True)
    agree(function, np.zeros(1), 0.5, 1.0, -8.0, may_run_in_python=True)
