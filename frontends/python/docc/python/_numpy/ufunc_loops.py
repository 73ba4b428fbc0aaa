"""Calls NumPy's own inner loop of a ufunc, where we have no code of our own or NumPy's is faster."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from docc import _core
from docc._core import Expr
from docc._staging.ops import blocks, maps, views
from docc._staging.trace import state
from docc._staging.trace.array import ONE, ZERO, Array, Shape, Tensor, allocate, common_order, is_one
from docc._staging.trace.scalar import DType
from docc.python._numpy import arguments

# The elements of one task: a microsecond or more of work. NumPy's vectorized loops need more for that.
_BLOCK, _VECTORIZED_BLOCK = 1024, 16384
# Where NumPy has vectorized loops for these, they are up to four times as fast as our vector library's.
_FASTER_IN_NUMPY = frozenset(
    [np.arccos, np.arcsin, np.arctanh, np.cbrt, np.cosh, np.expm1, np.power, np.sinh, np.tan]
)
# Whole and half exponents up to this size become multiplications and a square root.
_SMALL_EXPONENT = 4


@functools.cache
def _is_vectorized(ufunc: np.ufunc, dtype: DType) -> bool:
    """Whether NumPy has picked a loop that is made for this CPU."""
    loops = np.lib.introspect.opt_func_info(f"^{ufunc.__name__}$").get(ufunc.__name__, {})
    return not loops.get(dtype.char * ufunc.nargs, {}).get("current", "baseline").startswith("baseline")


def is_faster(ufunc: np.ufunc, operands: Sequence[Any], loop: Sequence[DType]) -> bool:
    """Whether NumPy's loop beats ours. It cannot be fused, so no expression or loop may surround it."""
    trace, last = state.active(), operands[-1]
    if ufunc not in _FASTER_IN_NUMPY or not trace.may_call_numpy or trace.loop_depth:
        return False
    is_constant = isinstance(last, int | float | np.integer | np.floating)
    if is_constant and -_SMALL_EXPONENT <= last <= _SMALL_EXPONENT and (2 * float(last)).is_integer():
        return False
    arrays = [each for each in operands if isinstance(each, Tensor)]
    shapes = {tuple(map(is_one, each.shape)) for each in arrays}  # Broadcasting would take a copy.
    is_stored = len(shapes) == 1 and all(isinstance(each, Array) for each in arrays)
    return is_stored and _is_vectorized(ufunc, loop[-1])


def _along_memory(operand: Tensor, shape: Shape, order: Sequence[int]) -> tuple[Array, Expr]:
    """The operand's elements in `order` at one distance from each other, and that distance."""
    if not operand.ndim:
        return operand.materialize(), ZERO
    spread = maps.broadcast_to(operand, shape)
    if isinstance(spread, Array):
        step = spread.strides[order[-1]]
        if len(shape) == 1 or state.prove(spread.contiguous(order, step)):
            return spread, step
    dense = views.copy(spread, order)
    return dense, state.index(dense.width)


def apply(ufunc: np.ufunc, operands: Sequence[Any], loop: Sequence[DType]) -> Array | None:
    """None unless the result is an array on a CPU, and NumPy has a loop on floats, all of its type."""
    trace, dtype = state.active(), loop[-1]
    # Some loops on integers raise, which they can do only under Python.
    key = _core.ufunc_key(ufunc, dtype.num) if dtype.kind in "fc" and len(set(loop)) == 1 else None
    if key is None or trace.on_gpu or not any(isinstance(each, Tensor) and each.ndim for each in operands):
        return None
    tensors = [arguments.as_tensor(each, dtype) for each in operands]
    shape = maps.broadcast_shapes([each.shape for each in tensors])
    orders = [[axis + len(shape) - each.ndim for axis in each.order()] for each in tensors]
    order = common_order(len(shape), orders)
    inputs = [_along_memory(each, shape, order) for each in tensors]
    result = allocate(dtype, shape, order)
    size, part_bytes = state.let(result.size, "size"), dtype.itemsize // result.width
    length = _VECTORIZED_BLOCK if _is_vectorized(ufunc, dtype) else _BLOCK
    with state.loop(0, blocks.count(size, length), "block", tasks=True) as block:
        values: list[Expr | int] = [key, dtype.num, blocks.extent(size, length, block)]
        for array, step in (*inputs, (result, ONE * result.width)):
            values += [(array.offset + block * length * step) * part_bytes, step * part_bytes]
        reads = [array.storage.buffer for array, _ in inputs]
        trace.builder.call_external("ufunc", values, reads, [result.storage.buffer])
    result.storage.stores += 1
    return result
