"""The C function that stands before a lifted region. It runs the lifted code if that is right and worth it.

It returns 1 if it has, and 0 if the original loops must run. Its arithmetic is on 128 bits, so that sizes of
up to 2^31 cannot overflow it.
"""

import math
from typing import NamedTuple

from docc._cc import arrays
from docc._cc.errors import LeftAloneError
from docc._cc.evolution import counter_of
from docc._cc.lifting import MAX_SIZE, Lifted
from docc._cc.llvm_text import Instruction, Value
from docc._cc.llvm_types import SCALAR_BYTES
from docc._cc.plan import Plan
from docc._cc.polynomials import Polynomial, Symbol


class Entry(NamedTuple):
    name: str
    text: str
    inputs: list[Value]
    """Its parameters, before the last: that is an array for the results."""
    results: list[Instruction]


def word_type(value: Value) -> str:
    """The type in which an input or a result is passed."""
    return "double" if value.type in ("float", "double") else "ptr" if value.type == "ptr" else "i64"


def _literal(number: int) -> str:
    if abs(number) < 2**63:
        return f"(wide){number}L"
    return f"((wide){number >> 32}L * 4294967296L + {number % 2**32}L)"


class _Body:
    """Statements that compute each symbol when it is first asked for."""

    def __init__(self, plan: Plan, inputs: dict[Value, str]) -> None:
        self._plan, self._space, self._inputs = plan, plan.space, inputs
        self.lines: list[str] = []
        self._names: dict[Symbol, str | None] = {}
        self._tested: set[Polynomial] = set()

    def decline_if(self, condition: str) -> None:
        self.lines.append(f"if ({condition}) return 0;")

    def parameter(self, value: Value) -> str:
        return self._inputs.setdefault(value, f"input{len(self._inputs)}")

    def text(self, value: Polynomial) -> str:
        largest = sum(
            abs(c) * math.prod(2**64 if x.type == "ptr" else MAX_SIZE for x in m) for m, c in value.terms
        )
        if largest >= 2**126:
            raise LeftAloneError("its addresses are too complicated")
        terms = (" * ".join([_literal(c), *map(self._name, monomial)]) for monomial, c in value.terms)
        return f"({' + '.join(terms) or '(wide)0'})"

    def require(self, condition: Polynomial) -> None:
        if condition not in self._tested and (condition.constant is None or condition.constant < 0):
            self.decline_if(f"{self.text(condition)} < 0")
            self._tested.add(condition)

    def loads(self) -> list[Symbol]:
        return [each for each in self._names if each.kind == "load"]

    def _name(self, symbol: Symbol) -> str:
        if symbol not in self._names:
            self._names[symbol] = None
            value = self._computed(symbol)
            name = self._names[symbol] = f"s{len(self.lines)}"
            self.lines.append(f"const wide {name} = {value};")
            if symbol.type == "i64":
                self.decline_if(f"{name} < -{MAX_SIZE}L || {name} > {MAX_SIZE}L")
        if (found := self._names[symbol]) is None:
            raise LeftAloneError("it cannot be told beforehand whether its pointers are valid")
        return found

    def _computed(self, symbol: Symbol) -> str:
        if symbol.kind == "input":
            return f"(long){self.parameter(Value(symbol.type, symbol.name))}"
        if symbol.kind == "load":
            self._require_readable(symbol)
            return f"*(const docc_unaligned_{symbol.type}*)(long){self.text(symbol.arguments[0])}"
        if symbol.kind in ("floordiv", "mod"):
            self.require(symbol.arguments[1] - 1)
        return f"docc_{symbol.kind}({', '.join(map(self.text, symbol.arguments))})"

    def _require_readable(self, load: Symbol) -> None:
        """A size or a pointer is loaded ahead of time only if the original loops are sure to load it too."""
        region, (address,) = self._plan.region, load.arguments
        if len(base := address.factors()) == 1 and base[0].kind == "input" and address.offset >= 0:
            end = address.offset + SCALAR_BYTES[load.type]
            if base[0].name.startswith("@") or end <= region.function.readable_bytes(base[0].name):
                return
        sites = [each for each in self._plan.evolution.load_sites[load] if region.always_runs(each[0].block)]
        if not sites:
            raise LeftAloneError("it loads a pointer or a size only under a condition")
        instruction, form = min(sites, key=lambda site: len(region.loops_that_must_run(site[0].block)))
        loops = region.loops_that_must_run(instruction.block)
        for source in (form, *map(self._plan.evolution.trips, loops)):
            for condition in sorted(source.conditions):
                self.require(self._space.least(self._space.natural(condition)))
        choices = [conditions for _, conditions in self._space.corners(loops, Polynomial())]
        for condition in max(choices, key=self._space.is_likely):
            self.require(condition)


def work(plan: Plan) -> list[tuple[int, list[Polynomial]]]:
    """For each loop, the weight of an iteration, and the lengths by which to multiply that."""
    region, space, found = plan.region, plan.space, []
    for loop in region.loops:
        own = [each for each in plan.computed if region.flow.innermost.get(each.block) is loop]
        spans = [space.spans[counter_of(each)] for each in region.loops_around(loop.header)]
        weight = sum(10 if each.opcode == "call" and "fmuladd" not in each.text else 1 for each in own)
        found.append((weight + 1, [space.greatest(end - begin) for begin, end in spans]))
    return found


def _extent(body: _Body, plan: Plan, addresses: list[Polynomial], size: int) -> tuple[str, str]:
    """C for the first byte that may be touched, and for the one after the last."""
    bounds = []
    for function, bound in (("min", plan.space.least), ("max", plan.space.greatest)):
        first, *others = (body.text(each) for each in sorted({bound(x) for x in addresses}))
        body.lines.append(f"wide {(name := f'bound{len(body.lines)}')} = {first};")
        body.lines += [f"{name} = docc_{function}({name}, {each});" for each in others]
        bounds.append(name)
    return bounds[0], f"{bounds[1]} + {size}"


def _test_memory(body: _Body, plan: Plan) -> None:
    """What is written must overlap nothing else, not even the sizes and pointers that were loaded ahead."""
    extents = [_extent(body, plan, each.addresses, each.element_bytes) for each in plan.arrays]
    while untested := plan.space.conditions.copy():
        plan.space.conditions.clear()
        for condition in sorted(untested):
            body.require(condition)
    loaded = [_extent(body, plan, [*each.arguments], SCALAR_BYTES[each.type]) for each in body.loads()]
    for k, (array, (low, high)) in enumerate(zip(plan.arrays, extents, strict=True)):
        body.decline_if(f"(long){body.text(array.start)} % {array.element_bytes}")
        others = [
            extents[j]
            for j, other in enumerate(plan.arrays)
            if (j < k or not other.is_written) and not arrays.are_different_fields(array, other)
        ]
        for other_low, other_high in (*others, *loaded) if array.is_written else ():
            body.decline_if(f"{low} < {other_high} && {other_low} < {high}")


def _member(value: Value) -> str:
    return "f" if word_type(value) == "double" else "i"


def _running(body: _Body, plan: Plan, lifted: Lifted, name: str, level: int) -> None:
    body.lines.append(f"docc_word words[{len(lifted.arguments) + 1}];")
    for k, each in enumerate(lifted.arguments):
        if isinstance(each, Value):
            body.lines.append(f"words[{k}].{_member(each)} = {body.parameter(each)};")
        else:
            body.decline_if(f"(words[{k}].i = {(text := body.text(each))}) != {text}")
    known = [body.text(each) for each in plan.results.values() if each is not None]
    _test_memory(body, plan)
    body.lines += [f"results[{k}].i = {text};" for k, text in enumerate(known, len(lifted.results))]
    body.lines.append(f"return docc_run_region({level}, {name}_lifted, words, results);")


def entry(plan: Plan, lifted: Lifted, name: str, level: int, least_work: int) -> Entry:
    """`level` is the number of the CPU level that the lifted code needs."""
    inputs: dict[Value, str] = {}
    gate, rest = _Body(plan, inputs), _Body(plan, inputs)
    terms = (
        " * ".join([str(weight), *(f"(double)(long)docc_max({gate.text(x)}, 0)" for x in lengths)])
        for weight, lengths in work(plan)
    )
    gate.decline_if(f"__builtin_expect({' + '.join(terms)} < {least_work}, 1)")
    _running(rest, plan, lifted, name, level)
    c_types = {"double": "double", "ptr": "void*", "i64": "long"}
    parameters = ", ".join(
        [*(f"{c_types[word_type(x)]} {own}" for x, own in inputs.items()), "docc_word* results"]
    )
    gate.lines.append(f"return {name}_tested({', '.join([*inputs.values(), 'results'])});")
    # The test for short loops is inlined into the program, and the rest is not.
    heads = (
        f"static __attribute__((noinline)) int {name}_tested",
        f"__attribute__((always_inline)) int {name}",
    )
    functions = (
        "\n  ".join([f"{head}({parameters}) {{", *x.lines]) + "\n}\n"
        for head, x in zip(heads, (rest, gate), strict=True)
    )
    known = [each for each, polynomial in plan.results.items() if polynomial is not None]
    return Entry(
        name,
        "\n".join([f"docc_entry_type {name}_lifted;", *functions]),
        list(inputs),
        [*lifted.results, *known],
    )
