"""The allocating half of a `Runtime`."""

import contextlib
import csv
import ctypes
import dataclasses
import io
import os
import weakref
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from docc import _files
from docc._jit.devices import drivers
from docc._target.vendors import VENDORS
from docc.memory import _checks, _library
from docc.memory._library import library
from docc.memory._trace import Event, Trace

SLACK = 0.03


@dataclasses.dataclass(frozen=True)
class Stats:
    """Live bytes are as they were asked for, and reserved ones are taken from the device."""

    live_bytes: int
    peak_live_bytes: int
    reserved_bytes: int
    peak_reserved_bytes: int
    largest_free_bytes: int
    capacity_bytes: int
    available_bytes: int
    """Its idle pages, and what it could still reserve."""
    moved_bytes: int
    """Of all the pages that were mapped at another address."""
    n_allocations: int
    n_frees: int
    n_retries: int
    n_oom: int

    def to_json(self) -> str:
        return _files.text("memory.stats", 1, dataclasses.asdict(self))

    def to_csv(self) -> str:
        """A header and one row."""
        fields, text = dataclasses.asdict(self), io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([fields.keys(), fields.values()])
        return text.getvalue()


@dataclasses.dataclass(frozen=True, eq=False)
class Block:
    """Its memory lasts until it is freed or reallocated, or its runtime is closed."""

    addr: int
    size: int
    _runtime: object

    def __repr__(self) -> str:
        return f"<Block of {self.size} bytes at {self.addr:#x}>"


def options(backend: str, device: int, capacity: float | None, slack: float) -> _library.Options:
    if backend == "auto":
        gpus = () if os.environ.get("OCL_FORCE_MOCK") == "1" else VENDORS
        backend = next((name for name in gpus if drivers.is_present(VENDORS[name])), "mock")
    return _library.Options(
        _library.BACKENDS.index(backend),
        _checks.integer("device", device, most=2**31 - 1),
        0 if capacity is None else _checks.integer("capacity", capacity, 1),
        _checks.slack(slack),
        os.fsencode(drivers.get(VENDORS[backend]).library) if backend in VENDORS else None,
    )


def _not_live(block: object) -> ValueError:
    return ValueError(f"{block!r} is not a live block of this runtime. Was it freed already?")


class _Handle:
    """A call holds on to it, so that another thread's `close` cannot take the pool away."""

    def __init__(self, open_pool: Any, given: _library.Options) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        open_pool(given, ctypes.sizeof(given), self._as_parameter_)
        weakref.finalize(self, library().docc_memory_destroy, self._as_parameter_).atexit = False


class Pool:
    def _open(self, given: _library.Options, *, is_shared: bool) -> None:
        open_pool = library().docc_memory_shared if is_shared else library().docc_memory_create
        self._handle: _Handle | None = _Handle(open_pool, given)
        self._is_shared = is_shared
        self._blocks: dict[Block, None] = {}
        self._backend = _library.BACKENDS[min(given.backend, _library.BACKENDS.index("mock"))]

    @property
    def backend(self) -> str:
        """One of "cuda", "rocm" and "mock"."""
        return self._backend

    @property
    def _pool(self) -> _Handle:
        if (handle := self._handle) is None:
            raise RuntimeError("The runtime is closed.")
        return handle

    def close(self) -> None:
        """Frees its blocks."""
        if not self._is_shared:
            self._handle = None
            self._blocks.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("A Runtime cannot be copied or pickled.")

    def malloc(self, size: int, stream: Any = None) -> Block:
        """A block for use on the stream, which must exist until the block is freed. Raises MemoryError."""
        address, size = ctypes.c_void_p(), _checks.integer("size", size)
        library().docc_memory_malloc(self._pool, size, _checks.stream(stream), address)
        return self._keep(Block(address.value or 0, size, self))

    def _keep(self, block: Block) -> Block:
        self._blocks[block] = None
        return block

    @contextlib.contextmanager
    def _taking(self, block: Block) -> Iterator[_Handle]:
        """The address alone would not tell a freed block from its successor."""
        pool = self._pool
        if not isinstance(block, Block) or self._blocks.pop(block, True):
            raise _not_live(block)
        try:
            yield pool
        except (MemoryError, RuntimeError):
            self._keep(block)
            raise

    def free(self, block: Block) -> None:
        """Its streams may still be using it."""
        with self._taking(block) as pool:
            library().docc_memory_free(pool, block.addr)

    def realloc(self, block: Block, size: int) -> Block:
        """A block with the same contents, in place of this one. After a MemoryError, this one stays."""
        size = _checks.integer("size", size)
        with self._taking(block) as pool:
            library().docc_memory_realloc(pool, address := ctypes.c_void_p(block.addr), size)
        return self._keep(Block(address.value or 0, size, self))

    def record_stream(self, block: Block, stream: Any) -> None:
        """Says that another stream uses the block, so that it is not reused until that has caught up."""
        pool = self._pool
        if not isinstance(block, Block) or block not in self._blocks:
            raise _not_live(block)
        library().docc_memory_record_stream(pool, block.addr, _checks.stream(stream))

    def trim(self) -> None:
        """Gives all idle pages back to the device."""
        library().docc_memory_trim(self._pool)

    def stats(self) -> Stats:
        library().docc_memory_get_stats(self._pool, found := _library.Statistics(), ctypes.sizeof(found))
        return Stats(*(getattr(found, name) for name in _library.COUNTS))

    def reset_peaks(self) -> None:
        library().docc_memory_reset_peaks(self._pool)

    @contextlib.contextmanager
    def record(self) -> Iterator[Trace]:
        """Gives a trace of all who use the pool, which is filled in when the `with` block ends."""
        pool, trace = self._pool, Trace()
        library().docc_memory_set_recording(pool, True)
        try:
            yield trace
        finally:
            library().docc_memory_set_recording(pool, False)
            trace.events.extend(_events(pool))

    def replay(self, trace: Trace) -> Trace:
        """Makes the trace's requests on the default stream, and gives them back with what was reserved."""
        blocks: dict[int, Block] = {}
        try:
            with self.record() as replayed:
                for event in trace.events:
                    if event.kind == "malloc":
                        blocks[event.block] = self.malloc(event.size)
                    elif event.kind == "resize":
                        blocks[event.block] = self.realloc(blocks[event.block], event.size)
                    elif event.kind == "free":
                        self.free(blocks.pop(event.block))
        finally:
            for block in blocks.values():
                self.free(block)
        return replayed


def _events(pool: _Handle) -> Iterator[Event]:
    rows, count = np.empty((4096, _library.EVENT_WORDS), np.uint64), ctypes.c_size_t()
    numbers: dict[int, int] = {}
    made, start = 0, None
    while True:
        count.value = len(rows)
        library().docc_memory_take_events(pool, rows.ctypes.data, count)
        if not count.value:
            return
        for kind, nanoseconds, address, size, stream, reserved in rows[: count.value].tolist():
            name, start = _library.EVENT_KINDS[kind], start or nanoseconds
            if name == "malloc":
                numbers[address], made = made, made + 1
            yield Event(name, numbers[address], size, stream, (nanoseconds - start) / 1e9, reserved)
