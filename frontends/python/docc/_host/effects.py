"""Finds the failures after which a call can start over in Python, as it has had no effect yet."""

import dataclasses
import weakref

from docc._core import Expr
from docc._trace import state


@dataclasses.dataclass
class _Record:
    outermost: object = None
    """`Trace.pending` outside all loops and branches."""
    limits: dict[int, bool] = dataclasses.field(default_factory=dict)
    """The sites of `require_or_start_over`'s checks, and whether each comes before all effects."""


_records: weakref.WeakKeyDictionary[state.Trace, _Record] = weakref.WeakKeyDictionary()


def _record(trace: state.Trace) -> _Record:
    return _records.setdefault(trace, _Record())


def begin() -> None:
    """Notes the start of the compiled function."""
    _record(state.active()).outermost = state.active().pending


def has_effects(trace: state.Trace) -> bool:
    """Whether what has been traced so far may do something that outlasts the call."""
    writes_inputs = any(each.stamp < 0 and each.stores for each in trace.storages)
    return writes_inputs or not all(getattr(site, "is_repeatable", False) for site, _ in trace.host_sites)


def require_or_start_over(condition: Expr, kind: type[BaseException], message: str) -> None:
    """For a case in which Python gives a result and compiled code cannot. It raises only after an effect."""
    trace = state.active()
    record, site = _record(trace), len(trace.failures)
    try:
        state.require(condition, kind, message)
    finally:  # A check that always fails ends the path with an exception.
        if len(trace.failures) > site:
            record.limits[site] = trace.pending is record.outermost and not has_effects(trace)


def sites_that_start_over(trace: state.Trace, *, fallback: bool) -> frozenset[int]:
    """For a finished trace. With `fallback`, an int that outgrows 64 bits counts too."""
    limits = _record(trace).limits
    if has_effects(trace):
        return frozenset(site for site, is_early in limits.items() if is_early)
    overflows = [site for site, each in enumerate(trace.failures) if fallback and each.kind is OverflowError]
    return frozenset([*limits, *overflows])
