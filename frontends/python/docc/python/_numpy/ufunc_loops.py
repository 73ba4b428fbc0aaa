"""Calls NumPy's own inner loop of a ufunc, for the types for which we have no code of our own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from docc import _core
from docc._core import Expr
from docc._staging.ops import blocks, maps, views
from docc._staging.trace import state
from docc._staging.trace.array import ONE, ZERO, Array, Shape, Tensor, allocate, common_order
from docc._staging.trace.scalar import DType
from docc.python._numpy import arguments

# The elements of one task. These loops take some tens of nanoseconds for each, so that is worth a thread.
_BLOCK = 1024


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
    with state.loop(0, blocks.count(size, _BLOCK), "block", tasks=True) as block:
        values: list[Expr | int] = [key, dtype.num, blocks.extent(size, _BLOCK, block)]
        for array, step in (*inputs, (result, ONE * result.width)):
            values += [(array.offset + block * _BLOCK * step) * part_bytes, step * part_bytes]
        reads = [array.storage.buffer for array, _ in inputs]
        trace.builder.call_external("ufunc", values, reads, [result.storage.buffer])
    result.storage.stores += 1
    return result
