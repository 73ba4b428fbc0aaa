"""A lock between threads and processes that ends with its holder, and that nobody waits on forever."""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator

# A holder may be suspended (Ctrl-Z, a debugger) for any length of time.
_PATIENCE_SECONDS = 30.0
_POLL_SECONDS = 0.01

_descriptors: set[int] = set()


@contextlib.contextmanager
def try_holding(path: str) -> Iterator[bool]:
    """Yields whether the lock is held: not if the wait was too long, or the file system has no locks."""
    owner = os.getpid()
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        _descriptors.add(descriptor)
        yield _acquire(descriptor)
    finally:
        if os.getpid() == owner:
            _descriptors.discard(descriptor)
            with contextlib.suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)


def _acquire(descriptor: int) -> bool:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(_POLL_SECONDS)
        except OSError:
            return False
        else:
            return True
    return False


def _forget_in_child() -> None:
    """A forked child shares its parent's locks, and would keep them alive if the parent were killed."""
    while _descriptors:
        os.close(_descriptors.pop())


os.register_at_fork(after_in_child=_forget_in_child)
