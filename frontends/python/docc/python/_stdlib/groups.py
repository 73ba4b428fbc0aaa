"""The functions of `itertools` that take items several at a time, or give them out more than once."""

import functools
import itertools
import operator
import sys
from typing import Any

from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.trace import control, state, values
from docc._staging.trace.array import ZERO
from docc._staging.trace.scalar import python_int
from docc.python._frames import references, sequences
from docc.python._frames.frame import Method, active_inputs
from docc.python._frames.sequences import Counted
from docc.python._numpy import arguments
from docc.python._numpy.registry import inlined, lowers, primitive, takes_unions
from docc.python._stdlib.streams import Cursor

_HAS_STRICT_BATCHES = sys.version_info >= (3, 13)


def _by_position(iterable: Any, user: str) -> Counted:
    found = sequences.iterate(iterable, active_inputs())
    if isinstance(found, list):
        options = found or [lambda: state.fail(AssertionError, "an empty sequence has no items")]
        return Counted(ZERO, state.index(len(found)), lambda at: control.switch(at, options, operator.call))
    if not isinstance(found, Counted) or found.skips:
        raise UnsupportedError(f"{user} of this iterator is not compiled.", "Make a list of it first.")
    return found


@lowers(itertools.zip_longest)
@takes_unions
def zip_longest(*iterables: Any, fillvalue: Any = None) -> Any:
    sources = [_by_position(each, "zip_longest") for each in iterables]
    lengths = [state.let(each.length, "length") for each in sources]

    def part(source: Counted, length: Expr, at: Expr) -> Any:
        return control.branch(at < length, lambda: source.at(at), lambda: fillvalue)

    def item(at: Expr) -> tuple[Any, ...]:
        return tuple(part(*pair, at) for pair in zip(sources, lengths, strict=True))

    longest = state.let(functools.reduce(state.maximum, lengths, ZERO), "length")
    return sequences.Iterator(Counted(ZERO, longest, item), *iterables)


@inlined
def _remembered(seen: Any, position: Any, compute: Any) -> Any:
    if position == len(seen):
        seen.append(compute())
    return seen[position]


@lowers(itertools.tee)
def tee(iterable: Any, n: Any = 2, /) -> Any:
    """The first of the iterators to reach an item computes it, and the others get that one."""
    count = arguments.constant_of(n, "number of iterators")
    if count < 0:
        state.fail(ValueError, "n must be >= 0")
    source = _by_position(iterable, "tee")
    seen = references.active_heap("tee").new(list, references.origin_here(tee), ())

    def item(at: Expr) -> Any:
        return _remembered(seen, python_int(at), Method(lambda _: source.at(at), None, "tee"))

    items = Counted(ZERO, state.let(source.length, "length"), item)
    return tuple(Cursor(items, iterable) for _ in range(count))


class _End:
    """Stands for the item after the last."""


@primitive
@takes_unions
def _other_than_end(item: Any) -> Any:
    return values.narrow(item, lambda each: each is not _End) if isinstance(item, values.Union) else item


@inlined
def _next_with_key(items: Any, key: Any) -> Any:
    """An empty tuple at the end."""
    item = next(items, _End)
    if item is _End:
        return ()
    item = _other_than_end(item)
    return item if key is None else key(item), item


@inlined
def _groups(items: Any, key: Any) -> Any:
    """Pairs of a key and a generator function. `ahead` has the next key and item, or None until needed."""
    ahead = _next_with_key(items, key)

    def group(shared: Any) -> Any:
        nonlocal ahead
        while True:
            if ahead is None:
                ahead = _next_with_key(items, key)
            if not ahead or ahead[0] not in (shared,):
                return
            item, ahead = ahead[1], None
            yield item

    while ahead:
        current = ahead[0]
        yield current, group
        for _ in group(current):
            pass


@primitive
def _with_position(iterator: Any) -> Any:
    """One on which `next` can be called again and again."""
    if type(iterator) is not sequences.Iterator:
        return iterator
    found = iterator.take()
    if isinstance(found, sequences.Pushed):
        sequences.prefer_generator_objects()
    return Cursor(_by_position(sequences.Iterator(found), "groupby"), iterator)


@lowers(operator.itemgetter)
@inlined
def itemgetter(key: Any, /, *others: Any) -> Any:
    return lambda item: tuple([item[each] for each in (key, *others)]) if others else item[key]


@lowers(itertools.groupby)
@inlined
def groupby(iterable: Any, key: Any = None) -> Any:
    return ((shared, group(shared)) for shared, group in _groups(_with_position(iter(iterable)), key))


@inlined
def _batches(iterable: Any, size: Any, strict: Any) -> Any:
    batch = []
    for item in iterable:
        batch.append(item)
        if len(batch) == size:
            yield tuple(batch)
            batch.clear()
    if batch and strict:
        raise ValueError("batched(): incomplete batch")
    if batch:
        yield tuple(batch)


@inlined
def batched(iterable: Any, n: Any, *, strict: Any = None) -> Any:
    if strict is not None and not _HAS_STRICT_BATCHES:
        raise TypeError("batched() takes no argument 'strict'")
    if operator.index(n) < 1:
        raise ValueError("n must be at least one")
    return _batches(iterable, n, strict)


if hasattr(itertools, "batched"):  # From Python 3.12 on.
    lowers(itertools.batched)(batched)
