"""Chooses the C compiler and its flags, without running it."""

import functools
import os
from collections.abc import Iterator
from typing import NamedTuple

from docc._jit.toolchain.errors import ToolchainError

# gcc, clang and zig all take these, as C and as C++ drivers, so a wrapper script needs no recognizing.
_LANGUAGE = ("-x", "c", "-std=gnu11", "-w")
_SEMANTICS = (
    *("-fwrapv", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing"),
    "-fno-delete-null-pointer-checks",  # Lists and objects are reached by subscripts of a null pointer.
)
# The emitter vectorizes loops itself. gcc's -fno-tree-vectorize takes SLP along, so that comes back next.
# Without optimization, zig would add a sanitizer.
_OPTIMIZATION = {
    "0": ("-O0", "-fno-sanitize=undefined"),
    "g": ("-Og", "-fno-sanitize=undefined"),
    "1": ("-O1",),
    "2": ("-O2", "-fno-tree-vectorize", "-ftree-slp-vectorize"),
}
_BUILD_SPEED = ("-fno-stack-protector", "-pipe", "-fno-asynchronous-unwind-tables")
# DWARF 4 is what every debugger reads.
_DEBUGGING = (*_OPTIMIZATION["0"], "-gdwarf-4", "-fno-stack-protector")
# -nostdlib drops the start files and a C++ driver's libstdc++, the largest saving in build time.
# -Bsymbolic keeps a generated function's name from being taken over by another library in the process.
_LINKING = ("-fPIC", "-shared", "-nostdlib", "-Wl,-Bsymbolic")
# libgcc has the helpers for complex, half-precision and 128-bit arithmetic.
_LIBRARIES = ("-lm", "-lc", "-lgcc")

_NO_COMPILER = """\
docc needs a C compiler and found none on PATH. Do one of these:
  - install gcc or clang from your system's packages (apt install gcc, dnf install gcc);
  - pip install "docc-ng[cc]", which brings a compiler and needs no root;
  - set DOCC_BACKEND_COMPILER to a compiler that you have."""

_NO_CLANG = """\
docc needs clang to compile C and C++, and found none on PATH. Do one of these:
  - install clang 19 or newer from your system's packages;
  - pip install "docc-ng[cc]", which brings one and needs no root;
  - set DOCC_CLANG to a clang that you have."""


class Compiler(NamedTuple):
    """A compiler driver."""

    command: tuple[str, ...]
    """The program's absolute path, and the arguments that came with it."""
    identity: str
    """Text that changes when the compiler is replaced."""
    is_zig: bool
    debugs: bool = False
    effort: str = "2"
    """The level of optimization, as it follows `-O`."""
    most_processes: int = 0
    """0 for one on each core."""

    @property
    def processes(self) -> int:
        """How many may run at once."""
        return self.most_processes or len(os.sched_getaffinity(0))

    def command_line(self, level: str, source: str, output: str) -> list[str]:
        """The command that builds the shared library `output` from the C file `source`."""
        return [*self.command, *self._flags(level), source, "-o", output, *_LIBRARIES]

    def part_command_line(self, level: str, source: str, output: str, part: int, parts: int) -> list[str]:
        """The command that builds one of several objects from the C file `source`."""
        numbers = [f"-DDOCC_PART={part}", f"-DDOCC_PARTS={parts}"]
        return [*self.command, *self._flags(level), *numbers, "-c", source, "-o", output]

    def link_command_line(self, level: str, objects: list[str], output: str) -> list[str]:
        return [*self.command, *self._flags(level), "-x", "none", *objects, "-o", output, *_LIBRARIES]

    def object_command_line(self, level: str, source: str, output: str) -> list[str]:
        """For a library that exports only what asks for it."""
        return [*self.command, *self._flags(level), "-fvisibility=hidden", "-c", source, "-o", output]

    def code_flags(self, level: str) -> list[str]:
        """Those that say what the C means, and what to make of it."""
        from docc._target import cpu  # It loads NumPy, without which a C compiler is found much sooner.

        tuning = _DEBUGGING if self.debugs else (*_OPTIMIZATION[self.effort], *_BUILD_SPEED)
        processor = [*cpu.baseline_flags(self.is_zig), *cpu.LEVEL_NAMED[level].c_flags.split()]
        return [*_LANGUAGE, *_SEMANTICS, *tuning, *processor]

    def _flags(self, level: str) -> list[str]:
        flags = [*self.code_flags(level), *_LINKING]
        if self.is_zig and not self.debugs:
            flags.append("-s")  # zig's runtime brings 850 kB of debug information to every library.
        return flags


def find() -> Compiler:
    """The compiler that `DOCC_BACKEND_COMPILER` names, or else the best one installed."""
    if named := os.environ.get("DOCC_BACKEND_COMPILER", "").strip():
        return _named(named, "DOCC_BACKEND_COMPILER")
    for name in _default_names():
        if program := _which(name):
            return _describe(program)
    if zig := _packaged_zig():
        return _describe(zig, "cc")
    raise ToolchainError(_NO_COMPILER)


def find_clang() -> Compiler:
    """For C and C++ input: the one that `DOCC_CLANG` names, or else the newest one installed."""
    if named := os.environ.get("DOCC_CLANG", "").strip():
        return _named(named, "DOCC_CLANG")
    versioned = (each for each in _versioned_clangs(_search_path()) if "++" not in each)
    for name in (*versioned, "clang"):
        if program := _which(name):
            return _describe(program)
    if zig := _packaged_zig():
        return _describe(zig, "cc")
    raise ToolchainError(_NO_CLANG)


def _named(text: str, variable: str) -> Compiler:
    if program := _which(text):  # A path with spaces needs no quotes when no argument follows.
        return _describe(program)

    import shlex

    try:
        name, *arguments = shlex.split(text)
    except ValueError as error:
        raise ToolchainError(f"{variable}={text!r} is not a command: {error}") from None
    if program := _which(name):
        return _describe(program, *arguments)
    problem = "is not an executable file" if os.sep in name else "is not on PATH"
    raise ToolchainError(
        f"{variable} names {name!r}, which {problem}. "
        "Install it, or unset the variable to let docc choose a compiler."
    )


def _describe(program: str, *arguments: str) -> Compiler:
    # In `ccache gcc` and `python -m ziglang cc`, the real compiler is not the first word.
    binaries = [program, *(_which(word) for word in arguments if not word.startswith("-"))]
    if "ziglang" in arguments:
        binaries.append(_packaged_zig())
    identity = "\n".join(_stamp(binary) for binary in binaries if binary)
    is_zig = any(os.path.basename(word) in ("zig", "ziglang", "python-zig") for word in (program, *arguments))
    return Compiler((program, *arguments), identity, is_zig)


def _stamp(binary: str) -> str:
    """Leaves out the inode, which differs between containers made from one image."""
    status = os.stat(binary)
    return f"{os.path.realpath(binary)} {status.st_size} {status.st_mtime_ns}"


def _default_names() -> Iterator[str]:
    yield from ("clang++-21", "clang-21", "clang", "clang++")
    yield from _versioned_clangs(_search_path())
    yield from ("gcc", "cc")


@functools.cache
def _versioned_clangs(folders: tuple[str, ...]) -> tuple[str, ...]:
    """Names such as `clang-18`, newest first."""
    found = set()
    for folder in folders:
        try:
            names = os.listdir(folder)
        except OSError:
            continue
        for name in names:
            driver, _, version = name.partition("-")
            if driver in ("clang", "clang++") and version.isdecimal():
                found.add((int(version), name))
    return tuple(name for _, name in sorted(found, reverse=True))


def _packaged_zig() -> str | None:
    """The binary inside the `ziglang` package; running it directly saves starting a Python."""
    import importlib.util

    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        return None
    return _which(os.path.join(os.path.dirname(package.origin), "zig"))


def _which(name: str) -> str | None:
    """An absolute path with its symlinks kept, because a driver acts on the name that it is called by."""
    if os.sep in name:
        paths = [os.path.expanduser(name)]
    else:
        paths = [os.path.join(folder, name) for folder in _search_path()]
    for path in paths:
        if os.access(path, os.X_OK) and os.path.isfile(path):
            return path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
    return None


def _search_path() -> tuple[str, ...]:
    return tuple(folder for folder in os.environ.get("PATH", os.defpath).split(os.pathsep) if folder)
