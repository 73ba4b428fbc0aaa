"""What Python does when compiled code reaches a host call."""

import operator
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from docc._errors import DoccPerformanceWarning, SourceLine, compile_error
from docc.python._host import results
from docc.python._host.library import Callee

HOT_CALLS = 1000
"""A call is hot if one run of the function makes it this often,"""
HOT_SECONDS = 100e-6
"""and it takes less than this. Every thousandth call is timed."""


def _unchanged(old: Any, new: Any) -> bool:
    if old is new or type(old) is not type(new):
        return old is new
    if isinstance(old, np.ndarray):
        return bool(old.__array_interface__ == new.__array_interface__)
    return (
        repr(old) == repr(new) if isinstance(old, int | float | complex | np.generic | tuple | str) else True
    )


@np.errstate(all="ignore")  # As a decorator, it costs half of what `with` does.
def _quietly(function: Callable[..., Any], arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
    return function(*arguments, **keywords)


class Site:
    """Gets the number of this call in its run, the objects to watch, and the arguments."""

    def __init__(self, callee: Callee, names: Sequence[str], stack: Sequence[SourceLine]) -> None:
        self._callee, self._names, self.stack = callee, tuple(names), stack
        self._warned = False
        self.result: results.Type | None = None
        """None if the result is not used."""
        self.expected = ""
        """What is wrong with a result of another type."""
        self.watched: list[list[str]] = []
        """For each object to watch, the attributes that the compiled code has read when it started."""
        self.copies: list[int] = []
        """The arguments that are made for this call, so that a change to them would be lost."""
        self.is_repeatable = False
        """Whether nobody could tell if the function were abandoned after this call, and run again."""
        self.is_type_known = True
        """False if other values of the arguments may give another type than the trial call has found."""

    @property
    def may_fail_late(self) -> bool:
        return not self.is_type_known or any(self.watched) or hasattr(self._callee.function, "may_fail_late")

    @property
    def title(self) -> str:
        return self._callee.title

    def __call__(self, given: tuple[Any, ...]) -> list[Any]:
        count, objects, arguments = given
        before = self._attributes(objects) if objects else []
        lists = self._lists(arguments) if self.copies else []
        timed = count and not count % HOT_CALLS and not self._warned
        start = time.perf_counter() if timed else 0.0
        split = len(arguments) - len(self._names)
        keywords = dict(zip(self._names, arguments[split:], strict=True)) if self._names else {}
        value = _quietly(self._callee.function, arguments[:split], keywords)
        if timed and time.perf_counter() - start < HOT_SECONDS:
            self._warn(count)
        if before:
            self._check_attributes(before, objects)
        if lists and any(len(new) != len(old) or any(map(operator.is_not, new, old)) for new, old in lists):
            raise compile_error(
                f"{self._callee.title} changed a list that it was given.", "Pass a NumPy array.", self.stack
            )
        items: list[Any] = []
        if self.result is not None and not self.result.take(value, items):
            raise compile_error(
                f"{self._callee.title} returned {results.describe(value)}, but {self.expected}.",
                "The type of this result depends on values. Make the call outside, and pass its result in.",
                self.stack,
            )
        return items

    def _lists(self, arguments: Sequence[Any]) -> list[tuple[list[Any], list[Any]]]:
        return [(arguments[k], arguments[k].copy()) for k in self.copies if type(arguments[k]) is list]

    def _attributes(self, objects: Sequence[Any]) -> list[tuple[str, Any]]:
        pairs = zip(objects, self.watched, strict=True)
        return [(name, getattr(each, name, None)) for each, names in pairs for name in names]

    def _check_attributes(self, before: Sequence[tuple[str, Any]], objects: Sequence[Any]) -> None:
        for (name, old), (_, new) in zip(before, self._attributes(objects), strict=True):
            if not _unchanged(old, new):
                raise compile_error(
                    f"{self._callee.title} changed the attribute '{name}', which compiled code also reads.",
                    "Read the attribute outside the compiled function, or make this call there.",
                    self.stack,
                )

    def _warn(self, count: int) -> None:
        self._warned = True
        filename, line, function = self.stack[-1]
        warnings.warn_explicit(
            f"{self._callee.title} is not compiled, and a loop in {function} has gone back to Python {count} "
            "times for a short call of it. Call it once, on whole arrays, before the loop.",
            DoccPerformanceWarning,
            filename,
            line,
        )
