"""Stencils, in slice style and loop style."""

import math

import numpy as np

from tools.bench.workloads.workload import Arguments, Array, Workload, prange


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


def jacobi_2d_inputs(rng: np.random.Generator, rows: int, columns: int, steps: int) -> Arguments:
    u = rng.random((rows, columns))
    return u, u.copy(), steps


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


def wave_2d_inputs(rng: np.random.Generator, rows: int, columns: int, steps: int) -> Arguments:
    shape = (rows, columns)
    return rng.standard_normal(shape), np.zeros(shape), rng.uniform(0.5, 1.5, shape), 0.1, steps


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


def diffusion_3d_inputs(rng: np.random.Generator, nx: int, ny: int, nz: int, steps: int) -> Arguments:
    return rng.random((nx, ny, nz)), 0.1, steps


def sobel(image: Array) -> Array:
    """The edge strength of a single-precision image."""
    down = image[:-2, :] + 2.0 * image[1:-1, :] + image[2:, :]
    across = image[:, :-2] + 2.0 * image[:, 1:-1] + image[:, 2:]
    gx = down[:, 2:] - down[:, :-2]
    gy = across[2:, :] - across[:-2, :]
    strength: Array = np.sqrt(gx * gx + gy * gy)
    return strength


def sobel_numba(image: Array) -> Array:
    rows, columns = image.shape
    strength = np.empty((rows - 2, columns - 2), image.dtype)
    two = np.float32(2.0)
    for i in prange(rows - 2):
        for j in range(columns - 2):
            left = image[i, j] + two * image[i + 1, j] + image[i + 2, j]
            right = image[i, j + 2] + two * image[i + 1, j + 2] + image[i + 2, j + 2]
            top = image[i, j] + two * image[i, j + 1] + image[i, j + 2]
            bottom = image[i + 2, j] + two * image[i + 2, j + 1] + image[i + 2, j + 2]
            gx = right - left
            gy = bottom - top
            strength[i, j] = math.sqrt(gx * gx + gy * gy)
    return strength


def sobel_inputs(rng: np.random.Generator, rows: int, columns: int) -> Arguments:
    return (rng.random((rows, columns), np.float32),)


WORKLOADS = (
    Workload(
        jacobi_2d,
        jacobi_2d_numba,
        jacobi_2d_inputs,
        {"tiny": (13, 21, 3), "small": (150, 150, 20), "medium": (700, 700, 40), "large": (2800, 2800, 20)},
    ),
    Workload(
        wave_2d,
        wave_2d_numba,
        wave_2d_inputs,
        {"tiny": (13, 21, 3), "small": (150, 150, 20), "medium": (600, 600, 50), "large": (2400, 2400, 25)},
        wave_2d_vectorized,
    ),
    Workload(
        diffusion_3d,
        diffusion_3d_numba,
        diffusion_3d_inputs,
        {
            "tiny": (6, 7, 21, 3),
            "small": (30, 30, 30, 10),
            "medium": (100, 100, 100, 20),
            "large": (220, 220, 220, 15),
        },
    ),
    Workload(
        sobel,
        sobel_numba,
        sobel_inputs,
        {"tiny": (13, 37), "small": (480, 640), "medium": (2160, 3840), "large": (4320, 7680)},
    ),
)
