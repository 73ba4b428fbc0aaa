"""Makes a failing case smaller by editing its text."""

import ast
import copy
import re
import time
from collections.abc import Callable, Iterator

from tools.fuzz.case import Case, Numbers
from tools.fuzz.exactness import Behavior, behavior

Edits = Callable[[Case], Iterator[Case]]


def _settings(case: Case) -> Iterator[Case]:
    if len(case.targets) > 1:
        yield from (case._replace(targets=(target,)) for target in case.targets)
    if len(case.calls) > 1:
        yield from (case._replace(calls=(call,)) for call in case.calls)
        yield from (case._replace(calls=case.calls[:k] + case.calls[k + 1 :]) for k in range(len(case.calls)))
    for name in sorted(case.options.keys() - ({"fp_contract"} if case.numbers is Numbers.ANY else set())):
        yield case._replace(options={key: value for key, value in case.options.items() if key != name})


def _statements(case: Case) -> Iterator[Case]:
    tree = ast.parse(case.source)
    for node in list(ast.walk(tree)):
        for field in ("body", "orelse"):
            block = getattr(node, field, None)
            if not isinstance(block, list):
                continue
            for k, statement in reversed(list(enumerate(block))):
                if isinstance(statement, ast.Pass) or getattr(statement, "name", "") == "f":
                    continue
                options: list[list[ast.stmt]] = [[]]
                if isinstance(statement, ast.If | ast.For | ast.While):
                    options += [part for part in (statement.body, statement.orelse) if part]
                for option in options:
                    shorter = block[:k] + option + block[k + 1 :]
                    setattr(node, field, shorter or ([ast.Pass()] if field == "body" else []))
                    yield case._replace(source=ast.unparse(tree))
                setattr(node, field, block)


def _simpler(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.BinOp():
            return [node.left, node.right]
        case ast.UnaryOp():
            return [node.operand]
        case ast.BoolOp():
            return node.values
        case ast.IfExp():
            return [node.body, node.orelse]
        case ast.Call(func=ast.Attribute(value=owner)):
            return [*node.args, owner]
        case ast.Call():
            return node.args
        case ast.Tuple(ctx=ast.Load()):
            return node.elts
        case ast.Subscript(ctx=ast.Load()):
            return [ast.Constant(1), node.value]
    return []


class _Replace(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self._old, self._new = old, new

    def visit(self, node: ast.AST) -> ast.AST:
        return self._new if node is self._old else self.generic_visit(node)


def _expressions(case: Case) -> Iterator[Case]:
    tree = ast.parse(case.source)
    for position, node in enumerate(ast.walk(tree)):
        for simpler in _simpler(node) if isinstance(node, ast.expr) else []:
            edited = copy.deepcopy(tree)
            old = list(ast.walk(edited))[position]
            yield case._replace(source=ast.unparse(_Replace(old, simpler).visit(edited)))


def _parameters(case: Case) -> Iterator[Case]:
    head = re.search(r"def f\((.*)\):", case.source)
    assert head
    names = re.findall(r"\w+", head[1])
    used = [name for name in names if re.search(rf"\b{name}\b", case.source[head.end() :])]
    if used != names:
        listed = ", ".join(used)
        calls = tuple(re.sub(r"return .*", f"return [{listed}]", call) for call in case.calls)
        yield case._replace(source=case.source.replace(head[0], f"def f({listed}):"), calls=calls)


def _arguments(case: Case) -> Iterator[Case]:
    for k, call in enumerate(case.calls):
        lines = call.splitlines()
        edits = ["\n".join(lines[:at] + lines[at + 1 :]) for at in range(len(lines) - 2, 1, -1)]
        for size in re.finditer(r"\d+", lines[0]):
            smaller = [each for each in (2, 3, 5, 9, 17, 33, 150, 2500) if each < int(size[0])]
            edits += [f"{call[: size.start()]}{each}{call[size.end() :]}" for each in smaller]
        yield from (case._replace(calls=(*case.calls[:k], edit, *case.calls[k + 1 :])) for edit in edits)


def _behaviors(case: Case) -> set[Behavior]:
    if case.is_ordinary:  # An edit that makes it run forever fails in another way, and is dropped.
        return {Behavior.RETURNS}
    try:
        return {behavior(case.source, call, case.numbers) for call in case.calls}
    except (SyntaxError, NameError):
        return {Behavior.UNFIT}


def shrink(case: Case, fails: Callable[[Case], bool], seconds: float) -> Case:
    """The smallest case found in that time of which `fails` holds."""
    deadline, tried = time.monotonic() + seconds, {repr(case)}
    stages: list[Edits] = [_settings, _statements, _parameters, _expressions, _arguments]

    def improved(edits: Edits) -> Case | None:
        # An edit that makes the plain function raise is nearly always a broken program.
        allowed = (_behaviors(case) | {Behavior.RETURNS}) - {Behavior.UNFIT}
        for candidate in edits(case):
            if time.monotonic() > deadline:
                break
            if repr(candidate) not in tried:
                tried.add(repr(candidate))
                if _behaviors(candidate) <= allowed and fails(candidate):
                    return candidate
        return None

    while True:
        before = case
        for edits in stages:
            while smaller := improved(edits):
                case = smaller
        if case == before:
            return case
