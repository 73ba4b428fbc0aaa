"""What the dispatcher needs to know about one compiled form of a function."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from docc._jit.compile import build
from docc._jit.dispatch.failures import Explainer
from docc._options import Options
from docc._sources import MISSING, Source
from docc._target import cpu

if TYPE_CHECKING:
    from docc._jit.dispatch.launcher import Launcher
    from docc._staging.trace.packing import Recipe
    from docc._staging.trace.traced import Traced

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
    probes: build.Probes | None = None
    heap: Any = None


def job_for(name: str, traced: "Traced", options: Options) -> build.Job:
    if traced.trace.shares_cores:
        given = {"parallel.min_work": _WORK_WORTH_A_CONTEST} | dict(options.pass_options)
        options = options._replace(pass_options=tuple(sorted(given.items())))
    return build.Job(name, traced.module, options, traced.trace, tuple(traced.declared.values()))


def build_variant(traced: "Traced", job: build.Job) -> Variant:
    (library, probes), launcher = build.library(job), None
    explain = Explainer(traced.trace.failures, list(traced.trace.places), traced.restarts)
    if job.options.on_gpu:
        from docc._jit.dispatch.launcher import Launcher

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
        heap=traced.heap,
    )
