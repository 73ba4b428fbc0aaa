"""Recurrences and dynamic programming: each step needs the one before it."""

import numpy as np

from tools.bench.workloads.cost import Cost
from tools.bench.workloads.peers import Tensor, jnp, lax, prange
from tools.bench.workloads.workload import Arguments, Array, Integers, Workload, by_size


def edit_distances(a: Integers, b: Integers) -> Integers:
    """The Levenshtein distance between every two prefixes: the table that an alignment is read from."""
    table = np.empty((len(a) + 1, len(b) + 1), dtype=np.int32)
    for j in range(len(b) + 1):
        table[0, j] = j
    for i in range(1, len(a) + 1):
        table[i, 0] = i
        for j in range(1, len(b) + 1):
            change = 0 if a[i - 1] == b[j - 1] else 1
            table[i, j] = min(table[i - 1, j] + 1, table[i, j - 1] + 1, table[i - 1, j - 1] + change)
    return table


def edit_distances_vectorized(a: Integers, b: Integers) -> Integers:
    """A row at a time. Less the column's index, the chain of insertions is a running minimum."""
    table = np.empty((len(a) + 1, len(b) + 1), dtype=np.int32)
    table[0] = offsets = np.arange(len(b) + 1, dtype=np.int32)
    for i in range(1, len(a) + 1):
        table[i, 0] = i
        table[i, 1:] = np.minimum(table[i - 1, 1:] + 1, table[i - 1, :-1] + (b != a[i - 1]))
        table[i] = np.minimum.accumulate(table[i] - offsets) + offsets
    return table


def edit_distances_numba(a: Integers, b: Integers) -> Integers:
    table = np.empty((len(a) + 1, len(b) + 1), dtype=np.int32)
    for j in range(len(b) + 1):
        table[0, j] = j
    for i in range(len(a)):
        table[i + 1, 0] = left = i + 1
        letter = a[i]
        for j in range(len(b)):
            change = 0 if letter == b[j] else 1
            left = min(table[i, j + 1] + 1, table[i, j] + change, left + 1)
            table[i + 1, j + 1] = left
    return table


def edit_distances_jax(a: Tensor, b: Tensor) -> Tensor:
    def cell(left: Tensor, best: Tensor) -> Tensor:
        value = jnp.minimum(left + 1, best)
        return value, value

    def row(above: Tensor, letter: Tensor) -> Tensor:
        edge = above[0] + 1
        cells = lax.scan(cell, edge, jnp.minimum(above[1:] + 1, above[:-1] + (b != letter)))[1]
        values = jnp.concatenate([edge[None], cells])
        return values, values

    first = jnp.arange(len(b) + 1, dtype=jnp.int32)
    return jnp.concatenate([first[None], lax.scan(row, first, a)[1]])


def edit_distances_inputs(rng: np.random.Generator, m: int, n: int) -> Arguments:
    return rng.integers(0, 4, m, np.uint8), rng.integers(0, 4, n, np.uint8)


def edit_distances_cost(a: Integers, b: Integers) -> Cost:
    return Cost(0, a.nbytes + b.nbytes + 4 * (len(a) + 1) * (len(b) + 1))


def tridiagonal(below: Array, diagonal: Array, above: Array, rhs: Array) -> Array:
    """Solve one tridiagonal system for each column, with the Thomas algorithm."""
    levels = rhs.shape[0]
    ratio = np.empty_like(rhs)
    x = np.empty_like(rhs)
    ratio[0] = above[0] / diagonal[0]
    x[0] = rhs[0] / diagonal[0]
    for k in range(1, levels):
        pivot = diagonal[k] - below[k] * ratio[k - 1]
        ratio[k] = above[k] / pivot
        x[k] = (rhs[k] - below[k] * x[k - 1]) / pivot
    for k in range(levels - 2, -1, -1):
        x[k] -= ratio[k] * x[k + 1]
    return x


def tridiagonal_numba(below: Array, diagonal: Array, above: Array, rhs: Array) -> Array:
    """Blocks of columns run in parallel, and the loops across a block vectorize."""
    levels, columns = rhs.shape
    x = np.empty_like(rhs)
    width = 512
    for block in prange((columns + width - 1) // width):
        start = block * width
        stop = min(start + width, columns)
        ratio = np.empty((levels, stop - start))
        for j in range(start, stop):
            ratio[0, j - start] = above[0, j] / diagonal[0, j]
            x[0, j] = rhs[0, j] / diagonal[0, j]
        for k in range(1, levels):
            a, b, c = below[k, start:stop], diagonal[k, start:stop], above[k, start:stop]
            d, previous, current = rhs[k, start:stop], x[k - 1, start:stop], x[k, start:stop]
            for j in range(stop - start):
                pivot = b[j] - a[j] * ratio[k - 1, j]
                ratio[k, j] = c[j] / pivot
                current[j] = (d[j] - a[j] * previous[j]) / pivot
        for k in range(levels - 2, -1, -1):
            current, following = x[k, start:stop], x[k + 1, start:stop]
            for j in range(stop - start):
                current[j] -= ratio[k, j] * following[j]
    return x


def tridiagonal_jax(below: Tensor, diagonal: Tensor, above: Tensor, rhs: Tensor) -> Tensor:
    def eliminate(previous: Tensor, level: Tensor) -> Tensor:
        (ratio, x), (a, b, c, d) = previous, level
        pivot = b - a * ratio
        current = c / pivot, (d - a * x) / pivot
        return current, current

    def substitute(following: Tensor, level: Tensor) -> Tensor:
        ratio, x = level
        x = x - ratio * following
        return x, x

    zeros = jnp.zeros_like(rhs[0])
    eliminated = lax.scan(eliminate, (zeros, zeros), (below, diagonal, above, rhs))[1]
    return lax.scan(substitute, zeros, eliminated, reverse=True)[1]


def tridiagonal_inputs(rng: np.random.Generator, levels: int, columns: int) -> Arguments:
    shape = (levels, columns)
    return -rng.random(shape), 2.5 + rng.random(shape), -rng.random(shape), rng.standard_normal(shape)


def tridiagonal_cost(below: Array, diagonal: Array, above: Array, rhs: Array) -> Cost:
    return Cost(8 * rhs.size, 5 * rhs.nbytes)


def biquad(signal: Array, b: Array, a: Array) -> Array:
    """Run each channel through a second-order recursive filter, in transposed direct form II."""
    channels, samples = signal.shape
    filtered = np.empty_like(signal)
    for channel in range(channels):
        first = 0.0
        second = 0.0
        for t in range(samples):
            x = signal[channel, t]
            y = b[0] * x + first
            first = b[1] * x - a[1] * y + second
            second = b[2] * x - a[2] * y
            filtered[channel, t] = y
    return filtered


def biquad_vectorized(signal: Array, b: Array, a: Array) -> Array:
    filtered = np.empty_like(signal)
    first = second = np.zeros(len(signal))
    for t, x in enumerate(signal.T):
        filtered[:, t] = y = b[0] * x + first
        first = b[1] * x - a[1] * y + second
        second = b[2] * x - a[2] * y
    return filtered


def biquad_numba(signal: Array, b: Array, a: Array) -> Array:
    channels, samples = signal.shape
    filtered = np.empty_like(signal)
    b0, b1, b2, a1, a2 = b[0], b[1], b[2], a[1], a[2]
    for channel in prange(channels):
        first = 0.0
        second = 0.0
        for t in range(samples):
            x = signal[channel, t]
            y = b0 * x + first
            first = b1 * x + second - a1 * y
            second = b2 * x - a2 * y
            filtered[channel, t] = y
    return filtered


def biquad_jax(signal: Tensor, b: Tensor, a: Tensor) -> Tensor:
    def step(state: Tensor, x: Tensor) -> Tensor:
        first, second = state
        y = b[0] * x + first
        return (b[1] * x - a[1] * y + second, b[2] * x - a[2] * y), y

    zeros = jnp.zeros(len(signal))
    return lax.scan(step, (zeros, zeros), signal.T)[1].T


def biquad_inputs(rng: np.random.Generator, channels: int, samples: int) -> Arguments:
    """A Butterworth low-pass at a tenth of the sampling rate."""
    return (
        rng.standard_normal((channels, samples)),
        np.array([0.0675, 0.1349, 0.0675]),
        np.array([1.0, -1.143, 0.4128]),
    )


def biquad_cost(signal: Array, b: Array, a: Array) -> Cost:
    return Cost(9 * signal.size, 2 * signal.nbytes)


WORKLOADS = (
    Workload(
        edit_distances,
        edit_distances_numba,
        edit_distances_jax,
        edit_distances_inputs,
        edit_distances_cost,
        by_size((13, 21), (150, 170), (2000, 2500), (5000, 6000)),
        vectorized=edit_distances_vectorized,
    ),
    Workload(
        tridiagonal,
        tridiagonal_numba,
        tridiagonal_jax,
        tridiagonal_inputs,
        tridiagonal_cost,
        by_size((7, 21), (30, 300), (60, 20_000), (80, 100_000)),
    ),
    Workload(
        biquad,
        biquad_numba,
        biquad_jax,
        biquad_inputs,
        biquad_cost,
        by_size((5, 37), (16, 600), (256, 5000), (500, 30_000)),
        vectorized=biquad_vectorized,
    ),
)
