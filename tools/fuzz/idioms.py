"""Loop nests of the forms that the optimizer looks for, and near misses of them.

In a template, `{x_n}` and `{A_nm}` are arrays of the sizes after the underscore, which may turn out to be
one and the same. `{s}` is a scalar variable, `{e}` any scalar, `{c}` a condition, `{t}`, `{u}` and `{v}`
new names, and `[[a|b]]` one of two texts.
"""

import re
import textwrap

from tools.fuzz import scalars
from tools.fuzz.scope import Scope

_PRODUCTS = """
for {i} in range({n}):
    for {j} in range([[{m}|{m}|{m}|1, {m}|min({i}, {m})]]):
        [[{C_nm}[{i}, {j}] = 0|{C_nm}[{i}, {j}] *= 2|pass]]
        for {l} in range([[{k}|{k}|{k}|1, {k}|0, {k}, 2]]):
            {C_nm}[{i}, {j}] [[+=|+=|-=]] [[||{e} * ]]{A_nk}[{i}, {l}] * [[{B_km}[{l}, {j}]|{B_mk}[{j}, {l}]]]

for {i} in range({n}):
    for {l} in range({k}):
        {t} = [[{A_nk}[{i}, {l}]|{e} * {A_kn}[{l}, {i}]]]
        for {j} in range({m}):
            {C_nm}[{i}, [[{j}|{j}|-1 - {j}]]] += {t} * {B_km}[[[{l}|{l}|{l} - 1]], {j}]

for {i} in range({n}):
    for {j} in range({m}):
        {t} = [[0|0.0|{C_nm}[{i}, {j}]|{e}]]
        for {l} in range({k}):
            {t} += {A_nk}[{i}, {l}] * {B_km}[{l}, {j}]
        {C_nm}[{i}, {j}] [[=|+=]] [[{t}|2 * {t} + {D_nm}[{i}, {j}]|max({t}, 0)]]

for {i} in range({n}):
    [[{y_n}[{i}] = 0|pass]]
    for {j} in range({m}):
        {y_n}[{i}] += [[{A_nm}[{i}, {j}]|{A_mn}[{j}, {i}]]] * {x_m}[{j}]
    for {j} in range({m}):
        {z_m}[{j}] += {A_nm}[{i}, {j}] * {y_n}[{i}]

for {i} in range({n}):
    for {j} in range({i}):
        {A_nn}[{i}, {j}] -= {A_nn}[{i}, :{j}] @ {B_nn}[:{j}, {j}] % 3
    {x_n}[{i}] = ({y_n}[{i}] - {A_nn}[{i}, :{i}] @ {x_n}[:{i}]) % 5

{C_nm}[:] [[=|+=]] [[|{e} * ]]{A_nk} @ {B_km}[[| + 2 * {C_nm}| + {x_m}]]
"""

_STENCILS = """
for {l} in range([[2|3|{k} % 4]]):
    for {i} in range(1, {n} - 1):
        for {j} in range(1, {m} - 1):
            {B_nm}[{i}, {j}] = {A_nm}[{i} - 1, {j} [[+ 1|- 1|+ 0]]] - {A_nm}[{i} + [[0|1]], {j} [[+|-]] 1]
    [[{A_nm}, {B_nm} = {B_nm}, {A_nm}|{A_nm}[:] = {B_nm}|{A_nm} = {B_nm}.copy()|{A_nm} = {B_nm}]]

for {j} in range(1, {m} - 1):
    for {i} in range(1, {n} - 1):
        {A_nm}[{i}, {j}] = ({A_nm}[{i} [[+ 1|- 1|+ 0]], {j} [[+ 1|- 1|+ 0]]] + {B_nm}[{i}, {j}])
        [[pass|{B_nm}[{i} [[+|-]] 1, {j}] = {e}|{x_m}[{j}] += {A_nm}[{i}, {j}]]]

for {l} in range([[2|3|{k} % 4]]):
    {y_n}[1:-1] = {x_n}[:-2] - {x_n}[2:]
    {x_n}[[[1:-1|2:|:-2]]] [[=|+=]] {y_n}[1:-1] + {y_n}[[[:-2|2:]]]

{t} = {A_nm}[1:] - {A_nm}[:-1]
{u} = {t}[:, 1:] [[+|*]] {t}[:, :-1]
[[pass|{A_nm}[0] = 1|{t} += 1]]
{B_nm}[1:-1, 1:] [[=|-=]] {u}[1:] - {u}[:-1]

for {i} in range(1, {n} - 1):
    {x_n}[{i}] = {y_n}[{i} [[+ 1|- 1|+ 0]]] + {e}
for {i} in range(1, {n} - [[1|1|2]]):
    [[{y_n}|{z_n}]][{i}] = {x_n}[{i} [[+ 1|- 1|+ 0]]] * 2

for {i} in range([[1|2|4|8|9]], {n}):
    {x_n}[{i}] = {x_n}[{i} - [[1|2|4|8|9]]] + {y_n}[{i}]

for {i} in range({n} - [[1|3|8]]):
    {x_n}[{i}] = {y_n}[{i}] + {e}
    {z_n}[{i}] = {x_n}[{i} + 1] - {z_n}[{i} + 1]
"""

_SCRATCH = """
{t} = np.zeros({m}, np.{dtype})
for {i} in range({n}):
    [[pass|pass|{t}[:] = 0]]
    for {j} in range([[{m}|{m}|1, {m}|min({i}, {m})]]):
        [[if {c}: |||]]{t}[{j}] [[=|=|+=]] {A_nm}[{i}, {j}] + 1
    for {j} in range({m}):
        {B_nm}[{i}, {j}] = {t}[[[{j}|{j} - 1|-1 - {j}]]]
[[pass|pass|{s} += {t}.sum()]]

for {i} in range({n}):
    {t} = {A_nm}[{i}] [[* 2|- {A_nm}[{i}].max()|+ {x_m}]]
    [[pass|{A_nm}[{i}] = 0|{t}[0] = {e}]]
    {B_nm}[[[{i}|{i}|{i} - 1]]] = {t} - {t}.sum()

{t} = {x_n}
for {l} in range([[3|{k} % 4]]):
    {u} = {t}
    {t} = [[{t} + 1|{t}[::-1] - {y_n}|{t}.copy()|{t}[::-1]]]
    [[pass|{u}[0] += 1|{t} += {u}|if {c}: {t} = {u}]]
    {s} += ({t} - {u})[::2].sum()
{y_n}[:] = {t}

{t} = None
for {i} in range({n}):
    if {x_n}[{i}] > [[3|9]]:
        {t} = [[np.zeros(3)|{y_n} * 2|{y_n}]]
for {i} in range({n}):
    if {t} is not None:
        {t}[0] += {x_n}[{i}]
        {s} += {t}[[[0|-1]]]

{t} = {x_n}[[|.copy()]]
while len({t}) > 1:
    {t} = [[{t}[1:]|{t}[::2]|{t}[:-1:2] + {t}[1::2]]]
    {t}[0] += {e}
{s} += {t}.sum()

{t} = np.zeros({n} * {m} + 1, np.{dtype})
for {i} in range({n}):
    for {j} in range([[{m}|{m}|{m} + 1]]):
        {t}[[[{i} * {m} + {j}|{j} * {n} + {i} - 1|{i} + {j}]] if {j} < {m} else 0] [[=|+=]] {x_n}[{i}] + {j}
{A_nm}[:] = {t}[[[1:|:-1]]].reshape([[{n}, {m})|{m}, {n}).T]]

{t} = np.zeros((2, {m}), np.{dtype})
for {i} in range({n}):
    for {j} in range(1, {m}):
        {t}[{i} % 2, {j}] = max({t}[[[1 - {i} % 2|{i} & 1]], {j} - 1], {A_nm}[{i}, {j}]) + [[1|{e}]]
{x_m}[:] = {t}[0]

{t} = {A_nm}[[|.T|[::-1]|[:, 1:]]].[[reshape(-1)|ravel()|flatten()]]
{t}[[[::2|1:|:3]]] += 1
{s} += {t}[::3].sum()
"""

_SCALARS = """
for {i} in range({n}):
    {t} = [[0|0.0|{s}]]
    for {j} in range({m}):
        [[if {A_nm}[{i}, {j}] > 0: ||]]{t} += {A_nm}[{i}, {j}]
        [[pass|pass|{B_nm}[{i}, {j}] = {t}|{s} = {t}]]
    {x_n}[{i}] = {t}
    [[pass|{s} += {t}|{s} = max({s}, {t})|{s} = {t}]]

{t} = 0
for {i} in range({n}):
    if {x_n}[{i}] [[>|!=]] 0:
        {y_n}[{t}] = {x_n}[{i}]
        {t} += 1
{s} = {t}

for {i} in range({n}):
    {y_m}[int(abs({x_n}[{i}])) % {m}] [[+=|=|-=]] [[1|{z_n}[{i}]]]

{t} = {e}
for {i} in range({n}):
    {u} = {x_n}[{i}]
    {y_n}[{i}] = {u} - {t}
    [[if {u} > 0: ||]]{t} = {u}
{s} = {t}

{t}, {u} = [[-np.inf|{x_n}[0]|-9]], -1
for {i} in range({n}):
    if {x_n}[{i}] [[>|>=]] {t}:
        {t}[[ = {x_n}[{i}]|, {u} = {x_n}[{i}], {i}]]
{s} = [[{t}|{u}]]

for {i} in range({n}):
    {t}, {u} = {x_n}[{i}], 0
    while {t} < 4 and {u} < [[3|6]]:
        {t} += abs({y_n}[{i}])
        {u} += 1
    {z_n}[{i}] = {u} [[+|*]] {t}

for {i} in range({n}):
    if {i} [[> 0|< {n} - 1|% 2]] and {x_n}[{i} [[+|-]] 1] > 0:
        {y_n}[{i}] = {z_n}[{i}] // {x_n}[{i} - 1]
    [[else|elif {c}]]:
        {y_n}[{i}] [[=|+=]] {e}
"""

TEMPLATES = [
    text for group in (_PRODUCTS, _STENCILS, _SCRATCH, _SCALARS) for text in group.strip().split("\n\n")
]
# An alternative has balanced brackets, two deep at most, and no choice of its own.
_CHOICE = re.compile(r"\[\[(?!\[)((?:[^\[\]]|\[(?!\[)[^\[\]]*\])*\|(?:[^\[\]]|\[(?!\[)[^\[\]]*\])*)\]\]")


def idiom(scope: Scope, _: int) -> list[str]:
    return expand(scope, scope.pick(*TEMPLATES))


def expand(scope: Scope, template: str, reuse: float = 0.4) -> list[str]:
    """`reuse` is the chance that an array is sought among those that the program has."""
    text = textwrap.dedent(template)
    while _CHOICE.search(text):
        text = _CHOICE.sub(lambda found: scope.pick(*found[1].split("|")), text)
    known = {size: scope.size() for size in "nmk"} | {name: scope.fresh(name) for name in "ijlqtuv"}
    known["dtype"] = scope.dtype

    def fill(found: re.Match[str]) -> str:
        key = found[1]
        if key == "e":
            return scalars.leaf(scope)
        if key == "c":
            return scalars.condition(scope, 0)
        if key == "s" and key not in known:
            known[key] = scope.variable()
        if key not in known:
            sizes = [known[size] for size in key.partition("_")[2]]
            known[key] = (scope.array(*sizes) if scope.chance(reuse) else scope.new_parameter(sizes)).name
        return known[key]

    return [line for line in re.sub(r"\{(\w+)\}", fill, text).splitlines() if line.strip() != "pass"]
