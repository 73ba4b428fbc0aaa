"""Classes of the user's: making objects, `super()`, operators and enums."""

# The spelling is what is tested.
# ruff: noqa: B024, PLW1641, RUF005

import abc
import collections
import enum
import math
import typing
from dataclasses import InitVar, dataclass, field, replace

import numpy as np

from docc.python import native
from docc_testing import agree, agree_on_any_list, needs_python

X = np.array([0.5, -1, 2, 3, -0.25, 1.5])


def check(function, raises=None):
    """The calls take both ways of a test of `x[0]`, and the last runs no `range(n)`."""
    agree_on_any_list(function, X, 4, then=[(-X, 3), (X[:3], 0)], raises=raises)


def refused(function, message):
    needs_python(message, function, X.copy(), 4)


class Phase(enum.IntEnum):
    A = 0
    B = 1
    C = 2


class Access(enum.IntFlag):
    X = 1
    Y = 2


class Vector(collections.namedtuple("Vector", "x y")):
    def __add__(self, other):
        if not isinstance(other, Vector):
            return NotImplemented
        return Vector(self.x + other.x, self.y + other.y)

    def __radd__(self, other):
        return self if other == 0 else NotImplemented

    def __mul__(self, k):
        return Vector(self.x * k, self.y * k)

    __rmul__ = __mul__

    def __neg__(self):
        return self * -1

    def __abs__(self):
        return math.hypot(self.x, self.y)

    def __lt__(self, other):
        return abs(self) < abs(other)

    @classmethod
    def zero(cls):
        return cls(0.0, 0.0)


class Length(typing.NamedTuple):
    a: float

    def __sub__(self, other):
        return Length(self.a - other.a)

    def twice(self):
        return Length(2 * self.a)


class LeftFactor(collections.namedtuple("LeftFactor", "x")):
    def __mul__(self, k):
        return NotImplemented if k == 3 else LeftFactor(self.x * k)


class RightFactor(collections.namedtuple("RightFactor", "x")):
    def __rmul__(self, k):
        return RightFactor(self.x * k)


@dataclass
class State:
    x: np.ndarray
    t: float = 0
    log: list = field(default_factory=list)
    k: InitVar[int] = 2
    e: float = field(init=False)

    def __post_init__(self, k):
        self.e = self.x.sum() * k

    @property
    def n(self):
        return len(self.x)


@dataclass(frozen=True, slots=True)
class Dual:
    v: float
    d: float = 0.0

    def __post_init__(self):
        object.__setattr__(self, "v", float(self.v))

    def __add__(self, other):
        return Dual(self.v + other.v, self.d + other.d)

    def __rmul__(self, k):
        return Dual(k * self.v, k * self.d)

    def __bool__(self):
        return self.v > 0


class Base(abc.ABC):
    c = 3

    def __init__(self, a):
        super().__init__()
        self.a = a

    def f(self, x):
        return self.a * x

    @property
    def p(self):
        return self.a + 1

    @classmethod
    def make(cls, a):
        return cls(a)

    @staticmethod
    def g(x):
        return -x


class Mix(Base):
    def f(self, x):
        return super().f(x) + 100


class Mid(Base):
    def f(self, x):
        t = 0
        for i in range(len(x)):
            if x[i] > 0:
                t += super().f(x[i])
        return t


class Top(Mid, Mix):
    def __init__(self, a, b=1):
        super().__init__(a)
        self.b = b

    def f(self, x):
        return super().f(x) * self.b + super().p + super().g(1) + super().c

    @classmethod
    def make(cls, a):
        return super().make(a + 1)

    def __eq__(self, other):
        return self.a == other.a


MODEL = Top(2.0)


def test_super_follows_the_order_of_the_bases():
    def use(x, n):
        return (MODEL.f(x), Top(x[0], n).f(x), Top.make(n).a, Top(n) != MODEL, Top(n) == MODEL)

    check(use)


def test_dataclasses_are_made_and_carried_through_loops():
    def stepped(x, n):
        s = State(x)
        for i in range(n):
            s = State(s.x * 2, t=s.t + 0.5, k=i)
        s.log.append(1)
        s.x += 1
        return (s.x, s.t, s.e, s.n, s.log, isinstance(s, State), hasattr(s, "q"), str(Dual(n)))

    def recorded(x, n):
        d = Dual(0)
        h = []
        for v in x:
            d += v * Dual(1, n)
            d = replace(d, d=d.d + 1)
            if d:
                h.append(d)
        return ((d.v, d.d), [(e.v, e.d) for e in sorted(h, key=lambda e: -e.v)], repr(h))

    def shared(x, n):
        items = []
        s = State(x, log=items)
        h = []
        for i in range(n):
            h.append(s)
            h[-1].log.append(i)
            h[0].x[0] += 1
        return items

    def incomplete(x, n):
        return State().t

    def frozen(x, n):
        d = Dual(1)
        d.v = 2

    check(stepped)
    check(recorded)
    check(shared)
    check(incomplete, TypeError)
    check(frozen, AttributeError)


def test_a_made_object_is_changed_and_compared():
    def assigned(x, n):
        d = State(x)
        d.t = 2
        return d.t

    def compared(x, n):
        return Dual(1) == Dual(n)

    agree(assigned, X, 4)
    agree(compared, X, 4, then=[(X, 1)])


def test_a_named_tuple_has_its_own_operators():
    def arithmetic(x, n):
        p = Vector.zero()
        for v in x:
            p += 2 * Vector(v, 1) + -p * 0.5
        return (
            p,
            abs(p),
            x[0] * p,
            sum([p, p]),
            min(p, Vector(3, 4)),
            Vector(1, 2) + Vector(3, 4),
            (Length(n) - Length(1)).twice(),
            p == p,
            (1,) + Length(1),
            p < Vector(1, 1),
            sorted([p, Vector(0, 1)]),
            abs(Vector(3, 4)),
            x[:2] + p,
        )

    def one_sided(x, n):
        return (2 * LeftFactor(n), RightFactor(n) * 2, 2 * RightFactor(n), (1, 2) + Vector(n, 1))

    def in_place(x, n):
        v = Vector(n, 1)
        v += v
        v *= 2
        return v

    def declined_sum(x, n):
        return Vector(n, 1) + (1, 2)

    def declined_product(x, n):
        return LeftFactor(n) * 3

    check(arithmetic)
    check(one_sided)
    check(in_place)
    check(declined_sum, TypeError)
    check(declined_product, TypeError)


def test_an_int_enum_is_an_integer():
    def numbers(x, n):
        s = Phase.A
        y = np.zeros(6, np.int8)
        for i in range(len(x)):
            s = Phase.B if x[i] > 0 else Phase((s + 1) % 3)
            y[i] = s
        return (
            n + Phase.B,
            Phase.C * x,
            y + Phase.B,
            s,
            s - n,
            -s,
            y == Phase.B,
            x[Phase.B],
            x[s],
            y[0] * Phase.C,
            n in (Phase.A, Phase.C),
            np.where(x > 0, Phase.B, Phase.C),
            math.pow(n, Phase.C),
            np.full(2, Phase.B),
            max(n, Phase.C),
            float(s),
            int(s),
            [1] * Phase.C,
        )

    def arrays(x, n):
        y = x.astype(np.float32)
        y *= Phase.C
        y[Phase.A] = 3
        y[Phase.B :] += 1
        return (
            y,
            y**Phase.C,
            np.array([Phase.A, n]),
            Phase(n % 3),
            n + Access.X,
            np.maximum(y, Phase.B),
            np.arange(3) & Access.Y,
            np.clip(y, Phase.A, Phase.B),
        )

    def listed(x, n):
        h = [Phase.A]
        for v in x:
            h.append(Phase.B if v > 0 else Phase.C)
        return (h, h[-1] + n, x[h[1]], np.array(h), h[0] is Phase.A)

    def flags(x, n):
        return n & Access.X

    check(numbers)
    check(arrays)
    check(listed)
    refused(flags, "operator is not compiled")


def test_a_returned_object_is_a_real_one():
    assert native(lambda v: Dual(v, 2 * v))(3) == Dual(3.0, 6)


def test_a_replaced_method_of_a_base_is_noticed(monkeypatch):
    def scaled(x):
        return Mix(2).f(x)

    compiled = native(scaled)
    assert compiled(3) == 106
    monkeypatch.setattr(Base, "f", lambda self, x: -x)
    assert compiled(3) == 97


class Counting:
    def __init__(self, start):
        self.__calls = start
        self.__calls += 1

    def __call__(self, v):
        return v + self.__calls


def test_a_made_object_can_be_called_but_is_no_callback():
    def called(x, n):
        return Counting(n)(x)

    def handed_over(x, n):
        return np.piecewise(x, [x > 0], [Counting(n)])

    check(called)
    refused(handed_over, "cannot be handed")


def test_a_string_shows_objects_as_they_were():
    def describe(x, n):
        history = [State(x)]
        for _ in range(n):
            history.append(State(x * 2))
        text = str(history)
        x[0] = 9
        return text

    check(describe)
