"""Links compiled parts, their data, a wrapper and the runtime into one library."""

import os
import re
import shutil
import string
import tempfile
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from docc import _core, _version
from docc._errors import Failure
from docc._jit.compile import faults
from docc._jit.compile.build import MATH_LIBRARY, Job
from docc._jit.toolchain import _invoke, cache, compiler
from docc._target import cpu
from docc._tools.export import c_text

_HERE = Path(__file__).parent
# The runtime keeps threads and memory, so the library must stay loaded.
_LINKING = (
    "-shared",
    "-fPIC",
    "-Wl,-z,nodelete",
    "-Wl,-z,noexecstack",
    "-Wl,--as-needed",
    "-Wl,--gc-sections",
)


class Exported(NamedTuple):
    """The paths of what has been written."""

    header: str
    library: str


def _format(failure: Failure) -> str:
    """For printf, with a long for each detail."""
    text = ", ".join(map(str, failure.arguments))
    parts = string.Formatter().parse(text) if failure.is_template else [(text, None, None, None)]
    message, count = "", 0
    for literal, field, _, _ in parts:
        message += literal.replace("%", "%%")
        if field is not None:
            count += 1
            message += f"%{int(field) + 1 if field.isdecimal() else count}$ld"
    return f"{failure.kind.__name__}: {message}".removesuffix(": ")


class Library:
    """The wrapper's C text reaches its parts and data by the names that this gives out."""

    def __init__(self, name: str, level: str | None) -> None:
        self.name = c_text.library_name(name)
        self.level = cpu.host().level if level is None else level
        if self.level not in cpu.LEVELS:
            raise ValueError(
                f"cpu_level={level!r} is not allowed. Use one of {', '.join(map(repr, cpu.LEVELS))}."
            )
        self._sources: list[str] = []
        self._blobs: list[tuple[np.ndarray[Any, Any], bool]] = []
        self._declarations: list[str] = []
        self._most_compilers = 0

    def optimize(self, job: Job) -> _core.Module:
        return faults.optimize(job.name, job.module, job.for_compiler(self.level))

    def add_part(self, job: Job, optimized: _core.Module) -> str:
        """Returns the first arguments of `docc_run`."""
        self._most_compilers = job.options.build_thread_count
        part = f"docc_part{len(self._sources)}"
        self._sources.append(
            _core.emit_c(optimized, job.for_compiler(self.level), linked_entry=f"{part}_entry")
        )
        failures = "".join(f"{c_text.string(_format(x))}, " for x in job.trace.failures)
        files = "".join(f"{c_text.string(os.path.basename(x[1]))}, " for x in job.trace.places)
        self._declarations += [
            f"docc_entry_type {part}_entry;",
            f"static const char* const {part}_failures[] = {{{failures}0}};",
            f"static const char* const {part}_files[] = {{{files}0}};",
            f"static const docc_part {part} = {{{part}_entry, {part}_failures, {part}_files}};",
        ]
        return f"{cpu.LEVELS.index(self.level)}, &{part}"

    def add_data(self, data: np.ndarray[Any, Any], *, is_written: bool = False) -> str:
        """Returns a `char*` to a copy of the bytes."""
        self._blobs.append((data, is_written))
        return f"docc_data{len(self._blobs) - 1}"

    def header(self, declarations: str, notes: Sequence[str], signature: str) -> str:
        name, upper = self.name, self.name.upper()
        about = c_text.comment(
            f"Written by docc {_version.__version__}. Link with -l{name}. "
            f"It needs {cpu.LEVEL_NAMED[self.level].description}."
        )
        return "\n".join(
            [
                about,
                f"#ifndef DOCC_EXPORTED_{name}_H\n#define DOCC_EXPORTED_{name}_H\n",
                "#include <stdbool.h>\n#include <stdint.h>\n",
                '#ifdef __cplusplus\nextern "C" {\n#endif\n',
                f"enum {{\n  {upper}_OK,\n  {upper}_RAISED, /* Python would have raised an exception. */",
                f"  {upper}_BAD_ARGUMENT,\n  {upper}_NO_MEMORY,\n  {upper}_WRONG_CPU\n}};\n",
                *([declarations] if declarations else []),
                c_text.comment(f"Returns {upper}_OK, which is 0, or the kind of failure.", *notes),
                textwrap.fill(signature + ";", 100, subsequent_indent="    ").replace("~", " ") + "\n",
                f"/* The message of this thread's last failure. */\nconst char* {name}_error(void);\n",
                "#ifdef __cplusplus\n}\n#endif\n\n#endif\n",
            ]
        )

    def _wrapper(self, header: str, definitions: str, scratch: str) -> str:
        lines = [_core.abi, (_HERE / "support.h").read_text(encoding="utf-8"), header, *self._declarations]
        for k, (data, is_written) in enumerate(self._blobs):
            data.tofile(path := os.path.join(scratch, f"data{k}"))
            section = ".data" if is_written else ".rodata"
            content = f'docc_data{k}:\n.incbin "{c_text.escaped(path)}"\n.byte 0'
            assembly = f".pushsection {section}\n.balign 64\n{content}\n.popsection"
            lines += [
                f"__asm__({c_text.string(assembly)});",
                f'extern __attribute__((visibility("hidden"))) char docc_data{k}[];',
            ]
        error = f"DOCC_PUBLIC const char* {self.name}_error(void) {{ return docc_message; }}\n"
        return "\n".join([*lines, definitions.replace("~", " "), error])

    def write(self, folder: str, header: str, definitions: str) -> Exported:
        """Files that are there are replaced whole, so that a running program keeps its own."""
        backend = compiler.find()._replace(most_processes=self._most_compilers)
        root, file = cache.root(), f"lib{self.name}.so"
        os.makedirs(folder, exist_ok=True)
        companions = [MATH_LIBRARY] * any(re.search(r"\bSleef_", text) for text in self._sources)
        with tempfile.TemporaryDirectory(prefix="export-", dir=root) as scratch:
            # The wrapper has to run on any CPU, to say that this one will not do.
            texts = [
                (self._wrapper(header, definitions, scratch), "baseline"),
                *((x, self.level) for x in self._sources),
            ]
            objects, commands = [os.path.join(scratch, f"part{k}.o") for k in range(len(texts))], []
            for (text, level), output in zip(texts, objects, strict=True):
                (source := Path(output).with_suffix(".c")).write_text(text, encoding="utf-8")
                commands.append(backend.object_command_line(level, str(source), output))
            _invoke.run_all(backend, commands, scratch, root)
            (exports := Path(scratch, "exports")).write_text(
                f"{{ global: {self.name}; {self.name}_*; local: *; }};"
            )
            link = [
                *backend.command,
                *_LINKING,
                f"-Wl,-soname,{file}",
                f"-Wl,--version-script={exports}",
                "-s",
            ]
            link += ["-Wl,-rpath,$ORIGIN"] * bool(companions)
            link += ["-o", os.path.join(scratch, file), *objects, str(_HERE / "runtime.o"), *companions]
            _invoke.run_all(backend, [[*link, "-lm", "-ldl", "-lpthread"]], scratch, root)
            (draft := Path(scratch, f"{self.name}.h")).write_text(header, encoding="ascii")
            with tempfile.TemporaryDirectory(prefix=".export-", dir=folder) as near:
                copies = [
                    shutil.copy(x, near) for x in (*companions, os.path.join(scratch, file), str(draft))
                ]
                for copy in copies:
                    os.replace(copy, os.path.join(folder, os.path.basename(copy)))
        return Exported(os.path.join(folder, draft.name), os.path.join(folder, file))
