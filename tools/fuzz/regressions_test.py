"""The bugs that fuzzing has found, each in its smallest form."""

import math

import numpy as np
import pytest

from docc_testing import agree, needs_python


def test_a_variable_keeps_the_layout_of_the_path_taken():
    def f(a, flag):
        t = a.T if flag[0] else a
        u = t + 1
        u.ravel()[1] = 50
        return u

    a = np.arange(9.0).reshape(3, 3)
    agree(f, a, np.array([True]), then=[(a, np.array([False]))])


def test_the_most_negative_slice_step():
    agree(lambda a, step: a[::step], np.arange(5.0), -(2**63))


def test_clip_broadcasts_into_out():
    agree(lambda a, out: np.clip(a, 0, 2, out=out), np.arange(4.0), np.zeros((3, 4)))


def test_asfortranarray_of_an_array_that_may_be_so_already():
    def f(a):
        return np.asfortranarray(a)

    shapes = [(n, m, k) for n in (1, 2) for m in (1, 3) for k in (0, 1, 2)]
    agree(f, np.ones((2, 2, 2)), then=[(np.ones(shape),) for shape in shapes])


def test_reshape_gives_a_view_after_a_call_in_which_it_copied():
    def f(a):
        t = a[:, 1:]
        t.reshape(t.shape[::-1])[0, 0] = 50

    agree(f, np.zeros((2, 4)), then=[(np.zeros((3, 4)),)])


def test_no_element_is_loaded_from_the_array_of_a_path_not_taken():
    def f(a, b, count, flag):
        u = (a if flag else b) + 1
        for _ in range(count):
            u[0] += 1
        return u

    agree(f, np.ones(2), np.ones(2, np.int32), 2, True)


def test_reshaping_a_scalar_to_no_axes_gives_a_scalar():
    agree(lambda a: a.sum().reshape(()), np.ones(3))


def test_no_element_is_loaded_from_an_array_that_is_still_none():
    def f(a):
        t = None
        for x in a:
            if x > 100:
                t = np.zeros(3)
        for _ in a:
            if t is not None:
                t[0] += 1
        return t

    agree(f, np.ones(5))


def test_reshape_of_a_single_column_is_a_view():
    def f(a):
        a[:, 1:].reshape(-1)[1:] += 1

    agree(f, np.zeros((2, 2)))


def test_a_list_holds_an_array_whose_layout_depends_on_the_path():
    def f(a, flag):
        t = a.T if flag else a
        return np.concatenate([t, a]), np.array([t, t])

    agree(f, np.arange(9.0).reshape(3, 3), True)


def test_a_scalar_has_no_axes_to_reduce():
    agree(lambda a: a.sum().sum((0, 1)), np.ones(3), raises=np.exceptions.AxisError)


def test_a_rank_that_doubles_in_a_loop_is_refused_at_once():
    def f(a, count):
        for _ in range(count):
            a = np.subtract.outer(a, a)
        return a

    needs_python("too many different types", f, np.ones(2), 1)


def test_a_negative_width_is_refused_even_without_axes_to_pad():
    agree(lambda a, width: np.pad(a.sum(), width, "wrap"), np.ones(3), -1, raises=ValueError)


def test_a_running_sum_into_an_array_of_another_shape_is_left_to_numpy():
    def f(a):
        np.cumsum(0, 0, out=a)

    agree(f, np.ones((2, 2), np.float32), then=[(np.ones(2),)])


def test_an_array_whose_reshape_may_be_a_view_is_flattened_on_every_path():
    def f(a, b, flag):
        t = b.reshape(len(b), -1) if flag else b
        return np.append(a, t), np.roll(t, 1), np.repeat(t, 2), np.outer(t, a)

    agree(f, np.ones((2, 2)), np.broadcast_to(np.arange(2.0), (2, 2)), False)


def test_an_array_that_this_path_has_not_bound_is_not_read_ahead_of_its_loop():
    def f(a, p, flag):
        t = np.diag(a, p)
        if flag:
            t = t[[1, 0]]
        for _ in range(p):
            t.fill(0)

    agree(f, np.ones((2, 2)), 3, False, then=[(np.ones((2, 2)), 0, False)], raises=ValueError)


def test_numpy_scalars_have_no_matrix_product():
    def f(a, count):
        for _ in range(count):
            a = a @ a
        return a

    agree(f, np.ones(2), 3, then=[(np.ones(2), 1)], raises=TypeError)


def test_a_variable_of_two_types_with_one_value_is_stored():
    def f(a):
        zero = 0
        for i in range(1):
            a[i] = zero
            zero = np.sign(zero)

    agree(f, np.ones(2, np.complex64))


@pytest.mark.parametrize("function", [lambda a, n: np.repeat(a, n, 0), lambda a, n: np.tile(a, (n,))])
def test_nothing_may_be_repeated_a_negative_number_of_times(function):
    agree(function, np.ones(0), -2, then=[(np.ones(3), -2), (np.ones(3), 2)], raises=ValueError)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_negative_float_wraps_into_an_unsigned_integer(dtype):
    def f(a, b):
        for i in range(len(a)):
            b[i] = a[i]

    agree(
        f, np.arange(-20, 21).astype(dtype), np.zeros(41, np.uint64), targets=("none", "openmp"), exact=True
    )


def test_what_one_path_knows_says_nothing_about_the_array_of_another():
    def skipped_loop(a, n):
        b = np.broadcast_to(a[n:], (2, len(a[n:])))
        for _ in range(n):
            b = b.T
        return b.copy()

    def branches(a, n, m):
        strided, dense = a[:, :n], a.copy()
        return (strided if n != a.shape[1] else dense) + 0, (a[:m] if m != n else a[:n]) + 0

    agree(skipped_loop, np.arange(5), -2, then=[(np.arange(5), 1)])

    def chosen(a, n):
        part = a[:, :n]
        b = part
        if n == a.shape[1]:
            b = a * 2
        return b + 0

    a = np.arange(12).reshape(3, 4)
    agree(branches, a, 2, 3, then=[(a, 4, 4)])
    agree(chosen, a, 2, then=[(a, 4)])


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize(("value", "error"), [(np.nan, ValueError), (300, OverflowError)])
def test_the_real_part_of_a_complex_number_must_fit_its_integer_element(value, error):
    def f(a, z):
        a[0] = z[0]

    a = np.zeros(2, np.int8)
    agree(f, a, np.array([value + 1j]), then=[(a, np.array([-2.5 + 1j]))], raises=error)


@pytest.mark.parametrize("x", [np.complex128(2.5 + 1j), 2.5 + 1j, np.True_, np.array(2.5)])
@pytest.mark.parametrize(("function", "digits"), [(round, ()), (round, (1,)), (math.trunc, ())])
def test_rounding_needs_a_type_that_defines_it(function, digits, x):
    def f(x):
        return function(x, *digits)

    agree(f, x, targets=["none"], raises=TypeError)


def test_rounding_gives_what_python_gives_for_bools_and_large_numpy_integers():
    def f(flag, large):
        return round(flag, 1), math.floor(large), math.ceil(large), math.floor(int(large))

    agree(f, True, np.int64(2**62 + 1))


@pytest.mark.parametrize("shape", [(2,), (2, 3)])
def test_a_source_that_does_not_fit_is_reported_before_an_index_out_of_bounds(shape):
    def f(a, at):
        a[at] = a

    agree(f, np.ones(shape), np.array([0, 2, 1]), raises=ValueError)
    agree(f, np.ones(shape), np.array([0, 2]), raises=IndexError)


def test_an_output_that_is_no_array_is_reported_before_a_bad_axis():
    def f(a):
        place = a.argmin()
        np.sum(place, 2, out=place)

    agree(f, np.arange(3), raises=TypeError)


def test_a_statement_that_raises_after_a_jump_leaves_no_array_expression_behind():
    def f(flags, a, out):
        for i in range(len(flags)):
            if flags[i]:
                continue
            out[1:] -= np.maximum.accumulate(a)

    a = np.ones(2)
    agree(f, np.array([True, False]), a, np.broadcast_to(a, (2, 2)), raises=ValueError)
