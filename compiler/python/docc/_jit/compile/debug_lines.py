"""Makes generated C point at the Python that it comes from."""

import os
import re
from typing import TYPE_CHECKING

from docc._errors import SourceLine

if TYPE_CHECKING:
    from docc._jit.compile.build import Job

_MARK = re.compile(r"\s*//@(\d+):(\d+)")


def _directive(place: SourceLine) -> str:
    name = "".join(
        f"\\{byte:03o}" if byte in b'"\\?' or not 32 <= byte < 127 else chr(byte)
        for byte in os.fsencode(place.filename)
    )
    return f'#line {place.line} "{name}"'


def with_line_directives(text: str, job: "Job") -> str:
    """A mark holds to the next one, or to the end of its function."""
    lines: list[str] = []
    place = None
    for line in text.splitlines():
        if mark := _MARK.fullmatch(line):
            place = job.source_line((int(mark[1]), int(mark[2])))
            continue
        if line.startswith(("static int ", "DOCC_OUTLINED int ")) and line.endswith("{"):
            place = job.origin
        elif place and not line.startswith(" "):
            place = None
            lines.append('#line 1 "<generated>"')
        lines += [_directive(place), line] if place else [line]
    return "\n".join(lines) + "\n"
