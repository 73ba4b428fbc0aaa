"""Tells apart the files of builds of docc that have one version number."""

import os
import zlib

# Nix, and unzipping a reproducible wheel, give every file one date, which is before the year 2000.
_FIRST_REAL_TIME = 946_684_800


def stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    if status.st_mtime >= _FIRST_REAL_TIME:
        return status.st_size, status.st_mtime_ns
    with open(path, "rb") as file:
        return status.st_size, zlib.crc32(file.read())
