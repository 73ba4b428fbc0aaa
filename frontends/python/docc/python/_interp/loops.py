"""Loops. A body is traced again until the types and shapes at its end are those at its start."""

import ast
import collections
import contextlib
import functools
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.trace import control, state, values
from docc._staging.trace.control import Edge, Join, Stored, Variables
from docc._staging.trace.phi import Phi, Sharing
from docc._staging.trace.renewal import Renewal
from docc._staging.trace.scalar import kind_of
from docc._staging.trace.values import UNBOUND
from docc.python._frames import liveness, references, sequences
from docc.python._frames.frame import Frame, Function, LimitError, LoopTargets, NeedsHeapError, Session
from docc.python._frames.sequences import SKIPPED, Counted
from docc.python._interp import expressions, polling, statements, subscripts

MAX_DEPTH = 16
# A longer loop that changes a list gets a run-time list, rather than a copy of its body for each step.
_MAX_APPENDS = 8
# When a loop is traced again, so are those inside it. If each started from nothing, the work would be
# exponential in the depth. So a loop inside this many others starts from the types that it found last time.
# Those can be wider than needed, which is why the few outer loops do not.
_RESUMES_AT_DEPTH = 3

Loop = ast.For | ast.While


def _iteration(frame: Frame, node: Loop, leave: Join, start: Callable[[Join], None]) -> Variables:
    """One pass through the body. Returns the variables for the next."""
    following = Join()

    def body() -> Variables:
        start(following)
        frame.loops.append(LoopTargets(node, leave, following, len(frame.cleanups)))
        try:
            statements.execute(frame, node.body)
        finally:
            frame.loops.pop()
        return frame.live(frame.liveness.at_head[node])

    return following.run(body)


class _WidenedError(Exception):
    """An iteration has left a value that the phis cannot hold, so the loop must be traced again."""


class _Fixpoint:
    """The variables that a run-time loop changes, each with a phi at the head of the loop."""

    def __init__(self, frame: Frame, node: Loop) -> None:
        self.frame, self.node = frame, node
        self.entry = frame.live(frame.liveness.at_head[node])
        changed = liveness.assigned([*node.body, node.target if isinstance(node, ast.For) else node.test])
        self.changed = sorted(changed & frame.liveness.at_head[node])
        # A variable that an outer loop keeps in a phi stays there, unless this loop outgrows that.
        for name in self.changed:
            if isinstance(value := self.entry.get(name), Stored):
                self.entry[name] = (
                    Stored(value.phi) if frame.homes.get(name, (None,))[0] is value.phi else value.read()
                )
        self.stamp, self.outside = state.builder().stamp(), state.builder().mark()
        self.phis: dict[str, Phi] = {}
        self.sharing = Sharing()
        self.last: Variables | None = None
        """What an iteration leaves in the phis."""
        self._inner: dict[Hashable, _Fixpoint] = {}
        """The last trace of each loop directly inside this one."""
        self._met: collections.Counter[Hashable] = collections.Counter()
        """How often this trace of the body has come to each of those, as it may in an unrolled loop."""

    def _resume(self, outer: "_Fixpoint") -> None:
        """Starts from the types that this loop ended with when the outer one was last traced."""
        place = (self.node, state.active().stack)
        outer._met[place] += 1
        earlier = outer._inner.get((place, outer._met[place]))
        outer._inner[place, outer._met[place]] = self
        if earlier is None:
            return
        self._inner = earlier._inner
        if state.active().loop_depth < _RESUMES_AT_DEPTH:
            return
        renewal = Renewal()
        for name, value in earlier.entry.items():
            renewal.add(value, self.entry.get(name, UNBOUND))
        if not renewal.is_complete:
            return
        # A variable that now has a cell in an outer loop goes on using it, as the passes expect of a sum.
        names = [name for name in earlier.phis if name not in self.frame.homes]
        self.phis = {name: Phi(name, self.stamp, self.outside) for name in names}
        self._widen(starts := self._starts())
        for name, phi in self.phis.items():
            phi.widen_like(earlier.phis[name], renewal)
        self.sharing.widen(self.phis, starts)
        self.sharing.widen_like(earlier.sharing, renewal)

    def _summary(self) -> list[Any]:
        return [len(self.sharing.pairs), *((name, phi.summary()) for name, phi in self.phis.items())]

    def _starts(self) -> Variables:
        return {name: control.current(self.entry.get(name, UNBOUND)) for name in self.phis}

    def _widen(self, path: Variables) -> None:
        values.note_twins(path.values())
        for name, phi in self.phis.items():
            phi.widen(path[name])

    def _start(self) -> None:
        first = self._starts()
        for name, phi in self.phis.items():
            phi.declare()
            phi.write(first[name])

    def read(self) -> Variables:
        self.sharing.forget()
        found = {
            name: Stored(phi) if phi.is_numeric else phi.read(self.sharing) for name, phi in self.phis.items()
        }
        return self.entry | found

    def _absorb(self, edge: Edge) -> Variables:
        """Widens the phis to what the body has left, and returns that."""
        for name in self.changed:
            pair = [self.entry.get(name, UNBOUND), edge.variables.get(name, UNBOUND)]
            if name not in self.phis and not control.unchanged(pair, self.stamp):
                self.phis[name] = Phi(name, self.stamp, self.outside)
        ends = edge.values_of(list(self.phis))
        with state.reopened(edge.mark):
            starts = self._starts()
        # The loop may not run at all, so what is known inside it says nothing about the starts.
        for path, place in ((starts, self.outside), (ends, edge.mark)):
            with state.reopened(place):
                self._widen(path)
        for path in (starts, ends):
            self.sharing.widen(self.phis, path)
        return ends

    def step(self, iteration: Callable[[], Variables]) -> None:
        """Traces the body, from the phis and back into them."""
        trace, session, before = state.active(), self.frame.session, self._summary()
        outer, session.loop = session.loop, self
        trace.loop_depth += 1
        try:
            self.frame.variables = self.read()
            with references.may_collect():
                edge = Edge.here(iteration())
            self.last = self._absorb(edge)
        finally:
            trace.loop_depth -= 1
            session.loop = outer
        if self._summary() != before:
            raise _WidenedError(self)
        self._close(edge, self.last)

    def run(self, loop: Callable[[], None]) -> None:
        """`loop` traces what makes the iterations happen, and calls `step` there."""
        frame, trace = self.frame, state.active()
        saved, homes = trace.save(), frame.homes
        carried = frame.liveness.carried[self.node] | frame.liveness.captured
        if trace.loop_depth >= MAX_DEPTH:
            raise LimitError(
                f"Loops are nested more than {MAX_DEPTH} deep.",
                "Compile the inner ones as a function of their own.",
            )
        frame.session.loops_traced += 1
        if (outer := frame.session.loop) is not None:
            self._resume(outer)
            trace.restore(saved)
        try:
            while True:
                self._met.clear()
                self.last = None
                self._start()
                frame.homes = {name: home for name, home in homes.items() if name not in self.phis}
                frame.homes |= {
                    name: (phi, name in carried) for name, phi in self.phis.items() if phi.is_numeric
                }
                try:
                    loop()
                except _WidenedError as error:
                    if error.args[0] is not self:  # This loop is a generator's, and that one its consumer.
                        raise
                    control.forbid_changes(saved.undo, self.stamp)
                    trace.restore(saved)
                    continue
                control.forbid_changes(saved.undo, self.stamp)
                return
        finally:
            frame.homes = homes

    def _close(self, edge: Edge, ends: Variables) -> None:
        with state.reopened(edge.mark):
            for name, phi in self.phis.items():
                if not (isinstance(value := edge.variables.get(name), Stored) and value.phi is phi):
                    phi.write(ends[name])

    def after(self, runs: Expr) -> Variables:
        """The variables when the loop has ended by itself. `runs` is the condition that it ran at all."""
        found, last = self.read(), self.last
        for name, phi in self.phis.items():
            narrower = last is not None and phi.is_numeric and phi.has_more_types_than([last[name]])
            if (
                name in self.frame.liveness.after[self.node]
                and last is not None
                and narrower
                and state.speculate(runs)
            ):
                found[name] = phi.read(like=[last[name]])
        return found

    def release(self, variables: Variables) -> None:
        """Makes `variables` the frame's, and moves those in this loop's phis to their outer homes."""
        self.frame.variables = dict(variables)
        for name, value in variables.items():
            if isinstance(value, Stored) and value.phi is self.phis.get(name):
                self.frame.bind(name, value.read())


def _finish(frame: Frame, node: Loop) -> Variables:
    statements.execute(frame, node.orelse)
    return frame.live(frame.liveness.after[node])


def _leave_unless(frame: Frame, goes_on: Expr, leave: Callable[[], None]) -> None:
    variables = frame.variables

    def stop() -> None:
        frame.variables = dict(variables)
        leave()

    control.branch(goes_on, lambda: None, stop)
    frame.variables = variables


class _Place(NamedTuple):
    """Where a loop over a generator is. Its body is traced inside the generator's code, but belongs here."""

    calls: list[Function]
    suspended: list[Frame]
    handlers: tuple[state.Handler, ...]
    in_users_code: bool
    changes: int

    @classmethod
    def now(cls, session: Session) -> "_Place":
        trace = state.active()
        return cls(
            list(session.calls), session.suspended, trace.handlers, trace.in_users_code, len(trace.undo)
        )

    @contextlib.contextmanager
    def resumed(self, frame: Frame) -> Iterator[None]:
        trace, session = state.active(), frame.session
        before = session.calls, session.suspended, trace.in_users_code, frame.read_phis
        others, stack = [each for each in session.suspended if each is not frame], trace.stack
        session.calls, session.suspended = list(self.calls), others
        trace.in_users_code, frame.read_phis = self.in_users_code, None
        try:
            with state.handled_by(self.handlers):
                yield
        finally:
            session.calls, session.suspended, trace.in_users_code, frame.read_phis = before
        trace.locate(stack)


class _ForLoop:
    """One level of a `for` statement. A generator with several `for` clauses makes a loop for each."""

    def __init__(self, frame: Frame, node: ast.For, outermost: Join | None = None) -> None:
        self.frame, self.node, self.outermost = frame, node, outermost
        self._check: sequences.Check = lambda: None
        self._has_position: Callable[[Expr], Expr] | None = None
        """For a list that may grow or shrink under the loop, the test before each iteration."""

    def _next_variables(self) -> Variables:
        return self.frame.live(self.frame.liveness.at_head[self.node])

    def _finish(self) -> Variables:
        return self._next_variables() if self.outermost else _finish(self.frame, self.node)

    def _iteration(self, leave: Join, next_item: Callable[[], Any]) -> Variables:
        def take(following: Join) -> None:
            item = next_item()
            if any(each is SKIPPED for each in values.alternatives(item)):
                is_union = isinstance(item, values.Union)
                skipped = item.tag.eq(item.alternatives.index(SKIPPED)) if is_union else state.TRUE
                control.branch(skipped, lambda: following.jump(self._next_variables()), lambda: None)
                item = values.narrow(item, lambda each: each is not SKIPPED)
            if isinstance(item, sequences.Nested):
                _ForLoop(self.frame, self.node, self.outermost or leave).run(item.items)
                following.jump(self._next_variables())
            statements.assign(self.frame, self.node.target, item)

        variables = _iteration(self.frame, self.node, self.outermost or leave, take)
        self.frame.variables = variables  # A handler for the check's exception needs them.
        self.frame.locate(self.node)
        self._check()
        return variables

    def _unrolled(self, items: Iterable[Callable[[], Any]]) -> None:
        leave = Join()

        def whole() -> Variables:
            for item in items:
                self.frame.variables = self._iteration(leave, item)
            return self._finish()

        self.frame.variables = leave.run(whole)

    def _counted(self, sequence: Counted) -> None:
        leave, fixpoint = Join(), _Fixpoint(self.frame, self.node)
        name = self.node.target.id if isinstance(self.node.target, ast.Name) else "i"

        def item(at: Expr) -> Any:
            if self._has_position is not None:
                _leave_unless(self.frame, self._has_position(at), lambda: leave.jump(self._finish()))
            return sequence.item(at)

        def loop() -> None:
            is_users = not self.frame.function.has_array_loops
            with state.loop(sequence.begin, sequence.end, name, users=is_users) as at:
                fixpoint.step(lambda: self._iteration(leave, functools.partial(item, at)))

        def whole() -> Variables:
            fixpoint.run(loop)
            if self._has_position is not None:
                state.fail(AssertionError, "no list is that long")
            fixpoint.release(fixpoint.after(sequence.begin < sequence.end))
            return self._finish()

        self.frame.variables = leave.run(whole)

    def _pushed(self, generator: sequences.Pushed) -> None:
        frame, leave, fixpoint = self.frame, Join(), _Fixpoint(self.frame, self.node)
        here = _Place.now(frame.session)

        def consume(item: Callable[[], Any]) -> None:
            with here.resumed(frame), state.own_pending():
                fixpoint.step(lambda: self._iteration(leave, item))

        def loop() -> None:
            frame.read_phis = fixpoint.read
            frame.session.suspended = [*here.suspended, frame]
            try:
                generator.run(consume)
            except state.Unreachable:
                control.forbid_changes(here.changes, fixpoint.stamp)
                raise
            finally:
                frame.read_phis, frame.session.suspended = None, here.suspended

        def whole() -> Variables:
            fixpoint.run(loop)
            fixpoint.release(fixpoint.read())
            return self._finish()

        frame.variables = leave.run(whole)

    def run(self, iterable: Any) -> None:
        sequence = sequences.iterate(iterable, self.frame.session.inputs)
        if getattr(iterable, "kind", None) is not list:
            self._check = sequences.watch(iterable)
        elif (endless := iterable.open_ended()) is not None:
            sequence, self._has_position = endless, iterable.has_position
        else:
            self._check = iterable.watch_statement()
        state.flush()
        if isinstance(sequence, sequences.Pushed):
            self._pushed(sequence)
            return
        if not isinstance(sequence, Counted):
            self._unrolled(sequence)
            return
        heap = self.frame.session.heap
        is_plain = heap is not None and self._has_position is None and self.outermost is None
        if is_plain and heap.trace_in_blocks(
            self.frame, self.node, sequence, lambda x: self._pushed(x.take())
        ):
            return
        saved, variables = state.active().save(), dict(self.frame.variables)
        try:
            references.trace_loop(self.frame, lambda: self._counted(sequence))
        except UnsupportedError as error:
            # A short loop may yet compile with its counter a constant: to index a list, say.
            counters = sequence.unrolled()
            is_long = isinstance(error, values.ChangedAtRunTimeError) and len(counters or ()) > _MAX_APPENDS
            if counters is None or is_long or isinstance(error, LimitError | NeedsHeapError):
                raise
            state.active().restore(saved)
            self.frame.variables = variables
            self._unrolled([functools.partial(sequence.item, at) for at in counters])


def _iterable(frame: Frame, node: ast.expr) -> Any:
    if not (isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice)):
        return expressions.evaluate(frame, node)
    value, key = expressions.evaluate(frame, node.value), expressions.evaluate(frame, node.slice)
    frame.locate(node)
    is_plain = all(each is None or kind_of(each) for each in (key.start, key.stop, key.step))
    if is_plain and hasattr(type(value), "slice_for_loop"):
        return value.slice_for_loop(key)
    return subscripts.get_item(value, key, frame.session.inputs)


def for_loop(frame: Frame, node: ast.For) -> None:
    polling.refuse(frame, node)
    iterable = _iterable(frame, node.iter)
    before = frame.variables
    items = iterable.content if isinstance(iterable, values.Container) else iterable
    is_text = isinstance(items, str) and not frame.session.may_have_heap
    if isinstance(items, tuple | list | dict) or is_text:  # The loop is going to be unrolled.
        frame.session.expect_statements(len(items))

    def over(one: Any) -> Variables:
        frame.variables = dict(before)
        _ForLoop(frame, node).run(one)
        return frame.variables

    is_union = isinstance(iterable, values.Union)
    frame.variables = (
        control.switch_variables(iterable.tag, iterable.alternatives, over) if is_union else over(iterable)
    )


def while_loop(frame: Frame, node: ast.While) -> None:
    polling.refuse(frame, node)
    references.trace_loop(frame, lambda: _while_loop(frame, node))


def _while_loop(frame: Frame, node: ast.While) -> None:
    leave, fixpoint = Join(), _Fixpoint(frame, node)

    def test(_: Join) -> None:
        _leave_unless(
            frame, expressions.condition(frame, node.test), lambda: leave.jump(_finish(frame, node))
        )

    def loop() -> None:
        with state.repeat():
            fixpoint.step(lambda: _iteration(frame, node, leave, test))

    def whole() -> Variables:
        fixpoint.run(loop)
        raise state.Unreachable

    frame.variables = leave.run(whole)
