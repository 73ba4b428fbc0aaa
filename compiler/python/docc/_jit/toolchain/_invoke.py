"""Runs the C compiler, and explains its failures."""

import contextlib
import errno
import os
import shlex
import signal
import subprocess
import threading
from collections.abc import Iterator

from docc import _garbage
from docc._jit.toolchain.compiler import Compiler
from docc._jit.toolchain.errors import ToolchainError

# How libc and zig word a full disk.
_DISK_FULL = ("No space left on device", "Disk quota exceeded", "NoSpaceLeft", "DiskQuota")
# With less source than this, starting another compiler and linking cost more than they save.
_BYTES_PER_PART = 12_000
_MAX_PARTS = 8
# From this many lines in one C function on, the time that gcc's -O2 takes grows with their square.
_LONG_LINES = 2000
# Straight-line arithmetic becomes a few very wide lines, which are measured in bytes instead.
_WIDE_LINE, _LONG_BYTES = 1000, 100_000
# From here on -O1 is quadratic too, in its points-to analysis, which -Og leaves out.
_HUGE_BYTES = 200_000
# Code without a loop takes microseconds either way, so it goes without optimization much sooner.
_LONG_BYTES_WITHOUT_LOOPS = 40_000


def _suited(compiler: Compiler, text: bytes) -> Compiler:
    """The compiler, with less optimization if the C text has a very long function."""
    functions = [each.splitlines() for each in text.split(b"\n}\n")]
    lines = max(map(len, functions))
    if b"for (" not in text and b"while (" not in text:
        size = max(sum(map(len, each)) for each in functions)
        effort = "0" if size > _LONG_BYTES_WITHOUT_LOOPS or lines > _LONG_LINES else "2"
    else:
        size = max(sum(len(line) for line in each if len(line) > _WIDE_LINE) for each in functions)
        effort = "g" if size > _HUGE_BYTES else "1" if size > _LONG_BYTES or lines > _LONG_LINES else "2"
    return compiler._replace(effort=effort)


def compile_library(compiler: Compiler, level: str, source: str, scratch: str, root: str) -> str:
    """Builds the C file `source` in the folder `scratch`, and returns the library's path there.

    Raises `OSError` when the disk is to blame, and `ToolchainError` otherwise.
    """
    with open(source, "rb") as file:
        text = file.read()
    output, compiler = os.path.join(scratch, "library.so"), _suited(compiler, text)
    environment, parts = _environment(compiler, scratch, root), _parts(compiler, text)
    command = compiler.command_line(level, source, output)
    if parts > 1:
        objects = [os.path.join(scratch, f"part{k}.o") for k in range(parts)]
        commands = [
            compiler.part_command_line(level, source, each, k, parts) for k, each in enumerate(objects)
        ]
        # After a failure, the build in one piece tells what is wrong.
        if not any(status for status, _ in _run(commands, environment)):
            command = compiler.link_command_line(level, objects, output)
    _check(command, *_run([command], environment)[0], output, source)
    return output


def run_all(compiler: Compiler, commands: list[list[str]], scratch: str, root: str) -> None:
    """Runs commands that each have an `-o`, several at once."""
    environment, width = _environment(compiler, scratch, root), compiler.processes
    for first in range(0, len(commands), width):
        some = commands[first : first + width]
        for command, outcome in zip(some, _run(some, environment), strict=True):
            _check(command, *outcome, command[command.index("-o") + 1], None)


def _check(command: list[str], status: int, log: str, output: str, source: str | None) -> None:
    if status == 0 and _is_elf(output):
        return
    if any(phrase in log for phrase in _DISK_FULL):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if status < 0:
        outcome = f"was killed by signal {-status}"
    else:
        outcome = f"failed with status {status}" if status else "wrote no library"
    raise ToolchainError(
        f"The C compiler {outcome}.\nCommand: {shlex.join(command)}\n{log}\n"
        + (f"The source is kept in {source}. " if source else "")
        + "DOCC_BACKEND_COMPILER chooses another compiler."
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


def _parts(compiler: Compiler, text: bytes) -> int:
    """How many compilers should share the C text."""
    functions = text.count(b"\n#if DOCC_BUILDS(") - 1
    return min(len(text) // _BYTES_PER_PART, functions, compiler.processes, _MAX_PARTS)


def _start(command: list[str], environment: dict[str, str]) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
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


def _run(commands: list[list[str]], environment: dict[str, str]) -> list[tuple[int, str]]:
    """Runs the commands at once, and returns the status and the output of each."""
    with contextlib.ExitStack() as stack:
        processes = []
        for command in commands:
            with _interrupts_deferred():
                processes.append(stack.enter_context(_start(command, environment)))
                stack.callback(_stop, processes[-1])
        _garbage.catch_up()
        logs = [process.communicate()[0].decode(errors="replace").rstrip() for process in processes]
        return [(process.returncode, log) for process, log in zip(processes, logs, strict=True)]


@contextlib.contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """A Ctrl-C while a process starts would lose its number, and leave it running."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    frames = []
    signal.signal(signal.SIGINT, lambda _, frame: frames.append(frame))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if frames:
            handler(signal.SIGINT, frames[0])


def _stop(process: subprocess.Popen[bytes]) -> None:
    """The driver leads a process group, so this also stops the programs that it started."""
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _is_elf(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read(4) == b"\x7fELF"
    except FileNotFoundError:
        return False
