"""What can be asked about an array or a dtype."""

from typing import Any

import numpy as np

from docc._staging.trace import state, values
from docc._staging.trace.array import Tensor
from docc._staging.trace.scalar import kind_of, python_int
from docc.python._numpy import arguments, shape_arguments
from docc.python._numpy.registry import PURE, lowers

PURE |= {np.dtype, np.finfo, np.iinfo, np.issubdtype, np.promote_types, np.can_cast, np.errstate}


@lowers(np.shape, attribute="shape")
def shape(a: Any) -> tuple[Any, ...]:
    return tuple(map(python_int, arguments.as_tensor(a).shape))


@lowers(np.ndim, attribute="ndim")
def ndim(a: Any) -> int:
    return arguments.as_tensor(a).ndim


@lowers(np.size, attribute="size")
def size(a: Any, axis: Any = None) -> Any:
    tensor = arguments.as_tensor(a)
    if isinstance(axis, (tuple, list)):
        axes = shape_arguments.as_axes(axis, tensor.ndim)
        return python_int(state.product([tensor.shape[each] for each in axes]))
    return python_int(
        tensor.size if axis is None else tensor.shape[shape_arguments.as_axis(axis, tensor.ndim)]
    )


@lowers(attribute="dtype")
def dtype(a: Any) -> np.dtype[Any]:
    return arguments.dtype_of(a)


@lowers(attribute="itemsize")
def itemsize(a: Any) -> int:
    return arguments.dtype_of(a).itemsize


@lowers(attribute="nbytes")
def nbytes(a: Any) -> Any:
    return python_int(arguments.as_tensor(a).size * itemsize(a))


@lowers(np.result_type)
def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    def sample(value: Any) -> Any:
        kind = kind_of(value)
        return (
            value if values.is_constant(value) else kind.python_type() if kind else arguments.dtype_of(value)
        )

    return np.result_type(*map(sample, arrays_and_dtypes))


@lowers(np.isscalar)
def isscalar(element: Any) -> bool:
    return not isinstance(element, Tensor) and (kind_of(element) is not None or isinstance(element, str))


@lowers(np.iscomplexobj)
def iscomplexobj(x: Any) -> bool:
    return arguments.as_tensor(x).dtype.kind == "c"


@lowers(np.isrealobj)
def isrealobj(x: Any) -> bool:
    return not iscomplexobj(x)
