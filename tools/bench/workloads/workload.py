"""What a workload consists of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tools.bench.workloads.cost import Cost

Array = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Arguments = tuple[Any, ...]
Function = Callable[..., Any]
Numbers = tuple[int, ...]

# Small stays in the L1 and L2 caches, and takes tens of microseconds compiled. Medium takes milliseconds.
# The arrays of large do not fit an L3 cache of 32 MiB, except for `nbody`, whose work is quadratic in them.
SIZES = ("small", "medium", "large")
# Every workload has this size too. At it, scalar loops finish quickly in the interpreter.
TEST_SIZE = "tiny"


def by_size(tiny: Numbers, small: Numbers, medium: Numbers, large: Numbers) -> dict[str, Numbers]:
    return dict(zip((TEST_SIZE, *SIZES), (tiny, small, medium, large), strict=True))


@dataclass(frozen=True)
class Workload:
    """A function, the forms of it that the peers run, and its inputs."""

    function: Function
    """The plain function. docc compiles it unmodified."""
    for_numba: Function
    """The same computation as a Numba user writes it: explicit loops, with `prange` where it is legal."""
    for_jax: Function | None
    """The same computation for `jax.jit`, if it has a reasonable form. Its `int` arguments are static."""
    make: Callable[..., Arguments]
    """Builds the arguments from a random generator and the numbers of one entry of `sizes`."""
    cost: Callable[..., Cost]
    """The least work of a call, from its arguments."""
    sizes: Mapping[str, Numbers]
    vectorized: Function | None = None
    """The NumPy form of a `function` whose scalar loops would take the interpreter minutes."""
    writes: tuple[int, ...] = ()
    """The positions of the arguments that it changes, if it returns None. `for_jax` returns their values."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def family(self) -> str:
        return self.function.__module__.rpartition(".")[2]

    @property
    def baseline(self) -> Function:
        """What NumPy is timed on, and the oracle for everyone."""
        return self.vectorized or self.function

    def inputs(self, size: str) -> Arguments:
        """New arguments, with the same values on every call."""
        return self.make(np.random.default_rng(0), *self.sizes[size])
