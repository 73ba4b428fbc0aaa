"""The workloads as a user of Numba-CUDA writes them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda, float32

from docc.gpu._trial.programs import Array
from docc.gpu._trial.workloads import STEPS

_SIDE, _ROW = 16, 128


def _chain(x: Array, y: Array, out: Array) -> None:
    j, i = cuda.grid(2)
    if i < x.shape[0] and j < x.shape[1]:
        out[i, j] = math.tanh(float32(1.5) * x[i, j] + y[i, j]) * math.exp(-x[i, j] * x[i, j]) + y[i, j]


def _distance(x: Array, y: Array, out: Array) -> None:
    parts, t, i = cuda.shared.array(_ROW, float32), cuda.threadIdx.x, cuda.blockIdx.x
    total = float32(0)
    for j in range(t, x.shape[1], _ROW):
        total += (x[i, j] - y[i, j]) * (x[i, j] - y[i, j])
    parts[t] = total
    cuda.syncthreads()
    if t == 0:
        for k in range(1, _ROW):
            total += parts[k]
        cuda.atomic.add(out, 0, total)


def _softmax(x: Array, out: Array) -> None:
    tops = cuda.shared.array(_ROW, float32)
    totals = cuda.shared.array(_ROW, float32)
    t, i, top, total = cuda.threadIdx.x, cuda.blockIdx.x, float32(-1e30), float32(0)
    for j in range(t, x.shape[1], _ROW):
        top = max(top, x[i, j])
    for j in range(t, x.shape[1], _ROW):
        total += math.exp(x[i, j] - top)
    tops[t], totals[t], half = top, total, _ROW // 2
    while half:
        cuda.syncthreads()
        if t < half:
            top = max(tops[t], tops[t + half])
            totals[t] = totals[t] * math.exp(tops[t] - top) + totals[t + half] * math.exp(
                tops[t + half] - top
            )
            tops[t] = top
        half //= 2
    cuda.syncthreads()
    for j in range(t, x.shape[1], _ROW):
        out[i, j] = math.exp(x[i, j] - tops[0]) / totals[0]


def _transpose(x: Array, y: Array, out: Array) -> None:
    tile, (j, i) = cuda.shared.array((16, 17), float32), cuda.grid(2)
    u, v = cuda.threadIdx.y, cuda.threadIdx.x
    tile[u, v] = x[j - v + u, i - u + v]
    cuda.syncthreads()
    out[i, j] = y[i, j] + tile[v, u]


def _step(a: Array, b: Array) -> None:
    j, i = cuda.grid(2)
    if 0 < i < a.shape[0] - 1 and 0 < j < a.shape[1] - 1:
        b[i, j] = float32(0.2) * (a[i, j] + a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1])


def _product(x: Array, y: Array, out: Array) -> None:
    left = cuda.shared.array((_SIDE, _SIDE), float32)
    right = cuda.shared.array((_SIDE, _SIDE), float32)
    (j, i), u, v, total = cuda.grid(2), cuda.threadIdx.y, cuda.threadIdx.x, float32(0)
    for first in range(0, x.shape[1], _SIDE):
        left[u, v], right[u, v] = x[i, first + v], y[first + u, j]
        cuda.syncthreads()
        for k in range(_SIDE):
            total += left[u, k] * right[k, v]
        cuda.syncthreads()
    out[i, j] = total


def workload(name: str, n: int) -> Callable[[Array, Array], Any]:
    """For a side that is a multiple of 16. The results are allocated once."""
    kernels = {"chain": _chain, "distance": _distance, "softmax": _softmax, "transpose": _transpose}
    kernel = cuda.jit((kernels | {"stencil": _step, "product": _product})[name])
    plane = (n // _SIDE, n // _SIDE), (_SIDE, _SIDE)
    out, spare = (cuda.device_array((n, n), np.float32) for _ in range(2))

    def run(x: Array, y: Array) -> Any:
        if name == "distance":
            kernel[n, _ROW](x, y, total := cuda.to_device(np.zeros(1, np.float32)))
            return total.copy_to_host()[0]
        if name == "softmax":
            kernel[n, _ROW](x, out)
        elif name == "stencil":
            out.copy_to_device(x)
            spare.copy_to_device(y)
            for step in range(STEPS):
                kernel[plane](*((spare, out) if step % 2 else (out, spare)))
        else:
            kernel[plane](x, y, out)
        return out

    return run
