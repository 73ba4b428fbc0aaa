"""Looks at what the compiler makes of a function, without the C compiler."""

from collections.abc import Callable
from typing import Any

from docc import _core
from docc._interp.inputs import Inputs
from docc._trace.state import Trace
from docc.python import native


def traced(function: Callable[..., Any], *arguments: Any, **options: Any) -> _core.Function:
    compiled = native(function, **options)
    settings = compiled._options
    trace = Trace(function.__name__, settings.for_compiler("avx2").proof_budget, speculating=True)
    trace.builder.guesses_sizes = True
    return compiled._trace(
        compiled._bind(*arguments), trace, Inputs({}, symbolic_shapes=settings.symbolic_shapes)
    ).function


def optimized(function: Callable[..., Any], *arguments: Any, level: str = "avx2", **options: Any) -> str:
    """The IR after all passes, for `target="openmp"` unless another is given."""
    options = {"target": "openmp"} | options
    settings = native(function, **options)._options.for_compiler(level)
    return str(_core.optimize(traced(function, *arguments, **options), settings, None))


def variant_count(compiled: Any) -> int:
    return len(compiled._variants)
