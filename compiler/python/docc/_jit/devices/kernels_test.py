"""Each kind of kernel against NumPy, and what the emulator counts for it."""

import re

import numpy as np
import pytest

import docc.gpu
from docc.gpu._trial import programs
from docc.python import native
from docc_testing import agree, assert_same, optimized, rng
from docc_testing.fixtures import emulated, kernel_sources  # noqa: F401


def counted(function, *arguments, resident=True, target="cuda", **options):
    """Checks the result, and gives the counters of the call."""
    want = function(*(x.copy() if isinstance(x, np.ndarray) else x for x in arguments))
    given = [
        docc.gpu.to_device(x, target) if resident and isinstance(x, np.ndarray) else x for x in arguments
    ]
    with docc.gpu.count() as counters:
        got = native(function, target=target, **options)(*given)
    assert_same(got.get() if isinstance(got, docc.gpu.DeviceArray) else got, want)
    return counters


def share_used(counters):
    return counters.bytes_accessed / (32 * counters.transactions)


@pytest.mark.parametrize(
    ("target", "lanes"), [("cuda", 1), ("cuda:resident", 32), ("rocm", 32), ("rocm:resident", 256)]
)
@pytest.mark.parametrize("name", programs.PROGRAMS)
def test_programs(name, target, lanes):
    options = {"gpu.lanes": lanes} | (
        {"gpu.min_work": 0, "gpu.library_products": False} if lanes == 32 else {}
    )
    first, second = (programs.arguments(name, n) for n in (70, 23))
    raises = IndexError if name == "bad_index" else None
    agree(programs.PROGRAMS[name][0], *first, then=[second], targets=[target], raises=raises, **options)


@pytest.mark.parametrize("target", ["cuda", "rocm"])
def test_softmax_and_a_chain_are_one_launch_each(target):
    def chain(x, y):
        t = np.tanh(x * 2 + y)
        return np.where(t > 0.5, t * t, x - t) / 3

    x = rng().random((300, 128), np.float32)
    for counters in (counted(programs.softmax, x, target=target), counted(chain, x, x * 2, target=target)):
        assert (counters.launches, counters.synchronizations) == (1, 0)
        assert share_used(counters) > 0.99


def test_threads_move_sixteen_bytes_at_once():
    counters = counted(lambda x, y: x + y, *rng().random((2, 64, 64), np.float32))
    assert counters.bytes_accessed == 16 * counters.accesses


@pytest.mark.parametrize("target", ["cuda", "rocm"])
def test_a_transpose_is_coalesced(target):
    x = rng().random((96, 128), np.float32)
    assert share_used(counted(programs.transpose, x, target=target)) == 1
    assert share_used(counted(programs.transpose, x, target=target, **{"tiling.enabled": False})) < 0.3


def test_a_tile_has_a_block_and_its_shared_memory(monkeypatch):
    sources = kernel_sources(monkeypatch)
    counted(programs.transpose, rng().random((96, 128), np.float32))
    assert "const int lanes = 256;" in sources[-1]
    assert "in_shared ?" not in sources[-1]


def test_a_stencil_reads_each_element_about_once():
    def laplace(a):
        return a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] - 4 * a[1:-1, 1:-1]

    x = rng().random((130, 130))
    assert counted(laplace, x).bytes_accessed < 2.2 * x.nbytes


@pytest.mark.parametrize("target", ["cuda", "rocm"])
def test_a_hundred_steps_on_a_host_array_copy_it_in_once_and_out_once(target):
    def diffuse(a, steps):
        for _ in range(steps):
            a[1:-1, 1:-1] = 0.25 * (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:])
        return a

    counters = counted(diffuse, rng().random((20, 24)), 100, resident=False, target=target)
    assert (counters.copies_to_device, counters.copies_to_host, counters.synchronizations) == (1, 1, 1)
    assert counters.launches >= 100


def test_scalars_between_kernels_stay_on_the_device():
    def conjugate_gradients(a, b, steps):
        x, r = np.zeros_like(b), b.copy()
        p, old = r.copy(), r @ r
        for _ in range(steps):
            ap = a @ p
            alpha = old / (p @ ap)
            x += alpha * p
            r -= alpha * ap
            new = r @ r
            p[:] = r + new / old * p
            old = new
        return x

    counters = counted(conjugate_gradients, np.eye(50) * 9 + rng().random((50, 50)), np.ones(50), 4)
    assert (counters.copies_to_host, counters.synchronizations) == (0, 0)


def test_column_sums_of_a_wide_matrix_are_coalesced():
    assert share_used(counted(lambda x: x.sum(axis=0), rng().random((40, 2048)))) == 1


@pytest.mark.parametrize("target", ["cuda", "rocm"])
def test_products_go_to_the_library_unless_their_strides_do_not_suit(target):
    a, b = rng().random((3, 40, 50)), rng().random((3, 50, 70))
    for x, y, calls in [(a, b, 1), (b[0].T, a[1].T, 1), (a[0, :, ::2], b[0, ::2, ::3], 0)]:
        counters = counted(lambda x, y: x @ y, x, y, resident=False, target=target)
        assert (counters.library_products, counters.launches) == (calls, 1 - calls)
    assert not counted(
        lambda x, y: x @ y, a, b, target=target, **{"gpu.library_products": False}
    ).library_products


def test_a_scale_of_zero_keeps_a_products_nans():
    def scaled(alpha, a, c):
        for i in range(len(a)):
            for k in range(len(a)):
                for j in range(len(a)):
                    c[i, j] += alpha * a[i, k] * a[k, j]

    a = rng().random((20, 20))
    a[3, 4] = np.nan
    agree(scaled, 0.0, a, np.ones((20, 20)), targets=["cuda"])


def test_a_short_step_keeps_its_loop_in_one_block():
    given = programs.arguments("substitution", 60)
    assert counted(programs.substitution, *given).launches <= 2
    assert counted(programs.substitution, *given, **{"gpu.min_work": 0}).launches > 60


def test_a_selection_beside_another_store_to_its_array_keeps_their_order():
    def select(x, out):
        k = 0
        for i in range(len(x)):
            if i == 0:
                out[0] = -1.0
            if x[i] > 0:
                out[k] = x[i]
                k += 1

    agree(select, np.arange(-300.0, 300), np.zeros(600), targets=["cuda"])


def test_ragged_rows_with_a_temporary_are_one_launch():
    def weighted(starts, values):
        out = np.empty(len(starts) - 1)
        for row in range(len(out)):
            weights = np.exp(values[starts[row] : starts[row + 1]])
            weights /= weights.sum()
            out[row] = weights @ weights
        return out

    assert counted(weighted, np.arange(0, 505, 5), rng().random(500)).launches == 1


def test_products_in_a_time_loop_do_not_wait_for_its_checks():
    def recur(table, tokens, weights):
        state = np.zeros((tokens.shape[1], len(weights)))
        for t in range(len(tokens)):
            state[:] = np.tanh(table[tokens[t]] + state @ weights)
        return state

    given = rng().random((9, 20)), rng().integers(0, 9, (30, 8)), rng().random((20, 20))
    assert counted(recur, *given).synchronizations == 1


def test_bins_are_counted_by_the_whole_grid():
    def tally(bins, weights):
        return np.bincount(bins, weights), np.histogram(weights.reshape(-1, 7).T, 5, (0, 1))[0]

    given = rng().integers(0, 9, 49000), rng().random(49000)
    assert "parallel totals" not in optimized(tally, *given, target="cuda")
    agree(tally, *given, targets=["cuda"])


def test_many_short_rows_get_a_thread_each():
    def row_sums(x):
        return x.sum(axis=1)

    few, many = (counted(row_sums, rng().random((rows, 12))) for rows in (50, 40000))
    assert share_used(few) > 2 * share_used(many)


@pytest.mark.parametrize("lanes", [32, 256])
def test_lanes_take_steps_in_batches_unless_they_check(monkeypatch, lanes):
    sources = kernel_sources(monkeypatch)

    def row_sums(x):
        return x.sum(axis=1)

    def gathered_sums(x, at):
        totals = np.zeros(len(at))
        for i in range(len(at)):
            for j in range(at.shape[1]):
                totals[i] += x[at[i, j]]
        return totals

    rows = [[rng().integers(0, 99, (3, n))] for n in (lanes * 3, lanes * 3 + 1, lanes * 4, lanes * 9 - 1)]
    agree(row_sums, *rows[0], then=rows[1:], targets=["cuda"], **{"gpu.lanes": lanes})
    assert "* lanes < count" in sources[-1]
    agree(gathered_sums, rng().random(99), *rows[0], targets=["cuda"], **{"gpu.lanes": lanes})
    assert "= lane;" in sources[-1]
    assert not re.search(r"#pragma unroll 1\s+for \(; ", sources[-1])


def test_rows_too_long_for_shared_memory():
    agree(programs.softmax, rng().random((20, 6000)), targets=["cuda"])


def test_the_first_failure_is_reported_and_later_kernels_do_nothing():
    def gather_twice(a, picks, out):
        total = 0.0
        for i in range(len(picks)):
            total += a[picks[i]]
        out[:] = total

    picks, out = np.arange(3000), np.ones(500)
    with pytest.raises(IndexError, match="index 700 is out of bounds") as raised:
        native(gather_twice, target="cuda")(np.ones(700), picks, out)
    assert "a[picks[i]]" in str(raised.traceback[-1].statement)
    assert out.tolist() == [1] * 500


def test_the_options_for_arithmetic_reach_the_kernels():
    def source(**options):
        compiled = native(lambda x: np.exp(x) * x + x, target="cuda", **options)
        compiled.compile(np.ones(99, np.float32))
        return compiled._variants[0].gpu.kernels.source

    assert [name in source() for name in ("fmaf(", "__expf(")] == [True, False]
    assert [name in source(fp_contract=False, approximate_math=True) for name in ("fmaf(", "__expf(")] == [
        False,
        True,
    ]


def test_a_kernels_schedule_is_printed_and_parsed():
    text = optimized(programs.scans, *programs.arguments("scans", 50), target="cuda")
    assert " grid" in text and " scan" in text
    assert str(docc._core.parse(text)) == text


@pytest.mark.parametrize("target", ["cuda", "rocm"])
def test_atomic_sums_keep_subnormal_numbers(monkeypatch, target):
    def scatter(totals, at, x):
        for i in range(len(x)):
            totals[at[i]] += x[i]

    at, tiny = np.arange(400) % 4, np.finfo("f").smallest_subnormal
    x, start = np.float32([3 * tiny, 0, 2.0**-126, 1])[at], np.float32([tiny, tiny, -100.5 * 2.0**-126, tiny])
    sources, found, expected = kernel_sources(monkeypatch), start.copy(), start.copy()
    native(scatter, target=target)(found, at, x), scatter(expected, at, x)
    assert "atomic_add_f32" in sources[0]
    assert found.tobytes() == expected.tobytes()
