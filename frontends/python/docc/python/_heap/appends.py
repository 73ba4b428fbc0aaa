"""Lets a loop that appends to a list run on threads and vectors.

Each `append` waits for the one before, to know its place. So the loop runs in blocks instead. An iteration
writes its item at its own place in a scratch array, and after each block the items are appended in order:

    for x in items:                    for block in blocks(items):
        if test(x):           =>           for k, x in enumerate(block):
            found.append(f(x))                 if test(x): is_kept[k], kept[k] = True, f(x)
                                           found.extend(kept[is_kept])
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from docc._core import Expr
from docc._staging.trace import state, values
from docc._staging.trace.array import allocate
from docc._staging.trace.scalar import BOOL, Scalar, python_int
from docc.python._frames import references
from docc.python._frames.frame import Frame, Method
from docc.python._frames.sequences import Counted
from docc.python._heap import fixed_lists, lists, memory
from docc.python._numpy import arguments
from docc.python._numpy.registry import inlined, primitive, takes_unions

_BLOCK = 1 << 14
_LOOPS = (ast.For, ast.While)
_USED_OTHERWISE = "is used by a loop that appends to it"


def _once_an_iteration(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        yield node
        if isinstance(node, ast.If):
            yield from _once_an_iteration(node.body)
        if isinstance(node, (ast.If, *_LOOPS)):
            yield from _once_an_iteration(node.orelse)


def _appended_name(loop: ast.For) -> str | None:
    """The variable that the loop appends to, if it does no more with it, and has work worth sharing."""
    once, nodes = list(_once_an_iteration(loop.body)), list(ast.walk(ast.Module(loop.body, [])))
    leaves = any(isinstance(x, ast.Return | ast.Yield | ast.YieldFrom) for x in nodes)
    if loop.orelse or leaves or any(isinstance(x, ast.Break) for x in once):
        return None
    if any(isinstance(x, ast.Try | ast.With | ast.Match) for x in nodes):
        return None
    for node in once:
        match node:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [_], [])):
                uses = sum(isinstance(x, ast.Name) and x.id == name for x in [*nodes, *ast.walk(loop.target)])
                has_work = sum(isinstance(x, (ast.Call, *_LOOPS)) for x in nodes) > 1
                return name if uses == 1 and has_work else None
    return None


class _Scratch(values.Dynamic):
    """What the list's variable holds during the loop."""

    def __init__(self, target: lists.List, items: Counted) -> None:
        self.target, self.items = target, items
        size = state.let(state.minimum(items.length, _BLOCK), "block")
        self.kept = fixed_lists.FixedList(target.family, fixed_lists.allocate_words(target.family, [size]))
        self.is_kept = allocate(BOOL, [size], name="is_kept")
        self.place: Expr


class _Appender(references.Reference):
    def __init__(self, scratch: _Scratch) -> None:
        super().__init__(list, scratch.target.family, scratch.target.address)
        self._scratch = scratch

    def attribute(self, name: str) -> Any:
        return Method(_put, self._scratch, name)


@takes_unions
def _put(scratch: _Scratch, item: Any) -> None:
    scratch.kept.write(scratch.place, item)
    scratch.is_kept.store([scratch.place], Scalar(BOOL, state.TRUE))


@primitive
def _begin_iteration(scratch: _Scratch, start: Any, place: Any) -> Any:
    scratch.place = arguments.as_index(place)
    scratch.is_kept.store([scratch.place], Scalar(BOOL, state.FALSE))
    return scratch.items.at(arguments.as_index(start) + scratch.place)


@primitive
def _append_kept(scratch: _Scratch, count: Any) -> None:
    uses, family = memory.active().uses, scratch.target.family
    others = uses[family]
    with state.loop(0, arguments.as_index(count)) as at, state.when(scratch.is_kept.element([at]).real):
        scratch.target.append(scratch.kept.read(at))
    uses[family] = others


@inlined
def _in_blocks(scratch: Any, length: Any) -> Any:
    for start in range(0, length, _BLOCK):
        count = min(length - start, _BLOCK)
        for place in range(count):
            yield _begin_iteration(scratch, start, place)
        _append_kept(scratch, count)


def trace_in_blocks(frame: Frame, loop: ast.For, items: Counted, trace: Callable[[Any], None]) -> bool:
    """Has `trace` run the loop over other items, and returns True, if this applies to it."""
    heap, active = frame.session.heap, state.active()
    is_outermost = not active.loop_depth and not active.handlers
    is_threaded = not (active.keeps_order or heap.memory.is_remote)
    if not is_threaded or not is_outermost or items.skips or items.unrolled() is not None or heap.is_stale:
        return False
    name = _appended_name(loop)
    target = frame.variables.get(name or "")
    if name is None or type(target) is not lists.List or name in frame.liveness.captured:
        return False
    family = target.family
    if target.is_from_outside or _USED_OTHERWISE in family.flags or not fixed_lists.has_only_numbers(family):
        return False
    scratch = _Scratch(target, items)
    frame.variables[name] = _Appender(scratch)
    uses = heap.memory.uses
    before = uses[family], len(active.host_sites)
    trace(_in_blocks(scratch, python_int(items.length)))
    # Another variable may hold the same list. It, or Python, would not see the items of the current block.
    if (uses[family], len(active.host_sites)) != before or heap.recursive:
        family.note(_USED_OTHERWISE)
    frame.variables[name] = target
    return True
