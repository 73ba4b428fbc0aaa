"""Rewrites each `match` as an assignment and a chain of `if`s, which is all that the interpreter knows."""

import ast
import collections
import copy
import functools
import itertools
from collections.abc import Iterator
from typing import Any

from docc._errors import UnsupportedError
from docc.python._frames.source import Definition

# A class pattern of one of these matches the subject itself by position.
_MATCH_SELF = ("bool", "int", "float", "str", "tuple", "list", "dict", "set")
_SEQUENCES = (list, tuple, range, collections.deque)

Bindings = list[tuple[str, ast.expr]]


def _constant(value: Any) -> ast.expr:
    return ast.Constant(value)


def _call(function: Any, *arguments: ast.expr) -> ast.expr:
    return ast.Call(_constant(function), list(arguments), [])


def _all(tests: list[ast.expr]) -> ast.expr:
    return ast.BoolOp(ast.And(), [*tests, _constant(True)])


def _sequence_tests(patterns: list[ast.pattern], subject: ast.expr, bindings: Bindings) -> Iterator[ast.expr]:
    star = next((k for k, each in enumerate(patterns) if isinstance(each, ast.MatchStar)), None)
    enough, count = (ast.Eq(), len(patterns)) if star is None else (ast.GtE(), len(patterns) - 1)
    yield _call(isinstance, subject, _constant(_SEQUENCES))
    yield ast.Compare(_call(len, subject), [enough], [_constant(count)])
    for k, pattern in enumerate(patterns):
        from_end = k - len(patterns)
        if not isinstance(pattern, ast.MatchStar):
            position = _constant(k if star is None or k < star else from_end)
            yield _test(pattern, ast.Subscript(subject, position, ast.Load()), bindings)
        elif pattern.name:
            rest = ast.Slice(_constant(k), _constant(from_end + 1 or None))
            bindings.append((pattern.name, _call(list, ast.Subscript(subject, rest, ast.Load()))))


def _class_tests(pattern: ast.MatchClass, subject: ast.expr, bindings: Bindings) -> Iterator[ast.expr]:
    yield _call(isinstance, subject, pattern.cls)
    if len(pattern.patterns) == 1 and getattr(pattern.cls, "id", None) in _MATCH_SELF:
        yield _test(pattern.patterns[0], subject, bindings)
        return
    by_position = ast.Attribute(pattern.cls, "__match_args__", ast.Load())
    names: list[ast.expr] = [
        ast.Subscript(by_position, _constant(k), ast.Load()) for k in range(len(pattern.patterns))
    ]
    names += map(_constant, pattern.kwd_attrs)
    for name, inner in zip(names, [*pattern.patterns, *pattern.kwd_patterns], strict=True):
        yield _call(hasattr, subject, name)
        yield _test(inner, _call(getattr, subject, name), bindings)


def _test(pattern: ast.pattern, subject: ast.expr, bindings: Bindings) -> ast.expr:
    match pattern:
        case ast.MatchValue(value):
            return ast.Compare(subject, [ast.Eq()], [value])
        case ast.MatchSingleton(value):
            return ast.Compare(subject, [ast.Is()], [_constant(value)])
        case ast.MatchAs(inner, name):
            bindings += [(name, subject)] if name else []
            return _constant(True) if inner is None else _test(inner, subject, bindings)
        case ast.MatchSequence(patterns):
            return _all([*_sequence_tests(patterns, subject, bindings)])
        case ast.MatchClass():
            return _all([*_class_tests(pattern, subject, bindings)])
        case ast.MatchOr(patterns):
            own: Bindings = []
            options = [_test(each, subject, own) for each in patterns]
            if not own:
                return ast.BoolOp(ast.Or(), options)
    raise UnsupportedError(
        "A pattern for a mapping, or alternatives that bind a name, are not compiled.", "Use if and elif."
    )


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self._numbers = itertools.count()

    def visit_Match(self, node: ast.Match) -> list[ast.stmt]:
        self.generic_visit(node)
        name, chain = f"subject {next(self._numbers)}", list[ast.stmt]()
        for case in reversed(node.cases):
            bindings: Bindings = []
            tests = [_test(case.pattern, ast.Name(name, ast.Load()), bindings)]
            if bindings:  # A tuple with items is true.
                bound: list[ast.expr] = [ast.NamedExpr(ast.Name(x, ast.Store()), y) for x, y in bindings]
                tests.append(ast.Tuple(bound, ast.Load()))
            arm = ast.If(_all([*tests, *filter(None, [case.guard])]), case.body, chain)
            chain = [ast.fix_missing_locations(ast.copy_location(arm, case.pattern))]
        start = ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], node.subject), node)
        return [ast.fix_missing_locations(start), *chain]


def _has_match(body: list[Any]) -> bool:
    blocks = ("body", "orelse", "finalbody", "handlers")
    pending = list(body)
    while pending:
        if isinstance(node := pending.pop(), ast.Match):
            return True
        pending += (inner for block in blocks for inner in getattr(node, block, ()))
    return False


@functools.lru_cache(maxsize=256)
def without_matches(definition: Definition) -> Definition:
    if isinstance(definition, ast.Lambda) or not _has_match(definition.body):
        return definition
    rewritten: Definition = _Rewriter().visit(copy.deepcopy(definition))
    return rewritten
