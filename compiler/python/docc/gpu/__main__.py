"""`python -m docc.gpu` tests and times docc on this machine's GPU."""

import argparse
import collections
import functools
import os
import platform
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence

import numpy as np

from docc import _version
from docc._jit.devices import drivers, emulator
from docc._target.vendors import VENDORS
from docc.gpu._trial import benchmark, checks, runner
from docc.gpu._trial.runner import Outcome
from docc.gpu._trial.workloads import WORKLOADS

# Of the time, the most that the tests may take from the benchmark.
_TESTS_SHARE = 0.65


def _device(targets: list[str]) -> tuple[str, str]:
    """The first target that has a GPU, and a description of that."""
    problems = []
    for target in targets:
        try:
            architecture = drivers.get(VENDORS[target]).architecture(0)
            return target, f"the emulator, as {architecture}" if emulator.is_chosen() else architecture
        except drivers.NoGpuError as error:
            problems.append(str(error))
    raise SystemExit("\n".join(problems))


def _tests_section(outcomes: Mapping[str, Outcome]) -> list[str]:
    counts = collections.Counter(each.status for each in outcomes.values())
    lines = ["## Tests", "", ", ".join(f"{counts[x]} {x}" for x in ("passed", "failed", "skipped")), ""]
    reasons = collections.Counter(each.value for each in outcomes.values() if each.status == "skipped")
    return lines + [f"- {count} skipped: {reason}" for reason, count in reasons.items()]


def _table(heading: str, method: str, titles: Sequence[str], outcomes: Mapping[str, Outcome]) -> list[str]:
    if emulator.is_chosen():
        method = "The emulator gives no times. The peers' code ran on the CPU."
    lines = [
        "",
        f"## {heading}",
        "",
        method,
        "",
        f"| workload | {' | '.join(titles)} |",
        "|---|" + "--:|" * len(titles),
    ]
    for name, (status, cells) in outcomes.items():
        lines.append(f"| {name} | {' | '.join(cells[x] if status == 'passed' else status for x in titles)} |")
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m docc.gpu", description="Tests and times docc on a GPU.")
    parser.add_argument("--target", choices=list(VENDORS), help="default: the first that has a GPU")
    parser.add_argument("--report", default="docc-gpu-report.md", metavar="FILE", help="default: %(default)s")
    parser.add_argument(
        "--minutes", type=float, default=9, help="skips what is left then; default: %(default)s"
    )
    options = parser.parse_args()
    if not options.minutes > 0:
        parser.error("--minutes must be more than 0")
    if not os.access(os.path.dirname(os.path.abspath(options.report)), os.W_OK) or os.path.isdir(
        options.report
    ):
        parser.error(f"cannot write {options.report}")
    start, (target, device) = time.monotonic(), _device([options.target] if options.target else list(VENDORS))
    rows = {name: functools.partial(benchmark.measure, name) for name in WORKLOADS}
    from docc.kernels._trial import jobs as operators  # Only now, as it imports PyTorch.

    tests: dict[str, Outcome] = {}
    gemms: dict[str, Outcome] = {}
    timings: dict[str, Outcome] = {}
    with tempfile.TemporaryDirectory(prefix="docc-gpu-") as cache:
        os.environ.update(
            DOCC_TMP=f"{cache}/docc",
            TORCHINDUCTOR_CACHE_DIR=f"{cache}/inductor",
            CUPY_CACHE_DIR=f"{cache}/cupy",
        )
        for jobs, outcomes, share in (
            (checks.all_of() | operators.TESTS, tests, _TESTS_SHARE),
            (operators.TIMINGS, gemms, 1),
            (rows, timings, 1),
        ):
            for name, outcomes[name] in runner.run(jobs, target, start + 60 * options.minutes * share):
                print(f"{outcomes[name].status:8}{name}", file=sys.stderr, flush=True)
    setting = f"docc {_version.__version__}, Python {platform.python_version()}, NumPy {np.__version__}"
    lines = [f"# target={target!r} on {device}", "", f"{setting}; {time.monotonic() - start:.0f} s.", ""]
    method = f"A call, and the first call, on float32 matrices of side {benchmark.SIDE} on the device."
    lines += [*_tests_section(tests), *_table("Benchmark", method, list(benchmark.CONTENDERS), timings)]
    installed = "installed" if drivers.cutlass_library() else "not installed"
    method = f"TFLOP/s, for M x N x K. docc-ng-cuda-kernels is {installed}."
    lines += _table("GEMMs", method, operators.TITLES, gemms)
    everything = tests | timings | gemms
    failures = {name: each.value for name, each in everything.items() if each.status == "failed"}
    for name, details in failures.items():
        lines += ["", f"## Failed: {name}", "", "```", details.rstrip(), "```"]
    print("\n".join(lines))
    with open(options.report, "w", encoding="utf-8") as file:
        file.write("\n".join(lines) + "\n")
    return 1 if failures or runner.OUT_OF_TIME in everything.values() else 0


if __name__ == "__main__":
    sys.exit(main())
