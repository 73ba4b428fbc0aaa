"""Which variables go into a run of statements, and which must come out of it."""

import ast
import re
import types
from collections.abc import Iterable, Iterator, Sequence

from docc.python._frames import liveness
from docc.python._frames.liveness import Bits, Loop, Names

# These built-ins have used up a generator expression when they return.
_CONSUMERS = frozenset(["all", "any", "dict", "list", "max", "min", "set", "sorted", "sum", "tuple"])


def walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (each for node in nodes for each in ast.walk(node))


def mentioned(nodes: Iterable[ast.AST]) -> Names:
    return frozenset(each.id for each in walk(nodes) if isinstance(each, ast.Name))


def _deferred(body: Sequence[ast.stmt]) -> Iterator[ast.AST]:
    """The functions, classes and generators, which may use the variables at any later time."""
    consumed = {
        argument
        for call in walk(body)
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id in _CONSUMERS
        for argument in call.args[:1]
        if isinstance(argument, ast.GeneratorExp)
    }
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.GeneratorExp)
    return (each for each in walk(body) if isinstance(each, kinds) and each not in consumed)


def _quoted(body: Sequence[ast.stmt]) -> Names:
    """The words in strings. `numexpr.evaluate("a + b")` looks those up among its caller's variables."""
    statements = {each.value for each in walk(body) if isinstance(each, ast.Expr)}
    formatted = {part for each in walk(body) if isinstance(each, ast.JoinedStr) for part in each.values}
    strings = (
        x for x in walk(body) if isinstance(x, ast.Constant) and x not in statements and x not in formatted
    )
    return frozenset(
        word for x in strings if isinstance(x.value, str) for word in re.findall(r"\w+", x.value)
    )


class Flow(liveness.Liveness):
    """Liveness after every statement, with the jumps that exceptions make."""

    def __init__(self, definition: ast.FunctionDef, code: types.CodeType, *, is_inspected: bool) -> None:
        """`is_inspected` says that a callee may read any variable."""
        self._places: dict[ast.stmt, tuple[Bits, Bits, Loop | None]] = {}
        """For each statement: what is live after it, what is if it raises, and the loop around it."""
        super().__init__(definition)
        self._free = frozenset(code.co_freevars)
        self.closed_over = mentioned(_deferred(definition.body)) & frozenset(code.co_cellvars)
        """The variables that inner functions and generators see."""
        self._always = self._bits(
            self.locals if is_inspected else self.closed_over | _quoted(definition.body)
        )

    def inputs(self, run: Sequence[ast.stmt]) -> list[str]:
        early = self._names(self._block(list(run), 0, Loop(0, 0), record=False), self.locals)
        return sorted((early | self._free) & mentioned(run))

    def outputs(self, run: Sequence[ast.stmt], *, jumps: bool) -> list[str]:
        """`jumps` says that a `break` or `continue` may leave the run."""
        after, caught, loop = self._places[run[-1]]
        at_targets = loop.after | loop.head if loop and jumps else 0
        return sorted(self._names(after | caught | at_targets | self._always, liveness.assigned(run)))

    def live_before(self, node: ast.stmt, among: Names) -> Names:
        after, caught, loop = self._places[node]
        return self._names(self._block([node], after, loop, record=False) | caught | self._always, among)

    def assigns_for_handler(self, run: Sequence[ast.stmt]) -> bool:
        """Whether code that catches an exception of the run may read what the run has assigned by then."""
        return self._may_lose(run, self._places[run[-1]][1] | self._always)

    def assigns_for_closure(self, run: Sequence[ast.stmt]) -> bool:
        """Likewise for an inner function, which may outlive the call."""
        return self._may_lose(run, self._bits(self.closed_over))

    def _may_lose(self, run: Sequence[ast.stmt], variables: Bits) -> bool:
        is_atomic = len(run) == 1 and isinstance(run[0], ast.Assign | ast.AugAssign)
        if is_atomic and sum(isinstance(getattr(x, "ctx", None), ast.Store) for x in walk(run)) == 1:
            return False
        return bool(self._names(variables, liveness.assigned(run)))

    def _before(self, node: ast.stmt, live: Bits, loop: Loop | None, *, record: bool) -> Bits:
        if record:
            arms = liveness.arms(node) if isinstance(node, ast.If) else [node]
            self._places |= dict.fromkeys(arms, (live, self._caught, loop))
        if isinstance(node, ast.Match):
            for case in node.cases:
                live |= self._reads(case.pattern, case.guard)
                live |= self._block(case.body, live, loop, record=record)
            return live | self._reads(node.subject)
        # A context manager may swallow the exception.
        with self._catching(live if isinstance(node, ast.With) else 0):
            return super()._before(node, live, loop, record=record) | self._caught
