"""Reads environment variables that take one of a few values."""

import os
from collections.abc import Sequence


def choice(variable: str, allowed: Sequence[str], default: str) -> str:
    """The variable's value, or `default` when it is unset or empty."""
    value = os.environ.get(variable, "").strip() or default
    if value not in allowed:
        raise ValueError(f"{variable}={value!r} is not allowed; use one of: {', '.join(allowed)}")
    return value


def switch(variable: str, default: bool) -> bool:
    """Whether the variable is 1 rather than 0."""
    return choice(variable, ("0", "1"), "1" if default else "0") == "1"
