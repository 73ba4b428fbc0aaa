"""Keeps a copy of a database that a team has published."""

import contextlib
import functools
import os
import tempfile
import threading
import time
import urllib.parse
import urllib.request
import warnings

from docc._build import _layout, _private
from docc._errors import DoccPerformanceWarning
from docc._tuning import database

_FRESH_SECONDS = 3600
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


@functools.cache
def copy_of(url: str, root: str) -> str:
    """A path, which may have no file. A slow download goes on in the background, for later compilations."""
    path = os.path.join(
        _private.make_folder(os.path.join(root, "databases")), f"tuning-{_layout.digest(url.encode())}"
    )
    with contextlib.suppress(OSError):
        if 0 <= time.time() - os.path.getmtime(path) < _FRESH_SECONDS:
            return path
    problems: list[str | None] = []

    def fetch() -> None:
        try:
            _download(url, path)
        except Exception as error:
            problems.append(str(getattr(error, "reason", error)) if "@" not in url else type(error).__name__)
        else:
            problems.append(None)

    thread = threading.Thread(target=fetch, name="docc tuning database", daemon=True)
    thread.start()
    thread.join(_PATIENCE_SECONDS)
    if problem := problems[0] if problems else f"no answer within {_PATIENCE_SECONDS:g} s":
        instead = "An earlier copy is used" if os.path.exists(path) else "Schedules come from the cost model"
        message = f"Cannot fetch the tuning database {_without_secrets(url)}: {problem}. {instead}."
        warnings.warn(message, DoccPerformanceWarning, stacklevel=2)
    return path
