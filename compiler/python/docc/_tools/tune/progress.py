"""The progress bar of a search."""

import sys

_WIDTH = 24


class Bar:
    """Redraws one line in a terminal or a notebook. A log gets only the last."""

    def __init__(self, title: str, *, shown: bool) -> None:
        self._title, self._shown, self._line = title, shown and sys.stderr is not None, ""
        self._redraws = self._shown and (sys.stderr.isatty() or "ipykernel" in sys.modules)

    def update(self, share: float, text: str) -> None:
        done = round(_WIDTH * min(share, 1))
        self._line = f"{self._title} [{'#' * done}{'.' * (_WIDTH - done)}] {text}".ljust(len(self._line))
        if self._redraws:
            print(f"\r{self._line}", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._shown:
            print("" if self._redraws else self._line.rstrip(), file=sys.stderr)
