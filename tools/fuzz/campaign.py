"""Runs many cases, shrinks those that fail, and counts what the others reach."""

import collections
import hashlib
import pathlib
import time

import hypothesis
from hypothesis.strategies import SearchStrategy

from tools.fuzz.case import Case
from tools.fuzz.comparison import Finding, compare
from tools.fuzz.isolation import Worker
from tools.fuzz.reach import reached
from tools.fuzz.shrinking import shrink

_PROGRAMS_PER_LINE = 100


class Campaign:
    def __init__(self, worker: Worker, folder: pathlib.Path, shrink_seconds: float) -> None:
        self._worker, self._folder, self._shrink_seconds = worker, folder, shrink_seconds
        self._start = time.monotonic()
        self.programs = self.calls = 0
        self.failures: list[pathlib.Path] = []
        self.findings: collections.Counter[str] = collections.Counter()
        self.reached: collections.Counter[str] = collections.Counter()

    def run(self, cases: SearchStrategy[Case], programs: int, seed: int) -> None:
        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=programs,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(cases)
        def each(case: Case) -> None:
            self.check(case)

        each()

    def check(self, case: Case) -> None:
        if self.programs and self.programs % _PROGRAMS_PER_LINE == 0:
            print(self.report().partition("\n")[0], flush=True)
        self.programs += 1
        self.calls += len(case.calls) * len(case.targets)
        if finding := self._worker.run(compare, case):
            self.findings[finding.kind] += 1
            if finding.is_bug:
                self._keep(case, finding)
        elif isinstance(found := self._worker.run(reached, case), dict):
            self.reached.update({name: int(fired) for name, fired in found.items()})

    def _keep(self, case: Case, finding: Finding) -> None:
        """Writes the case at once, and again when it has shrunk."""
        self._folder.mkdir(parents=True, exist_ok=True)
        path = self._folder / f"case_{hashlib.sha256(repr(case).encode()).hexdigest()[:8]}.py"
        path.write_text(case.script(f"{finding.kind}\n{finding.details}"))
        self.failures.append(path)

        def fails(candidate: Case) -> bool:
            nonlocal finding
            again = self._worker.run(compare, candidate)
            if again is None or again.kind != finding.kind:
                return False
            finding = again
            return True

        if finding.target:
            case = case._replace(targets=(finding.target,))
        case = shrink(case, fails, self._shrink_seconds)
        script = case.script(f"{finding.kind}\n{finding.details}")
        path.write_text(script)
        print(f"==== Program {self.programs}: {path}\n{script}", flush=True)

    def report(self) -> str:
        seconds = time.monotonic() - self._start
        lines = [
            f"{self.programs} programs, {self.calls} calls, {len(self.failures)} failures, {seconds:.0f} s"
        ]
        for title, counts in (("Findings", self.findings), ("Programs that reach", self.reached)):
            if counts:
                lines += [f"{title}:", *(f"{count:7}  {name}" for name, count in counts.most_common())]
        return "\n".join([*lines, *map(str, self.failures)])
