"""Iterators that stand for a nest of loops: those of `itertools`, and NumPy's over all subscripts."""

import itertools
import math
from typing import Any

import numpy as np

from docc._staging.trace.values import Container
from docc.python._frames import sequences
from docc.python._frames.frame import active_session
from docc.python._numpy import arguments, shape_arguments
from docc.python._numpy.registry import inlined, lowers, primitive


@primitive
def _is_fixed(iterable: Any) -> bool:
    return isinstance(iterable, tuple | range | sequences.Range)


@inlined
def _pool(iterable: Any) -> Any:
    """`itertools` takes all the items before it gives the first."""
    return iterable if _is_fixed(iterable) else list(iterable)


@inlined
def _nest(pools: Any) -> Any:
    if not pools:
        return (item for item in ((),))
    if len(pools) == 1:
        return ((item,) for item in pools[0])
    return ((item, *rest) for item in pools[0] for rest in _nest(pools[1:]))


@primitive
def _within_limit(pools: tuple[Any, ...]) -> tuple[Any, ...]:
    """The loops over tuples and compile-time lists are going to be unrolled."""
    known = [x.content if isinstance(x, Container) else x for x in pools if isinstance(x, tuple | Container)]
    active_session().expect_statements(math.prod(map(len, known)))
    return pools


@lowers(itertools.product)
@inlined
def product(*iterables: Any, repeat: Any = 1) -> Any:
    count = arguments.constant_of(repeat, "repeat argument")
    if count < 0:
        raise ValueError("repeat argument cannot be negative")
    return _nest(_within_limit(tuple(_pool(each) for each in iterables) * count))


@inlined
def _ascending(pool: Any, start: Any, count: Any, gap: Any) -> Any:
    if count == 0:
        return _nest(())
    return (
        (pool[k], *rest)
        for k in range(start, len(pool))
        for rest in _ascending(pool, k + gap, count - 1, gap)
    )


@inlined
def _choices(iterable: Any, r: Any, gap: Any) -> Any:
    count = arguments.constant_of(r, "number of items to choose")
    if count < 0:
        raise ValueError("r must be non-negative")
    return _ascending(_pool(iterable), 0, count, gap)


lowers(itertools.combinations)(lambda iterable, r: _choices(iterable, r, 1))
lowers(itertools.combinations_with_replacement)(lambda iterable, r: _choices(iterable, r, 0))


@lowers(np.ndindex)
@inlined
def ndindex(*shape: Any) -> Any:
    extents = shape_arguments.integers(shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape)
    for extent in extents:
        if extent < 0:
            raise ValueError("negative dimensions are not allowed")
    return _nest(tuple(range(extent) for extent in extents))


@lowers(np.ndenumerate)
@inlined
def ndenumerate(arr: Any) -> Any:
    array = np.asarray(arr)
    return ((position, array[position]) for position in ndindex(array.shape))
