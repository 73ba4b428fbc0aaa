"""Runs a compiled heat stencil over the blocks of a Dask array, on a local cluster.

Each worker compiles the function when it first gets a block. To use more machines, give `Client` the address
of your scheduler; its workers need docc and a C compiler, but not this file.
"""

from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster
from numpy.typing import NDArray

from docc.python import native

STEPS = 4


# Dask already gives each core a block, so the function itself stays on one.
@native(target="sequential")
def diffuse(block: NDArray[Any], steps: int) -> NDArray[Any]:
    grid = block.copy()
    for _ in range(steps):
        neighbors = grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]
        grid[1:-1, 1:-1] = 0.6 * grid[1:-1, 1:-1] + 0.1 * neighbors
    return grid


def main() -> None:
    start = np.random.default_rng(0).random((1024, 1024))
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster):
        blocks = da.from_array(start, chunks=256)
        # Each step spoils one more cell of a block's rim, so blocks overlap by that many cells.
        result = blocks.map_overlap(diffuse, depth=STEPS, boundary="none", meta=start[:0, :0], steps=STEPS)
        grid = result.compute()
    np.testing.assert_allclose(grid, diffuse.py_func(start, STEPS))
    print(f"{blocks.npartitions} blocks on 2 workers agree with NumPy.")


if __name__ == "__main__":
    main()
