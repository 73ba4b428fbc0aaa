"""The ufuncs of `scipy.special` that are compiled. SciPy is never imported for their sake.

The others differ from the C library's by more than a few ulp, so they are left to SciPy.
"""

import functools
import sys

import numpy as np

from docc.python._numpy import ufuncs
from docc.python._numpy.registry import FUNCTIONS, takes_unions

NAMES = ("erf", "expit")


def register() -> None:
    """Takes effect if the program has imported `scipy.special` by now."""
    for name in NAMES:
        ufunc = getattr(sys.modules.get("scipy.special"), name, None)
        if isinstance(ufunc, np.ufunc) and ufunc not in FUNCTIONS:
            FUNCTIONS[ufunc] = takes_unions(functools.partial(ufuncs.call, ufunc))


register()
