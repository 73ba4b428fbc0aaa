"""Errors name only what the user has written, and lists that are made on one line stay apart."""

import functools
import re

import numpy as np
import pytest

from docc.python import CompileError, native
from docc_testing import agree, compiled_whole
from docc_testing.expressions import define


@pytest.mark.parametrize(
    "rows",
    ["[[0.0] * 2] * 3", "[[0.0] + [1.0]] + [[2.0] * 2]", "list(list((0.0, k)) for k in range(3))"],
)
def test_lists_of_lists_from_one_line(rows):
    f = define("a", f"    rows = {rows}\n    for v in a:\n        rows[0][0] += v\n    return rows")
    agree(f, np.arange(3.0), then=[(np.zeros(0),)], targets=["none"])


TYPES = [
    f"np.{name}(n)"
    for name in ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "float32", "float64"]
]


@pytest.mark.parametrize(
    ("body", "subject"),
    [
        ("".join(f"    if n > {k}: mine = {x}\n" for k, x in enumerate(TYPES)) + "    return mine", "'mine'"),
        (
            "    return " + "".join(f"{x} if n == {k} else " for k, x in enumerate(TYPES)) + "None",
            "A value here",
        ),
        ("    return reduce(lambda t, _: t[None], a, a)", "A value here"),
    ],
    ids=["variable", "expression", "in a function of docc's"],
)
def test_a_value_with_too_many_types(body, subject):
    with compiled_whole(), pytest.raises(CompileError, match=f"^{subject} has too many different types"):
        native(define(["n", "a", "reduce"], body))(3, np.ones(3), functools.reduce)


class Model:
    def __init__(self):
        self.Weights = [1.0] * 300

    def total(self):
        return sum(self.Weights)


def with_default(first=0, second=(1.0,) * 300):
    return first + sum(second)


@pytest.mark.parametrize(
    ("expression", "argument", "name"),
    [
        ("sum(X.Weights)", Model(), "X.Weights"),
        ("X()", Model().total, "X.__self__.Weights"),
        ("sum(X.get('Key'))", {"Key": [1.0] * 300}, "X['Key']"),
        ("X()", with_default, "with_default.__defaults__[1]"),
    ],
)
def test_an_object_from_outside_is_named_as_python_would_reach_it(expression, argument, name, tmp_path):
    message = re.escape(f"'{name}' has more than 256 items")
    with pytest.raises(CompileError, match=message):
        native(define("X", f"    return {expression}")).export(tmp_path, argument)
