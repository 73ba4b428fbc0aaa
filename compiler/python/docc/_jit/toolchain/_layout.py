"""Names the files of one cache entry, and tells whether they are whole.

    NAME-KEY/
        NAME.c              the source
        NAME-CHECKSUM.so    a library; its path follows from its bytes, because dlopen goes by path
        checksum            says which library was built from the generated source
        lock, scratch-*/    used during a build

The time of the folder is that of its last use.
A library built from a source that may have been edited never gets into `checksum`, so no lookup finds it.
"""

import contextlib
import hashlib
import os
from typing import NamedTuple

FORMAT = 1
"""Part of every key. It goes up whenever the files' meaning changes."""

_DIGEST_LENGTH = 32


class Layout(NamedTuple):
    """The paths in an entry's folder."""

    folder: str
    stem: str
    suffixes: tuple[str, str] = (".c", ".so")
    """Of the source, and of what is built from it."""

    @property
    def source(self) -> str:
        return os.path.join(self.folder, f"{self.stem}{self.suffixes[0]}")

    @property
    def checksum(self) -> str:
        return os.path.join(self.folder, "checksum")

    def library(self, checksum: str) -> str:
        return os.path.join(self.folder, f"{self.stem}-{checksum}{self.suffixes[1]}")

    def intact_library(self) -> str | None:
        """The library built from the generated source, unless the entry is incomplete or damaged."""
        with contextlib.suppress(OSError):
            os.utime(self.folder)
        try:
            with open(self.checksum, encoding="ascii") as file:
                expected = file.read(_DIGEST_LENGTH)
            library = self.library(expected)
            return library if file_digest(library) == expected and os.path.isfile(self.source) else None
        except (OSError, ValueError):
            return None


def stem_for(name: str) -> str:
    """A short form of `name` that every file system, locale and shell takes as it is."""
    plain = "".join(letter if letter.isascii() and letter.isalnum() else "_" for letter in name)
    return plain.strip("_")[:48] or "function"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_DIGEST_LENGTH]


def file_digest(path: str) -> str:
    with open(path, "rb") as file:
        return digest(file.read())
