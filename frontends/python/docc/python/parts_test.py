"""A function that cannot be compiled whole runs in Python, around compiled parts."""

import contextlib
import functools
import gc
import logging
import math
import sys
import threading
import traceback
import warnings
import weakref

import numpy as np
import pytest
import scipy.integrate
import scipy.optimize

from docc.python import CompileError, DoccPerformanceWarning, native
from docc_testing import TARGETS, agree, assert_same, rng
from docc_testing.expressions import define

X = rng().standard_normal(40)
log = logging.getLogger(__name__)
CALLS = 0


def compiled_lines(function):
    """The first line of each part that has been compiled."""
    return [each.place.text for each in function._splits.sites() if each.is_compiled]


def check(function, *arguments, compiles, **options):
    """Asserts Python's result, and which parts are compiled on the way."""
    agree(function, *arguments, may_run_in_python=True, **options)
    compiled = native(function)
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(options.get("raises") or ()):
        compiled(*(x.copy() if isinstance(x, np.ndarray) else x for x in arguments))
    assert compiled_lines(compiled) == compiles


def relax(u, tolerance, limit):
    for sweep in range(limit):
        change = 0.0
        for i in range(1, len(u) - 1):
            new = 0.5 * (u[i - 1] + u[i + 1])
            change = max(change, abs(new - u[i]))
            u[i] = new
        log.debug("sweep %d", sweep)
        if change < tolerance:
            break
    else:
        warnings.warn("not converged", UserWarning, stacklevel=2)
    return change


def test_the_loops_inside_a_python_loop_are_compiled():
    compiles = ["for i in range(1, len(u) - 1):"]
    check(relax, X, 0.01, 99, then=[(X, 0.0, 3), (X[:2], 1.0, 1)], targets=TARGETS, compiles=compiles)


def test_logging_and_warnings_see_the_users_lines_and_no_others(caplog):
    with caplog.at_level(logging.DEBUG), warnings.catch_warnings(record=True, action="always") as caught:
        for function in (relax, native(relax)):
            function(X.copy(), 0.0, 1)
    assert len({(each.funcName, each.lineno, each.pathname) for each in caplog.records}) == 1
    assert [(each.category, each.filename, each.lineno) for each in caught] == [
        (UserWarning, __file__, caught[0].lineno)
    ] * 2


def test_what_follows_a_python_statement_is_compiled_for_the_type_that_came():
    def f(x, make):
        y = make(x)
        z = y * y + 1
        return z.dtype, z

    makers = [functools.partial(np.ma.getdata, subok=False), np.float32, np.ma.array, scipy.fft.fft]
    compiled = native(f)
    with warnings.catch_warnings(action="ignore"):
        for make in makers:
            assert_same(compiled(X, make), f(X, make))


def test_jumps_out_of_a_part():
    def f(x, n):
        seen = 0
        for k in range(n):
            id(k)
            for v in x:
                seen += 1
                if v > 1 + k:
                    break
                if v < -2 and k == 2:
                    return "early", seen
            else:
                continue
            x = x * 0.5 + 0.1
            if x.sum() * k > 1:
                break
        return x, seen

    compiles = ["for v in x:", "x = x * 0.5 + 0.1"]
    check(f, X, 9, then=[(-X, 9), (X * 9, 4), (X[:3], 2), (X, 0), (-abs(X) * 2, 5)], compiles=compiles)


def test_a_variable_may_have_no_value_before_a_part_or_after_it():
    def f(x, n):
        for k in range(n):
            id(k)
            for v in x:
                if k:
                    x[0] += previous  # noqa: F821
                previous = v  # noqa: F841
                if v > 1:
                    found = v
        return found

    check(f, X, 3, then=[(X / 9, 2), (X[:0], 1)], raises=UnboundLocalError, compiles=["for v in x:"])


def test_a_loop_that_does_not_run_leaves_its_variables():
    def f(x, n):
        i = last = object
        id(n)
        for i in range(n):
            last = x[i]
        return i is object, last is object

    check(f, X, 0, then=[(X, 3)], compiles=["for i in range(n):"])


def test_a_handler_finds_variables_and_arrays_as_python_leaves_them():
    def reads(x, at):
        total = id(x) * 0.0
        try:
            for k in range(len(at)):
                total += x[at[k]]
        except IndexError:
            return k, total
        return total

    def writes(x, at):
        id(x)
        with contextlib.suppress(IndexError):
            for k in range(len(at)):
                x[k] = x[at[k]] + 1
        return x

    def cannot_fail(x, at):
        id(x)
        try:
            for k in range(len(x)):
                x[k] += k
        except IndexError:
            return None
        return x

    def swallowed_by_finally(x, at):
        try:
            for k in range(len(at)):
                x[k] = at[at[k]]
        finally:
            return x  # noqa: B012

    at = np.arange(40) % 7
    bad = [(X, np.where(np.arange(40) == 25, 99, at))]
    check(reads, X, at, then=bad, exact=True, targets=["none"], compiles=["for k in range(len(at)):"])
    check(writes, X, at, then=bad, compiles=["for k in range(len(at)):"])
    check(cannot_fail, X, at, compiles=["for k in range(len(x)):"])
    check(swallowed_by_finally, X, at, then=bad, compiles=["for k in range(len(at)):"])


def scatter(x, at):
    for k in range(len(at)):
        x[at[k]] = k


def test_a_callee_under_a_handler_stops_where_python_does():
    def f(x, at):
        id(x)
        try:
            scatter(x, at)
        except IndexError:
            x[0] = -1
        return x

    check(f, X, np.array([1, 2, 99, 3]), compiles=["scatter(x, at)"])


def test_an_interrupted_loop_keeps_its_progress():
    def f(x):
        try:
            for step in range(99):
                for i in range(len(x)):
                    x[i] += 1
                done = step
        except KeyboardInterrupt:
            pass
        return done

    check(f, X, compiles=["for i in range(len(x)):"])


class Timer:
    def __enter__(self):
        return self

    def __exit__(self, *_):
        return False


@contextlib.contextmanager
def section():
    try:
        yield
    finally:
        pass


def test_a_context_manager_that_swallows_nothing_costs_nothing(tmp_path):
    def f(x, at, path):
        with Timer(), section(), threading.Lock(), open(path, "w") as file:
            total = 0.0
            for k in at:
                x[k] += 1
                total += x[k]
            print(total, file=file)
        return total

    check(f, X, np.arange(9), str(tmp_path / "out"), compiles=["for k in at:"])


def test_an_int_that_outgrows_64_bits_takes_only_its_own_part_to_python():
    def f(x, n):
        id(n)
        power = 1
        for _ in range(n):
            power *= 3
        total = 0.0
        for v in x:
            total += v
        return power, total

    check(f, X, 70, compiles=["for _ in range(n):", "for v in x:"])


def test_a_call_that_starts_over_does_not_fail_again_in_a_part():
    def taylor(x):
        total = np.zeros_like(x)
        for k in range(25):
            total += x**k / math.factorial(k)
        return total

    def with_region(x):
        id(x)
        return taylor(x)

    agree(taylor, X, then=[(X,)], may_run_in_python=True)
    with warnings.catch_warnings(action="ignore"):
        for function in (taylor, with_region):
            assert_same(native(function, fallback=True)(X), taylor(X))


def test_a_closure_sees_what_a_loop_assigns():
    def f(x):
        scale = 1.0
        scaled = lambda v: v * scale  # noqa: E731
        id(scaled)
        total = 0.0
        for v in x:
            scale = v
            total += scaled(v)
        for v in x:
            scale += v
        return total, scaled(1.0)

    check(f, X, compiles=["for v in x:"])


def test_global_and_nonlocal_variables():
    count = 0

    def f(x):
        global CALLS  # noqa: PLW0603
        nonlocal count
        CALLS = count = id(x) * 0
        for _ in range(5):
            CALLS += 1
            count += 2
            for i in range(len(x)):
                x[i] += CALLS * count
        return CALLS, count

    check(f, X, compiles=["for i in range(len(x)):"])


class Base:
    def step(self, dt):
        self.t += dt


class Wave(Base):
    def __init__(self):
        self.u, self.t, self.__steps = X.copy(), 0.0, 0

    def step(self, dt, *more, scale=2, **named):
        super().step(dt)
        self.__steps += 1
        for i in range(1, len(self.u)):
            self.u[i] += scale * dt * self.u[i - 1] + self.t * self.__steps
        return more, named

    def run(self, n):
        results = [self.step(0.1, k, name=k) for k in range(n)]
        return self.u, self.t, self.__steps, results


def test_the_methods_that_python_calls_are_split_too():
    check(Wave.run, Wave(), 3, compiles=["for i in range(1, len(self.u)):"])


def test_a_callback_is_compiled():
    def fit(x, y):
        def model(t, a, b):
            return a * np.exp(-b * t)

        def integrand(t):
            total = 0.0
            for v in x:
                total += v * t
            return total

        return scipy.optimize.curve_fit(model, x, y)[0].round(6), scipy.integrate.quad(integrand, 0, 1)[0]

    compiles = ["return a * np.exp(-b * t)", "total = 0.0"]
    check(fit, abs(X), 2 * np.exp(-abs(X)), compiles=compiles)


def test_a_generator():
    def norms(x, n):
        for k in range(n):
            total = 0.0
            for v in x:
                total += abs(v) ** k
            x = yield total

    def drive(generator):
        return [next(generator), generator.send(X[:5]), generator.send(X[:9])]

    compiled = native(norms)
    assert_same(drive(compiled(X, 3)), drive(norms(X, 3)))
    assert compiled_lines(compiled) == ["for v in x:"]


def test_match_imports_classes_and_del():
    def f(x, command):
        import fractions

        class Box:
            pass

        match command:
            case ("scale", factor) if factor > 0:
                for i in range(len(x)):
                    x[i] *= factor
            case {"shift": by, **rest}:
                x = x + by * len(rest)
        del command
        return x, Box.__qualname__, (lambda: 0).__qualname__, str(fractions.Fraction(1, 3))

    check(
        f, X, ("scale", 2.0), then=[(X, {"shift": 1, "a": 2}), (X, 0)], compiles=["for i in range(len(x)):"]
    )


def callers_variable(name):
    import inspect

    return inspect.currentframe().f_back.f_locals[name]


def test_code_that_looks_at_the_variables_finds_them():
    def by_name(x):
        total = 0.0
        for v in x:
            total += v
        return callers_variable("total")

    def all_of_them(x):
        for v in x:  # noqa: B007
            pass
        return sorted(locals())

    check(by_name, X, compiles=["for v in x:"])
    check(all_of_them, X, compiles=[])


def test_two_names_for_an_object_stay_so():
    def f(n):
        id(n)
        for _ in range(n):
            first = second = Timer()
        first.mark = 1
        return second.mark

    check(f, 3, compiles=[])


def test_a_traceback_has_the_line_in_the_part():
    def f(x):
        id(x)
        for i in range(len(x)):
            x[i] = x[int(x[i]) + 99]

    with pytest.raises(IndexError) as caught:
        native(f)(X.copy())
    assert traceback.extract_tb(caught.tb)[-1].line == "x[i] = x[int(x[i]) + 99]"


def test_changed_defaults_and_code_are_noticed():
    def f(x, k=1):
        return x, k, id(0) * 0

    def g(x, k=1):
        return -x, k, id(0) * 0

    compiled = native(f)
    with pytest.warns(DoccPerformanceWarning, match="runs uncompiled: The function id"):
        assert compiled(1) == (1, 1, 0)
    f.__defaults__ = (2,)
    assert compiled(1) == (1, 2, 0)
    f.__code__ = g.__code__
    assert compiled(x=1) == (-1, 2, 0)


def test_errstate_inside_the_function_is_obeyed():
    def f(x):
        with np.errstate(divide="raise"):
            return 1 / (x * 0) + 1

    check(f, X, raises=FloatingPointError, compiles=[])


def test_only_a_hot_loop_in_python_is_warned_of():
    def f(x, n):
        y = x * 2 + 1
        for k in range(n):
            id(k)
        return y

    compiled = native(f)
    with warnings.catch_warnings(action="error", category=DoccPerformanceWarning):
        compiled(X, 100)
    with pytest.warns(DoccPerformanceWarning, match=r"hot loop(.|\n)*id\(k\)") as caught:
        compiled(X, 5000), compiled(X, 5000)
    assert [each.lineno for each in caught] == [f.__code__.co_firstlineno + 2]


def test_a_part_is_not_compiled_for_ever_new_values():
    def f(x):
        total = 0.0
        for word in map(str, range(50)):
            id(word)
            for v in x:
                total += v * len(word)
        return total

    compiled = native(f)
    assert_same(compiled(X), f(X))
    assert sum(len(getattr(each, "_variants", ())) for each in compiled._splits.sites()) <= 8


def test_a_split_function_keeps_no_argument_alive():
    compiled, x = native(relax), X.copy()
    compiled(x, 9.0, 2)
    alive = weakref.ref(x)
    del x
    gc.collect()
    assert alive() is None


def test_a_function_too_deep_to_rewrite_runs_as_it_is():
    loops = "".join(f"{' ' * k}with np.errstate():\n" for k in range(1, 21))
    agree(define("x", f"{loops}{' ' * 21}return id(x) * 0 + x * x"), X, may_run_in_python=True)


def test_explain_shows_each_region_and_why():
    compiled = native(relax)
    log.setLevel(log.level)  # Once it has cached that it is off, a call of it compiles to nothing.
    assert "compiled as a part, if it can be" in str(compiled.explain(X, 0.1, 2))
    compiled(X.copy(), 9.0, 2)
    explanation = compiled.explain(X, 0.1, 2)
    for text in (str(explanation), explanation._repr_html_()):
        assert "The library function debug is not compiled" in text
        assert "a compiled part starts here" in text
        assert "The function warnings.warn is not compiled" in text


def test_what_python_cannot_do_is_still_an_error(tmp_path):
    log.setLevel(log.level)
    with pytest.raises(CompileError, match="debug is not compiled"):
        native(relax, contraction_precision="int8")(X.copy(), 9.0, 2)
    with pytest.raises(CompileError, match="debug is not compiled"):
        native(relax).export(tmp_path, X, 9.0, 2)


def test_an_inner_function_sees_what_a_loop_has_assigned_when_it_raises():
    def f(x, seen):
        @contextlib.contextmanager
        def reporting():
            try:
                yield
            finally:
                seen.append((total, i))

        total, i = 0.0, -1
        with reporting():
            for i in range(99):
                total += x[i]

    seen = []
    for function in (f, native(f)):
        with pytest.raises(IndexError), warnings.catch_warnings(action="ignore"):
            function(np.arange(6.0), seen)
    assert seen == [(15.0, 6)] * 2


def test_a_callee_that_reads_its_callers_variables_finds_them_all():
    def f(x, names):
        p, q = x * 2 + 1, x * 3 + 1  # noqa: F841
        id(x)
        return np.asarray(np.bmat(names))

    check(f, X.reshape(4, 10), "p,q", compiles=["p, q = x * 2 + 1, x * 3 + 1  # noqa: F841"])


def test_a_part_lets_go_of_what_it_replaces():
    def f(make):
        x = make()
        alive = weakref.ref(x)
        total = (x * x + 1).sum()
        x = None
        return total, alive()

    check(f, X.copy, compiles=["x = make()", "total = (x * x + 1).sum()"])


def reraise_if_large(x):
    for v in x:
        if v > 1:
            raise  # noqa: PLE0704


def test_a_bare_raise_finds_the_active_exception():
    def f(x):
        try:
            int("one")
        except ValueError:
            reraise_if_large(x)

    check(f, X, raises=ValueError, compiles=["reraise_if_large(x)"])
    with pytest.raises(KeyError), warnings.catch_warnings(action="ignore"):
        try:
            raise KeyError
        except KeyError:
            native(reraise_if_large)(X)


def test_a_call_whose_trial_raises_runs_in_python():
    agree(scipy.optimize.rosen_hess, np.linspace(0, 1, 33), may_run_in_python=True)


@native
def depth(n, step=1):
    return 0 if n <= 0 else 1 + depth(n - step)


@native
def is_even(n):
    return n == 0 or is_odd(n - 1)


@native
def is_odd(n):
    return n != 0 and is_even(n - 1)


class Chain:
    @native
    def length(self, n):
        return n and 1 + self.length(n - 1)


@pytest.mark.filterwarnings("ignore::docc.python.DoccPerformanceWarning")
def test_recursion_goes_as_deep_as_in_python(monkeypatch):
    limit = sys.getrecursionlimit()
    with pytest.raises(RecursionError):
        depth(limit)
    assert depth(limit - 200) == limit - 200
    sys.setrecursionlimit(10**6)
    try:
        assert (depth(50_000), is_even(50_001), Chain().length(50_000)) == (50_000, False, 50_000)
    finally:
        sys.setrecursionlimit(limit)
    monkeypatch.setattr(depth.py_func, "__defaults__", (2,))
    assert depth(10) == 5


def test_a_short_loop_does_not_copy_a_whole_table_at_each_entry():
    def f(table):
        total = 0.0
        for row in range(len(table)):
            id(row)
            for column in range(9):
                total += table[row][column]
        return total

    table, compiled = np.ones((200, 2000)).tolist(), native(f)
    assert compiled(table) == 1800
    [part] = [each for each in compiled._splits.sites() if each.is_compiled]
    assert part._declines > 0
