"""Finds the syntax tree of a function, and makes sure that it is the code that Python would run."""

import ast
import functools
import linecache
from collections.abc import Iterator
from types import CodeType
from typing import Any

from docc._errors import UnsupportedError

Definition = ast.FunctionDef | ast.Lambda

# The instructions whose arguments carry the meaning of the code, however its module was compiled.
_MEANINGFUL = (
    "LOAD_CONST",
    "BINARY_OP",
    "COMPARE_OP",
    "UNARY_",
    "LOAD_FAST",
    "STORE_",
    "LOAD_GLOBAL",
    "RETURN",
)


@functools.lru_cache(maxsize=16)
def _parse(text: str, filename: str) -> tuple[ast.Module, CodeType]:
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    tree = compile(text, filename, "exec", flags | ast.PyCF_ONLY_AST, dont_inherit=True)
    return tree, compile(tree, filename, "exec", flags, dont_inherit=True)


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _fingerprint(code: CodeType) -> list[Any]:
    import dis

    return [
        (each.opname, _fingerprint(each.argval) if isinstance(each.argval, CodeType) else repr(each.argval))
        for each in dis.get_instructions(code)
        if each.opname.startswith(_MEANINGFUL)
        and not (each.opname == "LOAD_CONST" and isinstance(each.argval, str))
    ] + [code.co_names]


def _matches(code: CodeType, compiled: CodeType) -> bool:
    if (code.co_name, code.co_firstlineno) != (compiled.co_name, compiled.co_firstlineno):
        return False
    # pytest rewrites the assert statements of test modules as it imports them.
    rewritten = any(name.startswith("@py") for name in code.co_names + code.co_varnames)
    return rewritten or code == compiled or _fingerprint(code) == _fingerprint(compiled)


def _covers(node: ast.Lambda, code: CodeType) -> bool:
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    return all(
        start <= (line, column) and (end_line, end_column) <= end
        for line, end_line, column, end_column in code.co_positions()
        if line
        and end_line
        and column is not None
        and end_column
        and (line, column) > (node.lineno, node.col_offset)
    )


def _find(tree: ast.Module, code: CodeType) -> Definition | None:
    found: list[Definition] = []
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        first = min(
            (each.lineno for each in getattr(node, "decorator_list", [])), default=getattr(node, "lineno", 0)
        )
        if (
            first > code.co_firstlineno
            or getattr(node, "end_lineno", code.co_firstlineno) < code.co_firstlineno
        ):
            continue
        if first == code.co_firstlineno and (
            (isinstance(node, ast.FunctionDef) and node.name == code.co_name)
            or (isinstance(node, ast.Lambda) and code.co_name == "<lambda>" and _covers(node, code))
        ):
            found.append(node)
        pending.extend(ast.iter_child_nodes(node))
    if len(found) > 1:  # Lambdas on one line: the one whose body starts where this code's does.
        spans = {(line, column) for line, _, column, _ in code.co_positions()}
        found = [
            x
            for x in found
            if isinstance(x, ast.Lambda) and any((n.lineno, n.col_offset) in spans for n in _own(x.body))
        ]
    return found[0] if len(found) == 1 else None


def _own(node: ast.expr) -> Iterator[ast.expr]:
    yield node
    if not isinstance(node, ast.Lambda):
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                yield from _own(child)


def definition(code: CodeType, module_globals: dict[str, Any]) -> Definition:
    """Raises UnsupportedError if the source is missing, or has been edited since the function was defined."""
    text = ""
    for refresh in (False, True):
        if refresh:
            linecache.checkcache(code.co_filename)
        text = "".join(linecache.getlines(code.co_filename, module_globals))
        try:
            tree, module = _parse(text, code.co_filename)
        except (SyntaxError, ValueError):
            continue
        if any(_matches(code, each) for each in _nested(module)) and (node := _find(tree, code)):
            return node
    if not text:
        raise UnsupportedError(
            f"The source code of {code.co_name} is not available.",
            "Define it in a file or a notebook cell, rather than with exec, `python -c` or the plain prompt.",
        )
    raise UnsupportedError(
        f"The source code of {code.co_name} is no longer what Python loaded.",
        "If its file has been edited, restart Python or reload the module.",
    )


@functools.cache
def own_definition(code: CodeType) -> Definition:
    """For one of our own functions, which is parsed by itself, as that is much quicker than its module."""
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]
    last = max(line or 0 for _, _, line in code.co_lines()) - code.co_firstlineno
    indent = len(lines[0]) - len(lines[0].lstrip())
    end = next((k for k in range(last + 1, len(lines)) if lines[k][: indent + 1].strip(" \n)")), len(lines))
    node = ast.parse("".join(line[indent:] or "\n" for line in lines[:end])).body[0]
    assert isinstance(node, ast.FunctionDef)
    return node
