"""Counts statements in the syntax, so that a program past the limit is refused before it is traced."""

import ast
import builtins
import collections
import contextlib
import functools
import inspect
import itertools
import math
import opcode
import operator
import types
from collections.abc import Callable, Iterable, MutableMapping, Sequence
from typing import Any, NamedTuple

from docc import _code
from docc._staging.trace.inputs import MAX_ITEMS, is_trusted
from docc._staging.trace.packing import Input
from docc.python._frames import liveness, source

Names = MutableMapping[str, Any]

FEW_ITEMS = 16
"""A loop over a list from outside with more items than this runs on a copy, and is not unrolled."""
_UNKNOWN = object()
_BLOCKS = (ast.If, ast.For, ast.While, ast.With, ast.Try)
_JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)
_FOLDS = (sum, min, max, any, all)
_SAME_LENGTH = (list, tuple, sorted, reversed, iter)
_ARITHMETIC: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
# With fewer, the calls so far say too little about those to come.
_ENOUGH_CALLS, _ENOUGH_STATEMENTS = 3, 3000
# The instructions with which statements end. A comprehension's items and a literal's have none of them.
_ENDINGS = frozenset(
    number
    for name, number in opcode.opmap.items()
    if name.startswith(("STORE_", "DELETE_", "POP_TOP", "RETURN_", "RAISE_"))
)


class Findings:
    """What tracing has found out so far, and the syntax alone would not tell."""

    def __init__(self) -> None:
        self.unrolls_long_lists = True
        """False where they are copied to the heap, as are long strings."""
        self.outcomes: collections.defaultdict[ast.expr, set[bool | None]] = collections.defaultdict(set)
        """What each test has been. None is for one that only the run decides."""
        self.assigned: dict[ast.expr, Any] = {}
        """The value of each assignment's target, if it has always been the same one."""
        self.call_sizes: collections.defaultdict[ast.expr, list[int]] = collections.defaultdict(list)
        """By the expression for its callee, the statements that each call has taken."""

    def note(self, target: ast.Name, value: Any) -> None:
        if type(value) is Input:
            value = value.example
        elif type(value) not in (int, str, tuple):
            value = _UNKNOWN
        if self.assigned.setdefault(target, value) is not value:
            self.assigned[target] = _UNKNOWN


def written(body: Sequence[ast.stmt]) -> int:
    """The statements in a block, at any depth."""
    count, pending = 0, list(body)
    while pending:
        count += 1
        if isinstance(node := pending.pop(), _BLOCKS):
            pending += [*node.body, *getattr(node, "orelse", ())]
    return count


def compiled(code: types.CodeType, limit: int) -> int:
    """The lines on which a statement ends, here or in an inner function. It stops past the limit.

    Parsing a huge file takes seconds and hundreds of megabytes, so these are counted in the bytecode first.
    """
    lines = set()
    for each in (code, *_code.nested(code)):
        data = each.co_code
        for start, end, line in each.co_lines() if len(data) > limit else ():
            if not _ENDINGS.isdisjoint(data[start:end:2]):
                lines.add(line)
                if len(lines) > limit:
                    return len(lines)
    return len(lines)


class _Function(NamedTuple):
    node: source.Definition
    outer: Names
    bound: tuple[Any, ...] = ()
    """A method's `self`."""


def _from_source(function: types.FunctionType, limit: int) -> _Function | None:
    code, cells = function.__code__, {}
    if compiled(code, limit) > limit:
        raise _OverError
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # The variable has no value yet.
            cells[name] = cell.cell_contents
    found = source.search(code, function.__globals__)
    names = collections.ChainMap(cells, function.__globals__, vars(builtins))
    return None if found is None else _Function(found.node, names)


def _text(test: ast.expr) -> tuple[Any, ...]:
    """Equal for tests that are spelled alike. `ast.dump` would overflow the stack on a long sum."""
    return tuple(
        x.value if isinstance(x, ast.Constant) else getattr(x, "id", getattr(x, "attr", type(x)))
        for x in ast.walk(test)
    )


class _OverError(Exception):
    """The count has passed the limit."""


def _items(value: Any) -> Sequence[Any] | None:
    """Those of a sequence over which a loop is unrolled."""
    return list(value) if type(value) is dict else value if type(value) in (tuple, list, str) else None


def _is_made_up(value: Any) -> bool:
    """Whether this list stands for some other sequence, of which only the length is known."""
    return type(value) is list and value[0] is _UNKNOWN


def _parts_that_count(node: ast.AST) -> list[ast.expr]:
    """The calls in a statement or an expression, and its outermost parts that run other than once."""
    found: list[ast.expr] = []
    pending = [node]
    while pending:
        each = pending.pop()
        if isinstance(each, (ast.IfExp, ast.BoolOp, *liveness.COMPREHENSIONS)):
            found.append(each)
        elif not isinstance(each, ast.Lambda):
            found += [each] if isinstance(each, ast.Call) else []
            pending += ast.iter_child_nodes(each)
    return found


class _Walk:
    """Follows calls and unrolled loops as tracing will, on the real objects, but runs and emits nothing.

    A sequence that it cannot find counts as nothing. So does such a callee, unless much has been traced of
    callees that are spelled alike. It then counts as their mean.
    """

    def __init__(self, limit: int, findings: Findings) -> None:
        self._limit, self.count = limit, 0
        self._copies = 1
        """How many items the enclosing comprehensions make."""
        self._calls: list[source.Definition] = []
        self._parts = functools.cache(_parts_that_count)
        self._from_source = functools.cache(_from_source)
        self._text = functools.cache(_text)
        self._outcomes: dict[tuple[Any, ...], set[bool | None]] = {}
        for test, found in findings.outcomes.items():
            self._outcomes.setdefault(self._text(test), set()).update(found)
        self._assigned = dict(findings.assigned)
        self._unrolls_long_lists = findings.unrolls_long_lists
        self._call_sizes: dict[tuple[Any, ...], list[int]] = {}
        for callee, sizes in findings.call_sizes.items():
            self._call_sizes.setdefault(self._spelling(callee), []).extend(sizes)

    def _unrolled(self, value: Any) -> Sequence[Any] | None:
        """The items, if a loop over them is sure to be unrolled."""
        is_long = type(value) in (list, dict, str) and len(value) > FEW_ITEMS and not _is_made_up(value)
        return None if is_long and not self._unrolls_long_lists else _items(value)

    def _spelling(self, callee: ast.expr) -> tuple[Any, ...]:
        """All the functions of one table have the same."""
        return self._text(callee.value if isinstance(callee, ast.Subscript) else callee)

    def _add_usual_size(self, callee: ast.expr) -> None:
        sizes = self._call_sizes.get(self._spelling(callee), ())
        if len(sizes) >= _ENOUGH_CALLS and (total := sum(sizes)) >= _ENOUGH_STATEMENTS:
            self._add(total // len(sizes))

    def _assign(self, target: ast.expr, value: Any, names: Names) -> None:
        if isinstance(target, ast.Name):
            # A finding holds the first time only: tracing may not have come to the later ones.
            found = self._assigned.pop(target, _UNKNOWN)
            names[target.id] = found if value is _UNKNOWN else value
        elif isinstance(target, ast.Tuple | ast.List):
            parts = itertools.chain(_items(value) or (), itertools.repeat(_UNKNOWN))
            for each, part in zip(target.elts, parts, strict=False):
                self._assign(each, part, names)

    def _add(self, count: int) -> None:
        self.count += count
        if self.count > self._limit:
            raise _OverError

    def _function(self, value: Any) -> _Function | None:
        if type(value).__module__ == "docc.python":
            value = inspect.getattr_static(value, "py_func", None)
        if type(value) is types.FunctionType and not is_trusted(value):
            return self._from_source(value, self._limit)
        return value if type(value) is _Function else None

    def _value(self, node: ast.expr | None, names: Names) -> Any:
        """The object that an expression stands for, or `_UNKNOWN`. A class stands for its objects too."""
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name):
            return names.get(node.id, _UNKNOWN)
        if isinstance(node, ast.List | ast.Tuple):  # A loop over a literal list is unrolled, however long.
            return tuple(self._value(x, names) for x in node.elts if not isinstance(x, ast.Starred))
        if isinstance(node, ast.Lambda):
            return _Function(node, names)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return -number if type(number := self._value(node.operand, names)) is int else _UNKNOWN
        if isinstance(node, ast.Subscript):
            return self._subscript(self._value(node.value, names), node.slice, names)
        if isinstance(node, ast.BinOp):
            if isinstance(node.left, ast.BinOp) and isinstance(node.left.left, ast.BinOp):
                return _UNKNOWN  # A long sum would overflow the stack.
            return self._binary(self._value(node.left, names), node.op, self._value(node.right, names))
        if isinstance(node, ast.GeneratorExp) and all(self._keeps_all(each.ifs) for each in node.generators):
            own = dict.fromkeys(liveness.assigned(each.target for each in node.generators), _UNKNOWN)
            pools = [_items(self._value(x.iter, collections.ChainMap(own, names))) for x in node.generators]
            if count := math.prod(len(each or ()) for each in pools):
                return [_UNKNOWN] * min(count, self._limit + 1)
        if isinstance(node, ast.Attribute):
            owner = self._value(node.value, names)
            found = inspect.getattr_static(owner, node.attr, _UNKNOWN)
            method = None if type(owner) is types.ModuleType else self._function(found)
            return found if method is None else method._replace(bound=(owner,))
        return self._result(node, names) if isinstance(node, ast.Call) else _UNKNOWN

    def _keeps_all(self, filters: list[ast.expr]) -> bool:
        """An item that only the run can filter out is traced all the same."""
        return all(self._outcomes.get(self._text(each)) == {None} for each in filters)

    def _subscript(self, owner: Any, key: ast.expr, names: Names) -> Any:
        is_slice = isinstance(key, ast.Slice)
        nodes = [key.lower, key.upper, key.step] if isinstance(key, ast.Slice) else [key]
        parts = [each and self._value(each, names) for each in nodes]
        if type(owner) not in (tuple, list, str, dict):
            return _UNKNOWN
        if all(x is None or type(x) in (int, str) for x in parts):
            with contextlib.suppress(LookupError, TypeError, ValueError):
                return owner[slice(*parts) if is_slice else parts[0]]
        return _UNKNOWN

    def _binary(self, left: Any, op: ast.operator, right: Any) -> Any:
        """A small integer, or a sequence that `*` repeats or `+` joins. That stops past the limit."""
        if type(left) is type(right) is int and type(op) in _ARITHMETIC and abs(left) <= MAX_ITEMS:
            with contextlib.suppress(ZeroDivisionError):
                return _ARITHMETIC[type(op)](left, right)
        if type(left) not in (tuple, list, str) or not left or not isinstance(op, ast.Add | ast.Mult):
            return _UNKNOWN
        if isinstance(op, ast.Mult) and type(right) is int:
            return left * min(right, self._limit // len(left) + 1)
        return (left + right)[: self._limit + 1] if type(right) is type(left) else _UNKNOWN

    def _result(self, node: ast.Call, names: Names) -> Any:
        callee, given = self._value(node.func, names), [self._value(each, names) for each in node.args]
        if callee is range and len(given) == 1 and type(given[0]) is int:
            return range(given[0])
        sequences = [items for each in given if (items := _items(each)) is not None]
        if sequences and any(callee is each for each in _SAME_LENGTH):
            return [_UNKNOWN] * min(len(sequences[0]), self._limit + 1)
        if callee is enumerate and sequences:
            return list(enumerate(sequences[0][: self._limit + 1]))
        if callee is zip and sequences and len(sequences) == len(given):
            return list(itertools.islice(zip(*sequences, strict=False), self._limit + 1))
        return callee if type(callee) is type else _UNKNOWN

    def call(self, callee: Any, arguments: Iterable[Any]) -> None:
        function = self._function(callee)
        if function is None or function.node in self._calls:  # The trace has its own words for recursion.
            return
        node = function.node
        parameters = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        own = dict.fromkeys(liveness.local_names(node), _UNKNOWN)
        own |= zip(parameters, [*function.bound, *arguments], strict=False)
        self._calls.append(node)
        self._block(liveness.statements(node), collections.ChainMap(own, function.outer))
        self._calls.pop()

    def _arms(self, test: ast.expr) -> tuple[bool, ...]:
        """The outcomes of a test that get traced. One not yet met goes as any with the same text has gone."""
        if isinstance(test, ast.Constant):
            return (bool(test.value),)
        found = self._outcomes.get(self._text(test), {None})
        return (True, False) if None in found else (all(found),) if len(found) == 1 else ()

    def _expressions(self, node: ast.AST, names: Names) -> None:
        for part in self._parts(node):
            if isinstance(part, ast.Call):
                callee, given = self._value(part.func, names), [self._value(x, names) for x in part.args]
                if len(given) == 1 and any(callee is each for each in _FOLDS):
                    self._add(len(self._unrolled(given[0]) or ()))
                if callee is _UNKNOWN:
                    self._add_usual_size(part.func)
                self.call(callee, given)
            elif isinstance(part, ast.IfExp):
                self._expressions(part.test, names)
                for holds in self._arms(part.test):
                    self._expressions(part.body if holds else part.orelse, names)
            elif isinstance(part, ast.BoolOp):
                for operand in part.values:
                    self._expressions(operand, names)
                    if isinstance(part.op, ast.And) not in self._arms(operand):
                        break
            elif isinstance(part, liveness.COMPREHENSIONS):
                self._comprehension(part, names)

    def _comprehension(self, node: Any, names: Names) -> None:
        first, outer_copies = node.generators[0], self._copies
        found, names = self._value(first.iter, names), collections.ChainMap({}, names)
        is_short_range = type(found) is range and found.stop <= MAX_ITEMS
        items = found if is_short_range and not isinstance(node, ast.GeneratorExp) else self._unrolled(found)
        if first.ifs or not items or outer_copies * len(items) > self._limit:
            items = [_UNKNOWN]
        self._copies *= len(items)
        for item in items:
            self._assign(first.target, item, names)
            self._expressions(node.value if isinstance(node, ast.DictComp) else node.elt, names)
        self._copies = outer_copies

    def _block(self, body: Sequence[ast.stmt], names: Names) -> ast.stmt | None:
        """Returns the jump that ends the block, if every path through it has one."""
        for node in body:
            self._add(1)
            if (jump := self._statement(node, names)) is not None:
                return jump
        return None

    def _statement(self, node: ast.stmt, names: Names) -> ast.stmt | None:
        if isinstance(node, ast.If):
            return self._if(node, names)
        if isinstance(node, ast.For):
            self._expressions(node.iter, names)
            items = self._unrolled(self._value(node.iter, names))
            for item in [_UNKNOWN] if items is None else items:
                self._assign(node.target, item, names)
                if isinstance(self._block(node.body, names), ast.Break | ast.Return | ast.Raise):
                    break
        elif isinstance(node, ast.While | ast.With | ast.Try):
            jump = self._block(node.body, names)
            return jump if isinstance(node, ast.With) else None
        elif isinstance(node, ast.FunctionDef):
            names[node.name] = _Function(node, names)
        else:
            self._expressions(node, names)
            if isinstance(node, ast.AugAssign):
                old, operand = self._value(node.target, names), self._value(node.value, names)
                self._assign(node.target, self._binary(old, node.op, operand), names)
            for target in node.targets if isinstance(node, ast.Assign) else ():
                self._assign(target, self._value(node.value, names), names)  # type: ignore[attr-defined]
        return node if isinstance(node, _JUMPS) else None

    def _if(self, node: ast.If, names: Names) -> ast.stmt | None:
        chain, jumps = liveness.arms(node), []
        for arm in chain:
            self._expressions(arm.test, names)
            outcomes = self._arms(arm.test)
            jumps += [self._block(arm.body, names)] if True in outcomes else []
            if False not in outcomes:
                break
        else:
            jumps.append(self._block(chain[-1].orelse, names))
        return jumps[0] if jumps and all(jumps) else None


def inlined(function: Any, arguments: Iterable[Any], findings: Findings, limit: int) -> int:
    """The statements of a call, with its calls inlined and its loops unrolled. It stops past the limit."""
    walk = _Walk(limit, findings)
    try:
        with contextlib.suppress(RecursionError):
            walk.call(function, arguments)
    except _OverError:
        return limit + 1
    return walk.count
