"""Numbers that are known only at run time."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from docc import _core
from docc._core import Expr
from docc._errors import IntegerLimitError, UnsupportedError
from docc._staging.trace import state

DType: TypeAlias = np.dtype[Any]

BOOL = np.dtype(np.bool_)
INT64 = np.dtype(np.int64)
FLOAT32 = np.dtype(np.float32)
FLOAT64 = np.dtype(np.float64)
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])
"""NumPy has no such type. Like float16, it is only stored and converted."""
COMPLEX128 = np.dtype(np.complex128)

_PYTHON_DTYPES: dict[type, DType] = {bool: BOOL, int: INT64, float: FLOAT64, complex: COMPLEX128}
_PYTHON_TYPES = {"b": bool, "i": int, "f": float, "c": complex}
_SMALL = 2**48


class Kind(NamedTuple):
    """The type of a number. A weak one is Python's own, which gives way to NumPy's in promotion."""

    dtype: DType
    weak: bool = False

    @property
    def ir_type(self) -> str:
        """That of each component."""
        return "index" if self.weak and self.dtype.kind == "i" else ir_type(self.dtype)

    @property
    def python_type(self) -> type:
        return _PYTHON_TYPES[self.dtype.kind] if self.weak else self.dtype.type


PY_BOOL = Kind(BOOL, weak=True)
PY_INT = Kind(INT64, weak=True)
PY_FLOAT = Kind(FLOAT64, weak=True)
PY_COMPLEX = Kind(COMPLEX128, weak=True)


def is_supported(dtype: DType) -> bool:
    return dtype.kind in "biufc" and dtype.isnative and dtype.char not in "gG"


def ir_type(dtype: DType) -> str:
    if dtype is BFLOAT16:
        return "bf16"
    if not is_supported(dtype):
        raise UnsupportedError(
            f"The dtype {dtype} is not supported.",
            "Use bool, an integer type, float16 to float64, complex64 or complex128.",
        )
    if dtype.kind == "b":
        return "bool"
    return f"f{4 * dtype.itemsize}" if dtype.kind == "c" else f"{dtype.kind}{8 * dtype.itemsize}"


def real_dtype(dtype: DType) -> DType:
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


class Scalar:
    """A number as IR expressions, two for a complex one.

    `real` and `imag` have the kind's IR type. `carrier` is how the value is held: where a variable is
    either the constant `known` or a number of another kind, both share that kind's storage.
    """

    __slots__ = ("carrier", "counts", "divisions", "kind", "known", "operands", "origin")

    def __init__(
        self,
        kind: Kind | DType,
        *carrier: Expr,
        known: Any = None,
        counts: bool = False,
        origin: object = None,
    ) -> None:
        self.kind = kind if isinstance(kind, Kind) else Kind(kind)
        self.carrier = carrier
        self.known = known
        self.counts = counts
        """A Python int that started small and moves in small steps, so no run is long enough to overflow."""
        self.origin = origin
        """Which Python object it is: an input's position, the token from `newly_made`, or None if unknown."""
        self.operands: tuple[str, Scalar, Scalar] | None = None
        """For a sum, difference or product of Python ints, the ufunc's name and the two ints."""
        self.divisions = 0
        """For a Python int, how many `//`, `%` and `>>` have led to it, one after another."""

    @property
    def dtype(self) -> DType:
        return self.kind.dtype

    @property
    def real(self) -> Expr:
        return _core.cast(self.kind.ir_type, self.carrier[0])

    @property
    def imag(self) -> Expr:
        name = self.kind.ir_type
        return _core.cast(name, self.carrier[1]) if self.dtype.kind == "c" else _core.const(name, 0)

    @property
    def parts(self) -> tuple[Expr, ...]:
        return (self.real, self.imag) if self.dtype.kind == "c" else (self.real,)

    @property
    def is_counter(self) -> bool:
        if self.kind != PY_INT:
            return False
        low, high = (self.known, self.known) if self.known is not None else self.real.bounds
        return self.counts or -_SMALL <= low <= high <= _SMALL

    def fixed(self, name: str = "t") -> "Scalar":
        """The value as it is here, evaluated once."""
        carrier = [state.let(part, name) for part in self.carrier]
        made = Scalar(self.kind, *carrier, known=self.known, counts=self.counts, origin=self.origin)
        made.operands, made.divisions = self.operands, self.divisions
        return made


def newly_made(value: Any) -> Any:
    """The result of an operation for which Python makes a new object, if that is a number."""
    if not isinstance(value, Scalar) or value.dtype.kind not in "fc":
        return value
    return Scalar(value.kind, *value.carrier, known=value.known, origin=object())


def kind_of(value: object) -> Kind | None:
    """The kind of a number, constant or not, and None for anything else."""
    if isinstance(value, Scalar):
        return value.kind
    if isinstance(value, np.generic):
        return Kind(value.dtype) if is_supported(value.dtype) else None
    dtype = _PYTHON_DTYPES.get(type(value))
    return None if dtype is None else Kind(dtype, weak=True)


def as_scalar(value: Any) -> Scalar:
    """A number, constant or not, as expressions."""
    if isinstance(value, Scalar):
        return value
    kind = kind_of(value)
    assert kind is not None, value
    if kind == PY_INT and not -(2**63) <= value < 2**63:
        state.fail(IntegerLimitError, f"{value} does not fit the 64 bits of a compiled Python int")
    number = value.item() if isinstance(value, np.generic) else value
    parts = (number.real, number.imag) if kind.dtype.kind == "c" else (number,)
    return Scalar(kind, *(_core.const(kind.ir_type, part) for part in parts))


def number(kind: Kind | DType, *parts: Expr) -> Any:
    """A Scalar, or the plain number if the expressions are constants."""
    scalar = Scalar(kind, *parts)
    values = [part.constant for part in scalar.parts]
    if None in values:
        return scalar
    return scalar.kind.python_type(complex(*values) if len(values) == 2 else values[0])


def python_int(value: Expr) -> Any:
    return number(PY_INT, value)


def convert(value: Any, dtype: DType) -> Scalar:
    """The unchecked cast that `astype` does."""
    scalar, name = as_scalar(value), ir_type(dtype)
    if scalar.kind == Kind(dtype) and scalar.known is None:
        return scalar
    parts = [_core.cast(name, part) for part in scalar.carrier]
    if dtype.kind == "c":
        return Scalar(dtype, parts[0], parts[1] if len(parts) == 2 else _core.const(name, 0))
    return Scalar(dtype, parts[0] | parts[-1] if dtype.kind == "b" else parts[0])
