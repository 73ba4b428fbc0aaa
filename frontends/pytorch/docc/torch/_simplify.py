"""Takes out of a graph what does no work, or does it twice."""

from typing import Any

from docc.torch._aten.registry import Kind, aten
from docc.torch._nodes import fake, is_item, kind, readers, source
from torch.fx import Graph, Node


def simplify(graph: Graph) -> None:
    seen: dict[Any, Node] = {}
    for node in list(graph.nodes):
        if node.target is aten._assert_tensor_metadata.default:  # Tracing has checked it.
            graph.erase_node(node)
        if kind(node) is None:
            continue
        if node.target is aten.full_like.default:
            node.args = (None, *node.args[1:])
        earlier = seen.setdefault(_description(node), node)
        if earlier is not node and (
            _is_private(node) or (is_item(node) and kind(source(node)) is not Kind.VIEW)
        ):
            node.replace_all_uses_with(earlier)
            graph.erase_node(node)
    remove_unused(graph)


def remove_unused(graph: Graph) -> None:
    for node in reversed(graph.nodes):
        if kind(node) is not None and not node.users:
            graph.erase_node(node)


def _description(node: Node) -> Any:
    """Text tells 1 from 1.0, and 0.0 from -0.0. The fake value has the sizes that `full_like` lost."""
    value = fake(node)
    layout = (value.dtype, value.shape, value.stride()) if node.target is aten.full_like.default else None
    return node.target, repr((node.args, node.kwargs, layout))


def _is_private(node: Node) -> bool:
    """Whether only docc's kernels see it. Two outputs must not become one."""
    return all(
        _is_private(user) if is_item(user) and kind(user) else kind(user) is not None
        for user in readers(node)
    )
