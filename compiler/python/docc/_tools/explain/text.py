"""An explanation for a terminal."""

import re
import textwrap

from docc import _units
from docc._tools.explain.explanation import Explanation

_MARKS = {"good": "+", "info": ".", "slow": "!"}
_WIDTH = 110
_MAX_ROWS, _MAX_PASSES = 20, 8


def _wrapped(lead: str, text: str) -> str:
    return textwrap.fill(
        text,
        max(_WIDTH, len(lead) + 50),
        initial_indent=lead,
        subsequent_indent=re.sub(r"[^|]", " ", lead),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _about_the_code(explanation: Explanation) -> list[str]:
    parts = []
    *tables, (time_title, times) = explanation._tables()
    for title, rows in tables:
        more = [f"and {len(rows) - _MAX_ROWS} more"] * (len(rows) > _MAX_ROWS)
        body = "\n".join([_units.table(rows[:_MAX_ROWS], left=3), *more])
        parts.append(f"{title}:\n{textwrap.indent(body, '  ')}" if rows else f"{title}: none")
    listed_times = [" ".join(row) for row in times[:_MAX_PASSES]] + ["and shorter passes"] * (
        len(times) > _MAX_PASSES
    )
    parts.append(f"{time_title}\n{_wrapped('  ', ', '.join(listed_times))}")
    parts.append(
        f"The generated C has {explanation.code.count(chr(10))} lines. It is in `.code`, and in the page."
    )
    return parts


def as_text(explanation: Explanation) -> str:
    parts = [explanation._title]
    if causes := explanation._causes():
        lines = [_wrapped(f"  {place + ': ' if place else ''}", text) for place, text in causes]
        parts.append("\n".join(["What holds it back:", *lines]))
    for title, listed in explanation._listings:
        lines = [title]
        for number, text, notes in listed:
            lines.append(f"{number:5} | {text}".rstrip())
            indent = " " * (len(text) - len(text.lstrip()) + 2)
            lines += [_wrapped(f"      | {indent}{_MARKS[x.kind]} ", x.text) for x in notes]
        parts.append("\n".join(lines))
    parts += _about_the_code(explanation) if explanation.code else []
    # Source text must not be able to drive the terminal.
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in "\n\n".join(parts))
