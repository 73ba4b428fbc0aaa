"""The benchmark's functions, of two square float32 matrices. CuPy runs the NumPy forms unchanged."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from docc.gpu._trial.programs import Array

STEPS = 20


class Workload(NamedTuple):
    function: Callable[[Array, Array], Any]
    for_torch: Callable[[Array, Array], Any]


def chain(x: Array, y: Array) -> Any:
    return np.tanh(1.5 * x + y) * np.exp(-x * x) + y


def distance(x: Array, y: Array) -> Any:
    return ((x - y) ** 2).sum()


def softmax(x: Array, _: Array) -> Any:
    weights = np.exp(x - x.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def transpose(x: Array, y: Array) -> Any:
    return y + x.T


def stencil(x: Array, y: Array) -> Any:
    a, b = x * 1, y * 1
    for _ in range(STEPS // 2):
        b[1:-1, 1:-1] = 0.2 * (a[1:-1, 1:-1] + a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:])
        a[1:-1, 1:-1] = 0.2 * (b[1:-1, 1:-1] + b[:-2, 1:-1] + b[2:, 1:-1] + b[1:-1, :-2] + b[1:-1, 2:])
    return a


def product(x: Array, y: Array) -> Any:
    return x @ y


WORKLOADS = {
    "chain": Workload(chain, lambda x, y: (1.5 * x + y).tanh() * (-x * x).exp() + y),
    "distance": Workload(distance, distance),
    "softmax": Workload(softmax, lambda x, _: x.softmax(-1)),
    "transpose": Workload(transpose, transpose),
    "stencil": Workload(stencil, stencil),
    "product": Workload(product, product),
}
