"""Binary search in sorted arrays."""

from docc._core import Expr
from docc._ops import arithmetic
from docc._trace import state
from docc._trace.array import Array
from docc._trace.scalar import BOOL, Scalar, convert


def sorts_before(a: Scalar, b: Scalar) -> Expr:
    """`a < b` for real numbers of one dtype, with NaN after all others."""
    a, b = a.fixed(), b.fixed()
    less = arithmetic.apply("less", BOOL, a, b).real
    return less | (arithmetic.apply("isnan", BOOL, b).real & ~arithmetic.apply("isnan", BOOL, a).real)


def insertion_point(table: Array, key: Scalar, *, after_equals: bool) -> Expr:
    """Where the key belongs in a sorted 1-d array, whose elements are compared in the key's dtype.

    The number of steps depends only on the length, so that no branch is mispredicted. Even for an array that
    is not sorted, the result is between 0 and the length.
    """
    out, key, length = state.builder(), key.fixed("key"), table.shape[0]

    def goes_past(at: Expr) -> Expr:
        element = convert(table.element([at]), key.dtype)
        return ~sorts_before(key, element) if after_equals else sorts_before(element, key)

    first, left = state.cell("index", "first", 0), state.cell("index", "left", length)
    found = out.new_label()
    out.open(True)
    with state.repeat():
        start, remaining = state.let(first.load(), "first"), state.let(left.load(), "left")
        with state.when(remaining <= 0):
            out.exit(found)
        half = state.let(remaining // 2, "half")
        out.store(first, (), state.select(goes_past(start + half), start + (remaining - half), start))
        out.store(left, (), half)
    out.scope(found, out.close())
    return state.let(first.load(), "place")
