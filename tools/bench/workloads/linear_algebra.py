"""Linear algebra written as scalar loops. NumPy's form of the first three is one BLAS or LAPACK call."""

import math

import numpy as np

from tools.bench.workloads.workload import Arguments, Array, Workload, prange


def matvec(a: Array, x: Array) -> Array:
    """A matrix times a vector."""
    rows, columns = a.shape
    y = np.empty(rows)
    for i in range(rows):
        total = 0.0
        for j in range(columns):
            total += a[i, j] * x[j]
        y[i] = total
    return y


def matvec_vectorized(a: Array, x: Array) -> Array:
    return a @ x


def matvec_numba(a: Array, x: Array) -> Array:
    rows, columns = a.shape
    y = np.empty(rows)
    for i in prange(rows):
        total = 0.0
        for j in range(columns):
            total += a[i, j] * x[j]
        y[i] = total
    return y


def matvec_inputs(rng: np.random.Generator, rows: int, columns: int) -> Arguments:
    return rng.random((rows, columns)), rng.standard_normal(columns)


def matmul(a: Array, b: Array) -> Array:
    """A matrix times a matrix, in the textbook's loop order."""
    c = np.zeros((a.shape[0], b.shape[1]))
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            for k in range(a.shape[1]):
                c[i, j] += a[i, k] * b[k, j]
    return c


def matmul_vectorized(a: Array, b: Array) -> Array:
    return a @ b


def matmul_numba(a: Array, b: Array) -> Array:
    """The inner loops are swapped so that the innermost one runs along rows and vectorizes."""
    c = np.zeros((a.shape[0], b.shape[1]))
    for i in prange(a.shape[0]):
        for k in range(a.shape[1]):
            factor = a[i, k]
            for j in range(b.shape[1]):
                c[i, j] += factor * b[k, j]
    return c


def matmul_inputs(rng: np.random.Generator, m: int, n: int, k: int) -> Arguments:
    return rng.standard_normal((m, k)), rng.standard_normal((k, n))


def cholesky(a: Array) -> Array:
    """The lower triangular factor of a positive definite matrix, a column at a time."""
    n = a.shape[0]
    lower = np.zeros((n, n))
    for j in range(n):
        pivot = a[j, j]
        for k in range(j):
            pivot -= lower[j, k] * lower[j, k]
        lower[j, j] = math.sqrt(pivot)
        for i in range(j + 1, n):
            overlap = 0.0
            for k in range(j):
                overlap += lower[i, k] * lower[j, k]
            lower[i, j] = (a[i, j] - overlap) / lower[j, j]
    return lower


def cholesky_vectorized(a: Array) -> Array:
    return np.linalg.cholesky(a)


def cholesky_numba(a: Array) -> Array:
    n = a.shape[0]
    lower = np.zeros((n, n))
    for j in range(n):
        pivot = a[j, j]
        for k in range(j):
            pivot -= lower[j, k] * lower[j, k]
        lower[j, j] = math.sqrt(pivot)
        for i in prange(j + 1, n):
            overlap = 0.0
            for k in range(j):
                overlap += lower[i, k] * lower[j, k]
            lower[i, j] = (a[i, j] - overlap) / lower[j, j]
    return lower


def cholesky_inputs(rng: np.random.Generator, n: int) -> Arguments:
    samples = rng.standard_normal((n, n))
    return (samples @ samples.T / n + np.eye(n),)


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


def pairwise_distances_inputs(rng: np.random.Generator, m: int, n: int, dimensions: int) -> Arguments:
    return rng.random((m, dimensions)), rng.random((n, dimensions))


WORKLOADS = (
    Workload(
        matvec,
        matvec_numba,
        matvec_inputs,
        {"tiny": (13, 21), "small": (800, 1000), "medium": (5000, 5000), "large": (8000, 8000)},
        matvec_vectorized,
    ),
    Workload(
        matmul,
        matmul_numba,
        matmul_inputs,
        {
            "tiny": (9, 21, 13),
            "small": (200, 200, 200),
            "medium": (1000, 1000, 1000),
            "large": (2000, 2000, 2000),
        },
        matmul_vectorized,
    ),
    Workload(
        cholesky,
        cholesky_numba,
        cholesky_inputs,
        {"tiny": (21,), "small": (250,), "medium": (1200,), "large": (2500,)},
        cholesky_vectorized,
    ),
    Workload(
        pairwise_distances,
        pairwise_distances_numba,
        pairwise_distances_inputs,
        {"tiny": (9, 13, 19), "small": (100, 150, 32), "medium": (600, 800, 32), "large": (1200, 1600, 32)},
        pairwise_distances_vectorized,
    ),
)
