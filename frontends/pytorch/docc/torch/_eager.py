"""Makes AOTAutograd's trace of Dynamo's graph follow eager mode, in aliasing, strides and errors."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
from docc.torch import _decompositions, _interpolation, _miniature, _overlap, _random
from docc.torch._aten.registry import HALVES, RULES, Kind, aten, prims
from docc.torch._nodes import dense_strides, memory_order
from docc.torch._symbols import hint
from torch._dispatch.python import no_python_dispatcher
from torch._prims_common import is_contiguous_or_false, is_non_overlapping_and_dense_or_false
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.fx import GraphModule, Node
from torch.fx.experimental.symbolic_shapes import guard_or_true, guard_scalar, has_free_unbacked_symbols
from torch.multiprocessing.reductions import StorageWeakRef
from torch.nn import functional
from torch.utils import _pytree
from torch.utils._python_dispatch import TorchDispatchMode

_READS_STORAGE = (aten.as_strided.default, aten.as_strided_copy.default, aten.as_strided_scatter.default)


class NeedsEagerMode(Exception):
    """The graph must run as it is, mostly so that it raises eager mode's error."""

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self.problem = problem  # FX appends the node's text to the message.


def _dropout(input: torch.Tensor, p: float, train: bool) -> Any:
    """PyTorch traces a copy where eager mode returns the input, and draws a mask for p = 1."""
    if not train or p == 0:
        return input
    return input * input.new_zeros(()) if p == 1 else torch.dropout(input, p, train)


def _functional_dropout(
    input: torch.Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Any:
    return functional.dropout(input, p, training, inplace) if inplace else _dropout(input, p, training)


def _one_hot(input: torch.Tensor, num_classes: int = -1) -> Any:
    return functional.one_hot(input, num_classes).contiguous()


def _interpolate(
    input: torch.Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    *args: Any,
    **kwargs: Any,
) -> Any:
    result = functional.interpolate(input, size, scale_factor, mode, *args, **kwargs)
    if mode.startswith("nearest") and _interpolation.may_ignore_scale(input, result, scale_factor):
        raise NeedsEagerMode("only some of ATen's kernels for interpolate heed this scale_factor")
    return result.contiguous() if input.ndim == 3 else result


def _rrelu(function: Callable[..., Any], input: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
    result = function(input, *args, **kwargs)
    return result if result is input else result.contiguous()


def _multilabel_margin_loss(*args: Any, **kwargs: Any) -> Any:
    """PyTorch's Python version counts the -1s that end a row of targets as class 0."""
    with no_python_dispatcher():
        return functional.multilabel_margin_loss(*args, **kwargs)


def _softshrink(input: torch.Tensor, lambd: float = 0.5) -> Any:
    """On a CPU, ATen rounds `lambd` to a half only for the gradient."""
    if input.dtype not in HALVES or not input.is_cpu:
        return functional.softshrink(input, lambd)
    result = functional.softshrink(input.float(), lambd).to(input.dtype)
    return torch.where(input.abs() > lambd, result, result.detach())


# PyTorch replaces these by Python code before a dispatch mode can see them.
_REPLACEMENTS: dict[Any, Callable[..., Any]] = {
    functional.dropout: _functional_dropout,
    functional.one_hot: _one_hot,
    functional.interpolate: _interpolate,
    functional.multilabel_margin_loss: _multilabel_margin_loss,
    functional.softshrink: _softshrink,
    **{each: functools.partial(_rrelu, each) for each in (functional.rrelu, torch.rrelu)},
    **dict.fromkeys([torch.dropout, aten.dropout, aten.dropout.default], _dropout),
}


def _tensors(values: Any) -> list[torch.Tensor]:
    return [x for x in _pytree.tree_leaves(values) if isinstance(x, torch.Tensor)]


def _fits(number: Any, dtype: torch.dtype) -> bool:
    """Whether a number is within a dtype's range. One that is dynamic gets guards."""
    if dtype == torch.bool or not isinstance(number, int | float | torch.SymInt | torch.SymFloat):
        return True
    is_integral = not (dtype.is_floating_point or dtype.is_complex)
    if isinstance(number, float) and not math.isfinite(number):
        return not is_integral
    if isinstance(number, torch.SymInt) and dtype.itemsize >= (8 if is_integral else 4):
        return True
    limits = torch.iinfo(dtype) if is_integral else torch.finfo(dtype)
    return bool(guard_or_true(number >= limits.min) and guard_or_true(number <= limits.max))


def _may_have_other_strides(operation: Any) -> bool:
    """Products and convolutions are traced with their true strides. Gradients do not check their sizes."""
    if _random.is_seeded(operation) or operation.is_view or "backward" in operation.__name__:
        return False
    if rule := RULES.get(operation):
        return rule.kind in (Kind.POINTWISE, Kind.LIGHT)
    return operation in _decompositions.table() or torch.Tag.pointwise in operation.tags


def _has_order(x: torch.Tensor, order: Sequence[int]) -> bool:
    actual, wanted = ([axis for axis in each if hint(x.shape[axis]) > 1] for each in (memory_order(x), order))
    return actual == wanted or not hint(x.numel())


def _in_order(x: Any, order: Sequence[int] | None) -> Any:
    """The tensor, or a copy of it, with its axes in that order in memory."""
    if order is None or len(order) != x.ndim or _has_order(x, order):
        return x
    return prims.copy_strided(x, dense_strides(x.shape, order))


class _AsEager(TorchDispatchMode):  # type: ignore[misc]
    """Sees each ATen operation before its side effects are removed, and before it is taken apart."""

    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        self._inputs: dict[StorageWeakRef, list[int]] = {}
        self._written: set[StorageWeakRef] = set()
        self._read_by_strides: set[StorageWeakRef] = set()

    def __torch_dispatch__(
        self, operation: Any, types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if operation is aten.bernoulli_.float and not kwargs and _is_plain(args[0]) and _is_permuted(args[0]):
            operation, args = aten.copy_.default, (args[0], _random.bernoulli_like(*args))
        result = operation(*args, **kwargs)
        if not isinstance(operation, torch._ops.OpOverload) or operation.namespace == "prim":
            return result
        operands, results = _tensors((args, kwargs)), _tensors(result)
        if not all(map(_is_plain, (*operands, *results))):
            return result
        self._check_writes(operation, args, kwargs)
        self._check_as_strided(operation, operands)
        if operation.namespace == "aten" and results and not has_free_unbacked_symbols([*operands, *results]):
            _check_numbers(operation, args, kwargs, {x.dtype for x in (*operands[:1], results[0])})
            if not operation._schema.is_mutable or not any(x.alias_info for x in operation._schema.returns):
                return _with_eager_strides(operation, args, kwargs, result)
            if torch.Tag.inplace_view not in operation.tags:
                for target in results:
                    _keep_strides(target)
        return result

    def note_inputs(self, *inputs: Any) -> None:
        for k, x in enumerate(inputs):
            if _is_plain(x):
                self._inputs.setdefault(_storage(x), []).append(k)

    def written_inputs(self) -> set[int]:
        return {k for storage in self._written for k in self._inputs.get(storage, ())}

    def _check_writes(self, operation: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        if not operation._schema.is_mutable or torch.Tag.inplace_view in operation.tags:
            return
        # These read an element before they write it, and read no other. A custom one is trusted to.
        is_elementwise = (
            torch.Tag.pointwise in operation.tags
            or operation is aten.copy_.default
            or operation.namespace != "aten"
            or operation.__name__.startswith("_foreach_")
        )
        # Each operand with its index in its list, as a `_foreach` operation takes one index at a time.
        by_storage: dict[StorageWeakRef, list[tuple[str, int, torch.Tensor]]] = {}
        targets = []
        for entry, value in _miniature.named_arguments(operation, args, kwargs):
            for k, x in enumerate(_tensors(value)):
                by_storage.setdefault(_storage(x), []).append((entry.name, k, x))
                if entry.alias_info and entry.alias_info.is_write:
                    targets.append((entry.name, k, x))
        for name, k, target in targets:
            self._written.add(_storage(target))
            if _random.is_seeded(operation) and not is_non_overlapping_and_dense_or_false(target):
                raise NeedsEagerMode(f"the numbers that {operation} draws depend on the gaps in its target")
            if _overlap.repeats_elements(target) or any(
                _overlap.collide(target, x, is_elementwise=is_elementwise and j == k)
                for other, j, x in by_storage[_storage(target)]
                if (other, j) != (name, k)
            ):
                raise NeedsEagerMode(f"{operation} writes to memory that it also reaches in another way")

    def _check_as_strided(self, operation: Any, operands: list[torch.Tensor]) -> None:
        """The trace takes a written input for a new dense tensor, without the memory around its elements."""
        if operation in _READS_STORAGE and _storage(operands[0]) in self._inputs:
            self._read_by_strides.add(_storage(operands[0]))
        if not self._read_by_strides.isdisjoint(self._written):
            raise NeedsEagerMode("as_strided is applied to an input that is also written")

    def wrap(self, node: Node) -> Callable[..., Any]:
        """A function that does what the node does, under this mode."""
        target: Any = node.target
        is_method = node.op == "call_method"

        def call(*args: Any, **kwargs: Any) -> Any:
            with self:
                if is_method:
                    return getattr(args[0], target)(*args[1:], **kwargs)
                return _REPLACEMENTS.get(target, target)(*args, **kwargs)

        return call


def _is_plain(x: Any) -> bool:
    return isinstance(x, FunctionalTensor) and x.layout == torch.strided


def _is_permuted(x: torch.Tensor) -> bool:
    return is_non_overlapping_and_dense_or_false(x) and not is_contiguous_or_false(x)


def _storage(x: torch.Tensor) -> StorageWeakRef:
    return StorageWeakRef(x.untyped_storage())


def _check_numbers(
    operation: Any, args: Sequence[Any], kwargs: Mapping[str, Any], dtypes: set[torch.dtype]
) -> None:
    """Some operations refuse a number that their dtype cannot hold, and others wrap or widen it."""
    for entry, value in _miniature.named_arguments(operation, args, kwargs):
        is_number = str(entry.type) in ("number", "Optional[number]")
        if is_number and not all(map(functools.partial(_fits, value), dtypes)):
            guard_scalar(value)
            if not _random.is_seeded(operation) and _miniature.result_orders(operation, args, kwargs) is None:
                raise NeedsEagerMode(f"{operation} is given {hint(value)}, which its dtype cannot hold")


def _with_eager_strides(operation: Any, args: Sequence[Any], kwargs: Mapping[str, Any], result: Any) -> Any:
    tensors = _tensors((args, kwargs, result))
    if not _may_have_other_strides(operation) or all(map(is_contiguous_or_false, tensors)):
        return result
    orders = _miniature.result_orders(operation, args, kwargs)
    if orders is None:
        return result
    if isinstance(result, torch.Tensor):
        return _in_order(result, orders[0])
    return type(result)(map(_in_order, result, orders)) if len(orders) == len(result) else result


def _keep_strides(target: Any) -> None:
    """After a write, the trace goes on with the out-of-place operation's result, whatever its strides."""
    if not is_non_overlapping_and_dense_or_false(target):
        return
    if not _has_order(torch._from_functional_tensor(target.elem), memory_order(target)):
        copy = prims.copy_strided(target, target.stride())
        torch._functionalize_replace(target.elem, torch._from_functional_tensor(copy.elem))
        torch._functionalize_commit_update(target.elem)


def _works_on_tensors(node: Node) -> bool:
    if node.op not in ("call_function", "call_method") or isinstance(
        node.target, torch._ops.HigherOrderOperator
    ):
        return False
    return bool(_tensors([each.meta.get("example_value") for each in (node, *node.all_input_nodes)]))


@contextlib.contextmanager
def tracing(module: GraphModule) -> Iterator[set[int]]:
    """Inside the block, tracing the module follows eager mode, or raises NeedsEagerMode.

    After it, the set has the positions of the inputs that the module writes.
    """
    mode, written = _AsEager(), set[int]()
    graphs = [each.graph for each in module.modules() if isinstance(each, GraphModule)]
    originals = [(x, x.op, x.target) for graph in graphs for x in graph.nodes if _works_on_tensors(x)]
    for node, *_ in originals:
        node.target, node.op = mode.wrap(node), "call_function"
    inputs = tuple(x for x in module.graph.nodes if x.op == "placeholder")
    with module.graph.inserting_after(inputs[-1] if inputs else None):
        noting = module.graph.call_function(mode.note_inputs, inputs)
    try:
        yield written
        written |= mode.written_inputs()
    finally:
        module.graph.erase_node(noting)
        for node, op, target in originals:
            node.op, node.target = op, target
