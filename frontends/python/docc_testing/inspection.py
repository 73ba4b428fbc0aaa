"""Looks at what the compiler makes of a function, without the C compiler."""

from collections.abc import Callable
from typing import Any

from docc import _core
from docc._staging.trace.inputs import Inputs
from docc._staging.trace.state import Trace
from docc.python import native
from docc_testing.oracle import agree


def traced(function: Callable[..., Any], *arguments: Any, **options: Any) -> _core.Module:
    compiled = native(function, **options)
    settings = compiled._options

    def new_trace() -> tuple[Trace, Inputs]:
        trace = Trace(function.__name__, settings.for_compiler("avx2").proof_budget, speculating=True)
        trace.on_gpu, trace.keeps_order = settings.on_gpu, settings.target == "none"
        trace.builder.guesses_sizes, trace.anew = True, new_trace
        return trace, Inputs({}, symbolic_shapes=settings.symbolic_shapes)

    return compiled._trace(compiled._bind(*arguments), *new_trace()).module


def optimized(function: Callable[..., Any], *arguments: Any, level: str = "avx2", **options: Any) -> str:
    """The IR after all passes, for `target="openmp"` unless another is given."""
    options = {"target": "openmp"} | options
    settings = native(function, **options)._options.for_compiler(level)
    return str(_core.optimize(traced(function, *arguments, **options), settings, None))


def passes_that_fire(
    function: Callable[..., Any], *arguments: Any, level: str = "avx2", **options: Any
) -> tuple[dict[str, bool], str]:
    """Whether each pass changed the IR, and the IR after all of them."""
    options = {"target": "openmp"} | options
    before = traced(function, *arguments, **options)
    texts, fired = [str(before)], dict[str, bool]()

    def observe(name: str, after: _core.Module) -> None:
        texts.append(str(after))
        fired[name] = fired.get(name, False) or texts[-1] != texts[-2]

    _core.optimize(before, native(function, **options)._options.for_compiler(level), observe)
    return fired, texts[-1]


def fires(name: str, function: Callable[..., Any], *arguments: Any, **options: Any) -> bool:
    """Whether the pass changes the function, which must agree with NumPy, in small tiles, either way."""
    agree(function, *arguments, **options)
    options = {key: value for key, value in options.items() if key not in ("then", "exact", "raises")}
    return passes_that_fire(function, *arguments, **options)[0].get(name, False)


def variant_count(compiled: Any) -> int:
    return len(compiled._variants)
