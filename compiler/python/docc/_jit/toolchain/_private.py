"""Makes folders whose content no other user can choose.

The process runs the code that it finds in the cache. So every step of the cache's path, from `/` down and
through symlinks, must be out of other users' reach; then the path stays safe after it has been checked.
"""

import contextlib
import errno
import functools
import os
import stat
from typing import NoReturn

from docc._jit.toolchain.errors import CacheError

_MAX_SYMLINKS = 40


def make_folder(path: str) -> str:
    """Creates what is missing of `path` with mode 0700, checks it, and returns it free of symlinks."""
    remaining = (path if os.path.isabs(path) else os.path.join(os.getcwd(), path)).split(os.sep)
    folder, symlinks = os.sep, 0
    while remaining:
        name = remaining.pop(0)
        if name in ("", "."):
            continue
        if name == "..":
            folder = os.path.dirname(folder)
            continue
        parent = os.lstat(folder)
        shared = _others_can_write(folder, parent)
        if shared and not parent.st_mode & stat.S_ISVTX:
            _refuse_writable(path, folder)
        child = os.path.join(folder, name)
        status = _stat_or_create(child)
        if not _is_trusted(status.st_uid, in_shared_folder=shared):
            _refuse_owner(path, child, status)
        if stat.S_ISLNK(status.st_mode):
            symlinks += 1
            if symlinks > _MAX_SYMLINKS:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), child)
            target = os.readlink(child)
            remaining[:0] = target.split(os.sep)
            if os.path.isabs(target):
                folder = os.sep
        elif stat.S_ISDIR(status.st_mode):
            folder = child
        else:
            raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), child)

    # The last step is held to more: a sticky bit does not keep others from adding files.
    status = os.lstat(folder)
    if status.st_uid != os.geteuid():
        _refuse_owner(path, folder, status)
    if _others_can_write(folder, status):
        _refuse_writable(path, folder)
    return folder


def _stat_or_create(path: str) -> os.stat_result:
    try:
        return os.lstat(path)
    except FileNotFoundError:
        with contextlib.suppress(FileExistsError):  # Someone else was faster; the caller checks who.
            os.mkdir(path, 0o700)
    return os.lstat(path)


def _is_trusted(owner: int, *, in_shared_folder: bool) -> bool:
    # In a sandbox or a rootless container, root looks the same as every other outside user. Such an owner
    # passes for root, except in a folder like /tmp, where anyone could have made the entry.
    return owner in (0, os.geteuid()) or (not in_shared_folder and owner == _outside_uid())


@functools.cache
def _outside_uid() -> int | None:
    """The owner shown for the files of users outside this user namespace, if there are such users."""
    try:
        with open("/proc/self/uid_map", "rb") as file:
            mapped = sum(int(line.split()[2]) for line in file)
        with open("/proc/sys/kernel/overflowuid", "rb") as file:
            return int(file.read()) if mapped < 2**32 - 1 else None
    except OSError:
        return None


def _others_can_write(folder: str, status: os.stat_result) -> bool:
    if status.st_mode & stat.S_IWOTH:
        return True
    # With an access control list, the group's bits stand for every user and group on the list.
    return bool(status.st_mode & stat.S_IWGRP) and (not _is_private_group(status.st_gid) or _has_acl(folder))


def _is_private_group(gid: int) -> bool:
    """Whether this is the user's primary group, named after the user, and with no other member."""
    import grp
    import pwd

    try:
        user, group = pwd.getpwuid(os.geteuid()), grp.getgrgid(gid)
    except KeyError:
        return False
    return gid == user.pw_gid and group.gr_name == user.pw_name and set(group.gr_mem) <= {user.pw_name}


def _has_acl(folder: str) -> bool:
    try:
        return bool(os.getxattr(folder, "system.posix_acl_access"))
    except OSError:
        return False


def _refuse_owner(path: str, step: str, status: os.stat_result) -> NoReturn:
    _refuse(path, f"{step} belongs to another user (uid {status.st_uid})", "Set")


def _refuse_writable(path: str, step: str) -> NoReturn:
    import shlex

    _refuse(path, f"other users can write to {step}", f"Run `chmod go-w {shlex.quote(step)}`, or set")


def _refuse(path: str, reason: str, remedy: str) -> NoReturn:
    raise CacheError(
        f"The cache folder {path} is unsafe: {reason}, and docc runs the code that it finds there. "
        f"{remedy} DOCC_TMP to a folder of your own, such as ~/.cache/docc."
    )
