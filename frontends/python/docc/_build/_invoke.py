"""Runs the C compiler, and explains its failures."""

import contextlib
import errno
import os
import shlex
import signal
import subprocess

from docc._build.compiler import Compiler
from docc._build.errors import ToolchainError

# How libc and zig word a full disk.
_DISK_FULL = ("No space left on device", "Disk quota exceeded", "NoSpaceLeft", "DiskQuota")


def compile_library(compiler: Compiler, level: str, source: str, scratch: str, root: str) -> str:
    """Builds the C file `source` in the folder `scratch`, and returns the library's path there.

    Raises `OSError` when the disk is to blame, and `ToolchainError` otherwise.
    """
    output = os.path.join(scratch, "library.so")
    command = compiler.command_line(level, source, output)
    status, log = _run(command, _environment(compiler, scratch, root))
    if status == 0 and _is_elf(output):
        return output
    if any(phrase in log for phrase in _DISK_FULL):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if status < 0:
        outcome = f"was killed by signal {-status}"
    else:
        outcome = f"failed with status {status}" if status else "wrote no library"
    raise ToolchainError(
        f"The C compiler {outcome}.\nCommand: {shlex.join(command)}\n{log}\n"
        f"The source is kept in {source}. DOCC_BACKEND_COMPILER chooses another compiler."
    )


def _environment(compiler: Compiler, scratch: str, root: str) -> dict[str, str]:
    """Sends temporary files to `scratch`, so that they go when it goes, and asks for English messages."""
    environment = {**os.environ, "TMPDIR": scratch, "LC_ALL": "C"}
    if compiler.is_zig:
        environment["ZIG_LOCAL_CACHE_DIR"] = scratch
        # zig keeps its runtime, which takes seconds to build, in the user's cache folder, and needs one.
        home = environment.get("XDG_CACHE_HOME") or environment.get("HOME", "")
        if not os.access(home, os.W_OK):
            environment.setdefault("ZIG_GLOBAL_CACHE_DIR", os.path.join(root, "zig"))
    return environment


def _run(command: list[str], environment: dict[str, str]) -> tuple[int, str]:
    try:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        raise ToolchainError(
            f"The C compiler {command[0]} cannot be started: {error.strerror}. "
            "DOCC_BACKEND_COMPILER chooses another compiler."
        ) from None
    with process:
        try:
            log, _ = process.communicate()
        except BaseException:
            # The driver leads a process group, so this also stops the programs that it started.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise
    return process.returncode, log.decode(errors="replace").rstrip()


def _is_elf(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read(4) == b"\x7fELF"
    except FileNotFoundError:
        return False
