"""Work that a loop would repeat for nothing is moved in front of it, or made cheaper there."""

import numpy as np
import pytest

from docc_testing import agree, fires, rng

A = rng().random((23, 37))
POINTS = rng().random((41, 3))


def same_weights(a, b, steps):
    for _ in range(steps):
        weights = np.exp(-np.cumsum(b, axis=1))
        a *= weights


def same_subscripts(a, b, steps):
    order = (b[0] * len(a[0])).astype(np.int64)
    line = a[0].copy()
    for _ in range(steps):
        line = line[order] + b.max()
    return line


@pytest.mark.parametrize("function", [same_weights, same_subscripts])
def test_inner_loops_that_repeat_themselves_run_once(function):
    assert fires("hoist-loops", function, A, A + 0, 3, then=[(A, A + 0, 0)])


def weights_are_used_up(a, b, steps):
    for _ in range(steps):
        weights = np.cumsum(b, axis=1)
        weights[0, 0] += a[0, 0]
        a += weights


def source_changes(a, b, steps):
    for _ in range(steps):
        a *= np.cumsum(b, axis=1)
        b[0, 0] += 1


def test_inner_loops_stay_where_something_changes():
    assert not fires("hoist-loops", weights_are_used_up, A, A + 0, 3)
    assert not fires("hoist-loops", source_changes, A, A + 0, 3)
    assert not fires("hoist-loops", same_weights, A, A, 3)


def energy(p):
    dx, dy = p[:, 0, None] - p[:, 0], p[:, 1, None] - p[:, 1]
    return np.sum(np.sqrt(dx * dx + dy * dy))


def equal_and_opposite(p):
    force = np.zeros(len(p))
    for i in range(len(p)):
        for j in range(i + 1, len(p)):
            pull = np.sqrt(p[j, 0] + p[i, 1]) * p[j, 2]
            force[i] += pull
            force[j] -= pull
    return force


@pytest.mark.parametrize("function", [energy, equal_and_opposite])
def test_coordinates_that_every_point_reads_are_packed(function):
    assert fires("pack", function, POINTS, then=[(POINTS[:2],), (POINTS[:0],)])


def points_move(p):
    for i in range(len(p)):
        total = 0.0
        for j in range(i):
            total += np.sqrt(p[j, 0] + p[i, 1])
        p[i, 0] = total


def test_coordinates_that_change_are_not_packed():
    assert not fires("pack", points_move, POINTS)


def backward_slices(u, b):
    x = np.zeros_like(b)
    for i in range(len(b) - 1, -1, -1):
        x[i] = (b[i] - u[i, i + 1 :] @ x[i + 1 :]) / u[i, i]
    return x


def backward_loops(u, b):
    for i in reversed(range(len(b))):
        for j in range(i + 1, len(b)):
            b[i] -= u[i, j] * b[j]
        b[i] /= u[i, i]


@pytest.mark.parametrize("function", [backward_slices, backward_loops])
def test_back_substitution_goes_by_blocks(function):
    u = rng().random((70, 70)) + 70 * np.eye(70)
    assert fires("triangles", function, u, u[0].copy())
    agree(function, u[:3, :3].copy(), u[0, :3].copy())
