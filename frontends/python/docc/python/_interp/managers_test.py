import contextlib

import numpy as np

from docc_testing import agree, natively, needs_python

X = np.array([2.0, 0.0, 4.0, -1.0])


class Depth:
    def __init__(self, swallows=False):
        self.now = self.deepest = self.failures = 0
        self.swallows = swallows

    def __enter__(self):
        self.now += 1
        self.deepest = max(self.deepest, self.now)
        return self.now

    def __exit__(self, kind, error, traceback):
        self.now -= 1
        self.failures += kind is not None
        return self.swallows


def test_suppress_in_a_loop():
    def inverses(x):
        total = last = 0
        for v in x:
            with contextlib.suppress(ZeroDivisionError, IndexError), np.errstate(all="ignore"):
                last = v
                total += 1 / float(v) + x[int(v)]
                last = None
        return total, last

    natively(inverses, X, then=[(X[:2],), (X[:3],)])


def test_a_manager_of_the_users_sees_each_way_out():
    def nested(x):
        depth, total = Depth(), 0.0
        for v in x:
            with depth as outer, depth as inner:
                if v == 0:
                    continue
                if v < 0:
                    break
                total += outer * inner * v
        with depth:
            return total, depth.now, depth.deepest

    natively(nested, X)


def test_an_exception_reaches_the_managers_exit():
    def inverses(x, swallows):
        depth = Depth(swallows)
        for k, v in enumerate(x):
            with depth:
                x[k] = 1 / float(v)
        return depth.failures

    agree(inverses, X + 9, True, may_run_in_python=True)
    agree(inverses, X, True, then=[(X, False)], raises=ZeroDivisionError, may_run_in_python=True)


def test_a_loop_inside_a_manager_is_a_part():
    def timed(x):
        with Depth():
            for k in range(len(x)):
                x[k] += 1

    needs_python("interrupt", timed, X)
