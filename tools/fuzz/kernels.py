"""Programs that are little more than one nest of a kind that gets tiled, skewed or jammed.

The templates are written as in `idioms`. Alone in a program, a nest keeps its plain form, and its values stay
small enough to be exact.
"""

import re

from tools.fuzz import idioms
from tools.fuzz.scope import Scope

_TIME_LOOPS = """
for {l} in range([[5|7|{k} % 8|1, 6]]):
    [[pass|pass|{B_nm}[0] = {l}|{A_nm}[-1] = {A_nm}[-2]|{A_nm}[:, 0] = {A_nm}[:, 1]|{A_nm}[p, 0] = 1]]
    {B_nm}[1:-1, 1:-1] [[=|=|+=]] {A_nm}[[[:-2|2:|1:-1]], 1:-1] - {A_nm}[[[:-2|2:]], [[:-2|2:]]]
    [[pass|{B_nm}[0] = {B_nm}[1]|{B_nm}[0] = {B_nm}[-2]|if {l} % 2: {B_nm}[:-1] += 1|{s} += {B_nm}[1, 1]]]
    {A_nm}[[[2:|:-2|1:-1]]] [[=|-=]] {B_nm}[[[2:|:-2|1:-1]]] + {B_nm}[[[2:|:-2|1:-1]]]

for {l} in range([[6|9|{k} % 8]]):
    {y_n}[2:-2] = {x_n}[[[:-4|1:-3|2:-2]]] - {x_n}[[[4:|3:-1]]]
    [[pass|{y_n}[0] = {l}|{y_n}[-1] = {y_n}[-3]|{z_n}[1:] += {y_n}[:-1]]]
    [[{x_n}, {y_n} = {y_n}, {x_n}|{x_n}, {y_n}, {z_n} = {y_n}, {z_n}, {x_n}|{x_n}[:] = {y_n}]]
{x_n}[0] += 1

{t}, {u} = {A_nm}, {B_nm}[[|.copy()]]
for {l} in range([[4|5|{k} % 6|p]]):
    {v} = [[{t}.copy()|np.zeros_like({t})|{t} + 1]]
    {v}[1:-1] [[=|+=]] {t}[2:] - [[{t}|{u}]][:-2]
    [[pass|pass|{t}[0] = 1]]
    [[{t} = {v}|{t}, {u} = {v}, {t}]]
{t}[0] += 1
{u}[-1] += 1
{C_nm}[:] = {t} - {u}

for {l} in range([[4|6|{k} % 7]]):
    {A_nm}[1:-1, 1:] = {A_nm}[[[2:|:-2]], :-1] [[-|+]] {A_nm}[[[2:|:-2|1:-1]], 1:] [[||+ {x_n}[1:-1, None]]]

for {l} in range([[5|{k} % 9]]):
    {t} = {A_nm} [[<|>]] [[2|{l}]]
    {B_nm}[{t}] = {l}
    {A_nm}[{t}] [[+=|-=]] [[1|{C_nm}[{t}]]]

{v} = np.ones(({n}, {m}), bool)
for {l} in range([[9|12|{k}|p]]):
    [[{v} = {A_nm} < 6|{v} &= {A_nm} < {C_nm}|{v}[{A_nm} > 4] = False|{v}[:] = {A_nm} != {l} % 3]]
    [[{B_nm}[{v}] = {l}|{B_nm} += {v}|{B_nm}[~{v}] = 1|{B_nm}[:] = np.where({v}, {l}, {B_nm})|pass]]
    {A_nm}[{v}] [[+=|-=|=]] [[1|{l} % 2|{C_nm}[{v}]]]
    [[pass|pass|pass|{s} += {v}.sum()|{A_nm}[~{v}] -= 1]]

for {i} in range({n}):
    {t}, {u} = {x_n}[{i}], 0
    for {l} in range([[10|{m}]]):
        [[pass|pass|{u} += 1|{u} = {t} > 2|{u} = {l}]]
        if {t} [[< 5|< {u}|!= 2|< {l}]]:
            {t} += [[1|{l} % 2|{y_n}[{i}]]]
        [[pass|pass|else: {u} = 7|else: {t} -= 2]]
    {z_n}[{i}] = {t} + {u}

for {l} in range([[3|p|{k} % 4]]):
    [[pass|pass|{s} += {x_n}[{l}]|{y_n}[0] += 1|{z_n}[-1] = {l}]]
    {t} = [[{A_nm}.sum(1)|np.cumsum({y_n})|{A_nm}.max() + {z_n}|np.zeros({n})]]
    [[pass|pass|{t}[0] += 1|{t}[-1] = {l}|{s} += {t}[0]]]
    {x_n}[:] [[+=|-=|=]] {t} [[||+ {y_n}.min()|- {x_n}.max() % 2]]
    [[pass|pass|{t}[0] = 3|{A_nm}[0, 0] += 1]]
"""

_PIPELINES = """
{t} = np.abs({A_nm}[[[2:|1:-1]]] - {A_nm}[:-2]) * {B_nm}[1:-1] [[||// 2]]
[[pass|pass|{t}[0] = 3|{t}[-1] = {t}[-2]|{t}[1:] += 1]]
{u} = np.maximum({t}[1:, 1:], {t}[:-1, :-1]) - np.minimum({t}[1:, :-1], {t}[:-1, 1:]) [[|| // 3]]
[[{C_nm}|{C_nm}|{A_nm}]][2:-2, 1:] [[=|+=]] {u}[1:] * {u}[:-1] + {t}[[[2:|1:-1|:-2]], 1:]
[[pass|{s} += {u}.sum()|{s} += {t}[1, 1]]]

{t} = np.zeros(({n}, {m}), np.{dtype})
for {i} in range(1, {n} - 1):
    for {j} in range({m}):
        {t}[{i}, {j}] = {A_nm}[{i} [[+|-]] 1, {j}] + {j}
for {i} in range([[1|2]], {n} - 1):
    for {j} in range({m}):
        [[{B_nm}[{i}, {j}] =|{s} +=]] {t}[{i} - 1, {j}] * {t}[{i} + 1, {j}]

{B_nm}[:] [[=|+=]] {A_mn}.T [[|* {C_nm}|+ np.roll({C_nm}, -2, 0)|+ np.roll({C_nm}, p, 0)]]

for {l} in range(min({n}, [[3|5]])):
    {A_nn}[:] = [[np.minimum|np.subtract]]({A_nn}, {A_nn}[:, {l}, None] + {A_nn}[[[{l}|0]]])
"""

_SWEEPS = """
for {i} in range(1, {n} - 1):
    [[pass|pass|{A_nm}[{i}, 1:-1] += {A_nm}[{i}, 2:] % 3|{A_nm}[{i}, 0] = {i}]]
    for {j} in range([[1|1|2]], {m} - 1):
        {t} = {A_nm}[{i} - 1, {j} [[+ 1|- 1|+ 0]]] [[+|-]] {A_nm}[{i} [[+ 1|+ 0]], {j} [[+|-]] 1]
        {A_nm}[{i}, {j}] = [[min(max({t} - 1, {A_nm}[{i}, {j} - 1]), 9)|({t} + {A_nm}[{i}, {j} - 1]) % 7]]
        [[pass|pass|{s} += {t}|{s} = max({s}, {t})|{x_m}[{j}] += {t}]]

for {i} in range(1, {n}):
    [[pass|pass|{A_nm}[{i}, 0] = {i}|{A_nm}[{i}, 0] = {A_nm}[{i} - 1, -1]]]
    for {j} in range(1, {m} - 2):
        {t} = min({A_nm}[{i} - 1, {j} [[+ 2|+ 1|- 1|+ 0]]], {B_nm}[{i}, {j}]) + 1
        {A_nm}[{i}, {j}] = [[{t} - {A_nm}[{i}, {j} - 1]|max({t}, {A_nm}[{i}, {j} - 1] - 1)]]
        [[pass|pass|{s} += {t}|{B_nm}[{i} - 1, {j} + 1] = {t}]]

for {j} in range(2, {m}):
    {A_nm}[:, {j}] [[=|+=]] {B_nm}[:, {j}] - {A_nm}[:, {j} - [[1|2]]] [[||+ {A_nm}[:, {j} - 1]]]
    [[pass|{B_nm}[:, {j}] = {B_nm}[:, {j} - 1] + 1|{A_nm}[:, {j} - 1] = 1]]
for {j} in range({m} - 2, -1, -1):
    {B_nm}[:, {j}] [[=|-=]] {B_nm}[:, {j} + 1] + 1

for {i} in range({n}):
    for {j} in range({m}):
        {t}, {u} = {A_nm}[{i}, {j}], 0
        while [[{u} < 5|True|{t} < 6 and {u} < 7]]:
            {u} += 1
            if [[{t} > 5 or {u} > 6|{u} > {j} % 5]]:
                break
            if {t} [[<|==]] 0:
                [[continue|{t} = 1|{B_nm}[{i}, {j}] += 1]]
            {t} += abs({x_m}[[[{j}|0|{u} % {m}]]])
        [[pass|else: {u} = -1]]
        [[{C_nm}[{i}, {j}] =|{s} +=]] {u} + {t}

for {i} in range({n}):
    for {j} in range([[{m}|{m} + 3]]):
        if {j} >= {m} or {x_n}[{i}] [[>|==]] {y_m}[{j}]:
            [[break|continue|break]]
        {z_n}[{i}] += {y_m}[{j}]
"""

_SUMS = """
for {i} in range({n}):
    [[pass|{C_nn}[{i}, :{i} + 1] *= 2]]
    for {l} in range({k}):
        {t}, {u} = {A_nk}[{i}, {l}], {B_nk}[{i}, {l}]
        {C_nn}[{i}, :{i}] [[+=|-=]] {t} * {B_nk}[:{i}, {l}][[| + {u} * {A_nk}[:{i}, {l}]]]

for {i} in range({n}[[| - 1]]):
    [[{C_nn}[{i}:, {i}] = ||]]{C_nn}[{i}, {i}:] = {A_kn}[:, {i}] @ [[{A_kn}|{B_kn}]][:, {i}:][[| * 2]]

for {i} in range({n}):
    for {j} in range([[{i}|{i} + 1, {n}|{n} - {i}|{n}]]):
        {C_nn}[{i}, {j}] = [[np.dot({A_nk}[{i}], {B_nk}[{j}])|np.sum({A_nk}[{i}] * {B_kn}[:, {j}])]] - {j}

{C_nm}[:] = np.sum({A_nk}[:, None] * {B_mk}, axis=2) [[+|*]] {x_m}

{t} = [[||2 * |-]]{A_nk} @ [[{B_km}|{B_mk}.T|(alpha * {B_km})]]
[[{C_nm}[:]|{C_mn}.T[:]|{t}]] = [[np.maximum({t} + {x_m}, 0)|{t} * {y_n}[:, None]|{t} - {t}[::-1]|{t} + 1]]
{s} += {t}[[[0, 0|-1, -1]]]

for {i} in range({n}):
    [[pass|{t} = {x_n}[{i}]]]
    for {j} in range({i}):
        {u} = {A_nn}[{i}, :{j}] @ [[{A_nn}[{j}, :{j}]|{A_nn}[:{j}, {j}]]]
        {A_nn}[{i}, {j}] = ({A_nn}[{i}, {j}] - {u}) % 3
    {A_nn}[{i}, {i}] = [[1|{A_nn}[{i}, :{i}].sum() % 4]]
    [[pass|pass|{A_nn}[0, 0] += 1|{A_nn}[-1, 0] = 1]]

for {j} in range({n}):
    [[pass|{A_nn}[{j}, {j}] = 4 // int({x_n}[{j}] + 4)|{A_nn}[{j}, 0] = 1]]
    for {i} in range([[{j} + 1|{j}|0]], {n}):
        {t} = np.{dtype}(0)
        for {l} in range([[{j}|{j}|{j} + 1]]):
            {t} += {A_nn}[{i}, {l}] * [[{A_nn}[{j}, {l}]|{B_nn}[{l}, {j}]|{A_nn}[{l}, {j}]]]
        {A_nn}[{i}, [[{j}|{j}|{j} - 1]]] = ({B_nn}[{i}, {j}] - {t}) % 3

for {i} in range({n}):
    {x_n}[{i}] = ({y_n}[{i}] - {A_nn}[{i}, :{i}] @ {x_n}[:{i}]) % 4

for {i} in range({n} - 1, [[-1|0]], -1):
    {t} = {A_nn}[{i}, {i} [[+ 1|+ 1|+ 0]]:]
    {x_n}[{i}] = ({y_n}[{i}] - [[{t} @ {x_n}[{n} - len({t}):]|({t} * {x_n}[:len({t})]).sum()]]) % 4

for {i} in range([[{n}|{n}|p]]):
    for {j} in range([[{i}|{i} + 1, {n}|{n}|{n} - {i}|{i}, {n} + 1]]):
        [[pass|pass|if {i} == {j}: continue|if {j} == {n}: continue]]
        {t} = {A_nm}[{j}, 0] - {A_nm}[{i}, [[0|-1|1]]] * {B_mn}.T[{j}, [[0|p]]]
        [[{x_n}[{i}] +=|{s} +=|{x_n}[{j}] -=]] {t}
    [[pass|pass|{A_nm}[{i}, 0] = 1]]

{t} = {A_nm} @ {x_m}
[[pass|pass|{A_nm}[0] = 1|{t}[0] = 2]]
{y_m}[:] [[=|+=]] [[{t}|{z_n}]] @ {A_nm} [[||+ {A_nm}.sum(0)|+ {A_nm}.max(0)]]

for {i} in range({n}):
    for {j} in range({m} - 2):
        for {l} in range([[3|min({k}, 3)]]):
            for {q} in range({k}):
                {C_nm}[{i}, {j}] += {A_nm}[{i}, {j} + {l}] * {B_km}[{q}, [[{l}|{j}]]]

for {i} in range({n}):
    for {j} in range([[{i}|{i} + 1, {n}]]):
        {t} = {x_n}[{i}] - {x_n}[{j}]
        {y_n}[{i}] += {t}
        {y_n}[{j}] [[-=|-=|=]] {t}

for {i} in range({n}):
    {j} = int(abs({x_n}[{i}])) % {m}
    {y_m}[{j}] [[+= {z_n}[{i}]|= max({y_m}[{j}], {z_n}[{i}])]]
    [[pass|{A_mm}[{j}, -{j}] += 1|{y_m}[0] += 1|{s} += {y_m}[0]]]

for {i} in range({n}):
    {t} = min(max({x_n}[{i}] * {y_n}[{i}] - {z_n}[{i}], -3), 5) * 2 - abs({x_n}[{i}] - 1)
    {j} = [[int(abs({t})) % 4|min(int(abs({t})), {m} - 2)|int({t}) & 3]]
    [[pass|pass|if {t} > 1: continue|{s} += {t}]]
    {y_m}[{j}] [[+= {t} * {t}|-= 1|= max({y_m}[{j}], {t})|= min({y_m}[{j}], {t})]]
    [[pass|{y_m}[{j} + 1] += {t} - 1|{y_m}[-{j}] *= -1|{z_m}[{j}] += {y_m}[0]|{z_n}[{i}] = {t}]]

for {l} in range({k}):
    {q} = [[{m} if {l} % 2 else 1|{m} if {x_k}[{l}] > 0 else 1|{m} - {l} // 3]]
    [[{A_nm}[:]|{A_nm}[0]|{A_nm}[:, ::-1]]] [[+=|=]] [[{B_nm}[0, :{q}]|{x_m}[-{q}:]]] [[||* {y_m}]]

{t} = ([[{A_nk} + 1j * {B_nk}|{A_nk} * 1j]]) @ [[({A_km} - 1j * {B_km})|({A_mk} + 2j).T|{A_km}]]
{C_nm}[:] = {t}.real [[+|-]] 2 * {t}.imag

{t} = {x_n}[{y_n} [[>|!=]] 0]
[[pass|pass|{x_n}[0] = 9|{y_n}[:] = 1|{t}[:1] = 7|{t} += 1]]
{s} += [[{t}.sum()|({t} * {t}).sum()|{t}.max(initial=-9)]]
{x_n}[{x_n} > 1] = {x_n}[{x_n} > [[1|1|1|0]]] * 2 + [[1|{z_n}[{x_n} > 1]]]
"""

_TEMPLATES = [
    text for group in (_TIME_LOOPS, _PIPELINES, _SWEEPS, _SUMS) for text in group.strip().split("\n\n")
]


def write_kernel(scope: Scope) -> list[str]:
    """The body of a whole program."""
    scope.mixes_dtypes = False
    template = scope.pick(*(_TEMPLATES if scope.chance(0.8) else idioms.TEMPLATES))
    lines = idioms.expand(scope, template, reuse=0.1)
    for name in ("p", "alpha"):
        if any(re.search(rf"\b{name}\b", line) for line in lines):
            scope.scalar_parameter(name)
    return lines
