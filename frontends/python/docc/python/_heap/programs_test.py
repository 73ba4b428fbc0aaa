"""Random programs that change lists, dicts, sets and objects through several names, the caller's too.

They also recurse, catch exceptions, and loop over generators. `check` takes any seed, for longer runs.
"""

import random
import types

import pytest

from docc.python import native
from docc_testing import assert_same

HEAD = """
import bisect, heapq
from collections import defaultdict, deque

class Cell:
    def __init__(self, value, link=None):
        self.value, self.link, self.items = value, link, [value]

def total(items, start):
    return 0 if start >= min(len(items), 9) else items[start] + total(items[:9], start + 1) % 5

def pairs(items):
    for k in range(min(len(items), 4)):
        yield k
        if k < len(items) and items[k] > 1:
            yield [items[k]] * 2 == items[:2]

def f(n, seed, b, table, state):
    a, rows, word = [seed, 2, 3], [[1], [2, 3]], "ab"
    groups, seen, queue = defaultdict(list), set(), deque([1])
    p = Cell(1)
    q = Cell(2, p)
    t = i = j = 0
"""
TAIL = """
    links, node = [], p
    while node is not None and len(links) < 9:
        links.append((node.value, node.items, node is q))
        node = node.link
    return t, a, b, rows, table, groups, len(seen), queue, links, a is b, word
"""
# N is a number, K an int, L a list of numbers, and C a cell.
PARTS = {
    "K": [
        "i",
        "j",
        "seed",
        "2",
        "-1",
        "len(L)",
        "((K + K) % 7)",
        "(K * K % 11)",
        "len(table)",
        "((N < N) + 0)",
        "int(str(K)[-1])",
        "word.count('1')",
    ],
    "N": [
        *("K", "K", "K", "K / 2", "t % 13", "C.value", "table.get(K, 0)", "(L[K % len(a)] if a else 0)"),
        *("sum(L) % 17", "max(L, default=1)", "L.count(K)", "((K in seen) + (N in L))", "len(groups[K])"),
        *("state.level", "total(L, K % 3)", "sum(pairs(L))"),
    ],
    "L": [
        *("a", "b", "a", "b", "rows[K % len(rows)]", "C.items", "groups[K % 3]", "L[K:K]", "L[::-1]"),
        *("[N, N]", "[v + K for v in L if v != K]", "(L + L)[:9]", "sorted(L)", "list(table.values())"),
        *("([K] * K)", "list(queue)", "(a if N < N else b)", "state.items", "list(tuple(L)[1:])"),
    ],
    "C": ["p", "q", "p", "q", "(p.link or q)", "Cell(N, C)"],
}
STATEMENTS = [
    *(
        "t += N",
        "a = L",
        "b = L",
        "a, b = b, a",
        "L.append(N)",
        "a.append(N)",
        "L.insert(K, N)",
        "L.reverse()",
    ),
    *(
        "if len(a) < 30: a.extend(L)",
        "if a: t += a.pop()",
        "if b: b[K % len(b)] = N",
        "if b: del b[K % len(b)]",
    ),
    *("if len(b) < 30: b[K:K] = L", "L.sort(reverse=N < N)", "rows.append(L)", "rows[K % len(rows)] = L"),
    *("table[K] = N", "table.pop(K, None)", "t += table.setdefault(K, N)", "seen.add(K)", "seen.discard(K)"),
    *("queue.append(N)", "queue.appendleft(N)", "if queue: t += queue.popleft()", "groups[K].append(N)"),
    *("p = C", "q = C", "C.value = N", "C.link = C", "C.items = L", "heapq.heappush(a, N)", "t += L == L"),
    *("if a: t += heapq.heappop(a)", "bisect.insort(b, N)", "for v in L: t += v", "t += L is L", "L.clear()"),
    "for k, v in table.items(): table[k] = v + 1",
    *(
        "state.level = N",
        "state.items = L",
        "for v in pairs(L): t += v; a = L",
        "word = (word + str(K))[-40:]",
    ),
    *("t += L[K]", "t += table[K]", "t += 6 // K"),
]


def expand(text, choices, depth=0):
    def part(letter):
        options = PARTS[letter]
        return expand(choices.choice(options[:4] if depth > 1 else options), choices, depth + 1)

    is_name = [x in PARTS and not text[k + 1 : k + 2].isalpha() for k, x in enumerate(text)]
    return "".join(part(x) if found else x for x, found in zip(text, is_name, strict=True))


def block(choices, depth, counters):
    for _ in range(choices.randint(2, max(4 - depth // 2, 2))):
        shape, indent = choices.random(), "    " * depth
        if shape < 0.4 / depth and counters:
            yield f"{indent}for {counters[0]} in range({'n' if depth == 1 else 'seed % 3'}):"
            yield from block(choices, depth + 1, counters[1:])
        elif shape > 0.9 and depth < 4:
            yield f"{indent}try:"
            yield from block(choices, depth + 1, counters)
            yield f"{indent}    " + expand(choices.choice(STATEMENTS[-3:]), choices)
            yield f"{indent}except {choices.choice(['LookupError', '(IndexError, ZeroDivisionError)'])}:"
            yield f"{indent}    " + expand(choices.choice(STATEMENTS), choices)
        elif shape < 0.55 / depth:
            yield f"{indent}if {expand('N < N', choices)}:"
            yield from block(choices, depth + 1, counters)
        else:
            yield indent + expand(choices.choice(STATEMENTS), choices)


def outcome(function, n, seed):
    """With the arguments as the call leaves them."""
    b, table = [0] * n, {1: 2, seed: 0.5}
    state = types.SimpleNamespace(level=seed, items=b if seed == 5 else [4, 1])
    try:
        result = function(n, seed, b, table, state)
    except (LookupError, ZeroDivisionError) as error:
        result = type(error).__name__
    return result, b, table, vars(state), state.items is b


def check(seed, folder):
    choices = random.Random(seed)
    lines = ["    for i in range(n):", *block(choices, 2, "j"), *block(choices, 1, "ij")]
    path, names = folder / f"program{seed}.py", {"__name__": "program"}
    path.write_text(text := HEAD + "\n".join(lines) + TAIL)
    exec(compile(text, str(path), "exec"), names)
    compiled = native(names["f"], target=choices.choice(["none", "openmp"]), fp_contract=False)
    # The longest run makes enough garbage for several collections.
    for arguments in ((0, 1), (3, 2), (20, 5), (400, 7)):
        assert_same(outcome(compiled, *arguments), outcome(names["f"], *arguments), exact=True, where=text)
    return compiled._splits and compiled._splits.refusal


@pytest.mark.parametrize("seed", range(10))
def test_a_random_program(seed, tmp_path):
    refusal = check(seed, tmp_path)
    assert refusal is None or "may come out of the recursive function" in str(refusal)
