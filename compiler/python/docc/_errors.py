"""The exceptions and warnings that users meet."""

import linecache
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

UNKNOWN_NAN = (
    "Python's answer depends on whether two NaNs are one object, which compiled code does not know here. "
    "Test with math.isnan instead."
)


class SourceLine(NamedTuple):
    filename: str
    line: int
    function: str

    @property
    def text(self) -> str:
        return linecache.getline(self.filename, self.line).strip()


CALL_SITE = SourceLine("", 0, "")
"""Heads the stack of a helper that is compiled once for several calls. Only the run tells which it is."""


OUT_OF_MEMORY, OUT_OF_STACK = -1, -4
"""In place of the number of a check. See runtime/core/call.h."""


class Failure(NamedTuple):
    """The exception of a check that fails at run time."""

    kind: type[BaseException]
    arguments: tuple[object, ...]
    is_template: bool = False
    """Whether the one argument is a message with a `{}` for each of the check's details."""

    def exception(self, details: Sequence[int]) -> BaseException:
        return (
            self.kind(str(self.arguments[0]).format(*details))
            if self.is_template
            else self.kind(*self.arguments)
        )


class Restarts(NamedTuple):
    """The failures after which Python starts a call over, by the numbers of their sites."""

    checks: frozenset[int] = frozenset()
    host_calls: frozenset[int] = frozenset()
    """For these, only an exception that Python would not have raised counts."""
    undoes: bool = False
    """Whether the code keeps an undo log of its writes to arrays."""
    are_expected: bool = False
    """Whether it does, and may run only where that log is sure to work, as a failure would be no surprise."""


class CompileError(Exception):
    """A function uses something that cannot be compiled.

    `filename` and `lineno` say where. The message also has the source text and what to do.
    """

    __module__ = "docc.python"
    _outermost_line = 0
    """The line of the compiled function itself, where `lineno` may be a callee's."""

    def __init__(self, message: str, filename: str | None = None, lineno: int | None = None) -> None:
        super().__init__(message)
        self.filename = filename
        self.lineno = lineno

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.filename, self.lineno)


class RunsInPythonError(CompileError):
    """The code needs Python. A call runs it there; only `export` and `tune` let the error out."""


class CannotStartOverError(RunsInPythonError):
    """The code compiles, but a late failure may follow something that cannot be taken back."""


class IntegerLimitError(OverflowError):
    """A Python int has outgrown the 64 bits that compiled code gives it. Python would have gone on."""


NOT_PYTHONS = (CompileError, IntegerLimitError)
"""What compiled code raises where Python would have gone on. No handler in it may catch these."""


def is_strict() -> bool:
    """Whether a fault in docc must raise, as tests and the fuzzer want, where users get a warning."""
    return os.environ.get("DOCC_STRICT") == "1"


class DoccPerformanceWarning(UserWarning):
    """The result is right, but something makes it slower than it could be."""

    __module__ = "docc.python"


def warn_of_speed(message: str) -> None:
    """Points at the first line on the stack that is not docc's."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("docc."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DoccPerformanceWarning, stacklevel=level)


class UnsupportedError(Exception):
    """Becomes a CompileError once the line is added. `remedy` tells the user what to do."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem)
        self.remedy = remedy
        self.rare_arm: Any = None
        """The branch that the problem is in, if the frontend expects it never to be taken."""


class NeedsPythonError(UnsupportedError):
    """Compiled code would give another result than Python. No other lowering may be tried."""


def compile_error(
    problem: str, remedy: str, stack: Sequence[SourceLine], kind: type[CompileError] = CompileError
) -> CompileError:
    """`stack` runs from the decorated function to the innermost inlined call."""
    lines = [problem]
    for place in stack:
        lines.append(f'  File "{place.filename}", line {place.line}, in {place.function}')
        if place.text:
            lines.append(f"    {place.text}")
    lines.append(remedy)
    error = kind("\n".join(lines), stack[-1].filename, stack[-1].line)
    error._outermost_line = stack[0].line
    return error
