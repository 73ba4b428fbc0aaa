"""Strings that hold run-time values. Python puts them together when they are printed or raised."""

from collections.abc import Callable
from typing import Any

from docc._ops import views
from docc._trace import state, values
from docc._trace.array import Tensor
from docc._trace.packing import Computed


class Text(Computed):
    description = "a string made from run-time values"

    def __init__(self, function: Callable[..., Any], *parts: Any) -> None:
        # An array is shown as it is now, whatever happens to it before the string is used.
        super().__init__(
            function, [views.copy(x) if isinstance(x, Tensor) else values.evaluated(x) for x in parts]
        )


def deferred(function: Callable[..., Any], *parts: Any) -> Any:
    """`function(*parts)`, now if the parts are constants."""
    return state.evaluate_now(function, *parts) if values.is_constant(parts) else Text(function, *parts)
