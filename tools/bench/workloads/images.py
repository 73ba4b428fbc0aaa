"""Filters on single-precision images."""

import math

import numpy as np

from tools.bench.workloads.cost import Cost
from tools.bench.workloads.peers import Tensor, jnp, prange
from tools.bench.workloads.workload import Arguments, Array, Workload, by_size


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


def sobel_jax(image: Tensor) -> Tensor:
    """Each tap is a slice of the image, which XLA fuses into one loop."""
    left, right = (side[:-2] + 2.0 * side[1:-1] + side[2:] for side in (image[:, :-2], image[:, 2:]))
    top, bottom = (side[:, :-2] + 2.0 * side[:, 1:-1] + side[:, 2:] for side in (image[:-2], image[2:]))
    return jnp.sqrt((right - left) ** 2 + (bottom - top) ** 2)


def sobel_inputs(rng: np.random.Generator, rows: int, columns: int) -> Arguments:
    return (rng.random((rows, columns), np.float32),)


def sobel_cost(image: Array) -> Cost:
    return Cost(12 * image.size, 2 * image.nbytes, "float32")


def blur(image: Array, taps: Array) -> Array:
    """A separable blur, along the rows and then down the columns, where the taps fit inside the image."""
    rows, columns = image.shape
    margin = len(taps) - 1
    across = np.zeros((rows, columns - margin), dtype=image.dtype)
    for i in range(rows):
        for j in range(columns - margin):
            for k in range(len(taps)):
                across[i, j] += taps[k] * image[i, j + k]
    blurred = np.zeros((rows - margin, columns - margin), dtype=image.dtype)
    for i in range(rows - margin):
        for j in range(columns - margin):
            for k in range(len(taps)):
                blurred[i, j] += taps[k] * across[i + k, j]
    return blurred


def blur_vectorized(image: Array, taps: Array) -> Array:
    rows, columns = (extent - len(taps) + 1 for extent in image.shape)
    across = np.zeros((len(image), columns), dtype=image.dtype)
    for k, tap in enumerate(taps):
        across += tap * image[:, k : k + columns]
    blurred = np.zeros((rows, columns), dtype=image.dtype)
    for k, tap in enumerate(taps):
        blurred += tap * across[k : k + rows]
    return blurred


def blur_numba(image: Array, taps: Array) -> Array:
    """Both passes for one row at a time, with the loop along the row innermost."""
    rows, columns = image.shape
    margin = len(taps) - 1
    blurred = np.empty((rows - margin, columns - margin), dtype=image.dtype)
    for i in prange(rows - margin):
        down = np.zeros(columns, dtype=image.dtype)
        for k in range(len(taps)):
            tap, line = taps[k], image[i + k]
            for j in range(columns):
                down[j] += tap * line[j]
        row = blurred[i]
        row[:] = 0.0
        for k in range(len(taps)):
            tap, line = taps[k], down[k:]
            for j in range(columns - margin):
                row[j] += tap * line[j]
    return blurred


def blur_jax(image: Tensor, taps: Tensor) -> Tensor:
    rows, columns = (extent - len(taps) + 1 for extent in image.shape)
    across: Tensor = sum(taps[k] * image[:, k : k + columns] for k in range(len(taps)))
    return sum(taps[k] * across[k : k + rows] for k in range(len(taps)))


def blur_inputs(rng: np.random.Generator, rows: int, columns: int, taps: int) -> Arguments:
    bell = np.exp(-0.5 * np.linspace(-2.0, 2.0, taps) ** 2)
    return rng.random((rows, columns), np.float32), (bell / bell.sum()).astype(np.float32)


def blur_cost(image: Array, taps: Array) -> Cost:
    rows, columns = (extent - len(taps) + 1 for extent in image.shape)
    return Cost(2 * len(taps) * (len(image) + rows) * columns, image.nbytes + 4 * rows * columns, "float32")


WORKLOADS = (
    Workload(
        sobel,
        sobel_numba,
        sobel_jax,
        sobel_inputs,
        sobel_cost,
        by_size((13, 37), (160, 240), (2160, 3840), (4320, 7680)),
    ),
    Workload(
        blur,
        blur_numba,
        blur_jax,
        blur_inputs,
        blur_cost,
        by_size((13, 37, 5), (100, 160, 9), (1440, 2560, 9), (4320, 7680, 9)),
        vectorized=blur_vectorized,
    ),
)
