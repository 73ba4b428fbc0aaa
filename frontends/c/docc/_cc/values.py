"""Writes a region's parameters, arrays and instructions in our IR. lifting.py adds the control flow."""

import functools
import itertools
import operator
from typing import NamedTuple

from docc import _core
from docc._cc import operations, overlaps, shapes
from docc._cc.arrays import Access, Array
from docc._cc.errors import LeftAloneError
from docc._cc.llvm_text import NUMBER_TYPES, Block, Instruction, Value
from docc._cc.plan import Plan
from docc._cc.polynomials import DATA, Polynomial, Symbol, apply
from docc._core import Buffer, Expr, cast, op
from docc._staging.trace.state import Trace

MAX_SIZE = 2**31
"""Of an integer in an address or a bound. With a larger one, the original loops run."""
_MAX_ELEMENTS = 2**46
_ADDRESSES = (-(2**62), 2**62)
# An explanation assumes sizes with which the deepest loop runs so often.
_TYPICAL_TRIPS = 10**8


class Passed(NamedTuple):
    """An array that is a parameter."""

    position: int
    array: Array
    extents: list[Polynomial]
    is_readable: bool


def variable_name(name: str) -> str:
    """The source's name in one of LLVM's, as `sum` in `%sum.0.i`."""
    stem = name.lstrip("%@").partition(".")[0]
    return stem if stem.isidentifier() else "data"


def _has_no_pointers(symbol: Symbol) -> bool:
    return all(each.type != "ptr" for argument in symbol.arguments for each in argument.factors())


class Values:
    def __init__(self, plan: Plan, trace: Trace) -> None:
        self._plan, self._trace, self._out = plan, trace, trace.builder
        depth = max(len(plan.region.loops_around(each.header)) for each in plan.region.loops)
        self._typical_size = round(_TYPICAL_TRIPS ** (1 / depth))
        self.arguments: list[Value | Polynomial] = []
        self.passed: list[Passed] = []
        self.counters: dict[Symbol, Expr] = {}
        self.named: dict[str, Expr] = {}
        self.phase = 0
        self._sizes: dict[Polynomial, Expr] = {}
        self._elements: dict[Access, tuple[Buffer, list[Polynomial]]] = {}
        self._locals: dict[Symbol, Buffer] = {}
        self._forbidden: dict[Access, list[tuple[Expr, Expr]]] = {}
        for value in plan.inputs:
            self.named[value.text] = self._parameter(value, value.text, NUMBER_TYPES[value.type], None)
        for array in plan.shared_arrays:
            self._declare(array)
        for gathered, written in plan.hazards:
            low, high = overlaps.written_range(written, plan.space)
            low -= gathered.element_bytes - 1
            bounds = [
                self._size(each, "forbidden", _ADDRESSES) for each in (low - gathered.start, high - low)
            ]
            for access in gathered.subscripts:
                self._forbidden.setdefault(access, []).append(
                    (cast("u64", bounds[0]), cast("u64", bounds[1]))
                )

    def locate(self, instruction: Instruction) -> None:
        if (place := self._plan.region.source_line(instruction)).line:
            self._trace.locate((place,))

    def _parameter(
        self, source: Value | Polynomial, name: str, kind: str, bounds: tuple[int, int] | None
    ) -> Expr:
        self.arguments.append(source)
        example = None
        if isinstance(source, Polynomial) and bounds:
            example = min(max(source.example(self._typical_size), bounds[0]), bounds[1])
        return self._out.scalar_param(len(self.arguments) - 1, variable_name(name), kind, bounds, example)

    def _size(self, value: Polynomial, name: str, bounds: tuple[int, int]) -> Expr:
        if value.constant is not None:
            return _core.const("index", value.constant)
        if value not in self._sizes:
            self._sizes[value] = self._parameter(value, name, "index", bounds)
        return self._sizes[value]

    def _declare(self, array: Array) -> None:
        first, extents, is_readable = shapes.shape(array, self._plan.region, self._plan.space)
        if is_readable:
            shape = [op("max", self.index(each), 0) for each in extents]
        else:
            extents = [apply("max", each, Polynomial.of(1)) for each in extents]
            shape = [self._parameter(each, "extent", "index", (0, _MAX_ELEMENTS)) for each in extents]
        is_dense = [
            *itertools.accumulate(extents[:0:-1], operator.mul, initial=Polynomial.of(1))
        ] == array.strides[::-1]
        strides = (
            [] if is_dense else [self._size(each, "pitch", (1, _MAX_ELEMENTS)) for each in array.strides]
        )
        name = array.base.name if array.base.kind == "input" else "data"
        buffer = Buffer(variable_name(name), NUMBER_TYPES[array.type], len(shape))
        self.arguments.append(array.start + first * array.strides[0] * array.element_bytes)
        self._out.array_param(len(self.arguments) - 1, buffer, shape, strides)
        self.passed.append(Passed(len(self.arguments) - 1, array, extents, is_readable))
        for access, (row, *others) in array.subscripts.items():
            self._elements[access] = (buffer, [row - first, *others])

    def _symbol(self, symbol: Symbol) -> Expr:
        if symbol.kind == "counter":
            return self.counters[symbol]
        if symbol.kind in DATA:
            value = self.named[symbol.name]
            return cast("index", value if symbol.kind == "data" else cast(f"u{value.type[1:]}", value))
        if not symbol.varies and (symbol.kind not in ("min", "max") or not _has_no_pointers(symbol)):
            bounds = _ADDRESSES if symbol.type == "ptr" else (-MAX_SIZE, MAX_SIZE)
            return self._size(Polynomial.of(symbol), symbol.name or "n", bounds)
        if symbol.kind == "turn":
            raise LeftAloneError("it computes with the value of a pointer that it swaps")
        first, *others = map(self.index, symbol.arguments)
        if symbol.kind == "excess":
            a, b = cast("u64", first), cast("u64", others[0])
            return op("max", op("min", cast("index", op("min", op("max", a, b) - b, 2**62)), 2**62), 0)
        return op(symbol.kind, first >= 0 if symbol.kind == "select" else first, *others)

    def index(self, value: Polynomial) -> Expr:
        total = _core.const("index", 0)
        for monomial, coefficient in reversed(value.terms):
            if abs(coefficient) > 2**62:
                raise LeftAloneError("an integer in an address or a bound may wrap around")
            product = functools.reduce(operator.mul, map(self._symbol, monomial), _core.const("index", 1))
            total = total + product * coefficient if coefficient > 0 else total - product * -coefficient
        return total

    def value(self, value: Value, place: Block | None) -> Expr:
        if (polynomial := self._plan.polynomials.get((value, place))) is not None:
            return cast(NUMBER_TYPES[value.type], self.index(polynomial))
        return self.named[value.text] if value.text.startswith("%") else operations.literal(value)

    def local_array(self, each: Instruction) -> None:
        """Declares or clears one, if that is what the instruction does."""
        own, out = self._plan.locals, self._out
        pointer = own.declarations.get(each) or own.clearings.get(each)
        for array in (x for x in self._plan.arrays if x.base == pointer):
            self.locate(each)
            begin, end = _core.const("index", 0), _core.const("index", array.capacity)
            if each in own.clearings:
                counter = out.open_loop("i", begin, end)
                out.store(self._locals[array.base], [counter], 0)
                out.loop(counter, begin, end, out.close(), False)
            else:
                buffer = self._locals[array.base] = Buffer(
                    variable_name(array.base.name), NUMBER_TYPES[array.type], 1
                )
                out.alloc(buffer, [end])
                self._elements |= {
                    access: (buffer, subscripts) for access, subscripts in array.subscripts.items()
                }

    def _element(self, each: Instruction) -> tuple[Buffer, list[Expr]]:
        buffer, polynomials = self._elements[access := Access(each, self.phase)]
        subscripts = [*map(self.index, polynomials)]
        for gap, size in self._forbidden.get(access, ()):
            element_bytes = int(buffer.type[1:]) // 8
            self._out.check(cast("u64", subscripts[0]) * element_bytes - gap >= size, 0, ())
        return buffer, subscripts

    def compute(self, each: Instruction) -> Expr | None:
        """For any instruction but a phi. A store gives None."""
        operation = each.operation
        if operation.name == "store":
            self._out.store(*self._element(each), self.value(operation.operands[0], each.block))
            return None
        if operation.name == "load":
            buffer, subscripts = self._element(each)
            return buffer.load(*subscripts)
        if each in self._plan.differences:
            difference = self.index(self._plan.differences[each])
            return operations.compared(operation.detail[-2:], difference, _core.const("index", 0))
        operands = [self.value(operand, each.block) for operand in operation.operands]
        return operations.computed(operation, operands, self._plan.region.module)
