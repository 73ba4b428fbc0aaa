"""Run-time strings."""

import collections

import numpy as np
import pytest

from docc.python import native
from docc_testing import agree, natively, rng

DNA = "".join(rng().choice(list("ACGT"), 300))
WORDS = " the  quick\tbrown fox\u2003jumps over the lazy dog; naïve 🦊 \n"
PAIRS = {"A": "T", "C": "G", "G": "C", "T": "A"}


def edit_distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        corner, row[0] = row[0], i
        for j in range(1, len(b) + 1):
            corner, row[j] = row[j], min(row[j] + 1, row[j - 1] + 1, corner + (x != b[j - 1]))
    return row[-1]


def test_one_variant_serves_any_strings():
    compiled = native(edit_distance)
    for a, b in ((DNA[:90], DNA[50:99]), ("kitten", "sitting"), ("", WORDS), ("é", "e")):
        assert compiled(a, b) == edit_distance(a, b)
    assert len(compiled._variants) == 1 and compiled._splits is None


def test_strings_as_keys():
    def f(dna, k):
        counts = collections.Counter(dna[i : i + k] for i in range(len(dna) - k + 1))
        other = "".join(PAIRS[base] for base in reversed(dna))
        return counts["AC"], counts["A"], sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])), other

    natively(f, DNA, 2, then=[(DNA, 1), ("", 3)])


def test_digits():
    def f(start, n):
        found = []
        for k in range(start, start + n):
            text = str(k)
            if text == text[::-1] or sum(int(c) for c in text if c != "-") % 7 == 0:
                found.append((f"<{k}:{text[-1]}>", int(text) - k, "".join(sorted(text))))
        return found

    natively(f, -150, 1200, then=[(2**63 - 20, 19), (-(2**63) + 1, 20), (10**18 - 5, 10)])


@pytest.mark.parametrize(
    "function",
    [
        lambda s, t: (s.split(), s.split(t or "the"), s.strip(), s.strip(t), s.replace(t, "<>")),
        lambda s, t: (s.find(t), s.find(t, -9), s.count(t), t in s, s.startswith((t, "x")), s.endswith(t)),
        lambda s, t: (s < t, s >= t, s == t, s + t, t * 3, s[3:-2:2], s[-1], max(s), t.join(s), t.isspace()),
        lambda s, t: [chr(ord(c) + 1) for c in s if c not in "aeiou" and c != t],
    ],
)
def test_methods_and_operators(function):
    def f(texts):
        return [function(s, t) for s in texts if s for t in texts]

    natively(f, [WORDS, "", "o", " ", "the", "aaa", "aa", " the", *"0123456789"])


def test_what_needs_unicodes_tables_starts_over():
    def f(text):
        return [(c.upper(), c.lower(), c.isdigit(), c.isalpha()) for c in text]

    natively(f, "".join(map(chr, range(128))))
    agree(f, "straße ²", may_run_in_python=True)
    agree(
        lambda s: [int(x) for x in s.split(",")], "1,-2,+3,007", then=[("1, 2,1_0",)], may_run_in_python=True
    )


def test_errors():
    agree(lambda s, k: [s[j] for j in range(k)], DNA, 301, raises=IndexError)
    agree(lambda s: [int(c) for c in s], "12x", raises=ValueError, may_run_in_python=True)
    agree(lambda s: ["ACG".index(c) for c in s], DNA, raises=ValueError)
    agree(lambda a: [chr(k) for k in a], np.array([65, 0x110000]), raises=ValueError)
    agree(lambda s: [float(c) for c in s], "12", may_run_in_python=True)


def test_strings_that_share_their_start_stay_apart():
    def f(n):
        text, kept = "", []
        for k in range(n):
            kept.append(text + "!")
            text += "ab"[k % 2]
            kept.append(text + text)
        return text, kept

    def constants(n):
        text = ""
        for k in range(n):
            text += "|" if k % 3 else "--"
        return text

    natively(f, 70)
    natively(constants, 70)


def test_a_long_string_grows_in_linear_time():
    @native
    def f(n):
        text = ""
        for k in range(n):
            text += "xy"[k % 2]
        return text

    assert f(3_000_000) == "xy" * 1_500_000 and f._splits is None


def test_slices_that_are_kept_compared_and_sliced_again():
    def pieces(text, width):
        rest, kept, seen = text, [], {}
        while len(rest) > width:
            word = rest[:width]
            seen[word] = seen.get(word, 0) + 1
            kept.append(word[1:] + rest[-2:] if word < text[3:9] else word)
            rest = rest[1:]
        return rest, kept, seen, text[5:2], text[-4:][1:-1]

    natively(pieces, "abracadabra" * 4, 3, then=[("xy" * 9, 0), ("", 1)])
