"""`np.errstate`, in `with` and as a decorator. Compiled code never warns, so it changes nothing."""

from typing import Any

import numpy as np

from docc._errors import UnsupportedError

WRAPPER = np.errstate()(len).__code__
"""The code of any function that an errstate decorates. Its closure has `self` and `func`."""


def check(manager: Any) -> None:
    settings = {getattr(manager, "_" + name, None) for name in ("all", "divide", "over", "under", "invalid")}
    if not isinstance(manager, np.errstate) or settings - {None, "ignore", "warn"}:
        raise UnsupportedError(
            "This context manager is not compiled. An np.errstate is, if its modes are 'ignore' or 'warn'.",
            "Put other managers around the call. To catch a floating-point error, test with np.isfinite.",
        )
