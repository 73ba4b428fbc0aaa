"""Keeps a copy of a database that a team has published."""

import contextlib
import functools
import os
import tempfile
import threading
import time
import urllib.parse
import urllib.request
from pathlib import Path

from docc._errors import warn_of_speed
from docc._jit.toolchain import _layout, _private
from docc._tools.tune import database

_FRESH_SECONDS, _RETRY_SECONDS = 3600, 300
_PATIENCE_SECONDS = 3.0
_MAX_BYTES = 256 << 20


def _download(url: str, path: str) -> None:
    if urllib.parse.urlsplit(url).scheme not in ("http", "https"):
        raise ValueError("only http and https are supported")
    with urllib.request.urlopen(url, timeout=10 * _PATIENCE_SECONDS) as response:
        data = response.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise ValueError("it is too large")
    with tempfile.TemporaryDirectory(dir=os.path.dirname(path)) as folder:
        with open(draft := os.path.join(folder, "draft"), "wb") as file:
            file.write(data)
        try:
            database.read(draft)
            if not data:
                raise database.DatabaseError
        except database.DatabaseError:
            raise ValueError("it is not a whole tuning database that this docc can read") from None
        os.replace(draft, path)


def _without_secrets(url: str) -> str:
    scheme, _, rest = url.partition("?")[0].partition("://")
    return f"{scheme}://{rest.rpartition('@')[2]}"


def _path(url: str, root: str, kind: str) -> str:
    folder = _private.make_folder(os.path.join(root, "databases"))
    return os.path.join(folder, f"{kind}-{_layout.digest(url.encode())}")


def _is_younger(path: str, seconds: float) -> bool:
    with contextlib.suppress(OSError):
        return abs(time.time() - os.path.getmtime(path)) < seconds
    return False


def fetch(url: str, root: str) -> str | None:
    """Renews the copy, however long that takes. Returns what has gone wrong."""
    try:
        _download(url, _path(url, root, "tuning"))
    except Exception as error:
        return type(error).__name__ if "@" in url else str(getattr(error, "reason", error))
    return None


@functools.cache
def copy_of(url: str, root: str) -> str:
    """A path, which may have no file. A slow download goes on in the background, for later compilations."""
    path, failure = _path(url, root, "tuning"), Path(_path(url, root, "failure"))
    if _is_younger(path, _FRESH_SECONDS):
        return path
    if _is_younger(str(failure), _RETRY_SECONDS):
        problem = failure.read_text(errors="replace") or None
    else:
        problems: list[str | None] = []
        thread = threading.Thread(target=lambda: problems.append(fetch(url, root)), daemon=True)
        thread.start()
        thread.join(_PATIENCE_SECONDS)
        problem = (
            problems[0]
            if problems
            else f"no answer within {_PATIENCE_SECONDS:g} s (`docc doctor` waits longer)"
        )
        if problem:
            with contextlib.suppress(OSError):
                failure.write_text(problem, errors="replace")
    if problem:
        instead = "An earlier copy is used" if os.path.exists(path) else "Schedules come from the cost model"
        warn_of_speed(f"Cannot fetch the tuning database {_without_secrets(url)}: {problem}. {instead}.")
    return path
