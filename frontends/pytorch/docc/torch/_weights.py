"""Chooses how each product and convolution reads its weights, and adds the nodes that rearrange them."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import torch
from docc._staging.ops.layers import winograd
from docc._staging.ops.layers.products import FEW_ROWS, cpu_operand_dtype
from docc._staging.trace.scalar import FLOAT32
from docc.torch._aten import convolution, products
from docc.torch._aten.pooling import windows_of
from docc.torch._aten.registry import DTYPES, RULES, aten, is_real, is_static
from docc.torch._nodes import fake, is_computed
from docc.torch._settings import Settings
from docc.torch._symbols import hint
from torch._dispatch.python import enable_python_dispatcher
from torch.fx import Graph, Node, map_arg

# The output pixels that repay packing the filters in every call.
_PIXELS_TO_PACK = 150
# Tracing takes memory too. So that both stay within one copy of the weights, the last ones stay unpacked.
_TRACING_BYTES, _ALWAYS_PACKED_BYTES = 48 << 20, 16 << 20


def _add(graph: Graph, target: Callable[..., Any], *args: Any, **kwargs: Any) -> Node:
    node = graph.call_function(target, args, kwargs)
    with enable_python_dispatcher():
        node.meta.update(val=target(*map_arg(args, fake), **kwargs), docc=RULES[target].kind)
    return node


def _reordered(node: Node, axes: Sequence[int]) -> Node:
    view = _add(node.graph, aten.permute.default, node, axes)
    return _add(node.graph, aten.clone.default, view, memory_format=torch.contiguous_format)


def _within_budget(graph: Graph, frozen: Collection[Node]) -> set[Node]:
    """The frozen operands of products and convolutions that are to be kept packed."""
    size = sum(fake(node).nbytes for node in frozen if node.op == "placeholder")
    left, chosen = max(size - min(size // 4, _TRACING_BYTES), _ALWAYS_PACKED_BYTES), set[Node]()
    for node in filter(is_computed, graph.nodes):
        if node.target in (aten.mm.default, aten.addmm.default, aten.convolution.default):
            weights: Any = node.args[1 if node.target is aten.convolution.default else -1]
            if weights in frozen and weights not in chosen and fake(weights).nbytes <= left:
                left -= fake(weights).nbytes
                chosen.add(weights)
    return chosen


def arrange(graph: Graph, frozen: Collection[Node], settings: Settings) -> None:
    """A GPU reads matrices where they lie, as does a product on integers."""
    rearranges = not (settings.compiler.on_gpu or settings.compiler.on_integers)
    frozen = _within_budget(graph, frozen)
    for node in filter(is_computed, list(graph.nodes)):
        if node.target in (aten.mm.default, aten.addmm.default) and rearranges:
            with graph.inserting_before(node):
                _product(node, frozen)
        elif node.target is aten.convolution.default:
            with graph.inserting_before(node):
                is_frozen, plain = node.args[1] in frozen, _spread(node) if node.args[6] else node
            with graph.inserting_before(plain):
                if rearranges:
                    _convolution(plain, is_frozen, settings.winograd)
                elif settings.compiler.on_gpu:
                    _convolution_on_gpu(plain, is_frozen)


def _product(node: Node, frozen: Collection[Node]) -> None:
    right: Any = node.args[-1]
    matrix = fake(right)
    if right not in frozen or not is_static(matrix.shape) or not is_real(matrix):
        return
    if matrix.element_size() == 2 and hint(fake(node).shape[0]) <= FEW_ROWS:
        return
    if cpu_operand_dtype(DTYPES[matrix.dtype]) == FLOAT32:
        node.update_kwarg("panels", _add(node.graph, products.packed_matrix, right))
    elif matrix.dtype == torch.bfloat16 and matrix.stride(0) != 1:
        by_columns = _reordered(right, [1, 0])
        node.update_arg(len(node.args) - 1, _add(node.graph, aten.permute.default, by_columns, [1, 0]))


def _spread(node: Node) -> Node:
    """Gives a transposed convolution the 1x1 convolution that does its multiplying, and returns that."""
    x, weights = node.args[:2]
    assert isinstance(weights, Node)
    (channels, *rest), rank = fake(weights).shape, fake(weights).ndim - 2
    by_tap = _reordered(weights, [0, *range(2, rank + 2), 1])
    matrix = _add(node.graph, aten.view.default, by_tap, [channels, math.prod(rest), *[1] * rank])
    matrix = _add(node.graph, aten.permute.default, matrix, [1, 0, *range(2, rank + 2)])
    ones, zeros = [1] * rank, [0] * rank
    spread = _add(node.graph, aten.convolution.default, x, matrix, None, ones, zeros, ones, False, zeros, 1)
    node.update_arg(0, spread)
    return spread


def _convolution(node: Node, is_frozen: bool, use_winograd: bool) -> None:
    arguments: Any = node.args
    _, weights, _, stride, padding, dilation, _, _, groups = arguments
    shape, (batch, _, *outputs) = fake(weights).shape, map(hint, fake(node).shape)
    dtype = fake(weights).dtype
    if dtype == torch.float64 or (groups > 1 and shape[1] == 1):
        return
    sliding = windows_of(len(outputs), shape[2:], stride, padding, dilation)
    if use_winograd and groups == 1 and winograd.pays(shape, sliding, [batch, *outputs]):
        node.update_kwarg("by_winograd", True)
        if winograd.is_worth_packing(shape, torch.get_num_threads()):
            node.update_kwarg("panels", _add(node.graph, convolution.transformed_filters, weights))
    elif is_frozen or (batch * math.prod(outputs) >= _PIXELS_TO_PACK and math.prod(shape[2:]) > 1):
        if cpu_operand_dtype(DTYPES[dtype]) == FLOAT32:
            node.update_kwarg("panels", _add(node.graph, convolution.packed_filters, weights, groups))
        else:
            _read_by_tap(node)


def _convolution_on_gpu(node: Node, is_frozen: bool) -> None:
    """Where the filters' channels lie apart, either they or the patches take a strided copy: the smaller."""
    weights: Any = node.args[1]
    filters, (batch, channels, *outputs) = fake(weights), map(hint, fake(node).shape)
    lie_apart = is_static(filters.shape) and filters.shape[1] > 1 and hint(filters.stride(1)) > 1
    if lie_apart and (is_frozen or batch * math.prod(outputs) >= channels):
        _read_by_tap(node)


def _read_by_tap(node: Node) -> None:
    """Puts the channels of a convolution's filters last in memory, and so those of its patches."""
    weights: Any = node.args[1]
    rank = fake(weights).ndim
    by_tap = _reordered(weights, [0, *range(2, rank), 1])
    node.update_arg(1, _add(node.graph, aten.permute.default, by_tap, [0, rank - 1, *range(1, rank - 1)]))
