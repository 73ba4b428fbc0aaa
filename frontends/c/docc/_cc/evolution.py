"""Scalar evolution: integers and pointers as polynomials in the loops' counters, and the loops' trip counts.

Machine integers wrap, so a polynomial equals its value only modulo 2^bits. That is enough for `+`, `-` and
`*`. An operation that looks at the whole value, as a comparison or a widening does, adds the conditions under
which nothing has wrapped. They are tested before the region runs.
"""

import collections
from collections.abc import Iterable
from typing import NamedTuple

from docc._cc import llvm_text, llvm_types, polynomials
from docc._cc.errors import LeftAloneError
from docc._cc.flow import Loop
from docc._cc.llvm_text import Block, Instruction, Operation, Value
from docc._cc.polynomials import Polynomial, Symbol
from docc._cc.region import Region

_DIVISIONS = {"sdiv": "floordiv", "udiv": "floordiv", "srem": "mod", "urem": "mod"}
_EXTREMA = {"llvm.smin": "min", "llvm.umin": "min", "llvm.smax": "max", "llvm.umax": "max"}
_NEGATED = {"eq": "ne", "ne": "eq", "lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}
_DEPENDS_ON_DATA = "an address or a bound depends on the data"


class Form(NamedTuple):
    value: Polynomial
    conditions: frozenset[Polynomial] = frozenset()
    """None of these may be negative."""

    def given(self, conditions: Iterable[Polynomial]) -> "Form":
        doubtful = (each for each in conditions if each.constant is None or each.constant < 0)
        return Form(self.value, self.conditions.union(doubtful))

    def substitute(self, symbol: Symbol, value: Polynomial) -> "Form":
        return Form(self.value.substitute(symbol, value)).given(
            x.substitute(symbol, value) for x in self.conditions
        )


def _combined(value: Polynomial, *sources: Form) -> Form:
    return Form(value).given(condition for each in sources for condition in each.conditions)


def counter_of(loop: Loop) -> Symbol:
    """It counts the finished iterations."""
    return Symbol("counter", loop.header.name)


class Evolution:
    def __init__(self, region: Region, opaque: set[Block]) -> None:
        """What `opaque` blocks compute is an input. The arithmetic of other blocks is looked into."""
        self._region, self._opaque = region, opaque
        self._forms: dict[str, Form | LeftAloneError] = {}
        self._repeats: dict[Loop, Form | None] = {}
        self.load_sites: dict[Symbol, list[tuple[Instruction, Form]]] = collections.defaultdict(list)
        """For each load from a fixed address, the instructions that make it, and the address."""

    def form(self, value: Value, place: Block | None) -> Form:
        """The value as this block sees it, or with None as it is after the region. Raises LeftAloneError."""
        if value.text not in self._forms:
            try:
                self._forms[value.text] = self._defined_form(value)
            except LeftAloneError as error:
                self._forms[value.text] = error
        if value.text.lstrip("-").isdigit():
            return Form(Polynomial.of(int(value.text)))
        if isinstance(form := self._forms[value.text], LeftAloneError):
            raise form
        definition, around = self._region.definition(value.text), self._region.loops_around(place)
        for loop in self._region.loops_around(definition.block) if definition else ():
            if loop not in around and any(
                counter_of(loop) in x.symbols() for x in (form.value, *form.conditions)
            ):
                repeats = self.repeats(loop)
                form = form.substitute(counter_of(loop), repeats.value).given(
                    [*repeats.conditions, repeats.value]
                )
        return form

    def whole(self, value: Value, place: Block | None, *, is_signed: bool) -> Form:
        """As `form`, with the conditions under which the polynomial is the value itself."""
        form, half = self.form(value, place), 2 ** (value.bits - 1)
        low = -half if is_signed else 0
        if (constant := form.value.constant) is not None:
            return form._replace(value=Polynomial.of((constant - low) % (2 * half) + low))
        if value.type == "ptr":
            return form
        return form.given([form.value - low, -form.value + (low + 2 * half - 1)])

    def _defined_form(self, value: Value) -> Form:
        if not value.is_whole or value.text in ("undef", "poison", "null"):
            raise LeftAloneError(_DEPENDS_ON_DATA)
        if value.text.startswith("getelementptr"):
            return self._address(llvm_text.constant_address(value), None)
        if (inside := self._region.definition(value.text)) is not None:
            return self._of_instruction(inside)
        outside = self._region.function.definitions.get(value.text)
        if (
            outside is not None
            and outside.block not in self._opaque
            and outside.opcode not in ("phi", "load")
        ):
            try:
                return self._arithmetic(outside.operation, None)
            except LeftAloneError:
                pass
        return Form(Polynomial.of(Symbol("input", value.text, value.type)))

    def _of_instruction(self, instruction: Instruction) -> Form:
        operation, place = instruction.operation, instruction.block
        if operation.name == "phi":
            return self._induction(instruction)
        if operation.name != "load":
            return self._arithmetic(operation, place)
        address = self.form(operation.operands[0], place)
        if any(each.kind in ("counter", "unknown") for each in address.value.symbols()):
            raise LeftAloneError(
                "it loads its pointers from an array" if operation.type == "ptr" else _DEPENDS_ON_DATA
            )
        symbol = Symbol("load", type=operation.type, arguments=(address.value,))
        self.load_sites[symbol].append((instruction, address))
        return _combined(Polynomial.of(symbol), address)

    def _induction(self, phi: Instruction) -> Form:
        """For a variable to which each iteration adds the same amount."""
        loop = self._region.flow.innermost.get(phi.block)
        if loop is None or loop.header is not phi.block:
            raise LeftAloneError("an address or a bound depends on a branch")
        frame, operation = self._region.frames[loop], phi.operation
        incoming = dict(zip(operation.sources, operation.operands, strict=True))
        # What is found while the variable is still unknown must not be kept.
        unknown, kept = Symbol("unknown", phi.result), (self._forms, self._repeats)
        self._forms, self._repeats = (
            self._forms | {phi.result: Form(Polynomial.of(unknown))},
            dict(self._repeats),
        )
        try:
            following = self.form(incoming[frame.latch.name], frame.latch)
        finally:
            self._forms, self._repeats = kept
        step, counter = following.value - Polynomial.of(unknown), counter_of(loop)
        own = {Symbol("unknown", each.result) for each in phi.block.instructions}
        if own.union([counter]).intersection(step.symbols()):
            raise LeftAloneError("an address or a bound does not move by equal steps")
        first = self.form(incoming[frame.entry.name], frame.entry)
        value = first.value + step * Polynomial.of(counter)
        return _combined(value, first, following.substitute(unknown, value))

    def _address(self, operation: Operation, place: Block | None) -> Form:
        base, first, *others = operation.operands
        inner = llvm_types.layout(operation.detail, self._region.module)
        parts = [self.form(base, place), self.whole(first, place, is_signed=True)]
        address = parts[0].value + parts[1].value * inner.size
        for index in others:
            offset, name = (0, inner.element) if inner.element else inner.fields[int(index.text)]
            is_array, inner = inner.element is not None, llvm_types.layout(name, self._region.module)
            parts.append(self.whole(index, place, is_signed=True))
            address += parts[-1].value * inner.size if is_array else offset
        return _combined(address, *parts)

    def _arithmetic(self, operation: Operation, place: Block | None) -> Form:
        name, operands = operation.name, operation.operands
        last = int(operands[-1].text) if operands and operands[-1].text.lstrip("-").isdigit() else None
        if name == "getelementptr":
            return self._address(operation, place)
        if name in ("copy", "trunc", "ptrtoint", "ptrtoaddr"):
            return self.form(operands[0], place)
        if name in ("sext", "zext") and operands[0].is_whole:
            return self.whole(operands[0], place, is_signed=name == "sext" or "nneg" in operation.flags)
        if name in ("add", "sub", "mul") or (name == "or" and "disjoint" in operation.flags):
            a, b = (self.form(each, place) for each in operands)
            return _combined(
                a.value * b.value if name == "mul" else a.value + b.value * (-1 if name == "sub" else 1), a, b
            )
        if (name == "shl" and last is not None) or (name == "xor" and last == -1):
            a = self.form(operands[0], place)
            return _combined(a.value * 2**last if name == "shl" else -a.value - 1, a)
        if name in ("ashr", "lshr") and last is not None:
            a = self.whole(operands[0], place, is_signed=name == "ashr")
            return _combined(polynomials.apply("floordiv", a.value, Polynomial.of(2**last)), a)
        if name == "and" and last is not None:
            return self._masked(operands[0], last, place)
        if name in _DIVISIONS:
            a, b = (self.whole(each, place, is_signed=name[0] == "s") for each in operands)
            # Rounding towards zero is rounding down only from zero on.
            return _combined(polynomials.apply(_DIVISIONS[name], a.value, b.value), a, b).given(
                [a.value, b.value - 1]
            )
        if name == "call" and (function := _EXTREMA.get(operation.detail.rpartition(".")[0])):
            a, b = (self.whole(each, place, is_signed=operation.detail[5] == "s") for each in operands)
            return _combined(polynomials.apply(function, a.value, b.value), a, b)
        raise LeftAloneError(
            "an address or a bound depends on a branch" if name == "select" else _DEPENDS_ON_DATA
        )

    def _masked(self, value: Value, mask: int, place: Block | None) -> Form:
        """For a mask that keeps the low bits, or the high ones."""
        form, period = self.form(value, place), mask + 1 if mask > 0 else -mask
        if period.bit_count() != 1:
            raise LeftAloneError("an address or a bound depends on single bits")
        if period >= 2**31 and mask > 0:  # This is how LLVM writes the widening of an unsigned int.
            return form.given([form.value, -form.value + mask])
        low = polynomials.apply("mod", form.value, Polynomial.of(period))
        return _combined(low if mask > 0 else form.value - low, form)

    def difference(self, comparison: Operation, place: Block) -> Form:
        """The left side of an `icmp`, less the right."""
        if comparison.name != "icmp" or not comparison.operands[0].is_whole:
            raise LeftAloneError("its end is not one comparison of a counter")
        a, b = (
            self.whole(each, place, is_signed=comparison.detail[0] != "u") for each in comparison.operands
        )
        return _combined(a.value - b.value, a, b)

    def repeats(self, loop: Loop) -> Form:
        """How often the loop's test lets it go on. A negative number stands for zero."""
        if loop not in self._repeats:
            self._repeats[loop] = None
            try:
                self._repeats[loop] = self._solved_test(loop)
            except LeftAloneError:
                del self._repeats[loop]
                raise
        if (found := self._repeats[loop]) is None:
            raise LeftAloneError(_DEPENDS_ON_DATA)
        return found

    def trips(self, loop: Loop) -> Form:
        """How often the body runs. A negative number stands for zero."""
        found = self.repeats(loop)
        return (
            found
            if self._region.frames[loop].tests_first
            else _combined(found.value + 1, found).given([found.value])
        )

    def _solved_test(self, loop: Loop) -> Form:
        frame, counter = self._region.frames[loop], counter_of(loop)
        branch = frame.test.instructions[-1]
        test = self._region.definition(branch.operation.operands[0].text)
        if test is None:
            raise LeftAloneError("its end is not one comparison of a counter")
        difference, relation = self.difference(test.operation, frame.test), test.operation.detail[-2:]
        if frame.test.successors[0] == frame.exit.name:
            relation = _NEGATED[relation]
        slope, start = difference.value.split(counter)
        step = slope.example(2)
        # From here on, the loop goes on while `start + slope * counter` is below zero.
        if relation in ("gt", "ge") or (relation == "ne" and step < 0):
            slope, start, step = -slope, -start, -step
        if relation == "eq" or step <= 0 or slope.varies:
            raise LeftAloneError("its counter does not move towards its bound")
        start -= relation in ("le", "ge")
        count = polynomials.apply("floordiv", slope - 1 - start, slope)
        found = Form(count).given([slope - 1])
        if relation == "ne":  # The counter must hit the bound.
            found = found.given([count, -start - count * slope])
        for condition in difference.conditions:
            condition.split(counter)  # Being linear, it holds throughout if it does at both ends.
        at_ends = (difference.substitute(counter, each) for each in (Polynomial(), count))
        return _combined(count, found, *at_ends)
