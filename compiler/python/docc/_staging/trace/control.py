"""Run-time control flow that yields values: paths that part, and the variables that they bring together."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, NoReturn

from docc import _core
from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.trace import state, values
from docc._staging.trace.array import Array, Lazy
from docc._staging.trace.choice import choose, retag, same_constant, type_key
from docc._staging.trace.phi import Phi, Sharing
from docc._staging.trace.scalar import kind_of
from docc._staging.trace.state import Unreachable
from docc._staging.trace.values import EXCLUDED, UNBOUND, Container, Union

Variables = dict[str, Any]

MAX_NESTED_BRANCHES = 16
"""A longer chain of branches is not nested, as Python's stack and the C compiler's would overflow."""


class Stored(values.Dynamic):
    """A variable of a loop whose value is in that loop's phi, where every assignment puts it at once.

    So `total += x` in a branch is an update of one cell, which the compiler can see to be a reduction.
    """

    def __init__(self, phi: Phi, last: Sequence[Any] | None = None, *, reload: bool = True) -> None:
        self.phi = phi
        self.last = last
        """The values of which one was assigned last, if they are known."""
        self.reload = reload

    def read(self) -> Any:
        if (
            self.last is not None
            and len(self.last) == 1
            and (not self.reload or values.is_constant(self.last[0]))
        ):
            return self.last[0]
        return self.phi.read(like=self.last)

    def predates(self, stamp: int) -> bool:
        return self.phi.stamp < stamp


def current(value: Any) -> Any:
    return value.read() if isinstance(value, Stored) else value


class Edge(NamedTuple):
    """The end of one path."""

    mark: _core.Mark
    variables: Variables
    changes: int

    @classmethod
    def here(cls, variables: Variables) -> "Edge":
        state.flush()
        computed = {name: _materialized(value) for name, value in variables.items()}
        return cls(state.builder().mark(), computed, len(state.active().undo))

    def values_of(self, names: Sequence[str]) -> Variables:
        with state.reopened(self.mark):
            return {name: current(self.variables.get(name, UNBOUND)) for name in names}


def _materialized(value: Any) -> Any:
    return values.evaluated(value) if _has_lazy(value) else value


def _has_lazy(value: Any) -> bool:
    return any(map(_has_lazy, value)) if isinstance(value, tuple) else isinstance(value, Lazy)


def forbid_changes(since: int, stamp: int, also: Sequence[Any] = ()) -> None:
    """Refuses changes to lists, dicts and shapes that happen on some paths only."""
    for changed, _ in state.active().undo[since:]:
        if isinstance(changed, Array) and values.predates(changed, stamp):
            raise UnsupportedError(
                "An array's shape is assigned in a run-time loop or branch.", "Use reshape."
            )
        if isinstance(changed, values.Instance) and changed.stamp < stamp:
            if changed.origin is not None:
                raise values.ChangedAtRunTimeError(changed)
            raise UnsupportedError(
                "An attribute is assigned in a run-time loop or branch.",
                "Compute its value in a variable, and assign the attribute afterwards.",
            )
        if isinstance(changed, Container) and (changed.predates(stamp) or _holds(also, changed)):
            raise values.ChangedAtRunTimeError(changed)


def _outlasts(value: Any, stamp: int) -> bool:
    """As `values.predates`, but a list or an object counts by what it holds now."""
    if isinstance(value, Container):
        content = value.content
        return all(_outlasts(x, stamp) for x in (content.values() if isinstance(content, dict) else content))
    return (
        all(_outlasts(x, stamp) for x in value) if isinstance(value, tuple) else values.predates(value, stamp)
    )


def _forbid_new_items(since: int, stamp: int) -> None:
    """Refuses to leave, in an older list or object, a value that the block since `stamp` has declared."""
    for changed in dict.fromkeys(
        x for x, _ in state.active().undo[since:] if isinstance(x, Container | values.Instance)
    ):
        if changed.stamp < stamp and not _outlasts(changed, stamp):
            raise values.ChangedAtRunTimeError(changed)


def _holds(parts: Sequence[Any], wanted: Container) -> bool:
    return any(
        part is wanted or ((found := values.structure(part)) and _holds(found.parts, wanted))
        for part in parts
    )


def unchanged(found: Sequence[Any], stamp: int) -> list[Any]:
    """The value that all paths have, as a list of one, if it is still usable where they meet."""
    first = found[0]
    if not values.predates(first, stamp):
        return []
    last = tuple(first.last or ()) if isinstance(first, Stored) else ()
    if all(same_constant(first, each) for each in found) and values.predates(last, stamp):
        return [first]
    if isinstance(first, Stored) and all(
        isinstance(each, Stored) and each.phi is first.phi for each in found
    ):
        known = all(each.last is not None for each in found)
        return [Stored(first.phi, _samples([x for each in found for x in each.last]) if known else None)]
    return []


def _samples(last: Sequence[Any]) -> list[Any]:
    """Of several values only the types matter, so the first and one of each type stand for them all."""
    by_types = {tuple(map(type_key, values.alternatives(each))): each for each in last[1:]}
    return [*last[:1], *by_types.values()]


def _merge(edges: Sequence[Edge], stamp: int, emit: Callable[[], None], tag: Expr | None = None) -> Variables:
    """Brings the edges' variables together around what `emit` emits. `tag` numbers the edge taken."""
    merged: Variables = {}
    differing = []
    for name in dict.fromkeys(name for edge in edges for name in edge.variables):
        found = [edge.variables.get(name, UNBOUND) for edge in edges]
        if same := unchanged(found, stamp):
            merged[name] = same[0]
        elif tag is not None and all(
            all(map(kind_of, values.alternatives(x))) and values.predates(x, stamp) for x in found
        ):
            merged[name] = choose(tag, found)
        else:
            differing.append(name)
    outside = state.builder().mark()
    phis = {name: Phi(name, stamp, outside) for name in differing}
    paths = [edge.values_of(differing) for edge in edges]
    sharing = Sharing()
    for edge, path in zip(edges, paths, strict=True):
        values.note_twins(path.values())
        with state.reopened(edge.mark):
            for name, phi in phis.items():
                phi.widen(path[name])
    for phi in phis.values():
        phi.declare()
    for edge, path in zip(edges, paths, strict=True):
        sharing.widen(phis, path)
        with state.reopened(edge.mark):
            for name, phi in phis.items():
                phi.write(path[name])
    emit()
    return merged | {name: phi.read(sharing) for name, phi in phis.items()}


class Join:
    """A block whose end can be reached by jumps from inside it: a loop body, a loop or a function."""

    def __init__(self) -> None:
        state.flush()
        self.edges: list[Edge] = []
        self._label = state.builder().new_label()
        self._stamp = state.builder().stamp()
        self._pending = state.active().pending
        self._outcome: Variables | None = None

    def _is_only_way_on(self) -> bool:
        """Whether control is at the end of the block already: in no branch or loop, and after no jump."""
        trace = state.active()
        inside = trace.joins[trace.joins.index(self) :]
        return trace.pending is self._pending and not any(join.edges for join in inside)

    def jump(self, variables: Variables) -> NoReturn:
        if self._is_only_way_on():
            self._outcome = variables
            raise Unreachable
        self.edges.append(Edge.here(variables))
        state.active().undo.append((self, self._forget_last))
        state.builder().exit(self._label)
        raise Unreachable

    def _forget_last(self) -> None:
        self.edges.pop()

    def run(self, body: Callable[[], Variables]) -> Variables:
        """The variables at the end of the block, whether `body` returns or jumps there."""
        out, changes = state.builder(), len(state.active().undo)
        out.open(True)
        joins = state.active().joins
        joins.append(self)
        try:
            variables: Variables | None = body()
        except Unreachable:
            variables = self._outcome
        finally:
            joins.pop()
        if not self.edges:
            out.splice(out.close())
            if variables is None:
                raise Unreachable
            return variables
        edges = self.edges if variables is None else [*self.edges, Edge.here(variables)]
        self._pending.clear()  # A path that raises may leave array expressions that nothing will use.
        block = out.close()
        for edge in edges:
            forbid_changes(edge.changes, self._stamp, list(edge.variables.values()))
        _forbid_new_items(changes, self._stamp)
        return _merge(edges, self._stamp, lambda: out.scope(self._label, block))


def _cases(tag: Expr, tests: Sequence[Expr], arms: Sequence[Callable[[], Variables]]) -> Variables:
    """Runs the arm whose test holds. Exactly one does, and `tag` is its position."""
    state.flush()
    trace, out = state.active(), state.builder()
    stamp, changes, stack = out.stamp(), len(trace.undo), trace.stack
    blocks, edges = [], {}
    for k, (test, arm) in enumerate(zip(tests, arms, strict=True)):
        out.open(test)
        with state.own_pending(), contextlib.suppress(Unreachable):
            edges[k] = Edge.here(arm())
        blocks.append(out.close())
    if stack:
        trace.locate(stack)
    forbid_changes(changes, stamp)

    def emit(numbers: Sequence[int], otherwise: _core.Block) -> None:
        for k in numbers:
            out.open(True)
            out.branch(tests[k], blocks[k], otherwise)
            otherwise = out.close()
        out.splice(otherwise)

    def emit_all(numbers: range) -> None:
        """Many arms are found by bisection, which keeps the nesting shallow."""
        if len(numbers) <= MAX_NESTED_BRANCHES:
            return emit(numbers[:-1][::-1], blocks[numbers[-1]])
        middle, halves = len(numbers) // 2, []
        for half in (numbers[:middle], numbers[middle:]):
            out.open(True)
            emit_all(half)
            halves.append(out.close())
        return out.branch(tag < numbers[middle], *halves)

    if len(edges) > 1:
        position = tag if len(edges) == len(arms) else None
        return _merge(list(edges.values()), stamp, lambda: emit_all(range(len(arms))), position)
    # What the one path that goes on declares stays in scope.
    last = next(iter(edges), len(arms) - 1)
    for k in range(len(arms)):
        if k != last:
            emit([k], _core.Block())
    out.assume(tests[last])
    out.splice(blocks[last])
    if not edges:
        raise Unreachable
    return edges[last].variables


def branch_variables(
    condition: Expr, then: Callable[[], Variables], otherwise: Callable[[], Variables]
) -> Variables:
    if state.prove(condition):
        return then()
    if state.prove(~condition):
        return otherwise()
    condition = state.let(condition, "test")
    return _cases(state.select(condition, 0, 1), [condition, ~condition], [then, otherwise])


def first_that_holds(
    cases: Iterable[tuple[Expr, Callable[[], Variables]]], otherwise: Callable[[], Variables]
) -> Variables:
    """A chain of `elif`s, each of which jumps to the end. A test is traced when its case is asked for."""
    end = Join()

    def whole() -> Variables:
        for test, arm in cases:
            branch_variables(test, lambda arm=arm: end.jump(arm()), dict)  # type: ignore[misc]
        return otherwise()

    return end.run(whole)


def branch(condition: Expr, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    """`then() if condition else otherwise()`"""
    return branch_variables(condition, lambda: {"": then()}, lambda: {"": otherwise()})[""]


def switch(tag: Expr, options: Sequence[Any], use: Callable[[Any], Any]) -> Any:
    """`use(options[tag])`, for a tag that is in range."""
    return switch_variables(tag, options, lambda option: {"": use(option)})[""]


def switch_variables(tag: Expr, options: Sequence[Any], use: Callable[[Any], Variables]) -> Variables:
    live = [k for k, option in enumerate(options) if option is not EXCLUDED]
    arms = [functools.partial(use, options[k]) for k in live]
    return _cases(retag(tag, [(k, new) for new, k in enumerate(live)]), [tag.eq(k) for k in live], arms)


def each_type(function: Callable[..., Any], *operands: Any) -> Any:
    """`function(*operands)`, with each Union among them, also inside tuples, replaced by what it is."""
    union = _find_union(operands)
    if union is None:
        return function(*operands)
    return switch(
        union.tag, union.alternatives, lambda one: each_type(function, *_replace(operands, union, one))
    )


def _find_union(parts: Sequence[Any]) -> Union | None:
    for part in parts:
        found = _find_union(_parts(part)) if isinstance(part, tuple | slice) else part
        if isinstance(found, Union):
            return found
    return None


def _parts(value: tuple[Any, ...] | slice) -> Sequence[Any]:
    return (value.start, value.stop, value.step) if isinstance(value, slice) else value


def _replace(value: Any, union: Union, one: Any) -> Any:
    if value is union:
        return one
    found = values.structure(value) if isinstance(value, tuple | slice) else None
    return value if found is None else found.rebuild(_replace(part, union, one) for part in found.parts)
