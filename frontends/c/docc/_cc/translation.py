"""Takes one source file to LLVM IR in which the tuned regions are called."""

import dataclasses
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from docc._cc import llvm_text
from docc._cc.arguments import Argument, Command, Settings
from docc._cc.clang import Clang
from docc._cc.tuning import Tuner, Verdict
from docc._jit.toolchain import compiler

_AS_TEXT = ("-S", "-emit-llvm", "-fno-discard-value-names")
_NO_PASSES = ("-Xclang", "-disable-llvm-passes")
# -O1 inlines, and puts variables in registers. It must leave each loop as it was written: with its test at
# the top, its own counter, and all its loads and stores.
_KEEP_LOOPS = (
    *("-rotation-max-header-size=0", "-disable-licm-promotion", "-disable-loop-idiom-all", "-disable-lftr"),
    *("-replexitval=never", "-indvars-widen-indvars=false", "-sink-common-insts=false"),
)
_SIMPLIFY = ("-O1", "-fno-unroll-loops", *(word for each in _KEEP_LOOPS for word in ("-mllvm", each)))


def optimization(command: Command) -> list[str]:
    """A file with tuned loops is optimized, even if the command does not say so."""
    return ["-O2"] if command.last("-O") in (None, "0", "g") else []


def _dependency_flags(command: Command, source: Path) -> list[str]:
    """clang would name the dependency file, and its target, after the IR file."""
    if not command.has("-MD", "-MMD"):
        return []
    output = Path(command.last("-o") or source.with_suffix(".s" if command.has("-S") else ".o").name)
    file = [] if command.last("-MF") else ["-MF", str(output.with_suffix(".d"))]
    target = command.last("-o") or source.with_suffix(".o").name
    return file + ([] if command.last("-MT") or command.last("-MQ") else ["-MQ", target])


def _read(path: Path) -> str:
    return path.read_text(encoding="latin-1")


def _write(path: Path, text: str) -> str:
    path.write_text(text, encoding="latin-1")
    return str(path)


def _front_end(clang: Clang, command: Command, source: Argument, output: Path) -> bytes | None:
    """Returns the diagnostics, or None after an error. `-Rpass` makes clang keep the lines of the source."""
    flags = [
        x.words for x in command.arguments if x.language is None and not x.words[0].startswith(("-o", "-x"))
    ]
    words = [word for each in flags if each[0] not in ("-c", "-S") for word in each]
    words += [*optimization(command), *_dependency_flags(command, Path(source.words[0]))]
    words += [*_AS_TEXT, *_NO_PASSES, "-fno-lto", "-Rpass=^$", "-Qunused-arguments"]
    words += ["-fcolor-diagnostics"] * (sys.stderr.isatty() and not any("color" in each for each in words))
    language = [] if source.language == "none" else ["-x", str(source.language)]
    done = subprocess.run(
        [*clang.driver, *words, *language, *source.words, "-o", str(output)], capture_output=True, check=False
    )
    return None if done.returncode else done.stderr


def _generated_code(clang: Clang, tuner: Tuner, settings: Settings, folder: Path) -> list[str]:
    """Bitcode files, of which each calls only later ones. The entries must run on any CPU."""
    from docc import _core, _options
    from docc._target import cpu

    header = Path(__file__).with_name("entries.h").read_text(encoding="utf-8")
    entries = "\n".join(
        [_core.abi, _core.program_abi, header, *(each.splice.entry.text for each in tuner.parts)]
    )
    sources = [("entries", entries, "baseline")]
    sources += [(each.splice.entry.name, each.c_text, cpu.host().level) for each in tuner.parts]

    count = _options.parse(settings.options, 0).build_thread_count
    backend = compiler.Compiler((), "", is_zig=False, most_processes=count)

    def build(name: str, text: str, level: str) -> str:
        source, output = _write(folder / f"{name}.c", text), str(folder / f"{name}.bc")
        own = backend.code_flags(level)
        clang.run_bare(*own, *settings.generated_flags, "-fPIC", "-c", "-emit-llvm", source, "-o", output)
        return output

    with ThreadPoolExecutor(backend.processes) as threads:
        return list(threads.map(lambda each: build(*each), sources))


def translate(
    clang: Clang, command: Command, source: Argument, folder: Path, verdicts: list[Verdict]
) -> str | None:
    """Returns the IR file, or None if clang should compile the source itself. It adds to `verdicts`."""
    settings, plain, simple = command.settings, folder / "plain.ll", folder / "simplified.ll"
    if (diagnostics := _front_end(clang, command, source, plain)) is None:
        return None
    if settings.blacklist:
        _write(plain, llvm_text.never_inlined(_read(plain), settings.blacklist))
    clang.run_bare(*_SIMPLIFY, *_AS_TEXT, str(plain), "-o", str(simple))
    module = llvm_text.Module(_read(simple))
    tuner = Tuner(module, settings, folder)
    verdicts += tuner.verdicts
    if not tuner.parts:
        return None
    from docc._cc import splicing

    calling = _write(folder / "calling.ll", splicing.spliced(module, [each.splice for each in tuner.parts]))
    if '!"wchar_size", i32 2}' in module.text:  # Modules that differ in this cannot be linked.
        settings = dataclasses.replace(settings, generated_flags=["-fshort-wchar", *settings.generated_flags])
    bitcode = _generated_code(clang, tuner, settings, folder)
    links = [word for each in bitcode for word in ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", each)]
    # clang names its output after this file, as it would after the source.
    (folder / "tuned").mkdir(exist_ok=True)
    tuned = str(folder / "tuned" / Path(source.words[0]).with_suffix(".ll").name)
    clang.run_bare("-O2", *_NO_PASSES, *links, *_AS_TEXT, calling, "-o", tuned)
    sys.stderr.buffer.write(diagnostics)
    sys.stderr.flush()
    return tuned
