"""Takes a compiler's command line apart: docc's own flags, the source files, and the rest."""

import difflib
import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from docc._cc.errors import DriverError

_CHOICES = {"tune": ("none", "sequential", "openmp"), "target-architecture": ("edge", "desktop", "server")}
_WITH_VALUES = (*_CHOICES, "func-blacklist", "comp-opt", "work-dir", "option")
_SWITCHES = ("noop", "einsum", "explain", "save-temps", "dump-sdfg")
_WITHOUT_EFFECT = ("lower-invoke", "offload-unknown-sizes", "expand", "no-inline-functions", "plugins")
_UNSUPPORTED = (
    *("transfer-tune", "instrument", "capture-args", "no-offloading-transfer-opt"),
    "offloading-force-synchronous",
)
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
    target: str = "none"
    category: str = "server"
    blacklist: re.Pattern[str] | None = None
    generated_flags: list[str] = field(default_factory=list)
    pass_options: dict[str, int] = field(default_factory=dict)
    work_folder: str | None = None
    keeps_files: bool = False
    dumps_passes: bool = False
    explains: bool = False
    fp_contract: bool = True
    keeps_sums: bool = False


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
    if (
        name in _UNSUPPORTED
        or flag in ("-docc-tune=cuda", "-docc-tune=rocm")
        or (name == "explain" and equals)
    ):
        raise DriverError(f"{flag} is not supported for C and C++")
    if name not in (*_WITH_VALUES, *_SWITCHES, *_WITHOUT_EFFECT):
        raise DriverError(
            f"unknown flag {flag}. Did you mean -docc-{_nearest(name, (*_WITH_VALUES, *_SWITCHES))}?"
        )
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

    return Settings(
        target=given.get("tune", "none"),
        category=given.get("target-architecture", "server"),
        blacklist=blacklist,
        generated_flags=[value for name, value in pairs if name == "comp-opt"],
        pass_options=dict(_pass_option(value) for name, value in pairs if name == "option"),
        work_folder=given.get("work-dir"),
        keeps_files=bool(given.keys() & {"save-temps", "dump-sdfg", "work-dir"}),
        dumps_passes="dump-sdfg" in given,
        explains="explain" in given,
        fp_contract=not last_is("-ffp-contract=off", "-ffp-contract=on", "-ffp-contract=fast", "-ffast-math"),
        keeps_sums=last_is("-fno-associative-math", "-fassociative-math", "-ffast-math"),
    )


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
