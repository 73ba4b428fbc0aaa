"""Finds the failures after which a call can start over in Python, as it has had no effect yet."""

import dataclasses
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from docc._core import Expr
from docc._errors import OUT_OF_MEMORY, OUT_OF_STACK, IntegerLimitError
from docc._staging.trace import classes, state, values
from docc._staging.trace.packing import Input
from docc.python._host import stand_ins

F = TypeVar("F", bound=Callable[..., Any])

_COMPARISONS = frozenset(["__eq__", "__hash__", "__lt__", "__gt__"])


@dataclasses.dataclass
class _Record:
    outermost: object = None
    """`Trace.pending` outside all loops and branches."""
    late_checks: dict[int, bool] = dataclasses.field(default_factory=dict)
    """The numbers of `require_or_start_over`'s checks, and whether each comes before all effects."""
    runs_users_code: bool = False
    catches_memory_errors: bool = False


_records: weakref.WeakKeyDictionary[state.Trace, _Record] = weakref.WeakKeyDictionary()


def _record(trace: state.Trace) -> _Record:
    return _records.setdefault(trace, _Record())


def begin() -> None:
    """Notes the start of the compiled function."""
    _records[state.active()] = _Record(outermost=state.active().pending)


def note_catches_memory_errors() -> None:
    _record(state.active()).catches_memory_errors = True


def repeatable(function: F) -> F:
    """Marks the function of a host call as one that has no effect, as `Site.is_repeatable` does."""
    vars(function)["is_repeatable"] = True
    return function


def note_compared(value: Any) -> None:
    """Notes that a run-time list or dict may compare or hash the value, which may run the user's methods."""
    kinds = [type(each.example) for each in stand_ins.leaves(value) if isinstance(each, Input)]
    if values.users_special_methods(value).union(*map(classes.users_methods, kinds)) & _COMPARISONS:
        _record(state.active()).runs_users_code = True


def has_effects(trace: state.Trace) -> bool:
    """Whether what has been traced so far may do something that outlasts the call."""
    return (
        _record(trace).runs_users_code
        or any(each.stamp < 0 and each.stores for each in trace.storages)
        or not all(getattr(site, "is_repeatable", False) for site, _ in trace.host_sites)
    )


def is_before_effects(trace: state.Trace) -> bool:
    """Whether no effect can have happened when control gets here."""
    return trace.pending is _record(trace).outermost and not has_effects(trace)


def require_or_start_over(condition: Expr, kind: type[BaseException], message: str) -> None:
    """For a case in which Python gives a result and compiled code cannot. It raises only after an effect."""
    trace = state.active()
    record, check = _record(trace), len(trace.failures)
    try:
        with state.handled_by(()):  # Python would raise nothing.
            state.require(condition, kind, message)
    finally:  # A check that always fails ends the path with an exception.
        if len(trace.failures) > check:
            record.late_checks[check] = is_before_effects(trace)


def may_fail_for_good(trace: state.Trace) -> bool:
    """Whether a finished trace may meet a case that only Python handles, and then be unable to start over."""
    may_overflow = any(each.kind is IntegerLimitError for each in trace.failures)
    return has_effects(trace) and (may_overflow or not all(_record(trace).late_checks.values()))


def checks_that_start_over(trace: state.Trace) -> frozenset[int]:
    """For a finished trace."""
    checks = _record(trace).late_checks
    if has_effects(trace):
        return frozenset(check for check, is_early in checks.items() if is_early)
    overflows = [check for check, each in enumerate(trace.failures) if each.kind is IntegerLimitError]
    memory = [OUT_OF_MEMORY] if _record(trace).catches_memory_errors else []
    return frozenset([*checks, *overflows, *memory, OUT_OF_STACK])
