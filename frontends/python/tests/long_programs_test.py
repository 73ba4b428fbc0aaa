"""Long programs compile with work in proportion to their length, and those past a limit are refused early.

Work is counted in calls of Python functions, and in the size and depth of the IR.
"""

import cProfile
import itertools
import pstats
import re

import numpy as np
import pytest

from docc._jit.toolchain import _invoke, compiler
from docc.python import CompileError, native
from docc.python._frames import source
from docc.python._frames.frame import Session
from docc_testing import agree, optimized, traced, with_any_host_call

X = np.linspace(0, 1, 7)


@pytest.fixture
def define(tmp_path):
    """Makes `f(x, y)` from the lines of its body."""
    numbers = itertools.count()

    def make(lines, before=""):
        text = before + "def f(x, y):\n" + "".join(f"    {line}\n" for line in lines)
        path, names = tmp_path / f"long{next(numbers)}.py", {"np": np, "__name__": "long"}
        path.write_text(text)
        exec(compile(text, str(path), "exec"), names)
        return names["f"]

    return make


def floats(count):
    return ", ".join(str(k * 37 % 101 / 4) for k in range(count))


def helpers(count, length):
    return "".join(f"def g{k}(x):\n" + "    x = x + 1\n" * length + "    return x\n" for k in range(count))


def elifs(count, action="r = y * {}"):
    arms = [f"{'el' * bool(k)}if x == {k}: {action.format(k + 0.5)}" for k in range(count)]
    return [*arms, "else: r = None", "return r"]


def depth(ir):
    """Of blocks or of parentheses, both of which clang limits to 256."""
    blocks = max(len(line) - len(line.lstrip()) for line in ir.splitlines()) // 2
    return max(blocks, *itertools.accumulate((x == "(") - (x == ")") for x in ir))


CHAINS = {
    "elif": elifs,
    "elif that returns": lambda n: elifs(n, "return y * {}"),
    "if that returns": lambda n: [f"if x == {k}: return y * {k}" for k in range(n)],
    "conditional": lambda n: ["return " + "".join(f"y * {k} if x == {k} else " for k in range(n)) + "None"],
    "or": lambda n: ["if " + " or ".join(f"y + x == {k}.5" for k in range(n)) + ": return 1", "return 2"],
    "and": lambda n: ["return " + " and ".join(f"y + x - {k}.5" for k in range(n))],
    "sum": lambda n: ["return " + " + ".join(f"{k} * y" for k in range(n))],
    "lookup": lambda n: [f"return ({floats(n)})[x % {n}]"],
}


@pytest.mark.parametrize(("name", "count"), [("elif", 160), *((name, 1000) for name in CHAINS)])
def test_a_long_chain_compiles_to_shallow_code(define, name, count):
    f = define(CHAINS[name](count))
    agree(f, 0, 0.5, then=[(x, 0.5) for x in (1, 17, count // 2, count - 1, count, -1)], exact=True)
    assert depth(optimized(f, 0, 0.5)) < 200


def test_the_arms_of_a_long_chain_in_a_loop(define):
    arms = [f"elif (d := v - {k}) == 0: y[{k % 7}] += v; s += {k}" for k in range(2, 90)]
    loop = ["if v == 0: continue", "elif v == 1: s += 0.5", *arms, "elif v > 95: break", "else: s = -s"]
    f = define(["s = d = 0", "for v in x:", *(f"    {line}" for line in loop), "return s, d"])
    agree(f, np.array([0, 5, 89, 92, 40]), X, then=[(np.array([1, 3, 99, 4]), X), (np.array([0, 0]), X)])


def test_the_arms_of_a_long_chain_give_arrays_or_leave_a_variable_unbound(define):
    arms = [f"elif x == {k}: r = y[{k % 7}:] + {k}" for k in range(1, 30)]
    f = define(["if x == 0: r = y", *arms, "return r"])
    agree(f, 0, X, then=[(12, X), (29, X), (30, X)], raises=UnboundLocalError)


def test_a_long_chain_on_constants_takes_one_arm(define):
    f = define(
        ["x, r = 25, []", *(f"{'el' * bool(k)}if x == {k}: r.append({k})" for k in range(30)), "return r"]
    )
    agree(f, 0, 0)


def test_long_expressions_of_arrays(define):
    horner = "(" * 150 + "x" + "".join(f" * 0.5 + {k})" for k in range(150))
    agree(define([f"return {horner}, " + " + ".join(["x", "y"] * 200)]), X, X + 1)


LONG = {
    "list": lambda n: ([f"for c in [{floats(n)}]: y += c * x"], ""),
    "tuple": lambda n: ([f"for c in ({floats(n)}): y += c * x"], ""),
    "global list": lambda n: (["for c in C: y += c * x"], f"C = [{floats(n)}]\n"),
    "array statements": lambda n: (["x = x * 0.5 + y"] * n + ["return x"], ""),
    "branches on many variables": lambda n: (
        [f"v{k} = x[0] * {k}" for k in range(n)] + [f"if v{k} > 1: y[0] += v{k}" for k in range(n)],
        "",
    ),
    "nested branches in a loop": lambda n: (
        ["s = 0.0", "for v in x:", *[" if v > 0.5:", "  if v < s: s += v"] * n, "return s"],
        "",
    ),
    "helpers": lambda n: ([f"x = g{k}(x)" for k in range(n)] + ["return x"], helpers(n, 1)),
}


def calls_to_trace(function):
    with cProfile.Profile() as profile:
        traced(function, X, X.copy())
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("name", LONG)
def test_tracing_takes_work_in_proportion_to_the_length(define, name):
    _, short, long = (calls_to_trace(define(*LONG[name](count))) for count in (2, 25, 250))
    assert long < 15 * short


def test_a_long_literal_adds_no_code(define):
    short, long = (define([f"return np.array([{floats(count)}]) * x[3]"]) for count in (1000, 10_000))
    assert len(optimized(long, X, X).splitlines()) == len(optimized(short, X, X).splitlines())
    agree(long, X, X, exact=True)


@pytest.mark.parametrize(
    "literal",
    [
        f"[{floats(200)}, -0.0, np.nan, 2**60 + 1, True], np.float32",
        f"[{floats(200)}], np.int8",
        f"[{floats(100)}, x[3], {floats(100)}, 2j]",
        f"[[[{floats(7)}], x]] * 30",
        f"[[({floats(20)})] * 10], order='F'",
        "[True, False] * 100",
    ],
    ids=["float32", "int8", "complex", "rows", "rank 3", "bool"],
)
def test_a_long_literal_gives_a_new_array_each_time(define, literal):
    f = define([f"a = np.array({literal})", "b = a.copy()", "a[0] = 0", "return a, b"])
    agree(f, X, X, then=[(X + 1, X)], exact=True)


def test_a_long_literal_that_does_not_fit_its_dtype(define):
    agree(define([f"return np.array([{floats(200)}, 300], np.int8)"]), X, X, raises=OverflowError)


def test_a_long_literal_on_a_gpu(define, monkeypatch):
    monkeypatch.setenv("DOCC_GPU_EMULATE", "1")
    f = define([f"return np.array([{floats(200)}]) * x[3]"])
    agree(f, X, X, then=[(X + 1, X)], targets=["cuda", "rocm:resident"], exact=True)


GRID = "GRID = [[i + j / 2 for j in range(250)] for i in range(250)]\n"
TOO_LONG = {
    "statements": (["x = x + 1"] * 20_001, ""),
    "in branches": (["if x > y: x = x + 1"] * 10_001, ""),
    "one helper": (["x = g0(x)"] * 250, helpers(1, 100)),
    "many helpers": ([f"x = g{k}(g{k}(g{k}(x)))" for k in range(70)], helpers(70, 100)),
    "a tree of calls": (
        ["return g29(x)"],
        helpers(1, 0) + "".join(f"def g{k + 1}(x):\n    return g{k}(x) + g{k}(x)\n" for k in range(29)),
    ),
    "a literal": ([f"for c in [{floats(7000)}]: x += c; x *= c; y += x"], ""),
    "nested literals": ([f"for c in [{floats(150)}]:", f"    for d in [{floats(150)}]: x += c * d"], ""),
    "a product": (
        ["for a, b, c in product([x, y] * 15, repeat=3): x += a"],
        "from itertools import product\n",
    ),
    "a generator": (["for v in (a * b for a in C for b in C): x += v"], f"C = ({floats(150)})\n"),
    "a filter": (["for v in (a * b for a in C for b in C if a > y): x += v"], f"C = ({floats(150)})\n"),
    "slices": (["for a in C[1:-1]:", "    for b in reversed(C): x += a * b"], f"C = ({floats(150)})\n"),
    "a callee from a dict": (["x = T['g'](x)"] * 250, helpers(1, 90) + "T = {'g': g0}\n"),
    "a callee by a counter": (
        ["k = 0", *["k = (k + 1) % 3", "x = F[k](x)"] * 250],
        helpers(1, 130) + "F = g0, abs, g0\n",
    ),
    "a callee by a computed subscript": (
        ["k = np.ndim(x)", "k += 0", *["x = F[k](x)"] * 250],
        helpers(1, 100) + "F = g0, abs\n",
    ),
    "a callee from a helper": (
        ["g = pick()", *["x = g(x)"] * 250],
        helpers(1, 100) + "def pick(): return g0\n",
    ),
    "one of several long callees": (["x = F[np.ndim(x)](x)"] * 250, helpers(2, 100) + "F = g0, g1\n"),
    "a tree of callees from tuples": (
        ["return g29(x)"],
        helpers(1, 0)
        + "".join(f"def g{k + 1}(x):\n    return (g{k},)[0](x) + (g{k},)[0](x)\n" for k in range(29)),
    ),
    "calls in branches": (["if y > 0: x = g0(x)"] * 250, helpers(1, 100)),
    "calls in conditional expressions": (["x = g0(x) if y > 0 else y > 1 and g0(y)"] * 125, helpers(1, 100)),
    "calls in a comprehension": (["return [g0(x + k) for k in range(250)]"], helpers(1, 100)),
    "a method": (
        ["made = Model()", *["x = made.step(x)"] * 250],
        helpers(1, 100) + "class Model:\n    def step(self, x): return g0(x)\n",
    ),
    "an inner function": (["def g(x):", *["    x += 1"] * 100, "    return x", *["x = g(x)"] * 250], ""),
}


@pytest.mark.parametrize("name", TOO_LONG)
def test_a_program_past_the_limit_is_refused_before_much_of_it_is_traced(define, monkeypatch, name):
    count_statement, counted = Session.count_statement, []
    monkeypatch.setattr(Session, "count_statement", lambda self: counted.append(count_statement(self)))
    with pytest.raises(CompileError, match="over 20000 statements"):
        native(define(*TOO_LONG[name]))(1.0, 2.0)
    assert len(counted) < 1000


@pytest.mark.parametrize("callee", ["F[np.ndim(x)]", "(lambda: g0)()"])
def test_calls_on_arrays_whose_callee_is_computed_count_as_those_before_them(define, monkeypatch, callee):
    count_statement, counted = Session.count_statement, []
    monkeypatch.setattr(Session, "count_statement", lambda self: counted.append(count_statement(self)))
    with pytest.raises(CompileError, match="over 20000 statements"):
        native(define([f"x = {callee}(x)"] * 250, helpers(1, 100) + "F = abs, g0\n"))(np.ones(3), 2.0)
    assert len(counted) < 5000


def test_long_first_calls_do_not_make_later_ones_count_as_long(define):
    before = helpers(1, 300) + "def short(x): return x\nT = {'long': g0, 'short': short}\nF = g0, short\n"
    lines = ["for name in ('long',) * 11 + ('short',) * 100: x = T[name](x)", "k = 0", "k += 1"]
    agree(define([*lines, *["x = F[k](x)"] * 100, "return x"], before), 1.0, 2.0)


def test_a_subscript_that_was_found_for_one_call_does_not_count_for_later_ones(define):
    before = helpers(1, 300) + "def short(x): return x\nF = g0, short\n"
    before += "def pick(x, t):\n    k = len(t) - 1\n    return F[k](x)\n"
    lines = ["x = pick(x, (y,))"] * 3 + ["x = pick(x, (y, y))"] * 100
    agree(define([*lines, "return x"], before), 1.0, 2.0)


@pytest.mark.parametrize(
    "lines",
    [
        ["x = x + 1"] * 20_001,
        ["abs(x)"] * 20_001,
        ["if x: return y"] * 20_001,
        ["def g(x):", *["    x += 1"] * 20_001, "g(x)"],
    ],
    ids=["assignments", "calls", "returns", "an inner function"],
)
@pytest.mark.parametrize("statements_before_the_call", [0, 600])
def test_a_huge_function_is_refused_before_its_file_is_parsed(
    define, monkeypatch, lines, statements_before_the_call
):
    huge, search = define(lines), source.search
    caller = define(["pass"] * statements_before_the_call + ["huge(x, y)"])
    caller.__globals__["huge"], searched = huge, set()
    monkeypatch.setattr(source, "search", lambda code, names: searched.add(code) or search(code, names))
    with pytest.raises(CompileError, match="over 20000 statements"):
        native(caller)(1.0, 2.0)
    assert searched == {caller.__code__}


def test_the_lines_of_a_long_literal_are_not_statements(define):
    f = define(["return np.array([", *["1.5,"] * 20_001, "])[x]"])
    assert len(str(traced(f, 1, 2)).splitlines()) < 100


# The statement before the loop at level k, and the one at the end of its body.
NESTS = {
    "one array": ("pass", "x = x * 0.5 + y"),
    "a swap": ("pass", "x, y = y, x"),
    "an array at each level": ("a{k} = x + 1", "a{k} = a{k} * 0.5; y += a{k}"),
    "a total at each level": ("s{k} = 0", "s{k} += x[0]; y[1] = s{k}"),
    "buffers at each level": (
        "a{k}, b{k} = x + 1, x + 2",
        "a{k}, b{k} = b{k}, a{k}; b{k} += a{k}; y += b{k}",
    ),
    "None at first": ("a{k} = None", "a{k} = x + 1 if a{k} is None else a{k} * 2; y += a{k}"),
    "None or an argument": ("a{k} = None", "y[0] += a{k} is None; a{k} = x"),
    "a tuple": ("p{k} = (0, x)", "p{k} = (p{k}[0] + 0.5, p{k}[1][::-1]); y += p{k}[0] * p{k}[1]"),
    "a growing array": ("a{k} = x[:1]", "a{k} = np.append(a{k}, 1); y[0] += len(a{k})"),
}


def nest(name, levels):
    before, after = NESTS[name]
    head = "for i{k} in range(len(x) // 3 if {k} % 3 == 0 else len(x) // 4):"
    lines = [" " * k + line.format(k=k) for k in range(levels) for line in (before, head)]
    return [*lines, *(" " * (k + 1) + after.format(k=k) for k in reversed(range(levels))), "return x, y"]


@pytest.mark.parametrize("name", NESTS)
def test_nested_loops_are_not_traced_exponentially_often(define, monkeypatch, name):
    def traces_of_the_innermost_body(levels):
        lines, seen = nest(name, levels), []
        monkeypatch.setattr(Session, "count_statement", lambda self: seen.append(self.node))
        traced(define(lines), X, X + 1)
        return seen.count(max(seen, key=lambda node: node.lineno == 2 * levels + 2))

    assert traces_of_the_innermost_body(8) <= 3 * traces_of_the_innermost_body(4)


@pytest.mark.parametrize("name", NESTS)
def test_deeply_nested_loops_agree(define, name):
    agree(define(nest(name, 5)), X, X + 1, then=[(X[:3], X[:3] + 1)], targets=["none"])


@pytest.mark.parametrize(
    "line", ["return [[v * x for v in row] for row in GRID]", "for i in range(x): y += GRID[i][i]"]
)
def test_a_large_list_of_lists_is_not_read_item_by_item(define, line):
    f = define([line], GRID)
    agree(f, 3, 2)


def test_a_few_items_of_a_large_list_of_lists(define):
    agree(define(["return GRID[3][x] + GRID[249][0]"], GRID), 3, 2)


def test_a_long_hash_leaves_the_prover_few_divisions(define):
    f = define([f"x = ((x * 31 + y - {k}) % 1001 - 500) // 3 >> 1" for k in range(100)] + ["return x"])
    agree(f, 3, 4, then=[(-7, -90), (2**40, 1)])
    assert str(traced(f, 3, 4)).count("i64") > 250


@pytest.mark.parametrize(
    ("loop", "size", "effort"),
    [
        (b"", 9000, "2"),
        (b"", 50_000, "0"),
        (b"for (", 50_000, "2"),
        (b"for (", 150_000, "1"),
        (b"for (", 10**6, "g"),
    ],
)
def test_long_lines_of_c_are_optimized_less(loop, size, effort):
    assert _invoke._suited(compiler.find(), loop + b"x" * size + b"\n}\n").effort == effort


def test_calls_that_are_never_traced_do_not_count(define):
    unused = ["if False: x = g0(x)", "x = x if True else g0(x)", "x = x + (0 and g0(x))"] * 250
    agree(
        define([*unused, "if True: return g0(x)", *["x = g0(x)"] * 250, "missing()"], helpers(1, 100)), 1, 2
    )


def test_branches_that_are_decided_when_compiling_do_not_count(define):
    lines = ["if MODE == 'slow': x = g0(x)", "x = x + 1", "pass"] * 250
    agree(define([*lines, "return x"], helpers(1, 100) + "MODE = 'fast'\n"), 1, 2)


def test_a_loop_body_counts_once_however_often_it_is_traced(define):
    agree(define(["s = 0", "for v in x:", *["    pass"] * 11_000, "    s += v", "return s"]), X, X)


@pytest.mark.parametrize(
    "lines",
    [
        ["return len((x,) * 10**11)"],
        ["return len(((x,) * 10**4,) * 10**4)"],
        ["t = ((x,) * 1000,) * 1000", "return len(t + t)"],
    ],
)
def test_a_huge_tuple_is_refused_before_it_is_made(define, lines):
    with pytest.raises(CompileError, match="over 1,000,000 items"):
        native(define(lines))(1.0, 2.0)


@pytest.mark.parametrize(
    "expression",
    [
        "np.array([[x * i + j for i in range(150)] for j in range(150)])",
        "len([[[x for i in range(2)] for j in range(110)] for k in range(110)])",
        "[x * i + j for i in range(150) for j in range(150)]",
        "np.array(GRID) * x",
    ],
)
def test_large_nested_lists_are_not_unrolled(define, expression):
    f = define([f"return {expression}"], GRID)
    assert len(str(traced(f, 1.5, 2.0)).splitlines()) < 2000
    with with_any_host_call():
        agree(f, 1.5, 2.0)


def test_a_tuple_of_too_many_unrolled_items_is_refused(define):
    with pytest.raises(CompileError, match="over 20000 items"):
        native(define(["return tuple(x * i + j for i in range(200) for j in range(200))"]))(1.0, 2.0)


def test_a_sum_in_a_deep_nest_keeps_one_variable(define):
    loops = [f"{'    ' * k}for i{k} in range(len(x)):" for k in range(6)]
    f = define(["total = 0.0", *loops, "    " * 6 + "total += x[i5] * y[i0]", "return total"])
    assert len(re.findall(r"alloc total\d*:", str(traced(f, X, X + 1)))) == 1
