"""Chooses the regions of a module that are lifted."""

import hashlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from docc._cc import work
from docc._cc.arguments import Settings
from docc._cc.errors import LeftAloneError
from docc._cc.flow import Flow, Loop
from docc._cc.llvm_text import Block, Function, Module
from docc._cc.normal_form import normalized_flow
from docc._cc.plan import Plan
from docc._cc.region import Region
from docc._errors import SourceLine, is_strict

if TYPE_CHECKING:
    from docc._cc.parts import Candidate, Part

_MAX_NESTS = 32


class Verdict(NamedTuple):
    place: SourceLine
    last_line: int
    gains: list[str] | None
    reason: str
    """Why it is left alone, if it has no gains."""
    candidate: "Candidate | None"


class Tuner:
    def __init__(self, module: Module, settings: Settings, folder: Path) -> None:
        """The folder gets the IR after each pass, if the settings ask for that."""
        self._module, self._settings, self._folder = module, settings, folder
        self._stem = f"docc_{hashlib.sha256(module.text.encode()).hexdigest()[:12]}"
        self.parts: list[Part] = []
        self.verdicts: list[Verdict] = []
        self._lifted_blocks: set[Block] = set()
        for function in module.functions_with_loops():
            flow = normalized_flow(function)
            self._visit(function, flow, flow.outermost)

    def _note(
        self,
        function: Function,
        loop: Loop,
        gains: list[str] | None,
        reason: str,
        candidate: "Candidate | None",
    ) -> None:
        if self._settings.explanation is not None:
            file, line = self._module.place_of(loop.header.instructions[-1])
            places = (self._module.place_of(each) for block in loop.blocks for each in block.instructions)
            last = max([line, *(number for name, number in places if name == file)])
            place = SourceLine(file, line, self._module.source_name(function))
            self.verdicts.append(Verdict(place, last, gains, reason, candidate))

    def _plan(self, function: Function, flow: Flow, nests: list[Loop]) -> Plan:
        if self._settings.blacklist and self._settings.blacklist.fullmatch(function.name):
            raise LeftAloneError("its function is blacklisted")
        if ".omp_outlined" in function.name or ".omp_task_entry" in function.name:
            raise LeftAloneError("it is under an OpenMP pragma")
        region = Region(self._module, function, flow, nests)
        # Around a GPU's kernels, a `while` loop keeps the arrays on the device.
        return Plan(region, self._lifted_blocks, takes_while_loops=self._settings.is_offloaded)

    def _longest_plan(self, function: Function, flow: Flow, loops: list[Loop]) -> Plan:
        """For the first loop, and as many after it as can be lifted with it."""
        plan = self._plan(function, flow, loops[:1])
        for count in range(2, min(len(loops), _MAX_NESTS) + 1) if plan.is_regular else ():
            try:
                longer = self._plan(function, flow, loops[:count])
            except LeftAloneError:
                break
            if not longer.is_regular:
                break
            plan = longer
        return plan

    def _candidate(self, plan: Plan) -> "Candidate":
        work.require(plan, 0 if self._settings.lifts_all else work.LEAST)
        from docc._cc.parts import (
            Candidate,  # It loads the optimizer and NumPy, which many files do not need.
        )

        return Candidate(plan, f"{self._stem}_{len(self.parts)}", self._settings, self._folder)

    @staticmethod
    def _reason(function: Function, error: Exception) -> str:
        """A fault in docc costs the loop its tuning, and does not stop the build."""
        if isinstance(error, LeftAloneError):
            return str(error)
        if is_strict():
            raise error
        problem = f"docc failed on it ({type(error).__name__}: {error})"
        print(
            f"docc: warning: a loop in {function.name} is not tuned, as {problem}. Please report it.",
            file=sys.stderr,
        )
        return problem

    def _visit(self, function: Function, flow: Flow, loops: list[Loop]) -> None:
        while loops:
            candidate = None
            try:
                plan = self._longest_plan(function, flow, loops)
                self.parts.append(part := (candidate := self._candidate(plan)).part())
            except Exception as error:
                self._note(function, loops[0], None, self._reason(function, error), candidate)
                self._visit(function, flow, loops[0].children)
                loops = loops[1:]
            else:
                self._lifted_blocks |= plan.region.blocks
                for loop in plan.region.nests:
                    self._note(function, loop, part.gains, "", candidate if loop is loops[0] else None)
                loops = loops[len(plan.region.nests) :]
