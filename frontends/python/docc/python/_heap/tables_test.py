"""Dicts and sets on the heap."""

from collections import defaultdict

import numpy as np
import pytest

from docc.python import native
from docc_testing import agree, natively, rng

K = rng().integers(-40, 40, 500)


def test_a_dict_keeps_the_order_of_insertion():
    def counts(k):
        found = {}
        for i, key in enumerate(k):
            if i % 7 == 0 and key in found:
                del found[key]
            elif i % 11 == 0:
                found.pop(key, None)
            else:
                found[key] = found.get(key, 0) + 1
        return list(found.items()), found, list(found), sum(found.values()), len(found), dict(found)

    natively(counts, K, then=[(K[:0],), (rng(1).integers(0, 5000, 20_000),)])


def test_equal_numbers_are_one_key():
    def keys(x):
        found = {}
        for value in x:
            found[float(value)] = value
            if abs(value) < 2**62:
                found[int(value)] = None
            found[bool(value)] = "flag"
            found[value, None, "a"] = 1
        return list(found.items())

    natively(keys, np.array([1.0, 0.5, -0.0, 0.0, 2.0**53, 2.0**63, -np.inf, np.inf, 5e-324, -3.0, 0.5]))
    agree(keys, np.array([np.nan, 1.0]), may_run_in_python=True)


def test_a_missing_key_raises():
    def look_up(k, wanted):
        return {(int(each), 1): each for each in k}[wanted, 1]

    agree(look_up, K, int(K[0]), then=[(K, 99)], raises=KeyError)
    with pytest.raises(KeyError, match=r"\(99, 1\)"):
        native(look_up)(K, 99)


def test_defaultdicts():
    def groups(k):
        members, totals, others = defaultdict(list), defaultdict(float), {}
        for i, key in enumerate(k):
            members[key % 5].append(i)
            totals[int(key) % 3] += key
            others.setdefault(i % 4, []).append(key)
        return members, totals, others, members[99]

    natively(groups, K)
    assert native(groups)(K)[0].default_factory is list


def test_a_dict_that_grows_under_a_loop_raises():
    def grows(k, more):
        found = {int(each): 0 for each in k}
        for key in found:
            found[key + more] = 1
        return found

    agree(grows, K, 0, then=[(K, 1000)], raises=RuntimeError)


def test_sets():
    def visits(k):
        seen, odd, repeats = set(), set(k[:9]), 0
        for a, b in zip(k, k[1:], strict=False):  # noqa: RUF007
            repeats += (a // 9, b // 9) in seen
            seen.add((a // 9, b // 9))
            odd.remove(a) if a in odd else odd.add(a)
        return repeats, len(odd), seen

    natively(visits, K)
    assert list(native(visits)(K)[2]) == list(visits(K)[2])


def test_a_loop_over_a_set_has_pythons_order():
    def ordered(k):
        seen = set()
        for each in k:
            seen.add(int(each) * 64)
        return list(seen)

    agree(ordered, K, may_run_in_python=True)


def test_a_lookup_serves_again_only_while_the_keys_are_the_same():
    def counted(x):
        counts = {}
        for key in x:
            if key in counts:
                counts[key] += 1
            else:
                counts[key] = 1
                counts[key] *= 5
        return counts

    def through_another_name(x):
        counts = {}
        names = [counts, {0: 0}]
        for key in x:
            before = key in counts
            names[key % 2][key] = 3
            counts[key] = counts.get(key, 0) + before
            if key == 4:
                names[0].clear()
            counts[-key] = key in counts
        return counts

    def in_a_later_loop(x):
        counts, key = {}, x[0]
        seen = [key in counts]
        for _ in x:
            seen.append(key in counts)
            counts[key] = 1
        first = key in counts
        return seen, first, [(key in counts) + counts.pop(key, 7) for _ in range(len(x))]

    def in_a_recursive_call(x):
        counts, key = {}, x[0]

        def visit(depth):
            found = key in counts
            counts[key] = depth
            return found + (visit(depth - 1) if depth else 0)

        return key in counts, visit(len(x)), key in counts

    for each in (counted, through_another_name, in_a_later_loop, in_a_recursive_call):
        agree(each, np.array([4, 2, 4, 3, 2, 2, 3, 9, 6, 8, 10, 4]))
