"""The build cache: folders that are filled once, and never change afterwards."""

import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

from tools.bootstrap.errors import BootstrapError

_STAMP = ".complete"


def root() -> Path:
    """Returns `$DOCC_BUILD_CACHE`, by default `docc-ng` in the user's cache folder."""
    if chosen := os.environ.get("DOCC_BUILD_CACHE"):
        path = Path(chosen).resolve()
    else:
        path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "docc-ng").resolve()
    if any(character.isspace() for character in str(path)):
        raise BootstrapError(
            f"the toolchain cannot run from '{path}'. Set DOCC_BUILD_CACHE to a path without spaces."
        )
    return path


def ensure(name: str, description: str, fill: Callable[[Path], None]) -> Path:
    """Returns the cache folder `name`, calling `fill(folder)` unless an earlier call completed.

    conda packages record their own location, so a folder is filled in place, not renamed into
    place. A file lock keeps other processes out meanwhile, and a stamp written last tells a
    complete folder from the remains of an interrupted run.
    """
    import fcntl  # Windows lacks it, and has to get as far as the launcher's refusal.

    folder = root() / name
    if (folder / _STAMP).exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        guard = open(f"{folder}.lock", "w")  # noqa: SIM115
    except OSError as error:
        raise BootstrapError(
            f"cannot write to {folder.parent}: {error.strerror}. Set DOCC_BUILD_CACHE to a writable folder."
        ) from error
    with guard:
        try:
            fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            _report(f"Waiting for another process to install {description} ...")
            fcntl.flock(guard, fcntl.LOCK_EX)
        if not (folder / _STAMP).exists():
            _report(f"Installing {description} ...")
            start = time.monotonic()
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            (folder / _STAMP).touch()
            _report(f"Installed {folder} in {time.monotonic() - start:.0f} s")
    return folder


def _report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
