"""The programs as Numba needs them. It is given arrays and typed lists where it cannot take the originals."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np

from tools.bench.language import programs
from tools.bench.language.programs import Array

F = TypeVar("F", bound=Callable[..., Any])


def njit(function: F) -> F:
    compiled: F = numba.njit(function)
    return compiled


@njit
def _orbits(state: Array, dt: float, steps: int) -> None:
    for _ in range(steps):
        for a in range(len(state)):
            for b in range(a + 1, len(state)):
                dx, dy = state[a, 0] - state[b, 0], state[a, 1] - state[b, 1]
                squared = dx * dx + dy * dy + 0.01
                pull = dt / (squared * math.sqrt(squared))
                state[a, 2] -= dx * state[b, 4] * pull
                state[a, 3] -= dy * state[b, 4] * pull
                state[b, 2] += dx * state[a, 4] * pull
                state[b, 3] += dy * state[a, 4] * pull
        for a in range(len(state)):
            state[a, 0] += dt * state[a, 2]
            state[a, 1] += dt * state[a, 3]


def orbits(planets: list[programs.Planet], dt: float, steps: int) -> None:
    state = np.array([[each.x, each.y, each.vx, each.vy, each.mass] for each in planets])
    _orbits(state, dt, steps)
    for each, row in zip(planets, state.tolist(), strict=True):
        each.x, each.y, each.vx, each.vy, _ = row


@njit
def _height(left: Any, right: Any, node: int) -> int:
    if node < 0:
        return 0
    return 1 + max(_height(left, right, left[node]), _height(left, right, right[node]))


@njit
def search_tree(keys: Array) -> int:
    """The nodes are positions in lists."""
    left, right = [-1], [-1]
    for key in keys[1:]:
        node = 0
        while (below := left[node] if key < keys[node] else right[node]) >= 0:
            node = below
        if key < keys[node]:
            left[node] = len(left)
        else:
            right[node] = len(left)
        left.append(-1)
        right.append(-1)
    return _height(left, right, 0)


@njit
def commonest_word(dna: str, length: int) -> tuple[str, int]:
    counts = {dna[:length]: 0}
    for k in range(len(dna) - length + 1):
        word = dna[k : k + length]
        counts[word] = counts.get(word, 0) + 1
    best, most = "", 0
    for word, count in counts.items():
        if count > most:
            best, most = word, count
    return best, most


_common_subsequence: Callable[..., Any] = njit(programs.common_subsequence)


def common_subsequence(a: list[int], b: list[int]) -> Any:
    return _common_subsequence(np.array(a), np.array(b))


@njit
def _queens(n: int, columns: list[int]) -> int:
    row, found = len(columns), 0
    if row == n:
        return 1
    for column in range(n):
        for k in range(row):
            if columns[k] == column or abs(columns[k] - column) == row - k:
                break
        else:
            columns.append(column)
            found += _queens(n, columns)
            columns.pop()
    return found


@njit
def count_queens(n: int) -> int:
    return _queens(n, [0][:0])


@njit
def prime_factors(limit: int) -> int:
    factors = [[0][:0] for _ in range(limit)]
    for p in range(2, limit):
        if not factors[p]:
            for multiple in range(p, limit, p):
                factors[multiple].append(p)
    total = 0
    for each in factors:
        total += each[-1] if len(each) == 3 else 0
    return total


@njit
def window_maxima(x: Array, width: int) -> Array:
    """The deque is a list, with the position of its first item."""
    waiting, first, found = [0][:0], 0, []
    for k in range(len(x)):
        while len(waiting) > first and x[waiting[-1]] <= x[k]:
            waiting.pop()
        waiting.append(k)
        first += waiting[first] <= k - width
        found.append(x[waiting[first]])
    return np.array(found)


_hailstones = njit(programs.hailstones)


@njit
def highest_hailstone(limit: int) -> int:
    highest = 0
    for start in range(2, limit):
        for n in _hailstones(start):
            highest = max(highest, n)
    return highest


@njit
def growth_rates(counts: Array) -> tuple[float, int]:
    """Numba cannot name the exception, and a test is faster than its `try`."""
    total, skipped = 0.0, 0
    for k in range(1, len(counts)):
        if counts[k - 1] == 0:
            skipped += 1
        else:
            total += counts[k] / counts[k - 1]
    return total, skipped


cheapest_path = njit(programs.cheapest_path)


def version_of(program: Callable[..., Any]) -> Callable[..., Any]:
    found: Callable[..., Any] = globals()[program.__name__]
    return found
