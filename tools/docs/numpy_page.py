"""Writes docs/numpy.md from the tables of lowerings: `tools/bazel run //tools/docs:numpy_page`."""

import cmath
import inspect
import math
import os
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import docc.python._entry  # noqa: F401
from docc._staging.ops import arithmetic
from docc.python._numpy import registry, special

PAGE = Path("docs/numpy.md")

_NAMESPACES = {"": np, "linalg.": np.linalg, "lib.stride_tricks.": np.lib.stride_tricks}
_KINDS = {"bool": "?", "integer": "l", "float": "d", "complex": "D"}

_INTRODUCTION = """\
# Supported NumPy

<!-- Written by `tools/bazel run //tools/docs:numpy_page`. Edit that program, not this page. -->

What this page lists is compiled into loops, which are fused with the code around them. Any other NumPy
function, and a listed one with an argument that is not shown here, becomes a call to NumPy itself.

The dtypes are `bool`, all integers, `float16` to `float64`, `complex64` and `complex128`.

## Limits

- An argument that decides the type of a result (`axis`, `keepdims`, `ord`, `decimals`, the `n` of `diff`,
  the number of sections of `split`) is compiled in. Pass a constant, or an integer argument.
- These go to NumPy: `concatenate` and the stacks of anything but a tuple or list of known length; `pad` in
  modes other than `constant`, `edge`, `wrap`, `reflect` and `symmetric`; `gradient` with arrays of
  coordinates; the spectral and nuclear norms; `cross` of 2-vectors; `einsum` without a subscript string;
  `divmod`, `modf` and `frexp` with `out`; `.reduce` of anything but the sum, the product, the extrema and
  the logical and bitwise ufuncs; `mean`, `var` and `std` into an `out` of another dtype.
- The `RuntimeWarning`s for empty and all-NaN slices, and `ComplexWarning`, are not emitted.
- The error of a complex function is bounded relative to the larger part of its result. That of a complex
  power grows with the exponent, as NumPy's does.
- `einsum` chooses its own order of products, whatever `optimize` says. Its result has the memory order
  that NumPy gives without `optimize`.
- `arange` is a [late failure](python.md#late-failures) where the difference of its bounds does not fit
  their dtype, and NumPy would wrap.
- As in NumPy, a cast of NaN or of a float that is out of range to an integer gives an unspecified value,
  and so does the sign of `minimum(0.0, -0.0)`.
"""


def _compiled(namespace: ModuleType) -> Iterator[tuple[str, Any]]:
    known = {id(function) for function in registry.FUNCTIONS}
    for name, value in sorted(vars(namespace).items()):
        if id(value) in known and not name.startswith("_"):
            yield name, value


def _parameters(lowering: Any, skip: int = 0) -> str:
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    parameters = list(inspect.signature(lowering).parameters.values())[skip:]
    return ", ".join(f"`{stars.get(each.kind, '')}{each.name}`" for each in parameters)  # type: ignore[call-overload]


def _table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    titles = list(header)
    return "\n".join(f"| {' | '.join(row)} |" for row in (titles, ["---"] * len(titles), *rows))


def _names(names: Iterable[str], lead: str = "") -> str:
    return textwrap.fill(lead + ", ".join(f"`{name}`" for name in names) + ".", 110)


def _is_elementwise(function: Any) -> bool:
    return isinstance(function, np.ufunc) and function.signature is None


def _kinds(ufunc: np.ufunc) -> str:
    """The kinds of first operand for which the ufunc is compiled."""
    found = []
    for kind, code in _KINDS.items():
        operands = [np.dtype(code), np.dtype("l" if ufunc is np.ldexp else code)][: ufunc.nin]
        try:
            loop = ufunc.resolve_dtypes((*operands, *[None] * ufunc.nout))
        except TypeError:
            continue
        if ufunc.nout == 2 or arithmetic.supports(ufunc.__name__, loop[0]):
            found.append(kind)
    return ", ".join(found)


def _ufuncs() -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for name, function in _compiled(np):
        if _is_elementwise(function):
            groups.setdefault(_kinds(function), []).append(f"`{name}`")
    yield "## Ufuncs"
    yield "Those with one result take `out`, `where` (with `out`), `dtype` and `casting`."
    yield _table(
        ("Operands", "Ufuncs"), ((kinds, ", ".join(names)) for kinds, names in sorted(groups.items()))
    )
    methods = sorted(registry.UFUNC_METHODS.items())
    yield _table(("Method", "Arguments"), ((f"`.{name}`", _parameters(each, 1)) for name, each in methods))


def _functions() -> Iterator[str]:
    rows, types = [], []
    for prefix, namespace in _NAMESPACES.items():
        for name, function in _compiled(namespace):
            if isinstance(function, type) and issubclass(function, np.generic):
                types.append(name)
            elif not _is_elementwise(function):
                rows.append((f"`{prefix}{name}`", _parameters(registry.FUNCTIONS[function])))
    yield "## Functions"
    yield _table(("Function", "Arguments"), rows)
    yield _names(types, "Scalar types: ")
    yield _names(sorted(name for name, x in vars(np).items() if id(x) in registry.SUBSCRIPTS), "Subscripts: ")


def _members() -> Iterator[str]:
    yield "## Arrays"
    methods = sorted(registry.METHODS.items())
    yield _table(("Method", "Arguments"), ((f"`.{name}`", _parameters(each, 1)) for name, each in methods))
    yield _names(sorted(registry.ATTRIBUTES), "Attributes: ")


def _modules() -> Iterator[str]:
    for module in (math, cmath):
        yield f"## `{module.__name__}`"
        yield _names(name for name, _ in _compiled(module))
    yield "## `scipy.special`"
    yield _names(special.NAMES, "For real numbers: ")


def render() -> str:
    return "\n\n".join([_INTRODUCTION.rstrip(), *_ufuncs(), *_functions(), *_members(), *_modules()]) + "\n"


if __name__ == "__main__":
    (os.environ.get("BUILD_WORKSPACE_DIRECTORY", ".") / PAGE).write_text(render())
