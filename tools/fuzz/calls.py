"""Writes the arguments of calls: sizes, values, layouts and aliases."""

from collections.abc import Iterator, Sequence

import numpy as np

from tools.fuzz.case import Numbers
from tools.fuzz.scope import Parameter, Scope

_WRITABLE_LAYOUTS: dict[str, float] = {"C": 6, "F": 3, "strided": 2, "reversed": 2, "inner": 2}
_LAYOUTS = _WRITABLE_LAYOUTS | {"repeated": 0.3, "read-only": 0.15}
# Each is at most four times the one before, so that the first to be too large does not exhaust the memory.
_LARGE_SIZES = (24, 50, 90, 200, 400, 880, 3_000, 12_000, 48_000, 190_000, 750_000)


def _extreme_values(scope: Scope, dtype: str, shape: str) -> str:
    if dtype[0] != "f":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        edges = (
            f"np.array([{low}, {low + 1}, {high}, {high // 2 + 1}, 0, 1, 2, {-1 if low else 7}], np.{dtype})"
        )
        return scope.pick(f"r.choice({edges}, {shape})", f"r.integers({low}, {high}, {shape}, np.{dtype})")
    edges = f"[np.nan, np.inf, -np.inf, 0.0, -0.0, 1, -2.5, 0.5, 1e-7, {np.finfo(dtype).max / 2:.3g}]"
    return scope.pick(
        f"r.choice({edges}, {shape})", f"r.normal(0, 40, {shape})", f"r.uniform(0, 100, {shape})"
    )


def _values(scope: Scope, parameter: Parameter, sizes: Sequence[str]) -> str:
    shape = f"({', '.join(sizes)}{',' * (len(sizes) == 1)})"
    unsigned = parameter.dtype[0] in "ub"
    if parameter.indexes:
        bound = f"max({parameter.indexes}, 1)"
        low = "0" if unsigned or scope.chance(0.7) else f"-{bound}"
        text = f"r.integers({low}, {bound}{' + 1' * scope.faulty()}, {shape})"
    elif scope.numbers is Numbers.ANY and parameter.dtype != "bool" and scope.chance(0.7):
        text = _extreme_values(scope, parameter.dtype, shape)
    elif parameter.dtype[0] == "c":
        text = f"(r.integers(-2, 3, {shape}) + 1j * r.integers(-2, 3, {shape}))"
    elif parameter.dtype[0] == "f" and scope.chance(0.04):
        text = f"r.choice([-2, -1, -0.0, 0, 0.5, 1, 2, 3, np.nan], {shape})"
    elif parameter.dtype[0] in "iu" and scope.chance(0.08):
        text = f"r.integers(-2**62, 2**62, {shape})"
    else:
        text = f"r.integers({0 if unsigned else -3}, {2 if parameter.dtype == 'bool' else 5}, {shape})"
    return f"{text}.astype(np.{parameter.dtype})"


def _array(scope: Scope, parameter: Parameter, layout: str) -> str:
    name, sizes = parameter.name, parameter.sizes
    *outer, last = sizes
    match layout:
        case "F":
            return f"{name} = {_values(scope, parameter, sizes[::-1])}.T"
        case "strided":
            return f"{name} = {_values(scope, parameter, [*outer, f'2 * {last}'])}[..., ::2]"
        case "reversed":
            return f"{name} = {_values(scope, parameter, sizes)}[::-1]"
        case "inner":
            return f"{name} = {_values(scope, parameter, [*outer, f'{last} + 2'])}[..., 1:-1]"
        case "repeated":
            return f"{name} = np.broadcast_to({_values(scope, parameter, sizes)}[:1], ({', '.join(sizes)},))"
        case "read-only":
            return f"{name} = {_values(scope, parameter, sizes)}\n{name}.flags.writeable = False"
    return f"{name} = {_values(scope, parameter, sizes)}"


def _alias(scope: Scope) -> list[str]:
    """Rebinds two arguments so that they share memory."""
    arrays = [each for each in scope.parameters if each.indexes is None]
    pairs = [(a, b) for a in arrays for b in arrays if a != b and a.dtype == b.dtype]
    choices = []
    for a, b in pairs:
        if a.sizes == b.sizes:
            shift = scope.pick(1, 1, 2, 5)
            both = _values(scope, a, [*a.sizes[:-1], f"{a.sizes[-1]} + {shift}"])
            shifted = f"both = {both}\n{a.name}, {b.name} = both[..., {shift}:], both[..., :-{shift}]"
            choices += [f"{b.name} = {a.name}", f"{b.name} = {a.name}[::-1]", shifted]
        if len(a.sizes) > 1 and a.sizes == b.sizes[::-1]:
            choices.append(f"{b.name} = {a.name}.T")
        if a.sizes[1:] == b.sizes:
            choices.append(f"{b.name} = {a.name}[-1] if len({a.name}) else {b.name}")
    return [scope.pick(*choices)] if choices else []


def _scalar(scope: Scope, name: str) -> str:
    if name == "p":
        return f"p = {scope.pick(0, 1, 2, 2, 3, 3, 4, -1)}"
    if name == "flag":
        return f"flag = {scope.chance(0.5)}"
    return f"alpha = {scope.pick(0, 1, 2, 3) if scope.is_integral else scope.pick(0.0, 0.5, 2.0, -1.0)}"


def _sizes(scope: Scope, choices: Sequence[int]) -> str:
    sizes = [scope.pick(*choices), scope.pick(*choices), scope.pick(*choices)]
    if max(choices) > 20:
        if len(scope.sizes) > 1 and scope.chance(0.7):
            sizes[scope.pick(0, 1)] = scope.pick(2, 3, 5, 9)
        elif any(len(each.sizes) > 1 for each in scope.parameters):
            sizes = [min(size, scope.pick(13, 18, 21, 37)) for size in sizes]
    return f"n, m, k = {sizes[0]}, {sizes[1]}, {sizes[2]}"


def write_calls(scope: Scope, names: Sequence[str]) -> list[str]:
    """Most calls share their layouts, since each new layout costs a compilation."""
    long, short, degenerate = (8, 16, 17, 33, 35, 67, 150, 531), (2, 3, 4, 5, 6, 7, 9, 11), (0, 1, 1, 2, 5)
    plans: list[tuple[Sequence[int], bool]] = [(long, False), (short, False), (long, False), (short, False)]
    plans.append((degenerate, False) if scope.chance(0.5) else (scope.pick(long, short), True))
    scope.random.shuffle(plans)
    varied = scope.chance(0.35)
    choices = _WRITABLE_LAYOUTS if scope.preparations else _LAYOUTS
    layouts = [scope.weighted(choices) if varied else "C" for _ in scope.parameters]
    always_aliased = scope.chance(0.1)
    alias, calls = _alias(scope) if scope.numbers is Numbers.SHORT else [], []
    for sizes, aliased in plans:
        lines = [_sizes(scope, sizes), f"r = np.random.default_rng({scope.random.randrange(100)})"]
        lines += [_array(scope, *pair) for pair in zip(scope.parameters, layouts, strict=True)]
        lines += scope.preparations
        lines += alias if aliased or always_aliased else []
        lines += [_scalar(scope, name) for name in scope.scalar_parameters]
        calls.append("\n".join([*lines, f"return [{', '.join(names)}]"]))
    return calls


def larger_calls(scope: Scope, call: str) -> Iterator[str]:
    """The call with ever larger sizes."""
    rest = call.partition("\n")[2]
    for size in _LARGE_SIZES:
        n, m, k = (size + scope.random.randrange(size // 8) for _ in range(3))
        yield f"n, m, k = {n}, {m}, {k}\n{rest}"
