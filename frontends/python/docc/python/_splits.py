"""Runs a function that cannot be compiled whole: its driver in Python, and the parts that do compile."""

import ast
import inspect
import types
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from docc._errors import (
    CannotStartOverError,
    DoccPerformanceWarning,
    SourceLine,
)
from docc._options import NATIVE, Options
from docc._staging.trace.values import UNBOUND
from docc.python._frames import liveness, size, source
from docc.python._function import NativeFunction
from docc.python._parts import PATIENCE, Part, Region, kept
from docc.python._resuming import Pace, Resumer
from docc.python._split import functions, survey
from docc.python._split.driver import Driver, Shortcut
from docc.python._split.flow import mentioned
from docc.python._split.side_exits import Plan

# A longer function is not split, as it would take seconds.
_MAX_STATEMENTS = 2000
# These see the variables of the function that calls them.
_INSPECTING = frozenset(["breakpoint", "dir", "eval", "exec", "locals", "vars"])


class Split:
    """The driver of one function's code, with its parts."""

    def __init__(self, owner: "Splits", plain: types.FunctionType, *, is_callee: bool) -> None:
        self.owner, self._code, self.globals = owner, plain.__code__, plain.__globals__
        self.sites: list[Part | Region] = []
        self.is_useful = False
        """Whether a part has been compiled, here or in a callee."""
        self.callers: set[Split] = set()
        self.calls = 0
        self._resumers: list[Resumer] = []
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

    def is_worth_calling(self) -> bool:
        """One whose own parts have all been given up is not."""
        has_own = any(each.is_compiled for each in self.sites)
        return self.is_useful and (not has_own or self.is_paying())

    def is_paying(self) -> bool:
        """Whether one of its own parts is in use, or a loop may yet turn out to be hot."""
        in_use = (isinstance(x, Part) and x.is_compiled and x.cell.cell_contents for x in self.sites)
        return any(in_use) or any(each.is_undecided for each in self._resumers)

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
        pace = Pace()

        def count() -> None:
            if (is_hot := pace.is_hot()) is not None:
                cell.cell_contents = None
            if is_hot and site.refusal is not None:
                self.owner.warn(f"has a hot loop that runs in Python: {site.refusal}", self._place(loop))

        cell = types.CellType(count)
        return cell

    def resumer(self, plan: Plan, shared: liveness.Names, site: Part | Region) -> types.CellType:
        lines = range(plan.loop.lineno, (plan.loop.end_lineno or 0) + 1)

        def new_part(function: types.FunctionType) -> Part:
            return Part(function, self, lines, shared, is_small=False, has_side_exits=True)

        def on_compiled(part: Part) -> None:
            self.sites = [part if each is site else each for each in self.sites]

        self._resumers.append(made := Resumer(plan, new_part, on_compiled))
        return made.cell if self.owner.has_parts else types.CellType(None)

    def splitter(self) -> types.CellType:
        misses = 0

        def split(function: Any) -> Any:
            nonlocal misses
            is_method = type(function) is types.MethodType
            plain = function.__func__ if is_method else function
            callee = self.owner.of_callee(plain) if type(plain) is types.FunctionType else None
            if callee is None or (callee.calls > PATIENCE and not callee.is_worth_calling()):
                misses += 1
                reached.discard(callee)
                if misses > 4 * PATIENCE and not reached:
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
        self.plain, self.options, self.refusal = plain, options, kept(refusal)
        self.has_parts = has_parts
        self._is_for_a_host_call = isinstance(refusal, CannotStartOverError)
        """Such a call is no slower from Python, so nothing is lost where no part is compiled."""
        self.package = str(plain.__globals__.get("__name__", "")).partition(".")[0]
        self._splits: dict[tuple[int, int, bool], Split] = {}
        """Each keeps its code and its globals alive, so that their ids stay theirs."""
        self.has_warned, self.futile_calls = not has_parts, 0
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

    def is_futile(self) -> bool:
        """Whether the plain function should run this call. A driver without parts only slows its loops.

        Other values may reach other parts, so the driver is tried again ever more rarely.
        """
        if not self.has_warned or any(split.is_paying() for split in list(self._splits.values())):
            self.futile_calls = 0
            return False
        self.futile_calls += 1
        return self.futile_calls > 1 and (self.futile_calls < PATIENCE or self.futile_calls.bit_count() > 1)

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
        code, error = self.plain.__code__, kept(refusal)
        return SourceLine(
            error.filename or code.co_filename, error.lineno or code.co_firstlineno, code.co_name
        )

    def warn_uncompiled(self) -> None:
        if not self._is_for_a_host_call:
            self.warn(f"runs uncompiled: {self.refusal}", self.place_of(self.refusal))

    def warn(self, message: str, place: SourceLine) -> None:
        if not self.has_warned:
            self.has_warned = True
            text = f"{self.plain.__name__} {message}".rstrip()
            warnings.warn_explicit(text, DoccPerformanceWarning, place.filename, place.line)
