"""Runs the variants of a function on copies of its arguments, and leaves no trace of that."""

import contextlib
import copy
import functools
import random
import time
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from docc import _arena, _core
from docc._agreement import difference
from docc._errors import DoccPerformanceWarning
from docc._jit.dispatch.variant import Variant
from docc._sources import Step, take
from docc._staging.trace.traced import Traced

Array = np.ndarray[Any, Any]


class Runner(_core.Dispatcher):
    """Calls one variant."""

    def __init__(self, variant: Variant, arity: int) -> None:
        self._variant = variant
        _core.set_arity(self, arity)
        _core.add_variant(self, variant, False)

    def _specialize(self, *_: object) -> None:
        raise ValueError(
            "tune cannot run this function on copies of its arguments: they share memory with a global, or "
            "what it reads changes from call to call."
        )


class Effects(NamedTuple):
    """The numbers that a call returns or writes."""

    arrays: list[Array]

    def differ_from(self, other: "Effects") -> str | None:
        if len(self.arrays) != len(other.arrays):
            return "has another length"
        working = min(
            (x.real.dtype for x in other.arrays if x.dtype.kind in "fc"),
            key=lambda x: x.itemsize,
            default=None,
        )
        return next(
            filter(None, (difference(a, b, working) for a, b in zip(self.arrays, other.arrays, strict=True))),
            None,
        )


def _numbers(value: Any) -> Iterator[Array]:
    if isinstance(value, np.ndarray | np.generic | int | float | complex):
        if (array := np.array(value)).dtype.kind in "biufc":
            yield array
    elif isinstance(value, tuple | list):
        for each in value:
            yield from _numbers(each)
    elif isinstance(value, Mapping):
        yield from _numbers(list(value.values()))
    elif hasattr(value, "__dataclass_fields__"):
        yield from _numbers(getattr(value, "__dict__", {}))


class Bench:
    """Globals cannot be copied, so those that the function changes are put back after each run."""

    def __init__(self, arguments: tuple[Any, ...], traced: Traced, *, rewrites: bool = False) -> None:
        """With `rewrites`, each run finds all its arrays newly written, as a program may leave them."""
        self._arguments = arguments
        arrays = {id(x.example): x for x in traced.declared.values() if x.storage}.values()
        given = [x.example for x in arrays if not x.is_global]
        copies = _arena.copies(given)
        self._twins = {id(original): twin.view() for original, twin in zip(given, copies, strict=True)}
        for original in given:
            self._twins[id(original)].flags.writeable = original.flags.writeable
        calls_host = bool(traced.trace.host_sites)
        written = [
            x
            for x in arrays
            if x.example.flags.writeable and (calls_host or (x.storage and x.storage.stores))
        ]
        self._written: list[tuple[Array, Array]] = [
            (x.example, x.example.copy()) if x.is_global else (self._twins[id(x.example)], x.example)
            for x in written
        ]
        self._put_back: list[Any] = [
            functools.partial(np.copyto, *pair) for pair in zip(copies, given, strict=True) if rewrites
        ]
        with self._fresh() as fresh:
            found = list(fresh)
            for step, parent, root, key, *_ in traced.sources:
                found.append(take(root if parent < 0 else found[parent], Step(step), key))
        if shared := [
            x.name
            for k, x in traced.declared.items()
            if x.storage and not x.is_global and found[k] is x.example
        ]:
            raise TypeError(
                f"tune works on copies of the arguments, and copy.deepcopy does not copy {shared[0]}."
            )
        if calls_host:
            self._remember(traced.examples[len(arguments) :])

    def _remember(self, found: list[Any]) -> None:
        def keep(put: Any, *state: Any) -> None:
            self._put_back.append(lambda: put(*state))

        keep(np.random.set_state, np.random.get_state())
        keep(random.setstate, random.getstate())
        for each in found:
            if isinstance(each, np.random.Generator):
                keep(setattr, each.bit_generator, "state", each.bit_generator.state)
            elif isinstance(each, np.random.RandomState):
                keep(each.set_state, each.get_state())
            elif type(each) is list:
                keep(each.__setitem__, slice(None), each.copy())

    @contextlib.contextmanager
    def _fresh(self) -> Iterator[tuple[Any, ...]]:
        try:
            arguments = copy.deepcopy(self._arguments, dict(self._twins))
        except (TypeError, copy.Error) as error:
            raise TypeError(f"tune works on copies of the arguments, and cannot copy one: {error}") from None
        try:
            with warnings.catch_warnings(action="ignore", category=DoccPerformanceWarning):
                yield arguments
        finally:
            for array, before in self._written:
                array[...] = before
            for put_back in self._put_back:
                put_back()

    def effects(self, runner: Runner) -> Effects:
        with self._fresh() as arguments:
            return Effects([*_numbers(runner(*arguments)), *(array.copy() for array, _ in self._written)])

    def seconds(self, runner: Runner) -> float:
        with self._fresh() as arguments:
            start = time.perf_counter()
            runner(*arguments)
            return time.perf_counter() - start
