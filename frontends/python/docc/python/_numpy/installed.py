"""Where the supported releases of NumPy differ. The installed one is asked what it does."""

from collections.abc import Callable
from typing import Any

import numpy as np


def _raises(kind: type[Exception], function: Callable[..., Any], *arguments: Any) -> bool:
    try:
        function(*arguments)
    except kind:
        return True
    return False


_BYTES = np.zeros(1, np.uint8)

with np.errstate(all="ignore"):
    WHERE_CHECKS_INTEGERS = _raises(OverflowError, np.where, True, _BYTES, -1)
    DIGITIZE_REFUSES_NAN = _raises(ValueError, np.digitize, 1, [0, 2, np.nan])
    OUTER_KEEPS_NUMBERS_WEAK = np.add.outer(_BYTES, 1).dtype == np.uint8
    COMPLEX_ZERO_INVERTS_TO_INFINITY = bool(np.isinf(np.reciprocal(0j)))
