"""Writes loop nests with affine subscripts into a few roomy arrays, so that most have dependences."""

from tools.fuzz.scope import Scope
from tools.fuzz.statements import Lines, indented


class _Nests:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._room = f"(3 * ({' + '.join(scope.sizes)}) + 9)"
        ranks = [scope.pick(1, 2, 2) for _ in range(scope.pick(1, 2, 3, 4))]
        self._ranks = {scope.new_parameter([self._room] * rank).name: rank for rank in ranks}
        self._plain = scope.pick(0.3, 0.7, 0.9)
        self.prologue: Lines = []
        for _ in range(scope.pick(0, 0, 1, 2)):
            name, rank = scope.fresh("t"), scope.pick(1, 1, 2)
            self._ranks[name] = rank
            self.prologue.append(f"{name} = np.ones(({f'{self._room}, ' * rank}), np.{scope.dtype})")

    def _subscript(self, own: str, counters: list[str]) -> str:
        scope = self._scope
        if scope.chance(self._plain):
            return own + scope.pick("", "", "", "", "", " + 1", " + 2")
        forms = [
            "{i} + {c}",
            "2 * {i}",
            "2 * {i} + {c}",
            "{i} + {j}",
            "{i} - {j} + {n}",
            "{n} - {i}",
            "{c}",
            "{j}",
        ]
        forms += [
            "{i} + {n}",
            "{i} // 2",
            "{i} % 3",
            "{i} - {c}",
            "{i} + p",
            "{n}",
            "min({i}, {j})",
            "3 * {i}",
        ]
        form = scope.pick(*forms)
        if "p" in form:
            scope.scalar_parameter("p")
        return form.format(i=own, j=scope.pick(*counters), n=scope.size(), c=scope.pick(0, 1, 1, 2, 3, 4, 8))

    def _element(self, counters: list[str]) -> str:
        scope = self._scope
        if scope.chance(0.12):
            return scope.variable()
        name = scope.pick(*self._ranks)
        pool = counters * 2 if len(counters) < self._ranks[name] else counters
        chosen = scope.random.sample(pool, self._ranks[name])
        return f"{name}[{', '.join(self._subscript(each, counters) for each in chosen)}]"

    def _statement(self, counters: list[str]) -> str:
        scope = self._scope
        forms = [
            "X = X + 1",
            "X = X - X",
            "X += X",
            "X = X",
            "X = I",
            "X += 1",
            "X = max(X, X)",
            "X += X * X",
        ]
        form = scope.pick(*forms)
        if scope.chance(0.12):
            form = f"if {scope.pick('X > 0', 'I < I', 'I == I', 'I % 2', 'I > 2')}: {form}"
        fillers = {"X": lambda: self._element(counters), "I": lambda: scope.pick(*counters)}
        return "".join(fillers[letter]() if letter in fillers else letter for letter in form)

    def nest(self, counters: list[str]) -> Lines:
        scope = self._scope
        i, n, outer = scope.fresh("i"), scope.size(), scope.pick(*counters or ["2"])
        others = (f"1, {n} + 1", f"1, {n}", outer, f"{outer}, {n}", f"{n}, 0, -1", f"0, {n}, 2", "3")
        inside = [*counters, i]
        body: Lines = []
        for _ in range(scope.pick(1, 1, 1, 2, 2, 3)):
            deeper = scope.chance((0.6, 0.25, 0)[len(counters)])
            body += self.nest(inside) if deeper else [self._statement(inside)]
        return [f"for {i} in range({n if scope.chance(0.7) else scope.pick(*others)}):", *indented(body)]

    def temporaries(self) -> list[str]:
        return [name for name in self._ranks if name.startswith("t")]


def write_nests(scope: Scope) -> Lines:
    """The body of a whole program."""
    scope.mixes_dtypes = False
    nests = _Nests(scope)
    lines = [line for _ in range(scope.pick(1, 2, 2, 3)) for line in nests.nest([])]
    scope.scalars += [name for name in nests.temporaries() if scope.chance(0.3)]
    return nests.prologue + lines
