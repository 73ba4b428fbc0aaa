"""Finds the flags that a loop polls, such as `stop` in `while not stop:`.

A flag that ends a loop by itself, and that the loop does not assign, is there for another thread or a signal
handler to set. Compiled code reads it only once for each call, so it would never stop.
"""

import ast
from collections.abc import Iterator, Sequence

from docc.python._frames import liveness


def root(flag: ast.expr) -> str | None:
    """The variable in `name`, `name.a.b` or `name["key"]`."""
    match flag:
        case ast.Name(name):
            return name
        case ast.Attribute(owner) | ast.Subscript(owner, ast.Constant(str())):
            return root(owner)
    return None


def _is_periodic(test: ast.expr) -> bool:
    """As `step % 100 == 0`."""
    match test:
        case ast.Compare(inner) | ast.UnaryOp(ast.Not(), inner):
            return _is_periodic(inner)
    return isinstance(test, ast.BinOp) and isinstance(test.op, ast.Mod | ast.BitAnd)


def _deciding(test: ast.expr, outcome: bool) -> Iterator[ast.expr]:
    """The operands that can give the test this outcome whatever the others are, sooner or later."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            yield from _deciding(operand, not outcome)
        case ast.Compare(operand, [ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq()], [ast.Constant(bool())]):
            yield operand
        case ast.BoolOp(operator, operands):
            others = [each for each in operands if not _is_periodic(each)]
            if isinstance(operator, ast.Or) == outcome or len(others) == 1:
                yield from (found for each in others for found in _deciding(each, outcome))
        case _:
            yield test


def _exits(body: Sequence[ast.stmt]) -> Iterator[ast.expr]:
    for node in body:
        if isinstance(node, ast.If) and _is_periodic(node.test):
            yield from _exits(node.body)
        elif isinstance(node, ast.If) and isinstance(node.body[-1], ast.Break | ast.Return):
            yield from _deciding(node.test, True)


def polled(loop: ast.For | ast.While) -> list[ast.expr]:
    """The candidates, by the syntax alone."""
    tests = [*_exits(loop.body), *(_deciding(loop.test, False) if isinstance(loop, ast.While) else ())]
    found = [each for each in tests if root(each)]
    changed = liveness.assigned([loop]) if found else ()
    return [each for each in found if root(each) not in changed]


def reason(flag: ast.expr) -> str:
    return f"The loop polls {ast.unparse(flag)}, which another thread or a signal handler may set."
