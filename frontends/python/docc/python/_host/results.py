"""The type of a host call's result: how Python checks one, and how compiled code receives it."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from docc import _core
from docc._core import Buffer
from docc._errors import IntegerLimitError, UnsupportedError
from docc._staging.trace import phi, state, values
from docc._staging.trace.array import Array, Storage, declare_view, layout
from docc._staging.trace.packing import box, held_in
from docc._staging.trace.scalar import PY_INT, DType, Kind, Scalar, ir_type, is_supported, kind_of

NumPyArray = np.ndarray[Any, Any]
Reader = Callable[[], Any]

_NO_ARRAY = np.empty(0)
_MAX_ITEMS = 256


class Receiver:
    """The outputs of one host call, as its result's type declares them."""

    def __init__(self, aliases: set[Storage]) -> None:
        self.outputs: list[Buffer] = []
        self.blanks: list[Any] = []
        """For each output, an item that leaves it without meaning."""
        self.aliases = aliases
        """What a view among the results may be a view of. It grows by those views."""
        self.made: list[tuple[Array, NumPyArray]] = []
        """Each array among the results, with what it was in the trial."""

    def cell(self, type_name: str) -> Buffer:
        self.outputs.append(state.cell(type_name, "host"))
        self.blanks.append(0)
        return self.outputs[-1]

    def slot(self, type_name: str) -> Buffer:
        self.outputs.append(Buffer("host", type_name, slot=True))
        self.blanks.append(_NO_ARRAY)
        state.builder().alloc(self.outputs[-1], ())
        return self.outputs[-1]


class Type:
    def declare(self, receiver: Receiver) -> Reader:
        """Adds the outputs. What it returns gives the traced value, after the call."""
        raise NotImplementedError

    def take(self, value: Any, items: list[Any]) -> bool:
        """Adds an item for each output, if the value has this type."""
        raise NotImplementedError

    def converted(self, kind: str) -> "Type":
        """With real ("f") or complex ("c") numbers in place of all that are inexact."""
        return self


def _converted(dtype: DType, kind: str) -> DType:
    if dtype.kind not in "fc" or dtype.kind == kind:
        return dtype
    return np.result_type(dtype, np.complex64) if kind == "c" else np.finfo(dtype).dtype


@dataclasses.dataclass
class Fixed(Type):
    """None, a dtype, a class or a member of an enum."""

    value: Any

    def declare(self, receiver: Receiver) -> Reader:
        return lambda: self.value

    def take(self, value: Any, items: list[Any]) -> bool:
        return type(value) is type(self.value) and bool(value == self.value)


@dataclasses.dataclass
class Number(Type):
    kind: Kind

    def declare(self, receiver: Receiver) -> Reader:
        name, inexact = self.kind.ir_type, self.kind.dtype.kind in "fc"
        cells = [receiver.cell("f64" if inexact else name) for _ in range(1 + (self.kind.dtype.kind == "c"))]
        return lambda: Scalar(self.kind, *(_core.cast(name, cell.load()) for cell in cells)).fixed()

    def take(self, value: Any, items: list[Any]) -> bool:
        if kind_of(value) != self.kind:
            return False
        if self.kind == PY_INT and not -(2**63) <= value < 2**63:
            raise IntegerLimitError("the result does not fit the 64 bits of a compiled Python int")
        if self.kind.dtype.kind == "c":
            items += (float(value.real), float(value.imag))
        else:
            items.append(float(value) if self.kind.dtype.kind == "f" else int(value))
        return True

    def converted(self, kind: str) -> Type:
        return Number(self.kind._replace(dtype=_converted(self.kind.dtype, kind)))


def _overlaps_itself(array: NumPyArray) -> bool:
    if array.flags.forc:
        return False
    span = array.itemsize
    for stride, extent in sorted((abs(s), n) for s, n in zip(array.strides, array.shape, strict=True)):
        if extent > 1 and stride < span:
            return True
        span += stride * (extent - 1)
    return False


@dataclasses.dataclass
class Elements(Type):
    """An array. A new one is dense in `order`; any other has whatever strides it comes with."""

    dtype: DType
    order: tuple[int, ...]
    is_new: bool
    writable: bool
    overlaps_itself: bool
    example: NumPyArray | None = dataclasses.field(compare=False)
    """What it was in the trial, if there was one."""

    def declare(self, receiver: Receiver) -> Reader:
        slot = receiver.slot(ir_type(self.dtype))
        extents = [receiver.cell("index") for _ in self.order]
        strides = [receiver.cell("index") for _ in self.order if not self.is_new]

        def read() -> Array:
            array = layout(
                "host",
                self.dtype,
                [phi.extent(cell) for cell in extents],
                self.order,
                None if self.is_new else [state.let(cell.load(), "stride") for cell in strides],
                aliases=() if self.is_new else receiver.aliases,
                overlaps_itself=self.overlaps_itself,
            )
            declare_view(array, slot, 0)
            array.writable, array.may_be_input = self.writable, True
            if not self.is_new:
                receiver.aliases.add(array.storage)
            if self.example is not None:
                receiver.made.append((array, self.example))
            return array

        return read

    def take(self, value: Any, items: list[Any]) -> bool:
        if type(value) not in (np.ndarray, np.memmap):
            return False
        if value.dtype != self.dtype or value.ndim != len(self.order):
            return False
        flags = value.flags
        if self.is_new:
            ordered = value.transpose(self.order)
            if not (ordered.flags.c_contiguous and flags.writeable and flags.aligned):
                value = ordered.copy().transpose(np.argsort(self.order))
            items += (value, *value.shape)
            return True
        if flags.writeable != self.writable or not flags.aligned:
            return False
        unit = value.itemsize // (2 if self.dtype.kind == "c" else 1)
        items += (value, *value.shape, *(stride // unit for stride in value.strides))
        return self.overlaps_itself or not _overlaps_itself(value)

    def converted(self, kind: str) -> Type:
        return dataclasses.replace(self, dtype=_converted(self.dtype, kind))


@dataclasses.dataclass
class Parts(Type):
    """A tuple, a named tuple or a list."""

    kind: type
    parts: list[Type]

    def declare(self, receiver: Receiver) -> Reader:
        readers = [part.declare(receiver) for part in self.parts]

        def read() -> Any:
            found = [reader() for reader in readers]
            return values.Container(found) if self.kind is list else tuple.__new__(self.kind, found)

        return read

    def take(self, value: Any, items: list[Any]) -> bool:
        if type(value) is not self.kind or len(value) != len(self.parts):  # type: ignore[arg-type]
            return False
        return all(part.take(item, items) for part, item in zip(self.parts, value, strict=True))  # type: ignore[call-overload]

    def converted(self, kind: str) -> Type:
        return Parts(self.kind, [part.converted(kind) for part in self.parts])


@dataclasses.dataclass(eq=False)
class Opaque(Type):
    """Any other object. Compiled code can only hand it to further host calls, or return it."""

    example: Any

    def declare(self, receiver: Receiver) -> Reader:
        slot = receiver.slot("u8")
        return lambda: held_in(slot, self.example)

    def take(self, value: Any, items: list[Any]) -> bool:
        items.append(box(value))
        return type(value) is type(self.example)


class Choice(Type):
    """One of several types, as the values of the arguments decide."""

    def __init__(self, options: Sequence[Type]) -> None:
        self.options = options
        self._blanks: list[list[Any]] = []

    def declare(self, receiver: Receiver) -> Reader:
        tag, readers, self._blanks = receiver.cell("index"), [], []
        for option in self.options:
            start = len(receiver.blanks)
            readers.append(option.declare(receiver))
            self._blanks.append(receiver.blanks[start:])

        def read() -> Any:
            # Reading an output that has no meaning does no harm, as no element is touched.
            return values.Union(state.let(tag.load(), "host_type"), [reader() for reader in readers])

        return read

    def take(self, value: Any, items: list[Any]) -> bool:
        for k, option in enumerate(self.options):
            own: list[Any] = []
            if option.take(value, own):
                items += itertools.chain([k], *self._blanks[:k], own, *self._blanks[k + 1 :])
                return True
        return False


def one_of(options: Sequence[Type]) -> Type:
    distinct = [each for k, each in enumerate(options) if each not in options[:k]]
    return distinct[0] if len(distinct) == 1 else Choice(distinct)


def real_or_complex(found: Type) -> Type:
    """Each part is a choice of its own: SciPy's eigenvalues are always complex, but not its eigenvectors."""
    if isinstance(found, Parts):
        return Parts(found.kind, [real_or_complex(part) for part in found.parts])
    return one_of([found.converted("f"), found.converted("c")])


def describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"a {'' if value.flags.writeable else 'read-only '}{value.ndim}-d {value.dtype} array"
    if isinstance(value, tuple | list) and len(value) <= 8:
        return f"a {type(value).__name__} of ({', '.join(map(describe, value))})"
    if isinstance(value, tuple | list):
        return f"a {type(value).__name__} of {len(value)} items"
    return repr(value) if value is None or isinstance(value, np.dtype) else f"a {type(value).__name__}"


def _array_type(value: NumPyArray, given: Sequence[NumPyArray], is_new: bool, overlapping: bool) -> Type:
    if type(value) is not np.ndarray or not is_supported(value.dtype):
        what = f"a {type(value).__name__}" if type(value) is not np.ndarray else f"of the dtype {value.dtype}"
        raise UnsupportedError(
            f"The resulting array is {what}, which is not supported.",
            "Use plain arrays of bool, an integer type, float16 to float64, complex64 or complex128.",
        )
    axes = range(value.ndim)
    order = tuple(axes if value.flags.c_contiguous else sorted(axes, key=lambda k: -abs(value.strides[k])))
    shares = any(np.may_share_memory(value, other) for other in given)
    is_new = is_new and not shares and value.flags.writeable and value.transpose(order).flags.c_contiguous
    overlaps = not is_new and (overlapping or _overlaps_itself(value) or 0 in value.strides)
    found = Elements(np.dtype(value.dtype.str), order, is_new, value.flags.writeable, overlaps, value)
    if is_new or all(other.flags.writeable for other in given):
        return found
    # What is a view of a read-only argument in one call may be a copy of it in another.
    return Choice([found, dataclasses.replace(found, writable=not found.writable)])


def type_of(value: Any, given: Sequence[NumPyArray], *, is_new: bool, overlapping: bool) -> Type:
    """The type of a trial's result. `given` has the arrays that the trial was given."""
    if value is None or isinstance(value, np.dtype | type):
        return Fixed(value)
    if (kind := kind_of(value)) is not None:
        return Number(kind)
    if isinstance(value, np.ndarray):
        return _array_type(value, given, is_new, overlapping)
    is_record = isinstance(value, tuple) and hasattr(value, "_make") and not getattr(value, "__dict__", None)
    is_arrays = type(value) is list and bool(value) and all(type(x) is np.ndarray for x in value)
    if (type(value) is tuple or is_record or is_arrays) and len(value) <= _MAX_ITEMS:
        arrays = [x for x in value if isinstance(x, np.ndarray)]
        is_new &= not any(np.may_share_memory(a, b) for a, b in itertools.combinations(arrays, 2))
        return Parts(type(value), [type_of(x, given, is_new=is_new, overlapping=overlapping) for x in value])
    return Opaque(value)
