"""w = alpha * x + beta * y, written as a loop and compiled for each CPU target."""

import numpy as np
from numpy.typing import NDArray

from docc.python import native

Vector = NDArray[np.float64]


def waxpby(alpha: float, x: Vector, beta: float, y: Vector, w: Vector) -> None:
    for i in range(x.shape[0]):
        w[i] = alpha * x[i] + beta * y[i]


def main() -> None:
    for target in ("none", "sequential", "openmp"):
        compiled = native(waxpby, target=target, category="desktop")
        for size in (1_000_000, 37):  # One binary serves both.
            x, y = np.random.default_rng(size).random((2, size))
            w = np.empty(size)
            compiled(2.0, x, 3.0, y, w)
            np.testing.assert_allclose(w, 2.0 * x + 3.0 * y, rtol=1e-15)
        print(f"{target}: agrees with NumPy")


if __name__ == "__main__":
    main()
