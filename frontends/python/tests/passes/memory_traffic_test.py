"""Loads that neighbours share, and stores that go past the caches."""

import pathlib
import re

import numpy as np
import pytest

from docc.python import native
from docc_testing import agree, fires, optimized, rng

A, B = rng().random((2, 131, 77))


def blend(a, b):
    return a * 2 + b


def fill_inside(a, b):
    for i in range(1, a.shape[0] - 1):
        for j in range(1, a.shape[1]):
            b[i, j] = a[i, j - 1] - a[i, j]


@pytest.mark.parametrize("function", [blend, fill_inside])
def test_an_array_that_is_only_filled_is_streamed(function):
    assert fires("streams", function, A, B, then=[(A[:3], B[:3]), (A[1:], B[1:])], exact=True)


def update(a, b):
    b += a


def fill_again(a, b):
    for step in range(len(a)):
        b[:] = a[step]


def fill_a_corner(a, b):
    b[:2, :2] = a[0, 0]


@pytest.mark.parametrize("function", [update, fill_again, fill_a_corner])
def test_an_array_that_should_stay_in_the_cache_is_not_streamed(function):
    assert not fires("streams", function, A, B)


def cross(a, b):
    b[1:-1, 1:-1] = a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] - a[1:-1, 1:-1]


def slope(a, b):
    for i in range(1, a.shape[0]):
        for j in range(a.shape[1] - 1):
            b[i, j] = a[i, j] - a[i - 1, j] * a[i, j + 1]


@pytest.mark.parametrize("function", [cross, slope])
def test_the_rows_of_a_stencil_go_in_pairs(function):
    assert fires("jam", function, A, B, then=[(A[:4], B[:4]), (A[:2], B[:2])])


def test_rows_that_share_little_go_alone():
    def star(a, b):
        for i, j, k in np.ndindex(a.shape[0] - 2, a.shape[1] - 2, a.shape[2] - 2):
            ends = a[i, j + 1, k + 1] + a[i + 2, j + 1, k + 1] + a[i + 1, j, k + 1] + a[i + 1, j + 2, k + 1]
            b[i, j, k] = ends + a[i + 1, j + 1, k] + a[i + 1, j + 1, k + 2] - 6 * a[i + 1, j + 1, k + 1]

    assert not fires("jam", star, *rng().random((2, 5, 9, 20)))


def test_a_row_that_needs_the_last_one_goes_alone():
    def downwards(a):
        for i in range(2, a.shape[0]):
            for j in range(a.shape[1] - 1):
                a[i, j] = (a[i - 1, j + 1] + a[i - 2, j + 1]) / 2

    assert not fires("jam", downwards, A)


def scaled_rows(a, b, sizes):
    for n in sizes:
        a[:, :9] += b[:, :n] * 0.5


def scaled_line(a, b, sizes):
    for k in range(len(sizes)):
        a[k, :9] = np.maximum(a[k, :9], b[k, : sizes[k]])


@pytest.mark.parametrize("function", [scaled_rows, scaled_line])
def test_an_operand_that_may_be_broadcast_is_still_read_in_vectors(function):
    sizes = np.array([9, 1, 9])
    assert fires("version", function, A, B, sizes)
    assert " vector(" in optimized(function, A, B, sizes)
    agree(function, A, B, sizes - 1, raises=ValueError)


def limited_flux(a, b):
    curve = 4 * a[1:-1, 1:-1] - (a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2])
    step = curve[1:] - curve[:-1]
    flux = np.where(step * a[2:-1, 1:-1] > 0, 0, step)
    b[2:-2, 1:-1] = flux[1:] - flux[:-1]


def repeated_smoothing(a, b):
    once = a[2:] + 2 * a[1:-1] + a[:-2]
    twice = once[2:] + 2 * once[1:-1] + once[:-2]
    b[3:-3] = twice[2:] + 2 * twice[1:-1] + twice[:-2]


@pytest.mark.parametrize("function", [limited_flux, repeated_smoothing])
def test_stages_whose_neighbours_share_work_need_no_temporary(function):
    assert fires("producers", function, A, B)
    assert not re.search(r"alloc \w+: f64\[.+\]", optimized(function, A, B))


def test_a_stage_whose_input_is_overwritten_keeps_its_temporary():
    agree(limited_flux, A, A)
    assert re.search(r"alloc \w+: f64\[.+\]", optimized(limited_flux, A, A))


def test_an_array_that_a_loop_chooses_is_not_streamed():
    def deal(x, a, b):
        for i in range(len(x)):
            (a if x[i] > 0.5 else b)[i] = x[i]

    agree(deal, rng().random(301), np.zeros(301), np.zeros(400))


def test_large_zeros_take_no_memory_until_they_are_written():
    @native(target="openmp")
    def canvas(n, rows, value):
        a = np.zeros((n, n))
        a[:rows] = value
        return a

    def resident_pages():
        return int(pathlib.Path("/proc/self/statm").read_text().split()[1])

    canvas(9, 1, 1.0)
    before = resident_pages()
    untouched = canvas(4001, 1, 1.0)
    assert (resident_pages() - before) * 4096 < untouched.nbytes / 4
    del untouched
    for rows in (900, 2, 4001, 3):  # Each call gets the block that the last one has written.
        assert canvas(4001, rows, 2.0).sum() == 2 * 4001 * rows
    # Zeros that the function leaves alone give up the pages of that block.
    zeros = native(lambda n: np.zeros((n, n)))
    zeros(9)
    canvas(4001, 4001, 2.0)
    before = resident_pages()
    untouched = zeros(4001)
    assert (before - resident_pages()) * 4096 > untouched.nbytes / 2 and not untouched.any()
