"""Writes statements, as lists of lines."""

import re
from collections.abc import Callable

from tools.fuzz import arrays, idioms, scalars
from tools.fuzz.scope import Array, Axis, Counter, Scope

Lines = list[str]

_MAX_LOOP_DEPTH = 3


def indented(lines: Lines) -> Lines:
    return ["    " + line for line in lines]


def _update(scope: Scope) -> str:
    bits = 0.4 * scope.is_integral
    return scope.weighted({"=": 10, "+=": 6, "-=": 2, "*=": 0.7, "^=": bits, "|=": bits, "&=": bits})


def _store(scope: Scope, _: int) -> Lines:
    if scope.chance(0.06):
        a, b = scalars.element(scope), scalars.element(scope)
        return [f"{a}, {b} = {b}, {a}"]
    return [f"{scalars.element(scope)} {_update(scope)} {scalars.scalar(scope)}"]


def _assign(scope: Scope, _: int) -> Lines:
    value = scalars.scalar(scope)
    if scope.chance(0.45):
        scope.scalars.append(scope.fresh("x"))
        return [f"{scope.scalars[-1]} = {value}"]
    name = scope.recent(scope.scalars) if scope.scalars and scope.chance(0.4) else scope.variable()
    if scope.chance(0.15):
        return [f"{name}, {scope.variable()} = {value}, {name}"]
    return [f"{name} {_update(scope)} {value}"]


def _reduce(scope: Scope, _: int) -> Lines:
    total = scope.variable() if scope.chance(0.65) else scalars.element(scope)
    value = scalars.scalar(scope, 1)
    match scope.weighted({"sum": 5, "spelled": 3, "call": 2, "test": 2, "count": 1}):
        case "sum":
            return [f"{total} += {value}"]
        case "spelled":
            forms = [
                "{s} + {x}",
                "{x} + {s}",
                "{s} - {x}",
                "{x} - {s}",
                "{s} * np.sign({x})",
                "{s} + {x} - 1",
            ]
            forms += ["{s} or {x} > 1", "{s} and {x} < 3", "({s} + {x}) % 5", "{x} if {x} > {s} else {s}"]
            return [f"{total} = {scope.pick(*forms).format(s=total, x=value)}"]
        case "call":
            pair = [total, value][:: scope.pick(1, -1)]
            return [f"{total} = {scope.pick('min', 'max', 'np.maximum', 'np.minimum')}({', '.join(pair)})"]
        case "test":
            lines = [f"if {value} {scope.pick('<', '>', '<=', '>=')} {total}:", f"    {total} = {value}"]
            if scope.counters and scope.chance(0.4):
                lines.append(f"    {scope.variable()} = {scope.counters[-1].name}")
            return lines
    return [f"if {scalars.condition(scope)}:", f"    {total} += {scope.pick('1', value)}"]


def _store_slice(scope: Scope, _: int) -> Lines:
    shape = arrays.some_shape(scope)
    target, operator = arrays.view(scope, shape), _update(scope)
    if scope.gathers and scope.chance(0.5):
        if scope.chance(0.5):
            mask = arrays.mask(scope, shape)
            value = scalars.leaf(scope) if scope.chance(0.6) else f"{arrays.array(scope, shape, 1)}[{mask}]"
            return [f"{target}[{mask}] {operator} {value}"]
        size = scope.size()
        target = scope.array(size, *(axis.size for axis in shape[1:])).name
        shape = (shape[0], *(axis._replace(window="all") for axis in shape[1:]))
        index, value = arrays.subscripts(scope, shape[0], size), arrays.operand(scope, shape, 1)
        if scope.chance(0.5):
            return [f"{target}[{index}] {operator} {value}"]
        # NumPy's `at` writes even to a read-only array, so something else refuses first.
        return [f"{target}[:0] = 0", f"np.add.at({target}, {index}, {value})"]
    if scope.chance(0.06):
        pair = f"{arrays.view(scope, shape)}, {arrays.operand(scope, shape, 1)}"
        return [f"np.{scope.pick('add', 'multiply', 'maximum')}({pair}, out={target})"]
    if not target.endswith("]") and (operator == "=" or target.endswith(".T")):
        target += scope.pick("[:]", "[...]")
    value = arrays.array(scope, shape) if scope.chance(0.8) else arrays.operand(scope, shape, 1)
    return [f"{target} {operator} {value}"]


def _store_ragged(scope: Scope, _: int) -> Lines:
    name = scope.fresh("v")
    value = scope.pick(scalars.leaf(scope), f"{name}[::-1] + 1", f"{name}.sum()")
    return [f"{name} = {arrays.ragged(scope)}", f"{name}[...] {_update(scope)} {value}"]


def helper_call(scope: Scope) -> str:
    """A call of a new function of any statements. It may write to arrays in the middle of an expression."""
    loop_depth, scope.loop_depth, scope.in_helper = scope.loop_depth, 0, True
    outside = [each.name for each in scope.arrays] + [each.name for each in scope.counters] + scope.scalars
    outer_scalars = list(scope.scalars)
    with scope.block():
        lines = [*block(scope, scope.pick(1, 1, 2)), f"return {scalars.leaf(scope)}"]
    scope.loop_depth, scope.in_helper, scope.scalars = loop_depth, False, outer_scalars
    outside += [*"nmk", *(each.name for each in scope.parameters), *scope.scalar_parameters, *scope.variables]
    used = set(re.findall(r"\w+", "\n".join(lines)))
    call = f"{scope.fresh('h')}({', '.join(name for name in dict.fromkeys(outside) if name in used)})"
    scope.helpers.append("\n".join([f"def {call}:", *indented(lines)]))
    return call


def _call(scope: Scope, _: int) -> Lines:
    return [scope.pick("", f"{scope.variable()} += ", f"{scalars.element(scope)} += ") + helper_call(scope)]


def _temporary(scope: Scope, _: int) -> Lines:
    shape = arrays.some_shape(scope)
    if scope.chance(0.25):
        shape = scope.shape(len(shape))
        sizes = "".join(f"{axis.size}, " for axis in shape)
        value = f"np.{scope.pick('zeros', 'ones')}(({sizes}), np.{scope.dtype})"
    else:
        value = arrays.array(scope, shape, scope.pick(0, 1, 2, 2))
    scope.arrays.append(Array(scope.fresh("t"), shape))
    return [f"{scope.arrays[-1].name} = {value}"]


def _rebind(scope: Scope, _: int) -> Lines:
    if scope.arrays and scope.chance(0.7):
        name, shape = scope.recent(scope.arrays)
    else:
        name, shape = scope.array(*(axis.size for axis in scope.shape(scope.pick(1, 1, 2))))
    others = [each.name for each in scope.visible() if each.shape == shape and each.name != name]
    if others and scope.chance(0.5):
        other = scope.pick(*others)
        return [f"{name}, {other} = {other}, {scope.pick(name, name, name, f'{name} + {other}')}"]
    return [f"{name} = {arrays.array(scope, shape, scope.pick(0, 1, 2))}"]


def _branch(scope: Scope, budget: int) -> Lines:
    if scope.chance(0.15):
        target = scalars.element(scope)
        first, second = (f"    {target} {_update(scope)} {scalars.scalar(scope, 1)}" for _ in range(2))
        return [f"if {scalars.condition(scope)}:", first, "else:", second]
    lines: Lines = []
    for keyword in scope.weighted({("if",): 5, ("if", "else"): 4, ("if", "elif", "else"): 1}):
        lines.append("else:" if keyword == "else" else f"{keyword} {scalars.condition(scope)}:")
        with scope.block():
            lines += indented(block(scope, max(budget // 2, 1)))
    return lines


def _jump(scope: Scope, _: int) -> Lines:
    jumps = {"break": 4 * bool(scope.loop_depth), "continue": 4 * bool(scope.loop_depth), "return": 2}
    jump = scope.weighted(jumps | {"raise ValueError('stop')": 0.3})
    if jump == "return":
        jump += f" {scalars.leaf(scope)}"
    before = _assign(scope, 1) if scope.chance(0.2) and scope.variables else []
    return [*before, f"if {scalars.condition(scope)}:", f"    {jump}"]


def _range(scope: Scope, size: str) -> tuple[str, int]:
    """The text of an iterable of subscripts, and its margin."""
    outer = [each.name for each in scope.counters if each.size == size]
    if outer and scope.chance(0.35):
        i = scope.pick(*outer)
        forms = (
            i,
            f"{i} + 1",
            f"{i}, {size}",
            f"{i} + 1, {size}",
            f"{i}, -1, -1",
            f"{i}, min({i} + 3, {size})",
        )
        return f"range({scope.pick(*forms)})", 0
    forms_with_margins = {
        ("range({n})", 0): 14,
        ("range(1, {n})", 0): 2,
        ("range(1, {n} - 1)", 1): 4,
        ("range(2, {n} - 2)", 2): 1,
        ("range({n} - 1, -1, -1)", 0): 1,
        ("range({n} - 2, 0, -1)", 1): 1,
        ("reversed(range({n}))", 0): 0.5,
        ("range(0, {n}, 2)", 0): 1,
        ("range(1, {n} - 1, 3)", 1): 0.7,
        ("range({n} - 1, 0, -2)", 0): 0.5,
        ("range({n} // 2)", 0): 0.5,
        ("range(-{n}, {n})", 0): 0.3,
        ("range(2)", 0): 0.7,
        ("range(p)", 0): 0.7,
        ("range(p, {n})", 0): 0.5,
        ("range(0, {n}, p)", 0): 0.3,
    }
    form, margin = scope.weighted(forms_with_margins)
    if "p" in form:
        scope.scalar_parameter("p")
    return form.format(n=size), margin


def _loop(scope: Scope, budget: int) -> Lines:
    size, i = scope.size(), scope.fresh("i")
    iterable, margin = _range(scope, size)
    counters, rows, items, first = [Counter(i, size, margin)], [], [], []
    match scope.weighted({"for": 14, "steps": 2, "while": 1.5, "items": 1.5, "rows": 0.7, "any": 1}):
        case "for":
            head = [f"for {i} in {iterable}:"]
        case "steps":
            count = scope.pick("2", "3", "5", "p")
            head, counters = (
                [f"for {i} in range({scope.scalar_parameter('p') if count == 'p' else count}):"],
                [],
            )
        case "while":
            extra = f" and {scalars.condition(scope, 0)}" if scope.chance(0.3) else ""
            head, first = [f"{i} = -1", f"while {i} < {size} - 1{extra}:"], [f"{i} += 1"]
            counters = [Counter(i, size)]
        case "rows":
            rows, counters = [Array(scope.fresh("row"), scope.shape(1))], []
            matrix = arrays.array(scope, (Axis(size), *rows[0].shape), 1)
            items = [scope.fresh("x")]
            head = [f"for {rows[0].name}, {items[0]} in zip({matrix}, {scope.array(size).name}):"]
        case "any":
            bounds = [scalars.integer(scope), scalars.integer(scope), scope.pick("1", "1", "-1", "2", "-3")]
            head, first = [f"for {i} in range({', '.join(bounds)}):"], [f"{i} %= {size}"]
            counters = [Counter(i, size)]
        case _:
            items, counters = [scope.fresh("x")], [Counter(i, size)]
            head = [f"for {i}, {items[0]} in enumerate({arrays.view(scope, scope.array(size).shape)}):"]
    with scope.block(*counters, loop=True):
        scope.scalars += items
        scope.arrays += rows
        lines = head + indented(first + block(scope, budget))
    if scope.chance(0.3 if any(line.endswith("break") for line in lines) else 0.01):
        with scope.block():
            lines += ["else:", *indented(block(scope, 1))]
    return lines


def _statement(scope: Scope, budget: int) -> Lines:
    inside = bool(scope.counters)
    loops = (14, 7, 2.5, 0)[min(scope.loop_depth, _MAX_LOOP_DEPTH)]
    writers: dict[Callable[[Scope, int], Lines], float] = {
        _loop: loops,
        _store: 9 if inside else 1,
        _assign: 3 if inside else 1,
        _reduce: 4 if inside else 0.5,
        _store_slice: 2 if inside else 6,
        _temporary: 1 if inside else 5,
        _store_ragged: 0.7,
        _call: 0 if scope.in_helper else 0.7,
        _rebind: 0.8 if inside else 2,
        _branch: 2.5 if budget > 1 else 0.7,
        _jump: 1 if scope.loop_depth else 0.2,
        idioms.idiom: 0 if len(scope.counters) > 1 else 0.5 if inside else 6,
    }
    if len(scope.counters) > _MAX_LOOP_DEPTH:
        del writers[_loop]
    return scope.weighted(writers)(scope, budget)


def block(scope: Scope, budget: int) -> Lines:
    """About `budget` simple statements, and the loops and branches around them."""
    lines: Lines = []
    while budget > 0:
        share = scope.random.randint(1, budget)
        written = _statement(scope, share)
        lines += written
        budget -= share if len(written) > 1 else 1
    return lines
