"""The arguments that the cases name, for one dtype, size and layout."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

DTYPES = ("bool", "uint8", "int32", "int64", "float32", "float64", "complex128")
SIZES = (100, 10**4, 10**7)
LAYOUTS = ("contiguous", "strided")

_KNOTS = 100


class InputKind(NamedTuple):
    make: Callable[["Inputs"], Any]
    has_dtype: bool = True
    """Whether the value depends on the dtype under test."""
    is_array: bool = True


class Inputs:
    """A strided array is every second element along the last axis of a larger one."""

    def __init__(self, dtype: str, size: int, layout: str) -> None:
        self.dtype, self.size, self.side = np.dtype(dtype), size, math.isqrt(size)
        self._is_strided = layout == "strided"
        self.get = functools.cache(self._make)

    def _make(self, name: str) -> Any:
        self.rng = np.random.default_rng(list(name.encode()))
        value = INPUT_KINDS[name].make(self)
        return self.laid_out(value) if INPUT_KINDS[name].is_array else value

    def laid_out(self, array: np.ndarray) -> np.ndarray:
        """A copy."""
        return np.repeat(array, 2, axis=-1)[..., ::2] if self._is_strided else array.copy()

    def values(self, *shape: int) -> np.ndarray:
        """Integers from 1 to 100, floats between 0 and 1, or bools that are true half of the time."""
        if self.dtype.kind == "b":
            return self.rng.random(shape) < 0.5
        if self.dtype.kind in "iu":
            return self.rng.integers(1, 101, shape, self.dtype)
        parts = self.rng.uniform(0.05, 0.95, (*shape, 2 if self.dtype.kind == "c" else 1))
        return parts.view(complex if self.dtype.kind == "c" else float)[..., 0].astype(self.dtype)

    def cube_root(self) -> int:
        return round(math.cbrt(self.size))


def _vector(s: Inputs) -> np.ndarray:
    return s.values(s.size)


def _matrix(s: Inputs) -> np.ndarray:
    return s.values(s.side, s.side)


def _factor(s: Inputs) -> np.ndarray:
    """A product of two has as many multiply-adds as the other inputs have elements."""
    return s.values(s.cube_root(), s.cube_root())


def _knots(s: Inputs) -> np.ndarray:
    low, high = (0, 1) if s.dtype.kind in "bfc" else (1, 100)
    return np.linspace(low, high, _KNOTS).astype(s.dtype)


def _with_nans(s: Inputs) -> np.ndarray:
    x = _vector(s)
    if s.dtype.kind in "fc":
        x[s.rng.random(s.size) < 0.01] = np.nan
    return x


INPUT_KINDS = {
    **dict.fromkeys(["x", "y", "z", "out"], InputKind(_vector)),
    **dict.fromkeys(["m", "m2", "out2d"], InputKind(_matrix)),
    **dict.fromkeys(["a", "b"], InputKind(_factor)),
    **dict.fromkeys(["points", "points2"], InputKind(lambda s: s.values(s.size // 3, 3))),
    "row": InputKind(lambda s: s.values(s.side)),
    "short": InputKind(lambda s: s.values(5)),
    "square": InputKind(lambda s: s.values(*[math.isqrt(s.side)] * 2)),
    "series": InputKind(lambda s: s.values(8, s.size // 8)),
    "large": InputKind(lambda s: (_vector(s) + 1).astype(s.dtype)),
    "small": InputKind(lambda s: s.rng.integers(0, 6, s.size).astype(s.dtype)),
    "ordered": InputKind(lambda s: np.sort(_vector(s))),
    "sparse": InputKind(lambda s: (_vector(s) * (s.rng.random(s.size) < 0.01)).astype(s.dtype)),
    "zeros": InputKind(lambda s: np.full(s.size, 0, s.dtype)),
    "ones": InputKind(lambda s: np.full(s.size, 1, s.dtype)),
    "gaps": InputKind(_with_nans),
    "knots": InputKind(_knots),
    "heights": InputKind(lambda s: s.values(_KNOTS)),
    "mask": InputKind(lambda s: s.rng.random(s.size) < 0.5, has_dtype=False),
    "rare": InputKind(lambda s: s.rng.random(s.size) < 0.01, has_dtype=False),
    "counts": InputKind(lambda s: s.rng.integers(0, 4, s.size), has_dtype=False),
    "places": InputKind(lambda s: s.rng.permutation(s.size), has_dtype=False),
    "labels": InputKind(lambda s: s.rng.integers(0, 100, s.size), has_dtype=False),
    "lines": InputKind(lambda s: s.rng.permutation(s.side), has_dtype=False),
    "columns": InputKind(lambda s: np.argsort(s.rng.random((s.side, s.side))), has_dtype=False),
    "c": InputKind(lambda s: s.dtype.type(3 if s.dtype.kind in "iu" else 0.3), is_array=False),
    "dtype": InputKind(lambda s: s.dtype, is_array=False),
    "n": InputKind(lambda s: s.size, has_dtype=False, is_array=False),
    "side": InputKind(lambda s: s.side, has_dtype=False, is_array=False),
}
WRITTEN = ("out", "out2d")
