"""Reductions: over a whole array, along an axis, under a condition, and softmax."""

import math

import numpy as np

from tools.bench.workloads.workload import Arguments, Array, Workload, prange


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


def fit_errors_inputs(rng: np.random.Generator, n: int) -> Arguments:
    return rng.standard_normal(n), rng.standard_normal(n)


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


def standardize_inputs(rng: np.random.Generator, rows: int, columns: int) -> Arguments:
    return (rng.normal(3.0, 2.0, (rows, columns)),)


def window_total(energy: Array, weight: Array, low: float, high: float) -> tuple[int, float]:
    """The number and the weighted energy of the events inside an energy window."""
    count = 0
    total = 0.0
    for i in range(energy.shape[0]):
        if energy[i] >= low and energy[i] < high:
            count += 1
            total += weight[i] * energy[i]
    return count, total


def window_total_vectorized(energy: Array, weight: Array, low: float, high: float) -> tuple[int, float]:
    inside = (energy >= low) & (energy < high)
    return int(np.count_nonzero(inside)), np.sum(weight * energy * inside)


def window_total_numba(energy: Array, weight: Array, low: float, high: float) -> tuple[int, float]:
    count = 0
    total = 0.0
    for i in prange(energy.shape[0]):
        if energy[i] >= low and energy[i] < high:
            count += 1
            total += weight[i] * energy[i]
    return count, total


def window_total_inputs(rng: np.random.Generator, n: int) -> Arguments:
    return rng.exponential(1.0, n), rng.random(n), 0.5, 2.0


def softmax(logits: Array) -> Array:
    """Turn each row of single-precision scores into probabilities."""
    weights = np.exp(logits - np.max(logits, axis=1, keepdims=True))
    probabilities: Array = weights / np.sum(weights, axis=1, keepdims=True)
    return probabilities


def softmax_numba(logits: Array) -> Array:
    rows, columns = logits.shape
    probabilities = np.empty_like(logits)
    for i in prange(rows):
        peak = logits[i, 0]
        for j in range(columns):
            peak = max(peak, logits[i, j])
        total = np.float32(0.0)
        for j in range(columns):
            weight = np.exp(logits[i, j] - peak)
            probabilities[i, j] = weight
            total += weight
        for j in range(columns):
            probabilities[i, j] /= total
    return probabilities


def softmax_inputs(rng: np.random.Generator, rows: int, columns: int) -> Arguments:
    return (3.0 * rng.standard_normal((rows, columns), np.float32),)


WORKLOADS = (
    Workload(
        fit_errors,
        fit_errors_numba,
        fit_errors_inputs,
        {"tiny": (203,), "small": (200_000,), "medium": (5_000_000,), "large": (25_000_000,)},
    ),
    Workload(
        standardize,
        standardize_numba,
        standardize_inputs,
        {"tiny": (13, 21), "small": (1000, 200), "medium": (8000, 600), "large": (25_000, 1000)},
    ),
    Workload(
        window_total,
        window_total_numba,
        window_total_inputs,
        {"tiny": (203,), "small": (200_000,), "medium": (5_000_000,), "large": (25_000_000,)},
        window_total_vectorized,
    ),
    Workload(
        softmax,
        softmax_numba,
        softmax_inputs,
        {"tiny": (13, 37), "small": (256, 1000), "medium": (8000, 1000), "large": (20_000, 2000)},
    ),
)
