"""Writes programs that change lists, dicts, sets and objects through several names, the caller's too.

They also recurse, catch exceptions, and loop over generators.
"""

import random
from collections.abc import Iterator

from tools.fuzz.grammar import Grammar

_HEAD = """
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
_TAIL = """
    links, node = [], p
    for _ in range(9):
        if node is None:
            break
        links.append((node.value, node.items, node is q))
        node = node.link
    return t, a, b, rows, table, groups, len(seen), queue, links, a is b, word, state.items is b
"""
# N is a number, K an int, L a list of numbers, and C a cell.
_PARTS = {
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
_STATEMENTS = [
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
        "for v in L[K:]: t += v; L.reverse()",
        "g = pairs(L); t += next(g, 0); a.append(N); t += next(g, 0) + sum(g)",
        "t += word[K:] < word[:K]",
    ),
    *("t += L[K]", "t += table[K]", "t += 6 // K"),
]


_CALL = """import types
n, seed = {}, {}
b = [0] * n
return n, seed, b, {{1: 2, seed: 0.5}}, types.SimpleNamespace(level=seed, items=b if seed == 5 else [4, 1])"""


def _block(choices: random.Random, depth: int, counters: str) -> Iterator[str]:
    grammar, indent = Grammar(_PARTS, choices), "    " * depth
    for _ in range(choices.randint(2, max(4 - depth // 2, 2))):
        shape = choices.random()
        if shape < 0.4 / depth and counters:
            yield f"{indent}for {counters[0]} in range({'n' if depth == 1 else 'seed % 3'}):"
            yield from _block(choices, depth + 1, counters[1:])
        elif shape > 0.9 and depth < 4:
            yield f"{indent}try:"
            yield from _block(choices, depth + 1, counters)
            yield f"{indent}    {grammar.one_of(_STATEMENTS[-3:])}"
            yield f"{indent}except {choices.choice(['LookupError', '(IndexError, ZeroDivisionError)'])}:"
            yield f"{indent}    {grammar.one_of(_STATEMENTS)}"
        elif shape < 0.55 / depth:
            yield f"{indent}if {grammar.expand('N < N')}:"
            yield from _block(choices, depth + 1, counters)
        else:
            yield indent + grammar.one_of(_STATEMENTS)


def write_containers(choices: random.Random) -> tuple[str, list[str]]:
    """The source, and the calls. The longest makes enough garbage for several collections."""
    lines = ["    for i in range(n):", *_block(choices, 2, "j"), *_block(choices, 1, "ij")]
    return _HEAD + "\n".join(lines) + _TAIL, [
        _CALL.format(*each) for each in ((0, 1), (3, 2), (20, 5), (400, 7))
    ]
