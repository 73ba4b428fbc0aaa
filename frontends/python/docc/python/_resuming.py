"""Runs a loop of a split function in a part with side exits, once Python has found the loop hot."""

import itertools
import time
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from docc.python._parts import PATIENCE, Part
from docc.python._split.functions import Exit
from docc.python._split.side_exits import Plan

# A loop in Python is hot if this many of its iterations take less than this each.
_HOT_ITERATIONS, _HOT_SECONDS = 1000, 20e-6
# Leaving a part and entering it again costs as much as this many short iterations do in Python.
_ITERATIONS_PER_EXIT = 32
# Compiled code can start in the middle of these, and of a range of such integers.
_INDEXED = (range, np.ndarray, list, tuple, str, int)


class Pace:
    """Times the iterations of a loop that Python runs."""

    def __init__(self) -> None:
        self._iterations, self._short, self._last = 0, 0, 0.0

    @property
    def has_begun(self) -> bool:
        return self._iterations > 0

    def is_hot(self) -> bool | None:
        """Call it in each iteration. None until it can tell."""
        now = time.perf_counter()
        self._iterations += 1
        self._short += now - self._last < _HOT_SECONDS
        self._last = now
        if self._short >= _HOT_ITERATIONS:
            return True
        return False if self._iterations >= 2 * _HOT_ITERATIONS else None


class Resumer:
    """One loop. Its branches become side exits one by one, as the tracer refuses them."""

    def __init__(
        self, plan: Plan, new_part: Callable[[types.FunctionType], Part], on_compiled: Callable[[Part], None]
    ) -> None:
        self._plan, self._new_part, self._on_compiled = plan, new_part, on_compiled
        self.cell = types.CellType(self._start)
        self.pace: Pace | None = Pace()
        """None once the loop is known to be hot."""
        self._part: tuple[Part, list[int]] | None = None
        self._is_compiled = False
        self._credit = PATIENCE * _ITERATIONS_PER_EXIT
        """The compiled iterations, less what the exits have cost."""

    def _start(self, items: Any, *operands: Any) -> "Run":
        if self._plan.items is None:
            return Run(self, itertools.repeat(None), has_positions=False)
        is_indexed = all(type(each) in _INDEXED or isinstance(each, np.integer) for each in operands)
        return Run(self if is_indexed else None, items, has_positions=True)

    @property
    def is_undecided(self) -> bool:
        return self.pace is not None and self.pace.has_begun

    def give_up(self) -> None:
        self.cell.cell_contents = None
        if self._part is not None:
            self._part[0].cell.cell_contents = None

    def note_exit(self, iterations: int) -> None:
        limit = PATIENCE * _ITERATIONS_PER_EXIT
        self._credit = min(self._credit + iterations - _ITERATIONS_PER_EXIT, 64 * limit)
        if self._credit < 0:
            self.give_up()

    def call(self, caught: Any, start: int, inputs: tuple[Any, ...]) -> Any:
        """What the part returns."""
        while True:
            if self._part is None:
                function, taken = self._plan.part_function()
                self._part = self._new_part(function), taken
            part, taken = self._part
            part.refusal = None
            if (result := part(caught, start, *[inputs[k] for k in taken])) is not None:
                if not self._is_compiled:
                    self._is_compiled = True
                    self._on_compiled(part)
                return result
            if part.is_compiled or not self._plan.add_exit(getattr(part.refusal, "_outermost_line", 0)):
                # Without a refusal, copying its lists at each entry has taken too long.
                if not self._is_compiled or part.refusal is None or part.cell.cell_contents is None:
                    self.give_up()
                return None
            self._part = None


class Run:
    """One run of a loop, as the driver's `Hooks.resumer` describes it."""

    def __init__(self, resumer: Resumer | None, items: Iterable[Any], *, has_positions: bool) -> None:
        self._resumer, self._items, self._has_positions = resumer, items, has_positions
        self._next = 0
        """The position of the next iteration."""
        self.rest: Iterable[Any] = ()

    def __iter__(self) -> Iterator[Any]:
        if (resumer := self._resumer) is None:
            self.rest = self._items
            return
        items = iter(self._items)
        if (pace := resumer.pace) is not None:
            for item in items:
                yield item
                self._next += 1
                if (is_hot := pace.is_hot()) is not None:
                    break
            else:
                return
            resumer.pace = None
            if not is_hot:
                resumer.give_up()
        taken = self._next
        while self._resumer is not None and resumer.cell.cell_contents is not None:
            yield self
        skipped = self._next - taken if self._has_positions else 0
        next(itertools.islice(items, skipped, skipped), None)
        self.rest = items

    def __call__(self, caught: Any, *inputs: Any) -> Any:
        """As a part. After a side exit, the value in the result is the number of its arm."""
        assert self._resumer is not None
        result = self._resumer.call(caught, self._next, inputs)
        if result is None:
            self._resumer = None
        elif result[0] == Exit.SIDE:
            arm, position = result[1]
            self._resumer.note_exit(position + 1 - self._next)
            self._next = position + 1
            return (Exit.SIDE, arm, *result[2:])
        return result
