"""Lists and dicts stay the same objects, by whatever way they are reached."""

# The spelling is what is tested.
# ruff: noqa: C408, RUF005

import dataclasses
import enum

import numpy as np

from docc_testing import agree, agree_on_any_list

X = np.array([0.5, -1, 2, 3, -0.25, 1.5])
FIELD, SIZES, RECORD = np.ones(6), [1, 2], {"k": 2.0}


def check(function, raises=None):
    """The calls take both ways of a test of `x[0]`, and the last runs no `range(n)`."""
    agree_on_any_list(function, X, 4, then=[(-X, 3), (X[:3], 0)], raises=raises)


class Colour(enum.Enum):
    R = 1
    G = 2


@dataclasses.dataclass
class Particle:
    m: float
    pos: np.ndarray


def pair_of_lists(c):
    a = [1]
    if c:
        return (a, a)
    return (a, [1])


def names_of(**k):
    return list(k)


def test_two_names_for_a_list_stay_so_where_paths_meet():
    def made_in_a_branch(x, n):
        if x[0] > 0:
            a = [1]
            b = a
        else:
            a = [2]
            b = a
        a.append(3)
        return b

    def old_or_new(x, n):
        a = [1]
        b = [2] if x[0] > 0 else a
        b.append(3)
        return (a, b)

    def compared(x, n):
        a = [1]
        b = [2] if x[0] > 0 else a
        return a is b

    def repeated_rows(x, n):
        g = [[0] * 2] * 2 if x[0] > 0 else [[1] * 2] * 2
        g[0][0] = 5
        return g

    def kept_in_another(x, n):
        o = []
        for i in range(n):
            o.append(i)
        if x[0] > 0:
            a = [1]
            o.append(a)
        else:
            a = [2]
            o.append(a)
        a.append(3)
        return o

    def returned(x, n):
        a, b = pair_of_lists(x[0] > 0)
        a.append(2)
        return b

    def carried(x, n):
        t = 0
        for j in range(n):
            a = [0]
            b = a
            for _ in range(j):
                a, b = ([a[0] + 1], a)
            b[0] += 5
            t += a[0]
        return t

    def best_so_far(x, n):
        best = {"v": -9.0}
        for v in x:
            cur = {"v": v}
            if v > best["v"]:
                best = cur
            cur["seen"] = True
        return best

    def of_two_lengths(x, n):
        a = [1] if x[0] > 0 else [1, 2]
        a[0] = 5
        a.append(n)
        return a

    check(made_in_a_branch)
    check(old_or_new)
    check(compared)
    check(repeated_rows)
    check(kept_in_another)
    check(returned)
    check(carried)
    check(best_so_far)
    check(of_two_lengths)


def test_inner_lists_and_dicts_from_several_places():
    def appended(x, n):
        items = [{"k": 0.1, "z": 1}, RECORD]
        for v in x:
            if v > 0:
                items.append({"k": v})
            else:
                items.append(dict(k=-v, neg=True))
        items.sort(key=lambda d: d["k"])
        return (items, [d["k"] for d in items])

    def written_out(x, n):
        items = [{"k": x[0]}, {"k": x[1], "z": 1}, {"k": x[2]}]
        return sorted(items, key=lambda d: d["k"])

    def in_tuples(x, n):
        st = [(0, [0])]
        for i in range(n):
            c, path = st[-1]
            st.append((c + 1, path + [i]))
            path.append(-1)
        return st

    def grouped(x, n):
        d = {}
        for i in range(n):
            d.setdefault(i % 2, []).append(x[i])
        return (d, d.pop(0, None))

    def repeated(x, n):
        r = [0]
        for i in range(n):
            r.append(i)
        g = [r] * int(x[2] + 3)
        g[0].append(9)
        g *= 2
        return g

    check(appended)
    check(written_out)
    check(in_tuples)
    check(grouped)
    check(repeated)


def test_an_array_in_a_list_is_that_array():
    def written_later(x, n):
        items = []
        for i in range(n):
            a = np.zeros(3)
            items.append(a)
            a[0] = i
            a += 1
        return (items, np.array(items))

    def swapped(x, n):
        items = []
        a = x * 1
        b = x * 2
        for _ in range(n):
            items.append(a)
            a, b = (b, a)
            a += 1
            items[0][1] += b[1]
        return (items, a, b)

    def viewed(x, n):
        items = []
        a = x * 1
        for _ in range(n + 1):
            items.append(a[1:])
        a[1] = 4
        s = np.array(items)
        a[1] = 5
        a[2] = 6
        return (s, np.array(items))

    def a_global(x, n):
        items = [np.zeros(6)]
        t = 0.0
        for i in range(n):
            r = items[-1]
            a = r[0]
            FIELD[0] = i + 2
            t += r[0] - a
            FIELD[0] = 1
            items.append(FIELD)
        return t

    def broadcast(x, n):
        items = []
        for _ in range(n + 1):
            items.append(np.broadcast_to(x, (2, len(x))))
        return items[-1] + 1

    check(written_later)
    check(swapped)
    check(viewed)
    check(a_global)
    check(broadcast)


def test_items_keep_their_types_and_identity():
    def mixed(x, n):
        items = [True, None, "a"]
        for i in range(n):
            items.append(np.float32(i))
            items.append(i)
            items.append((i, x))
        return (items[n], items[-1], items.pop(1), items)

    def members(x, n):
        items = [Colour.R]
        for _ in range(n):
            items.append(Colour.G)
        return (items[-1] is Colour.G, items[0] is Colour.R)

    def key(x, n):
        return {np.int64(n): 1}

    check(mixed)
    check(members)
    check(key)


def test_python_sees_a_list_as_it_is_at_the_time():
    def formatted(x, n):
        items = [x]
        for _ in range(n):
            items.append(x)
        s = str(items)
        x[0] = 9
        return s

    def kept_by_a_host_list(x, n):
        t = x.tolist()
        items = [1]
        t.append(items)
        items.append(2)
        return t

    check(formatted)
    check(kept_by_a_host_list)


def test_a_list_from_outside_cannot_be_changed_through_another():
    def change(x, n):
        items = [SIZES]
        for _ in range(n):
            items.append(SIZES)
        items[-1].append(1)
        r = len(SIZES)
        items[-1].pop()
        return r

    def writes_first(x, n):
        x[0] = 1
        return change(x, n)

    agree_on_any_list(change, X, 4, may_run_in_python=True)
    agree_on_any_list(writes_first, X, 4, may_run_in_python=True)
    agree(writes_first, X, 4)


def test_a_dict_keeps_its_order():
    def merged(x, n):
        d = {}
        for _ in range(2 + n):
            if x[0] > 0:
                d["a"] = 1
                d["b"] = 2
            else:
                d["b"] = 2
                d["a"] = 1
        return {**d, "c": 1}

    def grown(x, n):
        d = {}
        for i in range(n):
            d = {**d, i: x[i]}
        return d

    def keywords(x, n):
        d = {}
        for _ in range(2 + n):
            if x[0] > 0:
                d["a"] = 1
                d["b"] = 2
            else:
                d["b"] = 2
                d["a"] = 1
        return names_of(**d)

    check(merged)
    check(grown)
    agree_on_any_list(keywords, X, 1)
    agree(keywords, -X, 1, may_run_in_python=True)


def test_the_views_of_a_dict_are_live():
    def at_run_time(x, n):
        d = {}
        for i in range(n):
            d[i] = 1
        k = d.values()
        d[-1] = 5
        return sum(k)

    def sized(x, n):
        d = {}
        for i in range(n):
            d[i] = 1
        return (len(d.keys()), list(reversed(d.items())), 2 in d, bool(d.values()), str(d.keys()))

    def at_compile_time(x, n):
        d = {"a": 1}
        v = d.values()
        d["b"] = n
        d["a"] = 2
        return (
            sum(v),
            list(v),
            2 in v,
            len(v),
            str(v),
            max(d.items(), key=lambda p: p[1]),
            dict(d.items()),
            np.array(list(v)),
        )

    def overwritten(x, n):
        d = {"a": 1, "b": 2}
        for k, v in d.items():
            d["b"] = 5
            d[k] = v + n
        return d

    def scaled(x, n):
        d = {0: 1}
        for i in range(n):
            d[i] = 1
        for k, v in d.items():
            d[k] = v * 2
        return d

    def handed_over(x, n):
        import math

        return (math.fsum({"a": x[0], "b": 1.0}.values()), "-".join({"a": 1, "b": n}.keys()))

    check(at_run_time)
    check(sized)
    check(at_compile_time)
    check(overwritten)
    check(scaled)
    check(handed_over)


def test_the_arrays_of_an_object_in_a_list_are_the_objects_own():
    def move(particle, n):
        seen = []
        for _ in range(n):
            seen.append(particle)
        position, before = seen[0].pos, particle.pos[0]
        position[0] = 5
        position[1:] += particle.pos[:-1]
        return before, particle.pos.copy()

    agree_on_any_list(move, Particle(1.0, np.ones(40)), 2)


def test_dicts_from_outside_can_be_sorted():
    def ranks(records):
        return [each["k"] for each in sorted(records, key=lambda each: -each["k"])]

    agree_on_any_list(ranks, [{"k": 1}, {"k": 2.5, "z": 0}], then=[([{"k": 4}, {"k": 2.5, "z": 0}],)])
