"""Guesses at the text of a function that was typed in, and so is in no file. The caller checks each guess."""

import re
import sys
from collections.abc import Iterator
from types import CodeType

_RECENT_LINES = 2000


def _from_prompt(name: str) -> Iterator[str]:
    """Each `def` of this name in readline's history, newest first, with its decorators."""
    if (readline := sys.modules.get("readline")) is None:
        return
    last = readline.get_current_history_length()
    lines = [readline.get_history_item(k) or "" for k in range(max(last - _RECENT_LINES, 1), last + 1)]
    # A statement starts at the margin, and takes in what follows its decorators and what is indented.
    statements = re.findall(r"^(?:@.*\n)*\S.*\n(?:[ \t)\]].*\n)*", "\n".join(lines) + "\n", re.MULTILINE)
    yield from (each for each in reversed(statements) if name in each)


def _from_magic(name: str) -> Iterator[str]:
    """The bodies of IPython's cells that start with a line such as `%%time`."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    for cell in reversed(shell.history_manager.input_hist_raw if shell else []):
        if cell.lstrip().startswith("%%") and name in cell:
            yield shell.transform_cell(cell.lstrip().partition("\n")[2])  # type: ignore[union-attr]


def texts(code: CodeType) -> Iterator[str]:
    name = code.co_name.strip("<>")
    if code.co_filename == "<stdin>":
        yield from _from_prompt(name)
    elif code.co_filename == "<string>" and sys.argv[:1] == ["-c"]:
        yield sys.orig_argv[-len(sys.argv)].removeprefix("-c")
    elif code.co_filename.startswith(("<timed ", "<magic-")):
        yield from _from_magic(name)
