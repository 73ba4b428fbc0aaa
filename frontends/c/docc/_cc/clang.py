"""Finds the underlying compiler, and runs it."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from docc._cc.errors import DriverError
from docc._jit.toolchain import compiler


class Clang(NamedTuple):
    driver: tuple[str, ...]
    """The command that takes the user's arguments."""
    bare: tuple[str, ...]
    """The command for IR and for generated C. Unlike `zig cc`, it adds no flags of its own."""

    def run_bare(self, *arguments: str) -> None:
        command = [*self.bare, "-Qunused-arguments", "-Wno-override-module", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            raise DriverError(
                f"clang failed on docc's own files. Tuning needs clang 19 or newer; with that, this is a "
                f"fault in docc. Please report it.\nCommand: {shlex.join(command)}\n{done.stderr}"
            )


def find(*, is_cpp: bool) -> Clang:
    found = compiler.find_clang()
    if found.is_zig:
        program = tuple(each for each in found.command if each not in ("cc", "c++"))
        return Clang((*program, "c++" if is_cpp else "cc"), (*program, "clang"))
    return Clang((*found.command, *["--driver-mode=g++"] * is_cpp), found.command)


def finish(command: Sequence[str], scratch: str) -> int:
    """Runs a command with the user's streams. A very long one goes through a response file."""
    if sum(map(len, command)) > 100_000:
        with open(path := os.path.join(scratch, "arguments"), "wb") as file:
            file.write(os.fsencode(shlex.join(command[2:])))
        command = [*command[:2], f"@{path}"]
    status = subprocess.run(command, close_fds=False, check=False).returncode
    return status if status >= 0 else 128 - status
