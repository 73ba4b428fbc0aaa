"""Whether the caller wants to hear of floating-point errors. Only NumPy itself can report them."""

import functools
import re
import warnings
from typing import Any

import numpy as np
from numpy._core.umath import _extobj_contextvar

from docc import _core

Filters = tuple[tuple[Any, ...], ...]

_CAUSES = {"divide": "divide by zero", "over": "overflow", "under": "underflow", "invalid": "invalid value"}
_WHATEVER_THE_ERRSTATE = (
    (RuntimeWarning, "Mean of empty slice"),
    (RuntimeWarning, "Mean of empty slice."),
    (RuntimeWarning, "All-NaN slice encountered"),
    (RuntimeWarning, "All-NaN axis encountered"),
    (RuntimeWarning, "Degrees of freedom <= 0 for slice"),
    (RuntimeWarning, "Degrees of freedom <= 0 for slice."),
    (np.exceptions.ComplexWarning, "Casting complex values to real discards the imaginary part"),
)


def _operations() -> set[str]:
    """What can follow "encountered in"."""
    ufuncs = {each.__name__ for each in vars(np).values() if isinstance(each, np.ufunc)}
    return {*ufuncs, *(f"scalar {name}" for name in ufuncs), "cast", "reduce", "accumulate", "dot", "at"}


def _raises(filters: Filters, category: type[Warning], text: str) -> bool:
    """The first filter that matches decides. One for a certain module or line may or may not match."""
    for action, message, kind, module, line in filters:
        matches = message is None or (
            message == text if isinstance(message, str) else re.match(message, text)
        )
        if matches and issubclass(category, kind) and (action == "error" or not (module or line)):
            return bool(action == "error")
    return False


@functools.lru_cache(maxsize=64)
def _make_errors(filters: Filters, causes: tuple[str, ...]) -> bool:
    """Whether the filters make an error of any warning that NumPy could emit, given its errstate's causes."""
    # ComplexWarning is a RuntimeWarning, so this finds the filters for either, and for their bases.
    if not any(each[0] == "error" and issubclass(np.exceptions.ComplexWarning, each[2]) for each in filters):
        return False
    texts = [f"{_CAUSES[cause]} encountered in {name}" for name in _operations() for cause in causes]
    possible = [*_WHATEVER_THE_ERRSTATE, *((RuntimeWarning, text) for text in texts)]
    return any(_raises(filters, *each) for each in possible)


def _is_strict(filters: Filters) -> bool:
    modes = np.geterr()
    if any(mode not in ("ignore", "warn") for mode in modes.values()):
        return True
    return _make_errors(filters, tuple(cause for cause, mode in modes.items() if mode == "warn"))


def watch() -> None:
    """Has the dispatcher ask `_is_strict` whenever the errstate or the warning filters have changed."""
    _core.watch_strictness(_extobj_contextvar, vars(warnings), _is_strict)
