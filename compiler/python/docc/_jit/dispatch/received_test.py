import numpy as np
import pytest

from docc.python import DoccPerformanceWarning, native


def received(kind):
    return np.frombuffer(kind(b"\0" + np.arange(12.0).tobytes()), offset=1).reshape(3, 4)


def test_writes_and_views_reach_the_original():
    def work(a, k):
        a[0] += 100
        return a, {"row": a[1, ::-1]}, a * 2, a[0, k]

    compiled, whole = native(work), received(bytearray)
    part = whole[::-1, 1:]
    assert not part.flags.aligned
    same, views, doubled, _ = compiled(part, k=0)
    assert same is part
    np.testing.assert_array_equal(doubled, part * 2)
    views["row"][0] = -1
    np.testing.assert_array_equal(whole[1:], [[4, 5, 6, -1], [8, 109, 110, 111]])
    with pytest.raises(IndexError):
        compiled(part, 9)
    assert whole[2, 1] == 209


def test_a_read_only_one_stays_so():
    def clear(a):
        a[:] = 0

    assert not native(lambda a: a[1:])(received(bytes)).flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        native(clear)(received(bytes))


def test_what_a_copy_cannot_stand_for_runs_in_python():
    a = received(bytearray)
    with pytest.warns(DoccPerformanceWarning, match="not aligned"):
        native(lambda x, y: x + y)(a, a[::-1])
    with pytest.warns(DoccPerformanceWarning, match="not aligned"):
        native(lambda x=a: x + 1)()
