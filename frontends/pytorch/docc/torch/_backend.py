"""From Dynamo's graph to ATen graphs, by way of AOTAutograd."""

import copy
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from functorch.compile import get_aot_graph_name, make_boxed_func, min_cut_rematerialization_partition

import torch
from docc import _garbage
from docc._errors import CompileError, DoccPerformanceWarning
from docc.torch import (
    _decompositions,
    _devices,
    _eager,
    _freezing,
    _graph,
    _interpolation,
    _overlap,
    _random,
    _report,
    _settings,
)
from docc.torch._layouts import Saved
from torch._dynamo.backends.common import aot_autograd
from torch._functorch._aot_autograd.descriptors import PlainAOTInput
from torch.fx import GraphModule
from torch.fx._lazy_graph_module import _LazyGraphModule
from torch.utils._python_dispatch import _disable_current_modes


def backend(
    module: GraphModule,
    examples: Sequence[Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    return _compile(module, examples, _settings.parse(options, mode, _devices.of(examples)))


@_garbage.collected_rarely()
def _compile(
    module: GraphModule, examples: Sequence[Any], settings: _settings.Settings
) -> Callable[..., Any]:
    saved = Saved()
    devices = {x.device for x in examples if isinstance(x, torch.Tensor)} - {settings.device, _devices.CPU}
    if devices:
        _warn(f"This graph is compiled for {settings.device}. Operations on {devices.pop()} run in ATen.")

    def compile_graph(graph: GraphModule, fixed: Collection[int] = (), shared: Saved | None = None) -> Any:
        _random.remove_unused_attention(graph)
        untouched = GraphModule(graph, copy.deepcopy(graph.graph)) if settings.compiler.fallback else None
        try:
            compiled = _graph.compile_graph(graph, settings, fixed, shared)
        except CompileError as error:
            if untouched is None:
                raise
            _warn(f"A graph runs in ATen, because it could not be compiled: {error}")
            return make_boxed_func(untouched)
        _announce(settings)
        return make_boxed_func(compiled)

    def inference(graph: GraphModule, _: Any) -> Any:
        return compile_graph(graph, _weight_positions(graph, examples, settings) if settings.freeze else ())

    def partition(joint: GraphModule, inputs: Any, **details: Any) -> Any:
        if settings.freeze:
            _warn("freeze=True does not apply to calls that need gradients. Use torch.no_grad().")
        saved.user_outputs = details["num_fwd_outputs"]
        with _random.partitioning(joint):
            return min_cut_rematerialization_partition(joint, inputs, **details)

    trace_and_compile = aot_autograd(
        inference_compiler=inference,
        fw_compiler=lambda graph, _: compile_graph(graph, shared=saved),
        bw_compiler=lambda graph, _: compile_graph(graph, shared=saved.for_backward()),
        partition_fn=partition,
        decompositions=_decompositions.table(),
    )
    try:
        with (
            _eager.tracing(module) as written,
            _random.tracing(keeps_unused=not settings.exporting),
            _interpolation.tracing(),
        ):
            compiled = trace_and_compile(module, examples)
    except _eager.NeedsEagerMode as reason:
        return _in_eager_mode(module, reason.problem)
    eager = _in_eager_mode(module, "an input that it writes overlaps another")
    return _overlap.unless_sharing_changes(compiled, eager, examples, written)


def _announce(settings: _settings.Settings) -> None:
    """Tells `on_compile` of the graph that AOTAutograd is working on."""
    if settings.on_compile is None:
        return
    options = settings.compiler
    facts = {
        "name": get_aot_graph_name(),
        "target": options.target,
        "category": options.category,
        "device_resident": settings.device != _devices.CPU,
        "device_backend": options.target if options.on_gpu else None,
    }
    with _disable_current_modes():  # It may make real tensors.
        settings.on_compile(facts)


def _in_eager_mode(module: GraphModule, problem: str) -> Callable[..., Any]:
    def call(*inputs: Any) -> Any:
        _LazyGraphModule.force_recompile(module)  # Calling the module itself would print its errors too.
        run = _report.timed(module.forward, None, f"a graph in which {problem}")
        results = run(*inputs)  # Mostly this raises, and then a warning would only distract.
        _warn(f"A graph runs in eager mode, because {problem}.")
        return results

    return call


def compile_apart(
    model: Callable[..., Any], options: Mapping[str, Any] | None, *, exporting: bool = False, **given: Any
) -> Any:
    """`torch.compile` for static shapes, without using or using up the program's own compilations."""

    def own_backend(module: GraphModule, examples: Sequence[Any]) -> Callable[..., Any]:
        settings = _settings.parse(options, None, _devices.of(examples))
        return _compile(module, examples, settings._replace(exporting=exporting))

    _settings.parse(options, None, _devices.CPU)
    return torch.compile(model, backend=own_backend, dynamic=False, isolate_recompiles=True, **given)


def _warn(message: str) -> None:
    warnings.warn(message, DoccPerformanceWarning, stacklevel=2)


def _weight_positions(module: GraphModule, examples: Sequence[Any], settings: _settings.Settings) -> set[int]:
    """The graph's inputs that are parameters whose changes can be noticed, and which it does not change."""
    metadata = torch._guards.TracingContext.get().fw_metadata
    assert metadata is not None
    found = {}
    for k, node in enumerate(module.graph.find_nodes(op="placeholder")):
        origin = node.meta.get("desc")
        given = examples[origin.idx] if isinstance(origin, PlainAOTInput) else None
        if isinstance(given, torch.nn.Parameter) and not metadata.input_info[k].mutates_data:
            found[k] = given
    if settings.exporting:
        return {k for k, weight in found.items() if not weight.is_inference()}
    with _disable_current_modes():  # These are the real weights.
        tokens = _freezing.watch(list(found.values()))
    return {k for k, token in zip(found, tokens, strict=True) if token}
