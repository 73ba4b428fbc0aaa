"""Rows behind tables of pointers, as in a `double**` or a vector of vectors.

Rows that were cut from one block, or allocated one after another, lie at equal distances. So each entry of a
table is taken to be `origin + pitch * row`, and the rows are one array. The entry tests that.
"""

import collections
import math
from collections.abc import Callable
from typing import NamedTuple

from docc._cc import polynomials
from docc._cc.errors import LeftAloneError
from docc._cc.evolution import Evolution
from docc._cc.llvm_text import Instruction
from docc._cc.polynomials import Polynomial, Symbol
from docc._cc.ranges import Space

Box = list[tuple[Polynomial, Polynomial]]
"""The first and the last subscript in each dimension."""


class Table(NamedTuple):
    """It has several dimensions if it is itself the rows of another."""

    origin: Symbol
    pitches: list[Symbol]
    start: Polynomial
    """The address of the entry whose subscripts are all zero."""
    steps: list[Polynomial]
    """The bytes between entries."""
    boxes: list[Box]
    """They hold the entries that may be used, and all of theirs can be read."""
    loads: list[Instruction]

    def address(self, subscripts: list[Polynomial]) -> Polynomial:
        return sum((x * step for x, step in zip(subscripts, self.steps, strict=True)), self.start)

    def entry(self, subscripts: list[Polynomial]) -> Polynomial:
        terms = (x * Polynomial.of(pitch) for x, pitch in zip(subscripts, self.pitches, strict=True))
        return sum(terms, Polynomial.of(self.origin))


def split_rows(addresses: list[Polynomial]) -> tuple[list[Symbol], list[list[Polynomial]], list[Polynomial]]:
    """The pitches in the addresses; and for each address, its rows and what is left of it."""
    pitches = sorted({x for each in addresses for x in each.factors() if x.kind == "pitch"})
    rows = [[each.split(pitch)[0] for pitch in pitches] for each in addresses]
    terms = ((term for term in each.terms if set(pitches).isdisjoint(term[0])) for each in addresses)
    return pitches, rows, [*map(Polynomial.total, terms)]


class _Site(NamedTuple):
    """Where a pointer is loaded."""

    address: Polynomial
    load: Instruction | None
    """None for a pointer that is known before the region."""


class Rows:
    def __init__(self, evolution: Evolution, space: Space) -> None:
        self._evolution, self._space = evolution, space
        self.tables: list[Table] = []

    def _site(self, pointer: Symbol | None) -> _Site | None:
        if pointer is None or pointer.kind == "load":
            return pointer and _Site(pointer.arguments[0], None)
        load = self._evolution.region.function.definitions.get(pointer.name)
        if load is None or load.opcode != "load" or " atomic " in load.text or " volatile " in load.text:
            return None
        if pointer.kind == "input":
            return _Site(self._evolution.form(load.operation.operands[0], None).value, None)
        return _Site(
            self._space.natural(self._evolution.form(load.operation.operands[0], load.block).value), load
        )

    def is_in_a_row(self, address: Polynomial) -> bool:
        """Whether its pointer is loaded from a place that only counters choose."""
        pointer = address.pointer
        if pointer is None or pointer.kind != "data" or (site := self._site(pointer)) is None:
            return False
        if (table := site.address.pointer) is None or self._space.depends_on_data(
            site.address - Polynomial.of(table)
        ):
            return False
        return table.kind != "data" or self.is_in_a_row(site.address)

    def symbols_behind(self, address: Polynomial) -> list[Symbol]:
        """Those in the addresses from which its pointer comes."""
        site = self._site(address.pointer) if address.data() else None
        return [*site.address.symbols(), *self.symbols_behind(site.address)] if site else []

    def resolve(
        self, addresses: list[tuple[Polynomial, int]], in_phase: Callable[[Polynomial, int], Polynomial]
    ) -> list[Polynomial]:
        """The addresses, each of which is in a phase of a time loop, with origins and pitches for rows."""
        found = [in_phase(*each) for each in addresses]
        sites: dict[tuple[Symbol, int], _Site] = {}
        waiting = [(address.pointer, phase) for address, (_, phase) in zip(found, addresses, strict=True)]
        for pointer, phase in waiting:
            if pointer and (pointer, phase) not in sites and (site := self._site(pointer)):
                sites[pointer, phase] = site = site._replace(address=in_phase(site.address, phase))
                waiting.append((site.address.pointer, phase))
        while sites:
            groups: dict[Symbol | None, dict[tuple[Symbol, int], _Site]] = collections.defaultdict(dict)
            for key, site in list(sites.items()):
                if (site.address.pointer, key[1]) not in sites:
                    groups[site.address.pointer][key] = site
            entries = {key: x for group in groups.values() for key, x in self._entries(group).items()}
            sites = {key: x for key, x in sites.items() if not any(key in each for each in groups.values())}
            for (pointer, phase), entry in entries.items():
                found = [
                    x.substitute(pointer, entry) if own == phase else x
                    for x, (_, own) in zip(found, addresses, strict=True)
                ]
                for key, site in sites.items():
                    sites[key] = (
                        site._replace(address=site.address.substitute(pointer, entry))
                        if key[1] == phase
                        else site
                    )
        return found

    def _entries(self, sites: dict[tuple[Symbol, int], _Site]) -> dict[tuple[Symbol, int], Polynomial]:
        """For sites with one base. In an array of structs, each field is a table."""
        pitches, rows, rests = split_rows([each.address for each in sites.values()])
        moving = [x for x, site in zip(rests, sites.values(), strict=True) if site.load]
        if not moving:
            return {}
        step = math.gcd(*(c for each in moving for m, c in each.terms if any(x.varies for x in m)))
        shared = set.intersection(*(set(each.terms) for each in moving))
        base = Polynomial.total(x for x in shared if x[0] and not any(each.varies for each in x[0]))
        fields: dict[Polynomial, dict[tuple[Symbol, int], list[Polynomial]]] = collections.defaultdict(dict)
        for (key, site), row, rest in zip(sites.items(), rows, rests, strict=True):
            start = base + rest.offset % step if step else rest
            if (own := (rest - start).divided(step or 1)) is not None:
                fields[start][key] = [*row, *[own] * bool(step)]
            elif site.load:
                raise LeftAloneError("it loads its pointers from places that are too irregular")
        steps = [*map(Polynomial.of, pitches), *[Polynomial.of(step)] * bool(step)]
        entries: dict[tuple[Symbol, int], Polynomial] = {}
        for start, subscripts in fields.items():
            if loads := [(load, each) for key, each in subscripts.items() if (load := sites[key].load)]:
                table = self._table(start, steps, loads)
                entries |= {key: table.entry(each) for key, each in subscripts.items()}
        for (pointer, _), entry in entries.items():
            for gap in () if pointer.varies else (entry - Polynomial.of(pointer),):
                self._space.conditions |= {gap, -gap}
        return entries

    def _table(
        self, start: Polynomial, steps: list[Polynomial], loads: list[tuple[Instruction, list[Polynomial]]]
    ) -> Table:
        boxes: list[tuple[Box, bool]] = []
        for load, subscripts in loads:
            space = self._space.at(load.block)
            space.use(self._evolution.form(load.operation.operands[0], load.block))
            box = [(space.least(each), space.greatest(each)) for each in subscripts]
            boxes.append((box, self._can_be_read(start, load, subscripts, box)))
        readable = [box for box, is_readable in boxes if is_readable]
        if len(steps) == 1 and readable:  # An object has no holes.
            firsts, lasts = zip(*(box[0] for box in readable), strict=True)
            readable = [[(polynomials.extremum("min", firsts), polynomials.extremum("max", lasts))]]
        for box in (box for box, is_readable in boxes if not is_readable):
            inside = (
                [x for (a, b), (c, d) in zip(box, each, strict=True) for x in (a - c, d - b)]
                for each in readable
            )
            if (conditions := next(filter(self._space.is_likely, inside), None)) is None:
                raise LeftAloneError("it loads a row's pointer only under a condition")
            self._space.require_all(conditions)
        name = str(len(self.tables))
        pitches = [Symbol("pitch", f"{name}.{k}") for k in range(len(steps))]
        # The pitches are measured in the first box.
        readable.sort(key=lambda box: any(first == last for first, last in box))
        self.tables.append(
            Table(Symbol("origin", name, "ptr"), pitches, start, steps, readable, [x for x, _ in loads])
        )
        return self.tables[-1]

    def _can_be_read(
        self, start: Polynomial, load: Instruction, subscripts: list[Polynomial], box: Box
    ) -> bool:
        space, varying = (
            self._space,
            [x for each in subscripts for x in each.terms if Polynomial((x,)).varies],
        )
        is_grid = len(
            {m for m, c in varying if abs(c) == 1 and m[0].kind == "counter" and len(m) == 1}
        ) == len(varying)
        if len(box) > 1 and not (is_grid and space.is_rectangular(load.block)):
            return False
        ends = [space.conditions_to_reach(load.block, Polynomial())]
        for subscript, (first, last) in zip(subscripts, box, strict=True):
            from_its_start = (
                [first] if len(box) == 1 and len(start.factors()) == 1 and space.is_likely([first]) else None
            )
            ends.append(space.conditions_to_reach(load.block, subscript - last))
            ends.append(space.conditions_to_reach(load.block, first - subscript) or from_its_start)
        for conditions in () if None in ends else ends:
            space.require_all(conditions or ())
        return None not in ends
