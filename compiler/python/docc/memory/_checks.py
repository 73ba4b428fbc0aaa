"""Checks the numbers that users give."""

import numbers
import operator
from typing import Any


def integer(name: str, value: Any, least: int = 0, most: int = 2**63 - 1) -> int:
    """A float that is a whole number will do, as in 80e9."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value <= most:
        raise ValueError(f"{name}={value!r} is not allowed. Use an integer from {least} to {most}.")
    return operator.index(value)


def slack(value: Any) -> float:
    if not isinstance(value, numbers.Real) or not float(value) > 0:
        raise ValueError(f"slack={value!r} is not allowed. Use a number above 0, or math.inf.")
    return float(value)


def stream(value: Any) -> int:
    """The handle of a stream of PyTorch's or CuPy's."""
    handle = getattr(value, "cuda_stream", getattr(value, "ptr", value))
    return integer("stream", 0 if handle is None else handle)
