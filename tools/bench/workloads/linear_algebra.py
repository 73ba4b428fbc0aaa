"""Dense and triangular algebra. NumPy's form of each scalar loop nest is one BLAS or LAPACK call."""

import math

import numpy as np

from tools.bench.workloads.cost import Cost
from tools.bench.workloads.peers import Tensor, jnp, lax, prange
from tools.bench.workloads.workload import Arguments, Array, Workload, by_size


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


def matvec_jax(a: Tensor, x: Tensor) -> Tensor:
    return a @ x


def matvec_inputs(rng: np.random.Generator, rows: int, columns: int) -> Arguments:
    return rng.random((rows, columns)), rng.standard_normal(columns)


def matvec_cost(a: Array, x: Array) -> Cost:
    return Cost(2 * a.size, a.nbytes + x.nbytes + 8 * len(a))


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


def matmul_jax(a: Tensor, b: Tensor) -> Tensor:
    return a @ b


def matmul_inputs(rng: np.random.Generator, m: int, n: int, k: int) -> Arguments:
    return rng.standard_normal((m, k)), rng.standard_normal((k, n))


def matmul_cost(a: Array, b: Array) -> Cost:
    return Cost(2 * a.size * b.shape[1], a.nbytes + b.nbytes + 8 * len(a) * b.shape[1])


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


def cholesky_jax(a: Tensor) -> Tensor:
    return jnp.linalg.cholesky(a, symmetrize_input=False)


def cholesky_inputs(rng: np.random.Generator, n: int) -> Arguments:
    samples = rng.standard_normal((n, n))
    return (samples @ samples.T / n + np.eye(n),)


def cholesky_cost(a: Array) -> Cost:
    return Cost(len(a) ** 3 // 3, a.nbytes // 2 + a.nbytes)


def lu(a: Array) -> None:
    """Overwrite a diagonally dominant matrix with its two triangular factors, by rank-one updates."""
    for k in range(a.shape[0] - 1):
        a[k + 1 :, k] /= a[k, k]
        a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k, k + 1 :])


def lu_numba(a: Array) -> None:
    """The inner loop runs over views from zero, so it has no wraparound tests and vectorizes."""
    n = a.shape[0]
    for k in range(n - 1):
        pivot_row = a[k, k + 1 :]
        for i in prange(k + 1, n):
            factor = a[i, k] / a[k, k]
            a[i, k] = factor
            row = a[i, k + 1 :]
            for j in range(row.shape[0]):
                row[j] -= factor * pivot_row[j]


def lu_jax(a: Tensor) -> Tensor:
    """Shapes cannot change in a loop, so masks stand in for the shrinking slices."""
    index = jnp.arange(a.shape[0])

    def eliminate(k: Tensor, state: Tensor) -> Tensor:
        a, column, row = state
        factors = jnp.where(index > k, column / row[k], 0.0)
        updated = a - jnp.outer(factors, jnp.where(index > k, row, 0.0))
        a = jnp.where((index > k)[:, None] & (index == k), factors[:, None], updated)
        # Slices that are carried to the next step let XLA update the matrix in place.
        return a, a[:, k + 1], a[k + 1]

    return (lax.fori_loop(0, a.shape[0] - 1, eliminate, (a, a[:, 0], a[0]))[0],)


def lu_inputs(rng: np.random.Generator, n: int) -> Arguments:
    return (rng.uniform(-1.0, 1.0, (n, n)) + n * np.eye(n),)


def lu_cost(a: Array) -> Cost:
    return Cost(2 * len(a) ** 3 // 3, 2 * a.nbytes)


def back_substitution(upper: Array, b: Array) -> Array:
    """Solve an upper triangular system, from the last row to the first."""
    x = np.zeros_like(b)
    for i in range(b.shape[0] - 1, -1, -1):
        x[i] = (b[i] - upper[i, i + 1 :] @ x[i + 1 :]) / upper[i, i]
    return x


def back_substitution_numba(upper: Array, b: Array) -> Array:
    """Numba hands the products to BLAS."""
    x = np.zeros_like(b)
    for i in range(b.shape[0] - 1, -1, -1):
        x[i] = (b[i] - np.dot(upper[i, i + 1 :], x[i + 1 :])) / upper[i, i]
    return x


def back_substitution_jax(upper: Tensor, b: Tensor) -> Tensor:
    """The unknowns are zero until they are solved, so whole rows can stand in for the slices."""

    def solve(done: Tensor, x: Tensor) -> Tensor:
        i = b.shape[0] - 1 - done
        return x.at[i].set((b[i] - upper[i] @ x) / upper[i, i])

    return lax.fori_loop(0, b.shape[0], solve, jnp.zeros_like(b))


def back_substitution_inputs(rng: np.random.Generator, n: int) -> Arguments:
    upper = np.triu(rng.uniform(-1.0, 1.0, (n, n)))
    np.fill_diagonal(upper, n)
    return upper, rng.standard_normal(n)


def back_substitution_cost(upper: Array, b: Array) -> Cost:
    return Cost(upper.size, upper.nbytes // 2 + 2 * b.nbytes)


WORKLOADS = (
    Workload(
        matvec,
        matvec_numba,
        matvec_jax,
        matvec_inputs,
        matvec_cost,
        by_size((13, 21), (200, 250), (5000, 5000), (8000, 8000)),
        vectorized=matvec_vectorized,
    ),
    Workload(
        matmul,
        matmul_numba,
        matmul_jax,
        matmul_inputs,
        matmul_cost,
        by_size((9, 21, 13), (80, 80, 80), (1000, 1000, 1000), (2000, 2000, 2000)),
        vectorized=matmul_vectorized,
    ),
    Workload(
        cholesky,
        cholesky_numba,
        cholesky_jax,
        cholesky_inputs,
        cholesky_cost,
        by_size((21,), (80,), (1200,), (2500,)),
        vectorized=cholesky_vectorized,
    ),
    Workload(
        lu,
        lu_numba,
        lu_jax,
        lu_inputs,
        lu_cost,
        by_size((21,), (64,), (500,), (2200,)),
        writes=(0,),
    ),
    Workload(
        back_substitution,
        back_substitution_numba,
        back_substitution_jax,
        back_substitution_inputs,
        back_substitution_cost,
        by_size((21,), (220,), (2500,), (7000,)),
    ),
)
