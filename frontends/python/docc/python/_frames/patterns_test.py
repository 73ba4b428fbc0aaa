"""`match`."""

import dataclasses
import enum

from docc_testing import natively, needs_python


class Wall(enum.Enum):
    OPEN = 0
    CLOSED = 1


@dataclasses.dataclass
class Circle:
    radius: float


@dataclasses.dataclass
class Box:
    width: float
    height: float


def describe(subject):
    match subject:
        case 0 | 1:
            return "small"
        case None | Wall.OPEN:
            return "nothing"
        case int(n) if n % 2:
            return -n
        case (x, 0):
            return x
        case [first, *rest, (a, _) as last]:
            return first, rest, a, last
        case Circle(radius):
            return radius
        case Box(width=1, height=height):
            return height
        case other:
            return other


def test_each_kind_of_pattern():
    subjects = [1, None, Wall.OPEN, Wall.CLOSED, 7, 8, 2.5, (3, 0), (3, 1), (1, 2, 3, (4, 5)), "ab"]
    for subject in [*subjects, Circle(2.0), Box(1, 4), Box(2, 4)]:
        natively(describe, subject)


def test_a_subject_that_changes_in_a_loop():
    def f(n):
        total = 0
        for k in range(n):
            match k % 3, k % 5:
                case 0, 0:
                    break_even = k
                    total += break_even
                case 0, rest:
                    continue
                case _, rest if rest > 2:
                    total -= rest
            total += 0.5
        return total, rest

    natively(f, 40)


def test_a_mapping_is_left_to_python():
    def f(options):
        match options:
            case {"size": size}:
                return size

    needs_python("mapping", f, {"size": 2})
