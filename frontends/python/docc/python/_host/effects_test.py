"""After a late failure Python starts over, and nobody can tell that compiled code has run first."""

import concurrent.futures
import dataclasses
import time
import warnings

import numpy as np
import pytest
import scipy.linalg

from docc.python import DoccPerformanceWarning, native
from docc_testing import agree, rng

LOG = []


def then_fails_late(action):
    def function(a, base):
        first = a[0, 0]
        action(a)
        return first, base**0.5

    return function


@pytest.mark.parametrize(
    "action",
    [lambda a: a.sort(), lambda a: a.partition(1), lambda a: scipy.linalg.inv(a, 1)],
    ids=["sort", "partition", "overwrite_a"],
)
def test_a_host_call_that_writes_an_argument_is_made_once(action):
    agree(then_fails_late(action), np.asfortranarray(rng().random((3, 3))), -8.0, may_run_in_python=True)


def scalar_stores(a, factor):
    product = 1
    for i in range(min(len(a), 70)):
        a[i] += 1
        a[i // 2] *= 2
        product *= factor
    return product


def many_stores(a, factor):
    product = 1
    for i in range(len(a)):
        a[i] += a[i - 1]
        if i > len(a) - 70:
            product *= factor
    return product


def whole_array_stores(a, factor):
    a[0] = 7
    product = 1
    for _ in range(70):
        a[1:] += 1
        a[-1] = a[1]
        product *= factor
    return product


def swapped_stores(a, factor):
    old, new, product = a, a.copy(), 1
    for _ in range(70):
        new[0] = old[0] + 1
        old, new, product = new, old, product * factor
    return product


def recursive_stores(a, factor, depth=70):
    a[depth % len(a)] += 1
    return factor * recursive_stores(a[1:] if len(a) > 9 else a, factor, depth - 1) if depth else 1


@pytest.mark.parametrize(
    "function", [scalar_stores, many_stores, whole_array_stores, swapped_stores, recursive_stores]
)
def test_writes_to_arrays_are_undone_when_an_int_outgrows_64_bits(function):
    long = np.arange(100_000.0)
    later = [(long, 1), (long, 3), (long[::-3], 3), (long.astype(np.complex64), 3), (np.ones(9, np.uint8), 3)]
    agree(function, long[:40], 3, then=later, targets=("none", "openmp"), may_run_in_python=True)


def test_writes_to_the_arrays_in_a_list_are_undone():
    def bump(rows, factor):
        product = 1
        for row in rows:
            row[0] += 1
            row *= 2
            product *= factor
        return product

    agree(bump, [np.ones(3) for _ in range(80)], 3, may_run_in_python=True)


def test_only_the_elements_of_a_view_are_put_back():
    def with_neighbour(column, factor):
        column += 1
        return factor**70

    table = np.zeros((1000, 2))
    with pytest.warns(DoccPerformanceWarning):
        assert native(with_neighbour)(table[:, 0], 3) == 3**70
    assert (table == [1, 0]).all()


def test_a_function_without_a_late_failure_keeps_no_undo_log():
    def count_and_clip(a, picks):
        count = 0
        for i in picks:
            count += 1
            a[i] = 0
        return count

    compiled = native(count_and_clip)
    assert "undo" not in str(compiled._traced((np.ones(3), np.arange(3))).module)
    assert "undo params" in str(native(scalar_stores)._traced((np.ones(3), 3)).module)


def test_a_host_result_of_another_type_after_a_write():
    def clipped(x):
        x -= 1
        return np.unique([max(0, x[0]), max(0, x[1])]), np.array([max(0, x[0]), max(0, x[1])])

    agree(
        clipped, np.array([2.0, 3.0]), then=[(np.zeros(2),), (np.array([0.0, 5.0]),)], may_run_in_python=True
    )


def test_a_draw_before_a_late_failure_is_made_once():
    def draws(generator, factor):
        product = 1
        for _ in range(70):
            product *= factor + int(generator.integers(2))
        return product, generator.random()

    assert native(draws)(rng(), 3) == draws(rng(), 3)


def test_a_print_after_the_last_late_failure_keeps_the_function_whole(capsys):
    def report(a, factor):
        print(scalar_stores(a, factor))

    agree(report, np.ones(9), 3)
    capsys.readouterr()
    with pytest.warns(DoccPerformanceWarning):
        native(report)(np.ones(80), 3)
    assert capsys.readouterr().out == f"{3**70}\n"


def test_a_host_call_that_only_reads_is_no_effect():
    function = then_fails_late(lambda a: (np.sort(a, 0), scipy.linalg.solve(a, a), a.copy().sort()))
    agree(function, rng().random((3, 3)), -8.0, may_run_in_python=True)


def test_an_exception_that_is_not_raised_is_no_effect():
    def checked(a, base):
        assert a[0] < 9, f"{a[0]} is too large"
        return [base ** (1 / k) for k in range(1, len(a))]

    agree(
        checked,
        np.ones(3),
        -8.0,
        then=[(np.full(3, 9.0), 1.0)],
        raises=AssertionError,
        may_run_in_python=True,
    )


@dataclasses.dataclass
class Noisy:
    value: float

    def __eq__(self, other):
        LOG.append("eq")
        return self.value == other.value

    def __repr__(self):
        LOG.append("repr")
        return "noisy"

    __hash__ = None


def noisy_list(a):
    kept = []
    for v in a:
        kept.append(Noisy(v))
    return kept


def test_a_comparison_of_the_users_in_a_run_time_list_is_an_effect():
    LOG.clear()
    with warnings.catch_warnings(action="ignore"):
        found = native(lambda a, base: (Noisy(a[0]) in noisy_list(a), base**0.5))(np.ones(2), -8.0)
    assert found == (True, (-8.0) ** 0.5)
    assert LOG == ["eq"]


def test_the_text_of_a_run_time_list_is_made_once():
    def described(a):
        text, texts = f"{noisy_list(a)}", []
        for _ in a:
            texts.append(text)
        return texts, len(text)

    LOG.clear()
    assert native(described)(np.ones(2)) == (["[noisy, noisy]"] * 2, 14)
    assert LOG == ["repr"] * 2


def add_to_half(a, first, factor, flags):
    for i in range(first, first + len(a) // 2):
        a[i] += 1
    flags[0] = 1
    product = 1
    for _ in range(10**8):
        product = (product * 3 + 1) % 1009
    return product * factor**70


def test_what_another_thread_has_written_meanwhile_is_never_put_back():
    a, flags, compiled = np.zeros(2000), np.zeros(1), native(add_to_half)
    compiled.compile(a, 0, 3, flags)

    def other_half():
        while not flags[0]:
            time.sleep(0.001)
        a[1000:] = 7

    with concurrent.futures.ThreadPoolExecutor() as pool:
        pool.submit(other_half)
        with pytest.raises(OverflowError, match="64 bits"):
            compiled(a, 0, 3, flags)
    assert (a == np.repeat([1, 7], 1000)).all()


def test_a_type_is_not_guessed_where_writes_could_not_be_undone(tmp_path):
    def halve(x, items):
        x *= 0.5
        return np.trim_zeros(items)

    shared = np.memmap(tmp_path / "shared", float, "w+", shape=40)
    shared[:] = 2
    compiled = native(halve)
    assert (compiled(shared, np.arange(3)) == [1, 2]).all()
    assert (shared == 1).all()
    assert compiled._splits is not None


@pytest.mark.parametrize(
    "draw",
    [
        lambda: scipy.linalg.clarkson_woodruff_transform(np.arange(36.0).reshape(9, 4), 2).sum(),
        lambda: np.random.default_rng(np.random.get_bit_generator()).random(),
    ],
)
@pytest.mark.filterwarnings("ignore::docc.python.DoccPerformanceWarning")
def test_a_draw_from_the_global_generator_is_made_once(draw):
    def outcome(function):
        np.random.seed(1)
        return function(3), np.random.random()

    def then_overflows(k):
        return draw(), k**70

    assert outcome(native(then_overflows)) == outcome(then_overflows)
