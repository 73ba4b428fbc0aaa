"""`enumerate`, `zip`, `reversed` and `map`. As in Python, an item is computed when it is asked for."""

import functools
import itertools
from collections.abc import Generator, Sequence
from typing import Any

from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.trace import control, state
from docc._staging.trace.array import ZERO
from docc._staging.trace.scalar import python_int
from docc.python._frames import sequences
from docc.python._frames.frame import Method, active_inputs, active_session
from docc.python._frames.sequences import Counted, Items, Iterator
from docc.python._numpy import arguments
from docc.python._numpy.registry import inlined, lowers, takes_unions

_END = object()
_UNEQUAL = "zip() arguments have different lengths"


def _each(source: Items) -> Generator[Any]:
    return sequences.each_item(Iterator(source), active_inputs())


@lowers(enumerate)
@takes_unions
def enumerate_(iterable: Any, start: Any = 0) -> Iterator:
    source, first = sequences.iterate(iterable, active_inputs()), arguments.as_index(start)
    if isinstance(source, Counted) and not source.skips:
        begin, item = source.begin, source.item
        return Iterator(source._replace(item=lambda at: (python_int(at - begin + first), item(at))), iterable)
    count, block = state.cell("index", "count", first), state.active().pending
    known: Expr | None = first

    def numbered(item: Any) -> tuple[Any, Any]:
        """The count is read from its cell once an item has come in a run-time loop or branch."""
        nonlocal known
        known = known if state.active().pending is block else None
        position = state.let(count.load()) if known is None else known
        state.builder().store(count, (), position + 1)
        known = None if known is None else known + 1
        return python_int(position), item

    return Iterator(sequences.transform(source, numbered), iterable)


def _unrolled_zip(
    sources: Sequence[Counted | Generator[Any]], length: Any, strict: bool, even: Expr
) -> Generator[Any]:
    """`length` is that of the shortest source that is counted, or None. `even` is whether all have it."""
    for k in itertools.count():
        taken = []
        for position, each in enumerate(sources):
            taken.append(each if isinstance(each, Counted) else next(each, _END))
            if taken[-1] is _END:
                if strict:
                    others = [x for x in sources[position + 1 :] if not isinstance(x, Counted)]
                    rest = [*taken, *(next(x, _END) for x in others)]
                    if any(x is not _END and not isinstance(x, Counted) for x in rest):
                        state.fail(ValueError, _UNEQUAL)
                    state.require(state.TRUE if length is None else even & length.eq(k), ValueError, _UNEQUAL)
                return
        there = state.TRUE if length is None else state.decide(length > k)
        if strict:
            state.require(there, ValueError, _UNEQUAL)
        if there.constant is False:
            return

        def parts(taken: list[Any] = taken, k: int = k) -> tuple[Any, ...]:
            return tuple(x.at(state.index(k)) if isinstance(x, Counted) else x for x in taken)

        yield functools.partial(control.branch, there, parts, lambda: sequences.SKIPPED)


@inlined
def _beside(items: Any, before: Any, after: Any, combine: Any) -> Any:
    """The sequences before the generator and after it have so many items. It is asked for one in between."""
    position = 0
    if before > 0:
        for item in items:
            if position >= after:
                return
            yield combine(position, item)
            position += 1
            if position >= before:
                return


def _zip_with_generator(found: list[Items], iterables: Sequence[Any]) -> Any:
    place = next(k for k, each in enumerate(found) if isinstance(each, sequences.Pushed))
    others = [each for each in found if isinstance(each, Counted) and not each.skips]
    if len(others) < len(found) - 1:
        sequences.prefer_generator_objects()
        raise UnsupportedError("zip of a generator with another is not compiled.", "Make a list of one.")

    def shortest(some: list[Counted]) -> Any:
        return python_int(functools.reduce(state.minimum, (x.length for x in some), state.index(2**62)))

    @takes_unions
    def combine(_: None, position: Any, item: Any) -> tuple[Any, ...]:
        for check in checks:
            check()
        parts = [each.at(arguments.as_index(position)) for each in others]
        return (*parts[:place], item, *parts[place:])

    checks = [sequences.watch(each) for each in iterables]
    limits = shortest(others[:place]), shortest(others[place:])
    return _beside(Iterator(found[place]), *limits, Method(combine, None, "zip"))


@inlined
def _zip_by_next(iterables: Any) -> Any:
    iterators = [iter(each) for each in iterables]
    return sequences.by_next(lambda: tuple([next(each) for each in iterators]))


@lowers(zip)
@takes_unions
def zip_(*iterables: Any, strict: Any = False) -> Any:
    if sum(map(sequences.is_generator_object, iterables)) > 1 and not arguments.is_set(strict):
        return _zip_by_next(iterables)
    found = [sequences.iterate(each, active_inputs()) for each in iterables]
    if any(isinstance(each, sequences.Pushed) for each in found) and not arguments.is_set(strict):
        return _zip_with_generator(found, iterables)
    sources = [each if isinstance(each, Counted) and not each.skips else _each(each) for each in found]
    counted, strict = [each for each in sources if isinstance(each, Counted)], arguments.is_set(strict)
    lengths = [each.length for each in counted]
    length, even = lengths[0] if lengths else ZERO, state.TRUE
    for other in lengths[1:]:
        if strict and state.speculate(length.eq(other)):
            continue
        if strict:
            even &= length.eq(other)
        if not state.speculate(length <= other):
            length = other if state.speculate(other <= length) else state.minimum(length, other)
    length = state.let(length)
    if len(counted) < len(sources):
        return Iterator(_unrolled_zip(sources, length if counted else None, strict, even), *iterables)

    def item(at: Expr) -> tuple[Any, ...]:
        if not even.constant:
            state.require(at < length, ValueError, _UNEQUAL)
        return tuple(each.at(at) for each in counted)

    # Unequal lengths are an error only when the item after the last is asked for.
    end = length if even.constant else state.let(length + state.select(even, 0, 1))
    return Iterator(Counted(ZERO, end, item), *iterables)


@lowers(reversed)
@takes_unions
def reversed_(sequence: Any, /) -> Iterator:
    if isinstance(sequence, Iterator):
        state.fail(TypeError, "an iterator is not reversible")
    source = sequences.iterate(sequence, active_inputs())
    if not isinstance(source, Counted):
        return Iterator(list(source)[::-1], sequence)
    length = source.length
    return Iterator(Counted(ZERO, length, lambda at: source.at(length - 1 - at)), sequence)


@lowers(map)
@takes_unions
def map_(function: Any, /, *iterables: Any) -> Iterator:
    def apply(*parts: Any) -> Any:
        with active_session().computing_item():
            return state.active().call(function, *parts)

    if len(iterables) == 1:
        return Iterator(
            sequences.transform(sequences.iterate(iterables[0], active_inputs()), apply), *iterables
        )
    zipped = zip_(*iterables)
    return Iterator(sequences.transform(zipped.take(), lambda parts: apply(*parts)), zipped)
