"""The JSON files that users keep. Each names its format and its version."""

import contextlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from typing import Any, TypeAlias

Path: TypeAlias = str | os.PathLike[str]


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: Path, data: bytes) -> None:
    """What was there stays whole if this fails."""
    target = os.path.realpath(path)
    temporary = f"{target}.{uuid.uuid4().hex[:8]}.tmp"
    try:
        with open(temporary, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, temporary)
        os.replace(temporary, target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)


def head(kind: str, version: int) -> dict[str, Any]:
    return {"format": f"docc.{kind}", "version": version}


def text(kind: str, version: int, content: dict[str, Any]) -> str:
    return json.dumps(head(kind, version) | content) + "\n"


@contextlib.contextmanager
def reading(path: Path, kind: str, version: int) -> Iterator[dict[str, Any]]:
    """Takes any version up to `version`.

    Whatever is wrong with the content, also within the `with` block, is a ValueError.
    """
    with open(path, "rb") as file:
        data = file.read()
    try:
        document = json.loads(data)
        if not isinstance(document, dict) or document.get("format") != f"docc.{kind}":
            raise ValueError("it is another kind of file")
        if document["version"] not in range(1, version + 1):
            raise ValueError(f"it has version {document['version']!r}, which needs a later docc")
        yield document
    except (ValueError, TypeError, KeyError, AttributeError, IndexError, RecursionError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"Cannot read {os.fspath(path)} as a {kind.rpartition('.')[2]}: {reason}") from None
