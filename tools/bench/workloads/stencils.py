"""Stencils, in slice style and loop style."""

import numpy as np

from tools.bench.workloads.cost import Cost
from tools.bench.workloads.peers import Tensor, jnp, lax, prange
from tools.bench.workloads.workload import Arguments, Array, Workload, by_size


def jacobi_2d(u: Array, v: Array, steps: int) -> None:
    """Relax Laplace's equation with fixed edges, two sweeps a step."""
    for _ in range(steps):
        v[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
        u[1:-1, 1:-1] = 0.25 * (v[:-2, 1:-1] + v[2:, 1:-1] + v[1:-1, :-2] + v[1:-1, 2:])


# The Numba stencils count from zero and add offsets. No index can then be negative, so Numba's
# wraparound tests fold away and the inner loops vectorize.
def jacobi_2d_numba(u: Array, v: Array, steps: int) -> None:
    rows, columns = u.shape
    for _ in range(steps):
        for i in prange(rows - 2):
            for j in range(columns - 2):
                v[i + 1, j + 1] = 0.25 * (u[i, j + 1] + u[i + 2, j + 1] + u[i + 1, j] + u[i + 1, j + 2])
        for i in prange(rows - 2):
            for j in range(columns - 2):
                u[i + 1, j + 1] = 0.25 * (v[i, j + 1] + v[i + 2, j + 1] + v[i + 1, j] + v[i + 1, j + 2])


def jacobi_2d_jax(u: Tensor, v: Tensor, steps: int) -> Tensor:
    def sweep(old: Tensor, new: Tensor) -> Tensor:
        return new.at[1:-1, 1:-1].set(
            0.25 * (old[:-2, 1:-1] + old[2:, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:])
        )

    def step(_: Tensor, state: Tensor) -> Tensor:
        u, v = state
        v = sweep(u, v)
        return sweep(v, u), v

    return lax.fori_loop(0, steps, step, (u, v))


def jacobi_2d_inputs(rng: np.random.Generator, rows: int, columns: int, steps: int) -> Arguments:
    u = rng.random((rows, columns))
    return u, u.copy(), steps


def jacobi_2d_cost(u: Array, v: Array, steps: int) -> Cost:
    return Cost(8 * u[1:-1, 1:-1].size * steps, 2 * u.nbytes + v.nbytes)


def wave_2d(height: Array, velocity: Array, stiffness: Array, dt: float, steps: int) -> None:
    """Advance a membrane of varying stiffness with the symplectic Euler method."""
    rows, columns = height.shape
    for _ in range(steps):
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                around = height[i - 1, j] + height[i + 1, j] + height[i, j - 1] + height[i, j + 1]
                velocity[i, j] += dt * stiffness[i, j] * (around - 4.0 * height[i, j])
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                height[i, j] += dt * velocity[i, j]


def wave_2d_vectorized(height: Array, velocity: Array, stiffness: Array, dt: float, steps: int) -> None:
    for _ in range(steps):
        around = height[:-2, 1:-1] + height[2:, 1:-1] + height[1:-1, :-2] + height[1:-1, 2:]
        velocity[1:-1, 1:-1] += dt * stiffness[1:-1, 1:-1] * (around - 4.0 * height[1:-1, 1:-1])
        height[1:-1, 1:-1] += dt * velocity[1:-1, 1:-1]


def wave_2d_numba(height: Array, velocity: Array, stiffness: Array, dt: float, steps: int) -> None:
    rows, columns = height.shape
    for _ in range(steps):
        for i in prange(rows - 2):
            for j in range(columns - 2):
                around = height[i, j + 1] + height[i + 2, j + 1] + height[i + 1, j] + height[i + 1, j + 2]
                velocity[i + 1, j + 1] += dt * stiffness[i + 1, j + 1] * (around - 4.0 * height[i + 1, j + 1])
        for i in prange(rows - 2):
            for j in range(columns - 2):
                height[i + 1, j + 1] += dt * velocity[i + 1, j + 1]


def wave_2d_jax(height: Tensor, velocity: Tensor, stiffness: Tensor, dt: float, steps: int) -> Tensor:
    def step(_: Tensor, state: Tensor) -> Tensor:
        h, v = state
        around = h[:-2, 1:-1] + h[2:, 1:-1] + h[1:-1, :-2] + h[1:-1, 2:]
        v = v + jnp.pad(dt * stiffness[1:-1, 1:-1] * (around - 4.0 * h[1:-1, 1:-1]), 1)
        return h + jnp.pad(dt * v[1:-1, 1:-1], 1), v

    return lax.fori_loop(0, steps, step, (height, velocity))


def wave_2d_inputs(rng: np.random.Generator, rows: int, columns: int, steps: int) -> Arguments:
    shape = (rows, columns)
    return rng.standard_normal(shape), np.zeros(shape), rng.uniform(0.5, 1.5, shape), 0.1, steps


def wave_2d_cost(height: Array, velocity: Array, stiffness: Array, dt: float, steps: int) -> Cost:
    return Cost(10 * height[1:-1, 1:-1].size * steps, 5 * height.nbytes)


def diffusion_3d(c: Array, rate: float, steps: int) -> None:
    """Diffuse a concentration through a box, in place."""
    for _ in range(steps):
        c[1:-1, 1:-1, 1:-1] += rate * (
            c[:-2, 1:-1, 1:-1]
            + c[2:, 1:-1, 1:-1]
            + c[1:-1, :-2, 1:-1]
            + c[1:-1, 2:, 1:-1]
            + c[1:-1, 1:-1, :-2]
            + c[1:-1, 1:-1, 2:]
            - 6.0 * c[1:-1, 1:-1, 1:-1]
        )


def diffusion_3d_numba(c: Array, rate: float, steps: int) -> None:
    nx, ny, nz = c.shape
    change = np.empty((nx - 2, ny - 2, nz - 2))
    for _ in range(steps):
        for i in prange(nx - 2):
            for j in range(ny - 2):
                for k in range(nz - 2):
                    change[i, j, k] = rate * (
                        c[i, j + 1, k + 1]
                        + c[i + 2, j + 1, k + 1]
                        + c[i + 1, j, k + 1]
                        + c[i + 1, j + 2, k + 1]
                        + c[i + 1, j + 1, k]
                        + c[i + 1, j + 1, k + 2]
                        - 6.0 * c[i + 1, j + 1, k + 1]
                    )
        for i in prange(nx - 2):
            for j in range(ny - 2):
                for k in range(nz - 2):
                    c[i + 1, j + 1, k + 1] += change[i, j, k]


def diffusion_3d_jax(c: Tensor, rate: float, steps: int) -> Tensor:
    def step(_: Tensor, c: Tensor) -> Tensor:
        around = (
            c[:-2, 1:-1, 1:-1]
            + c[2:, 1:-1, 1:-1]
            + c[1:-1, :-2, 1:-1]
            + c[1:-1, 2:, 1:-1]
            + c[1:-1, 1:-1, :-2]
            + c[1:-1, 1:-1, 2:]
        )
        return c + jnp.pad(rate * (around - 6.0 * c[1:-1, 1:-1, 1:-1]), 1)

    return (lax.fori_loop(0, steps, step, c),)


def diffusion_3d_inputs(rng: np.random.Generator, nx: int, ny: int, nz: int, steps: int) -> Arguments:
    return rng.random((nx, ny, nz)), 0.1, steps


def diffusion_3d_cost(c: Array, rate: float, steps: int) -> Cost:
    return Cost(9 * c[1:-1, 1:-1, 1:-1].size * steps, 2 * c.nbytes)


def gauss_seidel(u: Array, source: Array, sweeps: int) -> None:
    """Relax Poisson's equation in place: each point sees the new values above it and to its left."""
    rows, columns = u.shape
    for _ in range(sweeps):
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                u[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] + source[i, j])


def gauss_seidel_vectorized(u: Array, source: Array, sweeps: int) -> None:
    """The points of an antidiagonal are independent, and are one strided slice of the flattened grid."""
    rows, columns = u.shape
    flat, load, stride = u.reshape(-1), source.reshape(-1), columns - 1
    for _ in range(sweeps):
        for diagonal in range(2, rows + columns - 3):
            start = diagonal + stride * max(1, diagonal - columns + 2)
            stop = diagonal + stride * min(rows - 2, diagonal - 1) + 1
            flat[start:stop:stride] = 0.25 * (
                flat[start - columns : stop - columns : stride]
                + flat[start + columns : stop + columns : stride]
                + flat[start - 1 : stop - 1 : stride]
                + flat[start + 1 : stop + 1 : stride]
                + load[start:stop:stride]
            )


def gauss_seidel_numba(u: Array, source: Array, sweeps: int) -> None:
    """The left neighbour is added last, which shortens the chain from one point to the next."""
    rows, columns = u.shape
    for _ in range(sweeps):
        for i in range(rows - 2):
            left = u[i + 1, 0]
            for j in range(columns - 2):
                left = 0.25 * (u[i, j + 1] + u[i + 2, j + 1] + u[i + 1, j + 2] + source[i + 1, j + 1] + left)
                u[i + 1, j + 1] = left


def gauss_seidel_jax(u: Tensor, source: Tensor, sweeps: int) -> Tensor:
    def point(left: Tensor, others: Tensor) -> Tensor:
        value = 0.25 * (others + left)
        return value, value

    def row(above: Tensor, rows: Tensor) -> Tensor:
        edge, others = rows
        values = lax.scan(point, edge, above + others)[1]
        return values, values

    def sweep(_: Tensor, u: Tensor) -> Tensor:
        others = u[2:, 1:-1] + u[1:-1, 2:] + source[1:-1, 1:-1]
        return u.at[1:-1, 1:-1].set(lax.scan(row, u[0, 1:-1], (u[1:-1, 0], others))[1])

    return (lax.fori_loop(0, sweeps, sweep, u),)


def gauss_seidel_inputs(rng: np.random.Generator, rows: int, columns: int, sweeps: int) -> Arguments:
    return rng.random((rows, columns)), 0.01 * rng.standard_normal((rows, columns)), sweeps


def gauss_seidel_cost(u: Array, source: Array, sweeps: int) -> Cost:
    return Cost(5 * u[1:-1, 1:-1].size * sweeps, 2 * u.nbytes + source.nbytes)


WORKLOADS = (
    Workload(
        jacobi_2d,
        jacobi_2d_numba,
        jacobi_2d_jax,
        jacobi_2d_inputs,
        jacobi_2d_cost,
        by_size((13, 21, 3), (64, 64, 10), (700, 700, 40), (2800, 2800, 10)),
        writes=(0, 1),
    ),
    Workload(
        wave_2d,
        wave_2d_numba,
        wave_2d_jax,
        wave_2d_inputs,
        wave_2d_cost,
        by_size((13, 21, 3), (64, 64, 10), (600, 600, 50), (2400, 2400, 10)),
        vectorized=wave_2d_vectorized,
        writes=(0, 1),
    ),
    Workload(
        diffusion_3d,
        diffusion_3d_numba,
        diffusion_3d_jax,
        diffusion_3d_inputs,
        diffusion_3d_cost,
        by_size((6, 7, 21, 3), (20, 20, 20, 5), (100, 100, 100, 20), (220, 220, 220, 8)),
        writes=(0,),
    ),
    Workload(
        gauss_seidel,
        gauss_seidel_numba,
        gauss_seidel_jax,
        gauss_seidel_inputs,
        gauss_seidel_cost,
        by_size((13, 21, 3), (50, 50, 4), (700, 700, 8), (2500, 2500, 4)),
        vectorized=gauss_seidel_vectorized,
        writes=(0,),
    ),
)
