"""Copies of arrays that keep their strides, their alignment and the memory that they share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

_PAGE = 4096


class Placement(NamedTuple):
    """Where an array lies. Strides count bytes."""

    address: int
    shape: Sequence[int]
    strides: Sequence[int]
    dtype: np.dtype[Any]

    @staticmethod
    def of(array: np.ndarray[Any, Any]) -> "Placement":
        return Placement(array.__array_interface__["data"][0], array.shape, array.strides, array.dtype)

    def span(self) -> tuple[int, int]:
        """The first address, and the one past the last."""
        if 0 in self.shape:
            return self.address, self.address
        reaches = [(n - 1) * step for n, step in zip(self.shape, self.strides, strict=True)]
        return (
            self.address + sum(x for x in reaches if x < 0),
            self.address + sum(x for x in reaches if x > 0) + self.dtype.itemsize,
        )


def allocate(placements: Sequence[Placement]) -> list[np.ndarray[Any, Any]]:
    """Arrays of zeros that lie as the placements do, where those overlap."""
    groups: list[list[int]] = []
    for begin, end in sorted(each.span() for each in placements):
        if groups and begin < groups[-1][1]:
            groups[-1][1] = max(groups[-1][1], end)
        else:
            groups.append([begin, end])
    blocks = [np.zeros(end - begin + _PAGE, np.uint8) for begin, end in groups]

    def view(each: Placement) -> np.ndarray[Any, Any]:
        first, last = each.span()
        k = next(k for k, (begin, end) in enumerate(groups) if begin <= first and last <= end)
        begin, block = groups[k][0], blocks[k]
        start = (begin - Placement.of(block).address) % _PAGE
        return np.ndarray(each.shape, each.dtype, block, start + each.address - begin, each.strides)

    return [view(each) for each in placements]


def copies(arrays: Sequence[np.ndarray[Any, Any]]) -> list[np.ndarray[Any, Any]]:
    made = allocate(list(map(Placement.of, arrays)))
    for copy, array in zip(made, arrays, strict=True):
        copy[...] = array
    return made
