"""The pieces of a split function: parts, which are compiled, and regions, which Python runs."""

import time
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from docc import _core
from docc._errors import (
    CompileError,
    RunsInPythonError,
    SourceLine,
    compile_error,
    is_strict,
)
from docc._jit.dispatch.variant import Variant
from docc._sources import Step
from docc._staging.trace.inputs import MAX_ITEMS, Inputs
from docc._staging.trace.state import Trace
from docc._staging.trace.traced import Traced
from docc.python import _entry
from docc.python._frames import liveness
from docc.python._function import NativeFunction

if TYPE_CHECKING:
    from docc.python._splits import Split

# Each string and each length of a list takes a variant, and a loop in Python can bring any number of those.
_MAX_ATTEMPTS = 8
# After this many calls in which nothing was compiled, a driver stops asking.
PATIENCE = 16
# A part that declines so many times in a row, less than this apart, costs more than it saves.
_QUICK_SECONDS = 200e-6


def _decline(*_: Any) -> None:
    return None


def kept(error: BaseException) -> CompileError:
    """Without the tracebacks, which would keep the arguments of a call alive."""
    place = (error.filename, error.lineno) if isinstance(error, CompileError) else ()
    made = CompileError(str(error), *place)
    made._outermost_line = getattr(error, "_outermost_line", 0)
    return made


class Region:
    """Statements that only Python runs."""

    is_compiled = False

    def __init__(self, place: SourceLine, reason: str) -> None:
        self.place = place
        self.refusal: CompileError | None = compile_error(reason, "", [place])


class Part(NativeFunction):
    """Statements as a function of their variables. It returns None where Python has to run them."""

    def __init__(
        self,
        function: types.FunctionType,
        split: "Split",
        lines: range,
        shared: liveness.Names,
        *,
        is_small: bool,
        has_side_exits: bool = False,
    ) -> None:
        super().__init__(function, split.owner.options)
        self._home, self.lines, self._shared, self._is_small = split, lines, shared, is_small
        self.place = SourceLine(function.__code__.co_filename, lines[0], function.__name__)
        self.refusal: CompileError | None = None
        self.cell = types.CellType(self if split.owner.has_parts else None)
        self._attempts = self._late_failures = self._declines = self._quick_declines = 0
        self._last_decline = 0.0
        self._has_side_exits = has_side_exits

    @property
    def is_compiled(self) -> bool:
        return bool(self._variants)

    def _refuse(self, reason: str) -> RunsInPythonError:
        return RunsInPythonError(str(compile_error(reason, "", [self.place])))

    def _trace(self, arguments: tuple[Any, ...], trace: Trace, inputs: Inputs) -> Traced:
        traced = _entry.trace_function(
            self, arguments, trace, inputs, is_part=True, has_rare_arms=not self._has_side_exits
        )
        trace = traced.trace
        if trace.frontend.rare_arms:  # One that is taken once is not rare.
            self._late_failures = PATIENCE
        if names := self._shared & trace.frontend.free_variables:
            raise self._refuse(
                f"'{min(names)}' is assigned here, and read by a function that is defined outside."
            )
        regions, heap = _core.regions(traced.module), trace.frontend.heap
        if not (heap and heap.recursive) and all(each.calls_host and not each.is_loop for each in regions):
            raise self._refuse("There is no loop or array operation to compile.")
        if self._is_small and sum(each.step == Step.ITEM for each in traced.sources) > MAX_ITEMS:
            raise self._refuse("Reading its lists at each entry would take longer than it does.")
        return traced

    def _new_variant(self, arguments: tuple[Any, ...]) -> Variant:
        self._attempts += 1
        if self._attempts > _MAX_ATTEMPTS:
            raise self._refuse(f"It has been tried for {_MAX_ATTEMPTS} kinds of variables already.")
        variant = super()._new_variant(arguments)
        self._home.note_useful()
        return variant

    def _refused(self, error: Exception) -> None:
        """The call is under way, so no error may end it."""
        if not isinstance(error, RunsInPythonError | OverflowError):
            if is_strict() and "fault in docc" in str(error):
                raise error
            self._home.owner.warn(f"runs partly in Python: {error}", self.place)
        self.refusal = kept(error)

    def _starts_over(self, error: BaseException) -> bool:
        if isinstance(error, RunsInPythonError):
            self.refusal = kept(error)
            self._late_failures += 1
            if self._late_failures > PATIENCE:
                self.cell.cell_contents = None
        return isinstance(error, RunsInPythonError)

    def _in_python(self, for_errstate: bool) -> Callable[..., Any]:
        if not for_errstate:
            now = time.perf_counter()
            is_quick, self._last_decline = now - self._last_decline < _QUICK_SECONDS, now
            self._declines += 1
            self._quick_declines = self._quick_declines + 1 if is_quick else 0
            if (self._quick_declines if self._variants else self._declines) > PATIENCE:
                self.cell.cell_contents = None
        return _decline
