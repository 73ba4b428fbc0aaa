"""Turns the status of a failed call into the exception that Python would have raised."""

import sys
import types
from collections.abc import Sequence
from typing import NamedTuple

from docc._code import PRIVATE_MODULES
from docc._errors import (
    CALL_SITE,
    NOT_PYTHONS,
    OUT_OF_MEMORY,
    OUT_OF_STACK,
    CannotStartOverError,
    Failure,
    Restarts,
    RunsInPythonError,
    SourceLine,
)

_GET_FRAME = compile("frame = get_frame()", "", "exec")


def _traceback(stack: Sequence[SourceLine], inner: types.TracebackType | None) -> types.TracebackType | None:
    for filename, line, function in reversed(stack):
        names = {"get_frame": sys._getframe}
        exec(_GET_FRAME.replace(co_filename=filename, co_name=function, co_firstlineno=line), names)
        inner = types.TracebackType(inner, names.pop("frame"), -1, line)  # type: ignore[arg-type]
    return inner


class Explainer(NamedTuple):
    failures: Sequence[Failure]
    places: Sequence[tuple[tuple[SourceLine, ...], str, str]]
    """For each of the IR's file numbers: the calls that led there, the file and the function."""
    restarts: Restarts = Restarts()

    @property
    def starts_over(self) -> type[Exception]:
        """What it gives where Python is to run the call."""
        return RunsInPythonError

    @property
    def cannot_undo(self) -> type[Exception]:
        return CannotStartOverError

    def _stack(self, file: int, line: int) -> list[SourceLine]:
        callers, filename, function = self.places[file]
        return [*callers, SourceLine(filename, line, function)]

    def __call__(
        self,
        check: int,
        place: tuple[int, int],
        caller: tuple[int, int],
        details: Sequence[int],
        raised: BaseException | None,
        may_start_over: bool,
    ) -> BaseException:
        if raised is not None:
            error = raised
        elif check == OUT_OF_MEMORY:
            error = MemoryError(f"Unable to allocate {details[0] / 2**30:.3g} GiB for an array")
        elif check == OUT_OF_STACK:
            error = RecursionError("maximum recursion depth exceeded: the thread's stack is full")
        else:
            error = self.failures[check].exception(details)
        is_late = isinstance(raised, NOT_PYTHONS) and details[0] in self.restarts.host_calls
        if may_start_over and (check in self.restarts.checks if raised is None else is_late):
            return RunsInPythonError(str(error))
        if not place[1]:
            return error
        stack = self._stack(*place)
        if stack[0] == CALL_SITE:
            stack[:1] = self._stack(*caller)
        inner = error.__traceback__
        while inner and inner.tb_frame.f_globals.get("__name__", "").startswith(PRIVATE_MODULES):
            inner = inner.tb_next
        return error.with_traceback(_traceback(stack, inner))
