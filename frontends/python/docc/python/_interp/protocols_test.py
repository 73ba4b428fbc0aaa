"""Where Python asks an object, or a sequence its items, compiled code asks the same and at the same time."""

# The spelling is what is tested.
# ruff: noqa: B004, PLW0177, PLW1641, RUF007

import enum
import functools
import typing
from dataclasses import dataclass

import numpy as np
import pytest

from docc.python import native
from docc_testing import agree, assert_same, needs_python

X = np.array([0.5, -1, 2])


class Grid:
    def __init__(self):
        self.cells = np.zeros((2, 3))
        self.count = np.zeros(1, int)
        self.__step = 3.0

    def __getitem__(self, row):
        found = self.cells[row].copy()
        found[0] = 1
        return found

    def __setitem__(self, row, value):
        self.cells[row] = value

    def __len__(self):
        return int(self.count[0])

    def __repr__(self):
        return f"Grid({self.cells.sum()})"

    def __eq__(self, other):
        return False

    @property
    def halved(self):
        return self.cells

    @halved.setter
    def halved(self, value):
        self.cells[...] = value / 2

    @property
    def unfitted(self):
        return self.coefficients

    def stepper(self):
        return lambda x: x * self.__step


@dataclass(frozen=True)
class Frozen:
    cells: np.ndarray


class Slotted:
    __slots__ = ("given", "unset")

    def __init__(self):
        self.given = 1


class Colour(enum.Enum):
    RED = 1
    GREEN = 2


class Point(typing.NamedTuple):
    x: float

    def shifted(self, other, sign):
        return self.x + sign * other.x

    __add__ = functools.partialmethod(shifted, sign=1)


FROZEN, SLOTTED, STEP, NAMES = Frozen(np.ones(2)), Slotted(), Grid().stepper(), ["a", "b"]


def updates_an_item(x, grid):
    grid[0] += x
    made = Grid()
    made[1] = x
    return grid.cells, made.cells


def measures_after_a_write(_, grid):
    grid.count[0] = 3
    return len(grid)


def formats_before_a_write(x, grid):
    text, lines = f"{grid}", []
    for value in x:
        grid.cells[0, 0] = value
        lines.append(f"{grid} {NAMES}")
    return text, lines, len(str(grid))


def asks_for_attributes(x, grid):
    of_the_metaclass = hasattr(x, "__call__"), hasattr(grid, "__name__"), hasattr(2.0, "mro")
    slots = hasattr(SLOTTED, "given"), hasattr(SLOTTED, "unset"), getattr(SLOTTED, "unset", 7)
    return of_the_metaclass, slots, hasattr(Colour.RED, "value"), hasattr(grid, "halved")


def looks_up_either_member(x, _):
    return Colour(Colour.RED if x[0] > 0 else Colour.GREEN)


def has_a_private_name_in_a_closure(x, _):
    return STEP(x)


def compares_items_by_identity_first(x, grid):
    return grid in (1, grid), [grid] == [grid], (x, 1) == (x, 1), np.nan in (np.nan, x[0])


def stops_comparing_items(x, _):
    return (x[0], x) == (9, -x), x[0] in (x[0], x)


def compares_a_numpy_number_with_text(x, _):
    return x[0] == "a", x[0] != None  # noqa: E711


def has_equal_keys_of_two_types(x, _):
    return str({1: 2.0} if x[0] < 0 else {True: 3.0})


def extends_a_slice(x, _):
    items = [1.0, 2.0]
    items[1:] += [x[0]]
    return items


def leaves_a_strict_zip_early(x, _):
    for a, b in zip(x, x[1:], strict=True):
        if a * b < 0:
            break
    return a


@pytest.mark.parametrize(
    "function",
    [
        updates_an_item,
        measures_after_a_write,
        formats_before_a_write,
        asks_for_attributes,
        looks_up_either_member,
        has_a_private_name_in_a_closure,
        compares_items_by_identity_first,
        stops_comparing_items,
        compares_a_numpy_number_with_text,
        has_equal_keys_of_two_types,
        extends_a_slice,
        leaves_a_strict_zip_early,
    ],
)
def test_the_result_is_that_of_python(function):
    compiled = native(function)
    for x in (X, -X):
        assert_same(compiled(x, Grid()), function(x, Grid()))


def test_a_strict_zip_fails_at_its_end():
    def products(x, y):
        return [a * b for a, b in zip(x[x > 0], y, strict=True)]

    agree(products, X, X[1:], then=[(X, X), (X, X[2:])], targets=["none"], raises=ValueError)


def updates_a_property(_, grid):
    grid.halved += 1


def updates_a_frozen_field(*_):
    FROZEN.cells += 1


def adds_through_a_descriptor(x, _):
    return Point(x[0]) + Point(x[1])


def test_code_that_an_assignment_or_an_operator_runs_is_not_skipped():
    agree(updates_a_property, X, Grid())
    agree(updates_a_frozen_field, X, Grid(), raises=AttributeError)
    needs_python("computed by a descriptor", adds_through_a_descriptor, X, Grid())
