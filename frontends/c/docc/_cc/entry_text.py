"""The C function that stands before a lifted region. It runs the lifted code if that is right and worth it.

It returns 1 if it has, and 0 if the original loops must run.
"""

from typing import NamedTuple

from docc._cc import objects, overlaps, work
from docc._cc.arrays import Array
from docc._cc.entry_body import Body
from docc._cc.lifting import Lifted
from docc._cc.llvm_text import Instruction, Value
from docc._cc.llvm_types import SCALAR_BYTES
from docc._cc.plan import Plan
from docc._cc.polynomials import Polynomial, extremum

# In instructions: what must be spent on each byte that is copied, to a GPU or so that a run can be undone.
_WORK_FOR_EACH_COPIED_BYTE = 2


class Entry(NamedTuple):
    name: str
    text: str
    inputs: list[Value]
    """Its parameters, before the last: that is an array for the results."""
    results: list[Instruction]


class Gate(NamedTuple):
    """When the lifted code is worth running."""

    least_work: int
    needs_threads: bool
    moves_arrays: bool


def word_type(value: Value) -> str:
    """The type in which an input or a result is passed."""
    return "double" if value.type in ("float", "double") else "ptr" if value.type == "ptr" else "i64"


def _extent(body: Body, lows: list[Polynomial], highs: list[Polynomial]) -> tuple[str, str]:
    """C for the first byte that may be touched, and for the one after the last."""
    bounds = []
    for function, values in (("min", lows), ("max", highs)):
        first, *others = map(body.text, sorted(set(values)))
        body.lines.append(f"wide {(name := f'bound{len(body.lines)}')} = {first};")
        body.lines += [f"{name} = docc_{function}({name}, {each});" for each in others]
        bounds.append(name)
    return bounds[0], bounds[1]


def _require_all(body: Body, plan: Plan) -> None:
    """The conditions on rows come last, as they read tables, which the others show to be there."""
    while untested := plan.space.conditions.copy():
        plan.space.conditions.clear()
        for condition in sorted(
            untested, key=lambda x: (max(map(plan.table_number, x.symbols()), default=-1), x)
        ):
            body.require(condition)


def _rows_interleave(body: Body, plan: Plan, first: Array, second: Array) -> str:
    """C for whether two tables' rows have one pitch and interleave, as if allocated in one loop."""
    if {first.base.kind, second.base.kind} != {"origin"}:
        return "0"
    pitches, widths = [each.strides[0] * each.element_bytes for each in (first, second)], []
    for array in (first, second):
        placed = [(plan.space.at(x.instruction.block), each) for x, each in array.subscripts.items()]
        lasts = (
            extremum("max", (x.greatest(each[k]) for x, each in placed)) for k in range(1, len(array.strides))
        )
        widths.append(
            (sum(map(Polynomial.__mul__, lasts, array.strides[1:]), Polynomial()) + 1) * array.element_bytes
        )
    return f"docc_interleave({', '.join(map(body.text, (*pitches, *widths, second.start - first.start)))})"


def _test_memory(body: Body, plan: Plan) -> None:
    """What is written must overlap nothing else, not even the sizes and pointers that were loaded ahead."""
    known = [each for each in plan.shared_arrays if not each.is_gathered]
    extents = [_extent(body, *each.bounds(plan.space)) for each in known]
    _require_all(body, plan)
    loaded: list[tuple[tuple[str, str], list[Instruction]]] = [
        (_extent(body, [*x.arguments], [x.arguments[0] + SCALAR_BYTES[x.type]]), []) for x in body.loads()
    ]
    for table in plan.tables:
        ends = [[table.address([each[k] for each in box]) + 8 * k for box in table.boxes] for k in (0, 1)]
        loaded.append((_extent(body, *ends), table.loads))
    for array in plan.shared_arrays:
        body.decline_if(f"(long){body.text(array.start)} % {array.element_bytes}")
    for k, (array, (low, high)) in enumerate(zip(known, extents, strict=True)):
        stores = [each.instruction for each in array.stores]
        others = [
            (extents[j], _rows_interleave(body, plan, array, other))
            for j, other in enumerate(known if stores else ())
            if (j < k or not other.stores) and not overlaps.are_apart(array, other, plan.region)
        ]
        for extent, loads in loaded if stores else ():
            if not loads or not objects.have_distinct_types(loads, stores, plan.region.module):
                others.append((extent, "0"))
        for (other_low, other_high), excuse in others:
            body.decline_if(f"{low} < {other_high} && {other_low} < {high} && !{excuse}")


def _require_work_for(body: Body, plan: Plan, sizes: list[str]) -> None:
    """For copying so many bytes."""
    if sizes:
        body.decline_if(f"{_estimate(body, plan)} < {_WORK_FOR_EACH_COPIED_BYTE} * ({' + '.join(sizes)})")


def _offloaded_arrays(body: Body, plan: Plan, lifted: Lifted, gate: Gate) -> str:
    sizes, texts = [], []
    for position, array, extents, is_readable in lifted.arrays:
        axes = [
            f"docc_max({body.text(x)}, 0), {body.text(y)}"
            for x, y in zip(extents, array.strides, strict=True)
        ]
        flags = f"{array.element_bytes}, {int(bool(array.stores))}, {int(is_readable)}"
        texts.append(f"{{(long[]){{{', '.join(axes)}}}, {len(axes)}, {position}, {flags}}}")
        sizes.append(
            " * ".join([str(array.element_bytes), *(f"(double)(long){body.text(x)}" for x in extents)])
        )
    _require_work_for(body, plan, sizes * gate.moves_arrays)
    return f"(docc_array[]){{{', '.join([*texts, '{0}'])}}}"


def _saved_ranges(body: Body, plan: Plan, gate: Gate) -> str:
    """Those that must be restored if a gathered load meets one."""
    written = [each for each in plan.shared_arrays if each.stores] if plan.hazards else []
    ranges = [overlaps.written_range(each, plan.space) for each in written]
    _require_work_for(
        body, plan, [f"(double)(long){body.text(high - low)}" for low, high in ranges if gate.least_work]
    )
    fields = [f"{{(char*)(long){body.text(low)}, {body.text(high - low)}}}" for low, high in ranges]
    return f"(docc_range[]){{{', '.join([*fields, '{0}'])}}}"


def _estimate(body: Body, plan: Plan) -> str:
    terms = (
        " * ".join([str(weight), *(f"(double)(long)docc_max({body.text(x)}, 0)" for x in lengths)])
        for weight, lengths in work.terms(plan)
    )
    return f"({' + '.join(terms)})"


def _member(value: Value) -> str:
    return "f" if word_type(value) == "double" else "i"


def _running(body: Body, plan: Plan, lifted: Lifted, name: str, gate: Gate, *, is_offloaded: bool) -> None:
    for array in (each for each in plan.shared_arrays if each.stores and plan.hazards):
        overlaps.require_filled(array, plan.evolution, plan.space)
    _require_all(body, plan)
    for table in plan.tables:
        body.require_even(table)
    body.lines.append(f"docc_word words[{len(lifted.arguments) + 1}];")
    for k, each in enumerate(lifted.arguments):
        if isinstance(each, Value):
            body.lines.append(f"words[{k}].{_member(each)} = {body.parameter(each)};")
        else:
            body.decline_if(f"(words[{k}].i = {(text := body.text(each))}) != {text}")
    known = [body.text(each) for each in plan.results.values() if each is not None]
    saved = _saved_ranges(body, plan, gate)
    offloaded = _offloaded_arrays(body, plan, lifted, gate) if is_offloaded else "0"
    _test_memory(body, plan)
    body.lines += [f"results[{k}].i = {text};" for k, text in enumerate(known, len(lifted.results))]
    body.lines.append(f"return docc_run_region(&{name}_region, words, results, {saved}, {offloaded});")


def entry(
    plan: Plan, lifted: Lifted, name: str, description: str, gate: Gate, *, is_offloaded: bool
) -> Entry:
    inputs: dict[Value, str] = {}
    first, rest = Body(plan, inputs), Body(plan, inputs)
    first.decline_if(f"__builtin_expect({_estimate(first, plan)} < {gate.least_work}, 1)")
    if gate.needs_threads:
        rest.decline_if("docc_team_size() < 2")
    _running(rest, plan, lifted, name, gate, is_offloaded=is_offloaded)
    c_types = {"double": "double", "ptr": "void*", "i64": "long"}
    parameters = ", ".join(
        [*(f"{c_types[word_type(x)]} {own}" for x, own in inputs.items()), "docc_word* results"]
    )
    first.lines.append(
        f"return DOCC_KEEPING_ERRNO({name}_tested({', '.join([*inputs.values(), 'results'])}));"
    )
    # The test for short loops is inlined into the program, and the rest is not.
    heads = (
        f"static __attribute__((noinline)) int {name}_tested",
        f"__attribute__((always_inline)) int {name}",
    )
    functions = (
        "\n  ".join([f"{head}({parameters}) {{", *x.lines]) + "\n}\n"
        for head, x in zip(heads, (rest, first), strict=True)
    )
    known = [each for each, polynomial in plan.results.items() if polynomial is not None]
    return Entry(name, "\n".join([description, *functions]), list(inputs), [*lifted.results, *known])
