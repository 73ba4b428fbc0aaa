"""A call starts over in Python only if nobody can tell that compiled code has run first."""

import dataclasses

import numpy as np
import pytest
import scipy.linalg

from docc.python import native
from docc_testing import agree, rng, without_heap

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
def test_a_host_call_that_writes_an_argument_is_an_effect(action):
    with pytest.raises(ValueError, match="fractional power"):
        native(then_fails_late(action))(np.asfortranarray(rng().random((3, 3))), -8.0)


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
    with without_heap(), pytest.raises(ValueError, match="fractional power"):
        native(lambda a, base: (Noisy(a[0]) in noisy_list(a), base**0.5))(np.ones(2), -8.0)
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
