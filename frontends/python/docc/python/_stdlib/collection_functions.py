"""`deque`, `defaultdict`, `heapq` and `bisect`, for containers on the heap."""

import bisect
import collections
import heapq
import operator
from typing import Any

from docc import _core
from docc._errors import UnsupportedError
from docc._staging.trace import values
from docc._staging.trace.scalar import python_int
from docc.python._frames import references
from docc.python._frames.frame import active_session
from docc.python._interp import operators
from docc.python._numpy import arguments
from docc.python._numpy.registry import inlined, lowers, primitive, takes_unions


def _new(kind: Any, what: str, items: Any) -> Any:
    return references.active_heap(what).new(kind, references.origin_here(kind), items)


@lowers(collections.deque)
def deque(iterable: Any = ()) -> Any:
    return _new(collections.deque, "A deque", iterable)


@lowers(collections.defaultdict)
def defaultdict(factory: Any, /) -> Any:
    return _new(references.defaultdict_key(factory), "A defaultdict", ())


@primitive
@takes_unions
def _require_list(heap: Any) -> None:
    """The steps below would be slow on a list of Python's."""
    for each in values.alternatives(heap):
        references.prefer_heap(each)
        if not isinstance(each, references.Reference) or each.kind is not list:
            raise UnsupportedError(
                f"heapq is not compiled for {values.describe(each)}.", "Make the list here."
            )


# The items must end up where CPython puts them, since the heap is a list that the program can read.
# They are swapped at each step, so that none is lost if a comparison raises.


@primitive
def _at(heap: Any, place: Any) -> Any:
    """Needs no check, even if a comparison takes items out: the collector keeps all in a list's block."""
    return heap.read(arguments.as_index(place))


@primitive
@takes_unions
def _put(heap: Any, place: Any, item: Any) -> None:
    heap.write(arguments.as_index(place), item)


@primitive
def _child(place: Any, is_left: Any) -> Any:
    """Places are too small for this to overflow."""
    return python_int(2 * arguments.as_index(place) + 2 - _core.cast("index", operators.truth(is_left)))


@takes_unions
@inlined
def _rise(heap: Any, item: Any, place: Any, top: Any, size: Any) -> None:
    """Moves the item from `place` towards `top`, for as long as it is less than its parent."""
    while place > top:
        above = (place - 1) >> 1
        parent = _at(heap, above)
        if not item < parent:
            break
        _put(heap, place, parent)
        _put(heap, above, item)
        place = above
    if len(heap) != size:
        raise RuntimeError("list changed size during iteration")


@takes_unions
@inlined
def _sink(heap: Any, item: Any, top: Any) -> None:
    """Moves the item from `top` down to a leaf along the lesser children, and lets it rise from there."""
    place, size = top, len(heap)
    _put(heap, top, item)
    while (child := _child(place, True)) < size:
        if (right := _child(place, False)) < size:
            child = _child(place, bool(_at(heap, child) < _at(heap, right)))
        _put(heap, place, _at(heap, child))
        _put(heap, child, item)
        place = child
    _rise(heap, item, place, top, size)


@lowers(heapq.heappush)
@takes_unions
@inlined
def heappush(heap: Any, item: Any, /) -> None:
    _require_list(heap)
    heap.append(item)
    size = len(heap)
    _rise(heap, item, size - 1, 0, size)


@lowers(heapq.heappop)
@inlined
def heappop(heap: Any, /) -> Any:
    _require_list(heap)
    if not heap:
        raise IndexError("index out of range")
    least, last = heap[0], heap.pop()
    if heap:
        _sink(heap, last, 0)
    return least


@lowers(heapq.heapreplace)
@takes_unions
@inlined
def heapreplace(heap: Any, item: Any, /) -> Any:
    _require_list(heap)
    if not heap:
        raise IndexError("index out of range")
    least = heap[0]
    _sink(heap, item, 0)
    return least


@lowers(heapq.heappushpop)
@takes_unions
@inlined
def heappushpop(heap: Any, item: Any, /) -> Any:
    _require_list(heap)
    return heapreplace(heap, item) if heap and heap[0] < item else item


@lowers(heapq.heapify)
@inlined
def heapify(heap: Any, /) -> None:
    _require_list(heap)
    for top in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, heap[top], top)


@inlined
def _bisect(items: Any, wanted: Any, low: Any, high: Any, key: Any, after_equals: bool) -> Any:
    if low < 0:
        raise ValueError("lo must be non-negative")
    if high is None or high == -1:
        high = len(items)
    while low < high:
        middle = low + ((high - low) >> 1)
        item = items[middle] if key is None else key(items[middle])
        if (not wanted < item) if after_equals else item < wanted:
            low = middle + 1
        else:
            high = middle
    return low


def _register_bisection(search: Any, insert: Any, *, after_equals: bool) -> None:
    @lowers(search)
    @inlined
    def find(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> Any:
        return _bisect(
            a, x, operator.index(lo), None if hi is None else operator.index(hi), key, after_equals
        )

    @lowers(insert)
    @inlined
    def put(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> None:
        a.insert(find(a, x if key is None else key(x), lo, hi, key=key), x)


_register_bisection(bisect.bisect_left, bisect.insort_left, after_equals=False)
_register_bisection(bisect.bisect_right, bisect.insort_right, after_equals=True)


@inlined
def _nested(array: Any) -> Any:
    return array.item() if array.ndim == 0 else [_nested(each) for each in array]


@lowers(method="tolist")
def tolist(array: Any) -> Any:
    if not active_session().may_have_heap:
        raise UnsupportedError("tolist is a host call here.", "Keep the array.")
    return _nested(array)
