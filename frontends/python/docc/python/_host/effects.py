"""Late failures: cases that only Python handles, and that show only at run time. Python starts the call over.

Nothing may then happen twice. Copies of the caller's objects are dropped, and an undo log takes back the
writes to its arrays. A host call such as `print` cannot be taken back, so a function in which a late failure
may follow one is not compiled whole.
"""

import dataclasses
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from docc import _core
from docc._core import Expr
from docc._errors import (
    NOT_PYTHONS,
    OUT_OF_MEMORY,
    OUT_OF_STACK,
    CannotStartOverError,
    CompileError,
    Restarts,
    compile_error,
)
from docc._staging.trace import state
from docc._staging.trace.traced import Traced

F = TypeVar("F", bound=Callable[..., Any])


@dataclasses.dataclass
class _Record:
    late_checks: set[int] = dataclasses.field(default_factory=set)
    """The numbers of `require_or_start_over`'s checks."""
    dead_ends: set[int] = dataclasses.field(default_factory=set)
    """Those of them that fail whenever they are reached."""
    catches_memory_errors: bool = False


_records: weakref.WeakKeyDictionary[state.Trace, _Record] = weakref.WeakKeyDictionary()


def _record(trace: state.Trace) -> _Record:
    return _records.setdefault(trace, _Record())


def begin() -> None:
    """Notes the start of the compiled function."""
    _records[state.active()] = _Record()


def note_catches_memory_errors() -> None:
    _record(state.active()).catches_memory_errors = True


def repeatable(function: F) -> F:
    """Marks the function of a host call as one that has no effect, as `Site.is_repeatable` does."""
    vars(function)["is_repeatable"] = True
    return function


def failing_late(function: F) -> F:
    """Marks the function of a host call as one that may raise a late failure."""
    vars(function)["may_fail_late"] = True
    return function


def require_or_start_over(condition: Expr, message: str, kind: type[BaseException] = CompileError) -> None:
    """For a case in which Python gives a result and compiled code cannot.

    `kind` is raised only where Python cannot take over, as on a GPU.
    """
    trace = state.active()
    check = len(trace.failures)
    try:
        with state.handled_by(()):  # Python would raise nothing.
            state.require(condition, kind, message)
    finally:  # A check that always fails ends the path with an exception.
        made = range(check, len(trace.failures))
        _record(trace).late_checks.update(made)
        _record(trace).dead_ends.update(made if condition.constant is False else ())


def host_function(trace: state.Trace, site: int) -> Any:
    function = trace.host_sites[site][0]
    return getattr(function, "__wrapped__", function)


class LateFailures:
    """Those of a finished trace. With `are_all_late`, Python starts over after any exception."""

    def __init__(self, traced: Traced, *, are_all_late: bool = False) -> None:
        self._traced, self._are_all_late = traced, are_all_late
        trace, sites = traced.trace, _core.sites_of(traced.module)
        record = _record(trace)
        self._checks = {
            k
            for k in sites.checks
            if are_all_late or k in record.late_checks or trace.failures[k].kind in NOT_PYTHONS
        }
        functions = {k: host_function(trace, k) for k in sites.host_calls}
        self._host_calls = set(functions)
        self._doubtful = {
            k for k, x in functions.items() if are_all_late or getattr(x, "may_fail_late", False)
        }
        self._lasting = {k for k, x in functions.items() if not getattr(x, "is_repeatable", False)}
        after = _core.sites_after(traced.module, self._lasting)
        self._checks_too_late = self._checks & after.checks
        self._host_calls_too_late = self._lasting | after.host_calls

    def refusal(self) -> CompileError | None:
        """Why Python might be unable to start over, if it might."""
        trace = self._traced.trace
        if not self._checks_too_late and not self._doubtful & self._host_calls_too_late:
            return None
        site = min(self._lasting & self._doubtful or self._lasting)
        title = getattr(host_function(trace, site), "title", "This call")
        problem = (
            f"The type of what {title} returns is known only when it has run."
            if site in self._doubtful and not self._are_all_late
            else f"{title} could not be taken back if the code after it met a case that only Python handles."
        )
        remedy = "Keep the work in loops that do not make this call."
        return compile_error(problem, remedy, trace.host_stacks[site], CannotStartOverError)

    def prepared(self) -> Traced:
        """The trace with its restarts, and with an undo log if it needs one."""
        traced, trace = self._traced, self._traced.trace
        checks, host_calls = (
            self._checks - self._checks_too_late,
            self._host_calls - self._host_calls_too_late,
        )
        written = [each for each in trace.storages if each.stamp < 0 and each.stores]
        recurses = trace.frontend.heap is not None and bool(trace.frontend.heap.recursive)
        undoes = bool(written and (checks or host_calls & self._doubtful or recurses))
        if written and not undoes:
            return traced
        if not self._lasting:
            checks.add(OUT_OF_STACK)
            if not written and (self._are_all_late or _record(trace).catches_memory_errors):
                checks.add(OUT_OF_MEMORY)
        if undoes:
            parameters = {each.storage for each in traced.declared.values()}
            traced = traced._replace(
                module=_core.with_undo(traced.module, not parameters.issuperset(written))
            )
        expected = self._are_all_late or bool(
            host_calls & self._doubtful or checks & _record(trace).dead_ends
        )
        return traced._replace(
            restarts=Restarts(frozenset(checks), frozenset(host_calls), undoes, undoes and expected)
        )
