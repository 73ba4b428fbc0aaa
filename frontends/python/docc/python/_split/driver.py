"""Rewrites a function into its driver: Python that runs compiled parts where it can.

A part is a loop, or a run of statements without one. The driver offers each part its variables, and runs
the statements itself if the part declines. The loops inside a declined loop are parts in turn:

    for t in range(n):              result = outer(n, u) if outer else None
        for i in range(len(u)):     if result is None:
            u[i] *= 0.5        =>       for t in range(n):
        log.info("%d", t)                   result = inner(u) if inner else None
                                            if result is None:
                                                for i in range(len(u)): ...
                                            log.info("%d", t)

The driver has the function's name, lines and variables, so logging and warnings see no change.
"""

import ast
import copy
import itertools
import types
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from docc._staging.trace.values import UNBOUND
from docc.python._frames import liveness
from docc.python._frames.liveness import own_nodes
from docc.python._split import functions, managers, side_exits
from docc.python._split.flow import Flow
from docc.python._split.functions import Exit, statements
from docc.python._split.survey import LOOPS, Callee, Survey, has_nested_loops, is_short

_CAUGHT = repr("caught")
"""A part's first argument if the function may go on after the part has raised. Otherwise it is None."""

_CALL = """
_docc_result = None
if (_docc_part := {part}) is not None:
    try:
        _docc_result = {caught}, {inputs}
    except _docc_name_error:
        _docc_result = {caught}, *_docc_present(_docc_locals(), {names})
    _docc_result = _docc_part(*_docc_result)
if _docc_result is None:
    pass
"""
_OUTPUT = "if _docc_result[{position}] is not _docc_unbound: {name} = _docc_result[{position}]"
_RESUMING = """
_docc_rest{k} = None
if (_docc_hook := {cell}) is not None:
    for _docc_item in (_docc_run{k} := _docc_hook(_docc_rest{k}, {operands})):
        if _docc_item is _docc_run{k}:
            pass
        else:
            {resumed} = 0
    _docc_rest{k} = _docc_run{k}.rest
"""
_JUMPS = {Exit.BREAK: "break", Exit.CONTINUE: "continue", Exit.RETURN: "return _docc_result[1]"}
_CONSTANTS = {
    "_docc_name_error": NameError,
    "_docc_locals": locals,
    "_docc_present": lambda variables, names: [variables.get(name, UNBOUND) for name in names],
    "_docc_unbound": UNBOUND,
    "_docc_may_swallow": managers.may_swallow,
}
_INTERRUPTS = frozenset(["KeyboardInterrupt", "BaseException", "TimeoutError", "SystemExit"])
_INTERRUPTED = "An interrupt would lose the variables that the handler reads."


class Shortcut(NamedTuple):
    """A call through the dispatcher takes C stack and counts twice towards the limit of recursion."""

    resolve: types.CellType
    """Given a function, it returns its driver, or else the function."""
    function: types.CellType
    driver: types.CellType
    """These two hold its answer for the function that this driver belongs to."""


class Hooks(Protocol):
    """Makes what a driver calls. Each is in a cell that holds None once it is of no more use."""

    def part(
        self, function: types.FunctionType, run: Sequence[ast.stmt], shared: liveness.Names, *, is_small: bool
    ) -> Any:
        """`shared` has the variables that it assigns, and that functions outside it may read.

        A small part may be entered often, and has no nested loops.
        """

    def python_region(self, node: ast.stmt, reason: str) -> Any:
        """Notes a statement that is no part."""

    def counter(self, loop: ast.stmt, site: Any) -> types.CellType:
        """Called in each iteration that Python runs. `site` is what one of the methods above gave."""

    def resumer(self, plan: side_exits.Plan, shared: liveness.Names, site: Any) -> types.CellType:
        """Given a loop's items and the plan's operands, it returns one run of the loop.

        Iterating over that gives the items that Python takes, and the run itself wherever the driver is to
        call it as a part. Afterwards, its `rest` has the items that are left.
        """

    def splitter(self) -> types.CellType:
        """Given a function that Python is about to call, it returns one that does the same."""

    def shortcut(self) -> Shortcut:
        """What takes a call of a decorated function straight to its driver."""

    def report(self) -> types.CellType:
        """Called when a call ends."""


class _Place(NamedTuple):
    in_loop: bool = False
    may_be_interrupted: bool = False
    """Whether a handler or a `finally` is there for what a signal raises."""
    caught: str = "None"
    """An expression that gives `_CAUGHT` if an exception from here may be caught or swallowed."""


def _catches_interrupts(node: ast.Try | ast.TryStar) -> bool:
    kinds = [each.type for each in node.handlers]
    names = {x.id for kind in kinds if kind for x in ast.walk(kind) if isinstance(x, ast.Name)}
    return bool(None in kinds or names & _INTERRUPTS)


class Driver:
    """`code` is the driver's, and `cells` has those of its free variables that the function lacks."""

    def __init__(
        self,
        plain: types.FunctionType,
        definition: ast.FunctionDef,
        survey: Survey,
        hooks: Hooks,
        *,
        is_callee: bool,
    ) -> None:
        self._plain, self._survey, self._hooks, self._is_callee = plain, survey, hooks, is_callee
        self._flow = Flow(definition, plain.__code__, is_inspected=survey.is_inspected(definition))
        self.cells = {name: types.CellType(value) for name, value in _CONSTANTS.items()}
        self._numbers = itertools.count()
        self._ifs: dict[ast.stmt, ast.stmt] = {}
        """What has been made of each `if` that may need Python."""
        body = definition.body
        made = self._block(body, _Place())
        if not is_callee:
            [guarded] = statements(f"try: pass\nfinally: {self._call_if_set(hooks.report())}", body[0])
            guarded.body, made = made, [guarded]
        elif len(body) > 1 and not any(map(survey.obstacle, body)):  # It may well compile as a whole.
            made = self._with_part(body, made, _Place())[0]
        code = plain.__code__
        free = [*code.co_freevars, *self.cells]
        self.code = functions.compile_like(code, functions.with_body(code, definition, made), free)

    def _name(self, cell: types.CellType) -> str:
        self.cells[name := f"_docc_{next(self._numbers)}"] = cell
        return name

    def _call_if_set(self, cell: types.CellType) -> str:
        return f"(_docc_hook := {self._name(cell)}) and _docc_hook()"

    def _block(self, body: Sequence[ast.stmt], place: _Place) -> list[ast.stmt]:
        made: list[ast.stmt] = []
        for is_plain, nodes in itertools.groupby(body, self._is_plain):
            if is_plain:
                made += self._run(list(nodes), place)
            else:
                made += (each for node in nodes for each in self._alone(node, place))
        return made

    def _is_plain(self, node: ast.stmt) -> bool:
        return self._survey.refusal(node) is None and not self._survey.is_doubtful(node)

    def _run(self, run: list[ast.stmt], place: _Place) -> list[ast.stmt]:
        in_python = [self._in_python(each, place) for each in run]
        return self._with_part(run, in_python, place)[0] if self._survey.is_worth_trying(run) else in_python

    def _alone(self, node: ast.stmt, place: _Place) -> list[ast.stmt]:
        if isinstance(node, LOOPS):
            return self._loop(node, place)
        if isinstance(node, ast.If | ast.Match):
            return [self._branches(node, place)]
        if isinstance(node, ast.With):
            return [self._with(node, place)]
        if isinstance(node, ast.Try | ast.TryStar):
            return [self._try(node, place)]
        if (reason := self._survey.refusal(node)) is None:
            return self._run([node], place)
        self._hooks.python_region(node, reason)
        return [self._in_python(node, place)]

    def _loop(self, node: ast.For | ast.While, place: _Place) -> list[ast.stmt]:
        loop = self._header(node, place)
        loop.body = self._block(node.body, place._replace(in_loop=True))
        loop.orelse = self._block(node.orelse, place)
        if place.in_loop and is_short(node):
            return [loop]
        reason = self._survey.obstacle(node)
        if place.may_be_interrupted and self._flow.assigns_for_handler([node]):
            reason = _INTERRUPTED
        body, in_python = loop.body, [loop]
        if reason is None:
            made, site = self._with_part([node], in_python, place)
        else:
            made, site = in_python, self._hooks.python_region(node, reason)
        loop.body = [*statements(self._call_if_set(self._hooks.counter(node, site)), node), *body]
        if reason != _INTERRUPTED and any(each in self._ifs for each in node.body):
            plan = side_exits.Plan(
                self._plain, node, self._ifs, self._survey, self._flow, next(self._numbers)
            )
            if plan.is_possible:
                in_python[:] = self._resuming(plan, loop, body, place, site)
        return made

    def _resuming(
        self, plan: side_exits.Plan, loop: Any, body: list[ast.stmt], place: _Place, site: Any
    ) -> list[ast.stmt]:
        """Python's `loop`, after another that runs the plan's part for as long as that pays."""
        node, k = plan.loop, next(self._numbers)
        cell = self._hooks.resumer(plan, self._flow.closed_over & liveness.assigned([node]), site)
        text = _RESUMING.format(
            k=k, cell=self._name(cell), operands=", ".join(plan.operands), resumed=plan.resumed_arm
        )
        first, gate = statements(text, node)
        steps = gate.body[0]
        endings = [
            f"if _docc_result[0] == {int(Exit.RETURN)}: {_JUMPS[Exit.RETURN]}"
            * (Exit.RETURN in functions.exits_of([node])),
            f"if _docc_result[0] == {int(Exit.END)}: break",
            f"{plan.resumed_arm} = _docc_result[1]",
        ]
        steps.body[0].body = self._call(
            f"_docc_run{k}",
            self._caught([node], place),
            plan.inputs,
            plan.outputs,
            endings,
            statements("continue", node),
        )
        made: list[ast.stmt] = []
        if isinstance(node, ast.For):
            for name, operand in plan.operands.items():
                made += statements(f"{name} = 0", node)
                made[-1].value = self._in_python(operand, place)  # type: ignore[attr-defined]
            first.value, loop.iter = plan.items, statements(f"_docc_rest{k}", node.iter)[0].value
            [start] = statements("_ = _docc_item", node)
            start.targets = [node.target]
        else:
            first.value.value = True
            [start, rest] = statements(f"if not 0: break\nif _docc_rest{k}: pass", node)
            start.test.operand, rest.body = loop.test, [loop]
            loop = rest
        steps.body[0].orelse.append(start)
        steps.body += plan.entered_anywhere(node.body, body)
        names = [f"_docc_rest{k}", f"_docc_run{k}", "_docc_item", *plan.operands]
        return [*made, first, gate, loop, *statements(f"{' = '.join(names)} = None", node)]

    def _branches(self, node: ast.If | ast.Match, place: _Place) -> Any:
        made = self._header(node, place)
        if isinstance(node, ast.If):
            made.body, made.orelse = self._block(node.body, place), self._block(node.orelse, place)
            self._ifs[node] = made
        else:
            made.cases = [ast.match_case(x.pattern, x.guard, self._block(x.body, place)) for x in node.cases]
        return made

    def _with(self, node: ast.With, place: _Place) -> ast.With:
        made, flag = copy.copy(node), f"_docc_caught{next(self._numbers)}"
        names = [f"_docc_manager{k}" for k in range(len(node.items))]
        made.items = []
        for name, item in zip(names, node.items, strict=True):
            [kept] = statements(f"({name} := None)", node)
            kept.value.value = item.context_expr
            made.items.append(ast.withitem(kept.value, item.optional_vars))
        tests = " or ".join([place.caught, *(f"_docc_may_swallow({name})" for name in names)])
        text = f"{flag} = {_CAUGHT} if {tests} else None\n{' = '.join(names)} = None"
        made.body = statements(text, node) + self._block(node.body, place._replace(caught=flag))
        return made

    def _try(self, node: ast.Try | ast.TryStar, place: _Place) -> ast.stmt:
        made, rest = copy.copy(node), place
        if node.finalbody:  # A jump out of it drops the exception.
            caught = _CAUGHT if functions.exits_of(node.finalbody) else place.caught
            rest = place._replace(may_be_interrupted=True, caught=caught)
        inside = rest._replace(may_be_interrupted=rest.may_be_interrupted or _catches_interrupts(node))
        made.body = self._block(node.body, inside._replace(caught=_CAUGHT) if node.handlers else inside)
        made.orelse, made.finalbody = self._block(node.orelse, rest), self._block(node.finalbody, place)
        made.handlers = [
            ast.copy_location(ast.ExceptHandler(each.type, each.name, self._block(each.body, rest)), each)
            for each in node.handlers
        ]
        return made

    def _with_part(
        self, run: Sequence[ast.stmt], in_python: list[ast.stmt], place: _Place
    ) -> tuple[list[ast.stmt], Any]:
        """Statements that call the run's part, or else do `in_python`; and the part."""
        exits = functions.exits_of(run)
        inputs, outputs = self._flow.inputs(run), self._flow.outputs(run, jumps=bool(exits - {Exit.RETURN}))
        function = functions.part_function(self._plain, run, ["_docc_caught", *inputs], outputs)
        is_small = (place.in_loop or self._is_callee) and not has_nested_loops(run)
        part = self._hooks.part(
            function, run, self._flow.closed_over & liveness.assigned(run), is_small=is_small
        )
        # What Python would have replaced must not stay alive.
        dead = sorted(liveness.assigned(run).difference(outputs))
        endings = [f"{name} = None; del {name}" for name in dead]
        endings += [f"if _docc_result[0] == {int(each)}: {_JUMPS[each]}" for each in sorted(exits)]
        caught = self._caught(run, place)
        return self._call(self._name(part.cell), caught, inputs, outputs, endings, in_python), part

    def _caught(self, run: Sequence[ast.stmt], place: _Place) -> str:
        is_watched = place.may_be_interrupted and self._flow.assigns_for_handler(run)
        return _CAUGHT if is_watched or self._flow.assigns_for_closure(run) else place.caught

    def _call(
        self,
        part: str,
        caught: str,
        inputs: list[str],
        outputs: list[str],
        endings: list[str],
        in_python: list[ast.stmt],
    ) -> list[ast.stmt]:
        """Calls a part, and then takes its outputs and runs the `endings`; or else does `in_python`."""
        place = in_python[0]
        made = statements(
            _CALL.format(part=part, caught=caught, inputs=", ".join(inputs), names=inputs), place
        )
        lines = [_OUTPUT.format(position=k, name=name) for k, name in enumerate(outputs, 2)]
        made[-1].body = in_python
        made[-1].orelse = statements("\n".join([*lines, *endings, "_docc_result = None"]), place)
        return made

    def _header(self, node: ast.stmt, place: _Place) -> Any:
        """A copy of a compound statement, whose blocks the caller replaces."""
        made = copy.copy(node)
        for field in ("test", "iter", "subject"):
            if hasattr(node, field):
                setattr(made, field, self._in_python(getattr(node, field), place))
        return made

    def _in_python(self, node: Any, place: _Place) -> Any:
        """A simple statement or an expression, as the driver runs it."""
        made = self._with_split_callees(node, place)

        def calls(tree: ast.AST) -> list[ast.Call]:
            return [x for x in own_nodes([tree]) if isinstance(x, ast.Call) and self._survey.may_be_split(x)]

        if not calls(made):
            return made
        resolve, function, driver = map(self._name, self._hooks.shortcut())
        for call in calls(made := copy.deepcopy(made)):
            is_name, given = isinstance(call.func, ast.Name), call.func
            text = f"{driver} if {ast.unparse(given)} is {function} else " if is_name else ""
            [statement] = statements(f"{text}{resolve}(0)", given)
            call.func = statement.value
            (statement.value.orelse if is_name else statement.value).args = [given]
        return made

    def _with_split_callees(self, node: Any, place: _Place) -> Any:
        """A simple statement or an expression, in which the user's functions run their own drivers.

        Their parts do not know of handlers around the call, so under one they run as they are.
        """
        calls = (each for each in own_nodes([node]) if isinstance(each, ast.Call))
        if not isinstance(node, ast.AST) or place.caught == _CAUGHT or not any(map(self._slots, calls)):
            return node
        if isinstance(node, (ast.Call, *liveness.COMPREHENSIONS)):
            return self._gated(node, place)
        made = copy.copy(node)
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                setattr(made, field, [self._with_split_callees(each, place) for each in value])
            elif field != "annotation":
                setattr(made, field, self._with_split_callees(value, place))
        return made

    def _slots(self, call: ast.Call) -> list[ast.expr]:
        """The expressions in a call that may give a function of the user's."""
        if self._survey.callee(call) is Callee.OTHER:
            return [call.func]
        given = [*call.args, *(each.value for each in call.keywords if each.arg)]
        kinds = ast.Name | ast.Attribute | ast.Lambda
        return [x for x in given if isinstance(x, kinds)] if self._survey.takes_callbacks(call) else []

    def _gated(self, node: ast.expr, place: _Place) -> ast.expr:
        """`split(f)(x) if split else f(x)`, so that a call costs nothing more once splitting has not paid."""
        cell = self._hooks.splitter()
        gate, function = self._name(cell), self._name(types.CellType(cell.cell_contents))
        twin = copy.deepcopy(node)
        slots = {slot for x in own_nodes([twin]) if isinstance(x, ast.Call) for slot in self._slots(x)}

        class Wrap(ast.NodeTransformer):
            def visit(self, each: ast.AST) -> ast.AST:
                inner = each if isinstance(each, ast.Lambda) else self.generic_visit(each)
                if each not in slots:
                    return inner
                name = ast.copy_location(ast.Name(function, ast.Load()), each)
                return ast.copy_location(ast.Call(name, [inner], []), each)  # type: ignore[list-item]

        [made] = statements(f"0 if {gate} and not {place.caught} else 0", node)
        made.value.body, made.value.orelse = Wrap().visit(twin), node
        return made.value  # type: ignore[no-any-return]
