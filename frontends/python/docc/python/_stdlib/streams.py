"""`iter`, `next`, `filter` and most of `itertools`, as generators."""

import itertools
import operator
from collections.abc import Callable
from typing import Any

from docc._errors import UnsupportedError
from docc._staging.trace import control, state, values
from docc.python._frames import sequences
from docc.python._frames.frame import active_inputs
from docc.python._interp import objects
from docc.python._numpy.registry import inlined, lowers, primitive, takes_unions


class Cursor(sequences.Iterator):
    """What `iter` gives for a sequence. It knows its position, so `next` can be called again and again."""

    def __init__(self, items: sequences.Counted, source: Any) -> None:
        super().__init__(items, source)
        self._position = state.cell("index", "position", items.begin)
        self._has_moved = False

    def take(self) -> sequences.Items:
        items = super().take()
        assert isinstance(items, sequences.Counted)
        if not self._has_moved:
            return items
        return items._replace(begin=state.let(state.maximum(self._position.load(), items.begin), "begin"))

    def step(self, at_end: Callable[[], Any]) -> Any:
        items = self._content
        if not isinstance(items, sequences.Counted):
            raise UnsupportedError("An iterator is used after a loop over it.", "Keep a position instead.")
        self._has_moved = True
        self.check()
        at = state.let(state.maximum(self._position.load(), items.begin), "position")

        def item() -> Any:
            state.builder().store(self._position, (), at + 1)
            return values.evaluated(items.item(at))

        return control.branch(at < items.end, item, at_end)


@lowers(iter)
def iter_(iterable: Any, /) -> Any:
    if (method := objects.special(iterable, "iter")) is not None:
        iterable = state.active().call(method)
        if objects.special(iterable, "next") is not None:
            return iterable
        _require_iterator(iterable)
    if isinstance(iterable, sequences.Iterator) or sequences.is_generator_object(iterable):
        return iterable
    items = sequences.iterate(iterable, active_inputs())
    is_indexed = isinstance(items, sequences.Counted) and not items.skips
    return (Cursor if is_indexed else sequences.Iterator)(items, iterable)  # type: ignore[arg-type]


@primitive
def _require_iterator(value: Any) -> None:
    if not isinstance(value, sequences.Iterator) and not sequences.is_generator_object(value):
        raise UnsupportedError("This kind of iterator is not compiled.", "Use a generator.")


@inlined
def _first(items: Any, default: Any) -> Any:
    """Such an iterator is run through only once."""
    for item in items:
        return item
    if default:
        return default[0]
    raise StopIteration


@inlined
def _next_or(take: Any, default: Any) -> Any:
    try:
        return take()
    except StopIteration:
        return default


@lowers(next)
@takes_unions
def next_(iterator: Any, /, *default: Any) -> Any:
    if isinstance(iterator, Cursor) or sequences.is_generator_object(iterator):
        return iterator.step(lambda: _first((), default))
    if (method := objects.special(iterator, "next")) is not None:
        return _next_or(method, *default) if default else state.active().call(method)
    _require_iterator(iterator)
    return _first(iterator, default)


@lowers(filter)
@inlined
def filter_(test: Any, iterable: Any, /) -> Any:
    return (item for item in iterable if (item if test is None else test(item)))


@lowers(itertools.filterfalse)
@inlined
def filterfalse(test: Any, iterable: Any, /) -> Any:
    return (item for item in iterable if not (item if test is None else test(item)))


@lowers(itertools.compress)
@inlined
def compress(data: Any, selectors: Any) -> Any:
    return (item for item, is_wanted in zip(data, selectors, strict=False) if is_wanted)


@lowers(itertools.starmap)
@inlined
def starmap(function: Any, iterable: Any, /) -> Any:
    return (function(*arguments) for arguments in iterable)


@lowers(itertools.count)
@inlined
def count(start: Any = 0, step: Any = 1) -> Any:
    while True:
        yield start
        start = start + step


@inlined
def _forever(item: Any) -> Any:
    while True:
        yield item


@lowers(itertools.repeat)
@takes_unions
@inlined
def repeat(object: Any, times: Any = None) -> Any:
    return _forever(object) if times is None else (object for _ in range(times))


@lowers(itertools.cycle)
@inlined
def cycle(iterable: Any, /) -> Any:
    seen = []
    for item in iterable:
        seen.append(item)
        yield item
    while seen:
        yield from seen


@lowers(itertools.chain.from_iterable)
@inlined
def flattened(iterables: Any, /) -> Any:
    for iterable in iterables:
        yield from iterable


lowers(itertools.chain)(lambda *iterables: flattened(iterables))


@inlined
def _sliced(iterable: Any, start: Any, stop: Any, step: Any) -> Any:
    """It asks for no item that it does not need."""
    wanted = start
    if stop is not None and max(start, stop) == 0:
        return
    for taken, item in enumerate(iterable):
        if taken == wanted and (stop is None or taken < stop):
            yield item
            wanted += step
        if stop is not None and taken + 1 >= max(start, stop):
            return


@lowers(itertools.islice)
@inlined
def islice(iterable: Any, first: Any, /, *rest: Any) -> Any:
    start = 0 if not rest or first is None else operator.index(first)
    stop = rest[0] if rest else first
    step = 1 if len(rest) < 2 or rest[1] is None else operator.index(rest[1])
    if start < 0 or step < 1 or (stop is not None and stop < 0):
        raise ValueError("The indices for islice() must not be negative, and its step must be positive.")
    return _sliced(iterable, start, None if stop is None else operator.index(stop), step)


@lowers(itertools.takewhile)
@inlined
def takewhile(test: Any, iterable: Any, /) -> Any:
    for item in iterable:
        if not test(item):
            return
        yield item


@lowers(itertools.dropwhile)
@inlined
def dropwhile(test: Any, iterable: Any, /) -> Any:
    is_dropping = True
    for item in iterable:
        is_dropping = is_dropping and bool(test(item))
        if not is_dropping:
            yield item


@lowers(itertools.accumulate)
@inlined
def accumulate(iterable: Any, func: Any = None, *, initial: Any = None) -> Any:
    total = () if initial is None else (initial,)
    if total:
        yield initial
    for item in iterable:
        total = ((total[0] + item if func is None else func(total[0], item)) if total else item,)
        yield total[0]


@lowers(itertools.pairwise)
@inlined
def pairwise(iterable: Any, /) -> Any:
    last: Any = ()
    for item in iterable:
        if last:
            yield last[0], item
        last = (item,)


@inlined
def _arrangements(pool: Any, length: Any) -> Any:
    """In the order of their positions. The unused ones are kept at the end, in rising order."""
    size = len(pool)
    order = list(range(size))
    while length <= size:
        yield tuple(pool[order[k]] for k in range(length))
        for k in range((size - length) // 2):
            order[length + k], order[size - 1 - k] = order[size - 1 - k], order[length + k]
        pivot = size - 2
        while pivot >= 0 and order[pivot] > order[pivot + 1]:
            pivot -= 1
        if pivot < 0:
            return
        larger = size - 1
        while order[larger] < order[pivot]:
            larger -= 1
        order[pivot], order[larger] = order[larger], order[pivot]
        for k in range((size - 1 - pivot) // 2):
            order[pivot + 1 + k], order[size - 1 - k] = order[size - 1 - k], order[pivot + 1 + k]


@lowers(itertools.permutations)
@inlined
def permutations(iterable: Any, r: Any = None) -> Any:
    pool = list(iterable)
    if r is not None and r < 0:
        raise ValueError("r must be non-negative")
    return _arrangements(pool, len(pool) if r is None else operator.index(r))
