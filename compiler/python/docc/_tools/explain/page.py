"""An explanation as HTML, without scripts or other files. All text is escaped."""

import html
import os
import re
from collections.abc import Iterable, Sequence

from docc._tools.explain.explanation import Explanation, Line


class _Markup(str):
    """Text that has been escaped."""


def _tag(name: str, *content: str, kind: str = "") -> _Markup:
    inner = "".join(
        x if isinstance(x, _Markup) else html.escape(x.encode(errors="backslashreplace").decode())
        for x in content
    )
    return _Markup(f'<{name} class="{kind}">{inner}</{name}>' if kind else f"<{name}>{inner}</{name}>")


def _prose(text: str) -> list[str]:
    return [_tag("code", x) if k % 2 else x for k, x in enumerate(re.split(r"`([^`]*)`", text))]


def _table(rows: Iterable[Sequence[str]]) -> _Markup:
    return _tag("table", *(_tag("tr", *(_tag("td", cell) for cell in row)) for row in rows))


def _line(line: Line) -> _Markup:
    kinds = {x.kind for x in line.notes}
    return _tag(
        "tr",
        _tag("td", str(line.number), kind="number"),
        _tag("td", line.text, kind="source"),
        _tag("td", *(_tag("div", *_prose(x.text), kind=f"note {x.kind}") for x in line.notes)),
        kind="slow" if "slow" in kinds else "noted" if kinds else "",
    )


def fragment(explanation: Explanation) -> str:
    with open(os.path.splitext(__file__)[0] + ".css", encoding="utf-8") as file:
        parts = [_tag("style", _Markup(file.read())), _tag("h2", explanation._title)]
    if causes := explanation._causes():
        items = [_tag("li", _tag("b", place), " ", *_prose(text)) for place, text in causes]
        parts += [_tag("h3", "What holds it back"), _tag("ul", *items)]
    for title, lines in explanation._listings:
        parts += [_tag("h3", title), _tag("table", *map(_line, lines), kind="listing")]
    if not explanation.code:
        return _tag("div", *parts, kind="docc")
    *tables, (time_title, times) = explanation._tables()
    for title, rows in tables:
        parts += [_tag("h3", title), _table(rows) if rows else _tag("p", "None.")]
    parts.append(_tag("details", _tag("summary", time_title), _table(times)))
    parts.append(_tag("details", _tag("summary", "Generated code"), _tag("pre", explanation.code)))
    return _tag("div", *parts, kind="docc")


def page(explanations: Sequence[Explanation]) -> str:
    title = _tag("title", explanations[0]._title if explanations else "docc")
    head = f'<meta charset="utf-8"><meta name="color-scheme" content="light dark">{title}'
    body = "".join(map(fragment, explanations))
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>{body}</body></html>\n'
