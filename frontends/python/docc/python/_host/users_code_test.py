"""Compiling runs none of the user's code, and shows nothing. Code that would run early runs in Python."""

# The spelling is what is tested.

import collections
import ctypes
import enum
import functools
import typing
import weakref

import numpy as np
import pytest
import scipy.sparse
import scipy.stats
from scipy.linalg import blas, lapack
from scipy.sparse.linalg import LinearOperator, aslinearoperator, cg, lsqr

from docc.python import native
from docc_testing import agree, assert_same, rng, with_any_host_call

pytestmark = pytest.mark.filterwarnings("ignore::docc.python.DoccPerformanceWarning")

CALLS = np.zeros(1, int)


def counted(result):
    """Cannot be compiled."""
    try:
        return result
    finally:
        CALLS[0] += 1


OPERATOR = LinearOperator((5, 5), matvec=lambda v: counted(np.arange(1.0, 6.0) * v), dtype=float)
SUM = OPERATOR + aslinearoperator(np.eye(5))


@functools.wraps(np.sinc)
def disguised(x):
    CALLS[0] += 1
    return x + 1


class Partial(functools.partial):
    def __call__(self, *args):
        return -1.0


class Doubling(property):
    def __get__(self, instance, owner=None):
        return 2 * super().__get__(instance, owner)


class OfTheClass:
    def __get__(self, instance, owner=None):
        return counted(int(CALLS[0]))


class Meta(type):
    def __instancecheck__(cls, value):
        return counted(True)


class Anything(metaclass=Meta):
    pass


class ArrayLike:
    def __array__(self, dtype=None, copy=None):
        return counted(np.ones(3))


class Thing:
    computed = OfTheClass()

    def __len__(self):
        return counted(int(CALLS[0]))

    def __call__(self, x):
        return x + 1

    @property
    def sometimes(self):
        if CALLS[0] > 1:
            raise AttributeError("sometimes")
        return 1

    @property
    def never(self):
        return self.absent


class Lazy:
    def __getattr__(self, name):
        if name != "late" or not CALLS[0]:
            raise AttributeError(name)
        return counted(1)


class Copied:
    value = 1.0

    def __deepcopy__(self, memo):
        return counted(self)


class Kind(enum.Enum):
    ONE = 1

    def __len__(self):
        return int(CALLS[0])

    def __str__(self):
        return counted(f"kind {CALLS[0]}")


class Amount(enum.Enum):
    ONE = 1

    def __float__(self):
        return counted(float(CALLS[0]))


class Point(typing.NamedTuple):
    x: float

    def __repr__(self):
        return counted(f"point {CALLS[0]}")


THING, ARRAY_LIKE, LAZY, COPIED, PARTIAL = Thing(), ArrayLike(), Lazy(), Copied(), Partial(abs)
THING.__call__ = abs
PROXY = weakref.proxy(THING)


def keeps_in_a_list(b):
    kept = []
    for _ in b:
        kept.append(COPIED)
    return len(kept)


CASES = {
    "callback": lambda b: cg(OPERATOR, b)[0],
    "nested_callback": lambda b: SUM @ b,
    "array_protocol": lambda b: np.median(ARRAY_LIKE),
    "copy_hook": keeps_in_a_list,
    "wraps": lambda b: disguised(b) * 2,
    "partial_subclass": lambda b: PARTIAL(b[0]),
    "call_of_the_class": lambda b: THING(b),  # noqa: PLW0108
    "proxy": lambda b: PROXY(b),  # noqa: PLW0108
    "len": lambda b: len(THING),
    "truth": lambda b: 1 if THING else 0,
    "class_descriptor": lambda b: Thing.computed,
    "instancecheck": lambda b: isinstance(b, Anything),
    "hasattr": lambda b: (hasattr(THING, "sometimes"), getattr(THING, "sometimes", 7)),
    "hasattr_never": lambda b: (hasattr(THING, "never"), getattr(THING, "never", 7)),
    "hasattr_getattr": lambda b: hasattr(LAZY, "late"),
    "enum_len": lambda b: (len(Kind.ONE), bool(Kind.ONE)),
    "enum_text": lambda b: (str(Kind.ONE), f"{Kind.ONE}", "%s" % Kind.ONE, "{}".format(Kind.ONE)),  # noqa: UP031, UP032
    "enum_float": lambda b: float(Amount.ONE),
    "tuple_text": lambda b: (repr(Point(1.0)), f"{[Point(b[0])]}"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_users_code_runs_when_and_as_often_as_in_python(name):
    case = CASES[name]

    def around(b):
        CALLS[0] += 3
        found = case(b)
        CALLS[0] += 100
        return found, CALLS[0]

    CALLS[0] = 0
    want = around(np.ones(5))
    CALLS[0] = 0
    compiled = native(around).compile(np.ones(5))
    assert CALLS[0] == 0
    assert_same(compiled(np.ones(5)), want)


def test_a_subclass_of_property_is_not_taken_for_one():
    class Holder:
        value = Doubling(lambda self: 2)

    assert native(lambda held: held.value, fallback=True)(Holder()) == 4


def test_objects_without_code_of_the_users_stay_compiled():
    def uses(operator, distribution, queue, b):
        return cg(operator, b)[0], distribution.cdf(b), len(queue)

    operator = aslinearoperator(scipy.sparse.eye_array(5))
    with with_any_host_call():
        agree(uses, operator, scipy.stats.norm(1), collections.deque([1]), np.ones(5), targets=["none"])


def test_compiling_prints_nothing(capfd):
    def solve(a, pivots, b):
        return lapack.dsytrs(a, pivots, b)[0], lsqr(a, b, show=True)[0]

    a = rng().random((40, 40))
    factors, pivots, _ = lapack.dsytrf(a + a.T)
    native(solve).compile(factors, pivots, a[0])
    ctypes.CDLL(None).fflush(None)
    assert tuple(capfd.readouterr()) == ("", "")


def test_the_results_of_lapack_and_blas_need_no_trial():
    solve = lapack.dsytrs

    def routines(a, b):
        factors, pivots, info = lapack.dsytrf(a + a.T)
        solved = lapack.dsytrs(factors, pivots, b)[0] + solve(factors, pivots, b=a)[0]
        blas.daxpy(a[0], b, a=2.0)
        return solved, info, lapack.zpotrf(a @ a.T), lapack.dgesvx(a, a)[7], blas.zdotc(b, b), blas.idamax(b)

    with with_any_host_call():
        agree(routines, rng().random((6, 6)) + 3 * np.eye(6), rng(1).random(6))
