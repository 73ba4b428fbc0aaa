"""Sparse and scatter work: indices that come from the data."""

import numpy as np

from tools.bench.workloads.cost import Cost
from tools.bench.workloads.peers import THREADS, Tensor, jax, jnp, lax, prange
from tools.bench.workloads.workload import Arguments, Array, Integers, Workload, by_size


def csr_matvec(starts: Integers, columns: Integers, values: Array, x: Array) -> Array:
    """A matrix in compressed sparse rows times a vector."""
    y = np.zeros(len(starts) - 1)
    for i in range(len(starts) - 1):
        for k in range(starts[i], starts[i + 1]):
            y[i] += values[k] * x[columns[k]]
    return y


def csr_matvec_vectorized(starts: Integers, columns: Integers, values: Array, x: Array) -> Array:
    """`reduceat` is right only because no row is empty."""
    y: Array = np.add.reduceat(values * x.take(columns), starts[:-1])
    return y


def csr_matvec_numba(starts: Integers, columns: Integers, values: Array, x: Array) -> Array:
    """Unsigned indices have no wraparound tests."""
    y = np.empty(len(starts) - 1)
    for i in prange(len(starts) - 1):
        total = 0.0
        for k in range(np.uint32(starts[i]), np.uint32(starts[i + 1])):
            total += values[k] * x[np.uint32(columns[k])]
        y[i] = total
    return y


def csr_matvec_jax(starts: Tensor, columns: Tensor, values: Tensor, x: Tensor) -> Tensor:
    rows = jnp.cumsum(jnp.zeros_like(columns).at[starts[1:-1]].add(1))
    return jax.ops.segment_sum(values * x[columns], rows, len(starts) - 1, indices_are_sorted=True)


def csr_matvec_inputs(rng: np.random.Generator, n: int) -> Arguments:
    """Rows of 4 to 28 entries, within 2000 columns of the diagonal."""
    lengths = rng.integers(4, 29, n)
    rows = np.repeat(np.arange(n), lengths)
    columns = (rows + rng.integers(-2000, 2001, len(rows))) % n
    columns = np.sort(rows * n + columns) % n
    starts = np.concatenate([[0], np.cumsum(lengths)])
    return starts.astype(np.int32), columns.astype(np.int32), rng.standard_normal(len(rows)), rng.random(n)


def csr_matvec_cost(starts: Integers, columns: Integers, values: Array, x: Array) -> Cost:
    return Cost(2 * values.size, starts.nbytes + columns.nbytes + values.nbytes + 2 * x.nbytes)


def deposit(x: Array, y: Array, charge: Array, cells: int) -> Array:
    """Share each particle's charge among the four corners of its cell: cloud-in-cell weighting."""
    density = np.zeros((cells + 1, cells + 1))
    for p in range(len(charge)):
        i = int(x[p])
        j = int(y[p])
        u = x[p] - i
        v = y[p] - j
        density[i, j] += charge[p] * (1.0 - u) * (1.0 - v)
        density[i, j + 1] += charge[p] * (1.0 - u) * v
        density[i + 1, j] += charge[p] * u * (1.0 - v)
        density[i + 1, j + 1] += charge[p] * u * v
    return density


def deposit_vectorized(x: Array, y: Array, charge: Array, cells: int) -> Array:
    side = cells + 1
    i, j = x.astype(np.intp), y.astype(np.intp)
    u, v = x - i, y - j
    corner = i * side + j
    density = np.zeros(side * side)
    for offset, share in ((0, charge * (1.0 - u)), (side, charge * u)):
        density += np.bincount(corner + offset, share * (1.0 - v), side * side)
        density += np.bincount(corner + (offset + 1), share * v, side * side)
    return density.reshape(side, side)


def deposit_numba(x: Array, y: Array, charge: Array, cells: int) -> Array:
    """Each thread has a grid of its own."""
    n = len(charge)
    grids = np.zeros((THREADS, cells + 1, cells + 1))
    for thread in prange(THREADS):
        grid = grids[thread]
        for p in range(thread * n // THREADS, (thread + 1) * n // THREADS):
            i, j = int(x[p]), int(y[p])
            u, v, q = x[p] - i, y[p] - j, charge[p]
            grid[i, j] += q * (1.0 - u) * (1.0 - v)
            grid[i, j + 1] += q * (1.0 - u) * v
            grid[i + 1, j] += q * u * (1.0 - v)
            grid[i + 1, j + 1] += q * u * v
    density: Array = grids[0]
    for thread in range(1, THREADS):
        density += grids[thread]
    return density


def deposit_jax(x: Tensor, y: Tensor, charge: Tensor, cells: int) -> Tensor:
    side = cells + 1
    i, j = x.astype(jnp.int32), y.astype(jnp.int32)
    u, v = x - i, y - j
    corner = i * side + j
    density = jnp.zeros(side * side)
    for offset, share in ((0, charge * (1.0 - u)), (side, charge * u)):
        density = density.at[corner + offset].add(share * (1.0 - v)).at[corner + offset + 1].add(share * v)
    return density.reshape(side, side)


def deposit_inputs(rng: np.random.Generator, particles: int, cells: int) -> Arguments:
    return (
        cells * rng.random(particles),
        cells * rng.random(particles),
        rng.uniform(0.5, 1.5, particles),
        cells,
    )


def deposit_cost(x: Array, y: Array, charge: Array, cells: int) -> Cost:
    return Cost(14 * charge.size, 3 * charge.nbytes + 8 * (cells + 1) ** 2)


def pagerank(source: Integers, target: Integers, pages: int, damping: float, steps: int) -> Array:
    """Rank the nodes of a graph, given as a list of edges, by power iteration."""
    links = np.maximum(np.bincount(source, minlength=pages), 1)
    rank = np.full(pages, 1.0 / pages)
    for _ in range(steps):
        received = np.bincount(target, weights=(rank / links)[source], minlength=pages)
        rank = (1.0 - damping) / pages + damping * received
    return rank


def pagerank_numba(source: Integers, target: Integers, pages: int, damping: float, steps: int) -> Array:
    """Each thread has sums of its own."""
    edges = len(source)
    links = np.zeros(pages)
    for edge in range(edges):
        links[source[edge]] += 1.0
    rank = np.full(pages, 1.0 / pages)
    for _ in range(steps):
        share = rank / np.maximum(links, 1.0)
        received = np.zeros((THREADS, pages))
        for thread in prange(THREADS):
            for edge in range(thread * edges // THREADS, (thread + 1) * edges // THREADS):
                received[thread, target[edge]] += share[source[edge]]
        for page in prange(pages):
            total = 0.0
            for part in range(THREADS):
                total += received[part, page]
            rank[page] = (1.0 - damping) / pages + damping * total
    return rank


def pagerank_jax(source: Tensor, target: Tensor, pages: int, damping: float, steps: int) -> Tensor:
    links = jnp.maximum(jnp.bincount(source, length=pages), 1)

    def step(_: Tensor, rank: Tensor) -> Tensor:
        return (1.0 - damping) / pages + damping * jax.ops.segment_sum((rank / links)[source], target, pages)

    return lax.fori_loop(0, steps, step, jnp.full(pages, 1.0 / pages))


def pagerank_inputs(rng: np.random.Generator, pages: int, edges: int, steps: int) -> Arguments:
    """The edges are sorted by source, and a few pages get most of the links."""
    target = rng.permutation(pages)[(pages * rng.random(edges) ** 3).astype(np.int64)]
    return np.sort(rng.integers(0, pages, edges)), target, pages, 0.85, steps


def pagerank_cost(source: Integers, target: Integers, pages: int, damping: float, steps: int) -> Cost:
    return Cost((source.size + 3 * pages) * steps, source.nbytes + target.nbytes + 8 * pages)


WORKLOADS = (
    Workload(
        csr_matvec,
        csr_matvec_numba,
        csr_matvec_jax,
        csr_matvec_inputs,
        csr_matvec_cost,
        by_size((21,), (1500,), (150_000,), (1_500_000,)),
        vectorized=csr_matvec_vectorized,
    ),
    Workload(
        deposit,
        deposit_numba,
        deposit_jax,
        deposit_inputs,
        deposit_cost,
        by_size((203, 5), (6000, 32), (1_500_000, 256), (8_000_000, 1024)),
        vectorized=deposit_vectorized,
    ),
    Workload(
        pagerank,
        pagerank_numba,
        pagerank_jax,
        pagerank_inputs,
        pagerank_cost,
        by_size((13, 60, 3), (500, 4000, 5), (100_000, 800_000, 10), (1_000_000, 8_000_000, 5)),
    ),
)
