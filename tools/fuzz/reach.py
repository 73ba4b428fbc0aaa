"""Tells from the IR which optimizations a case reaches."""

import re

import numpy as np

from docc._options import GPU_TARGETS
from docc.python import CompileError, native
from docc_testing import optimized, passes_that_fire
from tools.fuzz.case import Case, arguments
from tools.fuzz.comparison import load

_FEATURES = {
    "threads": r" parallel\b",
    "threads on an inner loop": r" parallel_inner\b",
    "threads with totals of their own": r" totals \(",
    "vectors": r" vector\(",
    "library matrix product": r" matmul\b",
    "reducing store": r"\] \w+= ",
    "run-time check": r"^ *check ",
    "aliased parameters": r"^ *param .* aliases ",
    "rebound array": r"^ *bind ",
    "while loop": r"^ *repeat",
    "jump": r"^ *exit ",
    "host call": r"^ *host ",
}

_GPU_FEATURES = {
    "kernel": r" grid\b",
    "lanes of a group": r" parallel(?! fixed)",
    "scan": r" scan\b",
    "atomics": r" totals \(",
    "shared tile": r"alloc tile",
    "vectors": r" vector\(",
    "library matrix product": r" matmul\b",
}


_LARGE_BYTES = 2**18


def _reached_by_ordinary(case: Case) -> dict[str, bool]:
    compiled = native(load(case.source), target=case.targets[0], **case.options)
    try:
        traced = compiled._traced(arguments(case.calls[0]))
    except CompileError:
        return {"ordinary Python: split": True}
    heap = traced.trace.frontend.heap
    return {
        "ordinary Python: heap": heap is not None,
        "ordinary Python: lists as arrays": bool(heap and heap.fixed),
        "ordinary Python: undo log": traced.restarts.undoes,
    }


def reached(case: Case) -> dict[str, bool]:
    """For the first call on the last target: whether each pass changed the IR, and what the final IR has."""
    if case.is_ordinary:
        return _reached_by_ordinary(case)
    options = case.options | {"target": case.targets[-1].partition(":")[0]}
    function, given = load(case.source), arguments(case.calls[0])
    passes, ir = passes_that_fire(function, *given, level=case.level, **options)
    found = {f"pass {name}": fired for name, fired in passes.items()}
    if "none" in case.targets:
        plain = optimized(function, *given, level=case.level, **options | {"target": "none"})
        found["vectors on target none"] = bool(re.search(_FEATURES["vectors"], plain))
    found["an argument over 256 KiB"] = any(
        np.asarray(each).nbytes > _LARGE_BYTES for each in arguments(case.calls[-1])
    )
    features = _GPU_FEATURES if options["target"] in GPU_TARGETS else _FEATURES
    return found | {name: bool(re.search(pattern, ir, re.M)) for name, pattern in features.items()}
