"""Writes subscripts, scalar expressions and conditions."""

from tools.fuzz import arrays, statements
from tools.fuzz.scope import Axis, Scope


def constant(scope: Scope) -> str:
    if scope.weighted({"small": 50, "extreme": 1 + 2 * scope.is_integral}) == "extreme":
        return scope.pick(
            "127", "255", "-128", "1000", "2147483647", "4294967296", "4611686018427387904", "True"
        )
    if scope.is_integral and scope.chance(0.95):
        return scope.pick("1", "2", "3", "0", "1", "2", "5" if scope.dtype[0] == "u" else "-1")
    return scope.pick("1", "2", "0", "-1", "0.5", "2.0", "1.0", "-1.5", "3.0", "0.0")


def subscript(scope: Scope, size: str) -> str:
    """Nearly always within an axis of this size, if that is not empty."""
    counters = [each for each in scope.counters if each.size == size]
    if scope.faulty():
        base = scope.recent(scope.counters).name if scope.counters else size
        return scope.pick(f"{base} + 1", f"{base} - 3", f"2 * {base}", base, scope.scalar_parameter("p"))
    if scope.weighted({"counted": 40, "computed": 1}) == "computed":
        form = scope.pick(
            "int({x}) % {n}", "min(int(abs({x})), {n} - 1)", "np.int8({x}) % {n}", "-int({x} > 0)"
        )
        return form.format(x=scope.variable() if scope.chance(0.5) else leaf(scope), n=size)
    if not counters or scope.chance(0.05):
        if scope.counters and scope.chance(0.3):
            return f"{scope.recent(scope.counters).name} % {size}"
        return scope.pick("0", "0", "-1", f"{size} - 1", f"{size} // 2")
    i, _, margin = scope.recent(counters)
    if margin and scope.chance(0.5):
        return f"{i} {scope.pick('+', '-')} {scope.random.randint(1, margin)}"
    if scope.chance(0.75):
        return i
    if scope.chance(0.2):
        return f"{scope.subscripts(size, size)}[{i}]"
    other = scope.pick(*counters).name
    return scope.pick(
        f"{i} - 1",
        f"{i} - 1",
        f"{size} - 1 - {i}",
        f"-{i}",
        f"-1 - {i}",
        f"{i} // 2",
        f"({i} + 1) % {size}",
        f"({i} * 2) % {size}",
        f"{i} - {other}",
        f"({i} + {other}) // 2",
        f"min({i} + 1, {size} - 1)",
        f"max({i} - 2, 0)",
        f"{i} & ~1",
    )


def element(scope: Scope) -> str:
    """An element of an array, to read or to write."""
    whole = [each for each in scope.arrays if all(axis.window == "all" for axis in each.shape)]
    if whole and scope.chance(0.3):
        array = scope.recent(whole)
    else:
        sizes = [each.size for each in scope.counters[-3:]] or [scope.size()]
        sizes = sizes[-scope.weighted({1: 5, 2: 5, 3: 0.7}) :] if scope.chance(0.8) else sizes[:1]
        if len(sizes) == 1 and scope.chance(0.12):
            sizes.append(scope.size())
        if scope.chance(0.2):
            sizes.reverse()
        array = scope.array(*sizes)
    parts = [subscript(scope, axis.size) for axis in array.shape]
    inner = scope.counters[-len(parts) :]
    if [Axis(each.size) for each in inner] == list(array.shape) and scope.chance(0.6):
        parts = [each.name if not each.margin or scope.chance(0.6) else f"{each.name} - 1" for each in inner]
    return f"{array.name}[{('][' if scope.chance(0.05) else ', ').join(parts)}]"


def leaf(scope: Scope) -> str:
    match scope.weighted(
        {"element": 10, "constant": 2, "variable": 1.5, "local": 3, "counter": 1, "given": 1}
    ):
        case "constant":
            return constant(scope)
        case "variable":
            return scope.variable()
        case "local" if scope.scalars:
            return scope.recent(scope.scalars)
        case "counter" if scope.chance(0.4):
            return f"({integer(scope)})"
        case "counter":
            return scope.recent(scope.counters).name if scope.counters else scope.size()
        case "given":
            return scope.scalar_parameter(scope.pick("alpha", "alpha", "p"))
    return element(scope)


def integer(scope: Scope) -> str:
    """A Python int of the kind that subscripts are made of, for the prover to reason about."""
    names = [*(each.name for each in scope.counters * 2), scope.size()]
    a, b = scope.pick(*names), scope.pick(*names, "1", "2", "3", "-2")
    if scope.chance(0.25):
        a = scope.scalar_parameter("p") if scope.chance(0.5) else f"({integer(scope)})"
    forms = [
        "{a}",
        "-{a}",
        "{a} + {b}",
        "{a} - {b}",
        "{a} * {b}",
        "{a} // {c}",
        "{a} % {c}",
        "({a} - {b}) // {c}",
    ]
    forms += [
        "({a} - {b}) % {c}",
        "min({a}, {b})",
        "max({a}, {b})",
        "abs({a} - {b})",
        "{a} >> 1",
        "{a} ^ {b}",
    ]
    forms += ["{a} & {c}", "{a} | {c}", "{c} * {a} - {b}", "{c} - {a}"]
    return scope.pick(*forms).format(a=a, b=b, c=scope.pick(2, 2, 3, 4, -2, -3))


def divisor(scope: Scope) -> str:
    return leaf(scope) if scope.faulty() or scope.chance(0.05) else scope.pick("2", "3", "4", "-3", "7")


def scalar(scope: Scope, depth: int = 2) -> str:
    if depth <= 0 or scope.chance(0.2):
        return leaf(scope)
    a = scalar(scope, depth - 1)
    kinds = {"sum": 10, "product": 5, "divide": 2, "unary": 1.5, "extreme": 1.5, "choice": 1.5, "cast": 1}
    match scope.weighted(kinds | {"bits": 2 * scope.is_integral, "reduce": 1, "truth": 0.5, "helper": 0.7}):
        case "sum":
            return f"({a} {scope.pick('+', '+', '-')} {scalar(scope, depth - 1)})"
        case "product":
            return f"({a} * {leaf(scope)})"
        case "divide":
            if not scope.is_integral and scope.chance(0.4):
                return f"({a} / {leaf(scope) if scope.faulty() else 2})"
            return f"({a} {scope.pick('//', '%')} {divisor(scope)})"
        case "unary":
            forms = (
                "(-{})",
                "abs({})",
                "({}) ** 2",
                "np.abs({})",
                "np.sign({})",
                "np.floor({})",
                "round({})",
            )
            return scope.pick(*forms).format(a)
        case "extreme":
            return f"{scope.pick('min', 'max', 'np.minimum', 'np.maximum')}({a}, {scalar(scope, depth - 1)})"
        case "choice":
            return f"({a} if {condition(scope, depth - 1)} else {scalar(scope, depth - 1)})"
        case "cast":
            return (
                f"{scope.pick('int', 'float', 'bool', 'np.float32', 'np.int32', 'np.int8', 'np.uint8')}({a})"
            )
        case "bits":
            if scope.chance(0.4):
                return f"({a} {scope.pick('<<', '>>')} {f'({leaf(scope)} % 70)' if scope.chance(0.2) else 2})"
            return f"({a} {scope.pick('&', '|', '^')} {leaf(scope)})"
        case "reduce":
            return f"({a} + {arrays.reduced(scope, depth - 1)})"
        case "truth":
            return f"({a} {scope.pick('+', '*', 'and', 'or')} ({condition(scope, 0)}))"
    if scope.chance(0.5) and not scope.in_helper:
        return f"({a} {scope.pick('+', '-')} {statements.helper_call(scope)})"
    return f"{_helper(scope)}({a}, {leaf(scope)})"


def _helper(scope: Scope) -> str:
    name = scope.fresh("g")
    body = scope.pick(
        "if x > y:\n        return x - y\n    return y",
        "if x == 0:\n        return 0\n    elif y < 0:\n        return 1.0\n    return x + y",
        "for _ in range(3):\n        x = x + y\n        if x > 2:\n            break\n    return x",
        "for r in range(4):\n        if r > x:\n            return r\n    return y",
        "x, y = y, x + y\n    return x - 2 * y",
    )
    scope.helpers.append(f"def {name}(x, y):\n    {body}")
    return name


def comparison(scope: Scope) -> str:
    return scope.pick("<", ">", "<=", ">=", "==", "!=", ">", "<") if scope.dtype[0] != "c" else "!="


def condition(scope: Scope, depth: int = 1) -> str:
    match scope.weighted(
        {"values": 6, "counters": 3, "integers": 1.5, "flag": 1, "logic": 2 * (depth > 0), "other": 1}
    ):
        case "counters" if scope.counters:
            i, size, _ = scope.recent(scope.counters)
            other = scope.pick("0", "1", "2", f"{size} - 1", f"{size} // 2", scope.pick(*scope.counters).name)
            other = scope.scalar_parameter("p") if scope.chance(0.15) else other
            return f"{scope.pick(i, i, i, f'{i} % 2', f'{i} % 3', f'2 * {i}')} {comparison(scope)} {other}"
        case "integers":
            return f"{integer(scope)} {comparison(scope)} {integer(scope)}"
        case "flag":
            return scope.scalar_parameter("flag") if scope.chance(0.6) else f"{scope.size()} > 4"
        case "logic":
            both = f"{condition(scope, depth - 1)} {scope.pick('and', 'or')} {condition(scope, depth - 1)}"
            return f"{scope.pick('', '', 'not ')}({both})"
        case "other":
            return scope.pick("-1 < {} <= 2", "{}", "np.isnan({})", "not {}").format(leaf(scope))
    other = constant(scope) if scope.chance(0.5) else leaf(scope)
    return f"{scalar(scope, depth)} {comparison(scope)} {other}"
