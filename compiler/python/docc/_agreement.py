"""Tells whether two runs of a computation differ by more than regrouped sums explain."""

from typing import Any

import numpy as np

# By the bytes of a float. Relative to the element, and a tenth of it to the greatest element.
_TOLERANCES = {2: 2e-2, 4: 1e-4, 8: 1e-10}


def difference(
    found: np.ndarray[Any, Any], expected: np.ndarray[Any, Any], working: np.dtype[Any] | None = None
) -> str | None:
    """In words. `working` is the narrowest float that the values have been through."""
    if (found.shape, found.dtype) != (expected.shape, expected.dtype):
        return f"is {found.dtype}{list(found.shape)} in place of {expected.dtype}{list(expected.shape)}"
    wrong = np.asarray(found != expected)
    if wrong.any() and expected.dtype.kind in "fc":
        sizes = [np.finfo(each).bits // 8 for each in (expected.dtype, working) if each is not None]
        tolerance = _TOLERANCES[min(*sizes, 8)]
        with np.errstate(all="ignore"):
            scale = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
            wrong = np.asarray(
                ~np.isclose(found, expected, tolerance, tolerance * scale / 10, equal_nan=True)
            )
    if not wrong.any():
        return None
    first = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    where = f"differs in {wrong.sum()} of {wrong.size} elements: at {list(first)} it " if first else ""
    return f"{where}is {found[first]} in place of {expected[first]}"
