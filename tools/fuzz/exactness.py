"""Runs a program with every intermediate value watched, to tell whether it has just one right answer.

The compiler may regroup sums and fuse multiply-adds. Neither changes a bit as long as all values are
short binary fractions, so only such calls are compared, and they are compared exactly.

It may not split a term of a sum, nor let a product overflow or underflow where the one in order does not.
So with `Numbers.WIDE` only the terms have to be short fractions. Other values may have any exponent.
"""

import ast
import copy
import enum
import functools
import types
import warnings
from typing import Any

import numpy as np

from tools.fuzz.case import Numbers, arguments

# By the size of a float: the bound on magnitudes, and the denominator of the fractions.
_GRID = {2: (2**7, 2), 4: (2**15, 2**4), 8: (2**32, 2**12)}
# By the size of a float: so few significant bits that the product of two such values is exact.
_WIDE_BITS = {2: 5, 4: 12, 8: 26}
_SUMS = ("sum", "cumsum", "add.reduce")
# A step is a value that is watched. These many elements of an array take as long as one.
_ELEMENTS_PER_STEP = 200
_MAX_ELEMENTS = 1_000_000
# Small calls get fewer steps, since there it is an endless loop that uses them up.
SMALL_CALL_STEPS, LARGE_CALL_STEPS = 30_000, 300_000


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
    def __init__(self, numbers: Numbers, steps: int) -> None:
        self._numbers = numbers
        self._steps_left = steps
        self.outgrown = False

    def __call__(self, value: Any) -> Any:
        size = value.size if isinstance(value, np.ndarray) else 0
        self._steps_left -= 1 + size // _ELEMENTS_PER_STEP
        if self._steps_left < 0 or size > _MAX_ELEMENTS or not self._allows(value):
            raise _UnfitError
        self.outgrown |= type(value) is int and not -(2**63) <= value < 2**63
        return value

    def _allows(self, value: Any) -> bool:
        if self._numbers is Numbers.ANY and type(value) is not int:
            return True
        return _is_exact(value) or (self._numbers is Numbers.WIDE and _has_few_bits(value))


def _term(value: Any) -> Any:
    if not _is_exact(value):
        raise _UnfitError
    return value


def _has_few_bits(value: Any) -> bool:
    array = np.asarray(value)
    if array.dtype.kind != "f" or not np.isfinite(array).all():
        return False
    digits = np.frexp(array)[0] * 2 ** _WIDE_BITS[array.itemsize]
    return bool((digits == np.floor(digits)).all())


def _is_exact(value: Any) -> bool:
    if type(value) is int:
        return abs(value) < 2**200
    if isinstance(value, float | np.floating):
        bound, denominator = _GRID[getattr(value, "itemsize", 8)]
        value = float(value)
        return bool(value != value or (abs(value) < bound and (value * denominator).is_integer()))
    if isinstance(value, complex | np.complexfloating | np.ndarray):
        array = np.asarray(value)
        if array.dtype.kind == "c":
            return _is_exact(array.real) and _is_exact(array.imag)
        if array.dtype.kind == "f":
            bound, denominator = _GRID[array.itemsize]
            wide = array[array == array].astype(np.float64)
            if not (abs(wide) < bound).all():
                return False
            wide *= denominator
            return bool((wide == np.floor(wide)).all())
    return True


def _watched(node: ast.expr, by: str = "_watch") -> ast.expr:
    return ast.Call(ast.Name(by, ast.Load()), [node], [])


class _WatchTerms(ast.NodeTransformer):
    """Passes all that is added up through `_term`. A subtraction lies within a term."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, ast.Add):
            node.left, node.right = _watched(node.left, "_term"), _watched(node.right, "_term")
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        self.generic_visit(node)
        if isinstance(node.op, ast.Add | ast.Sub):
            node.value = _watched(node.value, "_term")
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        is_function = ast.unparse(node.func) in (f"np.{name}" for name in _SUMS)
        self.generic_visit(node)
        if is_function:
            node.args[0] = _watched(node.args[0], "_term")
        elif isinstance(node.func, ast.Attribute) and node.func.attr in _SUMS:
            node.func.value = _watched(node.func.value, "_term")
        return node


class _Instrument(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.expr) -> ast.expr:
        self.generic_visit(node)
        return _watched(node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        return node if getattr(node.func, "id", None) == "_term" else _watched(node)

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
def _instrumented(source: str, numbers: Numbers) -> types.CodeType:
    tree = ast.parse(source)
    if numbers is Numbers.WIDE:
        tree = _WatchTerms().visit(tree)
    return compile(ast.fix_missing_locations(_Instrument().visit(tree)), "<watched>", "exec")


def behavior(
    source: str, call: str, numbers: Numbers = Numbers.SHORT, steps: int = LARGE_CALL_STEPS
) -> Behavior:
    watcher, found = _Watcher(numbers, steps), Behavior.RETURNS
    namespace: dict[str, Any] = {"np": np, "_watch": watcher, "_term": _term}
    exec(_instrumented(source, numbers), namespace)
    given = arguments(call)
    if any(np.size(each) > _MAX_ELEMENTS for each in given):
        return Behavior.UNFIT
    with warnings.catch_warnings(), np.errstate(all="warn"):
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", "invalid value.*" + "cast" * (numbers is Numbers.ANY))
        if numbers is Numbers.WIDE:
            warnings.filterwarnings("error", "(overflow|underflow) encountered")
        try:
            namespace["f"](*given)
        except (_UnfitError, RuntimeWarning, MemoryError):
            return Behavior.UNFIT
        except Exception:
            found = Behavior.RAISES
    return Behavior.OUTGROWS if watcher.outgrown else found
