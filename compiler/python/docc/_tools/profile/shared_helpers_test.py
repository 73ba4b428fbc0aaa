"""The tools take a function whose long helper is compiled once."""

import runpy

import numpy as np
import pytest

from docc.python import native
from docc_testing import agree, traced

SOURCE = """
import numpy as np
TABLE = np.arange(4.0)
def helper(x, k):
{}    return x + TABLE[k]
def f(a, x, places):
    return a * (helper(x, len(places)) + helper(x, int(places[0])) + helper(x, int(places[1])))
""".format("    x = x * 0.5 + 1\n" * 100)
ARGUMENTS = (np.ones(9), 1.0, np.array([1, 2]))


@pytest.fixture
def function(tmp_path):
    (tmp_path / "long.py").write_text(SOURCE)
    made = runpy.run_path(str(tmp_path / "long.py"))["f"]
    assert str(traced(made, *ARGUMENTS)).count("\nfunc ") == 1
    return made


@pytest.mark.parametrize(
    "options", [{"instrumentation_mode": "ols"}, {"debug_build": True}, {"debug_dump": True}]
)
def test_the_result_is_the_same(function, options):
    agree(function, *ARGUMENTS, **options)


def test_explain_lists_the_checks_of_the_helper(function):
    assert "IndexError" in str(native(function).explain(*ARGUMENTS))
