"""Compiles each distinct kernel once, with the C compiler running beside the tracing."""

import os
import re
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import torch
from docc import _core, _tools
from docc._errors import SourceLine
from docc._jit.compile import build
from docc._jit.devices.kernels import Kernels
from docc._jit.dispatch.failures import Explainer
from docc._options import NATIVE, Options
from docc._staging.trace import state
from docc._target import cpu
from docc._target.vendors import VENDORS
from docc.torch._aten.registry import aten
from docc.torch._lowering import lower
from docc.torch._spec import Kernel
from docc.torch._symbols import Symbols

# The products inside other operations, such as attention, stay native.
_AT_CHOSEN_PRECISION = (
    aten.mm.default,
    aten.bmm.default,
    aten.addmm.default,
    aten.baddbmm.default,
    aten.convolution.default,
)

# The helpers that compiler/codegen/gpu/dialect.cc writes for atomic updates of floats.
_FLOAT_ATOMIC = re.compile(r"atomic_[a-z]+_f\d\d")


class Built(NamedTuple):
    job: build.Job
    library: Future[build.Built]
    explain: Explainer
    kernels: Future[Kernels] | None
    """For a GPU target."""


class Builds:
    """Leaving its `with` block waits for the libraries."""

    def __init__(self, options: Options) -> None:
        # With a limit, each of that many threads runs one compiler.
        self.options = options._replace(build_thread_count=min(options.build_thread_count, 1))
        self._pool = ThreadPoolExecutor(options.build_thread_count or len(os.sched_getaffinity(0)))
        self._built: dict[str, Built] = {}
        self._combining: list[tuple[Built, list[str]]] = []

    def __enter__(self) -> "Builds":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._pool.shutdown(cancel_futures=kind is not None)
        for each in self._built.values() if kind is None else ():
            (each.kernels or each.library).result()

    def request(self, kernel: Kernel, symbols: Symbols) -> Built:
        key = repr(kernel.spec)
        if key not in self._built:
            name, options = kernel.names[0].strip("_"), self.options
            if not any(step.target in _AT_CHOSEN_PRECISION for step in kernel.spec.steps):
                options = options._replace(contraction_precision=NATIVE)
            trace = state.Trace(name, options.for_compiler(cpu.host().level).proof_budget, speculating=False)
            trace.threads = torch.get_num_threads() if options.target == "openmp" else 1
            trace.on_gpu, trace.precision = options.on_gpu, options.precision
            with state.tracing(trace):
                function = lower(kernel.spec, list(map(symbols.example, kernel.formulas)))
            origin = kernel.origins[0] if kernel.origins else SourceLine("", 0, "")
            origin = origin._replace(function=kernel.title)
            job = _tools.attach(build.Job(name, function, options, trace, origin=origin))
            library = self._pool.submit(build.library, job)
            kernels = None
            if options.on_gpu:
                vendor = VENDORS[options.target]
                kernels = self._pool.submit(
                    lambda: Kernels(vendor, name, _core.kernel_source(library.result().library))
                )
            self._built[key] = Built(job, library, Explainer(trace.failures, list(trace.places)), kernels)
        self._combining.append((self._built[key], kernel.combining))
        return self._built[key]

    def with_float_atomics(self) -> set[str]:
        """The `combining` nodes of the GPU kernels whose results depend on the order of their threads."""
        return {
            name
            for built, names in self._combining
            if built.kernels and _FLOAT_ATOMIC.search(built.kernels.result().source)
            for name in names
        }
