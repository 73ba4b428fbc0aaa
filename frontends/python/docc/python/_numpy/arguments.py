"""Reads arguments the way NumPy does: as arrays, numbers, dtypes, shapes and axes."""

import enum
import operator
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from docc import _core
from docc._core import Expr
from docc._errors import IntegerLimitError, UnsupportedError
from docc._staging.ops import maps, views
from docc._staging.trace import control, state, values
from docc._staging.trace.array import Array, Tensor, allocate
from docc._staging.trace.packing import Computed, Input
from docc._staging.trace.scalar import (
    FLOAT64,
    PY_BOOL,
    PY_INT,
    DType,
    Scalar,
    as_scalar,
    convert,
    ir_type,
    kind_of,
    number,
)
from docc.python._numpy.registry import primitive

# A literal with more constants is copied from a table. A store for each takes the C compiler quadratic time.
_MAX_STORED_CONSTANTS = 128


def items(value: Any) -> Sequence[Any] | None:
    """The items of a tuple, list or range whose length is known, and None for anything else."""
    if isinstance(value, tuple | range):
        return value
    if isinstance(value, values.Container):
        return value.content if isinstance(value.content, list) else None
    if isinstance(value, Input) and type(value.example) in (list, tuple, range):
        return state.active().call(tuple, value)  # type: ignore[no-any-return]
    return None


def is_integer_member(value: Any) -> bool:
    """Whether this is a member of an IntEnum or an IntFlag."""
    return isinstance(value, enum.Enum) and isinstance(value, int)


def without_enums(value: Any) -> Any:
    """A number or a subscript, with an int for each member of an IntEnum."""
    if type(value) is tuple:
        return tuple(map(without_enums, value))
    return int(value) if is_integer_member(value) else value


def dtype_of(value: Any) -> DType:
    """That of an array or a number. For a Python number, the one that an array of it would have."""
    if isinstance(value, Tensor):
        return value.dtype
    kind = kind_of(value)
    if kind is None:
        raise UnsupportedError(
            f"Expected an array or a number, not {values.describe(value)}.", "Pass one of those."
        )
    return kind.dtype


def is_python_number(value: Any) -> bool:
    kind = kind_of(value)
    return kind is not None and kind.weak


def as_dtype(dtype: Any, default: DType = FLOAT64) -> DType:
    if not values.is_constant(dtype):
        raise UnsupportedError(f"A dtype cannot be {values.describe(dtype)}.", "Name it, as in np.float32.")
    result: DType = default if dtype is None else state.evaluate_now(np.dtype, dtype)
    ir_type(result)
    return result


def promoted(*operands: Any) -> DType:
    """The common dtype of arrays and numbers, in which Python's numbers are weak."""
    kinds = [kind_of(each) for each in operands]
    samples = [k.python_type() if k and k.weak else dtype_of(x) for k, x in zip(kinds, operands, strict=True)]
    return np.result_type(*samples)


def require_fits(value: Expr, dtype: DType, error: type[OverflowError] = OverflowError) -> None:
    """Raises what `int(value)` would, and then `error` unless that fits the integer dtype."""
    limits, fits = np.iinfo(dtype), state.TRUE
    if value.type[0] == "f":
        real = state.let(_core.cast("f64", value))
        state.require(real.eq(real), ValueError, "cannot convert float NaN to integer")
        fits = (real >= limits.min if limits.bits == 64 and limits.min else real > limits.min - 1) & (
            real < limits.max + 1
        )
        state.require(fits, error, f"the number is out of bounds for {dtype}")
        return
    low, high = value.bounds
    fits = (value >= limits.min if low < limits.min else fits) & (
        value <= limits.max if high > limits.max else fits
    )
    state.require(fits, error, f"Python integer {{}} out of bounds for {dtype}", _core.cast("i64", value))


def to_element(value: Any, dtype: DType) -> Any:
    """A number as `array[i] = value` stores it. Only Python's numbers are checked for every integer dtype."""
    if isinstance(value, values.Union):
        return as_scalar(control.each_type(lambda one: as_scalar(to_element(one, dtype)), value))
    if not isinstance(value, Scalar) or value.known is not None:
        constant = value.known if isinstance(value, Scalar) else value
        stored = state.evaluate_now(_stored, constant, dtype)
        return (
            convert(value, dtype) if isinstance(value, Scalar) and stored == constant else as_scalar(stored)
        )
    if value.kind.weak and value.dtype.kind == "c" and dtype.kind not in "bc":
        state.fail(TypeError, f"cannot convert a complex number to {dtype}")
    if (dtype.kind == "i" or (dtype.kind == "u" and value.kind.weak)) and value.dtype.kind != "b":
        value = value.fixed()
        require_fits(value.real, dtype)
    return convert(convert(value, FLOAT64) if value.kind == PY_INT and dtype.kind in "fc" else value, dtype)


def _stored(value: Any, dtype: DType) -> Any:
    array = np.empty(1, dtype)
    array[0] = value
    return array[0]


def as_tensor(value: Any, dtype: DType | None = None) -> Tensor:
    """`np.asarray(value, dtype)`"""
    if isinstance(value, Tensor):
        return value if dtype is None else maps.as_dtype(value, dtype)
    if isinstance(value, range):
        return state.active().call(np.arange, value.start, value.stop, value.step, dtype=dtype)  # type: ignore[no-any-return]
    if hasattr(value, "to_array"):
        return as_tensor(value.to_array(), dtype)
    if items(value) is None:
        value = without_enums(value)
        dtype = dtype or dtype_of(value)
        return maps.constant(to_element(value, dtype), ())
    leaves: list[tuple[tuple[int, ...], Any]] = []
    shape = _flatten(value, (), leaves)
    if any(isinstance(leaf, values.Union) for _, leaf in leaves) and dtype is None:
        dtype = _dtype_of_leaves([leaf for _, leaf in leaves])
    dtype = dtype or np.result_type(*([dtype_of(leaf) for _, leaf in leaves] or [FLOAT64]))
    constants = [(position, leaf) for position, leaf in leaves if kind_of(leaf) and values.is_constant(leaf)]
    if len(constants) > _MAX_STORED_CONSTANTS and state.active().frontend and all(n.constant for n in shape):
        result = views.copy(_table(constants, shape, dtype))
        done = {position for position, _ in constants}
        leaves = [(position, leaf) for position, leaf in leaves if position not in done]
    else:
        result = allocate(dtype, shape)
    for position, leaf in leaves:
        target = result
        for at in position:
            target = views.take(target, 0, state.index(at))
        maps.assign(target, leaf if isinstance(leaf, Tensor) else to_element(leaf, dtype))
    return result


def _table(constants: Sequence[tuple[tuple[int, ...], Any]], shape: Sequence[Expr], dtype: DType) -> Array:
    """An array that has the constants at their positions, and zeros elsewhere."""
    numbers = np.zeros([n.constant for n in shape], dtype)
    for position, constant in constants:
        numbers[position] = state.evaluate_now(_stored, constant, dtype)
    steps = [((0, state.index(stride // dtype.itemsize)),) for stride in numbers.strides]
    table: Array = state.active().frontend.table(numbers.ravel())
    return table.view(shape, steps)


def _dtype_of_leaves(leaves: Sequence[Any]) -> DType:
    options = [[dtype_of(each) for each in values.alternatives(leaf)] for leaf in leaves]
    certain = np.result_type(*(min(each) for each in options))
    if certain != np.result_type(*(dtype for each in options for dtype in each)):
        raise UnsupportedError(
            "The dtype of this array depends on the path taken, as an item may be an int or a float.",
            "Pass dtype=, or start the variable as a float.",
        )
    return certain


def _flatten(value: Any, position: tuple[int, ...], leaves: list[tuple[tuple[int, ...], Any]]) -> list[Expr]:
    parts = items(value)
    if parts is None:
        leaves.append((position, value.to_array() if hasattr(value, "to_array") else without_enums(value)))
        return list(leaves[-1][1].shape) if isinstance(leaves[-1][1], Tensor) else []
    shapes = [_flatten(part, (*position, k), leaves) for k, part in enumerate(parts)]
    for shape in shapes[1:]:
        same = maps.same_shape(shape, shapes[0])
        state.require(
            same, ValueError, "setting an array element with a sequence. The shape is inhomogeneous."
        )
    return [state.index(len(parts)), *(shapes[0] if shapes else [])]


def as_array(value: Any, dtype: DType | None = None) -> Array:
    return as_tensor(value, dtype).materialize()


def as_mask(where: Any) -> Tensor | None:
    """A `where` argument, or None if it selects everything."""
    mask = None if where is True else as_tensor(where)
    if mask is not None and mask.dtype.kind != "b":
        if not isinstance(where, Tensor):
            return maps.as_dtype(mask, np.dtype(bool))
        state.fail(TypeError, f"Cannot cast array data from {mask.dtype!r} to dtype('bool')")
    return mask


@primitive
def as_operand(value: Any) -> Any:
    """An array of at least one dimension, or a number, whose weakness is kept."""
    if kind_of(value) is not None:
        return value
    return unwrap(as_tensor(value))


def unwrap(tensor: Tensor) -> Any:
    """What NumPy functions return: a scalar in place of a 0-d array."""
    if tensor.ndim:
        return tensor
    tensor.use()
    return number(tensor.dtype, *tensor.element(()).fixed().parts)


def refuse_object(value: Any) -> None:
    """Refuses to take for a number an object that Python may well be able to convert."""
    is_text = isinstance(value, Computed) or (
        isinstance(value, values.Dynamic) and getattr(value, "kind", 0) is str
    )
    if is_text or (isinstance(value, Input) and type(value.example) not in (list, dict)):
        raise UnsupportedError(f"{values.subject(value)} cannot be used as a number.", "Convert it outside.")


def as_index(value: Any) -> Expr:
    """`operator.index(value)`"""
    if isinstance(value, values.Union):
        return as_scalar(control.each_type(lambda one: Scalar(PY_INT, as_index(one)), value)).real
    if values.is_constant(value):
        return as_scalar(state.evaluate_now(operator.index, value)).real
    refuse_object(value)
    if hasattr(type(value), "counted"):  # The caller may have a meaning for a sequence that it did not see.
        refuse(f"This use of {value.description}")
    scalar = as_scalar(unwrap(value)) if isinstance(value, Tensor) and not value.ndim else value
    if not isinstance(scalar, Scalar) or not (scalar.dtype.kind in "iu" or scalar.kind.python_type is bool):
        state.fail(TypeError, f"{values.describe(value)} cannot be interpreted as an integer")
    if scalar.dtype == np.uint64:
        require_fits(scalar.real, np.dtype(np.int64), IntegerLimitError)
    return state.let(_core.cast("index", scalar.real), "index")


@primitive
def integer(value: Any) -> Any:
    """`operator.index`, for inlined code."""
    return number(PY_INT, as_index(value))


@primitive
def constant_of(value: Any, what: str) -> Any:
    """A value that decides the type of a result. An integer argument is compiled in."""
    if values.is_constant(value):
        return value
    if (parts := items(value)) is not None:
        return tuple(constant_of(part, what) for part in parts)
    if (
        isinstance(value, Scalar)
        and value.dtype.kind in "biu"
        and (known := state.pin(value.real)) is not None
    ):
        return known
    raise UnsupportedError(
        f"The {what} must be known when the function is compiled, but is {values.describe(value)}.",
        "Use a constant or an integer argument.",
    )


@primitive
def is_set(flag: Any) -> bool:
    """A flag that decides the type of a result."""
    return bool(constant_of(flag, "flag"))


@primitive
def refuse(what: str) -> NoReturn:
    """For a use of a function that its lowering does not cover."""
    raise UnsupportedError(f"{what} is not compiled.", "Call it outside the compiled function.")


@primitive
def decided(test: Any) -> Any:
    """A bool that rarely differs between calls, as a constant if it can be made one."""
    return number(PY_BOOL, state.decide(as_scalar(test).real))


@primitive
def is_single(extent: Any) -> bool:
    """Whether an extent is 1, where that decides the type of a result."""
    found = state.decide((extent if isinstance(extent, Expr) else as_index(extent)).eq(1)).constant
    return bool(refuse("A result whose dimensions depend on run-time sizes") if found is None else found)
