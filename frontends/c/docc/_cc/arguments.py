"""Takes a compiler's command line apart: docc's own flags, the source files, and the rest."""

import difflib
import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from docc._cc.errors import DriverError

_CHOICES = {
    "tune": ("none", "sequential", "openmp", "cuda", "rocm"),
    "target-architecture": ("edge", "desktop", "server"),
    "instrument": ("ols", "ols_tuned"),
}
_WITH_VALUES = (*_CHOICES, "func-blacklist", "comp-opt", "work-dir", "option")
_FOR_GPUS = ("no-offloading-transfer-opt", "offloading-force-synchronous")
_SWITCHES = ("noop", "einsum", "save-temps", "dump-sdfg", "transfer-tune", "capture-args", *_FOR_GPUS)
_WITHOUT_EFFECT = ("lower-invoke", "offload-unknown-sizes", "expand", "no-inline-functions", "plugins")
# The flags of clang's whose value is the next argument.
_TAKE_NEXT = frozenset(
    [
        "-o",
        "-x",
        "-I",
        "-D",
        "-U",
        "-L",
        "-l",
        "-B",
        "-F",
        "-T",
        "-u",
        "-z",
        "-e",
        "-MF",
        "-MT",
        "-MQ",
        "-MJ",
        "-include",
        "-include-pch",
        "-imacros",
        "-isystem",
        "-iquote",
        "-idirafter",
        "-iprefix",
        "-iwithprefix",
        "-iwithprefixbefore",
        "-isysroot",
        "--sysroot",
        "-target",
        "-arch",
        "-Xlinker",
        "-Xclang",
        "-Xassembler",
        "-Xpreprocessor",
        "-mllvm",
        "--param",
        "-resource-dir",
        "--serialize-diagnostics",
    ]
)
_SOURCE_SUFFIXES = (".c", ".i", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP", ".ii")
_MAKE_NO_CODE = ("-E", "-M", "-MM", "-fsyntax-only", "-###", "--analyze", "--precompile")
_MAX_RESPONSE_DEPTH = 16


@dataclass
class Settings:
    options: dict[str, Any] = field(default_factory=lambda: {"target": "none"})
    """As `native` takes them."""
    blacklist: re.Pattern[str] | None = None
    generated_flags: list[str] = field(default_factory=list)
    work_folder: str | None = None
    keeps_files: bool = False
    dumps_passes: bool = False
    explanation: str | None = None
    """The web page to write, or nothing for text. None if there is to be neither."""
    keeps_sums: bool = False
    keeps_zero_signs: bool = True
    keeps_copies: bool = False
    waits_for_launches: bool = False

    @property
    def target(self) -> str:
        return str(self.options["target"])

    @property
    def is_offloaded(self) -> bool:
        return self.target in ("cuda", "rocm")

    @property
    def lifts_all(self) -> bool:
        return bool(self.options.get("vectorize.always"))


class Argument(NamedTuple):
    words: list[str]
    """A file, or a flag with its value."""
    language: str | None = None
    """For a file: that of the `-x` before it, or "none"."""

    @property
    def is_source(self) -> bool:
        name = self.words[0]
        is_c = name.endswith(_SOURCE_SUFFIXES) if self.language == "none" else self.language in ("c", "c++")
        return is_c and os.path.isfile(name)  # A pipe could be read only once.


class Command(NamedTuple):
    arguments: list[Argument]
    """Those for clang."""
    settings: Settings

    def has(self, *flags: str) -> bool:
        return any(each.words[0] in flags for each in self.arguments)

    def last(self, prefix: str) -> str | None:
        """The value of a flag, whether or not a space comes before it."""
        found = [
            "".join(x.words) for x in self.arguments if x.language is None and x.words[0].startswith(prefix)
        ]
        return found[-1].removeprefix(prefix) if found else None

    @property
    def is_for_x86_64(self) -> bool:
        target = self.last("--target=") or self.last("-target") or "x86_64-linux"
        return target.startswith("x86_64") and "linux" in target and not self.has("-m16", "-m32", "-mx32")

    @property
    def makes_code(self) -> bool:
        return not self.has(*_MAKE_NO_CODE) and any(each.language for each in self.arguments)

    @property
    def links(self) -> bool:
        has_code = any(
            x.language and not re.search(r"header|\.h(pp|h|xx)?$", x.language + x.words[0])
            for x in self.arguments
        )
        return self.makes_code and has_code and not self.has("-c", "-S", "-r")


def _expanded(words: Sequence[str], depth: int = 0) -> Iterator[str]:
    for word in words:
        if not word.startswith("@") or not os.path.isfile(word[1:]):
            yield word
        elif depth == _MAX_RESPONSE_DEPTH:
            raise DriverError(f"the response file {word[1:]} includes itself")
        else:
            with open(word[1:], "rb") as file:
                yield from _expanded(shlex.split(os.fsdecode(file.read())), depth + 1)


def _nearest(word: str, known: Sequence[str]) -> str:
    return difflib.get_close_matches(word, known, n=1, cutoff=0)[0]


def _checked(flag: str) -> tuple[str, str]:
    """The name and the value of one of docc's flags."""
    name, equals, value = flag.removeprefix("-docc-").partition("=")
    if name not in (known := (*_WITH_VALUES, *_SWITCHES, "explain")) and name not in _WITHOUT_EFFECT:
        raise DriverError(f"unknown flag {flag}. Did you mean -docc-{_nearest(name, known)}?")
    if name in _CHOICES and value not in _CHOICES[name]:
        raise DriverError(
            f"unknown value in {flag}. Did you mean -docc-{name}={_nearest(value, _CHOICES[name])}?"
        )
    if (name in _WITH_VALUES and not value) or (name in _SWITCHES and equals):
        raise DriverError(
            f"-docc-{name} {'takes no value' if name in _SWITCHES else 'needs a value after ='}"
        )
    return name, value


def _pass_option(text: str) -> tuple[str, int]:
    from docc import _core

    key, _, value = text.partition("=")
    if not value.isdecimal():
        raise DriverError(f"-docc-option={text} does not have the form KEY=NUMBER")
    if key not in (known := [each[0] for each in _core.registered_options()]):
        raise DriverError(f"unknown key in -docc-option={text}. Did you mean {_nearest(key, known)}?")
    return key, int(value)


def _settings(flags: list[str], others: list[str]) -> Settings:
    if "-docc-noop" in flags:
        return Settings()
    pairs = [_checked(each) for each in flags]
    given = dict(pairs)
    for name in sorted(given.keys() & _WITHOUT_EFFECT):
        print(f"docc: warning: -docc-{name} has no effect here", file=sys.stderr)
    try:
        blacklist = re.compile(given["func-blacklist"]) if "func-blacklist" in given else None
    except re.error as error:
        raise DriverError(f"-docc-func-blacklist is no regular expression: {error}") from None

    def last_is(flag: str, *overriding: str) -> bool:
        return [None, *(each for each in others if each in (flag, *overriding))][-1] == flag

    options = {
        "target": given.get("tune", "none"),
        "category": given.get("target-architecture", "server"),
        "fp_contract": not last_is(
            "-ffp-contract=off", "-ffp-contract=on", "-ffp-contract=fast", "-ffast-math"
        ),
        "instrumentation_mode": given.get("instrument", ""),
        "capture_args": "capture-args" in given,
        "remote_tuning": "transfer-tune" in given,
        "debug_build": False,
    }
    settings = Settings(
        options=options | dict(_pass_option(value) for name, value in pairs if name == "option"),
        blacklist=blacklist,
        generated_flags=[value for name, value in pairs if name == "comp-opt"],
        work_folder=given.get("work-dir"),
        keeps_files=bool(given.keys() & {"save-temps", "dump-sdfg", "work-dir"}),
        dumps_passes="dump-sdfg" in given,
        explanation=given.get("explain"),
        keeps_sums=last_is("-fno-associative-math", "-fassociative-math", "-ffast-math"),
        keeps_zero_signs=not any(
            last_is(x, "-fsigned-zeros", "-fno-fast-math")
            for x in ("-fno-signed-zeros", "-ffast-math", "-Ofast")
        ),
        keeps_copies="no-offloading-transfer-opt" in given,
        waits_for_launches="offloading-force-synchronous" in given,
    )
    idle = ("explain", "instrument", "capture-args", "transfer-tune") if settings.target == "none" else ()
    for name in sorted(given.keys() & {*idle, *(() if settings.is_offloaded else _FOR_GPUS)}):
        print(f"docc: warning: -docc-{name} has no effect with -docc-tune={settings.target}", file=sys.stderr)
    return settings


def parse(words: Sequence[str]) -> Command:
    arguments, own, language, rest = [], [], "none", _expanded(words)
    for word in rest:
        if word.startswith("-docc-"):
            own.append(word)
        elif word == "-" or not word.startswith("-"):
            arguments.append(Argument([word], language))
        else:
            value = next(rest, None) if word in _TAKE_NEXT else None
            arguments.append(Argument([word] if value is None else [word, value]))
            if word.startswith("-x"):
                language = word[2:] or value or "none"
    return Command(arguments, _settings(own, [each.words[0] for each in arguments]))
