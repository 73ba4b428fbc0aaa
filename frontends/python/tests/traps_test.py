"""Programs of the kinds that compilers of NumPy code get wrong, on every target."""

import numpy as np
import pytest

from docc_testing import TARGETS, assert_same, devices
from docc_testing.fixtures import emulated  # noqa: F401

GAIN = 1.0
OFFSETS = np.zeros(4)


def smear_and_shift(a, m):
    """Overlapping slices: the right side is read in full before the first store."""
    a[2:] = a[:-2]
    a[1:] -= 0.5 * a[:-1]
    m -= m[0]
    return a, m


def blend_into(dst, src, w):
    """Aliased arguments: two views of one buffer turn a map into a recurrence."""
    for i in range(dst.shape[0]):
        dst[i] = w * src[i] + dst[i]
    return dst[-1]


def backward_windows(a, start, stop, step):
    """Negative steps and indices: bounds clamp, indices wrap, reversed bounds give nothing."""
    n = a.shape[0]
    lagged = np.zeros(n)
    for i in range(n - 1, -1, step):
        lagged[i] = a[i - 5] - a[-i]
    return a[start:stop:step], a[stop:start:step], a[3 * n : -3 * n : -7], a[4::step], lagged


def tally_with_bonus(x, cut):
    """Reductions with non-neutral start values, updated under conditions and more than once."""
    hits = 17
    balance = 250.0
    low = -1.5
    for i in range(x.shape[0]):
        if x[i] > cut:
            hits += 1
            balance -= x[i]
            if x[i] > 2.0 * cut:
                hits += 3
        elif x[i] < low:
            low = x[i]
    return hits, balance, low


def bin_weights(bins, w, nbins):
    """Scatter through an index array: many iterations update the same element."""
    total = np.zeros(nbins)
    last = np.full(nbins, -1)
    for i in range(bins.shape[0]):
        total[bins[i]] += w[i]
        last[bins[i]] = i
    return total, last


def pack_positive(x, out):
    """A counter that looks like a reduction is also read in the loop, so order matters."""
    k = 0
    for i in range(x.shape[0]):
        if x[i] > 0.0:
            out[k] = x[i] + k
            k += 1
    return k


def index_after_loops(x, limit):
    """Loop variables after the loop: last value, value at break, untouched by an empty range."""
    y = np.zeros(x.shape[0])
    t = 0.0
    for i in range(0, x.shape[0], 3):
        t = 2.0 * x[i]
        y[i] = t
    for j in range(x.shape[0]):
        if x[j] > limit:
            break
    k = -9
    for k in range(j, j):
        y[k] = 1.0
    return i, j, k, t, y


def signed_quotients(num, den, p, q):
    """Integer // and % round toward minus infinity; array x // 0 and MIN // -1 must not trap."""
    return num // den, num % den, p // q, p % q, (-p) // (-q), (-p) % (-q)


def rolling_product(n, seed):
    """Python ints do not wrap: the intermediate product needs more than 64 bits."""
    h = seed
    for i in range(1, n):
        h = (h * 912345678901 + i) % 1000000000000037
    return h


def stamp_arithmetic(stamps, signed, delay):
    """uint64 with a Python int stays uint64, with int64 becomes float64, yet compares exactly."""
    return stamps + delay, stamps - signed, stamps > signed, stamps[0] + delay > stamps[0]


def weak_and_strong_scalars(f, b, py, wide):
    """Promotion: Python scalars adopt the array's dtype, NumPy scalars keep their own."""
    return f * py, f * wide, f**2, b + 200, b * py, b / 3, f[0] + py


def small_int_totals(pix, level):
    """Sums of narrow integers and booleans widen; element-wise operations do not."""
    bright = pix > 128
    return pix.sum(), pix.sum(axis=0), np.cumsum(level), level.mean(), bright.sum(), bright + bright


def extremes_with_gap(x):
    """NaN in the middle: max and min propagate it, argmax and argmin report the first one."""
    return x.max(), np.min(x), np.argmax(x), x.argmin(), np.maximum(x, 0.0), np.minimum(0.0, x)


def stats_of_selection(x, cut):
    """Empty selection: sum is 0, prod is 1, mean is NaN, all is True, and nothing raises."""
    s = x[x > cut]
    return s.shape[0], s.sum(), s.prod(), s.mean(), np.all(s > 0.0), np.any(s > 0.0), 2.0 * s


def scale_and_offset(a, b, c):
    """Broadcasting decided at run time: same types, but an axis may turn out to have length 1."""
    return a * b + c


def edit_through_handles(m):
    """Views write through to the base; masks, index arrays and flatten() give copies."""
    flat = m.reshape(-1)
    col = m[:, 1]
    snapshot = m.flatten()
    picked = m[m > 0.5]
    flat[::7] = -1.0
    col *= 10.0
    snapshot[0] = 5.0
    picked[:] = 0.0
    return snapshot, flat.sum()


def flatten_odd_layouts(f, s):
    """Column-major and strided inputs: reshape and ravel follow index order, not memory order."""
    r = (f + s).reshape(-1, 5)
    g = f.ravel()
    g[0] = 123.0
    return r, g, s.T.copy().ravel()


def stores_only_caller_sees(a, b):
    """Stores that look dead: they go through a local alias and nothing is returned."""
    c = a
    c *= 3.0
    tail = c[a.shape[0] // 2 :]
    tail[:] = 7.0
    for i in range(b.shape[0]):
        row = b[i]
        row[0] = a[i]


def centre_then_mirror(x):
    """Fusion: the next loop needs a finished reduction and elements written by other iterations."""
    n = x.shape[0]
    y = np.empty(n)
    z = np.empty(n)
    total = 0.0
    for i in range(n):
        y[i] = x[i] * x[i]
        total += y[i]
    for i in range(n):
        z[i] = y[n - 1 - i] - total / n
    return z


def _bump(v, amount):
    v += amount
    amount = 0.0
    return v[0] + amount


def value_before_update(a, d):
    """Deferred evaluation: an expression keeps the values its operands had when it was written."""
    before = 2.0 * a + 1.0
    first = a[0]
    mixed = (a * a) + _bump(a, d)
    again = 2.0 * a + 1.0
    return again - before, first, mixed, d


def fresh_scratch_per_row(codes):
    """An allocation inside a loop is zeroed and private in every iteration."""
    out = np.empty(codes.shape[0], dtype=np.int64)
    for i in range(codes.shape[0]):
        seen = np.zeros(16, dtype=np.int64)
        for j in range(codes.shape[1]):
            seen[codes[i, j]] += 1
        out[i] = seen.max()
    return out


def single_precision_total(x):
    """float32 sum and mean of a long array: one running float32 accumulator drifts visibly."""
    return x.sum(), np.mean(x), (x * x).sum()


def apply_calibration(x):
    """Globals are read at call time: one is rebound, one changed in place, between calls."""
    out = np.empty_like(x)
    for i in range(x.shape[0]):
        out[i] = GAIN * x[i] + OFFSETS[i % 4]
    return out


def gather_one_bad_index(table, idx):
    """One index deep inside a long loop is out of range: IndexError."""
    out = np.empty(idx.shape[0])
    for i in range(idx.shape[0]):
        out[i] = table[idx[i]]
    return out


def add_segments(m, v, lengths):
    """A shape mismatch in one late iteration of an independent loop: ValueError."""
    out = np.zeros(m.shape)
    for i in range(m.shape[0]):
        out[i, :] = m[i, :] + v[: lengths[i]]
    return out


def accumulator_changes_type(x, counts):
    """A name that starts as int and becomes float must not truncate; an int array element must."""
    acc = 0
    for i in range(x.shape[0]):
        acc += x[i]
    step = 7
    step /= 2
    counts[0] = step
    counts[1] = -step
    return acc, step


def identities_that_fail(x, big):
    """Algebra that holds for reals but not for floats with inf, NaN and absorption."""
    return x * 0.0, x - x, x / x, x == x, (x + big) - big, np.where(x < 1.0, 0.0, 1.0)


def indexed_updates(a, idx, perm):
    """Index-array assignment is buffered: repeats add once, a permutation reads old values."""
    a[idx] += 1.0
    a[:] = a[perm]
    return a


def _rng(seed):
    return np.random.default_rng(seed)


def _put(a, where, value):
    a[where] = value
    return a


def _shifted_views():
    buf = _rng(2).standard_normal(200_001)
    return buf[1:], buf[:-1], 0.75


def _quotient_args():
    r = _rng(8)
    num = _put(r.integers(-1000, 1000, 200_000), 77, np.iinfo(np.int64).min)
    den = _put(r.integers(-9, 10, 200_000), 77, -1)
    return num, den, -47, 6


def _stamp_args():
    signed = 2**62 + _rng(10).integers(0, 1000, 100_000)
    stamps = (signed + _rng(110).integers(-2, 3, 100_000)).astype(np.uint64)
    return stamps, signed, 3


def _calibrated(gain, offsets):
    global GAIN  # noqa: PLW0603
    GAIN = gain
    OFFSETS[:] = offsets
    return (_rng(23).random(1000),)


CASES = [
    (smear_and_shift, lambda: (_rng(1).random(500_000), _rng(101).random((400, 300)))),
    (blend_into, _shifted_views),
    (backward_windows, lambda: (_rng(3).random(100_003), -4, 10, -3)),
    (tally_with_bonus, lambda: (_rng(4).standard_normal(300_000), 0.6)),
    (bin_weights, lambda: (_rng(5).integers(0, 7, 200_000), _rng(105).random(200_000), 8)),
    (pack_positive, lambda: (_rng(6).standard_normal(300_000), np.zeros(300_000))),
    (index_after_loops, lambda: (_put(_rng(7).random(200_001), [60_000, 150_000], 2.0), 1.5)),
    (signed_quotients, _quotient_args),
    (rolling_product, lambda: (2000, 987654321)),
    (stamp_arithmetic, _stamp_args),
    (
        weak_and_strong_scalars,
        lambda: (
            _rng(11).random(100_000, dtype=np.float32),
            _rng(111).integers(0, 256, 100_000, dtype=np.uint8),
            0.1,
            np.float64(0.1),
        ),
    ),
    (
        small_int_totals,
        lambda: (
            _rng(12).integers(0, 256, (600, 500), dtype=np.uint8),
            _rng(112).integers(20_000, 32_000, 200_000, dtype=np.int16),
        ),
    ),
    (extremes_with_gap, lambda: (_put(_rng(13).standard_normal(500_000), [123_457, 400_001], np.nan),)),
    (stats_of_selection, lambda: (_rng(14).random(100_000), 2.0)),
    (
        scale_and_offset,
        lambda: (_rng(15).random((500, 400)), _rng(115).random((500, 400)), _rng(215).random((500, 400))),
    ),
    (
        scale_and_offset,
        lambda: (_rng(15).random((500, 1)), _rng(115).random((1, 400)), _rng(215).random((1, 1))),
    ),
    (edit_through_handles, lambda: (_rng(16).random((300, 400)),)),
    (
        flatten_odd_layouts,
        lambda: (np.asfortranarray(_rng(17).random((300, 350))), _rng(117).random((600, 350))[::2, ::-1]),
    ),
    (stores_only_caller_sees, lambda: (_rng(18).random(200_000), _rng(118).random((1000, 3)))),
    (centre_then_mirror, lambda: (_rng(19).standard_normal(200_000),)),
    (value_before_update, lambda: (_rng(20).random(300_000), 1.25)),
    (fresh_scratch_per_row, lambda: (_rng(21).integers(0, 16, (12_000, 12)),)),
    (single_precision_total, lambda: ((0.1 + 0.001 * _rng(22).random(1_000_000)).astype(np.float32),)),
    (apply_calibration, lambda: _calibrated(2.0, (0.0, 0.1, 0.2, 0.3))),
    (apply_calibration, lambda: _calibrated(-3.5, (9.0, 8.0, 7.0, 6.0))),
    (
        gather_one_bad_index,
        lambda: (_rng(24).random(1000), _put(_rng(124).integers(-1000, 1000, 200_000), 170_001, 1000)),
    ),
    (
        add_segments,
        lambda: (_rng(25).random((20_000, 8)), _rng(125).random(8), _put(np.full(20_000, 8), 17_003, 5)),
    ),
    (accumulator_changes_type, lambda: (_rng(26).random(100_000), np.zeros(2, dtype=np.int64))),
    (
        identities_that_fail,
        lambda: (
            _put(
                _rng(27).standard_normal(100_000), [5, 50_001, 70_002, 99_999], [np.inf, np.nan, 0.0, -np.inf]
            ),
            1e17,
        ),
    ),
    (
        indexed_updates,
        lambda: (
            _rng(28).random(200_000),
            _rng(128).integers(0, 5000, 100_000),
            _rng(228).permutation(200_000),
        ),
    ),
]


RAISES = {gather_one_bad_index: IndexError, add_segments: ValueError}


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:rolling_product runs uncompiled")
@pytest.mark.parametrize("target", [*TARGETS, "cuda", "rocm:resident"])
@pytest.mark.parametrize("function", dict.fromkeys(f for f, _ in CASES), ids=lambda f: f.__name__)
def test_gives_numpys_answer(function, target):
    compiled = devices.compile_for(target, function)
    for make in [make for listed, make in CASES if listed is function]:
        if function is rolling_product and target not in TARGETS:  # A GPU target cannot start over.
            with pytest.raises(OverflowError):
                compiled(*make())
        elif function in RAISES:
            for each in (function, compiled):
                with pytest.raises(RAISES[function]):
                    each(*make())
        else:
            theirs, ours = make(), make()
            assert_same((compiled(*ours), ours), (function(*theirs), theirs))
