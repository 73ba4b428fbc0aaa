"""Counts statements in the syntax, so that a program past the limit is refused before it is traced."""

import ast
import collections
from collections.abc import Iterator, Sequence

from docc._frames import liveness

_BLOCKS = (ast.If, ast.For, ast.While, ast.With)
# What is inside these may never be evaluated.
_CONDITIONAL = (ast.IfExp, ast.BoolOp, ast.Lambda, ast.FunctionDef, ast.Assert, *liveness.COMPREHENSIONS)


def _statements(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    pending = list(body)
    while pending:
        yield (node := pending.pop())
        if isinstance(node, _BLOCKS):
            pending += [*node.body, *getattr(node, "orelse", ())]


def written(body: Sequence[ast.stmt]) -> int:
    """The statements in a block, at any depth."""
    return sum(1 for _ in _statements(body))


def may_leave(body: Sequence[ast.stmt]) -> bool:
    """Whether the block has a jump, which may keep the statements after it from being traced."""
    return any(isinstance(x, ast.Return | ast.Raise | ast.Break | ast.Continue) for x in _statements(body))


def certain(body: Sequence[ast.stmt]) -> tuple[int, collections.Counter[str]]:
    """How many statements of a block are traced for any values, and how often they call each name."""
    count, calls = 0, collections.Counter[str]()
    for node in body:
        count += 1
        if isinstance(node, ast.For | ast.While | ast.With):
            inner_count, inner_calls = certain(node.body)
            copies = _copies(node)
            count += copies * inner_count
            calls.update({name: copies * times for name, times in inner_calls.items() if copies})
        elif not isinstance(node, ast.If):
            calls.update(_called(node))
        if may_leave([node]):
            break
    return count, calls


def _copies(node: ast.For | ast.While | ast.With) -> int:
    """A loop over a literal is unrolled. Any other body is traced at least once."""
    if (
        not isinstance(node, ast.For)
        or not isinstance(node.iter, ast.List | ast.Tuple)
        or may_leave(node.body)
    ):
        return 1
    return sum(not isinstance(item, ast.Starred) for item in node.iter.elts)


def _called(statement: ast.stmt) -> Iterator[str]:
    pending: list[ast.AST] = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            yield node.func.id
        if not isinstance(node, _CONDITIONAL):
            pending.extend(ast.iter_child_nodes(node))
