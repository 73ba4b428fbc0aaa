"""Puts results into the arrays that `out` names."""

from typing import Any

import numpy as np

from docc._staging.ops import maps
from docc._staging.trace import state
from docc._staging.trace.array import Array, Tensor
from docc._staging.trace.scalar import (
    DType,
)
from docc.python._numpy.arguments import as_tensor, dtype_of, refuse, unwrap
from docc.python._numpy.registry import primitive


@primitive
def deliver(result: Any, out: Any, casting: str = "same_kind") -> Any:
    """Returns a result, by way of the `out` argument if there is one. Its shape must be the result's."""
    if out is None:
        return unwrap(result) if isinstance(result, Tensor) else result
    out = as_output(out, dtype_of(result), casting)
    source = as_tensor(result)
    same = maps.same_shape(out.shape, source.shape)
    maps.require_shapes(same, "output has shape {}, but the result has shape {}", out.shape, source.shape)
    maps.assign(out, source)
    return out


def as_array(out: Any) -> Tensor:
    out = out[0] if isinstance(out, tuple) and len(out) == 1 else out
    if out is Ellipsis:
        refuse("out=...")
    if not isinstance(out, Tensor):
        state.fail(TypeError, "return arrays must be of ArrayType")
    return out


def as_output(given: Any, dtype: DType, casting: str) -> Array:
    out = as_array(given)
    if not np.can_cast(dtype, out.dtype, casting):  # type: ignore[arg-type]
        state.fail(
            TypeError, f"Cannot cast output from {dtype!r} to {out.dtype!r} with casting rule {casting!r}"
        )
    array = out.materialize()
    maps.require_writable(array, "output array is read-only")
    return array
