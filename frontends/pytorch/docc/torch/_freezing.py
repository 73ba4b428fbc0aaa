"""Computes what depends on the weights alone once for each set of weights."""

import ctypes
import weakref
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np

import torch
from docc.torch import _devices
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


_SAMPLED_ELEMENTS = 32


def _sample(x: torch.Tensor) -> Any:
    """A view of elements from all over a weight, which does not keep it alive. A GPU's would cost a wait."""
    size = _devices.bytes_spanned(x) if x.device == _devices.CPU else 0
    memory: Any = (ctypes.c_char * size).from_address(x.data_ptr())
    elements = np.frombuffer(memory, f"u{x.element_size()}")
    return elements[:: len(elements) // _SAMPLED_ELEMENTS | 1]


class _Entry(NamedTuple):
    stamps: list[tuple[int, int, int]]
    storages: list["weakref.ref[torch.UntypedStorage]"]
    """Once one has gone, another weight can come to have the same address."""
    samples: list[tuple[Any, bytes]]
    """Each with its contents, which show writes that count no version. Valid while the rest matches."""
    value: torch.Tensor


# By the storage of a value's first weight, with which an entry dies, and then by its address and formula.
# Graphs share it. PyTorch cannot swap a tensor that has a weak reference.
_KEPT: Any = weakref.WeakKeyDictionary()


class _Frozen:
    def __init__(self, formula: str, compute: Callable[..., Any]) -> None:
        self._formula, self._compute = formula, compute

    def value(self, *weights: torch.Tensor) -> Any:
        if any(map(torch.Tensor.is_inference, weights)):  # These do not count their changes.
            return self._compute(*weights)
        stamps = [(id(each), each.data_ptr(), each._version) for each in weights]
        storages = [weakref.ref(each.untyped_storage()) for each in weights]
        entries, key = _KEPT.setdefault(storages[0](), {}), (stamps[0][1], self._formula)
        entry = entries.get(key)
        if (
            entry is None
            or entry.stamps != stamps
            or entry.storages != storages
            or any(view.tobytes() != contents for view, contents in entry.samples)
        ):
            samples = [(view, view.tobytes()) for view in map(_sample, weights)]
            entry = entries[key] = _Entry(stamps, storages, samples, self._compute(*weights))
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
    graph: Graph, weights: Collection[Node], compile_graph: Callable[[GraphModule], Callable[..., Any]]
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
            formulas[formula] = _Frozen(formula, compile_graph(GraphModule({}, part)))
        with graph.inserting_before(start):
            look_up = graph.call_function(formulas[formula].value, tuple(needed))
        look_up.meta["val"] = fake(node)
        node.replace_all_uses_with(look_up)
    remove_unused(graph)
