"""Writes random C functions with loop nests. harness.h calls them, and keeps their addresses valid."""

import random

_COUNTER_TYPES = ("int", "int", "int", "long", "unsigned", "unsigned long", "short")
_ELEMENT_TYPES = ("double", "double", "unsigned", "unsigned long", "unsigned char", "short")
_COUNTERS = "ijk"


class _Writer:
    def __init__(self, rng: random.Random) -> None:
        self.rng, self.type = rng, rng.choice(_ELEMENT_TYPES)
        self.counter_types = {name: rng.choice(_COUNTER_TYPES) for name in _COUNTERS}
        # Most functions keep to a few ways of addressing, as real ones do.
        self._styles = rng.sample(range(12), rng.choice((1, 1, 2, 4)))
        self._is_irregular = rng.random() < 0.4

    def _subscript(self, counters: str) -> str:
        rng = self.rng
        if not counters or rng.random() < 0.08:
            return rng.choice(("0", "1", "2", "n", "m"))
        name, other = rng.choice(counters), rng.choice(counters)
        choices = [name] * 8 + [f"{name} + 1", f"(long){name} - 1", f"{name} + 2"]
        if self._is_irregular:
            choices += [
                f"{name} + {other}",
                f"2 * {name}",
                f"{name} / 2",
                f"({name} + 1) % (n + 1)",
                f"{name} & 3",
            ]
            choices += [
                f"n - 1 - (long){name}",
                f"({name} < 5 ? {name} : 5)",
                f"{name} >> 1",
                f"(long){name} - {other}",
            ]
        return rng.choice(choices)

    def element(self, counters: str) -> str:
        array, (row, column, layer) = self.rng.choice("abc"), (self._subscript(counters) for _ in range(3))
        flat = f"(long)({row}) * pitch + (long)({column})"
        return (
            f"{array}[{row}]",
            f"{array}[{flat}]",
            f"{array}[{flat}]",
            f"{array}[(int)({row}) * pitch + (int)({column})]",
            f"{array}[(long)({row}) * (m + 2) + (long)({column})]",
            f"{array}[(long)({row}) * 40 + (long)({column})]",
            f"{array}[((long)({layer}) * n + (long)({row})) * m + (long)({column})]",
            f"((T*)grid->{array})[(long)({row}) * grid->pitch + (long)({column})]",
            f"((struct {{ T x, y, z; }}*){array})[{row}].{self.rng.choice('xyz')}",
            f"({array} + m)[{row}]",
            f"{array}[{self.rng.choice(('walk', row))}]",
            f"(*(T*)((char*){array} + sizeof(T) * (long)({row})))",
        )[self.rng.choice(self._styles)]

    def value(self, counters: str, depth: int = 2) -> str:
        rng = self.rng
        if not depth or rng.random() < 0.25:
            others = ["s", "t", "scale", "(T)2", "(T)n", *(f"(T){each}" for each in counters)]
            return self.element(counters) if rng.random() < 0.7 else rng.choice(others)
        a, b = self.value(counters, depth - 1), self.value(counters, depth - 1)
        if rng.random() < 0.12:
            return f"({self.condition(counters)} ? {a} : {b})"
        if self.type == "double":
            forms = ["({} + {})", "({} - {})", "({} * {})"] * 3 + ["fmax({}, {})", "(fabs({}) - {})"]
        else:
            forms = [f"(T)((unsigned long){{}} {each} {{}})" for each in "+-*+*^&|"]
            forms += [
                "(T)((int)(short){} / 3 + (short){} % 5)",
                "(T)({} >> ({} & 7))",
                "(T)({} / (({} & 7) + 1))",
            ]
        return rng.choice(forms).format(a, b)

    def condition(self, counters: str) -> str:
        rng, relation = self.rng, self.rng.choice(("<", "<=", ">", ">=", "==", "!="))
        if rng.random() < 0.2:
            return f"({self.condition(counters)} {rng.choice(('&&', '||'))} {self.condition(counters)})"
        if rng.random() < 0.5:
            return f"{self._subscript(counters)} {relation} {self._subscript(counters)}".join("()")
        return f"({self.value(counters, 0)} {relation} {self.value(counters, 0)})"

    def statement(self, counters: str) -> str:
        rng, chance = self.rng, self.rng.random()
        if len(counters) < len(_COUNTERS) and chance < (0.9, 0.65, 0.25)[len(counters)]:
            return self.loop(counters)
        if chance > 0.88:
            otherwise = f" else {{ {self.statement(counters)} }}" if rng.random() < 0.4 else ""
            return f"if {self.condition(counters)} {{ {self.statement(counters)} }}{otherwise}"
        if rng.random() < 0.04:
            return "walk += 1;"
        if counters and rng.random() < 0.03:
            return f"if {self.condition(counters)} {rng.choice(('continue', 'continue', 'break'))};"
        target, value = (
            self.element(counters) if rng.random() < 0.75 else rng.choice("st"),
            self.value(counters),
        )
        if rng.random() < 0.08:
            return f"if ({value} > {target}) {target} = {value};"
        return f"{target} {rng.choice(('=', '=', '+=', '+=', '-='))} {value};"

    def loop(self, counters: str) -> str:
        rng, name = self.rng, _COUNTERS[len(counters)]
        outer = [f"(int){each}{more}" for each in counters for more in ("", " + 1")]
        begin = rng.choice(["0"] * 6 + ["1", "1", "m / 2", *outer])
        end = rng.choice(["n", "m"] * 4 + ["grid->n", "3", "17", *outer])
        body = " ".join(self.statement(counters + name) for _ in range(rng.choice((1, 1, 1, 2, 3))))
        step = rng.choice((2, 3))
        heads = [f"for ({name} = {begin}; {name} < {end}; {name}++)"] * 8 + [
            f"for ({name} = {begin}; {name} <= {end}; {name}++)",
            f"for ({name} = {begin}; {name} + 1 < {end}; {name}++)",
            f"for ({name} = 0; {name} != {end}; {name}++)",
            f"for ({name} = {begin}; {name} < {end}; {name} += {step})",
            f"for ({name} = {end}; {name} > {begin}; {name}--)",
            f"for ({name} = {end}; {name}-- > 0;)",
        ]
        if "continue" not in body and rng.random() < 0.08:
            return f"{name} = {begin}; do {{ {body} }} while (++{name} < {end});"
        return f"{rng.choice(heads)} {{ {body} }}"


def function(seed: int) -> str:
    """The definition of `kernel<seed>`."""
    writer = _Writer(random.Random(seed))
    counters = " ".join(f"{kind} {name} = 0;" for name, kind in writer.counter_types.items())
    body = [writer.statement("") for _ in range(writer.rng.choice((1, 1, 2, 3)))]
    results = writer.rng.sample(("s", "t", "i", "j", "walk"), writer.rng.randrange(4))
    lines = [
        f"typedef {writer.type} T; T *a = grid->a, *b = grid->b, *c = grid->c;",
        "T s = 0, t = 1, scale = pitch % 3;",
        f"{counters} int walk = 0;",
        *body,
        *(f"results[{k}] = {name};" for k, name in enumerate(results)),
    ]
    name = writer.type.replace(" ", "_")
    return f"KERNEL(kernel{seed}, {name}) {{\n  " + "\n  ".join(lines) + "\n}\n"
