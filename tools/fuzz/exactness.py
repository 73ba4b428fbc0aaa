"""Runs a program with every intermediate value watched, to tell whether it has just one right answer.

The compiler may regroup sums and fuse multiply-adds. Neither changes a bit as long as all values are
short binary fractions, so only such calls are compared, and they are compared exactly.
"""

import ast
import copy
import enum
import functools
import types
import warnings
from typing import Any

import numpy as np

from tools.fuzz.case import arguments

# By the size of a float: the bound on magnitudes, and the denominator of the fractions.
_GRID = {2: (2**7, 2), 4: (2**15, 2**4), 8: (2**32, 2**12)}
_MAX_STEPS = 30_000
_MAX_ELEMENTS = 200_000


class Behavior(enum.Enum):
    RETURNS = enum.auto()
    RAISES = enum.auto()
    OUTGROWS = enum.auto()
    """A Python int passes 64 bits, so that OverflowError is right too."""
    UNFIT = enum.auto()
    """It rounds, casts what does not fit or runs for too long."""


class _UnfitError(BaseException):
    pass


class _Watcher:
    def __init__(self, rounds: bool) -> None:
        self._rounds = rounds
        self._steps = 0
        self.outgrown = False

    def __call__(self, value: Any) -> Any:
        self._steps += 1
        if self._steps > _MAX_STEPS or not ((self._rounds and type(value) is not int) or _is_exact(value)):
            raise _UnfitError
        self.outgrown |= type(value) is int and not -(2**63) <= value < 2**63
        return value


def _is_exact(value: Any) -> bool:
    if type(value) is int:
        return abs(value) < 2**200
    if isinstance(value, float | np.floating):
        bound, denominator = _GRID[getattr(value, "itemsize", 8)]
        value = float(value)
        return bool(value != value or (abs(value) < bound and (value * denominator).is_integer()))
    if isinstance(value, complex | np.complexfloating | np.ndarray):
        array = np.asarray(value)
        if array.size > _MAX_ELEMENTS:
            return False
        if array.dtype.kind == "c":
            return _is_exact(array.real) and _is_exact(array.imag)
        if array.dtype.kind == "f":
            bound, denominator = _GRID[array.itemsize]
            wide = array[array == array].astype(np.float64)
            return bool((abs(wide) < bound).all() and (wide * denominator % 1 == 0).all())
    return True


def _watched(node: ast.expr) -> ast.expr:
    return ast.Call(ast.Name("_watch", ast.Load()), [node], [])


class _Instrument(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.expr) -> ast.expr:
        self.generic_visit(node)
        return _watched(node)

    visit_Call = visit_BinOp

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        target = copy.copy(node.target)
        target.ctx = ast.Load()
        return [node, ast.Expr(_watched(target))] if self.generic_visit(node) else []

    def visit_While(self, node: ast.While | ast.For) -> ast.stmt:
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(_watched(ast.Constant(0))))
        return node

    visit_For = visit_While


@functools.lru_cache(maxsize=4)
def _instrumented(source: str) -> types.CodeType:
    return compile(ast.fix_missing_locations(_Instrument().visit(ast.parse(source))), "<watched>", "exec")


def behavior(source: str, call: str, rounds: bool = False) -> Behavior:
    watcher, found = _Watcher(rounds), Behavior.RETURNS
    namespace: dict[str, Any] = {"np": np, "_watch": watcher}
    exec(_instrumented(source), namespace)
    given = arguments(call)
    with warnings.catch_warnings(), np.errstate(all="ignore", invalid="warn"):
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", "invalid value.*" + "cast" * rounds)
        try:
            namespace["f"](*given)
        except (_UnfitError, RuntimeWarning, MemoryError):
            return Behavior.UNFIT
        except Exception:
            found = Behavior.RAISES
    return Behavior.OUTGROWS if watcher.outgrown else found
