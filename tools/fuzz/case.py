"""One program with its arguments and options, all as text."""

import enum
import textwrap
from typing import Any, NamedTuple

import numpy as np

_SCRIPT = """\
{headline}
import os

import numpy as np

from docc.python import native

os.environ["DOCC_CPU_LEVEL"] = {level!r}
os.environ["DOCC_STRICT"] = "1"


{source}


{makers}


for target in {targets!r}:
    compiled = native(f, target=target, **{options!r})
    for make in [{names}]:
        for label, function in (("python", f), (target, compiled)):
            arguments = make()
            try:
                print(label, repr(function(*arguments)), *map(repr, arguments), sep="\\n  ")
            except Exception as error:
                print(label, repr(error), sep="\\n  ")
"""

IN_PYTHON = "id(0)"
"""A statement that does nothing, and that only Python runs."""


class Numbers(enum.Enum):
    """The floating-point values for which a program has just one right answer."""

    SHORT = enum.auto()
    """Binary fractions of few digits, whose sums and products are exact however they are grouped."""
    WIDE = enum.auto()
    """Few digits times any power of two, so that products are exact. The terms of sums are SHORT."""
    ANY = enum.auto()
    """All, as the program leaves the compiler no freedom."""


class Case(NamedTuple):
    source: str
    """Defines `f`, and the helpers that it calls."""
    calls: tuple[str, ...]
    """For each call, the body of a function that returns its arguments."""
    targets: tuple[str, ...]
    options: dict[str, Any]
    level: str
    numbers: Numbers = Numbers.SHORT
    is_ordinary: bool = False
    """Whether it is ordinary Python, which may be split. Its lists are compared after an exception too."""

    def script(self, headline: str = "") -> str:
        """A program that needs only NumPy and docc, and prints both outcomes of each call."""
        return _SCRIPT.format(
            headline=textwrap.indent(headline, "# ", lambda _: True),
            level=self.level,
            source=self.source.strip(),
            makers="\n\n\n".join(_maker(f"arguments{k}", call) for k, call in enumerate(self.calls)),
            targets=[target.partition(":")[0] for target in self.targets],
            options=self.options,
            names=", ".join(f"arguments{k}" for k in range(len(self.calls))),
        )


def _maker(name: str, call: str) -> str:
    return f"def {name}():\n{textwrap.indent(call, '    ')}"


def arguments(call: str) -> tuple[Any, ...]:
    """Fresh arguments, the same each time."""
    namespace: dict[str, Any] = {"np": np}
    exec(_maker("make", call), namespace)
    return tuple(namespace["make"]())
