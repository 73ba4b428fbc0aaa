"""Rewrites a generator as a function that runs it up to its next `yield`, and says whether there was one.

Its variables become attributes of an object, which also has the number of the last `yield`. Tests of that
number skip all that comes before it:

    while test:            at = self.at
        A                  while at or test:
        yield x     =>         if not at: A; self.value, self.at = x, 1; return True
        B                      at = 0; B
                           return False
"""

import ast
import copy
import functools
from typing import Any

from docc.python._frames import liveness

SELF, PREFIX = "_docc_self", "_docc_local_"
"""The function's parameter, and what the names of its attributes start with."""
AT, VALUE = f"{PREFIX}0at", f"{PREFIX}0value"
DONE = -1

_YIELDS = (ast.Yield, ast.YieldFrom)
# These bind a name otherwise than by assignment, or keep one for later.
_UNSUPPORTED = (
    *(ast.FunctionDef, ast.Lambda, ast.GeneratorExp, ast.ClassDef, ast.NamedExpr, ast.Delete),
    *(ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom, ast.Match, ast.ExceptHandler),
)
_FOR = """
if not _docc_at:
    {items}, {position} = _docc_storable(0), -1
while _docc_at or _docc_advance({items}, {position} + 1):
    if not _docc_at:
        {position} += 1
        _ = _docc_current({items}, {position})
"""


class _NotPossibleError(Exception):
    pass


def _yields(node: ast.AST) -> bool:
    return any(isinstance(each, _YIELDS) for each in ast.walk(node))


def _parsed(text: str, place: ast.AST) -> list[Any]:
    made = ast.parse(text).body
    for each in (x for node in made for x in ast.walk(node)):
        ast.copy_location(each, place)
    return made


class _ToAttributes(ast.NodeTransformer):
    def __init__(self, names: liveness.Names) -> None:
        self._names = names

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Return):
            if node.value is not None:
                raise _NotPossibleError
            return _parsed("return False", node)[0]  # type: ignore[no-any-return]
        if isinstance(node, ast.comprehension) and liveness.assigned([node.target]) & self._names:
            raise _NotPossibleError
        if not isinstance(node, ast.Name) or node.id not in self._names:
            return self.generic_visit(node)
        owner = ast.copy_location(ast.Name(SELF, ast.Load()), node)
        return ast.copy_location(ast.Attribute(owner, PREFIX + node.id, node.ctx), node)


class _Rewriter:
    def __init__(self) -> None:
        self._count = 0
        """The `yield`s so far. Those in one statement have consecutive numbers."""

    def block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        made: list[ast.stmt] = []
        skipped: list[ast.stmt] = []
        for node in body:
            if not _yields(node):
                skipped.append(node)
                continue
            first, inner = self._count + 1, self._statement(node)
            tests = f"if not _docc_at: pass\nif not _docc_at or {first} <= _docc_at <= {self._count}: pass"
            before, guard = _parsed(tests, node)
            before.body, guard.body, skipped = skipped or before.body, inner, []
            made += [before, guard]
        return made + skipped

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        match node:
            case ast.Expr(ast.Yield(value)) if value is None or not _yields(value):
                self._count += 1
                text = f"if not _docc_at:\n {SELF}.{VALUE} = None\n {SELF}.{AT} = {self._count}\n return True"
                leave, go_on = _parsed(f"{text}\n_docc_at = 0", node)
                leave.body[0].value = value or leave.body[0].value
                return [leave, go_on]
            case ast.Expr(ast.YieldFrom(items)):
                [loop] = _parsed("for _docc_item in 0: yield _docc_item", node)
                loop.iter = items
                return self._statement(loop)
            case ast.If(test, body, orelse) if not _yields(test):
                then = self.block(body)
                [branch] = _parsed(f"if (_docc_at <= {self._count} if _docc_at else 0): pass", node)
                branch.test.orelse, branch.body, branch.orelse = test, then, self.block(orelse)
                return [branch]
            case ast.While(test, body, orelse) if not any(map(_yields, [test, *orelse])):
                [loop] = _parsed("while _docc_at or 0: pass", node)
                loop.test.values[1], loop.body, loop.orelse = test, self.block(body), orelse
                return [loop]
            case ast.For(target, items, body, orelse) if not any(map(_yields, [target, items, *orelse])):
                name = f"{SELF}.{PREFIX}{node.lineno}_{node.col_offset}"
                start, loop = _parsed(_FOR.format(items=f"{name}_items", position=f"{name}_position"), node)
                start.body[0].value.elts[0].args, loop.body[0].body[1].targets = [items], [target]
                loop.body, loop.orelse = loop.body + self.block(body), orelse
                return [start, loop]
        raise _NotPossibleError


@functools.lru_cache(maxsize=256)
def stepper(generator: ast.FunctionDef) -> ast.FunctionDef | None:
    """None if it has something that this rewriting does not handle, such as a `try` around a `yield`."""
    if any(isinstance(x, _UNSUPPORTED) for node in generator.body for x in ast.walk(node)):
        return None
    # An exception ends the generator, so it counts as done until it yields again.
    head = f"def f({SELF}):\n _docc_at = {SELF}.{AT}\n {SELF}.{AT} = {DONE}\n if _docc_at < 0: return False"
    [made] = _parsed(f"{head}\n return False", generator)
    renamer = _ToAttributes(liveness.local_names(generator))
    try:
        body: list[Any] = [renamer.visit(each) for each in copy.deepcopy(generator.body)]
        made.name, made.body[3:3] = generator.name, _Rewriter().block(body)
    except _NotPossibleError:
        return None
    return made  # type: ignore[no-any-return]
