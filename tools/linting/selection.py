"""Decides which files are checked, and in which language."""

import enum
from collections.abc import Sequence
from pathlib import Path

from tools.source_tree import source_files


class Language(enum.Enum):
    """A language that has a linter or a formatter."""

    CPP = enum.auto()
    PYTHON = enum.auto()
    STARLARK = enum.auto()
    SHELL = enum.auto()
    DOCKERFILE = enum.auto()
    WORKFLOW = enum.auto()


def select(root: Path, paths: Sequence[Path]) -> dict[Language, list[Path]]:
    """Returns the source files at or under `paths` (all, if there are none), relative to `root`.

    Raises ValueError for a path that matches nothing, so that a typo does not pass as clean.
    """
    files = source_files(root, untracked=True)
    chosen = set() if paths else set(files)
    for path in paths:
        matches = {file for file in files if (root / file).is_relative_to(path.resolve())}
        if not matches:
            raise ValueError(f"'{path}' holds no source file of this project")
        chosen |= matches
    result: dict[Language, list[Path]] = {language: [] for language in Language}
    for file in sorted(chosen):
        if language := _language(root / file):
            result[language].append(file)
    return result


def _language(path: Path) -> Language | None:
    if path.suffix in {".c", ".cc", ".cu", ".cuh", ".h"}:
        return Language.CPP
    if path.suffix in {".BUILD", ".bazel", ".bzl", ".bzlmod"} or path.name in {"BUILD", "WORKSPACE"}:
        return Language.STARLARK
    if path.suffix in {".py", ".pyi"}:
        return Language.PYTHON
    if path.suffix == ".Dockerfile":
        return Language.DOCKERFILE
    if path.suffix == ".yml" and path.parent.name == "workflows":
        return Language.WORKFLOW
    scripts = {b"#!/usr/bin/env python3": Language.PYTHON, b"#!/usr/bin/env bash": Language.SHELL}
    return None if path.suffix else scripts.get(path.read_bytes().partition(b"\n")[0].rstrip())
