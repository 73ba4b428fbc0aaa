"""The commands `docc` and `docc-cpp`, where they stand in for `cc` and `c++`."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import docc
from docc._cc import arguments, clang
from docc._cc.arguments import Command
from docc._cc.errors import DriverError
from docc._errors import CompileError
from docc._jit.toolchain.errors import ToolchainError

if TYPE_CHECKING:
    from docc._cc.tuning import Verdict

# Tuned code has none of the checks and counters that these flags add.
_INSTRUMENTING = (
    "-fsanitize=",
    "-fprofile-",
    "-fcoverage-mapping",
    "--coverage",
    "-finstrument-functions",
    "-pg",
)
# The runtime refers to these weakly, so a static link would leave them out.
_THREAD_FUNCTIONS = (
    *(
        "cond_broadcast",
        "cond_wait",
        "detach",
        "getspecific",
        "setspecific",
        "key_create",
        "key_delete",
        "once",
    ),
    *("mutex_lock", "mutex_trylock", "mutex_unlock"),
)


def _runtime_flags(command: Command) -> list[str]:
    paths = (Path(each, "_tools/export/runtime.o") for each in docc.__path__)
    flags = [*["-x", "none"] * bool(command.last("-x")), str(next(each for each in paths if each.exists()))]
    if command.has("-shared"):  # The runtime keeps threads, so a library with it must stay loaded.
        flags.append("-Wl,-z,nodelete")
    if command.has("-static", "-static-pie"):
        flags += ["-Wl,-u,sched_yield", *(f"-Wl,-u,pthread_{name}" for name in _THREAD_FUNCTIONS)]
    return [*flags, "-lm", "-ldl", "-lpthread"]


@contextlib.contextmanager
def _work_folder(settings: arguments.Settings) -> Iterator[Path]:
    if not settings.keeps_files:
        with tempfile.TemporaryDirectory(prefix="docc-") as folder:
            yield Path(folder)
        return
    (parent := Path(settings.work_folder or "docc-temps").absolute()).mkdir(parents=True, exist_ok=True)
    yield Path(tempfile.mkdtemp(prefix="docc-", dir=parent))


def _with_tuned_sources(compiler: clang.Clang, command: Command, scratch: Path) -> list[str]:
    """The command's arguments, with IR in place of each source file that has tuned loops."""
    words: list[str] = []
    extra: list[str] = []
    verdicts: dict[str, list[Verdict]] = {}
    obstacle = next((x.words[0] for x in command.arguments if x.words[0].startswith(_INSTRUMENTING)), None)
    obstacle = obstacle if command.is_for_x86_64 else "a target other than x86-64"
    for k, each in enumerate(command.arguments):
        tuned = None
        if each.is_source and obstacle:
            print(f"docc: warning: {each.words[0]} is not tuned, because of {obstacle}", file=sys.stderr)
        elif each.is_source:
            from docc._cc import translation  # A link starts sooner without it.

            (folder := scratch / f"{k}-{Path(each.words[0]).name}").mkdir()
            if tuned := translation.translate(
                compiler, command, each, folder, verdicts.setdefault(each.words[0], [])
            ):
                extra = [*translation.optimization(command), "-Qunused-arguments", "-Wno-override-module"]
        if tuned and each.language != "none":
            words += ["-x", "none", tuned, "-x", str(each.language)]
        else:
            words += [tuned] if tuned else each.words
    if verdicts and command.settings.explanation is not None:
        from docc._cc import explaining

        explaining.report(verdicts, command.settings)
    return words + extra


def _run(words: Sequence[str], *, is_cpp: bool) -> int:
    command, compiler = arguments.parse(words), clang.find(is_cpp=is_cpp)
    with _work_folder(command.settings) as scratch:
        if command.settings.target == "none" or not command.makes_code:
            final = [word for each in command.arguments for word in each.words]
        else:
            final = _with_tuned_sources(compiler, command, scratch)
            final += _runtime_flags(command) if command.links and command.is_for_x86_64 else []
        return clang.finish([*compiler.driver, *final], str(scratch))


def main(words: Sequence[str], *, is_cpp: bool) -> int:
    """Returns the exit status."""
    try:
        return _run(words, is_cpp=is_cpp)
    except (DriverError, ToolchainError, CompileError, OSError, ValueError, RuntimeError) as error:
        print(f"docc: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
