"""The table of lowered operations, and what a lowering works with."""

import enum
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

import torch
from docc._core import Expr
from docc._staging.trace import state
from docc._staging.trace.array import Array, Lazy, Position, Shape, allocate
from docc._staging.trace.scalar import BFLOAT16, FLOAT32, FLOAT64, INT64, DType, Scalar, convert

aten, prims = torch.ops.aten, torch.ops.prims

DTYPES: dict[torch.dtype, DType] = {
    torch.bfloat16: BFLOAT16,
    **{
        getattr(torch, name): np.dtype(name)
        for name in ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"]
    },
}
HALVES = (torch.float16, torch.bfloat16)

_F = TypeVar("_F", bound=Callable[..., Any])


class Kind(enum.Enum):
    """How a lowering is called, which also says what it can be fused with."""

    VIEW = enum.auto()
    """Never called."""
    POINTWISE = enum.auto()
    """`(*elements) -> Expr`, in the dtype of the computation."""
    LIGHT = enum.auto()
    """`(result, ...) -> Tensor`"""
    HEAVY = enum.auto()
    """`(result, emit, ...)`, which emits the elements of its first result, and stores any other."""


class Rule(NamedTuple):
    kind: Kind
    lower: Callable[..., Any]
    accepts: Callable[..., bool] | None = None
    """Gets the operation's arguments, with fake tensors."""


RULES: dict[Any, Rule] = {}


def overloads(target: Any) -> list[Any]:
    """The overloads of an ATen operation that take tensors and change none."""
    if not isinstance(target, torch._ops.OpOverloadPacket):
        return [target]
    found = [getattr(target, name) for name in target.overloads()]
    return [x for x in found if not x._schema.is_mutable and str(x._schema).endswith("-> Tensor")]


def lowers(
    *targets: Any, kind: Kind = Kind.LIGHT, accepts: Callable[..., bool] | None = None
) -> Callable[[_F], _F]:
    """Registers a lowering. It gets the operation's arguments, with symbolic sizes as expressions."""

    def register(function: _F) -> _F:
        RULES.update(
            {each: Rule(kind, function, accepts) for target in targets for each in overloads(target)}
        )
        return function

    return register


class Result:
    """The tensor that an operation must give."""

    def __init__(self, dtype: DType, shape: Shape, order: Sequence[int], destination: Array | None) -> None:
        self.dtype, self.shape, self.order = dtype, shape, order
        self._array = destination

    def array(self) -> Array:
        """Memory for it. Where the kernel must store it anyway, that is the place."""
        if self._array is None:
            self._array = allocate(self.dtype, self.shape, self.order)
        return self._array

    def lazy(self, compute: Callable[[Position], Scalar]) -> Lazy:
        return Lazy(self.dtype, self.shape, lambda at: convert(compute(at), self.dtype), (), self.order)


def number(value: Any, dtype: DType) -> Scalar:
    """A Python number, a symbolic one or an element, cast to `dtype`. ATen makes halves from float32."""
    if isinstance(value, Expr):
        value = Scalar({"bool": np.dtype(bool), "f64": FLOAT64}.get(value.type, INT64), value)
    if dtype in map(DTYPES.get, HALVES) and not (isinstance(value, Scalar) and value.dtype == dtype):
        value = convert(value, FLOAT32)
    return convert(value, dtype)


def wrapped(axis: int, ndim: int) -> int:
    """An axis counted from the start. A tensor of no dimensions admits 0 and -1."""
    return axis % max(ndim, 1)


def from_start(at: Expr | int, extent: Expr) -> Expr:
    at = state.index(at)
    return state.builder().simplify(state.select(at < 0, at + extent, at))


def is_real(*tensors: torch.Tensor) -> bool:
    """Whether they hold floats, and are not known to be empty."""
    return all(
        x.dtype.is_floating_point and not any(isinstance(n, int) and n == 0 for n in x.shape) for x in tensors
    )


def is_static(*values: Any) -> bool:
    return all(
        is_static(*x) if isinstance(x, list | tuple) else not isinstance(x, torch.SymInt) for x in values
    )


def is_unpinned(*_: Any, **options: Any) -> bool:
    return not options.get("pin_memory")
