import ctypes
import errno
import os
from pathlib import Path

import pytest

from docc import _version
from docc._jit.toolchain import _layout, cache, compiler
from docc._jit.toolchain.errors import CacheError, ToolchainError
from docc._target import cpu


@pytest.fixture(autouse=True)
def use_gcc(clean_environment, monkeypatch):
    monkeypatch.setenv("DOCC_BACKEND_COMPILER", "gcc")


def returning(value):
    return f"int f(void) {{ return {value}; }}\n"


def build(value=42, name="f", key="key"):
    return cache.library(name, key, lambda: returning(value))


def without_generating():
    return cache.library("f", "key", lambda: pytest.fail("generate was called"))


def run(entry):
    return ctypes.CDLL(entry.library).f()


def test_a_miss_and_then_a_hit():
    folder = cache.dump_folder("f", "key")
    Path(folder, "dump.txt").touch()
    entry = build()
    assert (entry.folder, entry.built, run(entry)) == (folder, True, 42)
    assert Path(entry.source).read_text() == returning(42)
    assert without_generating() == entry._replace(built=False)
    assert set(os.listdir(folder)) == {"f.c", Path(entry.library).name, "checksum", "lock", "dump.txt"}


@pytest.mark.parametrize("name", ["<lambda>", "", "../../up", "-o", "名前", "a\0\n\udc80 b", "x" * 1000])
def test_any_name_and_key_will_do(tmp_path, name):
    entry = build(f"42 /* {name!r} é \udc80 */", name=name, key=name)
    assert Path(entry.folder).parent == tmp_path / "cache"
    assert run(entry) == 42


def test_everything_that_shapes_the_library_is_in_the_key(monkeypatch, script, tmp_path):
    changes = [
        lambda: monkeypatch.setattr(_version, "__version__", "99"),
        lambda: monkeypatch.setattr(_layout, "FORMAT", -1),
        lambda: monkeypatch.setattr(compiler, "_OPTIMIZATION", {"2": ("-O0",)}),
        lambda: monkeypatch.setattr(cpu, "detected", lambda: cpu.Cpu("avx2", 1, 2, 3)),
        lambda: monkeypatch.setattr(cpu, "detected", lambda: cpu.Cpu("avx2", 1, 2, 4)),
        lambda: monkeypatch.setenv("DOCC_CPU_LEVEL", "baseline"),
        lambda: monkeypatch.setenv("DOCC_BACKEND_COMPILER", "gcc -g"),
        lambda: monkeypatch.setenv("DOCC_BACKEND_COMPILER", script(tmp_path / "cc")),
        lambda: script(tmp_path / "cc", "# upgraded"),
    ]
    folders = {cache.dump_folder("f", "key"), cache.dump_folder("f", "other key")}
    for change in changes:
        change()
        folders.add(cache.dump_folder("f", "key"))
    assert len(folders) == len(changes) + 2


DAMAGE = {
    "truncated": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "emptied": lambda path: path.write_bytes(b""),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "last byte changed": lambda path: path.write_bytes(path.read_bytes()[:-1] + b"\xff"),
    "deleted": Path.unlink,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("pattern", ["*.so", "checksum"])
def test_a_damaged_entry_is_rebuilt(pattern, damage):
    (path,) = Path(build().folder).glob(pattern)
    DAMAGE[damage](path)
    entry = build()
    assert (entry.built, run(entry)) == (True, 42)
    assert not without_generating().built


def test_a_deleted_source_comes_back():
    os.unlink(build().source)
    assert Path(build().source).read_text() == returning(42)


def test_a_rebuild_leaves_a_loaded_library_alone(monkeypatch):
    first = build(1)
    loaded, inode = ctypes.CDLL(first.library), os.stat(first.library).st_ino
    monkeypatch.setenv("DOCC_REUSE_BINARIES", "0")
    same = build(1)
    assert same == first
    assert os.stat(same.library).st_ino != inode
    different = build(2)
    assert different.library != first.library
    assert (loaded.f(), run(different)) == (1, 2)
    monkeypatch.setenv("DOCC_REUSE_BINARIES", "1")
    assert without_generating().library == different.library


def test_an_edited_source_is_used_only_on_request(monkeypatch):
    monkeypatch.setenv("DOCC_REUSE_SOURCES", "1")
    original = build(1)
    for value in (2, 3):
        Path(original.source).write_text(returning(value))
        assert run(without_generating()) == value
    monkeypatch.delenv("DOCC_REUSE_SOURCES")
    assert run(without_generating()) == 1
    assert Path(original.source).read_text() == returning(3)


def test_a_repaired_source_is_not_served_to_other_runs(monkeypatch):
    with pytest.raises(ToolchainError):
        build("undeclared")
    Path(cache.dump_folder("f", "key"), "f.c").write_text(returning(2))
    monkeypatch.setenv("DOCC_REUSE_SOURCES", "1")
    assert run(without_generating()) == 2
    monkeypatch.setenv("DOCC_REUSE_SOURCES", "0")
    assert run(build(1)) == 1


@pytest.mark.parametrize("variable", ["DOCC_REUSE_BINARIES", "DOCC_REUSE_SOURCES"])
def test_a_bad_switch_lists_the_allowed_values(monkeypatch, variable):
    monkeypatch.setenv(variable, "yes")
    with pytest.raises(ValueError, match=f"{variable}='yes'.*0, 1"):
        build()


def test_an_error_in_generate_comes_through_unchanged(tmp_path):
    with pytest.raises(FileNotFoundError):
        cache.library("f", "key", (tmp_path / "missing").read_text)
    assert os.listdir(cache.dump_folder("f", "key")) == ["lock"]
    assert run(build()) == 42


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
@pytest.mark.parametrize("operation", ["mkdir", "open", "replace"])
def test_a_full_or_read_only_disk_stops_builds_but_not_hits(monkeypatch, operation, code):
    def fail(*arguments, **options):
        raise OSError(code, os.strerror(code))

    build()
    with monkeypatch.context() as disk:
        disk.setattr(os, operation, fail)
        with pytest.raises(CacheError, match=f"{os.strerror(code)}.*DOCC_TMP") as caught:
            build(key="new")
        assert caught.value.errno == code
        assert run(without_generating()) == 42


def test_a_disk_that_fills_up_under_the_compiler(monkeypatch, script, tmp_path):
    body = "echo 'ld: final link failed: No space left on device' >&2; exit 1"
    monkeypatch.setenv("DOCC_BACKEND_COMPILER", script(tmp_path / "cc", body))
    with pytest.raises(CacheError, match="No space left"):
        build()
