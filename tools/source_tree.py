"""Lists the project's own files, as opposed to what builds and editors leave among them."""

import os
import shutil
import subprocess
from pathlib import Path

_GENERATED_FOLDERS = {
    ".git",
    ".hypothesis",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    "__pycache__",
    "dist",
}


def source_files(root: Path) -> list[Path]:
    """Returns sorted paths relative to `root`: in a git checkout, all that git does not ignore."""
    paths = _ask_git(root) if (root / ".git").exists() and shutil.which("git") else _walk(root)
    return sorted({path for path in paths if (root / path).is_file()})


def _ask_git(root: Path) -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listing = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True).stdout
    return [Path(os.fsdecode(name)) for name in listing.split(b"\0") if name]


def _walk(root: Path) -> list[Path]:
    paths = []
    for parent, folders, files in os.walk(root):  # Does not follow the bazel-* links.
        folders[:] = [
            name
            for name in folders
            if name not in _GENERATED_FOLDERS and not Path(parent, name, "pyvenv.cfg").exists()
        ]
        paths += [Path(parent, name).relative_to(root) for name in files if not name.endswith(".so")]
    return paths
