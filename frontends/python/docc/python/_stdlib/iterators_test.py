"""Generators, `enumerate`, `zip` and `reversed`, and what changes while they run."""

# The spelling is what is tested.
# ruff: noqa: B905, C416

import numpy as np

from docc_testing import agree, needs_python

X = np.array([0.5, -1, 2, 3, -0.25, 1.5])


def check(function, raises=None):
    """The calls take both ways of a test of `x[0]`, and the last runs no `range(n)`."""
    agree(function, X, 4, then=[(-X, 3), (X[:3], 0)], raises=raises)


def refused(function, message):
    needs_python(message, function, X.copy(), 4)


def test_items_are_computed_when_they_are_asked_for():
    def enumerated(x, n):
        for i, v in enumerate(x[k] for k in (0, 1)):
            x[i + 1] = v + 1

    def zipped(x, n):
        for i, v in zip((1, 2), (x[k] for k in (0, 1))):
            x[i] = v + 1

    def of_a_list(x, n):
        items = [1, 2, 3]
        for i, (a, b) in enumerate(zip(items, items)):
            items[(i + 1) % 3] = a + b
        return items

    def drawn(x, n):
        r = np.random.default_rng(0)
        for i, v in enumerate(r.random() for _ in (1, 2, 3)):
            if i == n:
                break
            x[i] = v + r.random()
        return r.random()

    def rebound(x, n):
        k = 1
        g = (v * k for v in x)
        k = n
        t = 0
        for v in g:
            t += v
            k += 1
        return t

    check(enumerated)
    check(zipped)
    check(of_a_list)
    check(drawn)
    check(rebound)


def test_an_inner_generator_sees_the_latest_value_of_a_variable():
    def kept(x, n):
        gs = [(v * i for v in (1, 2)) for i in (1, 2, 3)]
        return [sum(g) for g in gs]

    def used_at_once(x, n):

        def g(k):
            return (v * k for v in x)

        return (
            sum((a + b for a, b in zip(g(2), g(n)))),
            [list(r) for r in ((i * j for j in range(2)) for i in range(3))],
        )

    check(kept)
    check(used_at_once)


def test_nested_and_filtered_generators():
    def filtered(x, n):
        return (
            sum(a * b for a in x if a > 0 for b in range(n)),
            [(i, j) for i in range(n) if i % 2 for j in range(i) if j != 1],
        )

    def three_deep(x, n):
        return (
            [(i, j, k) for i in range(n) for j in (0, 1) if i != j for k in range(j, i) if x[k] > 0],
            {i * 9 + j: x[j] for i in range(n) if x[i] > 0 for j in range(i)},
            [(i, v) for i, v in enumerate(a * b for a in x[:n] for b in (1, 2))],
        )

    def over_a_filter(x, n):
        return sum(a * b for a in (v for v in x if v > 0) for b in range(n))

    def shadowing(x, n):
        i = 7
        return (
            [i for i in range(n) for i in range(i)],
            sum(sum(i * j for j in range(i)) for i in range(n)),
            i,
            max((a + b for a in x for b in x[:n]), default=0),
        )

    def left_early(x, n):
        t = 0
        for v in (a * b for a in x for b in range(n)):
            if v > 3:
                break
            t += v
        else:
            t = -t
        return t

    def ragged(x, n):
        rows = []
        for i in range(n):
            rows.append([j for j in range(i)])
        return ([v for r in rows if r for v in r], any(v == 2 for r in rows for v in r))

    check(filtered)
    check(three_deep)
    check(over_a_filter)
    check(shadowing)
    check(left_early)
    check(ragged)


def test_enumerate_counts_the_items_that_pass():
    def of_an_array(x, n):
        return [(i, v) for i, v in enumerate((v for v in x if v > 0), 1)]

    def of_a_tuple(x, n):
        return (
            [(i, v) for i, v in enumerate(v for v in (x[0], x[1], x[2]) if v > 0)],
            [(x, x * 2)[i] for i, _ in enumerate(k for k in (1, 2, 3) if k != 2)],
        )

    check(of_an_array)
    check(of_a_tuple)


def test_a_strict_zip():
    def with_an_array(x, n):
        return list(zip((1, 2, 3), x, strict=True))

    def of_tuples(x, n):
        return list(zip((1, 2), (1, 2, 3), strict=True))

    check(with_an_array, ValueError)
    check(of_tuples, ValueError)


def test_a_sequence_whose_type_depends_on_the_path():
    def arrays(x, n):
        m = np.outer(x, x)
        m = m.T if x[0] > 0 else m.astype(np.float32)
        y = x if n else np.arange(3)
        t = 0
        for i, r in enumerate(m):
            t += i * r[0]
        for a, b in zip(y, reversed(m)):
            t += a * b[1]
        return (t, [v for v in y], list(map(abs, y)))

    def written(x, n):
        m = np.ones((3, 3))
        v = m.T if x[0] > 0 else m
        for i, r in enumerate(v):
            r += i
        return m

    def mixed(x, n):
        y = (1, 2.5) if x[0] > 0 else x[::2] if n else []
        return ([(i, v) for i, v in enumerate(y)], list(reversed(y)))

    def missing(x, n):
        y = None if n == 0 else x
        return sum((a * b for a, b in zip(y, x)))

    check(arrays)
    check(written)
    check(mixed)
    check(missing, TypeError)


def test_growing_under_a_loop_is_refused_however_it_is_done():
    def in_the_last_step(x, n):
        items = [1]
        for v in items:
            if v < 3:
                items.append(v + 1)
        return items

    def by_another_name(x, n):
        d = {"q": [1]}
        for i in range(n):
            d["q"].append(i)
            d[i] = [0]
        for v in d["q"]:
            if v == 1:
                d["q"].append(7)
            x[0] += v
        return d

    def after_an_inner_loop(x, n):
        items = [1]
        for i in range(n):
            items.append(i)
        t = 0
        for a in items:
            for _ in items:
                t += 1
            if a == 1:
                items.append(9)
        return t

    def before_the_first_step(x, n):
        items = []
        for i in range(n):
            items.append(i)
        g = (v for v in items)
        items.append(5)
        return sum(g)

    def from_empty(x, n):
        items = []
        g = enumerate(items)
        items.append(5)
        return list(g)

    def a_dict(x, n):
        d = {0: 1}
        for i in range(n):
            d[i] = 1
        for k in d:
            d[k + 100] = 1
        return d

    def a_known_dict(x, n):
        d = {0: 1}
        for k in d:
            d[k + 100] = 1
        return d

    def in_a_comprehension(x, n):
        items = [1]
        return [items.append(2) for v in items if v == 1]

    refused(in_the_last_step, "changes while a loop runs")
    agree(by_another_name, X, 4)
    agree(after_an_inner_loop, X, 4)
    refused(before_the_first_step, "changes while a loop runs")
    refused(from_empty, "changes while a loop runs")
    agree(a_dict, X, 4, raises=RuntimeError, may_run_in_python=True)
    needs_python("changes while a loop runs", a_known_dict, X, 4, raises=RuntimeError)
    refused(in_a_comprehension, "changes while a loop runs")


def test_another_list_may_grow_under_a_loop():
    def frontiers(x, n):
        f = [n]
        t = 0
        while f:
            nx = []
            for u in f:
                t += u
                if u > 0:
                    nx.append(u - 1)
                    nx.append(u - 2)
            f = nx
        return t

    def copies(x, n):
        items = [1]
        for i in range(n):
            items.append(i)
        for v in items[:]:
            items.append(v)
        for _ in list(items):
            items.pop()
        for v in items.copy():
            items.append(v)
        return items

    def after_unpacking(x, n):
        items = [1]
        for _ in range(n):
            (a,) = items
            items.append(a + 1)
            items.pop(0)
        return items

    def extended_by_itself(x, n):
        items = [1]
        for i in range(n):
            m = items if i % 2 else [3]
            items.extend(m)
        return items

    check(frontiers)
    check(copies)
    check(after_unpacking)
    check(extended_by_itself)


def test_an_inner_clause_may_reuse_a_name():
    def flatten(x, n):
        return sum(v for v in np.outer(x, x[: n + 1]) if v[0] > 0 for v in v)

    check(flatten)
