"""Writes hot loops with stores to arrays, rare branches for Python, and ints that may outgrow 64 bits."""

import random
from collections.abc import Iterator

from tools.fuzz.grammar import Grammar

# I is a subscript, N a number, and C a condition that rarely holds.
_PARTS = {
    "I": ["i", "i", "i - 1", "i // 2", "0", "-1 - i", "t % n"],
    "N": ["x[I]", "y[I]", "i", "t", "big % 7", "N + N", "max(N, N)", "last"],
    "C": ["i % 701 == 700", "i == 2500", "i % 450 == 3", "i == n - 1", "i > 1500 and t % 97 == 0"],
}
_COMPILED = [
    *("x[I] = (N) % 64", "y[I] += 1", "t = (t + int(N)) % 1000", "last = N", "t += 1", "last = None or i"),
    *(
        "x[i : i + 40] += 1",
        "big += i * t",
        "big = big * grow + (i > 2700) * (big // 8)",
        "y[I], x[I] = 1, 2",
    ),
]
_IN_PYTHON = [
    *(
        "seen.append(repr((N, big)))",
        "t = int(str(t).zfill(9)[::-1]) % 1000",
        "x, y = np.roll(y, id(0) % 1), x",
    ),
    *("note(seen, N)", "id(0)", "last = float(np.median(x[:9]))"),
]
_HEADERS = [
    "for i in range(n):",
    "for i, last in enumerate(y):",
    "for i, last in zip(range(n), items):",
    "while i < n - 1:\n        i += 1",
]
_HEAD = """def note(seen, value):
    if value % 2:
        seen.append(repr(value))


def f(x, y, items, grow, seen):
    n, t, big, last, i = len(x), 0, 1, 0, 0
"""
_CALL = """x = np.arange({0}) % 5
return x, {1}, [0.5] * len(x), {2}, []"""


def _block(choices: random.Random, depth: int) -> Iterator[str]:
    grammar, indent = Grammar(_PARTS, choices), "    " * depth
    for _ in range(choices.randint(2, 4) if depth == 2 else choices.randint(1, 2)):
        shape = choices.random()
        if shape < 0.35 and depth < 4:
            yield f"{indent}if {grammar.expand('C' if shape < 0.25 else 'N < N')}:"
            if shape < 0.25:
                yield f"{indent}    {grammar.one_of(_IN_PYTHON)}"
            yield from _block(choices, depth + 1)
            if choices.random() < 0.3:
                yield f"{indent}    {choices.choice(['continue', 'continue', 'if i > 2600: break'])}"
            if choices.random() < 0.3:
                yield f"{indent}else:"
                yield from _block(choices, depth + 1)
        else:
            yield indent + grammar.one_of(_COMPILED)


def write_restarts(choices: random.Random) -> tuple[str, list[str]]:
    """The source, and the calls."""
    lines = [f"    {choices.choice(_HEADERS)}", *_block(choices, 2), "    return t, big, last, i"]
    calls = [(3000, "x * 2", 1), (3200, "x[::-1]", 1), (90, "x + 1", 3)]
    return _HEAD + "\n".join(lines), [_CALL.format(*each) for each in calls]
