"""A model of the policy that PyTorch documents for its caching allocator, on one stream with no limit."""

import bisect
import dataclasses

from docc.memory._trace import Trace

_MIB = 1 << 20
_UNIT, _SMALL, _MEDIUM = 512, _MIB, 10 * _MIB


@dataclasses.dataclass(eq=False)
class _Block:
    address: int
    size: int
    cache: "list[_Block]"
    left: "_Block | None" = None
    right: "_Block | None" = None
    is_free: bool = False


def _order(block: _Block) -> tuple[int, int]:
    return block.size, block.address


def _round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


class _Allocator:
    """Small and large requests have a cache each, and take its smallest block that fits.

    Otherwise they get a new segment, which is kept. Free neighbours within a segment merge.
    """

    def __init__(self) -> None:
        self.reserved = 0
        self._small: list[_Block] = []
        self._large: list[_Block] = []

    def malloc(self, requested: int) -> _Block:
        size = _round_up(max(requested, 1), _UNIT)
        cache = self._small if size <= _SMALL else self._large
        if (at := bisect.bisect_left(cache, (size, 0), key=_order)) < len(cache):
            block = cache.pop(at)
        else:
            segment = (
                2 * _MIB if size <= _SMALL else 20 * _MIB if size < _MEDIUM else _round_up(size, 2 * _MIB)
            )
            block = _Block(self.reserved, segment, cache)
            self.reserved += segment
        block.is_free = False
        if block.size - size > (0 if cache is self._small else _SMALL):
            rest = _Block(block.address + size, block.size - size, cache, block, block.right)
            if rest.right:
                rest.right.left = rest
            block.size, block.right = size, rest
            self.free(rest)
        return block

    def free(self, block: _Block) -> None:
        cache = block.cache
        for neighbour in (block.right, block.left):
            if neighbour and neighbour.is_free:
                del cache[bisect.bisect_left(cache, _order(neighbour), key=_order)]
                block, second = (block, neighbour) if neighbour is block.right else (neighbour, block)
                block.size, block.right = block.size + second.size, second.right
                if block.right:
                    block.right.left = block
        block.is_free = True
        bisect.insort(cache, block, key=_order)


def peak_reserved_bytes(trace: Trace) -> int:
    allocator, blocks = _Allocator(), dict[int, _Block]()
    for kind, number, size, *_ in trace.events:
        old = blocks.pop(number) if kind in ("free", "resize") else None
        if kind in ("malloc", "resize"):
            blocks[number] = allocator.malloc(size)
        if old:
            allocator.free(old)
    return allocator.reserved
