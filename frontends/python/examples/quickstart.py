"""Compiles three NumPy functions, checks them against NumPy and prints the speedups."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from docc.python import native

Array = NDArray[Any]


@native(target="openmp")
def waxpby(alpha: float, x: Array, beta: float, y: Array, w: Array) -> Array:
    w[:] = alpha * x + beta * y
    return w


@native(target="openmp")
def heat(grid: Array, steps: int) -> Array:
    now, then = grid.copy(), grid.copy()
    for _ in range(steps):
        then[1:-1, 1:-1] = 0.25 * (now[:-2, 1:-1] + now[2:, 1:-1] + now[1:-1, :-2] + now[1:-1, 2:])
        now, then = then, now
    return now


@native(target="openmp")
def softmax(x: Array) -> Array:
    weights = np.exp(x - x.max(axis=-1, keepdims=True))
    result: Array = weights / weights.sum(axis=-1, keepdims=True)
    return result


def seconds(function: Callable[..., Any], arguments: tuple[Any, ...]) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def main() -> None:
    rng = np.random.default_rng(0)
    x, y, w = rng.random((3, 1_000_000))
    cases: list[tuple[Any, tuple[Any, ...]]] = [
        (waxpby, (2.0, x, 3.0, y, w)),
        (heat, (rng.random((500, 500)), 50)),
        (softmax, (rng.standard_normal((2000, 1000), dtype=np.float32),)),
    ]
    print(f"{'':10}{'compile':>10}{'NumPy':>12}{'docc':>12}{'speedup':>10}")
    for function, arguments in cases:
        compile_time = seconds(function.compile, arguments)
        got = function(*arguments).copy()
        np.testing.assert_allclose(got, function.py_func(*arguments), rtol=50 * np.finfo(got.dtype).eps)
        turns = [[seconds(each, arguments) for each in (function.py_func, function)] for _ in range(9)]
        plain, compiled = np.min(turns, axis=0)
        print(
            f"{function.__name__:10}{compile_time:8.2f} s{plain * 1e3:9.2f} ms{compiled * 1e3:9.2f} ms"
            f"{plain / compiled:9.1f}x"
        )
    print("All results agree with NumPy.")


if __name__ == "__main__":
    main()
