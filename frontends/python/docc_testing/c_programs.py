"""Builds and runs C programs against exported libraries."""

import os
import subprocess
import tempfile

from docc._jit.toolchain import compiler
from docc._tools.export.library import Exported


def run_c(exported: Exported, body: str, *, given: bytes = b"", language: str = "c") -> bytes:
    """The output of a `main` with this body, in an empty environment."""
    folder, header = os.path.split(exported.header)
    with tempfile.TemporaryDirectory() as scratch:
        source, program = os.path.join(scratch, "main.c"), os.path.join(scratch, "main")
        with open(source, "w") as file:
            file.write(f'#include "{header}"\n#include <stdio.h>\nint main(void) {{\n{body}\nreturn 0;\n}}\n')
        flags = ["-x", language, "-Wall", "-Werror", f"-I{folder}", f"-L{folder}", f"-Wl,-rpath,{folder}"]
        subprocess.run(
            [*compiler.find().command, *flags, source, f"-l{header[:-2]}", "-o", program], check=True
        )
        return subprocess.run([program], input=given, stdout=subprocess.PIPE, env={}, check=True).stdout


def needed_libraries(library: str) -> list[str]:
    lines = subprocess.run(["ldd", library], capture_output=True, text=True, check=True).stdout.splitlines()
    return [os.path.basename(line.split()[0]) for line in lines]
