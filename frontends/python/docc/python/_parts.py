"""Runs a function that cannot be compiled whole: its driver in Python, and the parts that do compile."""

import ast
import inspect
import time
import types
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from docc import _core
from docc._errors import (
    OUT_OF_MEMORY,
    CompileError,
    DoccPerformanceWarning,
    RunsInPythonError,
    SourceLine,
    compile_error,
    is_strict,
)
from docc._jit.dispatch.variant import Variant
from docc._options import NATIVE, Options
from docc._sources import Step
from docc._staging.trace.inputs import MAX_ITEMS, Inputs
from docc._staging.trace.state import Trace
from docc._staging.trace.traced import Traced
from docc._staging.trace.values import UNBOUND
from docc.python import _entry
from docc.python._frames import liveness, size, source
from docc.python._function import NativeFunction
from docc.python._host import effects
from docc.python._split import functions, survey
from docc.python._split.driver import Driver, Shortcut
from docc.python._split.flow import mentioned

# Each string and each length of a list takes a variant, and a loop in Python can bring any number of those.
_MAX_ATTEMPTS = 8
# After this many calls in which nothing was compiled, a driver stops asking.
_PATIENCE = 16
# A part that declines so many times in a row, less than this apart, costs more than it saves.
_QUICK_SECONDS = 200e-6
# A longer function is not split, as it would take seconds.
_MAX_STATEMENTS = 2000
# A loop in Python is hot if this many of its iterations take less than this each.
_HOT_ITERATIONS, _HOT_SECONDS = 1000, 20e-6
# These see the variables of the function that calls them.
_INSPECTING = frozenset(["breakpoint", "dir", "eval", "exec", "locals", "vars"])


def _decline(*_: Any) -> None:
    return None


def _kept(error: BaseException) -> CompileError:
    """Without the tracebacks, which would keep the arguments of a call alive."""
    place = (error.filename, error.lineno) if isinstance(error, CompileError) else ()
    return CompileError(str(error), *place)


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
    ) -> None:
        super().__init__(function, split.owner.options)
        self._home, self.lines, self._shared, self._is_small = split, lines, shared, is_small
        self.place = SourceLine(function.__code__.co_filename, lines[0], function.__name__)
        self.refusal: CompileError | None = None
        self.cell = types.CellType(self if split.owner.has_parts else None)
        self._attempts = self._declines = self._quick_declines = 0
        self._last_decline = 0.0

    @property
    def is_compiled(self) -> bool:
        return bool(self._variants)

    def _refuse(self, reason: str) -> RunsInPythonError:
        return RunsInPythonError(str(compile_error(reason, "", [self.place])))

    def _trace(self, arguments: tuple[Any, ...], trace: Trace, inputs: Inputs) -> Traced:
        traced = _entry.trace_function(self, arguments, trace, inputs, is_part=True)
        trace = traced.trace
        if names := self._shared & trace.frontend.free_variables:
            raise self._refuse(
                f"'{min(names)}' is assigned here, and read by a function that is defined outside."
            )
        regions, heap = _core.regions(traced.module), trace.frontend.heap
        if not (heap and heap.recursive) and all(each.calls_host and not each.is_loop for each in regions):
            raise self._refuse("There is no loop or array operation to compile.")
        if self._options.fallback and effects.may_fail_for_good(trace):
            raise self._refuse("It may meet a case that only Python handles, after it has changed something.")
        if self._is_small and sum(each.step == Step.ITEM for each in traced.sources) > MAX_ITEMS:
            raise self._refuse("Reading its lists at each entry would take longer than it does.")
        if arguments[0] is None:
            return traced
        # The function goes on after an exception, and must find all as Python would have left it.
        if trace.host_sites or (trace.failures and effects.has_effects(trace)):
            raise self._refuse("It may raise after it has changed something, and the exception is caught.")
        restarts = range(0) if effects.has_effects(trace) else range(OUT_OF_MEMORY, len(trace.failures))
        return traced._replace(early_checks=frozenset(restarts))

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
        self.refusal = _kept(error)

    def _starts_over(self, error: BaseException) -> bool:
        if isinstance(error, RunsInPythonError):
            self.refusal = _kept(error)
        return isinstance(error, RunsInPythonError)

    def _in_python(self, for_errstate: bool) -> Callable[..., Any]:
        if not for_errstate:
            now = time.perf_counter()
            is_quick, self._last_decline = now - self._last_decline < _QUICK_SECONDS, now
            self._declines += 1
            self._quick_declines = self._quick_declines + 1 if is_quick else 0
            if (self._quick_declines if self._variants else self._declines) > _PATIENCE:
                self.cell.cell_contents = None
        return _decline


class Split:
    """The driver of one function's code, with its parts."""

    def __init__(self, owner: "Splits", plain: types.FunctionType, *, is_callee: bool) -> None:
        self.owner, self._code, self.globals = owner, plain.__code__, plain.__globals__
        self.sites: list[Part | Region] = []
        self.is_useful = False
        """Whether a part has been compiled, here or in a callee."""
        self.callers: set[Split] = set()
        self.calls = 0
        self._driver = self._new_driver(plain, is_callee=is_callee)
        self._last: tuple[Any, ...] = (None, None, None, None)

    def _new_driver(self, plain: types.FunctionType, *, is_callee: bool) -> Driver | None:
        code = self._code
        if size.compiled(code, _MAX_STATEMENTS) > _MAX_STATEMENTS:
            return None
        if (found := source.search(code, plain.__globals__)) is None:
            return None
        definition = functions.as_def(found.node)
        facts = survey.Survey(plain, definition, self.owner.package)
        # A private name, which Python mangles, is not among the code's variables as it is written.
        is_mangled = (
            liveness.local_names(definition) - facts.declared - {*code.co_varnames, *code.co_cellvars}
        )
        if is_mangled or mentioned(definition.body) & _INSPECTING - liveness.local_names(definition):
            return None
        try:
            return Driver(plain, definition, facts, self, is_callee=is_callee)
        except (RecursionError, SyntaxError):  # The driver's blocks are nested deeper than the function's.
            self.sites.clear()
            return None

    @property
    def exists(self) -> bool:
        return self._driver is not None

    def function_for(self, plain: types.FunctionType) -> types.FunctionType:
        """The driver, with the closure and the defaults of a function that has this code."""
        last, defaults, keyword_defaults, made = self._last
        if last is plain and defaults is plain.__defaults__ and keyword_defaults is plain.__kwdefaults__:
            return made  # type: ignore[no-any-return]
        if self._driver is None:
            return plain
        code = self._driver.code
        cells = self._driver.cells | dict(zip(self._code.co_freevars, plain.__closure__ or (), strict=True))
        closure = tuple(cells[name] for name in code.co_freevars)
        made = types.FunctionType(code, plain.__globals__, plain.__name__, plain.__defaults__, closure)
        made.__kwdefaults__, made.__qualname__, made.__dict__ = (
            plain.__kwdefaults__,
            plain.__qualname__,
            vars(plain),
        )
        if (
            not plain.__closure__ or plain is self.owner.plain
        ):  # Another closure's arrays must not be kept alive.
            self._last = (plain, plain.__defaults__, plain.__kwdefaults__, made)
        return made

    def note_useful(self) -> None:
        if not self.is_useful:
            self.is_useful = True
            for caller in list(self.callers):
                caller.note_useful()

    def telling_sites(self) -> list[Part | Region]:
        """All but those that have never run because a part around them is compiled."""
        compiled = [each.lines for each in self.sites if isinstance(each, Part) and each.is_compiled]
        return [
            each
            for each in self.sites
            if each.is_compiled or each.refusal or not any(each.place.line in lines for lines in compiled)
        ]

    def _place(self, node: ast.stmt) -> SourceLine:
        return SourceLine(self._code.co_filename, node.lineno, self._code.co_name)

    # The rest are the driver's `Hooks`.

    def part(
        self, function: types.FunctionType, run: Sequence[ast.stmt], shared: liveness.Names, *, is_small: bool
    ) -> Part:
        lines = range(run[0].lineno, (run[-1].end_lineno or 0) + 1)
        self.sites.append(made := Part(function, self, lines, shared, is_small=is_small))
        return made

    def python_region(self, node: ast.stmt, reason: str) -> Region:
        self.sites.append(made := Region(self._place(node), reason))
        return made

    def counter(self, loop: ast.stmt, site: Part | Region) -> types.CellType:
        iterations, short, last = 0, 0, 0.0

        def count() -> None:
            nonlocal iterations, short, last
            now = time.perf_counter()
            iterations, short, last = iterations + 1, short + (now - last < _HOT_SECONDS), now
            if short >= _HOT_ITERATIONS or iterations >= 2 * _HOT_ITERATIONS:
                cell.cell_contents = None
            if short == _HOT_ITERATIONS and site.refusal is not None:
                self.owner.warn(f"has a hot loop that runs in Python: {site.refusal}", self._place(loop))

        cell = types.CellType(count)
        return cell

    def splitter(self) -> types.CellType:
        misses = 0

        def split(function: Any) -> Any:
            nonlocal misses
            is_method = type(function) is types.MethodType
            plain = function.__func__ if is_method else function
            callee = self.owner.of_callee(plain) if type(plain) is types.FunctionType else None
            if callee is None or (callee.calls > _PATIENCE and not callee.is_useful):
                misses += 1
                if misses > 4 * _PATIENCE and not reached:
                    cell.cell_contents = None
                return self.owner.resolve(function)
            callee.calls += 1
            callee.callers.add(self)
            if callee.is_useful:
                reached.add(callee)
                self.note_useful()
            made = callee.function_for(plain)
            return types.MethodType(made, function.__self__) if is_method else made

        cell, reached = types.CellType(split), set[Split]()
        return cell

    def shortcut(self) -> Shortcut:
        return self.owner.shortcut

    def report(self) -> types.CellType:
        def once() -> None:
            cell.cell_contents = None
            if not self.is_useful:
                self.owner.warn_uncompiled()

        cell = types.CellType(None if self._code.co_flags & inspect.CO_GENERATOR else once)
        return cell


class Splits:
    """The drivers of a decorated function, and of the user's functions that Python calls for it."""

    def __init__(
        self, plain: types.FunctionType, options: Options, refusal: BaseException, *, has_parts: bool = True
    ) -> None:
        """Without parts, a driver only lets a function call itself without using the C stack."""
        self.plain, self.options, self.refusal = plain, options, _kept(refusal)
        self.has_parts = has_parts
        self.package = str(plain.__globals__.get("__name__", "")).partition(".")[0]
        self._splits: dict[tuple[int, int, bool], Split] = {}
        """Each keeps its code and its globals alive, so that their ids stay theirs."""
        self.has_warned = not has_parts
        self.shortcut = Shortcut(types.CellType(self.resolve), types.CellType(UNBOUND), types.CellType(None))

    def _split(self, plain: types.FunctionType, *, is_callee: bool) -> Split:
        key = (id(plain.__code__), id(plain.__globals__), is_callee)
        if (found := self._splits.get(key)) is None:
            found = self._splits.setdefault(key, Split(self, plain, is_callee=is_callee))
        return found

    def driver(self, plain: types.FunctionType) -> Callable[..., Any]:
        split = self._split(plain, is_callee=False)
        if not split.exists:
            self.warn_uncompiled()
        self.shortcut.function.cell_contents = UNBOUND  # Its code or its defaults may have changed.
        return split.function_for(plain)

    def resolve(self, function: Any) -> Any:
        """As `Shortcut.resolve`."""
        is_method = type(function) is types.MethodType
        callee = function.__func__ if is_method else function
        if type(callee) is not NativeFunction:
            return function
        splits = self if callee.py_func is self.plain and not self.has_parts else callee._splits
        if splits is None or (splits.has_parts and callee._variants):
            return function
        if splits.options.on_gpu or splits.options.precision != NATIVE:  # Other arguments may be refused.
            return function
        split = splits._split(callee.py_func, is_callee=True)
        made = split.function_for(callee.py_func)
        splits.shortcut.driver.cell_contents, splits.shortcut.function.cell_contents = made, callee
        split.callers.add(caller := self._split(self.plain, is_callee=False))
        if split.is_useful:
            caller.note_useful()
        return types.MethodType(made, function.__self__) if is_method else made

    def of_callee(self, plain: types.FunctionType) -> Split | None:
        found = self._splits.get((id(plain.__code__), id(plain.__globals__), True))
        module = str(plain.__globals__.get("__name__", ""))
        if found is None and survey.is_own(plain.__code__.co_filename, module, self.package):
            found = self._split(plain, is_callee=True)
        return found if found and found.exists else None

    def sites(self) -> Iterator[Part | Region]:
        self._split(self.plain, is_callee=False)
        return (site for split in list(self._splits.values()) for site in split.telling_sites())

    def place_of(self, refusal: BaseException) -> SourceLine:
        code, kept = self.plain.__code__, _kept(refusal)
        return SourceLine(kept.filename or code.co_filename, kept.lineno or code.co_firstlineno, code.co_name)

    def warn_uncompiled(self) -> None:
        self.warn(f"runs uncompiled: {self.refusal}", self.place_of(self.refusal))

    def warn(self, message: str, place: SourceLine) -> None:
        if not self.has_warned:
            self.has_warned = True
            text = f"{self.plain.__name__} {message}".rstrip()
            warnings.warn_explicit(text, DoccPerformanceWarning, place.filename, place.line)
