"""Computes what depends on the weights alone once for each set of weights."""

import warnings
import weakref
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import torch
from docc._errors import DoccPerformanceWarning
from docc.torch import _devices, _writes
from docc.torch._aten.convolution import transformed_filters
from docc.torch._aten.registry import is_static
from docc.torch._nodes import fake, is_computed, kind, readers
from docc.torch._simplify import remove_unused
from torch.fx import Graph, GraphModule, Node


def constants(graph: Graph, weights: Collection[Node]) -> set[Node]:
    """The weights, and what docc can compute from nothing else. Winograd's filters are too large to keep."""
    found = {each for each in weights if _is_fixed(each)}
    for node in graph.nodes:
        may_stay = kind(node) and node.target is not transformed_filters and _is_fixed(node)
        if may_stay and found.issuperset(node.all_input_nodes):
            found.add(node)
    return found


def _is_fixed(node: Node) -> bool:
    x = fake(node)
    return isinstance(x, list | tuple) or (isinstance(x, torch.Tensor) and is_static(x.shape, x.stride()))


def watch(weights: Sequence[torch.Tensor]) -> list[object | None]:
    """The `_writes.token` of each. Warns if some have none."""
    tokens = list(map(_writes.token, weights))
    if None in tokens:
        warnings.warn(
            "freeze=True does not apply to weights that could change unnoticed, so each call reads them. "
            "Their memory is shared with a file, as after from_pretrained, with NumPy, or with another "
            "tensor, as in a state_dict() that is kept, or they were made in inference mode. To freeze "
            "them, first run `for p in model.parameters(): p.data = p.data.clone()` outside inference mode.",
            DoccPerformanceWarning,
            stacklevel=2,
        )
    return tokens


class _Entry(NamedTuple):
    stamps: list[Any]
    value: torch.Tensor


# By the storage of a value's first weight, with which an entry dies, and then by its address and formula.
# Graphs share it. PyTorch cannot swap a tensor that has a weak reference.
_KEPT: Any = weakref.WeakKeyDictionary()


class _Frozen:
    def __init__(self, formula: str, compute: Callable[..., Any], *, exporting: bool) -> None:
        self._formula, self._compute = formula, compute
        # No weight changes during an export. Its token keeps it from using any older value.
        self._export = object() if exporting else None

    def value(self, *weights: torch.Tensor) -> Any:
        tokens = [self._export] * len(weights) if self._export else watch(weights)
        if None in tokens:
            return self._compute(*weights)
        stamps = [(token, _devices.address(x), x._version) for token, x in zip(tokens, weights, strict=True)]
        entries, key = _KEPT.setdefault(weights[0].untyped_storage(), {}), (stamps[0][1], self._formula)
        entry = entries.get(key)
        if entry is None or entry.stamps != stamps:
            entry = entries[key] = _Entry(stamps, self._compute(*weights))
        return entry.value


def _ancestors(node: Node, found: dict[Node, None]) -> dict[Node, None]:
    """Each after its inputs, and the node itself last."""
    for each in node.all_input_nodes:
        if each not in found:
            _ancestors(each, found)
    found[node] = None
    return found


def _extract(node: Node) -> tuple[list[Node], Graph, str]:
    """The weights that a node needs, a graph that computes it from them, and a description of that."""
    nodes, graph = list(_ancestors(node, {})), Graph()
    weights = [each for each in nodes if each.op == "placeholder"]
    copies: dict[Node, Node] = {}
    lines = []
    for each in [*weights, *(each for each in nodes if each.op != "placeholder")]:
        copies[each] = copy = graph.node_copy(each, copies.__getitem__)
        copy.name, x = f"n{len(copies)}", fake(each)
        layout = (x.dtype, x.shape, x.stride()) if isinstance(x, torch.Tensor) else None
        lines.append((None if each in weights else each.target, copy.args, copy.kwargs, layout))
    graph.output(copies[node])
    return weights, graph, repr(lines)


def freeze(
    graph: Graph,
    weights: Collection[Node],
    compile_graph: Callable[[GraphModule], Callable[..., Any]],
    *,
    exporting: bool,
) -> None:
    """Replaces the last values that depend only on weights by look-ups, at the start of the graph."""
    fixed, formulas = constants(graph, weights), dict[str, _Frozen]()
    for node in reversed(graph.nodes):  # What ATen or the caller gets may be written to, so it is made anew.
        if node in fixed and not all(map(kind, readers(node))):
            fixed.remove(node)
    last = [x for x in graph.nodes if x in fixed and is_computed(x) and not fixed.issuperset(readers(x))]
    parts = [(node, *_extract(node)) for node in last if isinstance(fake(node), torch.Tensor)]
    start = next(node for node in graph.nodes if node.op != "placeholder")
    for node, needed, part, formula in parts:
        if not needed:
            continue
        if formula not in formulas:
            formulas[formula] = _Frozen(formula, compile_graph(GraphModule({}, part)), exporting=exporting)
        with graph.inserting_before(start):
            look_up = graph.call_function(formulas[formula].value, tuple(needed))
        look_up.meta["val"] = fake(node)
        node.replace_all_uses_with(look_up)
    remove_unused(graph)
