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
    "docc-captures",
}
_GENERATED_FILES = ("*.so", "*.o", "user.bazelrc", "docc-trace-*.json", "docc-gpu-report.md")


def source_files(root: Path, *, untracked: bool) -> list[Path]:
    """Returns sorted paths relative to `root`. `untracked` adds what git neither tracks nor ignores."""
    paths = _ask_git(root, untracked) if (root / ".git").exists() and shutil.which("git") else _walk(root)
    return sorted({path for path in paths if (root / path).is_file()})


def _ask_git(root: Path, untracked: bool) -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached"]
    if untracked:
        command += ["--others", "--exclude-standard"]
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
        paths += [Path(parent, name).relative_to(root) for name in files]
    return [path for path in paths if not any(map(path.match, _GENERATED_FILES))]
