"""Builds a wheel for each Python and the sdist, from one tree and with one version."""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from tools.bootstrap import launcher
from tools.bootstrap.errors import BootstrapError
from tools.wheel import sdist

_ROOT = Path(__file__).resolve().parents[2]
# The default comes last, so that Bazel is left as everyday builds need it.
_PYTHONS = ("3.13", "3.12", "3.11")


def _wheel(package: str, option: str, folder: Path) -> None:
    argv, environment = launcher.bazel_command(["build", option, f"//{package}:wheel"])
    if subprocess.run(argv, env=environment, cwd=_ROOT, check=False).returncode:
        raise BootstrapError("Bazel could not build a wheel; its message is above.")
    (wheel,) = (_ROOT / "bazel-bin" / package / "wheel").glob("*.whl")
    shutil.copyfile(wheel, folder / wheel.name)


def main() -> None:
    """Writes nothing unless all of it has been built."""
    parser = argparse.ArgumentParser(prog="tools/release", description=__doc__)
    parser.add_argument(
        "--config", choices=("cpu", "cuda"), default="cpu", help="cuda adds the kernels' wheel"
    )
    parser.add_argument(
        "folder", nargs="?", type=Path, default=_ROOT / "dist", help="default: dist in the checkout"
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="docc-release-") as scratch:
        sdist.write_sdist(_ROOT, Path(scratch))
        if given.config == "cuda":
            _wheel("kernels/cuda", "--config=cuda", Path(scratch))
        for python in _PYTHONS:
            _wheel("", f"--//tools:python={python}", Path(scratch))
        given.folder.mkdir(parents=True, exist_ok=True)
        for file in sorted(Path(scratch).iterdir()):
            print(shutil.copyfile(file, given.folder / file.name))
