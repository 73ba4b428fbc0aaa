"""Records when the memory of PyTorch's tensors comes and goes. What an operation uses inside is not seen."""

import contextlib
import itertools
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from docc.memory._trace import Event


def tensors(tree: Any) -> Iterator[Any]:
    return (x for x in tree_leaves(tree) if isinstance(x, torch.Tensor))


def _storages(tensor: Any) -> list[Any]:
    if tensor.is_sparse:
        return [tensor._indices().untyped_storage(), tensor._values().untyped_storage()]
    return [tensor.untyped_storage()] if tensor.layout == torch.strided else []


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    """A tensor that is first seen as an operand counts as having been there from the start."""

    def __init__(self) -> None:
        super().__init__()
        self._alive: dict[int, tuple[Event, Any]] = {}
        self._numbers = itertools.count()
        self.restart()

    def restart(self) -> None:
        """Forgets all but what is alive."""
        self._earlier = [event._replace(seconds=0.0) for event, _ in list(self._alive.values())]
        self._events: list[Event] = []
        self._start = time.perf_counter()

    def events(self) -> list[Event]:
        return self._earlier + self._events

    def close(self) -> None:
        for _, finalizer in list(self._alive.values()):
            finalizer.detach()

    def _free(self, key: int) -> None:
        event, _ = self._alive.pop(key)
        self._events.append(Event("free", event.block, event.size, 0, time.perf_counter() - self._start))

    def see(self, tree: Any, *, is_new: bool = False) -> None:
        for storage in (each for tensor in tensors(tree) for each in _storages(tensor)):
            key, size = storage._cdata, int(storage.nbytes())
            known, finalizer = self._alive.get(key, (None, None))
            if size == (known.size if known else 0):
                continue
            event = Event("malloc", next(self._numbers), size)
            if is_new or known:
                self._events.append(event._replace(seconds=time.perf_counter() - self._start))
            else:
                self._earlier.append(event)
            if known:
                self._free(key)
            self._alive[key] = event, finalizer or weakref.finalize(storage, self._free, key)

    def run(self, function: Any, args: Any, kwargs: Any) -> Any:
        self.see((args, kwargs), is_new=function is torch.ops.aten.lift_fresh.default)
        return function(*args, **kwargs)

    def __torch_dispatch__(self, function: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = self.run(function, args, kwargs or {})
        self.see(result, is_new=True)
        return result


def record(step: Callable[..., Any], args: Sequence[Any]) -> list[Event]:
    recorder = Recorder()
    with contextlib.closing(recorder), recorder:
        step(*args)
    return recorder.events()
