"""Decides whether a call returned and wrote what the baseline does."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tools.bench.workloads.workload import Arguments, Function

# By the size of the real type in bytes. There is room for regrouped sums, fused multiply-adds and
# elementary functions a few ulp apart, but not for computing in a narrower type.
TOLERANCES = {2: 1e-2, 4: 1e-4, 8: 1e-10}


def fresh_copies(arguments: Arguments) -> Arguments:
    return tuple(value.copy(order="K") if isinstance(value, np.ndarray) else value for value in arguments)


@dataclass(frozen=True)
class Oracle:
    """Inputs, and the baseline's effect on them."""

    inputs: Arguments
    result: Any
    written: dict[int, Any]
    """The final value of each argument that the baseline changes, by position."""

    @classmethod
    def record(cls, baseline: Function, inputs: Arguments) -> "Oracle":
        arguments = fresh_copies(inputs)
        result = baseline(*arguments)
        written = {i: value for i, value in enumerate(arguments) if not _identical(value, inputs[i])}
        return cls(inputs, result, written)

    def mismatch(self, result: Any, arguments: Arguments) -> str | None:
        """The first difference between a finished call and the baseline's, or None."""
        if problem := difference("result", result, self.result):
            return problem
        for i, value in enumerate(arguments):
            if i in self.written:
                if problem := difference(f"argument {i}", value, self.written[i]):
                    return problem
            elif not _identical(value, self.inputs[i]):
                return f"argument {i} was changed, but the baseline leaves it alone"
        return None


def _identical(a: Any, b: Any) -> bool:
    return np.array_equal(a, b) or np.array_equal(a, b, equal_nan=True)


def _kind(value: Any) -> str:
    if value is None:
        return "None"
    if isinstance(value, tuple):
        return f"a tuple of {len(value)}"
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with shape {value.shape}"
    # Numba returns Python's scalars for NumPy's, so `float` and `np.float64` count as one type.
    if isinstance(value, int | float | complex | np.generic):
        return f"a scalar of {np.asarray(value).dtype}"
    return f"a {type(value).__name__}"


def difference(label: str, got: Any, expected: Any) -> str | None:
    if _kind(got) != _kind(expected):
        return f"{label} is {_kind(got)}, expected {_kind(expected)}"
    if expected is None:
        return None
    if isinstance(expected, tuple):
        problems = (difference(f"{label}[{i}]", got[i], item) for i, item in enumerate(expected))
        return next(filter(None, problems), None)

    got, expected = np.asarray(got), np.asarray(expected)
    close = np.asarray(got == expected)
    if expected.dtype.kind in "fc" and not close.all():
        tolerance = TOLERANCES[expected.real.dtype.itemsize]
        # An element that cancels to nearly zero carries the rounding error of a typical element.
        finite = np.abs(expected[np.isfinite(expected)])
        typical = float(finite.mean()) if finite.size else 0.0
        close = np.isclose(got, expected, rtol=tolerance, atol=tolerance * typical, equal_nan=True)
    if close.all():
        return None
    if expected.ndim == 0:
        return f"{label} is {got}, expected {expected}"
    first = tuple(int(i) for i in np.unravel_index(np.argmin(close), close.shape))
    return (
        f"{label} differs in {np.count_nonzero(~close)} of {close.size} elements; "
        f"at {list(first)} it is {got[first]}, expected {expected[first]}"
    )
