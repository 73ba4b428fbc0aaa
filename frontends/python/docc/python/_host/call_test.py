import math
import traceback
import warnings

import numpy as np
import pytest
import scipy.fft
import scipy.interpolate
import scipy.linalg
import scipy.signal
import scipy.sparse
import scipy.sparse.linalg
import scipy.special
import scipy.stats

from docc.python import CompileError, DoccPerformanceWarning, native
from docc_testing import TARGETS, agree, compiled_whole, needs_python, rng, variant_count, with_any_host_call


@pytest.fixture(autouse=True)
def _whole():
    with with_any_host_call():
        yield


def positive_definite(n):
    a = rng(n).random((n, n))
    return a @ a.T + n * np.eye(n)


def test_the_loops_around_a_host_call_are_compiled():
    def iterate(a, b, steps):
        x = b.copy()
        for _ in range(steps):
            x = np.linalg.solve(a, x)
            for i in range(x.shape[0]):
                x[i] += b[i]
        return x * 2, np.linalg.det(a), np.linalg.cholesky(a + 1), np.linalg.inv(a)[0]

    then = [(positive_definite(90), rng().random(90), 2), (positive_definite(3), rng().random(3), 0)]
    agree(iterate, positive_definite(40), rng().random(40), 3, then=then, targets=TARGETS)


def test_results_of_every_kind():
    def kinds(a, v):
        found = np.linalg.eigh(a)
        values, counts = np.unique(v // 3, return_counts=True)
        sign, size = np.linalg.slogdet(a.astype(np.float32))
        numbers = (sign, size, np.median(v), np.array_equal(v, v), math.frexp(a[0, 0]), np.linalg.det(a * 1j))
        parts = np.array_split(v, 3)
        return found, found.eigenvalues[0], values * counts, numbers, parts, np.fft.irfft(np.fft.rfft(a) * 2)

    agree(kinds, positive_definite(6), np.arange(50, dtype=np.int16))


def test_scipy():
    def special(x):
        total = 0.0
        for i in range(x.size):
            total += scipy.special.j0(x[i]) * scipy.special.gamma(2.5)
        return total, scipy.special.erfinv(x) + scipy.fft.dct(x, norm="ortho"), scipy.stats.norm.cdf(x)

    agree(special, rng().random(30))


def test_functions_that_are_particular_about_their_arguments():
    def particular(a, x, sections):
        made = scipy.signal.butter(4, x[5], output="sos")
        filtered = scipy.signal.sosfilt(made, x) + scipy.signal.sosfilt(sections, x)
        smooth = scipy.signal.savgol_filter(x, 51, 3) + scipy.linalg.eigh_tridiagonal(x, x[1:])[0]
        return filtered, smooth, scipy.linalg.blas.dgemm(2.0, a, a), np.r_[x[:2], 0, x[0]]

    sections = scipy.signal.butter(4, 0.2, output="sos")
    agree(particular, positive_definite(3), np.linspace(0, 1, 60), sections)


def test_an_extent_of_one_in_a_result_broadcasts():
    def centered(a):
        middle = scipy.special.logsumexp(a, axis=1, keepdims=True)
        a -= middle
        return a * middle.T[:, :1], middle.squeeze()

    agree(centered, rng().random((4, 5)))


def test_a_result_that_is_real_or_complex():
    def spectrum(a):
        w, v = np.linalg.eig(a)
        return w * 2, np.abs(v).sum(), np.emath.sqrt(a[0])

    agree(spectrum, positive_definite(2), then=[(np.array([[0.0, -1.0], [1.0, 0.0]]),)])


def test_results_that_a_loop_carries():
    def carried(a):
        x, largest = a[0], 0.0
        for i in range(4):
            spectrum = np.linalg.eigvals(a + i * a.T)
            spectrum.sort()
            largest = max(largest, abs(spectrum).max())
            x = np.trim_zeros(x) if i % 2 else np.unique(x)
            x[0] += 1
        return x, largest, spectrum

    agree(carried, rng().random((5, 5)))


def test_flags_and_counts_decide_the_type():
    def parts(v, counts, n):
        return np.unique(v, return_counts=counts), np.array_split(v, n)

    v = np.arange(12) % 5
    agree(parts, v, False, 2, then=[(v, True, 3)])


def test_the_callee_writes_its_arguments():
    def writes(a, b, out):
        before = a[0] + a[1:]
        a[::2].sort()
        local = b * 2
        local.partition(3)
        same = scipy.special.j1(a, out=out)
        same[0] = 7
        np.fill_diagonal(out[:4].reshape(2, 2), a[0])
        return before, a[0], local[3], out[0]

    agree(writes, rng().random(20), rng(1).random(20), np.zeros(20), targets=TARGETS)


def test_results_that_are_views():
    def views(a):
        turned = np.rot90(a)
        turned[0] += 1
        a[:] = turned
        local = a[0] * 2
        trimmed = np.trim_zeros(local)
        trimmed[1:] = local[:-1]
        for i in range(1, trimmed.size):
            trimmed[i] += local[i - 1]
        return turned, local, trimmed

    agree(views, rng().random((30, 30)), then=[(np.asfortranarray(rng().random((5, 5))),)], targets=TARGETS)


def test_a_read_only_result_is_not_written():
    def windows(a, write):
        found = np.lib.stride_tricks.sliding_window_view(a, 3)
        if write:
            found[0] = 0
        return found.sum(axis=1)

    agree(windows, np.arange(9.0), 0, then=[(np.arange(9.0), 1)], raises=ValueError)


def test_a_read_only_argument_is_not_written():
    a = rng().random(8)
    a.flags.writeable = False

    def order(a):
        a[1:].sort()

    agree(order, a, raises=ValueError)
    agree(lambda a: np.trim_zeros(a) + 1, a)


def test_memory_order_is_kept():
    a = np.asfortranarray(rng().random((4, 6)))
    assert native(lambda a: scipy.special.j0(a) + 1)(a).flags.f_contiguous


def test_arguments_that_the_lowering_does_not_take():
    def unusual(a, axes):
        doubled = a * 2
        found = np.add(doubled, 1, order="F", subok=False)
        for k in range(axes.size):
            found[0, 0] += doubled.sum(axis=axes[k])[0]
        return found, np.add.reduceat(doubled, [0, 2]), np.logaddexp2.reduce(a)

    agree(unusual, rng().random((4, 5)), np.array([1, 0, 1]))


ORDER = [1, 2]
GENERATOR = np.random.default_rng(5)


def test_generators_draw_what_python_would():
    def draws(given, seed, n):
        own = np.random.default_rng(seed)
        x = own.normal(size=(n, 2))
        for i in range(n):
            x[i, 0] += given.random() + own.integers(0, i + 1)
        given.shuffle(x)
        return x, own.choice(n, 3, replace=False), given.standard_normal(n, dtype=np.float32)

    agree(draws, rng(1), 3, 50, then=[(rng(2), 4, 7)])


def test_compiling_draws_nothing():
    def draws(n):
        return GENERATOR.random(n) + np.random.rand(n) + scipy.stats.norm.rvs(size=n)

    def reset():
        np.random.seed(1)
        GENERATOR.bit_generator.state = rng(5).bit_generator.state

    reset()
    want = draws(4)
    reset()
    np.testing.assert_allclose(native(draws)(4), want)


def test_a_bound_method_that_changes_is_noticed():
    draw = native(lambda method: method(1, 9, 3))
    np.testing.assert_array_equal(draw(rng().uniform), rng().uniform(1, 9, 3))
    np.testing.assert_array_equal(draw(rng().integers), rng().integers(1, 9, 3))
    np.testing.assert_array_equal(
        draw(np.random.RandomState(1).normal), np.random.RandomState(1).normal(1, 9, 3)
    )


def test_objects_made_at_run_time():
    def objects(a, x, y):
        factor = scipy.linalg.cho_factor(a)
        lu = scipy.linalg.lu_factor(a)
        spline = scipy.interpolate.CubicSpline(x, y)
        for _ in range(3):
            y = scipy.linalg.cho_solve(factor, y) + scipy.linalg.lu_solve(lu, y) + spline(x / 2)
        fit = scipy.stats.linregress(x, y)
        return y, spline.derivative()(0.5), spline.c[0], fit.slope, fit[1], x.tolist(), len(x.tolist())

    agree(objects, positive_definite(40), np.linspace(0, 1, 40), rng().random(40))
    made = native(lambda seed: np.random.default_rng(seed))(3)  # noqa: PLW0108
    assert made.random() == rng(3).random()


def test_an_object_sees_later_writes_to_its_array():
    def shared(n):
        data = np.ones(n)
        matrix = scipy.sparse.csr_array((data, np.arange(n), np.arange(n + 1)), shape=(n, n))
        data[0] = 5
        first = matrix.sum()
        seen = matrix.data
        data[1] = 6
        seen[1] += 1
        return first, data[1], matrix.sum()

    agree(shared, 6, targets=TARGETS)


def test_objects_as_arguments():
    def solve(matrix, spline, b):
        return scipy.sparse.linalg.spsolve(matrix, b) + matrix.dot(b) + matrix.data[0] + spline(b)

    matrix = scipy.sparse.csr_array(positive_definite(50))
    spline = scipy.interpolate.CubicSpline([0, 1, 2], [1, 0, 3])
    agree(solve, matrix, spline, rng().random(50))


def test_operators_of_objects_and_results_with_hidden_fields():
    def richardson(matrix, b):
        x = np.zeros_like(b)
        for _ in range(5):
            x += (b - matrix @ x) / 100
        correlation, _ = scipy.stats.pearsonr(x, b)
        return x, correlation, (-matrix * 2).toarray()

    agree(richardson, scipy.sparse.csr_array(positive_definite(30)), rng().random(30))


def test_an_attribute_that_a_host_call_changes_is_not_read_stale():
    def count(matrix):
        matrix.eliminate_zeros()
        return matrix.nnz

    matrix = scipy.sparse.csr_array(np.eye(3))
    matrix.data[0] = 0
    with pytest.raises(CompileError, match="changed the attribute 'nnz'"):
        native(count)(matrix)


def test_the_exception_comes_through_with_the_line():
    def invert(a):
        return np.linalg.inv(a)

    compiled = native(invert)
    for bad in (np.zeros((3, 3)), np.ones((2, 3))):
        with pytest.raises(np.linalg.LinAlgError) as caught:
            compiled(bad)
        assert "return np.linalg.inv(a)" in [x.line for x in traceback.extract_tb(caught.tb)]
    np.testing.assert_allclose(compiled(2 * np.eye(3)), np.eye(3) / 2)
    assert variant_count(compiled) == 1
    needs_python("trial call raised", lambda a: np.linalg.inv(a, bogus=1), np.eye(2), raises=TypeError)
    needs_python("64 bits", lambda n: math.perm(n), 30)  # noqa: PLW0108


def test_a_result_of_another_type_is_an_error():
    def draw(generator, shape):
        return generator.random(shape)

    compiled = native(draw)
    assert compiled(rng(), np.array([2, 3])).shape == (2, 3)
    with pytest.raises(CompileError, match=r"(?s)returned a 3-d.*for a 2-d.*generator.random\(shape\)"):
        compiled(rng(), np.array([2, 3, 4]))


def test_files_are_written_only_when_the_code_runs(tmp_path):
    path = tmp_path / "saved.npy"

    def save(path, a):
        np.save(path, a * 2)

    compiled = native(save).compile(path, np.ones(3))
    assert not path.exists()
    compiled(path, np.ones(3))
    np.testing.assert_array_equal(np.load(path), [2, 2, 2])


def square(x):
    return x * x


VECTORIZED = np.vectorize(square)
FROM_PYTHON = np.frompyfunc(square, 1, 1)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a: np.load("absent.npy"), "cannot be known before it runs"),
        (lambda a: np.piecewise(a, [a < 0], [square, 1]), "function of yours"),
        (lambda a: scipy.linalg.funm(a, lambda x: x), "function of yours"),
        (lambda a: VECTORIZED(a), "not compiled"),  # noqa: PLW0108
        (lambda a: FROM_PYTHON(a), "not compiled"),  # noqa: PLW0108
        (lambda a: a.resize(9), "array object itself"),
        (lambda a: GENERATOR.shuffle(ORDER), "from outside cannot be changed"),
        (lambda a: np.ma.masked_less(a, 0), "MaskedArray"),
        (lambda a: a.astype(object), "dtype object"),
    ],
)
def test_what_cannot_be_a_host_call_is_named(function, message):
    with compiled_whole(), pytest.raises(CompileError, match=message) as caught:
        native(function)(np.ones(4))
    assert caught.value.lineno == function.__code__.co_firstlineno


def test_a_hot_host_call_warns_once():
    def walk(generator, n):
        total = 0.0
        for _ in range(n):
            total += generator.random()
        return total

    compiled = native(walk)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(20):
            compiled(rng(), 500)
        assert not caught
        compiled(rng(), 20_000)
        compiled(rng(), 20_000)
    assert [(x.category, x.lineno) for x in caught] == [
        (DoccPerformanceWarning, walk.__code__.co_firstlineno + 3)
    ]
    assert "Generator.random" in str(caught[0].message)
