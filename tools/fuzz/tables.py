"""Writes loops over lists of numbers and lists of lists, which the compiler holds in arrays where it can."""

import random

from tools.fuzz.grammar import Grammar

# Z starts an item, T is a table, R a row, I and J subscripts, and N a number.
_PARTS = {
    "Z": ["0", "0.0", "1", "0", "False", "0.5"],
    "T": ["u", "v", "u", "given"],
    "R": ["u[I]", "v[I]", "row", "outer", "given[I]"],
    "I": ["i", "i", "i - 1", "0", "-1", "n - 1 - i", "(i + j) % n"],
    "J": ["j", "j", "j - 1", "0", "-1", "m - 1 - j", "(i * j) % m"],
    "N": [
        *("R[J]", "T[I][J]", "i", "j"),
        *(
            "R[J] + R[J]",
            "R[J] - T[I][J]",
            "R[J] * R[J]",
            "max(N, N)",
            "(N if N < N else N)",
            "j / 2",
            "len(R)",
        ),
    ],
}
_MAKERS = [
    *["[[Z] * m for _ in range(n)]"] * 4,
    "[[(i + j) % 3 for j in range(m)] for i in range(n)]",
    "[list(each) for each in given]",
    "[[Z] * m] * n",
    "[[Z] * (m + i % 2) for i in range(n)]",
]
# Remainders keep all numbers short, so that any grouping of a sum is exact.
_INNER = [
    *["u[i][j] = (N) % 8", "v[I][J] = (N) % 8", "row[J] = (N) % 8", "t += (N) % 8"] * 3,
    *(
        "outer[J] = (N) % 8",
        "given[I][J] = (N) % 8",
        "u[I][J] += 1",
        "if N < N: v[i][j] = Z",
        "u[i][j + 1] = 1",
    ),
]
_OUTER = [
    *["pass"] * 6,
    *(
        "u, v = v, u",
        "row = R",
        "row = [Z] * m",
        "row = list(R)",
        "t += sum(R)",
        "t += max(R)",
        "R.reverse()",
    ),
    *(
        "t += R == R",
        "t += R is R",
        "u[I] = R",
        "R[1:] = R[:-1]",
        "found.append(max(N, N))",
        "t += R.count(1)",
    ),
    "if N < N: found.append((j, abs(N)))",
]
_APPENDS = """    for i in range(n * m):
        i, j = divmod(i, m)
        if N < N:
            found.append(abs(N))"""
_CALL = """n, m = {}, {}
given = [[float((i * j) % 5) for j in range(m)] for i in range(n)]
return n, m, given, {}"""


def write_tables(choices: random.Random) -> tuple[str, list[str]]:
    """The source, and the calls."""
    grammar = Grammar(_PARTS, choices)
    lines = [
        "def f(n, m, given, outer):",
        *(f"    {name} = {grammar.one_of(_MAKERS)}" for name in "uv"),
        grammar.expand("    row, found, t, i, j = [Z] * m, [], 0, 0, 0"),
    ]
    for _ in range(choices.randint(1, 2)):
        lines += ["    for i in range(n):", "        for j in range(m):"]
        lines += [f"            {grammar.one_of(_INNER)}" for _ in range(choices.randint(1, 2))]
        lines.append(f"        {grammar.one_of(_OUTER)}")
    if choices.random() < 0.3:
        lines.append(grammar.expand(_APPENDS))
    results = [name for name in ("u", "v", "row", "found", "outer") if choices.random() < 0.6]
    lines.append(f"    return t, {', '.join(results)}")
    calls = [(20, 24, "[1.5] * m"), (33, 17, "[2.0] * m"), (18, 18, "given[1]"), (1, 0, "[]")]
    return "\n".join(lines), [_CALL.format(*each) for each in calls]
