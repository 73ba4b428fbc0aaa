"""Tells from the IR which optimizations a case reaches."""

import re

from docc import _core
from docc.python import native
from docc_testing import traced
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


def reached(case: Case) -> dict[str, bool]:
    """For the first call on `openmp`: whether each pass changed the IR, and what the final IR has."""
    function, options = load(case.source), case.options | {"target": "openmp"}
    before = traced(function, *arguments(case.calls[0]), **options)
    texts = [str(before)]
    found: dict[str, bool] = {}

    def observe(name: str, after: _core.Function) -> None:
        texts.append(str(after))
        found[f"pass {name}"] = found.get(f"pass {name}", False) or texts[-1] != texts[-2]

    _core.optimize(before, native(function, **options)._options.for_compiler(case.level), observe)
    return found | {name: bool(re.search(pattern, texts[-1], re.M)) for name, pattern in _FEATURES.items()}
