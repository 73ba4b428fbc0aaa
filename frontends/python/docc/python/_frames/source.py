"""Finds the syntax tree of a function, and makes sure that it is the code that Python would run."""

import __future__

import ast
import bisect
import contextlib
import functools
import importlib.util
import io
import linecache
import os
import weakref
import zipimport
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

from docc import _code
from docc._errors import UnsupportedError
from docc.python._frames import typed_in

Definition = ast.FunctionDef | ast.Lambda

# IPython compiles each statement by itself, which changes how calls of a module's functions are spelled.
_PADDING = ("PUSH_NULL", "EXTENDED_ARG", "NOP")
_FUTURE = __future__.annotations.compiler_flag

_PICKLED = "<dynamic-code>"
"""The file name that cloudpickle gives all code."""

_carried: dict[tuple[str, str], None] = {}
"""The names and texts of the files that have come in pickles, oldest first."""


def is_installed(filename: str) -> bool:
    """Whether the file is Python's own, or of an installed package."""
    return filename.startswith((os.path.dirname(os.__file__) + os.sep, "<frozen ")) or "-packages" in filename


def carry(filename: str, text: str) -> None:
    """Offers a text for functions whose file this process may be unable to read."""
    _carried[filename, text] = None
    if not os.path.exists(filename) and not linecache.getlines(filename):  # For tracebacks.
        _offer_lines(filename, text)


def _offer_lines(filename: str, text: str) -> None:
    # Unlike `str.splitlines`, Python does not end a line at a form feed.
    linecache.cache[filename] = (len(text), None, io.StringIO(text).readlines(), filename)


def _read_from_zip(filename: str, module_globals: dict[str, Any]) -> None:
    """`linecache` would ask the loader for the text, which takes every file for plain UTF-8."""
    loader = module_globals.get("__loader__")
    if (
        isinstance(loader, zipimport.zipimporter)
        and filename.endswith(".py")
        and not os.path.exists(filename)
    ):
        path = os.path.splitext(module_globals["__file__"])[0] + ".py"  # The module may be its `.pyc`.
        with contextlib.suppress(OSError, ImportError):
            _offer_lines(filename, importlib.util.decode_source(loader.get_data(path)))


@functools.lru_cache(maxsize=16)
def _parse(text: str, filename: str, future: int) -> tuple[ast.Module, dict[int, list[CodeType]]]:
    """The tree, and the code of the functions by their first line."""
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | future
    tree = compile(text, filename, "exec", flags | ast.PyCF_ONLY_AST, dont_inherit=True)
    try:
        module = compile(tree, filename, "exec", flags, dont_inherit=True)
    except RecursionError:  # From text it is slower, but Python takes three times the depth.
        module = compile(text, filename, "exec", flags, dont_inherit=True)
    functions: dict[int, list[CodeType]] = {}
    for code in _code.nested(module):
        functions.setdefault(code.co_firstlineno, []).append(code)
    return tree, functions


def _fingerprint(code: CodeType) -> list[Any]:
    """What the code does, however its module was compiled."""
    import dis

    instructions = [each for each in dis.get_instructions(code) if each.opname not in _PADDING]
    offsets = [each.offset for each in instructions]

    def operand(each: dis.Instruction) -> Any:
        if each.opcode in dis.hasjrel:
            return bisect.bisect_left(offsets, each.argval)
        if isinstance(each.argval, CodeType):
            return _fingerprint(each.argval)
        return sorted(map(repr, each.argval)) if isinstance(each.argval, frozenset) else repr(each.argval)

    parameters = (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_varnames)
    return [parameters, *((x.opname.replace("LOAD_METHOD", "LOAD_ATTR"), operand(x)) for x in instructions)]


def _matches(code: CodeType, compiled: CodeType) -> bool:
    if code.co_name != compiled.co_name:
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
    # In a long file, only the statements from the one that reaches the line to the first after it.
    start = bisect.bisect_left(tree.body, code.co_firstlineno, key=lambda each: each.end_lineno or 0)
    stop = bisect.bisect_right(tree.body, code.co_firstlineno, key=lambda each: each.lineno)
    pending: list[ast.AST] = [*tree.body[start : stop + 1]]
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
    pending = [node]
    while pending:
        yield (each := pending.pop())
        if not isinstance(each, ast.Lambda):
            pending += (child for child in ast.iter_child_nodes(each) if isinstance(child, ast.expr))


class Found(NamedTuple):
    node: Definition
    filename: str
    text: str
    """That of the whole file or notebook cell."""


_joined: dict[str, tuple[list[str], str]] = {}
"""For each file, `linecache`'s lines and their text. Joining them for each function would be quadratic."""


def _text(filename: str, module_globals: dict[str, Any]) -> str:
    lines, known = linecache.getlines(filename, module_globals), _joined.get(filename)
    if known is None or known[0] is not lines:
        known = _joined[filename] = (lines, "".join(lines))
    return known[1]


def _texts(code: CodeType, module_globals: dict[str, Any]) -> Iterator[tuple[str, str]]:
    filename = code.co_filename
    _read_from_zip(filename, module_globals)
    yield filename, _text(filename, module_globals)
    for name, text in reversed([*_carried]):
        if filename in (name, _PICKLED) and code.co_name.strip("<>") in text:
            yield name, text
    yield from ((filename, text) for text in typed_in.texts(code))
    linecache.checkcache(filename)
    yield filename, _text(filename, module_globals)


class MaybeUnbound(ast.Name):
    """A variable in code that we have made. If it has no value, it gives UNBOUND rather than an error."""


class NumberedFrom(ast.Tuple):
    """In code that we have made, `(items, start)` as `islice(enumerate(items), start, None)` gives them."""


_made: dict[int, Found] = {}
"""By the id of its code, each function that is in no file."""


def register(code: CodeType, node: Definition) -> None:
    _made[id(code)] = Found(node, code.co_filename, "")
    weakref.finalize(code, _made.pop, id(code))


def search(code: CodeType, module_globals: dict[str, Any]) -> Found | None:
    if id(code) in _made:
        return _made[id(code)]
    for filename, text in _texts(code, module_globals):
        try:
            tree, functions = _parse(text, filename, code.co_flags & _FUTURE)
        except (SyntaxError, ValueError):
            continue
        candidates = functions.get(code.co_firstlineno, ())
        if any(_matches(code, each) for each in candidates) and (node := _find(tree, code)):
            return Found(node, filename, text)
    return None


def definition(code: CodeType, module_globals: dict[str, Any]) -> Found:
    """Raises UnsupportedError if the source is missing, or has been edited since the function was defined."""
    if (found := search(code, module_globals)) is not None:
        return found
    if not linecache.getlines(code.co_filename, module_globals):
        raise UnsupportedError(
            f"The source code of {code.co_name} is not available.",
            "Define it in a file or a notebook cell, rather than with exec.",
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
