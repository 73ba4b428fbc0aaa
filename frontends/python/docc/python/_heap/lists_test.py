"""Lists and deques on the heap give what Python's give, and call no Python on the way."""

import bisect
import heapq
from collections import deque

import numpy as np
import pytest

from docc.python import native
from docc_testing import agree, natively, rng

X = rng().standard_normal(50)
K = rng().integers(0, 9, 50)


def test_a_list_as_a_stack():
    def peaks(x):
        stack, dropped = [], 0
        for value in x:
            while stack and stack[-1] < value:
                dropped += stack.pop()
            stack.append(value)
        return stack, dropped, len(stack), np.array(stack)

    natively(peaks, X, then=[(X[:0],), (K,)])


def test_items_keep_their_types():
    def mixed(x):
        items = [0] * len(x)
        for i in range(0, len(x), 3):
            items[i] += float(x[i])
        items.append(None)
        items.append((1, np.float32(x[0]), "a", 2j * len(x), x[1] > 0))
        return items

    natively(mixed, X)


def test_nested_lists_share_their_rows():
    def grids(n):
        own, shared = [[0.0] * n for _ in range(n)], [[0] * n] * n
        for i in range(n):
            own[i][i] = i / 2
            shared[i][i] += i
        row = own[-1]
        row.append(1.0)
        return own, shared, row, row is own[n - 1], shared[0] is shared[1], own[0] is own[1]

    natively(grids, 300, then=[(2,)])
    own, shared, row, *_ = native(grids)(300)
    assert row is own[-1] and shared[0] is shared[1]


def test_methods():
    def edits(k, at):
        items = [int(each) for each in k]
        items.insert(at, 20)
        items.remove(items[3])
        items.extend(items)
        items += (1, 2)
        items.reverse()
        found = items.count(3), items.index(20), 20 in items, 21 in items, items.pop(at % 5)
        del items[2]
        del items[1:at]
        other = items.copy()
        other *= 2
        return items, found, other, items + other, items == other, items < other, items != list(items)

    natively(edits, K, 4, then=[(K, -3), (K, 1000), (K, -1000)])


@pytest.mark.parametrize("step", [1, 2, -1, -3, 2**62])
def test_slices(step):
    def sliced(n, start, stop, step):
        items = list(range(n))
        items.append(n)
        part = items[start:stop:step]
        items[start:stop:step] = [-each for each in part]
        items[start:stop] = part
        items[:0] = items
        return part, items

    bounds = [-30, -4, 0, 3, 30]
    natively(sliced, 12, 2, 9, step, then=[(12, a, b, step) for a in bounds for b in bounds])


@pytest.mark.parametrize(
    "change", [lambda a, k: a[k], lambda a, k: a.pop(k), lambda a, k: a.index(k), lambda a, k: a.remove(k)]
)
def test_errors(change):
    def f(n, k):
        items = []
        for i in range(n):
            items.append(i)
        return change(items, k)

    agree(f, 300, 1, then=[(300, 300), (300, -301), (0, 0)], raises=(IndexError, ValueError))


def test_a_loop_sees_the_items_that_it_adds():
    def collatz(n):
        seen = [n]
        for value in seen:
            if value > 1:
                seen.append(3 * value + 1 if value % 2 else value // 2)
        seen.append(0)
        for value in seen:
            if value % 2:
                seen.remove(value)
        return seen

    natively(collatz, 27, then=[(1,)])


def test_sorting_is_stable():
    def orders(x, k):
        pairs = [(int(a), float(b)) for a, b in zip(k, x, strict=True)]
        mixed = [0 if b < 0 else b for _, b in pairs]
        mixed.sort()
        return sorted(pairs), sorted(pairs, key=lambda pair: -pair[0], reverse=True), mixed

    natively(orders, X, K, then=[(X[:0], K[:0])])
    agree(orders, np.where(K == 3, np.nan, X), K, may_run_in_python=True)


def test_arrays_of_lists():
    def arrays(k, least):
        ints, pairs, rows, mixed = [], [], [], []
        for each in k:
            if each >= least:
                ints.append(int(each))
                pairs.append((each, each / 2))
                rows.append([1, int(each)])
                mixed.append(0.5 if each == 0 else 1)
        return np.array(ints), np.array(pairs), np.asarray(rows, np.int8), np.array(mixed)

    natively(arrays, K, 0, then=[(K, 1), (K, 100)])


def test_heaps_have_pythons_layout():
    def heaps(x, k):
        heap, taken = [(float(each), 0) for each in k], []
        heapq.heapify(heap)
        for i in range(len(x)):
            heapq.heappush(heap, (float(k[i]), i))
            taken.append(heapq.heappop(heap) if x[i] > 0 else heapq.heappushpop(heap, (4.0, -i)))
            if x[i] > 1:
                taken.append(heapq.heapreplace(heap, (float(x[i]), i)))
        return heap, taken

    natively(heaps, X, K)


def test_bisect():
    def inserted(k):
        items, places = [], []
        for each in k:
            places.append((bisect.bisect_left(items, each), bisect.bisect(items, each)))
            bisect.insort(items, each)
        return items, places

    natively(inserted, K)


def test_deques():
    def queues(k):
        waiting, done = deque([7]), []
        for each in k:
            if each < 3:
                waiting.append(each)
            elif each < 5:
                waiting.appendleft(each)
            elif waiting:
                done.append(waiting.popleft() if each < 7 else waiting.pop())
                done.append(waiting[-1] + waiting[0] if waiting else sum(waiting))
        return waiting, done

    long = rng(1).integers(0, 9, 5000)
    natively(queues, K, then=[(long,), (np.sort(long),)])


def test_dead_lists_are_freed_and_live_ones_are_not():
    def churn(n):
        kept = [[i] for i in range(n // 1000)]
        total = 0
        for i in range(n):
            row = [i] * (i % 100)
            row.append(1)
            total += len(row) + kept[i % len(kept)][0]
            if i % 997 == 0:
                kept[i % len(kept)] = row
        return total, kept

    natively(churn, 200_000)


def test_a_loop_over_a_slice_sees_the_list_as_it_was():
    def pairs(n, changes):
        items, total = list(range(n)), 0
        items.append(n)
        for k, a in enumerate(items):
            for b in items[k + 1 :: 2]:
                total += a * b
                if changes:
                    items[-1] += 1
        return total

    natively(lambda n: pairs(n, False), 30)
    natively(lambda n: pairs(n, True), 30)


def test_a_tuple_of_a_generator_that_skips_items():
    natively(lambda x: tuple(v for v in x if v > 3), np.arange(30))


class Total:
    def __init__(self, x):
        self.value = x.sum()
        if x[0] > 0:
            return
        x[0] = 3


def test_an_item_that_is_added_before_a_jump():
    def note(rows, x):
        rows.append(x.sum())
        if x[0] > 0:
            return
        x[0] = 3

    def before_return(x):
        note(rows := [1.0], x)
        return rows, Total(x).value

    def before_exception(x):
        rows = [[1]]
        try:
            rows.append([v for v in x if v > 0])
            x[int(x[0]) * 9] = 2
        except IndexError:
            x[1] = 5
        return rows

    for function in (before_return, before_exception):
        natively(function, np.ones(3), then=[(np.zeros(3),)])


def test_a_comparison_that_empties_a_heap_raises():
    class Greedy:
        def __init__(self, heap):
            self.heap = heap

        def __lt__(self, other):
            self.heap.clear()
            return True

    def pushed(n):
        heap = []
        for _ in range(n):
            heapq.heappush(heap, Greedy(heap))
        return len(heap)

    agree(pushed, 1, then=[(5,)], raises=RuntimeError)


def test_copies_of_a_loop_over_lists_share_a_function():
    def marked(n, m, limits):
        marks, levels, total = [[False] * m for _ in range(n)], [[0] for _ in range(n)], 0
        for i in range(n):
            for j in range(m):
                marks[i - 1][1] += 1
                total += limits[j] if levels[i][j - 1] < limits[j] else len(marks)
        return marks

    agree(marked, 2, 2, [1.5] * 2, then=[(2, 3, [1.5] * 3)], raises=IndexError, fp_contract=False)


def test_a_heap_keeps_its_items_when_a_comparison_raises():
    def spoiled(n):
        heap = [(k // 3, k) for k in range(n)]
        try:
            heapq.heappush(heap, (1, None))
            heapq.heappop(heap)
        except TypeError:
            return heap, True
        return heap, False

    agree(spoiled, 20, then=[(3,), (7,), (40,)])
