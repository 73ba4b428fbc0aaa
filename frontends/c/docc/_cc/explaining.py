"""The report of `-docc-explain`: the source of each loop, with what has become of it."""

import sys

from docc import _files
from docc._cc.arguments import Settings
from docc._cc.tuning import Verdict
from docc._errors import SourceLine
from docc._tools.explain.explanation import Explanation, Note, annotated
from docc._tools.explain.page import page

_MOST_LINES = 200


def _notes(verdict: Verdict) -> list[Note]:
    details = verdict.candidate.notes() if verdict.candidate else []
    if verdict.gains is not None:
        gains = ", ".join(verdict.gains) or "no gain"
        return [Note(verdict.place, "good", f"tuned, with {gains}"), *details]
    causes = [each._replace(kind="info") for each in details if each.kind == "slow"]
    return [Note(verdict.place, "slow", f"left alone, as {verdict.reason}", None), *causes]


def _excerpts(spans: list[tuple[SourceLine, int]]) -> list[tuple[SourceLine, range]]:
    """Spans that meet become one."""
    found: list[tuple[SourceLine, range]] = []
    for place, last in sorted(spans):
        end = min(last, place.line + _MOST_LINES) + 1
        if found and found[-1][0].filename == place.filename and place.line < found[-1][1].stop:
            found[-1] = (found[-1][0], range(found[-1][1].start, max(end, found[-1][1].stop)))
        else:
            found.append((place, range(place.line, end)))
    return found


def _explanation(source: str, target: str, verdicts: list[Verdict]) -> Explanation:
    notes = [note for each in verdicts for note in _notes(each) if note.place and note.place.line]
    spans = [(each.place, each.last_line) for each in verdicts if each.place.line]
    spans += [(each.place, each.place.line) for each in notes if each.place]
    return Explanation(
        f"{source}, -docc-tune={target}", [], annotated(_excerpts(spans), notes), [], [], {}, 0, ""
    )


def report(verdicts: dict[str, list[Verdict]], settings: Settings) -> None:
    """The verdicts are by source file."""
    explanations = [_explanation(source, settings.target, each) for source, each in verdicts.items()]
    if settings.explanation:
        _files.write_text(settings.explanation, page(explanations))
    else:
        print(*explanations, sep="\n\n", file=sys.stderr)
