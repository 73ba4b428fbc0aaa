"""A program for each kind of kernel. Their arguments grow with a side `n`."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
_Maker: TypeAlias = Callable[[np.random.Generator, int], tuple[Any, ...]]

PROGRAMS: dict[str, tuple[Callable[..., Any], _Maker]] = {}


def _program(make: _Maker) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return lambda function: PROGRAMS.setdefault(function.__name__, (function, make))[0]


def arguments(name: str, n: int) -> tuple[Any, ...]:
    return PROGRAMS[name][1](np.random.default_rng(0), n)


def _matrix(rng: np.random.Generator, n: int) -> tuple[Array]:
    return (rng.random((n, n + 5)),)


def _line(rng: np.random.Generator, n: int) -> tuple[Array]:
    return (rng.random(n * n + 3),)


@_program(lambda rng, n: (1.5, *(rng.random(n * n + 3, np.float32)[k:][: n * n + 1] for k in (0, 1))))
def chain(a: float, x: Array, y: Array) -> Any:
    return np.tanh(a * x) + np.exp(-x * x), np.sqrt(y) * x


@_program(lambda rng, n: (rng.integers(-(2**31), 2**31, n * n).astype(np.int32), rng.normal(0, 9, n * n)))
def narrow_types(k: Array, x: Array) -> Any:
    return k * k + 1 > k, k // -7, k.astype(np.uint8) << 3, x.astype(np.float16), x.astype(np.int16), x % 3


@_program(_line)
def functions(x: Array) -> Any:
    return np.arctan2(x, 0.5) + np.log1p(x) * np.cbrt(x) + x**1.7 + np.hypot(np.sin(x), 2), np.exp(1j * x)


@_program(_line)
def totals(x: Array) -> Any:
    return x.sum(), x.max(), x.argmin(), (x > 0.5).sum(), (x > 2).any(), x / np.sqrt(x @ x)


@_program(_matrix)
def softmax(x: Array) -> Any:
    weights = np.exp(x - x.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


@_program(_matrix)
def columns(x: Array) -> Any:
    return x.mean(axis=0), x.min(axis=0), x[0] @ x.T @ x


@_program(_matrix)
def transpose(x: Array) -> Any:
    return x.T.copy()


@_program(lambda rng, n: (*_matrix(rng, n), *_matrix(rng, n), 3))
def jacobi(a: Array, b: Array, steps: int) -> None:
    for _ in range(steps):
        b[1:-1, 1:-1] = 0.2 * (a[1:-1, 1:-1] + a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:])
        a[1:-1, 1:-1] = 0.2 * (b[1:-1, 1:-1] + b[:-2, 1:-1] + b[2:, 1:-1] + b[1:-1, :-2] + b[1:-1, 2:])


@_program(lambda rng, n: (rng.random((2, n, 37)), rng.random((37, n + 1)), rng.random((n, 21), np.float32)))
def products(a: Array, b: Array, c: Array) -> Any:
    return a @ b, 2 * (b.T @ a[0].T), c.T @ c, c[::2, ::2] @ c[:11]


@_program(lambda rng, n: (*_line(rng, n), *_matrix(rng, n)))
def scans(x: Array, m: Array) -> Any:
    return np.cumsum(x), np.cumsum(m, axis=1), np.maximum.accumulate(m), x[x > 0.5], np.nonzero(m > 0.9)


@_program(lambda rng, n: (rng.integers(0, 19, n * n), rng.random(n * n), np.zeros(19)))
def scatters(bins: Array, weights: Array, last: Array) -> Any:
    last[bins] = weights
    peaks, latest = np.zeros(19), np.full(19, -1)
    for i in range(len(bins)):
        peaks[bins[i]] = max(peaks[bins[i]], weights[i])
        latest[bins[i]] = i
    return np.bincount(bins, weights), peaks, latest


@_program(lambda rng, n: (rng.random((n, n)) + n * np.eye(n), rng.random(n)))
def substitution(lower: Array, b: Array) -> Any:
    x = np.zeros(len(b))
    for i in range(len(b)):
        x[i] = (b[i] - lower[i, :i] @ x[:i]) / lower[i, i]
    return x


@_program(_matrix)
def wavefront(a: Array) -> None:
    for i in range(1, a.shape[0]):
        for j in range(1, a.shape[1]):
            a[i, j] = (a[i - 1, j] + a[i, j - 1] + a[i, j]) / 3


@_program(lambda rng, n: (rng.random((n, n)) / n, rng.random(n)))
def until_converged(a: Array, b: Array) -> Any:
    x, steps = b, 0
    while True:
        x, before, steps = 0.1 * (a @ x) + b, x, steps + 1
        if np.abs(x - before).max() < 1e-4:
            return x, steps


@_program(lambda rng, n: (rng.random((n, n)), np.where(np.arange(n) == n - 3, 2 * n, rng.integers(0, n, n))))
def bad_index(a: Array, picks: Array) -> Any:
    out = np.zeros(len(a))
    for i in range(len(a)):
        for j in range(len(picks)):
            out[i] += a[i, picks[j]]
    return out


@_program(lambda rng, n: (rng.random((n, n)), rng.random(n)))
def with_host_work(a: Array, x: Array) -> Any:
    x *= 2
    for i in range(1, len(x)):
        x[i] += np.sin(x[i - 1])
    return np.linalg.solve(a + len(x) * np.eye(len(x)), x) + 1
