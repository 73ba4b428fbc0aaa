"""Common divisors and multiples of integers. They wrap as NumPy's do."""

from docc import _core
from docc._core import Expr, op
from docc._staging.ops import blocks
from docc._staging.trace import state


def _magnitude(x: Expr) -> Expr:
    """As a u32 where that will do, since its division is quicker."""
    bits = 64 if x.type in ("i64", "u64", "index") else 32
    wide = state.let(_core.cast(f"{'u' if x.type[0] == 'u' else 'i'}{bits}", x))
    return state.let(_core.cast(f"u{bits}", op("abs", wide)))


def _euclid(first: Expr, second: Expr) -> Expr:
    out = state.builder()
    a, b = state.cell(first.type, "a", first), state.cell(first.type, "b", second)
    with blocks.scope() as end, state.repeat():
        with state.when(b.load().eq(0)):
            end()
        rest = state.let(a.load() % b.load())
        out.store(a, (), b.load())
        out.store(b, (), rest)
    return state.let(a.load())


def gcd(a: Expr, b: Expr) -> Expr:
    return _core.cast(a.type, _euclid(_magnitude(a), _magnitude(b)))


def lcm(a: Expr, b: Expr) -> Expr:
    x, y = _magnitude(a), _magnitude(b)
    return _core.cast(a.type, x // _euclid(x, y) * y)
