"""Results own their memory and have identities, as NumPy's and Python's do."""

import dataclasses
import pickle

import numpy as np
import pytest

from docc.python import native
from docc_testing import assert_same

X = np.arange(12.0).reshape(3, 4)


def steps(x):
    for _ in range(len(x)):
        y = x.copy()
        y[1:] += x[:-1]
        x = y
    return x


def history(x):
    found = []
    for k in range(len(x)):
        found.append(x[k] * 2)
    return found[-1]


@pytest.mark.parametrize("target", ["none", "openmp"])
@pytest.mark.parametrize(
    "function",
    [lambda x: x * 2, lambda x: x[x > 4], lambda x: x[x < 0], lambda x: x @ x.T * 1j, steps, history],
)
def test_a_new_array_owns_its_memory(function, target):
    got, want = native(function, target=target)(X), function(X)
    assert got.base is None and got.flags.owndata
    got.flags.writeable = False
    got.flags.writeable = True
    for size in (100_000, 5):
        got.resize(size)
        want.resize(size)
        assert_same(got, want)


def test_numpy_can_use_the_allocator_of_a_result():
    got = native(lambda x: -x.T)(X)
    assert got.base is None and got.flags.f_contiguous
    got.sort(axis=1)  # It takes a buffer for the strided axis.
    assert_same(pickle.loads(pickle.dumps(got)), np.sort(-X.T, axis=1))
    got.__setstate__(X.__reduce__()[2])
    assert_same(got, X)


def test_views_have_the_owner_as_their_base():
    def views(x):
        a = x * 2
        return a[1:], a, a[:], (x + 1)[::-1, 1]

    tail, whole, same, alone = results = native(views)(X)
    assert_same(results, views(X))
    assert tail.base is whole and same.base is whole and whole.base is None
    with pytest.raises(ValueError, match="cannot resize"):
        whole.resize(100)
    alone.flags.writeable = False
    alone.flags.writeable = True
    del whole, same, results
    native(views)(X + 100)
    assert_same(tail, X[1:] * 2)


def test_a_read_only_view_leaves_its_array_writable():
    def both(x):
        a = x[0] * 2
        return np.broadcast_to(a, a.shape), a

    view, array = native(both)(X)
    assert not view.flags.writeable and array.flags.writeable and view.base is array


@dataclasses.dataclass
class Pair:
    first: object
    second: object


def twice(x, flag):
    a = x * 2
    view, items, made, kept = a[1:], [a, 1], Pair(a, 2), []
    for _ in range(len(x)):
        kept.append(a)
    either = a if flag[0] else x * 3
    return [
        (a, a),
        (view, view),
        (items, items),
        (made, made),
        (made.first, items[0]),
        (either, a),
        (kept[0], a),
    ]


def test_what_is_returned_twice_is_one_object():
    compiled = native(twice)
    for flag in np.array([[True], [False]]):
        assert [a is b for a, b in compiled(X, flag)] == [a is b for a, b in twice(X, flag)]


def test_a_list_that_is_returned_twice_on_one_path():
    def lists(x):
        a = [x[0]]
        b = a if x[0] > 0 else [2 * x[0]]
        return a, b

    compiled = native(lists)
    for x in (np.ones(1), -np.ones(1)):
        a, b = compiled(x)
        assert_same((a, b), lists(x))
        assert (a is b) == (x[0] > 0)
