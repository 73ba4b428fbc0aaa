import numpy as np
import pytest

from docc.sdfg import Builder
from docc_testing import TARGETS, rng


def positive_row_sums():
    b = Builder("row_sums")
    scale, a, out = b.scalar(), b.array(ndim=2), b.array(ndim=1)
    with b.loop(0, a.shape[0]) as i:
        total = b.zeros()
        with b.loop(0, a.shape[1]) as j, b.when(a[i, j] > 0):
            total[()] += b.apply(np.sqrt, a[i, j])
        out[i] = scale * total[()]
    return b


@pytest.mark.parametrize("target", TARGETS)
def test_a_built_function_runs(target):
    a, out = rng().standard_normal((30, 50)), np.empty(30)
    positive_row_sums().compile(target=target)(2, a, out)
    np.testing.assert_allclose(out, 2 * np.sqrt(a.clip(0)).sum(axis=1))


def test_it_checks_its_arguments_and_its_bounds():
    function = positive_row_sums().compile()
    with pytest.raises(IndexError):
        function(2, np.ones((3, 3)), np.empty(2))
    with pytest.raises(TypeError, match=r"Argument 1 of row_sums\(\) must be a 2-d array"):
        function(2, np.ones(3), np.empty(3))
    with pytest.raises(TypeError, match="takes 3 arguments"):
        function(2)


def test_misuse_is_named():
    b = Builder("f")
    x = b.array(ndim=1)
    with b.loop(0, 3) as i:
        with pytest.raises(TypeError, match=r"builder\.when"):
            bool(i < 2)
        with pytest.raises(ValueError, match="still open"):
            b.compile()
    with pytest.raises(IndexError, match="takes 1 integer subscripts"):
        x[i, i]
    x[i] = 1
    with pytest.raises(ValueError, match="outside its block"):
        b.compile()(np.ones(3))


def test_an_element_is_read_where_that_is_written_and_errors_show_the_line():
    b = Builder("swap")
    a = b.array(ndim=1)
    a[0], a[1] = -a[1], abs(a[0])
    x = np.array([-1.0, 2.0])
    b.compile()(x)
    assert list(x) == [-2, 1]
    with pytest.raises(IndexError) as caught:
        b.compile()(x[:0])
    assert "abs(a[0])" in str(caught.traceback[-1].statement)
