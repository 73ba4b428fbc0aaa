"""A string, set or exception that is never used still raises where Python would."""

import re

import numpy as np
import pytest

from docc.python import native
from docc_testing import agree, agree_on_any_list, traced
from docc_testing.expressions import define, split

MAY_RAISE = """
    f"{x:d}"; f"{n:.2s}"; f"{n:c}"; f"{a:.2f}"; f"{x:.{n}f}"; f"{x!r:d}"; f"{x if n < 0 else n:d}"
    f"{(x, n):5}"; f"{f'{x}':+}"; format(x, "q"); format(x, n); format(x, None); f"{[x]:3}"
    "%d" % x; "%d %d" % (n,); "%c" % n; "%f" % a; "%(k)s" % {"j": x}; f"%{n}" % (); "%d" % str(n)
    "{} {}".format(x); "{0[9]}".format(a); ", ".join([x]); "abc".index(str(n))
    "a" + x; "a" - str(x); "a" * x; str(x) + n; set([a]); set([(x, [n])]); dict(str(x)); set([x]) + 1
"""


def test_an_unused_string_raises_before_the_next_write():
    arms = [f"    if case == {k}:\n        unused = {x}" for k, x in enumerate(split(MAY_RAISE))]
    f = define(["cases", "x", "n", "a"], "\n".join(["    case = cases[0]", *arms, "    a[0] = 1"]))
    compiled, a = native(f), np.zeros(3)
    for k in range(len(arms)):
        with pytest.raises((TypeError, ValueError, OverflowError, LookupError)) as plain:
            f(np.array([k]), np.nan, -5, a)
        with pytest.raises(plain.type, match=re.escape(str(plain.value))):
            compiled(np.array([k]), np.nan, -5, a)
        assert not a.any()


def test_a_format_that_raises_only_for_some_values():
    f = define(
        "xn", """    return "%d" % x, f"{n:c}{x:.{n // 30}f}", "{}-{}".format(x, n) + "!", set([(x, n)])"""
    )
    agree(f, 1.5, 65, then=[(np.inf, 66), (1.5, -1)], raises=OverflowError)


def test_a_finite_float_needs_no_host_call_to_be_formatted_as_an_int(recwarn):
    def f(a):
        for k in range(len(a)):
            unused = "%d of %d" % (k, a[k])  # noqa: F841, UP031
            a[k] = 0

    agree(f, np.ones(5000), then=[(np.array([1, x, 2]),) for x in (np.inf, -np.inf)], raises=OverflowError)
    assert not recwarn


def test_a_format_that_cannot_fail_needs_no_host_call():
    strings = """f"{x:8.3f} {n:04d} {a[1]} {x!r:>9} {a[0]:e}", "%s %5.1f %d" % (x, x, n), "=" * n + str(x)"""
    f = define("xna", f"    return {strings}")
    assert "host" not in str(traced(f, 1.5, 2, np.ones(2)))
    agree(f, 1.5, 2, np.ones(2))


class RangeError(Exception):
    def __init__(self, x):
        super().__init__(f"{int(x)} is out of range")


def test_an_exception_is_made_where_the_source_makes_it():
    def f(x, n):
        error = RangeError(x) if n >= 0 else None
        if n > 0 and error is not None:
            raise error
        if n < 0:
            error = UnicodeDecodeError(x)
        return x

    agree(f, 1.5, 0, then=[(np.nan, 0), (1.5, 1), (1.5, -1)], raises=Exception)


def test_raising_an_exception_of_constants_needs_no_host_call():
    def f(x):
        if x > 0:
            raise RangeError(3)

    assert "host" not in str(traced(f, 1.5))
    agree(f, 1.5, raises=RangeError)


class PlainError(ValueError):
    def __init__(self, what, where=None):
        """Nothing here can fail."""
        super().__init__(f"bad {what}")
        self.where = where


def test_a_plain_exception_and_a_plain_format_wait_until_they_are_raised():
    def require(holds, error):
        if not holds:
            raise error

    def f(a):
        for i in range(len(a)):
            require(a[i] >= 0, PlainError("sign"))
            _ = f"{i} is {a[i]:.2f}"

    assert "host" not in str(traced(f, np.ones(3)))
    agree(f, np.ones(3), then=[(-np.ones(3),)], raises=PlainError)


def test_a_plain_exception_with_the_wrong_arguments_fails_at_once():
    def f(x):
        _ = PlainError(x, x, x)

    agree(f, 1.5, raises=TypeError)


@pytest.mark.parametrize("kind", [PlainError, RangeError])
def test_exceptions_can_be_collected(kind):
    def f(a):
        errors = []
        for x in a:
            if x > 1:
                errors.append(kind(x))
        if errors:
            raise errors[0]

    agree_on_any_list(f, np.ones(3), then=[(np.arange(4.0),)], raises=kind)
