"""Lists that keep their length are arrays to the passes, and still Python's lists to the program."""

import pytest

from docc.python import native
from docc_testing import agree, natively, optimized, rng, traced
from docc_testing.expressions import define

MATRIX = rng().random((20, 20)).tolist()


def heat(n, steps):
    u = [[0] * n for _ in range(n)]
    v = [[0] * n for _ in range(n)]
    for j in range(n):
        u[0][j] = v[0][j] = 1.0
    for _ in range(steps):
        for i in range(1, n - 1):
            for j in range(1, n - 1):
                v[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1])
        u, v = v, u
    return u


def product(a, b):
    c = [[0] * len(b[0]) for _ in range(len(a))]
    for i in range(len(a)):
        for j in range(len(b[0])):
            for k in range(len(b)):
                c[i][j] += a[i][k] * b[k][j]
    return c


def test_a_stencil_on_lists_of_lists_has_threads_and_vectors():
    natively(heat, 40, 5, then=[(2, 3), (0, 1), (19, 0)])
    text = optimized(heat, 400, 5)
    assert "parallel" in text
    assert "check" not in text


def test_a_product_of_lists_goes_to_the_matrix_library():
    ragged, repeated = [*MATRIX[:-1], [*MATRIX[0], 1.0]], [MATRIX[0]] * 20
    agree(
        product,
        MATRIX,
        MATRIX,
        then=[(ragged, MATRIX), (repeated, repeated), (MATRIX[:3], MATRIX), ([], MATRIX)],
    )
    assert "contract" in optimized(product, MATRIX, MATRIX)


def test_a_list_of_the_callers_is_changed_where_it_is():
    def scale(a, b, factor):
        for i in range(1, len(a)):
            a[i] = factor * b[i - 1] + a[i]
        return a

    same = MATRIX[0] * 3
    natively(scale, MATRIX[0] * 3, MATRIX[1] * 3, 2.0, then=[(same, same, 0.5)])
    assert native(scale)(same, same, 1.0) is same
    assert "vector" in optimized(scale, MATRIX[0] * 3, MATRIX[1] * 3, 2.0)
    short, expected = [1.0] * 40, [1.0] * 40
    for function, target in ((native(scale), short), (scale, expected)):
        with pytest.raises(IndexError):
            function(target, [2.0] * 30, 1.0)
    assert short == expected


START = """    t = [[0] * m for _ in range(n)]
    for i in range(n):
        for j in range(m):
            t[i][j] = i * j
"""
ENDINGS = {
    "return t": True,
    "return t, t": True,
    "row = t[1]; row[2] = 0.5; return t": True,
    "t[-1][-1] = (1, 2.0); t[0][0] = None; return t": True,
    "return [sum(row) for row in t], max(t[2]), t[3][1:], 4 in t[2], t[1] == t[2]": True,
    "t[2].reverse(); return np.array(t), t[3].index(6)": True,
    "return t[n][0]": True,
    "return t, t[0]": False,
    "t[0] = t[1]; t[0][0] = 7; return t": False,
    "t[1].append(3); return t": False,
    "t[2].sort(reverse=True); return t": False,
    "u = t[1:]; u[0][0] = 7; return t, u": False,
    "u = [t[0] for _ in range(n)]; u[1][1] = 7; return t, u": False,
    "return t[0] is t[n - 20]": False,
    "d = {t[2][2]: t[1]}; d[4][1] = 7; return t": False,
}


@pytest.mark.parametrize(("ending", "is_fixed"), ENDINGS.items())
def test_what_an_array_cannot_do_sends_the_lists_to_the_heap(ending, is_fixed):
    function = define(["n", "m"], f"{START}    {ending}")
    agree(function, 20, 30, then=[(25, 17)], raises=IndexError if "t[n][0]" in ending else None)
    assert bool(native(function)._traced((20, 30)).trace.frontend.heap.fixed) == is_fixed


def test_a_list_that_is_returned_twice_is_one_object():
    for ending, is_same in (("t, t", lambda a, b: a is b), ("t, t[0]", lambda a, b: a[0] is b)):
        assert is_same(*native(define(["n", "m"], f"{START}    return {ending}"))(20, 30))


def test_rows_that_are_shared_or_ragged_stay_so():
    def shared(n):
        t = [[0] * n] * n
        for i in range(n):
            t[i][i] += 1
        return t

    def triangle(n):
        t = [[1] * (i + 1) for i in range(n)]
        for i in range(2, n):
            for j in range(1, i):
                t[i][j] = t[i - 1][j - 1] + t[i - 1][j]
        return t

    natively(shared, 20)
    natively(triangle, 20)


def test_a_table_that_a_recursion_fills():
    def paths(table, i, j):
        if i == 0 or j == 0:
            return 1
        if table[i][j] < 0:
            table[i][j] = paths(table, i - 1, j) + paths(table, i, j - 1)
        return table[i][j]

    natively(lambda n: paths([[-1] * n for _ in range(n)], n - 1, n - 1), 20)


def test_a_new_row_in_each_step():
    def distance(a, b):
        above = list(range(len(b) + 1))
        for i, x in enumerate(a):
            row = [i + 1] * (len(b) + 1)
            for j, y in enumerate(b):
                row[j + 1] = min(above[j + 1] + 1, row[j] + 1, above[j] + (x != y))
            above = row
        return above

    a, b = rng().integers(0, 3, (2, 40)).tolist()
    natively(distance, a, b, then=[(a[:20], b), ([], b)])
    assert "alloc items" in str(traced(distance, a, b))
