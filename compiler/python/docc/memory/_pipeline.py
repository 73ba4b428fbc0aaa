"""A job's buffers with their lifetimes, and their packing."""

import ctypes
import dataclasses
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from docc.memory import _checks
from docc.memory._library import library

_ALIGNMENT = 512


class _Buffer(NamedTuple):
    size: int
    first_stage: int
    last_stage: int
    is_fixed: bool


@dataclasses.dataclass(frozen=True)
class Plan:
    peak_bytes: int
    lower_bound_bytes: int
    """The most that is alive in one stage."""
    offsets: Mapping[str, int] = dataclasses.field(repr=False)
    """By name. Each is a multiple of 512."""


class Pipeline:
    """`name` is the key of its observations. With a `batch`, the sizes are for that many samples."""

    def __init__(self, name: str, batch: int | None = None) -> None:
        if not isinstance(name, str):
            raise ValueError(f"name={name!r} is not allowed. Use a string.")
        self.name, self.batch = name, None if batch is None else _checks.integer("batch", batch, 1)
        self._buffers: dict[str, _Buffer] = {}
        self._doubts: list[str] = []
        self._traced: frozenset[str] = frozenset()
        self._retrace: Callable[[int], Pipeline] | None = None

    def __repr__(self) -> str:
        return f"<Pipeline {self.name!r} of {len(self._buffers)} buffers, batch={self.batch}>"

    def add_buffer(
        self, name: str, size: int, first_stage: int, last_stage: int, *, fixed: bool = False
    ) -> None:
        """It is alive in both stages and those between. Unless `fixed`, it grows with the batch."""
        if not isinstance(name, str) or name in self._buffers:
            raise ValueError(f"name={name!r} is not allowed. Use a string that no other buffer has.")
        first = _checks.integer("first_stage", first_stage)
        last = _checks.integer("last_stage", last_stage, first)
        self._buffers[name] = _Buffer(_checks.integer("size", size), first, last, fixed)

    @classmethod
    def from_torch(
        cls,
        step: Callable[..., Any],
        *args: Any,
        name: str | None = None,
        batch: int | None = None,
        calls: int = 2,
    ) -> "Pipeline":
        """Records `step(*args)` under fake tensors, with no GPU and no memory.

        Args:
            name: By default the step's, with the number of its weights.
            batch: If given, the call is `step(*args, batch)`, which makes its own inputs. Otherwise it
                is the length of the first tensor among `args`, and all of that length change with it.
            calls: How often to call the step. All but the first call count.
        """
        from docc.memory import _fake_step
        from docc.memory._trace import Trace

        count = _checks.integer("calls", calls, 2)
        first = _fake_step.first_length(args) if batch is None else _checks.integer("batch", batch, 1)

        def trace(size: int | None) -> Pipeline:
            def make_args() -> Any:
                return _fake_step.resized(args, first, size) if batch is None else (*args, size)

            events, weight_count, doubts = _fake_step.record(step, args, make_args, count)
            key = name or f"{getattr(step, '__qualname__', type(step).__name__)}/{weight_count}"
            pipeline = Trace(events).pipeline(key)
            pipeline.batch, pipeline._traced, pipeline._retrace = size, frozenset(pipeline._buffers), trace
            pipeline._doubts = doubts
            return pipeline

        pipeline = trace(first)
        for doubt in pipeline._doubts:
            warnings.warn(f"The pipeline may not be the real step's. {doubt}", stacklevel=2)
        return pipeline

    def with_batch(self, batch: int) -> "Pipeline":
        """The same job for another number of samples. A step of PyTorch's is recorded again."""
        batch = _checks.integer("batch", batch, 1)
        if self.batch is None:
            raise ValueError(
                f"The pipeline {self.name!r} has no batch. Give it one, as in Pipeline(name, batch=8)."
            )
        other = self._retrace(batch) if self._retrace else Pipeline(self.name, batch)
        other.name = self.name
        for name, (size, first, last, fixed) in self._buffers.items():
            if name not in self._traced:
                other.add_buffer(
                    name, size if fixed else -(-size * batch // self.batch), first, last, fixed=fixed
                )
        return other


def checked(pipeline: Any) -> Pipeline:
    if not isinstance(pipeline, Pipeline):
        raise TypeError(f"A Pipeline is needed, not {type(pipeline).__name__}.")
    return pipeline


def plan(pipeline: Pipeline) -> Plan:
    buffers = np.array([each[:3] for each in checked(pipeline)._buffers.values()], np.int64)
    offsets, peak, bound = np.zeros(len(buffers), np.int64), ctypes.c_int64(), ctypes.c_int64()
    library().docc_memory_plan(
        buffers.ctypes.data, len(buffers), _ALIGNMENT, offsets.ctypes.data, peak, bound
    )
    return Plan(peak.value, bound.value, dict(zip(pipeline._buffers, offsets.tolist(), strict=True)))
