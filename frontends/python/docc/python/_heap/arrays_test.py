"""Arrays as items and attributes."""

import resource

import numpy as np

from docc.python import native
from docc_testing import natively, rng

X = rng().standard_normal(50)


class Wave:
    def __init__(self, start):
        self.now, self.before, self.damping = start.copy(), start, np.linspace(0.9, 1, len(start))
        self.steps = 0

    def step(self):
        self.now, self.before = self.damping * (2 * self.now - self.before), self.now
        self.steps += 1


def test_a_history():
    def f(u, n):
        history = [u]
        for _ in range(n):
            history.append(history[-1] * 0.5 + history[0][::-1])
        return np.array(history), history

    natively(f, X, 20, then=[(X, 0)])
    assert native(f)(X, 20)[1][0] is X


def test_an_item_is_the_array_that_went_in():
    def f(n):
        u, v, rows = np.zeros(6), np.arange(6.0), []
        for k in range(n):
            if rows:
                rows[-1][1:] += u[:-1]
                u[1:] = rows[0][:-1] + rows[-1][:-1]
            rows.append(u if k % 2 else v)
            u, v = v, u + 1
        return rows, u, v

    natively(f, 12)


def test_none_or_an_array_in_a_tuple_or_a_dict():
    def f(x, n):
        found = {}
        for k in range(n):
            found[k % 7] = (k, x[k:] * 2) if k % 3 else (k, None) if k % 2 else [k]
        return found, [len(each[1]) for each in found.values() if len(each) > 1 and each[1] is not None]

    natively(f, X, 40)


def test_attributes():
    def f(x, n):
        wave = Wave(x)
        for _ in range(n):
            wave.step()
        return wave.now, wave.steps, vars_of(wave)

    def vars_of(wave):
        return wave.before, wave.damping

    natively(f, X, 30)


def test_arrays_that_are_dropped_are_freed():
    @native
    def f(n):
        window = [np.zeros(100_000)]
        for k in range(n):
            window.append(window[0] + k)
            del window[:-3]
        return window[0][0]

    f(20)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert f(2000) > 0
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 100_000
