"""Writes array expressions of a given shape."""

from tools.fuzz import scalars
from tools.fuzz.scope import Axis, Scope, Shape


def some_shape(scope: Scope, rank: int | None = None) -> Shape:
    if rank is None and scope.arrays and scope.chance(0.4):
        return scope.recent(scope.arrays).shape
    return tuple(some_axis(scope) for _ in range(rank or scope.weighted({1: 6, 2: 4, 3: 0.4})))


def some_axis(scope: Scope) -> Axis:
    if scope.counters and scope.chance(0.2):
        counter = scope.recent(scope.counters)
        return Axis(counter.size, f"before:{counter.name}")
    return Axis(scope.size(), scope.weighted({"all": 10, "less1": 2, "less2": 2, "half": 0.7}))


def _slice(scope: Scope, axis: Axis) -> str:
    n = axis.size
    match "less1" if scope.faulty() else axis.window:
        case "all":
            return scope.weighted({":": 8, "::-1": 1, f":{n}": 0.5})
        case "less1":
            return scope.pick("1:", ":-1", "1:", ":-1", f"1:{n}", ":0:-1", "-2::-1")
        case "less2":
            return scope.pick("1:-1", "2:", ":-2", "1:-1", "2:", ":-2", "-2:0:-1")
        case "half":
            return scope.pick("::2", "::-2", f":({n} + 1) // 2", f"{n} // 2:")
    i = axis.window.removeprefix("before:")
    return scope.pick(f":{i}", f":{i}", f"{n} - {i}:", f"1:{i} + 1", f"{i}:0:-1")


def ragged(scope: Scope) -> str:
    """A view whose bounds are anything at all, and whose length is not known here."""
    rank = scope.pick(1, 1, 2)
    parts = []
    for _ in range(rank):
        start, stop = (
            scope.pick("", scalars.integer(scope), scalars.integer(scope), "-2", "3") for _ in range(2)
        )
        step = scope.pick("", "", "", ":2", ":-1", ":-2", ":3", ":p")
        if step == ":p":
            scope.scalar_parameter("p")
        parts.append(f"{start}:{stop}{step}")
    text = f"{scope.array(*(scope.size() for _ in range(rank))).name}[{', '.join(parts)}]"
    return text + scope.pick("", "", "", "", ".T", ".ravel()", ".reshape(-1)[::2]", "[::-1][1:]")


def view(scope: Scope, shape: Shape) -> str:
    """Memory of this shape, to read or to write."""
    exact = [each for each in scope.arrays if each.shape == shape]
    if exact and scope.chance(0.5):
        return scope.recent(exact).name + scope.pick("", "", "", "", "", "[::-1]")
    transposed = len(shape) > 1 and scope.chance(0.15)
    parts = [(axis.size, _slice(scope, axis)) for axis in shape[:: -1 if transposed else 1]]
    if len(shape) < 3 and scope.chance((0.6 if scope.counters else 0.15) / len(shape) ** 2):
        size = scope.recent(scope.counters).size if scope.counters else scope.size()
        parts.insert(scope.pick(0, 0, len(parts)), (size, scalars.subscript(scope, size)))
    name = scope.array(*(size for size, _ in parts)).name
    texts = [text for _, text in parts]
    while texts and texts[-1] == ":" and scope.chance(0.9):
        texts.pop()
    return name + (f"[{', '.join(texts)}]" if texts else "") + (".T" if transposed else "")


def operand(scope: Scope, shape: Shape, depth: int) -> str:
    """Something that broadcasts to this shape."""
    if scope.chance(0.25):
        return scalars.constant(scope) if scope.chance(0.6) else scalars.leaf(scope)
    if len(shape) > 1 and scope.chance(0.3):
        if scope.chance(0.5):
            return array(scope, shape[1:], depth)
        return f"{array(scope, shape[:-1], depth)}[..., None]"
    return array(scope, shape, depth)


def mask(scope: Scope, shape: Shape) -> str:
    text = f"({view(scope, shape)} {scalars.comparison(scope)} {operand(scope, shape, 0)})"
    return f"({text} {scope.pick('&', '|')} ~{mask(scope, shape)})" if scope.chance(0.15) else text


def _reduction(scope: Scope) -> str:
    return scope.weighted(
        {"sum": 8, "max": 2, "min": 2, "prod": 0.4, "any": 0.5, "argmax": 0.7, "argmin": 0.5}
    )


def reduced(scope: Scope, depth: int) -> str:
    """A scalar that is computed from arrays."""
    if scope.chance(0.2):
        return scope.pick("{}.sum()", "{}.size", "np.cumsum({}).sum()").format(ragged(scope))
    if scope.chance(0.25):
        shape = some_shape(scope, 1)
        return scope.pick("({} @ {})", "np.dot({}, {})").format(
            array(scope, shape, depth), view(scope, shape)
        )
    shape = some_shape(scope)
    if scope.gathers and scope.chance(0.4):
        form = scope.pick("{}[{}].sum()", "len({}[{}])", "{}[{}][::2].sum()")
        return form.format(array(scope, shape, depth), mask(scope, shape))
    if scope.chance(0.15):
        return f"{mask(scope, shape)}.{scope.pick('sum', 'any', 'all')}()"
    return f"np.{_reduction(scope)}({array(scope, shape, depth)})"


def _product(scope: Scope, shape: Shape, depth: int) -> str:
    inner = some_axis(scope)
    if len(shape) == 2 and scope.chance(0.2):
        return f"np.outer({array(scope, shape[:1], depth)}, {view(scope, shape[1:])})"
    if len(shape) == 1 and scope.chance(0.6):
        return f"({view(scope, (*shape, inner))} @ {array(scope, (inner,), depth)})"
    left, right = array(scope, (*shape[:-1], inner), depth), view(scope, (inner, shape[-1]))
    return scope.pick(
        "({} @ {})", "({} @ {})", "np.dot({}, {})", "np.einsum('...i,ij->...j', {}, {})"
    ).format(left, right)


def _gathered(scope: Scope, shape: Shape, depth: int) -> str:
    axis, size = scope.random.randrange(len(shape)), scope.size()
    source = array(scope, (*shape[:axis], Axis(size), *shape[axis + 1 :]), depth)
    return f"{source}[{':, ' * axis}{subscripts(scope, shape[axis], size)}]"


def _rearranged(scope: Scope, shape: Shape, depth: int) -> str:
    """Copies, views and whole-array functions that keep the shape."""
    forms = ["{}.copy()", "{}[::-1]", "{}.astype(np.float64)", "{}.astype(np.int32)", "np.asarray({})"]
    forms += ["np.ascontiguousarray({})", "np.asfortranarray({})", "{}.T.copy().T", "np.flip({}, -1)"]
    forms += ["np.roll({}, 1, 0)", "np.sort({})", "np.zeros_like({})", "{}[None][0]", "{}.real"]
    forms += ["{0}.reshape(-1).reshape({0}.shape)", "np.concatenate(({0}[2:], {0}[:2]))"]
    forms += ["({0} - {0}.sum(axis=0, keepdims=True))", "({0} - {0}.max(axis=-1, keepdims=True))"]
    forms += ["np.diff({}, prepend=0)", "np.maximum.accumulate({})", "np.repeat({}, 2, 0)[::2]"]
    forms += ["np.triu({})"] * (len(shape) == 2)
    return scope.pick(*forms).format(array(scope, shape, depth))


def subscripts(scope: Scope, axis: Axis, bound: str) -> str:
    name, part = scope.subscripts(axis.size, bound), _slice(scope, axis)
    return name if part == ":" else f"{name}[{part}]"


def array(scope: Scope, shape: Shape, depth: int = 2) -> str:
    if depth <= 0 or scope.chance(0.15):
        return view(scope, shape)
    depth -= 1
    kinds = {"binary": 12, "unary": 2, "extreme": 1, "where": 1.5, "divide": 1, "running": 0.7, "copy": 3}
    kinds["either"] = 1
    match scope.weighted(kinds | {"reduce": 2 * (len(shape) < 3), "product": 2, "gather": 3 * scope.gathers}):
        case "binary":
            pair = [array(scope, shape, depth), operand(scope, shape, depth)][:: scope.pick(1, 1, -1)]
            return f"({pair[0]} {scope.pick('+', '+', '-', '*', '*')} {pair[1]})"
        case "unary":
            forms = ("(-{})", "np.abs({})", "({} ** 2)", "np.sign({})", "np.floor({})", "np.clip({}, 0, 2)")
            return scope.pick(*forms).format(array(scope, shape, depth))
        case "extreme":
            name = scope.pick("minimum", "maximum")
            return f"np.{name}({array(scope, shape, depth)}, {operand(scope, shape, depth)})"
        case "where":
            return (
                f"np.where({mask(scope, shape)}, {operand(scope, shape, depth)}, {operand(scope, shape, 0)})"
            )
        case "divide":
            divisor = scalars.divisor(scope) if scope.chance(0.8) else view(scope, shape)
            return f"({array(scope, shape, depth)} {scope.pick('//', '%')} {divisor})"
        case "running":
            return f"np.cumsum({array(scope, shape, depth)}, axis={scope.random.randrange(len(shape))})"
        case "copy":
            return _rearranged(scope, shape, depth)
        case "either":
            return (
                f"({array(scope, shape, depth)} if {scalars.condition(scope, 0)} else {view(scope, shape)})"
            )
        case "reduce":
            axis = scope.random.randint(0, len(shape))
            wider = (*shape[:axis], some_axis(scope), *shape[axis:])
            return f"{array(scope, wider, depth)}.{_reduction(scope)}(axis={axis})"
        case "product":
            return _product(scope, shape, depth)
    return _gathered(scope, shape, depth)
