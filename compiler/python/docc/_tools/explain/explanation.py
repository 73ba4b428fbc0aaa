"""The report that `explain` returns."""

import dataclasses
import linecache
import os
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from docc import _files, _units
from docc._errors import SourceLine
from docc._tools.explain import sources

_MAX_CAUSES = 5
# A line with less than this share of the slowest one's work is no cause worth naming.
_LEAST_WEIGHT = 0.02


class Note(NamedTuple):
    place: SourceLine | None
    kind: str
    """"good", "info" or "slow"."""
    text: str
    weight: float | None = 0
    """Roughly, the cycles that it concerns. None if there is no telling."""


class Temporary(NamedTuple):
    place: SourceLine | None
    name: str
    shape: str
    bytes: int | None
    is_in_loop: bool


class Check(NamedTuple):
    place: SourceLine | None
    failure: str
    when: str


class Line(NamedTuple):
    number: int
    text: str
    notes: Sequence[Note]


class Listing(NamedTuple):
    title: str
    lines: Sequence[Line]


def where(place: SourceLine | None) -> str:
    return f"{os.path.basename(place.filename)}:{place.line}" if place else ""


def merged(notes: Sequence[Note]) -> list[Note]:
    """Says each thing once for each line. One reason may stop both threads and vectors."""
    groups: dict[tuple[object, str], dict[str, Note]] = {}
    for note in notes:
        head, _, reason = note.text.partition(": ") if note.text.startswith("not ") else ("", "", note.text)
        groups.setdefault((note.place and note.place[:2], reason), {}).setdefault(head, note)
    result = []
    for (_, reason), group in groups.items():
        worst = max(group.values(), key=lambda x: x.kind == "slow")
        result.append(worst._replace(text=f"{' and '.join(group)}: {reason}".removeprefix(": ")))
    return result


def listings(places: Sequence[SourceLine], notes: Sequence[Note]) -> list[Listing]:
    """The functions that the places and the notes are in, with each note under its line."""
    return annotated(sources.listings([*places, *(x.place for x in notes if x.place)]), notes)


def annotated(excerpts: Sequence[tuple[SourceLine, range]], notes: Sequence[Note]) -> list[Listing]:
    by_line: dict[tuple[str, int], list[Note]] = {}
    for note in merged(notes):
        if note.place:
            by_line.setdefault(note.place[:2], []).append(note)
    result = []
    for (filename, _, function), numbers in excerpts:
        text = "".join(linecache.getline(filename, n).rstrip("\r\n").expandtabs(4) + "\n" for n in numbers)
        lines = [
            Line(n, line, by_line.get((filename, n), []))
            for n, line in zip(numbers, textwrap.dedent(text).split("\n"), strict=False)
        ]
        result.append(Listing(f"{function}, in {filename}", lines))
    return result


@dataclasses.dataclass(frozen=True, repr=False)
class Explanation:
    """`str` gives it as text, and a notebook shows it as a page. `code` is the generated C."""

    _title: str
    _notes: Sequence[Note]
    _listings: Sequence[Listing]
    _temporaries: Sequence[Temporary]
    _checks: Sequence[Check]
    _seconds: dict[str, float]
    _cycles: float
    code: str

    def _causes(self) -> list[tuple[str, str]]:
        """Where, and what."""
        slow = sorted((x for x in merged(self._notes) if x.kind == "slow"), key=lambda x: -(x.weight or 0))
        least = _LEAST_WEIGHT * max([self._cycles, *(x.weight or 0 for x in slow)])
        return [(where(x.place), x.text) for x in slow if x.weight is None or x.weight >= least][:_MAX_CAUSES]

    def _tables(self) -> list[tuple[str, list[list[str]]]]:
        arrays = [
            [
                where(x.place),
                x.name,
                x.shape,
                "" if x.bytes is None else _units.size(x.bytes),
                "in a loop" * x.is_in_loop,
            ]
            for x in sorted(dict.fromkeys(self._temporaries), key=lambda x: -(x.bytes or 0))
        ]
        checks = [[where(x.place), x.when, x.failure] for x in dict.fromkeys(self._checks)]
        times = [[name, _units.duration(x)] for name, x in sorted(self._seconds.items(), key=lambda x: -x[1])]
        cached = "" if "C compiler" in self._seconds else ", with the library from the cache"
        total = _units.duration(sum(self._seconds.values()))
        return [
            ("New arrays", arrays),
            ("Checks that remain", checks),
            (f"Compile time: {total}{cached}", times),
        ]

    def __str__(self) -> str:
        from docc._tools.explain.text import as_text

        return as_text(self)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from docc._tools.explain.page import fragment

        return fragment(self)

    def save(self, path: _files.Path) -> None:
        """Writes a web page that needs no other file."""
        from docc._tools.explain.page import page

        _files.write_text(path, page([self]))
