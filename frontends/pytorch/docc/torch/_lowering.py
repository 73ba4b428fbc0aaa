"""Traces a spec into IR."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

from docc import _core
from docc._core import Expr
from docc._staging.ops import maps
from docc._staging.ops.layers.tasks import ravel, unravel
from docc._staging.trace import state
from docc._staging.trace.array import ONE, ZERO, Array, Lazy, Position, Shape, Tensor, common_order, layout
from docc._staging.trace.scalar import Scalar, convert
from docc.torch._aten import pointwise
from docc.torch._aten.joining import put
from docc.torch._aten.registry import RULES, Kind, Result
from docc.torch._spec import Formula, Layout, Memory, Number, Output, Size, Spec, Step, Value


class _Lowering:
    """The scalar parameters come first, and then the arrays."""

    def __init__(self, spec: Spec, examples: Sequence[Any]) -> None:
        self._numbers = [
            state.builder().scalar_param(k, "n", name, bounds, examples[k] if name == "index" else None)
            for k, (name, bounds) in enumerate(spec.numbers)
        ]
        self._arrays = [self._parameter(len(examples) + k, each) for k, each in enumerate(spec.arrays)]
        self._values: dict[tuple[int, int], Tensor] = {}

    def _size(self, size: Size) -> Expr:
        if isinstance(size, Formula):
            terms = list(map(self._size, size.terms))
            return state.product(terms) if size.is_product else sum(terms, ZERO)
        return self._numbers[size.position] if isinstance(size, Number) else state.index(size)

    def _shape(self, sizes: Sequence[Size]) -> Shape:
        return tuple(map(self._size, sizes))

    def _parameter(self, position: int, given: Layout) -> Array:
        shape, strides = self._shape(given.shape), self._shape(given.strides)
        stored = [ONE if step.constant == 0 else n for n, step in zip(shape, strides, strict=True)]
        array = layout("x", given.dtype, stored, given.order)
        if not all(state.prove(a.eq(b)) for a, b in zip(array.strides, strides, strict=True)):
            array = layout("x", given.dtype, stored, given.order, strides)
        storage = array.storage
        state.builder().array_param(position, storage.buffer, storage.shape, storage.given_strides)
        return array.view(shape, array.steps)

    def _argument(self, given: Any, value: Callable[[Value], Any], memory: Callable[[Array], Any]) -> Any:
        if isinstance(given, list):
            return [self._argument(each, value, memory) for each in given]
        if isinstance(given, Memory):
            return memory(self._arrays[given.position])
        if isinstance(given, Value):
            return value(given)
        return self._size(given) if isinstance(given, Number | Formula) else given

    def _arguments(
        self, step: Step, value: Callable[[Value], Any], memory: Callable[[Array], Any] = lambda x: x
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        args = tuple(self._argument(each, value, memory) for each in step.args)
        return args, {name: self._argument(each, value, memory) for name, each in step.kwargs.items()}

    def _value(self, given: Value) -> Tensor:
        x, axes = self._values[given.step, given.item], given.axes
        assert axes is not None
        if axes == tuple(None if n.constant == 1 else k for k, n in enumerate(x.shape)) and all(
            map(Expr.same, self._shape(given.shape), x.shape)
        ):
            return x
        array = x.materialize()
        return array.view(
            self._shape(given.shape), [() if axis is None else array.steps[axis] for axis in axes]
        )

    def _result(self, output: Output) -> Result:
        destination = None if output.memory is None else self._arrays[output.memory.position]
        return Result(output.layout.dtype, self._shape(output.layout.shape), output.layout.order, destination)

    def _results(self, step: Step) -> Any:
        if isinstance(step.outputs, Output):
            return self._result(step.outputs)
        return [each and self._result(each) for each in step.outputs]

    def _apply(self, step: Step, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Scalar:
        assert step.promotion is not None
        return pointwise.apply(step.target, step.promotion, _first(step).layout.dtype, args, kwargs)

    def _map(self, step: Step) -> Tensor:
        result, (args, kwargs) = self._results(step), self._arguments(step, self._value)
        spread = [maps.broadcast_to(x, result.shape) if isinstance(x, Tensor) else x for x in args]

        def compute(at: Position) -> Scalar:
            return self._apply(
                step, tuple(x.element(at) if isinstance(x, Tensor) else x for x in spread), kwargs
            )

        order = common_order(
            len(result.shape), [x.order() for x in spread if isinstance(x, Tensor)] or [result.order]
        )
        return Lazy(result.dtype, result.shape, compute, (), order)

    def light(self, steps: Sequence[Step]) -> None:
        for number, step in enumerate(steps):
            rule = RULES[step.target]
            if rule.kind is Kind.POINTWISE:
                made: Any = self._map(step)
            else:
                args, kwargs = self._arguments(step, self._value)
                made = rule.lower(self._results(step), *args, **kwargs)
            pairs = (
                [(step.outputs, made)]
                if isinstance(step.outputs, Output)
                else zip(step.outputs, made, strict=True)
            )
            for item, (output, x) in enumerate(pairs):
                if output is not None:
                    self._values[number, item] = self._keep(output, x)

    def _keep(self, output: Output, x: Tensor) -> Tensor:
        if output.memory is not None:
            destination = self._arrays[output.memory.position]
            return x if x is destination else put(destination, x)
        x = maps.as_dtype(x, output.layout.dtype)
        return x.materialize() if output.readers > 1 else x

    def heavy(self, steps: Sequence[Step]) -> None:
        def finish(position: Position, first: Scalar) -> None:
            elements: list[Scalar] = []
            places = {_first(steps[0]).layout.shape: position}
            for step in steps:
                output = _first(step)
                shape = self._shape(output.layout.shape)
                if output.layout.shape not in places:
                    row = ravel(position[:-1], self._shape(_first(steps[0]).layout.shape[:-1]))
                    places[output.layout.shape] = [*unravel(row, shape[:-1]), position[-1]]
                at = places[output.layout.shape]
                if elements:
                    read = functools.partial(_broadcast_element, shape, at)
                    element = self._apply(step, *self._arguments(step, lambda x: elements[x.step], read))
                else:
                    element = convert(first, output.layout.dtype)
                elements.append(element.fixed())
                if output.memory is not None:
                    self._arrays[output.memory.position].store(at, elements[-1])

        args, kwargs = self._arguments(steps[0], self._value)
        RULES[steps[0].target].lower(self._results(steps[0]), finish, *args, **kwargs)


def _first(step: Step) -> Output:
    output = step.outputs if isinstance(step.outputs, Output) else step.outputs[0]
    assert output is not None
    return output


def _broadcast_element(shape: Shape, at: Position, x: Array) -> Scalar:
    return x.element(at[len(shape) - x.ndim :])


def lower(spec: Spec, examples: Sequence[Any]) -> _core.Module:
    """The examples are the scalar parameters' values in the call that is being compiled."""
    lowering = _Lowering(spec, examples)
    with contextlib.suppress(state.Unreachable):
        (lowering.heavy if RULES[spec.steps[0].target].kind is Kind.HEAVY else lowering.light)(spec.steps)
    return state.builder().finish()
