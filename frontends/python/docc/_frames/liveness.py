"""Which variables are still going to be read. Only those need storage where paths meet."""

import ast
import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from docc._frames.source import Definition

Names = frozenset[str]
_SCOPES = (ast.FunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp)


def reads(*nodes: ast.AST | None) -> Names:
    found = (each for node in nodes if node is not None for each in ast.walk(node))
    return frozenset(
        each.id for each in found if isinstance(each, ast.Name) and not isinstance(each.ctx, ast.Store)
    )


def _binders(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    elif isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, _COMPREHENSIONS):
        yield from (each.target.id for each in ast.walk(node) if isinstance(each, ast.NamedExpr))
    elif not isinstance(node, ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _binders(child)


def assigned(nodes: Iterable[ast.AST]) -> Names:
    """The names that these statements bind in their own scope."""
    return frozenset(name for node in nodes for name in _binders(node))


class _Loop(NamedTuple):
    after: Names
    head: Names


class Liveness:
    def __init__(self, definition: Definition) -> None:
        body: list[ast.stmt] = (
            definition.body if isinstance(definition.body, list) else [ast.Expr(definition.body)]
        )
        parameters = [each.arg for each in ast.walk(definition.args) if isinstance(each, ast.arg)]
        self.locals = assigned(body) | set(parameters)
        self.after: dict[ast.stmt, Names] = {}
        self.at_head: dict[ast.stmt, Names] = {}
        """Live before each iteration of a loop, including the one that does not happen."""
        self.carried: dict[ast.stmt, Names] = {}
        """Of those, the ones that an iteration reads."""
        # An inner function or a generator may read its variables at any time.
        deferred = (*_SCOPES, ast.GeneratorExp)
        self.captured = (
            reads(*(x for node in body for x in ast.walk(node) if isinstance(x, deferred))) & self.locals
        )
        if "super" in reads(definition):
            self.captured |= set(parameters[:1])
        self.has_assignment_expressions = any(isinstance(x, ast.NamedExpr) for x in ast.walk(definition))
        self._block(body, frozenset(), None)

    def _block(self, body: list[ast.stmt], live: Names, loop: _Loop | None, *, record: bool = True) -> Names:
        for node in reversed(body):
            if record:
                self.after[node] = live | self.captured
            live = self._before(node, live, loop, record=record)
        return live

    def _before(self, node: ast.stmt, live: Names, loop: _Loop | None, *, record: bool) -> Names:
        if isinstance(node, ast.If):
            arms = (self._block(arm, live, loop, record=record) for arm in (node.body, node.orelse))
            return reads(node.test).union(*arms)
        if isinstance(node, ast.For | ast.While):
            return self._before_loop(node, live, loop, record=record)
        if isinstance(node, ast.With):
            return reads(*node.items) | self._block(node.body, live, loop, record=record)
        if isinstance(node, ast.Break | ast.Continue) and loop:
            return loop.after if isinstance(node, ast.Break) else loop.head
        if isinstance(node, ast.Return | ast.Raise):
            return reads(node)
        if isinstance(node, ast.AugAssign):
            return live | reads(node) | assigned([node.target])
        targets = node.targets if isinstance(node, ast.Assign) else []
        if isinstance(node, ast.AnnAssign) and node.value:
            targets = [node.target]
        return (live - assigned(targets)) | reads(node)

    def _before_loop(
        self, node: ast.For | ast.While, live: Names, outer: _Loop | None, *, record: bool
    ) -> Names:
        if node not in self.carried:
            first = self._block(node.body, frozenset(), _Loop(frozenset(), frozenset()), record=False)
            if isinstance(node, ast.For):
                self.carried[node] = (first - assigned([node.target])) | reads(node.target)
            else:
                self.carried[node] = first | reads(node.test)
        head = self.carried[node] | live | self._block(node.orelse, live, outer, record=record)
        if record:
            self.at_head[node] = head | self.captured
            self._block(node.body, head, _Loop(live, head))
        return head | reads(node.iter) if isinstance(node, ast.For) else head


of = functools.lru_cache(maxsize=256)(Liveness)
