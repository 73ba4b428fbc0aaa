import numpy as np

from docc_testing import agree, rng

GRID = rng().random((4, 5))


def test_take_and_compress():
    def f(a, i, out):
        np.take(a, i, axis=0, out=out)
        return (
            (np.take(a, i), a.take(i, 1), a.T.take(7), np.take(a, [[0], [1]], -1), a.take(1, axis=0)),
            (a.take(i * 9, mode="wrap"), a.take(i * 9, 1, mode="clip")),
            (np.compress([0, 1, 1], a, axis=1), a.compress(a[0] > 0.5), np.extract(a > 0.5, a.T)),
        )

    out = np.zeros((3, 5))
    agree(f, GRID, np.array([3, -1, 0]), out, then=[(GRID, np.array([4, 0, 0]), out)], raises=IndexError)


def test_along_axis():
    def f(a, i):
        found = np.take_along_axis(a, i, 1), np.take_along_axis(a, i[:1]), np.take_along_axis(a, i[0], None)
        np.put_along_axis(a, i, a[:, :3] + 1, 1)
        np.put_along_axis(a, a.argmax(axis=0, keepdims=True), -1, axis=0)
        return found, np.take_along_axis(a[:1], i, axis=-1)

    i = rng().integers(-5, 5, (4, 3))
    agree(f, GRID, i, then=[(GRID, i + 5), (GRID, i[:2])], raises=IndexError)


def test_ufunc_at():
    def f(a, counts, i):
        np.add.at(counts, i, 100)
        np.add.at(counts, i, 1.5)
        np.add.at(a, (i, i), a[0, :4])
        np.subtract.at(a, i, np.arange(5))
        np.maximum.at(a, (slice(None), i), 0.5)
        np.multiply.at(a, a > 1, a[a > 1])
        np.negative.at(a[0], i)
        np.add.at(a, 1, a[0])
        np.add.at(a, (2, 2), 1)

    counts = np.zeros(4, np.int8)
    agree(f, GRID, counts, np.array([1, 1, -3, 2]), then=[(GRID, counts, np.arange(1, 5))], raises=IndexError)


def test_select():
    def f(a, k):
        return (
            np.select([a < 0.3, a < 0.6], [a, 2], default=-a),
            np.select((k > 1, k > 0), (k, 7)),
            np.select([k > 0], [a.astype(np.float32)], np.nan),
            np.select([a[0, 0] > 0], [1]),
        )

    agree(f, GRID, np.arange(5, dtype=np.int8))
