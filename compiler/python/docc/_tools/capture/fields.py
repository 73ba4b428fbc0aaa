"""Reads a region's surroundings from the words that compiler/codegen/c/probes.h describes."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from docc import _core
from docc._arena import Placement

_DTYPES = {"bool": "?", "index": "i8", "bf16": "u2"}
# A view of a variable that refers to no array yet has a shape, and an address below this.
_LOWEST_ADDRESS = 1 << 16


class Field(NamedTuple):
    kind: str
    """"number", "array" or "slot": a variable that may refer to any array."""
    name: str
    type: str
    rank: int
    is_written: bool

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(_DTYPES.get(self.type) or f"{self.type[0]}{int(self.type[1:]) // 8}")

    @property
    def is_float(self) -> bool:
        return "f" in self.type

    @property
    def word_dtype(self) -> str:
        """That in which a number is saved."""
        return "<f8" if self.is_float else "<u8" if self.type == "u64" else "<i8"


class Value(NamedTuple):
    array: np.ndarray[Any, Any]
    """A view of the live memory. A number is as wide as a word, and a slot has all that it refers to."""
    offset: int = 0
    """The elements between a slot's start and the place that it points at."""


def _at(place: Placement) -> np.ndarray[Any, Any]:
    begin, end = place.span()
    if begin == end or place.address < _LOWEST_ADDRESS:
        return np.zeros([0] * len(place.shape), place.dtype)
    memory = (ctypes.c_char * (end - begin)).from_address(begin)
    return np.ndarray(place.shape, place.dtype, memoryview(memory), place.address - begin, place.strides)


def read(fields: Sequence[Field], address: int, spans: Mapping[int, Sequence[int]]) -> list[Value]:
    """`spans` has the memory of the arguments, by their owners."""
    counts = [{"number": 1, "slot": 2, "array": 1 + 2 * x.rank}[x.kind] for x in fields]
    words = iter(_at(Placement(address, [sum(counts)], [8], np.dtype(np.int64))).tolist())
    values = []
    for field, count in zip(fields, counts, strict=True):
        own, size = [next(words) for _ in range(count)], field.dtype.itemsize
        if field.kind == "number":
            values.append(Value(np.array(own[0], np.int64).view(field.word_dtype)))
        elif field.kind == "array":
            shape, strides = [max(n, 0) for n in own[1 : 1 + field.rank]], own[1 + field.rank :]
            values.append(Value(_at(Placement(own[0], shape, [size * x for x in strides], field.dtype))))
        else:
            owner, pointer = own
            begin, end = spans[owner] if owner % 2 else _core.extent(owner) if owner else (0, 0)
            memory = _at(Placement(begin, [(end - begin) // size], [size], field.dtype))
            values.append(Value(memory, (pointer - begin) // size if memory.size else 0))
    return values
