"""Spares a new process the import of the frontend and the tracing, when it starts as an earlier one did.

A trace depends only on the arguments and on what its sources find. So if the recorded steps find the same
again, down to the sizes and the integers, the trace would come out the same, and its variant is used.
"""

import contextlib
import functools
import os
import pickle
import sys
import types
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import docc
from docc import _core
from docc._jit.compile import build
from docc._jit.dispatch import portable
from docc._jit.dispatch.failures import Explainer
from docc._jit.dispatch.portable import NotPortableError
from docc._jit.dispatch.variant import Variant
from docc._jit.toolchain import notes
from docc._jit.toolchain.stamps import stamp
from docc._options import Options
from docc._sources import MISSING, Source, Step, take
from docc._target import cpu

# Calls with other arguments share this many records of a function, so that the cache does not grow.
_RECORDS = 16
_OWNER = -1
_NOT_FOR_TRACING = ("__pycache__", "_cli", "_tools", "gpu", "kernels", "memory", "torch")


class Route(NamedTuple):
    """A source, with its root as the position of a value found earlier, `_OWNER`, or a module's name."""

    step: int
    parent: int
    root: int | str
    key: Any
    exact: bool


class Record(NamedTuple):
    routes: Sequence[Route]
    descriptions: Sequence[Any]
    result: Any
    result_words: int
    explain_failure: Explainer
    library: str
    heap: Any


@functools.cache
def _frontend_identity() -> str:
    """Changes when a file is edited that takes part in compiling a Python function."""
    stamps = []
    for root in docc.__path__:
        for folder, folders, files in os.walk(root, followlinks=True):
            folders[:] = sorted(name for name in folders if name not in _NOT_FOR_TRACING)
            for name in sorted(each for each in files if each.endswith((".py", ".so")) and each[0] != "."):
                if not name.endswith("_test.py"):
                    stamps.append(stamp(os.path.join(folder, name)))
    return f"{sys.version} {sys.flags.optimize} {np.__version__} {stamps}"


class _Replay:
    """Does what the dispatcher does before a call, and describes all that it finds."""

    def __init__(self, owner: Any, arguments: tuple[Any, ...]) -> None:
        self._owner = owner
        self.signature = _core.Signature()
        self.values = list(arguments)
        self.sources: list[Source] = []
        self.arguments = [self._describe_input(each) for each in arguments]
        self.argument_key_size = len(self.signature.key)

    def _root(self, root: int | str) -> Any:
        if isinstance(root, str):
            return sys.modules.get(root)
        return self._owner if root == _OWNER else self.values[root]

    def root_of(self, source: Source) -> int | str:
        if source.parent >= 0 or source.root is self._owner:
            return _OWNER
        if source.exact and portable.is_library(source.root):
            return str(source.root.__name__)
        return self.position(source.root)

    def position(self, root: Any) -> int:
        """Where the dispatcher has made sure of this very object."""
        for position, source in enumerate(self.sources, len(self.arguments)):
            if source.exact and source.expected is root:
                return position
        raise NotPortableError

    def follow(self, route: Route) -> Any:
        root = None if route.parent >= 0 else self._root(route.root)
        start = self.values[route.parent] if route.parent >= 0 else root
        value = take(start, Step(route.step), route.key, self.values)
        self.values.append(value)
        expected, key_size = value if route.exact else None, len(self.signature.key)
        self.sources.append(
            Source(route.step, route.parent, root, route.key, route.exact, expected, key_size)
        )
        if isinstance(route.root, str):
            return portable.describe_attribute(value)
        if not route.exact:
            return self._describe_input(value)
        # Two functions of one module share the steps that start from its globals.
        return (
            self.position(value)
            if route.key == "__globals__" and type(value) is dict
            else portable.describe(value)
        )

    def _describe_input(self, value: Any) -> Any:
        before = len(self.signature.key)
        if self.signature.add(value) is None:
            return "native" if type(value) is type(self._owner) else portable.name_of(type(value))
        key = self.signature.key[before:]
        if isinstance(value, np.ndarray):
            return key, value.shape, value.strides
        return key, int(value) if isinstance(value, int | np.integer | np.bool_) else None


class FirstCall:
    def __init__(
        self, owner: Any, name: str, code: types.CodeType, options: Options, arguments: tuple[Any, ...]
    ) -> None:
        self._owner, self._name, self._arguments = owner, name, arguments
        self._key: str | None = None
        with contextlib.suppress(NotPortableError):
            slot = notes.number(repr(_Replay(owner, arguments).arguments)) % _RECORDS
            self._key = f"{_frontend_identity()} {options} {portable.describe(code)!r} {slot}"

    def _descriptions(self, replay: _Replay, routes: Sequence[Route]) -> Iterator[Any]:
        yield replay.arguments
        yield from map(replay.follow, routes)
        yield portable.library_attributes(replay.values)

    def recall(self) -> Variant | None:
        """The variant that an earlier process has made for just such a call."""
        data = None if self._key is None else notes.read(self._name, self._key)
        if data is None:
            return None
        record: Record = pickle.loads(data)
        replay = _Replay(self._owner, self._arguments)
        try:
            found = self._descriptions(replay, record.routes)
            if any(now != then for now, then in zip(found, record.descriptions, strict=True)):
                return None
        except NotPortableError:
            return None
        if (library := notes.intact_library(record.library)) is None:
            return None
        return Variant(
            key=replay.signature.key,
            argument_key_size=replay.argument_key_size,
            sources=replay.sources,
            missing=MISSING,
            result=record.result,
            result_words=record.result_words,
            host_sites=(),
            explain_failure=record.explain_failure,
            cpu_level=cpu.host().level,
            library=library,
            math_library=build.MATH_LIBRARY,
            types=[type(each) for each in replay.values],
            heap=record.heap,
        )

    def remember(self, variant: Variant) -> None:
        """Records the variant, unless it calls Python or depends on something that is not portable."""
        if self._key is None or variant.host_sites:
            return
        with contextlib.suppress(NotPortableError):
            replay, routes = _Replay(self._owner, self._arguments), []
            descriptions: list[Any] = [replay.arguments]
            for source in variant.sources:
                root = replay.root_of(source)
                routes.append(Route(int(source.step), source.parent, root, source.key, source.exact))
                descriptions.append(replay.follow(routes[-1]))
                # Another thread may have changed it since the trace.
                if (
                    source.exact
                    and replay.values[-1] is not source.expected
                    and descriptions[-1] != portable.describe(source.expected)
                ):
                    return
            descriptions.append(portable.library_attributes(replay.values))
            if replay.signature.key == variant.key:
                record = Record(
                    routes,
                    descriptions,
                    variant.result,
                    variant.result_words,
                    variant.explain_failure,
                    variant.library,
                    variant.heap,
                )
                notes.write(self._name, self._key, portable.dumps(record))
