"""The tuning database: an SQLite file to which rows are only ever added. docs/tuning.md has the format."""

import contextlib
import json
import os
import sqlite3
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from docc._tools.tune import replacing
from docc._tools.tune.space import Machine

VERSION = 1
_APPLICATION = int.from_bytes(b"docc")
_TABLE = """CREATE TABLE nests (
    id TEXT PRIMARY KEY, time REAL NOT NULL, machine TEXT NOT NULL, features TEXT NOT NULL,
    schedule TEXT NOT NULL, trials TEXT NOT NULL)"""
_COLUMNS = "id, time, machine, features, schedule, trials"
_PATIENCE_SECONDS = 2
_CLOCK_SKEW_SECONDS = 600


class DatabaseError(RuntimeError):
    """A file cannot serve as a tuning database. It is left as it was."""


class Trial(NamedTuple):
    key: str
    value: int
    speedup: float
    """Over the best schedule up to then."""


class Entry(NamedTuple):
    machine: Machine
    features: Mapping[str, float]
    schedule: Mapping[str, int]
    trials: Sequence[Trial]
    time: float = 0


def default_path() -> str:
    home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(home, "docc", "tuning.db")


def url() -> str | None:
    named = os.environ.get("DOCC_TUNING_DB", "").strip()
    return named if "://" in named else None


def own_path() -> str:
    """The file that `tune` writes to. A published database is only read."""
    named = os.environ.get("DOCC_TUNING_DB", "").strip()
    return os.path.expanduser(named) if named and not url() else default_path()


def _has_table(connection: sqlite3.Connection) -> bool:
    def one(query: str) -> Any:
        return connection.execute(query).fetchone()[0]

    application, version = one("PRAGMA application_id"), one("PRAGMA user_version")
    if not application and not one("SELECT count(*) FROM sqlite_master"):
        return False
    if application != _APPLICATION:
        raise sqlite3.DatabaseError("it is another program's database")
    if version != VERSION:
        raise sqlite3.DatabaseError(f"it has version {version}, which needs a later docc")
    if not one("SELECT count(*) FROM sqlite_master WHERE name = 'nests' AND type = 'table'"):
        raise sqlite3.DatabaseError("it has no table of nests")
    if one("PRAGMA quick_check(1)") != "ok":
        raise sqlite3.DatabaseError("it is damaged")
    return True


@contextlib.contextmanager
def _explaining(action: str, path: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        reason = getattr(error, "strerror", None) or error
        remedy = "The file is unchanged. Move it aside, or set" if os.path.exists(path) else "Set"
        raise DatabaseError(
            f"Cannot {action} the tuning database {path}: {reason}. {remedy} DOCC_TUNING_DB to another."
        ) from None


def _connect(path: str, query: str) -> contextlib.closing[sqlite3.Connection]:
    address = f"{Path(path).absolute().as_uri()}?{query}"
    return contextlib.closing(sqlite3.connect(address, _PATIENCE_SECONDS, isolation_level=None, uri=True))


@contextlib.contextmanager
def _reading(path: str) -> Iterator[sqlite3.Connection | None]:
    """Gives None if there are no rows yet. Writers replace the file whole, so no lock is needed."""
    # Another program may have changed it in place and been killed. SQLite undoes that, if it may write.
    has_journal = os.path.exists(f"{os.path.realpath(path)}-journal")
    with _connect(path, "mode=rw" if has_journal else "mode=ro&immutable=1") as connection:
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.execute("BEGIN")
        exists = _has_table(connection)
        # SQLite reads the missing end of a last page as zeros, and takes a file of one byte for empty.
        if os.path.getsize(path) % connection.execute("PRAGMA page_size").fetchone()[0]:
            raise sqlite3.DatabaseError("it is cut short")
        yield connection if exists else None


def _insert(path: str, rows: Sequence[Sequence[Any]]) -> int:
    def fill(draft: str) -> int:
        with (
            _reading(path) if os.path.exists(path) else contextlib.nullcontext() as old,
            _connect(draft, "mode=rw&nolock=1") as new,
        ):
            new.execute("PRAGMA trusted_schema = OFF")
            new.execute("PRAGMA journal_mode = OFF")
            new.execute("PRAGMA synchronous = OFF")
            if old:
                old.backup(new)
            new.execute("BEGIN")
            if not old:
                new.execute(_TABLE)
                new.execute(f"PRAGMA application_id = {_APPLICATION}")
                new.execute(f"PRAGMA user_version = {VERSION}")
            new.executemany(f"INSERT OR IGNORE INTO nests ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", rows)
            new.execute("COMMIT")
            return new.total_changes

    with _explaining("write to", path):
        return replacing.replace(path, fill)


def _rows(path: str) -> list[Any]:
    if not os.path.exists(path):
        raise DatabaseError(f"There is no tuning database {path}.")
    with _explaining("read", path), _reading(path) as connection:
        return connection.execute(f"SELECT {_COLUMNS} FROM nests").fetchall() if connection else []


def add(path: str, entries: Iterable[Entry]) -> None:
    """All of them or none. The file is made if it is missing."""
    parts = ((x.machine._asdict(), x.features, x.schedule, x.trials) for x in entries)
    _insert(path, [(uuid.uuid4().hex, time.time(), *map(json.dumps, each)) for each in parts])


def _number(value: Any, kind: type = float) -> Any:
    if type(value) not in (int, kind) or not 0 <= value < 1e300:
        raise ValueError(value)
    return value


def _entry(row: Sequence[Any]) -> Entry | None:
    try:
        machine, features, schedule, trials = map(json.loads, row[2:])
        return Entry(
            Machine(str(machine["kind"]), *(_number(machine[name], int) for name in Machine._fields[1:])),
            {name: _number(value) for name, value in features.items()},
            {key: _number(value, int) for key, value in schedule.items()},
            [Trial(str(key), _number(value, int), _number(speedup)) for key, value, speedup in trials],
            # A machine whose clock is ahead must not have the last word for ever.
            _number(row[1]) if row[1] < time.time() + _CLOCK_SKEW_SECONDS else 0,
        )
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def read(path: str) -> list[Entry]:
    """Leaves out rows that make no sense."""
    return [entry for entry in map(_entry, _rows(path)) if entry]


def merge(target: str, sources: Iterable[str]) -> int:
    """Adds the rows that the target lacks, and returns how many."""
    return _insert(target, [row for source in sources for row in _rows(source)])
