"""A loop that only appends runs on threads, and gives its items in order."""

import math

import numpy as np
import pytest

from docc_testing import agree, natively, optimized


def primes(n):
    found = [1]
    for k in range(2, n):
        for divisor in range(2, int(k**0.5) + 1):
            if k % divisor == 0:
                break
        else:
            found.append(k)
    return found, k


def roots(x):
    found = []
    for k, v in enumerate(x):
        if k % 3 == 0:
            continue
        found.append((k, math.sqrt(v) if v > 9 else 0))
    return found


@pytest.mark.parametrize(("function", "given"), [(primes, 40_000), (roots, np.arange(40_000.0))])
def test_the_items_come_in_order(function, given):
    natively(function, given)
    assert "parallel" in optimized(function, given)


def test_short_and_empty_loops():
    agree(primes, 40_000, then=[(3,), (2,)], raises=UnboundLocalError)
    agree(roots, np.arange(400.0), then=[(np.ones(0),), (np.ones(1 << 14),)])


def test_a_loop_that_looks_at_the_list_by_another_name():
    def running(n):
        found = [0.0]
        same = found
        for k in range(n):
            found.append(math.sqrt(same[-1] + k))
        return found

    natively(running, 400)


def test_python_is_shown_the_list_as_it_is():
    def described(n):
        found = []
        results, text = {"roots": found}, ""
        for k in range(n):
            found.append(math.sqrt(k))
            if k == 2:
                text = str(results)
        return text

    agree(described, 400, may_run_in_python=True)
