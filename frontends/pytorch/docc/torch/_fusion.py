"""Groups operations into kernels.

A heavy operation takes the element-wise ones after it as its epilogue. Light operations are grouped
generously, and the compiler decides which of their loops to fuse.
"""

import functools
import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import torch
from docc.torch._aten.registry import Kind
from docc.torch._nodes import fake, is_item, kind, results, root, source, tensor_inputs
from docc.torch._symbols import expression
from torch.fx import Node

# Longer kernels take longer to compile, and are less likely to be met again in the next layer.
_MAX_OPERATIONS = 48


def _axes(x: torch.Tensor) -> list[tuple[Any, Any]]:
    return [(expression(n), expression(step)) for n, step in zip(x.shape, x.stride(), strict=True)]


def _starts_with_root(node: Node) -> bool:
    return bool(expression(fake(node).storage_offset()) == 0)


def root_axes(node: Node) -> tuple[int | None, ...] | None:
    """For a view that only reorders and repeats its root, the root's axis that each of its own runs along."""
    whole = _axes(fake(root(node)))
    left = {pair: axis for axis, pair in enumerate(whole) if pair[0] != 1}
    axes = [None if n == 1 or step == 0 else left.pop((n, step), -1) for n, step in _axes(fake(node))]
    return tuple(axes) if _starts_with_root(node) and not left and -1 not in axes else None


def _in_c_order(x: torch.Tensor) -> bool:
    axes = _axes(x)
    return all(n == 1 or step == math.prod(m for m, _ in axes[k + 1 :]) for k, (n, step) in enumerate(axes))


def _same_rows(node: Node, user: Node) -> bool:
    """Whether the user's elements are those of the node's root, with at most its rows grouped otherwise."""
    x, whole = fake(node), fake(root(node))
    shape, original = ([n for n, _ in _axes(each)] for each in (x, whole))
    if shape != [n for n, _ in _axes(fake(user))] or not _starts_with_root(node):
        return False
    if _axes(x) == _axes(whole):
        return True
    same_size = shape[-1:] == original[-1:] and math.prod(shape) == math.prod(original)
    return same_size and _in_c_order(x) and _in_c_order(whole)


class _Grouping:
    """A group is named by its first operation."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._rank = {node: k for k, node in enumerate(nodes)}
        self._group: dict[Node, Node] = {}
        self._members: dict[Node, list[Node]] = {}
        self._inputs = functools.cache(lambda node: [(each, _producer(each)) for each in tensor_inputs(node)])
        self._root_axes = functools.cache(root_axes)
        for node in nodes:
            self._add(node)

    def _sources(self, nodes: Iterable[Node]) -> list[Node]:
        found = (self._group.get(producer) for node in nodes for _, producer in self._inputs(node))
        return sorted({each for each in found if each is not None}, key=self._rank.__getitem__)

    def _add(self, node: Node) -> None:
        joined: list[Node] = []
        sources = [] if kind(node) is Kind.HEAVY else self._sources([node])[::-1]
        for group in sources:
            if (
                kind(group) is Kind.HEAVY
                and self._is_epilogue(node, group)
                and self._can_merge(node, [group])
            ):
                joined = [group]
                break
        else:
            for group in sources:
                if kind(group) is not Kind.HEAVY and self._can_merge(node, [*joined, group]):
                    joined.append(group)
        members = sorted(
            [node, *(x for group in joined for x in self._members.pop(group))], key=self._rank.__getitem__
        )
        self._members[members[0]] = members
        self._group.update(dict.fromkeys(members, members[0]))

    def _is_epilogue(self, node: Node, group: Node) -> bool:
        inner = [(x, producer) for x, producer in self._inputs(node) if self._group.get(producer) is group]
        return kind(node) is Kind.POINTWISE and all(
            root(x) is results(producer)[0] and _same_rows(x, node) for x, producer in inner
        )

    def _can_merge(self, node: Node, groups: Collection[Node]) -> bool:
        members = [node, *(x for group in groups for x in self._members[group])]
        inner = [
            x for each in members for x, producer in self._inputs(each) if self._group.get(producer) in groups
        ]
        is_light = all(kind(group) is not Kind.HEAVY for group in groups)
        if len(members) > _MAX_OPERATIONS or (is_light and any(self._root_axes(x) is None for x in inner)):
            return False
        # No other group may both need the merged one and be needed by it.
        pending = [group for group in self._sources(members) if group not in groups]
        seen = set(pending)
        while pending:
            for group in self._sources(self._members[pending.pop()]):
                if group in groups:
                    return False
                if group not in seen:
                    seen.add(group)
                    pending.append(group)
        return True

    def in_order(self) -> list[list[Node]]:
        """Each group as late as its last operation, and after those that it needs."""
        done: dict[Node, list[Node]] = {}
        stack = sorted(self._members, key=lambda group: -self._rank[self._members[group][-1]])
        while stack:
            group = stack[-1]
            needed = [
                each for each in self._sources(self._members[group]) if each not in done and each is not group
            ]
            stack += needed[::-1]
            if not needed:
                done.setdefault(stack.pop(), self._members[group])
        return list(done.values())


def _producer(node: Node) -> Node:
    whole = root(node)
    return source(whole) if is_item(whole) else whole


def kernels(operations: Sequence[Node]) -> list[list[Node]]:
    """Lists of operations, in an order in which they can run."""
    return _Grouping(operations).in_order()
