"""Which variables are still going to be read. Only those need storage where paths meet."""

import ast
import contextlib
import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from docc.python._frames.source import Definition

Names = frozenset[str]
_SCOPES = (ast.FunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp)


def _walk(nodes: Iterable[ast.AST | None]) -> Iterator[ast.AST]:
    return (each for node in nodes if node is not None for each in ast.walk(node))


def _read(nodes: Iterable[ast.AST]) -> Names:
    return frozenset(x.id for x in nodes if isinstance(x, ast.Name) and not isinstance(x.ctx, ast.Store))


def read(nodes: Iterable[ast.AST]) -> Names:
    return _read(_walk(nodes))


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """As `ast.walk`, without the insides of functions and classes."""
    pending = list(nodes)
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, (*_SCOPES, ast.AsyncFunctionDef, ast.ClassDef)):
            pending += ast.iter_child_nodes(node)


def _declared(nodes: Iterable[ast.AST], kind: type[ast.Global | ast.Nonlocal]) -> Names:
    return frozenset(name for each in nodes if isinstance(each, kind) for name in each.names)


def assigned(nodes: Iterable[ast.AST]) -> Names:
    """The names that these statements bind in their own scope."""
    names, pending = set(), list(nodes)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar | ast.MatchMapping):
            names.update(filter(None, [getattr(node, "name", None), getattr(node, "rest", None)]))
            pending.extend(ast.iter_child_nodes(node))
        elif isinstance(node, COMPREHENSIONS):
            names.update(each.target.id for each in ast.walk(node) if isinstance(each, ast.NamedExpr))
        elif not isinstance(node, ast.Lambda):
            pending.extend(ast.iter_child_nodes(node))
    return frozenset(names)


def _parameters(definition: Definition) -> list[str]:
    return [each.arg for each in ast.walk(definition.args) if isinstance(each, ast.arg)]


def statements(definition: Definition) -> list[ast.stmt]:
    return definition.body if isinstance(definition.body, list) else [ast.Expr(definition.body)]


def local_names(definition: Definition) -> Names:
    return assigned(statements(definition)) | set(_parameters(definition))


def arms(node: ast.If) -> list[ast.If]:
    """The `if` and each of its `elif`s. The last has the `else`."""
    found = [node]
    while len(rest := found[-1].orelse) == 1 and isinstance(rest[0], ast.If):
        found.append(rest[0])
    return found


def may_be_suppress(node: ast.expr) -> bool:
    """Whether it is written like a call of `contextlib.suppress`."""
    is_plain = isinstance(node, ast.Call) and not node.keywords
    return is_plain and ast.unparse(node.func).rpartition(".")[2] == "suppress"  # type: ignore[attr-defined]


Bits = int
"""A set of local variables, with a bit for each. A set of names for every statement would be too large."""


class Loop(NamedTuple):
    after: Bits
    head: Bits


class Liveness:
    def __init__(self, definition: Definition) -> None:
        body = statements(definition)
        nodes = list(_walk(body))
        # Most functions have none of these, and are spared a second walk.
        rare = any(isinstance(x, ast.Global | ast.Nonlocal | ast.Yield | ast.YieldFrom) for x in nodes)
        own = list(own_nodes(body)) if rare else []
        self.is_generator = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own)
        self.globals = _declared(own, ast.Global)
        self.declared = self.globals | _declared(own, ast.Nonlocal)
        self.locals = local_names(definition) - self.declared
        self.shared = _declared(nodes if rare else (), ast.Nonlocal) & self.locals
        """The variables that inner functions assign."""
        self._caught: Bits = 0
        """What is live if the statement under analysis raises."""
        self._positions = {name: k for k, name in enumerate(self.locals)}
        self.after: dict[ast.stmt, Names] = {}
        """Live after each loop, `try` and `with`."""
        self.before_finally: dict[ast.stmt, Names] = {}
        self.at_head: dict[ast.AST, Names] = {}
        """Live before each iteration of a loop, including the one that does not happen; at the start of each
        `except` clause; and for a `try`, where an exception enters its `finally`."""
        self.carried: dict[ast.stmt, Names] = {}
        """Of those, the ones that an iteration reads."""
        self.merged: dict[ast.stmt, Names] = {}
        """For each `if` and `elif`, the variables that some arm assigns and that are live afterwards."""
        # An inner function or a generator may read its variables at any time.
        deferred = (each for each in nodes if isinstance(each, (*_SCOPES, ast.GeneratorExp)))
        self.captured = _read(_walk(deferred)) & self.locals | self.shared
        if "super" in _read(nodes):
            self.captured |= set(_parameters(definition)[:1])
        self.has_assignment_expressions = any(isinstance(each, ast.NamedExpr) for each in nodes)
        self._block(body, 0, None)

    def _bits(self, names: Names) -> Bits:
        return sum(1 << self._positions[name] for name in names if name in self._positions)

    def _reads(self, *nodes: ast.AST | None) -> Bits:
        return self._bits(_read(_walk(nodes)))

    def _names(self, bits: Bits, among: Names) -> Names:
        return frozenset(name for name in among & self.locals if bits >> self._positions[name] & 1)

    def _live(self, bits: Bits, among: Names) -> Names:
        return self._names(bits, among) | (self.captured & among)

    def _block(self, body: list[ast.stmt], live: Bits, loop: Loop | None, *, record: bool = True) -> Bits:
        for node in reversed(body):
            live = self._before(node, live | self._caught, loop, record=record) | self._caught
        return live

    @contextlib.contextmanager
    def _catching(self, live: Bits) -> Iterator[None]:
        before, self._caught = self._caught, self._caught | live
        yield
        self._caught = before

    def _before_try(
        self, node: ast.Try | ast.TryStar, live: Bits, loop: Loop | None, *, record: bool
    ) -> Bits:
        after = live
        if node.finalbody:  # It also runs on the way out of the loop.
            jumps = loop.after | loop.head if loop else 0
            live = self._block(node.finalbody, live | jumps, loop, record=record)
        on_exception = self._block(node.finalbody, 0, loop, record=False)
        heads: dict[ast.AST, Bits] = {node: on_exception | self._caught}
        with self._catching(on_exception):
            handled = 0
            for handler in reversed(node.handlers):
                following = live | handled if isinstance(node, ast.TryStar) else live  # Several may run.
                heads[handler] = self._block(handler.body, following, loop, record=record)
                handled |= self._reads(handler.type) | heads[handler]
            if record:
                self.after[node] = self._live(after, self.locals)
                self.before_finally[node] = self._live(live, self.locals)
                self.at_head |= {each: self._live(bits, self.locals) for each, bits in heads.items()}
            live = self._block(node.orelse, live, loop, record=record)
            with self._catching(handled):
                return self._block(node.body, live, loop, record=record)

    def _before(self, node: ast.stmt, live: Bits, loop: Loop | None, *, record: bool) -> Bits:
        if isinstance(node, ast.If):
            return self._before_if(node, live, loop, record=record)
        if isinstance(node, ast.For | ast.While):
            return self._before_loop(node, live, loop, record=record)
        if isinstance(node, ast.Try | ast.TryStar):
            return self._before_try(node, live, loop, record=record)
        if isinstance(node, ast.With):
            if record:
                self.after[node] = self._live(live, self.locals)
            with self._catching(live if any(may_be_suppress(x.context_expr) for x in node.items) else 0):
                return self._reads(*node.items) | self._block(node.body, live, loop, record=record)
        if isinstance(node, ast.Break | ast.Continue) and loop:
            return loop.after if isinstance(node, ast.Break) else loop.head
        if isinstance(node, ast.Return | ast.Raise):
            return self._reads(node)
        if isinstance(node, ast.AugAssign):
            return live | self._reads(node) | self._bits(assigned([node.target]))
        targets = node.targets if isinstance(node, ast.Assign) else []
        if isinstance(node, ast.AnnAssign) and node.value:
            targets = [node.target]
        return (live & ~self._bits(assigned(targets))) | self._reads(node)

    def _before_if(self, node: ast.If, live: Bits, loop: Loop | None, *, record: bool) -> Bits:
        chain = arms(node)
        if record:
            self.merged |= dict.fromkeys(chain, self._live(live, assigned([node])))
        before = self._block(chain[-1].orelse, live, loop, record=record)
        for arm in chain:
            before |= self._reads(arm.test) | self._block(arm.body, live, loop, record=record)
        return before

    def _before_loop(
        self, node: ast.For | ast.While, live: Bits, outer: Loop | None, *, record: bool
    ) -> Bits:
        if node not in self.carried:
            first = self._block(node.body, 0, Loop(0, 0), record=False)
            if isinstance(node, ast.For):
                first = (first & ~self._bits(assigned([node.target]))) | self._reads(node.target)
            else:
                first |= self._reads(node.test)
            self.carried[node] = self._names(first, self.locals)
        head = self._bits(self.carried[node]) | live | self._block(node.orelse, live, outer, record=record)
        if record:
            self.after[node] = self._live(live, self.locals)
            self.at_head[node] = self._live(head, self.locals)
            self._block(node.body, head, Loop(live, head))
        return head | self._reads(node.iter) if isinstance(node, ast.For) else head


of = functools.lru_cache(maxsize=256)(Liveness)
