"""A callable that compiles a new variant whenever none of its own serves a call."""

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from docc import _core, _garbage
from docc._options import Options

if TYPE_CHECKING:
    from docc._jit.compile.build import Job, Schedules
    from docc._jit.dispatch.variant import Variant
    from docc._staging.trace.inputs import Inputs
    from docc._staging.trace.state import Trace
    from docc._staging.trace.traced import Traced

# Past this many variants for one kind of arguments, the next assumes nothing about their sizes and values.
_MAX_SPECULATIVE_VARIANTS = 4


class Compiled(_core.Dispatcher):
    def __init__(self, name: str, options: Options) -> None:
        self._name = name
        self._options = options
        self._variants: list[Variant] = []
        self._integers: dict[Any, Any] = {}
        self._tuned: dict[str, Schedules | None] = {}
        self._lock = (os.getpid(), threading.RLock())
        self._adapter: Callable[[Any], Any] | None = None
        if options.on_gpu:
            from docc._jit.devices.foreign import device_view

            self._adapter = device_view
            _core.set_adapter(self, device_view)

    def _adapted(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        """The arguments as the dispatcher sees them."""
        return arguments if self._adapter is None else tuple(map(self._adapter, arguments))

    def _bind(self, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """The arguments of a call, one for each parameter. The dispatcher calls it."""
        raise NotImplementedError

    def _trace(self, arguments: tuple[Any, ...], trace: "Trace", inputs: "Inputs") -> "Traced":
        raise NotImplementedError

    def _locked(self) -> "threading.RLock":
        if self._lock[0] != os.getpid():  # The thread that held it may not have come through a fork.
            self._lock = (os.getpid(), threading.RLock())
        return self._lock[1]

    def _add(self, variant: "Variant", *, goes_first: bool = False) -> None:
        with self._locked():
            self._variants.append(variant)  # First, as the dispatcher borrows from it.
            _core.add_variant(self, variant, goes_first)

    def _specialize(self, arguments: tuple[Any, ...], tried: int) -> Callable[..., Any] | None:
        """Adds a variant for these arguments, after the dispatcher has tried the first `tried`."""
        with self._locked(), _garbage.collected_rarely():
            if _core.variant_count(self) == tried:
                self._add(self._new_variant(self._adapted(arguments)))
        return None

    def _new_variant(self, arguments: tuple[Any, ...]) -> "Variant":
        from docc._jit.dispatch.variant import build_variant

        signature = _core.Signature()
        for argument in arguments:
            signature.add(argument)
        traced = self._traced(arguments, sum(each.key.startswith(signature.key) for each in self._variants))
        if traced.refusal is not None:
            raise traced.refusal
        return build_variant(traced, self._job(traced))

    def _job(self, traced: "Traced") -> "Job":
        from docc._jit.dispatch.variant import job_for

        job = job_for(self._name, traced, self._options)
        return job._replace(schedules=self._tuned.get(str(traced.module))) if self._tuned else job

    def _adopt(self, traced: "Traced", job: "Job") -> None:
        """Has the job's schedules serve from now on, wherever this trace does."""
        from docc._jit.dispatch.variant import build_variant

        self._add(build_variant(traced, job), goes_first=True)
        self._tuned[str(traced.module)] = job.schedules

    def _traced(self, arguments: tuple[Any, ...], alike: float = 0, *, exported: bool = False) -> "Traced":
        """The more variants there are `alike`, for such arguments, the less the trace assumes."""
        return self._trace(arguments, *self._new_trace(alike, exported=exported))

    def _new_trace(self, alike: float, *, exported: bool) -> tuple["Trace", "Inputs"]:
        # The frontend is imported only now, so that importing docc and decorating cost next to nothing.
        from docc._staging.trace.inputs import Inputs
        from docc._staging.trace.state import Trace
        from docc._target import cpu

        speculating = alike < _MAX_SPECULATIVE_VARIANTS or not self._options.symbolic_shapes
        budget = self._options.for_compiler(cpu.host().level).proof_budget
        inputs = Inputs(self._integers, symbolic_shapes=self._options.symbolic_shapes, adapter=self._adapter)
        trace = Trace(self._name, budget, speculating=speculating)
        trace.on_gpu, trace.precision = self._options.on_gpu, self._options.precision
        trace.keeps_order = self._options.target == "none"
        trace.is_exported = exported
        trace.may_call_numpy = not exported and not self._options.approximate_math
        trace.builder.guesses_sizes = not alike
        trace.anew = lambda: self._new_trace(alike, exported=exported)
        return trace, inputs

    def _copy_variants(self, folder: str | os.PathLike[str]) -> None:
        from docc._jit.toolchain import cache

        cache.copy_out(self._name, [each.library for each in self._variants], folder)

    def _prepare(self, arguments: tuple[Any, ...]) -> None:
        """Makes sure that a call with these arguments will compile nothing."""
        tried = _core.variant_count(self)
        if not _core.can_serve(self, arguments):
            self._specialize(arguments, tried)
