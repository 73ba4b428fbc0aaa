"""One or more calls for each entry in docc's tables of NumPy functions.

An entry that is not listed here is called on one vector, so that a new one cannot be missed. The names in the
calls are those of `inputs.INPUT_KINDS`.
"""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

import docc.python._entry  # noqa: F401  # Fills the tables.
from docc.python._numpy import registry
from tools.bench.functions.inputs import INPUT_KINDS, WRITTEN

_NAMESPACES = {"np": np, "np.linalg": np.linalg, "np.lib.stride_tricks": np.lib.stride_tricks}
_ALONG_AXES = ["x", "m, 0", "m, 1"]


def _each(names: str, *arguments: str) -> dict[str, list[str]]:
    return {name: list(arguments) for name in names.split()}


# The argument lists of each function.
_ARGUMENTS = {
    **_each("arccosh", "large"),
    **_each("left_shift right_shift", "x, small", "x, c"),
    **_each("power float_power", "x, small", "x, c"),
    **_each("ldexp", "x, counts"),
    **_each("floor_divide remainder fmod divmod divide maximum less", "x, y", "x, c"),
    **_each("add", "x, y", "x, c", "x, y, out=out", "m, row", "m, m2.T", "points, short[:3]"),
    **_each("sum max", *_ALONG_AXES, "points, 0", "points, 1"),
    **_each("min mean prod var std argmax argmin cumsum ptp", *_ALONG_AXES),
    **_each("any", "x", "zeros", "m, 0", "m, 1"),
    **_each("all", "x", "ones", "m, 0", "m, 1"),
    **_each("count_nonzero", "x", "m, 1"),
    **_each("nansum nanprod nancumsum nancumprod nanmin nanmax nanargmin nanargmax", "gaps"),
    **_each("nanmean nanvar nanstd nan_to_num", "gaps"),
    **_each("nonzero flatnonzero argwhere", "x", "sparse"),
    **_each("compress extract", "mask, x", "rare, x"),
    **_each("allclose isclose array_equal append vdot inner vecdot", "x, y"),
    **_each("apply_along_axis", "np.sum, 1, m"),
    **_each("arange", "n", "0, n, 1, dtype"),
    **_each("linspace logspace", "0, 1, n"),
    **_each("empty zeros ones ndarray", "n, dtype"),
    **_each("full", "n, c"),
    **_each("full_like", "x, c"),
    **_each("eye identity tri", "side, dtype=dtype"),
    **_each("round around", "x", "x, 2"),
    **_each("array_split split hsplit", "x, 2"),
    **_each("vsplit", "m, 2"),
    **_each("astype", "x, np.float64", "x, np.float32", "x, np.int32", "x, np.bool"),
    **_each("asfortranarray diag_indices_from diagonal fliplr flipud matrix_transpose rot90", "m"),
    **_each("trace transpose tril triu tril_indices_from triu_indices_from", "m"),
    **_each("copy ravel", "m", "m.T"),
    **_each("average", "x", "x, weights=y"),
    **_each("bincount", "x", "labels, x"),
    **_each("broadcast_shapes", "(side, 1), (side,)"),
    **_each("broadcast_to", "row, (side, side)"),
    **_each("clip", "x, c, y[0]", "x, y, z"),
    **_each("column_stack concatenate dstack hstack stack vstack", "(x, y)"),
    **_each("convolve correlate", "x, short"),
    **_each("copyto", "out, x", "out, x, where=mask"),
    **_each("corrcoef cov", "series"),
    **_each("cross", "points, points2"),
    **_each("diag", "m", "row"),
    **_each("diag_indices tril_indices triu_indices", "side"),
    **_each("digitize", "x, knots"),
    **_each("dot matmul", "x, y", "m, row", "row, m", "a, b"),
    **_each("einsum", "'i,i', x, y", "'ij,ij->i', m, m2", "'ij,jk', a, b"),
    **_each("tensordot", "a, b, 1"),
    **_each("expand_dims", "x, 0"),
    **_each("fill_diagonal", "out2d, c"),
    **_each("fromfunction", "np.add, (side, side)"),
    **_each("histogram", "x", "x, knots"),
    **_each("indices", "(side, side)"),
    **_each("interp", "x, knots, heights", "ordered, knots, heights"),
    **_each("searchsorted", "knots, x", "knots, ordered", "ordered, row"),
    **_each("ix_", "lines, lines"),
    **_each("kron", "square, square"),
    **_each("meshgrid outer", "row, row"),
    **_each("moveaxis swapaxes", "m, 0, 1"),
    **_each("norm", "x", "m, axis=1", "x, 1"),
    **_each("pad", "x, 2", "m, 1", "m, 1, 'edge'", "m, 1, 'wrap'"),
    **_each("polyval", "short, x"),
    **_each("put_along_axis", "out2d, columns, m, 1"),
    **_each("take_along_axis", "m, columns, 1"),
    **_each("take", "x, places", "m, lines, 0"),
    **_each("repeat", "x, 2", "x, counts"),
    **_each("reshape", "m, -1"),
    **_each("roll", "x, 3", "m, 1, 1"),
    **_each("select", "[mask, rare], [x, y], c"),
    **_each("sliding_window_view", "x, 3"),
    **_each("tile", "x, 2"),
    **_each("unravel_index", "places, (n // 10, 10)"),
    **_each("where", "mask, x, y", "mask, x, c"),
}

# What is no plain call of a function. Each method shares its lowering with a function, unless it is here.
_OTHERS = """\
np.add.accumulate(x)
np.maximum.accumulate(x)
np.add.at(out, labels, x)
np.add.outer(row, row)
np.bitwise_or.reduce(x)
np.fmax.reduce(x)
np.argmax(sparse)
np.mgrid[:side, :side]
np.ogrid[:side, :side]
np.s_[:n]
np.index_exp[:n]
x.astype(np.float64)
x.conj()
x.conjugate()
m.copy()
out.fill(c)
m.flatten()
m.item(3)
sum(x.tolist())
m.reshape(-1)
m.transpose()
x.compress(mask)
x.clip(c, y[0])
m.flat[3]
x[mask]
x[rare]
x[places]
m[lines]
m[:, lines]
x[::-1] + y
x**2
out[mask] = c
out[places] = x
out[...] = x
out += x
sum([i for i, in np.ndindex(side)])
sum([1 for _ in np.ndenumerate(row)])"""
_COVERED_BY_OTHERS = ("ndindex", "ndenumerate")
_WITH_BLAS = ("dot(", "matmul(", "inner(", "norm(", "cov(", "corrcoef(")
# Their results hold whatever the memory held.
_UNINITIALIZED = ("np.empty", "np.ndarray(")


class Case(NamedTuple):
    code: str
    """An expression, or a statement that writes to an argument."""

    @property
    def parameters(self) -> list[str]:
        names = (node.id for node in ast.walk(ast.parse(self.code)) if isinstance(node, ast.Name))
        return sorted({name for name in names if name in INPUT_KINDS})

    @property
    def has_values(self) -> bool:
        return not self.code.startswith(_UNINITIALIZED)

    @property
    def uses_blas(self) -> bool:
        return any(name in self.code for name in _WITH_BLAS)

    def source(self, name: str) -> str:
        written = [each for each in self.parameters if each in WRITTEN]
        body = f"{self.code}\n    return {written[0]}" if written else f"return {self.code}"
        return f"def {name}({', '.join(self.parameters)}):\n    {body}\n"


def _compiled_functions() -> Iterator[tuple[str, Any]]:
    """Each function once, under its own name where it has several."""
    known, seen = {id(function) for function in registry.FUNCTIONS}, set()
    for prefix, namespace in _NAMESPACES.items():
        for name, function in sorted(vars(namespace).items()):
            if id(function) in known and name == function.__name__ and id(function) not in seen:
                seen.add(id(function))
                yield f"{prefix}.{name}", function


def _calls(name: str, function: Any) -> list[str]:
    if function.__name__ in _COVERED_BY_OTHERS:
        return []
    is_scalar_type = isinstance(function, type) and issubclass(function, np.generic)
    usual = "c" if is_scalar_type else "x, y" if getattr(function, "nin", 1) == 2 else "x"
    return [f"{name}({arguments})" for arguments in _ARGUMENTS.get(function.__name__, [usual])]


def all_cases() -> list[Case]:
    calls = [call for name, function in _compiled_functions() for call in _calls(name, function)]
    attributes = [f"m.{name}" for name in sorted(registry.ATTRIBUTES) if name != "flat"]
    return [Case(code) for code in (*calls, *attributes, *_OTHERS.splitlines())]
