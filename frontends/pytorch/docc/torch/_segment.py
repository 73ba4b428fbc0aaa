"""Consecutive operations that run in one native call, on planned memory."""

import array
import functools
import math
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from docc import _core
from docc._errors import SourceLine
from docc._jit.compile import build
from docc._target import cpu
from docc.torch import _devices, _fusion, _report
from docc.torch._builds import Builds, Built
from docc.torch._nodes import fake, readers, root
from docc.torch._spec import Kernel
from docc.torch._symbols import Symbols, expression
from torch.fx import Node

_NUMBER, _SCRATCH, _FIRST_TENSOR = range(3)
_PLANS_KEPT = 256


class Step(NamedTuple):
    built: Built
    bases: list[int]
    """For each word, what its offset counts from: 0, the scratch memory, or one of the inputs and outputs."""
    title: str
    origins: list[SourceLine]


class _Plan(NamedTuple):
    """All that follows from the sizes."""

    input_strides: list[tuple[int, ...]]
    outputs: list[tuple[list[int], list[int], torch.dtype]]
    offsets: "array.array[int]"
    scratch_bytes: int


class Call(NamedTuple):
    """One run of a segment. `inputs` has copies of the `given` that have other strides."""

    segment: "Segment"
    plan: _Plan
    given: Sequence[torch.Tensor]
    inputs: list[torch.Tensor]
    outputs: list[torch.Tensor]


def _word(value: float) -> int:
    return int(struct.unpack("q", struct.pack("d", value))[0]) if isinstance(value, float) else value


def _with_strides(x: torch.Tensor, strides: Sequence[int]) -> torch.Tensor:
    """Strides are compiled in, and ATen does not always give the ones that it predicted."""
    same = all(n == 1 or a == b for n, a, b in zip(x.shape, x.stride(), strides, strict=True))
    if not x.numel() or (same and _devices.address(x)):
        return x
    distinct = x[tuple(slice(None if step else 1) for step in strides)]
    return torch.empty_strided(distinct.shape, strides, dtype=x.dtype, device=x.device).copy_(distinct)


class Segment:
    def __init__(self, operations: Sequence[Node], symbols: Symbols, builds: Builds) -> None:
        kernels = [Kernel(group, symbols) for group in _fusion.kernels(operations)]
        first = {node: k for k, kernel in enumerate(kernels) for node in kernel.stored}
        last = {root(node): k for k, kernel in enumerate(kernels) for node in kernel.tensors}
        inside = set(operations)
        self.inputs = [node for node in last if node not in first]
        self.outputs = [node for node in first if not readers(node) <= inside]
        """Once the graph has been rewired, nothing here may look at these nodes."""
        bases = {node: k for k, node in enumerate([*self.inputs, *self.outputs], _FIRST_TENSOR)}
        temporaries = {node: k for k, node in enumerate(each for each in first if each not in bases)}
        self._lifetimes = [(first[node], last[node]) for node in temporaries]
        self.steps: list[Step] = []
        self._temporary_of_word: list[int | None] = []
        words: list[Any] = []
        for kernel in kernels:
            own = [_NUMBER] * len(kernel.formulas) + [bases.get(root(x), _SCRATCH) for x in kernel.tensors]
            self.steps.append(Step(builds.request(kernel, symbols), own, kernel.title, kernel.origins))
            self._temporary_of_word += [None] * len(kernel.formulas) + [
                temporaries.get(root(x)) for x in kernel.tensors
            ]
            words += [*kernel.formulas, *map(_byte_offset, kernel.tensors)]
        self._device, self._gpu = fake(next(iter(first))).device if first else _devices.CPU, None
        if builds.options.on_gpu:
            self._gpu = _devices.GpuRunner(builds.options.target, self._device, [x.built for x in self.steps])
        self._captures = builds.options.capture_args
        self._is_float = [
            name == "f64"
            for kernel in kernels
            for name in [*(t for t, _ in kernel.spec.numbers), *kernel.tensors]
        ]
        self._ranks = [fake(node).ndim for node in self.inputs]
        self._output_kinds = [(fake(node).ndim, fake(node).dtype) for node in self.outputs]
        sizes = [math.prod(map(expression, fake(x).shape)) * fake(x).element_size() for x in temporaries]
        sizes += [expression(n) for x in self.inputs for n in fake(x).stride()]
        sizes += [expression(n) for x in self.outputs for n in (*fake(x).shape, *fake(x).stride())]
        self._evaluate = symbols.evaluator([*words, *sizes])
        self._plan = functools.lru_cache(_PLANS_KEPT)(self._new_plan)

    def _new_plan(self, *sizes: int) -> _Plan:
        values = iter(self._evaluate(*sizes))

        def take(count: int) -> list[int]:
            return [int(next(values)) for _ in range(count)]

        words = [_word(float(next(values))) if is_float else int(next(values)) for is_float in self._is_float]
        places, total = _core.place([(take(1)[0], *lifetime) for lifetime in self._lifetimes])
        offsets = [
            word if k is None else word + places[k]
            for word, k in zip(words, self._temporary_of_word, strict=True)
        ]
        strides = [tuple(take(rank)) for rank in self._ranks]
        outputs = [(take(rank), take(rank), dtype) for rank, dtype in self._output_kinds]
        return _Plan(strides, outputs, array.array("q", offsets), total)

    @functools.cached_property
    def _program(self) -> _core.Program:
        program = _core.Program(cpu.host().level, build.MATH_LIBRARY)
        for built, bases, *_ in self.steps:
            library, probes = built.library.result()
            program.add(library, bases, built.explain.__call__, probes)
        return program

    def run(self, sizes: tuple[int, ...], *given: torch.Tensor) -> list[torch.Tensor]:
        plan = self._plan(*sizes)
        inputs = [
            x if x.stride() == strides and _devices.address(x) else _with_strides(x, strides)
            for x, strides in zip(given, plan.input_strides, strict=True)
        ]
        outputs = [
            _devices.empty(shape, strides, dtype, self._device) for shape, strides, dtype in plan.outputs
        ]
        if self._captures:  # A capture must not show what the memory held before.
            for output in outputs:
                output.zero_()
        addresses = list(map(_devices.address, inputs + outputs))
        arguments = addresses, plan.offsets, plan.scratch_bytes, bool(_report.OPEN)
        if self._gpu is None:
            seconds = self._program.run(*arguments)
        else:
            seconds = self._program.run_on_gpu(*arguments, *self._gpu.place(inputs + outputs), len(inputs))
        for report in _report.OPEN:
            for step, spent in zip(self.steps, seconds, strict=False):
                report.native[step.title] += spent
        for watcher in _report.WATCHERS:
            watcher(Call(self, plan, given, inputs, outputs))
        return outputs


def _byte_offset(node: Node) -> Any:
    x, whole = fake(node), fake(root(node))
    return (expression(x.storage_offset()) - expression(whole.storage_offset())) * x.element_size()
