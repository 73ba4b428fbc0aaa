"""Evaluates expressions."""

import ast
import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from docc._errors import UnsupportedError
from docc._sources import MISSING
from docc._staging.trace import control, state, values
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import kind_of
from docc._staging.trace.values import Container
from docc.python._frames import containers, liveness, references, sequences
from docc.python._frames.frame import Frame, Function
from docc.python._frames.sequences import SKIPPED
from docc.python._frames.source import Definition, MaybeUnbound, NumberedFrom
from docc.python._interp import calls, generators, members, operators, subscripts, text

_NAMES: dict[type[ast.expr], str] = {ast.Await: "await"}
# An expression is computed in pieces of at most this depth, as Python's stack would not hold a long sum.
_MAX_DEPTH = 64


def evaluate(frame: Frame, node: ast.expr) -> Any:
    handler = _HANDLERS.get(type(node))
    frame.locate(node)
    if handler is None:
        what = _NAMES.get(type(node), type(node).__name__)
        raise UnsupportedError(f"{what} is not compiled.", "Move it out of the compiled function.")
    return handler(frame, node)


def condition(frame: Frame, node: ast.expr) -> Any:
    """The truth of an expression, without the value that `and` and `or` would carry along."""
    test = _truth(frame, node)
    frame.session.findings.outcomes[node].add(test.constant)
    return test


def _truth(frame: Frame, node: ast.expr) -> Any:
    if isinstance(node, ast.BoolOp):
        is_and = isinstance(node.op, ast.And)
        if len(node.values) > control.MAX_NESTED_BRANCHES:
            tests = (condition(frame, each) for each in node.values)
            cases = ((~test if is_and else test, lambda: not is_and) for test in tests)
            return operators.truth(_first_that_holds(frame, cases, lambda: is_and))

        def rest(first: ast.expr, *others: ast.expr) -> Any:
            test = condition(frame, first)
            if not others:
                return operators.as_bool(test)
            arms = (lambda: rest(*others), lambda: not is_and)
            return _branch(frame, test, *(arms if is_and else arms[::-1]))

        return operators.truth(rest(*node.values))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return ~condition(frame, node.operand)
    return operators.truth(evaluate(frame, node))


def _arm(frame: Frame, function: Callable[[], Any]) -> Callable[[], control.Variables]:
    """One of several expressions to choose from, any of which may assign to variables with `:=`."""

    def run() -> control.Variables:
        if not frame.liveness.has_assignment_expressions:
            return {"": function()}
        with frame.on_one_path():
            return {"": function()} | frame.variables

    return run


def _chosen(frame: Frame, merged: control.Variables) -> Any:
    value = merged.pop("")
    if merged:
        frame.variables = frame.variables | merged
    return value


def _branch(frame: Frame, test: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    return _chosen(frame, control.branch_variables(test, _arm(frame, then), _arm(frame, otherwise)))


def _first_that_holds(
    frame: Frame, cases: Iterable[tuple[Any, Callable[[], Any]]], otherwise: Callable[[], Any]
) -> Any:
    arms = ((test, _arm(frame, value)) for test, value in cases)
    return _chosen(frame, control.first_that_holds(arms, _arm(frame, otherwise)))


def items(frame: Frame, nodes: Sequence[ast.expr]) -> list[Any]:
    found: list[Any] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            found += sequences.known_items(evaluate(frame, node.value), frame.session.inputs)
        else:
            found.append(evaluate(frame, node))
    return found


def _binary(frame: Frame, node: ast.BinOp) -> Any:
    """Evaluates a tree of operators without recursion."""
    pending: list[tuple[ast.expr, bool]] = [(node, False)]  # With whether its operands are done.
    done: list[tuple[Any, int]] = []  # With the depth of its expression.
    while pending:
        each, has_operands = pending.pop()
        if not isinstance(each, ast.BinOp):
            done.append((evaluate(frame, each), 0))
        elif not has_operands:
            pending += [(each, True), (each.right, False), (each.left, False)]
        else:
            (right, right_depth), (left, left_depth) = done.pop(), done.pop()
            value, depth = _operate(frame, each, left, right), 1 + max(left_depth, right_depth)
            done.append((value, depth) if depth < _MAX_DEPTH else (values.evaluated(value), 0))
    return done[0][0]


def _operate(frame: Frame, node: ast.BinOp, left: Any, right: Any) -> Any:
    frame.locate(node)
    if isinstance(left, str | text.Deferred) and not values.is_constant((left, right)):
        return text.binary(operators.BINARY[type(node.op)][0], left, right)
    return operators.binary(type(node.op), left, right)


def _unary(frame: Frame, node: ast.UnaryOp) -> Any:
    if isinstance(node.op, ast.Not):
        return operators.as_bool(condition(frame, node))
    return operators.unary(*operators.UNARY[type(node.op)], evaluate(frame, node.operand))


def _boolean(frame: Frame, node: ast.BoolOp) -> Any:
    def case(operand: ast.expr) -> tuple[Any, Callable[[], Any]]:
        value = values.evaluated(evaluate(frame, operand))
        truth = operators.truth(value)
        return (~truth if isinstance(node.op, ast.And) else truth), lambda: value

    if len(node.values) > control.MAX_NESTED_BRANCHES:
        return _first_that_holds(frame, map(case, node.values[:-1]), lambda: evaluate(frame, node.values[-1]))

    def rest(first: ast.expr, *others: ast.expr) -> Any:
        value = evaluate(frame, first)
        if not others:
            return value
        value = values.evaluated(value)
        arms = (lambda: rest(*others), lambda: value)
        return _branch(frame, operators.truth(value), *(arms if isinstance(node.op, ast.And) else arms[::-1]))

    return rest(*node.values)


def _compare(frame: Frame, node: ast.Compare) -> Any:
    def rest(left: Any, position: int) -> Any:
        other = node.comparators[position]
        if isinstance(other, ast.Set) and isinstance(node.ops[position], ast.In | ast.NotIn):
            is_literal = all(isinstance(each, ast.Constant) for each in other.elts)
            if is_literal and all(map(kind_of, values.alternatives(left))):
                other = ast.copy_location(ast.Tuple(other.elts, ast.Load()), other)
        right = evaluate(frame, other)
        frame.locate(node)
        if position + 1 == len(node.ops):
            return operators.compare(type(node.ops[position]), left, right)
        right = values.evaluated(right)
        result = values.evaluated(operators.compare(type(node.ops[position]), left, right))
        return _branch(frame, operators.truth(result), lambda: rest(right, position + 1), lambda: result)

    return rest(evaluate(frame, node.left), 0)


def _conditional(frame: Frame, node: ast.IfExp) -> Any:
    chain = [node]
    while isinstance(chain[-1].orelse, ast.IfExp):
        chain.append(chain[-1].orelse)
    if len(chain) > control.MAX_NESTED_BRANCHES:
        cases = ((condition(frame, x.test), functools.partial(evaluate, frame, x.body)) for x in chain)
        return _first_that_holds(frame, cases, lambda: evaluate(frame, chain[-1].orelse))
    test = condition(frame, node.test)
    return _branch(frame, test, lambda: evaluate(frame, node.body), lambda: evaluate(frame, node.orelse))


def call(frame: Frame, node: ast.Call, *, is_used: bool = True) -> Any:
    function, args = evaluate(frame, node.func), items(frame, node.args)
    parameters = (*frame.function.node.args.posonlyargs, *frame.function.node.args.args)
    if function is super and not args and parameters:
        args = [frame.function.outer("__class__"), frame.lookup(parameters[0].arg)]
    keywords: dict[str, Any] = {}
    for keyword in node.keywords:
        value = evaluate(frame, keyword.value)
        given = {keyword.arg: value} if keyword.arg else _mapping(frame, value)
        if repeated := keywords.keys() & given.keys():
            state.fail(TypeError, f"got multiple values for keyword argument '{repeated.pop()}'")
        keywords |= given
    frame.locate(node)
    before = state.active().statements
    result = calls.call(frame.session, function if is_used else calls.Discarded(function), args, keywords)
    frame.session.findings.call_sizes[node.func].append(state.active().statements - before)
    return result


def _mapping(frame: Frame, value: Any) -> dict[Any, Any]:
    if type(value) is Input and type(value.example) is dict:
        return frame.session.inputs.mapping(value)
    if hasattr(type(value), "as_keywords"):
        return value.as_keywords()  # type: ignore[no-any-return]
    if not isinstance(value, Container) or not isinstance(value.content, dict):
        raise UnsupportedError(f"** is not compiled for {values.describe(value)}.", "Write the keywords out.")
    return value.content


def _list(frame: Frame, node: ast.List) -> Any:
    first = next((k for k, each in enumerate(node.elts) if isinstance(each, ast.Starred)), len(node.elts))
    made = containers.new_list(node, lambda: values.evaluated(tuple(items(frame, node.elts[:first]))))
    for each in node.elts[first:]:
        more = evaluate(frame, each.value) if isinstance(each, ast.Starred) else (evaluate(frame, each),)
        calls.call(frame.session, members.attribute(made, "extend", frame.session.inputs), [more], {})
    return made


def _dict(frame: Frame, node: ast.Dict) -> Any:
    entries = list(zip(node.keys, node.values, strict=True))
    first = next((k for k, key in enumerate(node.keys) if key is None), len(entries))

    def pairs(given: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(values.evaluated(tuple(items(frame, each))) for each in given)

    made = containers.new_dict(node, lambda: pairs(entries[:first]))

    def update(more: Any) -> None:
        calls.call(frame.session, members.attribute(made, "update", frame.session.inputs), [more], {})

    def merge(more: Any) -> None:
        references.prefer_heap_if_long(more)
        is_run_time = getattr(more, "kind", None) is dict
        update(more if is_run_time else tuple(_mapping(frame, more).items()))

    for key, value in entries[first:]:
        if key is None:
            control.each_type(merge, evaluate(frame, value))
        else:
            update(pairs([(key, value)]))
    return made


def _set(frame: Frame, node: ast.Set) -> Any:
    parts = values.evaluated(tuple(items(frame, node.elts)))
    frame.locate(node)
    # CPython copies three or more constants from a frozenset, whose order may be another.
    is_copied = len(parts) > 2 and values.is_foldable(parts)
    return calls.call(frame.session, set, [state.evaluate_now(frozenset, parts) if is_copied else parts], {})


def attribute_name(frame: Frame, node: ast.Attribute) -> str:
    """With a private name mangled, as it is in a method."""
    name, scopes = node.attr, frame.function.qualified_name.split(".")
    if not name.startswith("__") or name.endswith("__"):
        return name
    owners = [x for x, inner in itertools.pairwise(scopes) if x.isidentifier() and inner != "<locals>"]
    return f"_{owners[-1].lstrip('_')}{name}" if owners else name


def _attribute(frame: Frame, node: ast.Attribute) -> Any:
    return members.attribute(evaluate(frame, node.value), attribute_name(frame, node), frame.session.inputs)


def _subscript(frame: Frame, node: ast.Subscript) -> Any:
    value, key = evaluate(frame, node.value), evaluate(frame, node.slice)
    frame.locate(node)
    return subscripts.get_item(value, key, frame.session.inputs)


def _slice(frame: Frame, node: ast.Slice) -> slice:
    return slice(
        *(None if part is None else evaluate(frame, part) for part in (node.lower, node.upper, node.step))
    )


def _assignment(frame: Frame, node: ast.NamedExpr) -> Any:
    if len(frame.shadows.maps) > 1:
        raise UnsupportedError(
            "`:=` in a comprehension is not compiled.", "Write the comprehension as a loop."
        )
    frame.bind(node.target.id, evaluate(frame, node.value))
    return frame.lookup(node.target.id)


def inner_function(frame: Frame, node: Definition) -> Function:
    positional = [values.evaluated(evaluate(frame, each)) for each in node.args.defaults]
    by_name = {
        parameter.arg: values.evaluated(evaluate(frame, each))
        for parameter, each in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
        if each is not None
    }
    shadows = frame.shadows

    def default(name: str, from_end: int | None) -> Any:
        if from_end is None:
            return by_name.get(name, MISSING)
        return positional[-from_end] if from_end <= len(positional) else MISSING

    def outer(name: str) -> Any:
        if name in shadows:
            raise UnsupportedError(
                f"A function in a comprehension uses its variable '{name}'.",
                f"Bind it as a default: lambda {name}={name}: ...",
            )
        if name in liveness.of(node).globals and name in frame.liveness.locals:
            raise UnsupportedError(f"'{name}' is both a global and a variable around it.", "Rename one.")
        return frame.lookup(name, shadowed=False)

    made = Function(node, frame.function.filename, frame.function.qualified_name, outer, default)
    made.assign_outer = frame.assign_from_inside
    return made


def unpack(frame: Frame, target: ast.expr, value: Any, assign: Callable[[ast.expr, Any], None]) -> None:
    """Takes `value` apart as `target` says, and assigns the parts."""
    if not isinstance(target, ast.Tuple | ast.List):
        assign(target, value)
        return
    star = next((k for k, each in enumerate(target.elts) if isinstance(each, ast.Starred)), None)
    count = len(target.elts)

    def parts_of(one: Any) -> tuple[Any, ...]:
        parts = sequences.known_items(one, frame.session.inputs, count if star is None else None)
        if len(parts) != count if star is None else len(parts) < count - 1:
            state.fail(ValueError, f"cannot unpack {len(parts)} values into {count}")
        if star is not None:
            end = len(parts) - (count - star - 1)
            parts[star:end] = [containers.new_list(target, lambda: tuple(parts[star:end]))]
        return tuple(parts)

    parts = (
        control.switch(value.tag, value.alternatives, parts_of)
        if isinstance(value, values.Union)
        else parts_of(value)
    )
    for each, part in zip(target.elts, parts, strict=True):
        unpack(frame, each.value if isinstance(each, ast.Starred) else each, part, assign)


def _generate(
    frame: Frame, loops: Sequence[ast.comprehension], element: Callable[[], Any], scope: Any = None
) -> sequences.Iterator:
    """The items of a comprehension. Each is evaluated when it is asked for.

    All iterations share one scope, so an inner generator sees the variables as they are when it runs.
    """
    first, scope = loops[0], frame.shadows.new_child() if scope is None else scope

    if liveness.assigned([first.target]) & liveness.assigned(each.target for each in loops[2:]) - {"_"}:
        raise UnsupportedError("Two `for` clauses set the same variable.", "Give each a name of its own.")

    def within(body: Callable[[], Any]) -> Any:
        before, frame.shadows = frame.shadows, scope
        try:
            return body()
        finally:
            frame.shadows = before

    def assign(target: ast.expr, value: Any) -> None:
        assert isinstance(target, ast.Name)
        scope[target.id] = values.evaluated(value, target.id)

    def inner() -> sequences.Nested:
        return sequences.Nested(_generate(frame, loops[1:], element, scope))

    def resume(bound: dict[str, Any]) -> Any:
        scope.update(bound)  # An earlier trace of the inner clauses may have rebound them.
        return within(inner)

    def step(item: Any) -> Any:
        unpack(frame, first.target, item, assign)
        test = condition(frame, ast.BoolOp(ast.And(), first.ifs)) if first.ifs else state.TRUE
        if len(loops) == 1:
            return control.branch(test, element, lambda: SKIPPED)
        if test.constant is not None:
            return inner() if test.constant else SKIPPED
        return sequences.nested_if(test, functools.partial(resume, dict(scope.maps[0])))

    iterable = evaluate(frame, first.iter)
    source = sequences.iterate(iterable, frame.session.inputs)
    found = sequences.transform(
        source, lambda item: within(lambda: step(item)), skips=bool(first.ifs), nests=len(loops) > 1
    )
    return sequences.Iterator(found, iterable)


def _generator(frame: Frame, node: ast.GeneratorExp | ast.ListComp | ast.SetComp) -> sequences.Iterator:
    if not isinstance(node, ast.GeneratorExp):
        return _generate(frame, node.generators, lambda: evaluate(frame, node.elt))
    later = [*(test for each in node.generators for test in each.ifs), *(x.iter for x in node.generators[1:])]
    if "next" in liveness.read(later):
        raise UnsupportedError(
            "`next` is not compiled in this part of a generator expression.", "Use a loop."
        )
    return _generate(
        frame, node.generators, frame.session.computing_item()(lambda: evaluate(frame, node.elt))
    )


def _list_comprehension(frame: Frame, node: ast.ListComp) -> Any:
    return containers.new_list(node, lambda: _generator(frame, node))


def _dict_comprehension(frame: Frame, node: ast.DictComp) -> Any:
    def pair() -> tuple[Any, ...]:
        return tuple(items(frame, [node.key, node.value]))

    return containers.new_dict(node, lambda: _generate(frame, node.generators, pair))


def _formatted(frame: Frame, node: ast.FormattedValue) -> Any:
    value = evaluate(frame, node.value)
    spec = "" if node.format_spec is None else evaluate(frame, node.format_spec)
    convert = {ord("r"): repr, ord("s"): str, ord("a"): ascii}.get(node.conversion)
    return text.with_spec(value, spec, convert)


_HANDLERS: dict[type[ast.expr], Callable[[Frame, Any], Any]] = {
    ast.Constant: lambda _, node: node.value,
    ast.Name: lambda frame, node: frame.lookup(node.id),
    MaybeUnbound: lambda frame, node: frame.peek(node.id),
    NumberedFrom: lambda frame, node: sequences.numbered_from(frame.session.inputs, *items(frame, node.elts)),
    ast.Tuple: lambda frame, node: tuple(items(frame, node.elts)),
    ast.List: _list,
    ast.Dict: _dict,
    ast.Set: _set,
    ast.SetComp: lambda frame, node: calls.call(frame.session, set, [_generator(frame, node)], {}),
    ast.Yield: lambda frame, node: generators.yield_(frame, node),  # noqa: PLW0108
    ast.YieldFrom: lambda *_: generators.refuse_value(),
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.BoolOp: _boolean,
    ast.Compare: _compare,
    ast.IfExp: _conditional,
    ast.Call: call,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.NamedExpr: _assignment,
    ast.Lambda: inner_function,
    ast.GeneratorExp: _generator,
    ast.ListComp: _list_comprehension,
    ast.DictComp: _dict_comprehension,
    ast.FormattedValue: _formatted,
    ast.JoinedStr: lambda frame, node: text.formatted(text.joined, *items(frame, node.values)),
}
