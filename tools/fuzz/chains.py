"""Writes chains of NumPy calls. Shapes are not tracked: a step is kept if it runs on sample arguments.

In a form, `X` and `Y` are any arrays so far, `V` one of rank 1, `M` one of rank 2 or more, `IDX` an
array of subscripts, `AX` an axis, `K` a small integer, `SL` a slice, `SUB` any subscript and `DT` a dtype.
A letter stands for the same thing throughout a form, unless it is `K`, `SL` or `SUB`.
"""

import re
import warnings
from typing import Any

import numpy as np

from tools.fuzz.scope import Array, Scope

_VIEWS = """
X.T; X[SUB]; X[SUB]; M[SUB, SUB]; M[SUB, SUB]; M[SUB, SUB, SUB]; X[..., SUB]; X[SUB, ..., SUB]; X[X > K]
X.ravel(); X.reshape(-1); X.reshape(-1, 1); X.reshape(X.shape[::-1]); X.reshape(len(X), -1); X.flatten()
X.ravel(order='F'); X.reshape(X.shape[::-1], order='F'); np.swapaxes(X, AX, 0); np.moveaxis(X, AX, -1)
np.flip(X); np.flip(X, AX); np.rot90(M, K); np.expand_dims(X, AX); X[None].squeeze(0); np.atleast_2d(X)
M.diagonal(K); np.diag(V, K); np.diag(M, K); np.broadcast_to(X, (2, *X.shape)); np.split(X, [K], AX)[1]
X.copy(); np.copy(X); np.array(X, DT); np.asarray(X, DT); X.astype(DT); X.astype(DT, copy=False); X.real
np.ascontiguousarray(X); np.asfortranarray(X); (X if flag else Y); np.array_split(X, 2, AX)[0]
"""
_ELEMENTWISE = """
X + Y; X - Y; X * Y; X * K; X + 0.5; K - X; X // K; X % K; -X; abs(X); X > Y; X == K; X & Y; X << 1; X ** 2
np.where(X > K, X, Y); np.where(X, 1, 0.5); np.clip(X, K, K); np.clip(X, Y, None); np.maximum(X, Y)
np.round(X / 4); np.logical_xor(X, Y); np.fmod(X, K); np.fmin(X, Y); np.subtract.outer(V, X)
np.divmod(X, K)[1]; np.nan_to_num(X); np.isclose(X, Y); np.select([X > 1, X < 0], [X, Y], K); np.conj(X)
np.full_like(X, K); np.ones_like(X, DT); np.add(X, Y, dtype=DT); np.copysign(K, X + 0.25); np.isin(X, V)
"""
_REDUCTIONS = """
X.sum(); X.sum(AX); X.sum(AX, keepdims=True); M.sum((0, -1)); X.sum(AX, DT); X.max(AX); X.min(); X.all(AX)
X.argmax(AX); X.argmin(); X.argmin(AX, keepdims=True); np.ptp(X, AX); np.sign(X).prod(AX); X.cumsum()
X.cumsum(AX); np.sign(X).cumprod(AX); np.count_nonzero(X, AX); np.nansum(X, AX); np.nanmax(X, AX)
X.max(AX, initial=K); X.sum(AX, where=X > 0); np.subtract.reduce(X, AX); np.minimum.accumulate(X, AX)
np.diff(X, 2, AX); np.diff(X, axis=AX); np.trace(M, K); X[:2].mean(0); X[:2].var(0); np.gradient(X, axis=AX)
np.linalg.norm(X, 1, AX); np.array_equal(X, Y); np.trapezoid(X, axis=AX); np.logical_or.reduce(X, AX)
"""
_PRODUCTS = """
X @ Y; X @ X.T; M.T @ M; np.dot(X, Y); np.outer(X, Y); np.inner(X, Y); np.tensordot(X, X, (AX, AX))
np.einsum('ij,ij->j', M, Y); np.einsum('ii->i', M); np.einsum('ij->ji', M); np.einsum('...i,...i', X, Y)
np.einsum('ij,kj,k->i', M, X, V); np.vdot(X, Y); np.kron(V, X); np.convolve(V, V[:3], 'same')
"""
_JOINS = """
np.concatenate([X, Y], AX); np.concatenate((X, X[SL]), None); np.stack((X, Y), AX); np.hstack((X, Y))
np.vstack((X, Y)); np.column_stack((V, X)); np.append(X, Y); np.roll(X, K); np.roll(X, K, AX); np.tile(X, 2)
np.tile(X, (2, 1)); np.repeat(X, K, AX); np.repeat(X, IDX % 3, AX); np.pad(X, K); np.pad(X, (1, K), 'edge')
np.pad(X, K, 'wrap'); np.pad(X, K, 'reflect'); np.pad(X, (K, 2), 'symmetric'); np.triu(X, K); np.tril(X, K)
np.eye(len(X), k=K); np.arange(K, X.size, K); np.meshgrid(V, V[SL])[1]; np.indices(X.shape); np.array([X, Y])
np.delete(X, K, AX); np.insert(X, K, 7, AX); np.linspace(K, K, 5)
"""
_SEARCHES = """
np.nonzero(X)[-1]; np.flatnonzero(X > K); np.argwhere(X); np.take(X, IDX, AX); np.take(X, IDX, mode='wrap')
np.take(X, IDX - K, AX, mode='clip'); np.take_along_axis(X, X.argmax(AX, keepdims=True), AX); np.unique(X)
np.bincount(IDX, V); np.bincount(abs(IDX), minlength=K); np.searchsorted(np.sort(V), X, 'right')
np.histogram(X, 4, (-2, 2))[0]; np.digitize(X, np.arange(3)); np.sort(X, AX); X[np.where(X < K)]
np.interp(X, np.arange(len(V)) * 2, V); M[np.ix_(IDX, IDX[SL])]; np.compress(V > 0, X, AX)
"""
_WRITES = """
X[SUB] = K; X[SUB] = Y; X[SUB] += Y; X[SUB] = Y[SUB]; M[SUB, SUB] = Y; M[SUB, SUB] -= K; X[..., SUB] += 1
X += Y; X *= K; X[...] = Y; X[X > K] = K; X[Y > 0] += X[Y > 0]; X.fill(K); np.add(X, Y, out=X, where=Y > 0)
np.negative(X, out=Y); np.copyto(X, abs(Y), where=X < 0); np.add.at(X, IDX, K); np.maximum.at(X, IDX, Y)
np.fill_diagonal(M, K); np.sum(X, AX, out=Y); np.cumsum(X, AX, out=Y); np.matmul(M, X, out=Y); X.sort()
np.put(X, IDX, V); np.clip(X, 0, K, out=Y); X, Y = Y, X; X = X[SL]; X = X + Y; np.putmask(X, X > 0, K)
"""
_FORMS = {_VIEWS: 6, _ELEMENTWISE: 3, _REDUCTIONS: 3, _PRODUCTS: 1.5, _JOINS: 3, _SEARCHES: 1.5, _WRITES: 5}
_SAMPLE_SIZES = {"n": 5, "m": 6, "k": 7, "2": 2, "3": 3}
_MAX_SAMPLE_SIZE = 400
_ATTEMPTS = 40


class _Chain:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        given = [
            scope.new_parameter([scope.size() for _ in range(rank)]) for rank in (1, 2, scope.pick(1, 2, 3))
        ]
        self.names = [each.name for each in given]
        self._subscripts = scope.subscripts(scope.size(), scope.size())
        self._samples: dict[str, Any] = {"np": np, "p": 2, "flag": True}
        for each in scope.parameters:
            shape = [_SAMPLE_SIZES[size] for size in each.sizes]
            self._samples[each.name] = (np.indices(shape).sum(0) % 2).astype(each.dtype)

    def _array(self, ranks: range) -> str:
        found = [name for name in self.names if np.ndim(self._samples[name]) in ranks]
        return self._scope.recent(found or self.names)

    def _part(self, key: str) -> str:
        pick = self._scope.pick
        match key:
            case "X" | "Y" | "V" | "M":
                return self._array({"V": range(1, 2), "M": range(2, 9)}.get(key, range(9)))
            case "IDX":
                return self._subscripts
            case "AX":
                return pick("0", "0", "1", "-1", "-2")
            case "K":
                return pick("0", "1", "2", "3", "-1", "-2", "p", "p")
            case "DT":
                return pick("np.float64", "np.float32", "np.int64", "np.int16", "bool")
            case "SL":
                return pick(":", "1:", ":-1", "::-1", "::2", "p:", ":p", "-2::-p", "1:2", "-p:4")
        index = self._subscripts
        others = ("K", "K", "None", index, f"{index}[:, None]", "[1, 0]", "V > 0", f"{index}[0]", "M > 0")
        return self._fill("SL" if self._scope.chance(0.45) else pick(*others))

    def _fill(self, form: str) -> str:
        known: dict[str, str] = {}

        def part(found: re.Match[str]) -> str:
            text = self._part(found[0])
            return text if found[0] in ("K", "SL", "SUB") else known.setdefault(found[0], text)

        return re.sub(r"\b(X|Y|V|M|IDX|AX|K|SL|SUB|DT)\b", part, form)

    def _rebinding(self, name: str, line: str) -> list[str]:
        """Applies a step on some paths only, or over and over to its own result."""
        operand = self._scope.pick(*(each for each in self.names if each in re.findall(r"\w+", line)))
        if operand == name:
            return [line]
        grows = np.size(self._samples[name]) > 2 * np.size(self._samples[operand])
        around = "if flag:" if grows or self._scope.chance(0.5) else "for _ in range(p):"
        return [f"{name} = {operand}", around, "    " + re.sub(rf"\b{operand}\b", name, line)]

    def step(self) -> list[str]:
        scope = self._scope
        group = scope.weighted(_FORMS)
        form, name = scope.pick(*re.split("; |\n", group.strip())), scope.fresh("t")
        if ".at(" in form:  # NumPy's `at` writes even to a read-only array, so something else refuses first.
            form = f"X[:0] = 0; {form}"
        for _ in range(_ATTEMPTS):
            line = self._fill(form if group is _WRITES else f"{name} = {form}")
            try:
                with warnings.catch_warnings(action="ignore"):
                    exec(line, self._samples)
            except Exception:
                if not scope.faulty():
                    continue
                return [line]
            if group is _WRITES:
                around = scope.pick("", "", "", "", "for _ in range(p):", "if flag:")
                return [around, f"    {line}"] if around else [line]
            if np.size(self._samples[name]) <= _MAX_SAMPLE_SIZE:
                self.names.append(name)
                scope.arrays.append(Array(name, ()))
                return self._rebinding(name, line) if scope.chance(0.2) else [line]
        return []


def write_chain(scope: Scope) -> list[str]:
    """The body of a whole program."""
    chain = _Chain(scope)
    lines = [line for _ in range(scope.pick(2, 4, 6, 8)) for line in chain.step()]
    for name in ("p", "flag"):
        scope.scalar_parameter(name)
    return lines
