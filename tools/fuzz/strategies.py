"""The Hypothesis strategy for whole cases."""

import functools
import random
import re
from collections.abc import Callable, Sequence
from typing import Any

from hypothesis import strategies as st

from docc._target import cpu
from docc_testing import EAGER
from docc_testing.devices import GPU_TARGETS
from tools.fuzz import (
    arrays,
    calls,
    chains,
    containers,
    formulas,
    kernels,
    large_integers,
    nests,
    reductions,
    restarts,
    statements,
    tables,
    time_loops,
)
from tools.fuzz.case import IN_PYTHON, Case, Numbers
from tools.fuzz.exactness import SMALL_CALL_STEPS, Behavior, behavior
from tools.fuzz.scope import Scope

Writer = Callable[[Scope], list[str]]


def _write_statements(scope: Scope) -> list[str]:
    return statements.block(scope, scope.pick(1, 2, 3, 3, 4, 5, 6, 8))


def _write_split(scope: Scope) -> list[str]:
    """Another kind of program, with statements that only Python runs in it and in its helpers."""

    def interrupted(lines: list[str]) -> list[str]:
        found = []
        for line in lines:
            text = line.lstrip()
            if scope.chance(0.2) and not text.startswith(("def ", "else", "elif")):
                found.append(line.removesuffix(text) + IN_PYTHON)
            found.append(line)
        return found

    body = scope.pick(_write_statements, _write_statements, time_loops.write_time_loop)(scope)
    scope.helpers[:] = ["\n".join(interrupted(each.splitlines())) for each in scope.helpers]
    return [*interrupted(body), IN_PYTHON]


# Each kind of program, with its writer and its share of a run.
_WRITERS: dict[str, tuple[Writer, float]] = {
    "statements": (_write_statements, 5),
    "chains": (chains.write_chain, 3),
    "formulas": (formulas.write_formulas, 1),
    "nests": (nests.write_nests, 1.5),
    "kernels": (kernels.write_kernel, 4),
    "time-loops": (time_loops.write_time_loop, 2),
    "sums": (reductions.write_cancelling_sum, 1.5),
    "products": (reductions.write_wide_product, 1),
    "in-order": (reductions.write_loops_in_order, 0.5),
    "integers": (large_integers.write_large_integers, 0.5),
    "split": (_write_split, 1.5),
}
# Likewise for ordinary Python. These writers give the calls too, each of which has just one right answer.
_ORDINARY: dict[str, tuple[Callable[[random.Random], tuple[str, list[str]]], float]] = {
    "containers": (containers.write_containers, 1),
    "tables": (tables.write_tables, 2),
    "restarts": (restarts.write_restarts, 1.5),
}
KINDS = (*_WRITERS, *_ORDINARY)
GPU_KINDS = tuple(kind for kind in _WRITERS if kind not in ("in-order", "split"))
# The share of programs that get the default options, and a call that is large enough for their thresholds.
_DEFAULTS_SHARE = 0.3


def _program(scope: Scope, write: Writer) -> tuple[str, list[str]]:
    """The source, and the names of the parameters."""
    body = write(scope)
    results = [name for name in [*scope.variables, *scope.scalars] if scope.chance(0.85)]
    results += [
        each.name for each in scope.arrays if scope.chance(0.8 if write is chains.write_chain else 0.4)
    ]
    results += [each.name for each in scope.parameters if scope.chance(0.04)]
    if write is _write_statements and scope.chance(0.15):
        results.append(arrays.array(scope, arrays.some_shape(scope)))
    lines = [*scope.prologue, *body, f"return {', '.join(results)}"]
    names = [each.name for each in scope.parameters] + scope.scalar_parameters
    for size in scope.sizes:
        if size.isalpha() and re.search(rf"\b{size}\b", "\n".join(lines)):
            owners = [each for each in scope.parameters if size in each.sizes]
            if owners and scope.chance(0.85):
                owner = scope.pick(*owners)
                lines.insert(0, f"{size} = {owner.name}.shape[{owner.sizes.index(size)}]")
            else:
                names.append(size)
    function = "\n".join([f"def f({', '.join(names)}):", *statements.indented(lines)])
    return "\n\n\n".join([*scope.helpers, function]), names


# What a tuning database may ask for.
_SCHEDULES = {
    "fusion.recompute_percent": (0, 800),
    "jam.rows": (1, 2, 4, 8),
    "streams.enabled": (0,),
    "tiling.block_percent": (0, 50, 400),
    "tiling.registers": (0,),
    "vectorize.always": (1,),
    "vectorize.unroll": (1, 2, 8),
}


def _options(scope: Scope) -> dict[str, Any]:
    tiles = {
        "tiling.cache_bytes": scope.pick(256, 2048, 16384),
        "tiling.max_block": scope.pick(1, 2, 4, 5, 8),
    }
    tiles |= {key: scope.pick(*values) for key, values in _SCHEDULES.items() if scope.chance(0.15)}
    options: dict[str, Any] = {"pass_options": EAGER | tiles} if scope.chance(0.95) else {}
    for name, value, probability in (
        ("fp_contract", False, 0.25),
        ("symbolic_shapes", False, 0.12),
        ("category", scope.pick("edge", "desktop"), 0.4),
        ("normalize", False, 0.05),
        ("einsum", scope.chance(0.5), 0.1),
    ):
        if scope.chance(probability):
            options[name] = value
    return options


def _largest_call(scope: Scope, program: str, call: str) -> list[str]:
    """The call with the largest sizes at which it has one right answer and Python is quick enough, if any."""
    found = []
    for larger in calls.larger_calls(scope, call):
        if behavior(program, larger, scope.numbers) is not Behavior.RETURNS:
            break
        found = [larger]
    return found


def write_case(source: random.Random, kinds: Sequence[str] = KINDS, *, large: bool = True) -> Case:
    """Writes programs until one has calls with just one right answer. Few may do nothing but raise."""
    levels = cpu.LEVELS[: cpu.LEVELS.index(cpu.host().level) + 1]
    [kind] = source.choices(kinds, [(_WRITERS.get(each) or _ORDINARY[each])[1] for each in kinds])
    if kind in _ORDINARY:
        program, given = _ORDINARY[kind][0](source)
        settings = {"fp_contract": False, "pass_options": source.choice([EAGER, {}])}
        targets = (source.choice(["none", "openmp", "openmp"]),)
        return Case(program, tuple(given), targets, settings, levels[-1], Numbers.ANY, is_ordinary=True)
    write = _WRITERS[kind][0]
    while True:
        scope = Scope(source)
        program, names = _program(scope, write)
        found = {
            call: behavior(program, call, scope.numbers, SMALL_CALL_STEPS)
            for call in calls.write_calls(scope, names)
        }
        fit = [call for call, each in found.items() if each is not Behavior.UNFIT]
        returning = [call for call in fit if found[call] is Behavior.RETURNS]
        if len(returning) >= 2 or (fit and scope.chance(0.04)):
            break
    if large and returning and scope.chance(_DEFAULTS_SHARE):
        options, fit = {}, fit + _largest_call(scope, program, returning[0])
    else:
        options = _options(scope)
    if scope.numbers is Numbers.ANY:
        options["fp_contract"] = False
    level = levels[-1] if scope.chance(0.6) else scope.pick(*levels)
    fit = fit[: 2 if "symbolic_shapes" in options else None]
    return Case(program, tuple(fit), scope.targets, options, level, scope.numbers)


def cases(kinds: Sequence[str] = KINDS) -> st.SearchStrategy[Case]:
    # Hypothesis's own choices favor near copies of earlier examples, and each would cost a compilation.
    return st.randoms(use_true_random=True).map(functools.partial(write_case, kinds=kinds))


def _write_gpu_case(source: random.Random, kinds: Sequence[str]) -> Case:
    case = write_case(source, kinds, large=False)  # The emulator is too slow for large arrays.
    shapes = {
        "gpu.lanes": source.choice([0, 0, 1, 32, 256]),
        "gpu.min_work": source.choice([0, 8, 8192]),
        "gpu.library_products": source.random() < 0.5,
    }
    targets = source.choice([GPU_TARGETS[::3], GPU_TARGETS[1:3]])
    return case._replace(targets=targets, options=case.options | shapes)


def gpu_cases(kinds: Sequence[str] = GPU_KINDS) -> st.SearchStrategy[Case]:
    """Each runs on both targets, with host arrays on one and device arrays on the other."""
    return st.randoms(use_true_random=True).map(functools.partial(_write_gpu_case, kinds=kinds))
