"""Where the cache lives, and which places are refused."""

import grp
import os
import pwd
import struct
from pathlib import Path
from types import SimpleNamespace

import pytest

from docc._jit.toolchain import _private, cache
from docc._jit.toolchain.errors import CacheError

STRANGER = 54321


@pytest.fixture
def open_root(monkeypatch):
    """Uses a path as `DOCC_TMP`, and returns the root that results."""

    def use(path):
        monkeypatch.setenv("DOCC_TMP", str(path))
        return Path(cache.dump_folder("f", "key")).parent

    return use


@pytest.fixture
def give_away(monkeypatch):
    """Makes a file look like another user's; only root could really give it away."""
    owners = {}
    real_lstat = os.lstat

    def lstat(path, **options):
        status = real_lstat(path, **options)
        if str(path) not in owners:
            return status
        return os.stat_result((*status[:4], owners[str(path)], *status[5:]))

    monkeypatch.setattr(os, "lstat", lstat)
    return lambda path, owner=STRANGER: owners.update({str(path): owner})


def folder(path, mode=0o700):
    path.mkdir()
    path.chmod(mode)
    return path


def set_group(monkeypatch, name, members):
    user = SimpleNamespace(pw_name="ada", pw_gid=os.getegid())
    monkeypatch.setattr(pwd, "getpwuid", lambda uid: user)
    monkeypatch.setattr(grp, "getgrgid", lambda gid: SimpleNamespace(gr_name=name, gr_mem=members))


@pytest.mark.parametrize("user", ["ada", "ada@example.org", None, "", "..", "../x", "/x", "a\nb", "x" * 300])
def test_the_default_root_is_private_and_under_the_temp_folder(monkeypatch, tmp_path, user):
    monkeypatch.delenv("DOCC_TMP")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("USER", raising=False)
    if user is not None:
        monkeypatch.setenv("USER", user)
    umask = os.umask(0)
    try:
        entry = Path(cache.dump_folder("f", "key"))
    finally:
        os.umask(umask)
    expected = user if user and user.startswith("ada") else f"uid-{os.geteuid()}"
    assert entry.parent == tmp_path / expected / "DOCC"
    assert {path.stat().st_mode & 0o777 for path in (entry, entry.parent, entry.parent.parent)} == {0o700}


def test_relative_paths_tildes_and_our_own_symlinks_are_resolved(open_root, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "relative").symlink_to("a/b")
    (tmp_path / "absolute").symlink_to(tmp_path / "relative")
    assert open_root("./absolute/../c/") == tmp_path / "a" / "c"
    assert open_root("~/absolute") == tmp_path / "a" / "b"


@pytest.mark.parametrize("mode", [0o777, 0o1777, 0o703])
def test_a_root_that_others_can_write_to_is_refused(open_root, tmp_path, mode):
    root = folder(tmp_path / "root", mode)
    with pytest.raises(CacheError, match=r"chmod go-w .*DOCC_TMP"):
        open_root(root)
    assert not list(root.iterdir())


def test_a_shared_parent_must_be_sticky(open_root, tmp_path):
    parent = folder(tmp_path / "parent", 0o777)
    (parent / "link").symlink_to(folder(tmp_path / "safe"))
    (tmp_path / "link").symlink_to(parent / "root")
    paths = [parent / "root", parent / "link", tmp_path / "link"]
    for path in paths:
        with pytest.raises(CacheError, match=f"can write to {parent},"):
            open_root(path)
    parent.chmod(0o1777)
    for path in paths:
        assert open_root(path) == path.resolve()


@pytest.mark.parametrize("step", ["link", "parent", "parent/root"])
def test_no_step_may_belong_to_another_user(open_root, give_away, tmp_path, step):
    (tmp_path / "link").symlink_to("parent/root")
    open_root(tmp_path / "link")
    give_away(tmp_path / step)
    with pytest.raises(CacheError, match=f"{step} belongs to another user.*Set DOCC_TMP"):
        open_root(tmp_path / "link")


def test_the_superuser_may_own_the_way_there(open_root, give_away, tmp_path):
    (tmp_path / "link").symlink_to("parent/root")
    give_away(tmp_path / "link", 0)
    give_away(tmp_path / "parent", 0)
    assert open_root(tmp_path / "link") == tmp_path / "parent" / "root"


def test_an_entry_that_another_user_left_is_refused(give_away):
    give_away(cache.dump_folder("f", "key"))
    with pytest.raises(CacheError, match="another user"):
        cache.dump_folder("f", "key")


def test_in_a_user_namespace_outsiders_may_own_system_folders(open_root, give_away, monkeypatch, tmp_path):
    outsider = _private._outside_uid() or STRANGER
    monkeypatch.setattr(_private, "_outside_uid", lambda: outsider)
    shared = folder(tmp_path / "shared", 0o1777)
    give_away(shared, outsider)
    give_away(shared / "theirs", outsider)
    assert open_root(shared / "ours" / "root")
    with pytest.raises(CacheError, match="theirs belongs to another user"):
        open_root(shared / "theirs" / "root")


def test_only_a_private_group_may_write(open_root, monkeypatch, tmp_path):
    root = folder(tmp_path / "root", 0o770)
    set_group(monkeypatch, "ada", [])
    assert open_root(root) == root
    for name, members in [("staff", []), ("ada", ["ada", "bob"])]:
        set_group(monkeypatch, name, members)
        with pytest.raises(CacheError, match="other users can write"):
            open_root(root)


def test_an_access_control_list_counts(open_root, monkeypatch, tmp_path):
    root = folder(tmp_path / "root")
    set_group(monkeypatch, "ada", [])
    # (tag, permissions, id) for the owner, one more user, the group, the mask and the others.
    entries = [(1, 7, -1), (2, 7, STRANGER), (4, 0, -1), (16, 7, -1), (32, 0, -1)]
    acl = struct.pack("I", 2) + b"".join(struct.pack("HHi", *entry) for entry in entries)
    try:
        os.setxattr(root, "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("access control lists cannot be set here")
    with pytest.raises(CacheError, match="other users can write"):
        open_root(root)


def test_a_root_that_is_no_folder(open_root, tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    for name in ("file", "file/below", "loop", "x" * 300):
        with pytest.raises(CacheError, match="DOCC_TMP"):
            open_root(tmp_path / name)


def test_a_noexec_mount_is_refused(open_root, monkeypatch, tmp_path):
    monkeypatch.setattr(os, "statvfs", lambda path: SimpleNamespace(f_flag=os.ST_NOEXEC))
    with pytest.raises(CacheError, match=r"noexec.*DOCC_TMP"):
        open_root(tmp_path)
