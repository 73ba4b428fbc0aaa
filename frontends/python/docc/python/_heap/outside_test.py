"""The caller's lists, dicts and objects, read and changed."""

import collections
import dataclasses
import heapq
import importlib
import sys
import threading
import types

import numpy as np
import pytest

from docc.python import DoccPerformanceWarning, native
from docc.python._function import NativeFunction
from docc_testing import agree, natively, needs_python, rng

X = rng().standard_normal(1000).tolist()


@dataclasses.dataclass
class Body:
    name: str
    place: float
    speed: float = 0.0
    partner: object = None

    @property
    def energy(self):
        return self.speed**2 / 2


@dataclasses.dataclass
class Rod:
    heat: np.ndarray
    rate: float
    time: float = 0

    def step(self):
        self.heat = self.heat + self.rate * (np.roll(self.heat, 1) - self.heat)
        self.heat[0] = 0
        self.time += self.rate


def highest(items):
    best = items[0]
    for item in items:
        best = max(best, item)
    return best


def test_one_variant_serves_lists_of_any_length():
    compiled = native(highest)
    assert [compiled(X[:n]) for n in range(20, 1000, 50)] == [max(X[:n]) for n in range(20, 1000, 50)]
    assert len(compiled._variants) == 1


def test_items_of_other_types_compile_again():
    natively(highest, X, then=[([*X, 7],), ([*range(99)],), (tuple(X),), ([*map(np.float32, X)],), (X,)])
    agree(highest, [*X, None], raises=TypeError)
    needs_python("64 bits", highest, [*range(99), 2**70])


def test_changes_reach_the_caller_and_its_other_names():
    def f(rows, extra):
        gone = rows.pop()
        gone.append(len(rows))
        for row in rows:
            row[0] += extra[-1]
        rows.insert(0, extra)
        return rows[1]

    shared, extra = [1.0], [0.5]
    rows = [shared, [2.0], shared, gone := [3.0]]
    assert native(f)(rows, extra) is shared
    assert rows == [[0.5], [2.0], [2.5], [2.0]] and rows[0] is extra and rows[3] is shared
    assert gone == [3.0, 3]


def test_two_arguments_that_are_one_list_in_a_later_call():
    def f(source, target):
        for k in range(1, len(source)):
            target[k] += source[k - 1]
        return source[2]

    compiled = native(f)
    for n in (3, 30):
        assert compiled([1] * n, [1] * n) == 1
        same = [1] * n
        assert compiled(same, same) == 3 and same == [*range(1, n + 1)]


def test_an_exception_leaves_the_changes_so_far():
    def f(items):
        for k in range(len(items) + 1):
            items[k] = 1 / items[k]

    with pytest.raises(ZeroDivisionError):
        native(f)(items := [2, 4, 0, 8])
    assert items == [0.5, 0.25, 0, 8]


@pytest.mark.filterwarnings("ignore::docc.python.DoccPerformanceWarning")
def test_a_call_that_starts_over_changes_its_lists_once():
    def f(items, n):
        for _ in range(n):
            items.append(items[-1] * 1000)

    native(f)(items := [1], 9)
    assert items == [1000**k for k in range(10)]


def test_dicts_sets_and_deques():
    def f(weights, graph, seen, queue, counts):
        while queue:
            node = queue.popleft()
            counts[node % 3] += 1
            for other in graph[node]:
                if other not in seen:
                    seen.add(other)
                    queue.append(other)
                    weights[other] = weights[node] + weights.pop(-1, 0.5)
        return len(weights)

    graph = {k: [(k * 7 + 1) % 300, (k * k) % 300] for k in range(300)}
    for counts in (collections.Counter(), collections.defaultdict(int)):
        natively(f, {-1: 2.0, 0: 0.0}, graph, {0}, collections.deque([0]), counts)


def test_the_callers_loop_over_a_dict_goes_on():
    @native
    def double(table, key):
        table[key] *= 2

    table = dict.fromkeys(range(9), 1)
    del table[0], table[3]
    for key in table:
        double(table, key)
    assert table == dict.fromkeys([1, 2, 4, 5, 6, 7, 8], 2)


def test_a_heap_of_tuples():
    def f(events, n):
        for _ in range(n):
            time, kind = heapq.heappop(events)
            heapq.heappush(events, (time + kind + 0.5, (kind + 1) % 3))

    natively(f, sorted((abs(x), k % 3) for k, x in enumerate(X)), 500)


def test_a_list_of_objects():
    def f(bodies, dt):
        for body in bodies:
            body.speed -= dt * (body.place - (body.partner or body).place)
            body.place += dt * body.speed
        return max(bodies, key=lambda each: each.energy).name

    bodies = [Body(f"number {k}", x) for k, x in enumerate(X[:40])]
    for body, partner in zip(bodies[::2], bodies[1::2], strict=True):
        body.partner = partner
    natively(f, bodies, 0.1, then=[(bodies[:2], 0.5), (bodies[:0] + bodies[1:2] * 3, 0.5)])


def test_attributes_that_are_arrays():
    def f(rod, n):
        for _ in range(n):
            rod.step()
        return rod.time

    natively(
        f, Rod(np.array(X), 0.25), 7, then=[(Rod(np.arange(5.0), 0.5), 0), (Rod(np.array(X)[::2], 1), 2)]
    )
    first = np.ones(4)
    native(f)(rod := Rod(first, 0.5), 0)
    assert rod.heat is first


def test_new_attributes_and_namespaces():
    def f(state, other):
        state.total = state.total + 1 if hasattr(state, "total") else 0
        state.last = [other.total]

    def g(same):
        f(same, same)

    natively(g, state := types.SimpleNamespace(total=3))
    native(g)(state)
    assert vars(state) == {"total": 4, "last": [4]}


def test_a_list_of_arrays_shares_their_memory():
    def f(arrays, whole):
        for k in range(1, len(arrays)):
            arrays[k][1:] += whole[k - 1, :-1]
        arrays.append(whole[0] * 2)

    whole = np.ones((300, 4))
    natively(f, list(whole), whole)


COUNTING = """
import counting
CALLS = 0
def count(n):
    global CALLS
    for _ in range(n):
        CALLS += 1
    return so_far()
def so_far():
    return CALLS, counting.CALLS
"""


def test_globals(tmp_path, monkeypatch):
    (tmp_path / "counting.py").write_text(COUNTING)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("counting")
    compiled = native(module.count)
    assert [compiled(3), compiled(4), module.CALLS] == [(3, 3), (7, 7), 7]
    assert len(compiled._variants) == 1 and compiled._splits is None


def test_a_closures_variable():
    total = 0

    def read():
        return total

    @native
    def add(items):
        nonlocal total
        for item in items:
            total += item
        return read()

    assert [add(np.arange(4.0)), add(np.arange(3.0)), total] == [6.0, 9.0, 9.0]
    assert add._variants and add._splits is None


def test_printing_shows_the_changes_so_far(capsys):
    def f(body, items):
        for k in range(2):
            body.place += 1
            items.append(k)
            print(body.place, items, body)

    f(Body("a", 0.0), [])
    wanted = capsys.readouterr().out
    with pytest.warns(DoccPerformanceWarning, match="print is called by code that changes"):
        native(f)(Body("a", 0.0), [])
    assert capsys.readouterr().out == wanted


def test_threads_that_change_one_list_lose_nothing():
    @native
    def work(results, number, n):
        total = 0
        for k in range(n):
            total = (total * 3 + k) % 1009
        results.append(number)
        results[0] += 1
        return total

    work(results := [0], 0, 5)
    threads = [threading.Thread(target=work, args=(results, k, 3 * 10**6)) for k in range(1, 5)]
    for action in (threading.Thread.start, threading.Thread.join):
        for each in threads:
            action(each)
    assert results[0] == 5 and sorted(results[1:]) == [0, 1, 2, 3, 4]


def test_a_flag_that_another_thread_may_set_is_not_read_from_a_copy():
    def f(state):
        state.running = True
        while state.running:
            state.steps += 1
            state.running = state.steps < 5

    needs_python("polls state.running", f, types.SimpleNamespace(steps=0, running=False))


def test_no_reference_is_kept_or_lost():
    def f(rows, arrays):
        rows.reverse()
        arrays.reverse()
        return rows[0], arrays[0]

    compiled, row, array = native(f), [1.5], np.ones(2)
    arguments = [row] * 30, [array] * 30
    compiled(*arguments)
    before = sys.getrefcount(row), sys.getrefcount(array)
    for _ in range(50):
        compiled(*arguments)
    assert (sys.getrefcount(row), sys.getrefcount(array)) == before


def test_what_has_not_changed_is_left_alone():
    @native
    def drain(stock, queue, items, key):
        for _ in range(2):
            stock[key] -= 1
            items.append(key)
            if stock[key] < 0:
                del stock[key]
                queue.append(key)

    stock, queue, items = dict.fromkeys([*range(6), np.nan], 10), collections.deque([1, 2]), [np.nan]
    del stock[0]
    for key in stock:
        for _ in queue if type(key) is int else ():
            drain(stock, queue, items, key)
    assert stock == {**dict.fromkeys(range(1, 6), 6), np.nan: 10} and items.count(np.nan) == 1


def test_an_object_and_its_dict():
    def f(state, names, n):
        for _ in range(n):
            state.x += 1
            names["x"] += 10
        return state.x

    def reads(state, names, n):
        for _ in range(n):
            names["x"] += 10
        return state.x

    for function, wanted in ((f, 33), (reads, 30)):
        compiled, state = native(function), types.SimpleNamespace(x=0)
        compiled(types.SimpleNamespace(x=0), {"x": 0}, 3)
        with pytest.warns(DoccPerformanceWarning, match="also its dict"):
            assert compiled(state, vars(state), 3) == state.x == wanted


@pytest.mark.parametrize("target", ["none", "openmp"])
def test_an_exception_leaves_objects_and_arrays_in_step(target):
    def f(state, totals, x):
        for k in range(100):
            state.energy[0] += 1
            totals[0] += 1
            state.steps += 1
            totals[1] += x[k]

    state, totals = types.SimpleNamespace(energy=np.zeros(1), steps=0), [0.0, 0.0]
    with pytest.raises(IndexError):
        native(f, target=target)(state, totals, np.ones(50))
    assert (state.energy[0], state.steps, totals) == (51, 51, [51, 50])


def test_a_call_that_looks_at_little_of_a_large_dict_is_left_to_python():
    calls = []

    class Counted(NativeFunction):
        def _in_python(self, for_errstate):
            calls.append(for_errstate)
            return super()._in_python(for_errstate)

    look = native(lambda table, keys: sum(table[key] for key in keys))
    look.__class__, table = Counted, {k: k for k in range(100_000)}
    assert [look(table, (k, 2)) for k in range(50)] == [*range(2, 52)] and calls
