from unittest import mock

from tools.fuzz.c import comparison


def test_seeded_programs_agree():
    outcome = comparison.compare(range(40), 1)
    assert outcome.failures == {} and outcome.tuned >= 15


def test_unsigned_comparisons_near_the_end_of_the_range():
    assert comparison.compare([1533, 5424], 1) == ({}, mock.ANY)


def test_a_missing_test_for_overlap_is_found():
    with mock.patch("docc._cc.arrays.are_different_fields", return_value=True):
        assert comparison.compare(range(25), 1).failures
