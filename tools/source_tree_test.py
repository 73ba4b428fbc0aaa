import shutil
import subprocess
from pathlib import Path

import pytest

from tools.source_tree import source_files


def create(root: Path, *names: str) -> None:
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_without_git_generated_files_are_left_out(tmp_path: Path) -> None:
    root = tmp_path / "root"
    create(root, ".ci/run", "a/b.py", "a/_core.so", "a/__pycache__/b.pyc", "env/pyvenv.cfg", "dist/x.whl")
    create(root, "a/runtime.o", "user.bazelrc", "docc-captures/f/0.npy", "docc-trace-7.json")
    create(tmp_path, "output/generated.py")
    (root / "bazel-bin").symlink_to(tmp_path / "output")
    assert source_files(root, untracked=False) == [Path(".ci/run"), Path("a/b.py")]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_with_git_new_files_count_on_request_and_ignored_and_deleted_ones_never(tmp_path: Path) -> None:
    create(tmp_path, "tracked.py", "deleted.py", "new file.py", "ignored.log")
    (tmp_path / ".gitignore").write_text("*.log\n")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    subprocess.run(["git", "add", "tracked.py", "deleted.py"], cwd=tmp_path, check=True)
    (tmp_path / "deleted.py").unlink()
    assert source_files(tmp_path, untracked=True) == [
        Path(".gitignore"),
        Path("new file.py"),
        Path("tracked.py"),
    ]
    assert source_files(tmp_path, untracked=False) == [Path("tracked.py")]
