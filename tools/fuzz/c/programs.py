"""Writes random C functions with loop nests. harness.h calls them, and keeps their addresses valid."""

import itertools
import random

_COUNTER_TYPES = ("int", "int", "int", "long", "unsigned", "unsigned long", "short")
_ELEMENT_TYPES = ("double", "double", "unsigned", "unsigned long", "unsigned char", "short")
_COUNTERS = "ijk"


class _Writer:
    def __init__(self, rng: random.Random) -> None:
        self.rng, self.type = rng, rng.choice(_ELEMENT_TYPES)
        self.counter_types = {name: rng.choice(_COUNTER_TYPES) for name in _COUNTERS}
        # Most functions keep to a few ways of addressing, as real ones do.
        self._styles = rng.sample(range(15), rng.choice((1, 1, 2, 4)))
        self._is_irregular, self._follows_data = rng.random() < 0.4, rng.random() < 0.3
        self._locals: list[str] = []
        self._labels: list[str] = []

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
            choices += [
                f"({name} == 0 ? n - 1 : (int){name} - 1)",
                f"({name} + 1 == m ? 0 : (int){name} + 1)",
            ]
        if self._follows_data and rng.random() < 0.15:
            found = f"grid->order[{name}]"
            choices = [
                found,
                f"{found} * 2 + (long){other}",
                f"({found} & 3)",
                f"(unsigned char)({found} + 2)",
            ]
            choices += [f"({found} < 0 ? 0 : {found} > m ? m : {found})", f"grid->order[{found}]"]
        return rng.choice(choices)

    def element(self, counters: str) -> str:
        if self._locals and self.rng.random() < 0.4:
            return f"{self.rng.choice(self._locals)}[({self._subscript(counters)}) & 3]"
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
            *[f"rows_{array}[(long)({row})][(long)({column})]"] * 3,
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
            return f"if {self.condition(counters)} continue;"
        if len(counters) > 1 and rng.random() < 0.08:
            return f"if {self.condition(counters)} {rng.choice(('break', 'break', *self._labels))};"
        if counters and rng.random() < 0.04:
            return self._switch(counters)
        if counters and rng.random() < 0.05:
            return self._block(counters)
        target, value = (
            self.element(counters) if rng.random() < 0.75 else rng.choice("st"),
            self.value(counters),
        )
        if rng.random() < 0.08:
            return f"if ({value} > {target}) {target} = {value};"
        return f"{target} {rng.choice(('=', '=', '+=', '+=', '-='))} {value};"

    def _switch(self, counters: str) -> str:
        labels = ("case 0:", "case 1: case 3:", "default:")
        cases = (
            f"{x} {{ {self.statement(counters)} }} {self.rng.choice(('break;', 'break;', ''))}"
            for x in labels
        )
        return f"switch (({self._subscript(counters)}) & 7) {{ {' '.join(cases)} }}"

    def _block(self, counters: str) -> str:
        """It has an array of its own, and a label at its end."""
        name = f"own{self.rng.randrange(10**9)}"
        start = self.rng.choice(("{0}", f"{{s, 1, {self.element(counters)}, 2}}"))
        self._locals.append(name)
        self._labels.append(f"goto end_{name}")
        body = " ".join(self.statement(counters) for _ in range(3))
        del self._locals[-1], self._labels[-1]
        return f"{{ T {name}[4] = {start}; {body} end_{name}:; }}"

    def time_loop(self) -> str:
        names = self.rng.choice(("ab", "ab", "abc"))
        swaps = (
            f"{{ void* spare = {x}a; {' '.join(f'{x}{p} = {x}{q};' for p, q in itertools.pairwise(names))} "
            f"{x}{names[-1]} = spare; }}"
            for x in ("", "rows_")
        )
        steps = self.rng.choice(("2", "5", "n % 4", "m % 6"))
        return f"for (int step = 0; step < {steps}; step++) {{ {self.loop('')} {' '.join(swaps)} }}"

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
        if counters and self._follows_data and rng.random() < 0.3:
            first, last = (f"grid->order[{counters[-1]}{x}] + 2" for x in ("", " + 1"))
            heads = [
                f"for ({name} = {first}; {name} < {last}; {name}++)",
                f"for ({name} = 0; {name} < {last}; {name}++)",
                f"for ({name} = 0; {name} < {end} && {self.condition(counters + name)}; {name}++)",
                f"for ({name} = 1; {name} < {end}; {name} *= 2)",
            ]
        if "continue" not in body and rng.random() < 0.08:
            return f"{name} = {begin}; do {{ {body} }} while (++{name} < {end});"
        return f"{rng.choice(heads)} {{ {body} }}"


def function(seed: int) -> str:
    """The definition of `kernel<seed>`."""
    writer = _Writer(random.Random(seed))
    counters = " ".join(f"{kind} {name} = 0;" for name, kind in writer.counter_types.items())
    body = [writer.time_loop()] if writer.rng.random() < 0.12 else []
    body += [writer.statement("") for _ in range(writer.rng.choice((1, 1, 2, 3)) - len(body))]
    results = writer.rng.sample(("s", "t", "i", "j", "walk"), writer.rng.randrange(4))
    lines = [
        f"typedef {writer.type} T; T *a = grid->a, *b = grid->b, *c = grid->c;",
        "T **rows_a = grid->rows_a, **rows_b = grid->rows_b, **rows_c = grid->rows_c;",
        "T s = 0, t = 1, scale = pitch % 3;",
        f"{counters} int walk = 0;",
        *body,
        *(f"results[{k}] = {name};" for k, name in enumerate(results)),
    ]
    name = writer.type.replace(" ", "_")
    return f"KERNEL(kernel{seed}, {name}) {{\n  " + "\n  ".join(lines) + "\n}\n"
