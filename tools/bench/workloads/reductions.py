"""Reductions: over a whole array, along an axis, and for every pair of rows."""

import math

import numpy as np

from tools.bench.workloads.cost import Cost
from tools.bench.workloads.peers import Tensor, jnp, prange
from tools.bench.workloads.workload import Arguments, Array, Workload, by_size


def fit_errors(model: Array, data: Array) -> tuple[float, float]:
    """The root-mean-square and the largest difference between two fields."""
    residual = model - data
    return np.sqrt(np.mean(residual**2)), np.max(np.abs(residual))


def fit_errors_numba(model: Array, data: Array) -> tuple[float, float]:
    squares = 0.0
    largest = 0.0
    for i in prange(model.shape[0]):
        residual = model[i] - data[i]
        squares += residual * residual
        largest = max(largest, abs(residual))
    return math.sqrt(squares / model.shape[0]), largest


def fit_errors_jax(model: Tensor, data: Tensor) -> Tensor:
    residual = model - data
    return jnp.sqrt(jnp.mean(residual**2)), jnp.max(jnp.abs(residual))


def fit_errors_inputs(rng: np.random.Generator, n: int) -> Arguments:
    return rng.standard_normal(n), rng.standard_normal(n)


def fit_errors_cost(model: Array, data: Array) -> Cost:
    return Cost(4 * model.size, 2 * model.nbytes)


def standardize(samples: Array) -> Array:
    """Give each column zero mean and unit variance."""
    centered = samples - np.mean(samples, axis=0)
    scores: Array = centered / np.sqrt(np.mean(centered**2, axis=0))
    return scores


def standardize_numba(samples: Array) -> Array:
    """Each block of rows has column sums of its own, so the blocks run in parallel."""
    rows, columns = samples.shape
    blocks = 64
    sums = np.zeros((blocks, columns))
    for block in prange(blocks):
        for i in range(block * rows // blocks, (block + 1) * rows // blocks):
            row = samples[i]
            for j in range(columns):
                sums[block, j] += row[j]
    mean = np.sum(sums, axis=0) / rows
    squares = np.zeros((blocks, columns))
    for block in prange(blocks):
        for i in range(block * rows // blocks, (block + 1) * rows // blocks):
            row = samples[i]
            for j in range(columns):
                squares[block, j] += (row[j] - mean[j]) ** 2
    spread = np.sqrt(np.sum(squares, axis=0) / rows)
    scores = np.empty_like(samples)
    for i in prange(rows):
        for j in range(columns):
            scores[i, j] = (samples[i, j] - mean[j]) / spread[j]
    return scores


def standardize_jax(samples: Tensor) -> Tensor:
    centered = samples - jnp.mean(samples, axis=0)
    return centered / jnp.sqrt(jnp.mean(centered**2, axis=0))


def standardize_inputs(rng: np.random.Generator, rows: int, columns: int) -> Arguments:
    return (rng.normal(3.0, 2.0, (rows, columns)),)


def standardize_cost(samples: Array) -> Cost:
    return Cost(5 * samples.size, 2 * samples.nbytes)


def pairwise_distances(p: Array, q: Array) -> Array:
    """The Euclidean distance from each point of one set to each point of another."""
    distance = np.empty((p.shape[0], q.shape[0]))
    for i in range(p.shape[0]):
        for j in range(q.shape[0]):
            squares = 0.0
            for k in range(p.shape[1]):
                squares += (p[i, k] - q[j, k]) ** 2
            distance[i, j] = math.sqrt(squares)
    return distance


def pairwise_distances_vectorized(p: Array, q: Array) -> Array:
    distance: Array = np.sqrt(np.sum((p[:, None, :] - q[None, :, :]) ** 2, axis=2))
    return distance


def pairwise_distances_numba(p: Array, q: Array) -> Array:
    distance = np.empty((p.shape[0], q.shape[0]))
    for i in prange(p.shape[0]):
        for j in range(q.shape[0]):
            squares = 0.0
            for k in range(p.shape[1]):
                squares += (p[i, k] - q[j, k]) ** 2
            distance[i, j] = math.sqrt(squares)
    return distance


def pairwise_distances_jax(p: Tensor, q: Tensor) -> Tensor:
    return jnp.sqrt(jnp.sum((p[:, None, :] - q[None, :, :]) ** 2, axis=2))


def pairwise_distances_inputs(rng: np.random.Generator, m: int, n: int, dimensions: int) -> Arguments:
    return rng.random((m, dimensions)), rng.random((n, dimensions))


def pairwise_distances_cost(p: Array, q: Array) -> Cost:
    pairs = len(p) * len(q)
    return Cost(3 * pairs * p.shape[1], p.nbytes + q.nbytes + 8 * pairs)


WORKLOADS = (
    Workload(
        fit_errors,
        fit_errors_numba,
        fit_errors_jax,
        fit_errors_inputs,
        fit_errors_cost,
        by_size((203,), (25_000,), (5_000_000,), (25_000_000,)),
    ),
    Workload(
        standardize,
        standardize_numba,
        standardize_jax,
        standardize_inputs,
        standardize_cost,
        by_size((13, 21), (300, 64), (8000, 600), (25_000, 1000)),
    ),
    Workload(
        pairwise_distances,
        pairwise_distances_numba,
        pairwise_distances_jax,
        pairwise_distances_inputs,
        pairwise_distances_cost,
        by_size((9, 13, 19), (50, 60, 32), (600, 800, 32), (2300, 2500, 16)),
        vectorized=pairwise_distances_vectorized,
    ),
)
