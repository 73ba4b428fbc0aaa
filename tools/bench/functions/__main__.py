"""The command line."""

import argparse
import json
import multiprocessing
import os
import re
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from tqdm import tqdm

from tools.bench.arguments import user_path
from tools.bench.functions import cases, inputs, measure, report
from tools.bench.machine import thread_count
from tools.bench.worker_process import ALLOCATOR, UNSET

TARGETS = ("none", "sequential", "openmp")
_CASES_PER_COMPILE_TASK = 40


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tools.bench.functions",
        description="Time each compiled NumPy function, alone, against NumPy's own.",
        epilog="The exit status is 1 if docc fails or gives a wrong result.",
    )
    parser.add_argument("--only", type=re.compile, default="", metavar="REGEX", help="the calls that match")
    parser.add_argument("--dtypes", nargs="+", choices=inputs.DTYPES, default=inputs.DTYPES)
    parser.add_argument("--layouts", nargs="+", choices=inputs.LAYOUTS, default=inputs.LAYOUTS)
    parser.add_argument("--sizes", nargs="+", type=int, choices=inputs.SIZES, default=inputs.SIZES)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument("--worst", type=int, default=10, metavar="N", help="the calls to list (default: 10)")
    parser.add_argument("--json", type=user_path, metavar="FILE", help="write every row there")
    return parser


def _run(task: Callable[[measure.Batch], Any], batches: Sequence[measure.Batch], workers: int) -> list[Any]:
    """Each batch gets a new process, which keeps the number of loaded libraries and the memory down."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, max_tasks_per_child=1) as pool:
        interval = 0.1 if sys.stderr.isatty() else 30
        return list(tqdm(pool.map(task, batches), task.__name__, len(batches), mininterval=interval))


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    chosen = [case for case in cases.all_cases() if options.only.search(case.code)]
    batches = [
        measure.Batch(own, dtype, layout, options.targets, options.sizes)
        for dtype in options.dtypes
        for layout in options.layouts
        if (own := [case for case in chosen if measure.applies(case, dtype, layout)])
    ]
    if not batches:
        parser.error("no call matches")
    for name in UNSET:
        os.environ.pop(name, None)
    os.environ.update(ALLOCATOR)
    pieces = [
        batch._replace(cases=batch.cases[start : start + _CASES_PER_COMPILE_TASK])
        for batch in batches
        for start in range(0, len(batch.cases), _CASES_PER_COMPILE_TASK)
    ]
    _run(measure.fill_cache, pieces, thread_count())
    rows = [row for own in _run(measure.measure, batches, 1) for row in own]
    if options.json:
        options.json.write_text(json.dumps([row._asdict() for row in rows]))
    print(report.to_markdown(rows, options.worst), end="")
    return int(any(row.problem for row in rows))


if __name__ == "__main__":
    sys.exit(main())
