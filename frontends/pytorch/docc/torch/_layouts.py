"""Keeps images with their channels last, from one convolution to the next, wherever nobody can tell."""

import contextlib
import dataclasses
from collections.abc import Collection
from typing import Any

import torch
from docc.torch._aten.registry import Kind, aten
from docc.torch._nodes import (
    dense_strides,
    fake,
    is_computed,
    is_item,
    kind,
    readers,
    source,
    tensor_inputs,
    views,
)
from docc.torch._symbols import hint
from torch._dispatch.python import enable_python_dispatcher
from torch.fx import Graph, Node, map_arg


@dataclasses.dataclass
class Saved:
    """What a forward graph tells its backward graph about the tensors that it saves."""

    user_outputs: int | None = None
    """For a forward graph, the outputs that come before the saved ones."""
    channels_last: set[str] = dataclasses.field(default_factory=set)

    def for_backward(self) -> "Saved":
        return Saved(None, self.channels_last)


def choose(graph: Graph, saved: Saved | None) -> None:
    """Changes the strides of fake values."""
    outputs: list[Any] = []
    map_arg(graph.output_node().args, outputs.append)
    hidden: set[Node] = set()
    if saved is not None and saved.user_outputs is not None:
        listed: Any = graph.output_node().args[0]
        hidden = set(listed[saved.user_outputs :]) - set(listed[: saved.user_outputs])
    changed: set[Node] = set()
    for node in graph.nodes:
        if node.op == "placeholder":
            wanted = saved is not None and saved.user_outputs is None and node.name in saved.channels_last
        else:
            wanted = is_computed(node) and _follows(node, changed)
        if not wanted or any(kind(user) is None and user.op != "output" for user in readers(node)):
            continue
        if (node in outputs and node not in hidden) or any(each in outputs for each in views(node)):
            continue
        changed |= _relay(node)
    if saved is not None:
        saved.channels_last.update(node.name for node in changed & hidden)


def _follows(node: Node, changed: Collection[Node]) -> bool:
    operation, x = source(node) if is_item(node) else node, fake(node)
    if operation.target is aten.convolution.default:
        return True
    if not isinstance(x, torch.Tensor) or x.ndim < 3 or kind(node) is Kind.HEAVY:
        return False
    if operation.target is aten.convolution_backward.default or not isinstance(
        operation.target, torch._ops.OpOverload
    ):
        return False
    images = [fake(each) for each in tensor_inputs(operation) if each in changed]
    return any(image.ndim == x.ndim and hint(image.stride(1)) == 1 for image in images)


def _relay(node: Node) -> set[Node]:
    """The node and its views, if they all can take the layout."""
    x = fake(node)
    strides = dense_strides(x.shape, [0, *range(2, x.ndim), 1])
    shapes = x.fake_mode.shape_env
    # Whether a dense layout allows a view does not hang on the sizes, so no guard is lost.
    with shapes.suppress_guards() if shapes else contextlib.nullcontext(), enable_python_dispatcher():
        values = {node: x.new_empty_strided(x.shape, strides)}
        for view in views(node):
            operation: Any = view.target
            if operation is aten.as_strided.default or (
                operation in _RESHAPES and not _regroups(values[source(view)], fake(view))
            ):
                return set()
            args = map_arg(view.args, lambda each: values[each] if each in values else fake(each))
            values[view] = operation(*args, **view.kwargs)
    for each, value in values.items():
        each.meta["val"] = value
    return set(values)


_RESHAPES = (aten.view.default, aten._unsafe_view.default)


def _regroups(x: torch.Tensor, view: torch.Tensor) -> bool:
    """Whether `x` can be seen in the view's shape. A fake tensor would log its refusal as an error."""
    example = torch.empty_strided(*([hint(n) for n in each] for each in (x.shape, x.stride())), device="meta")
    try:
        example.view([hint(n) for n in view.shape])
    except (RuntimeError, ValueError):
        return False
    return True
