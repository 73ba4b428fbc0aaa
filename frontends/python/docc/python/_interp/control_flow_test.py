"""Loops, branches and the variables that pass through them."""

import math

import numpy as np
import pytest

from docc.python import native
from docc_testing import TARGETS, agree, needs_python, rng

X = rng().standard_normal(41)
M = rng(1).standard_normal((9, 11))


def test_break_continue_and_else():
    def search(x, limit):
        skipped = 0
        for i in range(len(x)):
            if x[i] < 0:
                skipped += 1
                continue
            if x[i] > limit:
                break
        else:
            i = -1
        k = 0
        while k < len(x):
            if x[k] > limit:
                break
            k += 2
        else:
            k = None
        return i, skipped, k

    agree(search, X, 1.0, then=[(X, 9.0), (X[:0], 1.0)], targets=TARGETS)


def test_ranges_of_every_step():
    def visit(start, stop, step):
        total = count = 0
        for i in range(start, stop, step):
            total = total * 3 % 1001 + i
            count += 1
        return total, count, len(range(start, stop, step))

    cases = [(a, b, c) for a in (-7, 0, 9) for b in (-8, 0, 9, 10) for c in (-3, -1, 1, 4)]
    agree(visit, 0, 10, 3, then=[*cases, (1, 2, 0)], raises=ValueError)


def test_early_returns_of_different_types():
    def first_negative(m):
        for i in range(m.shape[0]):
            for j in range(m.shape[1]):
                if m[i, j] < -1:
                    return i, j
            if m[i, 0] > 5:
                return m[i]
        return None

    def caller(m):
        found = first_negative(m)
        return found, found is None

    agree(caller, M, then=[(abs(M),), (abs(M) + 6,)], targets=TARGETS)


def test_a_variable_keeps_its_own_type_on_each_path():
    def total(x, cut):
        result = 0
        for value in x:
            if value > cut:
                result += value
        return result, result * 2, result / 2, x + result

    for dtype in ("f8", "f4", "i4"):
        agree(total, (X * 9).astype(dtype), 0, then=[((X * 9).astype(dtype), 100)])


def test_an_inexact_start_is_not_rounded_to_the_later_type():
    def keep(x, cut):
        value = 0.1
        for item in x:
            if item > cut:
                value = item
        return value

    agree(keep, X.astype("f4"), 9, then=[(X.astype("f4"), 0)], exact=True)


def test_a_variable_that_may_be_unbound():
    def last(x):
        for value in x:
            if value > 0:
                found = value
        return found

    agree(last, X, then=[(-abs(X),), (X[:0],)], raises=UnboundLocalError)


def test_arrays_rebound_with_other_shapes_dtypes_and_ranks():
    def halve(x):
        level, scale = x.astype(np.int64), 0
        while len(level) > 2:
            level = (level[:-1:2] + level[1::2]) / 2
            scale = scale + x
        return level, scale

    agree(halve, X * 100, then=[(X[:2],)], targets=TARGETS)


def test_swapped_and_rotated_arrays_stay_what_they_are():
    def leapfrog(a, b, steps):
        c = np.zeros_like(a)
        for _ in range(steps):
            c[1:-1] = b[2:] + b[:-2] - a[1:-1]
            a, b, c = b, c, a
        return a, b, c

    agree(leapfrog, X, X[::-1].copy(), 7, then=[(X, X, 4), (X, X[::-1], 5), (X, X, 0)], targets=TARGETS)
    a, b = X.copy(), X.copy()
    assert native(leapfrog)(a, b, 3)[0] is a


def test_a_view_chosen_in_a_branch_writes_through():
    def clear(m, k):
        part = m[k] if k >= 0 else m[:, -k]
        before = m.sum()
        part[:] = m[0, 0]
        return before, m.sum()

    agree(clear, M, 2, then=[(M, -3)])


def test_short_circuits_guard_what_follows():
    def peak(x, i):
        inside = 0 < i < len(x) - 1 and x[i - 1] < x[i] > x[i + 1]
        return inside, i or x[0], (i and 1 / i), not (i < len(x) and x[i] > 0)

    agree(peak, X, 3, then=[(X, k) for k in (0, 1, 2, 40, 41, 99)])


def test_loops_over_sequences():
    def mixed(x, m):
        total = 0.0
        for k, (a, b) in enumerate(zip(x, reversed(x[5:])), 1):  # noqa: B905
            total += k * a * b
        for row in m:
            row -= row[0]
        for weight, part in ((2, x), (0.5, m)):
            total += weight * part.sum()
        return total, sum(v * v for v in x if v > 0), max(x), min(abs(v) for v in x), any(v > 9 for v in x)

    agree(mixed, X, M, targets=TARGETS)


def test_lists_and_comprehensions():
    def build(x, n):
        weights = [1, 2.5, 3]
        parts = []
        for k in range(3):
            parts.append(x[k:] * weights[k])
        squares = np.array([math.sin(i) * x[i] for i in range(n)])
        table = {name: k for k, name in enumerate("ab")}
        first, *rest = [a * b for a in (1, 2) for b in (x[0], 3) if a < 5]
        return parts, squares, weights[n % 3], table, first, rest

    agree(build, X, 7, then=[(X, 8), (X, 30)])


def test_raise_and_assert():
    def guarded(x, k):
        assert k != 1, "k is one"
        if x[k] < 0:
            raise KeyError(f"{x[k]:.2f} at {k}")
        return x[k]

    compiled, x = native(guarded), np.array([1.0, 2.0, -3.0])
    assert compiled(x, 0) == 1
    with pytest.raises(AssertionError, match="k is one"):
        compiled(x, 1)
    with pytest.raises(KeyError, match=r"-3\.00 at 2"):
        compiled(x, 2)


def test_print_shows_values_as_they_are_then(capsys):
    def chatter(x):
        for i in range(2):
            x[i] += 1
            print("step", i, x, f"{x[i]:.1f}", "%d!" % i, sep="|")  # noqa: UP031

    chatter(np.zeros(2))
    want = capsys.readouterr().out
    native(chatter, target="openmp")(np.zeros(2))
    assert capsys.readouterr().out == want


def test_the_first_of_two_different_failures_is_raised():
    def risky(x, d, out):
        for i in range(len(x)):
            out[i] = math.sqrt(x[i]) / float(d[i])

    for bad_root, zero, error in ((50, 49, ZeroDivisionError), (49, 50, ValueError), (10, 190, ValueError)):
        x, d = np.ones((2, 200))
        x[bad_root], d[zero] = -1, 0
        agree(risky, x, d, np.empty(200), raises=error)


def test_assigning_a_shape_changes_every_name_of_the_array():
    def flatten(m):
        first = second = m * 2
        view = first[:]
        first.shape = m.size
        second[0] = 1
        return first, second, view

    def in_a_branch(m):
        copy = m * 2
        if m[0, 0] > 0:
            copy.shape = -1
        return copy

    agree(flatten, M)
    needs_python("Use reshape", in_a_branch, M)


def test_a_generator_with_two_loops_is_lazy():
    def consume(m):
        total = 0.0
        for value in (m[i, j] for i in range(len(m)) for j in range(i) if j != 2):
            m[-1, 0] += 5
            total += value
            if total > 40:
                break
        return total, any(m[0, k + j] > -9 for k in (0,) for j in (0, 99))

    agree(consume, M, then=[(M[:4],)])


def test_items_of_a_run_time_list_keep_their_types_and_their_memory():
    def rows_and_pairs(m):
        rows = [m[i] for i in range(len(m))]
        for row in rows:
            row[0] = 99
        return list(enumerate(m[0]))[1:2], np.array([i for i in range(len(m) - 9)])  # noqa: C416

    agree(rows_and_pairs, M, then=[(np.vstack([M, M]),)])


def test_a_dict_view_and_a_string_show_what_they_should():
    def views(x):
        table, items = {"a": 1, "b": 2}, [1]
        seen, text = table.values(), f"{items} {x[0]}"
        table["a"] = 5
        items.append(2)
        return sum(seen), text

    agree(views, X)


def test_an_exception_object_and_its_cause_are_raised():
    def throw(error):
        raise error from KeyError("why")

    with pytest.raises(ValueError, match="given") as caught:
        native(throw)(ValueError("given"))
    assert isinstance(caught.value.__cause__, KeyError)
