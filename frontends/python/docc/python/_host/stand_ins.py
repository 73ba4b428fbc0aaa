"""Calls a function on stand-ins for its run-time arguments, to see what type it returns."""

import contextlib
import copy
import dataclasses
import itertools
import math
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from docc._core import Expr
from docc._errors import NeedsPythonError, UnsupportedError
from docc._staging.trace import classes, state, values
from docc._staging.trace.array import Array
from docc._staging.trace.packing import Computed, Held, Input
from docc._staging.trace.scalar import DType, Scalar
from docc.python._frames.frame import active_inputs
from docc.python._host import library, users_code

_SMALL = 24
"""Integers and extents up to this stand for themselves."""
_NO_SIZE = 2**40
"""An integer from here on is not a size, and its magnitude may decide a dtype."""
_MAX_ELEMENTS = 2**24
_MAX_GUESSES = 12
_STYLES = 4

# A trial changes the warning filters and `sys.stdout`, and may draw from the global generator.
_lock = threading.RLock()


def _renew_lock() -> None:
    global _lock  # noqa: PLW0603
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


class Outcome(NamedTuple):
    result: Any
    arrays: list[np.ndarray[Any, Any]]
    """The stand-ins for the arrays among the arguments."""


def _is_callable(kind: type) -> bool:
    return "__call__" in classes.special_methods(kind)


def leaves(value: Any) -> Iterator[Any]:
    """The numbers, arrays and other things that a traced value is made of."""
    found = values.structure(value)
    if isinstance(value, values.Union):
        parts: Sequence[Any] = values.alternatives(value)
    elif isinstance(value, Computed):
        parts = value.parts
    elif found is not None and not (isinstance(value, values.Instance) and _is_callable(value.kind)):
        parts = found.parts
    else:
        yield value
        return
    for part in parts:
        yield from leaves(part)


def integers(value: Any) -> list[Expr]:
    """The run-time integers in a traced value."""
    return [x.real for x in leaves(value) if isinstance(x, Scalar) and x.dtype.kind in "iu"]


def extents(value: Any) -> list[Expr]:
    return [n for x in leaves(value) if isinstance(x, Array) for n in x.shape]


class Sizes:
    """Small integers that stand for large ones: equal for equal ones, in one order, and for one trace."""

    def __init__(self) -> None:
        self._small: dict[int, int] = {_SMALL: _SMALL}
        self.made: list[tuple[Array, np.ndarray[Any, Any]]] = []
        """The results of earlier host calls, each with what it was in its trial."""

    def shrink(self, size: int) -> int:
        if size < 0:
            return -self.shrink(-size)
        if size <= _SMALL or size >= _NO_SIZE:
            return size
        if size not in self._small:
            below = max(known for known in self._small if known < size)
            gap = size - below
            self._small[size] = self._small[below] + min(gap, 4 + gap % 2)
        return self._small[size]

    def hints(self) -> list[tuple[Expr, int]]:
        """The extents of earlier results, and their stand-ins. The latest come first."""
        return [pair for array, made in self.made[::-1] for pair in zip(array.shape, made.shape, strict=True)]

    def earlier(self, array: Array) -> np.ndarray[Any, Any] | None:
        return next((made for known, made in self.made if known is array), None)


def _example(value: Expr) -> int | None:
    found = value.constant if value.constant is not None else state.builder().example(value)
    return None if found is None else int(found)


def _filled(shape: Sequence[int], dtype: DType, style: int, bound: int) -> Any:
    """In style 0, integers are subscripts below `bound`, vectors rise, and matrices have full rank."""
    size = math.prod(shape)
    count = np.arange(size).reshape(shape)
    if style == _STYLES - 1:
        return 1
    if dtype.kind == "b":
        return count % 2 == 0
    if dtype.kind in "iu":
        data = count + 1 if style == 2 else np.minimum(count, bound - 1)
    elif len(shape) < 2:
        rising = np.linspace(0.05, 0.95, size).reshape(shape)
        data = (rising, rising / rising.sum(), count + 1)[style]
    else:
        data = np.random.default_rng(0).uniform(0.1, 0.9, shape)
    if len(shape) >= 2 and shape[-1] == shape[-2] and style == (0 if dtype.kind in "fc" else 1):
        data = np.minimum(data, data.swapaxes(-1, -2)) % 2 + shape[-1] * np.eye(shape[-1])
    return data


@dataclasses.dataclass
class _Attempt:
    """One choice of stand-ins."""

    size: Callable[[Expr, bool], int]
    """That of an integer expression, which may be an extent."""
    constant: Callable[[int], int]
    style: int = 0
    content: Callable[[Array], np.ndarray[Any, Any] | None] = lambda _: None
    """Elements that suit better than made-up ones."""
    arrays: list[np.ndarray[Any, Any]] = dataclasses.field(default_factory=list)
    _bound: int = 1
    _floats: int = 0

    def build(self, arguments: Any) -> Any:
        self._bound = max(min((self.size(n, True) for n in extents(arguments)), default=1), 1)
        return self._stand_in(arguments)

    def _stand_in(self, value: Any) -> Any:
        if isinstance(value, Array):
            return self._array(value)
        if isinstance(value, Scalar):
            return value.kind.python_type(self._number(value))
        if isinstance(value, values.Union):  # A variable that widens ends up as its last alternative.
            return self._stand_in(values.alternatives(value)[-1])
        if isinstance(value, Held):
            return value.example
        if isinstance(value, Input):
            return _copy(value.example)
        if isinstance(value, Computed):
            return value.function(*map(self._stand_in, value.parts))
        if (found := values.structure(value)) is not None:
            return found.build(*map(self._stand_in, found.parts))
        if type(value) is int:
            return self.constant(value)
        return _copy(value) if library.is_random(value) or isinstance(value, np.ndarray) else value

    def _number(self, value: Scalar) -> Any:
        if value.known is not None:
            return value.known
        if value.dtype.kind == "b":
            return _example(value.real) or False
        if value.dtype.kind in "iu":
            return self.size(value.real, False)
        self._floats += 1  # They rise, as the two ends of an interval do.
        return (1 - 0.75**self._floats, 1 - 0.5**self._floats, 1 + self._floats, 1)[self.style]

    def _array(self, array: Array) -> np.ndarray[Any, Any]:
        shape, order = [self.size(n, True) for n in array.shape], array.full_order()
        if math.prod(shape) > _MAX_ELEMENTS:
            raise MemoryError("the arrays are too large for a trial call")
        made = np.empty([shape[axis] for axis in order], array.dtype).transpose(np.argsort(order))
        content = self.content(array)
        fits = content is not None and (content.shape, content.dtype) == (made.shape, made.dtype)
        made[...] = content if fits else _filled(shape, array.dtype, self.style, self._bound)
        made.flags.writeable = array.writable
        self.arrays.append(made)
        return made


def _copy(example: Any) -> Any:
    if type(example).__name__ == "SuperLU" or library.is_lapack(example):  # Nothing changes these.
        return example
    if (hook := users_code.copy_hook_in(example)) is not None:
        raise NeedsPythonError(
            f"Finding a type needs a copy of a {type(example).__name__}, and copying it would run {hook}.",
            "Use its numbers and arrays instead.",
        )
    try:
        return copy.deepcopy(example)
    except Exception as error:
        raise UnsupportedError(
            f"A {type(example).__name__} cannot be copied, which finding the type of this result needs.",
            "Make this call outside the compiled function, and pass its result in.",
        ) from error


def _attempts(arguments: Any, sizes: Sizes, *, real_first: bool) -> Iterator[_Attempt]:
    axes = extents(arguments)
    constants = [x for x in leaves(arguments) if type(x) is int]
    for size in sorted({abs(x) for x in [*map(_example, axes + integers(arguments)), *constants] if x}):
        sizes.shrink(size)

    def attempt(scale: Callable[[int], int], extent: int, integer: int, style: int = 0) -> _Attempt:
        def size(value: Expr, is_extent: bool) -> int:
            if (found := _example(value)) is not None:
                return scale(found)
            hint = next((size for known, size in sizes.hints() if known.same(value)), None)
            return hint if hint is not None and not style else extent if is_extent else integer

        return _Attempt(size, scale, style, (lambda _: None) if style else sizes.earlier)

    def uniform(extent: int, integer: int, style: int) -> _Attempt:
        def size(value: Expr, is_extent: bool) -> int:
            if value.constant is not None:
                return sizes.shrink(value.constant)
            return extent if is_extent else integer

        return _Attempt(size, sizes.shrink, style)

    def known(scale: Callable[[int], int]) -> list[int]:
        found = [scale(x) for x in map(_example, axes) if x] + [size for _, size in sizes.hints()]
        return list(dict.fromkeys(size for size in [*found, 4, _SMALL] if size > 1))

    def guesses(scale: Callable[[int], int]) -> Iterator[tuple[int, int]]:
        """For the extents and integers that only the run will tell."""
        unknown = [any(_example(x) is None for x in group) for group in (axes, integers(arguments))]
        pairs = (
            (extent, integer)
            for extent in known(scale)[: None if unknown[0] else 1]
            for integer in (2, 1, 0, extent)[: None if unknown[1] else 1]
        )
        return itertools.islice(pairs, _MAX_GUESSES)

    def real() -> Iterator[_Attempt]:
        if all(abs(x) <= _MAX_ELEMENTS or abs(x) >= _NO_SIZE for x in constants):
            yield from (attempt(int, *guess) for guess in itertools.islice(guesses(int), 4))

    if real_first:
        yield from real()
        return
    # An empty argument tells too little, as the variant also serves others.
    if all(n.constant is not None or _example(n) != 0 for n in axes):
        for style in range(_STYLES):
            yield from (attempt(sizes.shrink, *guess, style) for guess in guesses(sizes.shrink))
    for style, extent in itertools.product(range(_STYLES), [*known(sizes.shrink)[:4], 3]):
        yield from (uniform(extent, integer, style) for integer in (2, 1, 0, extent))
    yield from real()
    yield from (dataclasses.replace(each, content=_actual) for each in real())


def stand_in(value: Any, sizes: Sizes) -> Any:
    return next(_attempts((value,), sizes, real_first=False)).build((value,))[0]


def variants(value: Any) -> Iterator[Any]:
    """The value once for each way in which the Unions in it, and in its tuples, may turn out."""
    found = values.structure(value) if isinstance(value, tuple | values.Instance) else None
    if found is not None:
        yield from map(found.rebuild, itertools.product(*map(variants, found.parts)))
    elif isinstance(value, values.Union):
        yield from (each for one in values.alternatives(value) for each in variants(one))
    else:
        yield value


def _actual(array: Array) -> Any:
    """The elements of an argument or a global in the call that is being compiled."""
    example = None if array.input_index is None else active_inputs().example(array.input_index)
    if not state.active().on_gpu:
        return example
    from docc._jit.devices.arrays import on_host

    return on_host(example)


class _MutedHere:
    """Stands for `sys.stdout`, and drops what the thread that made it writes."""

    def __init__(self) -> None:
        self._stream, self._thread = sys.stdout, threading.get_ident()

    def write(self, text: str) -> int:
        is_muted = threading.get_ident() == self._thread or self._stream is None
        return len(text) if is_muted else int(self._stream.write(text))

    def flush(self) -> None:
        if self._stream is not None:
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _quietly(callee: library.Callee, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    with (
        _lock,
        warnings.catch_warnings(),
        np.errstate(all="ignore"),
        contextlib.redirect_stdout(_MutedHere()),
    ):
        warnings.simplefilter("ignore")
        if not callee.may_draw:
            return callee.function(*args, **keywords)
        before = np.random.get_state(legacy=False)
        try:
            return callee.function(*args, **keywords)
        finally:
            after = np.random.get_state(legacy=False)
            if not _same_state(before, after):
                np.random.set_state(before)


def _same_state(a: Any, b: Any) -> bool:
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(_same_state(a[key], b[key]) for key in a)
    return np.array_equal(a, b)


def run(callee: library.Callee, arguments: Any, names: Sequence[str], sizes: Sizes) -> Outcome | Exception:
    """The first trial that succeeds, or else the first one's exception. The last arguments have `names`."""
    errors = []
    for attempt in _attempts(arguments, sizes, real_first=callee.is_counted):
        try:
            given = attempt.build(arguments)
            split = len(given) - len(names)
            keywords = dict(zip(names, given[split:], strict=True))
            return Outcome(_quietly(callee, given[:split], keywords), attempt.arrays)
        except UnsupportedError:
            raise
        except Exception as error:
            errors.append(error)
    return errors[0] if errors else MemoryError("the sizes are too large for a trial call")
