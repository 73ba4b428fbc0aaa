"""Writes element-wise formulas over mixed dtypes and extreme values.

They have no reductions and are compiled without fused multiply-adds, so every rounding must be NumPy's.
"""

from tools.fuzz.case import Numbers
from tools.fuzz.scope import Scope

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_DTYPES = ["float64", "float32", "float16", *_INTEGERS, "bool"]
# C leaves open what a negative float gives as a uint64, and NumPy does not warn of it.
_CASTS = [each for each in _DTYPES if each not in ("uint64", "bool")]
_CONSTANTS = ("0", "1", "2", "3", "4", "8", "-1", "-7", "100", "255", "65536", "16777217", "2**62", "True")
_REAL_CONSTANTS = (
    "0.1",
    "0.0",
    "-0.0",
    "2.0",
    "0.25",
    "1e-40",
    "1e30",
    "np.inf",
    "np.nan",
    "np.float32(0.3)",
)

_ARITHMETIC = """
(X + X); (X - X); (X * X); (X // X); (X % X); (-X); abs(X); np.minimum(X, X); np.maximum(X, X); np.sign(X)
np.fmin(X, X); np.fmax(X, X); np.fmod(X, X); np.square(X); (X + X); (X * X); (X - X)
"""
_REAL = "(X / X); np.sqrt(X); np.floor(X); np.ceil(X); np.trunc(X); np.rint(X); np.isnan(X); np.isfinite(X)"
# A float's cube may be an ulp off, so the `|` lets only integers be cubed.
_BITS = """
(X & X); (X | X); (X ^ X); (~X); (X << (X & 71)); (X >> (X & 71)); (X >> 3); (X << 5); ((X | 0) ** 3)
"""
_TESTS = "(X < X); (X <= X); (X == X); (X != X); (X > X); (X >= X); np.logical_and(X, X); np.logical_not(X)"
_ON_ARRAYS = "np.where(X < X, X, X); np.where(X, X, X); np.asarray(X).astype(DT); DT(X)"
_ON_SCALARS = """
(X if X < X else X); (X if X else X); DT(X); min(X, X); max(X, X); float(X); int(X); bool(X); (X and X)
(X or X); (not X); round(X); (X < X <= X); (X + i); (X * (i - 3))
"""


def _formula(scope: Scope, operands: list[str], depth: int, special: str) -> str:
    if depth == 0 or scope.chance(0.15):
        if scope.chance(0.75):
            return scope.pick(*operands)
        return scope.pick(*_CONSTANTS, *(() if scope.is_integral else _REAL_CONSTANTS))
    kinds = {_ARITHMETIC: 6, _TESTS: 1, special: 3, _BITS if scope.is_integral else _REAL: 3}
    form = scope.pick(*scope.weighted(kinds).strip().replace("\n", "; ").split("; "))
    first, *rest = form.replace("DT", f"np.{scope.pick(*_CASTS)}").split("X")
    return first + "".join(_formula(scope, operands, depth - 1, special) + part for part in rest)


def write_formulas(scope: Scope) -> list[str]:
    """The body of a whole program."""
    scope.dtype, scope.mixes_dtypes = scope.pick(*_DTYPES, *_DTYPES[:2] * 3), False
    main, scope.numbers = scope.dtype, Numbers.ANY

    def parameter() -> str:
        related = [each for each in _DTYPES if (each[0] == "f") == (main[0] == "f")]
        scope.dtype = scope.pick(main, main, main, scope.pick(*related), scope.pick(*_DTYPES))
        name, scope.dtype = scope.new_parameter(["n"]).name, main
        return name

    inputs, lines = [parameter() for _ in range(3)], []
    for _ in range(scope.pick(1, 2, 3)):
        if scope.chance(0.5):
            scope.scalars.append(scope.fresh("t"))
            lines.append(f"{scope.scalars[-1]} = {_formula(scope, inputs, scope.pick(1, 2, 3), _ON_ARRAYS)}")
            continue
        elements = [f"{name}[{scope.pick('i', 'i', 'i', 'i', 'n - 1 - i')}]" for name in inputs]
        test, value = (_formula(scope, elements, depth, _ON_SCALARS) for depth in (1, scope.pick(1, 2, 3)))
        store = f"{parameter()}[{scope.pick('i', 'i', 'i', 'n - 1 - i')}] = {value}"
        lines += [
            "for i in range(n):",
            *([f"    if {test}:", f"        {store}"] if scope.chance(0.4) else [f"    {store}"]),
        ]
    return lines
