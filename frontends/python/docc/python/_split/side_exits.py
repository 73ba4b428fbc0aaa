"""Compiles a loop around the branches in it that need Python, such as one that logs now and then.

The loop's part has a *side exit* in place of each such branch. The driver takes over at the start of the
branch, runs the rest of that iteration, and enters the part again at the next one:

    for i in items:           part(start):                               driver, after an exit:
        A                         for k, i in numbered items[start:]:        log(i)
        if c:           =>            A                                      B
            log(i)                    if c: return SIDE, k, variables        part(k + 1)
        B                             B

Python cannot jump into a block. So the driver has a copy of the body in which tests of a variable skip all
that comes before the branch.
"""

import ast
import copy
import types
from collections.abc import Iterator, Mapping, Sequence

from docc.python._frames import liveness, source
from docc.python._split import functions
from docc.python._split.flow import Flow, mentioned
from docc.python._split.functions import NO_VARIABLE, SideExit, located, statements
from docc.python._split.survey import Survey

Arm = list[ast.stmt]

_MAX_ARMS = 32
_POSITION = "_docc_position"


def _arms(body: Sequence[ast.stmt], branches: Mapping[ast.stmt, ast.stmt]) -> Iterator[Arm]:
    for node in body:
        if isinstance(node, ast.If) and node in branches:
            for arm in filter(None, (node.body, node.orelse)):
                yield from _arms(arm, branches)
                yield arm


class Plan:
    """`branches` maps each `if` that may need Python to the driver's form of it."""

    def __init__(
        self,
        plain: types.FunctionType,
        loop: ast.For | ast.While,
        branches: Mapping[ast.stmt, ast.stmt],
        survey: Survey,
        flow: Flow,
        number: int,
    ) -> None:
        self._plain, self.loop, self._branches, self._survey, self._flow = plain, loop, branches, survey, flow
        self._arms = dict(enumerate(_arms(loop.body, branches), 1))
        """By their numbers. Each comes before those around it."""
        self.resumed_arm = f"_docc_arm{number}"
        """The driver's variable for the number of the arm that it is on its way to, or else 0."""
        self._prefix = f"_docc_operand{number}_"
        self.operands: dict[str, ast.expr] = {}
        """What a `for` loop runs over. The driver evaluates each once, into a variable of this name."""
        self.items = self._named(loop.iter) if isinstance(loop, ast.For) else None
        self.inputs = [*flow.inputs([loop]), *self.operands]
        assigned = liveness.assigned([loop])
        self._live = {k: flow.live_before(arm[0], assigned) for k, arm in self._arms.items()}
        self._live_at_end = flow.outputs([loop], jumps=False)
        self.outputs = sorted(set(self._live_at_end).union(*self._live.values()))
        self._exits: set[int] = set()
        for k, arm in self._arms.items():
            if any(map(survey.obstacle, self._with_exits(arm))):
                self._exits.add(k)

    @property
    def is_possible(self) -> bool:
        if self.loop.orelse or not 0 < len(self._arms) <= _MAX_ARMS:
            return False
        return not self._survey.obstacle(self._loop_with_exits())

    def _named(self, node: ast.expr) -> ast.expr:
        """`zip(a[1:], range(n))` becomes `zip(operand0, range(operand1))`, which can be evaluated again."""
        if isinstance(node, ast.Constant):
            return node
        if isinstance(node, ast.Call) and not any(isinstance(each, ast.Starred) for each in node.args):
            called = self._survey.value_of(node.func)
            has_constant_keywords = all(x.arg and isinstance(x.value, ast.Constant) for x in node.keywords)
            if has_constant_keywords and any(called is each for each in (range, enumerate, zip)):
                return ast.copy_location(
                    ast.Call(node.func, [*map(self._named, node.args)], node.keywords), node
                )
        self.operands[name := f"{self._prefix}{len(self.operands)}"] = node
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    def add_exit(self, line: int) -> bool:
        """Leaves to Python the innermost arm that has this line. False if none is left."""
        for k, arm in self._arms.items():
            if k not in self._exits and arm[0].lineno <= line <= (arm[-1].end_lineno or 0):
                self._exits.add(k)
                return True
        return False

    def _number(self, arm: Arm) -> int:
        return next((k for k, each in self._arms.items() if each is arm), 0)

    def _with_exits(self, body: Arm) -> Arm:
        if (number := self._number(body)) in self._exits:
            [side_exit] = located([SideExit(statements(f"{number}, {_POSITION}", body[0])[0].value)], body[0])
            side_exit.live = self._live[number]  # type: ignore[attr-defined]
            return [side_exit]
        return [
            ast.copy_location(ast.If(x.test, self._with_exits(x.body), self._with_exits(x.orelse)), x)
            if isinstance(x, ast.If) and x in self._branches
            else x
            for x in body
        ]

    def _loop_with_exits(self) -> ast.For | ast.While:
        loop, place = copy.copy(self.loop), self.loop
        loop.body = self._with_exits(loop.body)
        if isinstance(loop, ast.While):
            loop.body[:0] = statements(f"{_POSITION} += 1", place)
            return loop
        assert self.items is not None
        [pairs] = statements(f"{_POSITION}, _ = _, _docc_start", place)
        pairs.targets[0].elts[1] = loop.target
        loop.target = pairs.targets[0]
        loop.iter = ast.copy_location(
            source.NumberedFrom([self.items, pairs.value.elts[1]], ast.Load()), place
        )
        return loop

    def part_function(self) -> tuple[types.FunctionType, list[int]]:
        """With the exits so far. After the position of its first iteration, it takes these of the inputs."""
        run: list[ast.stmt] = [loop := self._loop_with_exits()]
        if isinstance(loop, ast.While):
            run[:0] = statements(f"{_POSITION} = _docc_start - 1", loop)
        used, assigned = mentioned(run), liveness.assigned(run)
        live = set(self._live_at_end).union(*(self._live[k] for k in self._exits))
        taken = [k for k, name in enumerate(self.inputs) if name in used]
        parameters = ["_docc_caught", "_docc_start", *(self.inputs[k] for k in taken)]
        outputs = [name if name in assigned & live else NO_VARIABLE for name in self.outputs]
        return functions.part_function(self._plain, run, parameters, outputs), taken

    def entered_anywhere(self, written: Arm, body: Arm) -> Arm:
        """The driver's `body` for the `written` block. It starts in the `resumed_arm`, if any."""
        resumed, made, skipped = self.resumed_arm, [], []
        sources = {self._branches[node]: node for node in written if node in self._branches}

        def when(test: str, block: Arm) -> Arm:
            [branch] = statements(f"if {test}: pass", self.loop)
            branch.body = block
            return [branch] if block else []

        def numbers(*arms: Arm) -> tuple[int, ...]:
            return tuple(self._number(x) for arm in arms if arm for x in (*_arms(arm, self._branches), arm))

        for node in body:
            if not (isinstance(node, ast.If) and isinstance(own := sources.get(node), ast.If)):
                skipped.append(node)
                continue
            [branch] = statements(f"if ({resumed} in {numbers(own.body)} if {resumed} else 0): pass", node)
            branch.test.orelse = node.test
            branch.body = self.entered_anywhere(own.body, node.body)
            branch.orelse = self.entered_anywhere(own.orelse, node.orelse)
            made += when(f"not {resumed}", skipped)
            made += when(f"{resumed} in {(0, *numbers(own.body, own.orelse))}", [branch])
            skipped = []
        number = self._number(written)
        arrival = statements(f"if {resumed} == {number}: {resumed} = 0", self.loop) if number else []
        return [*arrival, *made, *skipped]
