"""How set-up failures reach the user."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class BootstrapError(Exception):
    """A failure that the user can fix; the message says how."""


@contextmanager
def reported() -> Iterator[None]:
    """Ends the program with a message, and no traceback, on a `BootstrapError` or Ctrl-C."""
    try:
        yield
    except BootstrapError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("\nInterrupted. Run the command again to continue.", file=sys.stderr)
        sys.exit(130)
