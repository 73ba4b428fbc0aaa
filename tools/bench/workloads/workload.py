"""What a workload consists of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Arguments = tuple[Any, ...]
Function = Callable[..., Any]

SIZES = ("small", "medium", "large")
# Every workload has this size too. At it, scalar loops finish quickly in the interpreter.
TEST_SIZE = "tiny"

# The Numba contenders rebind this name to `numba.prange`; elsewhere the adapted functions are plain Python.
prange = range


@dataclass(frozen=True)
class Workload:
    """A function, the forms of it that the peers run, and its inputs."""

    function: Function
    """The plain function. docc compiles it unmodified."""
    for_numba: Function
    """The same computation as a Numba user writes it: explicit loops, with `prange` where it is legal."""
    make: Callable[..., Arguments]
    """Builds the arguments from a random generator and the numbers of one entry of `sizes`."""
    sizes: Mapping[str, tuple[int, ...]]
    vectorized: Function | None = None
    """The idiomatic NumPy form of a `function` whose scalar loops would take the interpreter minutes."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def baseline(self) -> Function:
        """What NumPy is timed on, and the oracle for everyone."""
        return self.vectorized or self.function

    def inputs(self, size: str) -> Arguments:
        """New arguments, with the same values on every call."""
        return self.make(np.random.default_rng(0), *self.sizes[size])
