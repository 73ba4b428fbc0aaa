"""Writes sums and products over values for which a wrong regrouping shows.

A reduction runs over the index `l`, for each `i` and `j` if it has those. Each index is either the counter
of a loop or an axis of a whole-array operation, which gives every spelling from three loops to one line.
"""

from tools.fuzz.case import Numbers
from tools.fuzz.scope import Scope
from tools.fuzz.statements import indented

# A and B have large elements, C and D the same ones, and E and F none. So each term is small.
_CANCELLING = (
    "A * B - C * D",
    "A * B - C * D",
    "A * B - C * D + E * F",
    "2 * A * B - C * D * 2",
    "(A - C) * B",
    "(A - C) * (B - D)",
    "A - C",
)
# By dtype, the exponents of factors whose product absorbs a small term. Four of the last one's overflow.
_LARGE_EXPONENTS = {"float64": (27, 30, 200, 511), "float32": (13, 20, 63)}
# By dtype, nearly half of the exponents' range.
_HALF_RANGE = {"float64": 500, "float32": 60}


class _Reduction:
    def __init__(self, scope: Scope, *, all_loops: bool = False) -> None:
        scope.dtype, scope.mixes_dtypes = scope.pick("float64", "float64", "float32"), False
        scope.sizes = ("n", "m", "k")
        self._scope = scope
        self._sizes = {"i": "n", "j": scope.pick("n", "m"), "l": "k"}
        self._free = scope.pick("", "", "i", "ij", "ij")
        indices, share = self._free + "l", 1 if all_loops else scope.pick(0, 0.5, 1, 1)
        self._loops = [index for index in indices if scope.chance(share)]
        if scope.chance(0.3):
            scope.random.shuffle(self._loops)

    def operand(self, free: str) -> tuple[str, str]:
        """A new argument over `l`, and over `free` if the reduction has that index.

        Returns its element in a term, and the whole of it with `l` as the last axis.
        """
        own = [index for index in free if index in self._free] + ["l"]
        transposed = len(own) == 2 and self._scope.chance(0.3)
        name = self._scope.new_parameter([self._sizes[x] for x in (own[::-1] if transposed else own)]).name
        whole = name + ".T" * transposed
        subscripts = [
            (index if index in self._loops else ":") if index in own else "None"
            for index in self._free + "l"
            if index in own or index not in self._loops
        ]
        return f"{whole}[{', '.join(subscripts)}]", whole

    def _header(self, index: str) -> str:
        around = self._loops[: self._loops.index(index)]
        is_triangle = index == "j" and "i" in around and self._sizes["j"] == "n" and self._scope.chance(0.4)
        return f"for {index} in range({'i + 1' if is_triangle else self._sizes[index]}):"

    def write(self, operator: str, term: str) -> list[str]:
        scope = self._scope
        identity, name, ufunc = {"+": ("0.0", "sum", "add"), "*": ("1.0", "prod", "multiply")}[operator]
        if self._free:
            subscripts = ", ".join(index if index in self._loops else ":" for index in self._free)
            target = f"{scope.new_parameter([self._sizes[x] for x in self._free]).name}[{subscripts}]"
        else:
            scope.variables.append(target := scope.fresh("s"))
            scope.prologue.append(f"{target} = {identity}")
        if "l" not in self._loops:
            term = scope.pick(
                f"({term}).{name}(-1)",
                f"np.{name}({term}, axis=-1)",
                f"np.{ufunc}.reduce({term}, -1)",
                f"np.cum{name}({term}, -1)[..., -1]",
            )
        loops = list(self._loops)
        lines = [
            scope.pick(*[f"{target} {operator}= {term}"] * 4, f"{target} = {target} {operator} ({term})")
        ]
        if self._free and loops[len(self._free) :] == ["l"] and scope.chance(0.4):
            inner = [self._header(loops.pop()), f"    total {operator}= {term}"]
            lines = [f"total = np.{scope.dtype}({identity})", *inner, f"{target} = total"]
        for index in reversed(loops):
            lines = [self._header(index), *indented(lines)]
        return lines


def _term(reduction: _Reduction, form: str) -> tuple[str, dict[str, str]]:
    """The form with an operand for each of its letters, and the whole array of each."""
    operands = {x: reduction.operand("i" if x in "ACE" else "j") for x in "ABCDEF" if x in form}
    term = "".join(operands[x][0] if x in operands else x for x in form)
    return term, {letter: whole for letter, (_, whole) in operands.items()}


def write_cancelling_sum(scope: Scope) -> list[str]:
    """The terms are small differences of large numbers, so a term that is split loses the others."""
    reduction, scope.numbers = _Reduction(scope), Numbers.WIDE
    term, arrays = _term(reduction, scope.pick(*_CANCELLING))
    scope.preparations.append(f"large = (r.random(k) < {scope.pick(0.02, 0.3)}) | (np.arange(k) == 1)")
    value = f"2.0**{scope.pick(*_LARGE_EXPONENTS[scope.dtype])}"
    scope.preparations += [f"{whole}[..., large] = {value}" for x, whole in arrays.items() if x in "ABCD"]
    return reduction.write("+", term)


def write_wide_product(scope: Scope) -> list[str]:
    """The product in order stays in range, while that of every second or eighth factor does not."""
    reduction, scope.numbers = _Reduction(scope), Numbers.WIDE
    term, arrays = _term(reduction, scope.pick("A", "A", "A", "-A", "A * B", "A / B"))
    half = _HALF_RANGE[scope.dtype]
    size = scope.pick(half // 8, half)
    factors = scope.pick(
        f"2.0 ** np.resize([{size}, -{size}], k)",
        f"2.0 ** np.diff(r.integers(-{half}, {half}, k + 1))",
        f"np.where(np.arange(k) == {scope.pick(0, 1)}, 0, 2.0**{size})",
    )
    scope.preparations.append(f"{arrays['A']}[...] = {factors}")
    if "B" in arrays:
        scope.preparations.append(f"{arrays['B']}[...] = r.choice([-1, 1], k)")
    return reduction.write("*", term)


def write_loops_in_order(scope: Scope) -> list[str]:
    """Target "none" runs the user's own loops in their order, so there even sums that round are exact."""
    reduction = _Reduction(scope, all_loops=True)
    scope.numbers, scope.targets = Numbers.ANY, ("none",)
    term, _ = _term(reduction, scope.pick("A", "A * B", "A / B", *_CANCELLING))
    return reduction.write(scope.pick("+", "+", "+", "*"), term)
