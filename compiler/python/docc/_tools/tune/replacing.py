"""Lets writers on several machines take turns at a file, without the file locks that NFS may lack.

A writer changes a draft, and renames that over the file, so readers need no lock at all. The turn is that
of the writer whose draft lies in the folder FILE.lock. It gets there by renaming a folder of its own, which
fails while that name has a folder that is not empty. Another writer ends the turn of a dead one by deleting
its draft. If that one was only slow, its own rename then fails and it starts again, so no change is lost.
"""

import contextlib
import errno
import os
import shutil
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

_Result = TypeVar("_Result")

_ABANDONED_SECONDS = 5.0
_PATIENCE_SECONDS = 60.0
_POLL_SECONDS = 0.01


def _drafts(lock: Path) -> dict[Path, tuple[int, int]]:
    """With what tells whether each is still being written."""
    with contextlib.suppress(FileNotFoundError):
        return {draft: (draft.stat().st_size, draft.stat().st_mtime_ns) for draft in lock.iterdir()}
    return {}


def _take_turn(lock: Path, deadline: float) -> Path:
    """Returns an empty draft. The clocks of other machines are not relied on."""
    name = uuid.uuid4().hex
    (own := Path(f"{lock}-{name}")).mkdir()
    try:
        shutil.copymode(own.parent, own)  # Whoever may write there may have to end this turn.
        (own / name).touch()
        seen, since = _drafts(lock), time.monotonic()
        while (now := time.monotonic()) < deadline:
            try:
                return own.rename(lock) / name
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                    raise
            if (drafts := _drafts(lock)) != seen:
                seen, since = drafts, now
            elif now - since > _ABANDONED_SECONDS:
                for draft in drafts:
                    draft.unlink(missing_ok=True)
            time.sleep(_POLL_SECONDS)
        raise TimeoutError(f"other writers have held {lock} for {_PATIENCE_SECONDS:g} s")
    finally:
        shutil.rmtree(own, ignore_errors=True)


def _keep_permissions(target: Path, draft: Path) -> None:
    if not target.exists():
        return
    if not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    status = target.stat()
    for owner in (-1, status.st_uid):  # A member of the group may set that, but only root the owner.
        with contextlib.suppress(PermissionError):
            os.chown(draft, owner, status.st_gid)
    shutil.copymode(target, draft)


def replace(path: str, fill: Callable[[str], _Result]) -> _Result:
    """Replaces the file by a draft that `fill` writes, and returns its result.

    `fill` may read the file, and may be called again. It must not create the draft if that has gone.
    """
    target, deadline = Path(path).resolve(), time.monotonic() + _PATIENCE_SECONDS
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = Path(f"{target}.lock")
    while True:
        draft = _take_turn(lock, deadline)
        try:
            result = fill(str(draft))
            with open(draft, "r+b") as file:
                os.fsync(file)
            _keep_permissions(target, draft)
            draft.rename(target)
            return result
        except Exception:
            if draft.exists():
                raise
        finally:
            draft.unlink(missing_ok=True)
            with contextlib.suppress(OSError):  # It may be the next writer's by now.
                lock.rmdir()
