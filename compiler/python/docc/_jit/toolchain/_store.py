"""Writes the files of one cache entry.

A file is made in a scratch folder and renamed into place, so it appears whole, and a mapped library is
never written to. That alone makes concurrent builds right; the lock only keeps them from being repeated.
Nothing is synced: what a power cut damages fails the checksum and is built again.
"""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator

from docc._jit.toolchain import _layout, _lock

_LOCKED_SCRATCH = "scratch-locked-"
_UNLOCKED_SCRATCH = "scratch-unlocked-"


@contextlib.contextmanager
def scratch_folder(layout: _layout.Layout) -> Iterator[str]:
    """Waits for other builders of the entry, and yields an empty folder that is removed afterwards."""
    with _lock.try_holding(os.path.join(layout.folder, "lock")) as locked:
        if locked:
            _remove_abandoned_scratch(layout.folder)
        scratch = tempfile.mkdtemp(prefix=_LOCKED_SCRATCH if locked else _UNLOCKED_SCRATCH, dir=layout.folder)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def put_text(path: str, text: str, scratch: str) -> None:
    draft = os.path.join(scratch, "draft")
    with open(draft, "wb") as file:
        file.write(text.encode(errors="backslashreplace"))
    os.replace(draft, path)


def put_library(layout: _layout.Layout, draft: str) -> str:
    """Moves the library `draft` into the entry, and returns its checksum.

    Libraries from earlier builds stay, because another process may be about to load one.
    """
    checksum = _layout.file_digest(draft)
    os.replace(draft, layout.library(checksum))
    return checksum


def _remove_abandoned_scratch(folder: str) -> None:
    """For the holder of the lock, a scratch folder that was made under the lock is a dead builder's."""
    for name in os.listdir(folder):
        if name.startswith(_LOCKED_SCRATCH):
            shutil.rmtree(os.path.join(folder, name), ignore_errors=True)
