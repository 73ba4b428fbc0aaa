from pathlib import Path

import pytest

from tools.linting.selection import Language, select


@pytest.fixture
def root(tmp_path: Path) -> Path:
    for name in ["a/BUILD", "a/x.cc", "a/x.py", "ab/y.pyi", "ab/z.bzl", "ab/notes.md"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "script").write_text("#!/usr/bin/env python3\n")
    (tmp_path / "shell").write_text("#!/usr/bin/env bash\n")
    (tmp_path / "workflows").mkdir()
    (tmp_path / "workflows/ci.yml").touch()
    (tmp_path / "x.Dockerfile").touch()
    return tmp_path


def test_files_are_sorted_by_language(root: Path) -> None:
    assert select(root, []) == {
        Language.CPP: [Path("a/x.cc")],
        Language.PYTHON: [Path("a/x.py"), Path("ab/y.pyi"), Path("script")],
        Language.STARLARK: [Path("a/BUILD"), Path("ab/z.bzl")],
        Language.SHELL: [Path("shell")],
        Language.DOCKERFILE: [Path("x.Dockerfile")],
        Language.WORKFLOW: [Path("workflows/ci.yml")],
    }


def test_paths_are_relative_to_the_working_directory(root: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(root / "a")
    assert select(root, [Path()])[Language.PYTHON] == [Path("a/x.py")]


def test_a_mistyped_path_is_an_error(root: Path) -> None:
    with pytest.raises(ValueError, match="no source file"):
        select(root, [root / "typo"])
