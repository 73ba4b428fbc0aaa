"""The programs, as one would write them for CPython."""

from __future__ import annotations

import heapq
import math
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


@dataclass
class Planet:
    x: float
    y: float
    vx: float
    vy: float
    mass: float


def orbits(planets: list[Planet], dt: float, steps: int) -> None:
    """The caller's objects, changed in place."""
    for _ in range(steps):
        for k, a in enumerate(planets):
            for b in planets[k + 1 :]:
                dx, dy = a.x - b.x, a.y - b.y
                squared = dx * dx + dy * dy + 0.01
                pull = dt / (squared * math.sqrt(squared))
                a.vx -= dx * b.mass * pull
                a.vy -= dy * b.mass * pull
                b.vx += dx * a.mass * pull
                b.vy += dy * a.mass * pull
        for a in planets:
            a.x += dt * a.vx
            a.y += dt * a.vy


class Node:
    def __init__(self, key: float) -> None:
        self.key = key
        self.left: Node | None = None
        self.right: Node | None = None


def height(node: Node | None) -> int:
    return 0 if node is None else 1 + max(height(node.left), height(node.right))


def search_tree(keys: Array) -> int:
    """Nodes that refer to nodes."""
    root = Node(keys[0])
    for key in keys[1:]:
        node = root
        while (below := node.left if key < node.key else node.right) is not None:
            node = below
        if key < node.key:
            node.left = Node(key)
        else:
            node.right = Node(key)
    return height(root)


def cheapest_path(cost: Array) -> float:
    """A heap of tuples, and a dict with pairs as keys."""
    n = len(cost)
    best, frontier = {(0, 0): 0.0}, [(0.0, 0, 0)]
    while frontier:
        so_far, i, j = heapq.heappop(frontier)
        if so_far > best[i, j]:
            continue
        for a, b in ((i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1)):
            if 0 <= a < n and 0 <= b < n:
                total = so_far + float(cost[a, b])
                if (a, b) not in best or total < best[a, b]:
                    best[a, b] = total
                    heapq.heappush(frontier, (total, a, b))
    return best[n - 1, n - 1]


def commonest_word(dna: str, length: int) -> tuple[str, int]:
    """Slices of a string as keys."""
    counts = Counter(dna[k : k + length] for k in range(len(dna) - length + 1))
    return counts.most_common(1)[0]


def common_subsequence(a: list[int], b: list[int]) -> int:
    """A table as a list of lists."""
    table = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
    for i in range(len(a)):
        for j in range(len(b)):
            table[i + 1][j + 1] = table[i][j] + 1 if a[i] == b[j] else max(table[i][j + 1], table[i + 1][j])
    return table[-1][-1]


def queens(n: int, columns: list[int]) -> int:
    """Backtracking."""
    row, found = len(columns), 0
    if row == n:
        return 1
    for column in range(n):
        for k in range(row):
            if columns[k] == column or abs(columns[k] - column) == row - k:
                break
        else:
            columns.append(column)
            found += queens(n, columns)
            columns.pop()
    return found


def count_queens(n: int) -> int:
    return queens(n, [])


def prime_factors(limit: int) -> int:
    """Many short lists."""
    factors: list[list[int]] = [[] for _ in range(limit)]
    for p in range(2, limit):
        if not factors[p]:
            for multiple in range(p, limit, p):
                factors[multiple].append(p)
    return sum(each[-1] for each in factors if len(each) == 3)


def window_maxima(x: Array, width: int) -> Array:
    """A deque."""
    waiting: deque[int] = deque()
    found = []
    for k in range(len(x)):
        while waiting and x[waiting[-1]] <= x[k]:
            waiting.pop()
        waiting.append(k)
        if waiting[0] <= k - width:
            waiting.popleft()
        found.append(x[waiting[0]])
    return np.array(found)


def hailstones(n: int) -> Iterator[int]:
    while n != 1:
        yield n
        n = 3 * n + 1 if n % 2 else n // 2


def highest_hailstone(limit: int) -> int:
    """A generator."""
    highest = 0
    for start in range(2, limit):
        for n in hailstones(start):
            highest = max(highest, n)
    return highest


def growth_rates(counts: Array) -> tuple[float, int]:
    """Exceptions for a tenth of the items."""
    total, skipped = 0.0, 0
    for k in range(1, len(counts)):
        try:
            total += int(counts[k]) / int(counts[k - 1])
        except ZeroDivisionError:
            skipped += 1
    return total, skipped


PROGRAMS: dict[Callable[..., Any], Callable[[np.random.Generator], tuple[Any, ...]]] = {
    orbits: lambda rng: ([Planet(*row) for row in rng.random((30, 5)).tolist()], 0.001, 1000),
    search_tree: lambda rng: (rng.random(50_000),),
    cheapest_path: lambda rng: (rng.random((200, 200)),),
    commonest_word: lambda rng: ("".join(rng.choice(list("ACGT"), 500_000)), 6),
    common_subsequence: lambda rng: (rng.integers(0, 4, 800).tolist(), rng.integers(0, 4, 800).tolist()),
    count_queens: lambda _: (9,),
    prime_factors: lambda _: (200_000,),
    window_maxima: lambda rng: (rng.random(300_000), 50),
    highest_hailstone: lambda _: (10_000,),
    growth_rates: lambda rng: (rng.integers(0, 10, 500_000),),
}
