"""Parses the command line. Each command imports only what it needs."""

import argparse
import os
import sys
from collections.abc import Sequence

from docc import __version__, _units

_COMMANDS = ("doctor", "explain", "report", "replay", "cache", "merge")


def _doctor(_: argparse.Namespace) -> int:
    from docc._cli.doctor import run

    return run()


def _explain(given: argparse.Namespace) -> int:
    from docc._cli.explain import run

    return run(given.script, given.arguments, given.function, given.html, shows_code=given.code)


def _report(given: argparse.Namespace) -> int:
    from docc._tools.profile.profile import load

    profile = load(given.trace)
    print(profile)
    if given.roofline:
        profile.roofline(given.roofline)
        print(f"Wrote {given.roofline}")
    return 0


def _replay(given: argparse.Namespace) -> int:
    from docc._tools.capture.record import INDEX
    from docc._tools.capture.replay import replay

    folder = os.path.dirname(given.folder) or "." if os.path.basename(given.folder) == INDEX else given.folder
    inside = [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    captures = [x for x in (folder, *inside) if os.path.isfile(os.path.join(x, INDEX))]
    if not captures:
        raise ValueError(f"{folder} holds no capture: there is no {INDEX} in it, or in a folder in it.")
    statuses = []
    for capture in captures:
        try:
            for verdict in replay(capture, given.region, plain=given.plain):
                print(f"{verdict.title}: {verdict.text}")
                statuses.append(int(verdict.agrees is False))
        except ValueError as error:
            print(f"docc: {error}", file=sys.stderr)
            statuses.append(2)
    if not statuses:
        raise ValueError(f"{folder} has no capture of region {given.region}.")
    return max(statuses)


def _cache(given: argparse.Namespace) -> int:
    from docc._jit.toolchain import cache, eviction

    root = cache.root()
    if given.action == "clear":
        removed = eviction.clear(root)
        print(f"Removed {len(removed)} entries, {_units.size(sum(x.bytes for x in removed))}")
    items, limit = eviction.items(root), eviction.limit()
    print(f"{root}: {len(items)} entries, {_units.size(sum(x.bytes for x in items))} of {_units.size(limit)}")
    return 0


def _merge(given: argparse.Namespace) -> int:
    from docc._tools.tune import database

    print(f"Added {database.merge(given.target, given.sources)} entries to {given.target}")
    return 0


def parser() -> argparse.ArgumentParser:
    whole = argparse.ArgumentParser(
        prog="docc",
        description="A compiler for numerical code.",
        epilog="With any other arguments, docc compiles C as cc does: docc -O3 -docc-tune=openmp program.c",
    )
    whole.add_argument("--version", action="version", version=f"docc {__version__}")
    commands = whole.add_subparsers(metavar="command", required=True)

    def command(run: object, name: str, text: str) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=text, description=text[0].upper() + text[1:] + ".")
        own.set_defaults(run=run)
        return own

    command(_doctor, "doctor", "check the compiler, CPU, threads, GPU and cache")
    explain = command(_explain, "explain", "run a script, and explain all that it compiles")
    explain.add_argument(
        "--function", action="append", metavar="NAME", help="only this function; may be repeated"
    )
    explain.add_argument("--html", metavar="FILE", help="also write a web page")
    explain.add_argument("--code", action="store_true", help="also print the generated C")
    explain.add_argument("script")
    explain.add_argument("arguments", nargs=argparse.REMAINDER, help="all that follows goes to the script")
    report = command(_report, "report", "show a trace of instrumentation_mode as a table")
    report.add_argument("trace")
    report.add_argument("--roofline", metavar="FILE", help="also measure this machine, and draw a picture")
    replay = command(_replay, "replay", "run the regions that capture_args has saved, and compare")
    replay.add_argument("folder", help="one capture, or a folder of them")
    replay.add_argument("--region", type=int, metavar="N", help="only this region")
    replay.add_argument("--plain", action="store_true", help="on one thread, without vectors or GEMM")
    cache = command(_cache, "cache", "show or empty the cache of compiled code")
    cache.add_argument("action", nargs="?", choices=("size", "clear"), default="size")
    merge = command(_merge, "merge", "add the entries of tuning databases to another")
    merge.add_argument("target", help="it is made if it is missing")
    merge.add_argument("sources", nargs="+", metavar="source")
    return whole


def _is_for_compiler(words: Sequence[str]) -> bool:
    """A bare word is taken for a command, even a misspelled one, unless it names a file."""
    if not words or words[0] in ("-h", "--help", "--version", *_COMMANDS):
        return False
    return not words[0].isalpha() or os.path.exists(words[0])


def _compile(words: Sequence[str], *, is_cpp: bool) -> int:
    from docc._cc import driver

    return driver.main(words, is_cpp=is_cpp)


def main_cpp() -> int:
    """The command `docc-cpp`."""
    return _compile(sys.argv[1:], is_cpp=True)


def main(arguments: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    if _is_for_compiler(words):
        return _compile(words, is_cpp=False)
    given = parser().parse_args(words)
    try:
        return int(given.run(given))
    except (OSError, ValueError, RuntimeError, ImportError) as error:
        print(f"docc: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
