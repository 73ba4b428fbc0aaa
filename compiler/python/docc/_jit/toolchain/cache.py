"""The disk cache of compiled libraries, keyed by content."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from docc import _environment, _version
from docc._jit.toolchain import _layout, _private, _root, compiler
from docc._jit.toolchain.errors import CacheError
from docc._target import cpu


class Entry(NamedTuple):
    """The absolute paths of a cached library, and whether this call ran the C compiler."""

    folder: str
    source: str
    library: str
    built: bool


def library(
    name: str, key: str, generate: Callable[[], str], *, debugs: bool = False, most_processes: int = 0
) -> Entry:
    """The shared library for `key`, built from the C text that `generate` returns if it is not cached.

    `key` holds everything that the text depends on. `name` goes into file names, for people to read.
    Raises `ToolchainError`, `CacheError`, or `ValueError` for a bad environment variable.
    """
    backend, machine = compiler.find()._replace(debugs=debugs, most_processes=most_processes), cpu.host()

    def build(source: str, scratch: str) -> str:
        from docc._jit.toolchain import _invoke

        return _invoke.compile_library(backend, machine.level, source, scratch, root())

    return _built(_open_entry(name, key, backend, machine), generate, build)


def binary(
    name: str, key: str, text: str, suffixes: tuple[str, str], translate: Callable[[str], bytes]
) -> Entry:
    """As `library`, for a compiler that is a function of the source's path. `key` identifies that."""

    def build(source: str, scratch: str) -> str:
        with open(os.path.join(scratch, "binary"), "wb") as file:
            file.write(translate(source))
        return file.name

    stem, digest = _layout.stem_for(name), _layout.digest(f"{_layout.FORMAT}\n{key}\n{text}".encode())
    with _explaining_disk_errors(root()):
        folder = _private.make_folder(os.path.join(root(), f"{stem}-{digest}"))
    return _built(_layout.Layout(folder, stem, suffixes), lambda: text, build)


def _built(layout: _layout.Layout, generate: Callable[[], str], build: Callable[[str, str], str]) -> Entry:
    reuse_binaries = _environment.switch("DOCC_REUSE_BINARIES", default=True)
    reuse_sources = _environment.switch("DOCC_REUSE_SOURCES", default=False)

    def lookup() -> Entry | None:
        found = layout.intact_library() if reuse_binaries and not reuse_sources else None
        return Entry(layout.folder, layout.source, found, built=False) if found else None

    if entry := lookup():
        return entry

    from docc._jit.toolchain import _store, eviction

    limit = eviction.limit()

    with contextlib.ExitStack() as stack:
        with _explaining_disk_errors(layout.folder):
            scratch = stack.enter_context(_store.scratch_folder(layout))
        if entry := lookup():  # Another builder finished while this one waited.
            return entry
        text = None if reuse_sources and os.path.isfile(layout.source) else generate()
        with _explaining_disk_errors(layout.folder):
            if text is not None:
                _store.put_text(layout.source, text, scratch)
            checksum = _store.put_library(layout, build(layout.source, scratch))
            if text is not None:
                _store.put_text(layout.checksum, checksum, scratch)
    eviction.keep_within(os.path.dirname(layout.folder), limit)
    return Entry(layout.folder, layout.source, layout.library(checksum), built=True)


def dump_folder(name: str, key: str, *, debugs: bool = False) -> str:
    """The folder of the entry that `library` uses for the same arguments, created if it is missing."""
    return _open_entry(name, key, compiler.find()._replace(debugs=debugs), cpu.host()).folder


def copy_out(name: str, libraries: list[str], folder: str | os.PathLike[str]) -> None:
    """Copies libraries and their sources, as NAME.so and NAME.c, NAME-2.so and NAME-2.c, and so on."""
    from docc import _files

    os.makedirs(folder, exist_ok=True)
    stem = _layout.stem_for(name)
    for number, path in enumerate(libraries, 1):
        copy = os.path.join(folder, stem if number == 1 else f"{stem}-{number}")
        for original, suffix in ((_layout.Layout(os.path.dirname(path), stem).source, ".c"), (path, ".so")):
            with open(original, "rb") as file:
                _files.write_bytes(copy + suffix, file.read())


def root() -> str:
    """The cache folder, created if it is missing. Raises `CacheError` if it is unfit."""
    path = _root.path()
    with _explaining_disk_errors(path):
        path = _private.make_folder(path)
        if os.statvfs(path).f_flag & os.ST_NOEXEC:
            raise CacheError(
                f"The cache folder {path} is on a file system mounted noexec, where no library can be "
                "loaded. Set DOCC_TMP to a folder elsewhere, such as ~/.cache/docc."
            )
    return path


def locate(name: str, key: str, backend: compiler.Compiler, machine: cpu.Cpu) -> tuple[str, str]:
    """The cache folder, and a file name for the key with this compiler on this machine."""
    command = backend.command_line(machine.level, "SOURCE", "OUTPUT")
    setting = (_layout.FORMAT, _version.__version__, backend.identity, command, os.uname().machine, *machine)
    digest = _layout.digest(f"{setting!a}\n{key}".encode(errors="surrogatepass"))
    return root(), f"{_layout.stem_for(name)}-{digest}"


def _open_entry(name: str, key: str, backend: compiler.Compiler, machine: cpu.Cpu) -> _layout.Layout:
    folder, entry = locate(name, key, backend, machine)
    with _explaining_disk_errors(folder):
        return _layout.Layout(_private.make_folder(os.path.join(folder, entry)), _layout.stem_for(name))


@contextlib.contextmanager
def _explaining_disk_errors(folder: str) -> Iterator[None]:
    try:
        yield
    except CacheError:
        raise
    except OSError as error:
        if error.errno is None:  # Not from the system: a signal handler's TimeoutError, for one.
            raise
        raise CacheError(
            error.errno,
            f"Cannot write to the cache folder {folder}: {error.strerror}. "
            "Set DOCC_TMP to a writable folder with free space; anything in the cache may be deleted.",
        ) from error
