"""A hot loop stays compiled around the branches that need Python."""

import logging
import pickle
import warnings

import numpy as np
import pytest

from docc._jit.dispatch import portable
from docc._staging.trace.values import UNBOUND
from docc.python import DoccPerformanceWarning, native
from docc_testing import assert_same, rng

N = 20_000
X = rng().standard_normal(N)
SCALE = 1.0
log = logging.getLogger(__name__)


class Notes:
    """An object whose method the tracer refuses."""

    def __init__(self):
        self.seen = []

    def add(self, *values):
        self.seen.append(repr(values))
        log.debug("noted")


def outcome(function, arguments):
    notes, given = Notes(), [x.copy() if isinstance(x, np.ndarray | list) else x for x in arguments]
    try:
        result = function(notes, *given)
    except (ArithmeticError, IndexError) as error:
        result = type(error).__name__
    return result, notes.seen, given


def check(function, *arguments, is_compiled=True):
    """Asserts Python's result and effects in two calls, and whether the outermost loop is compiled."""
    compiled = native(function)
    with warnings.catch_warnings(
        action="error" if is_compiled else "ignore", category=DoccPerformanceWarning
    ):
        for _ in range(2):
            assert_same(outcome(compiled, arguments), outcome(function, arguments), exact=True)
    loops = [
        x for x in compiled._splits.sites() if x.is_compiled and x.place.text.startswith(("for", "while"))
    ]
    assert bool(loops) == is_compiled


def test_a_loop_that_logs_now_and_then():
    def smooth(notes, u):
        total = 0
        for i in range(1, len(u) - 1):
            u[i] = 0.5 * (u[i - 1] + u[i + 1])
            total += u[i]
            if i % 3000 == 0:
                notes.add(i, total, u[i], u[i + 1])
            u[i] *= 0.5
        return total, i

    check(smooth, X)


@pytest.mark.parametrize("items", [X, X.tolist()], ids=["array", "list"])
def test_a_loop_over_enumerate_and_zip(items):
    def scan(notes, a, b):
        best = 0.0
        for k, (x, y, j) in enumerate(zip(a[3:], b, range(9, 10**6, 7), strict=False), start=5):
            best = max(best, x * y)
            if j % 5000 == 2:
                notes.add(k, x, y, j, best)
        return best, k

    check(scan, X, items)


def test_a_while_loop_with_jumps_in_and_after_its_exits():
    def walk(notes, x, stop):
        i, total = 0, 0.0
        while i < len(x):
            i += 1
            if x[i - 1] > 3:
                notes.add("high", i)
                if i % 2:
                    continue
                total *= 0.5
            elif x[i - 1] < 0:
                total -= 1
                if x[i - 1] < -3:
                    notes.add("low", i)
                    if i > stop:
                        break
                total += 0.25
            elif i > 19_000 and stop > N:
                return -total
            total += x[i - 1]
        return total, i

    for stop in (9000, N, N + 1):
        check(walk, X, stop)


def test_a_branch_may_change_what_the_loop_reads():
    def rescale(notes, x):
        global SCALE
        SCALE, total, items = 1.0, 0, x
        for i in range(len(x)):
            total += SCALE * items[i]
            if i % 4000 == 3999:
                SCALE, items = SCALE * 2, np.round(items).astype(int)
                notes.add(total)
        return total

    check(rescale, X)


def test_a_list_that_a_branch_extends_is_run_to_its_end():
    def drain(notes, queue):
        total = 0.0
        for x in queue:
            total += x
            if x > 9:
                notes.add(x)
                queue.append(x - 0.5)
        return total

    check(drain, [*X.tolist(), 9.25])


def test_an_int_that_outgrows_64_bits_between_two_exits():
    def grow(notes, x):
        product = 1
        for i in range(len(x)):
            x[i] += 1
            if i > 15_000 and i % 40 == 0:
                product *= 3
            if i % 4000 == 0:
                notes.add(product, x[i])
        return product

    with pytest.warns(DoccPerformanceWarning, match="hot loop"):
        native(grow)(Notes(), X.copy())
    compiled = native(grow)
    with warnings.catch_warnings(action="ignore"):
        assert_same(outcome(compiled, [X]), outcome(grow, [X]), exact=True)


def test_an_exception_that_is_caught_finds_all_as_python_leaves_it():
    def overrun(notes, x):
        total = 0.0
        try:
            for i in range(2 * len(x)):
                x[i // 2] += 1
                total += x[i]
                if i % 3990 == 0:
                    notes.add(total)
        except IndexError:
            return total, i

    check(overrun, X)


def test_a_generator_that_yields_now_and_then():
    def peaks(x):
        for i in range(1, len(x)):
            if x[i] - x[i - 1] > 4:
                yield i

    compiled = native(peaks)
    assert list(compiled(X)) == list(peaks(X))
    assert any(each.is_compiled for each in compiled._splits.sites())


def test_a_print_before_a_possible_overflow_is_an_exit(capsys):
    def digest(notes, x):
        total = 1
        for i in range(len(x)):
            total += int(x[i] * 1000) * i
            if i % 5000 == 0:
                print(i, total)
        return total

    check(digest, X)
    lines = capsys.readouterr().out.splitlines()
    assert lines == lines[:4] * 4


def test_a_branch_that_is_taken_often_leaves_the_loop_to_python():
    def chatter(notes, x):
        for i in range(len(x)):
            if x[i] > 0:
                notes.add(i)

    compiled = native(chatter)
    with pytest.warns(DoccPerformanceWarning, match="hot loop"):
        assert_same(outcome(compiled, [X]), outcome(chatter, [X]))


def test_items_that_cannot_be_indexed_are_taken_once():
    def over_iterator(notes, x):
        total = 0.0
        for v in map(np.float32, x):
            total += v
            if v > 3:
                notes.add(total)
        return total

    check(over_iterator, X, is_compiled=False)


def test_a_warning_in_a_helper_costs_nothing_until_it_is_given():
    def root(notes, v):
        if v < 0:
            notes.add("negative", v)
            return 0.0
        return np.sqrt(v)

    def roots(notes, x):
        for i in range(len(x)):
            x[i] = root(notes, x[i])

    check(roots, abs(X))
    compiled, late = native(roots), np.append(abs(X), [-1, 4])
    with warnings.catch_warnings(action="ignore"):
        for x in (abs(X), late, late, abs(X)):
            assert_same(outcome(compiled, [x]), outcome(roots, [x]))


def test_a_part_from_an_earlier_process_leaves_the_same_variables_alone():
    assert pickle.loads(portable.dumps(UNBOUND)) is UNBOUND
