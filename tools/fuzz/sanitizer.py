"""The environment in which generated C runs under AddressSanitizer."""

import os
import shlex
import subprocess

from docc._jit.toolchain import compiler


def environment() -> dict[str, str]:
    """Raises RuntimeError if the compiler has no sanitizer runtime."""
    command = compiler.find().command
    # Generated libraries link no runtime of their own, and Python has none, so it is preloaded.
    return {
        "DOCC_BACKEND_COMPILER": shlex.join([*command, "-fsanitize=address", "-g1"]),
        "LD_PRELOAD": _runtime(command),
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",
    }


def _runtime(command: tuple[str, ...]) -> str:
    if "asan" in (preloaded := os.environ.get("LD_PRELOAD", "")):
        return preloaded
    for name in (f"libclang_rt.asan-{os.uname().machine}.so", "libasan.so"):
        found = subprocess.run(
            [*command, f"-print-file-name={name}"], capture_output=True, text=True, check=False
        )
        if os.path.isabs(path := found.stdout.strip()):
            return path
    raise RuntimeError(f"{command[0]} has no AddressSanitizer runtime. Set DOCC_BACKEND_COMPILER to another.")
