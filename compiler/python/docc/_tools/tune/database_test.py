import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from docc._tools.tune import database, replacing
from docc._tools.tune.database import DatabaseError, Entry, Trial
from docc._tools.tune.space import Machine


def entry(work):
    return Entry(Machine("avx2", 1, 2, 3), {"work": work}, {"jam.rows": 2}, [Trial("jam.rows", 2, 1.5)])


def works(path):
    return sorted(x.features["work"] for x in database.read(str(path)))


def start(code, *arguments):
    head = "import os, sys\nfrom docc._tools.tune.database import *\nfrom docc._tools.tune import database\n"
    head += "entry = lambda work: Entry(Machine('avx2', 1, 2, 3), {'work': work}, {}, [])\n"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen([sys.executable, "-c", head + code, *map(str, arguments)], env=environment)


@pytest.fixture
def path(tmp_path):
    made = tmp_path / "a folder?" / "tuning #1.db"
    database.add(str(made), [entry(k) for k in range(300)])
    return made


def test_entries_come_back(path):
    assert database.read(str(path))[5]._replace(time=0) == entry(5)


def test_a_writer_that_is_killed_leaves_the_earlier_entries(path, monkeypatch):
    monkeypatch.setattr(replacing, "_ABANDONED_SECONDS", 0)
    code = """
def rows():
    yield from ((str(k), 0, "", "x" * 9999, "", "") for k in range(2000))
    os.kill(os.getpid(), 9)
database._insert(sys.argv[1], rows())"""
    assert start(code, path).wait() == -signal.SIGKILL
    assert works(path) == list(range(300))
    database.add(str(path), [entry(300)])
    assert len(works(path)) == 301
    assert list(path.parent.iterdir()) == [path]


def test_what_a_killed_program_has_half_written_in_place_is_undone(path):
    size = path.stat().st_size
    code = """
connection = sqlite3.connect(sys.argv[1])
rows = [(k, "x" * 9999) for k in range(2000)]
connection.executemany("INSERT INTO nests VALUES (?, 0, '', ?, '', '')", rows)
os.kill(os.getpid(), 9)"""
    assert start(code, path).wait() == -signal.SIGKILL
    assert path.stat().st_size > size
    database.add(str(path), [entry(300)])
    assert works(path) == list(range(301)) and len(database._rows(str(path))) == 301


@pytest.mark.parametrize("status", ["0", "(errno = ENOLCK, -1)"], ids=["granted to all", "refused"])
def test_writers_need_no_file_locks(status, tmp_path, monkeypatch):
    """As on NFS that is mounted with `nolock`, and on NFS whose lock service is down."""
    source = f"""#define _GNU_SOURCE
        #include <errno.h>
        #include <linux/fcntl.h>
        #include <sys/syscall.h>
        long syscall(long, ...);
        int fcntl(int file, int command, struct flock* lock) {{
          if (command == F_GETLK) lock->l_type = F_UNLCK;
          if (command == F_GETLK || command == F_SETLK || command == F_SETLKW) return {status};
          return syscall(SYS_fcntl, file, command, lock);
        }}
        int fcntl64(int, int, struct flock*) __attribute__((alias("fcntl")));"""
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "locks.so"]
    subprocess.run(command, input=source, text=True, check=True)
    monkeypatch.setenv("LD_PRELOAD", f"{os.environ.get('LD_PRELOAD', '')} {tmp_path / 'locks.so'}")
    code = "for k in range(40): add(sys.argv[1], [entry(int(sys.argv[2]) + k)]), read(sys.argv[1])"
    writers = [start(code, tmp_path / "new.db", first) for first in (0, 40)]
    assert [x.wait() for x in writers] == [0, 0]
    assert works(tmp_path / "new.db") == list(range(80))


def test_a_slow_writer_that_is_taken_for_dead_loses_nothing(path, monkeypatch):
    monkeypatch.setattr(replacing, "_ABANDONED_SECONDS", 0)
    finish = replacing._keep_permissions

    def overtaken(target, draft):
        finish(target, draft)
        monkeypatch.setattr(replacing, "_keep_permissions", finish)
        database.add(str(path), [entry(301)])

    monkeypatch.setattr(replacing, "_keep_permissions", overtaken)
    database.add(str(path), [entry(300)])
    assert works(path) == list(range(302))


def test_a_link_and_the_permissions_stay(path, tmp_path):
    (link := tmp_path / "link.db").symlink_to(path)
    path.chmod(0o660)
    database.add(str(link), [entry(300)])
    assert (link.is_symlink(), path.stat().st_mode & 0o777, len(works(path))) == (True, 0o660, 301)


@pytest.mark.parametrize("length", [1, 50, 4096, 5000, -4096, -1])
def test_a_truncated_file_is_a_clear_error_and_stays_as_it_is(length, path):
    path.write_bytes(cut := path.read_bytes()[:length])
    for use in (database.read, lambda x: database.add(x, [entry(0)])):
        with pytest.raises(DatabaseError, match=r"tuning #1\.db: .*Move it aside"):
            use(str(path))
    assert path.read_bytes() == cut


@pytest.mark.parametrize(
    ("change", "reason"), [("user_version = 2", "later docc"), ("application_id = 5", "another program")]
)
def test_other_files_are_not_written(change, reason, path):
    sqlite3.connect(path).execute(f"PRAGMA {change}").connection.close()
    with pytest.raises(DatabaseError, match=reason):
        database.add(str(path), [])


def test_rows_that_make_no_sense_are_left_out(path):
    with sqlite3.connect(path) as connection:
        for k, (column, text) in enumerate(
            [("features", '{"work": NaN}'), ("schedule", '{"a": 1.5}'), ("trials", "{"), ("machine", "7")]
        ):
            connection.execute(f"UPDATE nests SET {column} = ? WHERE rowid = ?", (text, k + 1))
    connection.close()
    assert works(path) == list(range(4, 300))


def test_merging_adds_each_entry_once(path, tmp_path):
    other, target = str(tmp_path / "other.db"), str(tmp_path / "all.db")
    database.add(other, [entry(300)])
    assert database.merge(target, [str(path), other, other]) == 301
    assert database.merge(target, [str(path), target]) == 0
    assert works(target) == list(range(301))
    with pytest.raises(DatabaseError, match=r"missing\.db"):
        database.merge(target, [str(tmp_path / "missing.db")])


def test_version_1_is_read_and_added_to(tmp_path):
    copy = shutil.copyfile(Path(__file__).with_name("testdata") / "tuning-1.db", tmp_path / "t.db")
    [old] = database.read(str(copy))
    assert old._replace(time=0) == entry(7)
    database.add(str(copy), [entry(8)])
    assert works(copy) == [7, 8]


def test_a_time_in_the_future_counts_as_the_oldest(path):
    with sqlite3.connect(path) as connection:
        connection.execute("UPDATE nests SET time = 1e11 WHERE rowid = 1")
    connection.close()
    assert [x.time == 0 for x in database.read(str(path))[:2]] == [True, False]
