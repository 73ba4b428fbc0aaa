"""Makes functions of syntax trees, as if they stood where the user's function does."""

import __future__

import ast
import copy
import enum
import itertools
import types
from collections.abc import Iterable, Sequence
from typing import Any

from docc import _code
from docc.python._frames import source
from docc.python._split.survey import LOOPS, SCOPES

NO_VARIABLE = "_docc_nothing"
"""As an output, it leaves the driver's variable as it is."""


class Exit(enum.IntEnum):
    """How control has left a part."""

    END = 0
    BREAK = 1
    CONTINUE = 2
    RETURN = 3
    SIDE = 4
    """At a branch that Python runs. See `side_exits`."""


def located(nodes: Sequence[ast.stmt], place: ast.AST) -> list[ast.stmt]:
    for node in nodes:
        for each in ast.walk(node):
            ast.copy_location(each, place)
    return list(nodes)


def statements(text: str, place: ast.AST) -> list[Any]:
    return located(ast.parse(text).body, place)


def as_def(definition: source.Definition) -> ast.FunctionDef:
    """A lambda becomes a `def` that returns its value."""
    if isinstance(definition, ast.FunctionDef):
        return definition
    made = ast.parse("def f(): pass").body[0]
    assert isinstance(made, ast.FunctionDef)
    made.args, made.body = definition.args, [ast.copy_location(ast.Return(definition.body), definition.body)]
    return ast.copy_location(made, definition)


def _parameters(code: types.CodeType, written: ast.arguments) -> ast.arguments:
    """Without annotations and defaults, which Python has evaluated already."""
    bare = copy.deepcopy(written)
    bare.defaults, bare.kw_defaults = [], [None] * code.co_kwonlyargcount
    for each in ast.walk(bare):
        if isinstance(each, ast.arg):
            each.annotation = None
    return bare


def _class_name(code: types.CodeType) -> str:
    """That of the innermost class around the function, with which Python mangles private names."""
    pairs = itertools.pairwise(code.co_qualname.split("."))
    return next((x for x, inner in reversed([*pairs]) if x.isidentifier() and inner != "<locals>"), "")


def compile_like(code: types.CodeType, definition: ast.FunctionDef, free: Iterable[str]) -> types.CodeType:
    """The code of `definition` under the names of `code`, with these as its free variables."""
    # Leading underscores do not count in mangling. They keep the class from hiding a variable.
    text = f"def outer({', '.join(free)}):\n class ____{_class_name(code)}:\n  global f\n  def f(): pass"
    module = ast.parse(text)
    declaration, made = module.body[0].body[0].body  # type: ignore[attr-defined]
    # A function that is declared global has its own name as its qualified name.
    declaration.names = [made.name] = [code.co_qualname]
    made.args, made.body = definition.args, definition.body
    ast.copy_location(made, definition)
    flags = code.co_flags & __future__.annotations.compiler_flag
    compiled = compile(module, code.co_filename, "exec", flags, dont_inherit=True)
    return next(itertools.islice(_code.nested(compiled), 2, None)).replace(co_name=code.co_name)


def with_body(code: types.CodeType, definition: ast.FunctionDef, body: list[ast.stmt]) -> ast.FunctionDef:
    made = copy.copy(definition)
    made.args, made.body, made.decorator_list = _parameters(code, definition.args), body, []
    return made


class SideExit(ast.Return):
    """Leaves a part with its value, and with only those of the outputs that are in `live`."""

    live: Sequence[str]


class _Exits(ast.NodeTransformer):
    """Turns each way out of a run of statements into a `return`."""

    def __init__(self, outputs: Sequence[str]) -> None:
        self._outputs = outputs
        self._loops = 0

    def leave(self, how: Exit, place: ast.stmt, value: ast.expr | None = None) -> ast.stmt:
        live = place.live if isinstance(place, SideExit) else self._outputs
        variables = [source.MaybeUnbound(x if x in live else NO_VARIABLE, ast.Load()) for x in self._outputs]
        items: list[ast.expr] = [ast.Constant(int(how)), ast.Constant(None), *variables]
        [made] = located([ast.Return(ast.Tuple(items, ast.Load()))], place)
        items[1] = value or items[1]
        return made

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Return):
            return self.leave(Exit.SIDE if isinstance(node, SideExit) else Exit.RETURN, node, node.value)
        if isinstance(node, ast.Break | ast.Continue) and not self._loops:
            return self.leave(Exit.BREAK if isinstance(node, ast.Break) else Exit.CONTINUE, node)
        if isinstance(node, LOOPS):
            self._loops += 1
            node.body = [self.visit(each) for each in node.body]  # type: ignore[misc]
            self._loops -= 1
            node.orelse = [self.visit(each) for each in node.orelse]  # type: ignore[misc]
            return node
        return node if isinstance(node, (*SCOPES, ast.expr)) else self.generic_visit(node)


def exits_of(run: Sequence[ast.AST], *, in_loop: bool = False) -> set[Exit]:
    """The jumps out of the statements."""
    found = set()
    for node in run:
        if isinstance(node, ast.Return):
            found.add(Exit.RETURN)
        elif isinstance(node, ast.Break | ast.Continue) and not in_loop:
            found.add(Exit.BREAK if isinstance(node, ast.Break) else Exit.CONTINUE)
        elif isinstance(node, LOOPS):
            found |= exits_of(node.body, in_loop=True) | exits_of(node.orelse, in_loop=in_loop)
        elif not isinstance(node, (*SCOPES, ast.expr)):
            found |= exits_of(list(ast.iter_child_nodes(node)), in_loop=in_loop)
    return found


def part_function(
    plain: types.FunctionType, run: Sequence[ast.stmt], parameters: Sequence[str], outputs: Sequence[str]
) -> types.FunctionType:
    """A function for the tracer alone. It returns an `Exit`, the value of a `return`, and the outputs."""
    [made] = located(ast.parse(f"def f({', '.join(parameters)}): pass").body, run[0])
    assert isinstance(made, ast.FunctionDef)
    exits = _Exits(outputs)
    made.name = plain.__code__.co_name
    made.body = [*map(exits.visit, copy.deepcopy(run)), exits.leave(Exit.END, run[-1])]  # type: ignore[list-item]
    code = compile_like(plain.__code__, made, ())
    source.register(code, made)
    return types.FunctionType(code, plain.__globals__)
