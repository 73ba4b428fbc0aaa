"""A kernel as plain data, with nothing of its graph. Identical layers have equal specs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sympy

import torch
from docc._staging.trace.scalar import DType
from docc.torch._aten import pointwise
from docc.torch._aten.registry import DTYPES, Kind
from docc.torch._fusion import root_axes
from docc.torch._nodes import (
    fake,
    fake_arguments,
    kind,
    memory_order,
    origin,
    readers,
    results,
    root,
    tensor_inputs,
)
from docc.torch._symbols import Symbols, expression
from torch.fx import Node

_LARGEST_SIZE = 2**48


class Number(NamedTuple):
    """A scalar parameter."""

    position: int


class Formula(NamedTuple):
    is_product: bool
    terms: tuple[Any, ...]


Size = int | Number | Formula


class Layout(NamedTuple):
    dtype: DType
    shape: tuple[Size, ...]
    strides: tuple[Size, ...]
    order: tuple[int, ...]


class Memory(NamedTuple):
    """An array parameter."""

    position: int


class Value(NamedTuple):
    """A result of an earlier step, seen in `shape`. Each of the `axes` is one of the result's, or repeats."""

    step: int
    item: int
    shape: tuple[Size, ...]
    axes: tuple[int | None, ...] | None


class Output(NamedTuple):
    layout: Layout
    memory: Memory | None
    readers: int
    """Within the kernel."""


class Step(NamedTuple):
    target: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    outputs: list[Output | None] | Output
    promotion: pointwise.Promotion | None


class Spec(NamedTuple):
    numbers: list[tuple[str, tuple[int, int] | None]]
    """The IR type and the bounds of each scalar parameter."""
    arrays: list[Layout]
    steps: list[Step]


class Kernel:
    """A spec, and what its parameters stand for in the graph."""

    def __init__(self, operations: Sequence[Node], symbols: Symbols) -> None:
        self._symbols, self._operations = symbols, set(operations)
        self._made: dict[Node, tuple[int, int]] = {}
        self.formulas: list[sympy.Expr] = []
        self.tensors: list[Node] = []
        self.stored: list[Node] = []
        self.spec = Spec([], [], [])
        for node in operations:
            self.spec.steps.append(self._step(node))
        self.names = [getattr(node.target, "__name__", "").partition(".")[0] for node in operations]
        self.combining = [
            node.meta.get("docc_name", node.name)
            for node in operations
            if kind(node) is not Kind.POINTWISE and tensor_inputs(node)
        ]
        """The names of the nodes that may combine several elements into one."""
        self.origins = list(dict.fromkeys(filter(None, map(origin, operations))))
        largest = max(self.stored, key=lambda x: fake(x).ndim, default=None)
        shape = [] if largest is None else list(map(expression, fake(largest).shape))
        self.title = f"{' '.join(dict.fromkeys(self.names))} {shape}"

    def _number(self, formula: sympy.Expr, type_name: str, *, is_size: bool) -> Number:
        if formula not in self.formulas:
            bounds = None
            if is_size:
                known = self._symbols.bounds(formula)
                bounds = int(max(known.lower, -_LARGEST_SIZE)), int(min(known.upper, _LARGEST_SIZE))
            self.formulas.append(formula)
            self.spec.numbers.append((type_name, bounds))
        return Number(self.formulas.index(formula))

    def _size(self, size: Any, *, is_size: bool = True) -> Size:
        """Sums and products keep their structure, which shows how strides follow from extents."""
        size = expression(size)
        if isinstance(size, int) or size.is_Integer:
            return int(size)
        terms = (
            [size.base] * int(size.exp) if size.is_Pow and size.exp.is_Integer and size.exp > 0 else size.args
        )
        if (size.is_Add or size.is_Mul or (size.is_Pow and terms != size.args)) and all(
            x.is_integer for x in terms
        ):
            return Formula(not size.is_Add, tuple(self._size(x, is_size=is_size) for x in terms))
        return self._number(size, "index", is_size=is_size)

    def _layout(self, x: torch.Tensor) -> Layout:
        shape = tuple(map(self._size, x.shape))
        strides = tuple(0 if n == 1 else self._size(step) for n, step in zip(shape, x.stride(), strict=True))
        return Layout(DTYPES[x.dtype], shape, strides, memory_order(x))

    def _memory(self, node: Node) -> Memory:
        if node not in self.tensors:
            self.tensors.append(node)
            self.spec.arrays.append(self._layout(fake(node)))
        return Memory(self.tensors.index(node))

    def _argument(self, given: Any) -> Any:
        if isinstance(given, list | tuple):
            return [self._argument(each) for each in given]
        if not isinstance(given, Node):
            return given
        x = fake(given)
        if isinstance(x, torch.SymFloat):
            return self._number(expression(x), "f64", is_size=False)
        if not isinstance(x, torch.Tensor):
            return self._size(x, is_size=False) if isinstance(x, torch.SymInt) else x
        if root(given) not in self._made:
            return self._memory(given)
        return Value(*self._made[root(given)], tuple(map(self._size, x.shape)), root_axes(given))

    def _output(self, node: Node | None, x: torch.Tensor | None, item: int) -> Output | None:
        if x is None:
            return None
        if node is None:
            return Output(self._layout(x), None, 0)
        self._made[node] = (len(self.spec.steps), item)
        users, memory = readers(node), None
        if not users <= self._operations:
            self.stored.append(node)
            memory = self._memory(node)
        return Output(self._layout(fake(node)), memory, len(users & self._operations))

    def _step(self, node: Node) -> Step:
        x = fake(node)
        values = [x] if isinstance(x, torch.Tensor) else x
        outputs = [self._output(result, values[k], k) for k, result in enumerate(results(node))]
        args, kwargs = self._argument(node.args), {k: self._argument(v) for k, v in node.kwargs.items()}
        working = (
            pointwise.promotion(node.target, fake_arguments(node)[0], x)
            if kind(node) is Kind.POINTWISE
            else None
        )
        return Step(
            node.target,
            tuple(args),
            kwargs,
            outputs[0] or outputs if isinstance(x, torch.Tensor) else outputs,
            working,
        )
