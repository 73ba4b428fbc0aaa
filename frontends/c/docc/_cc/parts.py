"""Takes a planned region through the optimizer, and decides whether and when the result is to run."""

import re
from pathlib import Path
from typing import NamedTuple

from docc import _options
from docc._cc import descriptions, entry_text, lifting, work
from docc._cc.arguments import Settings
from docc._cc.entry_text import Gate
from docc._cc.errors import LeftAloneError
from docc._cc.plan import Plan
from docc._cc.splicing import Splice
from docc._jit.compile import build
from docc._jit.compile.build import Job
from docc._staging.trace.state import Trace
from docc._target import cpu
from docc._tools.explain import facts
from docc._tools.explain.explanation import Note
from docc._tools.explain.notes import Annotator

# In instructions. Below this, threads cost more than they gain, and so does a GPU.
_LEAST_WORK_FOR_THREADS = 400_000
_GAINS = {
    "threads": lambda schedule: schedule.parallel or schedule.parallel_inner,
    "vectors": lambda schedule: schedule.lanes > 1,
    "a matrix product": lambda schedule: schedule.product,
    "tiles": lambda schedule: schedule.fixed,
}


class Part(NamedTuple):
    splice: Splice
    c_text: str
    gains: list[str]


def _may_contract(plan: Plan) -> bool:
    """clang marks each `a * b + c` that may fuse. One without a mark is under a pragma against that."""
    region = plan.region
    for total in (
        x for x in plan.computed if x.opcode in ("fadd", "fsub") and "contract" not in x.operation.flags
    ):
        for term in filter(None, (region.definition(x.text) for x in total.operation.operands)):
            if term.opcode == "fmul" and region.source_line(term) == region.source_line(total):
                return False
    return any("@llvm.fmuladd" in x.text or " contract " in x.text for x in plan.computed)


def _job(plan: Plan, name: str, settings: Settings) -> tuple[Job, lifting.Lifted]:
    options = _options.parse(settings.options, 0)
    options = options._replace(fp_contract=options.fp_contract and _may_contract(plan))
    trace = Trace(name, options.for_compiler(cpu.host().level).proof_budget, speculating=False)
    lifted = lifting.lift(plan, trace)
    origin = plan.region.source_line(plan.region.nests[0].header.instructions[-1])
    job = Job(
        origin.function,
        lifted.module,
        options,
        trace,
        origin=origin,
        keeps_zero_signs=settings.keeps_zero_signs,
    )
    if options.remote_tuning:
        from docc._tools.tune import transfer

        job = job._replace(schedules=transfer.schedules_for(job, knows_sizes=work.known(plan) is not None))
    return job, lifted


class Candidate:
    def __init__(self, plan: Plan, name: str, settings: Settings, folder: Path) -> None:
        """The folder gets the IR after each pass, if the settings ask for that."""
        self._plan, self._name, self._settings, self._folder = plan, name, settings, folder
        self._job, self._lifted = _job(plan, name, settings)
        if self._job.options.on_gpu and not plan.is_regular:
            raise LeftAloneError("it cannot be told beforehand how much of an array the GPU would need")
        self._optimize()
        if "Sleef_" in self._c_text:  # That library is not linked into programs.
            self._job = self._without_vectors()
            self._optimize()

    def _without_vectors(self) -> Job:
        """For the loops that call functions which have no formula."""
        places = {
            (number, self._plan.region.source_line(loop.header.instructions[-1]).line)
            for number in range(len(self._job.trace.places))
            for loop in self._plan.region.loops
        }
        return self._job._replace(
            schedules=[*(self._job.schedules or ()), (sorted(places), {"vectorize.enabled": 0})]
        )

    def _optimize(self) -> None:
        job, folder = self._job, self._folder / self._name
        if self._settings.dumps_passes:
            folder.mkdir(exist_ok=True)
        self._optimized = build.optimize(job, str(folder) if self._settings.dumps_passes else "")
        self._c_text = build.c_text(job, self._optimized, f"{self._name}_lifted")
        self._items = facts.summary(job, self._optimized)

    def notes(self) -> list[Note]:
        known = facts.of_passes(self._job, lambda _: True)[0]
        tuned = [
            Note(self._job.source_line(min(places, key=lambda x: x[1])), "good", f"tuned: {key}={value}")
            for places, schedule in self._job.schedules or ()
            for key, value in schedule.items()
        ]
        return [*Annotator(known).notes(), *tuned * self._job.options.remote_tuning]

    def _gains(self) -> list[str]:
        schedules = [item.schedule for item, _ in facts.walk(self._items) if item.is_loop]
        if self._job.options.on_gpu:
            return ["a GPU"] * any(each.grid or each.product for each in schedules)
        return [name for name, has in _GAINS.items() if any(map(has, schedules))]

    def _gate(self, gains: list[str]) -> Gate:
        """clang vectorizes a single loop as well as we do, unless it has a sum or an elementary function."""
        plan, text = self._plan, str(self._optimized)
        is_real = any(each.opcode in ("fadd", "fsub", "call") for each in plan.computed)
        is_beyond_clang = re.search(r"\b(exp|log|log1p|sin|cos|tanh)\(", text) or (
            is_real and re.search(r"\[\] (add|sum)= ", text)
        )
        lengths = (end - begin for begin, end in plan.space.spans.values())
        is_irregular = not plan.is_regular or any(map(plan.space.depends_on_data, lengths))
        if gains == ["a GPU"]:
            return Gate(_LEAST_WORK_FOR_THREADS, needs_threads=False, moves_arrays=True)
        if set(gains) - {"threads"} and (len(plan.region.loops) > 1 or is_beyond_clang) and not is_irregular:
            return Gate(work.LEAST, needs_threads=False, moves_arrays=False)
        if any(x.schedule.parallel for x in self._items) if plan.hazards else "threads" in gains:
            return Gate(_LEAST_WORK_FOR_THREADS, needs_threads=True, moves_arrays=False)
        raise LeftAloneError("docc would not make it faster")

    def part(self) -> Part:
        """Raises LeftAloneError if the original loops are to be preferred."""
        plan, gains = self._plan, self._gains()
        if self._settings.keeps_sums and re.search(r" (add|sum)= |contract \(", str(self._optimized)):
            raise LeftAloneError("it has a sum, whose order -fno-associative-math keeps")
        gate = (
            Gate(0, needs_threads=False, moves_arrays=False)
            if self._settings.lifts_all
            else self._gate(gains)
        )
        work.require(plan, gate.least_work)
        description = descriptions.text(self._name, self._job, self._optimized, self._c_text, self._settings)
        entry = entry_text.entry(
            plan, self._lifted, self._name, description, gate, is_offloaded=self._job.options.on_gpu
        )
        return Part(Splice(plan.region, entry), self._c_text, gains)
