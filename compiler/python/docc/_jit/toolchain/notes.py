"""Small files beside the cache's entries, which only ever save time. A damaged one reads as missing."""

import contextlib
import os

from docc import _environment
from docc._jit.toolchain import _layout, _private, cache, compiler
from docc._jit.toolchain.errors import ToolchainError
from docc._target import cpu

_FOLDER = "notes"


def number(text: str) -> int:
    """A hash that is the same in every process."""
    return int(_layout.digest(text.encode(errors="surrogatepass")), 16)


def _path(name: str, key: str) -> str | None:
    """None where the environment asks for a build, or where a build will have something to complain of."""
    if not _environment.switch("DOCC_REUSE_BINARIES", default=True) or _environment.switch(
        "DOCC_REUSE_SOURCES", default=False
    ):
        return None
    with contextlib.suppress(ToolchainError, OSError):
        root, entry = cache.locate(name, key, compiler.find(), cpu.host())
        return os.path.join(_private.make_folder(os.path.join(root, _FOLDER)), entry)
    return None


def read(name: str, key: str) -> bytes | None:
    if (path := _path(name, key)) is None:
        return None
    try:
        with open(path, "rb") as file:
            checksum, _, data = file.read().partition(b"\n")
    except OSError:
        return None
    return data if _layout.digest(data).encode() == checksum else None


def write(name: str, key: str, data: bytes) -> None:
    if (path := _path(name, key)) is None:
        return
    # Two writers, or a full disk, can leave a mixture, which fails the checksum.
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    with contextlib.suppress(OSError), open(os.open(path, flags, 0o600), "wb") as file:
        file.write(_layout.digest(data).encode() + b"\n" + data)


def intact_library(path: str) -> str | None:
    """The library of the entry in which `path` was one, if that is whole and in today's cache folder."""
    entry = os.path.basename(os.path.dirname(path))
    return _layout.Layout(os.path.join(cache.root(), entry), entry.rpartition("-")[0]).intact_library()
