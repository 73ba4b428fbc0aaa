"""Hands values to Python: as the function's result, or as the arguments of a host call."""

import copy
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from docc import _core
from docc._core import Buffer, Expr
from docc._errors import NOT_PYTHONS, UnsupportedError
from docc._staging.trace import state, values
from docc._staging.trace.array import Array, Storage, Tensor, declare_view, layout
from docc._staging.trace.scalar import Scalar

Recipe = tuple[Any, ...]
"""How the dispatcher builds a Python object from words. compiler/bindings/recipe.h lists the forms."""


class Input(values.Dynamic):
    """An object that the call was given or has read, and that is neither a number nor an array."""

    def __init__(self, example: Any, position: int, name: str) -> None:
        self.example = example
        """The object in the call that is being compiled. Only its type is the same in other calls."""
        self.position = position
        self.name = name
        self.description = f"the {type(example).__name__} '{name}'"

    @property
    def origin(self) -> "Input | None":
        """As a Container's: what the next trace must know to have this on the heap."""
        return self if type(self) is Input else None


class _Box(np.ndarray[Any, Any]):
    """Slots keep arrays alive, so any other object travels as the attribute of one."""

    content: Any


_content = operator.attrgetter("content")


def box(content: Any) -> _Box:
    made = _Box((), np.uint8)
    made.content = content
    return made


class Held(Input):
    """An object that a host call has returned. `array` stands for its box, and `example` is from a trial."""

    def __init__(self, example: Any, array: Array) -> None:
        self.example = example
        self.array = array
        array.may_be_input = True  # So that packing gives the box itself.
        self.name = type(example).__name__
        self.description = f"a run-time {self.name}"

    @property
    def position(self) -> int:  # type: ignore[override]
        raise UnsupportedError(
            f"This use of {self.description} is not compiled.",
            "Use its attributes, methods and subscripts, or hand it to a NumPy or SciPy function.",
        )

    def predates(self, stamp: int) -> bool:
        return values.predates(self.array, stamp)

    def taken_apart(self) -> values.Structure:
        def rebuild(array: Array) -> Held:
            twin = copy.copy(self)
            twin.array = array
            return twin

        key: Any = (Held, type(self.example))
        return values.Structure(key, [self.array], rebuild)


class Computed(values.Dynamic):
    """The result of a function that Python calls when the value is handed to it."""

    def __init__(self, function: Any, parts: Sequence[Any]) -> None:
        self.function = function
        self.parts = parts

    def predates(self, stamp: int) -> bool:
        return values.predates(tuple(self.parts), stamp)


class OnHeap(values.Dynamic):
    """A list, a dict or an object in compiled code's own memory, and the number of its family."""

    def __init__(self, address: Expr, family: int) -> None:
        self.address, self.family = address, family


def _has_array(value: Any) -> bool:
    if isinstance(value, values.Union):
        return any(map(_has_array, value.alternatives))
    found = value if isinstance(value, Computed) else values.structure(value)
    return isinstance(value, Tensor) if found is None else any(map(_has_array, found.parts))


def slot_for_box() -> Buffer:
    slot = Buffer("object", "u8", slot=True)
    state.builder().alloc(slot, ())
    return slot


def held_in(slot: Buffer, example: Any) -> Held:
    array = layout("object", np.dtype(np.uint8), (), ())
    declare_view(array, slot, 0)
    return Held(example, array)


def _computed_now(value: Computed) -> Held:
    """A GPU call's results may stay on the device, where a Python function could not read them."""
    host_call(lambda made: [box(made)], value, [slot := slot_for_box()])
    return held_in(slot, None)


class Packer:
    def __init__(
        self, declare: Callable[[Buffer], None], *, names_inputs: bool = True, names_numbers: bool = False
    ) -> None:
        """Without `names_inputs`, an array that the call was given goes through a slot like any other.

        With `names_numbers`, a number that the call was given stays that very object, as a NaN must.
        """
        self._names_numbers = names_numbers
        self._packed: dict[int, tuple[Any, Recipe]] = {}
        """By their ids, the values that have been packed on this path. One recipe gives one object."""
        self._first_views: dict[Storage, Array] = {}
        self._names_inputs = names_inputs
        self.buffers: list[Buffer] = []
        self.words = 0
        self._declare = declare

    def _add(self, buffer: Buffer, words: int) -> Buffer:
        self._declare(buffer)
        self.buffers.append(buffer)
        self.words += words
        return buffer

    def _put(self, parts: Sequence[Expr]) -> None:
        for part in parts:
            state.builder().store(self._add(Buffer("result", part.type), 1), (), part)

    def pack(self, value: Any) -> Recipe:
        if not isinstance(value, Tensor | values.Dynamic):
            return self._pack_anew(value)
        if id(value) not in self._packed:
            self._packed[id(value)] = (value, self._pack_anew(value))
        return self._packed[id(value)][1]

    def _pack_anew(self, value: Any) -> Recipe:
        word = self.words
        if isinstance(value, Scalar) and self._names_numbers and isinstance(value.origin, int):
            return ("input", value.origin)
        if isinstance(value, Scalar):
            self._put(value.parts)
            return (
                "number",
                word,
                value.dtype.kind.replace("u", "i"),
                None if value.kind.weak else value.dtype,
            )
        if isinstance(value, Tensor):
            return self._pack_array(value.materialize())
        if isinstance(value, values.Union):
            self._put([value.tag])
            return (
                "choice",
                word,
                tuple(self._pack_if(value.tag.eq(k), x) for k, x in enumerate(value.alternatives)),
            )
        if isinstance(value, OnHeap):
            self._put([value.address])
            return ("reference", word, value.family)
        if isinstance(value, Held):
            state.active().computed.append(_content)
            return ("call", _content, (self._pack_array(value.array),))
        if isinstance(value, Input):
            return ("input", value.position)
        if isinstance(value, values.Dynamic) and hasattr(value, "packed"):
            return self.pack(value.packed())
        if isinstance(value, Computed):
            if self._names_inputs and state.active().on_gpu and _has_array(value):
                return self.pack(_computed_now(value))
            state.active().computed.append(value.function)
            return ("call", value.function, tuple(map(self.pack, value.parts)))
        if values.is_constant(value):
            return ("object", value)
        if (found := values.structure(value)) is not None:
            return ("call", None if type(value) is tuple else found.build, tuple(map(self.pack, found.parts)))
        raise UnsupportedError(
            f"{values.subject(value)} cannot be handed back to Python.",
            "Use numbers, arrays, and tuples, lists or dicts of them.",
        )

    def _pack_if(self, condition: Expr, value: Any) -> Recipe:
        outside = dict(self._packed)
        with state.when(condition):
            recipe = self.pack(value)
        self._packed = outside
        return recipe

    def _pack_array(self, array: Array) -> Recipe:
        is_input = array.input_index is not None
        if is_input and self._names_inputs:
            return ("input", array.input_index)
        word, buffer = self.words, array.storage.buffer
        state.builder().bind(self._add(Buffer("result", buffer.type, slot=True), 2), buffer, array.offset)
        self._put([*array.shape, *array.strides])
        may_be_input = array.may_be_input or is_input
        # Of `a` and `a[:]`, which may turn out alike, only one is the object that owns the memory.
        is_whole = array.writable and all(map(state.prove, (x.eq(0) for x in array.origin)))
        is_whole = is_whole and state.prove(array.size * array.width >= state.product(array.storage.shape))
        first = self._first_views.setdefault(array.storage, array) if is_whole else array
        may_be_holder = may_be_input or first is array
        return ("array", word, array.dtype, array.ndim, array.writable, may_be_input, may_be_holder)


class _Guarded:
    """A host call's function under handlers. It also gives which of them is to run, and the exception."""

    def __init__(self, function: Callable[[Any], Sequence[Any]], outputs: Sequence[Buffer]) -> None:
        self.__wrapped__ = function
        self._classes = [each.classes for each in state.catching_handlers()]
        self._blanks = [box(None) if each.is_slot else 0 for each in outputs]
        self._nothing = box(None)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __call__(self, argument: Any) -> Sequence[Any]:
        try:
            return [-1, self._nothing, *self.__wrapped__(argument)]
        except NOT_PYTHONS:
            raise
        except BaseException as error:
            for number, classes in enumerate(self._classes):
                if isinstance(error, classes):
                    return [number, box([error]), *self._blanks]
            raise


def _guarded_call(function: Callable[[Any], Sequence[Any]], argument: Any, outputs: Sequence[Buffer]) -> None:
    handlers, guarded = state.catching_handlers(), _Guarded(function, outputs)
    chosen, slot = state.cell("index", "handler"), slot_for_box()
    with state.handled_by(()):
        host_call(guarded, argument, [chosen, slot, *outputs])
    for number, handler in enumerate(handlers):
        with state.when(chosen.load().eq(number)):
            handler.take_exception(held_in(slot, []))


def host_call(
    function: Callable[[Any], Sequence[Any]], argument: Any, outputs: Sequence[Buffer] = ()
) -> None:
    """Has Python call `function(argument)`, and takes one item of what it returns for each output.

    The item for a slot is an array, and that for a scalar is a float or an int.
    """
    state.flush()
    trace, out = state.active(), state.builder()
    if state.catching_handlers():
        _guarded_call(function, argument, outputs)
        return
    declarations = out.mark()

    def declare(buffer: _core.Buffer) -> None:
        with state.reopened(declarations):
            out.alloc(buffer, ())

    packer = Packer(declare, names_inputs=not trace.on_gpu, names_numbers=True)
    trace.host_stacks[len(trace.host_sites)] = trace.stack
    trace.host_sites.append((function, packer.pack(argument)))
    out.host_call(len(trace.host_sites) - 1, packer.buffers, outputs)
