"""Only a real reduction is regrouped. Code that relies on its order of operations keeps it."""

import numpy as np
import pytest

from docc_testing import agree, optimized, rng

SPIKE = np.array([1e16] + [1.0] * 1000)


def compensated_in_two_variables(x):
    s = c = 0.0
    for v in x:
        y = v + c
        c = s
        s = s + y
        c = (c - s) + y
    return s - 1e16


def compensated_in_an_array(x):
    s, c = np.zeros(2), np.zeros(2)
    for r in range(2):
        for i in range(len(x)):
            y = x[i] + c[r]
            c[r] = s[r]
            s[r] += y
            c[r] = (c[r] - s[r]) + y
    return s - 1e16


def rounded_at_each_step(x):
    s, big = np.zeros(1), 1.5 * 2.0**52
    for i in range(1, len(x)):
        s[0] += x[i] * 0.75
        s[0] = (big + s[0]) - big
    return s


def sliding_window(x):
    s, out = x[0], np.zeros(len(x))
    for i in range(1, len(x)):
        s = s - x[i - 1] + x[i]
        out[i] = s
    return out


@pytest.mark.parametrize(
    "function", [compensated_in_two_variables, compensated_in_an_array, rounded_at_each_step, sliding_window]
)
def test_partial_results_that_are_read_keep_their_rounding(function):
    agree(function, SPIKE, exact=True)


def test_a_total_of_several_terms_is_still_a_reduction():
    def total(x, y):
        s = 0.0
        for i in range(len(x)):
            s = s + x[i] - y[i]
        return s

    assert " vector(" in optimized(total, SPIKE, SPIKE.copy())


@pytest.mark.parametrize("triangular", [0, 1])
def test_the_scales_of_two_operands_in_a_loop_stay_apart(triangular):
    def gram(a, scale):
        c = np.zeros((len(a), len(a)), np.float32)
        for i in range(len(a)):
            for j in range(i + 1 if triangular else len(a)):
                for k in range(a.shape[1]):
                    c[i, j] += (scale * a[i, k]) * (scale * a[j, k])
        return c

    agree(gram, rng().random((30, 20), np.float32) * 1e-20, np.float32(1e20))


def test_vectors_convert_every_half_and_round_at_every_boundary():
    def there_and_back(halves, singles):
        return halves.astype(np.float32), singles.astype(np.float16), np.where(halves > 1, halves, -halves)

    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        middles = ((halves[:-1].astype(np.float64) + halves[1:]) / 2).astype(np.float32)
        near = [np.nextafter(middles, np.float32(end)) for end in (-np.inf, np.inf)]
    singles = np.concatenate([middles, *near, np.float32([65519.996, 65520, -1e30, 1e-30])])
    assert "vector" in optimized(there_and_back, halves, singles)
    agree(there_and_back, halves, singles, exact=True)
