import numpy as np

from docc.python import native
from docc_testing import agree, needs_python
from docc_testing.expressions import same_errors, same_results


def test_filled_arrays_and_copies():
    same_results(
        """np.zeros(n); np.ones((n, 2), "i1", "F"); np.zeros(()); np.full((2, n), 1.5); np.full(n, n)
        np.full(2, 2.7, int); np.full((2, 4), a[0]); np.zeros_like(a); np.ones_like(a, bool)
        np.full_like(a, 2.5); np.zeros_like(a, shape=(2, n)); np.ones_like(a, order="C")
        np.zeros_like(1.5); np.eye(n); np.eye(2, n, -1, int); np.identity(n, complex); np.array(a)
        np.array(a, order="C"); np.asarray(a); np.asarray(a, float); np.ascontiguousarray(a); a.copy()
        np.asfortranarray(a); np.copy(a); np.array([[1, n], [2.5, True]]); np.array([a[0], a[1]])
        np.array(n, ndmin=2); np.array([]); np.array(range(n)); np.array(a[::-1, ::2])
        np.ones_like(a, shape=5, order="F"); np.empty(0); np.zeros_like(a[0], shape=(2, 3), order="F")
        np.array(a, ndmin=3); np.asarray(a, order="A"); np.array(a[::2], order="A")""",
        a=np.arange(12, dtype="i4").reshape(4, 3).T,
        n=3,
    )


def test_ranges():
    same_results(
        """np.arange(n); np.arange(2, n); np.arange(n, -3, -2); np.arange(n, 2); np.arange(0, 1, x)
        np.arange(n, dtype="f4"); np.arange(0.5, n, 1.5, int); np.arange(np.int8(3))
        np.arange(np.float32(3)); np.arange(1, 1.3, x); np.arange(stop=n); np.linspace(0, 1)
        np.linspace(x, n, n, False); np.linspace(0, 1, 1, retstep=True); np.linspace(0, n, 0)
        np.linspace(-n, n, 4, dtype=int); np.linspace(0, 1j, 3); np.linspace(np.zeros(2), n, 3)
        np.linspace(n, 0, n, retstep=True); np.linspace(np.float32(0), 1, n); np.logspace(0, 2, n)
        np.logspace(x, 3, 4, False, 2, "f4"); np.linspace([0, 1], [2, 5], 3)""",
        n=7,
        x=0.1,
    )


def test_grids():
    same_results(
        """np.mgrid[0:n, 1:4]; np.mgrid[:n]; np.mgrid[0:1:5j]; np.mgrid[0:1:x, n:0:-2]
        np.mgrid[-1:1:n * 1j, 0:2]; np.ogrid[:n, :3, 1:2:1j]; np.ogrid[0:n:2, :2]; np.ogrid[1:2:x]
        np.meshgrid(v, v[:2] * 2.0); np.meshgrid(v); np.meshgrid(v, v[1:], [1, 2], indexing="ij")
        np.meshgrid(v, v[1:], v[:2], sparse=True); np.indices((n, 2)); np.indices((2, n), "f4", True)
        np.fromfunction(lambda i, j: i * n + j, (n, 3))
        np.fromfunction(lambda i, j, k: i + k, (2, n), dtype=int, k=2)""",
        n=5, x=0.3, v=np.arange(4, dtype="i2"),
    )  # fmt: skip


def test_sizes_are_not_compiled_in():
    def f(n, m):
        i, j = np.mgrid[0:n, 0:m]
        return i * j + np.tri(n, m) + np.eye(n, m), np.linspace(0, 1, n), np.tile(np.arange(n), m)

    agree(f, 3, 4, then=[(6, 2), (1, 1), (0, 3)])


def test_errors():
    same_errors(
        """np.zeros(-n); np.zeros(1.5); np.ones((n, 2**60)); np.arange(0, n, 0); np.arange(0, np.nan)
        np.linspace(0, 1, -n); np.linspace(0, 1, 2.5); np.array([[1, n], [2]]); np.array([n * 100], "i1")
        np.full(2, n * 100, "i1"); np.eye(-n); np.full(2, [1, 2, 3]); np.asarray([1], copy=False)
        np.meshgrid([1], indexing="yx"); np.mgrid[n:0, :2]; np.zeros(2, order="X"); np.indices((n, -1))""",
        n=3,
    )


def test_a_range_that_numpy_would_wrap_is_left_to_it():
    compiled = native(lambda first, last: np.arange(first, last, 1))
    assert compiled(np.int8(-20), np.int8(100)).size == 120
    for bounds in ((np.int8(-100), np.int8(100)), (np.uint8(250), np.uint8(4))):
        needs_python("out of bounds", compiled.py_func, *bounds)


def named_slices(a, n):
    inner = np.s_[1:-1, n:]
    return a[inner], a[np.index_exp[:n]], a[np.s_[n]]


def test_slices_can_be_named():
    agree(named_slices, np.arange(20).reshape(4, 5), 2)


def test_an_eye_that_is_stored():
    def f(n, m, k):
        return np.eye(n, m, k, np.uint8), np.eye(n, m, k, np.float32, "F"), np.identity(n, bool)

    agree(f, 40, 50, 3, then=[(50, 40, -7), (40, 40, 41), (0, 40, 0), (1, 1, 0)])


def test_long_fills_of_bytes_set_just_their_elements():
    def filled(out, n, value):
        out[0, 3 : 3 + n] = value
        out[1, : 2 * n : 2] = value
        out[2:, 1:n] = -7
        return np.ones(n, bool), np.full(n, value > 0), np.full(n, value, np.int8)

    out = np.zeros((4, 140_001), np.int8)
    agree(filled, out, 70_000, -3, then=[(out, n, 5) for n in (2, 4095, 4096, 65_537)])


def test_rows_of_bytes_that_are_shorter_than_a_vector():
    def rows(a, b):
        a[:, 1:] += b[:, :-1]
        b[:, :-2] = b[:, 2:] // 3
        return (
            a[:, 1:] > b[:, 1:],
            a[:, 1:].max(1),
            a * b[:, :1],
            (a == 7).any(1),
            (a[:, 1:] ^ 5).sum(1, "u1"),
        )

    random = np.random.default_rng(0)
    first, *others = (
        tuple(random.integers(0, 256, (2, 5, n), np.uint8)) for n in (57, 3, 16, 17, 33, 64, 99)
    )
    agree(rows, *first, then=others)
