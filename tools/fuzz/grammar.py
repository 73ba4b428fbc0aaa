"""Writes text from templates in which single capital letters stand for parts."""

import random
import re
from collections.abc import Mapping, Sequence

_SIMPLE_OPTIONS = 4


class Grammar:
    """The first four options of each part must lead to an end."""

    def __init__(self, parts: Mapping[str, Sequence[str]], choices: random.Random) -> None:
        self._parts, self._choices = parts, choices

    def expand(self, text: str, depth: int = 0) -> str:
        def part(found: re.Match[str]) -> str:
            options = self._parts.get(found[0])
            if options is None:
                return found[0]
            return self.expand(
                self._choices.choice(options[: _SIMPLE_OPTIONS if depth > 1 else None]), depth + 1
            )

        return re.sub(r"\b[A-Z]\b", part, text)

    def one_of(self, templates: Sequence[str]) -> str:
        return self.expand(self._choices.choice(templates))
