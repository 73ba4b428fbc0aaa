import collections

import numpy as np
import pytest

from docc_testing import agree, agree_on_any_list, rng

X = rng().standard_normal(30)


def test_a_history_of_numbers():
    def converge(x, tolerance):
        errors, guess = [], x.copy()
        while not errors or errors[-1] > tolerance:
            guess = 0.5 * guess
            errors.append(np.abs(guess).max())
        return errors, np.array(errors), len(errors), sum(errors), np.mean(errors[1:])

    agree_on_any_list(converge, X, 1e-3, then=[(X, 0.7)])


def test_the_dtype_of_the_array_follows_the_items():
    def gather(x, cut):
        found, mixed = [], [0]
        for i, value in enumerate(x):
            if value > cut:
                found.append(i)
                mixed += [value]
        return np.array(found), np.array(mixed), mixed[-1]

    agree_on_any_list(gather, X, 0.5, then=[(X, 9.0)])


def test_arrays_go_in_by_reference():
    def record(x, steps):
        copies, same = [x.copy()], []
        for _ in range(steps):
            if same:
                x[:] = same[-1][::-1] + 1
            copies.append(copies[-1] + x)
            same.append(x)
        return np.stack(copies), np.concatenate(same), same

    agree_on_any_list(record, X, 4)


def test_a_stack_of_tuples_and_rows_of_lists():
    def bisect(n):
        pending, rows = [(0, n)], []
        while pending:
            low, high = pending.pop()
            if high - low > 3:
                pending.extend([(low, (low + high) // 2), ((low + high) // 2, high)])
            else:
                row = []
                for k in range(low, high):
                    row.append(k * k)
                rows.append(row)
        return rows, [k / 2 for k in range(n)]

    agree_on_any_list(bisect, 17)


def test_an_item_can_be_replaced_at_a_run_time_index():
    def tally(x):
        counts = [0, 0, 0]
        for value in x:
            counts[int(abs(value)) % 3] += 1
        return counts

    agree_on_any_list(tally, X)


def test_a_list_may_grow_under_its_loop():
    def spread(n):
        queue = [n]
        for _ in range(n):
            queue.append(1)
        for item in queue:
            if item > 1:
                queue.append(item - 1)
        return queue

    agree(spread, 3)


def test_an_inner_list_changed_later_is_changed_in_the_outer_one():
    def nest(n):
        outer = []
        for i in range(n):
            inner = [i]
            outer.append(inner)
            inner.append(-1)
        return outer

    agree_on_any_list(nest, 3)


def test_dicts_that_change_at_run_time():
    def summarize(x, settings):
        state = dict(settings, peak=None, seen=[])
        counts = {}
        for i, value in enumerate(x):
            counts[int(value)] = counts.get(int(value), 0) + 1
            if value > 1:
                state["rate"] *= 0.5
                state["seen"].append(i)
                state.update(peak=value)
        return state, counts, sum(k * n for k, n in counts.items()), 7 in counts

    agree_on_any_list(summarize, X, {"rate": 1.0}, then=[(X / 9, {"other": 2, "rate": 3.0})])


def test_filtered_comprehensions_sorting_and_strings():
    def report(x):
        peaks = [{"at": i, "height": v} for i, v in enumerate(x) if v > 0.5]
        peaks.sort(key=lambda peak: -peak["height"])
        signs = ["-+"[int(v > 0)] for v in x]
        return peaks, sorted(x)[:3], "".join(signs), dict(collections.Counter(signs)), [0.5] * len(peaks)

    agree_on_any_list(report, X)


def test_a_comprehension_of_one_array_holds_that_array():
    def repeat(x, n):
        same = [x for _ in range(n)]
        x += 1
        return same

    agree_on_any_list(repeat, X, 300)


def test_flat_and_apply_along_axis():
    def use(m):
        m.flat[::4] = 1
        return sum(m.flat), m.flat[2:5], np.apply_along_axis(lambda row, k: row[:k] * 2, 0, m, 2)

    agree_on_any_list(use, X.reshape(5, 6))


def test_strings_and_sets_of_run_time_values_can_be_tested():
    def inspect(codes):
        bases = sum("ACGT"[k] == "C" for k in codes), sum("ACGT"[k] in "AT" for k in codes)
        return bases, len(set(codes)), 3 in set(codes), bool("".join("ab"[k] for k in codes if k < 0))

    agree_on_any_list(inspect, np.array([0, 1, 1, 2]))


def shuffled_epochs(x):
    rng, order, total = np.random.default_rng(0), list(range(len(x))), 0.0
    for _ in range(3):
        rng.shuffle(order)
        for i in order:
            total = total / 2 + x[i]
    return total, order


def shuffled_literal(x):
    items = [x[0], x[1], x[2], x[3]]
    np.random.RandomState(1).shuffle(items)
    return items


def runs(x):
    pieces = np.split(x, np.flatnonzero(np.diff(x) > 1) + 1)
    pieces[0][0] = -1
    return [piece.mean() for piece in pieces]


def shapes_from_lists(x):
    n = len(x) // 2
    return np.zeros([2] * n), np.tile(x, [1] * n), np.unravel_index(1, [2] * n), np.ones(range(1, n))


@pytest.mark.parametrize("function", [shuffled_epochs, shuffled_literal, runs, shapes_from_lists])
def test_lists_of_run_time_length_meet_numpy(function):
    agree_on_any_list(function, np.array([1.0, 2, 5, 6, 9, 10]), then=[(np.arange(4.0),)])
