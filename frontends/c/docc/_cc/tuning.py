"""Chooses the regions of a module that are worth lifting, and compiles them to C."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from docc import _core, _options
from docc._cc import entry_text, lifting, work
from docc._cc.arguments import Settings
from docc._cc.entry_text import Gate
from docc._cc.errors import LeftAloneError
from docc._cc.flow import Flow, Loop
from docc._cc.llvm_text import Block, Function, Module
from docc._cc.normal_form import normalized_flow
from docc._cc.plan import Plan
from docc._cc.polynomials import Polynomial
from docc._cc.region import Region
from docc._cc.splicing import Splice
from docc._jit.compile import faults
from docc._target import cpu

# In instructions. Below the first, a call costs more than it can gain. Below the second, threads do.
_LEAST_WORK, _LEAST_WORK_FOR_THREADS = 20_000, 400_000
_MAX_NESTS = 32
_GAINS = {"parallel": "threads", "vector(": "vectors", "contract (": "a matrix product", " fixed": "tiles"}


class Verdict(NamedTuple):
    file: str
    line: int
    function: str
    text: str


class Part(NamedTuple):
    splice: Splice
    c_text: str


def _regroups_sums(optimized: str) -> bool:
    return " add= " in optimized or " sum= " in optimized or "contract (" in optimized


def _gate(plan: Plan, optimized: str) -> Gate:
    """clang vectorizes a single loop as well as we do, unless it has a sum or an elementary function."""
    is_nest = len(plan.region.loops) > 1
    has_function = re.search(r"\b(exp|log|log1p|sin|cos|tanh)\(", optimized)
    has_real_sum = re.search(r"\[\] (add|sum)= ", optimized) and any(
        x.opcode in ("fadd", "fsub", "call") for x in plan.computed
    )
    is_irregular = any(x.is_gathered for x in plan.arrays) or any(map(plan.space.depends_on_data, _lengths(plan)))
    gains_on_one_core = any(mark in optimized for mark in _GAINS if mark != "parallel")
    if gains_on_one_core and (is_nest or has_function or has_real_sum) and not is_irregular:
        return Gate(_LEAST_WORK, needs_threads=False)
    if re.search(r"^  for .* parallel" if plan.hazards else "parallel", optimized, re.MULTILINE):
        return Gate(_LEAST_WORK_FOR_THREADS, needs_threads=True)
    raise LeftAloneError("docc would not make it faster")


def _lengths(plan: Plan) -> list[Polynomial]:
    return [end - begin for begin, end in plan.space.spans.values()]


def _require_work(plan: Plan, least: int) -> None:
    if (known := work.known(plan)) is not None and known < least:
        raise LeftAloneError("it is too short")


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

    def _note(self, function: Function, loop: Loop, text: str) -> None:
        branch = loop.header.instructions[-1]
        self.verdicts.append(
            Verdict(self._module.file_of(branch), self._module.line_of(branch), function.name, text)
        )

    def _plan(self, function: Function, flow: Flow, nests: list[Loop]) -> Plan:
        if self._settings.blacklist and self._settings.blacklist.fullmatch(function.name):
            raise LeftAloneError("its function is blacklisted")
        if ".omp_outlined" in function.name or ".omp_task_entry" in function.name:
            raise LeftAloneError("it is under an OpenMP pragma")
        return Plan(Region(self._module, function, flow, nests), self._lifted_blocks, takes_while_loops=False)

    def _longest_plan(self, function: Function, flow: Flow, loops: list[Loop]) -> Plan:
        """For the first loop, and as many after it as can be lifted with it."""
        plan = self._plan(function, flow, loops[:1])
        for count in range(2, min(len(loops), _MAX_NESTS) + 1):
            try:
                plan = self._plan(function, flow, loops[:count])
            except LeftAloneError:
                break
        return plan

    def _visit(self, function: Function, flow: Flow, loops: list[Loop]) -> None:
        while loops:
            try:
                plan = self._longest_plan(function, flow, loops)
                gains = self._add_part(plan)
            except LeftAloneError as error:
                self._note(function, loops[0], f"left alone, as {error}")
                self._visit(function, flow, loops[0].children)
                loops = loops[1:]
            else:
                for loop in plan.region.nests:
                    self._note(function, loop, f"tuned, with {gains}")
                loops = loops[len(plan.region.nests) :]

    def _options(self, **more: bool) -> _core.Options:
        settings, host = self._settings, cpu.host()
        given = {
            "target": settings.target,
            "category": settings.category,
            "fp_contract": settings.fp_contract,
        }
        return _options.parse(given | settings.pass_options | more, 0).for_compiler(
            host.level, (host.l1_bytes, host.l2_bytes, host.l3_bytes)
        )

    def _compiled(self, name: str, module: _core.Module, options: _core.Options) -> tuple[str, str]:
        """The optimized IR, and the C."""
        stages = [("lifted", module)]
        observer = (lambda *stage: stages.append(stage)) if self._settings.dumps_passes else None
        optimized = faults.optimize(name, module, options, observer)
        for k, (title, stage) in enumerate(stages if observer else ()):
            (self._folder / f"{name}-{k:02}-{title}.ir").write_text(str(stage), encoding="utf-8")
        return str(optimized), _core.emit_c(optimized, options, linked_entry=f"{name}_lifted")

    def _add_part(self, plan: Plan) -> str:
        """Returns what the region gains."""
        is_forced = bool(self._settings.pass_options.get("vectorize.always"))
        _require_work(plan, 0 if is_forced else _LEAST_WORK)
        name, options = f"{self._stem}_{len(self.parts)}", self._options()
        lifted = lifting.lift(plan, name, options.proof_budget)
        optimized, c_text = self._compiled(name, lifted.module, options)
        if "Sleef_" in c_text:  # That library is not linked into programs.
            optimized, c_text = self._compiled(
                name, lifted.module, self._options(**{"vectorize.enabled": False})
            )
        if self._settings.keeps_sums and _regroups_sums(optimized):
            raise LeftAloneError("it has a sum, whose order -fno-associative-math keeps")
        gate = Gate(0, needs_threads=False) if is_forced else _gate(plan, optimized)
        _require_work(plan, gate.least_work)
        entry = entry_text.entry(plan, lifted, name, cpu.LEVELS.index(cpu.host().level), gate)
        self.parts.append(Part(Splice(plan.region, entry), c_text))
        self._lifted_blocks |= plan.region.blocks
        return ", ".join(words for mark, words in _GAINS.items() if mark in optimized)
