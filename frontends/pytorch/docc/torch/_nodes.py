"""Questions about the nodes of an ATen graph. A node's fake value has its dtype, sizes and strides."""

import math
import operator
import os
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import torch
from docc._errors import SourceLine
from docc.torch._aten.registry import DTYPES, RULES, Kind, aten
from docc.torch._symbols import Symbols, expression, hint
from torch.fx import Node, map_arg

_FRAME = re.compile(r'File "(.*)", line (\d+), in (\S+)')
_PYTORCH = os.path.dirname(torch.__file__) + os.sep


def fake(node: Node) -> Any:
    return node.meta.get("val")


def fake_arguments(node: Node) -> tuple[tuple[Any, ...], dict[str, Any]]:
    args: Any = map_arg(node.args, fake)
    kwargs: Any = map_arg(node.kwargs, fake)
    return args, kwargs


def kind(node: Node) -> Kind | None:
    """How docc computes it, once `classify` has run. An item of several results has their kind."""
    found: Kind | None = node.meta.get("docc")
    return found


def is_computed(node: Node) -> bool:
    return kind(node) not in (None, Kind.VIEW)


def is_item(node: Node) -> bool:
    return node.target is operator.getitem


def source(node: Node) -> Node:
    first = node.args[0]
    assert isinstance(first, Node)
    return first


def root(node: Node) -> Node:
    """The tensor whose memory this one shows."""
    while kind(node) is Kind.VIEW:
        node = source(node)
    return node


def tensor_inputs(node: Node) -> list[Node]:
    return [each for each in node.all_input_nodes if isinstance(fake(each), torch.Tensor)]


def results(node: Node) -> list[Node | None]:
    """The node that stands for each result of an operation, if any does."""
    if isinstance(fake(node), torch.Tensor):
        return [node]
    items = {user.args[1]: user for user in node.users}
    return [items.get(k) for k in range(len(fake(node)))]


def views(node: Node) -> Iterator[Node]:
    """The views of a tensor and of its views, each after its source."""
    for user in node.users:
        if kind(user) is Kind.VIEW:
            yield user
            yield from views(user)


def readers(node: Node) -> set[Node]:
    """What uses a tensor, directly or through views."""
    return {user for each in (node, *views(node)) for user in each.users if kind(user) is not Kind.VIEW}


def memory_order(x: torch.Tensor) -> tuple[int, ...]:
    """The axes, from the longest stride to the shortest."""
    return tuple(sorted(range(x.ndim), key=lambda axis: -hint(x.stride(axis))))


def dense_strides(shape: Sequence[Any], order: Sequence[int]) -> list[Any]:
    """`order` has the axes from the longest stride to the shortest. Any others get a stride of 0."""
    strides, step = [0] * len(shape), 1
    for axis in reversed(order):
        strides[axis], step = step, step * shape[axis]
    return strides


def classify(graph: torch.fx.Graph, symbols: Symbols, device: torch.device, in_aten: Collection[str]) -> None:
    """What involves another device is left to ATen, as are the nodes named in `in_aten`."""
    for node in graph.nodes:
        node.meta["docc"] = None if node.name in in_aten else _kind_of(node, symbols, device)
        node.meta["docc_name"] = node.name  # Freezing renames its copies.


def _kind_of(node: Node, symbols: Symbols, device: torch.device) -> Kind | None:
    if is_item(node):
        return kind(source(node))
    if node.op != "call_function" or (rule := RULES.get(node.target)) is None or fake(node) is None:
        return None
    made = [
        x for x in (fake(node) if isinstance(fake(node), list | tuple) else [fake(node)]) if x is not None
    ]
    if not all(_is_plain(x, symbols, device) for x in (*made, *map(fake, node.all_input_nodes))):
        return None
    args, kwargs = fake_arguments(node)
    if any(isinstance(x, complex) for x in (*args, *kwargs.values())):
        return None
    if rule.kind is Kind.VIEW:
        fits = node.target is not aten.as_strided.default or _stays_inside(node)
    else:
        fits = all(map(_is_dense, made))
    return rule.kind if fits and (rule.accepts is None or rule.accepts(*args, **kwargs)) else None


def _is_plain(x: Any, symbols: Symbols, device: torch.device) -> bool:
    if not isinstance(x, torch.Tensor):
        return symbols.knows(x)
    ordinary = x.device == device and x.layout == torch.strided and not (x.is_neg() or x.is_nested)
    return (
        ordinary
        and x.dtype in DTYPES
        and all(map(symbols.knows, (*x.shape, *x.stride(), x.storage_offset())))
    )


def reach(x: torch.Tensor) -> int:
    """The elements from a tensor's first to its last."""
    return 1 + sum((hint(n) - 1) * hint(step) for n, step in zip(x.shape, x.stride(), strict=True))


def _is_dense(x: torch.Tensor) -> bool:
    size = math.prod(map(hint, x.shape))
    return expression(x.storage_offset()) == 0 and size in (0, reach(x))


def _stays_inside(node: Node) -> bool:
    """`as_strided` sees the whole storage, which docc knows only for what it has computed."""
    base, view = root(source(node)), fake(node)
    numbers = (*view.shape, *view.stride(), view.storage_offset(), *fake(base).shape)
    static = all(isinstance(expression(n), int) for n in numbers)
    return static and is_computed(base) and hint(view.storage_offset()) + reach(view) <= reach(fake(base))


def origin(node: Node) -> SourceLine | None:
    """The innermost line of the user's that led to the node, or else one of PyTorch's."""
    frames = [
        SourceLine(file, int(line), name)
        for file, line, name in _FRAME.findall(node.meta.get("stack_trace") or "")
    ]
    own = [x for x in frames if not x.filename.startswith(_PYTORCH)]
    return (own or frames)[-1] if frames else None
