"""Scalar evolution: integers and pointers as polynomials in the loops' counters.

Machine integers wrap, so a polynomial equals its value only modulo 2^bits. That is enough for `+`, `-` and
`*`. An operation that looks at the whole value, as a comparison or a widening does, adds the conditions under
which nothing has wrapped. They are tested before the region runs.

A value that is no such polynomial, as an element of an array is, stands for itself, as a symbol of DATA.
"""

import collections
import contextlib

from docc._cc import llvm_text, llvm_types, polynomials, trips
from docc._cc.errors import LeftAloneError
from docc._cc.flow import Loop
from docc._cc.llvm_text import Block, Instruction, Operation, Value
from docc._cc.polynomials import DATA, Form, Polynomial, Symbol
from docc._cc.region import Region

_DIVISIONS = {"sdiv": "floordiv", "udiv": "floordiv", "srem": "mod", "urem": "mod"}
_EXTREMA = {"llvm.smin": "min", "llvm.umin": "min", "llvm.smax": "max", "llvm.umax": "max"}
_DEPENDS_ON_DATA = "an address or a bound depends on the data"
_MAX_RING = 3


def counter_of(loop: Loop) -> Symbol:
    """It counts the finished iterations."""
    return Symbol("counter", loop.header.name)


def _itself(value: Value, kind: str = "data") -> Form:
    return Form(Polynomial.of(Symbol(kind, value.text, value.type)))


def _ring_operation(operation: Operation, a: Polynomial, b: Polynomial) -> Polynomial | None:
    """None unless the operation is one that polynomials have."""
    if operation.name == "add" or "disjoint" in operation.flags:
        return a + b
    if operation.name == "shl" and b.constant is not None:
        return a * (1 << b.constant % 64)
    if operation.name == "xor" and b.constant == -1:
        return -a - 1
    return a - b if operation.name == "sub" else a * b if operation.name == "mul" else None


def _cannot_wrap(operation: Operation, *, is_signed: bool) -> bool:
    """Whether the program's behaviour would be undefined if it did."""
    is_flagged = ("nsw" if is_signed else "nuw") in operation.flags or "disjoint" in operation.flags
    return is_flagged and operation.name != "trunc" and operation.type != "ptr"


class Evolution:
    def __init__(self, region: Region, opaque: set[Block], uncounted: set[Loop]) -> None:
        """What `opaque` blocks compute is an input. The arithmetic of other blocks is looked into."""
        self.region, self._opaque, self.uncounted = region, opaque, uncounted
        self._forms: dict[str, Form] = {}
        self._repeats: dict[Loop, Form | None] = {}
        self._wholes: dict[tuple[Value, Block | None, bool], Form] = {}
        self.load_sites: dict[Symbol, list[tuple[Instruction, Form]]] = collections.defaultdict(list)
        """For each load from a fixed address, the instructions that are sure to make it, and the address."""

    def form(self, value: Value, place: Block | None) -> Form:
        """The value as this block sees it, or with None as it is after the region."""
        if value.text.lstrip("-").isdigit() or value.text in ("null", "undef", "poison"):
            return Form(Polynomial.of(int(value.text) if value.text[-1].isdigit() else 0))
        if not value.is_whole:
            raise LeftAloneError(_DEPENDS_ON_DATA)
        if value.text not in self._forms:
            self._forms[value.text] = self._defined_form(value)
        form, definition = self._forms[value.text], self.region.definition(value.text)
        for loop in self.region.loops_left(definition.block, place) if definition else ():
            if self.has_data_of(form, loop):
                return _itself(value)
            if counter_of(loop) in form.symbols():
                try:
                    repeats = self.repeats(loop)
                except LeftAloneError:
                    return _itself(value)
                if self.region.frames[loop].breaks or repeats.value.data():
                    return _itself(value)
                form = form.substitute(counter_of(loop), repeats.value)
                form = form.given([*repeats.conditions, repeats.value])
        return form

    def has_data_of(self, form: Form, loop: Loop) -> bool:
        names = (each.name for each in form.symbols() if each.kind in DATA)
        return any(self.region.function.definitions[each].block in loop.blocks for each in names)

    def whole(self, value: Value, place: Block | None, *, is_signed: bool) -> Form:
        """As `form`, but the polynomial is the value itself."""
        if (key := (value, place, is_signed)) not in self._wholes:
            self._wholes[key] = self._whole(*key)
        return self._wholes[key]

    def _whole(self, value: Value, place: Block | None, is_signed: bool) -> Form:
        form, half = self.form(value, place), 2 ** (value.bits - 1)
        low = -half if is_signed else 0
        if (constant := form.value.constant) is not None:
            return form._replace(value=Polynomial.of((constant - low) % (2 * half) + low))
        if value.type == "ptr" and not form.value.data():
            return form
        if (unwrapped := self._unwrapped(value, form, place, is_signed=is_signed)) is not None:
            return unwrapped
        if not form.value.data():
            return form.given([form.value - low, -form.value + (low + 2 * half - 1)])
        if value.bits == 64 and not is_signed:
            raise LeftAloneError(_DEPENDS_ON_DATA)
        return _itself(value, "data" if is_signed else "unsigned data")

    def _unwrapped(self, value: Value, form: Form, place: Block | None, *, is_signed: bool) -> Form | None:
        """The whole value, where the way in which it is computed rules out that it has wrapped."""
        (monomial, coefficient), *others = form.value.terms
        is_symbol = not others and coefficient == 1 and [x.type for x in monomial] == [value.type]
        if is_signed and is_symbol and monomial[0].kind in ("input", "load", "data"):
            return form
        definition = self.region.definition(value.text)
        if definition is None or self.region.loops_left(definition.block, place):
            return None
        operation = definition.operation
        if operation.name == "zext" or (operation.name == "sext" and is_signed):
            return form
        if operation.name == "call" and is_signed == operation.detail.startswith("llvm.s"):
            return form if form != _itself(value) else None
        if operation.name in ("urem", "and") and form.value.factors()[0].kind == "mod" and not others:
            return form if coefficient == 1 and (operation.name == "and" or not is_signed) else None
        if _cannot_wrap(operation, is_signed=is_signed):
            a, b = (self.whole(each, place, is_signed=is_signed) for each in operation.operands)
            found = _ring_operation(operation, a.value, b.value)
            return None if found is None else Form.of(found, a, b)
        if operation.name != "phi" or form == _itself(value):
            return None
        first, following = self._incoming(definition)
        increment = self.region.definition(following.text)
        if increment and increment.opcode == "add" and _cannot_wrap(increment.operation, is_signed=is_signed):
            own, step = increment.operation.operands
            if own == value and step.text.lstrip("-").isdigit() and (is_signed or step.text.isdigit()):
                loop = self.region.flow.innermost[definition.block]
                start = self.whole(first, self.region.frames[loop].entry, is_signed=is_signed)
                return Form.of(start.value + Polynomial.of(counter_of(loop)) * int(step.text), start)
        return None

    def _defined_form(self, value: Value) -> Form:
        if value.text.startswith("getelementptr"):
            return self._address(llvm_text.constant_address(value), None)
        if (inside := self.region.definition(value.text)) is not None:
            with contextlib.suppress(LeftAloneError):
                form = self._of_instruction(inside)
                if not any(each.data() for each in form.conditions):
                    return form
            return _itself(value)
        outside = self.region.function.definitions.get(value.text)
        if outside and outside.block not in self._opaque and outside.opcode not in ("phi", "load", "select"):
            with contextlib.suppress(LeftAloneError):
                return self._arithmetic(outside.operation, None)
        return Form(Polynomial.of(Symbol("input", value.text, value.type)))

    def _of_instruction(self, instruction: Instruction) -> Form:
        operation, place = instruction.operation, instruction.block
        if operation.name == "phi":
            return self._ring(instruction) or self._induction(instruction)
        if operation.name != "load":
            return self._arithmetic(operation, place)
        address = self.form(operation.operands[0], place)
        if address.value.varies or any(each.kind == "unknown" for each in address.value.symbols()):
            raise LeftAloneError(_DEPENDS_ON_DATA)
        symbol = Symbol("load", type=operation.type, arguments=(address.value,))
        if self.is_sure(place):
            self.load_sites[symbol].append((instruction, address))
        elif not self.load_sites[symbol] and not self.region.is_always_readable(symbol):
            raise LeftAloneError(_DEPENDS_ON_DATA)
        return Form.of(Polynomial.of(symbol), address)

    def is_sure(self, block: Block) -> bool:
        """Whether it can be told before the region in which iterations the block runs."""
        loops = self.region.loops_that_must_run(block)
        try:
            return self.region.always_runs(block) and not any(self.repeats(x).value.data() for x in loops)
        except LeftAloneError:
            return False

    def _incoming(self, phi: Instruction) -> tuple[Value, Value]:
        """The value in the first iteration, and that in the next."""
        loop = self.region.flow.innermost.get(phi.block)
        if loop is None or loop.header is not phi.block or loop in self.uncounted:
            raise LeftAloneError(_DEPENDS_ON_DATA)
        frame, incoming = (
            self.region.frames[loop],
            dict(zip(phi.operation.sources, phi.operation.operands, strict=True)),
        )
        return incoming[frame.entry.name], incoming[frame.latch.name]

    def _ring(self, phi: Instruction) -> Form | None:
        """For pointers that each iteration of the region's only nest swaps, or passes round."""
        if phi.operation.type != "ptr" or [phi.block] != [each.header for each in self.region.nests]:
            return None
        ring = [phi]
        while (following := self.region.definition(self._incoming(ring[-1])[1].text)) is not phi:
            if (
                not following
                or following.block is not phi.block
                or following.opcode != "phi"
                or len(ring) == _MAX_RING
            ):
                return None
            ring.append(following)
        place = ring.index(min(ring, key=lambda each: each.result))
        firsts = [self.form(self._incoming(each)[0], None) for each in ring[place:] + ring[:place]]
        step = Polynomial.of(counter_of(self.region.nests[0])) + (-place % len(ring))
        return Form.of(polynomials.apply("turn", step, *(each.value for each in firsts)), *firsts)

    def _induction(self, phi: Instruction) -> Form:
        """For a variable to which each iteration adds the same amount."""
        start, next_value = self._incoming(phi)
        loop = self.region.flow.innermost[phi.block]
        # What is found while the variable is still unknown must not be kept.
        unknown, kept = Symbol("unknown", phi.result), (self._forms, self._repeats, self._wholes)
        self._forms = self._forms | {phi.result: Form(Polynomial.of(unknown))}
        self._repeats, self._wholes = dict(self._repeats), {}
        try:
            following = self.form(next_value, self.region.frames[loop].latch)
        finally:
            self._forms, self._repeats, self._wholes = kept
        step, counter = following.value - Polynomial.of(unknown), counter_of(loop)
        own = {Symbol("unknown", each.result) for each in phi.block.instructions}
        if own.union([counter]).intersection(step.symbols()) or self.has_data_of(following, loop):
            raise LeftAloneError(_DEPENDS_ON_DATA)
        first = self.form(start, self.region.frames[loop].entry)
        value = first.value + step * Polynomial.of(counter)
        return Form.of(value, first, following.substitute(unknown, value))

    def _address(self, operation: Operation, place: Block | None) -> Form:
        def index(value: Value) -> Form:
            form = self.form(value, place)
            return (
                form if value.bits == 64 and form.value.data() else self.whole(value, place, is_signed=True)
            )

        base, first, *others = operation.operands
        inner = llvm_types.layout(operation.detail, self.region.module)
        parts = [self.form(base, place), index(first)]
        address = parts[0].value + parts[1].value * inner.size
        for each in others:
            offset, name = (0, inner.element) if inner.element else inner.fields[int(each.text)]
            is_array, inner = inner.element is not None, llvm_types.layout(name, self.region.module)
            parts.append(index(each))
            address += parts[-1].value * inner.size if is_array else offset
        return Form.of(address, *parts)

    def _arithmetic(self, operation: Operation, place: Block | None) -> Form:
        name, operands = operation.name, operation.operands
        last = int(operands[-1].text) if operands and operands[-1].text.lstrip("-").isdigit() else None
        if name == "getelementptr":
            return self._address(operation, place)
        if name in ("copy", "trunc", "ptrtoint", "ptrtoaddr"):
            return self.form(operands[0], place)
        if name in ("sext", "zext") and operands[0].is_whole:
            return self._widened(operation, place)
        if name in ("add", "sub", "mul", "shl", "or", "xor"):
            a, b = (self.form(each, place) for each in operands)
            if (found := _ring_operation(operation, a.value, b.value)) is not None:
                return Form.of(found, a, b)
        if name in ("ashr", "lshr") and last is not None:
            a = self.whole(operands[0], place, is_signed=name == "ashr")
            return Form.of(polynomials.apply("floordiv", a.value, Polynomial.of(2 ** (last % 64))), a)
        if name == "and" and last is not None:
            return self._masked(operands[0], last, place)
        if name in _DIVISIONS:
            a, b = (self.whole(each, place, is_signed=name[0] == "s") for each in operands)
            # Rounding towards zero is rounding down only from zero on.
            signs = [b.value - 1, *[a.value] * (name[0] == "s")]
            return Form.of(polynomials.apply(_DIVISIONS[name], a.value, b.value), a, b).given(signs)
        if name == "call" and (function := _EXTREMA.get(operation.detail.rpartition(".")[0])):
            a, b = (self.whole(each, place, is_signed=operation.detail[5] == "s") for each in operands)
            return Form.of(polynomials.apply(function, a.value, b.value), a, b)
        if name == "select" and operation.type != "ptr":
            return self._selected(operands, place)
        raise LeftAloneError(_DEPENDS_ON_DATA)

    def _widened(self, operation: Operation, place: Block | None) -> Form:
        """`nneg` says that both readings of the operand agree. Only one may be a polynomial."""
        (source,), is_signed = operation.operands, operation.name == "sext" or "nneg" in operation.flags
        found = self.whole(source, place, is_signed=is_signed)
        if "nneg" in operation.flags and found == _itself(source) != self.form(source, place):
            return self.whole(source, place, is_signed=False)
        return found

    def _masked(self, value: Value, mask: int, place: Block | None) -> Form:
        """For a mask that keeps the low bits, or the high ones."""
        form, period = self.form(value, place), mask + 1 if mask > 0 else -mask
        if period.bit_count() != 1 or period > 2**62:
            raise LeftAloneError(_DEPENDS_ON_DATA)
        if form.value.data():
            form = _itself(value)
        elif period >= 2**31 and mask > 0:  # This is how LLVM writes the widening of an unsigned int.
            return form.given([form.value, -form.value + mask])
        low = polynomials.apply("mod", form.value, Polynomial.of(period))
        return Form.of(low if mask > 0 else form.value - low, form)

    def _selected(self, operands: list[Value], place: Block | None) -> Form:
        """For a choice by a comparison of counters, as in `i == 0 ? n - 1 : i - 1`."""
        test = self.region.definition(operands[0].text)
        if test is None or self.region.loops_left(test.block, place):
            raise LeftAloneError(_DEPENDS_ON_DATA)
        holds, (a, b) = trips.as_inequality(self, test), (self.form(each, place) for each in operands[1:])
        if any(each.value.data() for each in (holds, a, b)) or not holds.value.varies:
            raise LeftAloneError(_DEPENDS_ON_DATA)
        return Form.of(polynomials.apply("select", holds.value, a.value, b.value), holds, a, b)

    def difference(self, comparison: Operation, place: Block) -> Form:
        """The left side of an `icmp`, less the right."""
        if comparison.name != "icmp" or not comparison.operands[0].is_whole:
            raise LeftAloneError("its end is not one comparison of a counter")
        a, b = (self.whole(x, place, is_signed=comparison.detail[0] != "u") for x in comparison.operands)
        return Form.of(a.value - b.value, a, b)

    def repeats(self, loop: Loop) -> Form:
        """How often the loop's test lets it go on. A negative number stands for zero."""
        if loop not in self._repeats and loop not in self.uncounted:
            self._repeats[loop] = None
            try:
                self._repeats[loop] = trips.solved_test(self, loop, counter_of(loop))
            except LeftAloneError:
                del self._repeats[loop]
                raise
        if (found := self._repeats.get(loop)) is None:
            raise LeftAloneError(_DEPENDS_ON_DATA)
        return found

    def trips(self, loop: Loop) -> Form:
        """How often the body runs, if nothing breaks out of it. A negative number stands for zero."""
        found = self.repeats(loop)
        if self.region.frames[loop].tests_first:
            return found
        return Form.of(found.value + 1, found).given([found.value])
