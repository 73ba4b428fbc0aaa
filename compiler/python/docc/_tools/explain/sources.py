"""Finds the text that notes are set in."""

import ast
import functools
import linecache
from collections.abc import Iterable

from docc._errors import SourceLine


@functools.lru_cache(maxsize=16)
def _nodes(text: str) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return []


def _nodes_of(filename: str) -> list[ast.AST]:
    return _nodes("".join(linecache.getlines(filename)))


def starts_loop(place: SourceLine | None) -> bool:
    return place is not None and any(
        (isinstance(node, ast.For | ast.While) and node.lineno == place.line)
        or (isinstance(node, ast.comprehension) and node.target.lineno == place.line)
        for node in _nodes_of(place.filename)
    )


def subscripts(place: SourceLine | None, *, written: bool) -> dict[str, str]:
    """The text of each subscript that a line writes, or else reads, with that of its array."""
    found: dict[str, str] = {}
    for node in _nodes_of(place.filename) if place else ():
        if isinstance(node, ast.AugAssign) and not written:
            node = node.target
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store) != written:
            continue
        if isinstance(node, ast.Subscript) and place and node.lineno == place.line:
            array = node.value
            while isinstance(array, ast.Subscript):
                array = array.value
            if not any(text.startswith(ast.unparse(node)) for text in found) and not ast.unparse(
                array
            ).endswith(".shape"):
                found[ast.unparse(node)] = ast.unparse(array)
    return found


def _definition(place: SourceLine) -> range:
    """The lines of the innermost function around a place, or else its own."""
    spans = [
        range(node.lineno, (node.end_lineno or node.lineno) + 1)
        for node in _nodes_of(place.filename)
        if isinstance(node, ast.FunctionDef)
    ]
    return min((x for x in spans if place.line in x), key=len, default=range(place.line, place.line + 1))


def listings(places: Iterable[SourceLine]) -> list[tuple[SourceLine, range]]:
    """The functions that the places are in, as they first come up. One inside another is shown there."""
    found: dict[tuple[str, range], SourceLine] = {}
    for place in dict.fromkeys(places):
        found.setdefault((place.filename, _definition(place)), place)
    return [
        (place, lines)
        for (filename, lines), place in found.items()
        if not any(name == filename and other != lines and lines[0] in other for name, other in found)
    ]
