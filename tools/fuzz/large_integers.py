"""Writes arithmetic on integers past 2^53, which a detour through float64 would round.

The templates are written as in `idioms`.
"""

from tools.fuzz import idioms
from tools.fuzz.case import Numbers
from tools.fuzz.scope import Scope

_TEMPLATES = """
RESULT = np.zeros({n}, [[np.float64|np.float64|np.int64]])
for {i} in range({n}):
    {t}, {u} = [[int({x_n}[{i}])|int({x_n}[{i}])|{x_n}[{i}]]], [[int({y_n}[{i}])|{y_n}[{i}]|10**9|-3|{i} + 1]]
    RESULT[{i}] = [[{t} / {u}|{t} // {u}|{t} % {u}|{t} - {u}|float({t}) - {u}|round({t} / 8)|min({t}, 1e16)]]

RESULT = np.zeros({n})
for {i} in range({n}):
    RESULT[{i}] = int({x_n}[{i}]) / [[int({y_n}[{i}])|10**9|-3|({i} + 1)]]

RESULT = np.zeros({n}, bool)
for {i} in range({n}):
    {t}, {u} = [[int({x_n}[{i}])|{x_n}[{i}]]], [[float({y_n}[{i}])|float({x_n}[{i}])|{y_n}[{i}]|2.0**53]]
    RESULT[{i}] = {t} [[==|<|<=|!=|>]] {u}

RESULT = {x_n} [[//|%|/|-|<|==]] [[{y_n}|{y_n}.astype(np.uint64)|{y_n} * 1.0|10**9|7|(2**53 + 1)]]

RESULT = np.[[sum|cumsum|max|min|argmax|argmin|ptp|diff|sort|abs|float32|round]]({x_n}[[|| - {y_n}]])

RESULT = np.[[maximum|fmod|dot|searchsorted|isin|gcd]]([[np.sort({x_n})|np.sort({x_n} - 1)]], {y_n})

RESULT = {A_nm} @ [[{x_m}|{B_mk}|{B_mk} % 3]]

RESULT = [[0|np.int64(0)]]
for {i} in range({n}):
    RESULT = [[RESULT + ({x_n}[{i}] - {y_n}[{i}])|max(RESULT, {x_n}[{i}])|RESULT + int({x_n}[{i}]) // 1024]]
"""
_CENTERS = ("2**53", "-(2**53)", "2**54", "2**62", "1_700_000_000_999_999_879")


def write_large_integers(scope: Scope) -> list[str]:
    """The body of a whole program."""
    scope.dtype, scope.mixes_dtypes, scope.numbers = "int64", False, Numbers.ANY
    lines = []
    for template in scope.random.sample(_TEMPLATES.strip().split("\n\n"), 3):
        scope.scalars.append(scope.fresh("t"))
        lines += idioms.expand(scope, template.replace("RESULT", scope.scalars[-1]), reuse=0.8)
    center = scope.pick(*_CENTERS)
    for each in scope.parameters:
        spread = scope.pick(3, 2000, 2**50)
        scope.preparations.append(
            f"{each.name}[...] = {center} + r.integers(-{spread}, {spread}, {each.name}.shape)"
        )
    return lines
