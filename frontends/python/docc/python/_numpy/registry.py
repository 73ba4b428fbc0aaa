"""The tables that say how a function, an array method or an array attribute is compiled.

A lowering has the signature of the function that it stands for, and gets traced values as arguments.
Parameters that it leaves out are reported as unsupported.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from docc._staging.trace import state

Lowering = Callable[..., Any]
F = TypeVar("F", bound=Lowering)

FUNCTIONS: dict[Any, Lowering] = {}
METHODS: dict[str, Lowering] = {}
"""Of arrays and of NumPy's scalars."""
ATTRIBUTES: dict[str, Lowering] = {}
UFUNC_METHODS: dict[str, Lowering] = {}
"""Each takes the ufunc first."""
SUBSCRIPTS: dict[int, Lowering] = {}
"""By the id of an object such as `np.mgrid`. Each takes the key."""
PURE: set[Any] = set()
"""Functions that are simply called at compile time when all their arguments are constants."""
TAKES_UNIONS: set[Lowering] = set()
"""Other lowerings are traced once for each type that their arguments may have."""
WITH_ARRAY_LOOPS: set[Any] = set()


def lowers(*functions: Any, method: str | None = None, attribute: str | None = None) -> Callable[[F], F]:
    def register(lowering: F) -> F:
        FUNCTIONS.update(dict.fromkeys(functions, lowering))
        if method:
            METHODS[method] = lowering
        if attribute:
            ATTRIBUTES[attribute] = lowering
        return lowering

    return register


def takes_unions(lowering: F) -> F:
    TAKES_UNIONS.add(lowering)
    return lowering


def with_array_loops(function: F) -> F:
    """Under `inlined`: its loops are part of an array operation, and so are optimized on every target."""
    WITH_ARRAY_LOOPS.add(function)
    return function


def primitive(lowering: F) -> F:
    """Lets `inlined` code call a function that works on traced values."""
    return lowers(lowering)(lowering)


def inlined(function: F) -> F:
    """For a lowering that is ordinary NumPy code. It is compiled as if the user had written it."""

    @functools.wraps(function)
    def lowering(*args: Any, **kwargs: Any) -> Any:
        return state.active().call(function, *args, **kwargs)

    FUNCTIONS[lowering] = lowering
    return lowering  # type: ignore[return-value]
