"""NumPy's functions, methods and indexing, in terms of the op library.

Importing the package fills the tables of `registry`.
"""

from docc._numpy import creation, elementwise, linalg, properties, reductions, shapes, ufuncs

__all__ = ["creation", "elementwise", "linalg", "properties", "reductions", "shapes", "ufuncs"]
