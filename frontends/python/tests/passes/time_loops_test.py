"""Time loops that make arrays in each step, and rebind their variables to them."""

import numpy as np
import pytest

from docc_testing import agree, fires, rng


def upwind(u, steps):
    for _ in range(steps):
        f = np.sin(u)
        w = u.copy()
        w[1:] -= f[1:] - f[:-1]
        u = w
    return u


def slope(u):
    f = np.sin(u)
    k = np.zeros_like(u)
    k[1:-1] = f[2:] - f[:-2]
    return k


def midpoint(u, steps):
    for _ in range(steps):
        u = u + 0.1 * slope(u + 0.05 * slope(u))
    return u


def runge_kutta(u, steps):
    for _ in range(steps):
        k1 = slope(u)
        k2 = slope(u + 0.05 * k1)
        k3 = slope(u + 0.05 * k2)
        u = u + 0.1 / 6 * (k1 + 2 * k2 + 2 * k3 + slope(u + 0.1 * k3))
    return u


def restarted(u, steps):
    for _ in range(steps):
        u = upwind(u, steps) * 0.5
    return u


def test_a_step_with_a_temporary_is_tiled():
    assert fires("time-tiles", upwind, np.linspace(0, 1, 50), 3, then=[(rng().random(300), 8)])


@pytest.mark.parametrize("function", [midpoint, runge_kutta, restarted])
def test_steps_of_several_stages(function):
    agree(function, rng().random(90), 5, then=[(rng().random(7), 1), (rng().random(40), 0)])
