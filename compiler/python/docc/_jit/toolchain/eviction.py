"""Keeps the cache within its size. Only what has an entry's name and its lock file is ever removed."""

import contextlib
import fcntl
import os
import re
import shutil
import time
from typing import NamedTuple

_DEFAULT_LIMIT = "1G"
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}
_ENTRY = re.compile(r"\w+-[0-9a-f]{32}")
_FOLDERS_OF_FILES = ("notes", "databases")
# What has been looked up this lately may be about to be loaded. Scans are no more frequent.
_GRACE_SECONDS = 60


class Item(NamedTuple):
    used: float
    bytes: int
    path: str


def limit() -> int:
    """In bytes."""
    text = os.environ.get("DOCC_CACHE_SIZE", "").strip() or _DEFAULT_LIMIT
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)(?:I?B)?", text.upper())):
        raise ValueError(f"DOCC_CACHE_SIZE={text!r} is not allowed; use a size such as 500M or 2G")
    return int(float(found[1]) * _UNITS[found[2]])


def _children(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _bytes(entry: os.DirEntry[str]) -> int:
    if entry.is_dir(follow_symlinks=False):
        return sum(map(_bytes, _children(entry.path)))
    return entry.stat(follow_symlinks=False).st_size


def items(root: str) -> list[Item]:
    """The least recently used first."""
    found = []
    for folder in (root, *(os.path.join(root, name) for name in _FOLDERS_OF_FILES)):
        for entry in _children(folder):
            with contextlib.suppress(OSError):
                is_own = os.path.isfile(os.path.join(entry.path, "lock") if folder == root else entry.path)
                if is_own and _ENTRY.fullmatch(entry.name) and not entry.is_symlink():
                    found.append(Item(entry.stat().st_mtime, _bytes(entry), entry.path))
    return sorted(found)


def _remove(path: str) -> bool:
    """Leaves an entry that is being built."""
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        if not os.path.isdir(path):
            os.unlink(path)
            return True
        fcntl.flock(
            stack.enter_context(open(os.path.join(path, "lock"), "rb")), fcntl.LOCK_EX | fcntl.LOCK_NB
        )
        shutil.rmtree(path)
        return True
    return False


def clear(root: str) -> list[Item]:
    """Returns what has been removed."""
    return [item for item in items(root) if _remove(item.path)]


def keep_within(root: str, most: int) -> None:
    stamp, now = os.path.join(root, "scanned"), time.time()
    with contextlib.suppress(OSError):
        if os.path.exists(stamp) and abs(now - os.path.getmtime(stamp)) < _GRACE_SECONDS:
            return
        with open(stamp, "w"):
            os.utime(stamp)
        found = items(root)
        excess = sum(item.bytes for item in found) - most
        for item in found:
            if excess > 0 and time.time() - os.path.getmtime(item.path) > _GRACE_SECONDS:
                excess -= item.bytes * _remove(item.path)
