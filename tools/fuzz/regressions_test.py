"""One test for each bug that fuzzing has found."""

import numpy as np

from docc_testing import agree


def test_a_variable_keeps_the_layout_of_the_path_taken():
    def f(a, flag):
        t = a.T if flag[0] else a
        u = t + 1
        u.ravel()[1] = 50
        return u

    a = np.arange(9.0).reshape(3, 3)
    agree(f, a, np.array([True]), then=[(a, np.array([False]))])


def test_the_most_negative_slice_step():
    agree(lambda a, step: a[::step], np.arange(5.0), -(2**63))


def test_clip_broadcasts_into_out():
    agree(lambda a, out: np.clip(a, 0, 2, out=out), np.arange(4.0), np.zeros((3, 4)))
