"""NumPy's functions, methods and indexing, in terms of the op library.

Importing the package fills the tables of `registry`.
"""

from docc.python._numpy import (  # noqa: F401
    axes,
    calculus,
    creation,
    elementwise,
    flat,
    grids,
    histograms,
    joining,
    linalg,
    locating,
    matrices,
    numeric,
    padding,
    properties,
    reductions,
    searching,
    shapes,
    special,
    statistics,
    taking,
    ufuncs,
)
