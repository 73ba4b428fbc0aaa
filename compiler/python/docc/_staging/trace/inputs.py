"""All that a function reads from outside: arguments, globals, closures, and what hangs off them.

Each read is recorded as a step that the dispatcher repeats at every call. A number or an array that it finds
goes to the compiled code; anything else must be what it was, or at least of the same type.
"""

import enum
import math
import types
from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from docc import _core
from docc._core import Expr
from docc._errors import IntegerLimitError, NeedsPythonError, UnsupportedError
from docc._sources import MISSING, Source, Step, take
from docc._staging.trace import classes, state, values
from docc._staging.trace.array import ONE, Array, Storage, layout
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import Scalar, is_supported, kind_of

MAX_ITEMS = 256
# Lists of lists may have this many items in all. A function may still read a few of a larger one.
_MAX_NESTED_ITEMS, _FEW_ITEMS = 20_000, 4096
_TRUSTED = classes.LIBRARIES | {"builtins", "operator", "_operator", "itertools", "functools", "_functools"}
_SHORT_AXIS = 4
_MANY_POINTS = 32
_USUAL = 2**31 - 1
_ANY_EXTENT = 2**48


def is_trusted(value: Any) -> bool:
    """Whether this belongs to NumPy, SciPy or one of the modules of Python's that are compiled."""
    name = value.__name__ if isinstance(value, types.ModuleType) else getattr(value, "__module__", None)
    return (
        isinstance(name, str) and name.partition(".")[0] in _TRUSTED and not classes.is_users_callable(value)
    )


def _is_proxy(value: Any) -> bool:
    """Whether it passes for an object of another class, as the wrappers of `wrapt` and `weakref.proxy` do."""
    return value.__class__ is not type(value) and not isinstance(value, types.GenericAlias)


def _is_constant(value: Any) -> bool:
    """Whether the compiled code depends on the very value, rather than on its type and attributes."""
    if _is_proxy(value):
        return False
    if any(value is each for each in (None, Ellipsis, NotImplemented, MISSING, values.UNBOUND)):
        return True
    if isinstance(
        value, str | type | types.ModuleType | np.dtype | np.ufunc | enum.Enum | np.finfo | np.iinfo
    ):
        return True
    if isinstance(value, types.BuiltinFunctionType):
        return isinstance(value.__self__, types.ModuleType | None)
    return is_trusted(value) and hasattr(value, "__name__") and not isinstance(value, types.MethodType)


def _refuse_array(array: np.ndarray[Any, Any], name: str) -> UnsupportedError:
    if type(array) not in (np.ndarray, np.memmap):
        what, remedy = (
            f"is a {type(array).__name__}, not a plain array",
            f"Pass np.asarray({name}) if its data is all you need.",
        )
    elif not array.dtype.isnative:
        what, remedy = "is byte-swapped", f"Pass {name}.astype({name}.dtype.newbyteorder('='))."
    elif not is_supported(array.dtype):
        what, remedy = (
            f"has the dtype {array.dtype}",
            "Use bool, an integer type, float16 to float64, or complex.",
        )
    else:
        what, remedy = "is not aligned in memory", f"Pass {name}.copy()."
    return UnsupportedError(f"The array '{name}' {what}.", remedy)


def _is_short_axis(example: np.ndarray[Any, Any], axes: Sequence[int]) -> bool:
    """Whether the axes are the few coordinates or colours of many points, or the side of a small filter.

    Such a length hardly ever changes, and a loop over it should be unrolled.
    """
    lengths = [example.shape[axis] for axis in axes]
    return all(2 <= n <= _SHORT_AXIS for n in lengths) and example.size >= _MANY_POINTS * math.prod(lengths)


class Declared(NamedTuple):
    """A number or an array that goes to the compiled code."""

    name: str
    example: Any
    word: int
    is_global: bool
    axes: Sequence[int] = ()
    """Those whose extent is not 1, from the longest stride to the shortest."""
    storage: Storage | None = None


class Copies(Protocol):
    """Knows which of the things that a function reads from outside are copied to the heap."""

    def variable(self, parent: Any, step: Step, key: Any) -> Any:
        """The present value of a global or a closure's variable that the function assigns.

        It comes in a tuple. For any other step the answer is None.
        """

    def in_place_of(self, found: Any) -> Any:
        """The value, with each Input that is copied replaced by its copy."""


class Inputs:
    """`integers` has the integer globals of earlier variants. One that changes is no longer compiled in."""

    def __init__(
        self, integers: dict[Any, Any], *, symbolic_shapes: bool, adapter: Callable[[Any], Any] | None = None
    ) -> None:
        self._adapter = adapter
        self.copies: Copies | None = None
        self.copied_strings: Container[Any] = ()
        """Other strings are compiled in."""
        self.signature = _core.Signature()
        self.sources: list[Source] = []
        self.declared: dict[int, Declared] = {}
        """By their position among the inputs."""
        self.mentioned: set[str] = set()
        """The names of globals and attributes in the user's functions that have been traced."""
        self._integers = integers
        self._symbolic_shapes = symbolic_shapes
        self._examples: list[Any] = []
        self._paths: list[Any] = []
        self._found: dict[Any, Any] = {}
        self._objects: list[Input] = []
        self._storages: dict[int, Storage] = {}
        self._listed: set[int] = set()
        """The positions of the lists and tuples whose items have all been read."""
        self._nested_items = 0
        """How many items the lists among those items have."""

    def arguments(self, names: list[str], examples: tuple[Any, ...]) -> tuple[list[Any], int]:
        """The traced arguments, and the length of the part of the key that describes them."""
        descriptions = [self.signature.add(each) for each in examples]
        self._examples, self._paths = list(examples), [None] * len(examples)
        key_size = len(self.signature.key)
        # All arrays are declared before any global is, as each lists the earlier ones that it overlaps.
        found = [
            self._wrap(k, name, each) if each else None
            for k, (name, each) in enumerate(zip(names, descriptions, strict=True))
        ]
        for position, (name, example) in enumerate(zip(names, examples, strict=True)):
            if descriptions[position] is None and self._is_constant(example):
                found[position] = self.pin(Input(example, position, name))
            elif descriptions[position] is None:
                found[position] = self._wrap(position, name, None)
        return found, key_size

    def _is_constant(self, value: Any) -> bool:
        return _is_constant(value) and not (type(value) is str and value in self.copied_strings)

    def input_for(self, constant: Any) -> Input | None:
        """The first that has been this very object."""
        found = (Input(each, k, "string") for k, each in enumerate(self._examples) if each is constant)
        return next(found, None)

    def objects(self) -> list[Input]:
        """All that has been found that is no constant, number or array."""
        return [*self._objects]

    def example(self, position: int) -> Any:
        return self._examples[position]

    def examples(self) -> list[Any]:
        return list(self._examples)

    def pin(self, found: Input) -> Any:
        """The very object, to which the variant is then kept."""
        return self.follow(found, Step.SELF, None, found.name, exact=True)

    def position_of(self, constant: Any) -> int:
        """A position among the inputs that has this very object."""
        first = len(self._examples) - len(self.sources)
        for position, source in enumerate(self.sources, first):
            if source.exact and source.expected is constant:
                return position
        self.follow(constant, Step.SELF, None, "constant", exact=True)
        return len(self._examples) - 1

    def are_one_nan(self, first: int, second: int) -> bool:
        """Whether the inputs at these positions are one object, and that a NaN."""
        parent = Input(self._examples[first], first, "number")
        return bool(self.follow(parent, Step.SAME_NAN, second, parent.name, exact=True))

    def _record(self, source: Source, value: Any, path: Any) -> Any:
        self.sources.append(source)
        self._examples.append(value)
        self._paths.append(path)
        return value

    def follow(self, parent: Any, step: Step, key: Any, name: str, *, exact: bool = False) -> Any:
        """What is one step from an Input, or from an object that is the same in every call."""
        if self.copies is None:
            return self._follow(parent, step, key, name, exact=exact)
        if (assigned := self.copies.variable(parent, step, key)) is not None:
            return assigned[0]
        return self.copies.in_place_of(self._follow(parent, step, key, name, exact=exact))

    def _follow(self, parent: Any, step: Step, key: Any, name: str, *, exact: bool = False) -> Any:
        position, root = (parent.position, None) if isinstance(parent, Input) else (-1, parent)
        memo = (position, id(root), step, key)
        if memo in self._found:
            return self._found[memo]
        value = take(parent.example if position >= 0 else root, step, key, self._examples)
        # What is reached from an argument has no path: it is expected to differ between calls.
        path = memo if position < 0 else self._paths[position] and (self._paths[position], step, key)
        if path and isinstance(value, int | np.integer) and kind_of(value):
            if self._integers.setdefault(path, value) != value:
                self._integers[path] = None
            exact |= self._integers[path] is not None or not -(2**63) <= value < 2**63
        exact |= self._is_constant(value)
        value = value if exact or self._adapter is None else self._adapter(value)
        source = Source(step, position, root, key, exact, value if exact else None, len(self.signature.key))
        found = self._record(source, value, path)
        if not exact:
            found = self._wrap(len(self._examples) - 1, name, self.signature.add(value))
        self._found[memo] = found
        return found

    def items(self, sequence: Input) -> list[Any]:
        length = self.follow(sequence, Step.CALL, len, "length", exact=True)
        if length > MAX_ITEMS:
            raise UnsupportedError(
                f"{values.subject(sequence)} has more than {MAX_ITEMS} items.",
                "Pass a NumPy array instead.",
            )
        if sequence.position not in self._listed:
            self._listed.add(sequence.position)
            self._nested_items += sum(len(each) for each in sequence.example if type(each) is list)
        if self._nested_items > _MAX_NESTED_ITEMS and len(self.sources) > _FEW_ITEMS:
            raise UnsupportedError(
                f"The lists of lists that come from outside have over {_MAX_NESTED_ITEMS} items.",
                "Pass NumPy arrays instead.",
            )
        return [self.follow(sequence, Step.ITEM, k, f"{sequence.name}[{k}]") for k in range(length)]

    def mapping(self, found: Input) -> dict[Any, Any]:
        """A dict, whose keys and their order are compiled in."""
        keys = self.follow(found, Step.CALL, tuple, "keys", exact=True)
        if len(keys) > MAX_ITEMS:
            raise UnsupportedError(
                f"{values.subject(found)} has more than {MAX_ITEMS} items.", "Pass arrays instead."
            )
        return {key: self.follow(found, Step.ITEM, key, f"{found.name}[{key!r}]") for key in keys}

    def _wrap(self, position: int, name: str, description: dict[str, Any] | None) -> Any:
        example = self._examples[position]
        if description is not None:
            declared = Declared(name, example, description["position"], bool(self._paths[position]))
            if not isinstance(example, np.ndarray):
                self.declared[position] = declared
                return self._number(example, name, declared.word, position)
            array = self._array(example, name, description)
            self.declared[position] = declared._replace(axes=description["axes"], storage=array.storage)
            array.input_index = position
            return array
        if type(example) is int:
            raise IntegerLimitError("a compiled function takes Python ints of at most 64 bits")
        if _is_proxy(example):
            raise NeedsPythonError(
                f"'{name}' is a {type(example).__name__} that stands in for another object.",
                "Use the object itself.",
            )
        if isinstance(example, np.ndarray):
            raise _refuse_array(example, name)
        self._objects.append(found := Input(example, position, name))
        if isinstance(example, slice):
            return slice(
                *(self.follow(found, Step.ATTRIBUTE, part, name) for part in ("start", "stop", "step"))
            )
        is_tuple = type(example) is tuple or classes.is_record(type(example))
        if not is_tuple or len(example) > MAX_ITEMS:
            return found
        # The tuple outlasts this trace, so it has the Inputs themselves.
        copies, self.copies = self.copies, None
        try:
            return tuple.__new__(type(example), self.items(found))
        finally:
            self.copies = copies

    def _integer(self, word: int, name: str, example: int, lowest: int, widest: int | None) -> Expr:
        """Small values get a variant of their own, in which index arithmetic cannot overflow."""
        limit = _USUAL if abs(example) <= _USUAL and state.active().speculating else widest
        bounds = None if limit is None else (max(lowest, -limit), limit)
        return state.builder().scalar_param(word, name, "index", bounds, example)

    def _number(self, example: Any, name: str, word: int, position: int) -> Scalar:
        kind, out = kind_of(example), state.builder()
        assert kind is not None
        if kind.dtype.kind in "fc":
            parts = [
                out.scalar_param(word + k, name, "f64", None, None)
                for k in range(1 + (kind.dtype.kind == "c"))
            ]
        elif kind.dtype.kind == "b" or kind.dtype == np.uint64:
            parts = [out.scalar_param(word, name, kind.ir_type, None, int(example))]
        else:
            parts = [self._integer(word, name, int(example), -_USUAL, None)]
        origin = position if kind.dtype.kind in "fc" else None
        return Scalar(kind, *(_core.cast(kind.ir_type, part) for part in parts), origin=origin)

    def _array(self, example: np.ndarray[Any, Any], name: str, description: dict[str, Any]) -> Array:
        word, axes = description["position"], description["axes"]
        width = 2 if example.dtype.kind == "c" else 1
        shape, strides = [ONE] * example.ndim, [state.index(width)] * example.ndim
        for k, axis in enumerate(axes):
            shape[axis] = self._integer(word + 1 + 2 * k, f"{name}_n", example.shape[axis], 0, _ANY_EXTENT)
            if not description["dense"] and not (axis == axes[-1] and description["unit_inner_stride"]):
                stride = example.strides[axis] * width // example.itemsize
                strides[axis] = self._integer(
                    word + 2 + 2 * k, f"{name}_stride", stride, -_ANY_EXTENT, _ANY_EXTENT
                )
            if state.builder().guesses_sizes and _is_short_axis(example, axes[k:]):
                shape[axis] = state.index(state.pin(shape[axis]))
            if not self._symbolic_shapes:
                shape[axis], strides[axis] = (
                    state.index(state.pin(x)) if x.constant is None else x
                    for x in (shape[axis], strides[axis])
                )
        array = layout(
            name,
            np.dtype(example.dtype.str),
            shape,
            axes,
            None if description["dense"] else strides,
            aliases={alias for other in description["overlaps"] for alias in self._overlapping(other)},
            overlaps_itself=description["overlaps_itself"],
        )
        array.writable = example.flags.writeable
        storage = self._storages[word] = array.storage
        storage.stamp, storage.is_named = -1, True
        state.builder().array_param(word, storage.buffer, storage.shape, storage.given_strides)
        return array

    def _overlapping(self, word: int) -> list[Storage]:
        """An input array, and the views of it that exist so far."""
        storage = self._storages[word]
        return [storage, *(other for other in storage.aliases if other.stamp >= 0)]
