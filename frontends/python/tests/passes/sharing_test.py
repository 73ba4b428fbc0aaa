"""Loops that inlining has copied are compiled once."""

import numpy as np
import pytest

from docc import _core
from docc.python import native
from docc_testing import agree, rng, traced

U = rng().random((40, 50))


def calls(function, *arguments, target="openmp"):
    options = native(function, target=target)._options.for_compiler("avx2")
    text = _core.emit_c(_core.optimize(traced(function, *arguments, target=target), options, None), options)
    return text.count("if (unlikely(shared")


def relax(u, out, weight):
    most = 0.0
    for i in range(2, u.shape[0] - 2):
        for j in range(2, u.shape[1] - 2):
            near = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]
            far = u[i - 2, j] + u[i + 2, j] + u[i, j - 2] + u[i, j + 2]
            out[i, j] = u[i, j] + weight * (16 * near - far - 60 * u[i, j])
            most = max(most, abs(out[i, j]))
    return most


def four_sweeps(u, weight):
    a, b = u.copy(), u.copy()
    sizes = relax(u, a, weight), relax(a, b, 2 * weight), relax(b, a, -weight), relax(a, b, weight)
    return sizes, b


@pytest.mark.parametrize("target", ["none", "openmp"])
def test_copies_become_calls(target):
    assert calls(four_sweeps, U, 0.01, target=target) == 4


def test_the_calls_give_the_same_values():
    agree(four_sweeps, U, 0.01, then=[(U[:3], 0.5), (U[:, :7].copy(), 0.5)])


def test_a_copy_whose_arrays_overlap_keeps_its_own_code():
    def f(u, weight):
        a, b = u.copy(), u.copy()
        return relax(u, a, weight), relax(a, a, weight), relax(a, b, weight), b

    agree(f, U, 0.01)
    assert calls(f, U, 0.01) == 2


def test_an_error_names_the_call_that_raised_it():
    def gather(x, at, out):
        for i in range(len(out)):
            out[i] = np.sqrt(x[at[i]] + 1) * x[at[i] // 2] - x[at[i] // 3] / (x[i] + 2) + x[at[i] // 4] ** 2

    def f(x, good, bad, out):
        gather(x, good, out)
        gather(x, bad, out)

    with pytest.raises(IndexError) as raised:
        native(f)(U[0], np.arange(9), np.arange(9) + 45, np.zeros(9))
    assert "gather(x, bad, out)" in [str(each.statement).strip() for each in raised.traceback]
