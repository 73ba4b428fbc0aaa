"""What the dispatcher needs to know about one compiled form of a function."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from docc._build import cpu
from docc._compile import build
from docc._dispatch.failures import Explainer
from docc._errors import CompileError
from docc._options import Options
from docc._sources import MISSING, Source

if TYPE_CHECKING:
    from docc._gpu.launcher import Launcher
    from docc._interp.entry import Traced
    from docc._profile.probes import Probes
    from docc._trace.packing import Recipe

# In cycles. Two pools that take turns on the same cores lose milliseconds at each change.
_WORK_WORTH_A_CONTEST = 20_000_000


class Variant(NamedTuple):
    """compiler/bindings/variant.cc reads these fields, and borrows from them for as long as it lives."""

    key: bytes
    argument_key_size: int
    sources: Sequence[Source]
    missing: object
    result: "Recipe"
    result_words: int
    host_sites: Sequence[tuple[Callable[..., Any], "Recipe"]]
    explain_failure: Explainer
    cpu_level: str
    library: str
    math_library: str
    types: Sequence[type]
    """The key holds the addresses of types, which must not be reused for others."""
    gpu: "Launcher | None" = None
    probes: "Probes | None" = None


def job_for(name: str, traced: "Traced", options: Options) -> build.Job:
    if traced.trace.shares_cores:
        given = {"parallel.min_work": _WORK_WORTH_A_CONTEST} | dict(options.pass_options)
        options = options._replace(pass_options=tuple(sorted(given.items())))
    return build.Job(name, traced.function, options, traced.trace, tuple(traced.declared.values()))


def _explainer(traced: "Traced", options: Options) -> Explainer:
    from docc._host import effects

    trace = traced.trace
    explain = Explainer(trace.failures, list(trace.places))
    # The plain function takes no device arrays, and a function from `docc.sdfg` has no plain form.
    if options.on_gpu or trace.frontend is None:
        return explain
    errors = (CompileError, OverflowError) if options.fallback else (CompileError,)
    return explain._replace(
        early_sites=effects.sites_that_start_over(trace, fallback=options.fallback),
        early_errors=() if effects.has_effects(trace) else errors,
    )


def build_variant(traced: "Traced", job: build.Job) -> Variant:
    (library, probes), launcher = build.library(job), None
    explain = _explainer(traced, job.options)
    if job.options.on_gpu:
        from docc._gpu.launcher import Launcher

        launcher = Launcher(job.name, library, job.options, explain.places)
    return Variant(
        key=traced.key,
        argument_key_size=traced.argument_key_size,
        sources=traced.sources,
        missing=MISSING,
        result=traced.result,
        result_words=traced.result_words,
        host_sites=traced.trace.host_sites,
        explain_failure=explain,
        cpu_level=cpu.host().level,
        library=library,
        math_library=build.MATH_LIBRARY,
        types=[type(each) for each in traced.examples],
        gpu=launcher,
        probes=probes,
    )
