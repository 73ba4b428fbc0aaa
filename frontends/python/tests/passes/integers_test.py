"""Integers in vectors: division by what a loop does not change, narrow sums, and conversions."""

import itertools
import re

import numpy as np
import pytest

from docc_testing import agree, fires, optimized, rng

INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]


def extremes(dtype, count=300):
    """The ends of the range, the numbers near each power of two, and random ones."""
    limits = np.iinfo(dtype)
    near = {sign * (2**k + d) for k in range(65) for d in (-1, 0, 1) for sign in (1, -1)}
    chosen = np.array([n for n in sorted(near) if limits.min <= n <= limits.max], dtype)
    return np.concatenate([chosen, rng().integers(limits.min, limits.max, count, dtype, endpoint=True)])


def divided(x, d):
    return x // d, x % d


@pytest.mark.parametrize("dtype", INTEGERS)
def test_division_by_a_variable(dtype):
    x = np.arange(256).astype(dtype) if dtype().itemsize == 1 else extremes(dtype)
    divisors = x if dtype().itemsize == 1 else extremes(dtype, 20)
    assert fires("divisors", divided, x, dtype(7), then=[(x, d) for d in divisors])
    assert "vector" in optimized(lambda x, d: x // d, x, dtype(7))


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.uint64])
def test_division_by_constants(dtype):
    assert fires("divisors", lambda x: (x // 3, x % 100, x // 8), extremes(dtype))


def test_division_of_counters_and_by_data_stays():
    x = np.arange(1, 100)
    assert not fires("divisors", lambda x: x[::-1] // x, x)

    def wrapped(x, n):
        for i in range(len(x)):
            x[i % n] += 1

    assert not fires("divisors", wrapped, x, 7)


@pytest.mark.parametrize(
    ("dtype", "value"), [(bool, 1), (np.uint8, 255), (np.int8, -128), (np.uint16, 65535)]
)
def test_narrow_sums_do_not_overflow(dtype, value):
    x = np.full(70001, value, dtype)
    assert fires("narrow-sums", lambda x: (x.sum(), np.count_nonzero(x)), x, then=[(x[:0],), (x[:16384],)])


def test_a_sum_beside_wide_values_is_not_narrowed():
    assert not fires("narrow-sums", lambda x: (x > 0.5).sum(), rng().random(100))


def converted(x):
    return (
        *(x.astype(np.int8), x.astype(np.uint16), x.astype(np.int32), x.astype(np.int64)),
        *(x.astype(np.float32), x.astype(np.float64), x.astype(bool)),
    )


@pytest.mark.parametrize("dtype", INTEGERS)
def test_conversions_and_extrema(dtype):
    x = extremes(dtype)
    agree(converted, x, exact=True)
    agree(lambda x, y: (x.min(), x.max(), np.minimum(x, y), np.maximum(x, y), x < y), x, x[::-1].copy())


@pytest.mark.parametrize(
    ("source", "target"), list(itertools.permutations([np.int8, np.int16, np.int32, np.int64], 2))
)
def test_each_change_of_size_alone(source, target):
    agree(lambda x: x.astype(target), extremes(source))


def test_halves_round_as_numpys():
    every = np.arange(2**16, dtype=np.uint16).view(np.float16)
    agree(lambda x: x.astype(np.float32), every, exact=True)
    with np.errstate(all="ignore"):
        wide = every.astype(np.float32)
        between = np.concatenate([(wide[1:] + wide[:-1]) / 2, wide * np.float32(1.0001)])
    agree(lambda x: x.astype(np.float16), between, exact=True)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.uint32, np.int64])
def test_shifts_and_powers_by_data(dtype):
    x = extremes(dtype)
    counts = rng().integers(0, 70, len(x)).astype(dtype)
    agree(lambda x, n: (x << n, x >> n, x << -n, x >> n[3], x**n), x, counts)


@pytest.mark.parametrize("dtype", INTEGERS[:6])
def test_narrow_integers_are_divided_by_data_in_vectors(dtype):
    values = np.arange(256).astype(dtype) if dtype().itemsize == 1 else extremes(dtype, 100)
    x, d = (each.ravel() for each in np.meshgrid(values, values))
    agree(lambda x, d: (x // d, x % d, np.fmod(x, d), np.gcd(x, d), x // d * 0.5), x, d, exact=True)
    assert "vector" in optimized(divided, x, d)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16])
def test_narrow_shifts_by_counts_that_are_known_to_fit(dtype):
    x = extremes(dtype)
    agree(lambda x, y: (x << (y & 7), x >> (y & 3), (x > 0) << (y > 0)), x, x[::-1].copy(), exact=True)


def test_a_narrow_counter_fills_the_vector():
    def counted(n):
        return np.arange(n).astype(np.uint8), (np.arange(n) - 300).astype(np.int8)

    agree(counted, 1000, then=[(3,), (70,)], exact=True)
    (lanes,) = re.findall(r"vector\((\d+)", optimized(lambda n: np.arange(n).astype(np.uint8), 1000))
    assert int(lanes) >= 16


def test_a_quotient_can_be_a_divisor():
    agree(lambda x, y: x // (y // 3 + 1), np.arange(1000, 1100), np.arange(100), exact=True)
