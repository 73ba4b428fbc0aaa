"""Python's built-ins and standard library. Importing the package adds their lowerings to the tables."""

from docc.python._stdlib import (  # noqa: F401
    builtin_functions,
    cmath_functions,
    collection_functions,
    combinations,
    folds,
    groups,
    iterators,
    math_functions,
    streams,
)
