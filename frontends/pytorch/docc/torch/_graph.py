"""Compiles one ATen graph. What remains of it calls native segments, with the rest of ATen between them."""

import copy
import operator
from collections.abc import Callable, Collection, Mapping
from typing import Any

import torch
from docc._errors import CompileError
from docc.torch import _freezing, _layouts, _nodes, _report, _simplify, _weights
from docc.torch._builds import Builds
from docc.torch._segment import Segment
from docc.torch._settings import Settings
from docc.torch._symbols import Symbols
from torch.fx import Graph, GraphModule, Node


def compile_graph(
    module: GraphModule, settings: Settings, fixed: Collection[int], saved: _layouts.Saved | None
) -> Callable[..., Any]:
    """`fixed` has the positions of the inputs that may be frozen. The module is used up."""
    in_aten = (
        _unordered(module, settings, fixed, saved)
        if settings.deterministic and settings.compiler.on_gpu
        else ()
    )
    with Builds(settings.compiler) as builds:
        return _compile(module, settings, fixed, saved, builds, in_aten)


def _unordered(
    module: GraphModule, settings: Settings, fixed: Collection[int], saved: _layouts.Saved | None
) -> set[str]:
    """The names of the nodes whose sums would come in any order. ATen has deterministic versions of them.

    The compiler chooses atomics by a kernel's loops, so copies are compiled until it chooses none.
    """
    names: set[str] = set()
    while True:
        with Builds(settings.compiler) as builds:
            trial = GraphModule(module, copy.deepcopy(module.graph))
            _compile(trial, settings, fixed, copy.deepcopy(saved), builds, names)
        found = builds.with_float_atomics()
        if not found:
            return names
        if found <= names:
            raise CompileError(f"{', '.join(sorted(found))} cannot be made deterministic.")
        names |= found


def _compile(
    module: GraphModule,
    settings: Settings,
    fixed: Collection[int],
    saved: _layouts.Saved | None,
    builds: Builds,
    in_aten: Collection[str],
) -> Callable[..., Any]:
    graph = module.graph
    weights = [node for k, node in enumerate(graph.find_nodes(op="placeholder")) if k in fixed]
    _nodes.classify(graph, Symbols(graph), settings.device, in_aten)
    _simplify.simplify(graph)
    _weights.arrange(graph, _freezing.constants(graph, weights) if weights else (), settings)
    _layouts.choose(graph, saved)
    if weights:
        _freezing.freeze(graph, weights, lambda part: _assemble(part, builds), exporting=settings.exporting)
    return _assemble(module, builds)


def _is_operation(node: Node) -> bool:
    """Whether it works on tensors, and not just on their sizes."""
    on_sizes = isinstance(_nodes.fake(node), torch.SymInt) and getattr(
        node.target, "__name__", ""
    ).startswith("sym_")
    return isinstance(node.target, torch._ops.OperatorBase) and not on_sizes


def _runs(graph: Graph) -> dict[Node, list[Node]]:
    """The operations that can share a native call, by the first node that has to wait for them."""
    runs: dict[Node, list[Node]] = {}
    run: list[Node] = []
    for node in graph.nodes:
        if _nodes.is_computed(node):
            run += [] if _nodes.is_item(node) else [node]
        elif (
            run
            and not _nodes.kind(node)
            and (_is_operation(node) or any(map(_nodes.kind, node.all_input_nodes)))
        ):
            runs[node], run = run, []
    return runs


def _call_segments(graph: Graph, segments: Mapping[Node, Segment], symbols: Symbols) -> None:
    rank = {node: k for k, node in enumerate(graph.nodes)}
    with graph.inserting_before(next(node for node in graph.nodes if node.op != "placeholder")):
        sizes = symbols.read(graph)
    made: dict[Node, Node] = {}
    for end, segment in segments.items():
        with graph.inserting_before(end):
            call = graph.call_function(segment.run, (sizes, *(made.get(x, x) for x in segment.inputs)))
            for k, node in enumerate(segment.outputs):
                views = [view for view in _nodes.views(node) if rank[view] < rank[end]]
                made[node] = graph.call_function(operator.getitem, (call, k))
                node.replace_all_uses_with(made[node])
                for view in views:
                    end.prepend(view)
    _simplify.remove_unused(graph)
    graph.lint()


def _assemble(module: GraphModule, builds: Builds) -> Callable[..., Any]:
    graph, symbols = module.graph, Symbols(module.graph)
    _call_segments(graph, {end: Segment(run, symbols, builds) for end, run in _runs(graph).items()}, symbols)
    for node in graph.nodes:
        if _nodes.kind(node) is None and _is_operation(node):
            node.target = _report.timed(node.target, _nodes.origin(node), str(node.target))
    module.recompile()
    forward: Callable[..., Any] = module.forward
    return forward
